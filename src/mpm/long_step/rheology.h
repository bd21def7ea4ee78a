/* Herschel and Bulkley's liquid on the grid. As in Saramito's model it is elastic below tau0, so a
 * plug stands still without any smoothing of the law. */
#ifndef PBMPM_MPM_LONG_STEP_RHEOLOGY_H
#define PBMPM_MPM_LONG_STEP_RHEOLOGY_H

#include "materials/herschel_bulkley.h"
#include "mpm/long_step/rows.h"

/* A mixture has the means of K and tau0, and that of n weighted by K. */
FORMULA void begin_rheology(const LiquidGrid *grid, Place cell, real per_volume, real consistency) {
    const AcousticConstants *constants = &grid->constants;
    real index = splat(constants->flow_index), yield = splat(constants->yield_stress);
    if (constants->mixed) {
        index = choose(consistency > 0.0F, SHEAR(cell, flow_index) * per_volume / consistency,
                       splat(1));
        yield = SHEAR(cell, yield_stress) * per_volume;
    }
    SHEAR(cell, decay) = real_log(real_max(consistency, splat(LEAST_STRESS)));
    SHEAR(cell, flow_index) = index;
    SHEAR(cell, yield_stress) = yield;
}

/* The share of an elastic trial stress that is left after a sub-step. Of its excess over tau0, the
 * share x = exp(t) stays and the rest flows away:
 *
 *     x + mu (x excess / K)^(1/n) / excess = 1
 *
 * The logarithm of that sum is convex and nearly straight in t, so Newton's method needs two rounds
 * from the root of the larger term. */
FORMULA real share_unrelaxed(const LiquidGrid *grid, Place cell, const real trial[DEVIATOR_SIZE]) {
    real squared = trial[XX] * trial[YY];
    FOR_DEVIATOR(n)
        squared = mul_add(trial[n], trial[n], squared);
    real size = real_max(real_sqrt(squared), splat(LEAST_STRESS)),
         yield = SHEAR(cell, yield_stress);
    if (!any_lane(size > yield)) return splat(1);
    real excess = real_max(size - yield, splat(LEAST_STRESS)), log_excess = real_log(excess);
    real index = SHEAR(cell, flow_index), power = 1.0F / index;
    real log_flow = mul_add(log_excess - SHEAR(cell, decay), power,
                            grid->constants.log_shear_modulus - log_excess);
    real t = negative_part(-index * log_flow);
    for (int round = 0; round < 2; round++) {
        real stays = real_expm1(t), flows = real_exp(mul_add(t, power, log_flow));
        t -= real_log1p(stays + flows) * (1.0F + stays + flows) /
             mul_add(flows, power, 1.0F + stays);
    }
    return choose(size > yield, mul_add(excess, real_exp(t), yield) / size, splat(1));
}

/* For the wall law: that of the cells around a node, where the rate of shear is its sliding speed
 * over a cell. */
FORMULA real apparent_node_viscosity(const LiquidGrid *grid, Place place, real speed) {
    real volume = splat(LEAST_STRESS), stress = splat(0), rate = real_max(speed, splat(LEAST_RATE));
    real log_rate = real_log(rate);
    FOR_HALVES(half, place, ROW_BESIDE_SPLIT)
        FOR_CORNERS(k) {
            Neighbour cell = half_at(grid, cell_with_corner(grid, place, k), half);
            real own = where(node_is_in_half(grid, place, k, half),
                             AT(CELL, cell, volume) * AT(CELL, cell, active));
            stress += own * flow_stress(AT(SHEAR, cell, yield_stress), AT(SHEAR, cell, decay),
                                        AT(SHEAR, cell, flow_index), log_rate);
            volume += own;
        }
    return real_min(stress / volume / rate, splat(1e12F));
}

#endif

/* A particle's part in a long step: what it leaves on the grid, and what it makes of what it reads
 * back. Whoever includes this has defined `Lanes`, the particles in hand, and for `Seen`, the
 * nodes and cells that they see:
 *
 *     real read_nodes(const LiquidGrid *, const Seen *, NodeReading, real gradient[3])
 *     real read_cells(const LiquidGrid *, const Seen *, CellReading) */
#ifndef PBMPM_MPM_LONG_STEP_PARTICLE_STEP_H
#define PBMPM_MPM_LONG_STEP_PARTICLE_STEP_H

#include "materials/herschel_bulkley.h"
#include "mpm/long_step/particle_move.h"
#include "mpm/long_step/shifting.h"

/* APIC's affine part keeps a spin that the grid cannot see. It is damped at this many times the
 * acceleration of gravity over a cell. */
#define SPIN_DAMPING 0.01F

/* The mixing length over the depth, which gives a channel the log law's speed; and its most, in
 * cells, since the grid resolves larger eddies. */
#define MIXING_PER_DEPTH 0.1F
#define LONGEST_MIXING 1.2F

/* A flow is laminar until its eddy viscosity would be this many times the liquid's own. */
#define LAMINAR_RATIO 14.0F

/* The least share of the way to its cells' strain that a particle goes in a full step. */
#define STRAIN_SMOOTHING 0.05F

/* A particle in a flat surface reads a fill of 0.6. One in a bump reads a slope of about a quarter.
 */
#define BUMP_FILL 0.5F
#define RETRACTION 4.0F

#define DROP_SIZE 0.5F

#define LEAST_LIQUID_STRAIN (-0.5F)

/* Each is to be weighed by the liquid's volume. */
FORMULA void cell_amounts(const AcousticConstants *constants, const Liquid *liquid, const Lanes *p,
                          real amounts[CELL_DEPOSITS]) {
    amounts[DEPOSIT_LIQUID] = splat(1);
    amounts[DEPOSIT_STRAIN] = constants->mixed ? liquid->modulus * p->strain : p->strain;
    amounts[DEPOSIT_AIR] = p->air;
    FOR_DEVIATOR(n)
        amounts[DEPOSIT_STRESS + n] = constants->viscous ? p->deviatoric_impulse[n] : splat(0);
    amounts[DEPOSIT_SOUND] = liquid->sound;
    amounts[DEPOSIT_VISCOSITY] = liquid->viscosity;
    amounts[DEPOSIT_FLOW_INDEX] = liquid->viscosity * liquid->flow_index;
    amounts[DEPOSIT_YIELD_STRESS] = liquid->yield_stress;
}

/* A node that is closed or hidden reads as the mean of the others. */
typedef struct {
    const LiquidGrid *grid;
    const Seen *seen;
    bool is_partial;
    real per_weight, weight_gradient[3];
} Reader;

/* `partial` must hold wherever some node may be missing. Elsewhere nothing is divided. If this
 * returned the reader, nvcc would keep all that it points to in memory. */
FORMULA void reader_begin(const LiquidGrid *grid, const Seen *seen, truth partial, Reader *reader) {
    real gradient[3] = {splat(0)};
    reader->grid = grid;
    reader->seen = seen;
    reader->is_partial = any_lane(partial);
    reader->per_weight = splat(1);
    if (reader->is_partial) {
        real weight = read_nodes(grid, seen, READ_NODE_ACTIVE, gradient);
        reader->per_weight = choose(partial, where(weight > 1e-4F, 1.0F / weight), splat(1));
    }
    FOR_AXES(a)
        reader->weight_gradient[a] = where(partial, gradient[a]);
}

FORMULA real read_field(const Reader *reader, int reading, real gradient[3]) {
    real value = read_nodes(reader->grid, reader->seen, (NodeReading)reading, gradient);
    if (!reader->is_partial) return value;
    value *= reader->per_weight;
    FOR_AXES(a)
        gradient[a] = mul_add(-value, reader->weight_gradient[a], gradient[a]);
    return value;
}

FORMULA real read_value(const Reader *reader, int reading) {
    real unused[3];
    return read_field(reader, reading, unused);
}

/* A full step is APIC. A shorter one keeps a share of what the grid did not take, as FLIP does, so
 * that the loss in a given time does not depend on the step. */
FORMULA void blend_with_flip(const Reader *reader, const Lanes *p, real d[3], real D[3][3]) {
    real share = splat(1 - reader->grid->fullness);
    FOR_AXES(a) {
        real start_gradient[3], start = read_field(reader, READ_START + a, start_gradient);
        d[a] += share * p->displacement[a] - start;
        FOR_AXES(b)
            D[a][b] += share * p->affine[a][b] - start_gradient[b];
    }
}

/* The skew part of D, as a vector. */
FORMULA void spin_of(const real D[3][3], real spin[3]) {
    FOR_AXES(a)
        spin[a] = 0.5F * (D[(a + 2) % 3][(a + 1) % 3] - D[(a + 1) % 3][(a + 2) % 3]);
}

FORMULA void damp_spin(const LiquidGrid *grid, real D[3][3]) {
    real spin[3];
    spin_of(D, spin);
    float most = SPIN_DAMPING * grid->gravity_size * (float)grid->substeps;
    real loss = real_min(splat(grid->fullness), most / (real_sqrt(real_dot(spin, spin)) + 1e-20F));
    FOR_AXES(a) {
        real lost = loss * spin[a];
        D[(a + 2) % 3][(a + 1) % 3] -= lost;
        D[(a + 1) % 3][(a + 2) % 3] += lost;
    }
}

/* The depth under the surface is about the pressure over its gradient. */
FORMULA real mixing_length(const LiquidGrid *grid, const Lanes *p) {
    real pull[3];
    FOR_AXES(a)
        pull[a] = mul_add(p->previous_displacement[a] - p->displacement[a],
                          splat(1 / (float)grid->substeps), splat(grid->gravity[a]));
    real depth = 0.25F * p->pressure_impulse / (real_sqrt(real_dot(pull, pull)) + 1e-20F);
    return real_clamp(MIXING_PER_DEPTH * depth, 0, LONGEST_MIXING);
}

/* Prandtl's eddy viscosity is l^2 |shear|, for a mixing length l. Shear is the lesser of the strain
 * rate and the vorticity, so waves and rigid turns have none. Taking the share f from the deviator
 * of D acts in the next P2G as a viscosity of f / 8 in a step. */
FORMULA void mix_by_eddies(const LiquidGrid *grid, const Liquid *liquid, truth is_liquid,
                           Lanes *p) {
    real(*D)[3] = p->affine;
    real spin[3], rate[3][3], square = splat(0), mean = trace(D) * (1.0F / 3);
    spin_of(D, spin);
    FOR_AXES(a) {
        FOR_AXES(b)
            rate[a][b] = a == b ? D[a][a] - mean : 0.5F * (D[a][b] + D[b][a]);
        square += real_dot(rate[a], rate[a]);
    }
    real shear = real_sqrt(real_min(2.0F * square, 4.0F * real_dot(spin, spin)));
    real length = mixing_length(grid, p);
    real own = grid->constants.non_newtonian ? viscosity_at(liquid, shear) : liquid->viscosity;
    real viscosity = length * length * shear - LAMINAR_RATIO * own;
    real share = real_clamp(8 * (float)grid->substeps * viscosity, 0, grid->fullness);
    FOR_AXES(a)
        FOR_AXES(b)
            D[a][b] -= where(is_liquid, share) * rate[a][b];
}

/* T turns with the liquid, by Cayley's approximation of the rotation through `angle`. */
FORMULA void turn_stress(const real angle[3], real T[DEVIATOR_SIZE]) {
    real squared = real_dot(angle, angle), scale = 4.0F / (4.0F + squared);
    real R[3][3], stress[3][3], turned[3][3];
    FOR_AXES(a) {
        int b = (a + 1) % 3, c = (a + 2) % 3;
        R[a][a] = mul_add(0.5F * scale, angle[a] * angle[a] - squared, splat(1));
        R[b][c] = scale * mul_add(0.5F * angle[b], angle[c], -angle[a]);
        R[c][b] = scale * mul_add(0.5F * angle[b], angle[c], angle[a]);
    }
    symmetric_matrix(splat(0), T, stress);
    FOR_AXES(a)
        FOR_AXES(b)
            turned[a][b] = real_dot(R[a], stress[b]);
    FOR_DEVIATOR(n)
        T[n] = real_dot(turned[symmetric_row(n)], R[symmetric_column(n)]);
}

/* What a particle carries gains its cells' change, and goes `smoothing` of the way to their value.
 */
FORMULA real follow_cells(const Reader *reader, real own, int value, int change, real per_weight,
                          real smoothing) {
    own = mul_add(per_weight, read_cells(reader->grid, reader->seen, (CellReading)change), own);
    real mean = per_weight * read_cells(reader->grid, reader->seen, (CellReading)value);
    return mul_add(smoothing, mean - own, own);
}

FORMULA void read_liquid_state(const Reader *reader, const Liquid *liquid, truth is_liquid,
                               real smoothing, const real angle[3], Lanes *p) {
    const LiquidGrid *grid = reader->grid;
    real weight = read_cells(grid, reader->seen, READ_CELL_ACTIVE);
    truth has_cells = weight > 1e-4F;
    real per_weight = where(has_cells, 1.0F / weight);
    real per_modulus = grid->constants.mixed ? per_weight / liquid->modulus : per_weight;
    real strain =
        follow_cells(reader, p->strain, READ_STRAIN, READ_STRAIN_CHANGE, per_modulus, smoothing);
    real pressure = 4.0F * per_weight * read_cells(grid, reader->seen, READ_PRESSURE);
    strain = where(has_cells, real_clamp(strain, LEAST_LIQUID_STRAIN, MAX_STRAIN));
    p->strain = choose(is_liquid, strain, p->strain);
    p->air = where(is_liquid, per_weight * read_cells(grid, reader->seen, READ_AIR));
    if (grid->constants.mixed) pressure /= liquid->density;
    p->pressure_impulse = choose(is_liquid, pressure, p->pressure_impulse);
    if (!grid->constants.viscous) return;
    real T[DEVIATOR_SIZE];
    FOR_DEVIATOR(n)
        T[n] = follow_cells(reader, p->deviatoric_impulse[n], READ_STRESS + n,
                            READ_STRESS_CHANGE + n, per_weight, smoothing);
    turn_stress(angle, T);
    FOR_DEVIATOR(n)
        p->deviatoric_impulse[n] = choose(is_liquid, T[n], p->deviatoric_impulse[n]);
}

/* The drift-flux model. All liquids share the grid's velocity, so where they are stirred finer than
 * a cell each particle also slips through the others, as a drop of its size would: by Stokes's law,
 * or with a drag coefficient of 1. What counts is the density a cell ahead, so that layers stay
 * still. */
FORMULA void add_drift(const Reader *reader, const Liquid *liquid, const real velocity_change[3],
                       real travel[3]) {
    const LiquidGrid *grid = reader->grid;
    real slope[3], pull[3], mixture = read_field(reader, READ_DENSITY, slope);
    FOR_AXES(a)
        pull[a] = grid->gravity[a] - velocity_change[a] / (float)grid->substeps;
    real per_pull = 1.0F / (real_sqrt(real_dot(pull, pull)) + 1e-20F);
    real contrast = real_abs(liquid->density - mixture);
    contrast = positive_part(contrast - positive_part(per_pull * real_dot(pull, slope)));
    real response =
        real_min(splat(DROP_SIZE * DROP_SIZE / (18 * grid->constants.most_viscosity + 1e-20F)),
                 real_sqrt(4 * DROP_SIZE / 3 * per_pull));
    real slip = choose(liquid->density > mixture, contrast / liquid->density, -contrast / mixture);
    FOR_AXES(a)
        travel[a] += travel_time(grid) * response * slip * pull[a];
}

/* The grid feels no curvature finer than a few cells, so nothing would hold a bump of a few
 * particles. They draw back toward the fuller nodes, at about the capillary speed. */
FORMULA void add_retraction(const Reader *reader, const Liquid *liquid, real travel[3]) {
    real slope[3], fill = read_field(reader, READ_FILL, slope);
    real exposure = positive_part(1.0F - fill * (1 / BUMP_FILL));
    real reach = real_min(liquid->capillary_speed * travel_time(reader->grid), splat(1));
    FOR_AXES(a)
        travel[a] = mul_add(RETRACTION * exposure * reach, slope[a], travel[a]);
}

/* G2P. Gives the move, which is yet to be made. A solid is left as it is. */
FORMULA void read_grid(const Reader *reader, const Liquid *liquid, truth is_liquid, Lanes *p,
                       real travel[3]) {
    const LiquidGrid *grid = reader->grid;
    real d[3], D[3][3], angle[3], uphill[3];
    FOR_AXES(a) {
        d[a] = read_field(reader, READ_VELOCITY + a, D[a]);
        travel[a] = read_value(reader, READ_TRAVEL + a);
    }
    real deformation =
        (float)grid->substeps *
        real_sqrt(real_dot(D[0], D[0]) + real_dot(D[1], D[1]) + real_dot(D[2], D[2]));
    spin_of(D, angle);
    read_field(reader, READ_EXCESS, uphill);
    add_shift(grid, deformation, uphill, travel);
    FOR_AXES(a)
        angle[a] *= travel_time(grid);
    if (grid->fullness < 1) blend_with_flip(reader, p, d, D);
    damp_spin(grid, D);
    if (grid->constants.has_tension) add_retraction(reader, liquid, travel);
    if (grid->constants.separates) {
        const real change[3] = {d[0] - p->displacement[0], d[1] - p->displacement[1],
                                d[2] - p->displacement[2]};
        add_drift(reader, liquid, change, travel);
    }
    FOR_AXES(a) {
        if (reader->is_partial) {
            truth falls = reader->per_weight == 0.0F;
            d[a] =
                choose(falls, p->displacement[a] + grid->gravity[a] * (float)grid->substeps, d[a]);
            travel[a] = choose(falls, d[a] * travel_time(grid), travel[a]);
        }
        if (grid->planar[a]) d[a] = travel[a] = splat(0);
        p->previous_displacement[a] =
            choose(is_liquid, p->displacement[a], p->previous_displacement[a]);
        p->displacement[a] = choose(is_liquid, d[a], p->displacement[a]);
        FOR_AXES(b)
            p->affine[a][b] = choose(is_liquid, D[a][b], p->affine[a][b]);
    }
    real smoothing = real_min(splat(1), STRAIN_SMOOTHING * grid->fullness + deformation);
    read_liquid_state(reader, liquid, is_liquid, smoothing, angle, p);
    mix_by_eddies(grid, liquid, is_liquid, p);
}

#endif

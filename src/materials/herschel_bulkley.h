/* Herschel and Bulkley's liquid, whose shear stress over density is tau0 + K rate^n. */
#ifndef PBMPM_MATERIALS_HERSCHEL_BULKLEY_H
#define PBMPM_MATERIALS_HERSCHEL_BULKLEY_H

#include "materials/liquid.h"
#include "math/exponential.h"

#define LEAST_STRESS 1e-30F

/* A slower shear has the apparent viscosity of this one, in a sub-step. */
#define LEAST_RATE 1e-9F

FORMULA real flow_stress(real yield, real log_consistency, real index, real log_rate) {
    return yield + real_exp(mul_add(index, log_rate, log_consistency));
}

FORMULA real viscosity_at(const Liquid *liquid, real rate) {
    real log_consistency = real_log(real_max(liquid->viscosity, splat(LEAST_STRESS)));
    rate = real_max(rate, splat(LEAST_RATE));
    return flow_stress(liquid->yield_stress, log_consistency, liquid->flow_index, real_log(rate)) /
           rate;
}

#endif

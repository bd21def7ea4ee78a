/* Particle shifting: what flows also moves down the gradient of the nodes' excess volume. */
#ifndef PBMPM_MPM_LONG_STEP_SHIFTING_H
#define PBMPM_MPM_LONG_STEP_SHIFTING_H

#include "math/lanes.h"
#include "mpm/long_step/layout.h"

/* The most in a full step, and that for a unit of deformation. */
#define MOST_SHIFTING 0.3F
#define SHIFTING_PER_DEFORMATION 4.0F

FORMULA void add_shift(const LiquidGrid *grid, real deformation, const real uphill[3],
                       real travel[3]) {
    float most = grid->constants.correction_rate > 0 ? MOST_SHIFTING * grid->fullness : 0;
    real share = real_min(splat(most), SHIFTING_PER_DEFORMATION * deformation);
    FOR_AXES(a)
        if (!grid->planar[a]) travel[a] -= share * uphill[a];
}

#endif

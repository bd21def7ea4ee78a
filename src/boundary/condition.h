/* The boundary condition that a wall or a collider sets along its surface. Lengths are in cells. */
#ifndef PBMPM_BOUNDARY_CONDITION_H
#define PBMPM_BOUNDARY_CONDITION_H

#include <stdbool.h>

#include "math/exponential.h"

/* All zeros is free slip. */
typedef struct {
    float friction;    /* Coulomb's coefficient: for solids, and for liquids with no wall law */
    float roughness;   /* Nikuradse's equivalent sand grain, for the wall law */
    bool has_wall_law; /* for liquids */
    bool sticks;       /* no slip for solids; for liquids the wall law is that already */
} BoundaryCondition;

/* Laminar drag on a wall's own nodes, over the viscosity. It all but stops them. */
#define WALL_LAMINAR_DRAG 32.0F

#define VON_KARMAN 0.41F

/* u* / v by the log law, for a speed v half a cell from the wall and an estimate of u* / v. The law
 * is v = (u* / kappa) ln(y / z0), with z0 = k / 30 + nu / (9 u*) from rough to smooth walls. The 3
 * added in the logarithm keeps it above 1 where the boundary layer is resolved, and laminar drag
 * rules. */
FORMULA real log_law_ratio(real speed, real viscosity, real roughness, real estimate) {
    real friction_speed = mul_add(estimate, speed, splat(1e-20F));
    real heights = 4.5F * friction_speed /
                   mul_add(0.3F * roughness, friction_speed, viscosity + 9e-12F * friction_speed);
    return VON_KARMAN / real_log1p(2.0F + heights);
}

#define USUAL_LOG_LAW_RATIO 0.05F

/* Wall stress over density and speed. */
FORMULA real log_law_drag(real speed, real viscosity, real roughness) {
    real ratio = log_law_ratio(speed, viscosity, roughness, splat(USUAL_LOG_LAW_RATIO));
    ratio = log_law_ratio(speed, viscosity, roughness, ratio);
    return ratio * ratio * speed;
}

#endif

/* What a cut cell must allow for where the liquid slides along a collider. docs/method.md gives the
 * equations. */
#ifndef PBMPM_MPM_LONG_STEP_SLIDING_H
#define PBMPM_MPM_LONG_STEP_SLIDING_H

#include "mpm/long_step/cell_stages.h"

/* A cell lies on a smooth surface as the squared mean of its corners' normals goes from the first
 * of these to the second. Below that it has an edge. */
#define EDGE_AGREEMENT 0.95F
#define SMOOTH_AGREEMENT 0.99F

/* A corner whose normal has a lower cosine with the cell's belongs to another face. */
#define SAME_FACE_COSINE 0.7F

/* A face that lies along the grid has neither steps nor a curve. */
#define ALIGNED_COSINE 0.99999F

/* Means over the cut corners, weighted by o. */
typedef struct {
    real smoothness; /* from 0 to 1 */
    real normal[3];  /* a unit vector */
    real sliding[3]; /* the velocity along the surface, relative to it */
    real centripetal;
    truth keeps_steps;
    real slope[3]; /* the sum of o G over all the corners */
} CellSurface;

/* `surface` starts zeroed. */
FORMULA void find_cell_surface(const LiquidGrid *grid, Place place, int half,
                               CellSurface *surface) {
    truth split = row_has(grid, place, ROW_SPLIT) ? CONTACT_BITS(place, split) : splat_integer(0);
    real total = splat(0);
    FOR_CORNERS(k) {
        Neighbour corner = corner_of(grid, place, k);
        real open = corner_open(grid, corner, split, k, half), weight = where(open < 1.0F, open);
        total += weight;
        surface->keeps_steps |= (weight > 0.0F) & BITS_AT(CONTACT_BITS, corner, keeps_steps);
        surface->centripetal += weight * AT(CONTACT, corner, centripetal);
        FOR_AXES(a) {
            surface->slope[a] += corner_gradient(k, a) * open;
            surface->normal[a] += weight * AT(CONTACT, corner, normal[a]);
            surface->sliding[a] +=
                weight * (AT(MOTION, corner, velocity[a]) - AT(CONTACT, corner, velocity[a]));
        }
    }
    real per_total = where(total > 1e-6F, 1.0F / total), length = real_length(surface->normal);
    real agreement = length * length * per_total * per_total;
    surface->smoothness =
        real_clamp((agreement - EDGE_AGREEMENT) * (1 / (SMOOTH_AGREEMENT - EDGE_AGREEMENT)), 0, 1);
    surface->centripetal *= per_total;
    FOR_AXES(a)
        surface->normal[a] = where(length > 1e-6F, surface->normal[a] / length);
    real outward = real_dot(surface->sliding, surface->normal);
    FOR_AXES(a)
        surface->sliding[a] = per_total * (surface->sliding[a] - outward * surface->normal[a]);
}

/* The outward acceleration that keeps the liquid on the surface: the body's centripetal one,
 * Coriolis's, and that of the surface's curvature. The last two are a slope along the path, which
 * is fitted to the corners. */
FORMULA real turning_acceleration(const LiquidGrid *grid, Place place, const CellSurface *surface) {
    real count = splat(1e-20F), path = splat(0), path_squared = path, turn = path, product = path;
    FOR_CORNERS(k) {
        Neighbour corner = corner_of(grid, place, k);
        real normal[3], velocity[3], along = splat(0);
        FOR_AXES(a) {
            normal[a] = AT(CONTACT, corner, normal[a]);
            velocity[a] = AT(CONTACT, corner, velocity[a]);
            along += 2 * corner_gradient(k, a) * surface->sliding[a];
        }
        real cosine = real_dot(normal, surface->normal), open = AT(CONTACT, corner, open);
        truth counts = (cosine > SAME_FACE_COSINE) & (open < 1.0F);
        real own = where(counts, 2.0F * real_dot(velocity, surface->normal) -
                                     real_dot(normal, surface->sliding));
        along = where(counts, along);
        count += where(counts, splat(1));
        path += along;
        path_squared += along * along;
        turn += own;
        product += along * own;
    }
    real speed_squared = real_dot(surface->sliding, surface->sliding);
    real spread = path_squared - path * path / count + 0.05F * speed_squared + 1e-20F;
    return surface->centripetal + speed_squared * (product - path * turn / count) / spread;
}

/* Closing the least open nodes leaves steps in a smooth surface, and the liquid seems to flow out
 * of a cell as it slides over them. That outflow is taken out of the cell's source. A free body
 * with no axis of revolution keeps its steps: they give it a slight torque at rest, which their
 * drag answers.
 *
 * The advection term gains the surface's turn, but for an edge that the liquid can fly off. Returns
 * what the two add to the first sub-step's strain. */
FORMULA real follow_surface(const LiquidGrid *grid, Place place, int half) {
    Place cell = half_of(grid, place, half);
    CellSurface surface = {0};
    find_cell_surface(grid, place, half, &surface);
    truth is_askew = real_dot(surface.normal, surface.normal) > 0.0F;
    FOR_AXES(a)
        is_askew &= real_abs(surface.normal[a]) < ALIGNED_COSINE;
    if (!any_lane(is_askew)) return splat(0);
    real gain = where(is_askew, ACOUSTIC(cell, gain));
    real seeming = where(truth_not(surface.keeps_steps),
                         gain * surface.smoothness * real_dot(surface.sliding, surface.slope));
    float most = 1.0F / (float)(grid->substeps * grid->substeps);
    real turning = real_clamp(turning_acceleration(grid, place, &surface), -most, most);
    turning = real_max(turning, surface.smoothness * turning);
    turning *= gain * real_dot(surface.slope, surface.normal);
    ACOUSTIC(cell, source) -= seeming;
    ACOUSTIC(cell, advection) += turning;
    return grid->lead * turning - seeming;
}

#endif

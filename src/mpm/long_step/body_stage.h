/* What the liquid means for a free body over a whole step: the least mass at which it is stable in
 * the sub-steps, and the dry patch where it stands on something. It takes one node at a time.
 *
 * L is the outflow from a cell for each of the body's six velocities, and the load on the body of
 * a unit of pressure there. */
#ifndef PBMPM_MPM_LONG_STEP_BODY_STAGE_H
#define PBMPM_MPM_LONG_STEP_BODY_STAGE_H

#include "mpm/long_step/boundary_terms.h"
#include "mpm/long_step/geometry_stages.h"

/* The factor on the mass at which the cells around a body would just be stable. */
#define MASS_MARGIN 2.0

/* A closed node that a body has less of than this, or all but this of, is no point of contact. */
#define RIM_SHARE 0.05F

FORMULA float share_of(const LiquidGrid *grid, Place node, int32_t collider) {
    for (int rank = 0; rank < 2; rank++)
        if (CONTACT_BITS(node, owners[rank]) == collider) return owner_share(grid, node, rank);
    return 0;
}

FORMULA void arm_to(const LiquidGrid *grid, Place node, const ColliderLink *body, double arm[3]) {
    FOR_AXES(a)
        arm[a] = coordinate_of(grid, node, a) - body->pivot[a];
}

/* Returns whether the half has a corner where the body touches something. */
FORMULA bool find_coupling(const LiquidGrid *grid, Place cell, int half, int32_t collider,
                           Wrench *coupling, float *open_sum) {
    bool touches = false;
    double origin[3];
    arm_to(grid, cell, &grid->colliders[collider], origin);
    for (int k = 0; k < CORNERS; k++) {
        Place corner =
            place_beside(grid, cell, corner_step(k, 0), corner_step(k, 1), corner_step(k, 2));
        bool is_own = corner_is_in_half(CONTACT_BITS(cell, split), k, half);
        float open = is_own ? NODE(corner, open) : 0,
              covered = is_own ? collider_share(grid, corner) : 1;
        float share = share_of(grid, corner, collider), gradient[3];
        *open_sum += open;
        if (covered == 0 || share == 0) continue;
        FOR_AXES(a)
            gradient[a] = corner_gradient(k, a);
        drop_wall_normals(grid, corner, gradient);
        double arm[3], direction[3];
        bool on_wall = false;
        FOR_AXES(a) {
            arm[a] = origin[a] + corner_step(k, a);
            direction[a] = grid->planar[a] ? 0 : gradient[a];
            on_wall |= gradient[a] == 0 && !grid->planar[a];
        }
        Wrench push = wrench_at(arm, direction);
        twist_add(coupling, covered * share, &push);
        touches |= covered == 1 && share > RIM_SHARE && (on_wall || share < 1 - RIM_SHARE);
    }
    return touches;
}

FORMULA void add_wrench(ExactSum *sums, double scale, const Wrench *wrench) {
    for (int n = 0; n < FREEDOMS; n++)
        exact_add(&sums[n], scale * wrench->all[n]);
}

/* `side` is 0 for a node, and 1 for a cell. */
FORMULA bool is_in_tank(const LiquidGrid *grid, Place place, int side) {
    bool inside = true;
    FOR_AXES(a) {
        float at = coordinate_of(grid, place, a);
        inside &= !(at < 0 && grid->closed[face_of(a, 0)]) &&
                  !(at > (float)(grid->size[a] - side) && grid->closed[face_of(a, 1)]);
    }
    return inside;
}

FORMULA void couple_cell(const LiquidGrid *grid, Place place, int half, int rank) {
    int32_t collider = CONTACT_BITS(place, owners[rank]);
    Place cell = half_of(grid, place, half);
    bool active = CELL(cell, active) > 0;
    if (!active && (half > 0 || NODE(place, open) > 0 || !is_in_tank(grid, place, 1))) return;
    ExactSum *sums = own_sums(grid, grid->colliders[collider].gauge);
    Wrench coupling = {{{0}, {0}}};
    float open = 0;
    bool touches = find_coupling(grid, place, half, collider, &coupling, &open);
    if (!active) {
        bool has_film = row_has(grid, place, ROW_SOLID) && SOLID(place, film_weight[0]) > 0;
        if (open == 0 && CONTACT_BITS(place, split) == 0 && !has_film)
            add_wrench(sums + SUM_PATCH, 1, &coupling);
        return;
    }
    double stiffness = MASS_MARGIN * ACOUSTIC(cell, stiffness) * ACOUSTIC(cell, gain);
    exact_add(sums + SUM_SOUND_MASS, stiffness * vector_dot(coupling.linear, coupling.linear));
    exact_add(sums + SUM_SOUND_MASS + 1,
              stiffness * vector_dot(coupling.angular, coupling.angular));
    CONTACT_BITS(place, coupled) |= (twist_dot(&coupling, &coupling) > 0) << rank;
    if (!touches || half > 0 || CONTACT_BITS(place, rim) != NO_SHAPE) return;
    CONTACT_BITS(place, rim) = collider;
    flag_row(grid, place, ROW_RIM, true);
    exact_add(sums + SUM_RIM_CELLS, 1);
    exact_add(sums + SUM_RIM_STIFFNESS, stiffness);
    add_wrench(sums + SUM_RIM_COUPLING, stiffness, &coupling);
}

/* Drag is explicit for the body, and the liquid on closed nodes moves with it. */
FORMULA void couple_node(const LiquidGrid *grid, Place place, int32_t collider) {
    double mass = NODE(place, mass) * share_of(grid, place, collider), arm[3];
    if (mass == 0 || !row_has(grid, place, ROW_CUT)) return;
    ExactSum *sums = own_sums(grid, grid->colliders[collider].gauge);
    bool is_carried = CONTACT(place, open) == 0;
    double dragged = mass * CONTACT(place, drag);
    arm_to(grid, place, &grid->colliders[collider], arm);
    exact_add(sums + SUM_DRAG_MASS, is_carried ? mass : dragged / 2);
    exact_add(sums + SUM_DRAG_MASS + 1, dragged * vector_dot(arm, arm));
}

/* The cells along a wall have their pressure half a cell from it. So they would not lift the part
 * of a body that is on the wall's own nodes. */
FORMULA void lift_off_walls(const LiquidGrid *grid, Place place, int32_t collider) {
    if (!row_has(grid, place, ROW_ON_ANY_WALL)) return;
    const ColliderLink *link = &grid->colliders[collider];
    float off_walls[3] = {grid->gravity[0], grid->gravity[1], grid->gravity[2]};
    drop_wall_normals(grid, place, off_walls);
    double covered = (1 - CONTACT(place, open)) * share_of(grid, place, collider), point[3],
           lift[3];
    FOR_AXES(a) {
        point[a] = coordinate_of(grid, place, a) - link->shift[a];
        lift[a] = grid->planar[a] ? 0 : off_walls[a] - grid->gravity[a];
    }
    if (covered == 0 || vector_dot(lift, lift) == 0 || !is_in_tank(grid, place, 0)) return;
    ExactSum *sums = own_sums(grid, link->gauge);
    Wrench load = wrench_at(point, lift);
    add_wrench(sums + SUM_WALL_LIFT, covered * NODE(place, wall_share), &load);
    if (CONTACT(place, open) == 0) return;
    exact_add(sums + SUM_WALL_MASS, covered * NODE(place, mass));
    exact_add(sums + SUM_WALL_ROOM, covered * CONTACT(place, open) * NODE(place, wall_share));
}

FORMULA void couple_bodies(const LiquidGrid *grid, Place place) {
    CONTACT_BITS(place, rim) = NO_SHAPE;
    CONTACT_BITS(place, coupled) = 0;
    for (int rank = 0; rank < 2; rank++) {
        int32_t collider = CONTACT_BITS(place, owners[rank]);
        if (collider == NO_SHAPE || !grid->colliders[collider].is_free) continue;
        couple_node(grid, place, collider);
        lift_off_walls(grid, place, collider);
        FOR_HALVES(half, place, ROW_SPLIT)
            couple_cell(grid, place, half, rank);
    }
}

FORMULA void soften_cells(const LiquidGrid *grid, Place place) {
    float softness = 1;
    for (int rank = 0; rank < 2; rank++)
        if (has_bit(CONTACT_BITS(place, coupled), rank))
            softness = fminf(
                softness,
                grid->bodies[grid->colliders[CONTACT_BITS(place, owners[rank])].body].softness);
    FOR_HALVES(half, place, ROW_SPLIT) {
        Place cell = half_of(grid, place, half);
        ACOUSTIC(cell, gain) *= softness;
        ACOUSTIC(cell, source) *= softness;
        ACOUSTIC(cell, advection) *= softness;
    }
}

#endif

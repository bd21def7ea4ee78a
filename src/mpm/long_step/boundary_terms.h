/* What the tank's walls and the colliders do to the nodes in a sub-step, and the loads on them. */
#ifndef PBMPM_MPM_LONG_STEP_BOUNDARY_TERMS_H
#define PBMPM_MPM_LONG_STEP_BOUNDARY_TERMS_H

#include "mpm/long_step/rheology.h"

/* Laminar drag on cut nodes, over the viscosity. It is spread by the kernel, and puts the zero of a
 * resolved flow on the surface. */
#define COLLIDER_LAMINAR_DRAG 4.0F

/* The node behind one this near to a flat collider is closed. */
#define LAST_OPEN_DISTANCE 0.45F

FORMULA real node_viscosity(const LiquidGrid *grid, Place place, real speed) {
    if (grid->constants.non_newtonian) return apparent_node_viscosity(grid, place, speed);
    if (!grid->constants.mixed) return splat(grid->constants.viscosity);
    return NODE(place, cell_viscosity) / real_max(NODE(place, cell_volume), splat(1e-20F));
}

/* Implicit drag: the share of a sliding motion that goes in one sub-step. */
FORMULA real share_dragged(real rate) {
    return rate / (1.0F + rate);
}

/* With Coulomb friction, which takes up to `most` of the speed. */
FORMULA real share_braked(const real sliding[3], real dragged, real most) {
    if (!any_lane(most > 0.0F)) return dragged;
    return real_min(dragged + most / (real_length(sliding) + 1e-30F), splat(1));
}

/* ---- The tank's walls ---- */

FORMULA truth moves_on_wall(const LiquidGrid *grid, Place place, int face) {
    return is_on_wall(grid, place, face) & (MOTION(place, mobility) > 0.0F);
}

/* The projection Pi: how much of a normal motion a wall stops. A node may leave the wall only where
 * air can get in behind it. */
FORMULA real stopped_by_wall(const LiquidGrid *grid, Place place, int face, real motion) {
    if (grid->porous[face]) return splat(0);
    truth leaves = NODE_BITS(place, vented);
    real approach = -inward_from(face) * motion;
    if (!grid->planar[face / 2]) approach = choose(leaves, positive_part(approach), approach);
    return where(moves_on_wall(grid, place, face), approach);
}

FORMULA void load_wall(const LiquidGrid *grid, Place place, int face, real share,
                       const real lost[3]) {
    if (grid->wall_gauges[face] < 0) return;
    const double unshifted[3] = {0, 0, 0};
    real force[3];
    FOR_AXES(a)
        force[a] = share * NODE(place, mass) * lost[a];
    add_load(grid, place, grid->wall_gauges[face], unshifted, force);
}

FORMULA void begin_wall_drag(const LiquidGrid *grid, Place place, int face, const real u[3]) {
    const BoundaryCondition *wall = &grid->walls[face];
    real dragged = splat(0);
    if (wall->has_wall_law) {
        real speed = real_length(u), viscosity = node_viscosity(grid, place, speed);
        real turbulent = log_law_drag(speed, viscosity, splat(wall->roughness));
        dragged = share_dragged(2.0F * real_max(WALL_LAMINAR_DRAG * viscosity, turbulent));
    }
    real *stored = &NODE(place, wall_drag[face / 2]);
    *stored = choose(is_on_wall(grid, place, face), dragged, *stored);
}

FORMULA void meet_wall(const LiquidGrid *grid, Place place, int face, real u[3]) {
    const BoundaryCondition *wall = &grid->walls[face];
    int axis = face / 2;
    real stopped = stopped_by_wall(grid, place, face, u[axis]), lost[3];
    FOR_AXES(a)
        lost[a] = a == axis ? splat(0) : u[a];
    real braked = where(moves_on_wall(grid, place, face), NODE(place, wall_drag[axis]));
    if (wall->friction > 0 && !wall->has_wall_law)
        braked = share_braked(lost, braked, wall->friction * positive_part(stopped));
    FOR_AXES(a) {
        lost[a] = a == axis ? -inward_from(face) * stopped : braked * lost[a];
        u[a] -= lost[a];
    }
    load_wall(grid, place, face, splat(1), lost);
}

/* ---- Colliders ---- */

FORMULA real owner_share(const LiquidGrid *grid, Place place, int rank) {
    return rank ? 1.0F - CONTACT(place, first_share) : CONTACT(place, first_share);
}

/* No part of a free body passes through a wall of the tank. */
FORMULA void drop_wall_normals(const LiquidGrid *grid, Place place, real vector[3]) {
    UNROLLED
    for (int face = 0; face < FACE_COUNT; face++) {
        if (row_has(grid, place, ROW_ON_WALL << face))
            vector[face / 2] = where(truth_not(is_on_wall(grid, place, face)), vector[face / 2]);
    }
}

/* A driven collider's volume does, where it reaches the wall. */
FORMULA void pass_through_walls(const LiquidGrid *grid, Place place, real velocity[3]) {
    UNROLLED
    for (int face = 0; face < FACE_COUNT; face++) {
        if (!row_has(grid, place, ROW_ON_WALL << face)) continue;
        real gap = -inward_from(face) * CONTACT(place, normal[face / 2]) *
                   positive_part(CONTACT(place, distance));
        velocity[face / 2] *=
            1.0F - where(is_on_wall(grid, place, face), real_clamp(2.0F * gap, 0, 1));
    }
}

/* Sub-steps are bound by memory, so it is not read where it is zero. */
FORMULA real collider_velocity(const LiquidGrid *grid, Place place, int axis) {
    return row_has(grid, place, ROW_MOVING) ? CONTACT(place, velocity[axis]) : splat(0);
}

FORMULA void store_flux(const LiquidGrid *grid, Place place, const real u[3]) {
    real open = NODE(place, open), covered = collider_share(grid, place);
    FOR_AXES(a) {
        MOTION(place, flux[a]) = mul_add(open, u[a], covered * collider_velocity(grid, place, a));
        if (row_has(grid, place, ROW_SOLID)) MOTION(place, flux[a]) += SOLID(place, flux[a]);
    }
}

/* Only a step's start needs the centripetal acceleration. */
FORMULA void set_collider_motion(const LiquidGrid *grid, Place place, bool is_start) {
    real surface[3] = {splat(0), splat(0), splat(0)}, centripetal = splat(0);
    for (int rank = 0; rank < 2; rank++) {
        real share = owner_share(grid, place, rank);
        for (Distinct n = distinct_among(CONTACT_BITS(place, owners[rank]), share > 0.0F);
             distinct_next(&n);) {
            const ColliderLink *collider = &grid->colliders[n.value];
            if (collider->body < 0) continue;
            const BodyMotion *body = &grid->bodies[collider->body];
            real arm[3], spin[3], turning[3], inward[3];
            FOR_AXES(a) {
                arm[a] = splat((float)(grid->links[place.row].first_node[a] - collider->pivot[a]));
                spin[a] = splat(body->spin[a]);
            }
            arm[0] += lane_numbers() + (float)place.lane;
            real_cross(spin, arm, turning);
            real_cross(spin, turning, inward);
            FOR_AXES(a)
                if (is_start)
                    centripetal += where(n.lanes, share * inward[a] * CONTACT(place, normal[a]));
            FOR_AXES(a)
                turning[a] += body->velocity[a];
            if (collider->is_free)
                drop_wall_normals(grid, place, turning);
            else
                pass_through_walls(grid, place, turning);
            FOR_AXES(a)
                surface[a] += where(n.lanes, share * turning[a]);
        }
    }
    if (is_start) CONTACT(place, centripetal) = centripetal;
    FOR_AXES(a)
        CONTACT(place, velocity[a]) = surface[a];
}

/* Before each sub-step, on the rows near colliders that move. */
FORMULA void move_colliders(const LiquidGrid *grid, Place place) {
    if (!row_has(grid, place, ROW_WET)) return;
    set_collider_motion(grid, place, false);
    real u[3];
    FOR_AXES(a)
        u[a] = MOTION(place, velocity[a]);
    store_flux(grid, place, u);
}

FORMULA void slide_along_collider(const LiquidGrid *grid, Place place, const real u[3],
                                  real sliding[3]) {
    real normal[3];
    FOR_AXES(a) {
        normal[a] = CONTACT(place, normal[a]);
        sliding[a] = u[a] - collider_velocity(grid, place, a);
    }
    real approach = -real_dot(sliding, normal);
    FOR_AXES(a)
        sliding[a] = mul_add(approach, normal[a], sliding[a]);
}

/* A node stands for the surface in its kernel, and for that of a closed node behind it. Its grip
 * is on the sum of its cells' pressures, of which a node on a wall of the tank has half. */
FORMULA void begin_collider_drag(const LiquidGrid *grid, Place place, const real u[3]) {
    real sliding[3], distance = CONTACT(place, distance);
    slide_along_collider(grid, place, u, sliding);
    real speed = real_length(sliding), weight = quadratic_weight(distance);
    real viscosity = node_viscosity(grid, place, speed);
    real area = weight + where(distance < LAST_OPEN_DISTANCE, quadratic_weight(distance - 1.0F));
    real drag = real_max(COLLIDER_LAMINAR_DRAG * weight * viscosity,
                         area * log_law_drag(speed, viscosity, CONTACT(place, roughness)));
    truth moves = MOTION(place, mobility) > 0.0F, has_law = CONTACT_BITS(place, has_wall_law);
    CONTACT(place, drag) = where(moves & has_law, share_dragged(drag / CONTACT(place, open)));
    CONTACT(place, grip) =
        where(moves & truth_not(has_law),
              CONTACT(place, friction) * area * NODE(place, inverse_mass) / (float)CORNERS);
}

/* Pressure has no moment about an axis of revolution. On the grid's steps it has a little, and
 * nothing would resist that, so a free body is given the opposite couple. */
FORMULA void cancel_idle_moment(const LiquidGrid *grid, Place place, int32_t collider,
                                const real pressed[3]) {
    const PosedCollider *posed = &grid->model->domain.colliders[collider];
    const Body *body = posed->traits.body;
    if (!body_has_round_axis(body)) return;
    double centroid[3];
    vector_advance(posed->shape.center, body->centroid[0], posed->shape.axes[0], centroid);
    for (int own = 1; own < 3; own++)
        vector_advance(centroid, body->centroid[own], posed->shape.axes[own], centroid);
    real arm[3], moments[3];
    FOR_AXES(a)
        arm[a] = splat((float)(grid->links[place.row].first_node[a] - centroid[a]));
    arm[0] += lane_numbers() + (float)place.lane;
    real_cross(arm, pressed, moments);
    double moment[3], couple[3] = {0, 0, 0};
    FOR_AXES(a)
        moment[a] = lane_sum(moments[a]);
    FOR_AXES(own) {
        const double *axis = posed->shape.axes[own];
        if (body->is_round[own]) vector_advance(couple, -vector_dot(moment, axis), axis, couple);
    }
    ExactSum *sums = own_sums(grid, grid->colliders[collider].gauge);
    FOR_AXES(a) {
        if (couple[a] != 0) exact_add(sums + SUM_LOAD + 3 + a, couple[a]);
    }
}

/* `pressed` is the part of the force that is due to pressure and to the liquid's weight. */
SELDOM void load_colliders(const LiquidGrid *grid, Place place, const real force[3],
                           const real pressed[3]) {
    for (int rank = 0; rank < 2; rank++) {
        real share = owner_share(grid, place, rank);
        for (Distinct n = distinct_among(CONTACT_BITS(place, owners[rank]), share > 0.0F);
             distinct_next(&n);) {
            const ColliderLink *collider = &grid->colliders[n.value];
            if (collider->gauge < 0) continue;
            real own[3];
            FOR_AXES(a)
                own[a] = where(n.lanes, share * force[a]);
            if (collider->is_free) drop_wall_normals(grid, place, own);
            add_load(grid, place, collider->gauge, collider->shift, own);
            if (!collider->is_free) continue;
            FOR_AXES(a)
                own[a] = where(n.lanes, share * pressed[a]);
            drop_wall_normals(grid, place, own);
            cancel_idle_moment(grid, place, n.value, own);
        }
    }
}

/* Pressure keeps the liquid out, so it feels only drag and friction here. Gives the motion lost. */
FORMULA void meet_colliders(const LiquidGrid *grid, Place place, real pressures, real u[3],
                            real lost[3]) {
    real sliding[3];
    slide_along_collider(grid, place, u, sliding);
    real dragged = CONTACT(place, drag), most = CONTACT(place, grip) * positive_part(pressures);
    real braked = share_braked(sliding, dragged, most);
    FOR_AXES(a) {
        lost[a] = braked * sliding[a];
        u[a] -= lost[a];
    }
}

#endif

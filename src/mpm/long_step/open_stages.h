/* The stages of walls that are open to water, and of absorbers. Such a wall mirrors the liquid as a
 * closed one does, but its nodes move through it. Those of a wall run for the face in grid->axis,
 * a node at a time. */
#ifndef PBMPM_MPM_LONG_STEP_OPEN_STAGES_H
#define PBMPM_MPM_LONG_STEP_OPEN_STAGES_H

#include "mpm/long_step/substep_stages.h"
#include "mpm/long_step/transfer_stages.h"

/* The maps of damping have this index for a node. */
FORMULA size_t damping_index(const int32_t size[3], int32_t x, int32_t y) {
    return (size_t)(y + 1) * (size_t)(size[0] + 2 * DAMPING_MARGIN) + (size_t)(x + DAMPING_MARGIN);
}

/* Damping the level motion raises the water's impedance to a wave, and damping the vertical motion
 * lowers it. At this ratio they nearly cancel, and waves longer than the absorber get in. */
#define VERTICAL_DAMPING 4.0F

/* Once a step, before the sub-steps. */
FORMULA void absorb_waves(const LiquidGrid *grid, Place place) {
    const int32_t *first = grid->links[place.row].first_node;
    size_t at = damping_index(grid->size, first[0] + place.lane, first[1]);
    real rate = real_load(grid->absorption.rates + at), z = splat((float)first[2]), u[3];
    if (!any_lane(rate > 0.0F)) return;
    real bottom = real_load(grid->absorption.bottom + at),
         top = real_load(grid->absorption.top + at);
    truth inside = (z >= bottom) & (z <= top) & (MOTION(place, mobility) > 0.0F);
    real loss = (float)grid->substeps * where(inside, rate);
    FOR_AXES(a) {
        real kept = 1.0F + real_expm1(a == 2 ? -VERTICAL_DAMPING * loss : -loss);
        MOTION(place, velocity[a]) = u[a] = kept * MOTION(place, velocity[a]);
    }
    store_flux(grid, place, u);
}

#if LANES == 1

/* By these shares a wall's node and the next are too heavy or light, as a layer of particles
 * passes. */
#define WALL_MASS_ERROR (3.0F / 8)
#define INNER_MASS_ERROR (1.0F / 16)

/* In cells of depth. A column that differs more from smooth water has air in it. */
#define MOST_GRAIN 0.1F

/* In the wall's arrays, or -1 if the node is not one of its own. */
FORMULA int32_t index_on_wall(const LiquidGrid *grid, Place place) {
    int face = grid->axis, along = 1 - face / 2;
    int32_t at = (int32_t)coordinate_of(grid, place, along),
            z = (int32_t)coordinate_of(grid, place, 2);
    bool is_own = is_on_wall(grid, place, face) && at >= 0 && at <= grid->size[along] && z >= 0 &&
                  z <= grid->size[2];
    return is_own ? z * (grid->size[along] + 1) + at : -1;
}

/* Toward the fill of another node, as far as an error of that share in its mass would explain. */
FORMULA void even_node(const LiquidGrid *grid, Place node, Place model, float error) {
    if (NODE(node, inverse_mass) == 0 || NODE(model, open) == 0) return;
    float wanted = NODE(model, volume) * NODE(node, open) / NODE(model, open);
    float factor = real_clamp(wanted / NODE(node, volume), 1 / (1 + error), 1 / (1 - error));
    NODE(node, mass) *= factor;
    NODE(node, volume) *= factor;
    NODE(node, inverse_mass) /= factor;
}

/* A particle and its image come and go at once. The two nodes that they reach would be heavy and
 * light by turns, and their buoyancy would stir the water. So they take the fill of the third. */
FORMULA void even_open_wall(const LiquidGrid *grid, Place place) {
    int axis = grid->axis / 2, inward = grid->axis % 2 ? -1 : 1;
    if (index_on_wall(grid, place) < 0 || NODE(place, inverse_mass) == 0) return;
    Place inner = step_along(grid, place, axis, inward);
    even_node(grid, inner, step_along(grid, inner, axis, inward), INNER_MASS_ERROR);
    even_node(grid, place, inner, WALL_MASS_ERROR);
}

/* The depth of water that the grid finds over a cell whose centre is `depth` below the surface. It
 * is max(depth, 0), smoothed as the nodes' masses are. */
FORMULA float smoothed_depth(float depth, float *slope) {
    float near = positive_part(1 - fabsf(depth));
    *slope = depth > 0 ? 1 - near * near / 2 : near * near / 2;
    return positive_part(depth) + near * near * near / 6;
}

/* In cells of water at rest, at that smoothed depth. */
FORMULA float weight_above(const OpenWall *wall, float depth) {
    return depth * (1 + wall->swelling * depth);
}

/* 0 unless the node is wet and open. */
FORMULA float fill_of_open_part(const LiquidGrid *grid, Place node) {
    return NODE(node, inverse_mass) > 0 ? NODE(node, volume) / NODE(node, open) : 0;
}

/* Particles weigh on the cells of a column a little otherwise than smooth water of the same depth
 * would. The water outside is given the same grain, or the difference would drive an eddy through
 * the wall. The lowest node of each wet column does the work. */
FORMULA void weigh_open_wall(const LiquidGrid *grid, Place place) {
    int32_t index = index_on_wall(grid, place), width = grid->size[1 - grid->axis / 2] + 1;
    if (index < 0 || fill_of_open_part(grid, step_along(grid, place, 2, -1)) > 0) return;
    const OpenWall *wall = &grid->open_walls[grid->axis];
    int count = 0, most = grid->size[2] + 1 - index / width;
    float weight = 0, slope;
    for (Place node = place; count < most && fill_of_open_part(grid, node) > 0; count++) {
        weight += fill_of_open_part(grid, node);
        node = step_along(grid, node, 2, 1);
    }
    float depth = 2 * weight / (1 + sqrtf(1 + 4 * wall->swelling * weight));
    for (int n = 0; n < count; n++, place = step_along(grid, place, 2, 1)) {
        weight -= fill_of_open_part(grid, place);
        float smooth = weight_above(wall, smoothed_depth(depth - (float)(n + 1), &slope));
        wall->drives[index + n * width].grain =
            real_clamp(weight - smooth, -MOST_GRAIN, MOST_GRAIN);
    }
}

/* The water outside presses on the image of each active cell, with its surface at H - lag u. That
 * is implicit in the speed u, since a light node would otherwise overshoot. Returns what u gains,
 * given the push from inside. */
FORMULA float gain_from_outside(const LiquidGrid *grid, Place place, float head, float inner_push) {
    const OpenWall *wall = &grid->open_walls[grid->axis];
    int axis = grid->axis / 2;
    float speed = inward_from(grid->axis) * MOTION(place, velocity[axis]);
    float depth = head - wall->lag * speed - coordinate_of(grid, place, 2), push = 0, stiffness = 0;
    for (int k = 0; k < CORNERS; k++) {
        if (corner_step(k, axis) != grid->axis % 2) continue;
        float active = AT(CELL, cell_with_corner(grid, place, k), active), slope;
        float above = smoothed_depth(depth + (float)corner_step(k, 2) - 0.5F, &slope);
        int32_t foot = index_on_wall(grid, step_along(grid, place, 2, -corner_step(k, 2)));
        push += active * (weight_above(wall, above) + (foot < 0 ? 0 : wall->drives[foot].grain));
        stiffness += active * slope * wall->lag;
    }
    float mobility = MOTION(place, mobility), weight = -0.25F * wall->density * grid->gravity[2];
    return mobility * (inner_push + weight * push) / (1 + mobility * weight * stiffness);
}

/* Before advance_nodes(), whose push along the normal it allows for. */
FORMULA void drive_open_wall(const LiquidGrid *grid, Place place) {
    int32_t index = index_on_wall(grid, place);
    if (index < 0 || MOTION(place, mobility) == 0) return;
    const OpenWall *wall = &grid->open_walls[grid->axis];
    const WallDrive *drive = &wall->drives[index];
    int axis = grid->axis / 2;
    float push[3], across[3] = {0, 0, 0}, inward = inward_from(grid->axis);
    if (row_has(grid, place, ROW_BESIDE_SPLIT))
        split_pressure_push(grid, place, push, across);
    else
        pressure_push(grid, place, push);
    float driven = drive->start + drive->rate * ((float)grid->substep + 0.5F);
    float u = MOTION(place, velocity[axis]);
    if (wall->holds_flow) {
        u = inward * driven - grid->gravity[axis];
        FOR_AXES(a)
            NODE(place, wall_drag[a]) = 0;
    } else {
        u += inward * gain_from_outside(grid, place, driven, inward * push[axis]);
    }
    MOTION(place, velocity[axis]) = u - MOTION(place, mobility) * push[axis];
}

/* After the step. */
FORMULA void read_open_wall(const LiquidGrid *grid, Place place) {
    int32_t index = index_on_wall(grid, place);
    if (index < 0 || NODE(place, active) == 0) return;
    WallReading *reading = &grid->open_walls[grid->axis].readings[index];
    FOR_AXES(a)
        reading->velocity[a] = MOTION(place, velocity[a]);
    reading->travel = inward_from(grid->axis) * MOTION(place, travel[grid->axis / 2]);
    reading->area = 2 * NODE(place, wall_share) * NODE(place, volume);
}

#endif

#endif

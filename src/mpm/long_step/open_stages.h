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

/* In cells. A column that differs more from smooth water has air in it. */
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

/* How far below the surface of smooth water a cell bears that weight, in cells of water at rest. */
FORMULA float depth_bearing(const OpenWall *wall, float weight) {
    float smoothed = 2 * weight / (1 + sqrtf(1 + 4 * wall->swelling * weight));
    if (smoothed < 1.0F / 6) return cbrtf(6 * smoothed) - 1;
    float depth = smoothed, slope;
    for (int round = 0; round < 3; round++) { /* Newton's method */
        float excess = smoothed_depth(depth, &slope) - smoothed;
        depth -= excess / slope;
    }
    return depth;
}

/* 0 unless the node is wet and open. */
FORMULA float fill_of_open_part(const LiquidGrid *grid, Place node) {
    return NODE(node, inverse_mass) > 0 ? NODE(node, volume) / NODE(node, open) : 0;
}

/* Particles weigh on the cells of a column a little otherwise than smooth water of the same depth
 * would. The water outside is given the same grain, or the difference would drive an eddy through
 * the wall. Cut nodes tell too little of that depth, so at a shore it is taken to be the head's.
 * The lowest node of each wet column does the work. */
FORMULA void weigh_open_wall(const LiquidGrid *grid, Place place) {
    int32_t index = index_on_wall(grid, place), width = grid->size[1 - grid->axis / 2] + 1;
    if (index < 0 || fill_of_open_part(grid, step_along(grid, place, 2, -1)) > 0) return;
    const OpenWall *wall = &grid->open_walls[grid->axis];
    int lowest = index / width, end = lowest, first_uncut = lowest;
    float weight = 0, uncut_weight = 0;
    Place node = place;
    for (; end <= grid->size[2] && fill_of_open_part(grid, node) > 0; end++) {
        weight += fill_of_open_part(grid, node);
        uncut_weight += fill_of_open_part(grid, node);
        if (NODE(node, open) < 1) first_uncut = end + 1, uncut_weight = 0;
        node = step_along(grid, node, 2, 1);
    }
    if (CONTACT(node, open) == 0) return; /* under a collider, more than the column presses */
    bool is_shore = first_uncut > lowest && uncut_weight < 1;
    float surface = is_shore ? wall->drives[index].start
                             : (float)first_uncut - 0.5F + depth_bearing(wall, uncut_weight);
    for (int z = lowest; z < end; z++, index += width, place = step_along(grid, place, 2, 1)) {
        weight = positive_part(weight - fill_of_open_part(grid, place));
        float grain = depth_bearing(wall, weight) - (surface - (float)z - 0.5F);
        wall->drives[index].grain = real_clamp(grain, -MOST_GRAIN, MOST_GRAIN);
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
        int32_t foot = index_on_wall(grid, step_along(grid, place, 2, -corner_step(k, 2)));
        float grain = foot < 0 ? 0 : wall->drives[foot].grain;
        float above = smoothed_depth(depth + grain + (float)corner_step(k, 2) - 0.5F, &slope);
        push += active * above * (1 + wall->swelling * above);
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

/* The stages between the particles and the grid: adding up the blocks' tiles, and the mirror images
 * of the tank's walls. A wall lies on nodes, and the ghost node beyond it is the image of the one
 * inside. */
#ifndef PBMPM_MPM_LONG_STEP_TRANSFER_STAGES_H
#define PBMPM_MPM_LONG_STEP_TRANSFER_STAGES_H

#include "mpm/long_step/rows.h"

/* A lighter node counts as empty. */
#define LEAST_MASS 1e-12F

/* A row has nodes of up to 12 tiles, which are added in a fixed order. */
FORMULA void assemble_rows(const LiquidGrid *grid, Place place) {
    const RowLinks *links = &grid->links[place.row];
    const Brick *brick = &grid->bricks[links->brick];
    int y = links->first_node[1] - brick->first_node[1];
    int z = links->first_node[2] - brick->first_node[2];
    const float *lines[4][3];
    int line_count = 0;
    for (int k = -(z == 0); k <= (z == ROW_NODES - 1); k++)
        for (int j = -(y == 0); j <= (y == ROW_NODES - 1); j++, line_count++)
            FOR_AXES(i) {
                int32_t other = brick->neighbours[direction_of(i - 1, j, k)];
                const float *tile = other < 0 ? NULL : grid->bricks[other].tile;
                int line = (z + 1 - k * ROW_NODES) * TILE_SIDE + y + 1 - j * ROW_NODES;
                lines[line_count][i] = tile ? tile + line * TILE_SIDE : NULL;
            }
    real lane = lane_numbers() + (float)place.lane;
    const float *ahead = links->brick + 2 < grid->brick_count ? brick[2].tile : NULL;
    for (const Channel *to = grid->deposits; to < grid->deposits + DEPOSITS; to++) {
        if (!to->first) continue;
        if (ahead)
            fetch_ahead(ahead + to->tile_offset + (y + ROW_NODES * z) * CACHE_LINE / sizeof *ahead,
                        1);
        real sum = splat(0);
        for (int n = 0; n < line_count; n++) {
            const float *const *line = lines[n];
            if (line[0])
                sum += where(lane == 0.0F, splat(line[0][to->tile_offset + TILE_SIDE - 1]));
            if (line[1]) sum += real_load(line[1] + to->tile_offset + 1 + place.lane);
            if (line[2]) sum += where(lane == ROW_NODES - 1.0F, splat(line[2][to->tile_offset]));
        }
        real_store(channel_row(to, place.row) + place.lane, sum);
    }
}

/* Lines of three nodes through a wall: one across x, or a place's worth across y or z. */
typedef struct {
    Place inner, on, ghost;
    Place inner_cell, ghost_cell;
    int count;
} WallLines;

FORMULA Place step_along(const LiquidGrid *grid, Place place, int axis, int step) {
    return place_beside(grid, place, (axis == 0) * step, (axis == 1) * step, (axis == 2) * step);
}

/* Those whose inner nodes are in a place. Returns false if there are none. */
FORMULA bool find_wall_lines(const LiquidGrid *grid, Place place, int axis, int side,
                             WallLines *lines) {
    int32_t along = (side ? grid->size[axis] - 1 : 1) - grid->links[place.row].first_node[axis];
    bool holds = axis == 0 ? along >= place.lane && along < place.lane + LANES : along == 0;
    if (!holds || !grid->closed[face_of(axis, side)]) return false;
    if (axis == 0) place.lane = along;
    lines->count = 1 + (axis > 0) * (LANES - 1);
    lines->inner = place;
    lines->on = step_along(grid, place, axis, side ? 1 : -1);
    lines->ghost = step_along(grid, lines->on, axis, side ? 1 : -1);
    lines->inner_cell = side ? lines->inner : lines->on;
    lines->ghost_cell = side ? lines->on : lines->ghost;
    return lines->on.row != 0 && lines->ghost.row != 0;
}

FORMULA float *channel_at(const Channel *channel, Place place) {
    return channel_row(channel, place.row) + place.lane;
}

/* A ghost brings its normal motion reflected, unless the material is leaving the wall or passing
 * through it. */
FORMULA void let_ghosts_leave(const LiquidGrid *grid, const WallLines *lines, int axis,
                              float inward) {
    const Channel *deposits = grid->deposits;
    const float *wall_mass = channel_at(&deposits[DEPOSIT_MASS], lines->on);
    const float *ghost_mass = channel_at(&deposits[DEPOSIT_MASS], lines->ghost);
    const float *wall_momentum = channel_at(&deposits[DEPOSIT_MOMENTUM + axis], lines->on);
    float *momentum = channel_at(&deposits[DEPOSIT_MOMENTUM + axis], lines->inner);
    bool passes = grid->porous[face_of(axis, inward < 0)];
    for (int n = 0; n < lines->count; n++) {
        if ((passes || inward * wall_momentum[n] > 0) && wall_mass[n] > LEAST_MASS)
            momentum[n] += 2 * ghost_mass[n] * (wall_momentum[n] / wall_mass[n]);
    }
}

FORMULA void fold_lines(const LiquidGrid *grid, const WallLines *lines, int axis, float inward) {
    const Channel *deposits = grid->deposits;
    let_ghosts_leave(grid, lines, axis, inward);
    for (int d = 0; d < DEPOSITS; d++) {
        if (!deposits[d].first) continue;
        bool on_nodes = d < NODE_DEPOSITS;
        float *to = channel_at(&deposits[d], on_nodes ? lines->inner : lines->inner_cell);
        float *from = channel_at(&deposits[d], on_nodes ? lines->ghost : lines->ghost_cell);
        float sign = d == DEPOSIT_MOMENTUM + axis || d == DEPOSIT_FORCE + axis ? -1.0F : 1.0F;
        if (lines->count == 1)
            *to += sign * *from;
        else
            real_store(to, real_load(to) + sign * real_load(from));
        if (d < DEPOSIT_FORCE || d >= DEPOSIT_FORCE + 3) continue;
        if (lines->count == 1)
            *from = 0;
        else
            real_store(from, splat(0));
    }
}

/* The normal component of a velocity goes on through the wall in a straight line. */
FORMULA void unfold_lines(const LiquidGrid *grid, const WallLines *lines, int axis) {
    const Channel *readings = grid->readings;
    for (int r = 0; r < READINGS; r++) {
        if (!readings[r].first) continue;
        bool on_nodes = r < NODE_READINGS;
        float *to = channel_at(&readings[r], on_nodes ? lines->ghost : lines->ghost_cell);
        const float *from = channel_at(&readings[r], on_nodes ? lines->inner : lines->inner_cell);
        if (r < READ_EXCESS && r % 3 == axis) {
            const float *on = channel_at(&readings[r], lines->on);
            const float *active = &grid->nodes[lines->inner.row].active[lines->inner.lane];
            for (int n = 0; n < lines->count; n++)
                to[n] = active[n] * (2 * on[n] - from[n]);
        } else if (lines->count == 1) {
            *to = *from;
        } else {
            real_store(to, real_load(from));
        }
    }
}

/* These two run once for each axis. */
FORMULA void fold_ghosts(const LiquidGrid *grid, Place place) {
    WallLines lines;
    for (int side = 0; side < 2; side++)
        if (find_wall_lines(grid, place, grid->axis, side, &lines))
            fold_lines(grid, &lines, grid->axis, inward_from(side));
}

FORMULA void fill_ghosts(const LiquidGrid *grid, Place place) {
    WallLines lines;
    for (int side = 0; side < 2; side++)
        if (find_wall_lines(grid, place, grid->axis, side, &lines))
            unfold_lines(grid, &lines, grid->axis);
}

#endif

/* What a strip's particles read of the grid in a long step, by way of a tile of each reading. */
#ifndef PBMPM_MPM_CPU_SIMD_READINGS_H
#define PBMPM_MPM_CPU_SIMD_READINGS_H

#include "mpm/cpu/kernels.h"
#include "mpm/cpu/simd/strip_sides.h"

/* Copies the lines of the tile that the block's particles touch. */
static void load_readings(const LiquidGrid *grid, const Brick *brick, const Block *block,
                          float (*tiles)[TILE_FLOATS]) {
    unsigned touched[TILE_SIDE] = {0}; /* by z, a bit for each y */
    for (int strip = 0; strip < STRIPS; strip++) {
        unsigned occupied = block->strip_start[strip + 1] > block->strip_start[strip];
        FOR_AXES(k)
            touched[cell_step(strip * LANES, 2) + k] |= occupied * ((4U << STRIP_Y) - 1)
                                                        << cell_step(strip * LANES, 1);
    }
    RowsAround around;
    find_rows_around(grid->bricks, brick, &around);
    int32_t lines[TILE_PLANE], count = 0;
    for (int z = 0; z < TILE_SIDE; z++)
        FOR_SET_BITS(y, touched[z])
            lines[count++] = z * TILE_SIDE + y;
    for (int reading = 0; reading < READINGS; reading++) {
        const Channel from = grid->readings[reading];
        for (int n = 0; n < count && from.first; n++) {
            const int32_t *rows = around.rows[lines[n]];
            float *line = tiles[reading] + lines[n] * TILE_SIDE;
            line[0] = channel_row(&from, rows[0])[ROW_NODES - 1];
            memcpy(line + 1, channel_row(&from, rows[1]), sizeof(Row));
            line[TILE_SIDE - 1] = channel_row(&from, rows[2])[0];
        }
    }
}

/* The readings that the particles on one side of a strip's nodes see. */
typedef struct {
    Sheet sheets[3][NODE_READINGS]; /* by step along y */
    real cells[CELL_READINGS][CORNERS];
} StripView;

/* `sides` is NULL if no node is hidden. */
FORMULA void fit_view(const LiquidGrid *grid, const float (*tiles)[TILE_FLOATS], int cell,
                      const StripSides *sides, int side, bool is_partial, StripView *view) {
    ptrdiff_t corner = stencil_corner(cell);
    for (int reading = 0; reading < NODE_READINGS; reading++) {
        if (!grid->readings[reading].first || (reading == READ_NODE_ACTIVE && !is_partial))
            continue;
        FOR_AXES(j) {
            truth sees = sides ? sides->sees[side] >> 3 * j : splat_integer(0);
            sheet_fit(&view->sheets[j][reading], tiles[reading] + corner + j * TILE_SIDE,
                      sides ? &sees : NULL);
        }
    }
    for (int reading = 0; reading < CELL_READINGS; reading++) {
        if (!grid->readings[cell_reading(0, reading)].first) continue;
        FOR_CORNERS(k) {
            real value =
                strip_nodes(tiles[cell_reading(0, reading)] + corner, k & 1, k >> 1 & 1, k >> 2);
            if (sides) {
                real second = strip_nodes(tiles[cell_reading(1, reading)] + corner, k & 1,
                                          k >> 1 & 1, k >> 2);
                value = choose(has_bit(sides->cells_seen[side], k), value,
                               where(has_bit(sides->cells_seen[side], CORNERS + k), second));
            }
            view->cells[reading][k] = value;
        }
    }
}

/* Returns the lanes that miss some node. */
STAGE truth fit_views(const LiquidGrid *grid, const float (*tiles)[TILE_FLOATS], int cell,
                      const StripSides *sides, truth occupied, StripView views[SIDES]) {
    truth partial = splat_integer(0);
    if (grid->model->has_shapes) partial = stencil_minimum(tiles[READ_NODE_ACTIVE], cell) == 0.0F;
    if (sides->is_thin) partial |= (sides->sees[0] & sides->sees[1]) != (int32_t)SEES_ALL;
    partial &= occupied;
    if (!sides->is_thin) fit_view(grid, tiles, cell, NULL, 0, any_lane(partial), views);
    for (int side = 0; sides->is_thin && side < sides->count; side++)
        fit_view(grid, tiles, cell, sides, side, any_lane(partial), &views[side]);
    return partial;
}

/* A packet's place among those readings. */
typedef struct {
    const StripView *views;
    bool is_two_sided;
    truth behind;
    Basis basis;
    real cell_weights[CORNERS];
} Seen;

FORMULA real gather_view(const StripView *view, NodeReading reading, const Basis *basis,
                         real gradient[3]) {
    const Sheet *const sheets[3] = {view->sheets[0], view->sheets[1], view->sheets[2]};
    return gather_sheets(sheets, (int)reading, basis, gradient);
}

FORMULA real read_nodes(const LiquidGrid *grid, const Seen *seen, NodeReading reading,
                        real gradient[3]) {
    (void)grid;
    real value = gather_view(&seen->views[SIDE_FRONT], reading, &seen->basis, gradient), slope[3];
    if (!seen->is_two_sided) return value;
    value = choose(seen->behind,
                   gather_view(&seen->views[SIDE_BEHIND], reading, &seen->basis, slope), value);
    FOR_AXES(a)
        gradient[a] = choose(seen->behind, slope[a], gradient[a]);
    return value;
}

FORMULA real read_cells(const LiquidGrid *grid, const Seen *seen, CellReading reading) {
    (void)grid;
    real value = splat(0);
    FOR_CORNERS(k) {
        real cell = seen->views[SIDE_FRONT].cells[reading][k];
        if (seen->is_two_sided)
            cell = choose(seen->behind, seen->views[SIDE_BEHIND].cells[reading][k], cell);
        add_term(&value, k, seen->cell_weights[k], cell);
    }
    return value;
}

FORMULA Seen seen_by(const Packet *p, const StripView *views, const StripSides *sides,
                     bool is_two_sided) {
    Seen seen = {views, is_two_sided, lanes_behind(sides, p), basis_at(p->offset), {{0}}};
    weigh_cells(p->offset, splat(1), seen.cell_weights);
    return seen;
}

#include "mpm/long_step/particle_step.h"

#endif

/* The P2G of a long step. A strip's particles are summed in registers, a plane of their stencil at
 * a time, and each row of the strip then adds its sums to the block's tile. None of that order
 * depends on how many rows a strip has. */
#ifndef PBMPM_MPM_CPU_SIMD_DEPOSIT_H
#define PBMPM_MPM_CPU_SIMD_DEPOSIT_H

#include "mpm/cpu/simd/readings.h"
#include "mpm/cpu/simd/scatter.h"

/* What the particles on one side of a strip's nodes have left so far. */
typedef struct {
    Plane nodes[NODE_DEPOSITS][3];
    real cells[CELL_DEPOSITS][CORNERS];
} StripSums;

FORMULA void plane_resume(Plane *plane, const Plane *so_far, const Batch *batch) {
    FOR_AXES(j)
        FOR_AXES(i)
            plane->sums[j][i] = splat(0);
    if (__builtin_expect(batch->starts_strip, 1)) return;
    FOR_AXES(j)
        real_copy(plane->sums[j], so_far->sums[j], 3);
}

FORMULA void plane_keep(const Plane *plane, Plane *so_far) {
    FOR_AXES(j)
        real_copy(so_far->sums[j], plane->sums[j], 3);
}

/* sums += w m (d + A r), on three channels */
STAGE void deposit_vectors(const Batch *batch, const Transfer *transfers, Plane (*sums)[3]) {
    for (int a = 0; a < 3; a++)
        FOR_AXES(k) {
            Plane plane;
            plane_resume(&plane, &sums[a][k], batch);
            for (int n = 0; n < batch->count; n++)
                add_momentum(&plane, &transfers[n], a, k);
            plane_keep(&plane, &sums[a][k]);
        }
}

/* sums += w m amount, with an amount for each packet, or 1 if there are none */
STAGE void deposit_scalars(const Batch *batch, const Transfer *transfers, const real *amounts,
                           Plane sums[3]) {
    FOR_AXES(k) {
        Plane plane;
        plane_resume(&plane, &sums[k], batch);
        for (int n = 0; n < batch->count; n++)
            add_amount(&plane, &transfers[n],
                       amounts ? transfers[n].up[k] * amounts[n] : transfers[n].up[k]);
        plane_keep(&plane, &sums[k]);
    }
}

STAGE void deposit_in_cells(const LiquidGrid *grid, const Batch *batch, const real *volumes,
                            real (*sums)[CORNERS]) {
    real weights[BATCH_PACKETS][CORNERS], amounts[BATCH_PACKETS][CELL_DEPOSITS];
    for (int n = 0; n < batch->count; n++) {
        const Packet *p = batch_packet(batch, n);
        Liquid liquid = packet_liquid(grid->model, p);
        weigh_cells(p->offset, volumes[n], weights[n]);
        cell_amounts(&grid->constants, &liquid, p, amounts[n]);
    }
    for (int deposit = 0; deposit < CELL_DEPOSITS; deposit++) {
        if (!grid->deposits[cell_deposit(0, deposit)].first) continue;
        real cells[CORNERS];
        FOR_CORNERS(cell)
            cells[cell] = batch->starts_strip ? splat(0) : sums[deposit][cell];
        for (int n = 0; n < batch->count; n++)
            FOR_CORNERS(cell)
                cells[cell] = mul_add(weights[n][cell], amounts[n][deposit], cells[cell]);
        real_copy(sums[deposit], cells, CORNERS);
    }
}

static void deposit_side(const LiquidGrid *grid, const Batch *batch, const StripSides *sides,
                         int side, StripSums *sums) {
    const Model *model = grid->model;
    Transfer transfers[BATCH_PACKETS];
    real liquid_volumes[BATCH_PACKETS], lightness[BATCH_PACKETS];
    for (int n = 0; n < batch->count; n++) {
        const Packet *p = batch_packet(batch, n);
        batch_fetch(batch, n, 0, BYTES_BEFORE(deviatoric_impulse), FAR);
        truth behind = lanes_behind(sides, p);
        real volume = where(side ? behind : truth_not(behind), p->volume);
        if (model->has_solids) volume = where(truth_not(solid_lanes(model, p)), volume);
        real density = packet_liquid(model, p).density;
        FOR_AXES(a) {
            real_copy(transfers[n].motion.A[a], p->affine[a], 3);
            transfers[n].motion.d[a] = p->displacement[a] - real_dot(p->affine[a], p->offset);
        }
        weigh(p->offset, volume * density, &transfers[n]);
        liquid_volumes[n] = volume;
        if (model->mixed) lightness[n] = 1.0F / density;
    }
    deposit_vectors(batch, transfers, &sums->nodes[DEPOSIT_MOMENTUM]);
    deposit_scalars(batch, transfers, NULL, sums->nodes[DEPOSIT_MASS]);
    if (model->mixed) deposit_scalars(batch, transfers, lightness, sums->nodes[DEPOSIT_VOLUME]);
    deposit_in_cells(grid, batch, liquid_volumes, sums->cells);
}

/* One row's sums on the nodes and cells with one step along x. `sides` is NULL if none is hidden.
 * The step is the outer loop, so that no load overlaps a store that is still under way. */
FORMULA void add_to_tile(const LiquidGrid *grid, const StripSums *sums, const StripSides *sides,
                         int side, int row, int i, float *corner) {
    for (int d = 0; d < NODE_DEPOSITS; d++) {
        bool is_force = d >= DEPOSIT_FORCE && d < DEPOSIT_VOLUME;
        if (!grid->deposits[d].first || is_force) continue;
        FOR_AXES(k)
            FOR_AXES(j) {
                real sum = sums->nodes[d][k].sums[j][i];
                if (sides) sum = where(has_bit(sides->sees[side], i + 3 * j + 9 * k), sum);
                add_row(corner + grid->deposits[d].tile_offset + k * TILE_PLANE + j * TILE_SIDE,
                        row_of(sum, row));
            }
    }
    for (int half = 0; half < (sides ? HALVES : 1) && i < 2; half++)
        for (int d = 0; d < CELL_DEPOSITS; d++) {
            const Channel *to = &grid->deposits[cell_deposit(half, d)];
            if (!to->first) continue;
            UNROLLED
            for (int line = 0; line < 4; line++) {
                real sum = sums->cells[d][i + 2 * line];
                if (sides)
                    sum =
                        where(has_bit(sides->cells_seen[side], half * CORNERS + i + 2 * line), sum);
                add_row(corner + to->tile_offset + line / 2 * TILE_PLANE + line % 2 * TILE_SIDE,
                        row_of(sum, row));
            }
        }
}

STAGE void finish_strip(const LiquidGrid *grid, const StripSums *sums, const StripSides *sides,
                        float *corner) {
    UNROLLED
    for (int row = 0; row < STRIP_Y; row++)
        for (int i = 0; i < 3; i++) {
            float *line = corner + row * TILE_SIDE + i;
            if (!sides->is_thin) add_to_tile(grid, sums, NULL, 0, row, i, line);
            for (int side = 0; sides->is_thin && side < sides->count; side++)
                add_to_tile(grid, &sums[side], sides, side, row, i, line);
        }
}

static void clear_tiles(const LiquidGrid *grid, const Block *block) {
    for (const Channel *to = grid->deposits; to < grid->deposits + DEPOSITS; to++)
        if (to->first) memset(block->tile + to->tile_offset, 0, TILE_FLOATS * sizeof(float));
}

static void deposit_block(const BlockMap *map, const LiquidGrid *grid, size_t index) {
    const Block *block = map->entries[index].block;
    fetch_first_packets(block, BYTES_BEFORE(deviatoric_impulse));
    clear_tiles(grid, block);
    StripSums sums[SIDES];
    StripSides sides = {0};
    for (Batch batch = {.block = block}; batch_next(&batch);) {
        if (batch.starts_strip) strip_sides_find(grid, &grid->bricks[index], batch.cell, &sides);
        for (int side = 0; side < sides.count; side++)
            deposit_side(grid, &batch, &sides, side, &sums[side]);
        if (batch.ends_strip)
            finish_strip(grid, sums, &sides, block->tile + stencil_corner(batch.cell));
    }
}

#endif

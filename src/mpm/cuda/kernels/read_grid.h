/* The G2P of a long step, the move, and the count for the next sort. Each particle goes to its
 * place in the order, in the spare columns. One that may meet a shape waits there for a later
 * kernel. */
#ifndef PBMPM_MPM_CUDA_KERNELS_READ_GRID_H
#define PBMPM_MPM_CUDA_KERNELS_READ_GRID_H

#include "mpm/cuda/kernels/block_table.h"
#include "mpm/long_step/one_particle.h"

/* While it waits, its travel takes the place of its old offset. */
FORMULA float *waiting_travel(const Work *work, uint32_t n, int axis) {
    return element(work, work->particles, ELEMENT_OF(offset) + axis, work->order[n]);
}

FORMULA void end_move(const Work *work, uint32_t n, int fate, Particle *p) {
    if (fate == PLACED) fate = place_in_tank(&work->model->domain, p->node, p->offset);
    meet_fate(work, n, p->node, fate);
}

/* Copies each reading's tile to shared memory. */
FORMULA const float *load_readings(const LiquidGrid *grid, const Block *block) {
    extern __shared__ float reading_tiles[];
    __shared__ RowsAround around;
    find_rows_around(grid->bricks, &grid->bricks[blockIdx.x], &around);
    thread_block_sync();
    FOR_TILE(i) {
        if (!is_needed(block, i)) continue;
        int x = i % TILE_SIDE + ROW_NODES - 1;
        int32_t row = around.rows[i / TILE_SIDE][x / ROW_NODES];
        const Channel *from = grid->readings;
        float values[TILED_READINGS]; /* so that all the loads are under way together */
        UNROLLED
        for (int n = 0; n < TILED_READINGS; n++)
            values[n] = from[n].first ? channel_row(&from[n], row)[x % ROW_NODES] : 0;
        UNROLLED
        for (int n = 0; n < TILED_READINGS; n++)
            if (from[n].first) reading_tiles[from[n].tile_offset + i] = values[n];
    }
    thread_block_sync();
    return reading_tiles;
}

/* From tiles, it takes the liquids that see all their nodes. From the rows, it takes the rest. */
FORMULA void read_block(const Work *work, const LiquidGrid *grid, bool from_tiles) {
    const Block *block = own_block(work);
    const Brick *brick = &grid->bricks[blockIdx.x];
    const int elements = from_tiles ? (int)LIQUID_ELEMENTS : (int)PARTICLE_ELEMENTS;
    const float *tiles = from_tiles ? load_readings(grid, block) : NULL;
    FOR_BLOCK_PARTICLES(n, block) {
        int32_t node[3];
        node_of_cell(block, work->cells[n], node);
        Place place = place_in_brick(brick, node);
        if (from_tiles != (work->reads_tiles && !row_has(grid, place, ROW_THIN))) continue;
        Particle p;
        load_particle(work, work->order[n], elements, &p);
        FOR_AXES(a)
            p.node[a] = node[a];
        Site site;
        if (from_tiles)
            site_locate_in_tiles(tiles + stencil_corner(work->cells[n]), p.offset, &site);
        else
            site_locate(grid, place, p.offset, &site);
        float travel[3];
        if (read_particle(grid, brick, place, &site, !from_tiles, &p, travel)) {
            end_move(work, n, PLACED, &p);
        } else {
            work->buckets[n] = BUCKET_UNPLACED;
            FOR_AXES(a)
                *waiting_travel(work, n, a) = travel[a];
        }
        store_elements(work, work->spare, n, 0, elements, &p);
        store_node(work, work->spare, n, p.node);
    }
}

FORMULA void walk_block(const Work *work, const LiquidGrid *grid) {
    const int elements = ELEMENT_OF(previous_displacement);
    FOR_BLOCK_PARTICLES(n, own_block(work)) {
        if (work->buckets[n] != BUCKET_UNPLACED) continue;
        Particle p;
        load_elements(work, work->spare, n, elements, &p);
        load_node(work, work->spare, n, p.node);
        float travel[3];
        FOR_AXES(a)
            travel[a] = *waiting_travel(work, n, a);
        end_move(work, n, walk_particle(grid, &grid->bricks[blockIdx.x], p.node, travel, &p), &p);
        store_elements(work, work->spare, n, ELEMENT_OF(offset), ELEMENT_OF(volume), &p);
        store_elements(work, work->spare, n, ELEMENT_OF(displacement), elements, &p);
        store_node(work, work->spare, n, p.node);
    }
}

#endif

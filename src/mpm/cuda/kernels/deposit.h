/* The P2G of a long step, and what its grid is laid out from. */
#ifndef PBMPM_MPM_CUDA_KERNELS_DEPOSIT_H
#define PBMPM_MPM_CUDA_KERNELS_DEPOSIT_H

#include "mpm/cuda/kernels/scatter.h"

/* Into the spare columns. */
KERNEL(note_occupancies) {
    Occupancy *occupancy = (Occupancy *)work.spare + blockIdx.x;
    if (threadIdx.x >= BLOCK_SIDE) return;
    const uint32_t *starts =
        work.cell_starts + (size_t)blockIdx.x * (BLOCK_CELLS + 1) + threadIdx.x;
    uint64_t rows = 0;
    UNROLLED
    for (int row = 0; row < BRICK_ROWS; row++)
        rows |= (uint64_t)(starts[row * BLOCK_SIDE + 1] > starts[row * BLOCK_SIDE]) << row;
    occupancy->rows[threadIdx.x] = rows;
    if (threadIdx.x > 0) return;
    node_of_cell(own_block(&work), 0, occupancy->first_node);
    occupancy->tile = tile_channel(&work, blockIdx.x, work.first_deposit);
}

FORMULA float *deposit_tile(const Work *work, const LiquidGrid *grid, int deposit) {
    const Channel *channel = &grid->deposits[deposit];
    return channel->first
               ? tile_channel(work, blockIdx.x, work->first_deposit) + channel->tile_offset
               : NULL;
}

FORMULA bool block_has(const LiquidGrid *grid, uint32_t flag) {
    const Brick *brick = &grid->bricks[blockIdx.x];
    bool has_row = threadIdx.x < (unsigned)count_bits(brick->rows);
    return __syncthreads_or(has_row && grid->flags[brick->first_row + threadIdx.x] & flag);
}

FORMULA void deposit_group(const Work *work, const LiquidGrid *grid, int group) {
    int n = group * GROUP_DEPOSITS + threadIdx.x % CELL_THREADS;
    float *nodes = n < NODE_DEPOSITS && work->half == 0 ? deposit_tile(work, grid, n) : NULL;
    float *cells = n < CELL_DEPOSITS ? deposit_tile(work, grid, cell_deposit(work->half, n)) : NULL;
    if (grid->half_offset && block_has(grid, ROW_THIN)) {
        scatter_block(work, (Pass){DEPOSIT_PASS, false, group, true, grid}, nodes, cells);
    } else if (work->half == 0) {
        scatter_block(work, (Pass){DEPOSIT_PASS, false, group, false, grid}, nodes, cells);
    } else {
        for (int z = 0; z < TILE_SIDE; z++)
            clear_plane(cells, z);
    }
}

TRANSFER_KERNEL(deposit_motion, 2) {
    deposit_group(&work, &grid, 0);
}

TRANSFER_KERNEL(deposit_forces, 2) {
    deposit_group(&work, &grid, 1);
}

TRANSFER_KERNEL(deposit_mixture, 2) {
    deposit_group(&work, &grid, 2);
}

TRANSFER_KERNEL(hand_out_solids, 0) {
    const Block *block = own_block(&work);
    FOR_BLOCK_PARTICLES(n, block) {
        uint32_t i = work.order[n];
        if (!model_is_solid(work.model,
                            *(uint32_t *)element(&work, work.particles, ELEMENT_OF(material), i)))
            continue;
        int32_t node[3];
        node_of_cell(block, work.cells[n], node);
        Place place = place_in_brick(&grid.bricks[blockIdx.x], node);
        SolidHandle *handle = &grid.solids.handles[add_atomically(&grid.solids.counts->handles, 1)];
        handle->elements = (char *)element(&work, work.particles, 0, i);
        handle->part_count = 0;
        handle->site = place.row * ROW_NODES + place.lane;
    }
}

#endif

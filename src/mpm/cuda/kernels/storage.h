/* Finding particles, blocks and nodes in the GPU's memory. */
#ifndef PBMPM_MPM_CUDA_KERNELS_STORAGE_H
#define PBMPM_MPM_CUDA_KERNELS_STORAGE_H

#include "mpm/cuda/work.h"

/* ---- Particles ---- */

enum { LIQUID_ELEMENTS = ELEMENT_OF(elastic_extension) };

FORMULA uint32_t global_thread(void) {
    return blockIdx.x * BLOCK_THREADS + threadIdx.x;
}

FORMULA float *element(const Work *work, float *columns, int e, uint32_t i) {
    return columns + e * work->capacity + i;
}

FORMULA void prefetch(const void *address) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

/* Every scene stores the elements up to T. */
FORMULA bool is_stored(const Work *work, int e) {
    return e < (int)ELEMENT_OF(deviatoric_impulse) || e < work->elements;
}

/* The first `count` elements, and zeros after them. Those that the caller does not use are never
 * read. */
FORMULA void load_elements(const Work *work, float *columns, uint32_t i, int count, Particle *p) {
    UNROLLED
    for (int e = 0; e < PARTICLE_ELEMENTS; e++) {
        float value = e < count && is_stored(work, e) ? *element(work, columns, e, i) : 0;
        memcpy((float *)p + e, &value, sizeof value);
    }
}

FORMULA void load_particle(const Work *work, uint32_t i, int count, Particle *p) {
    load_elements(work, work->particles, i, count, p);
}

FORMULA void store_elements(const Work *work, float *columns, uint32_t i, int first, int end,
                            const Particle *p) {
    UNROLLED
    for (int e = first; e < end; e++) {
        float value;
        memcpy(&value, (const float *)p + e, sizeof value);
        if (is_stored(work, e)) *element(work, columns, e, i) = value;
    }
}

FORMULA void load_node(const Work *work, float *columns, uint32_t i, int32_t node[3]) {
    FOR_AXES(a)
        node[a] = *(const int32_t *)element(work, columns, work->elements + a, i);
}

FORMULA void store_node(const Work *work, float *columns, uint32_t i, const int32_t node[3]) {
    FOR_AXES(a)
        *(int32_t *)element(work, columns, work->elements + a, i) = node[a];
}

/* ---- Blocks ---- */

FORMULA Block *own_block(const Work *work) {
    return &work->blocks[blockIdx.x];
}

FORMULA bool is_needed(const Block *block, int i) {
    return block->needed[i / TILE_SIDE] >> i % TILE_SIDE & 1;
}

/* Whether colliders may bear liquid on a block's nodes. The blocks that share a node agree. */
FORMULA bool bears_liquid(const Work *work, const Block *block) {
    return work->model->has_liquids && block->around.contact_count > 0;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the first argument names a variable
/* Sets `n` to this thread's places in the order, from `start`. */
#define FOR_PLACES_FROM(n, start, block)                                                   \
    for (uint32_t n = (start), block_end = (block)->first + (block)->count; n < block_end; \
         n += gridDim.y * BLOCK_THREADS)

/* A thread has the same particles wherever the block lies in memory, so its sums repeat. */
#define FOR_BLOCK_PARTICLES(n, block) \
    FOR_PLACES_FROM(n, (block)->first + blockIdx.y * BLOCK_THREADS + threadIdx.x, block)

#define FOR_TILE(i) for (int i = thread_rank(); i < TILE_NODES; i += BLOCK_THREADS)
// NOLINTEND(bugprone-macro-parentheses)

FORMULA int cell_step(int cell, int axis) {
    return (cell >> 3 * axis) % BLOCK_SIDE;
}

FORMULA int tile_step(int i, int axis) {
    return i / (axis == 0 ? 1 : axis == 1 ? TILE_SIDE : TILE_PLANE) % TILE_SIDE;
}

/* Where the stencil of a cell starts in a tile. */
FORMULA int stencil_corner(int cell) {
    return cell_step(cell, 0) + TILE_SIDE * cell_step(cell, 1) + TILE_PLANE * cell_step(cell, 2);
}

FORMULA void node_of_cell(const Block *block, int cell, int32_t node[3]) {
    FOR_AXES(a)
        node[a] = block->around.box.min[a] + 1 + cell_step(cell, a);
}

FORMULA Vicinity own_vicinity(const Work *work) {
    const Vicinity none = {0};
    return work->bricks ? brick_vicinity(&work->bricks[blockIdx.x], work->contacts) : none;
}

/* Of the particle at a place in the order. */
FORMULA ParticleView view_at(const Work *work, const Block *block, const Vicinity *vicinity,
                             uint32_t n) {
    ParticleView view = {.elements = (char *)(work->particles + work->order[n]),
                         .stride = work->capacity * sizeof(float),
                         .element_count = (size_t)work->elements,
                         .vicinity = vicinity};
    node_of_cell(block, work->cells[n], view.node);
    return view;
}

FORMULA float *tile_channel(const Work *work, size_t block, int channel) {
    return work->tiles + (block * work->tile_channels + channel) * TILE_NODES;
}

/* The whole of `count` sums on a node that is `steps` from the corner of a block's tile, and at
 * most 6 off it. Every block that holds the node adds the same terms in the same order. */
FORMULA void total_sums(const Work *work, const Block *block, const int steps[3], int first,
                        int count, float *totals) {
    UNROLLED
    for (int n = 0; n < count; n++)
        totals[n] = 0;
    /* Unrolled, so that the loads from up to eight tiles are all under way together. */
    UNROLLED
    for (int corner = 0; corner < 8; corner++) {
        int direction = 0, i = 0;
        bool holds = true;
        FOR_AXES(b) {
            int a = 2 - b, side = (steps[a] + 6) / BLOCK_SIDE + (corner >> a & 1);
            int step = steps[a] - BLOCK_SIDE * (side - 1);
            holds &= step >= 0;
            direction = 3 * direction + side;
            i = TILE_SIDE * i + step;
        }
        int32_t neighbour = holds ? block->neighbours[direction] : NO_BLOCK;
        UNROLLED
        for (int n = 0; n < count; n++)
            totals[n] +=
                neighbour == NO_BLOCK ? 0 : __ldg(tile_channel(work, neighbour, first + n) + i);
    }
}

FORMULA void total_on_tile(const Work *work, const Block *block, int i, int first, int count,
                           float *totals) {
    const int steps[3] = {tile_step(i, 0), tile_step(i, 1), tile_step(i, 2)};
    total_sums(work, block, steps, first, count, totals);
}

#endif

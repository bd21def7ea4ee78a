/* After a move: keeps the particles within the closed walls, and lists those that have left their
 * cells for migration_dispatch(). */
#ifndef PBMPM_MPM_CPU_SIMD_CELL_CROSSERS_H
#define PBMPM_MPM_CPU_SIMD_CELL_CROSSERS_H

#include "mpm/cpu/kernels.h"
#include "mpm/cpu/simd/packet.h"

/* Offsets from a strip's nodes along one axis. */
typedef struct {
    real lowest, highest; /* of the closed walls */
    real first, last;     /* at which a particle leaves the block, or an open wall */
} Bounds;

FORMULA Bounds bounds_along(const BlockMap *map, const Block *block, int cell, int axis) {
    const Domain *domain = &map->model->domain;
    real step = strip_steps(cell, axis);
    real below = -(step + (float)block->first_node[axis]),
         above = below + (float)domain->cells[axis];
    Bounds bounds = {domain_holds_in(domain, face_of(axis, 0)) ? below : splat(-INFINITY),
                     domain_holds_in(domain, face_of(axis, 1)) ? above : splat(INFINITY),
                     -0.5F - step, (BLOCK_SIDE - 0.5F) - step};
    if (map->period[axis] > 0) return bounds;
    bounds.first = real_max(bounds.first, below);
    bounds.last = real_min(bounds.last, above);
    return bounds;
}

/* A bit for each lane of a packet. */
typedef struct {
    unsigned occupied, leave_cell, leave_block;
} Crossings;

/* A comparison with NaN is false, so a particle that has diverged leaves too. */
FORMULA Crossings keep_within_walls(const Bounds bounds[3], Packet *p) {
    const real *before = p->offset;
    truth is_finite = real_dot(before, before) < LONGEST_MOVE * LONGEST_MOVE, in_block = is_finite;
    real furthest = splat(0);
    FOR_AXES(a) {
        real offset = real_min(bounds[a].highest, real_max(bounds[a].lowest, before[a]));
        in_block &= (offset >= bounds[a].first) & (offset <= bounds[a].last);
        furthest = real_max(furthest, real_abs(offset));
        p->offset[a] = choose(is_finite, offset, before[a]);
    }
    unsigned occupied = lane_bits(p->volume > 0.0F), leave_block = occupied & ~lane_bits(in_block);
    return (Crossings){occupied, leave_block | (occupied & lane_bits(furthest > 0.5F)),
                       leave_block};
}

/* For a finished strip. Its rows are listed in turn, as two strips would be. */
STAGE void list_cell_crossers(const BlockMap *map, const Batch *batch, Transit *transit) {
    const Block *block = batch->block;
    size_t start = block->strip_start[batch->strip], depths = batch->end - start, slots = 0;
    if (!transit_make_room(transit, depths * LANES)) return;
    Bounds bounds[3];
    FOR_AXES(a)
        bounds[a] = bounds_along(map, block, batch->cell, a);
    Crosser *first = transit->crossers + transit->crosser_count;
    Crosser *second = first + depths * STRIP_X, *ends[2] = {first, second};
    for (uint32_t depth = (uint32_t)depths; depth-- > 0;) {
        Crossings found = keep_within_walls(bounds, packet_at(block, (uint32_t)start + depth));
        UNROLLED
        for (int row = 0; row < STRIP_Y; row++)
            slots += found.occupied & row_lanes(row) ? STRIP_X : 0;
        FOR_SET_BITS(lane, found.leave_cell) {
            *ends[lane / STRIP_X]++ =
                (Crosser){depth, (uint16_t)(batch->cell + lane), found.leave_block >> lane & 1};
        }
    }
    for (; second < ends[1]; second++)
        *ends[0]++ = *second;
    transit->crosser_count = (size_t)(ends[0] - transit->crossers);
    transit->slots += slots;
}

#endif

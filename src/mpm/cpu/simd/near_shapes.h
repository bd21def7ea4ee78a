/* Finds the few particles whose short move may have met a shape. */
#ifndef PBMPM_MPM_CPU_SIMD_NEAR_SHAPES_H
#define PBMPM_MPM_CPU_SIMD_NEAR_SHAPES_H

#include "mpm/cpu/kernels.h"
#include "mpm/cpu/simd/gather.h"

/* Parts are numbered along x first. A comparison that holds is -1. */
FORMULA truth is_in_clear_part(truth clear_parts, const real offset[3]) {
    truth part = {0}, in_cell = splat_integer(-1);
    for (int a = 2; a >= 0; a--) {
        part = 3 * part - (offset[a] > -PART_EDGE) - (offset[a] > PART_EDGE);
        in_cell &= real_abs(offset[a]) <= 0.5F;
    }
    return -(clear_parts >> part & 1) & in_cell;
}

FORMULA unsigned lanes_near_shapes(real clearance, truth clear_parts, const Packet *p) {
    const real *d = p->displacement, back[3] = {-d[0], -d[1], -d[2]};
    truth is_short = real_dot(d, d) < 0.9F * SHORT_MOVE * SHORT_MOVE;
    truth clear = path_is_clear(clearance, p->offset, back) |
                  (is_short & is_in_clear_part(clear_parts, p->offset));
    return lane_bits(~clear & (p->volume > 0.0F));
}

/* Hands those of a finished strip to scalar code, a row at a time. */
STAGE void meet_nearby_shapes(const BlockMap *map, Block *block, const Batch *batch,
                              Transit *transit) {
    real clearance = strip_nodes(block->around.clearance + stencil_corner(batch->cell), 1, 1, 1);
    truth clear_parts = {0};
    if (block->parts) memcpy(&clear_parts, &block->parts->clear[batch->cell], sizeof clear_parts);
    unsigned seen = 0;
    for (int row = 0; row < STRIP_Y && (row == 0 || seen & row_lanes(row)); row++)
        for (uint32_t place = block->strip_start[batch->strip]; place < batch->end; place++) {
            Packet *p = packet_at(block, place);
            unsigned left = lanes_near_shapes(clearance, clear_parts, p);
            seen |= left;
            FOR_SET_BITS(lane, left & row_lanes(row))
                migration_meet_shapes(map, block, transit, batch->cell + lane, (float *)p + lane);
        }
}

#endif

/* Between packets (AoSoA) and records (AoS). */
#ifndef PBMPM_MPM_CPU_SIMD_TRANSPOSE_H
#define PBMPM_MPM_CPU_SIMD_TRANSPOSE_H

#include "mpm/cpu/simd/scatter.h"

/* For an empty slot. */
static const Particle NO_PARTICLE;

/* Transposes a square of STRIP_X vectors. */
FORMULA void transpose(StripRow rows[STRIP_X]) {
    UNROLLED
    for (int round = 1; round < STRIP_X; round *= 2) {
        StripRow zipped[STRIP_X];
        UNROLLED
        for (int n = 0; n < STRIP_X / 2; n++) {
            StripRow low = rows[n], high = rows[n + STRIP_X / 2];
#if LANES >= 8
            zipped[2 * n] = __builtin_shufflevector(low, high, 0, 8, 1, 9, 2, 10, 3, 11);
            zipped[2 * n + 1] = __builtin_shufflevector(low, high, 4, 12, 5, 13, 6, 14, 7, 15);
#else
            zipped[2 * n] = __builtin_shufflevector(low, high, 0, 4, 1, 5);
            zipped[2 * n + 1] = __builtin_shufflevector(low, high, 2, 6, 3, 7);
#endif
        }
        UNROLLED
        for (int n = 0; n < STRIP_X; n++)
            rows[n] = zipped[n];
    }
}

/* The last square of a particle's elements overlaps the one before. */
FORMULA int square_start(int element, int elements) {
    return element + STRIP_X > elements ? elements - STRIP_X : element;
}

/* From one row of a packet, at `slots`, to consecutive records. */
FORMULA void unpack_row(const float *slots, int elements, float *records) {
    for (int element = 0; element < elements; element += STRIP_X) {
        ptrdiff_t first = square_start(element, elements);
        StripRow rows[STRIP_X];
        UNROLLED
        for (int n = 0; n < STRIP_X; n++)
            memcpy(&rows[n], slots + (first + n) * LANES, sizeof *rows);
        transpose(rows);
        UNROLLED
        for (int n = 0; n < STRIP_X; n++)
            memcpy(records + (ptrdiff_t)n * elements + first, &rows[n], sizeof *rows);
    }
}

FORMULA void pack_row(const float *const *records, int elements, float *slots) {
    for (int element = 0; element < elements; element += STRIP_X) {
        ptrdiff_t first = square_start(element, elements);
        StripRow rows[STRIP_X];
        UNROLLED
        for (int n = 0; n < STRIP_X; n++)
            memcpy(&rows[n], records[n] + first, sizeof *rows);
        transpose(rows);
        UNROLLED
        for (int n = 0; n < STRIP_X; n++)
            memcpy(slots + (first + n) * LANES, &rows[n], sizeof *rows);
    }
}

/* From a record for each lane. */
FORMULA void pack_records(const float *const records[LANES], int elements, float *packet) {
    for (int row = 0; row < STRIP_Y; row++)
        pack_row(records + row * STRIP_X, elements, packet + row * STRIP_X);
}

typedef struct {
    Packet packets[BATCH_PACKETS];
    float *addresses[BATCH_PACKETS];
} BatchSpace;

/* As batch_next(), for a kernel that only reads, and that may be given a block of records. Those
 * are packed in `space`, and the batch's first and end then count from its strip's start. */
static bool batch_next_to_read(const BlockLayout *layout, Batch *batch, BatchSpace *space) {
    if (layout->lanes == LANES) return batch_next(batch);
    const Block *block = batch->block;
    uint32_t depth = 0;
    for (batch->first = batch->end;; batch->first = 0, batch->strip++) {
        if (batch->strip == STRIPS) return false;
        depth = block_deepest_cell(block, batch->strip * LANES, LANES);
        if (batch->first < depth) break;
    }
    batch_take(batch, 0, depth);
    batch->packets = batch->near = batch->far = space->addresses;
    for (uint32_t n = 0, place = batch->first; place < batch->end; n++, place++) {
        const float *records[LANES];
        for (int lane = 0, cell = batch->cell; lane < LANES; lane++, cell++)
            records[lane] = place < block->population[cell] ? block_slot(block, layout, cell, place)
                                                            : (const float *)&NO_PARTICLE;
        space->addresses[n] = (float *)&space->packets[n];
        pack_records(records, layout->elements, space->addresses[n]);
    }
    return true;
}

#endif

/* Puts a block's particles back in their cells, when many have left them. They are transposed into
 * records (AoS), counted by cell, and transposed back in order.
 *
 * Those that were in the block come first in a cell, in the order that they had, and then those
 * that arrive. */
#ifndef PBMPM_MPM_CPU_SIMD_SORT_H
#define PBMPM_MPM_CPU_SIMD_SORT_H

#include "mpm/cpu/simd/transpose.h"

typedef struct {
    const float *record;
    uint32_t cell, depth;
} Entry;

/* The cells of the block that a packet's particles are now in, and their offsets there. */
FORMULA truth nearest_cells(const Packet *p, int first_cell, real offset[3]) {
    truth cells = bits_of(lane_numbers() + ROUNDER) - ROUNDER_BITS + first_cell, moved = cells;
    FOR_AXES(a) {
        real step = from_bits((cells >> 3 * a & (BLOCK_SIDE - 1)) + ROUNDER_BITS) - ROUNDER;
        real jump = real_min(real_max((p->offset[a] + ROUNDER) - ROUNDER, -step),
                             (BLOCK_SIDE - 1.0F) - step);
        offset[a] = p->offset[a] - jump;
        moved += (bits_of(jump + ROUNDER) - ROUNDER_BITS) * (1 << 3 * a);
    }
    return moved;
}

/* Returns the end of the entries. The rows of a strip are taken in turn, as two strips would be. */
static Entry *enter_residents(const Block *block, int elements, float *records, Entry *entry) {
    for (int strip = 0; strip < STRIPS; strip++)
        for (int row = 0; row < STRIP_Y; row++)
            for (uint32_t place = block->strip_start[strip]; place < block->strip_start[strip + 1];
                 place++) {
                Packet *p = packet_at(block, place);
                if (row == 0 && place + FAR < block->strip_start[STRIPS])
                    fetch(packet_at(block, place + FAR), 0, (size_t)elements * sizeof(real), FAR);
                unsigned left = (lane_bits(p->volume > 0.0F) & row_lanes(row)) >> row * STRIP_X;
                if (!left) continue;
                real offset[3];
                truth cells = nearest_cells(p, strip * LANES, offset);
                FOR_AXES(a) {
                    StripRow moved = row_of(offset[a], row);
                    memcpy((float *)&p->offset[a] + row * STRIP_X, &moved, sizeof moved);
                }
                unpack_row((const float *)p + row * STRIP_X, elements, records);
                FOR_SET_BITS(lane, left) {
                    *entry++ = (Entry){records + (ptrdiff_t)lane * elements,
                                       (uint32_t)cells[row * STRIP_X + lane], 0};
                }
                records += (ptrdiff_t)STRIP_X * elements;
            }
    return entry;
}

static Entry *enter_arrivals(const Block *block, Entry *entry) {
    for (Arrivals all = {.block = block}; migration_next_arrival(&all);) {
        const Mover *mover = all.mover;
        fetch(mover, CACHE_LINE, all.movers->record_bytes + CACHE_LINE, NEAR);
        *entry++ = (Entry){mover->elements, (uint32_t)block_cell_at(block, mover->node), 0};
    }
    return entry;
}

/* Returns false if memory runs out. */
static bool sort_block(const BlockMap *map, Worker *worker, Block *block, size_t arrivals) {
    const BlockLayout *layout = &map->layout;
    size_t slots = (size_t)packets_in_use(block, layout) * LANES;
    fetch_first_packets(block, packet_floats(layout) * sizeof(float));

    /* No strip is deeper than all the particles. */
    size_t most = slots + arrivals, elements = (size_t)layout->elements;
    size_t bytes =
        most * (sizeof(Entry) + LANES * sizeof(float *)) + slots * elements * sizeof(float);
    if (!worker_make_sort_space(worker, bytes)) return false;
    Entry *entries = worker->sort_space;
    const float **sources = (const float **)(entries + most);
    Entry *end = enter_arrivals(block, enter_residents(block, layout->elements,
                                                       (float *)(sources + most * LANES), entries));

    memset(block->population, 0, sizeof block->population);
    for (Entry *entry = entries; entry < end; entry++)
        entry->depth = block->population[entry->cell]++;
    block->is_unsorted = false;
    block->particle_count = (size_t)(end - entries);
    if (!block_lay_out(block, layout)) return false;

    size_t packets = packets_in_use(block, layout);
    for (size_t slot = 0; slot < packets * LANES; slot++)
        sources[slot] = (const float *)&NO_PARTICLE;
    for (const Entry *entry = entries; entry < end; entry++)
        sources[(size_t)(block->strip_start[entry->cell / LANES] + entry->depth) * LANES +
                entry->cell % LANES] = entry->record;
    for (size_t place = 0; place < packets; place++)
        pack_records(sources + place * LANES, layout->elements, block->packets[place]);
    return true;
}

#endif

/* A block's particles as vectors, a few packets of one strip at a time. */
#ifndef PBMPM_MPM_CPU_SIMD_PACKET_H
#define PBMPM_MPM_CPU_SIMD_PACKET_H

#include "mpm/cpu/block_map.h"

/* Each stage stays out of line, and so has all the registers to itself. */
#define STAGE static __attribute__((noinline))

/* A strip covers this many cells along x and y. */
enum {
    STRIP_X = LANES < BLOCK_SIDE ? LANES : BLOCK_SIDE,
    STRIP_Y = LANES / STRIP_X,
    STRIPS = BLOCK_CELLS / LANES,
};

/* Only the layout's first elements are there. */
typedef struct {
#define DECLARE_FIELD(type, name, dimensions, units) real name dimensions;
    PARTICLE_FIELDS(DECLARE_FIELD)
#undef DECLARE_FIELD
} Packet;

/* Each stage runs over a whole batch before the next starts. That keeps its constants in
 * registers, and the batch in the first-level cache. */
enum { BATCH_PACKETS = 16 };

/* A pass reads packets in bursts, which leave memory idle and then wait for it. So stages that are
 * busy with arithmetic fetch those that are far ahead into the second-level cache, and a stage that
 * starts on packets fetches the next few into the first. The values are distances, in packets. */
typedef enum { NEAR = 2, FAR = 16 } Reach;

typedef struct {
    const Block *block;
    uint32_t first, end; /* among the block's packets */
    int count;
    int strip;
    int cell; /* of lane 0 */
    bool starts_strip, ends_strip;
    float *const *packets;
    float *const *near, *const *far; /* as many packets again, that much further on */
} Batch;

FORMULA Packet *packet_at(const Block *block, uint32_t place) {
    return (Packet *)block->packets[place];
}

FORMULA Packet *batch_packet(const Batch *batch, int n) {
    return (Packet *)batch->packets[n];
}

/* Or the block's last. */
FORMULA float *const *packets_ahead(const Batch *batch, uint32_t distance) {
    uint32_t left = batch->block->strip_start[STRIPS] - batch->end;
    return &batch->block->packets[batch->first + (distance < left ? distance : left)];
}

/* From its first packet on, in a strip that has those from `start` to just before `end`. */
FORMULA void batch_take(Batch *batch, uint32_t start, uint32_t end) {
    batch->count = end - batch->first < BATCH_PACKETS ? (int)(end - batch->first) : BATCH_PACKETS;
    batch->end = batch->first + (uint32_t)batch->count;
    batch->cell = batch->strip * LANES;
    batch->starts_strip = batch->first == start;
    batch->ends_strip = batch->end == end;
}

FORMULA bool batch_next(Batch *batch) {
    const uint32_t *start = batch->block->strip_start;
    batch->first = batch->end;
    if (batch->first == start[STRIPS]) return false;
    while (start[batch->strip + 1] <= batch->first)
        batch->strip++;
    batch_take(batch, start[batch->strip], start[batch->strip + 1]);
    batch->packets = &batch->block->packets[batch->first];
    batch->near = packets_ahead(batch, NEAR);
    batch->far = packets_ahead(batch, FAR);
    __builtin_prefetch(packets_ahead(batch, 3 * FAR));
    return true;
}

/* The lanes of one row of a strip's cells. Wherever order matters, rows are taken one after the
 * other, so that it is the same for strips of one row and of two. */
FORMULA unsigned row_lanes(int row) {
    return ((1U << STRIP_X) - 1) << (row * STRIP_X);
}

/* The places in their block, along one axis, of the strip's cells that start with `cell`. */
FORMULA real strip_steps(int cell, int axis) {
    real steps = splat((float)cell_step(cell, axis));
    UNROLLED
    for (int lane = 0; lane < LANES; lane++)
        steps[lane] += (float)cell_step(lane, axis);
    return steps;
}

FORMULA void strip_coordinates(const Block *block, int cell, real nodes[3]) {
    FOR_AXES(a)
        nodes[a] = strip_steps(cell, a) + (float)block->first_node[a];
}

FORMULA void fetch(const void *start, size_t from_byte, size_t to_byte, Reach reach) {
    for (size_t byte = from_byte; byte < to_byte; byte += CACHE_LINE) {
        if (reach == NEAR) __builtin_prefetch((const char *)start + byte, 0, 3);
        if (reach == FAR) __builtin_prefetch((const char *)start + byte, 0, 2);
    }
}

FORMULA void batch_fetch(const Batch *batch, int n, size_t from_byte, size_t to_byte, Reach reach) {
    fetch(reach == NEAR ? batch->near[n] : batch->far[n], from_byte, to_byte, reach);
}

/* The packets that no batch is far behind. */
FORMULA void fetch_first_packets(const Block *block, size_t bytes) {
    for (uint32_t place = 0; place < FAR && place < block->strip_start[STRIPS]; place++)
        fetch(packet_at(block, place), 0, bytes, FAR);
}

/* How much of a packet each kind of pass touches, with one thin liquid. A packet may start inside a
 * line, and then reaches further. */
#define BYTES_BEFORE(field) (offsetof(Packet, field) + sizeof(real) % CACHE_LINE)
enum {
    BYTES_IN_FIRST_PASS = BYTES_BEFORE(previous_displacement),
    BYTES_IN_MIDDLE_PASS = BYTES_BEFORE(material),
    BYTES_IN_LAST_PASS = BYTES_BEFORE(air),
};

/* The constants of each lane's material. */
FORMULA Liquid packet_liquid(const Model *model, const Packet *packet) {
    Liquid liquid = liquid_from(&model->liquids[0]);
    if (!model->mixed) return liquid;
    truth material = (truth)packet->material;
    unsigned left = lane_bits(material != 0);
    while (left) {
        int32_t index = material[__builtin_ctz(left)];
        truth same = material == index;
#define BLEND_CONSTANT(name) \
    liquid.name = choose(same, splat(model->liquids[index].name), liquid.name);
        LIQUID_CONSTANTS(BLEND_CONSTANT)
#undef BLEND_CONSTANT
        left &= ~lane_bits(same);
    }
    return liquid;
}

/* The lanes that hold a particle of some solid. */
FORMULA truth solid_lanes(const Model *model, const Packet *packet) {
    truth occupied = packet->volume > 0.0F, material = (truth)packet->material, solid = {0};
    if (!model->has_liquids) return occupied;
    for (unsigned left = lane_bits(occupied); left;) {
        int32_t index = material[__builtin_ctz(left)];
        truth same = material == index;
        if (model_is_solid(model, (uint32_t)index)) solid |= same;
        left &= ~lane_bits(same);
    }
    return solid & occupied;
}

#endif

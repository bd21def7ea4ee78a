/* The G2P of a long step, and the move. */
#ifndef PBMPM_MPM_CPU_SIMD_ADVANCE_H
#define PBMPM_MPM_CPU_SIMD_ADVANCE_H

#include "mpm/cpu/simd/cell_crossers.h"
#include "mpm/cpu/simd/readings.h"
#include "mpm/long_step/particle_move.h"

typedef struct {
    const BlockMap *map;
    const LiquidGrid *grid;
    const Brick *brick;
    Block *block;
    Worker *worker;

    /* Of the strip in hand. */
    StripSides sides;
    StripView views[SIDES];
    truth partial;
    real room;
} Advance;

static void begin_strip(Advance *strip, const Batch *batch) {
    const LiquidGrid *grid = strip->grid;
    const Brick *brick = strip->brick;
    int cell = batch->cell;
    if (grid->model->has_liquids) {
        strip_sides_find(grid, brick, cell, &strip->sides);
        strip->partial = fit_views(grid, strip->worker->readings, cell, &strip->sides,
                                   batch_packet(batch, 0)->volume > 0.0F, strip->views);
    }
    strip->room =
        room_around(grid, brick, brick->contacts ? STRIP_CONTACTS(clearance) : splat(NEARBY_REACH));
}

FORMULA void read_packet(const Advance *strip, bool is_two_sided, Packet *p, real travel[3]) {
    const Model *model = strip->map->model;
    Seen seen = seen_by(p, strip->views, &strip->sides, is_two_sided);
    Reader reader;
    reader_begin(strip->grid, &seen, strip->partial, &reader);
    Liquid liquid = packet_liquid(model, p);
    truth is_solid = model->has_solids ? solid_lanes(model, p) : splat_integer(0);
    read_grid(&reader, &liquid, truth_not(is_solid), p, travel);
    if (!model->has_solids) return;
    FOR_AXES(a)
        travel[a] = choose(is_solid, p->travel[a], travel[a]);
}

STAGE void read_batch(const Advance *strip, const Batch *batch, real (*travels)[3]) {
    size_t bytes = packet_floats(&strip->map->layout) * sizeof(float);
    for (int n = 0; n < batch->count; n++) {
        if (!strip->map->model->has_liquids) {
            real_copy(travels[n], batch_packet(batch, n)->travel, 3);
            continue;
        }
        batch_fetch(batch, n, 0, bytes, FAR);
        if (strip->sides.count == 1) read_packet(strip, false, batch_packet(batch, n), travels[n]);
        if (strip->sides.count == 2) read_packet(strip, true, batch_packet(batch, n), travels[n]);
    }
}

/* Returns as move_among_shapes() does. */
static int move_lane(const Advance *strip, int cell, int lane, const real travel[3], Packet *p) {
    Move move = move_of(strip->grid, (uint32_t)((truth)p->material)[lane], p->volume[lane]);
    int32_t node[3];
    FOR_AXES(a) {
        node[a] = strip->brick->first_node[a] + cell_step(cell + lane, a);
        move.offset[a] = p->offset[a][lane];
        move.velocity[a] = p->displacement[a][lane];
        move.travel[a] = travel[a][lane];
    }
    int fate = move_among_shapes(strip->grid, strip->brick, node, &move);
    FOR_AXES(a) {
        p->offset[a][lane] = move.offset[a];
        p->displacement[a][lane] = move.velocity[a];
        for (int b = 0; b < 3 && move.is_held; b++)
            p->affine[a][b][lane] = 0;
    }
    return fate;
}

STAGE void move_packet(const Advance *strip, int cell, const real travel[3], Packet *p) {
    truth occupied = p->volume > 0.0F;
    unsigned walking = 0;
    if (strip->map->model->has_shapes)
        walking = lane_bits(occupied & ~path_is_clear(strip->room, p->offset, travel));
    if (walking) {
        real nodes[3];
        strip_coordinates(strip->block, cell, nodes);
        walking = lanes_to_walk(strip->grid, strip->brick, walking, nodes, p->offset, travel);
    }
    FOR_AXES(a)
        p->offset[a] += where(occupied & ~lanes_of(walking), travel[a]);
    FOR_SET_BITS(lane, walking) {
        int fate = move_lane(strip, cell, lane, travel, p);
        if (fate != PLACED)
            migration_send_off(strip->map, strip->block, &strip->worker->transit, cell + lane,
                               (float *)p + lane, fate);
    }
}

static void advance_batch(const Advance *strip, const Batch *batch) {
    real travels[BATCH_PACKETS][3];
    read_batch(strip, batch, travels);
    stopwatch_lap(&strip->worker->watch, STAGE_G2P);
    for (int n = 0; n < batch->count; n++)
        move_packet(strip, batch->cell, travels[n], batch_packet(batch, n));
    stopwatch_lap(&strip->worker->watch, STAGE_INTEGRATE);
    if (batch->ends_strip) list_cell_crossers(strip->map, batch, &strip->worker->transit);
    stopwatch_lap(&strip->worker->watch, STAGE_SORT);
}

static void advance_block(const BlockMap *map, const LiquidGrid *grid, Worker *worker,
                          size_t index) {
    Advance strip;
    strip.map = map;
    strip.grid = grid;
    strip.brick = &grid->bricks[index];
    strip.block = map->entries[index].block;
    strip.worker = worker;
    fetch_first_packets(strip.block, packet_floats(&map->layout) * sizeof(float));
    if (map->model->has_liquids) load_readings(grid, strip.brick, strip.block, worker->readings);
    for (Batch batch = {.block = strip.block}; batch_next(&batch);) {
        if (batch.starts_strip) begin_strip(&strip, &batch);
        advance_batch(&strip, &batch);
    }
    migration_dispatch(map, strip.block, &worker->transit);
    stopwatch_lap(&worker->watch, STAGE_SORT);
}

#endif

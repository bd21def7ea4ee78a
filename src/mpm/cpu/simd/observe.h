/* A block's part of a frame. */
#ifndef PBMPM_MPM_CPU_SIMD_OBSERVE_H
#define PBMPM_MPM_CPU_SIMD_OBSERVE_H

#include "mpm/cpu/simd/grid.h"
#include "mpm/cpu/simd/transpose.h"

/* No channel carries anything from one step to the next, so two are free for the pressure. */
enum { SPREAD_VOLUME, SPREAD_PRESSURE, SPREAD_CHANNELS };

static void spread_pressure(const BlockMap *map, Worker *worker, Block *block) {
    BatchSpace space;
    for (Batch batch = {.block = block}; batch_next_to_read(&map->layout, &batch, &space);) {
        Transfer weights[BATCH_PACKETS];
        real pressures[BATCH_PACKETS];
        for (int n = 0; n < batch.count; n++) {
            const Packet *p = batch_packet(&batch, n);
            pressures[n] = packet_liquid(map->model, p).density * p->pressure_impulse;
            weigh(p->offset, p->volume, &weights[n]);
            batch_fetch(&batch, n, 0, BYTES_IN_MIDDLE_PASS, FAR);
        }
        scatter_scalar(worker, SPREAD_VOLUME, &batch, weights, NULL);
        scatter_scalar(worker, SPREAD_PRESSURE, &batch, weights, pressures);
    }
    Footprint whole = {0, TILE_SIDE - 1, 0, TILE_SIDE - 1};
    Footprint touched = map->layout.lanes == LANES ? footprint_of(block) : whole;
    for (int channel = 0; channel < SPREAD_CHANNELS; channel++)
        fold_channel(worker, channel, touched, block_channel(block, channel));
}

/* Sets the strip's nodes, and returns their room. */
FORMULA real place_strip(const Capture *capture, const Batch *batch, real nodes[3]) {
    const Block *block = batch->block;
    real room = splat(INFINITY);
    strip_coordinates(block, batch->cell, nodes);
    for (int lane = 0; lane < LANES && block->vicinity.nearby; lane++) {
        const int32_t node[3] = {(int32_t)nodes[0][lane], (int32_t)nodes[1][lane],
                                 (int32_t)nodes[2][lane]};
        room[lane] = room_in(&capture->phase, &block->vicinity, node);
    }
    return room;
}

/* A frame is in the order of ids, so its stores are scattered, and would wait for memory in turn.
 */
STAGE void fetch_frame_rows(const Capture *capture, const Batch *batch, FrameRows *found) {
    const FrameArrays *out = &capture->arrays;
    for (int n = 0; n < batch->count; n++) {
        const Packet *p = batch_packet(batch, n);
        find_frame_rows(capture, p->volume > 0.0F, (truth)p->id, &found[n]);
        FOR_STORED(lane, out->position, &found[n]) {
            size_t row = found[n].rows[lane];
            __builtin_prefetch(out->position + row, 1);
            if (out->velocity) __builtin_prefetch(out->velocity + row, 1);
            if (out->pressure) __builtin_prefetch(out->pressure + row, 1);
            if (out->density) __builtin_prefetch(out->density + row, 1);
        }
    }
}

/* `pressure` is NULL unless it is averaged. */
STAGE void observe_batch(const BlockMap *map, const Batch *batch, const Stencils *pressure,
                         const Capture *capture, LaneTotals *totals) {
    const Model *model = map->model;
    real nodes[3], room = place_strip(capture, batch, nodes);
    FrameRows rows[BATCH_PACKETS];
    fetch_frame_rows(capture, batch, rows);
    for (int n = 0; n < batch->count; n++) {
        Packet *p = batch_packet(batch, n);
        batch_fetch(batch, n, 0, BYTES_BEFORE(affine), FAR);
        batch_fetch(batch, n, offsetof(Packet, previous_displacement), BYTES_BEFORE(air), FAR);
        Observed observed;
        observed.lanes = p->volume > 0.0F;
        observed.ids = (truth)p->id;
        real_copy(observed.glimpse.node, nodes, 3);
        glimpse_find(&model->domain, &capture->phase, &batch->block->vicinity, room, observed.lanes,
                     p->offset, p->displacement, p->previous_displacement, &observed.glimpse);
        observed.materials = (truth)p->material;
        observed.is_solid = model->has_solids ? solid_lanes(model, p) : splat_integer(0);
        observed.volume = p->volume;
        observed.strain = p->strain;
        observed.density = packet_liquid(model, p).density;
        observed.pressure_impulse = p->pressure_impulse;
        observed.pressure = observed.density * p->pressure_impulse;
        if (pressure) {
            Basis basis = basis_at(p->offset);
            observed.pressure = gather_value(pressure, 0, &basis);
        }
        observed.first = block_view(batch->block, &map->layout, batch->cell, p);
        observed.first.stride = sizeof(real);
        capture_observed(capture, &observed, &rows[n], totals);
    }
}

/* Each cell's particles are summed first, so the totals' order is the same at any number of lanes.
 */
static void observe(const BlockMap *map, Worker *worker, Block *block, const Capture *capture,
                    Totals *totals) {
    bool averages = capture_averages_pressure(capture);
    float *volume = worker->nodes[SPREAD_VOLUME], *pressure = worker->nodes[SPREAD_PRESSURE];
    fetch_first_packets(block, BYTES_BEFORE(affine));
    if (averages) total_sums(block, 0, SPREAD_CHANNELS, worker->nodes);
    for (int i = 0; averages && i < TILE_FLOATS; i += LANES)
        real_store(&pressure[i],
                   real_load(&pressure[i]) * node_inverse_mass(real_load(&volume[i])));

    LaneTotals cells = {0};
    Stencils field;
    stencils_clear(&field);
    BatchSpace space;
    for (Batch batch = {.block = block}; batch_next_to_read(&map->layout, &batch, &space);) {
        if (averages) stencils_move(&field, &worker->nodes[SPREAD_PRESSURE], 1, batch.cell);
        observe_batch(map, &batch, averages ? &field : NULL, capture, &cells);
        if (capture->is_plain || !batch.ends_strip) continue;
        totals_merge(totals, &cells);
        cells = (LaneTotals){0};
    }
}

#endif

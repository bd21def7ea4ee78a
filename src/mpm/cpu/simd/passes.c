/* Compiled once for each instruction set, with LANES and INSTRUCTION_SET defined. */
#include "mpm/cpu/simd/advance.h"
#include "mpm/cpu/simd/deposit.h"
#include "mpm/cpu/simd/near_shapes.h"
#include "mpm/cpu/simd/solids.h"
#include "mpm/cpu/simd/sort.h"
#include "mpm/cpu/simd/stages.h"
#include "mpm/cpu/simd/tension.h"
#include "mpm/cpu/simd/tile_fetch.h"

static size_t whole_packet_bytes(const BlockMap *map) {
    return packet_floats(&map->layout) * sizeof(float);
}

/* How much of a packet the constraints read. Liquids need only the start. */
static size_t bytes_constrained(const BlockMap *map, size_t if_liquid) {
    return map->model->has_solids ? whole_packet_bytes(map) : if_liquid;
}

static void fold_pressure(const Pass *pass, Worker *worker, Block *block, Footprint touched) {
    if (bears_liquid(pass->map->model, block))
        fold_channel(worker, SUM_PRESSURE, touched,
                     block_channel(block, pressure_channel(&pass->map->layout, pass->index)));
}

static void first_pass(const Pass *pass, Worker *worker, Block *block) {
    const Model *model = pass->map->model;
    size_t bytes_read = bytes_constrained(pass->map, BYTES_IN_FIRST_PASS);
    fetch_first_packets(block, bytes_read);
    Transfer transfers[BATCH_PACKETS];
    for (Batch batch = {.block = block}; batch_next(&batch);) {
        if (model->has_solids)
            constrain_mixture(model, true, &batch, transfers);
        else
            constrain_first(model, &batch, transfers);
        stopwatch_lap(&worker->watch, STAGE_CONSTRAINTS);
        all_to_grid(model, worker, &batch, transfers, bytes_read);
        if (bears_liquid(model, block)) pressure_to_grid(worker, &batch, transfers);
        stopwatch_lap(&worker->watch, STAGE_P2G);
    }
    Footprint touched = footprint_of(block);
    for (int channel = 0; channel < sum_channels(model); channel++)
        fold_channel(worker, channel, touched, block_channel(block, channel));
    fold_pressure(pass, worker, block, touched);
    stopwatch_lap(&worker->watch, STAGE_P2G);
}

static void middle_pass(const Pass *pass, Worker *worker, Block *block) {
    const Model *model = pass->map->model;
    const BlockLayout *layout = &pass->map->layout;
    size_t bytes_read =
        bytes_constrained(pass->map, model->mixed ? BYTES_BEFORE(id) : BYTES_IN_MIDDLE_PASS);
    fetch_first_packets(block, bytes_read);
    update_grid(pass, worker, block);
    stopwatch_lap(&worker->watch, STAGE_GRID_UPDATE);

    Transfer transfers[BATCH_PACKETS];
    Stencils motion, outflow;
    stencils_clear(&motion);
    stencils_clear(&outflow);
    TileFetch tiles = tile_fetch_begin(pass, block);
    for (Batch batch = {.block = block}; batch_next(&batch);) {
        grid_to_transfers(worker, &batch, &motion, transfers, bytes_read);
        if (bears_liquid(model, block)) grid_to_outflows(worker, &batch, &outflow, transfers);
        stopwatch_lap(&worker->watch, STAGE_G2P);
        if (model->has_solids)
            constrain_mixture(model, false, &batch, transfers);
        else
            constrain_again(model, &batch, transfers);
        stopwatch_lap(&worker->watch, STAGE_CONSTRAINTS);
        tile_fetch_more(&tiles);
        momentum_to_grid(worker, &batch, transfers);
        if (bears_liquid(model, block)) pressure_to_grid(worker, &batch, transfers);
        stopwatch_lap(&worker->watch, STAGE_P2G);
    }
    Footprint touched = footprint_of(block);
    FOR_AXES(a)
        fold_channel(worker, SUM_MOMENTUM + a, touched,
                     block_channel(block, momentum_channel(layout, pass->index) + a));
    fold_pressure(pass, worker, block, touched);
    stopwatch_lap(&worker->watch, STAGE_P2G);
}

static void last_pass(const Pass *pass, Worker *worker, Block *block) {
    const BlockMap *map = pass->map;
    bool reads_fill = map->model->reads_fill;
    size_t bytes_read = whole_packet_bytes(map);
    fetch_first_packets(block, bytes_read);
    fetch(block->population, 0, sizeof block->population, FAR);
    update_grid(pass, worker, block);
    stopwatch_lap(&worker->watch, STAGE_GRID_UPDATE);

    Transfer transfers[BATCH_PACKETS];
    Neighbourhood around[BATCH_PACKETS];
    Stencils motion, material, outflow, excess;
    stencils_clear(&excess);
    stencils_clear(&outflow);
    stencils_clear(&motion);
    stencils_clear(&material);
    TileFetch tiles = tile_fetch_begin(pass, block);
    for (Batch batch = {.block = block}; batch_next(&batch);) {
        grid_to_transfers(worker, &batch, &motion, transfers,
                          reads_fill ? BYTES_FETCHED_IN_G2P : bytes_read);
        tile_fetch_more(&tiles);
        if (bears_liquid(map->model, block)) grid_to_outflows(worker, &batch, &outflow, transfers);
        if (reads_fill) grid_to_neighbourhoods(worker, &batch, &material, around, bytes_read);
        if (bears_liquid(map->model, block)) shift_liquid(map->model, worker, &batch, &excess);
        stopwatch_lap(&worker->watch, STAGE_G2P);
        if (map->model->has_solids)
            integrate_mixture(map->model, &batch, transfers, around);
        else
            integrate(map->model, &batch, transfers, around);
        stopwatch_lap(&worker->watch, STAGE_INTEGRATE);
        if (!batch_ends_strip(&batch)) continue;
        if (block->around.clearance) meet_nearby_shapes(map, block, &batch, &worker->transit);
        list_cell_crossers(map, &batch, &worker->transit);
        stopwatch_lap(&worker->watch, STAGE_SORT);
    }
    migration_dispatch(map, block, &worker->transit);
    stopwatch_lap(&worker->watch, STAGE_SORT);
}

/* No channel carries anything from one step to the next, so two are free for the pressure. */
enum { SPREAD_VOLUME, SPREAD_PRESSURE, SPREAD_CHANNELS };

static void spread_pressure(const BlockMap *map, Worker *worker, Block *block) {
    for (Batch batch = {.block = block}; batch_next(&batch);) {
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
    for (int channel = 0; channel < SPREAD_CHANNELS; channel++)
        fold_channel(worker, channel, footprint_of(block), block_channel(block, channel));
}

/* A frame is in the order of ids, so its stores are scattered, and would wait for memory one by
 * one.
 */
FORMULA void fetch_frame_rows(const Capture *capture, const Packet *p, unsigned lanes) {
    const FrameArrays *out = &capture->arrays;
    if (!out->position) return;
    for (unsigned left = lane_bits(p->volume > 0.0F) & lanes; left; left &= left - 1) {
        size_t place = capture_row(capture, (uint32_t)((truth)p->id)[__builtin_ctz(left)]);
        __builtin_prefetch(out->position + place, 1);
        if (capture->is_plain) continue;
        if (out->id) __builtin_prefetch(out->id + place, 1);
#define FETCH_FIELD(type, name, ...) \
    if (out->name) __builtin_prefetch(out->name + place, 1);
        FRAME_FIELDS(FETCH_FIELD)
#undef FETCH_FIELD
    }
}

/* One row of a strip. Without `totals` the capture is plain, and takes the later rows too. */
FORMULA void observe_row(const BlockMap *map, const Batch *strip, int row, const Stencils *pressure,
                         const Capture *capture, Totals *totals) {
    const Block *block = strip->block;
    ParticleView view = block_view(block, &map->layout, strip->cell + row * STRIP_X, NULL);
    const int32_t first_node[2] = {view.node[0], view.node[1]};
    unsigned lanes = totals ? row_lanes(row) : ~0U;
    view.stride = sizeof(real);
    real room;
    for (int lane = 0; lane < LANES; lane++) {
        view.node[0] = first_node[0] + lane % STRIP_X;
        if (!totals) view.node[1] = first_node[1] + lane / STRIP_X;
        room[lane] = room_in(&capture->phase, view.vicinity, view.node);
    }
    for (uint32_t place = block->strip_start[strip->strip]; place < strip->end; place++) {
        const Packet *p = packet_at(block, place);
        real mean = packet_liquid(map->model, p).density * p->pressure_impulse;
        if (totals && capture_averages_pressure(capture)) {
            Basis basis = basis_at(p->offset);
            mean = gather_value(pressure, 0, &basis);
        }
        if (place >= strip->first) {
            int n = (int)(place - strip->first);
            batch_fetch(strip, n, 0, totals ? whole_packet_bytes(map) : BYTES_BEFORE(affine), FAR);
            if (!totals)
                batch_fetch(strip, n, offsetof(Packet, previous_displacement), BYTES_BEFORE(air),
                            FAR);
        }
        if (place + NEAR < block->strip_start[STRIPS])
            fetch_frame_rows(capture, packet_at(block, place + NEAR), lanes);
        real velocity[3], back[3];
        FOR_AXES(a) {
            velocity[a] =
                velocity_in(&capture->phase, p->displacement[a], p->previous_displacement[a]);
            back[a] = -retreat_in(&capture->phase, p->displacement[a], p->previous_displacement[a]);
        }
        unsigned clear = lane_bits(path_is_clear(room, p->offset, back));
        for (unsigned left = lane_bits(p->volume > 0.0F) & lanes; left; left &= left - 1) {
            int lane = __builtin_ctz(left);
            const Glimpse glimpse = {{velocity[0][lane], velocity[1][lane], velocity[2][lane]},
                                     {back[0][lane], back[1][lane], back[2][lane]},
                                     clear >> lane & 1};
            view.node[0] = first_node[0] + lane % STRIP_X;
            if (!totals) view.node[1] = first_node[1] + lane / STRIP_X;
            view.elements = (char *)((float *)p + lane);
            if (totals)
                capture_glimpse(capture, &view, &glimpse, mean[lane], totals);
            else
                capture_motion(capture, &view, &glimpse, (double[3]){0});
        }
    }
}

static void observe(const BlockMap *map, Worker *worker, Block *block, const Capture *capture,
                    Totals *totals) {
    bool averages = capture_averages_pressure(capture);
    float *volume = worker->nodes[SPREAD_VOLUME], *pressure = worker->nodes[SPREAD_PRESSURE];
    if (averages) total_sums(block, 0, SPREAD_CHANNELS, worker->nodes);
    for (int i = 0; averages && i < TILE_FLOATS; i += LANES)
        real_store(&pressure[i],
                   real_load(&pressure[i]) * node_inverse_mass(real_load(&volume[i])));

    /* No store to the frame can change these copies, so they stay in registers. */
    const Capture own = *capture;
    Totals sums = *totals;
    Stencils field;
    stencils_clear(&field);
    for (Batch batch = {.block = block}; batch_next(&batch);) {
        if (!batch_ends_strip(&batch)) continue;
        if (averages) stencils_move(&field, &worker->nodes[SPREAD_PRESSURE], 1, batch.cell);
        if (own.is_plain) observe_row(map, &batch, 0, &field, &own, NULL);
        /* Row by row, so that the totals are summed in one order at any number of lanes. */
        for (int row = 0; !own.is_plain && row < STRIP_Y; row++)
            observe_row(map, &batch, row, &field, &own, &sums);
    }
    *totals = sums;
}

#define DEFINE_KERNELS(name)                              \
    const Kernels kernels_##name = {                      \
        .instruction_set = #name,                         \
        .lanes = LANES,                                   \
        .passes = {first_pass, middle_pass, last_pass},   \
        .find_touches = find_touches,                     \
        .tension_passes = {spread_layers, pull_surfaces}, \
        .deposit = deposit_block,                         \
        .advance = advance_block,                         \
        .sort = sort_block,                               \
        .spread_pressure = spread_pressure,               \
        .observe = observe,                               \
    }
#define DEFINE_KERNELS_FOR(name) DEFINE_KERNELS(name)

DEFINE_KERNELS_FOR(INSTRUCTION_SET);

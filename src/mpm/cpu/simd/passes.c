/* Compiled once for each instruction set, with LANES and INSTRUCTION_SET defined. */
#include "mpm/cpu/simd/advance.h"
#include "mpm/cpu/simd/deposit.h"
#include "mpm/cpu/simd/near_shapes.h"
#include "mpm/cpu/simd/observe.h"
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
    if (block->around.clearance) fetch(block->around.clearance, 0, sizeof(float[TILE_NODES]), FAR);
    if (block->parts) fetch(block->parts->clear, 0, sizeof block->parts->clear, FAR);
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
        if (!batch.ends_strip) continue;
        if (block->around.clearance) meet_nearby_shapes(map, block, &batch, &worker->transit);
        list_cell_crossers(map, &batch, &worker->transit);
        stopwatch_lap(&worker->watch, STAGE_SORT);
    }
    migration_dispatch(map, block, &worker->transit);
    stopwatch_lap(&worker->watch, STAGE_SORT);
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

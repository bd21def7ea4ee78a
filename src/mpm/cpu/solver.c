#include "mpm/cpu/solver.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>

#include "mpm/cpu/records.h"
#include "solver/float_mode.h"

BlockLayout cpu_layout(const Kernels *kernels, const Model *model) {
    bool iterates = model->iterations > 1 && !model->long_steps;
    bool bears = model->has_liquids && model->scene->collider_count > 0 && !model->long_steps;
    int pressures = sum_channels(model) + model->tension.layer_count;
    return (BlockLayout){
        .lanes = model->long_steps && !model->has_liquids ? 1 : kernels->lanes,
        .sums = sum_channels(model),
        .elements = model_stored_elements(model),
        .pressures = pressures,
        .tile_channels = pressures + (bears ? 2 : 0) + (iterates ? 3 : 0),
    };
}

static double clock_reading_cost(void) {
    double least = INFINITY;
    for (int trial = 0; trial < 20; trial++) {
        double before = clock_seconds();
        least = fmin(least, clock_seconds() - before);
    }
    return least;
}

static void destroy(void *state) {
    CpuSolver *solver = state;
    if (!solver) return;
    for (int thread = 0; thread < solver->worker_count; thread++) {
        free(solver->workers[thread].transit.movers.records);
        free(solver->workers[thread].transit.crossers);
        free(solver->workers[thread].window_space);
        free(solver->workers[thread].survey_space);
        free(solver->workers[thread].readings);
        free(solver->workers[thread].sort_space);
    }
    grid_destroy(solver->rows);
    free(solver->occupancies);
    free(solver->workers);
    free(solver->queue.shares);
    block_map_release(&solver->map);
    free(solver);
}

static bool give_windows(CpuSolver *solver) {
    NodeBox tile = {.max = {TILE_SIDE - 1, TILE_SIDE - 1, TILE_SIDE - 1}};
    for (Worker *worker = solver->workers; worker < solver->workers + solver->threads; worker++) {
        worker->window_space = calloc(window_floats(&tile), sizeof(float));
        if (!worker->window_space) return false;
    }
    return true;
}

static bool give_survey_space(CpuSolver *solver) {
    for (Worker *worker = solver->workers; worker < solver->workers + solver->threads; worker++) {
        worker->survey_space = calloc(SURVEY_NODES, sizeof *worker->survey_space);
        if (!worker->survey_space) return false;
    }
    return true;
}

static bool give_rows(CpuSolver *solver) {
    for (Worker *worker = solver->workers; worker < solver->workers + solver->threads; worker++) {
        worker->readings = calloc(READINGS, sizeof *worker->readings);
        if (!worker->readings) return false;
    }
    solver->host = host_device(solver->kernels.lanes, solver->threads);
    solver->rows =
        grid_create(&solver->host.device, solver->map.model, solver->map.shift, TILE_FLOATS);
    return solver->rows != NULL;
}

static void *create(const Model *model, int threads) {
    CpuSolver *solver = calloc(1, sizeof *solver);
    if (!solver) return NULL;
    const Kernels *kernels = kernels_choose(NULL);
    solver->workers = aligned_alloc(CACHE_LINE, (size_t)threads * sizeof *solver->workers);
    solver->queue =
        (WorkQueue){aligned_alloc(_Alignof(Share), (size_t)threads * sizeof(Share)), threads};
    if (!kernels || !solver->workers || !solver->queue.shares) {
        destroy(solver);
        return NULL;
    }
    solver->threads = solver->worker_count = threads;
    memset(solver->workers, 0, (size_t)threads * sizeof *solver->workers);
    double reading_cost = clock_reading_cost();
    for (int thread = 0; thread < threads; thread++)
        solver->workers[thread].watch.reading_cost = reading_cost;
    block_map_init(&solver->map, model, cpu_layout(kernels, model));
    solver->kernels = *kernels;
    if (solver->map.layout.lanes == 1) {
        solver->kernels.advance = records_advance;
        solver->kernels.sort = records_sort;
    }
    if ((model->tension.layer_count == 0 || give_windows(solver)) &&
        (model->long_steps ? give_rows(solver) : !model->has_shapes || give_survey_space(solver)))
        return solver;
    destroy(solver);
    return NULL;
}

static void use_threads(void *state, int threads) {
    CpuSolver *solver = state;
    solver->threads = solver->queue.threads = threads;
}

static bool add(void *state, const Particle *particle) {
    CpuSolver *solver = state;
    Block *block = block_map_open(&solver->map, particle->node);
    if (!block || !block_insert(block, &solver->map.layout, particle->node, particle)) return false;
    solver->map.particle_count++;
    return true;
}

static NodeBox extent(const void *state) {
    const BlockMap *map = &((const CpuSolver *)state)->map;
    NodeBox box = NODE_BOX_EMPTY;
    for (size_t n = 0; n < map->count; n++) {
        NodeBox cells = block_cells(map->entries[n].block);
        node_box_include(&box, cells.min);
        node_box_include(&box, cells.max);
    }
    return box;
}

static void visit_block(const BlockMap *map, const Block *block, const NodeBox *region,
                        ParticleVisitor visitor, void *user) {
    NodeBox own = block_cells(block), shared;
    if (!node_box_overlap(&own, region, &shared)) return;
    int32_t node[3] = {shared.min[0], shared.min[1], shared.min[2]};
    do {
        int cell = block_cell_at(block, node);
        ParticleView view = block_view(block, &map->layout, cell, NULL);
        for (uint32_t depth = 0; depth < block->population[cell]; depth++) {
            view.elements = (char *)block_slot(block, &map->layout, cell, depth);
            visitor(user, &view);
        }
    } while (node_box_next(&shared, node));
}

/* Seeks past the blocks beside the region, so that the cost follows what is in it. */
static void visit(const void *state, const NodeBox *region, ParticleVisitor visitor, void *user) {
    const BlockMap *map = &((const CpuSolver *)state)->map;
    if (map->count == 0) return;
    NodeBox wanted;
    FOR_AXES(a) {
        wanted.min[a] = block_map_position(map, a, region->min[a] > 0 ? region->min[a] : 0);
        wanted.max[a] = block_map_position(map, a, region->max[a] > 0 ? region->max[a] : 0);
    }
    for (size_t n = block_map_seek(map, wanted.min); n < map->count;) {
        const Block *block = map->entries[n].block;
        const int32_t *at = block->position;
        if (at[2] > wanted.max[2]) break;
        if (node_box_holds(&wanted, at)) {
            visit_block(map, block, region, visitor, user);
            n++;
        } else if (at[1] < wanted.min[1] || at[1] > wanted.max[1]) {
            int32_t z = at[2] + (at[1] >= wanted.min[1]);
            n = block_map_seek(map, (int32_t[3]){wanted.min[0], wanted.min[1], z});
        } else {
            int32_t y = at[1] + (at[0] >= wanted.min[0]);
            n = block_map_seek(map, (int32_t[3]){wanted.min[0], y, at[2]});
        }
    }
}

static void observe(void *state, const Capture *capture, Totals *parts) {
    CpuSolver *solver = state;
    const BlockMap *map = &solver->map;
    work_queue_plan(&solver->queue, map);
#pragma omp parallel num_threads(solver->threads) if (worth_threads(solver))
    {
        Worker *worker = &solver->workers[omp_get_thread_num()];
        uint64_t float_mode = float_mode_flush_denormals();
        for (WorkCursor cursor = {.queue = &solver->queue};
             capture_averages_pressure(capture) && work_next(&cursor);)
            solver->kernels.spread_pressure(map, worker, map->entries[cursor.block].block);
#pragma omp for schedule(dynamic) nowait
        for (size_t part = 0; part < OBSERVED_PARTS; part++) {
            size_t end = map->count * (part + 1) / OBSERVED_PARTS;
            for (size_t n = map->count * part / OBSERVED_PARTS; n < end; n++)
                solver->kernels.observe(map, worker, map->entries[n].block, capture, &parts[part]);
        }
        float_mode_set(float_mode);
    }
}

const Backend cpu_backend = {
    .name = "cpu",
    .forecast = cpu_forecast,
    .create = create,
    .destroy = destroy,
    .use_threads = use_threads,
    .add = add,
    .step = cpu_step,
    .transfers = {cpu_grid, cpu_lay_out, cpu_particles_to_grid, cpu_list_solids,
                  cpu_grid_to_particles},
    .extent = extent,
    .visit = visit,
    .observe = observe,
};

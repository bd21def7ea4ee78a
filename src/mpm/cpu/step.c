/* One step on all the threads. kernels.h and migration.h say why its result does not depend on
 * how many there are. */
#include <omp.h>

#include "mpm/cpu/solver.h"
#include "solver/float_mode.h"

/* One block in this many has its stages timed. A prime, so that it lines up with no lattice. */
enum { SAMPLING_PERIOD = 31 };

/* How much earlier samples still count beside a step's own. */
static const double SAMPLE_MEMORY = 0.75;

static PassKind pass_kind(const Model *model, int index) {
    return index == 0 ? PASS_FIRST : index < model->iterations ? PASS_MIDDLE : PASS_LAST;
}

void cpu_time_block(const CpuSolver *solver, Worker *worker, PassKind kind, size_t block) {
    bool sampled = (block + solver->steps_taken) % SAMPLING_PERIOD == 0;
    worker->watch.seconds = sampled ? worker->sampled_seconds[kind] : NULL;
    if (sampled) worker->watch.since = clock_seconds();
}

static void run_pass(const CpuSolver *solver, Worker *worker, WorkCursor *cursor, Pass *pass) {
    const Model *model = solver->map.model;
    PassKind kind = pass_kind(model, pass->index);
    uint64_t passes_before = solver->steps_taken * (model->iterations + 1U) + pass->index;
    cursor->backwards = passes_before % 2;
    while (work_next(cursor)) {
        cpu_time_block(solver, worker, kind, cursor->block);
        BlockEntry *entry = &solver->map.entries[cursor->block];
        if (kind == PASS_FIRST) {
            if (!block_refresh(entry->block, model, worker->survey_space))
                worker->transit.outcome = STEP_OUT_OF_MEMORY;
            stopwatch_lap(&worker->watch, STAGE_GRID_UPDATE);
        }
        size_t upcoming = cursor->backwards ? cursor->block - 2 : cursor->block + 2;
        pass->upcoming = upcoming < solver->map.count ? solver->map.entries[upcoming].block : NULL;
        solver->kernels.passes[kind](pass, worker, entry->block);
        if (kind == PASS_LAST) entry->sends_far = migration_sends_far(entry->block);
    }
}

/* Free bodies answer to all their nodes at once, so this goes before a pass that projects them. */
static void couple_bodies(const CpuSolver *solver, Worker *worker, WorkCursor *cursor,
                          const Pass *pass, Coupling *coupling) {
    const BlockMap *map = &solver->map;
    while (work_next(cursor)) {
        Block *block = map->entries[cursor->block].block;
        block->touches.count = 0;
        if (block->around.touches_free_body && !solver->kernels.find_touches(pass, worker, block))
            worker->transit.outcome = STEP_OUT_OF_MEMORY;
    }
#pragma omp single
    {
        Touches *touches = coupling_fresh_touches(coupling);
        for (size_t n = 0; n < map->count; n++)
            if (!touches_append(touches, &map->entries[n].block->touches))
                worker->transit.outcome = STEP_OUT_OF_MEMORY;
        coupling_solve(coupling);
    }
}

void cpu_pull_surfaces(const CpuSolver *solver, Worker *worker, WorkCursor *cursor) {
    const BlockMap *map = &solver->map;
    for (int pass = 0; pass < 2; pass++)
        while (work_next(cursor))
            solver->kernels.tension_passes[pass](map, worker, map->entries[cursor->block].block);
}

void cpu_receive_movers(const CpuSolver *solver, Worker *worker) {
    const BlockMap *map = &solver->map;
    for (WorkCursor cursor = {.queue = &solver->queue}; work_next(&cursor);) {
        BlockEntry *entry = &map->entries[cursor.block];
        Block *block = entry->block;
        size_t arrivals = migration_count_arrivals(block);
        bool sorts = block->is_unsorted || migration_sorts(arrivals, block->particle_count);
        if (!(sorts ? solver->kernels.sort(map, worker, block, arrivals)
                    : migration_receive(map, block)))
            worker->transit.outcome = STEP_OUT_OF_MEMORY;
        entry->packets = packets_in_use(entry->block, &map->layout);
    }
}

/* Once the particles are seeded or restored, moves each share's memory near to its thread. */
static void settle_in(CpuSolver *solver) {
    BlockMap *map = &solver->map;
    for (size_t n = 0; n < map->count; n++)
        map->entries[n].packets = packets_in_use(map->entries[n].block, &map->layout);
    if (solver->threads == 1 || !worth_threads(solver)) return;
    work_queue_plan(&solver->queue, map);
    for (int thread = 0; thread < solver->threads; thread++) {
        const Share *share = &solver->queue.shares[thread];
        for (size_t n = share->first; n < share->first + share->count; n++) {
            const Block *block = map->entries[n].block;
            slab_assign(&map->tiles, block->tile, thread);
            for (size_t p = 0; p < block->page_count; p++)
                slab_assign(&map->pages, block->pages[p], thread);
        }
    }
#pragma omp parallel num_threads(solver->threads)
    {
        slab_bring_near(&map->pages, omp_get_thread_num());
        slab_bring_near(&map->tiles, omp_get_thread_num());
    }
}

static void collect_reactions(const BlockMap *map, Reaction *totals) {
    if (map->model->gauge_count == 0) return;
    for (size_t n = 0; n < map->count; n++) {
        Reaction *reactions = map->entries[n].block->reactions;
        for (int gauge = 0; reactions && gauge < map->model->gauge_count; gauge++) {
            reaction_add(&totals[gauge], &reactions[gauge]);
            reactions[gauge] = (Reaction){0};
        }
    }
}

/* Shares a pass's wall time among its stages, as the sampled blocks spent theirs. */
void cpu_share_out(CpuSolver *solver, PassKind kind, double wall_seconds, double *seconds) {
    double fresh[STAGE_COUNT] = {0}, fresh_total = 0, total = 0;
    for (int thread = 0; thread < solver->threads; thread++) {
        double *sampled = solver->workers[thread].sampled_seconds[kind];
        for (int stage = 0; stage < STAGE_COUNT; stage++) {
            fresh[stage] += sampled[stage];
            fresh_total += sampled[stage];
            sampled[stage] = 0;
        }
    }
    double *weights = solver->stage_weights[kind];
    for (int stage = 0; stage < STAGE_COUNT; stage++) {
        if (fresh_total > 0) weights[stage] = SAMPLE_MEMORY * weights[stage] + fresh[stage];
        total += weights[stage];
    }
    if (total == 0) seconds[STAGE_SORT] += wall_seconds; /* there were no blocks */
    for (int stage = 0; total > 0 && stage < STAGE_COUNT; stage++)
        seconds[stage] += wall_seconds * weights[stage] / total;
}

void cpu_begin_step(CpuSolver *solver) {
    for (int thread = 0; thread < solver->threads; thread++)
        transit_reset(&solver->workers[thread].transit);
    if (solver->steps_taken == 0) settle_in(solver);
    work_queue_plan(&solver->queue, &solver->map);
}

StepOutcome cpu_outcome(const CpuSolver *solver) {
    for (int thread = 0; thread < solver->threads; thread++)
        if (solver->workers[thread].transit.outcome != STEP_DONE)
            return solver->workers[thread].transit.outcome;
    return STEP_DONE;
}

StepOutcome cpu_step(void *state, const StepRequest *request) {
    CpuSolver *solver = state;
    BlockMap *map = &solver->map;
    double pass_seconds[PASS_KINDS] = {0}, since = clock_seconds();
    bool opened = true;
    cpu_begin_step(solver);
    clock_lap(&since, &request->seconds[STAGE_SORT]);

#pragma omp parallel num_threads(solver->threads) if (worth_threads(solver))
    {
        Worker *worker = &solver->workers[omp_get_thread_num()];
        uint64_t float_mode = float_mode_flush_denormals();
        WorkCursor cursor = {.queue = &solver->queue};
        for (int index = 0; index <= map->model->iterations; index++) {
            Pass pass = {.map = map, .gravity = request->gravity, .index = index};
            if (index > 0 && request->coupling) {
                couple_bodies(solver, worker, &cursor, &pass, request->coupling);
#pragma omp master
                clock_lap(&since, &request->seconds[STAGE_GRID_UPDATE]);
            }
            run_pass(solver, worker, &cursor, &pass);
#pragma omp master
            clock_lap(&since, &pass_seconds[pass_kind(map->model, index)]);
            if (index == 0 && worker->window_space) {
                cpu_pull_surfaces(solver, worker, &cursor);
#pragma omp master
                clock_lap(&since, &request->seconds[STAGE_GRID_UPDATE]);
            }
        }
#pragma omp single
        {
            collect_reactions(map, request->reactions);
            opened = migration_open_destinations(map, request);
            work_queue_plan(&solver->queue, map);
        }
        cpu_receive_movers(solver, worker);
        float_mode_set(float_mode);
    }
    block_map_drop_empty(map);

    for (int kind = 0; kind < PASS_KINDS; kind++)
        cpu_share_out(solver, (PassKind)kind, pass_seconds[kind], request->seconds);
    solver->steps_taken++;
    clock_lap(&since, &request->seconds[STAGE_SORT]);
    return opened ? cpu_outcome(solver) : STEP_OUT_OF_MEMORY;
}

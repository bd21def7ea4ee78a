/* The two transfers of a long step, on all the threads. */
#include <omp.h>

#include "base/array.h"
#include "mpm/cpu/solver.h"
#include "mpm/solids/solids.h"
#include "solver/float_mode.h"

struct SparseGrid *cpu_grid(void *state) {
    return ((CpuSolver *)state)->rows;
}

bool cpu_lay_out(void *state) {
    CpuSolver *solver = state;
    const BlockMap *map = &solver->map;
    cpu_begin_step(solver);
    for (size_t n = 0; n < map->count; n++) {
        if (!ARRAY_MAKE_ROOM(solver->occupancies, n, solver->occupancy_capacity)) return false;
        const Block *block = map->entries[n].block;
        Occupancy *occupancy = &solver->occupancies[n];
        memcpy(occupancy->first_node, block->first_node, sizeof block->first_node);
        occupancy->tile = block->tile;
        for (int x = 0; x < BLOCK_SIDE; x++) {
            uint64_t rows = 0;
            for (int row = BRICK_ROWS; row-- > 0;)
                rows = 2 * rows + (block->population[row * BLOCK_SIDE + x] > 0);
            occupancy->rows[x] = rows;
        }
    }
    solver->host.threads = worth_threads(solver) ? solver->threads : 1;
    if (!grid_lay_out(solver->rows, solver->occupancies, map->count)) return false;
    for (size_t n = 0; n < map->count; n++)
        map->entries[n].block->vicinity =
            brick_vicinity(&solver->rows->view.bricks[n], solver->rows->view.contacts);
    return true;
}

StepOutcome cpu_particles_to_grid(void *state, const StepRequest *request) {
    CpuSolver *solver = state;
    double since = clock_seconds(), *seconds = request->seconds;
    work_queue_plan(&solver->queue, &solver->map);
#pragma omp parallel num_threads(solver->threads) if (worth_threads(solver))
    {
        Worker *worker = &solver->workers[omp_get_thread_num()];
        uint64_t float_mode = float_mode_flush_denormals();
        WorkCursor cursor = {.queue = &solver->queue};
        while (work_next(&cursor))
            solver->kernels.deposit(&solver->map, &solver->rows->view, cursor.block);
#pragma omp master
        clock_lap(&since, &seconds[STAGE_P2G]);
        if (worker->window_space) cpu_pull_surfaces(solver, worker, &cursor);
        float_mode_set(float_mode);
    }
    grid_assemble(solver->rows);
    clock_lap(&since, &seconds[STAGE_GRID_UPDATE]);
    return STEP_DONE;
}

size_t cpu_list_solids(void *state) {
    CpuSolver *solver = state;
    const BlockMap *map = &solver->map;
    size_t listed = 0;
    for (size_t n = 0; n < map->count; n++) {
        const Block *block = map->entries[n].block;
        for (int cell = 0; cell < BLOCK_CELLS; cell++) {
            if (block->population[cell] == 0) continue;
            ParticleView view = block_view(block, &map->layout, cell, NULL);
            int32_t site = solids_site(&solver->rows->view.bricks[n], view.node);
            for (uint32_t depth = 0; depth < block->population[cell]; depth++) {
                view.elements = (char *)block_slot(block, &map->layout, cell, depth);
                if (!map->model->has_liquids ||
                    model_is_solid(map->model, view_integer(&view, ELEMENT_OF(material))))
                    solids_list(solver->rows, listed++, site, &view);
            }
        }
    }
    return listed;
}

static void advance_blocks(const CpuSolver *solver, Worker *worker) {
    for (WorkCursor cursor = {.queue = &solver->queue, .backwards = true}; work_next(&cursor);) {
        BlockEntry *entry = &solver->map.entries[cursor.block];
        cpu_time_block(solver, worker, PASS_LAST, cursor.block);
        solver->kernels.advance(&solver->map, &solver->rows->view, worker, cursor.block);
        entry->sends_far = migration_sends_far(entry->block);
    }
}

StepOutcome cpu_grid_to_particles(void *state, const StepRequest *request) {
    CpuSolver *solver = state;
    BlockMap *map = &solver->map;
    double since = clock_seconds(), pass_seconds = 0;
    bool opened = true;
    work_queue_plan(&solver->queue, map);
#pragma omp parallel num_threads(solver->threads) if (worth_threads(solver))
    {
        Worker *worker = &solver->workers[omp_get_thread_num()];
        uint64_t float_mode = float_mode_flush_denormals();
        advance_blocks(solver, worker);
#pragma omp single
        {
            clock_lap(&since, &pass_seconds);
            opened = migration_open_destinations(map, request);
            work_queue_plan(&solver->queue, map);
        }
        cpu_receive_movers(solver, worker);
        float_mode_set(float_mode);
    }
    block_map_drop_empty(map);
    cpu_share_out(solver, PASS_LAST, pass_seconds, request->seconds);
    solver->steps_taken++;
    clock_lap(&since, &request->seconds[STAGE_SORT]);
    return opened ? cpu_outcome(solver) : STEP_OUT_OF_MEMORY;
}

/* The two transfers of a long step, as lists of kernels. */
#include "base/clock.h"
#include "mpm/cuda/solver.h"

typedef void TransferKernel(Work work, LiquidGrid grid);

static void launch_transfer(CudaSolver *solver, TransferKernel *kernel, dim3 thread_blocks,
                            size_t shared_bytes) {
    gpu_launch_with(&solver->gpu, (const void *)kernel, thread_blocks, (dim3){BLOCK_THREADS, 1, 1},
                    shared_bytes, (const void *[]){&solver->work, &solver->grid->view});
}

SparseGrid *cuda_grid(void *state) {
    return ((CudaSolver *)state)->grid;
}

bool cuda_lay_out(void *state) {
    CudaSolver *solver = state;
    Work *work = &solver->work;
    if (!ensure_sorted(solver)) return false;
    launch_blocks(solver, cuda_note_occupancies);
    gpu_copy(&solver->gpu, solver->occupancies, work->spare, work->block_count * sizeof(Occupancy));
    if (!gpu_wait(&solver->gpu) ||
        !grid_lay_out(solver->grid, solver->occupancies, work->block_count))
        return false;
    work->bricks = solver->grid->view.bricks;
    work->contacts = solver->grid->view.contacts;
    return true;
}

static bool group_is_used(const LiquidGrid *grid, int group, int half) {
    for (int n = group * GROUP_DEPOSITS; n < (group + 1) * GROUP_DEPOSITS; n++)
        if ((half == 0 && n < NODE_DEPOSITS && grid->deposits[n].first) ||
            (n < CELL_DEPOSITS && grid->deposits[cell_deposit(half, n)].first))
            return true;
    return false;
}

StepOutcome cuda_particles_to_grid(void *state, const StepRequest *request) {
    static TransferKernel *const GROUPS[DEPOSIT_GROUPS] = {cuda_deposit_motion, cuda_deposit_forces,
                                                           cuda_deposit_mixture};
    CudaSolver *solver = state;
    Work *work = &solver->work;
    double since = clock_seconds();
    for (work->half = 0; work->half < HALVES; work->half++)
        for (int group = 0; group < DEPOSIT_GROUPS; group++)
            if (group_is_used(&solver->grid->view, group, work->half))
                launch_transfer(solver, GROUPS[group], (dim3){work->block_count, 1, 1},
                                STAGING_BYTES);
    gpu_wait(&solver->gpu);
    clock_lap(&since, &request->seconds[STAGE_P2G]);
    launch_surface_tension(solver);
    grid_assemble(solver->grid);
    clock_lap(&since, &request->seconds[STAGE_GRID_UPDATE]);
    return solver->gpu.error ? STEP_DEVICE_FAILED : STEP_DONE;
}

size_t cuda_list_solids(void *state) {
    CudaSolver *solver = state;
    SolidGrid *solids = &solver->grid->view.solids;
    SolidCounts counts = {0};
    solids->element_stride = solver->work.capacity * sizeof(float);
    launch_transfer(solver, cuda_hand_out_solids, slices_of_blocks(solver), 0);
    gpu_copy(&solver->gpu, &counts, solids->counts, sizeof counts);
    return gpu_wait(&solver->gpu) ? (size_t)counts.handles : 0;
}

/* Returns the bytes of their tiles. */
static size_t lay_out_readings(LiquidGrid *grid) {
    int32_t floats = 0;
    for (Channel *reading = grid->readings; reading < grid->readings + TILED_READINGS; reading++) {
        reading->tile_offset = floats;
        floats += reading->first ? TILE_NODES : 0;
    }
    return (size_t)floats * sizeof(float);
}

StepOutcome cuda_grid_to_particles(void *state, const StepRequest *request) {
    CudaSolver *solver = state;
    const Model *model = solver->model;
    double since = clock_seconds();
    begin_sort(solver);
    size_t tile_bytes = lay_out_readings(&solver->grid->view);
    bool reads_tiles = solver->work.reads_tiles =
        !model->has_solids && tile_bytes + sizeof(RowsAround) <= gpu_facts()->shared_bytes;
    dim3 slices = slices_of_blocks(solver);
    if (reads_tiles) launch_transfer(solver, cuda_read_tiles, slices, tile_bytes);
    if (!reads_tiles || solver->grid->has_halves)
        launch_transfer(solver, cuda_read_rows, slices, 0);
    if (model->has_shapes) launch_transfer(solver, cuda_walk_among_shapes, slices, 0);
    gpu_wait(&solver->gpu);
    clock_lap(&since, &request->seconds[STAGE_G2P]);
    StepOutcome outcome = finish_moves(solver, request);
    clock_lap(&since, &request->seconds[STAGE_SORT]);
    return outcome;
}

#include "mpm/cuda/solver.h"

#include <stdlib.h>

enum { SMALLEST_PARCEL = 1 << 12, LARGEST_PARCEL = 1 << 16, WINDOWS_PER_PROCESSOR = 2 };

static void destroy(void *state) {
    CudaSolver *solver = state;
    if (!solver) return;
    Gpu *gpu = &solver->gpu;
    Work *work = &solver->work;
    grid_destroy(solver->grid);
    release_storage(solver);
    mirror_release(&solver->mirror, gpu);
    void *const on_gpu[] = {
        &work->counters, &work->pool,         &work->reactions, &work->loads,
        &work->windows,  &solver->gpu_parcel, &solver->scratch, &solver->delivery.memory,
        &work->patches};
    void *const shared[] = {&solver->counters, &solver->parcel, &solver->exact_sums,
                            &solver->occupancies};
    for (size_t n = 0; n < sizeof on_gpu / sizeof *on_gpu; n++)
        gpu_allocate(gpu, on_gpu[n], 0);
    for (size_t n = 0; n < sizeof shared / sizeof *shared; n++)
        gpu_allocate_shared(gpu, shared[n], 0);
    for (size_t n = 0; n < solver->event_count; n++)
        gpu_note(gpu, cudaEventDestroy(solver->laps[n].event));
    free(solver->laps);
    gpu_close(&solver->delivery.gpu);
    gpu_close(gpu);
    free(solver);
}

/* A tile that holds a node next to a wall must hold the two across from it as well. */
static int32_t shift_for(const Domain *domain, int axis) {
    return domain_is_periodic(domain, axis) || domain->cells[axis] % BLOCK_SIDE >= 2 ? 0 : 2;
}

static void allocate_zeros(Gpu *gpu, void *pointer, size_t bytes) {
    void *memory = NULL;
    gpu_allocate(gpu, &memory, bytes);
    gpu_zero(gpu, memory, bytes);
    memcpy(pointer, &memory, sizeof memory);
}

static void allocate_for_features(CudaSolver *solver) {
    const Model *model = solver->model;
    Gpu *gpu = &solver->gpu;
    Work *work = &solver->work;
    size_t reactions = sizeof(ExactSum) * SUM_COPIES * REACTION_SUMS * (size_t)model->gauge_count;
    size_t loads = sizeof(ExactSum) * SUM_COPIES * LOAD_SUMS * model->domain.body_count;
    allocate_zeros(gpu, &work->reactions, reactions);
    allocate_zeros(gpu, &work->loads, loads);
    gpu_allocate_shared(gpu, &solver->exact_sums, reactions > loads ? reactions : loads);
    if (model->tension.layer_count == 0) return;
    const NodeBox tile = {.max = {TILE_SIDE - 1, TILE_SIDE - 1, TILE_SIDE - 1}};
    solver->window_count = (unsigned)(WINDOWS_PER_PROCESSOR * gpu_facts()->processors);
    allocate_zeros(gpu, &work->windows,
                   solver->window_count * window_floats(&tile) * sizeof(float));
}

static void *create(const Model *model, int threads) {
    (void)threads;
    CudaSolver *solver = calloc(1, sizeof *solver);
    if (!solver) return NULL;
    Gpu *gpu = &solver->gpu;
    Work *work = &solver->work;
    const Domain *domain = &model->domain;
    size_t seeded = model->seeded_particles;
    solver->model = model;
    solver->extent = solver->waiting_box = NODE_BOX_EMPTY;
    solver->parcel_capacity = seeded < (size_t)LARGEST_PARCEL ? SMALLEST_PARCEL : LARGEST_PARCEL;
    work->elements = model_stored_elements(model);
    work->has_geometry =
        domain->fixed_count + domain->body_count + domain->drain_count + domain->nozzle_count > 0;
    lay_out_tiles(model, work);
    FOR_AXES(a)
        work->shift[a] = shift_for(domain, a);

    gpu_open(gpu);
    gpu_open(&solver->delivery.gpu);
    gpu_reserve_stacks(gpu, STACK_BYTES);
    allocate_zeros(gpu, &work->counters, sizeof *work->counters);
    gpu_allocate_shared(gpu, &solver->counters, sizeof *solver->counters);
    gpu_allocate_shared(gpu, &solver->parcel, solver->parcel_capacity * sizeof(Particle));
    gpu_allocate(gpu, &solver->gpu_parcel, solver->parcel_capacity * sizeof(Particle));
    allocate_for_features(solver);
    reserve_particles(solver, seeded + 1);
    reserve_blocks(solver, FEWEST_BLOCKS + seeded / TYPICAL_BLOCK_PARTICLES);
    work->model = mirror_model(&solver->mirror, gpu, model);
    solver->device = cuda_grid_device();
    if (model->long_steps) {
        solver->grid = grid_create(&solver->device, model, work->shift, TILE_NODES);
        gpu_expect_memory(gpu, solver->grid != NULL);
    }
    if (gpu_wait(gpu) && !solver->delivery.gpu.error) return solver;
    destroy(solver);
    return NULL;
}

static bool add(void *state, const Particle *particle) {
    CudaSolver *solver = state;
    solver->parcel[solver->waiting++] = *particle;
    node_box_include(&solver->waiting_box, particle->node);
    if (solver->waiting == solver->parcel_capacity) send_waiting(solver);
    return !solver->gpu.error;
}

static NodeBox extent(const void *state) {
    CudaSolver *solver = (CudaSolver *)state; /* its particles stay as they are */
    return ensure_sorted(solver) ? solver->extent : NODE_BOX_EMPTY;
}

const Backend cuda_backend = {
    .name = "cuda",
    .forecast = cuda_forecast,
    .create = create,
    .destroy = destroy,
    .add = add,
    .step = cuda_step,
    .transfers = {cuda_grid, cuda_lay_out, cuda_particles_to_grid, cuda_list_solids,
                  cuda_grid_to_particles},
    .extent = extent,
    .visit = cuda_visit,
    .offload = &cuda_offload,
};

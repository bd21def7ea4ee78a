/* What is read from the particles: queries, frames, and the particles themselves. */
#include "mpm/cuda/solver.h"

/* ---- Whole particles ---- */

static void visit_parcel(CudaSolver *solver, size_t count, const NodeBox *region,
                         ParticleVisitor visitor, void *user) {
    gpu_copy(&solver->gpu, solver->parcel, solver->gpu_parcel, count * sizeof(Particle));
    if (!gpu_wait(&solver->gpu)) return;
    for (const Particle *p = solver->parcel; p < solver->parcel + count; p++) {
        ParticleView view = view_of(p);
        if (node_box_holds(region, p->node)) visitor(user, &view);
    }
}

/* In the order of the blocks' positions, and a parcel at a time. */
void cuda_visit(const void *state, const NodeBox *region, ParticleVisitor visitor, void *user) {
    CudaSolver *solver = (CudaSolver *)state; /* its particles stay as they are */
    Work *work = &solver->work;
    size_t blocks = ensure_sorted(solver) ? gather_reports(solver, cuda_report_spans) : 0;
    uint32_t count = 0;
    for (Report *report = work->reports; report < work->reports + blocks; report++) {
        report->span.listed = count;
        count += report->span.count;
    }
    gpu_launch(&solver->gpu, cuda_list_spans, (dim3){(unsigned)blocks, 1, 1},
               (dim3){BLOCK_THREADS, 1, 1}, 0, work);
    work->parcel = solver->gpu_parcel;
    for (work->parcel_first = 0; work->parcel_first < count;
         work->parcel_first += work->parcel_count) {
        size_t left = count - work->parcel_first;
        work->parcel_count =
            (uint32_t)(left < solver->parcel_capacity ? left : solver->parcel_capacity);
        launch_threads(solver, cuda_pack_particles, work->parcel_count);
        visit_parcel(solver, work->parcel_count, region, visitor, user);
    }
}

/* ---- Queries ---- */

/* Particles that were just emitted wait until a query could see them. */
static void ask(void *state, const NodeBox *region, const Query *query, Answer *answer) {
    CudaSolver *solver = state;
    Work *work = &solver->work;
    Gpu *gpu = &solver->gpu;
    NodeBox shared;
    if (!solver->sorted || node_box_overlap(&solver->waiting_box, region, &shared))
        ensure_sorted(solver);
    work->region = *region;
    work->query = *query;
    work->query.model = work->model;
    work->query.shape = mirror_shape(&solver->mirror, gpu, query->shape);

    const SiteLattice *lattice = &query->lattice;
    size_t sites = lattice->inside ? node_box_count(&lattice->box) : 0;
    size_t occupancy_bytes = query->kind == QUERY_OCCUPANCY ? sites * sizeof(float) : 0;
    if (gpu_reserve(gpu, &solver->scratch, &solver->scratch_size, occupancy_bytes + sites) &&
        sites > 0) {
        work->query.lattice.occupancy = (float *)solver->scratch;
        work->query.lattice.inside = (bool *)(solver->scratch + occupancy_bytes);
        gpu_zero(gpu, solver->scratch, occupancy_bytes);
        gpu_copy(gpu, work->query.lattice.inside, lattice->inside, sites);
    }
    for (size_t n = 0, count = gather_reports(solver, cuda_answer_query); n < count; n++)
        answer_merge(answer, &work->reports[n].answer);
    gpu_copy(gpu, lattice->occupancy, solver->scratch, occupancy_bytes);
    if (occupancy_bytes > 0) gpu_wait(gpu);
    if (gpu->error) answer->volume = answer->sums[0] = NAN;
}

/* ---- Frames ---- */

/* Lays out on the GPU the arrays that are wanted. */
static void prepare_delivery(Gpu *gpu, Delivery *delivery) {
    size_t bytes = 0;
#define MEASURE_ARRAY(type, name, ...) \
    if (delivery->to.name) bytes += delivery->rows * sizeof *delivery->to.name;
    FRAME_ARRAYS(MEASURE_ARRAY)
    delivery->from = (FrameArrays){0};
    if (bytes == 0 || !gpu_reserve(gpu, &delivery->memory, &delivery->size, bytes)) return;
    char *next = delivery->memory;
#define PLACE_ARRAY(type, name, ...)                        \
    if (delivery->to.name) {                                \
        delivery->from.name = (void *)next;                 \
        next += delivery->rows * sizeof *delivery->to.name; \
    }
    FRAME_ARRAYS(PLACE_ARRAY)
}

static void capture(void *state, const Capture *wanted, Totals *totals) {
    CudaSolver *solver = state;
    Work *work = &solver->work;
    Gpu *gpu = &solver->gpu;
    Delivery *delivery = &solver->delivery;
    ensure_sorted(solver);
    delivery->rows = work->count;
    delivery->to = wanted->arrays;
    prepare_delivery(gpu, delivery);

    size_t id_rank_bytes = wanted->ranks.count * sizeof(IdRankPage);
    gpu_reserve(gpu, &solver->scratch, &solver->scratch_size, id_rank_bytes);
    gpu_copy(gpu, solver->scratch, wanted->ranks.pages, id_rank_bytes);
    work->capture = *wanted;
    work->capture.model = work->model;
    work->capture.arrays = delivery->from;
    work->capture.ranks.pages = (IdRankPage *)solver->scratch;

    if (model_averages_pressure(solver->model)) launch_scatter(solver, cuda_spread_pressure);
    for (size_t n = 0, count = gather_reports(solver, cuda_capture_frame); n < count; n++)
        totals_merge(totals, &work->reports[n].totals);
    if (!gpu_note(&delivery->gpu, gpu->error)) totals->mass = totals->twice_kinetic_energy = NAN;
}

static bool deliver(void *state) {
    Delivery *delivery = &((CudaSolver *)state)->delivery;
#define DELIVER_ARRAY(type, name, ...)                                   \
    if (delivery->from.name)                                             \
        gpu_copy(&delivery->gpu, delivery->to.name, delivery->from.name, \
                 delivery->rows * sizeof *delivery->to.name);
    FRAME_ARRAYS(DELIVER_ARRAY)
    delivery->lost = !gpu_wait(&delivery->gpu);
    return !delivery->lost;
}

static const char *failure(const void *state) {
    const CudaSolver *solver = state;
    cudaError_t error = solver->gpu.error;
    if (!error && solver->delivery.lost) error = solver->delivery.gpu.error;
    return error ? cudaGetErrorString(error) : NULL;
}

const Offload cuda_offload = {.is_present = gpu_is_present,
                              .obstacle = cuda_obstacle,
                              .ask = ask,
                              .capture = capture,
                              .deliver = deliver,
                              .failure = failure};

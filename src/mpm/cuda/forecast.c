/* Whether a scene can run on the GPU, and what it will take. */
#include "base/log.h"
#include "geometry/shape_data.h"
#include "mpm/cuda/solver.h"
#include "mpm/solids/solids.h"
#include "scene/steps.h"

/* Seconds on an H100. bench/forecast.py --backend cuda tests them. */
static const double START_UP = 0.6;

/* Launches and waits: of a long step, and more if colliders move or are cut; of each of its
 * sub-steps, and more if the host waits for a load; of a short step, more if colliders move, and of
 * each iteration. */
static const double LONG_STEP_LATENCY = 400e-6, CUTTING_LATENCY = 1200e-6;
static const double SUBSTEP_LATENCY = 12e-6, LOAD_LATENCY = 35e-6;
static const double SHORT_STEP_LATENCY = 60e-6, SURVEY_LATENCY = 150e-6, ITERATION_LATENCY = 25e-6;
static const double FRAME_LATENCY = 500e-6;

/* Work: in a long step, in each of its sub-steps, and in a short step and each iteration. */
static const double LONG_PARTICLE = 0.5e-9, LONG_BLOCK_ON_HOST = 1e-6;
static const double SUBSTEP_NODE = 0.1e-9, SUBSTEP_SOLID = 0.3e-9;
static const double SHORT_PARTICLE = 0.12e-9, ITERATION_PARTICLE = 0.08e-9;
static const double CUT_BLOCK = 2e-6, SHAPE_TRIAL = 0.05e-9;

/* The host's part: a free body in a sub-step, and a particle that is seeded or emitted. */
static const double SUBSTEP_BODY = 15e-6, ADDED_PARTICLE = 50e-9;

/* Bytes that the driver takes on the host, and that its context and the kernels take on the GPU. */
static const double DRIVER_HOST_BYTES = 1.25e8, CONTEXT_BYTES = 3.5e8;

/* The arrays of blocks and of cut cells grow by a half at a time, and the others by a quarter. */
static const double BLOCK_SLACK = 1.5, PARTICLE_SLACK = 1.25;

static double frame_bytes_per_particle(const OutputSettings *output) {
    size_t total = sizeof(int64_t) + sizeof(float[3]); /* the id and the position */
#define ADD_FIELD(type, name, dimensions, field, ...) \
    total += output->fields[field] * sizeof(type) * FIELD_WIDTH(dimensions);
    FRAME_FIELDS(ADD_FIELD)
    return output->frames ? (double)total : 0;
}

/* Each thread that the GPU can hold has a stack. */
static double stack_bytes(const Scene *scene) {
    bool has_parts = false;
    for (size_t s = 0; s < scene->owned_shape_count; s++)
        has_parts |= scene->owned_shapes[s].data->parts != NULL;
    return (double)gpu_facts()->threads * (has_parts ? COMPOSITE_STACK_BYTES : STACK_BYTES);
}

/* Without the context. */
static double gpu_bytes(const Scene *scene, const Workload *work) {
    Model outline;
    model_outline(&outline, scene);
    const Occupation *peak = &work->peak;
    double particles = peak->particles * (scene->emitter_count > 0 ? PARTICLE_SLACK : 1);
    double each = bytes_per_particle(&outline) + frame_bytes_per_particle(&scene->output);
    double grid = (FEWEST_BLOCKS + peak->blocks) * bytes_per_block(&outline) +
                  grid_likely_bytes(&outline, peak);
    return particles * each + BLOCK_SLACK * (grid + solids_likely_bytes(&outline, work)) +
           work->shape_bytes + stack_bytes(scene);
}

static double stepping_seconds(const Scene *scene, const Workload *work) {
    const Occupation *mean = &work->mean;
    double iterations = scene->solver.iterations, load = work->is_gauged ? LOAD_LATENCY : 0;
    if (!scene_takes_long_steps(scene))
        return work->transfers *
               (SHORT_STEP_LATENCY + load + iterations * ITERATION_LATENCY +
                mean->particles * (SHORT_PARTICLE + iterations * ITERATION_PARTICLE));
    double step =
        LONG_STEP_LATENCY + mean->particles * LONG_PARTICLE + mean->blocks * LONG_BLOCK_ON_HOST;
    double substep = SUBSTEP_LATENCY + load + mean->nodes * SUBSTEP_NODE +
                     mean->particles * work->solid_share * SUBSTEP_SOLID;
    return work->transfers * step + work->substeps * substep;
}

static double collider_seconds(const Scene *scene, const Workload *work) {
    double latency = scene_takes_long_steps(scene) ? CUTTING_LATENCY : SURVEY_LATENCY;
    double cuttings = fmin(work->transfers, work->cut_blocks - work->peak.near_blocks);
    return cuttings * latency + work->cut_blocks * CUT_BLOCK +
           work->transfers * work->near_particles * work->shapes_per_block * SHAPE_TRIAL +
           work->substeps * work->free_bodies * SUBSTEP_BODY;
}

ShortString cuda_obstacle(const Scene *scene, Venue venue) {
    enum { LEAST_CAPABILITY = 75 }; /* that of the PTX: see toolkit/meson.build */
    if (venue == ELSEWHERE) return (ShortString){""};
    const GpuFacts *gpu = gpu_facts();
    if (!gpu->error && gpu->capability < LEAST_CAPABILITY)
        return short_string("it needs compute capability 7.5, and the GPU is %s", gpu->description);
    size_t free_bytes = gpu->bytes;
    cudaError_t error = venue == IN_THIS_PROCESS ? gpu_try(&free_bytes) : gpu->error;
    if (error)
        return short_string("it needs an NVIDIA GPU and a driver for CUDA %d, and CUDA says: %s",
                            CUDART_VERSION / 1000, cudaGetErrorString(error));
    Workload work = scene_workload(scene);
    double needed = gpu_bytes(scene, &work);
    if (needed <= (double)free_bytes) return (ShortString){""};
    return short_string("%.0f particles need about %.3g GB of the GPU's memory, and %.3g GB of its "
                        "%.3g GB is free; a larger grid.cell_size takes less",
                        work.peak.particles, needed / 1e9, (double)free_bytes / 1e9,
                        (double)gpu->bytes / 1e9);
}

bool cuda_forecast(const Scene *scene, const Workload *work, int threads, const pbmpm_log *log,
                   BackendForecast *out) {
    (void)threads;
    if (!backend_accepts_interpolation(scene, log)) return false;
    log_message(log, PBMPM_NOTE, "%s: needs about %.3g GB of the GPU's memory", scene->source,
                (gpu_bytes(scene, work) + CONTEXT_BYTES) / 1e9);
    *out = (BackendForecast){
        .instruction_set = gpu_facts()->description,
        .threads = 1,
        .bytes = DRIVER_HOST_BYTES,
        .seconds = START_UP + work->peak.particles * ADDED_PARTICLE +
                   stepping_seconds(scene, work) + collider_seconds(scene, work) +
                   work->frames * FRAME_LATENCY,
    };
    return true;
}

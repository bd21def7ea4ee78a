/* The tuned back end: sparse blocks, SIMD across cells, and OpenMP across blocks. */
#ifndef PBMPM_MPM_CPU_SOLVER_H
#define PBMPM_MPM_CPU_SOLVER_H

#include "mpm/cpu/kernels.h"
#include "mpm/cpu/work_queue.h"
#include "mpm/long_step/host_device.h"

typedef struct {
    Kernels kernels;
    BlockMap map;
    WorkQueue queue;
    Worker *workers;
    int worker_count; /* of which the first `threads` are in use */
    int threads;

    /* For long steps. */
    HostDevice host;
    SparseGrid *rows;
    Occupancy *occupancies;
    size_t occupancy_capacity;

    /* For timing the stages that a pass fuses. */
    uint64_t steps_taken;
    double stage_weights[PASS_KINDS][STAGE_COUNT];
} CpuSolver;

/* Below this, a step is over before a second thread could help. */
static inline bool worth_threads(const CpuSolver *solver) {
    return solver->map.particle_count >= 1000 && solver->map.count > 1;
}

/* step.c */
StepOutcome cpu_step(void *state, const StepRequest *request);
void cpu_begin_step(CpuSolver *solver);
void cpu_pull_surfaces(const CpuSolver *solver, Worker *worker, WorkCursor *cursor);
void cpu_time_block(const CpuSolver *solver, Worker *worker, PassKind kind, size_t block);
void cpu_share_out(CpuSolver *solver, PassKind kind, double wall_seconds, double *seconds);
void cpu_receive_movers(const CpuSolver *solver, Worker *worker);
StepOutcome cpu_outcome(const CpuSolver *solver);

/* long_step.c */
struct SparseGrid *cpu_grid(void *state);
bool cpu_lay_out(void *state);
StepOutcome cpu_particles_to_grid(void *state, const StepRequest *request);
size_t cpu_list_solids(void *state);
StepOutcome cpu_grid_to_particles(void *state, const StepRequest *request);

BlockLayout cpu_layout(const Kernels *kernels, const Model *model);

/* forecast.c */
bool cpu_forecast(const Scene *scene, const Workload *work, int threads, const pbmpm_log *log,
                  BackendForecast *out);

#endif

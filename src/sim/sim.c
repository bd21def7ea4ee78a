#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "materials/step_size.h"
#include "scene/seeding.h"
#include "sim/state.h"

static void obey_governor(Sim *sim) {
    if (sim->backend->use_threads) sim->backend->use_threads(sim->solver, sim->governor.threads);
}

Sim *sim_create_empty(const Scene *scene, const SimPlan *plan, int64_t step) {
    Sim *sim = malloc(sizeof *sim);
    if (!sim) return NULL;
    *sim = (Sim){.scene = scene,
                 .plan = *plan,
                 .backend = method_backend(scene->solver.method, plan->backend),
                 .governor = plan->governed ? governor_start(plan->threads, load_read)
                                            : governor_for(plan->threads),
                 .step = step,
                 .clock = {.substeps = (double)(step * scene->solver.substeps), .last = 1}};
    if (model_build(&sim->model, scene) && colliders_create(sim) && emitters_create(sim) &&
        open_walls_create(sim) && outlets_create(sim) && probes_create(sim)) {
        sim->reactions = calloc((size_t)sim->model.gauge_count + 1, sizeof *sim->reactions);
        sim->solver = sim->backend->create(&sim->model, plan->threads);
    }
    if (sim->solver) obey_governor(sim);
    if (sim->reactions && sim->solver && (!sim->model.long_steps || long_step_create(sim)))
        return sim;
    pbmpm_sim_destroy(sim);
    return NULL;
}

pbmpm_status pbmpm_sim_create(const Scene *scene, const char *backend, int threads,
                              const pbmpm_log *log, Sim **sim) {
    *sim = NULL;
    SimPlan plan;
    pbmpm_status status = sim_plan(scene, backend, threads, 0, log, &plan);
    if (status != PBMPM_OK) return status;
    Sim *created = sim_create_empty(scene, &plan, 0);
    if (!created || !seed_particles(scene, sim_add, created)) {
        pbmpm_sim_destroy(created);
        return log_failure(log, PBMPM_FAILED, "%s: out of memory for %zu particles", scene->source,
                           scene->particle_count);
    }
    status = sim_settle(created, log);
    if (status)
        pbmpm_sim_destroy(created);
    else
        *sim = created;
    return status;
}

void pbmpm_sim_destroy(Sim *sim) {
    if (!sim) return;
    sim->backend->destroy(sim->solver);
    long_step_destroy(sim);
    controls_destroy(sim);
    emitters_destroy(sim);
    open_walls_destroy(sim);
    domain_release(&sim->own_domain);
    coupling_destroy(sim->coupling);
    id_rank_release(&sim->ranks);
    model_release(&sim->model);
    free(sim->free_states);
    free(sim->earlier_states);
    free(sim->pending);
    free(sim->gauged);
    free(sim->sampled[0]);
    free(sim->sampled[1]);
    free(sim->drained);
    free(sim->reactions);
    free(sim);
}

/* As the grid will weigh it, to limit a long step. */
static float limiting_speed_squared(const Model *model, const Particle *p) {
    double squared = real_dot(p->displacement, p->displacement), strain = 0;
    if (!model_is_solid(model, p->material)) return (float)squared;
    FOR_AXES(a)
        strain += real_dot(p->affine[a], p->affine[a]);
    return (float)fmax(
        squared,
        strain * pow(solid_travel_limit(model->solid_body_count) / GREATEST_SOLID_STRAIN, 2));
}

bool sim_add(void *user, const Particle *particles, size_t count) {
    Sim *sim = user;
    for (size_t n = 0; n < count; n++) {
        if (!sim->backend->add(sim->solver, &particles[n])) return false;
        if (sim->outlet_count > 0 && !id_rank_add(&sim->ranks, particles[n].id)) return false;
        sim->particle_count++;
        sim->ever_added++;
        float *fastest = &sim->fastest_added[model_is_solid(&sim->model, particles[n].material)];
        if (sim->clock.next == 0)
            *fastest = fmaxf(*fastest, limiting_speed_squared(&sim->model, &particles[n]));
    }
    return true;
}

bool sim_add_at(Sim *sim, const double point[3], Particle *particle) {
    const Domain *domain = &sim->model.domain;
    FOR_AXES(a) {
        double at =
            domain_is_periodic(domain, a) ? point[a] : fmin(fmax(point[a], 0), domain->cells[a]);
        particle->node[a] = domain_wrap(domain, a, (int32_t)round(at));
        particle->offset[a] = (float)(at - round(at));
    }
    if (!sim_add(sim, particle, 1)) return false;
    particle->id++;
    return true;
}

pbmpm_status sim_check_device(const Sim *sim, const pbmpm_log *log) {
    const char *failure =
        sim->backend->offload ? sim->backend->offload->failure(sim->solver) : NULL;
    if (!failure) return PBMPM_OK;
    return log_failure(log, PBMPM_FAILED,
                       "%s: the GPU failed at step %" PRId64 ": %s (try --backend cpu)",
                       sim->scene->source, sim->step, failure);
}

static pbmpm_status explain_failure(const Sim *sim, StepOutcome outcome, const pbmpm_log *log) {
    const char *source = sim->scene->source;
    if (sim_check_device(sim, log)) return PBMPM_FAILED;
    if (outcome == STEP_OUT_OF_MEMORY)
        return log_failure(log, PBMPM_FAILED,
                           "%s: out of memory in step %" PRId64 " (use a larger grid.cell_size)",
                           source, sim->step);
    bool classic = sim->model.formulation == FORMULATION_CLASSIC;
    return log_failure(log, PBMPM_FAILED,
                       "%s: the run diverged in step %" PRId64 ", at %g s: the motion is no longer "
                       "finite (try a solver.rate above %g%s)",
                       source, sim->step, pbmpm_sim_time(sim),
                       sim->scene->solver.substep_rate / sim->clock.last,
                       classic ? ", or a hydro_factor of 0.5 or less" : "");
}

pbmpm_status sim_settle(Sim *sim, const pbmpm_log *log) {
    if (sim->backend->offload) sim->backend->extent(sim->solver);
    if (sim->long_step && !long_step_lay_out(sim))
        return explain_failure(sim, STEP_OUT_OF_MEMORY, log);
    return sim_check_device(sim, log);
}

enum { EXPORT_BATCH = 256 };

typedef struct {
    ParticleSink sink;
    void *user;
    bool accepted;
    size_t count;
    Particle batch[EXPORT_BATCH];
} Export;

static void export_flush(Export *export) {
    if (export->accepted && export->count > 0)
        export->accepted = export->sink(export->user, export->batch, export->count);
    export->count = 0;
}

static void export_particle(void *user, const ParticleView *particle) {
    Export *export = user;
    view_copy(particle, &export->batch[export->count++]);
    if (export->count == EXPORT_BATCH) export_flush(export);
}

bool sim_export(const Sim *sim, ParticleSink sink, void *user) {
    Export export = {.sink = sink, .user = user, .accepted = true};
    NodeBox everywhere = sim->backend->extent(sim->solver);
    sim->backend->visit(sim->solver, &everywhere, export_particle, &export);
    export_flush(&export);
    return export.accepted && sim_check_device(sim, NULL) == PBMPM_OK;
}

void sim_gravity(const Sim *sim, double substeps_ahead, float gravity[3]) {
    double exact[3],
        time = (sim->clock.substeps + substeps_ahead) / sim->scene->solver.substep_rate;
    scene_gravity(sim->scene, time, exact);
    FOR_AXES(a)
        gravity[a] = (float)(exact[a] * sim->model.units.time / sim->model.units.velocity);
}

Phase sim_phase(const Sim *sim, double time) {
    const Clock *clock = &sim->clock;
    float ago = (float)((pbmpm_sim_time(sim) - time) * sim->scene->solver.substep_rate);
    if (sim->long_step) return long_step_phase(sim, ago);
    return phase_of(ago, 0, 0.5F, clock->substeps == 1 ? 0.5F : 1);
}

static void check_residual(Sim *sim, double residual, const pbmpm_log *log) {
    if (residual <= sim->scene->solver.flip.tolerance || sim->warned_of_residual) return;
    log_message(log, PBMPM_WARNING,
                "%s: in step %" PRId64 " the pressure solve stopped after %g iterations at %.3g, "
                "short of its tolerance, and may do so again (raise solver.flip.max_iterations or "
                "solver.flip.tolerance)",
                sim->scene->source, sim->step, sim->timings.pressure_iterations, residual);
    sim->warned_of_residual = true;
}

/* Velocities are kept half a sub-step behind positions, so the first gets half the gravity. Free
 * fall is then exact. */
static StepOutcome take_short_step(Sim *sim, StepRequest *request, int substep,
                                   const pbmpm_log *log) {
    double since = clock_seconds(), *seconds = request->seconds;
    memset(sim->reactions, 0, (size_t)sim->model.gauge_count * sizeof *sim->reactions);
    colliders_make_edits(sim);
    sim_gravity(sim, 0, request->gravity);
    FOR_AXES(a)
        request->gravity[a] *= sim->clock.substeps == 0 ? 0.5F : 1;
    if (!colliders_begin_substep(sim, request->gravity)) return STEP_OUT_OF_MEMORY;
    if (!emitters_aim(sim)) return STEP_OUT_OF_MEMORY;
    emitters_begin_step(sim, 1, log);
    if (sim->clock.substeps == 0) colliders_warn_of_overlap(sim, log);
    clock_lap(&since, &seconds[STAGE_GRID_UPDATE]);

    StepOutcome outcome = sim->backend->step(sim->solver, request);
    sim->clock.substeps++;
    if (outcome != STEP_DONE) return outcome;
    since = clock_seconds();
    probes_add_loads(sim, substep, 1, 1);
    if (!colliders_finish_substep(sim)) return STEP_DIVERGED;
    clock_lap(&since, &seconds[STAGE_INTEGRATE]);
    return STEP_DONE;
}

/* At a given rate, solids may need several transfers in a step. */
static StepOutcome take_step(Sim *sim, const pbmpm_log *log) {
    double residual = 0, began = sim->clock.substeps;
    StepRequest request = {.reactions = sim->reactions,
                           .seconds = sim->timings.stages,
                           .pressure_iterations = &sim->timings.pressure_iterations,
                           .pressure_residual = &residual,
                           .coupling = sim->coupling,
                           .outflow = outlets_take,
                           .user = sim};
    bool vary = scene_steps_vary(sim->scene);
    int substeps = vary ? sim->scene->solver.most_substeps : sim->scene->solver.substeps;
    StepOutcome outcome = STEP_DONE;
    probes_begin_step(sim, substeps);
    colliders_note_states(sim);
    sim->step++;
    do {
        int done = (int)(sim->clock.substeps - began);
        request.time = pbmpm_sim_time(sim);
        outlets_begin_step(sim);
        outcome = sim->long_step ? long_step_take(sim, &request, done, log)
                                 : take_short_step(sim, &request, done, log);
        double since = clock_seconds();
        if (outcome == STEP_DONE && !emitters_emit(sim, log)) outcome = STEP_OUT_OF_MEMORY;
        clock_lap(&since, &request.seconds[STAGE_INTEGRATE]);
        if (outcome == STEP_DONE && sim->long_step && !long_step_lay_out(sim))
            outcome = STEP_OUT_OF_MEMORY;
        clock_lap(&since, &request.seconds[STAGE_GRID_UPDATE]);
    } while (outcome == STEP_DONE && !vary && sim->clock.substeps < began + substeps);
    sim->timings.substeps = sim->clock.substeps - began;
    sim->timings.length = sim->timings.substeps * sim->model.units.time;
    if (outcome == STEP_DONE) check_residual(sim, residual, log);
    return outcome;
}

pbmpm_status pbmpm_sim_step(Sim *sim, const pbmpm_log *log) {
    double start = clock_seconds();
    sim->timings = (StepTimings){0};
    controls_begin_step(sim);
    StepOutcome outcome = take_step(sim, log);
    sim->shown = pbmpm_sim_time(sim);
    sim->timings.step = clock_seconds() - start;
    governor_note_step(&sim->governor, sim->timings.step);
    obey_governor(sim);
    return outcome == STEP_DONE ? sim_check_device(sim, log) : explain_failure(sim, outcome, log);
}

double pbmpm_sim_time(const Sim *sim) {
    return sim->clock.substeps / sim->scene->solver.substep_rate;
}

size_t pbmpm_sim_particle_count(const Sim *sim) {
    return sim->particle_count;
}

size_t sim_ever_added(const Sim *sim) {
    return sim->ever_added;
}

int64_t sim_step_count(const Sim *sim) {
    return sim->step;
}

int64_t sim_substep_count(const Sim *sim) {
    return (int64_t)sim->clock.substeps;
}

bool sim_is_finished(const Sim *sim) {
    const Scene *scene = sim->scene;
    return scene_ends_by_time(scene) ? sim_substep_count(sim) >= scene->substeps
                                     : sim->step >= scene->steps;
}

bool sim_began_step_past_end(const Sim *sim) {
    return scene_ends_by_time(sim->scene) &&
           sim->clock.substeps - sim->clock.last >= (double)sim->scene->substeps;
}

const StepTimings *sim_timings(const Sim *sim) {
    return &sim->timings;
}

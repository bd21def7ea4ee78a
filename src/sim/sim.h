/* A simulation's mutable state, on one back end. pbmpm.h has the public half of this. */
#ifndef PBMPM_SIM_SIM_H
#define PBMPM_SIM_SIM_H

#include "materials/particle.h"
#include "scene/scene.h"
#include "sim/methods.h"
#include "solver/venue.h"

typedef struct pbmpm_sim Sim;

/* What a scene will take on this machine. */
typedef struct {
    const char *backend;         /* the one chosen */
    const char *instruction_set; /* of its kernels */
    int threads;
    bool governed;  /* it takes fewer threads while that is faster */
    double bytes;   /* the solver's memory, roughly */
    double seconds; /* for all the scene's steps, very roughly */
} SimPlan;

bool sim_backend_is_automatic(const char *backend);

/* Chooses the back end, and refuses a scene that it cannot run or that will not fit in memory
 * beside the caller's `other_bytes`. Allocates nothing. */
pbmpm_status sim_plan(const Scene *scene, const char *backend, int threads, double other_bytes,
                      const pbmpm_log *log, SimPlan *plan);
pbmpm_status sim_plan_for(Venue venue, const Scene *scene, const char *backend, int threads,
                          double other_bytes, const pbmpm_log *log, SimPlan *plan);

/* A simulation that has taken `step` steps and holds no particles yet. Fill it by passing
 * sim_add() to seed_particles(), or from what sim_export() gave. NULL if memory runs out. */
Sim *sim_create_empty(const Scene *scene, const SimPlan *plan, int64_t step);

/* A ParticleSink whose user is the Sim. Particles must be within the ranges of particle.h. */
bool sim_add(void *sim, const Particle *particles, size_t count);

/* Every particle, in an order that does not depend on the thread count. With the step count they
 * are the whole state: added to an empty simulation in this order, they continue to the bit. */
bool sim_export(const Sim *sim, ParticleSink sink, void *user);

/* PBMPM_FAILED, with the reason, if a GPU has failed in anything so far. The second first has the
 * back end take in the particles that were added, and may also run out of memory. */
pbmpm_status sim_check_device(const Sim *sim, const pbmpm_log *log);
pbmpm_status sim_settle(Sim *sim, const pbmpm_log *log);

size_t sim_ever_added(const Sim *sim); /* particles, since it was made */
int64_t sim_step_count(const Sim *sim);
int64_t sim_substep_count(const Sim *sim);

/* Whether it has come to the end of its scene. */
bool sim_is_finished(const Sim *sim);
bool sim_began_step_past_end(const Sim *sim);

/* Of the last step. */
const StepTimings *sim_timings(const Sim *sim);

#endif

/* The inside of a simulation, for the files of this layer. */
#ifndef PBMPM_SIM_STATE_H
#define PBMPM_SIM_STATE_H

#include "base/governor.h"
#include "base/id_rank.h"
#include "scene/steps.h"
#include "sim/frame.h"
#include "sim/probes.h"
#include "sim/sim.h"
#include "solver/offload.h"

typedef struct Source Source;
typedef struct LongStep LongStep;
typedef struct WaterWall WaterWall;
typedef struct Control Control;

/* In sub-steps. All doubles, so that a checkpoint can hold it as an array. */
typedef struct {
    double substeps; /* taken so far */
    double last;     /* in the last transfer */
    double next;     /* in the coming one, or 0 if that is yet to be chosen */
    double fullness; /* of the coming one: its length over the longest that the flow allows */
    double lead;     /* by which the particles' positions are ahead */
} Clock;

/* Of each probe. */
typedef double Reading[MAX_PROBE_COMPONENTS];

struct pbmpm_sim {
    const Scene *scene;
    Model model;
    SimPlan plan;
    const Backend *backend;
    void *solver;
    Governor governor; /* has the number of threads in use */
    size_t particle_count, ever_added;
    int64_t step;
    Clock clock;
    double shown;           /* s: see pbmpm_sim_now() */
    Control *controls;      /* by collider; NULL until the caller drives or pushes one */
    float fastest_added[2]; /* squared, of the liquid and solids added before a step was chosen */
    LongStep *long_step;    /* NULL without long steps */
    StepTimings timings;
    Reaction *reactions; /* in the last sub-step, by gauge */
    Reading *gauged;     /* by sub-step of the last step, and then by probe; see probes.c */
    Reading *sampled[2]; /* by probe, before and after the last step */
    bool is_sampled;     /* since the last step */
    bool has_gauged;
    bool warned_of_residual;

    /* Where the bodies are now. A long step's particles see them elsewhere, in the model's domain.
     */
    Domain *bodies, own_domain;
    Coupling *coupling;        /* NULL without free bodies */
    BodyState *free_states;    /* a copy of the free bodies' states, for checkpoints */
    BodyState *earlier_states; /* of the free bodies, when the last step began */
    Wrench *pending;           /* on the free bodies, from the particles of the last long step */
    size_t free_count;
    Source *sources;     /* by emitter */
    double *emitted;     /* particles, by emitter */
    double *drained;     /* mass, by outlet */
    size_t outlet_count; /* 0 if nothing can leave */
    WaterWall *water_walls;
    double *open_state; /* all that checkpoints keep of those */
    size_t water_wall_count, open_state_count;
    IdRank ranks; /* kept only if something can */
};

/* colliders.c. The first two return false if memory runs out, and the next two if a body's state is
 * not one that a sound run can have. */
bool colliders_create(Sim *sim);
bool colliders_begin_substep(Sim *sim, const float gravity[3]);
bool colliders_finish_substep(Sim *sim);
bool colliders_accept_state(Sim *sim);
void colliders_drive(Sim *sim); /* for a long step, ahead of the sub-step */
void colliders_place(Sim *sim); /* those that are not free, on their paths */
void colliders_make_edits(Sim *sim);
void colliders_note_states(Sim *sim);

/* The pose of a body's pivot some sub-steps from now, as far as that can be foreseen. */
Pose colliders_pose_ahead(const Sim *sim, const Body *body, double substeps);

/* Roughly the greatest acceleration that the caller's push gives any part of a free body. */
double colliders_push_acceleration(const Sim *sim, const Body *body);

/* Once the first step has begun. Names the first free body that starts inside a boundary. */
void colliders_warn_of_overlap(const Sim *sim, const pbmpm_log *log);

/* long_step.c */
bool long_step_create(Sim *sim);
void long_step_destroy(Sim *sim);

/* Lays out the next step's grid, which until then also says where particles may be shown. Returns
 * false if memory runs out. */
bool long_step_lay_out(Sim *sim);

/* Gives the colliders that the particles see their moves back to a time that is to be shown. */
void long_step_look_back(Sim *sim, double time);
Phase long_step_phase(const Sim *sim, float ago);

StepOutcome long_step_take(Sim *sim, const StepRequest *request, int first_substep,
                           const pbmpm_log *log);

/* probes.c. In a step, the loads of `sim->reactions` count `share` in each of some sub-steps. */
bool probes_create(Sim *sim);
void probes_copy(const Sim *sim, Sim *copy);
void probes_begin_step(Sim *sim, int substeps);
void probes_add_loads(Sim *sim, int first, int count, double share);

/* Moves the readings of some sub-steps a share of the way to their mean. */
void probes_even_out(Sim *sim, int first, int count, double share);

/* Whether the grid gives the pressure probes' readings, and if so where. */
bool probe_is_tap(const Sim *sim, const Probe *probe);
void probe_tap_point(const Sim *sim, const Probe *probe, double point[3]);

/* Pressure at a point in cells, in the solver's units of density times S. */
double probes_pressure_at(const Sim *sim, const double point[3]);

/* controls.c. What the caller has asked for takes effect when a step begins. */
void controls_destroy(Sim *sim);
bool controls_copy(const Sim *sim, Sim *copy);
void controls_begin_step(Sim *sim);

double controls_longest_step(const Sim *sim, double most); /* in sub-steps */

/* Where any collider but a free body is at a time, in SI units. */
Pose controls_pose(const Sim *sim, const Collider *collider, double time);

/* What the caller's push gives a free body in a sub-step. */
Wrench controls_impulse(const Sim *sim, const Collider *collider);

/* reading.c. NULL, with a message, if the scene has none of that name. */
const Collider *sim_find_collider(const Sim *sim, const char *name, const pbmpm_log *log);

/* advance.c. When the coming step will end, in seconds; before the first, that may be a guess. */
double sim_coming_time(const Sim *sim);

/* sim.c */
void sim_gravity(const Sim *sim, double substeps_ahead, float gravity[3]);

/* Adds a particle at a point in cells, and moves its id on to the next. */
bool sim_add_at(Sim *sim, const double point[3], Particle *particle);

/* open_walls/ and absorbers.c. `duration` is that of the particles' move. */
bool open_walls_create(Sim *sim);
void open_walls_destroy(Sim *sim);
bool open_walls_accept_state(const Sim *sim);
double open_walls_speed(const Sim *sim); /* of the fastest inlet, in the coming step */
bool open_walls_begin_step(Sim *sim, struct SparseGrid *grid, int substeps);
bool open_walls_finish_step(Sim *sim, struct SparseGrid *grid, double duration);
size_t open_walls_id_count(const Sim *sim);
bool absorbers_create(const Sim *sim, struct SparseGrid *grid);

/* moorings.c: adds the springs' impulses to a free body that has begun its sub-step. */
void moorings_pull(const Sim *sim, const BodyKeys *keys, Body *body);

/* emitters.c */
bool emitters_aim(Sim *sim); /* those that change, for the particles as they now stand */
bool emitters_create(Sim *sim);
void emitters_destroy(Sim *sim);
void emitters_begin_step(Sim *sim, int substeps, const pbmpm_log *log);
double emitters_longest_step(const Sim *sim, double most); /* in sub-steps */
bool emitters_emit(Sim *sim, const pbmpm_log *log);
bool emitters_accept_state(const Sim *sim);

/* parts.c */
bool outlets_create(Sim *sim);
void outlets_begin_step(Sim *sim);
void outlets_take(void *user, const Particle *particle, int outlet);

/* queries.c: adds what the particles whose nodes are in `region` say to the answer. */
void sim_ask(const Sim *sim, const NodeBox *region, const Query *query, Answer *answer);

#endif

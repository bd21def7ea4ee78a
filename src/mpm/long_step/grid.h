/* The grid's part of a long step, for every back end: a list of stages between one P2G and one G2P.
 * It keeps nothing from step to step that it could not work out again. */
#ifndef PBMPM_MPM_LONG_STEP_GRID_H
#define PBMPM_MPM_LONG_STEP_GRID_H

#include "boundary/projection.h"
#include "mpm/long_step/bricks.h"
#include "mpm/long_step/stages.h"
#include "scene/workload.h"

/* What the liquid means for a free body in a step. */
typedef struct {
    double least_mass, least_inertia; /* m* and I* */
    Wrench rim_coupling; /* the part of the contact patch's L for each cell of its rim */
    Wrench wall_lift;    /* the buoyancy of what it covers of the walls' nodes */
} BodyCoupling;

/* An array in the device's memory. */
typedef struct {
    void *memory;
    size_t bytes;
} Buffer;

// clang-format off
#define SOLID_ARRAYS(X) \
    X(handles) X(parts) X(counts) X(sites) X(rows) X(cells) X(groups) X(packets) X(contacts) \
    X(body_contacts) X(shares) X(nodes) X(sources) X(velocities) X(travels) X(amounts) X(fills) \
    X(wettings) X(films)
// clang-format on
#define NUMBER_SOLID_ARRAY(name) SOLID_ARRAY_##name,
typedef enum { SOLID_ARRAYS(NUMBER_SOLID_ARRAY) SOLID_ARRAY_COUNT } SolidArray;

typedef struct SparseGrid {
    GridDevice *device;
    const Model *model;
    LiquidGrid view;
    Edits edits; /* on the device */
    BrickMap map;
    size_t row_capacity;
    int32_t contact_slots;
    bool has_halves;
    int32_t tile_offsets[DEPOSITS]; /* or -1 */
    Buffer bricks, indices, stale, colliders, bodies, taps, tapped;
    Buffer open_walls[SIDE_WALLS], damping;
    char *tallies; /* as last fetched */
    void *staging; /* room for the ColliderLinks or the PressureTaps */
    size_t staging_bytes;
    BodyMotion *motions;                    /* by body */
    Buffer solid_arrays[SOLID_ARRAY_COUNT]; /* of the view's SolidGrid */
    int solid_parts, solid_groups, solid_nodes;
} SparseGrid;

/* Gives each deposit that a scene may use a channel of a tile, or -1. Returns how many there are.
 */
int deposit_channels(const Model *model, int channels[DEPOSITS]);

/* For the rows, and for the bricks near shapes. Short steps keep about as much near shapes. */
double grid_likely_bytes(const Model *model, const Occupation *occupation);
enum { CONTACT_BRICK_BYTES = BRICK_ROWS * sizeof(ContactRow) };

/* `shift` is of node 0 from the first node of its block. A channel of a tile has `tile_floats`.
 * NULL if memory runs out. */
SparseGrid *grid_create(GridDevice *device, const Model *model, const int32_t shift[3],
                        int tile_floats);
void grid_destroy(SparseGrid *grid);

/* Lets the stages see the model as it is now. */
void grid_mirror(SparseGrid *grid);

/* ---- In the order of a step. Those that return bool give false if memory runs out. ---- */

typedef struct {
    int substeps;
    float lead, fullness;
    float gravity[3];
} StepPlan;

/* Makes rows for the blocks, and finds the cut cells where the colliders now stand. */
bool grid_lay_out(SparseGrid *grid, const Occupancy *blocks, size_t count);

void grid_begin_step(SparseGrid *grid, const StepPlan *plan);

/* Starts the rows' sums as those of the blocks' tiles, or as zeros if they have none. */
void grid_assemble(SparseGrid *grid);

/* The points, in cells, at which the sub-steps read the pressure. */
bool grid_set_taps(SparseGrid *grid, const double (*points)[3], size_t count);

/* Gives the bodies their velocities for the coming sub-step, or for grid_prepare(). `couplings` is
 * NULL for that. */
void grid_move_bodies(SparseGrid *grid, const Body *bodies, const BodyCoupling *couplings);

/* From P2G's sums to the first sub-step. Gives each body its coupling, and each gauge the impulse
 * that the walls have taken. */
void grid_prepare(SparseGrid *grid, BodyCoupling *couplings, Reaction *impulses);

/* Gives each gauge its load. `damping` is the share of all motion that it takes out. */
void grid_take_substep(SparseGrid *grid, int substep, const float gravity[3], float damping,
                       const BodyCoupling *couplings, Reaction *loads);

/* By sub-step, and then by tap. */
void grid_read_taps(SparseGrid *grid, float *pressures);

/* Those that limit the next step. They are not finite if the step has diverged. */
typedef struct {
    float liquid, solid;
} Speeds;

Speeds grid_end_substeps(SparseGrid *grid);

/* Readies what G2P reads. The bodies' twists are by now their moves to the middle of the next step,
 * and `sweep` the most that any surface moves. */
void grid_finish(SparseGrid *grid, int next_substeps, float next_lead, float sweep);

/* After G2P: gives each gauge the impulse of the particles that it stopped. */
void grid_take_impulses(SparseGrid *grid, Reaction *impulses);

#endif

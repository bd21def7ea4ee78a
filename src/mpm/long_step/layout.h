/* The grid of a long step, as its stages and the back ends see it. docs/method.md has the
 * equations. Lengths are in cells, times in sub-steps, and masses in cells full of the first
 * material.
 *
 * The grid is a sparse list of rows: 8 nodes along x, with an array of 8 for each field (AoSoA).
 * Velocity lives on the nodes. Pressure lives in the cells between them, each of which is stored
 * with its lowest corner. A cell that a thin wall splits has a second half, in arrays of its own.
 *
 * Rows exist only near particles. Row 0 stands for all the others: it is open and empty, and no
 * stage writes to it. A brick is a cube of 8 x 8 rows, of which some exist. */
#ifndef PBMPM_MPM_LONG_STEP_LAYOUT_H
#define PBMPM_MPM_LONG_STEP_LAYOUT_H

#include "base/exact_sum.h"
#include "boundary/cut_cells.h"
#include "mpm/long_step/open_water.h"
#include "mpm/solids/layout.h"
#include "solver/model.h"
#include "solver/view.h"

enum { ROW_NODES = 8, BRICK_ROWS = ROW_NODES * ROW_NODES, CORNERS = 8, HALVES = 2 };

// NOLINTBEGIN(bugprone-macro-parentheses): the argument names a variable
#define FOR_CORNERS(k) \
    UNROLLED           \
    for (int k = 0; k < CORNERS; k++)
// NOLINTEND(bugprone-macro-parentheses)

typedef float Row[ROW_NODES];
typedef int32_t IntegerRow[ROW_NODES];

/* A stage runs on the rows that have one of the flags that it asks for. */
enum {
    ROW_EXISTS = 1 << 0,
    ROW_ON_WALL = 1 << 1, /* and one bit for each further face: it has nodes on that wall */
    ROW_ON_ANY_WALL = 63 * ROW_ON_WALL,
    ROW_BESIDE_WALL = 1 << 7, /* and one for each further axis: nodes a cell inside a closed wall */
    ROW_BESIDE_ANY_WALL = 7 * ROW_BESIDE_WALL,
    ROW_NEAR = 1 << 10,         /* within reach of a collider, a drain or a nozzle */
    ROW_CUT = 1 << 11,          /* some node is not wholly open, or is near a thin wall */
    ROW_THIN = 1 << 12,         /* near a thin wall */
    ROW_MOVING = 1 << 13,       /* near a collider that moves */
    ROW_FREE = 1 << 14,         /* near a free body */
    ROW_GAUGED = 1 << 15,       /* near a collider whose load is wanted */
    ROW_SPLIT = 1 << 16,        /* has a split cell */
    ROW_BESIDE_SPLIT = 1 << 17, /* has a corner of one */
    ROW_RIM = 1 << 18,          /* has a cell on the rim of a body's contact patch */
    ROW_WET = 1 << 19,          /* has a node with mass, or a corner of an active cell */
    ROW_ACTIVE_CELLS = 1 << 20,
    ROW_OVERHANG = 1 << 21,
    ROW_ARRIVING = 1 << 22, /* has a cell where liquid is only now reaching a wall */
    ROW_SOLID = 1 << 23,    /* has a cell with a solid at a corner */
};

typedef struct {
    int32_t neighbours[DIRECTIONS];
    int32_t first_node[3];
    int32_t contacts; /* its ContactRow, which is 0 in open space */
    int32_t brick;
} RowLinks;

/* What each sub-step reads and writes of the nodes. */
typedef struct {
    Row velocity[3]; /* u; from P2G, the momentum */
    Row flux[3];     /* o u, plus the colliders' and solids' shares of their velocities */
    Row travel[3];   /* the sum of u over the sub-steps, and at the end the move A */
    Row mobility;    /* o / M; 0 where the node is not active, or is held by a nozzle */
} MotionRow;

typedef struct {
    Row mass, volume; /* M, and the volume fraction V */
    Row inverse_mass; /* 0 unless it is active: with mass, and not closed by a collider */
    Row active;       /* 1 or 0 */
    Row wall_share;   /* a: 1, halved for each wall that it is on */
    Row open;         /* o, in this step */
    Row fill;         /* F = V + 1 - o */
    Row density;      /* M / V, only at the end, where liquids separate */
    Row excess;       /* eta */
    Row start[3];     /* a nozzle's jet; then u at the start; then that times the FLIP share */
    Row held;         /* the supply of the nozzle that holds it, or 0 */
    Row submerged;    /* 1 or 0 */
    Row wall_drag[3]; /* the share of its sliding that the wall across each axis takes */
    Row cell_volume, cell_strain, cell_viscosity; /* P2G's sums over the cells around it */
    IntegerRow sees;        /* its neighbours in the tank that no thin wall hides */
    IntegerRow near_air[2]; /* it is air; it or a neighbour is */
    IntegerRow vented;      /* it may leave a wall */
} NodeRow;

/* Only with surface tension. */
typedef struct {
    Row tension[3]; /* its force */
} ForceRow;

/* Only with solids: the sums over their bodies. Starts each step as zeros. */
typedef struct {
    Row fill;          /* S: their volume fraction */
    Row share;         /* sigma: what they take of the node, which is S unless they close it */
    Row compliance;    /* of sigma^2 / M */
    Row flux[3];       /* of sigma v */
    Row has_film;      /* 1 or 0: a solid touches something here, and leaves the liquid no room */
    Row film_pressure; /* 0 where there is no film */
    Row film_weight[HALVES]; /* of a cell: 1 over its corners with a film, or 0 if some are open */
    Row film_resistance[HALVES], film_outflow[HALVES]; /* the second is the step's mean so far */
} SolidRow;

/* What each sub-step reads and writes of the cells. A particle's strain counts here times its bulk
 * modulus, relative to the first material's, so that it is the same on both sides of an interface.
 */
typedef struct {
    Row pressure;  /* P */
    Row strain;    /* e */
    Row filtered;  /* z */
    Row stiffness; /* kappa; 0 if the cell is not active */
    Row gain;      /* the strain of a unit of outflow */
    Row source;    /* s */
    Row advection; /* Q */
    Row least_pressure;
    Row mean_pressure; /* a sum until the end */
} AcousticRow;

typedef struct {
    Row volume;           /* of its liquid, by trilinear weights */
    Row air;              /* b */
    Row sound, viscosity; /* c^2 relative to the first material's, and nu; only in a mixture */
    Row active;           /* 1 or 0 */
    Row density;          /* the mass of its corners, over their room */
    Row change;           /* e when the sub-steps begin; at the end, its change */
    Row gap;              /* the strain that would close it against a wall; NO_GAP if it presses */
    Row suction;          /* its least pressure, once that gap has closed */
    IntegerRow overhang, vented;
} CellRow;

#define NO_GAP (-1e9F)

/* Only for a viscous liquid. */
typedef struct {
    Row stress[DEVIATOR_SIZE];    /* T */
    Row change[DEVIATOR_SIZE];    /* T when the sub-steps begin; at the end, its change */
    Row force[DEVIATOR_SIZE];     /* what its corners feel */
    Row mass;                     /* 0 unless it is active, and has no closed corner */
    Row decay;                    /* of T in a sub-step; log K if some liquid is not Newtonian */
    Row flow_index, yield_stress; /* n and tau0, only then */
} ShearRow;

/* Only in bricks near shapes. */
typedef struct {
    /* Each sub-step reads these, so they lie together. All but the first are set in each step. */
    Row normal[3];
    Row drag;        /* the share of the sliding that the colliders take in a sub-step */
    Row grip;        /* the most that friction takes, over the pressures around */
    Row velocity[3]; /* of the colliders */

    /* These last until something near moves or is cut. */
    Row distance, clearance, open, hidden, first_share, gaps[3]; /* as in CutNode */
    Row friction, roughness;                                     /* of the nearest collider */
    IntegerRow has_wall_law, keeps_steps;
    IntegerRow owners[2], nozzle, sees[SIDES];

    /* The rest is set in each step. */
    IntegerRow split;             /* the corners of the cell's second half, and GAP_BIT */
    IntegerRow second_corners;    /* which corner the node is of second halves, and GAP_BIT */
    IntegerRow cells_seen[SIDES]; /* of the 8 cells around the node: 8 bits for each half */
    IntegerRow rim;               /* the collider whose contact patch the cell borders */
    IntegerRow coupled;           /* a bit for each owner that is a free body and moves the cell */
    Row carried;                  /* the mass of the liquid that a thin wall hides from the node */
    Row centripetal;              /* the colliders' acceleration as they turn, along the normal */
    uint32_t flags, padding[ROW_NODES - 1];
} ContactRow;

/* Of the 8 cells around a node, numbered by their offsets from the lowest: the first halves of all.
 */
enum { FIRST_HALVES = 0xff };

/* It is set in a split cell, and at its corners, if liquid can pass between the halves. */
enum { GAP_BIT = CORNERS };

typedef struct {
    uint64_t rows; /* a bit for each that exists, along y first */
    int32_t first_row;
    int32_t first_node[3];
    int32_t neighbours[DIRECTIONS]; /* or -1 */
    int32_t contacts;               /* the first of its 64 ContactRows, or 0 */
    NodeBox stale;                  /* the nodes whose cut cells are to be found, if any are */
    const float *tile;              /* what the particles of its block left in P2G, or NULL */
    Nearby nearby;
    bool near_body;
} Brick;

/* ---- Transfers ---- */

/* What P2G sums on nodes, with quadratic weights. */
typedef enum {
    DEPOSIT_MOMENTUM,
    DEPOSIT_MASS = DEPOSIT_MOMENTUM + 3,
    DEPOSIT_FORCE,
    DEPOSIT_VOLUME = DEPOSIT_FORCE + 3,
    NODE_DEPOSITS,
} NodeDeposit;

/* What it sums in each half of the cells, with trilinear weights, times the liquid's volume. */
typedef enum {
    DEPOSIT_LIQUID,
    DEPOSIT_STRAIN,
    DEPOSIT_AIR,
    DEPOSIT_STRESS,
    DEPOSIT_SOUND = DEPOSIT_STRESS + DEVIATOR_SIZE,
    DEPOSIT_VISCOSITY,
    DEPOSIT_FLOW_INDEX,
    DEPOSIT_YIELD_STRESS,
    CELL_DEPOSITS,
} CellDeposit;

/* What G2P reads. All are 0 where the node or cell is not active. */
typedef enum {
    READ_VELOCITY,
    READ_TRAVEL = READ_VELOCITY + 3,
    READ_START = READ_TRAVEL + 3,
    READ_EXCESS = READ_START + 3,
    READ_NODE_ACTIVE,
    READ_DENSITY,
    READ_FILL,
    NODE_READINGS,
} NodeReading;

typedef enum {
    READ_CELL_ACTIVE,
    READ_STRAIN,
    READ_STRAIN_CHANGE,
    READ_AIR,
    READ_PRESSURE,
    READ_STRESS,
    READ_STRESS_CHANGE = READ_STRESS + DEVIATOR_SIZE,
    CELL_READINGS = READ_STRESS_CHANGE + DEVIATOR_SIZE,
} CellReading;

enum { DEPOSITS = NODE_DEPOSITS + HALVES * CELL_DEPOSITS };
enum { READINGS = NODE_READINGS + HALVES * CELL_READINGS };

PORTABLE static inline int cell_deposit(int half, int deposit) {
    return NODE_DEPOSITS + half * CELL_DEPOSITS + deposit;
}

PORTABLE static inline int cell_reading(int half, int reading) {
    return NODE_READINGS + half * CELL_READINGS + reading;
}

/* One field of all the rows. */
typedef struct {
    float *first; /* NULL if this step has no use for it */
    int32_t row_floats;
    int32_t tile_offset; /* in floats, among a block's tiles of the deposits or of the readings */
} Channel;

PORTABLE static inline float *channel_row(const Channel *channel, int32_t row) {
    return channel->first + (ptrdiff_t)row * channel->row_floats;
}

/* A block of particles leaves its sums on a tile of the nodes from one below its own to one above.
 */
enum {
    TILE_SIDE = ROW_NODES + 2,
    TILE_PLANE = TILE_SIDE * TILE_SIDE,
    TILE_NODES = TILE_SIDE * TILE_PLANE,
};

/* ---- Sums over the grid ---- */

typedef enum { PEAK_SPEED, PEAK_VENTING, PEAK_THIN, PEAK_SOLID_SPEED, PEAK_COUNT } Peak;

/* For each gauge. Moments are about node (0, 0, 0), but for those of L, which are about the pivot.
 */
typedef enum {
    SUM_LOAD,
    SUM_RIM_PRESSURE = SUM_LOAD + FREEDOMS,
    SUM_PATCH, /* L of the dry cells under a free body */
    SUM_RIM_CELLS = SUM_PATCH + FREEDOMS,
    SUM_RIM_STIFFNESS,
    SUM_RIM_COUPLING,                             /* stiffness times L */
    SUM_SOUND_MASS = SUM_RIM_COUPLING + FREEDOMS, /* m* and then I*, for the cells' stiffness */
    SUM_DRAG_MASS = SUM_SOUND_MASS + 2,           /* the same for drag */
    SUM_WALL_LIFT = SUM_DRAG_MASS + 2, /* of what it covers of the walls' nodes, at unit density */
    SUM_WALL_MASS = SUM_WALL_LIFT + FREEDOMS, /* of the liquid beside it there */
    SUM_WALL_ROOM,                            /* for that liquid */
    GAUGE_SUMS,
} GaugeSum;

/* Threads spread their terms over copies of this, each followed by the gauges' ExactSums. */
typedef struct {
    unsigned long long peaks[PEAK_COUNT];
} Tally;

/* ---- The whole ---- */

/* A collider where it stands for this step. */
typedef struct {
    int32_t gauge, body; /* or -1 */
    bool is_free;
    double pivot[3], shift[3];
} ColliderLink;

typedef struct {
    float velocity[3], spin[3]; /* about the pivot */
    float rim_outflow;          /* of each cell on the rim of its contact patch */
    float softness;             /* the factor on the stiffness of the cells that it moves */
} BodyMotion;

/* A point at which the pressure is read in every sub-step. */
typedef struct {
    int32_t row, lane;
    float offset[3];
} PressureTap;

/* The one argument of every stage. Its pointers are to the back end's memory. */
typedef struct LiquidGrid {
    const Model *model;
    int32_t row_count, brick_count;
    int32_t
        half_offset; /* from a row of cells to that of their second halves; 0 if there are none */
    Brick *bricks;
    uint32_t *flags;
    RowLinks *links;
    MotionRow *motion;
    NodeRow *nodes;
    ForceRow *forces;
    SolidRow *solid_rows;
    AcousticRow *acoustics;
    CellRow *cells;
    ShearRow *shear;
    ContactRow *contacts;
    Channel deposits[DEPOSITS], readings[READINGS];
    SolidGrid solids;

    const int32_t *stale_bricks;
    CutNode *patches; /* room for each thread, or thread block, to find a brick's cut cells */
    int32_t patch_count;
    const ColliderLink *colliders;
    const BodyMotion *bodies;
    const PressureTap *taps;
    float *tapped; /* by sub-step, and then by tap */
    int32_t tap_count;
    char *tallies;
    size_t tally_bytes;
    int32_t copies;

    AcousticConstants constants;
    int32_t size[3]; /* of the tank */
    bool closed[FACE_COUNT], planar[3];
    BoundaryCondition walls[FACE_COUNT];
    int32_t wall_gauges[FACE_COUNT];
    bool porous[FACE_COUNT]; /* a closed wall that is open to water */
    OpenWall open_walls[SIDE_WALLS];
    DampingMap absorption;

    int substeps, next_substeps; /* K and K' */
    int substep, axis;           /* of the stage in hand */
    float lead, next_lead;       /* by which positions are ahead of velocities, before and after */
    float fullness;              /* zeta: the step's length over the longest that the flow allows */
    float sweep;                 /* how far any surface moves while the particles do */
    float correction;            /* the share of a volume error that a sub-step takes out */
    float memory;                /* the share of the filtered strain rate that a sub-step keeps */
    float damping;               /* the share of all motion that a sub-step takes out */
    float gravity[3], gravity_size;
} LiquidGrid;

enum {
    PATCH_SIDE = ROW_NODES + 2 * CUT_CELL_MARGIN,
    PATCH_NODES = PATCH_SIDE * PATCH_SIDE * PATCH_SIDE,
};

PORTABLE static inline int grid_halves(const LiquidGrid *grid) {
    return grid->half_offset ? HALVES : 1;
}

/* The row at (y, z) in a brick, or 0. */
PORTABLE static inline int32_t brick_row(const Brick *brick, int y, int z) {
    uint64_t bit = (uint64_t)1 << (y + ROW_NODES * z);
    return brick->rows & bit ? brick->first_row + count_bits(brick->rows & (bit - 1)) : 0;
}

/* The rows that a brick's tile touches: three for each of its lines along x. */
typedef struct {
    int32_t rows[TILE_PLANE][3];
} RowsAround;

/* A thread block shares the work. */
PORTABLE static inline void find_rows_around(const Brick *bricks, const Brick *brick,
                                             RowsAround *around) {
    FOR_SHARED_RUN(line, 0, 3 * TILE_SIDE, 1) {
        int i = (int)line % 3, z = (int)line / 3 - 1;
        UNROLLED
        for (int j = -1; j <= 1; j++) {
            int32_t index = brick->neighbours[direction_of(i - 1, j, z >> 3)];
            const Brick *other = index < 0 ? brick : &bricks[index];
            int first = j < 0 ? ROW_NODES - 1 : 0, place = first + ROW_NODES * (z & 7);
            uint64_t rows = index < 0 ? 0 : other->rows;
            int32_t next = other->first_row + count_bits(rows & (((uint64_t)1 << place) - 1));
            for (int n = 0; n < (j == 0 ? ROW_NODES : 1); n++) {
                int32_t exists = (int32_t)(rows >> (place + n) & 1);
                around->rows[TILE_SIDE * (z + 1) + 1 + j * ROW_NODES + first + n][i] =
                    exists * next;
                next += exists;
            }
        }
    }
}

PORTABLE static inline Vicinity brick_vicinity(const Brick *brick, const ContactRow *contacts) {
    Vicinity vicinity = {brick->nearby.colliders.count > 0 ? &brick->nearby : NULL,
                         contacts[brick->contacts].clearance,
                         sizeof(ContactRow) / sizeof(float),
                         {brick->first_node[0], brick->first_node[1], brick->first_node[2]}};
    return vicinity;
}

PORTABLE static inline Tally *own_tally(const LiquidGrid *grid) {
    return (Tally *)(grid->tallies + (size_t)thread_copy(grid->copies) * grid->tally_bytes);
}

PORTABLE static inline ExactSum *own_sums(const LiquidGrid *grid, int gauge) {
    return (ExactSum *)(own_tally(grid) + 1) + (size_t)gauge * GAUGE_SUMS;
}

#endif

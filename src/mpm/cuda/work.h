/* What the host and the kernels of the cuda back end both know: the layout of the GPU's memory, and
 * the list of kernels. docs/gpu.md gives the design. */
#ifndef PBMPM_MPM_CUDA_WORK_H
#define PBMPM_MPM_CUDA_WORK_H

#include <vector_types.h>

#include "base/exact_sum.h"
#include "boundary/coupling.h"
#include "mpm/long_step/bricks.h"
#include "mpm/long_step/stages.h"
#include "solver/capture.h"
#include "solver/queries.h"

enum {
    BLOCK_THREADS = 256, /* threads to a block */
    BLOCK_SIDE = ROW_NODES,
    BLOCK_CELLS = BLOCK_SIDE * BLOCK_SIDE * BLOCK_SIDE,
    NO_BLOCK = -1,
};

/* P2G takes this many particles at a time: a layer of cells at a little over 8 to a cell, which is
 * as many as fit in the shared memory of the oldest GPU. */
enum {
    STAGED_PARTICLES = 576,
    STAGING_PITCH = STAGED_PARTICLES + 2,
    STAGING_BYTES = (4 * STAGING_PITCH + TILE_NODES) * sizeof(float4),
};

/* The arrays over a block's tile. P2G leaves its own particles' sums in the first ten. */
enum {
    SUM_MOMENTUM,
    SUM_MASS = SUM_MOMENTUM + 3,
    SUM_COMPRESSION, /* m min(e, 0) of the liquid; for a frame, volume times pressure */
    SUM_VOLUME,
    SUM_LIQUID_MASS,
    SUM_LAYER, /* the volume in one layer of surface tension */

    /* Only short steps have the rest. These two are the liquid's m s and m nu. */
    SUM_PRESSURE,
    SUM_VISCOSITY,

    /* Over all blocks: the NodeFields that do not fit in shared memory. */
    TOTAL_VOLUME,
    TOTAL_LIQUID_MASS,
    TOTAL_PRESSURE,
    TOTAL_VISCOSITY,
    MEAN_COMPRESSION,
    NODE_OUTFLOW,
    NODE_EXCESS,
    TILE_CHANNELS,
};

/* A long step's P2G makes this many deposits on nodes at a time, and as many in cells. */
enum { GROUP_DEPOSITS = 4, DEPOSIT_GROUPS = (CELL_DEPOSITS + GROUP_DEPOSITS - 1) / GROUP_DEPOSITS };

/* Its G2P may copy tiles of these readings, which are all but those of second halves. */
enum { TILED_READINGS = NODE_READINGS + CELL_READINGS };

/* A node's contacts, in the order in which they act. */
typedef struct ContactLink {
    Contact contact;
    struct ContactLink *next;
    Touch *touches; /* room for MOST_TOUCHES; NULL unless it is with a free body */
    int touch_count;
} ContactLink;

typedef struct {
    int32_t position[3];
    uint32_t first, count; /* its particles' places in the order */
    int32_t neighbours[DIRECTIONS];

    /* By row of the tile, a bit for each node that its particles touch, or that a wall ties to one.
     * No other is worked out. */
    uint16_t needed[TILE_PLANE];

    /* Its arrays are in the pool. They and `contacts` are NULL if no collider or nozzle is near. */
    Surroundings around;
    ContactLink **contacts; /* by node */
    bool survey_is_due;
} Block;

/* Finds blocks by position. Open addressing, with 0 for a free slot. */
typedef struct {
    unsigned long long *keys;
    int32_t *blocks;
} BlockTable;

/* A particle's bucket is its block's slot times BLOCK_CELLS plus its cell, or one of these. */
#define BUCKET_GONE 0xffffffffU
#define BUCKET_UNPLACED 0xfffffffeU
#define BUCKET_UNLISTED 0xfffffffdU
enum { MOST_BLOCKS = 1 << 21 };

/* Threads spread their terms over this many copies of an exact sum. */
enum { SUM_COPIES = 16 };

/* What kernels count. All but the last are zeroed before each use. */
typedef struct {
    uint32_t blocks, placed, departures, reports, diverged;
    int32_t below[3], above[3]; /* of the blocks: the most of INT32_MAX - position, and position */
    unsigned long long pool_used;
} Counters;

typedef struct {
    uint32_t id, material;
    float volume;
    int outlet;
} Departure;

/* One block's part of a result. The host adds them in order of key. */
typedef struct {
    unsigned long long key;
    union {
        Answer answer;
        Totals totals;
        struct {
            uint32_t first, count, listed; /* the last is how many earlier reports have */
        } span;
    };
} Report;

/* The one argument of every kernel. */
typedef struct {
    const Model *model;
    Counters *counters;

    /* Element e of particle i is particles[e * capacity + i]. The node's three follow `elements`.
     * The last pass of a step moves them all to `spare`, which is otherwise scratch. */
    float *particles, *spare;
    size_t capacity;
    int elements;
    uint32_t stored; /* with those that have gone */
    uint32_t count;  /* without */

    uint32_t *order;           /* the particles by block, cell and id */
    uint16_t *cells;           /* in that order */
    uint32_t *buckets, *ranks; /* by particle; the rank is in the bucket, or else the outlet */

    int32_t shift[3]; /* of node 0 from the corner of block 0 */
    uint32_t block_count, block_capacity, slot_count;
    Block *blocks, *next_blocks;
    BlockTable table, next_table;
    uint32_t *slots;       /* of the next blocks */
    uint32_t *populations; /* by bucket; zero between sorts */
    uint32_t *cell_starts; /* by block, BLOCK_CELLS + 1 places in the order */
    float *tiles;          /* by block, `tile_channels` arrays */
    int tile_channels;
    int first_deposit; /* the channel where a long step's start; otherwise 0 */
    float4 *nodes;     /* by block, a tile of displacements, with outflows or at last fills */

    bool has_geometry; /* any collider, drain or nozzle */
    bool survey_all;
    CutNode *patches; /* SURVEY_NODES for each thread block that surveys */
    char *pool;
    size_t pool_size;
    ExactSum *reactions, *loads; /* by copy, and then by gauge or body */
    float *windows;              /* one for each thread block that pulls surfaces */

    /* The grid's, while it is laid out for these blocks; otherwise NULL. */
    const Brick *bricks;
    const ContactRow *contacts;

    float gravity[3];
    int iteration, layer;
    int half;         /* of the cells, that a long step's P2G is filling */
    bool reads_tiles; /* its G2P does, where no node is hidden */

    /* For reading and writing particles. */
    Report *reports;
    NodeBox region;
    Query query;
    Capture capture;
    Particle *parcel;
    uint32_t parcel_first, parcel_count;
} Work;

enum {
    REACTION_SUMS = sizeof(Reaction) / sizeof(double),
    LOAD_SUMS = sizeof(Load) / sizeof(double)
};

/* A crowded kernel keeps to few enough registers that so many thread blocks fit on one processor.
 */
#ifdef __cplusplus
#define CROWDED_KERNEL(name, thread_blocks)                                    \
    extern "C" __global__ void __launch_bounds__(BLOCK_THREADS, thread_blocks) \
        cuda_##name(const __grid_constant__ Work work)
#define DECLARE_KERNEL(name) \
    extern "C" __global__ void cuda_##name(const __grid_constant__ Work work)
#define TRANSFER_KERNEL(name, thread_blocks)                                   \
    extern "C" __global__ void __launch_bounds__(BLOCK_THREADS, thread_blocks) \
        cuda_##name(const __grid_constant__ Work work, const __grid_constant__ LiquidGrid grid)
#define STAGE_KERNEL(name)                                      \
    extern "C" __global__ void __launch_bounds__(BLOCK_THREADS) \
        cuda_##name(const __grid_constant__ LiquidGrid liquid_grid, int count)
#else
#define TRANSFER_KERNEL(name, thread_blocks) void cuda_##name(Work work, LiquidGrid grid)
#define STAGE_KERNEL(name) void cuda_##name(LiquidGrid liquid_grid, int count)
#define CROWDED_KERNEL(name, thread_blocks) DECLARE_KERNEL(name)
#define DECLARE_KERNEL(name) void cuda_##name(Work work)
#endif
#define KERNEL(name) CROWDED_KERNEL(name, 0)

/* A thread for each particle. */
DECLARE_KERNEL(unpack_particles);
DECLARE_KERNEL(pack_particles);
DECLARE_KERNEL(enlist_particles);
DECLARE_KERNEL(list_departures);
DECLARE_KERNEL(list_ids);
DECLARE_KERNEL(order_particles);

/* A thread for each block. */
DECLARE_KERNEL(begin_surveys);

/* A thread block for each block, with STAGING_BYTES of shared memory. */
DECLARE_KERNEL(begin_liquids);
DECLARE_KERNEL(begin_materials);
DECLARE_KERNEL(refine_liquids);
DECLARE_KERNEL(refine_materials);
DECLARE_KERNEL(spread_layer);
DECLARE_KERNEL(spread_for_boundaries);
DECLARE_KERNEL(spread_pressure);

/* A thread block for each block, or for those that take particles one by one, several. */
DECLARE_KERNEL(open_blocks);
DECLARE_KERNEL(survey_nodes);
DECLARE_KERNEL(fold_layer);
DECLARE_KERNEL(pull_surfaces);
DECLARE_KERNEL(find_touches);
DECLARE_KERNEL(load_bodies);
DECLARE_KERNEL(update_grid);
DECLARE_KERNEL(advance_liquids);
DECLARE_KERNEL(advance_materials);
DECLARE_KERNEL(place_among_boundaries);
DECLARE_KERNEL(report_spans);
DECLARE_KERNEL(list_spans);
DECLARE_KERNEL(capture_frame);
DECLARE_KERNEL(answer_query);
DECLARE_KERNEL(note_occupancies);

/* A long step's transfers, launched as those of a short one are, and its stages. */
TRANSFER_KERNEL(deposit_motion, 2);
TRANSFER_KERNEL(deposit_forces, 2);
TRANSFER_KERNEL(deposit_mixture, 2);
TRANSFER_KERNEL(hand_out_solids, 0);
TRANSFER_KERNEL(read_tiles, 2);
TRANSFER_KERNEL(read_rows, 1);
TRANSFER_KERNEL(walk_among_shapes, 2);

#define DECLARE_STAGE_KERNEL(name, flags) STAGE_KERNEL(name);
GRID_STAGES(DECLARE_STAGE_KERNEL)
#undef DECLARE_STAGE_KERNEL

#endif

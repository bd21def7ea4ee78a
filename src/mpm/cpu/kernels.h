/* The passes over one block, built once for each instruction set.
 *
 * A step of N iterations is N + 1 passes with a barrier after each. A pass writes only to its own
 * block, and reads only what its neighbours wrote in earlier passes, in a fixed order. So no result
 * depends on which thread takes which block, or when. */
#ifndef PBMPM_MPM_CPU_KERNELS_H
#define PBMPM_MPM_CPU_KERNELS_H

#include <stdlib.h>

#include "mpm/cpu/migration.h"
#include "mpm/cpu/stopwatch.h"
#include "solver/instruction_set.h"

typedef enum {
    PASS_FIRST,  /* constrain, P2G */
    PASS_MIDDLE, /* update the grid, G2P, constrain, P2G */
    PASS_LAST,   /* update the grid, G2P, integrate, send off the movers */
    PASS_KINDS,
} PassKind;

/* What P2G leaves on a block's nodes, by the node's step along x from the particle's cell. Keeping
 * those apart makes every access a whole, aligned row of cells. */
typedef float RowSums[3][TILE_SIDE][TILE_SIDE][BLOCK_SIDE]; /* [step][node z][node y][cell x] */

/* What one thread keeps to itself. */
typedef struct {
    _Alignas(CACHE_LINE) RowSums row_sums[SUM_CHANNELS];                   /* zero between blocks */
    _Alignas(CACHE_LINE) float strip_sums[SUM_CHANNELS * 27 * MOST_LANES]; /* between batches */
    _Alignas(CACHE_LINE) float nodes[SUM_CHANNELS + 3][TILE_FLOATS];       /* see simd/grid.h */
    CutNode *survey_space;          /* NULL unless short steps meet shapes */
    float *window_space;            /* for a window around a tile; NULL without surface tension */
    float (*readings)[TILE_FLOATS]; /* in a long step, a tile of each of the READINGS */
    void *sort_space;
    size_t sort_bytes;
    Transit transit;
    Stopwatch watch;
    double sampled_seconds[PASS_KINDS][STAGE_COUNT];
} Worker;

/* Returns false if memory runs out. */
static inline bool worker_make_sort_space(Worker *worker, size_t bytes) {
    if (bytes <= worker->sort_bytes) return true;
    free(worker->sort_space);
    worker->sort_space = malloc(2 * bytes);
    worker->sort_bytes = worker->sort_space ? 2 * bytes : 0;
    return worker->sort_space != NULL;
}

typedef struct {
    const BlockMap *map;
    const float *gravity;
    int index;             /* from 0 to the iteration count */
    const Block *upcoming; /* one that the thread is likely to take soon, or NULL */
} Pass;

typedef struct {
    const char *instruction_set;
    int lanes;
    void (*passes[PASS_KINDS])(const Pass *pass, Worker *worker, Block *block);
    bool (*find_touches)(const Pass *pass, Worker *worker, Block *block);
    void (*tension_passes[2])(const BlockMap *map, Worker *worker, Block *block);

    /* A long step's. */
    void (*deposit)(const BlockMap *map, const LiquidGrid *grid, size_t block);
    void (*advance)(const BlockMap *map, const LiquidGrid *grid, Worker *worker, size_t block);

    bool (*sort)(const BlockMap *map, Worker *worker, Block *block, size_t arrivals);
    void (*spread_pressure)(const BlockMap *map, Worker *worker, Block *block);
    void (*observe)(const BlockMap *map, Worker *worker, Block *block, const Capture *capture,
                    Totals *totals);
} Kernels;

DECLARE_FOR_EACH_SET(Kernels, kernels);

/* Those of instruction_set_choose(), or NULL. */
const Kernels *kernels_choose(const pbmpm_log *log);

#endif

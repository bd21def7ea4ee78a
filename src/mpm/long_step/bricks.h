/* Which rows of the grid exist in a step, and which shapes are near them. It is worked out on the
 * processor for every back end, a brick at a time. */
#ifndef PBMPM_MPM_LONG_STEP_BRICKS_H
#define PBMPM_MPM_LONG_STEP_BRICKS_H

#include "mpm/long_step/layout.h"

/* A block of particles: those nearest to the nodes of one brick. */
typedef struct {
    int32_t first_node[3];
    uint64_t rows[ROW_NODES]; /* by x: a bit for each row whose node there has particles */
    const float *tile;
} Occupancy;

enum { LIST_FIXED, LIST_MOVING, LIST_DRAINS, LIST_NOZZLES, LIST_EDITS, LISTS };

/* What lasts of a brick from step to step. */
typedef struct {
    uint64_t known_rows;       /* whose cut cells have been found */
    uint32_t lists[LISTS + 1]; /* where each starts among the indices, and where the last ends */
} BrickMemory;

typedef struct {
    uint64_t key; /* 0 if it is free */
    int32_t brick;
} BrickSlot;

typedef struct {
    Brick *bricks;
    BrickMemory *memories;
    size_t count, capacity, memory_capacity;
    BrickSlot *slots; /* a hash table */
    size_t slot_count;
    uint32_t *indices; /* of nearby shapes */
    size_t index_count, index_capacity;
} BrickSet;

/* Starts zeroed, but for its first three members. */
typedef struct {
    const Domain *domain;
    int32_t shift[3];     /* of node 0 from the first node of its brick */
    bool reaches_further; /* particles may be split into parts in the next cells */
    BrickSet now, before;
    int32_t row_count;     /* with row 0 */
    int32_t contact_slots; /* of 64 ContactRows each, without the slot of row 0 */
    int32_t *spare_slots, *stale;
    size_t spare_count, spare_capacity, stale_count, stale_capacity;
} BrickMap;

/* The first bricks are those of the blocks, in their order. Returns false if memory runs out. */
bool bricks_arrange(BrickMap *map, const Occupancy *blocks, size_t count);

/* Lists the bricks whose cut cells must be found, all of them if their memory has been lost, and
 * points each at its shapes in a copy of the indices. Returns false if memory runs out. */
bool bricks_list_stale(BrickMap *map, bool memory_is_lost, const uint32_t *indices,
                       const Edits *edits);

/* The brick that has a node, or NULL. */
const Brick *brick_of_node(const BrickMap *map, const int32_t node[3]);

void bricks_release(BrickMap *map);

#endif

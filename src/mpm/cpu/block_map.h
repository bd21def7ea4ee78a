/* The blocks that hold particles, sorted by z, then y, then x. That order depends on nothing but
 * where the particles are, so whatever follows it repeats after a resume. */
#ifndef PBMPM_MPM_CPU_BLOCK_MAP_H
#define PBMPM_MPM_CPU_BLOCK_MAP_H

#include "mpm/cpu/block.h"

/* It holds what one thread must know of every block between steps, so that it need not visit them.
 */
typedef struct {
    uint64_t key;
    Block *block;
    uint32_t packets; /* in use after the last step */
    bool sends_far;   /* some of its movers have no neighbour to take them */
} BlockEntry;

typedef struct {
    const Model *model;
    BlockLayout layout;
    SlabAllocator pages, tiles;
    int32_t shift[3];  /* node 0 is this many cells into the first block */
    int32_t period[3]; /* in blocks, or 0 on a closed axis */
    BlockEntry *entries;
    size_t count, capacity;
    size_t latest; /* the entry last opened, which the next particle probably wants too */
    size_t particle_count;
} BlockMap;

/* Gives the layout its pools, so the map must stay where it is. */
void block_map_init(BlockMap *map, const Model *model, BlockLayout layout);
void block_map_release(BlockMap *map);

static inline int32_t block_map_position(const BlockMap *map, int axis, int32_t node) {
    return (node + map->shift[axis]) / BLOCK_SIDE;
}

/* The block for a node, made and linked to its neighbours if it is new. NULL if memory runs out. */
Block *block_map_open(BlockMap *map, const int32_t node[3]);

void block_map_drop_empty(BlockMap *map);

/* The index of the first block at or after a position. */
size_t block_map_seek(const BlockMap *map, const int32_t position[3]);

#endif

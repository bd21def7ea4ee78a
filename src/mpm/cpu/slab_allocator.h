/* Equal pieces of memory, cut from huge pages.
 *
 * Blocks grow and shrink all the time. From a heap that would leave holes, and a pass would miss
 * the TLB on every few packets. Any thread may take and give. */
#ifndef PBMPM_MPM_CPU_SLAB_ALLOCATOR_H
#define PBMPM_MPM_CPU_SLAB_ALLOCATOR_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/portable.h"

enum { SLAB_BYTES = 2 << 20 };

typedef struct {
    char *bytes;
    int thread; /* that is to use it */
} Slab;

typedef struct {
    size_t piece_bytes;
    pthread_mutex_t lock;
    Slab *slabs;
    size_t slab_count, slab_capacity;
    float **spares; /* with room for every piece */
    size_t spare_count, spare_capacity;
} SlabAllocator;

/* A piece is a whole number of cache lines. */
void slab_init(SlabAllocator *allocator, size_t floats_in_piece);
void slab_release(SlabAllocator *allocator);

/* The pieces may hold anything. Returns false, and takes none, if memory runs out. */
bool slab_take(SlabAllocator *allocator, float **pieces, size_t count);
void slab_give(SlabAllocator *allocator, float *const *pieces, size_t count);

/* A page lies in the memory nearest to the thread that first touched it, and a scene is seeded by
 * one thread. So say which thread is to use each piece, and then let each thread touch its slabs
 * afresh while nothing else uses the allocator. Addresses and contents stay as they were. */
void slab_assign(SlabAllocator *allocator, const float *piece, int thread);
void slab_bring_near(const SlabAllocator *allocator, int thread);

#endif

/* Code that compiles for the processor and for a GPU.
 *
 * On a GPU a thread block shares the loops over a box of nodes, and waits between them. On a
 * processor the thread block is one thread, and all of this compiles to nothing. */
#ifndef PBMPM_BASE_PORTABLE_H
#define PBMPM_BASE_PORTABLE_H

enum { CACHE_LINE = 64 }; /* bytes */

#ifdef __CUDACC__

#define PORTABLE __device__

/* For a large function with many callers. nvcc would otherwise inline it without end. */
#define PORTABLE_CALL __device__ __noinline__

/* One for the whole thread block. */
#define BLOCK_SHARED __shared__

PORTABLE static inline int thread_in_block(int axis) {
    return (int)(axis == 0 ? threadIdx.x : axis == 1 ? threadIdx.y : threadIdx.z);
}

PORTABLE static inline int thread_block_side(int axis) {
    return (int)(axis == 0 ? blockDim.x : axis == 1 ? blockDim.y : blockDim.z);
}

PORTABLE static inline void thread_block_sync(void) {
    __syncthreads();
}

/* An atomic add of values from 0 to 1 whose sum is below 1024. They are rounded to multiples of
 * 2^-14, so the sum is exact and does not depend on the order of the threads. */
PORTABLE static inline void add_share(float *sum, float share) {
    atomicAdd(sum, rintf(share * 0x1p14F) * 0x1p-14F);
}

/* These four are atomic on a GPU alone. The first returns what was there, if it adds to it. */
PORTABLE static inline unsigned long long fetch_add(unsigned long long *sum,
                                                    unsigned long long term) {
    return term == 0 ? 0 : atomicAdd(sum, term);
}

PORTABLE static inline void keep_greatest(unsigned long long *greatest, unsigned long long value) {
    if (value > *greatest) atomicMax(greatest, value);
}

PORTABLE static inline void set_bits(unsigned *word, unsigned bits) {
    if (bits & ~*word) atomicOr(word, bits);
}

PORTABLE static inline void keep_extremes(int *least, int *most, int low, int high) {
    if (low <= high) atomicMin(least, low), atomicMax(most, high);
}

/* These two are atomic on a processor too. Both return what was there. */
PORTABLE static inline int exchange_atomically(int *word, int value) {
    return atomicExch(word, value);
}

PORTABLE static inline int add_atomically(int *sum, int term) {
    return atomicAdd(sum, term);
}

PORTABLE static inline int count_bits(unsigned long long bits) {
    return __popcll(bits);
}

PORTABLE static inline int lowest_set_bit(unsigned bits) {
    return __ffs((int)bits) - 1;
}

/* Which of some copies of a sum this thread adds to. A processor needs one for each thread. */
PORTABLE static inline int thread_copy(int copies) {
    return (int)(blockIdx.x % (unsigned)copies);
}

#else

#include <omp.h>

#define PORTABLE
#define PORTABLE_CALL
#define BLOCK_SHARED

static inline int thread_in_block(int axis) {
    (void)axis;
    return 0;
}

static inline int thread_block_side(int axis) {
    (void)axis;
    return 1;
}

static inline void thread_block_sync(void) {}

static inline void add_share(float *sum, float share) {
    *sum += share;
}

static inline unsigned long long fetch_add(unsigned long long *sum, unsigned long long term) {
    return (*sum += term) - term;
}

static inline void keep_greatest(unsigned long long *greatest, unsigned long long value) {
    if (value > *greatest) *greatest = value;
}

static inline void set_bits(unsigned *word, unsigned bits) {
    *word |= bits;
}

static inline void keep_extremes(int *least, int *most, int low, int high) {
    if (low < *least) *least = low;
    if (high > *most) *most = high;
}

// NOLINTBEGIN(readability-non-const-parameter): the built-in functions write through them
static inline int exchange_atomically(int *word, int value) {
    return __atomic_exchange_n(word, value, __ATOMIC_RELAXED);
}

static inline int add_atomically(int *sum, int term) {
    return __atomic_fetch_add(sum, term, __ATOMIC_RELAXED);
}
// NOLINTEND(readability-non-const-parameter)

/* The built-in is a call into libgcc, in all code that must run on any x86-64. */
static inline int count_bits(unsigned long long bits) {
    bits -= bits >> 1 & 0x5555555555555555;
    bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333);
    return (int)(((bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56);
}

static inline int lowest_set_bit(unsigned bits) {
    return __builtin_ctz(bits);
}

/* A thread that works alone may have any number, in its caller's team. */
static inline int thread_copy(int copies) {
    int thread = copies > 1 ? omp_get_thread_num() : 0;
    return thread < copies ? thread : 0;
}

#endif

PORTABLE static inline int thread_rank(void) {
    return thread_in_block(0) +
           thread_block_side(0) * (thread_in_block(1) + thread_block_side(1) * thread_in_block(2));
}

PORTABLE static inline int thread_block_size(void) {
    return thread_block_side(0) * thread_block_side(1) * thread_block_side(2);
}

#endif

/* The CUDA runtime, with every call checked. The first failure is kept, and later calls then do
 * nothing, so a caller need look only where it would use a result. */
#ifndef PBMPM_MPM_CUDA_GPU_H
#define PBMPM_MPM_CUDA_GPU_H

#include <cuda_runtime_api.h>

#include "mpm/cuda/work.h"

/* A queue of work. One thread uses it at a time. */
typedef struct {
    cudaStream_t stream;
    cudaError_t error;
} Gpu;

/* Returns whether all has gone well so far. */
static inline bool gpu_note(Gpu *gpu, cudaError_t error) {
    if (!gpu->error) gpu->error = error;
    return !gpu->error;
}

#define GPU_CALL(gpu, call) gpu_note(gpu, (gpu)->error ? (gpu)->error : (call))

/* The GPU that runs are on: the first that CUDA_VISIBLE_DEVICES leaves. Learning these makes no
 * context on it. */
typedef struct {
    cudaError_t error; /* why there is none */
    char description[300];
    int capability; /* 75 for 7.5 */
    int processors, threads;
    size_t bytes, shared_bytes; /* the second is the most for a thread block */
} GpuFacts;

const GpuFacts *gpu_facts(void);

/* Also if it cannot be used, as with a driver that is too old. */
bool gpu_is_present(void);

/* Makes the process's context on the GPU, and checks that the kernels load. */
cudaError_t gpu_try(size_t *free_bytes);

void gpu_open(Gpu *gpu);
void gpu_close(Gpu *gpu);

/* The stack that each thread needs: usually, and among unions of the deepest nesting. It is
 * set aside for as many threads as the GPU can hold. */
enum { STACK_BYTES = 4096, COMPOSITE_STACK_BYTES = 8192 };
void gpu_reserve_stacks(Gpu *gpu, size_t bytes);

/* Makes a lack of the host's memory a failure too. Returns `found`. */
static inline bool gpu_expect_memory(Gpu *gpu, bool found) {
    if (!found) gpu_note(gpu, cudaErrorMemoryAllocation);
    return found;
}

/* Each replaces the allocation that `pointer` points to, if any, by one with nothing in it. With no
 * bytes they only free, which they do even after a failure. Shared memory is the host's, and
 * kernels can write to it. */
void gpu_allocate(Gpu *gpu, void *pointer, size_t bytes);
void gpu_allocate_shared(Gpu *gpu, void *pointer, size_t bytes);

/* The same, but only if `*size` is too small. Returns whether there is that much. */
bool gpu_reserve(Gpu *gpu, void *pointer, size_t *size, size_t bytes);

/* These are queued. Ordinary memory may be changed as soon as it has been copied from. */
void gpu_copy(Gpu *gpu, void *to, const void *from, size_t bytes);
void gpu_zero(Gpu *gpu, void *bytes, size_t count);

typedef void Kernel(Work work);
void gpu_launch(Gpu *gpu, Kernel *kernel, dim3 thread_blocks, dim3 thread_block,
                size_t shared_bytes, const Work *work);

/* The same for a kernel with any arguments. */
void gpu_launch_with(Gpu *gpu, const void *kernel, dim3 thread_blocks, dim3 thread_block,
                     size_t shared_bytes, const void *const *arguments);

/* Returns whether all has gone well so far. */
bool gpu_wait(Gpu *gpu);

#endif

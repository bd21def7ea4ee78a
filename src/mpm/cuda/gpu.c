#include "mpm/cuda/gpu.h"

#include <pthread.h>
#include <stdio.h>

#include "mpm/cuda/driver.h"

static GpuFacts facts;

static void learn_facts(void) {
    struct cudaDeviceProp device;
    facts.error = cudaGetDeviceProperties(&device, 0);
    if (facts.error) return;
    snprintf(facts.description, sizeof facts.description, "sm_%d%d, %s", device.major, device.minor,
             device.name);
    facts.capability = 10 * device.major + device.minor;
    facts.bytes = device.totalGlobalMem;
    facts.shared_bytes = device.sharedMemPerBlockOptin;
    facts.processors = device.multiProcessorCount;
    facts.threads = device.multiProcessorCount * device.maxThreadsPerMultiProcessor;
}

const GpuFacts *gpu_facts(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, learn_facts);
    return &facts;
}

bool gpu_is_present(void) {
    if (gpus_are_hidden()) return false;
    cudaError_t error = gpu_facts()->error;
    if (error == cudaErrorNoDevice) return false;
    /* CUDA calls a driver insufficient also where there is none, whose version is 0. */
    int version = 0;
    return !error || gpu_driver_is_loaded() ||
           (error != cudaErrorStubLibrary && !cudaDriverGetVersion(&version) && version > 0);
}

cudaError_t gpu_try(size_t *free_bytes) {
    struct cudaFuncAttributes kernel;
    size_t total_bytes = 0;
    Gpu gpu = {.error = gpu_facts()->error};
    GPU_CALL(&gpu, cudaFuncGetAttributes(&kernel, (const void *)cuda_report_spans));
    GPU_CALL(&gpu, cudaMemGetInfo(free_bytes, &total_bytes));
    return gpu.error;
}

void gpu_open(Gpu *gpu) {
    *gpu = (Gpu){.error = gpu_facts()->error};
    GPU_CALL(gpu, cudaStreamCreateWithFlags(&gpu->stream, cudaStreamNonBlocking));
}

void gpu_close(Gpu *gpu) {
    if (gpu->stream) gpu_note(gpu, cudaStreamDestroy(gpu->stream));
    gpu->stream = NULL;
}

void gpu_reserve_stacks(Gpu *gpu, size_t bytes) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* the limit is the process's */
    size_t now = 0;
    pthread_mutex_lock(&lock);
    if (GPU_CALL(gpu, cudaDeviceGetLimit(&now, cudaLimitStackSize)) && now < bytes)
        GPU_CALL(gpu, cudaDeviceSetLimit(cudaLimitStackSize, bytes));
    pthread_mutex_unlock(&lock);
}

static void allocate(Gpu *gpu, void *pointer, size_t bytes, bool shared) {
    void *memory = NULL;
    memcpy(&memory, pointer, sizeof memory);
    if (memory) gpu_note(gpu, shared ? cudaFreeHost(memory) : cudaFree(memory));
    if (bytes == 0 ||
        !GPU_CALL(gpu, shared ? cudaMallocHost(&memory, bytes) : cudaMalloc(&memory, bytes)))
        memory = NULL;
    memcpy(pointer, &memory, sizeof memory);
}

void gpu_allocate(Gpu *gpu, void *pointer, size_t bytes) {
    allocate(gpu, pointer, bytes, false);
}

void gpu_allocate_shared(Gpu *gpu, void *pointer, size_t bytes) {
    allocate(gpu, pointer, bytes, true);
}

bool gpu_reserve(Gpu *gpu, void *pointer, size_t *size, size_t bytes) {
    if (bytes > *size) {
        *size = bytes > 2 * *size ? bytes : bytes + bytes / 4;
        gpu_allocate(gpu, pointer, *size);
    }
    return !gpu->error;
}

void gpu_copy(Gpu *gpu, void *to, const void *from, size_t bytes) {
    if (bytes > 0) GPU_CALL(gpu, cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, gpu->stream));
}

void gpu_zero(Gpu *gpu, void *bytes, size_t count) {
    if (count > 0) GPU_CALL(gpu, cudaMemsetAsync(bytes, 0, count, gpu->stream));
}

void gpu_launch(Gpu *gpu, Kernel *kernel, dim3 thread_blocks, dim3 thread_block,
                size_t shared_bytes, const Work *work) {
    gpu_launch_with(gpu, (const void *)kernel, thread_blocks, thread_block, shared_bytes,
                    (const void *[]){work});
}

void gpu_launch_with(Gpu *gpu, const void *kernel, dim3 thread_blocks, dim3 thread_block,
                     size_t shared_bytes, const void *const *arguments) {
    if (shared_bytes > 0)
        GPU_CALL(gpu, cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                           (int)shared_bytes));
    if (thread_blocks.x > 0)
        GPU_CALL(gpu, cudaLaunchKernel(kernel, thread_blocks, thread_block, (void **)arguments,
                                       shared_bytes, gpu->stream));
}

bool gpu_wait(Gpu *gpu) {
    return GPU_CALL(gpu, cudaStreamSynchronize(gpu->stream));
}

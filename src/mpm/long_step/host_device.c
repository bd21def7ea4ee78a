#include "mpm/long_step/host_device.h"

#include <sys/mman.h>

#include "solver/float_mode.h"

enum { CHUNKS_A_THREAD = 4, CHUNK_CELLS = 512 };

/* With fewer rows or items for each thread, a stage is over before they could all be woken. */
static int fewest_for_a_thread(GridStage stage) {
#define CASE_OF(name, unused) case GRID_##name:
    switch (stage) {
    case GRID_find_cut_cells:
    case GRID_group_solid_cells:
        return 1;
    case GRID_link_rows:
        GROUP_STAGES(CASE_OF)
        PACKET_STAGES(CASE_OF)
        CELL_STAGES(CASE_OF)
        return 4;
    default:
        return 128;
    }
}

/* Mapped memory costs nothing until it is touched. Its length is kept in front of it. */
enum { HEADER_BYTES = 64 };

static bool allocate(GridDevice *device, void *handle, size_t bytes) {
    (void)device;
    char *memory = NULL;
    size_t length = 0;
    memcpy(&memory, handle, sizeof memory);
    if (memory) {
        memcpy(&length, memory - HEADER_BYTES, sizeof length);
        munmap(memory - HEADER_BYTES, length);
    }
    length = bytes + HEADER_BYTES;
    char *mapped =
        bytes == 0 ? MAP_FAILED
                   : mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memory = mapped == MAP_FAILED ? NULL : mapped + HEADER_BYTES;
    memcpy(handle, &memory, sizeof memory);
    if (!memory) return bytes == 0;
    madvise(mapped, length, MADV_HUGEPAGE);
    memcpy(mapped, &length, sizeof length);
    return true;
}

static void copy(GridDevice *device, void *to, const void *from, size_t bytes) {
    (void)device;
    if (bytes > 0) memcpy(to, from, bytes);
}

static void clear(GridDevice *device, void *memory, size_t bytes) {
    (void)device;
    memset(memory, 0, bytes);
}

static void run_chunks(const HostDevice *host, const LiquidGrid *grid, GridStage stage, int first,
                       int end, int chunk, int stride) {
    uint64_t float_mode = float_mode_flush_denormals();
    for (; first < end; first += stride)
        host->loops.run[stage](grid, first, first + chunk < end ? first + chunk : end);
    float_mode_set(float_mode);
}

/* A thread has the same rows in every stage of a step, and so finds them in its own cache. Even a
 * team of one would cost a system call. */
static void run(GridDevice *device, const LiquidGrid *grid, GridStage stage, int count) {
    const HostDevice *host = (const HostDevice *)device;
    int least = fewest_for_a_thread(stage);
    if (host->threads == 1 || count < 2 * least) {
        run_chunks(host, grid, stage, 0, count, count, count);
        return;
    }
    int chunk = least == 1 ? 1 : count / (host->threads * CHUNKS_A_THREAD) + 1;
#pragma omp parallel num_threads(host->threads)
    run_chunks(host, grid, stage, omp_get_thread_num() * chunk, count, chunk,
               omp_get_num_threads() * chunk);
}

static const Model *mirror(GridDevice *device, const Model *model, Edits *edits) {
    (void)device;
    *edits = model->domain.edits;
    return model;
}

static void take_loops(StageLoops *loops, const StageLoops *from) {
    for (int stage = 0; stage < GRID_STAGE_COUNT; stage++)
        if (from->run[stage]) loops->run[stage] = from->run[stage];
}

HostDevice host_device(int lanes, int threads) {
    HostDevice host = {{threads, threads, CHUNK_CELLS, allocate, copy, copy, clear, run, mirror},
                       stage_loops_scalar,
                       threads};
    take_loops(&host.loops, &solid_loops_scalar);
    if (lanes == 1) return host;
    take_loops(&host.loops, FOR_LANES(stage_loops, lanes));
    take_loops(&host.loops, FOR_LANES(solid_loops, lanes));
    return host;
}

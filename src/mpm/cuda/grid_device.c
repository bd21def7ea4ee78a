/* The grid of a long step, kept and worked on in the GPU's memory. */
#include "mpm/cuda/solver.h"

static Gpu *gpu_of(GridDevice *device) {
    return &((CudaSolver *)device)->gpu;
}

static bool allocate(GridDevice *device, void *handle, size_t bytes) {
    void *memory = NULL;
    gpu_allocate(gpu_of(device), handle, bytes);
    memcpy(&memory, handle, sizeof memory);
    gpu_zero(gpu_of(device), memory, bytes);
    return bytes == 0 || !gpu_of(device)->error;
}

static void upload(GridDevice *device, void *to, const void *from, size_t bytes) {
    gpu_copy(gpu_of(device), to, from, bytes);
}

static void download(GridDevice *device, void *to, const void *from, size_t bytes) {
    gpu_copy(gpu_of(device), to, from, bytes);
    gpu_wait(gpu_of(device));
}

static void clear(GridDevice *device, void *memory, size_t bytes) {
    gpu_zero(gpu_of(device), memory, bytes);
}

/* A cell's particles lie side by side, and there are about as many as this. */
enum { PACKET_THREADS = 8 };

/* Few enough cells that their thread is not waited for long. */
enum { CHUNK_CELLS = 2 * GROUP_CELLS };

/* A thread for each node, cell or item, or a thread block for each brick. */
static void run(GridDevice *device, const LiquidGrid *grid, GridStage stage, int count) {
#define ON_ROWS(name, flags) [GRID_##name] = {cuda_##name, ROW_NODES, BLOCK_THREADS, 1},
#define ON_ITEMS(name, flags) [GRID_##name] = {cuda_##name, 1, BLOCK_THREADS, 1},
#define ON_GROUPS(name, flags) [GRID_##name] = {cuda_##name, GROUP_CELLS, 1, BLOCK_THREADS / 2},
#define ON_PACKETS(name, flags) \
    [GRID_##name] = {cuda_##name, GROUP_CELLS * PACKET_THREADS, PACKET_THREADS, GROUP_CELLS},
#define ON_BRICKS(name, flags) [GRID_##name] = {cuda_##name, 0, 4, 8},
    static const struct {
        void (*kernel)(LiquidGrid, int);
        unsigned threads_each, x, y;
    } STAGES[] = {VECTOR_STAGES(ON_ROWS) NODE_STAGES(ON_ROWS) ITEM_STAGES(ON_ITEMS)
                      BRICK_STAGES(ON_BRICKS) GROUP_STAGES(ON_GROUPS) PACKET_STAGES(ON_PACKETS)
                          CELL_STAGES(ON_GROUPS) SITE_STAGES(ON_ROWS) SOLID_ITEM_STAGES(ON_ITEMS)};
    dim3 thread_block = {STAGES[stage].x, STAGES[stage].y, 1};
    size_t threads = (size_t)count * STAGES[stage].threads_each;
    unsigned size = thread_block.x * thread_block.y;
    dim3 thread_blocks = {(unsigned)((threads + size - 1) / size), 1, 1};
    if (STAGES[stage].threads_each == 0) {
        thread_blocks.x = (unsigned)(count < grid->patch_count ? count : grid->patch_count);
        thread_block.z = BLOCK_THREADS / size;
    }
    gpu_launch_with(gpu_of(device), (const void *)STAGES[stage].kernel, thread_blocks, thread_block,
                    0, (const void *[]){grid, &count});
}

static const Model *mirror(GridDevice *device, const Model *model, Edits *edits) {
    CudaSolver *solver = (CudaSolver *)device;
    const Domain *domain = &model->domain;
    if (domain->body_count + domain->drain_count + domain->nozzle_count + model->edit_count > 0)
        solver->work.model = mirror_model(&solver->mirror, &solver->gpu, model);
    *edits =
        (Edits){.shapes = (const Shape *)solver->mirror.edits, .tree = solver->mirror.edit_tree};
    return solver->work.model;
}

GridDevice cuda_grid_device(void) {
    int patches = PATCHES_PER_PROCESSOR * gpu_facts()->processors;
    return (GridDevice){SUM_COPIES, patches, CHUNK_CELLS, allocate, upload,
                        download,   clear,   run,         mirror};
}

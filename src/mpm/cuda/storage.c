/* The arrays that grow with the particles and the blocks. */
#include "mpm/cuda/solver.h"

/* X(array, elements for each particle or block) */
#define INDEX_ARRAYS(X) X(order, 1) X(cells, 1) X(ranks, 1)
#define BLOCK_ARRAYS(X)                       \
    X(blocks, 1)                              \
    X(next_blocks, 1)                         \
    X(slots, 1)                               \
    X(cell_starts, BLOCK_CELLS + 1)           \
    X(tiles, work->tile_channels *TILE_NODES) \
    X(nodes, TILE_NODES)
#define SLOT_ARRAYS(X)      \
    X(table.keys, 1)        \
    X(table.blocks, 1)      \
    X(next_table.keys, 1)   \
    X(next_table.blocks, 1) \
    X(populations, BLOCK_CELLS)

// NOLINTBEGIN(bugprone-macro-parentheses): the first argument names a member
#define BYTES_OF(array, each) +(size_t)(each) * sizeof *((Work *)0)->array
#define ALLOCATE(array, each) gpu_allocate(gpu, &work->array, count *(0 BYTES_OF(array, each)));
// NOLINTEND(bugprone-macro-parentheses)

static size_t columns(int elements) {
    return (size_t)elements + 3;
}

double bytes_per_particle(const Model *model) {
    return (double)(2 * columns(model_stored_elements(model)) * sizeof(float) +
                    sizeof(uint32_t) INDEX_ARRAYS(BYTES_OF));
}

/* Surface tension, and the frames of a scene with solids, use the channels of a short step too. */
void lay_out_tiles(const Model *model, Work *work) {
    work->tile_channels = TILE_CHANNELS;
    if (!model->long_steps) return;
    work->first_deposit = model->acoustics.has_tension ? SUM_PRESSURE : 0;
    work->tile_channels = work->first_deposit + deposit_channels(model, (int[DEPOSITS]){0});
    int for_frames = model->has_solids ? SUM_LAYER + 1 : 0; /* P2G fills four channels at a time */
    if (work->tile_channels < for_frames) work->tile_channels = for_frames;
}

double bytes_per_block(const Model *model) {
    Work *work = &(Work){0};
    lay_out_tiles(model, work);
    return (double)(0 BLOCK_ARRAYS(BYTES_OF) + 4 * (0 SLOT_ARRAYS(BYTES_OF)));
}

/* Moves `rows` arrays of 4-byte elements to an allocation with `count` in each. */
static void lengthen(Gpu *gpu, const Work *work, void *pointer, size_t rows, size_t count) {
    char *from = NULL, *to = NULL;
    memcpy(&from, pointer, sizeof from);
    gpu_allocate(gpu, &to, 4 * rows * count);
    for (size_t row = 0; from && to && row < rows; row++)
        gpu_copy(gpu, to + 4 * row * count, from + 4 * row * work->capacity,
                 4 * (size_t)work->stored);
    gpu_wait(gpu);
    gpu_allocate(gpu, &from, 0);
    memcpy(pointer, &to, sizeof to);
}

static void resize_particles(Gpu *gpu, Work *work, size_t count) {
    gpu_allocate(gpu, &work->spare, 0);
    lengthen(gpu, work, &work->particles, columns(work->elements), count);
    lengthen(gpu, work, &work->buckets, 1, count);
    gpu_allocate(gpu, &work->spare, columns(work->elements) * count * sizeof(float));
    INDEX_ARRAYS(ALLOCATE)
    work->capacity = count;
}

void reserve_particles(CudaSolver *solver, size_t count) {
    size_t capacity = solver->work.capacity, grown = capacity + capacity / 4;
    if (count <= capacity) return;
    resize_particles(&solver->gpu, &solver->work,
                     ((count > grown ? count : grown) + BLOCK_THREADS - 1) / BLOCK_THREADS *
                         BLOCK_THREADS);
    solver->sorted = false;
}

static void resize_slots(Gpu *gpu, Work *work, size_t count) {
    SLOT_ARRAYS(ALLOCATE)
    work->slot_count = (uint32_t)count;
    gpu_zero(gpu, work->table.keys, count * sizeof *work->table.keys);
    gpu_zero(gpu, work->populations, count * BLOCK_CELLS * sizeof *work->populations);
}

static void resize_blocks(Gpu *gpu, Work *work, size_t count) {
    BLOCK_ARRAYS(ALLOCATE)
    gpu_allocate_shared(gpu, &work->reports, count * sizeof *work->reports);
    work->block_capacity = (uint32_t)count;
    work->block_count = 0;
    size_t slots = count > 0;
    while (slots < 2 * count)
        slots *= 2;
    resize_slots(gpu, work, slots);
}

void reserve_blocks(CudaSolver *solver, size_t count) {
    if (count > solver->work.block_capacity &&
        gpu_expect_memory(&solver->gpu, count <= MOST_BLOCKS)) {
        resize_blocks(&solver->gpu, &solver->work, count);
        gpu_allocate_shared(&solver->gpu, &solver->occupancies,
                            solver->model->long_steps * count * sizeof(Occupancy));
    }
}

void release_storage(CudaSolver *solver) {
    resize_particles(&solver->gpu, &solver->work, 0);
    resize_blocks(&solver->gpu, &solver->work, 0);
}

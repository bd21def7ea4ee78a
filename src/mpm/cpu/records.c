#include "mpm/cpu/records.h"

#include "mpm/long_step/one_particle.h"

/* Only its stored elements exist. */
static Particle *record_at(const Block *block, uint32_t place) {
    return (Particle *)block->packets[place];
}

/* What to fetch: one that is some way on, or else the same. */
static const Particle *record_ahead(const Block *block, uint32_t place) {
    enum { AHEAD = 24 };
    return record_at(block,
                     place + AHEAD < block->strip_start[BLOCK_CELLS] ? place + AHEAD : place);
}

/* ---- The move ---- */

/* From a block's first node, along each axis: the part of its cells that is in the tank. */
typedef struct {
    float first[3], last[3];
} Interior;

static Interior interior_of(const BlockMap *map, const Block *block) {
    Interior interior;
    FOR_AXES(a) {
        float below = (float)-block->first_node[a];
        interior.first[a] = map->period[a] > 0 ? -0.5F : fmaxf(-0.5F, below);
        interior.last[a] = fminf(BLOCK_SIDE - 0.5F, below + (float)map->model->domain.cells[a]);
    }
    return interior;
}

/* A comparison with NaN is false, so a particle that has diverged leaves too. */
static bool stays_in(const Interior *interior, int cell, const float offset[3]) {
    bool stays = true;
    FOR_AXES(a) {
        float step = (float)cell_step(cell, a);
        stays &= (offset[a] >= interior->first[a] - step) & (offset[a] <= interior->last[a] - step);
    }
    return stays;
}

void records_advance(const BlockMap *map, const LiquidGrid *grid, Worker *worker, size_t index) {
    Block *block = map->entries[index].block;
    const Brick *brick = &grid->bricks[index];
    Interior interior = interior_of(map, block);
    block->is_unsorted = true;
    for (int cell = 0; cell < BLOCK_CELLS; cell++) {
        if (block->population[cell] == 0) continue;
        ParticleView view = block_view(block, &map->layout, cell, NULL);
        Place node = place_in_brick(brick, view.node);
        for (uint32_t place = block->strip_start[cell]; place < block->strip_start[cell + 1];
             place++) {
            fetch_ahead(record_ahead(block, place)->offset, 1);
            fetch_ahead(record_ahead(block, place)->travel, 1);
            Particle *p = record_at(block, place);
            int fate = move_if_clear(grid, brick, node, p->travel, p)
                           ? PLACED
                           : walk_particle(grid, brick, view.node, p->travel, p);
            if (fate != PLACED || !stays_in(&interior, cell, p->offset))
                migration_send_off(map, block, &worker->transit, cell, block->packets[place], fate);
        }
    }
    stopwatch_lap(&worker->watch, STAGE_INTEGRATE);
    migration_dispatch(map, block, &worker->transit);
    stopwatch_lap(&worker->watch, STAGE_SORT);
}

/* ---- Sorting ---- */

enum { UNUSED = BLOCK_CELLS }; /* the cell of a record that holds no particle */

typedef struct {
    float *record;
    int cell;
} Entry;

/* Returns the cell of the block that a particle is now in, and leaves its offset there. */
static int enter_nearest_cell(int cell, float offset[3]) {
    int nearest = cell;
    FOR_AXES(a) {
        float step = (float)cell_step(cell, a);
        float jump = real_clamp((offset[a] + ROUNDER) - ROUNDER, -step, BLOCK_SIDE - 1 - step);
        offset[a] -= jump;
        nearest += (int)jump * (1 << 3 * a);
    }
    return nearest;
}

/* Arrivals take the first records that are unused. */
static void enter_records(const BlockLayout *layout, Block *block, Entry *entries, size_t count) {
    for (size_t place = 0; place < count; place++)
        entries[place] = (Entry){block->packets[place], UNUSED};
    for (int cell = 0; cell < BLOCK_CELLS; cell++)
        for (uint32_t place = block->strip_start[cell]; place < block->strip_start[cell + 1];
             place++) {
            Particle *p = record_at(block, place);
            fetch_ahead(record_ahead(block, place), 1);
            if (p->volume > 0) entries[place].cell = enter_nearest_cell(cell, p->offset);
        }
    for (Arrivals all = {.block = block}; migration_next_arrival(&all); block->patience--) {
        while (entries->cell != UNUSED)
            entries++;
        memcpy(entries->record, all.mover->elements, packet_floats(layout) * sizeof(float));
        entries->cell = block_cell_at(block, all.mover->node);
    }
}

bool records_sort(const BlockMap *map, Worker *worker, Block *block, size_t arrivals) {
    size_t count = block->strip_start[BLOCK_CELLS] + arrivals;
    if (!block_make_room(block, &map->layout, count) ||
        !worker_make_sort_space(worker, count * sizeof(Entry)))
        return false;
    Entry *entries = worker->sort_space;
    enter_records(&map->layout, block, entries, count);
    uint32_t next[BLOCK_CELLS + 1] = {0};
    for (size_t n = 0; n < count; n++)
        next[entries[n].cell]++;
    memcpy(block->population, next, sizeof block->population);
    for (uint32_t cell = 0, end = 0; cell < BLOCK_CELLS; cell++)
        block->strip_start[cell + 1] = end += next[cell];
    memcpy(next, block->strip_start, sizeof next);
    for (size_t n = 0; n < count; n++)
        block->packets[next[entries[n].cell]++] = entries[n].record;
    block->particle_count = block->strip_start[BLOCK_CELLS];
    block->is_unsorted = false;
    block_tidy(block, &map->layout);
    return true;
}

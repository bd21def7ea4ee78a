#include "mpm/cpu/migration.h"

#include "base/array.h"
#include "mpm/short_move.h"

/* Nothing is ever sent HERE, so that chain is free for the movers that outrun the neighbours or
 * leave the scene. */
enum { FAR_AWAY = HERE };

enum { MOVERS_AHEAD = 8 };

static void try_part(const Domain *domain, Block *block, int cell, const ParticleView *particle) {
    const double radius = 0.3; /* a little over half a part's diagonal */
    double centre[3];
    int part = 0;
    for (int a = 2; a >= 0; a--) {
        float offset = view_float(particle, ELEMENT_OF(offset) + a);
        if (!(fabsf(offset) <= 0.5F)) return;
        int third = (offset > -PART_EDGE) + (offset > PART_EDGE);
        centre[a] = particle->node[a] + (third - 1) / 3.0;
        part = 3 * part + third;
    }
    if (block->parts->tried[cell] >> part & 1) return;
    block->parts->tried[cell] |= 1U << part;
    const PosedCollider *nearest;
    if (room_at(domain, &block->around.nearby, centre, radius, &nearest) > radius)
        block->parts->clear[cell] |= 1U << part;
}

bool transit_make_room(Transit *transit, size_t more) {
    while (transit->crosser_count + more > transit->crosser_capacity) {
        if (array_grow(&transit->crossers, &transit->crosser_capacity, sizeof(Crosser))) continue;
        transit->outcome = STEP_OUT_OF_MEMORY;
        return false;
    }
    return true;
}

void migration_meet_shapes(const BlockMap *map, Block *block, Transit *transit, int cell,
                           float *slot) {
    ParticleView view = block_view(block, &map->layout, cell, slot);
    Impact impact;
    int fate = leave_shapes(map->model, &block->around.nearby, &view, &impact);
    if (impact.gauge >= 0 && block->reactions)
        reaction_add(&block->reactions[impact.gauge], &impact.reaction);
    if (fate != PLACED)
        migration_send_off(map, block, transit, cell, slot, fate);
    else if (block->parts)
        try_part(&map->model->domain, block, cell, &view);
}

/* For a particle from that cell. NULL if memory runs out. */
static Mover *next_mover(const BlockMap *map, const Block *block, Transit *transit, int cell) {
    Movers *movers = &transit->movers;
    movers->record_bytes = sizeof(Mover) + (size_t)map->layout.elements * sizeof(float);
    if (movers->count == movers->capacity &&
        !array_grow(&movers->records, &movers->capacity, movers->record_bytes)) {
        transit->outcome = STEP_OUT_OF_MEMORY;
        return NULL;
    }
    Mover *mover = mover_at(movers, movers->count);
    __builtin_prefetch((char *)mover + MOVERS_AHEAD * movers->record_bytes, 1);
    FOR_AXES(a)
        mover->node[a] = block->first_node[a] + cell_step(cell, a);
    return mover;
}

static void keep_mover(const BlockMap *map, Transit *transit, Mover *mover, int fate) {
    if (fate == PLACED)
        fate =
            place_in_tank(&map->model->domain, mover->node, mover->elements + ELEMENT_OF(offset));
    mover->fate = fate;
    if (fate == DIVERGED)
        transit->outcome = STEP_DIVERGED;
    else
        transit->movers.count++;
}

void migration_send_off(const BlockMap *map, Block *block, Transit *transit, int cell, float *slot,
                        int fate) {
    Mover *mover = next_mover(map, block, transit, cell);
    if (!mover) return;
    block_vacate(block, &map->layout, slot, mover->elements);
    keep_mover(map, transit, mover, fate);
}

static void take_out_crossers(const BlockMap *map, Block *block, Transit *transit) {
    const BlockLayout *layout = &map->layout;
    const Crosser *end = transit->crossers + transit->crosser_count;
    block->is_unsorted |= migration_sorts(transit->crosser_count, transit->slots);
    for (const Crosser *crosser = transit->crossers; crosser < end; crosser++) {
        if (block->is_unsorted && !crosser->leaves_block) continue;
        Mover *mover = next_mover(map, block, transit, crosser->cell);
        if (!mover) break;
        if (block->is_unsorted)
            block_vacate(block, layout, block_slot(block, layout, crosser->cell, crosser->depth),
                         mover->elements);
        else
            block_remove(block, layout, crosser->cell, crosser->depth, mover->elements);
        keep_mover(map, transit, mover, PLACED);
    }
    transit->crosser_count = transit->slots = 0;
}

static int direction_to(const BlockMap *map, const Block *block, const int32_t node[3]) {
    int direction = 0, place = 1;
    FOR_AXES(a) {
        int32_t step = block_map_position(map, a, node[a]) - block->position[a];
        if (step > 1) step -= map->period[a];
        if (step < -1) step += map->period[a];
        if (step < -1 || step > 1) return FAR_AWAY;
        direction += (step + 1) * place;
        place *= 3;
    }
    return direction;
}

void migration_dispatch(const BlockMap *map, Block *block, Transit *transit) {
    NodeBox own = block_cells(block);
    Movers *movers = &transit->movers;
    block->outbound = 0;
    block->movers = movers;
    size_t first = transit->dispatched;
    take_out_crossers(map, block, transit);
    for (size_t n = first; n < movers->count; n++) {
        Mover *mover = mover_at(movers, n);
        if (mover->fate == PLACED && node_box_holds(&own, mover->node)) {
            if (!block_insert(block, &map->layout, mover->node, mover->elements))
                transit->outcome = STEP_OUT_OF_MEMORY;
            continue;
        }
        int direction = mover->fate == PLACED ? direction_to(map, block, mover->node) : FAR_AWAY;
        mover->next = block->outbox[direction];
        block->sent[direction] = 1 + (sends(block, direction) ? block->sent[direction] : 0);
        block->outbox[direction] = (uint32_t)transit->dispatched;
        block->outbound |= 1U << direction;
        if (n > transit->dispatched)
            memcpy(mover_at(movers, transit->dispatched), mover, movers->record_bytes);
        transit->dispatched++;
    }
    if (movers->count > first && !block->is_unsorted) block_trim(block, &map->layout);
    movers->count = transit->dispatched;
}

bool migration_sends_far(const Block *block) {
    FOR_SET_BITS(direction, block->outbound) {
        if (direction == FAR_AWAY || !block->neighbours[direction]) return true;
    }
    return false;
}

static bool deliver_far(BlockMap *map, const Mover *mover, const StepRequest *request) {
    if (mover->fate == PLACED) {
        Block *destination = block_map_open(map, mover->node);
        return destination && block_insert(destination, &map->layout, mover->node, mover->elements);
    }
    Particle particle = {.node = {mover->node[0], mover->node[1], mover->node[2]}};
    memcpy(&particle, mover->elements, (size_t)map->layout.elements * sizeof(float));
    request->outflow(request->user, &particle, mover->fate);
    map->particle_count--;
    return true;
}

static bool open_destinations_of(BlockMap *map, const Block *block, const StepRequest *request) {
    FOR_SET_BITS(direction, block->outbound & ~(1U << FAR_AWAY)) {
        if (!block->neighbours[direction] &&
            !block_map_open(map, mover_at(block->movers, block->outbox[direction])->node))
            return false;
    }
    uint32_t index = block->outbox[FAR_AWAY];
    for (uint32_t n = 0; sends(block, FAR_AWAY) && n < block->sent[FAR_AWAY]; n++) {
        const Mover *mover = mover_at(block->movers, index);
        if (!deliver_far(map, mover, request)) return false;
        index = mover->next;
    }
    return true;
}

bool migration_open_destinations(BlockMap *map, const StepRequest *request) {
    for (size_t n = 0; n < map->count; n++) {
        if (!map->entries[n].sends_far) continue;
        const Block *block = map->entries[n].block;
        if (!open_destinations_of(map, block, request)) return false;
        while (map->entries[n].block != block)
            n++; /* past the blocks opened before it */
    }
    return true;
}

size_t migration_count_arrivals(const Block *block) {
    size_t count = 0;
    for (int direction = 0; direction < DIRECTIONS; direction++)
        count += arrivals_from(block, direction);
    return count;
}

bool migration_receive(const BlockMap *map, Block *block) {
    for (Arrivals all = {.block = block}; migration_next_arrival(&all);)
        if (!block_insert(block, &map->layout, all.mover->node, all.mover->elements)) return false;
    block_tidy(block, &map->layout);
    return true;
}

#include "mpm/cpu/migration.h"

#include "base/array.h"
#include "mpm/short_move.h"

static const uint32_t END_OF_CHAIN = UINT32_MAX;

/* Nothing is ever sent HERE, so that chain is free for the movers that outrun the neighbours or
 * leave the scene. */
enum { FAR_AWAY = HERE };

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

/* NULL if memory runs out. */
static Particle *next_mover(Transit *transit) {
    if (ARRAY_MAKE_ROOM(transit->movers, transit->count, transit->capacity))
        return &transit->movers[transit->count].particle;
    transit->outcome = STEP_OUT_OF_MEMORY;
    return NULL;
}

static void keep_mover(const BlockMap *map, Transit *transit, int fate) {
    Particle *particle = &transit->movers[transit->count].particle;
    if (fate == PLACED) fate = place_in_tank(&map->model->domain, particle->node, particle->offset);
    if (fate == DIVERGED)
        transit->outcome = STEP_DIVERGED;
    else
        transit->movers[transit->count++].fate = fate;
}

void migration_send_off(const BlockMap *map, Block *block, Transit *transit, int cell, float *slot,
                        int fate) {
    Particle *particle = next_mover(transit);
    if (!particle) return;
    block_vacate(block, &map->layout, cell, slot, particle);
    keep_mover(map, transit, fate);
}

static void take_out_crossers(const BlockMap *map, Block *block, Transit *transit) {
    const Crosser *end = transit->crossers + transit->crosser_count;
    block->is_unsorted |= migration_sorts(transit->crosser_count, transit->slots);
    for (const Crosser *crosser = transit->crossers; crosser < end; crosser++) {
        if (block->is_unsorted && !crosser->leaves_block) continue;
        Particle *particle = next_mover(transit);
        if (!particle) break;
        if (block->is_unsorted)
            block_vacate(block, &map->layout, crosser->cell,
                         block_slot(block, &map->layout, crosser->cell, crosser->depth), particle);
        else
            block_remove(block, &map->layout, crosser->cell, crosser->depth, particle);
        keep_mover(map, transit, PLACED);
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

static bool sends(const Block *block, int direction) {
    return block->outbound >> direction & 1;
}

void migration_dispatch(const BlockMap *map, Block *block, Transit *transit) {
    NodeBox own = block_cells(block);
    block->outbound = 0;
    block->movers = &transit->movers;
    size_t first = transit->dispatched;
    take_out_crossers(map, block, transit);
    for (size_t n = first; n < transit->count; n++) {
        const Particle *particle = &transit->movers[n].particle;
        int fate = transit->movers[n].fate;
        if (fate == PLACED && node_box_holds(&own, particle->node)) {
            if (!block_insert(block, &map->layout, particle)) transit->outcome = STEP_OUT_OF_MEMORY;
            continue;
        }
        int direction = fate == PLACED ? direction_to(map, block, particle->node) : FAR_AWAY;
        uint32_t next = sends(block, direction) ? block->outbox[direction] : END_OF_CHAIN;
        block->outbox[direction] = (uint32_t)transit->dispatched;
        block->outbound |= 1U << direction;
        if (n > transit->dispatched) transit->movers[transit->dispatched] = transit->movers[n];
        transit->movers[transit->dispatched++].next = next;
    }
    if (transit->count > first && !block->is_unsorted) block_trim(block, &map->layout);
    transit->count = transit->dispatched;
}

bool migration_sends_far(const Block *block) {
    for (uint32_t left = block->outbound; left; left &= left - 1) {
        int direction = __builtin_ctz(left);
        if (direction == FAR_AWAY || !block->neighbours[direction]) return true;
    }
    return false;
}

static const Mover *mover_at(const Block *sender, uint32_t link) {
    return link == END_OF_CHAIN ? NULL : &(*sender->movers)[link];
}

static const Mover *first_mover(const Block *sender, int direction) {
    return sends(sender, direction) ? mover_at(sender, sender->outbox[direction]) : NULL;
}

static bool open_destinations_of(BlockMap *map, const Block *block, const StepRequest *request) {
    for (uint32_t left = block->outbound & ~(1U << FAR_AWAY); left; left &= left - 1) {
        int direction = __builtin_ctz(left);
        if (!block->neighbours[direction] &&
            !block_map_open(map, mover_at(block, block->outbox[direction])->particle.node))
            return false;
    }
    for (const Mover *m = first_mover(block, FAR_AWAY); m; m = mover_at(block, m->next)) {
        if (m->fate != PLACED) {
            request->outflow(request->user, &m->particle, m->fate);
            map->particle_count--;
            continue;
        }
        Block *destination = block_map_open(map, m->particle.node);
        if (!destination || !block_insert(destination, &map->layout, &m->particle)) return false;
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

bool migration_next_arrival(Arrivals *arrivals) {
    Block *const *senders = arrivals->block->neighbours;
    if (arrivals->mover)
        arrivals->mover = mover_at(senders[arrivals->direction - 1], arrivals->mover->next);
    for (; !arrivals->mover && arrivals->direction < DIRECTIONS; arrivals->direction++)
        if (arrivals->direction != HERE && senders[arrivals->direction])
            arrivals->mover =
                first_mover(senders[arrivals->direction], direction_opposite(arrivals->direction));
    return arrivals->mover != NULL;
}

size_t migration_count_arrivals(const Block *block) {
    size_t count = 0;
    for (Arrivals all = {.block = block}; migration_next_arrival(&all);)
        count++;
    return count;
}

bool migration_receive(const BlockMap *map, Block *block) {
    for (Arrivals all = {.block = block}; migration_next_arrival(&all);)
        if (!block_insert(block, &map->layout, &all.mover->particle)) return false;
    block_tidy(block, &map->layout);
    return true;
}

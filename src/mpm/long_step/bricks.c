#include "mpm/long_step/bricks.h"

#include "base/array.h"

/* ---- Finding bricks ---- */

/* Never 0. */
static uint64_t key_of(const int32_t first_node[3]) {
    enum { BITS = 21 };
    uint64_t key = 1;
    FOR_AXES(a)
        key = key << BITS | ((uint32_t)first_node[a] & ((1U << BITS) - 1));
    return key;
}

/* The slot that has a brick, or else the free one where it would go. */
static BrickSlot *slot_of(const BrickSet *set, uint64_t key) {
    size_t slot = (size_t)((key ^ key >> 29) * 0x9e3779b97f4a7c15ULL >> 32) & (set->slot_count - 1);
    while (set->slots[slot].key && set->slots[slot].key != key)
        slot = (slot + 1) & (set->slot_count - 1);
    return &set->slots[slot];
}

static void enter(BrickSet *set, size_t brick) {
    uint64_t key = key_of(set->bricks[brick].first_node);
    *slot_of(set, key) = (BrickSlot){key, (int32_t)brick};
}

static int32_t find(const BrickSet *set, const int32_t first_node[3]) {
    const BrickSlot *slot = set->slots ? slot_of(set, key_of(first_node)) : NULL;
    return slot && slot->key ? slot->brick : -1;
}

static bool make_room(BrickSet *set) {
    if (!ARRAY_MAKE_ROOM(set->bricks, set->count, set->capacity) ||
        !ARRAY_MAKE_ROOM(set->memories, set->count, set->memory_capacity))
        return false;
    if (set->slots && set->slot_count >= 4 * set->capacity) return true;
    BrickSlot *slots = calloc(4 * set->capacity, sizeof *slots);
    if (!slots) return false;
    free(set->slots);
    set->slots = slots;
    set->slot_count = 4 * set->capacity;
    for (size_t n = 0; n < set->count; n++)
        enter(set, n);
    return true;
}

static int32_t step_along_axis(const Domain *domain, const int32_t from[3], int axis, int step) {
    return domain_wrap(domain, axis, from[axis] + ROW_NODES * step);
}

static void step_to_brick(const Domain *domain, const int32_t from[3], int direction,
                          int32_t to[3]) {
    FOR_AXES(a)
        to[a] = step_along_axis(domain, from, a, direction_step(direction, a));
}

static void first_node_of(const BrickMap *map, const int32_t node[3], int32_t first[3]) {
    FOR_AXES(a)
        first[a] =
            ((domain_wrap(map->domain, a, node[a]) + map->shift[a]) & -ROW_NODES) - map->shift[a];
}

const Brick *brick_of_node(const BrickMap *map, const int32_t node[3]) {
    int32_t first[3];
    first_node_of(map, node, first);
    int32_t index = find(&map->now, first);
    return index < 0 ? NULL : &map->now.bricks[index];
}

/* ---- The shapes near a brick ---- */

/* A brick's cut cells depend on the nodes one beyond its own. */
static bool is_near(const Domain *domain, int list, size_t index, const int32_t first_node[3]) {
    NodeBox box;
    FOR_AXES(a) {
        box.min[a] = first_node[a] - 1;
        box.max[a] = first_node[a] + ROW_NODES;
    }
    if (list == LIST_DRAINS) return shape_is_near(&domain->drains[index].shape, &box);
    if (list == LIST_NOZZLES) return shape_is_near(&domain->nozzles[index].shape, &box);
    if (list == LIST_EDITS) return shape_is_near(&domain->edits.shapes[index], &box);
    return collider_is_near(&domain->colliders[index], &box);
}

static bool add_index(BrickSet *set, size_t index) {
    if (!ARRAY_MAKE_ROOM(set->indices, set->index_count, set->index_capacity)) return false;
    set->indices[set->index_count++] = (uint32_t)index;
    return true;
}

static size_t list_length(const BrickMemory *memory, int list) {
    return memory->lists[list + 1] - memory->lists[list];
}

/* A brick that was there before tries only what has moved, and the new edits. */
static bool list_shapes(BrickMap *map, const int32_t first_node[3], const BrickMemory *before,
                        BrickMemory *memory) {
    const Domain *domain = map->domain;
    const size_t ends[LISTS] = {domain->fixed_count, domain->collider_count, domain->drain_count,
                                domain->nozzle_count, domain->edits.count};
    for (int list = 0; list < LISTS; list++) {
        size_t first = list == LIST_MOVING ? domain->fixed_count : 0;
        memory->lists[list] = (uint32_t)map->now.index_count;
        bool is_zone = list == LIST_DRAINS || list == LIST_NOZZLES;
        if (before && list != LIST_MOVING && !(is_zone && domain->zones_move)) {
            for (size_t n = before->lists[list]; n < before->lists[list + 1]; n++)
                if (!add_index(&map->now, map->before.indices[n])) return false;
            first = list == LIST_EDITS ? domain->first_new_edit : ends[list];
        }
        if (list == LIST_EDITS && list_length(memory, LIST_FIXED) == 0) break;
        for (size_t index = first; index < ends[list]; index++)
            if (is_near(domain, list, index, first_node) && !add_index(&map->now, index))
                return false;
    }
    memory->lists[LISTS] = (uint32_t)map->now.index_count;
    return true;
}

static bool has_changed(const Domain *domain, const BrickMemory *before, const BrickMemory *now) {
    size_t movers = list_length(before, LIST_MOVING) + list_length(now, LIST_MOVING);
    size_t zones = list_length(before, LIST_DRAINS) + list_length(before, LIST_NOZZLES) +
                   list_length(now, LIST_DRAINS) + list_length(now, LIST_NOZZLES);
    return (movers > 0 && !domain->bodies_rest) || (zones > 0 && domain->zones_move) ||
           list_length(before, LIST_EDITS) != list_length(now, LIST_EDITS);
}

/* Makes the last brick and those around it each other's neighbours. */
static void meet_neighbours(BrickMap *map) {
    int32_t index = (int32_t)map->now.count - 1, around[3][3];
    Brick *bricks = map->now.bricks, *brick = &bricks[index];
    FOR_AXES(a)
        FOR_AXES(n)
            around[a][n] = step_along_axis(map->domain, brick->first_node, a, n - 1);
    for (int k = 0, direction = 0; k < 3; k++)
        FOR_AXES(j)
            FOR_AXES(i) {
                int32_t other =
                    find(&map->now, (int32_t[3]){around[0][i], around[1][j], around[2][k]});
                if (other >= 0) bricks[other].neighbours[direction_opposite(direction)] = index;
                brick->neighbours[direction++] = other;
            }
}

/* Returns its index, or -1 if memory runs out. */
static int32_t open_brick(BrickMap *map, const int32_t first_node[3]) {
    BrickSet *now = &map->now;
    int32_t index = find(now, first_node);
    if (index >= 0 || !make_room(now)) return index;
    int32_t earlier = find(&map->before, first_node);
    const BrickMemory *before = earlier < 0 ? NULL : &map->before.memories[earlier];
    Brick *brick = &now->bricks[now->count];
    BrickMemory *memory = &now->memories[now->count];
    *brick = (Brick){.first_node = {first_node[0], first_node[1], first_node[2]}};
    if (!list_shapes(map, first_node, before, memory)) return -1;
    memory->known_rows = 0;
    if (before && memory->lists[LISTS] > memory->lists[0]) {
        brick->contacts = map->before.bricks[earlier].contacts;
        map->before.bricks[earlier].contacts = 0;
        if (!has_changed(map->domain, before, memory)) memory->known_rows = before->known_rows;
    }
    enter(now, now->count++);
    meet_neighbours(map);
    return (int32_t)now->count - 1;
}

/* ---- Rows ---- */

/* The rows from `first` to `last` along y or z, in a brick's mask. */
static uint64_t rows_between(int axis, int first, int last) {
    if (first >= ROW_NODES || last < 0) return 0;
    int stride = axis == 1 ? 1 : ROW_NODES;
    uint64_t line = axis == 1 ? 0xff : UINT64_MAX;
    uint64_t rows = line << stride * (first > 0 ? first : 0) &
                    line >> stride * (last < ROW_NODES ? ROW_NODES - 1 - last : 0);
    return axis == 1 ? rows * 0x0101010101010101ULL : rows;
}

/* The rows within `reach` along y or z of some rows of a brick, in the brick `step` from it. */
static uint64_t rows_reached(uint64_t rows, int axis, int reach, int step) {
    int stride = axis == 1 ? 1 : ROW_NODES;
    uint64_t reached = 0;
    for (int by = -reach; by <= reach && rows; by++) {
        int moved = by - ROW_NODES * step;
        if (abs(moved) >= ROW_NODES) continue;
        uint64_t shifted = moved >= 0 ? rows << stride * moved : rows >> stride * -moved;
        reached |= shifted & rows_between(axis, moved, ROW_NODES - 1 + moved);
    }
    return reached;
}

/* Leaves out those more than a node beyond the tank. `index` is the brick's, or -1 if that is not
 * known. Returns false if memory runs out. */
static bool add_rows(BrickMap *map, int32_t index, const int32_t first_node[3], uint64_t rows) {
    const int *cells = map->domain->cells;
    if (first_node[0] > cells[0] + 1 || first_node[0] + ROW_NODES < 0) return true;
    for (int a = 1; a < 3; a++)
        rows &= rows_between(a, -1 - first_node[a], cells[a] + 1 - first_node[a]);
    if (!rows) return true;
    if (index < 0) index = open_brick(map, first_node);
    if (index >= 0) map->now.bricks[index].rows |= rows;
    return index >= 0;
}

/* A particle touches the nodes next to its own. Beside a collider, their cells may have closed
 * corners one further. */
static bool add_rows_around(BrickMap *map, const Occupancy *block, size_t index) {
    const BrickMemory *memory = &map->now.memories[index];
    int reach =
        map->reaches_further || memory->lists[LIST_DRAINS] > memory->lists[LIST_FIXED] ? 2 : 1;
    uint64_t occupied[3] = {0}; /* that reach the brick before, this one, and the next */
    for (int x = 0; x < ROW_NODES; x++) {
        occupied[0] |= x < reach ? block->rows[x] : 0;
        occupied[1] |= block->rows[x];
        occupied[2] |= x >= ROW_NODES - reach ? block->rows[x] : 0;
    }
    FOR_AXES(i)
        FOR_AXES(j) {
            uint64_t across = rows_reached(occupied[i], 1, reach, j - 1);
            for (int k = -1; k <= 1 && across; k++) {
                int direction = direction_of(i - 1, j - 1, k);
                int32_t first_node[3];
                step_to_brick(map->domain, block->first_node, direction, first_node);
                if (!add_rows(map, map->now.bricks[index].neighbours[direction], first_node,
                              rows_reached(across, 2, reach, k)))
                    return false;
            }
        }
    return true;
}

static bool may_touch_something(const Domain *domain, const PosedCollider *body) {
    FOR_AXES(a) {
        if (domain_is_planar(domain, a)) continue;
        if ((body->min[a] < 1 && domain_is_closed(domain, face_of(a, 0))) ||
            (body->max[a] > domain->cells[a] - 1 && domain_is_closed(domain, face_of(a, 1))))
            return true;
    }
    double radius = vector_length(body->shape.size) / 2 + 1;
    for (const PosedCollider *other = domain->colliders;
         other < domain->colliders + domain->collider_count; other++)
        if (other != body && collider_bounds_reach(other, body->shape.center, radius) &&
            collider_distance(other, &domain->edits, body->shape.center) < radius)
            return true;
    return false;
}

/* The patch where a free body stands on something is dry, but its cells count. */
static bool add_rows_under(BrickMap *map, const PosedCollider *body) {
    NodeBox nodes = domain_nodes_between(map->domain, body->min, body->max);
    nodes = node_box_grown(&nodes, 2);
    int32_t lowest[3], at[3], first_node[3];
    FOR_AXES(a)
        lowest[a] = ((nodes.min[a] + map->shift[a]) & -ROW_NODES) - map->shift[a];
    for (at[2] = lowest[2]; at[2] <= nodes.max[2]; at[2] += ROW_NODES)
        for (at[1] = lowest[1]; at[1] <= nodes.max[1]; at[1] += ROW_NODES)
            for (at[0] = lowest[0]; at[0] <= nodes.max[0]; at[0] += ROW_NODES) {
                step_to_brick(map->domain, at, HERE, first_node);
                uint64_t rows = rows_between(1, nodes.min[1] - at[1], nodes.max[1] - at[1]) &
                                rows_between(2, nodes.min[2] - at[2], nodes.max[2] - at[2]);
                if (!add_rows(map, -1, first_node, rows)) return false;
            }
    return true;
}

static bool add_rows_under_wet_bodies(BrickMap *map, size_t block_count) {
    const Domain *domain = map->domain;
    if (domain->body_count == 0) return true;
    bool *seen = calloc(domain->collider_count + 1, sizeof *seen), added = seen != NULL;
    for (size_t b = 0; added && b < block_count; b++)
        for (uint32_t n = map->now.memories[b].lists[LIST_MOVING];
             added && n < map->now.memories[b].lists[LIST_MOVING + 1]; n++) {
            const PosedCollider *body = &domain->colliders[map->now.indices[n]];
            if (seen[body - domain->colliders]) continue;
            seen[body - domain->colliders] = true;
            if (body_is_free(body->traits.body) && may_touch_something(domain, body))
                added = add_rows_under(map, body);
        }
    free(seen);
    return added;
}

/* ---- A whole step's ---- */

static bool hand_out_contacts(BrickMap *map) {
    for (size_t n = 0; n < map->before.count; n++) {
        if (!map->before.bricks[n].contacts) continue;
        if (!ARRAY_MAKE_ROOM(map->spare_slots, map->spare_count, map->spare_capacity)) return false;
        map->spare_slots[map->spare_count++] = map->before.bricks[n].contacts;
    }
    for (size_t n = 0; n < map->now.count; n++) {
        BrickMemory *memory = &map->now.memories[n];
        if (map->now.bricks[n].contacts || memory->lists[LISTS] == memory->lists[0]) continue;
        map->now.bricks[n].contacts = map->spare_count > 0 ? map->spare_slots[--map->spare_count]
                                                           : 1 + BRICK_ROWS * map->contact_slots++;
        memory->known_rows = 0;
    }
    return true;
}

/* Returns false if there are more rows than their indices can count. */
static bool number_rows(BrickMap *map) {
    map->row_count = 1;
    for (Brick *brick = map->now.bricks; brick < map->now.bricks + map->now.count; brick++) {
        brick->first_row = map->row_count;
        map->row_count += count_bits(brick->rows);
    }
    return map->now.count < INT32_MAX / (BRICK_ROWS * ROW_NODES);
}

bool bricks_arrange(BrickMap *map, const Occupancy *blocks, size_t count) {
    BrickSet emptied = map->before;
    map->before = map->now;
    map->now = emptied;
    map->now.count = map->now.index_count = 0;
    if (emptied.slots) memset(emptied.slots, 0, emptied.slot_count * sizeof *emptied.slots);
    for (size_t n = 0; n < count; n++) {
        if (open_brick(map, blocks[n].first_node) < 0) return false;
        map->now.bricks[n].tile = blocks[n].tile;
    }
    for (size_t n = 0; n < count; n++)
        if (!add_rows_around(map, &blocks[n], n)) return false;
    return add_rows_under_wet_bodies(map, count) && hand_out_contacts(map) && number_rows(map);
}

/* The least box of whole rows that has some rows. They are then known. */
static void bound_stale_rows(Brick *brick, BrickMemory *memory, uint64_t rows) {
    unsigned ys = 0;
    for (int z = 0; z < ROW_NODES; z++)
        ys |= rows >> ROW_NODES * z & 0xff;
    int first[3] = {0, __builtin_ctz(ys), __builtin_ctzll(rows) / ROW_NODES};
    int last[3] = {ROW_NODES - 1, 31 - __builtin_clz(ys), (63 - __builtin_clzll(rows)) / ROW_NODES};
    memory->known_rows |= rows_between(1, first[1], last[1]) & rows_between(2, first[2], last[2]);
    FOR_AXES(a) {
        brick->stale.min[a] = brick->first_node[a] + first[a];
        brick->stale.max[a] = brick->first_node[a] + last[a];
    }
}

static Selection selection_of(const BrickMemory *memory, const uint32_t *indices, int first,
                              int last) {
    return (Selection){indices + memory->lists[first],
                       memory->lists[last + 1] - memory->lists[first]};
}

bool bricks_list_stale(BrickMap *map, bool memory_is_lost, const uint32_t *indices,
                       const Edits *edits) {
    map->stale_count = 0;
    for (size_t n = 0; n < map->now.count; n++) {
        Brick *brick = &map->now.bricks[n];
        BrickMemory *memory = &map->now.memories[n];
        if (!brick->contacts) continue;
        Selection carved = selection_of(memory, indices, LIST_EDITS, LIST_EDITS);
        brick->nearby =
            (Nearby){selection_of(memory, indices, LIST_FIXED, LIST_MOVING),
                     selection_of(memory, indices, LIST_DRAINS, LIST_DRAINS),
                     selection_of(memory, indices, LIST_NOZZLES, LIST_NOZZLES),
                     {edits->shapes, (uint32_t *)carved.items, carved.count, edits->tree}};
        brick->near_body = list_length(memory, LIST_MOVING) > 0;
        if (memory_is_lost) memory->known_rows = 0;
        uint64_t stale = brick->rows & ~memory->known_rows;
        if (!stale) continue;
        if (!ARRAY_MAKE_ROOM(map->stale, map->stale_count, map->stale_capacity)) return false;
        map->stale[map->stale_count++] = (int32_t)n;
        bound_stale_rows(brick, memory, stale);
    }
    return true;
}

void bricks_release(BrickMap *map) {
    for (int n = 0; n < 2; n++) {
        BrickSet *set = n ? &map->now : &map->before;
        free(set->bricks);
        free(set->memories);
        free(set->slots);
        free(set->indices);
    }
    free(map->spare_slots);
    free(map->stale);
}

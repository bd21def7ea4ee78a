#include "mpm/cpu/block_map.h"

#include "base/array.h"

/* A wall's projection couples the nodes on either side of it, so no tile may hold one without the
 * other. That asks for a lower wall at most 5 cells into its block, and an upper one at least 2. */
static int32_t shift_for_walls(int cells) {
    int32_t shift = 0;
    while ((cells + shift) % BLOCK_SIDE < 2)
        shift++;
    return shift;
}

void block_map_init(BlockMap *map, const Model *model, BlockLayout layout) {
    _Static_assert(PERIODIC_CELL_MULTIPLE % BLOCK_SIDE == 0, "blocks must tile a periodic axis");
    *map = (BlockMap){.model = model, .layout = layout};
    slab_init(&map->pages, (size_t)layout.elements * PAGE_SLOTS);
    slab_init(&map->tiles, (size_t)layout.tile_channels * TILE_FLOATS);
    map->layout.pages = &map->pages;
    map->layout.tiles = &map->tiles;
    FOR_AXES(a) {
        if (domain_is_periodic(&model->domain, a))
            map->period[a] = model->domain.cells[a] / BLOCK_SIDE;
        else
            map->shift[a] = shift_for_walls(model->domain.cells[a]);
    }
}

void block_map_release(BlockMap *map) {
    for (size_t n = 0; n < map->count; n++)
        block_destroy(map->entries[n].block, &map->layout);
    free(map->entries);
    slab_release(&map->pages);
    slab_release(&map->tiles);
}

/* A neighbour's position may be -1. */
static uint64_t key_of(const int32_t position[3]) {
    uint64_t key = 0;
    FOR_AXES(a)
        key |= (uint64_t)(position[a] + 1) << (21 * a);
    return key;
}

size_t block_map_seek(const BlockMap *map, const int32_t position[3]) {
    uint64_t key = key_of(position);
    size_t n;
    FIND_FIRST(n, map->count, map->entries[n].key >= key);
    return n;
}

static bool is_at(const BlockMap *map, size_t entry, const int32_t position[3]) {
    return entry < map->count && map->entries[entry].key == key_of(position);
}

static Block *find(const BlockMap *map, const int32_t position[3]) {
    size_t n = block_map_seek(map, position);
    return is_at(map, n, position) ? map->entries[n].block : NULL;
}

static void link_neighbours(const BlockMap *map, Block *block) {
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        int32_t position[3];
        FOR_AXES(a) {
            position[a] = block->position[a] + direction_step(direction, a);
            if (map->period[a]) position[a] = (position[a] + map->period[a]) % map->period[a];
        }
        Block *neighbour = find(map, position);
        block->neighbours[direction] = neighbour;
        if (neighbour) neighbour->neighbours[direction_opposite(direction)] = block;
    }
}

Block *block_map_open(BlockMap *map, const int32_t node[3]) {
    int32_t position[3], first_node[3];
    FOR_AXES(a) {
        position[a] = block_map_position(map, a, node[a]);
        first_node[a] = position[a] * BLOCK_SIDE - map->shift[a];
    }
    if (!is_at(map, map->latest, position)) map->latest = block_map_seek(map, position);
    size_t n = map->latest;
    if (is_at(map, n, position)) return map->entries[n].block;

    if (!ARRAY_MAKE_ROOM(map->entries, map->count, map->capacity)) return NULL;
    Block *block = block_create(&map->layout, position, first_node);
    if (!block) return NULL;
    memmove(&map->entries[n + 1], &map->entries[n], (map->count - n) * sizeof *map->entries);
    map->entries[n] = (BlockEntry){.key = key_of(position), .block = block};
    map->count++;
    link_neighbours(map, block);
    return block;
}

void block_map_drop_empty(BlockMap *map) {
    size_t kept = 0;
    for (size_t n = 0; n < map->count; n++) {
        Block *block = map->entries[n].block;
        if (map->entries[n].packets > 0) {
            map->entries[kept++] = map->entries[n];
            continue;
        }
        for (int direction = 0; direction < DIRECTIONS; direction++) {
            Block *neighbour = block->neighbours[direction];
            if (neighbour) neighbour->neighbours[direction_opposite(direction)] = NULL;
        }
        block_destroy(block, &map->layout);
    }
    map->count = kept;
}

#include "geometry/topology.h"

#include <stdlib.h>
#include <string.h>

#include "geometry/search/disjoint_sets.h"
#include "geometry/search/point_table.h"

static PointKey corner_key(const void *triangles, uint32_t corner) {
    const double *point = corner_point(triangles, corner);
    return (PointKey){{point[0], point[1], point[2]}};
}

/* Its two vertices, the lower first. */
static PointKey edge_key(const void *topology, uint32_t edge) {
    const uint32_t *vertices = ((const Topology *)topology)->vertices;
    uint32_t from = vertices[edge], to = vertices[next_corner(edge)];
    return from < to ? (PointKey){{from, to}} : (PointKey){{to, from}};
}

/* Of the items so far, the first with the same key as this one. */
static uint32_t first_alike(const PointTable *table, uint32_t index) {
    uint32_t *slot = point_table_slot(table, table->key_of(table->owner, index));
    if (!*slot) *slot = index + 1;
    return *slot - 1;
}

static void pair_edges(Topology *topology, const PointTable *table, uint32_t edge_count) {
    uint32_t *mates = topology->mates;
    for (uint32_t edge = 0; edge < edge_count; edge++) {
        uint32_t first = first_alike(table, edge);
        if (first == edge) {
            mates[edge] = EDGE_OPEN;
            topology->open_edges++;
        } else if (mates[first] == EDGE_OPEN) {
            mates[first] = edge;
            mates[edge] = first;
            topology->open_edges--;
        } else {
            if (mates[first] != EDGE_NON_MANIFOLD) {
                mates[mates[first]] = EDGE_NON_MANIFOLD;
                topology->non_manifold_edges++;
            }
            mates[first] = mates[edge] = EDGE_NON_MANIFOLD;
        }
    }
}

/* Two triangles face the same way if they run along their edge in opposite directions. */
static void flood_patch(const TriangleList *triangles, Topology *topology, uint32_t seed,
                        uint32_t *queue) {
    uint32_t patch = (uint32_t)topology->patch_count++, count = 0;
    double areas[2] = {0}, normal[3];
    topology->patches[seed] = patch;
    queue[count++] = seed;
    for (uint32_t done = 0; done < count; done++) {
        uint32_t triangle = queue[done];
        areas[topology->against[triangle]] += triangle_normal(&triangles->items[triangle], normal);
        for (uint32_t edge = 3 * triangle; edge < 3 * triangle + 3; edge++) {
            uint32_t mate = topology->mates[edge];
            if (mate >= EDGE_NON_MANIFOLD || topology->patches[mate / 3] == patch) continue;
            topology->patches[mate / 3] = patch;
            topology->against[mate / 3] = topology->against[triangle] !=
                                          (topology->vertices[mate] == topology->vertices[edge]);
            queue[count++] = mate / 3;
        }
    }
    for (uint32_t i = 0; areas[true] > areas[false] && i < count; i++)
        topology->against[queue[i]] = !topology->against[queue[i]];
}

bool topology_find(const TriangleList *triangles, Topology *topology) {
    size_t count = triangles->count;
    PointTable table = {.key_of = corner_key, .owner = triangles};
    *topology = (Topology){.vertices = calloc(3 * count, sizeof(uint32_t)),
                           .mates = calloc(3 * count, sizeof(uint32_t)),
                           .patches = calloc(count, sizeof(uint32_t)),
                           .against = calloc(count, sizeof(bool))};
    bool found = point_table_reserve(&table, 3 * count) && topology->vertices && topology->mates &&
                 topology->patches && topology->against;
    if (found) {
        for (uint32_t corner = 0; corner < 3 * count; corner++)
            topology->vertices[corner] = first_alike(&table, corner);
        memset(table.slots, 0, table.size * sizeof(uint32_t));
        pair_edges(topology, &(PointTable){edge_key, topology, table.slots, table.size},
                   (uint32_t)(3 * count));
        memset(topology->patches, 0xff, count * sizeof(uint32_t));
        for (uint32_t seed = 0; seed < count; seed++)
            if (topology->patches[seed] == UINT32_MAX)
                flood_patch(triangles, topology, seed, table.slots);
    }
    free(table.slots);
    return found;
}

void topology_release(Topology *topology) {
    free(topology->vertices);
    free(topology->mates);
    free(topology->patches);
    free(topology->against);
}

uint32_t *topology_find_parts(const TriangleList *triangles, size_t *part_count) {
    size_t count = triangles->count;
    PointTable table = {.key_of = corner_key, .owner = triangles};
    uint32_t *parts = point_table_reserve(&table, 3 * count) ? sets_create(count) : NULL;
    for (uint32_t corner = 0; parts && corner < 3 * count; corner++)
        sets_join(parts, corner / 3, first_alike(&table, corner) / 3);
    free(table.slots);
    /* A triangle's parent comes before it, and so has its number already. */
    *part_count = 0;
    for (uint32_t i = 0; parts && i < count; i++)
        parts[i] = parts[i] == i ? (uint32_t)(*part_count)++ : parts[parts[i]];
    return parts;
}

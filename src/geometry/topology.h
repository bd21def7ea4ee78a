/* How triangles join up. Corners are the same vertex only if they are exactly equal. */
#ifndef PBMPM_GEOMETRY_TOPOLOGY_H
#define PBMPM_GEOMETRY_TOPOLOGY_H

#include <stdint.h>

#include "geometry/triangle.h"

/* Corner and edge 3 * t + i belong to triangle t, and the edge runs on to the next corner. */
typedef struct {
    uint32_t *vertices; /* of each corner: the first corner that is at the same place */
    uint32_t *mates;    /* of each edge: the other triangle's edge, or one of the values below */
    uint32_t *patches;  /* of each triangle; a patch is joined by edges that have two triangles */
    bool *against;      /* of each triangle: it faces the other way from most of its patch */
    size_t patch_count, open_edges, non_manifold_edges;
} Topology;

#define EDGE_OPEN UINT32_MAX
#define EDGE_NON_MANIFOLD (UINT32_MAX - 1)

static inline uint32_t next_corner(uint32_t corner) {
    return corner % 3 == 2 ? corner - 2 : corner + 1;
}

static inline const double *corner_point(const TriangleList *triangles, uint32_t corner) {
    return triangles->items[corner / 3].corners[corner % 3];
}

/* Of one or more triangles. Returns false if memory runs out. Release it either way. */
bool topology_find(const TriangleList *triangles, Topology *topology);
void topology_release(Topology *topology);

/* For each of one or more triangles, the number of its part. Triangles that share a vertex are in
 * the same part. Returns NULL if memory runs out; the caller frees the result. */
uint32_t *topology_find_parts(const TriangleList *triangles, size_t *part_count);

#endif

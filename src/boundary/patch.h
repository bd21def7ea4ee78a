/* A box of nodes whose cut cells are being found. */
#ifndef PBMPM_BOUNDARY_PATCH_H
#define PBMPM_BOUNDARY_PATCH_H

#include "boundary/cut_cells.h"

/* A node deeper than this has no open point nearest to it, and is closed from either side. */
#define DEEPEST_SIDE (-0.9F)

/* No part of the kernel of a node this far from a surface is on the surface's other side. */
#define KERNEL_REACH 2.5F

/* Normals with a lower dot product face opposite ways. */
#define OPPOSED (-0.5F)

typedef struct {
    const Domain *domain;
    const Nearby *nearby;
    NodeBox box; /* of the array */
    CutNode *nodes;
} Patch;

PORTABLE static inline CutNode *patch_node(const Patch *patch, const int32_t node[3]) {
    return &patch->nodes[node_box_index(&patch->box, node)];
}

PORTABLE static inline const PosedCollider *patch_collider(const Patch *patch, size_t n) {
    return &patch->domain->colliders[selected(patch->nearby->colliders, n)];
}

/* From a node to the centre of one of its parts. */
PORTABLE static inline float part_offset(int part, int axis) {
    return part >> axis & 1 ? 0.25F : -0.25F;
}

PORTABLE static inline float kernel_weight(Interpolation interpolation, float distance) {
    return interpolation == INTERPOLATION_LINEAR ? (float)greater(1 - fabsf(distance), 0)
                                                 : quadratic_kernel(distance);
}

/* Finds the distances, normals, parts and sides of the nodes in `sources`, and the distances one
 * node further. The patch must reach two further. A thread block shares the work. */
PORTABLE void patch_survey(const Patch *patch, const NodeBox *sources);

/* Sets the clearance and the nozzle of the node at `point`, whose distance is known. */
PORTABLE void measure_zones(const Patch *patch, const double point[3], CutNode *cut);

/* Differences that reach across the middle of a wall lean, so a point inside looks again from
 * nearer the surface. */
PORTABLE static inline void exact_normal(const Patch *patch, const PosedCollider *collider,
                                         const double point[3], double distance, float normal[3]) {
    double found[3], outside[3];
    collider_normal(collider, &patch->nearby->edits, point, 0.1, found);
    vector_advance(point, 0.2, found, outside);
    if (distance < -0.1) collider_normal(collider, &patch->nearby->edits, outside, 0.1, found);
    FOR_AXES(a)
        normal[a] = (float)found[a];
}

#endif

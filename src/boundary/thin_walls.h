/* Which nodes a thin wall hides from each other. Each node has an anchor, the nearest point that is
 * clear of the colliders. A neighbour is hidden if no chain of open edges joins their anchors
 * within the stencil, or if the two lie on faces that point away from each other. */
#ifndef PBMPM_BOUNDARY_THIN_WALLS_H
#define PBMPM_BOUNDARY_THIN_WALLS_H

#include "boundary/patch.h"

/* No stencil has open nodes on both sides of anything thicker. */
#define THICK_WALL 3.0

#define ANCHOR_DISTANCE 0.25F

/* No wall fits on an edge whose two nodes are both this clear. */
#define CLEAR_END 0.4F

// NOLINTBEGIN(bugprone-macro-parentheses): the argument names a variable
#define FOR_DIRECTIONS(direction) \
    FOR_AXES(layer)               \
        UNROLLED                  \
    for (int direction = 9 * layer; direction < 9 * layer + 9; direction++)
// NOLINTEND(bugprone-macro-parentheses)

/* A node that is further from every thin wall sees all its neighbours. */
#define SIDED_REACH 2.0F

PORTABLE static inline bool may_have_sides(const CutNode *cut) {
    return cut->thin_distance < SIDED_REACH && cut->distance > DEEPEST_SIDE;
}

/* Up to 1. */
PORTABLE static inline float least_distance(const Patch *patch, const double point[3],
                                            const PosedCollider **nearest) {
    double least = 1;
    for (size_t n = 0; n < patch->nearby->colliders.count; n++) {
        const PosedCollider *collider = patch_collider(patch, n);
        if (!collider_bounds_reach(collider, point, least)) continue;
        double distance = collider_distance(collider, &patch->nearby->edits, point);
        if (distance < least) least = distance, *nearest = collider;
    }
    return (float)least;
}

/* In a corner, the way out of one face may be into another. */
PORTABLE static inline void find_anchor(const Patch *patch, const int32_t node[3], CutNode *cut) {
    Anchor *anchor = &cut->anchor;
    memset(anchor, 0, sizeof *anchor);
    anchor->distance = cut->distance;
    real_copy(anchor->faces[0].normal, cut->normal, 3);
    anchor->faces[0].distance = cut->distance;
    if (cut->distance <= DEEPEST_SIDE) return;
    const PosedCollider *nearest = NULL;
    double point[3];
    for (int n = 0; n < ANCHOR_FACES && anchor->distance < 0.8F * ANCHOR_DISTANCE; n++) {
        Tangent *face = &anchor->faces[n];
        if (n > 0) exact_normal(patch, nearest, point, anchor->distance, face->normal);
        face->distance = anchor->distance - real_dot(face->normal, anchor->offset);
        FOR_AXES(a) {
            anchor->offset[a] += (ANCHOR_DISTANCE - anchor->distance) * face->normal[a];
            point[a] = node[a] + (double)anchor->offset[a];
        }
        anchor->distance = least_distance(patch, point, &nearest);
    }
}

/* Sphere tracing from a point that is `distance` clear, in strides that cannot pass over a wall.
 * The points are offsets from the node. */
PORTABLE static inline bool segment_is_open(const Patch *patch, const int32_t node[3],
                                            const float from[3], float distance, const float to[3],
                                            float end_distance) {
    const float overshoot = (float)(0.48 * THINNEST_WALL);
    const float segment[3] = {to[0] - from[0], to[1] - from[1], to[2] - from[2]};
    float length = sqrtf(real_dot(segment, segment));
    for (float along = 0; distance > 0;) {
        along += distance + overshoot;
        if (along + end_distance >= length) return true;
        const PosedCollider *nearest;
        double point[3];
        FOR_AXES(a)
            point[a] = node[a] + (double)(from[a] + along / length * segment[a]);
        distance = least_distance(patch, point, &nearest);
    }
    return false;
}

/* An edge that cuts a convex corner may go round it. */
PORTABLE static inline bool edge_is_open(const Patch *patch, const int32_t node[3], int axis,
                                         const CutNode *cut, const CutNode *next) {
    const Anchor *from = &cut->anchor;
    float to[3], corner[3], distance = next->anchor.distance;
    if (from->distance <= 0 || distance <= 0) return false;
    if (cut->distance >= CLEAR_END && next->distance >= CLEAR_END) return true;
    FOR_AXES(a)
        to[a] = (float)(a == axis) + next->anchor.offset[a];
    if (segment_is_open(patch, node, from->offset, from->distance, to, distance)) return true;
    if (real_dot(cut->normal, next->normal) < OPPOSED) return false;
    float rise = real_dot(next->normal, to) - real_dot(next->normal, from->offset);
    FOR_AXES(a)
        corner[a] = from->offset[a] + rise * next->normal[a];
    return segment_is_open(patch, node, from->offset, from->distance, corner,
                           -ANCHOR_DISTANCE / 2) &&
           segment_is_open(patch, node, to, distance, corner, -ANCHOR_DISTANCE / 2);
}

/* An edge is nearest to the colliders at one of its ends, unless the distance falls from both. */
PORTABLE static inline float gap_beside_edge(const Patch *patch, const int32_t node[3], int axis,
                                             const CutNode *cut, const CutNode *next) {
    float gap = real_min(cut->distance, next->distance);
    bool dips = gap < 1.5F && cut->normal[axis] < 0 && next->normal[axis] > 0;
    for (int quarter = 1; quarter < 4 && dips && gap > 0; quarter++) {
        const PosedCollider *nearest;
        double point[3];
        node_point(node, point);
        point[axis] += 0.25 * quarter;
        gap = real_min(gap, least_distance(patch, point, &nearest));
    }
    return real_clamp(gap, 0, 1);
}

/* To the next node along each axis, where that is in `known`. */
PORTABLE static inline void find_open_edges(const Patch *patch, const NodeBox *known,
                                            const int32_t node[3], CutNode *cut) {
    FOR_AXES(a) {
        const CutNode *next = &cut[node_box_stride(&patch->box, a)];
        cut->open_edges[a] = node[a] < known->max[a] && edge_is_open(patch, node, a, cut, next);
        if (cut->open_edges[a] && cut->distance < KERNEL_REACH)
            cut->gaps[a] = gap_beside_edge(patch, node, a, cut, next);
    }
}

/* The 27 nodes around one, by direction. The bits leave out those beyond a closed wall. */
typedef struct {
    const CutNode *middle;
    ptrdiff_t row, layer;
    uint32_t ghosts, anchored, open_edges[3];
} Around;

PORTABLE static inline const CutNode *node_toward(const Around *around, int direction) {
    return around->middle + direction_step(direction, 0) +
           direction_step(direction, 1) * around->row +
           direction_step(direction, 2) * around->layer;
}

/* The nine directions that have the same step along an axis. */
PORTABLE static inline uint32_t directions_with(int axis, int step) {
    uint32_t lowest = axis == 0 ? 0x1249249 : axis == 1 ? 0x1C0E07 : 0x1FF;
    return lowest << (step + 1) * (axis == 0 ? 1 : axis == 1 ? 3 : 9);
}

PORTABLE static inline Around look_around(const Patch *patch, const int32_t node[3]) {
    Around around = {patch_node(patch, node),
                     (ptrdiff_t)node_box_stride(&patch->box, 1),
                     (ptrdiff_t)node_box_stride(&patch->box, 2),
                     0,
                     0,
                     {0, 0, 0}};
    UNROLLED
    for (int face = 0; face < FACE_COUNT; face++) {
        if (node[face / 2] == face % 2 * patch->domain->cells[face / 2] &&
            domain_is_closed(patch->domain, face))
            around.ghosts |= directions_with(face / 2, face % 2 ? 1 : -1);
    }
    FOR_DIRECTIONS(direction) {
        const CutNode *cut = node_toward(&around, direction);
        around.anchored |= (uint32_t)(cut->anchor.distance > 0) << direction;
        FOR_AXES(a) {
            if (direction_step(direction, a) < 1)
                around.open_edges[a] |= (uint32_t)cut->open_edges[a] << direction;
        }
    }
    around.anchored &= ~around.ghosts;
    FOR_AXES(a)
        around.open_edges[a] &= ~around.ghosts;
    return around;
}

/* Those with anchors that a flood fill from the middle one does not reach. */
PORTABLE static inline uint32_t cut_off(const Around *around) {
    uint32_t reached = around->anchored & 1U << HERE;
    if (!reached) return 0;
    for (uint32_t before = 0; reached != before;) {
        before = reached;
        for (int a = 0, stride = 1; a < 3; a++, stride *= 3)
            reached |= ((reached & around->open_edges[a]) << stride |
                        (reached >> stride & around->open_edges[a])) &
                       around->anchored;
    }
    return around->anchored & ~reached;
}

/* All but the hidden ones, and those whose normal points away from that of a point at `offset`. */
PORTABLE static inline uint32_t nodes_seen(const Around *around, uint32_t hidden,
                                           const float offset[3], const float normal[3]) {
    FOR_DIRECTIONS(direction) {
        const CutNode *target = node_toward(around, direction);
        if (!(real_dot(normal, target->normal) < OPPOSED)) continue;
        float arm[3];
        FOR_AXES(a)
            arm[a] = (float)direction_step(direction, a) - offset[a];
        if (target->distance > DEEPEST_SIDE &&
            real_dot(target->normal, arm) > real_dot(normal, arm))
            hidden |= 1U << direction;
    }
    /* A ghost node stands for its mirror image. */
    for (int a = 0, stride = 1; a < 3 && around->ghosts; a++, stride *= 3) {
        uint32_t low = directions_with(a, -1), high = directions_with(a, 1);
        if ((around->ghosts & low) == low) hidden = (hidden & ~low) | (hidden & high) >> 2 * stride;
        if ((around->ghosts & high) == high)
            hidden = (hidden & ~high) | (hidden & low) << 2 * stride;
    }
    return SEES_ALL & ~hidden;
}

/* Of the faces that an anchor was pushed out of, the one that the hidden nodes lie most behind. */
PORTABLE static inline Tangent parting_face(const Anchor *anchor, uint32_t seen) {
    float toward[3];
    FOR_AXES(a)
        toward[a] = (float)(count_bits(seen & directions_with(a, -1)) -
                            count_bits(seen & directions_with(a, 1)));
    const Tangent *parting = anchor->faces;
    for (const Tangent *face = parting + 1; face < anchor->faces + ANCHOR_FACES; face++)
        if (real_dot(face->normal, toward) < negative_part(real_dot(parting->normal, toward)))
            parting = face;
    return *parting;
}

PORTABLE static inline void find_sides(const Patch *patch, const int32_t node[3], CutNode *cut) {
    if (!may_have_sides(cut)) return;
    const Around around = look_around(patch, node);
    float offset[3] = {0, 0, 0}, normal[3];
    uint32_t beyond = cut_off(&around), front = nodes_seen(&around, beyond, offset, cut->normal);
    cut->sees[SIDE_FRONT] = cut->sees[SIDE_BEHIND] = front;
    if (front == SEES_ALL) return;
    cut->parting = parting_face(&cut->anchor, front);
    FOR_AXES(a) {
        normal[a] = -cut->parting.normal[a];
        offset[a] = real_clamp(4 * normal[a], -0.5F, 0.5F);
    }
    if (lies_behind(cut->parting.distance, cut->parting.normal, offset))
        cut->sees[SIDE_BEHIND] =
            nodes_seen(&around, beyond ? front & around.anchored : 0, offset, normal);
}

#endif

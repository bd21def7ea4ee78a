#include "boundary/cut_cells.h"

#include "boundary/thin_walls.h"
#include "math/quads.h"

/* A node that is less open is closed, since its small mass would limit the sub-step. */
#define LEAST_OPEN 0.15F

/* A surface that is further from a node cuts none of its parts. */
#define PART_REACH 0.75F

// NOLINTBEGIN(bugprone-macro-parentheses): the argument names a variable
#define FOR_PARTS(part) \
    UNROLLED            \
    for (int part = 0; part < 8; part++)
// NOLINTEND(bugprone-macro-parentheses)

/* ---- Distances and normals ---- */

/* Nodes that wait to be measured together. */
typedef struct {
    int count;
    CutNode *nodes[MOST_POINTS];
    double points[MOST_POINTS][3];
} Queue;

/* Keeps the two nearest, in the domain's order. */
PORTABLE static void note_collider(CutNode *cut, int32_t collider, bool is_thin, float distance) {
    float *distances = cut->owner_distances;
    distance = real_max(distance, -NEARBY_REACH);
    if (is_thin) cut->thin_distance = real_min(cut->thin_distance, distance);
    if (distance >= distances[0] && distance >= distances[1]) return;
    if (distances[0] > distances[1]) distances[0] = distances[1], cut->owners[0] = cut->owners[1];
    int rank = cut->owners[0] != NO_SHAPE;
    distances[rank] = distance;
    cut->owners[rank] = collider;
    if (distance >= cut->distance) return;
    cut->distance = distance;
    cut->nearest = collider;
}

PORTABLE static void measure_queue(const Patch *patch, Queue *queue) {
    const Edits *edits = &patch->nearby->edits;
    for (size_t n = 0; n < patch->nearby->colliders.count; n++) {
        const PosedCollider *collider = patch_collider(patch, n);
        Queue reached;
        double distances[MOST_POINTS];
        reached.count = 0;
        for (int i = 0; i < queue->count; i++) {
            reached.nodes[reached.count] = queue->nodes[i];
            FOR_AXES(a)
                reached.points[reached.count][a] = queue->points[i][a];
            reached.count += collider_bounds_reach(collider, queue->points[i], NEARBY_REACH);
        }
        if (reached.count == 0) continue;
        collider_distances(collider, edits, reached.count, (const double(*)[3])reached.points,
                           distances);
        bool is_thin = collider_least_thickness(collider, edits) < THICK_WALL;
        for (int i = 0; i < reached.count; i++)
            note_collider(reached.nodes[i], (int32_t)selected(patch->nearby->colliders, n), is_thin,
                          (float)distances[i]);
    }
    queue->count = 0;
}

/* Widens the box of the nodes whose distances are known, so that it holds those wanted. */
PORTABLE static void measure_colliders(const Patch *patch, const NodeBox *wanted,
                                       NodeBox *measured) {
    const NodeBox known = *measured;
    node_box_include(measured, wanted->min);
    node_box_include(measured, wanted->max);
    Queue queue;
    queue.count = 0;
    FOR_SHARED_POINTS(node, *measured) {
        if (node_box_holds(&known, node)) continue;
        CutNode *cut = queue.nodes[queue.count] = patch_node(patch, node);
        cut->distance = cut->thin_distance = NEARBY_REACH;
        cut->owner_distances[0] = cut->owner_distances[1] = NEARBY_REACH;
        cut->owners[0] = cut->owners[1] = cut->nearest = NO_SHAPE;
        cut->sees[SIDE_FRONT] = cut->sees[SIDE_BEHIND] = SEES_ALL;
        FOR_AXES(a)
            cut->normal[a] = cut->gaps[a] = 0;
        node_point(node, queue.points[queue.count++]);
        if (queue.count == MOST_POINTS) measure_queue(patch, &queue);
    }
    measure_queue(patch, &queue);
    thread_block_sync();
}

PORTABLE void measure_zones(const Patch *patch, const double point[3], CutNode *cut) {
    const Nearby *nearby = patch->nearby;
    double clearance = cut->distance;
    cut->nozzle = NO_SHAPE;
    for (size_t n = 0; n < nearby->drains.count; n++) {
        const Shape *drain = &patch->domain->drains[selected(nearby->drains, n)].shape;
        clearance = lesser(clearance, shape_distance(drain, point));
    }
    for (size_t n = 0; n < nearby->nozzles.count; n++) {
        uint32_t nozzle = selected(nearby->nozzles, n);
        double distance = shape_distance(&patch->domain->nozzles[nozzle].shape, point);
        if (distance < 1e-4) cut->nozzle = (int32_t)nozzle;
        clearance = lesser(clearance, distance);
    }
    cut->clearance = (float)clearance;
}

PORTABLE static bool has_normal(const CutNode *cut) {
    return cut->distance < KERNEL_REACH && cut->distance > 2 * DEEPEST_SIDE;
}

/* The neighbours' distances serve wherever no edge or second surface comes between them. */
PORTABLE static void find_normal(const Patch *patch, const int32_t node[3], CutNode *cut) {
    if (!has_normal(cut)) return;
    float slope[3];
    FOR_AXES(a) {
        ptrdiff_t stride = (ptrdiff_t)node_box_stride(&patch->box, a);
        slope[a] = 0.5F * (cut[stride].distance - cut[-stride].distance);
    }
    float length = sqrtf(real_dot(slope, slope));
    FOR_AXES(a)
        cut->normal[a] = slope[a] / real_max(length, 0.5F);
    double point[3];
    node_point(node, point);
    if (length < 0.9F)
        exact_normal(patch, &patch->domain->colliders[cut->nearest], point, cut->distance,
                     cut->normal);
}

/* ---- Volume fractions ---- */

/* A collider that is not one of the owners is no nearer than either. */
PORTABLE static bool may_be_within(const CutNode *cut, int32_t collider, float reach) {
    bool first = cut->owner_distances[0] < reach, second = cut->owner_distances[1] < reach;
    return collider == cut->owners[0]   ? first
           : collider == cut->owners[1] ? second
                                        : first && second;
}

/* A part's share is a ramp in its distance, which makes a convex surface too large. Its distances
 * are raised by 1/96 of their Laplacian, which is a third of the amount by which their mean exceeds
 * the node's. That fades out at an edge, and in a thin wall. */
PORTABLE static double curvature_allowance(const double distances[8], float at_node) {
    const double sharpest = 0.07; /* about that of a ball two cells across */
    double excess = -at_node;
    FOR_PARTS(part)
        excess += distances[part] / 8;
    return excess / 3 * lesser(greater(2 - fabs(excess) / sharpest, 0), 1);
}

/* The colliders' shares add, so that two which meet at a seam leave nothing open. */
PORTABLE static void find_parts(const Patch *patch, const int32_t node[3], CutNode *cut) {
    bool is_cut = fabsf(cut->distance) < PART_REACH;
    FOR_PARTS(part)
        cut->parts[part] = is_cut || cut->distance > 0;
    for (size_t n = 0; is_cut && n < patch->nearby->colliders.count; n++) {
        if (!may_be_within(cut, (int32_t)selected(patch->nearby->colliders, n), PART_REACH))
            continue;
        double points[8][3], distances[8];
        FOR_PARTS(part)
            FOR_AXES(a)
                points[part][a] = node[a] + (double)part_offset(part, a);
        collider_distances(patch_collider(patch, n), &patch->nearby->edits, 8,
                           (const double(*)[3])points, distances);
        bool is_measured =
            (int32_t)selected(patch->nearby->colliders, n) == cut->nearest &&
            collider_least_thickness(patch_collider(patch, n), &patch->nearby->edits) > 1.5;
        double allowance = is_measured ? curvature_allowance(distances, cut->distance) : 0;
        FOR_PARTS(part)
            cut->parts[part] = positive_part(
                cut->parts[part] - (float)cube_share_inside(distances[part] + allowance, 0.5));
    }
}

/* The neighbours of a node that one of its parts sees. */
PORTABLE static uint32_t part_sees(const CutNode *cut, int part) {
    const float offset[3] = {part_offset(part, 0), part_offset(part, 1), part_offset(part, 2)};
    return cut->sees[lies_behind(cut->parting.distance, cut->parting.normal, offset)];
}

/* The weights along one axis of the six parts around a node. Those beyond a closed wall count
 * through their mirror images. */
PORTABLE static void weigh_parts(const Domain *domain, Interpolation interpolation, int axis,
                                 int32_t node, float weights[6]) {
    bool low = domain_is_closed(domain, face_of(axis, 0)) && node < 2;
    bool high = domain_is_closed(domain, face_of(axis, 1)) && node > domain->cells[axis] - 2;
    float below = (float)node, above = (float)(domain->cells[axis] - node);
    UNROLLED
    for (int n = 0; n < 6; n++)
        weights[n] = kernel_weight(interpolation, 0.5F * (float)n - 1.25F) / 2;
    for (int n = 0; n < 6 && (low || high); n++) {
        float offset = 0.5F * (float)n - 1.25F;
        if (low) weights[n] += kernel_weight(interpolation, 2 * below + offset) / 2;
        if (high) weights[n] += kernel_weight(interpolation, 2 * above - offset) / 2;
        if ((low && offset < -below) || (high && offset > above)) weights[n] = 0;
    }
}

/* The parts of a source that see the node which has it in that direction. */
PORTABLE static void find_parts_seen(const CutNode *source, int direction, float parts[8]) {
    uint32_t bit = 1U << direction_opposite(direction);
    bool front = source->sees[SIDE_FRONT] & bit, behind = source->sees[SIDE_BEHIND] & bit;
    FOR_PARTS(part)
        parts[part] = front ? source->parts[part] : 0;
    for (int part = 0; part < 8 && front != behind; part++)
        parts[part] = part_sees(source, part) & bit ? source->parts[part] : 0;
}

/* A source's four columns of parts, side by side. */
PORTABLE static inline Quad add_columns(Quad columns, const float parts[8], const float z[2]) {
    for (int n = 0; n < 2; n++, parts += 4)
        columns = quad_sum(columns, quad_product(quad_of(parts[0], parts[1], parts[2], parts[3]),
                                                 quad_of(z[n], z[n], z[n], z[n])));
    return columns;
}

PORTABLE static inline float quad_total(Quad quad) {
    return (quad.at[0] + quad.at[1]) + (quad.at[2] + quad.at[3]);
}

/* Sets the open fraction, which is what a lattice of particles in the open parts would leave on the
 * node, and what a thin wall hides of them. */
PORTABLE static void sum_open_parts(const Patch *patch, Interpolation interpolation,
                                    const int32_t node[3], CutNode *cut) {
    const ptrdiff_t row = (ptrdiff_t)node_box_stride(&patch->box, 1),
                    layer = (ptrdiff_t)node_box_stride(&patch->box, 2);
    float weights[3][6];
    FOR_AXES(a)
        weigh_parts(patch->domain, interpolation, a, node[a], weights[a]);
    Quad seen = quad_of(0, 0, 0, 0), all = seen;
    for (int j = 0; j < 3; j++)
        FOR_AXES(i) {
            const float *x = &weights[0][2 * i], *y = &weights[1][2 * j];
            Quad seen_columns = quad_of(0, 0, 0, 0), columns = seen_columns;
            FOR_AXES(k) {
                const CutNode *source = &cut[(i - 1) + (j - 1) * row + (k - 1) * layer];
                const float *parts = source->parts;
                float parts_seen[8];
                columns = add_columns(columns, parts, &weights[2][2 * k]);
                if ((source->sees[SIDE_FRONT] & source->sees[SIDE_BEHIND]) != SEES_ALL) {
                    find_parts_seen(source, direction_of(i - 1, j - 1, k - 1), parts_seen);
                    parts = parts_seen;
                    cut->near_thin_wall = true;
                }
                seen_columns = add_columns(seen_columns, parts, &weights[2][2 * k]);
            }
            Quad across =
                quad_product(quad_of(x[0], x[1], x[0], x[1]), quad_of(y[0], y[0], y[1], y[1]));
            seen = quad_sum(seen, quad_product(seen_columns, across));
            all = quad_sum(all, quad_product(columns, across));
        }
    float open = quad_total(seen);
    cut->hidden = quad_total(all) - open;
    cut->open = open > 0.9999F ? 1 : open < LEAST_OPEN ? 0 : open;
}

/* Where two overlap, the earlier has the volume. Fixed colliders come first, so the part of a
 * piston that is buried in one displaces nothing. */
PORTABLE static float first_share(const CutNode *cut) {
    if (cut->owners[1] == NO_SHAPE) return 1;
    double first = quadratic_kernel_integral(-cut->owner_distances[0]);
    double both = first + quadratic_kernel_integral(-cut->owner_distances[1]);
    if (first == 0) return both == 0 && cut->nearest == cut->owners[0];
    return (float)(first / greater(first, lesser(both, 1.0 - cut->open)));
}

/* ---- A whole patch ---- */

/* Until a thin wall is found to part its sides. */
PORTABLE static void face_the_nearest(CutNode *cut) {
    cut->parting.distance = cut->distance;
    real_copy(cut->parting.normal, cut->normal, 3);
}

/* The nodes in `oriented` have their normals already. */
PORTABLE static void find_all_sides(const Patch *patch, const NodeBox *sided,
                                    const NodeBox *oriented, NodeBox *measured) {
    const NodeBox known = node_box_grown(sided, 1), around = node_box_grown(sided, 2);
    measure_colliders(patch, &around, measured);
    FOR_SHARED_POINTS(node, known) {
        CutNode *cut = patch_node(patch, node);
        if (!node_box_holds(oriented, node)) find_normal(patch, node, cut);
        find_anchor(patch, node, cut);
    }
    thread_block_sync();
    FOR_SHARED_POINTS(node, known)
        find_open_edges(patch, &known, node, patch_node(patch, node));
    thread_block_sync();
    FOR_SHARED_POINTS(node, *sided)
        find_sides(patch, node, patch_node(patch, node));
    thread_block_sync();
}

/* Sets the normals in `oriented`, and the parts and sides in `sources`, which holds it. Each step
 * reaches only as far as the last one found a need. */
PORTABLE static void survey(const Patch *patch, const NodeBox *oriented, const NodeBox *sources,
                            NodeBox *measured) {
    const NodeBox around = node_box_grown(oriented, 1);
    NodeBox sided = NODE_BOX_EMPTY;
    measure_colliders(patch, &around, measured);
    FOR_SHARED_POINTS(node, *sources) {
        CutNode *cut = patch_node(patch, node);
        if (node_box_holds(oriented, node)) find_normal(patch, node, cut);
        find_parts(patch, node, cut);
        face_the_nearest(cut);
        if (may_have_sides(cut)) node_box_include(&sided, node);
    }
    sided = node_box_pooled(&sided);
    if (!node_box_is_empty(&sided)) find_all_sides(patch, &sided, oriented, measured);
}

PORTABLE void patch_survey(const Patch *patch, const NodeBox *sources) {
    NodeBox measured = NODE_BOX_EMPTY;
    survey(patch, sources, sources, &measured);
}

PORTABLE void cut_cells_find(const Domain *domain, const Nearby *nearby,
                             Interpolation interpolation, const NodeBox *box, CutNode *nodes) {
    const Patch patch = {domain, nearby, node_box_grown(box, CUT_CELL_MARGIN), nodes};
    NodeBox measured = NODE_BOX_EMPTY, near = NODE_BOX_EMPTY;
    measure_colliders(&patch, box, &measured);
    FOR_SHARED_POINTS(node, *box) {
        CutNode *cut = patch_node(&patch, node);
        face_the_nearest(cut);
        if (has_normal(cut)) node_box_include(&near, node);
    }
    near = node_box_pooled(&near);
    if (!node_box_is_empty(&near)) {
        const NodeBox sources = node_box_grown(&near, 1);
        survey(&patch, &near, &sources, &measured);
    }
    FOR_SHARED_POINTS(node, *box) {
        double point[3];
        node_point(node, point);
        CutNode *cut = patch_node(&patch, node);
        measure_zones(&patch, point, cut);
        cut->open = cut->distance > 0;
        cut->hidden = 0;
        cut->near_thin_wall = false;
        if (cut->distance < KERNEL_REACH && cut->distance > -1.5F)
            sum_open_parts(&patch, interpolation, node, cut);
        cut->first_share = first_share(cut);
    }
    thread_block_sync();
}

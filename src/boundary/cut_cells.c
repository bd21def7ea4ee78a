#include "boundary/cut_cells.h"

#include "boundary/thin_walls.h"

/* A node that is less open is closed, since its small mass would limit the sub-step. */
#define LEAST_OPEN 0.15F

/* A surface that is further from a node cuts none of its parts. */
#define PART_REACH 0.75F

/* ---- Distances and normals ---- */

/* Keeps the two nearest, in the domain's order. */
PORTABLE static void measure_colliders(const Patch *patch, const double point[3], CutNode *cut) {
    float first = NEARBY_REACH, second = NEARBY_REACH;
    int32_t first_owner = NO_SHAPE, second_owner = NO_SHAPE;
    for (size_t n = 0; n < patch->nearby->colliders.count; n++) {
        const PosedCollider *collider = patch_collider(patch, n);
        if (!collider_bounds_reach(collider, point, NEARBY_REACH)) continue;
        float distance = (float)collider_distance(collider, &patch->nearby->edits, point);
        if (distance < (float)-NEARBY_REACH) distance = -NEARBY_REACH;
        if (distance >= first && distance >= second) continue;
        int32_t owner = (int32_t)selected(patch->nearby->colliders, n);
        if (first > second) first = second, first_owner = second_owner;
        if (first_owner == NO_SHAPE)
            first = distance, first_owner = owner;
        else
            second = distance, second_owner = owner;
    }
    cut->owners[0] = first_owner, cut->owner_distances[0] = first;
    cut->owners[1] = second_owner, cut->owner_distances[1] = second;
    cut->distance = second < first ? second : first;
    cut->nearest = second < first ? second_owner : first_owner;
}

PORTABLE void measure_zones(const Patch *patch, const double point[3], CutNode *cut) {
    const Nearby *nearby = patch->nearby;
    double clearance = cut->distance;
    cut->nozzle = NO_SHAPE;
    for (size_t n = 0; n < nearby->drains.count; n++) {
        const Shape *drain = &patch->domain->drains[selected(nearby->drains, n)].shape;
        clearance = fmin(clearance, shape_distance(drain, point));
    }
    for (size_t n = 0; n < nearby->nozzles.count; n++) {
        uint32_t nozzle = selected(nearby->nozzles, n);
        double distance = shape_distance(&patch->domain->nozzles[nozzle].shape, point);
        if (distance < 1e-4) cut->nozzle = (int32_t)nozzle;
        clearance = fmin(clearance, distance);
    }
    cut->clearance = (float)clearance;
}

/* The neighbours' distances serve wherever no edge or second surface comes between them. */
PORTABLE static void find_normal(const Patch *patch, const int32_t node[3], CutNode *cut) {
    FOR_AXES(a)
        cut->normal[a] = 0;
    if (cut->distance >= KERNEL_REACH || cut->distance <= 2 * DEEPEST_SIDE) return;
    float slope[3];
    FOR_AXES(a) {
        ptrdiff_t stride = (ptrdiff_t)node_box_stride(&patch->box, a);
        slope[a] = 0.5F * (cut[stride].distance - cut[-stride].distance);
    }
    float length = sqrtf(real_dot(slope, slope));
    FOR_AXES(a)
        cut->normal[a] = slope[a] / fmaxf(length, 0.5F);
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

/* The colliders' shares add, so that two which meet at a seam leave nothing open. */
PORTABLE static void find_parts(const Patch *patch, const int32_t node[3], CutNode *cut) {
    bool is_cut = fabsf(cut->distance) < PART_REACH;
    double inside[8];
    for (int part = 0; part < 8; part++)
        inside[part] = !is_cut && cut->distance < 0;
    for (size_t n = 0; is_cut && n < patch->nearby->colliders.count; n++) {
        const PosedCollider *collider = patch_collider(patch, n);
        if (!may_be_within(cut, (int32_t)selected(patch->nearby->colliders, n), PART_REACH))
            continue;
        UNROLLED
        for (int part = 0; part < 8; part++) {
            double point[3];
            FOR_AXES(a)
                point[a] = node[a] + (double)part_offset(part, a);
            if (collider_bounds_reach(collider, point, 0.25))
                inside[part] += cube_share_inside(
                    collider_distance(collider, &patch->nearby->edits, point), 0.5);
        }
    }
    for (int part = 0; part < 8; part++)
        cut->parts[part] = inside[part] < 1 ? (float)(1 - inside[part]) : 0;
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
    for (int n = 0; n < 6; n++) {
        float offset = 0.5F * (float)n - 1.25F, weight = kernel_weight(interpolation, offset);
        if (low) weight += kernel_weight(interpolation, 2 * below + offset);
        if (high) weight += kernel_weight(interpolation, 2 * above - offset);
        weights[n] = (low && offset < -below) || (high && offset > above) ? 0 : weight / 2;
    }
}

/* The sum over a source's parts of their open shares, weighted along each axis. */
PORTABLE static float weigh_source(const float parts[8], const float *x, const float *y,
                                   const float *z) {
    float columns[4];
    for (int n = 0; n < 4; n++)
        columns[n] = parts[n] * z[0] + parts[n + 4] * z[1];
    return (columns[0] * y[0] + columns[2] * y[1]) * x[0] +
           (columns[1] * y[0] + columns[3] * y[1]) * x[1];
}

/* Sets the open fraction, which is what a lattice of particles in the open parts would leave on the
 * node, and whether a thin wall is near. */
PORTABLE static void sum_open_parts(const Patch *patch, Interpolation interpolation, bool thin,
                                    const int32_t node[3], CutNode *cut) {
    const ptrdiff_t row = (ptrdiff_t)node_box_stride(&patch->box, 1),
                    layer = (ptrdiff_t)node_box_stride(&patch->box, 2);
    float weights[3][6], open = 0;
    FOR_AXES(a)
        weigh_parts(patch->domain, interpolation, a, node[a], weights[a]);
    for (ptrdiff_t k = -1; k <= 1; k++)
        for (ptrdiff_t j = -1; j <= 1; j++)
            for (ptrdiff_t i = -1; i <= 1; i++) {
                const CutNode *source = &cut[i + j * row + k * layer];
                const float *parts = source->parts;
                float seen[8];
                if (thin && (source->sees[SIDE_FRONT] & source->sees[SIDE_BEHIND]) != SEES_ALL) {
                    uint32_t bit = 1U << direction_of((int)-i, (int)-j, (int)-k);
                    for (int part = 0; part < 8; part++)
                        seen[part] = part_sees(source, part) & bit ? parts[part] : 0;
                    parts = seen;
                    cut->near_thin_wall = true;
                }
                open += weigh_source(parts, &weights[0][2 * i + 2], &weights[1][2 * j + 2],
                                     &weights[2][2 * k + 2]);
            }
    cut->open = open > 0.9999F ? 1 : open < LEAST_OPEN ? 0 : open;
}

/* Where two overlap, the earlier has the volume. Fixed colliders come first, so the part of a
 * piston that is buried in one displaces nothing. */
PORTABLE static float first_share(const CutNode *cut) {
    if (cut->owners[1] == NO_SHAPE) return 1;
    double first = quadratic_kernel_integral(-cut->owner_distances[0]);
    double both = first + quadratic_kernel_integral(-cut->owner_distances[1]);
    if (first == 0) return both == 0 && cut->nearest == cut->owners[0];
    return (float)(first / fmax(first, fmin(both, 1.0 - cut->open)));
}

PORTABLE static void begin_sides(CutNode *cut) {
    cut->sees[SIDE_FRONT] = cut->sees[SIDE_BEHIND] = SEES_ALL;
    memset(cut->gaps, 0, sizeof cut->gaps);
    cut->parting.distance = cut->distance;
    real_copy(cut->parting.normal, cut->normal, 3);
}

/* Sets the normals and sides in `sided`, and the parts in `sources`. With thin walls the two must
 * be the same. */
PORTABLE static void survey(const Patch *patch, bool thin, const NodeBox *sided,
                            const NodeBox *sources) {
    const NodeBox known = node_box_grown(sided, thin), measured = node_box_grown(&known, 1);
    FOR_SHARED_POINTS(node, measured) {
        double point[3];
        node_point(node, point);
        CutNode *cut = patch_node(patch, node);
        measure_colliders(patch, point, cut);
        if (node_box_holds(sources, node)) find_parts(patch, node, cut);
    }
    thread_block_sync();
    FOR_SHARED_POINTS(node, known) {
        CutNode *cut = patch_node(patch, node);
        find_normal(patch, node, cut);
        begin_sides(cut);
        if (thin) find_anchor(patch, node, cut);
    }
    thread_block_sync();
    if (!thin) return;
    FOR_SHARED_POINTS(node, known)
        find_open_edges(patch, &known, node, patch_node(patch, node));
    thread_block_sync();
    FOR_SHARED_POINTS(node, *sided)
        find_sides(patch, node, patch_node(patch, node));
    thread_block_sync();
}

PORTABLE void patch_survey(const Patch *patch, const NodeBox *sources) {
    survey(patch, may_have_thin_walls(patch), sources, sources);
}

PORTABLE void cut_cells_find(const Domain *domain, const Nearby *nearby,
                             Interpolation interpolation, const NodeBox *box, CutNode *nodes) {
    const Patch patch = {domain, nearby, node_box_grown(box, CUT_CELL_MARGIN), nodes};
    const NodeBox sources = node_box_grown(box, 1);
    bool thin = may_have_thin_walls(&patch);
    survey(&patch, thin, thin ? &sources : box, &sources);
    FOR_SHARED_POINTS(node, *box) {
        double point[3];
        node_point(node, point);
        CutNode *cut = patch_node(&patch, node);
        measure_zones(&patch, point, cut);
        cut->open = cut->distance > 0;
        cut->near_thin_wall = false;
        if (cut->distance < KERNEL_REACH && cut->distance > -1.5F)
            sum_open_parts(&patch, interpolation, thin, node, cut);
        cut->first_share = first_share(cut);
    }
    thread_block_sync();
}

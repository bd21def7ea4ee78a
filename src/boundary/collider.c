#include "boundary/collider.h"

#include "boundary/body.h"
#include "geometry/search/box_tree.h"
#include "math/vector.h"

PORTABLE static void clamp(const PosedCollider *collider, const double point[3],
                           double clamped[3]) {
    FOR_AXES(a) {
        double low = collider->clamp_min[a], high = collider->clamp_max[a];
        clamped[a] = point[a] < low ? low : point[a] > high ? high : point[a];
    }
}

PORTABLE static bool is_carved(const PosedCollider *collider, const Edits *edits) {
    return collider->traits.carvable && edits->count > 0;
}

PORTABLE double collider_least_thickness(const PosedCollider *collider, const Edits *edits) {
    return greater(is_carved(collider, edits) ? 0 : shape_least_thickness(&collider->shape),
                   THINNEST_WALL / 2);
}

PORTABLE static double uncarved_distance(const PosedCollider *collider, const double point[3]) {
    if (!collider->clamped) return shape_distance(&collider->shape, point);
    double clamped[3];
    clamp(collider, point, clamped);
    return shape_distance(&collider->shape, clamped);
}

/* A point is no deeper in any shape under a node than in its box. Negative outside. */
PORTABLE static double depth_bound(const BoxNode *node, const double point[3]) {
    double depth = INFINITY;
    FOR_AXES(a) {
        double above = point[a] - node->box.min[a], below = node->box.max[a] - point[a];
        double along = above < below ? above : below;
        depth = along < depth ? along : depth;
    }
    return depth;
}

/* As carve(), by branch and bound. It takes the more promising half first, and leaves out what
 * cannot beat the deepest so far. */
PORTABLE_CALL static const Shape *carve_through_tree(const Edits *edits, const double point[3],
                                                     double *distance) {
    enum { MOST_LEVELS = 32 };
    size_t made = edits->chosen ? edits->chosen[edits->count - 1] + 1 : edits->count;
    const BoxNode *waiting[MOST_LEVELS] = {edits->tree->nodes};
    const Shape *deciding = NULL;
    for (int count = 1; count > 0;) {
        const BoxNode *node = waiting[--count];
        if (node->first >= made || depth_bound(node, point) <= *distance) continue;
        if (node->size > 1) {
            const BoxNode *left = node + 1, *right = left + left->size;
            bool left_leads = depth_bound(left, point) >= depth_bound(right, point);
            waiting[count++] = left_leads ? right : left;
            waiting[count++] = left_leads ? left : right;
            continue;
        }
        double within_edit = -shape_distance(&edits->shapes[node->first], point);
        if (within_edit <= *distance) continue;
        *distance = within_edit;
        deciding = &edits->shapes[node->first];
    }
    return deciding;
}

/* Raises `distance` by the edits, and returns the one that decides it, if any. */
PORTABLE static const Shape *carve(const Edits *edits, const double point[3], double *distance) {
    enum { FEWEST_FOR_TREE = 24 };
    if (edits->tree && edits->count >= FEWEST_FOR_TREE)
        return carve_through_tree(edits, point, distance);
    const Shape *deciding = NULL;
    for (size_t n = 0; n < edits->count; n++) {
        const Shape *edit = &edits->shapes[edits->chosen ? edits->chosen[n] : n];
        double within_edit = -shape_distance(edit, point);
        if (within_edit <= *distance) continue;
        *distance = within_edit;
        deciding = edit;
    }
    return deciding;
}

PORTABLE_CALL double collider_distance(const PosedCollider *collider, const Edits *edits,
                                       const double point[3]) {
    double distance = uncarved_distance(collider, point);
    if (is_carved(collider, edits)) carve(edits, point, &distance);
    return distance;
}

PORTABLE void collider_distances(const PosedCollider *collider, const Edits *edits, int count,
                                 const double (*points)[3], double *distances) {
#ifdef __CUDACC__
    for (int n = 0; n < count; n++)
        distances[n] = collider_distance(collider, edits, points[n]);
#else
    double clamped[MOST_POINTS][3];
    for (int n = 0; collider->clamped && n < count; n++)
        clamp(collider, points[n], clamped[n]);
    shape_distances(&collider->shape, count,
                    collider->clamped ? (const double(*)[3])clamped : points, distances);
    for (int n = 0; is_carved(collider, edits) && n < count; n++)
        carve(edits, points[n], &distances[n]);
#endif
}

PORTABLE static double differences(const PosedCollider *collider, const Edits *edits,
                                   const double point[3], double behind, double ahead,
                                   double along[3]) {
    double ends[FACE_COUNT][3], distances[FACE_COUNT];
    UNROLLED
    for (int end = 0; end < FACE_COUNT; end++)
        FOR_AXES(a)
            ends[end][a] = a != end / 2 ? point[a] : end % 2 ? point[a] + ahead : point[a] - behind;
    collider_distances(collider, edits, FACE_COUNT, (const double(*)[3])ends, distances);
    FOR_AXES(a)
        along[a] = distances[2 * a + 1] - distances[2 * a];
    return vector_length(along);
}

/* Central differences cancel in the middle of a wall, and one-sided ones do not. */
PORTABLE_CALL bool collider_normal(const PosedCollider *collider, const Edits *edits,
                                   const double point[3], double width, double normal[3]) {
    double level = 1e-4 * width;
    double length = differences(collider, edits, point, width / 2, width / 2, normal);
    if (length < level) length = differences(collider, edits, point, 0, width / 2, normal);
    FOR_AXES(a)
        normal[a] = length < level ? 0 : normal[a] / length;
    return length >= level;
}

PORTABLE void collider_displacement(const PosedCollider *collider, const double point[3],
                                    double displacement[3]) {
    const Body *body = collider->traits.body;
    double arm[3];
    FOR_AXES(a) {
        displacement[a] = 0;
        arm[a] = body ? point[a] - collider->shift[a] - body->state.pose.position[a] : 0;
    }
    if (body) twist_at(&body->state.twist, arm, displacement);
}

PORTABLE_CALL bool collider_expel_at_start(const PosedCollider *collider, const Edits *edits,
                                           double distance, double point[3]) {
    if (!(distance < 0) || !collider_bounds_reach(collider, point, 0)) return false;
    double below = distance - 1e-9; /* so that the edit which gave the distance is found */
    const Shape *edit = is_carved(collider, edits) ? carve(edits, point, &below) : NULL;
    if (edit) {
        Shape all_but_the_edit = *edit;
        all_but_the_edit.inverted = !edit->inverted;
        return shape_expel(&all_but_the_edit, distance, point);
    }
    if (!collider->clamped) return shape_expel(&collider->shape, distance, point);
    double from[3], to[3];
    clamp(collider, point, from);
    clamp(collider, point, to);
    if (!shape_expel(&collider->shape, distance, to)) return false;
    FOR_AXES(a)
        point[a] += to[a] - from[a];
    return true;
}

PORTABLE static bool expel_if_inside(const PosedCollider *collider, const Edits *edits,
                                     double point[3]) {
    return collider_bounds_reach(collider, point, 0) &&
           collider_expel_at_start(collider, edits, collider_distance(collider, edits, point),
                                   point);
}

PORTABLE bool collider_expel(const PosedCollider *collider, const Edits *edits, double point[3]) {
    const Body *body = collider->traits.body;
    if (!body) return expel_if_inside(collider, edits, point);

    /* Carry the point back with the body, and then forward again. */
    double pivot[3], arm[3], earlier[3];
    FOR_AXES(a) {
        pivot[a] = body->state.pose.position[a] + collider->shift[a];
        arm[a] = point[a] - pivot[a] - body->state.twist.linear[a];
    }
    rotation_apply(rotation_inverse(body->turn), arm, arm);
    FOR_AXES(a)
        earlier[a] = pivot[a] + arm[a];
    if (!expel_if_inside(collider, edits, earlier)) return false;
    FOR_AXES(a)
        arm[a] = earlier[a] - pivot[a];
    rotation_apply(body->turn, arm, arm);
    FOR_AXES(a)
        point[a] = pivot[a] + body->state.twist.linear[a] + arm[a];
    return true;
}

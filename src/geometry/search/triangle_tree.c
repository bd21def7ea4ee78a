/* Queries of a tree of triangles. */
#include <float.h>

#include "geometry/search/triangle_nodes.h"
#include "math/vector.h"

enum { SLOW_QUERY_VISITS = 1000, MOST_PENDING = (QUAD - 1) * MAX_DEPTH + 2 * QUAD };
static const uint64_t SLOW_VISIT_BUDGET = 1000000000;

bool triangle_tree_gave_up(const TriangleTree *tree) {
    return tree->slow_visits > SLOW_VISIT_BUDGET;
}

/* A query from a point, and the children that it has yet to look at. */
typedef struct {
    float point[3], margin;
    int32_t pending[MOST_PENDING];
    int count;
    uint64_t visits;
} Walk;

static inline void walk_start(Walk *walk, const TriangleTree *tree, const double point[3]) {
    walk->margin = 0;
    FOR_AXES(a) {
        walk->point[a] = (float)(point[a] - tree->origin[a]);
        walk->margin += (float)BOX_MARGIN * fabsf(walk->point[a]);
    }
    walk->pending[0] = 0;
    walk->count = tree->node_count > 0 && !triangle_tree_gave_up(tree);
    walk->visits = 0;
}

static inline bool walk_next(Walk *walk, TriangleTree *tree, int32_t *child) {
    if (walk->count == 0) {
        if (walk->visits > SLOW_QUERY_VISITS) tree->slow_visits += walk->visits;
        return false;
    }
    walk->visits++;
    *child = walk->pending[--walk->count];
    return true;
}

/* `wanted` is a mask. */
static inline void walk_into(Walk *walk, const Node *node, Int4 wanted) {
    wanted &= node->children != 0;
    UNROLLED
    for (int lane = 0; lane < QUAD; lane++)
        if (wanted[lane]) walk->pending[walk->count++] = node->children[lane];
}

static inline Float4 along_axis(const Node *node, int axis, const float vector[3]) {
    const Float4 *axes = node->axes[axis];
    return axes[0] * vector[0] + axes[1] * vector[1] + axes[2] * vector[2];
}

/* ---- Distance ---- */

/* From the point to each box. */
static inline Float4 gaps_squared(const Walk *walk, const Node *node) {
    Float4 sum = {0};
    FOR_AXES(a) {
        Float4 gap = float4_abs(along_axis(node, a, walk->point) - node->middles[a]) -
                     (node->half_sides[a] + walk->margin);
        sum += float4_where(gap > 0, gap * gap);
    }
    return sum;
}

/* Adds those within reach so that the nearest comes next, and notes their gaps beside them. */
static inline void walk_into_nearest(Walk *walk, const Node *node, float reach_squared,
                                     float *pending_gaps) {
    Float4 gaps = gaps_squared(walk, node);
    Int4 wanted = (gaps <= reach_squared) & (node->children != 0);
    int first = walk->count;
    UNROLLED
    for (int lane = 0; lane < QUAD; lane++) {
        if (!wanted[lane]) continue;
        int at = walk->count++;
        for (; at > first && pending_gaps[at - 1] < gaps[lane]; at--) {
            walk->pending[at] = walk->pending[at - 1];
            pending_gaps[at] = pending_gaps[at - 1];
        }
        walk->pending[at] = node->children[lane];
        pending_gaps[at] = gaps[lane];
    }
}

double triangle_tree_distance(TriangleTree *tree, const double point[3], double reach,
                              const Triangle **guess, double away[3]) {
    double least = reach > 0 ? reach * reach : 0, arm[3];
    const Triangle *nearest = NULL;
    if (*guess && triangle_is_nearer(*guess, point, &least, arm)) nearest = *guess;
    float pending_gaps[MOST_PENDING];
    Walk walk;
    walk_start(&walk, tree, point);
    pending_gaps[0] = 0;
    for (int32_t child; walk_next(&walk, tree, &child);) {
        if (pending_gaps[walk.count] >= least) continue;
        if (child >= 0)
            walk_into_nearest(&walk, &tree->nodes[child], (float)least, pending_gaps);
        else if (&tree->triangles[~child] != *guess &&
                 triangle_is_nearer(&tree->triangles[~child], point, &least, arm))
            nearest = &tree->triangles[~child];
    }
    if (nearest) *guess = nearest;
    double distance = nearest ? sqrt(least) : INFINITY;
    FOR_AXES(a)
        away[a] = nearest && distance > 0 ? arm[a] / distance : 0;
    if (nearest && distance == 0) triangle_normal(nearest, away);
    return distance;
}

/* ---- Inside and outside. A closed surface adds nothing at a point that is outside its box. ----
 */

/* Jacobson, Kavan and Sorkine-Hornung (SIGGRAPH 2013), with far triangles lumped into dipoles as by
 * Barill et al. (SIGGRAPH 2018). */
double triangle_tree_winding(TriangleTree *tree, const double point[3]) {
    double angle = 0;
    Walk walk;
    walk_start(&walk, tree, point);
    for (int32_t child; walk_next(&walk, tree, &child);) {
        if (child < 0) {
            angle += triangle_solid_angle(&tree->triangles[~child], point);
            continue;
        }
        const Dipole *dipole = &tree->dipoles[child];
        const Node *node = &tree->nodes[child];
        double arm[3];
        vector_between(point, dipole->centre, arm);
        double squared = vector_dot(arm, arm);
        if (squared > 4 * dipole->radius_squared)
            angle += vector_dot(arm, dipole->area_vector) / (squared * sqrt(squared));
        else
            walk_into(&walk, node, ~node->closed | (gaps_squared(&walk, node) == 0));
    }
    return angle / (4 * M_PI);
}

/* The boxes that a ray from the point meets within its reach, by their slabs. */
static inline Int4 ray_meets(const Walk *walk, const Node *node, const float direction[3],
                             Float4 reach) {
    Float4 enters = {0}, leaves = reach;
    FOR_AXES(a) {
        Float4 rate = along_axis(node, a, direction), half = node->half_sides[a] + walk->margin;
        Float4 ahead = node->middles[a] - along_axis(node, a, walk->point);
        Float4 slowness = 1 / (float4_abs(rate) + 1e-20F);
        ahead = float4_choose(rate < 0, -ahead, ahead);
        enters = float4_max(enters, (ahead - half) * slowness);
        leaves = float4_min(leaves, (ahead + half) * slowness);
    }
    return enters <= leaves;
}

static int count_crossings(TriangleTree *tree, const double point[3], int face) {
    float direction[3] = {0};
    direction[face / 2] = face % 2 ? 1 : -1;
    int crossings = 0;
    Walk walk;
    walk_start(&walk, tree, point);
    for (int32_t child; walk_next(&walk, tree, &child);) {
        if (child < 0) {
            crossings += triangle_crossing(&tree->triangles[~child], point, face);
            continue;
        }
        const Node *node = &tree->nodes[child];
        Float4 reach = float4_where(~node->closed, (Float4){0} + FLT_MAX);
        walk_into(&walk, node, ray_meets(&walk, node, direction, reach));
    }
    return crossings;
}

/* The face of the tree's box that is nearest to the point, other than those across one axis. */
static int nearest_face(const TriangleTree *tree, const double point[3], int barred_axis) {
    int nearest = 0;
    double least = INFINITY;
    for (int face = 0; face < FACE_COUNT; face++) {
        int a = face / 2;
        double gap = face % 2 ? tree->max[a] - point[a] : point[a] - tree->min[a];
        if (a == barred_axis || gap >= least) continue;
        least = gap;
        nearest = face;
    }
    return nearest;
}

/* A ray and its opposite disagree if their line goes through a crack or a partition. The third is
 * for a line that both enters and leaves by one. */
double triangle_tree_layers(TriangleTree *tree, const double point[3]) {
    if (tree->node_count == 0) return 0;
    int face = nearest_face(tree, point, -1), layers = count_crossings(tree, point, face);
    bool is_sure = tree->is_closed ||
                   (count_crossings(tree, point, face ^ 1) == layers &&
                    count_crossings(tree, point, nearest_face(tree, point, face / 2)) == layers);
    return is_sure ? layers : triangle_tree_winding(tree, point);
}

/* ---- Rays ---- */

double triangle_tree_cast(TriangleTree *tree, const double origin[3], const double direction[3],
                          double least_cosine, double reach) {
    float heading[3] = {(float)direction[0], (float)direction[1], (float)direction[2]};
    Walk walk;
    walk_start(&walk, tree, origin);
    for (int32_t child; walk_next(&walk, tree, &child);) {
        if (child < 0) {
            reach = lesser(
                reach, triangle_cast(&tree->triangles[~child], origin, direction, least_cosine));
            continue;
        }
        const Node *node = &tree->nodes[child];
        walk_into(&walk, node, ray_meets(&walk, node, heading, (Float4){0} + (float)reach));
    }
    return reach;
}

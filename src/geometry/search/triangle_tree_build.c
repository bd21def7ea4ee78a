/* Building a tree of triangles, from the top down. */
#include <stdlib.h>
#include <string.h>

#include "geometry/search/triangle_nodes.h"
#include "geometry/topology.h"
#include "math/vector.h"

/* Larger groups keep an upright box, as fitting another would seldom repay its cost. */
enum { MOST_IN_ORIENTED_BOX = 2048 };

typedef struct {
    float min[3], max[3];
    uint32_t count;
} Bounds;

static const Bounds NO_BOUNDS = {
    {INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}, 0};

typedef struct {
    Bounds bounds;
    float middle[3]; /* by which it is sorted: its part's at first, so that parts stay whole */
    uint32_t triangle;
} Item;

typedef struct {
    Item *items;
    uint32_t count;
} Group;

typedef struct {
    TriangleTree *tree;
    const Triangle *triangles; /* in the caller's order */
    size_t placed;             /* of the tree's own */
} Builder;

/* ---- Cutting a group in two ---- */

static void widen(Bounds *sum, const Bounds *part) {
    FOR_AXES(a) {
        sum->min[a] = sum->min[a] < part->min[a] ? sum->min[a] : part->min[a];
        sum->max[a] = sum->max[a] > part->max[a] ? sum->max[a] : part->max[a];
    }
    sum->count += part->count;
}

/* A query is the likelier to enter a box the larger its surface is. */
static float cost_of(const Bounds *bounds) {
    float sides[3];
    FOR_AXES(a)
        sides[a] = bounds->max[a] - bounds->min[a];
    return (float)bounds->count * (sides[0] * sides[1] + sides[1] * sides[2] + sides[2] * sides[0]);
}

enum { BIN_COUNT = 8 };

/* Equal slices of the span of the items' middles. */
typedef struct {
    int axis;
    float start, scale;
} Binning;

static void sort_by(Item *item, const Bounds *bounds) {
    FOR_AXES(a)
        item->middle[a] = (bounds->min[a] + bounds->max[a]) / 2;
}

static int bin_of(const Binning *binning, const Item *item) {
    float place = (item->middle[binning->axis] - binning->start) * binning->scale;
    return place < BIN_COUNT - 1 ? (int)place : BIN_COUNT - 1;
}

/* Gives the first bin of the second part, or 0 if no cut along this axis costs less than `least`.
 */
static int find_cut(const Item *items, uint32_t count, Binning *binning, float *least) {
    float low = INFINITY, high = -INFINITY;
    for (uint32_t i = 0; i < count; i++) {
        low = (float)lesser(low, items[i].middle[binning->axis]);
        high = (float)greater(high, items[i].middle[binning->axis]);
    }
    if (high == low) return 0;
    binning->start = low;
    binning->scale = BIN_COUNT / (high - low);
    Bounds bins[BIN_COUNT], below = NO_BOUNDS, above = NO_BOUNDS;
    for (int bin = 0; bin < BIN_COUNT; bin++)
        bins[bin] = NO_BOUNDS;
    for (uint32_t i = 0; i < count; i++)
        widen(&bins[bin_of(binning, &items[i])], &items[i].bounds);
    float costs_above[BIN_COUNT];
    for (int bin = BIN_COUNT - 1; bin > 0; bin--) {
        widen(&above, &bins[bin]);
        costs_above[bin] = cost_of(&above);
    }
    int cut = 0;
    for (int bin = 1; bin < BIN_COUNT; bin++) {
        widen(&below, &bins[bin - 1]);
        if (!(cost_of(&below) + costs_above[bin] < *least)) continue;
        *least = cost_of(&below) + costs_above[bin];
        cut = bin;
    }
    return cut;
}

/* By the surface area heuristic. Returns the size of the first part, or 0 if the middles are all
 * the same. */
static uint32_t partition(Item *items, uint32_t count) {
    Binning best = {0};
    float least = INFINITY;
    int best_cut = 0;
    FOR_AXES(a) {
        Binning binning = {.axis = a};
        int cut = find_cut(items, count, &binning, &least);
        if (cut) best = binning;
        if (cut) best_cut = cut;
    }
    uint32_t below = 0;
    for (uint32_t i = 0; i < count; i++) {
        Item item = items[i];
        items[i] = items[below];
        items[below] = item;
        below += bin_of(&best, &item) < best_cut;
    }
    return below;
}

/* Leaves the first part in `group`, and returns the second. */
static Group cut(Group *group, bool evenly) {
    uint32_t below = evenly ? 0 : partition(group->items, group->count);
    if (!below && !evenly) {
        for (Item *item = group->items; item < group->items + group->count; item++)
            sort_by(item, &item->bounds);
        below = partition(group->items, group->count);
    }
    if (!below) below = group->count / 2;
    Group second = {group->items + below, group->count - below};
    group->count = below;
    return second;
}

/* Cuts the largest in turn, and returns how many there are. */
static int divide(Group whole, int depth, Group groups[QUAD]) {
    bool is_leaf = whole.count <= QUAD;
    groups[0] = whole;
    for (int count = 1;; count++) {
        Group *largest = groups;
        for (int i = 1; i < count; i++)
            if (groups[i].count > largest->count) largest = &groups[i];
        if (count == QUAD || largest->count <= (is_leaf ? 1 : QUAD)) return count;
        groups[count] = cut(largest, is_leaf || depth >= UNEVEN_DEPTH);
    }
}

/* ---- Boxes ---- */

/* What is summed over a stretch of the tree's triangles. */
typedef struct {
    double min[3], max[3];
    double area, area_vector[3], moment[3]; /* the last is the area times the centroid */
    double longest_edge[3];
    uint64_t balance;
} Sums;

static Sums sums_of(const Triangle *triangle) {
    Sums sums = {.balance = triangle_edge_balance(triangle)};
    triangle_list_bounds(&(TriangleList){(Triangle *)triangle, 1, 0}, sums.min, sums.max);
    sums.area = triangle_normal(triangle, sums.area_vector);
    triangle_centroid(triangle, sums.moment);
    FOR_AXES(a) {
        sums.area_vector[a] *= sums.area;
        sums.moment[a] *= sums.area;
        double edge[3];
        vector_between(triangle->corners[a], triangle->corners[(a + 1) % 3], edge);
        if (vector_dot(edge, edge) > vector_dot(sums.longest_edge, sums.longest_edge))
            memcpy(sums.longest_edge, edge, sizeof edge);
    }
    return sums;
}

static void add_sums(Sums *sums, const Sums *more) {
    sums->area += more->area;
    sums->balance += more->balance;
    FOR_AXES(a) {
        sums->min[a] = lesser(sums->min[a], more->min[a]);
        sums->max[a] = greater(sums->max[a], more->max[a]);
        sums->area_vector[a] += more->area_vector[a];
        sums->moment[a] += more->moment[a];
    }
    if (vector_dot(more->longest_edge, more->longest_edge) >
        vector_dot(sums->longest_edge, sums->longest_edge))
        memcpy(sums->longest_edge, more->longest_edge, sizeof sums->longest_edge);
}

static Dipole dipole_of(const Sums *sums) {
    Dipole dipole = {0};
    FOR_AXES(a) {
        dipole.centre[a] = sums->area > 0 ? sums->moment[a] / sums->area : sums->min[a];
        dipole.area_vector[a] = sums->area_vector[a];
        double reach = greater(sums->max[a] - dipole.centre[a], dipole.centre[a] - sums->min[a]);
        dipole.radius_squared += reach * reach;
    }
    return dipole;
}

/* From the tree's origin, along its own axes. */
typedef struct {
    double axes[3][3], low[3], high[3];
} OrientedBox;

/* Returns false, and does nothing, unless it is longer than `least`. */
static bool make_unit(double vector[3], double least) {
    double length = vector_length(vector);
    if (!(length > least)) return false;
    FOR_AXES(a)
        vector[a] /= length;
    return true;
}

/* Along the longest edge, as that lies in the patch's mean plane; across it; and along the normal.
 * For a patch that faces no way in particular, the first is enough. */
static void choose_axes(const Sums *sums, double axes[3][3]) {
    double normal[3];
    FOR_AXES(a)
        normal[a] = sums->area_vector[a] / sums->area;
    vector_advance(sums->longest_edge, -vector_dot(sums->longest_edge, normal), normal, axes[0]);
    if (!make_unit(axes[0], 1e-100)) memcpy(axes[0], (double[3]){1, 0, 0}, sizeof axes[0]);
    vector_cross(normal, axes[0], axes[1]);
    if (make_unit(axes[1], 1e-3))
        vector_cross(axes[0], axes[1], axes[2]);
    else
        vector_complete_axes(axes);
}

static OrientedBox turned_box(const TriangleTree *tree, const Triangle *triangles, uint32_t count,
                              const Sums *sums) {
    OrientedBox box = {.low = {INFINITY, INFINITY, INFINITY},
                       .high = {-INFINITY, -INFINITY, -INFINITY}};
    choose_axes(sums, box.axes);
    for (uint32_t i = 0; i < count; i++)
        FOR_AXES(corner) {
            double arm[3];
            vector_between(tree->origin, triangles[i].corners[corner], arm);
            FOR_AXES(a) {
                box.low[a] = lesser(box.low[a], vector_dot(arm, box.axes[a]));
                box.high[a] = greater(box.high[a], vector_dot(arm, box.axes[a]));
            }
        }
    return box;
}

static double surface_of(const OrientedBox *box) {
    double sides[3];
    vector_between(box->low, box->high, sides);
    return sides[0] * sides[1] + sides[1] * sides[2] + sides[2] * sides[0];
}

/* Around the last `count` triangles that were placed. */
static void fit_box(const Builder *builder, uint32_t count, const Sums *sums, Node *node,
                    int lane) {
    const TriangleTree *tree = builder->tree;
    OrientedBox box = {.axes = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    vector_between(tree->origin, sums->min, box.low);
    vector_between(tree->origin, sums->max, box.high);
    if (count <= MOST_IN_ORIENTED_BOX) {
        OrientedBox turned =
            turned_box(tree, tree->triangles + builder->placed - count, count, sums);
        if (surface_of(&turned) < surface_of(&box)) box = turned;
    }
    double margin = 0;
    FOR_AXES(a)
        margin += BOX_MARGIN * greater(-box.low[a], box.high[a]);
    FOR_AXES(a) {
        FOR_AXES(b)
            node->axes[a][b][lane] = (float)box.axes[a][b];
        node->middles[a][lane] = (float)((box.low[a] + box.high[a]) / 2);
        node->half_sides[a][lane] = (float)((box.high[a] - box.low[a]) / 2 + margin);
    }
}

/* ---- The tree ---- */

static Sums place_triangle(Builder *builder, const Item *item) {
    Triangle *triangle = &builder->tree->triangles[builder->placed++];
    *triangle = builder->triangles[item->triangle];
    return sums_of(triangle);
}

static Sums add_node(Builder *builder, Group whole, int depth) {
    TriangleTree *tree = builder->tree;
    int32_t index = tree->node_count++;
    Node node = {0};
    Sums sums = {0};
    Group groups[QUAD];
    for (int lane = 0, count = divide(whole, depth, groups); lane < count; lane++) {
        bool is_single = groups[lane].count == 1;
        node.children[lane] = is_single ? ~(int32_t)builder->placed : tree->node_count;
        Sums child = is_single ? place_triangle(builder, groups[lane].items)
                               : add_node(builder, groups[lane], depth + 1);
        node.closed[lane] = -(child.balance == 0);
        fit_box(builder, groups[lane].count, &child, &node, lane);
        if (lane == 0) sums = child;
        if (lane > 0) add_sums(&sums, &child);
    }
    tree->nodes[index] = node;
    tree->dipoles[index] = dipole_of(&sums);
    return sums;
}

/* Returns NULL if memory runs out. */
static Item *make_items(const TriangleList *triangles, const double origin[3]) {
    size_t count = triangles->count, part_count = 0;
    uint32_t *parts = topology_find_parts(triangles, &part_count);
    Bounds *of_parts = parts ? malloc(part_count * sizeof(Bounds)) : NULL;
    Item *items = of_parts ? calloc(count, sizeof(Item)) : NULL;
    for (size_t part = 0; items && part < part_count; part++)
        of_parts[part] = NO_BOUNDS;
    for (uint32_t i = 0; items && i < count; i++) {
        double min[3], max[3];
        triangle_list_bounds(&(TriangleList){&triangles->items[i], 1, 0}, min, max);
        items[i] = (Item){.bounds.count = 1, .triangle = i};
        FOR_AXES(a) {
            items[i].bounds.min[a] = (float)(min[a] - origin[a]);
            items[i].bounds.max[a] = (float)(max[a] - origin[a]);
        }
        widen(&of_parts[parts[i]], &items[i].bounds);
    }
    for (size_t i = 0; items && i < count; i++)
        sort_by(&items[i], &of_parts[parts[i]]);
    free(of_parts);
    free(parts);
    return items;
}

TriangleTree *triangle_tree_create(const TriangleList *triangles) {
    TriangleTree *tree = calloc(1, sizeof *tree);
    size_t count = triangles->count;
    if (!tree || count == 0) return tree;
    triangle_list_bounds(triangles, tree->min, tree->max);
    FOR_AXES(a)
        tree->origin[a] = (tree->min[a] + tree->max[a]) / 2;
    Item *items = make_items(triangles, tree->origin);
    tree->triangles = malloc(count * sizeof(Triangle));
    tree->nodes = malloc(count * sizeof(Node));
    tree->dipoles = malloc(count * sizeof(Dipole));
    bool has_room = items && tree->triangles && tree->nodes && tree->dipoles;
    if (has_room) {
        Builder builder = {tree, triangles->items, 0};
        tree->is_closed = add_node(&builder, (Group){items, (uint32_t)count}, 0).balance == 0;
    }
    free(items);
    if (has_room) return tree;
    triangle_tree_destroy(tree);
    return NULL;
}

void triangle_tree_destroy(TriangleTree *tree) {
    if (!tree) return;
    free(tree->triangles);
    free(tree->nodes);
    free(tree->dipoles);
    free(tree);
}

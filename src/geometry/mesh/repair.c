#include "geometry/mesh/repair.h"

#include <stdlib.h>
#include <string.h>

#include "base/threads.h"
#include "geometry/search/disjoint_sets.h"
#include "geometry/shape_data.h"

/* A piece whose holes come to more than this share of its area is a sheet, such as an open cup. */
static const double MOST_FILLED_SHARE = 0.1;

/* The winding number is a half in a bare opening, and 1 where another piece covers or buries it. */
static const double COVERED_WINDING = 0.8;

/* Open edges that join up: a crack, or the rim of a hole or sheet. */
typedef struct {
    double centre[3], length, longest;
    uint32_t longest_edge;
    bool is_rim, is_covered;
} Loop;

typedef struct {
    double largest;
    uint32_t largest_triangle;
    bool inside_out;
    double piece_area, hole_area; /* kept by the patch that stands for a piece */
} Patch;

typedef struct {
    TriangleList *triangles;
    const Topology *topology;
    TriangleList oriented; /* in the same order, with each patch facing one way */
    TriangleTree *tree;    /* of those */
    Patch *patches;
    uint32_t *pieces;  /* disjoint sets of patches, joined by their loops */
    uint32_t *loop_of; /* each open edge's first vertex */
    Loop *loops;
    size_t loop_count;
} Repair;

static Patch *piece_of(const Repair *repair, size_t triangle) {
    return &repair->patches[set_of(repair->pieces, repair->topology->patches[triangle])];
}

static bool is_sheet(const Repair *repair, size_t triangle) {
    const Patch *piece = piece_of(repair, triangle);
    return piece->hole_area > MOST_FILLED_SHARE * piece->piece_area;
}

/* The first open edge from this one on, or else the number of edges. */
static uint32_t next_open(const Repair *repair, uint32_t edge) {
    while (edge < 3 * repair->triangles->count && repair->topology->mates[edge] != EDGE_OPEN)
        edge++;
    return edge;
}

#define FOR_OPEN_EDGES(repair)                                                        \
    for (uint32_t edge = next_open(repair, 0); edge < 3 * (repair)->triangles->count; \
         edge = next_open(repair, edge + 1))

static Loop *loop_at(const Repair *repair, uint32_t edge) {
    return &repair->loops[repair->loop_of[repair->topology->vertices[edge]]];
}

static double edge_middle(const Repair *repair, uint32_t edge, double middle[3]) {
    const double *from = corner_point(repair->triangles, edge);
    const double *to = corner_point(repair->triangles, next_corner(edge));
    double along[3];
    FOR_AXES(a) {
        along[a] = to[a] - from[a];
        middle[a] = (from[a] + to[a]) / 2;
    }
    return vector_length(along);
}

static bool find_loops(Repair *repair) {
    const uint32_t *vertices = repair->topology->vertices, *patches = repair->topology->patches;
    size_t corner_count = 3 * repair->triangles->count;
    uint32_t *sets = sets_create(corner_count);
    repair->loop_of = malloc(corner_count * sizeof(uint32_t));
    repair->loops = calloc(repair->topology->open_edges, sizeof(Loop));
    bool found = sets && repair->loop_of && repair->loops;
    if (found) {
        memset(repair->loop_of, 0xff, corner_count * sizeof(uint32_t));
        FOR_OPEN_EDGES(repair)
            sets_join(sets, vertices[edge], vertices[next_corner(edge)]);
        FOR_OPEN_EDGES(repair) {
            uint32_t *number = &repair->loop_of[set_of(sets, vertices[edge])];
            if (*number == UINT32_MAX) *number = (uint32_t)repair->loop_count++;
            repair->loop_of[vertices[edge]] = *number;
            Loop *loop = loop_at(repair, edge);
            if (loop->length > 0)
                sets_join(repair->pieces, patches[edge / 3], patches[loop->longest_edge / 3]);
            double middle[3], length = edge_middle(repair, edge, middle);
            loop->length += length;
            FOR_AXES(a)
                loop->centre[a] += (middle[a] - loop->centre[a]) * length / loop->length;
            if (length > loop->longest) loop->longest_edge = edge;
            loop->longest = greater(loop->longest, length);
        }
    }
    free(sets);
    return found;
}

/* Behind and in front of a triangle, `step` off its plane at `point`. */
static void windings_beside(const Repair *repair, size_t triangle, const double point[3],
                            double step, double windings[2]) {
    double normal[3], beside[3];
    triangle_normal(&repair->oriented.items[triangle], normal);
    for (int side = 0; side < 2; side++) {
        FOR_AXES(a)
            beside[a] = point[a] + (side ? step : -step) * normal[a];
        windings[side] = triangle_tree_winding(repair->tree, beside);
    }
}

/* The winding number changes by a half around a rim, and by a whole number across a crack. */
static bool is_rim(const Repair *repair, const Loop *loop) {
    size_t triangle = loop->longest_edge / 3;
    double point[3], centroid[3], inwards[3], windings[2], step = lesser(1, loop->longest) / 4;
    edge_middle(repair, loop->longest_edge, point);
    triangle_centroid(&repair->triangles->items[triangle], centroid);
    vector_between(point, centroid, inwards);
    double share = 0.1 * step / vector_length(inwards);
    vector_advance(point, share, inwards, point);
    windings_beside(repair, triangle, point, step, windings);
    return fabs(remainder(windings[0] - windings[1], 1)) > 0.25;
}

/* A surface that faces outwards, even a cavity's, has winding numbers 1 behind and 0 in front. */
static bool is_inside_out(const Repair *repair, const Patch *patch) {
    double centroid[3], windings[2];
    triangle_centroid(&repair->triangles->items[patch->largest_triangle], centroid);
    windings_beside(repair, patch->largest_triangle, centroid, MESH_NUDGE, windings);
    return windings[0] + windings[1] < -0.5;
}

static bool should_flip(const Repair *repair, size_t triangle) {
    return repair->topology->against[triangle] !=
           repair->patches[repair->topology->patches[triangle]].inside_out;
}

/* One triangle of the fan that fills a hole. */
static Triangle cap_at(const Repair *repair, uint32_t edge) {
    Triangle cap;
    FOR_AXES(a) {
        cap.corners[0][a] = corner_point(repair->triangles, next_corner(edge))[a];
        cap.corners[1][a] = corner_point(repair->triangles, edge)[a];
        cap.corners[2][a] = loop_at(repair, edge)->centre[a];
    }
    if (should_flip(repair, edge / 3)) triangle_flip(&cap);
    return cap;
}

/* Just outside the middle of the hole, as under a teapot's lid or at the root of its spout. */
static bool is_covered(const Repair *repair, const Loop *loop) {
    Triangle cap = cap_at(repair, loop->longest_edge);
    double normal[3], point[3], inwards[3];
    triangle_normal(&cap, normal);
    triangle_centroid(&cap, point);
    vector_between(point, loop->centre, inwards);
    vector_advance(point, 0.9, inwards, point);
    vector_advance(point, MESH_NUDGE, normal, point);
    return fabs(triangle_tree_winding(repair->tree, point)) > COVERED_WINDING;
}

static void examine(Repair *repair) {
    double normal[3];
    for (uint32_t i = 0; i < repair->triangles->count; i++) {
        Patch *patch = &repair->patches[repair->topology->patches[i]];
        double area = triangle_normal(&repair->triangles->items[i], normal);
        piece_of(repair, i)->piece_area += area;
        if (area > patch->largest) patch->largest_triangle = i;
        patch->largest = greater(patch->largest, area);
    }
#pragma omp parallel for schedule(dynamic, 64) num_threads(pbmpm_default_threads())
    for (size_t i = 0; i < repair->topology->patch_count; i++)
        repair->patches[i].inside_out = is_inside_out(repair, &repair->patches[i]);
#pragma omp parallel for schedule(dynamic, 64) num_threads(pbmpm_default_threads())
    for (size_t i = 0; i < repair->loop_count; i++) {
        Loop *loop = &repair->loops[i];
        loop->is_rim = is_rim(repair, loop);
        loop->is_covered = loop->is_rim && is_covered(repair, loop);
    }
    FOR_OPEN_EDGES(repair) {
        Triangle cap = cap_at(repair, edge);
        if (loop_at(repair, edge)->is_rim && !loop_at(repair, edge)->is_covered)
            piece_of(repair, edge / 3)->hole_area += triangle_normal(&cap, normal);
    }
}

static bool sort_into_parts(const Repair *repair, MeshParts *parts, MeshFacts *facts) {
    FOR_OPEN_EDGES(repair) {
        if (!loop_at(repair, edge)->is_rim || is_sheet(repair, edge / 3)) continue;
        Triangle cap = cap_at(repair, edge);
        facts->filled_holes += edge == loop_at(repair, edge)->longest_edge;
        if (!triangle_list_add(&parts->skin, &cap)) return false;
    }
    for (size_t i = 0; i < repair->triangles->count; i++) {
        Triangle *triangle = &repair->triangles->items[i];
        bool sheet = is_sheet(repair, i);
        facts->made_shell |= sheet;
        if (!sheet && should_flip(repair, i)) {
            triangle_flip(triangle);
            facts->flipped_triangles++;
        }
        if (!triangle_list_add(sheet ? &parts->sheets : &parts->skin, triangle)) return false;
    }
    return true;
}

static bool orient(Repair *repair) {
    for (size_t i = 0; i < repair->triangles->count; i++) {
        Triangle triangle = repair->triangles->items[i];
        if (repair->topology->against[i]) triangle_flip(&triangle);
        if (!triangle_list_add(&repair->oriented, &triangle)) return false;
    }
    repair->tree = triangle_tree_create(&repair->oriented);
    return repair->tree != NULL;
}

bool mesh_repair(TriangleList *triangles, const Topology *topology, MeshParts *parts,
                 MeshFacts *facts) {
    Repair repair = {.triangles = triangles,
                     .topology = topology,
                     .patches = calloc(topology->patch_count, sizeof(Patch)),
                     .pieces = sets_create(topology->patch_count)};
    bool done = repair.patches && repair.pieces && orient(&repair) &&
                (topology->open_edges == 0 || find_loops(&repair));
    if (done) examine(&repair);
    free(repair.oriented.items);
    done = done && sort_into_parts(&repair, parts, facts);
    /* A tree that gave up is kept too, to show that it did. */
    bool is_changed = facts->made_shell || facts->flipped_triangles || facts->filled_holes;
    if (done && is_changed && !triangle_tree_gave_up(repair.tree)) {
        triangle_tree_destroy(repair.tree);
        repair.tree = triangle_tree_create(&parts->skin);
    }
    parts->skin_tree = repair.tree;
    free(repair.patches);
    free(repair.pieces);
    free(repair.loop_of);
    free(repair.loops);
    return done && parts->skin_tree;
}

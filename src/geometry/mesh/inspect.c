/* Searches a mesh in small pieces, for walls that are too thin and faces buried in other parts. */
#include <stdlib.h>

#include "base/threads.h"
#include "geometry/mesh/repair.h"
#include "geometry/shape_data.h"

enum { BATCH_COUNT = 64 };

/* Two faces make a wall, rather than a corner, if they are within 37 degrees of parallel. */
static const double WALL_COSINE = 0.8;

/* A little under the limit, so that a wall drawn to it passes despite rounding and faceting. */
static const double TOO_THIN = 0.96 * THINNEST_MESH_WALL;

static const double LARGEST_PIECE_AREA = 2, SMALLEST_SPLIT_AREA = 0.1, LONGEST_DROPPED_EDGE = 2;

typedef struct {
    TriangleList found;
    size_t dropped;
    double thinnest;
    bool out_of_memory;
} Batch;

/* Returns the length of that edge. */
static double halve_longest_edge(const Triangle *triangle, Triangle halves[2]) {
    double squares[3] = {0};
    int longest = 0;
    FOR_AXES(edge) {
        FOR_AXES(a)
            squares[edge] +=
                pow(triangle->corners[(edge + 1) % 3][a] - triangle->corners[edge][a], 2);
        if (squares[edge] > squares[longest]) longest = edge;
    }
    int next = (longest + 1) % 3;
    halves[0] = halves[1] = *triangle;
    FOR_AXES(a)
        halves[0].corners[next][a] = halves[1].corners[longest][a] =
            (triangle->corners[longest][a] + triangle->corners[next][a]) / 2;
    return sqrt(squares[longest]);
}

/* Casts a ray inwards from the middle of a triangle, to find the far face of a wall. */
static void find_thin_wall(TriangleTree *skin, const Triangle *triangle, Batch *batch) {
    double inwards[3], start[3], beyond[3];
    if (triangle_normal(triangle, inwards) > LARGEST_PIECE_AREA) {
        Triangle halves[2];
        halve_longest_edge(triangle, halves);
        find_thin_wall(skin, &halves[0], batch);
        find_thin_wall(skin, &halves[1], batch);
        return;
    }
    triangle_centroid(triangle, start);
    FOR_AXES(a) {
        inwards[a] = -inwards[a];
        start[a] -= MESH_NUDGE * inwards[a];
    }
    double length = triangle_tree_cast(skin, start, inwards, WALL_COSINE, TOO_THIN);
    if (length >= TOO_THIN) return;
    /* Where two parts touch or overlap, their faces make no wall. */
    FOR_AXES(a)
        beyond[a] = start[a] + (length + MESH_NUDGE) * inwards[a];
    if (skin_encloses(skin, beyond)) return;

    double thickness = length > 2 * MESH_NUDGE ? length - MESH_NUDGE : 0;
    Triangle sheet = *triangle;
    FOR_AXES(corner)
        FOR_AXES(a)
            sheet.corners[corner][a] += thickness / 2 * inwards[a];
    batch->thinnest = lesser(batch->thinnest, thickness);
    batch->out_of_memory |= !triangle_list_add(&batch->found, &sheet);
}

/* Just off the triangle, `share` of the way from its centroid to a corner. */
static bool is_buried_at(TriangleTree *skin, const Triangle *triangle, int corner, double share) {
    double normal[3], point[3];
    triangle_normal(triangle, normal);
    triangle_centroid(triangle, point);
    FOR_AXES(a)
        point[a] += share * (triangle->corners[corner][a] - point[a]) + MESH_NUDGE * normal[a];
    return skin_encloses(skin, point);
}

static bool corners_agree(TriangleTree *skin, const Triangle *triangle, bool buried) {
    for (int corner = 0; corner < 3; corner++)
        if (is_buried_at(skin, triangle, corner, 0.99) != buried) return false;
    return true;
}

/* Keeps a triangle, less the small pieces of it that are buried at the middle and all corners. */
static void keep_exposed(TriangleTree *skin, const Triangle *triangle, Batch *batch) {
    Triangle halves[2];
    double normal[3], area = triangle_normal(triangle, normal);
    bool is_short = halve_longest_edge(triangle, halves) <= LONGEST_DROPPED_EDGE;
    bool is_split = area > SMALLEST_SPLIT_AREA;
    if (area <= LARGEST_PIECE_AREA && (is_split || is_short)) {
        if (!is_buried_at(skin, triangle, 0, 0)) {
            is_split = area > LARGEST_PIECE_AREA / 4 && !corners_agree(skin, triangle, false);
        } else if (is_short && corners_agree(skin, triangle, true)) {
            batch->dropped++;
            return;
        }
    }
    if (is_split) {
        size_t count = batch->found.count, dropped = batch->dropped;
        keep_exposed(skin, &halves[0], batch);
        keep_exposed(skin, &halves[1], batch);
        if (batch->dropped > dropped) return;
        batch->found.count = count;
    }
    batch->out_of_memory |= !triangle_list_add(&batch->found, triangle);
}

/* Appends to `sum` in the skin's order, whatever the threads. */
static void inspect_skin(const MeshParts *parts,
                         void (*inspect)(TriangleTree *, const Triangle *, Batch *), Batch *sum) {
    Batch batches[BATCH_COUNT];
    size_t count = parts->skin.count;
#pragma omp parallel for schedule(dynamic) num_threads(pbmpm_default_threads())
    for (size_t b = 0; b < BATCH_COUNT; b++) {
        batches[b] = (Batch){.thinnest = INFINITY};
        for (size_t i = count * b / BATCH_COUNT; i < count * (b + 1) / BATCH_COUNT; i++)
            inspect(parts->skin_tree, &parts->skin.items[i], &batches[b]);
    }
    for (const Batch *batch = batches; batch < batches + BATCH_COUNT; batch++) {
        sum->out_of_memory |= batch->out_of_memory;
        for (size_t i = 0; !sum->out_of_memory && i < batch->found.count; i++)
            sum->out_of_memory = !triangle_list_add(&sum->found, &batch->found.items[i]);
        sum->thinnest = lesser(sum->thinnest, batch->thinnest);
        sum->dropped += batch->dropped;
        free(batch->found.items);
    }
}

bool mesh_thicken(MeshParts *parts, MeshFacts *facts) {
    Batch sum = {.found = parts->sheets, .thinnest = INFINITY};
    inspect_skin(parts, find_thin_wall, &sum);
    parts->sheets = sum.found;
    facts->thickened = isfinite(sum.thinnest);
    facts->thinnest = facts->thickened ? sum.thinnest : 0;
    return !sum.out_of_memory;
}

bool mesh_find_exposed(MeshParts *parts) {
    Batch sum = {0};
    inspect_skin(parts, keep_exposed, &sum);
    bool is_wanted = sum.dropped > 0 && sum.found.count > 0;
    if (is_wanted) parts->exposed_tree = triangle_tree_create(&sum.found);
    free(sum.found.items);
    return !sum.out_of_memory && (parts->exposed_tree || !is_wanted);
}

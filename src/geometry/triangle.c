#include "geometry/triangle.h"

#include <string.h>

#include "base/array.h"
#include "geometry/search/point_table.h"
#include "geometry/shape_data.h"
#include "math/random.h"

bool triangle_list_add(TriangleList *list, const Triangle *triangle) {
    if (!ARRAY_MAKE_ROOM(list->items, list->count, list->capacity)) return false;
    list->items[list->count++] = *triangle;
    return true;
}

void triangle_list_bounds(const TriangleList *list, double min[3], double max[3]) {
    FOR_AXES(a) {
        min[a] = INFINITY;
        max[a] = -INFINITY;
    }
    for (size_t i = 0; i < list->count; i++)
        FOR_AXES(corner)
            FOR_AXES(a) {
                min[a] = lesser(min[a], list->items[i].corners[corner][a]);
                max[a] = greater(max[a], list->items[i].corners[corner][a]);
            }
}

double triangle_normal(const Triangle *triangle, double normal[3]) {
    double sides[2][3];
    FOR_AXES(a) {
        sides[0][a] = triangle->corners[1][a] - triangle->corners[0][a];
        sides[1][a] = triangle->corners[2][a] - triangle->corners[0][a];
    }
    vector_cross(sides[0], sides[1], normal);
    double length = vector_length(normal);
    FOR_AXES(a)
        normal[a] = length > 0 ? normal[a] / length : 0;
    return length / 2;
}

void triangle_centroid(const Triangle *triangle, double centroid[3]) {
    const double(*corners)[3] = triangle->corners;
    FOR_AXES(a)
        centroid[a] = (corners[0][a] + corners[1][a] + corners[2][a]) / 3;
}

void triangle_flip(Triangle *triangle) {
    FOR_AXES(a) {
        double kept = triangle->corners[1][a];
        triangle->corners[1][a] = triangle->corners[2][a];
        triangle->corners[2][a] = kept;
    }
}

/* The corners, measured from a point. */
static Triangle seen_from(const Triangle *triangle, const double point[3]) {
    Triangle seen;
    FOR_AXES(corner)
        FOR_AXES(a)
            seen.corners[corner][a] = triangle->corners[corner][a] - point[a];
    return seen;
}

/* The nearest point is on an edge that the point lies beyond, or if there is none, on the face. */
bool triangle_is_nearer(const Triangle *triangle, const double point[3], double *squared,
                        double arm[3]) {
    Triangle seen = seen_from(triangle, point);
    double edges[3][3], normal[3];
    FOR_AXES(edge)
        FOR_AXES(a)
            edges[edge][a] = seen.corners[(edge + 1) % 3][a] - seen.corners[edge][a];
    vector_cross(edges[0], edges[1], normal);
    double scale = vector_dot(normal, normal), height = -vector_dot(normal, seen.corners[0]);
    if (height * height > *squared * scale) return false;

    bool is_over_face = true, is_nearer = false;
    FOR_AXES(edge) {
        const double *start = seen.corners[edge], *along = edges[edge];
        double outwards[3], from_edge[3];
        vector_cross(along, normal, outwards);
        if (vector_dot(outwards, start) > 0) continue;
        is_over_face = false;
        double share = lesser(greater(-vector_dot(start, along) / vector_dot(along, along), 0), 1);
        FOR_AXES(a)
            from_edge[a] = -(start[a] + share * along[a]);
        if (vector_dot(from_edge, from_edge) >= *squared) continue;
        is_nearer = true;
        *squared = vector_dot(from_edge, from_edge);
        memcpy(arm, from_edge, sizeof from_edge);
    }
    if (!is_over_face) return is_nearer;
    FOR_AXES(a)
        arm[a] = normal[a] * (height / scale);
    *squared = vector_dot(arm, arm);
    return true;
}

/* Van Oosterom and Strackee, IEEE Transactions on Biomedical Engineering 30 (1983). */
double triangle_solid_angle(const Triangle *triangle, const double point[3]) {
    Triangle seen = seen_from(triangle, point);
    double lengths[3], across[3];
    FOR_AXES(i)
        lengths[i] = vector_length(seen.corners[i]);
    double cosine = lengths[0] * lengths[1] * lengths[2];
    FOR_AXES(i)
        cosine += lengths[i] * vector_dot(seen.corners[(i + 1) % 3], seen.corners[(i + 2) % 3]);
    vector_cross(seen.corners[1], seen.corners[2], across);
    return 2 * atan2(vector_dot(seen.corners[0], across), cosine);
}

double triangle_cast(const Triangle *triangle, const double origin[3], const double direction[3],
                     double least_cosine) {
    double normal[3], area = triangle_normal(triangle, normal);
    double cosine = vector_dot(normal, direction);
    if (cosine < least_cosine) return INFINITY;
    Triangle seen = seen_from(triangle, origin);
    FOR_AXES(edge) {
        double across[3];
        vector_cross(seen.corners[edge], seen.corners[(edge + 1) % 3], across);
        if (vector_dot(across, direction) < -1e-9 * area) return INFINITY;
    }
    double distance = vector_dot(normal, seen.corners[0]) / cosine;
    return distance >= 0 ? distance : INFINITY;
}

/* A cut adds at most one corner to a convex polygon, but rounding may dent it. */
typedef struct {
    double corners[32][3];
    int count;
} Polygon;

/* Sutherland and Hodgman (1974). Keeps what is no further than `limit` along `sign` times an axis.
 */
static void cut(Polygon *polygon, int axis, double sign, double limit) {
    Polygon kept;
    kept.count = 0;
    for (int i = 0; i < polygon->count && kept.count < 30; i++) {
        const double *from = polygon->corners[i], *to = polygon->corners[(i + 1) % polygon->count];
        double before = sign * (from[axis] - limit), after = sign * (to[axis] - limit);
        if (before <= 0) memcpy(kept.corners[kept.count++], from, sizeof(double[3]));
        if (before * after >= 0) continue;
        FOR_AXES(a)
            kept.corners[kept.count][a] =
                a == axis ? limit : from[a] + (to[a] - from[a]) * before / (before - after);
        kept.count++;
    }
    polygon->count = kept.count;
    memcpy(polygon->corners, kept.corners, kept.count * sizeof(double[3]));
}

bool triangle_list_add_clipped(TriangleList *list, const Triangle *triangle, const double min[3],
                               const double max[3]) {
    Polygon polygon;
    polygon.count = 3;
    memcpy(polygon.corners, triangle->corners, sizeof triangle->corners);
    FOR_AXES(a) {
        cut(&polygon, a, -1, min[a]);
        cut(&polygon, a, 1, max[a]);
    }
    for (int i = 2; i < polygon.count; i++) {
        Triangle piece;
        double normal[3];
        FOR_AXES(corner)
            memcpy(piece.corners[corner], polygon.corners[corner ? i - 2 + corner : 0],
                   sizeof(double[3]));
        if (triangle_normal(&piece, normal) > 0 && !triangle_list_add(list, &piece)) return false;
    }
    return true;
}

/* The hashes of an edge and its reverse cancel. */
uint64_t triangle_edge_balance(const Triangle *triangle) {
    uint64_t hashes[3], balance = 0;
    FOR_AXES(corner)
        hashes[corner] = hash_point(triangle->corners[corner]);
    FOR_AXES(corner) {
        uint64_t from = hashes[corner], to = hashes[(corner + 1) % 3];
        balance += random_bits(from, to) - random_bits(to, from);
    }
    return balance;
}

/* Two triangles that share an edge get exactly opposite turns from it, ties included. */
int triangle_crossing(const Triangle *triangle, const double point[3], int face) {
    double arms[3][3], height = 0;
    FOR_AXES(corner)
        FOR_AXES(a) {
            int axis = (face / 2 + 1 + a) % 3; /* the ray's own comes last */
            arms[corner][a] = triangle->corners[corner][axis] - point[axis];
        }
    int turns = 0;
    FOR_AXES(corner) {
        const double *from = arms[(corner + 1) % 3], *to = arms[(corner + 2) % 3];
        double turn = from[0] * to[1] - from[1] * to[0];
        height += turn * arms[corner][2];
        if (turn == 0) turn = from[1] != to[1] ? from[1] - to[1] : to[0] - from[0];
        turns += (turn > 0) - (turn < 0);
    }
    int facing = turns / 3; /* 0 unless all three agree */
    int way = face % 2 ? 1 : -1;
    return way * facing * height > 0 ? way * facing : 0;
}

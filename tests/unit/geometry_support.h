/* Seeded points, meshes with known distances, and checks that any shape must pass. */
#ifndef PBMPM_TESTS_GEOMETRY_SUPPORT_H
#define PBMPM_TESTS_GEOMETRY_SUPPORT_H

#include "scene_support.h"

#include "geometry/mesh.h"
#include "geometry/shape_data.h"
#include "geometry/tessellate.h"
#include "math/random.h"

#define XYZ(x, y, z) ((double[3]){x, y, z})
#define ZERO XYZ(0, 0, 0)
#define FAR_MIN XYZ(-100, -100, -100)
#define FAR_MAX XYZ(100, 100, 100)

static inline void random_point(int trial, int draw, double reach, double point[3]) {
    FOR_AXES(a)
        point[a] = reach * (2 * random_uniform(4, trial, 3 * draw + a) - 1);
}

static inline double gap_between(const double a[3], const double b[3]) {
    double arm[3];
    vector_advance(a, -1, b, arm);
    return vector_length(arm);
}

static inline Shape upright(ShapeKind kind, const double center[3], const double size[3]) {
    return shape_primitive(kind, center, size, ZERO);
}

static inline void add_surface(TriangleList *list, Shape shape) {
    assert_true(shape_tessellate(&shape, FAR_MIN, FAR_MAX, 0.5, list));
}

static inline double enclosed_volume(const TriangleList *list) {
    double volume = 0, normal[3];
    for (size_t i = 0; i < list->count; i++) {
        double area = triangle_normal(&list->items[i], normal);
        volume += area * vector_dot(normal, list->items[i].corners[0]) / 3;
    }
    return volume;
}

static inline double total_area(const TriangleList *list) {
    double area = 0, normal[3];
    for (size_t i = 0; i < list->count; i++)
        area += triangle_normal(&list->items[i], normal);
    return area;
}

/* Within 3 cells a sampled distance is accurate. Beyond, it may only fall short, and not by much.
 */
static inline void assert_sampled(double found, double exact, double cell, double near_error) {
    if (fabs(exact) <= 3 * cell) {
        assert_near(found, exact, near_error * cell + 0.04 * fabs(exact));
    } else {
        assert_near(found / exact, 0.77, 0.27);
    }
}

static inline void assert_spans_match_distances(const Shape *shape, int trial, double reach,
                                                double tolerance) {
    double origin[3], direction[3], point[3], span[2] = {0, -1};
    random_point(trial, 10, reach / 2, origin);
    random_point(trial, 11, reach, direction);
    if (trial % 4 == 0) direction[trial % 3] = direction[(trial + 1) % 3] = 0;
    bool more = true;
    for (int step = 0; step < 100; step++) {
        double t = step / 50.0 - 1;
        while (more && span[1] <= t)
            more = shape_next_span(shape, origin, direction, span[1], 1, span);
        vector_advance(origin, t, direction, point);
        double distance = shape_distance(shape, point);
        if (fabs(distance) > tolerance) assert_int_equal(more && t >= span[0], distance < 0);
    }
}

static inline void assert_batches_agree(const Shape *shape, int trial, double reach) {
    double points[MOST_POINTS][3], distances[MOST_POINTS];
    int count = 1 + trial % MOST_POINTS;
    for (int n = 0; n < count; n++)
        random_point(trial, 10 + n, reach, points[n]);
    shape_distances(shape, count, (const double(*)[3])points, distances);
    for (int n = 0; n < count; n++)
        assert_near(distances[n], shape_distance(shape, points[n]), 0);
}

/* Returns how far the point was moved. */
static inline double assert_expels(const Shape *shape, const double point[3], double tolerance) {
    double moved[3] = {point[0], point[1], point[2]}, distance = shape_distance(shape, point);
    assert_int_equal(shape_expel(shape, distance, moved), distance < 0);
    assert_near(shape_distance(shape, moved), fmax(distance, 0), tolerance);
    return gap_between(point, moved);
}

static inline void assert_bounds_hold(const Shape *shape, const double point[3], double tolerance) {
    double min[3], max[3];
    shape_bounds(shape, min, max);
    FOR_AXES(a)
        assert_true(min[a] <= max[a]);
    if (shape_distance(shape, point) >= -tolerance) return;
    FOR_AXES(a)
        assert_true(min[a] <= point[a] && point[a] <= max[a]);
}

static inline void assert_same_mass(const Shape *shape, const Shape *exact, double share) {
    MassProperties found = shape_mass_properties(shape), expected = shape_mass_properties(exact);
    assert_near(found.volume, expected.volume, share * expected.volume);
    assert_near(gap_between(found.centroid, expected.centroid), 0, share * cbrt(expected.volume));
    FOR_AXES(a)
        FOR_AXES(b)
            assert_near(found.inertia[a][b], expected.inertia[a][b],
                        share * sqrt(expected.inertia[a][a] * expected.inertia[b][b]));
}

#endif

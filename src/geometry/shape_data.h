/* What the files that implement shapes share. */
#ifndef PBMPM_GEOMETRY_SHAPE_DATA_H
#define PBMPM_GEOMETRY_SHAPE_DATA_H

#include "geometry/sdf.h"
#include "geometry/triangle.h"
#include "math/vector.h"

/* One allocation, which a kind may extend with members of its own. Lengths are from the shape's
 * centre, along its own axes, in units of its scale. */
struct ShapeData {
    ShapeKind kind;
    size_t bytes; /* with those members, but without the parts */
    double min[3], max[3];
    double detail;          /* the thinnest feature that queries must not miss */
    double thickness;       /* as shape_least_thickness() gives */
    Sdf *sdf;               /* of a mesh or height map */
    TriangleList triangles; /* of a mesh */
    const Shape *parts;     /* of a composite */
    size_t part_count;
};

/* Ends the making of a shape: gives it the data, or frees that after a failure. Returns `status`.
 */
ShapeStatus shape_adopt(Shape *shape, ShapeStatus status, ShapeData *data, const double center[3],
                        const double degrees[3], double scale);

PORTABLE double shape_data_distance(const ShapeData *data, const double point[3]);

void shape_data_distances(const ShapeData *data, int count, const double (*points)[3],
                          double *distances);

/* From its centre and along its own axes, as if it were not inverted. */
void shape_own_bounds(const Shape *shape, double min[3], double max[3]);

PORTABLE static inline void shape_to_own_axes(const Shape *shape, const double point[3],
                                              double local[3]) {
    double arm[3];
    vector_between(shape->center, point, arm);
    FOR_AXES(a)
        local[a] = vector_dot(shape->axes[a], arm);
}

PORTABLE static inline void shape_from_own_axes(const Shape *shape, const double local[3],
                                                double point[3]) {
    FOR_AXES(a) {
        point[a] = shape->center[a];
        FOR_AXES(own)
            point[a] += local[own] * shape->axes[own][a];
    }
}

/* The first t in [from, to) at which origin + t * direction is inside, or outside, or else `to`. */
PORTABLE double shape_first_along(const Shape *shape, const double origin[3],
                                  const double direction[3], double from, double to, bool inside);

PORTABLE static inline double within(double value, double half) {
    return greater(-half, lesser(value, half));
}

/* The distance to the intersection of two shapes whose surfaces cross at right angles. */
PORTABLE static inline double distance_to_both(double a, double b) {
    return lesser(a, b) > 0 ? sqrt(a * a + b * b) : greater(a, b);
}

#endif

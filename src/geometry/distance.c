/* How far a point is from a shape's surface, and the way out of it. */
#include "geometry/shape_data.h"
#include "math/real.h"

/* A way that gains less distance than this, for its length, is not the way out. */
#define LEAST_SLOPE 0.3

/* The axis whose pair of faces is nearest to a point inside, or furthest from one outside. */
PORTABLE static int leading_axis(const Shape *box, const double local[3], double beyond[3]) {
    int leading = 0;
    FOR_AXES(a) {
        beyond[a] = fabs(local[a]) - box->size[a] / 2;
        if (beyond[a] > beyond[leading]) leading = a;
    }
    return leading;
}

PORTABLE static inline double box_distance(const Shape *box, const double local[3]) {
    double beyond[3];
    FOR_AXES(a)
        beyond[a] = fabs(local[a]) - box->size[a] / 2;
    double most = greater(greater(beyond[0], beyond[1]), beyond[2]);
    FOR_AXES(a)
        beyond[a] = (beyond[a] + fabs(beyond[a])) / 2;
    return vector_length(beyond) + (most - fabs(most)) / 2; /* one of the two is zero */
}

/* A sphere or capsule is the points near a segment. This gives the vector from that segment. */
PORTABLE static double arm_from_core(const Shape *shape, const double local[3], double arm[3]) {
    arm[0] = local[0];
    arm[1] = local[1];
    arm[2] = local[2] - within(local[2], (shape->size[2] - shape->size[0]) / 2);
    return vector_length(arm);
}

PORTABLE static double from_own_z(const double local[3]) {
    return sqrt(local[0] * local[0] + local[1] * local[1]);
}

FORMULA double primitive_distance(const Shape *shape, const double local[3]) {
    double arm[3];
    switch (shape->kind) {
    case SHAPE_BOX:
        return box_distance(shape, local);
    case SHAPE_SPHERE:
    case SHAPE_CAPSULE:
        return arm_from_core(shape, local, arm) - shape->size[0] / 2;
    case SHAPE_CYLINDER:
        return distance_to_both(from_own_z(local) - shape->size[0] / 2,
                                fabs(local[2]) - shape->size[2] / 2);
    case SHAPE_PLANE:
    case ANY_SAMPLED:
    case ANY_COMPOSITE:
        break;
    }
    return local[2];
}

FORMULA void to_data_units(const Shape *shape, const double point[3], double local[3]) {
    shape_to_own_axes(shape, point, local);
    FOR_AXES(a)
        local[a] *= 1 / shape->scale;
}

/* Of a distance in those. */
FORMULA double data_unit(const Shape *shape) {
    return shape->inverted ? -shape->scale : shape->scale;
}

PORTABLE_CALL double shape_distance(const Shape *shape, const double point[3]) {
    double local[3];
    if (shape->data) {
        to_data_units(shape, point, local);
        return data_unit(shape) * shape_data_distance(shape->data, local);
    }
    shape_to_own_axes(shape, point, local);
    double distance = primitive_distance(shape, local);
    return shape->inverted ? -distance : distance;
}

#ifndef __CUDACC__
/* The compiler takes several points at a time where the kind is a constant. */
FORMULA void primitive_distances(ShapeKind kind, const Shape *shape, int count,
                                 const double (*points)[3], double *distances) {
    Shape own = *shape;
    own.kind = kind;
    VECTORISED
    for (int n = 0; n < count; n++) {
        double local[3];
        shape_to_own_axes(&own, points[n], local);
        distances[n] = (own.inverted ? -1 : 1) * primitive_distance(&own, local);
    }
}

static void data_distances(const Shape *shape, int count, const double (*points)[3],
                           double *distances) {
    double local[MOST_POINTS][3];
    for (int n = 0; n < count; n++)
        to_data_units(shape, points[n], local[n]);
    shape_data_distances(shape->data, count, (const double(*)[3])local, distances);
    for (int n = 0; n < count; n++)
        distances[n] *= data_unit(shape);
}

void shape_distances(const Shape *shape, int count, const double (*points)[3], double *distances) {
    if (shape->data)
        data_distances(shape, count, points, distances);
    else if (shape->kind == SHAPE_BOX)
        primitive_distances(SHAPE_BOX, shape, count, points, distances);
    else
        primitive_distances(shape->kind, shape, count, points, distances);
}
#endif

PORTABLE double shape_least_thickness(const Shape *shape) {
    if (shape->data) return shape->inverted ? 0 : shape->scale * shape->data->thickness;
    if (shape->inverted || shape->kind == SHAPE_PLANE) return INFINITY;
    return lesser(lesser(shape->size[0], shape->size[1]), shape->size[2]);
}

PORTABLE static bool expel_from_box(const Shape *box, double point[3]) {
    double local[3], beyond[3];
    shape_to_own_axes(box, point, local);
    int leading = leading_axis(box, local, beyond);
    if (!(beyond[leading] < 0)) return false;
    double way_out = copysign(beyond[leading], local[leading]);
    vector_advance(point, way_out, box->axes[leading], point);
    return true;
}

PORTABLE static void onto_cylinder(const Shape *cylinder, double local[3]) {
    double radius = cylinder->size[0] / 2, half = cylinder->size[2] / 2, out = from_own_z(local);
    bool side_leads = out - radius > fabs(local[2]) - half;
    if (side_leads || out > radius) {
        local[0] = out > 0 ? local[0] * radius / out : radius;
        local[1] = out > 0 ? local[1] * radius / out : 0;
    }
    if (!side_leads || fabs(local[2]) > half) local[2] = copysign(half, local[2]);
}

PORTABLE static void onto_capsule(const Shape *capsule, double local[3]) {
    double arm[3], length = arm_from_core(capsule, local, arm), radius = capsule->size[0] / 2;
    FOR_AXES(a)
        local[a] += (length > 0 ? radius * arm[a] / length : radius * (a == 0)) - arm[a];
}

/* The unit gradient, by forward differences: central ones cancel in the middle of a wall. */
PORTABLE static void distance_gradient(const Shape *shape, const double point[3], double distance,
                                       double step, double way[3]) {
    FOR_AXES(a) {
        double beside[3] = {point[0], point[1], point[2]};
        beside[a] += step;
        way[a] = shape_distance(shape, beside) - distance;
    }
    double length = vector_length(way);
    FOR_AXES(a)
        way[a] = length > 0 ? way[a] / length : a == 2;
}

/* The same, of an SDF, which knows its own slope. */
PORTABLE static void sdf_gradient(const Shape *shape, double local[3], double way[3]) {
    double slope[3];
    FOR_AXES(a)
        local[a] /= shape->scale;
    sdf_slope(shape->data->sdf, local, slope);
    double factor = (shape->inverted ? -1 : 1) / greater(vector_length(slope), 1e-6);
    FOR_AXES(a)
        way[a] = factor * (slope[0] * shape->axes[0][a] + slope[1] * shape->axes[1][a] +
                           slope[2] * shape->axes[2][a]);
}

/* The secant method, along a `way` that is close to the gradient. Returns false, and leaves the
 * point as it was, if that does not soon bring it just outside. */
PORTABLE static bool step_out(const Shape *shape, double distance, const double way[3],
                              double point[3]) {
    double aim = 2e-3 * shape->scale * shape->data->detail, length = 0, slope = 1, reached[3];
    for (int round = 0; round < 4 && slope > LEAST_SLOPE; round++) {
        double stride = (aim - distance) / slope, before = distance;
        length += stride;
        vector_advance(point, length, way, reached);
        distance = shape_distance(shape, reached);
        slope = (distance - before) / stride;
        if (fabs(distance - aim) > aim) continue;
        vector_advance(point, length, way, point);
        return true;
    }
    return false;
}

/* The shortest way out within `reach`, of `way` and the 26 ways to a lattice's neighbours. */
PORTABLE static double shortest_exit(const Shape *shape, const double point[3], double reach,
                                     double way[3]) {
    double shortest = shape_first_along(shape, point, way, 0, reach, false);
    for (int n = 0; n < 27; n++) {
        int steps[3] = {n % 3 - 1, n / 3 % 3 - 1, n / 9 - 1};
        double other[3] = {(double)steps[0], (double)steps[1], (double)steps[2]};
        double length = vector_length(other);
        if (length == 0) continue;
        FOR_AXES(a)
            other[a] /= length;
        double exit = shape_first_along(shape, point, other, 0, shortest, false);
        if (exit >= shortest) continue;
        shortest = exit;
        FOR_AXES(a)
            way[a] = other[a];
    }
    return shortest;
}

/* Follows the gradient, or searches other directions if that leads to a face buried in the shape.
 * Returns false if it finds no way out. */
PORTABLE static bool search_way_out(const Shape *shape, double distance, double local[3],
                                    double point[3]) {
    enum { WIDENINGS = 8 };
    double detail = shape->scale * shape->data->detail, way[3];
    if (shape->data->sdf) {
        sdf_gradient(shape, local, way);
        if (step_out(shape, distance, way, point)) return true;
    }
    distance_gradient(shape, point, distance, 1e-3 * detail, way);
    if (shape->kind == SHAPE_IMAGE && step_out(shape, distance, way, point)) return true;
    double reach = 0.05 * detail - 1.05 * distance;
    double exit = shape_first_along(shape, point, way, 0, reach, false);
    for (int widening = 0; exit >= reach; widening++) {
        if (widening == WIDENINGS) return false;
        reach *= 8;
        exit = shortest_exit(shape, point, reach, way);
    }
    vector_advance(point, exit, way, point);
    return true;
}

PORTABLE_CALL bool shape_expel(const Shape *shape, double distance, double point[3]) {
    if (!(distance < 0)) return false;
    if (shape->kind == SHAPE_BOX && !shape->inverted) return expel_from_box(shape, point);
    double local[3];
    shape_to_own_axes(shape, point, local);
    switch (shape->kind) {
    case SHAPE_BOX: /* inverted, so the point is beyond its faces */
        FOR_AXES(a)
            local[a] = within(local[a], shape->size[a] / 2);
        break;
    case SHAPE_SPHERE:
    case SHAPE_CAPSULE:
        onto_capsule(shape, local);
        break;
    case SHAPE_CYLINDER:
        onto_cylinder(shape, local);
        break;
    case SHAPE_PLANE:
        local[2] = 0;
        break;
    case ANY_SAMPLED:
    case ANY_COMPOSITE:
        return search_way_out(shape, distance, local, point);
    }
    shape_from_own_axes(shape, local, point);
    return true;
}

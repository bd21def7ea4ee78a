/* Unions and subtractions. */
#include <stdlib.h>

#include "geometry/shape_data.h"

typedef struct {
    ShapeData data;
    Shape parts[];
} Composite;

static void bound_parts(bool subtracts, const Shape *parts, size_t count, ShapeData *data) {
    shape_bounds(&parts[0], data->min, data->max);
    for (size_t i = 1; i < count; i++) {
        Shape kept = parts[i];
        if (subtracts) kept.inverted = !kept.inverted;
        double min[3], max[3];
        shape_bounds(&kept, min, max);
        FOR_AXES(a) {
            data->min[a] = (subtracts ? fmax : fmin)(data->min[a], min[a]);
            data->max[a] = (subtracts ? fmin : fmax)(data->max[a], max[a]);
            data->max[a] = fmax(data->max[a], data->min[a]);
        }
    }
}

/* Queries on a primitive are exact, so its detail only scales the tolerances. */
static double detail_of(const Shape *part) {
    if (part->data) return part->scale * part->data->detail;
    return fmin(1, fmin(part->size[0], fmin(part->size[1], part->size[2])) / 16);
}

ShapeStatus shape_composite(ShapeKind kind, const Shape *parts, size_t count, const double *center,
                            Shape *shape) {
    if (count == 0) return SHAPE_EMPTY;
    Composite *composite = malloc(sizeof(Composite) + count * sizeof(Shape));
    if (!composite) return SHAPE_NO_MEMORY;
    ShapeData *data = &composite->data;
    *data = (ShapeData){kind,
                        sizeof *data,
                        .detail = INFINITY,
                        .thickness = kind == SHAPE_UNION ? INFINITY : 0,
                        .parts = composite->parts,
                        .part_count = count};
    switch (kind) {
    case SHAPE_UNION:
    case SHAPE_SUBTRACTION:
        bound_parts(kind == SHAPE_SUBTRACTION, parts, count, data);
        break;
    case ANY_PRIMITIVE:
    case ANY_SAMPLED:
        break;
    }
    double pivot[3];
    FOR_AXES(a) {
        double middle = (data->min[a] + data->max[a]) / 2;
        pivot[a] = center ? center[a] : isfinite(middle) ? middle : parts[0].center[a];
        data->min[a] -= pivot[a];
        data->max[a] -= pivot[a];
    }
    for (size_t i = 0; i < count; i++) {
        composite->parts[i] = shape_in_units(&parts[i], pivot, 1);
        data->detail = fmin(data->detail, detail_of(&parts[i]));
        data->thickness = fmin(data->thickness, shape_least_thickness(&parts[i]));
    }
    return shape_adopt(shape, SHAPE_MADE, data, pivot, (double[3]){0}, 1);
}

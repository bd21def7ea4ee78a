#include "geometry/point_list.h"

#include <math.h>
#include <stdlib.h>

#include "math/axes.h"

bool point_list_reserve(PointList *list, size_t capacity) {
    for (int c = 0; c < COLUMN_COUNT; c++) {
        if (!list->has[c]) continue;
        double *larger = realloc(list->columns[c], capacity * sizeof(double));
        if (!larger) return false;
        list->columns[c] = larger;
    }
    list->capacity = capacity;
    return true;
}

bool point_list_add(PointList *list, const double *row) {
    if (list->count == list->capacity && !point_list_reserve(list, 2 * list->capacity + 16))
        return false;
    for (int c = 0; c < COLUMN_COUNT; c++)
        if (list->has[c]) list->columns[c][list->count] = row[c];
    list->count++;
    return true;
}

void point_list_row(const PointList *list, size_t index, double row[COLUMN_COUNT]) {
    for (int c = 0; c < COLUMN_COUNT; c++)
        row[c] = list->has[c] ? list->columns[c][index] : 0;
}

void point_list_bounds(const PointList *list, double min[3], double max[3]) {
    FOR_AXES(a) {
        min[a] = INFINITY;
        max[a] = -INFINITY;
        for (size_t i = 0; i < list->count; i++) {
            min[a] = fmin(min[a], list->columns[a][i]);
            max[a] = fmax(max[a], list->columns[a][i]);
        }
    }
}

size_t point_list_bytes(const PointList *list) {
    size_t bytes = 0;
    for (int c = 0; c < COLUMN_COUNT; c++)
        bytes += list->has[c] * list->count * sizeof(double);
    return bytes;
}

void point_list_release(PointList *list) {
    for (int c = 0; c < COLUMN_COUNT; c++)
        free(list->columns[c]);
    free(list->material_names);
    *list = (PointList){0};
}

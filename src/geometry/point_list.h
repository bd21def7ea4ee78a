/* Points from a file, with whatever it says of the material at each. */
#ifndef PBMPM_GEOMETRY_POINT_LIST_H
#define PBMPM_GEOMETRY_POINT_LIST_H

#include <stdbool.h>
#include <stddef.h>

enum { MAX_FILE_POINTS = 20000000 };

/* In SI units. The stress is in the order of a frame's: xx, yy, zz, xy, yz, xz. The gradient is by
 * rows. */
typedef enum {
    COLUMN_POSITION,
    COLUMN_VELOCITY = COLUMN_POSITION + 3,
    COLUMN_MASS = COLUMN_VELOCITY + 3,
    COLUMN_MATERIAL,
    COLUMN_PRESSURE,
    COLUMN_PLASTIC_STRAIN,
    COLUMN_PLASTIC_VOLUME,
    COLUMN_DILATION,
    COLUMN_BODY,
    COLUMN_STRESS,
    COLUMN_VELOCITY_GRADIENT = COLUMN_STRESS + 6,
    COLUMN_COUNT = COLUMN_VELOCITY_GRADIENT + 9,
} PointColumn;

/* Starts zeroed, but for `has`. */
typedef struct {
    bool has[COLUMN_COUNT];
    double *columns[COLUMN_COUNT]; /* those that it has */
    size_t count, capacity;
    char *material_names; /* a line for each number in COLUMN_MATERIAL, or NULL */
} PointList;

#define POSITIONS_ONLY ((PointList){.has = {true, true, true}})

/* These two return false if memory runs out. A row has a number for each column up to the last
 * that the list has. */
bool point_list_reserve(PointList *list, size_t capacity);
bool point_list_add(PointList *list, const double *row);

/* Zero in the columns that the list lacks. */
void point_list_row(const PointList *list, size_t index, double row[COLUMN_COUNT]);

void point_list_bounds(const PointList *list, double min[3], double max[3]);
size_t point_list_bytes(const PointList *list);
void point_list_release(PointList *list);

#endif

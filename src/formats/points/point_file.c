#include "formats/points/point_file.h"

#include <math.h>

#include "formats/points/columns.h"
#include "formats/points/ply.h"

bool is_point_table(const char *name) {
    return has_extension(name, "xyz") || has_extension(name, "csv") || has_extension(name, "txt");
}

static bool read_by_extension(const char *name, Scanner *scanner, PointList *points) {
    if (has_extension(name, "hdf") || has_extension(name, "vtkhdf"))
        return read_vtkhdf_points(scanner, points);
    if (has_extension(name, "ply")) return ply_read(scanner, points, NULL);
    if (is_point_table(name)) return read_point_table(scanner, points);
    return scan_refuse(scanner, "does not end in .hdf, .ply, .csv, .xyz or .txt; give one of a "
                                "run's frames, or export the points as one of those");
}

static bool check_whole(Scanner *scanner, const PointList *points, int first, int count) {
    for (int c = first + 1; c < first + count; c++)
        if (points->has[c] != points->has[first])
            return scan_refuse(scanner, "has only one of %s and %s; give both or neither",
                               column_name(first), column_name(c));
    return true;
}

static bool check_finite(Scanner *scanner, const PointList *points, PointUse use) {
    for (int c = 0; c < (use == POINTS_WITH_GAPS ? 2 : COLUMN_COUNT); c++)
        for (size_t i = 0; points->has[c] && i < points->count; i++)
            if (!isfinite((float)points->columns[c][i]))
                return scan_refuse(scanner, "gives point %zu a %s of %g; it must be finite", i + 1,
                                   column_name(c), (float)points->columns[c][i]);
    return true;
}

bool point_file_read(const char *name, const void *bytes, size_t size, PointUse use,
                     PointList *points, ShortString *fault) {
    *points = (PointList){0};
    Scanner scanner = scanner_of(bytes, size, fault);
    bool read =
        read_by_extension(name, &scanner, points) &&
        (points->count || scan_refuse(&scanner, "has no points; give rows of x, y and z")) &&
        check_whole(&scanner, points, COLUMN_VELOCITY, 3) &&
        check_whole(&scanner, points, COLUMN_STRESS, 6) &&
        check_whole(&scanner, points, COLUMN_VELOCITY_GRADIENT, 9) &&
        check_finite(&scanner, points, use);
    if (!read) point_list_release(points);
    return read;
}

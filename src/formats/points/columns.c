#include "formats/points/columns.h"

enum { MOST_NAMES = 7 };

/* "Points:0" and the like are ParaView's. */
static const char *const NAMES[COLUMN_COUNT][MOST_NAMES] = {
    {"x", "easting", "east", "points:0"},
    {"y", "northing", "north", "points:1"},
    {"z", "elevation", "elev", "height", "altitude", "points:2"},
    {"vx", "velocity_x", "velocity:0"},
    {"vy", "velocity_y", "velocity:1"},
    {"vz", "velocity_z", "velocity:2"},
    {"mass"},
    {"material"},
    {"pressure"},
    {"plastic_strain"},
    {"plastic_volume"},
    {"dilation"},
    {"body"},
    {"stress_xx", "stress:0"},
    {"stress_yy", "stress:1"},
    {"stress_zz", "stress:2"},
    {"stress_xy", "stress:3"},
    {"stress_yz", "stress:4"},
    {"stress_xz", "stress:5"},
    {"velocity_gradient_xx", "velocity_gradient:0"},
    {"velocity_gradient_xy", "velocity_gradient:1"},
    {"velocity_gradient_xz", "velocity_gradient:2"},
    {"velocity_gradient_yx", "velocity_gradient:3"},
    {"velocity_gradient_yy", "velocity_gradient:4"},
    {"velocity_gradient_yz", "velocity_gradient:5"},
    {"velocity_gradient_zx", "velocity_gradient:6"},
    {"velocity_gradient_zy", "velocity_gradient:7"},
    {"velocity_gradient_zz", "velocity_gradient:8"},
};

int column_named(Slice name) {
    for (int column = 0; column < COLUMN_COUNT; column++)
        for (const char *const *known = NAMES[column]; *known; known++)
            if (slice_is(name, *known)) return column;
    return NO_COLUMN;
}

const char *column_name(int column) {
    return NAMES[column][0];
}

bool check_point_count(Scanner *scanner, size_t count) {
    return count <= MAX_FILE_POINTS ||
           scan_refuse(scanner, "has more than %d points; thin them", MAX_FILE_POINTS);
}

bool add_point(Scanner *scanner, PointList *points, const double *row) {
    return check_point_count(scanner, points->count + 1) &&
           (point_list_add(points, row) || scan_lacks_memory(scanner));
}

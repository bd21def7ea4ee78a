/* The points of a VTKHDF file, such as a run's frame, with the arrays that PointColumn names. */
#include <stdlib.h>

#include "formats/h5_read.h"
#include "formats/points/columns.h"
#include "formats/vtk.h"

typedef struct {
    const char *name;
    int column, width;
} Field;

static const Field FIELDS[] = {
    {"Points", COLUMN_POSITION, 3},
    {"PointData/velocity", COLUMN_VELOCITY, 3},
    {"PointData/mass", COLUMN_MASS, 1},
    {"PointData/material", COLUMN_MATERIAL, 1},
    {"PointData/pressure", COLUMN_PRESSURE, 1},
    {"PointData/plastic_strain", COLUMN_PLASTIC_STRAIN, 1},
    {"PointData/plastic_volume", COLUMN_PLASTIC_VOLUME, 1},
    {"PointData/dilation", COLUMN_DILATION, 1},
    {"PointData/body", COLUMN_BODY, 1},
    {"PointData/stress", COLUMN_STRESS, 6},
    {"PointData/velocity_gradient", COLUMN_VELOCITY_GRADIENT, 9},
};

/* Returns the count of rows, or -1, having found which type of number they hold. */
static int64_t find_array(hid_t group, const Field *field, ArraySpec *array, BinaryType *type) {
    static const struct {
        NumberType number;
        BinaryType binary;
    } TYPES[] = {{NUMBER_F32, {BINARY_FLOAT, 4}},
                 {NUMBER_F64, {BINARY_FLOAT, 8}},
                 {NUMBER_I32, {BINARY_SIGNED, 4}},
                 {NUMBER_I64, {BINARY_SIGNED, 8}}};
    int64_t rows = -1;
    for (size_t i = 0; rows < 0 && i < sizeof TYPES / sizeof *TYPES; i++) {
        *array =
            (ArraySpec){field->name, "", TYPES[i].number, {field->width > 1 ? field->width : 0}};
        *type = TYPES[i].binary;
        rows = h5_count_stored_rows(group, array);
    }
    return rows;
}

static bool read_field(Scanner *scanner, hid_t group, const Field *field, PointList *points) {
    ArraySpec array;
    BinaryType type;
    ShortString garbled = short_string("its %s is missing or garbled", field->name);
    int64_t rows = find_array(group, field, &array, &type);
    if (field == FIELDS && rows >= 0) points->count = (size_t)rows;
    if (rows != (int64_t)points->count) return scan_damaged(scanner, "%s", garbled.text);
    if (!check_point_count(scanner, points->count)) return false;
    for (int i = 0; i < field->width; i++)
        points->has[field->column + i] = true;
    size_t bytes = (points->count + 1) * array_row_bytes(&array);
    char *values = h5_has_memory(2 * bytes) ? malloc(bytes) : NULL;
    bool read = values && point_list_reserve(points, points->count + 1)
                    ? h5_read_rows(group, &array, 0, points->count, values) ||
                          scan_damaged(scanner, "%s", garbled.text)
                    : scan_lacks_memory(scanner);
    for (size_t i = 0; read && i < points->count * field->width; i++)
        points->columns[field->column + i % field->width][i / field->width] =
            binary_number(values + i * type.bytes, type, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
    free(values);
    return read;
}

static bool read_fields(Scanner *scanner, hid_t group, PointList *points) {
    if (group < 0) return scan_damaged(scanner, "it is cut short, or is not VTKHDF");
    if (H5Lexists(group, "Steps", H5P_DEFAULT) > 0 ||
        h5_count_rows(group, "Connectivity") > h5_count_rows(group, "Points"))
        return scan_refuse(scanner,
                           "holds a surface, or several times; give one of a run's frames");
    for (const Field *field = FIELDS; field < FIELDS + sizeof FIELDS / sizeof *FIELDS; field++)
        if ((field == FIELDS || H5Lexists(group, field->name, H5P_DEFAULT) > 0) &&
            !read_field(scanner, group, field, points))
            return false;
    points->material_names = h5_read_text_attribute(group, VTK_MATERIAL_NAMES);
    return true;
}

bool read_vtkhdf_points(Scanner *scanner, PointList *points) {
    size_t size = slice_length(scanner->rest);
    if (!h5_has_memory(3 * size)) return scan_lacks_memory(scanner);
    H5Guard guard = h5_enter();
    hid_t file = h5_open_bytes(scanner->rest.at, size);
    bool read = read_fields(scanner, H5Gopen2(file, "VTKHDF", H5P_DEFAULT), points);
    H5Fclose(file);
    h5_leave(guard);
    return read;
}

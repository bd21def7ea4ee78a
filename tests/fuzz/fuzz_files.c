/* Fuzzes the readers of meshes, terrain, points and tables. An input is a file's extension, a line
 * feed and its bytes. It must be refused in one line with a remedy, or give finite numbers within
 * the limits. A survey is then made into a raster with no gaps. No file on disk is opened.
 *
 *   CC=clang meson setup build-fuzz -Dfuzz=true -Db_sanitize=address,undefined -Db_lundef=false
 *   ninja -C build-fuzz && python3 tests/e2e/files/writers.py build-fuzz/files
 *   UBSAN_OPTIONS=halt_on_error=1 build-fuzz/tests/fuzz/fuzz_files -max_total_time=600 \
 *       build-fuzz/files */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "formats/csv.h"
#include "formats/mesh/mesh_file.h"
#include "formats/png_file.h"
#include "formats/points/point_file.h"
#include "formats/raster/survey_file.h"
#include "require.h"

enum { LONGEST_EXTENSION = 4, SIDE = 24 };

static void check_fault(const ShortString *fault) {
    REQUIRE(strchr(fault->text, ';') && !strchr(fault->text, '\n'));
}

/* Any file that a glTF names is 256 zeros. */
static char *read_companion(Companions *companions, const char *name, size_t *size,
                            ShortString *fault) {
    (void)companions;
    REQUIRE(*name != '/' && !strstr(name, "../"));
    *fault = short_string("does not fit in memory; simplify it");
    *size = 256;
    return calloc(*size, 1);
}

static void try_mesh(const char *name, Slice file) {
    MeshFile mesh;
    ShortString fault = {""};
    if (!mesh_file_read(name, file.at, slice_length(file), &(Companions){read_companion}, &mesh,
                        &fault)) {
        check_fault(&fault);
        return;
    }
    REQUIRE(mesh.triangles.count > 0 && mesh.triangles.count <= MAX_MESH_TRIANGLES &&
            mesh.unit > 0);
    for (size_t i = 0; i < 9 * mesh.triangles.count; i++)
        REQUIRE(isfinite(mesh.triangles.items[i / 9].corners[i / 3 % 3][i % 3]));
    free(mesh.triangles.items);
}

static void try_points(const char *name, Slice file) {
    PointList points;
    ShortString fault = {""};
    if (!point_file_read(name, file.at, slice_length(file), POINTS_FINITE, &points, &fault)) {
        check_fault(&fault);
        return;
    }
    REQUIRE(points.count > 0 && points.has[0] && points.has[1] && points.has[2]);
    for (int c = 0; c < COLUMN_COUNT; c++)
        for (size_t i = 0; points.has[c] && i < points.count; i++)
            REQUIRE(isfinite(points.columns[c][i]));
    point_list_release(&points);
}

static void make_ground(Survey *survey) {
    double min[3], max[3];
    size_t bridged;
    survey_bounds(survey, min, max);
    Raster *raster = &survey->raster;
    if (!raster->heights) {
        REQUIRE(raster_create(SIDE, SIDE, raster));
        REQUIRE(raster_from_points(&survey->points, min, max, raster, &bridged));
    }
    raster_range(raster, &min[2], &max[2]);
    if (min[2] > max[2] || raster_size(raster) > 1 << 16) return;
    REQUIRE(raster_fill_gaps(raster));
    for (size_t i = 0; i < raster_size(raster); i++)
        REQUIRE(isfinite(raster->heights[i]));
}

static void try_survey(const char *name, Slice file) {
    Survey survey;
    ShortString fault = {""};
    if (!survey_file_read(name, file.at, slice_length(file), &survey, &fault)) {
        check_fault(&fault);
        return;
    }
    REQUIRE(isfinite(survey.origin[0]) && isfinite(survey.origin[1]));
    make_ground(&survey);
    survey_release(&survey);
}

static void try_map_tile(Slice file) {
    Picture picture;
    ShortString fault = {""};
    if (!png_file_read(file.at, slice_length(file), &picture, &fault)) {
        check_fault(&fault);
        return;
    }
    Survey survey = {0};
    REQUIRE(raster_of_picture(&picture, ENCODING_TERRAIN_RGB, &survey.raster));
    free(picture.pixels);
    make_ground(&survey);
    survey_release(&survey);
}

static void check_table(pbmpm_status status, CsvTable *table, int columns) {
    REQUIRE(status || table->count > 0);
    for (size_t row = 0; row < table->count; row++)
        for (int column = 0; column < columns; column++)
            REQUIRE(isfinite(table->rows[row][column]));
    free(table->rows);
}

/* Its reader takes a path, so this makes a file in memory. */
static void try_table(Slice file) {
    int descriptor = memfd_create("table", 0), columns = 0;
    REQUIRE(write(descriptor, file.at, slice_length(file)) == (ssize_t)slice_length(file));
    ShortString path = short_string("/proc/self/fd/%d", descriptor);
    CsvTable table;
    pbmpm_status status = csv_read_in_order(path.text, NULL, &table, &columns);
    check_table(status, &table, columns);
    status = csv_read(path.text, (const char *[MAX_CSV_COLUMNS]){"x", "z"}, NULL, &table);
    check_table(status, &table, 2);
    close(descriptor);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *start = (const char *)data, *end = size ? memchr(start, '\n', size) : NULL;
    if (!end || end - start > LONGEST_EXTENSION) return 0;
    ShortString name = short_string("a.%.*s", (int)(end - start), start);
    Slice file = {end + 1, start + size};
    try_mesh(name.text, file);
    try_points(name.text, file);
    if (is_survey_file(name.text)) try_survey(name.text, file);
    if (has_extension(name.text, "png")) try_map_tile(file);
    if (has_extension(name.text, "csv")) try_table(file);
    return 0;
}

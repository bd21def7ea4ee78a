#include "store/write/frame_file.h"

#include "formats/vtk.h"

#include <stdio.h>
#include <string.h>

// clang-format off
#define FIELD_DATASET(type, name, dimensions, field, units, legend) \
    {"PointData/" #name, units, _Generic((type)0, float: NUMBER_F32, int32_t: NUMBER_I32), \
     {FIELD_WIDTH(dimensions) > 1 ? FIELD_WIDTH(dimensions) : 0}},

static const ArraySpec ARRAYS[FRAME_ARRAY_COUNT] = {
    FRAME_FIELDS(FIELD_DATASET)
    [FRAME_ID] = {"PointData/id", "1", NUMBER_I64, {0}},
    [FRAME_POINTS] = {"Points", "m", NUMBER_F32, {3}},
    [FRAME_TIME] = {"FieldData/time", "s", NUMBER_F64, {0}},
};
// clang-format on

enum { TYPICAL_METADATA_BYTES = 28672 };

const ArraySpec *frame_array(int array) {
    return &ARRAYS[array];
}

ArraySpec points_array(bool is_distant) {
    ArraySpec points = ARRAYS[FRAME_POINTS];
    if (is_distant) points.type = NUMBER_F64;
    return points;
}

static ArraySpec stored_array(int array, Datum datum) {
    return array == FRAME_POINTS ? points_array(datum.is_distant) : ARRAYS[array];
}

const char *frame_field_name(int array) {
    return ARRAYS[array].name + strlen("PointData/");
}

FrameArrays frame_arrays_by_name(void *const arrays[FRAME_ARRAY_COUNT]) {
#define FIELD_BY_NAME(type, name, dimensions, field, ...) .name = arrays[field],
    return (FrameArrays){arrays[FRAME_ID], arrays[FRAME_POINTS], FRAME_FIELDS(FIELD_BY_NAME)};
}

static bool is_written(const OutputSettings *settings, int array) {
    return array >= FIELD_COUNT || settings->fields[array];
}

static size_t count_rows(int array, size_t particles) {
    return array == FRAME_TIME ? 1 : particles;
}

double frame_file_bytes(const Scene *scene, size_t particles) {
    size_t bytes = TYPICAL_METADATA_BYTES;
    for (int a = 0; a < FRAME_ARRAY_COUNT; a++) {
        ArraySpec array = stored_array(a, grid_datum(&scene->grid));
        if (is_written(&scene->output, a))
            bytes += count_rows(a, particles) * array_row_bytes(&array);
    }
    return (double)bytes;
}

static void name_materials(const FrameFile *frame, H5MemFile *memfile) {
    char names[MAX_MATERIALS * (MAX_NAME_BYTES + 1) + 1] = "", *end = names;
    for (size_t m = 0; m < frame->material_count; m++)
        end +=
            snprintf(end, MAX_NAME_BYTES + 2, "%.*s\n", MAX_NAME_BYTES, frame->materials[m].name);
    memfile_text_attribute(memfile, VTK_MATERIAL_NAMES, names);
}

/* All but ARRAYS. */
static void begin_file(FrameFile *frame, H5MemFile *memfile) {
    memfile_begin_again(memfile, (H5MemFileLayout){0});
    vtk_begin_grid(memfile, (const char *[]){"PointData", "FieldData", NULL});
    if (frame->settings->fields[FIELD_MATERIAL]) name_materials(frame, memfile);
    vertex_cells_write(&frame->cells, memfile, frame->particles);
}

static int lay_out(FrameFile *frame, size_t particles) {
    H5MemFile *memfile = &frame->memfile;
    frame->particles = particles;
    begin_file(frame, memfile);
    uint64_t offsets[FRAME_ARRAY_COUNT] = {0};
    for (int a = 0; a < FRAME_ARRAY_COUNT; a++) {
        ArraySpec array = stored_array(a, frame->datum);
        if (is_written(frame->settings, a))
            offsets[a] = memfile_reserve(memfile, &array, count_rows(a, particles));
    }
    int error = memfile_end(memfile);
    if (!error) error = memfile_complete(memfile);
    if (error) {
        memfile_free(memfile);
        return error;
    }
    for (int a = 0; a < FRAME_ARRAY_COUNT; a++)
        frame->arrays[a] = is_written(frame->settings, a) ? memfile->bytes + offsets[a] : NULL;
    return 0;
}

int frame_file_prepare(FrameFile *frame, size_t particles, size_t ever_added, double time,
                       FrameArrays *arrays) {
    bool is_laid_out = frame->memfile.bytes && particles == frame->particles;
    int error = is_laid_out ? 0 : lay_out(frame, particles);
    if (error) return error;
    *(double *)frame->arrays[FRAME_TIME] = time;
    *arrays = frame_arrays_by_name(frame->arrays);
    if (is_laid_out && ever_added == frame->ever_added) {
        arrays->id = NULL;
        arrays->mass = NULL;
        arrays->material = arrays->body = NULL;
    }
    frame->ever_added = ever_added;
    return 0;
}

static int save_compressed(FrameFile *frame, Ledger *ledger, const char *path) {
    H5MemFile packed = {0};
    begin_file(frame, &packed);
    for (int a = 0; a < FRAME_ARRAY_COUNT; a++) {
        ArraySpec array = stored_array(a, frame->datum);
        if (frame->arrays[a])
            memfile_array(&packed, &array, count_rows(a, frame->particles), frame->arrays[a],
                          a == FRAME_TIME ? 0 : frame->settings->compression);
    }
    return memfile_finish(&packed, ledger, path);
}

int frame_file_save(FrameFile *frame, Ledger *ledger, const char *path) {
    void *points = frame->arrays[FRAME_POINTS];
    if (frame->datum.is_distant) datum_add(&frame->datum, points, frame->particles, points);
    return frame->settings->compression > 0 ? save_compressed(frame, ledger, path)
                                            : memfile_save(&frame->memfile, ledger, path);
}

void frame_file_free(FrameFile *frame) {
    memfile_free(&frame->memfile);
    vertex_cells_free(&frame->cells);
}

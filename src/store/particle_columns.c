#include "store/particle_columns.h"

#include "scene/solids.h"
#include "scene/steps.h"

#include <stdlib.h>
#include <string.h>

enum { ELEMENT_BYTES = 4 };

#define NUMBER_TYPE(type) \
    _Generic((type)0, float : NUMBER_F32, int32_t : NUMBER_I32, uint32_t : NUMBER_U32)

ParticleColumn particle_column(int index) {
    /* `dimensions` is the text of a C declarator, such as "[3][3]". */
    static const struct {
        const char *name, *dimensions, *units;
        NumberType type;
        size_t offset;
    } fields[PARTICLE_COLUMN_COUNT] = {
#define DESCRIBE(type, name, dimensions, units) \
    {#name, #dimensions, units, NUMBER_TYPE(type), offsetof(Particle, name)},
        STORED_FIELDS(DESCRIBE)
#undef DESCRIBE
    };
    ParticleColumn column = {{fields[index].name, fields[index].units, fields[index].type, {0}},
                             fields[index].offset};
    if (index == COLUMN_deviatoric_impulse) column.array.name = "viscous_impulse";
    int *length = column.array.row_shape;
    for (const char *at = fields[index].dimensions; (at = strchr(at, '[')); at++)
        *length++ = (int)strtol(at + 1, NULL, 10);
    return column;
}

bool column_is_stored(const Scene *scene, int index) {
    if (index == COLUMN_deformation) return scene_tracks_deformation(scene);
    if (index == COLUMN_travel) return false;
    if (index >= COLUMN_body && index < COLUMN_deformation && !scene_takes_long_steps(scene))
        return false;
    return index < COLUMN_elastic_extension || index > COLUMN_deformation ||
           scene_has_solids(scene);
}

/* An element at a time, which compiles to plain moves where a row at a time would be a call. */
static void copy_rows(char *to, size_t to_stride, const char *from, size_t from_stride,
                      size_t row_bytes, size_t rows) {
    for (size_t b = 0; b < row_bytes; b += ELEMENT_BYTES)
        for (size_t row = 0; row < rows; row++)
            memcpy(to + row * to_stride + b, from + row * from_stride + b, ELEMENT_BYTES);
}

void column_pack(const ParticleColumn *column, const Particle *particles, size_t count, char *rows,
                 size_t first) {
    size_t bytes = array_row_bytes(&column->array);
    copy_rows(rows + first * bytes, bytes, (const char *)particles + column->offset,
              sizeof(Particle), bytes, count);
}

void batch_unpack_column(ParticleBatch *batch, const ParticleColumn *column, size_t count) {
    size_t bytes = array_row_bytes(&column->array);
    copy_rows((char *)batch->particles + column->offset, sizeof(Particle), batch->column, bytes,
              bytes, count);
}

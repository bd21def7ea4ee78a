/* Particles as a checkpoint stores them: a dataset for each field, under the field's name. */
#ifndef PBMPM_STORE_PARTICLE_COLUMNS_H
#define PBMPM_STORE_PARTICLE_COLUMNS_H

#include "formats/array.h"
#include "materials/particle.h"
#include "scene/scene.h"

#define PARTICLES_GROUP "/particles"

typedef struct {
    ArraySpec array;
    size_t offset; /* in a Particle */
} ParticleColumn;

#define STORED_FIELDS(X) PARTICLE_FIELDS(X) X(int32_t, node, [3], "cell")

#define NUMBER_COLUMN(type, name, dimensions, units) COLUMN_##name,
enum { STORED_FIELDS(NUMBER_COLUMN) PARTICLE_COLUMN_COUNT };
#undef NUMBER_COLUMN

ParticleColumn particle_column(int index);

/* A scene's checkpoints leave out the fields of solids that it does not use. They are zero. */
bool column_is_stored(const Scene *scene, int index);

/* To a column's rows, from the `first` on. */
void column_pack(const ParticleColumn *column, const Particle *particles, size_t count, char *rows,
                 size_t first);

/* Particles pass through in batches, so a checkpoint takes next to no memory. */
enum { BATCH_PARTICLES = 1 << 14 };

typedef struct {
    Particle particles[BATCH_PARTICLES];
    char column[BATCH_PARTICLES * sizeof(Particle)]; /* one field of each, packed */
} ParticleBatch;

void batch_unpack_column(ParticleBatch *batch, const ParticleColumn *column, size_t count);

#endif

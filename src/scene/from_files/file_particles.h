/* The particles that a spawn takes from a file. Lengths are in cells, from grid.min. */
#ifndef PBMPM_SCENE_FROM_FILES_FILE_PARTICLES_H
#define PBMPM_SCENE_FROM_FILES_FILE_PARTICLES_H

#include "scene/layout.h"
#include "scene/shapes.h"

typedef struct {
    double position[3];
    float volume;                  /* at rest */
    float velocity[3];             /* m/s */
    float velocity_gradient[3][3]; /* 1/s */
    float pressure, stress[6];     /* Pa; the second is in the order of a frame's */
    float plastic_strain, plastic_volume, dilation;
    uint32_t material;
    uint32_t body; /* of a solid, among those of its file */
} FileParticle;

struct FileParticles {
    FileParticle *items;
    size_t count;
    double fastest;           /* m/s */
    bool uses[MAX_MATERIALS]; /* whether any is of that material */
    uint32_t last_body;       /* 0 if its solids are one body */
    bool names_materials;     /* each has its own, and not the spawn's */

    /* A bit for each sub-cell of a box that a particle covers. NULL if no spawn follows. */
    uint8_t *covered;
    int first[3], counts[3], per_cell;
};

/* Reads a spawn's file, keeps the particles in the tank, and gives the spawn a box around them.
 * Like the next, it returns false after a fault. */
bool resolve_file_particles(ShapeMaker *maker, size_t index);

/* Drops those that colliders or earlier spawns hold, and notes what the others cover. */
bool place_file_particles(const Scene *scene, const Layout *layout, size_t index, Report *report);

/* Whether a later spawn must leave the point to them. */
bool file_particles_cover(const FileParticles *particles, const double point[3]);

void file_particles_destroy(FileParticles *particles);

#endif

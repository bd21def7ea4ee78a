/* A particle's whole state, in the solver's units: lengths in cells and times in steps.
 *
 * A position is the nearest grid node plus an offset, so it is as precise at the far end of a
 * large tank as at its origin. Node (0, 0, 0) is at grid.min. */
#ifndef PBMPM_MATERIALS_PARTICLE_H
#define PBMPM_MATERIALS_PARTICLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* X(type, name, dimensions, units). Storage, checkpoints and transfers between back ends follow
 * from this list. Every element takes 4 bytes. The fields that each iteration reads come first,
 * and those that only some scenes need come last, where a back end can leave them off. A solid
 * whose fields are all zero is at rest. */
#define PARTICLE_FIELDS(X)                                                                   \
    X(float, offset, [3], "cell")                     /* from the node, -0.5 to 0.5 */       \
    X(float, volume, , "cell^3")                      /* at rest; positive */                \
    X(float, strain, , "1")                           /* e = J - 1, from -0.9 to 1 */        \
    X(float, pressure_impulse, , "1")                 /* S of the last step */               \
    X(uint32_t, material, , "1")                      /* index in the scene's materials */   \
    X(uint32_t, id, , "1")                            /* from 0 to the particle count - 1 */ \
    X(float, displacement, [3], "cell/step")          /* d */                                \
    X(float, affine, [3][3], "1/step")                /* D; [a][b] is d's a along axis b */  \
    X(float, previous_displacement, [3], "cell/step") /* d of the step before */             \
    X(float, air, , "1") /* b: how far air has got in behind it along a wall, 0 to 1 */      \
    X(float, deviatoric_impulse, [5], "1") /* T, as xx, yy, xy, xz, yz */                    \
    X(float, elastic_extension, [6], "1")  /* of a solid: Fe Fe^T - I, as T and then zz */   \
    X(float, plastic_volume, , "1")        /* of a solid: log Jp */                          \
    X(float, plastic_strain, , "1")        /* of a solid: the equivalent strain, summed */   \
    X(float, dilation, , "1")              /* of a solid: the log J of shear or cracks */    \
    X(uint32_t, body, , "1")               /* of a solid: its index in the scene's bodies */ \
    X(float, radius, , "cell")             /* R, for contact; 0 for half the spacing */      \
    X(float, lag, [3], "cell")     /* of a solid: from where it is stored to where it is */  \
    X(float, film_pressure, , "1") /* of a solid: P of the liquid film in its contacts */    \
    X(float, travel, [3], "cell")  /* of a solid: its move, from the sub-steps to G2P */     \
    X(uint32_t, contact_surface, [3], "1")   /* of a solid: what it is near, a Surface */    \
    X(float, contact_gap, [3], "cell")       /* g, for each of those */                      \
    X(float, contact_spring, [3][3], "cell") /* t, likewise */                               \
    X(float, deformation, [3][3], "1")       /* of a solid: F - I, kept only for output */

typedef struct {
#define DECLARE_FIELD(type, name, dimensions, units) type name dimensions;
    PARTICLE_FIELDS(DECLARE_FIELD)
#undef DECLARE_FIELD
    int32_t node[3]; /* 0 to the cell count; below the cell count on a periodic axis */
} Particle;

/* Takes particles a batch at a time. Returns false to stop the source. */
typedef bool (*ParticleSink)(void *user, const Particle *particles, size_t count);

#endif

/* Brings a jittered start to its stated density, in sph and pbf.
 *
 * Sums over neighbours take jitter for compression, and with no suction nothing would take back the
 * kick. So before the first step the particles are moved apart, and keep their velocities. */
#ifndef PBMPM_METHODS_PARTICLES_UNJITTER_H
#define PBMPM_METHODS_PARTICLES_UNJITTER_H

#include "methods/particles/neighbour_particles.h"

/* Borrowed from the method, which has not yet filled its own. */
enum {
    UNJITTER_SUM = PARTICLES_COLUMNS, /* of V W */
    UNJITTER_PUSH,                    /* a pressure on unit density, for one step */
};

/* Does nothing after time 0, or if no spawn has jitter. Returns false if memory runs out. */
bool particles_unjitter(NeighbourParticles *particles, const StepRequest *request, double *since);

/* Each fills some columns of one part. */
typedef struct {
    void (*sum)(const NeighbourParticles *particles, int part, Span span);

    /* Extras hold the push. Gives CHANGE, as a shift. */
    void (*shift)(const NeighbourParticles *particles, int part, Span span);
} UnjitterSums;
DECLARE_FOR_EACH_SET(UnjitterSums, unjitter_sums);

#endif

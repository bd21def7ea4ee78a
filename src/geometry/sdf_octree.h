/* How an SDF is stored. */
#ifndef PBMPM_GEOMETRY_SDF_OCTREE_H
#define PBMPM_GEOMETRY_SDF_OCTREE_H

#include <stdint.h>

#include "geometry/sdf.h"
#include "geometry/shape_data.h"
#include "math/quads.h"

enum { TICKS = 4 }; /* in a cell; every sample lies on a whole tick */

typedef union {
    struct {
        float gradient[3], distance;
    };
    Quad all;
} Sample;

/* How a leaf combines the samples at its corners. */
typedef enum {
    FIT_SMOOTH,  /* blends them */
    FIT_HIGHEST, /* the highest of their tangent planes: a thin wall, or a convex edge */
    FIT_LOWEST,  /* the lowest: a narrow gap, or a concave edge */
    FIT_BOUND,   /* beyond the band */
    FIT_COUNT,
} Fit;

/* A cube that is halved along each axis. x varies fastest. */
typedef struct {
    uint32_t samples[27];
    uint32_t octants[8]; /* a Fit, or FIT_COUNT plus the index of a branch */
} Branch;

/* The first branch is the whole cube. */
typedef struct {
    Branch *branches;
    Sample *samples;
    size_t branch_count, sample_count;
    float least_thickness;
} Root;

struct Sdf {
    double min[3], max[3]; /* points are brought into this box */
    int root_level;        /* a root has 2^this ticks to a side */
    int counts[3];
    Root roots[];
};

static inline int sdf_root_count(const Sdf *sdf) {
    return sdf->counts[0] * sdf->counts[1] * sdf->counts[2];
}

/* How far into Branch.samples a corner of the lowest octant is. */
PORTABLE static inline int corner_sample(int corner) {
    return (corner & 1) + 3 * (corner >> 1 & 1) + 9 * (corner >> 2);
}

typedef struct {
    const Sample *samples; /* its root's */
    int32_t corners[8];    /* among them */
    float side;
} Leaf;

/* `place` runs from 0 to 1 across the leaf. */
PORTABLE float leaf_distance(const Leaf *leaf, Fit fit, const float place[3]);

#endif

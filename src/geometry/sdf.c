/* Looking up an SDF. On a processor, a leaf's corners are the SIMD lanes. */
#ifndef __CUDACC__
#define LANES 4
#endif

#include "geometry/sdf_octree.h"
#include "math/lanes.h"

enum { CORNER_SETS = 8 / LANES };

/* Some of a leaf's corners, as a point in it sees them. */
typedef struct {
    real gradient[3], distance;
    real weight; /* trilinear */
    real rise;   /* of the tangent plane, from the corner to the point */
} Corners;

FORMULA void read_corners(const Leaf *leaf, const float place[3], Corners sets[CORNER_SETS]) {
    const float steps[3][8] = {
        {0, 1, 0, 1, 0, 1, 0, 1}, {0, 0, 1, 1, 0, 0, 1, 1}, {0, 0, 0, 0, 1, 1, 1, 1}};
    UNROLLED
    for (int n = 0; n < CORNER_SETS; n++) {
        real fields[4], arm[3];
        quads_gather(&leaf->samples->all, &leaf->corners[n * LANES], fields);
        FOR_AXES(a)
            arm[a] = place[a] - real_load(&steps[a][n * LANES]);
        real_copy(sets[n].gradient, fields, 3);
        sets[n].distance = fields[3];
        sets[n].weight =
            (1.0F - real_abs(arm[0])) * (1.0F - real_abs(arm[1])) * (1.0F - real_abs(arm[2]));
        sets[n].rise = leaf->side * (arm[0] * fields[0] + arm[1] * fields[1] + arm[2] * fields[2]);
    }
}

FORMULA float extreme_plane(const Corners sets[CORNER_SETS], Fit fit) {
    float sign = fit == FIT_HIGHEST ? 1 : -1;
    real highest = splat(-INFINITY);
    UNROLLED
    for (int n = 0; n < CORNER_SETS; n++)
        highest = real_max(highest, sign * (sets[n].distance + sets[n].rise));
    return sign * lane_maximum(highest);
}

/* Blending planes of half the slope is exact for quadratics. And for any surface, distance^2 -
 * |point|^2 is concave, and so is no less than its interpolant. */
FORMULA float fit_distance(const Leaf *leaf, Fit fit, const float place[3]) {
    Corners sets[CORNER_SETS];
    read_corners(leaf, place, sets);
    if (fit == FIT_HIGHEST || fit == FIT_LOWEST) return extreme_plane(sets, fit);
    real terms = splat(0);
    UNROLLED
    for (int n = 0; n < CORNER_SETS; n++)
        terms += sets[n].weight * (fit == FIT_SMOOTH ? sets[n].distance + 0.5F * sets[n].rise
                                                     : sets[n].distance * sets[n].distance);
    float blend = lane_sum(terms);
    if (fit == FIT_SMOOTH) return blend;
    FOR_AXES(a)
        blend -= leaf->side * leaf->side * place[a] * (1 - place[a]);
    return copysignf((float)sqrt(greater(blend, SDF_BAND * SDF_BAND)),
                     leaf->samples[leaf->corners[0]].distance);
}

PORTABLE float leaf_distance(const Leaf *leaf, Fit fit, const float place[3]) {
    return fit_distance(leaf, fit, place);
}

/* A point on its way down the octree. */
typedef struct {
    const Root *root;
    const Branch *branch;
    uint32_t code; /* of the octant that it is in */
    int ticks[3], level, octant;
    float rest[3];  /* of a tick */
    double outside; /* its squared distance from the SDF's box, into which it is brought */
} Descent;

FORMULA void descent_begin(const Sdf *sdf, const double point[3], Descent *descent) {
    int index = 0, stride = 1;
    double beyond[3];
    FOR_AXES(a) {
        double inside = lesser(greater(point[a], sdf->min[a]), sdf->max[a]);
        double along = (inside - sdf->min[a]) * TICKS;
        beyond[a] = point[a] - inside;
        descent->ticks[a] = (int)along;
        descent->rest[a] = (float)(along - descent->ticks[a]);
        index += stride * (descent->ticks[a] >> sdf->root_level);
        stride *= sdf->counts[a];
    }
    descent->outside = vector_dot(beyond, beyond);
    descent->root = &sdf->roots[index];
    descent->level = sdf->root_level;
    descent->code = FIT_COUNT;
}

/* By one level. Returns whether there is another. */
FORMULA bool descend(Descent *descent) {
    int level = --descent->level, octant = 0;
    FOR_AXES(a)
        octant |= (descent->ticks[a] >> level & 1) << a;
    descent->branch = &descent->root->branches[descent->code - FIT_COUNT];
    descent->octant = octant;
    descent->code = descent->branch->octants[octant];
    return descent->code >= FIT_COUNT;
}

FORMULA Fit descent_end(const Descent *descent, Leaf *leaf, float place[3]) {
    const uint32_t *first = descent->branch->samples + corner_sample(descent->octant);
    UNROLLED
    for (int corner = 0; corner < 8; corner++)
        leaf->corners[corner] = (int32_t)first[corner_sample(corner)];
    leaf->samples = descent->root->samples;
    int side = 1 << descent->level;
    leaf->side = (float)side / TICKS;
    FOR_AXES(a)
        place[a] = (descent->rest[a] + (float)(descent->ticks[a] & (side - 1))) * (1 / (float)side);
    return (Fit)descent->code;
}

FORMULA Descent descent_to(const Sdf *sdf, const double point[3]) {
    Descent descent;
    descent_begin(sdf, point, &descent);
    while (descend(&descent)) {
    }
    return descent;
}

/* Where a descent has ended. */
typedef struct {
    Leaf leaf;
    float place[3];
    Fit fit;
} Landing;

FORMULA void land(const Descent *descent, Landing *at) {
    at->fit = descent_end(descent, &at->leaf, at->place);
}

/* The surface is inside the box, so beyond it Pythagoras gives a lower bound. */
FORMULA double distance_found(const Descent *descent, const Landing *at) {
    double distance = fit_distance(&at->leaf, at->fit, at->place), outside = descent->outside;
    return outside > 0 ? copysign(sqrt(distance * distance + outside), distance) : distance;
}

PORTABLE_CALL double sdf_distance(const Sdf *sdf, const double point[3]) {
    Descent descent = descent_to(sdf, point);
    Landing at;
    land(&descent, &at);
    return distance_found(&descent, &at);
}

#ifndef __CUDACC__
/* The points go down together, so that none waits for another's memory or its branches. */
void sdf_distances(const Sdf *sdf, int count, const double (*points)[3], double *distances) {
    Descent descents[MOST_POINTS], *going[MOST_POINTS];
    for (int n = 0; n < count; n++)
        descent_begin(sdf, points[n], going[n] = &descents[n]);
    for (int left = count, kept = 0; left > 0; left = kept, kept = 0)
        for (int n = 0; n < left; n++) {
            going[kept] = going[n];
            kept += descend(going[n]);
        }
    Landing at[MOST_POINTS];
    for (int n = 0; n < count; n++) {
        land(&descents[n], &at[n]);
        UNROLLED
        for (int corner = 0; corner < 8; corner++)
            __builtin_prefetch(&at[n].leaf.samples[at[n].leaf.corners[corner]]);
    }
    for (int n = 0; n < count; n++)
        distances[n] = distance_found(&descents[n], &at[n]);
}
#endif

PORTABLE_CALL void sdf_slope(const Sdf *sdf, const double point[3], double slope[3]) {
    Leaf leaf;
    float place[3];
    Corners sets[CORNER_SETS];
    Descent descent = descent_to(sdf, point);
    Fit fit = descent_end(&descent, &leaf, place);
    read_corners(&leaf, place, sets);
    if (fit == FIT_HIGHEST || fit == FIT_LOWEST) {
        float extreme = extreme_plane(sets, fit);
        UNROLLED
        for (int n = 0; n < CORNER_SETS; n++)
            sets[n].weight = where(sets[n].distance + sets[n].rise == extreme, splat(1));
    }
    FOR_AXES(a) {
        real terms = splat(0);
        UNROLLED
        for (int n = 0; n < CORNER_SETS; n++)
            terms += sets[n].weight * sets[n].gradient[a];
        slope[a] = lane_sum(terms);
    }
}

/* A particle's move in a long step, which may cross several cells, and must not cross a collider.
 * Lengths are in cells. A body's twist is its whole move over the same time. */
#ifndef PBMPM_BOUNDARY_PATH_H
#define PBMPM_BOUNDARY_PATH_H

#include "base/exact_sum.h"
#include "boundary/nearby.h"
#include "boundary/placement.h"
#include "math/lanes.h"
#include "math/tensor.h"

typedef struct {
    float travel[3]; /* if nothing were in the way */
    float duration;  /* of the move, in the velocity's unit of time */
    float mass;
    bool is_solid;
} Trajectory;

/* Where the impulses of collisions go, if they are wanted. */
typedef struct {
    const int *gauge_of_boundary; /* or -1 */
    ExactSum *sums;               /* for each gauge a wrench about node (0, 0, 0), and others */
    size_t stride;
} Impulses;

PORTABLE static inline void impulses_add(ExactSum *sums, const Wrench *wrench) {
    UNROLLED
    for (int n = 0; n < FREEDOMS; n++)
        exact_add(&sums[n], wrench->all[n]);
}

/* Whether a move surely stays within `room` of its node. An SDF may read a little long. */
FORMULA truth path_is_clear(real room, const real offset[3], const real travel[3]) {
    real end[3];
    FOR_AXES(a)
        end[a] = offset[a] + travel[a];
    return (room > 0.0F) &
           (real_max(real_dot(offset, offset), real_dot(end, end)) < 0.81F * room * room);
}

typedef struct {
    int count;
    double starts[MOST_POINTS][3], ends[MOST_POINTS][3];
} Paths;

/* A bit for each that may meet a shape. The others need not be followed. Brings the ends within the
 * closed walls. */
PORTABLE unsigned paths_meeting_shapes(const Domain *domain, const Nearby *nearby, Paths *paths);

/* The same for some lanes. */
FORMULA unsigned lanes_meeting_shapes(const Domain *domain, const Nearby *nearby, unsigned lanes,
                                      const real node[3], const real offset[3],
                                      const real travel[3]) {
    if (!lanes) return 0;
    Paths paths;
    int lane_of_path[LANES];
    paths.count = 0;
    FOR_SET_BITS(lane, lanes) {
        FOR_AXES(a) {
            double start = (double)LANE_OF(node[a], lane) + LANE_OF(offset[a], lane);
            paths.starts[paths.count][a] = start;
            paths.ends[paths.count][a] = start + LANE_OF(travel[a], lane);
        }
        lane_of_path[paths.count++] = lane;
    }
    unsigned met = 0;
    FOR_SET_BITS(n, paths_meeting_shapes(domain, nearby, &paths))
        met |= 1U << lane_of_path[n];
    return met;
}

/* The open nozzle that a particle is in, or NULL. */
PORTABLE const Nozzle *nozzle_around(const Domain *domain, const Nearby *nearby,
                                     const int32_t node[3], const float offset[3]);

/* Changes the offset, which may end at any size and outside the tank, and takes from the velocity
 * what colliders stop. Returns PLACED, or FACE_COUNT + the index of a drain that was on the way. */
PORTABLE int follow_path(const Domain *domain, const Nearby *nearby, const Trajectory *path,
                         const Impulses *impulses, const int32_t node[3], float offset[3],
                         float velocity[3]);

/* The same for a point with no mass, which drains leave alone. */
PORTABLE void slide_point(const Domain *domain, const Nearby *nearby, const float travel[3],
                          const int32_t node[3], float offset[3]);

#endif

/* A particle as the code outside a back end reads it. */
#ifndef PBMPM_SOLVER_VIEW_H
#define PBMPM_SOLVER_VIEW_H

#include <string.h>

#include "boundary/path.h"
#include "materials/particle.h"
#include "math/lanes.h"

/* What the grid of a long step knows of the colliders near a block of 8 x 8 x 8 nodes. */
typedef struct {
    const Nearby *nearby; /* NULL if there are none */
    const float *clearances;
    size_t row_floats; /* from one row of those along x to the next */
    int32_t first_node[3];
} Vicinity;

/* One particle where its back end keeps it: its fields' elements, in order, `stride` bytes apart.
 */
typedef struct {
    int32_t node[3];
    char *elements;
    size_t stride;
    size_t element_count;     /* the rest are zero */
    const Vicinity *vicinity; /* or NULL */
} ParticleView;

enum { PARTICLE_ELEMENTS = offsetof(Particle, node) / 4 };
#define ELEMENT_OF(field) (offsetof(Particle, field) / 4)

static inline ParticleView view_of(const Particle *p) {
    return (ParticleView){
        {p->node[0], p->node[1], p->node[2]}, (char *)p, sizeof(float), PARTICLE_ELEMENTS, NULL};
}

PORTABLE static inline void *view_element(const ParticleView *view, size_t element) {
    return __builtin_assume_aligned(view->elements + element * view->stride, 4);
}

PORTABLE static inline float view_float(const ParticleView *view, size_t element) {
    float value;
    memcpy(&value, view_element(view, element), sizeof value);
    return value;
}

PORTABLE static inline void view_set_float(const ParticleView *view, size_t element, float value) {
    memcpy(view_element(view, element), &value, sizeof value);
}

PORTABLE static inline uint32_t view_integer(const ParticleView *view, size_t element) {
    uint32_t value;
    memcpy(&value, view_element(view, element), sizeof value);
    return value;
}

PORTABLE static inline void view_copy(const ParticleView *view, Particle *particle) {
    *particle = (Particle){.node = {view->node[0], view->node[1], view->node[2]}};
    for (size_t n = 0; n < view->element_count; n++)
        memcpy((char *)particle + 4 * n, view_element(view, n), 4);
}

/* In cells from the tank's lowest corner. */
PORTABLE static inline double view_position(const ParticleView *view, int axis) {
    return view->node[axis] + (double)view_float(view, ELEMENT_OF(offset) + axis);
}

/* How to show a particle at a time, from its velocity d and the change of that in the last step. */
typedef struct {
    float lead; /* in sub-steps, by which its position is ahead of the end of that step */
    float velocity_change; /* the velocity is d + this times the change */
    float back, bend;      /* the position is behind by `back` times d + `bend` times the change */
    float sweep;           /* the furthest that any surface goes back to that time */
} Phase;

/* For `ago` sub-steps before the end of the step, on the parabola of a change that took `span` and
 * ended `lag` before that end. */
static inline Phase phase_of(float ago, float lead, float lag, float span) {
    Phase phase = {lead, fmaxf((lag - ago) / span, -1), lead + ago,
                   ago * fmaxf((lag - ago / 2) / span, -1), 0};
    return phase;
}

FORMULA real velocity_in(const Phase *phase, real d, real previous) {
    return d + phase->velocity_change * (d - previous);
}

FORMULA real retreat_in(const Phase *phase, real d, real previous) {
    return phase->back * d + phase->bend * (d - previous);
}

/* How far a node is from the colliders, all the way back to that time. */
PORTABLE static inline float room_in(const Phase *phase, const Vicinity *vicinity,
                                     const int32_t node[3]) {
    if (!vicinity || !vicinity->nearby) return INFINITY;
    const int32_t *first = vicinity->first_node;
    size_t row = (size_t)(node[1] - first[1]) + 8 * (size_t)(node[2] - first[2]);
    return vicinity->clearances[row * vicinity->row_floats + (size_t)(node[0] - first[0])] -
           phase->sweep;
}

/* Particles at that time, one to a lane. */
typedef struct {
    real node[3], offset[3], velocity[3];
} Glimpse;

FORMULA double glimpsed_position(const Glimpse *glimpse, int axis, int lane) {
    return (double)LANE_OF(glimpse->node[axis], lane) + LANE_OF(glimpse->offset[axis], lane);
}

/* Takes the particle in one lane back along a way that may meet a collider or a wall. */
FORMULA void retrace_lane(const Domain *domain, const Vicinity *vicinity, bool is_clear, int lane,
                          const real start[3], const real back[3], Glimpse *glimpse) {
    int32_t node[3];
    float offset[3], travel[3];
    FOR_AXES(a) {
        node[a] = (int32_t)LANE_OF(glimpse->node[a], lane);
        offset[a] = is_clear ? LANE_OF(glimpse->offset[a], lane) : LANE_OF(start[a], lane);
        travel[a] = LANE_OF(back[a], lane);
    }
    if (!is_clear) slide_point(domain, vicinity->nearby, travel, node, offset);
    FOR_AXES(a) {
        double at = node[a] + (double)offset[a], period = domain->cells[a];
        if (domain_is_periodic(domain, a))
            LANE_OF(glimpse->node[a], lane) -= (float)(period * floor(at / period));
        else if (at < 0 || at > period)
            offset[a] = (float)((at > 0) * period - node[a]);
        LANE_OF(glimpse->offset[a], lane) = offset[a];
    }
}

/* Sets all but the nodes. `room` is as room_in() gives it, and `lanes` are those in use. */
FORMULA void glimpse_find(const Domain *domain, const Phase *phase, const Vicinity *vicinity,
                          real room, truth lanes, const real offset[3], const real d[3],
                          const real previous[3], Glimpse *glimpse) {
    real back[3];
    truth in_tank = lanes;
    FOR_AXES(a) {
        glimpse->velocity[a] = where(lanes, velocity_in(phase, d[a], previous[a]));
        back[a] = where(lanes, -retreat_in(phase, d[a], previous[a]));
        real end = glimpse->offset[a] = offset[a] + back[a];
        in_tank &= (end >= -glimpse->node[a]) & (end <= (float)domain->cells[a] - glimpse->node[a]);
    }
    unsigned blocked = 0;
    if (vicinity && vicinity->nearby)
        blocked =
            lanes_meeting_shapes(domain, vicinity->nearby,
                                 lane_bits(lanes & truth_not(path_is_clear(room, offset, back))),
                                 glimpse->node, offset, back);
    FOR_SET_BITS(lane, blocked | lane_bits(lanes & truth_not(in_tank)))
        retrace_lane(domain, vicinity, !(blocked >> lane & 1), lane, offset, back, glimpse);
}

#if LANES == 1

FORMULA float view_velocity(const ParticleView *view, int axis, const Phase *phase) {
    return velocity_in(phase, view_float(view, ELEMENT_OF(displacement) + axis),
                       view_float(view, ELEMENT_OF(previous_displacement) + axis));
}

FORMULA float view_retreat(const ParticleView *view, int axis, const Phase *phase) {
    return retreat_in(phase, view_float(view, ELEMENT_OF(displacement) + axis),
                      view_float(view, ELEMENT_OF(previous_displacement) + axis));
}

FORMULA Glimpse glimpse_of(const Domain *domain, const ParticleView *view, const Phase *phase) {
    Glimpse glimpse;
    float offset[3], d[3], previous[3];
    FOR_AXES(a) {
        glimpse.node[a] = (float)view->node[a];
        offset[a] = view_float(view, ELEMENT_OF(offset) + a);
        d[a] = view_float(view, ELEMENT_OF(displacement) + a);
        previous[a] = view_float(view, ELEMENT_OF(previous_displacement) + a);
    }
    glimpse_find(domain, phase, view->vicinity, room_in(phase, view->vicinity, view->node), true,
                 offset, d, previous, &glimpse);
    return glimpse;
}

FORMULA void shown_position(const Domain *domain, const ParticleView *view, const Phase *phase,
                            double position[3]) {
    Glimpse glimpse = glimpse_of(domain, view, phase);
    FOR_AXES(a)
        position[a] = glimpsed_position(&glimpse, a, 0);
}

#endif

#endif

/* The end of a particle's move in a short step. Lengths are in cells. */
#ifndef PBMPM_MPM_SHORT_MOVE_H
#define PBMPM_MPM_SHORT_MOVE_H

#include "boundary/node_fields.h"
#include "solver/model.h"
#include "solver/view.h"

/* A sampled SDF can fall faster than a true distance, though never twice as fast. */
PORTABLE static inline double at_least(const Shape *shape, double distance) {
    return shape->data ? distance / 2 : distance;
}

/* How far a particle may be from a point in this step, and surely meet no shape. A result over
 * `enough` may be too large. Gives the nearest collider, if any is near enough. */
PORTABLE static inline double room_at(const Domain *domain, const Nearby *nearby,
                                      const double point[3], double enough,
                                      const PosedCollider **nearest) {
    double room = INFINITY, sweep[3];
    for (size_t n = 0; n < nearby->colliders.count; n++) {
        const PosedCollider *collider = &domain->colliders[selected(nearby->colliders, n)];
        if (!collider->traits.body && !collider_bounds_reach(collider, point, enough)) continue;
        double own = at_least(&collider->shape, collider_distance(collider, &nearby->edits, point));
        if (collider->traits.body) {
            collider_displacement(collider, point, sweep);
            own -= 1.1 * vector_length(sweep);
        }
        if (own < room) room = own, *nearest = collider;
    }
    for (size_t n = 0; n < nearby->drains.count; n++) {
        const Shape *drain = &domain->drains[selected(nearby->drains, n)].shape;
        room = fmin(room, at_least(drain, shape_distance(drain, point)));
    }
    for (size_t n = 0; n < nearby->nozzles.count; n++) {
        const Shape *nozzle = &domain->nozzles[selected(nearby->nozzles, n)].shape;
        room = fmin(room, at_least(nozzle, shape_distance(nozzle, point)) - SHORT_MOVE);
    }
    return room;
}

/* What a collider took from a particle. */
typedef struct {
    int gauge;         /* -1 if there was nothing, or it is not wanted */
    Reaction reaction; /* set only with a gauge */
} Impact;

/* Makes the move again from its start, a piece at a time. A particle in a nozzle has its velocity.
 */
PORTABLE_CALL static int retrace_move(const Model *model, const Nearby *nearby,
                                      const PosedCollider *nearest, const ParticleView *particle,
                                      float offset[3], Impact *impact) {
    const Domain *domain = &model->domain;
    uint32_t material = view_integer(particle, ELEMENT_OF(material));
    float mass = view_float(particle, ELEMENT_OF(volume)) * model->liquids[material].density, d[3];
    Trajectory path = {{0}, 1, mass, model_is_solid(model, material)};
    FOR_AXES(a) {
        d[a] = view_float(particle, ELEMENT_OF(displacement) + a);
        offset[a] -= d[a];
    }
    const Nozzle *nozzle = nozzle_around(domain, nearby, particle->node, offset);
    FOR_AXES(a) {
        if (nozzle && !domain_is_planar(domain, a)) d[a] = nozzle->velocity[a];
        path.travel[a] = d[a];
    }
    for (size_t n = 0; nozzle && n < 9; n++)
        view_set_float(particle, ELEMENT_OF(affine) + n, 0);
    int fate = follow_path(domain, nearby, &path, NULL, particle->node, offset, d);

    double point[3], lost[3];
    FOR_AXES(a) {
        view_set_float(particle, ELEMENT_OF(displacement) + a, d[a]);
        point[a] = particle->node[a] + (double)offset[a] - (nearest ? nearest->shift[a] : 0);
        lost[a] = mass * (path.travel[a] - d[a]);
    }
    if (!nearest || vector_dot(lost, lost) == 0) return fate;
    impact->gauge = model->gauge_of_boundary[nearest->traits.boundary];
    impact->reaction = (Reaction){wrench_at(point, lost), wrench_at(point, lost), mass};
    return fate;
}

/* A short move needs only to end in the open. A longer one needs half its length of room around its
 * middle. */
PORTABLE static inline int meet_shapes(const Model *model, const Nearby *nearby,
                                       const ParticleView *particle, float offset[3],
                                       Impact *impact) {
    float d[3];
    FOR_AXES(a)
        d[a] = view_float(particle, ELEMENT_OF(displacement) + a);
    float square = move_squared(d), back = square < SHORT_MOVE * SHORT_MOVE ? 0 : 0.5F;
    double point[3], needed = back * sqrtf(square);
    FOR_AXES(a)
        point[a] = particle->node[a] + (double)(offset[a] - back * d[a]);
    Nearby everything;
    if (!(square < NEARBY_MOVE * NEARBY_MOVE)) {
        everything = nearby_everything(&model->domain);
        nearby = &everything;
    }
    const PosedCollider *nearest = NULL;
    if (room_at(&model->domain, nearby, point, needed, &nearest) > needed) return PLACED;
    return retrace_move(model, nearby, nearest, particle, offset, impact);
}

/* Takes a particle whose offset has gained its displacement out of the shapes. `nearby` is for its
 * node. Returns PLACED, or FACE_COUNT + the index of a drain that it left by. */
PORTABLE static inline int leave_shapes(const Model *model, const Nearby *nearby,
                                        const ParticleView *particle, Impact *impact) {
    float offset[3];
    FOR_AXES(a)
        offset[a] = view_float(particle, ELEMENT_OF(offset) + a);
    impact->gauge = -1;
    if (!nearby || !model->has_shapes || !(move_squared(offset) < LONGEST_MOVE * LONGEST_MOVE))
        return PLACED;
    int fate = meet_shapes(model, nearby, particle, offset, impact);
    FOR_AXES(a)
        view_set_float(particle, ELEMENT_OF(offset) + a, offset[a]);
    return fate;
}

/* And then on to its nearest node. `nearby` is NULL if the move is known to meet no shape. It may
 * also return DIVERGED, or the open face that it left by. */
PORTABLE static inline int finish_move(const Model *model, const Nearby *nearby,
                                       ParticleView *particle, Impact *impact) {
    int fate = leave_shapes(model, nearby, particle, impact);
    if (fate != PLACED) return fate;
    float offset[3];
    FOR_AXES(a)
        offset[a] = view_float(particle, ELEMENT_OF(offset) + a);
    fate = place_in_tank(&model->domain, particle->node, offset);
    FOR_AXES(a)
        view_set_float(particle, ELEMENT_OF(offset) + a, offset[a]);
    return fate;
}

#endif

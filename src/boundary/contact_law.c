#include "boundary/contact_law.h"

#include "boundary/braking.h"

/* Liquid bears on a face in proportion as it fills the node's open share from the first of these to
 * the second. Until then there is a gap. */
#define DRY_FILL 0.1F
#define WET_FILL 0.4F

/* A solid's node is stopped if it is inside the collider, or within a cell and this full. */
#define PRESSED_FILL 0.9F

/* A node is shared by the two sides of a thin wall if the far side could have this much of its
 * volume. */
#define SHARED_VOLUME 0.02F

/* Laminar drag over the viscosity. It puts the zero of a resolved flow on the surface. */
#define FACE_LAMINAR_DRAG 3.0F

/* The share of a node's excess volume that is shifted down its gradient in a step. */
#define SHIFTING 0.2F
#define MOST_EXCESS 0.5F

/* ---- Once a step ---- */

/* The margins keep rounding from deciding for nodes that are whole cells from a face. */
PORTABLE static HoldKind kind_of_hold(const Contact *contact, const NodeFields *nodes) {
    size_t i = contact->index;
    if (!(nodes->mass[i] > LIGHTEST_NODE)) return HOLD_NONE;
    if (contact->hidden > SHARED_VOLUME * nodes->volume[i]) return HOLD_LOCKED;
    if (node_is_solid(nodes, i)) {
        bool is_pressed = nodes->volume[i] + (1 - contact->open) >= PRESSED_FILL;
        if (contact->distance < (is_pressed ? 0.999F : 0.001F)) return HOLD_STOPPED;
    }
    return nodes->has_liquids && contact->open > 0 ? HOLD_BORNE : HOLD_NONE;
}

/* The skew adds up to nothing along a flat face only if each node counts by its open share. By the
 * particles' own volume it would leave a thrust.
 *
 * The liquid that a face carries with it is the share that the support holds up, here by a fit to a
 * flat face. */
PORTABLE static void find_hold(const BoundaryCondition *condition, const NodeFields *nodes,
                               Contact *contact) {
    size_t i = contact->index;
    HoldKind kind = kind_of_hold(contact, nodes);
    bool is_solid = kind != HOLD_BORNE && node_is_solid(nodes, i);
    Hold *hold = &contact->hold;
    *hold = (Hold){.kind = kind,
                   .sticks = is_solid && condition->sticks,
                   .has_wall_law = !is_solid && condition->has_wall_law,
                   .share = 1};
    if (kind != HOLD_BORNE) return;
    float filled = nodes->volume[i] / contact->open;
    hold->wetness = real_clamp((filled - DRY_FILL) * (1 / (WET_FILL - DRY_FILL)), 0, 1);
    hold->share = hold->wetness * 1.3F * contact->lever / (contact->lever + 0.35F);
    float per_mass = hold->wetness / nodes->mass[i], per_filled = 1 / real_max(filled, 0.5F);
    FOR_AXES(a)
        hold->per_pressure[a] =
            per_mass * (contact->lever * contact->normal[a] + per_filled * contact->skew[a]);
}

/* ---- In each iteration ---- */

PORTABLE static inline void arm_to_node(const PosedCollider *collider, const Contact *contact,
                                        double arm[3]) {
    FOR_AXES(a)
        arm[a] =
            contact->node[a] - collider->shift[a] - collider->traits.body->state.pose.position[a];
}

/* Of a body's material at the node. */
PORTABLE static inline void motion_at_node(const PosedCollider *collider, const Contact *contact,
                                           const Twist *twist, float motion[3]) {
    double arm[3], exact[3];
    arm_to_node(collider, contact, arm);
    twist_at(twist, arm, exact);
    FOR_AXES(a)
        motion[a] = (float)exact[a];
}

/* Returns the node's motion away from the surface, and gives the rest. */
PORTABLE static inline float split_motion(const PosedCollider *collider, const Contact *contact,
                                          const NodeFields *nodes, float sliding[3]) {
    float surface[3] = {0, 0, 0};
    if (collider->traits.body)
        motion_at_node(collider, contact, &collider->traits.body->state.twist, surface);
    FOR_AXES(a)
        sliding[a] = nodes->displacement[a][contact->index] - surface[a];
    float outward = real_dot(sliding, contact->normal);
    FOR_AXES(a)
        sliding[a] -= outward * contact->normal[a];
    return outward;
}

/* What a borne node gains from the pressure on the face. Only `classic` has such nodes, and it adds
 * gravity in the first iteration. */
PORTABLE static inline void find_gain(const Contact *contact, const NodeFields *nodes,
                                      float gain[3]) {
    float pressure = contact->hold.kind == HOLD_BORNE ? nodes->pressure[contact->index] : 0;
    FOR_AXES(a) {
        gain[a] = pressure * contact->hold.per_pressure[a];
        if (nodes->iteration == 0)
            gain[a] += contact->hold.wetness * real_dot(contact->support[a], nodes->gravity);
    }
}

PORTABLE static inline float laminar_drag_on(const Contact *contact, const NodeFields *nodes) {
    return 4 * contact->lever * FACE_LAMINAR_DRAG * node_viscosity_in(nodes, contact->index);
}

PORTABLE static inline float share_dragged_on(const PosedCollider *collider, const Contact *contact,
                                              const NodeFields *nodes, const float sliding[3]) {
    if (!contact->hold.has_wall_law) return contact->hold.sticks;
    float viscosity = node_viscosity_in(nodes, contact->index), area = 4 * contact->lever;
    float turbulent = nodes->iteration > 0 ? 0
                                           : turbulent_drag(real_dot(sliding, sliding), viscosity,
                                                            collider->traits.condition.roughness);
    return share_dragged_by(nodes, laminar_drag_on(contact, nodes), area * turbulent);
}

/* A far face only keeps its own side out. Holding both ways it would brake films on the near one.
 */
PORTABLE static inline bool acts_both_ways(const Contact *contact) {
    const Hold *hold = &contact->hold;
    return hold->sticks || hold->kind == HOLD_BORNE ||
           (hold->kind == HOLD_LOCKED && !contact->is_far);
}

PORTABLE int contact_touches(const Domain *domain, Contact *contact, const NodeFields *nodes,
                             Touch touches[MOST_TOUCHES]) {
    const PosedCollider *collider = &domain->colliders[contact->collider];
    const Body *body = collider->traits.body;
    const Hold *hold = &contact->hold;
    float mass = nodes->own_mass[contact->index], sliding[3], gain[3];
    if (!body_is_free(body) || !(mass > 0)) return 0;
    if (nodes->iteration == 0) find_hold(&collider->traits.condition, nodes, contact);
    if (hold->kind == HOLD_NONE) return 0;
    split_motion(collider, contact, nodes, sliding);
    find_gain(contact, nodes, gain);
    float dragged = share_dragged_on(collider, contact, nodes, sliding);

    double arm[3], motion[3], gained[3], directions[3][3];
    arm_to_node(collider, contact, arm);
    FOR_AXES(a) {
        directions[0][a] = contact->normal[a];
        motion[a] = nodes->displacement[a][contact->index];
        gained[a] = -mass * gain[a];
    }
    int count = dragged > 0 ? MOST_TOUCHES : 1;
    if (count > 1) vector_complete_axes(directions);
    for (int n = 0; n < count; n++)
        touches[n] = (Touch){.push = wrench_at(arm, directions[n]),
                             .mass = mass * (n ? dragged : hold->share),
                             .outward = (float)vector_dot(motion, directions[n]),
                             .body = (uint32_t)(body - domain->bodies),
                             .both_ways = n > 0 || acts_both_ways(contact)};
    if (hold->kind != HOLD_BORNE) return count;
    touches->outward = (float)twist_dot(&touches->push, &body->settled);
    touches->impulse = wrench_at(arm, gained);
    return count;
}

/* The part of a node's approach that is the collider's to stop, when a wall holds the node too. If
 * a slope took the floor's share, it would turn the pressure at its foot into a jet. */
PORTABLE static float beside_wall(const Contact *contact, const NodeFields *nodes, float outward) {
    int axis = contact->wall / 2;
    float inward = contact->wall % 2 ? -1.0F : 1.0F, cosine = inward * contact->normal[axis];
    float off_wall = inward * nodes->displacement[axis][contact->index];
    if (off_wall >= cosine * outward) return outward;
    return (outward - cosine * off_wall) / (1 - cosine * cosine);
}

/* What the node gains along the normal, because it is stopped or the surface has sped up. */
PORTABLE static inline float push_of(const PosedCollider *collider, const Contact *contact,
                                     const NodeFields *nodes, float outward) {
    const Body *body = collider->traits.body;
    if (contact->hold.kind == HOLD_BORNE) {
        if (!body || (nodes->iteration > 0 && !body_is_free(body))) return 0;
        float change[3];
        motion_at_node(collider, contact, &body->change, change);
        return contact->hold.share * real_dot(change, contact->normal);
    }
    if (acts_both_ways(contact)) return -outward;
    return positive_part(contact->wall < 0 ? -outward : -beside_wall(contact, nodes, outward));
}

PORTABLE static inline bool only_bears(const PosedCollider *collider, const Contact *contact,
                                       const NodeFields *nodes) {
    if (contact->hold.kind != HOLD_BORNE || body_is_free(collider->traits.body)) return false;
    if (!contact->hold.has_wall_law) return !(collider->traits.condition.friction > 0);
    return spread_drag(nodes, laminar_drag_on(contact, nodes)) == 0;
}

PORTABLE static inline void take_hold(const Domain *domain, Contact *contact,
                                      const NodeFields *nodes) {
    const PosedCollider *collider = &domain->colliders[contact->collider];
    find_hold(&collider->traits.condition, nodes, contact);
    contact->hold.only_bears = only_bears(collider, contact, nodes);
}

PORTABLE static inline void act_on_node(const Domain *domain, const Contact *contact,
                                        const NodeFields *nodes, Reaction *reaction) {
    const PosedCollider *collider = &domain->colliders[contact->collider];
    const BoundaryCondition *condition = &collider->traits.condition;
    const Hold *hold = &contact->hold;
    size_t i = contact->index;
    float sliding[3], gain[3], lost[3], rubbed = 0;
    float push = push_of(collider, contact, nodes, split_motion(collider, contact, nodes, sliding));
    float dragged = share_dragged_on(collider, contact, nodes, sliding);
    find_gain(contact, nodes, gain);
    if (!hold->has_wall_law && condition->friction > 0) {
        float pressed =
            hold->kind == HOLD_LOCKED ? fabsf(push) : push + real_dot(gain, contact->normal);
        rubbed = share_rubbed(sliding, condition->friction * pressed);
    }
    FOR_AXES(a) {
        lost[a] = (dragged + rubbed) * sliding[a] - push * contact->normal[a] - gain[a];
        nodes->displacement[a][i] -= lost[a];
    }
    if (!reaction) return;
    double point[3], total[3], friction[3];
    FOR_AXES(a) {
        point[a] = contact->node[a] - collider->shift[a];
        total[a] = nodes->own_mass[i] * lost[a];
        friction[a] = nodes->own_mass[i] * rubbed * sliding[a];
    }
    wrench_add_at(&reaction->total, point, total);
    if (rubbed > 0) wrench_add_at(&reaction->late, point, friction);
}

PORTABLE void contact_project(const Domain *domain, Contact *contact, const NodeFields *nodes,
                              Reaction *reaction) {
    if (nodes->iteration == 0) take_hold(domain, contact, nodes);
    if (contact->hold.kind != HOLD_NONE) act_on_node(domain, contact, nodes, reaction);
}

/* The collider's share of a kernel counts as compressed like the liquid. A node that two sides
 * share says nothing of either's volume. */
PORTABLE void contact_finish(const Domain *domain, const Contact *contact,
                             const NodeFields *nodes) {
    const Hold *hold = &contact->hold;
    size_t i = contact->index;
    if (hold->kind == HOLD_BORNE) {
        float sliding[3];
        float outward =
            split_motion(&domain->colliders[contact->collider], contact, nodes, sliding);
        nodes->outflow[i] += 4 * hold->wetness * contact->lever * outward;
    }
    if (!nodes->fill) return;
    float strain = nodes->has_liquids ? nodes->compression[i] : 0, volume = nodes->volume[i];
    if (hold->kind == HOLD_LOCKED) nodes->fill[i] = 1 - strain;
    if (hold->kind != HOLD_BORNE) return;
    nodes->fill[i] = volume + (1 - contact->open) * (1 - strain);
    nodes->excess[i] = SHIFTING * real_clamp(volume * (1 + strain) - contact->open, 0, MOST_EXCESS);
}

/* ---- All the contacts of a box, on a processor ---- */

#ifndef __CUDACC__

/* Each loop has its calls inlined, and a copy of the fields that no store to a node can change.
 * Short loops let a processor overlap the divisions of several contacts. */
__attribute__((flatten)) void contacts_project(const Domain *domain, Contact *contacts,
                                               size_t count, const NodeFields *fields,
                                               const Gauges *gauges) {
    enum { AT_ONCE = 64, AHEAD = 8 };
    const NodeFields nodes = *fields;
    for (size_t first = 0; first < count; first += AT_ONCE) {
        const Contact *holding[AT_ONCE];
        int held = 0;
        for (Contact *contact = &contacts[first];
             contact < contacts + count && contact < contacts + first + AT_ONCE; contact++) {
            __builtin_prefetch((char *)contact + AHEAD * sizeof *contact);
            __builtin_prefetch((char *)&contact->hold + AHEAD * sizeof *contact);
            if (nodes.iteration == 0) take_hold(domain, contact, &nodes);
            holding[held] = contact;
            held += contact->hold.kind != HOLD_NONE;
        }
        for (int n = 0; n < held; n++) {
            const Contact *contact = holding[n];
            Reaction *reaction =
                gauge_for(gauges, domain->colliders[contact->collider].traits.boundary);
            if (nodes.iteration == 0 || !contact->hold.only_bears || reaction) {
                act_on_node(domain, contact, &nodes, reaction);
                continue;
            }
            float gain[3];
            find_gain(contact, &nodes, gain);
            FOR_AXES(a)
                nodes.displacement[a][contact->index] += gain[a];
        }
    }
}

__attribute__((flatten)) void contacts_finish(const Domain *domain, const Contact *contacts,
                                              size_t count, const NodeFields *fields) {
    const NodeFields nodes = *fields;
    for (size_t n = 0; n < count; n++)
        contact_finish(domain, &contacts[n], &nodes);
}

#endif

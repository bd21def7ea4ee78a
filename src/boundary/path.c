#include "boundary/path.h"

/* A piece goes at most this share of a wall's thickness into it, and so not past its middle. */
#define SAFE_DEPTH 0.4
#define LONGEST_PIECE 0.25

/* The rest of a longer path is left out. Only a step that is far too long comes to it. */
enum { MOST_PIECES = 200 };

typedef struct {
    const Domain *domain;
    const Nearby *nearby;
    const Trajectory *path;
    const Impulses *impulses;
    double point[3], travel[3];
    double done, piece; /* shares of the path: so far, and in the last piece */
    double velocity[3];
    double length;   /* of the travel */
    uint64_t missed; /* among the first nearby colliders: those that it cannot meet unless pushed */
} Walk;

PORTABLE const Nozzle *nozzle_around(const Domain *domain, const Nearby *nearby,
                                     const int32_t node[3], const float offset[3]) {
    double point[3];
    FOR_AXES(a)
        point[a] = node[a] + (double)offset[a];
    for (size_t n = 0; n < nearby->nozzles.count; n++) {
        const Nozzle *nozzle = &domain->nozzles[selected(nearby->nozzles, n)];
        if (nozzle->open && shape_distance(&nozzle->shape, point) < 1e-4) return nozzle;
    }
    return NULL;
}

/* The part of a body's turn that is made when `share` of the path is. */
PORTABLE static Rotation turn_so_far(const Body *body, double share) {
    Rotation turn = {1 + share * (body->turn.w - 1), {0, 0, 0}};
    FOR_AXES(a)
        turn.v[a] = share * body->turn.v[a];
    double scale = 1 / sqrt(turn.w * turn.w + vector_dot(turn.v, turn.v));
    turn.w *= scale;
    FOR_AXES(a)
        turn.v[a] *= scale;
    return turn;
}

/* Into a moving collider's frame, which is the place that it had at the start, from where it is
 * after `share` of its move and that part of its turn. */
PORTABLE static inline void carry_back(const PosedCollider *collider, double share, Rotation turn,
                                       double point[3]) {
    const BodyState *state = &collider->traits.body->state;
    double pivot[3];
    FOR_AXES(a) {
        pivot[a] = state->pose.position[a] + collider->shift[a];
        point[a] -= pivot[a] + share * state->twist.linear[a];
    }
    rotation_apply(rotation_inverse(turn), point, point);
    FOR_AXES(a)
        point[a] += pivot[a];
}

/* Where the walker is in a collider's frame. */
PORTABLE static Rotation into_frame(const Walk *walk, const PosedCollider *collider,
                                    double local[3]) {
    const Body *body = collider->traits.body;
    Rotation turn = {1, {0, 0, 0}};
    FOR_AXES(a)
        local[a] = walk->point[a];
    if (!body || walk->done == 0) return turn;
    turn = turn_so_far(body, walk->done);
    carry_back(collider, walk->done, turn, local);
    return turn;
}

/* Coulomb's law, for a motion relative to a surface that has lost `pressed` of its normal part.
 * Gives what friction takes from it. */
PORTABLE static void rub(const double relative[3], const double normal[3], double friction,
                         double pressed, double lost[3]) {
    vector_advance(relative, -vector_dot(relative, normal), normal, lost);
    double sliding = vector_length(lost), most = friction * pressed;
    FOR_AXES(a)
        lost[a] *= sliding > most ? most / sliding : 1;
}

/* An inelastic collision, at the end of a piece that has taken the walker `push` too far. */
PORTABLE static void collide(Walk *walk, const PosedCollider *collider, const double push[3],
                             const double surface_travel[3]) {
    const BoundaryCondition *condition = &collider->traits.condition;
    double friction = walk->path->is_solid      ? condition->sticks ? 1e30 : condition->friction
                      : condition->has_wall_law ? 0
                                                : condition->friction;
    double depth = vector_length(push), normal[3], relative[3], lost[3];
    if (!(depth > 1e-9)) return;
    FOR_AXES(a) {
        normal[a] = push[a] / depth;
        relative[a] = walk->piece * (walk->travel[a] - surface_travel[a]);
    }
    rub(relative, normal, friction, depth, lost);
    FOR_AXES(a) {
        walk->point[a] += push[a] - lost[a];
        relative[a] = walk->velocity[a] - surface_travel[a] / walk->path->duration;
    }
    double approach = -vector_dot(relative, normal), at[3];
    if (approach <= 0) return;
    rub(relative, normal, friction, approach, lost);
    FOR_AXES(a) {
        lost[a] -= approach * normal[a];
        walk->velocity[a] -= lost[a];
        lost[a] *= walk->path->mass;
        at[a] = walk->point[a] - collider->shift[a];
    }
    int gauge = walk->impulses ? walk->impulses->gauge_of_boundary[collider->traits.boundary] : -1;
    if (gauge < 0) return;
    Wrench impulse = wrench_at(at, lost);
    impulses_add(walk->impulses->sums + (size_t)gauge * walk->impulses->stride, &impulse);
}

PORTABLE static double safe_depth(double thickness) {
    return lesser(SAFE_DEPTH * thickness, LONGEST_PIECE);
}

/* The share of the path that is safe at a distance from a shape. An SDF may read a little long. */
PORTABLE static double safe_share(double distance, double thickness, double relative_travel) {
    return (0.9 * greater(distance, 0) + safe_depth(thickness)) / greater(relative_travel, 1e-30);
}

/* Pushes the walker out of the colliders. Returns whether it was in any. Lowers `*safe` to the
 * share of the path that it may go on by, and `*clear` to the share in which it surely meets none.
 */
PORTABLE_CALL static bool leave_colliders(Walk *walk, double *safe, double *clear) {
    bool pushed = false;
    for (size_t n = 0; n < walk->nearby->colliders.count; n++) {
        uint64_t bit = n < 64 ? (uint64_t)1 << n : 0;
        if (walk->missed & bit) continue;
        const PosedCollider *collider =
            &walk->domain->colliders[selected(walk->nearby->colliders, n)];
        double local[3], surface_travel[3] = {0, 0, 0}, relative[3];
        Rotation turn = into_frame(walk, collider, local);
        if (collider->traits.body) collider_displacement(collider, local, surface_travel);
        vector_advance(walk->travel, -1, surface_travel, relative);
        double length = collider->traits.body ? vector_length(relative) : walk->length;
        if (!collider_bounds_reach(collider, local, 1.2 * length)) continue;
        double distance = collider_distance(collider, &walk->nearby->edits, local);
        if (!pushed && !collider->traits.body && 0.9 * distance > (1 - walk->done) * length) {
            walk->missed |= bit;
            continue;
        }
        *safe = lesser(
            *safe,
            safe_share(distance, collider_least_thickness(collider, &walk->nearby->edits), length));
        *clear = lesser(*clear, 0.9 * distance / greater(length, 1e-30));
        double push[3] = {local[0], local[1], local[2]};
        if (distance >= 0 || walk->done == 0 ||
            !collider_expel_at_start(collider, &walk->nearby->edits, distance, push))
            continue;
        vector_advance(push, -1, local, push);
        rotation_apply(turn, push, push);
        FOR_AXES(a) {
            if (domain_is_planar(walk->domain, a)) push[a] = 0;
        }
        collide(walk, collider, push, surface_travel);
        pushed = true;
        walk->missed = 0;
    }
    return pushed;
}

/* Returns the outlet, if the walker is in an open drain. */
PORTABLE static int meet_drains(const Walk *walk, double *safe, double *clear) {
    for (size_t n = 0; n < walk->nearby->drains.count; n++) {
        uint32_t index = selected(walk->nearby->drains, n);
        const DrainZone *drain = &walk->domain->drains[index];
        if (!drain->open) continue;
        double distance = shape_distance(&drain->shape, walk->point);
        if (distance < 0) return FACE_COUNT + (int)index;
        *safe = fmin(*safe, safe_share(distance, THINNEST_WALL, walk->length));
        *clear = 0;
    }
    return PLACED;
}

/* Returns whether the point was beyond one. */
PORTABLE static bool stay_within_walls(const Domain *domain, double point[3]) {
    bool moved = false;
    FOR_AXES(a) {
        int side = point[a] > domain->cells[a];
        if ((side || point[a] < 0) && domain_holds_in(domain, face_of(a, side))) {
            point[a] = side * domain->cells[a];
            moved = true;
        }
    }
    return moved;
}

/* What is still to be tried of some paths, in a collider's frame. */
typedef struct {
    int count, paths[MOST_POINTS];
    double ends[MOST_POINTS][3], lengths[MOST_POINTS];
} Remainders;

/* Sphere tracing, back from the ends. A stride that begins and ends in the open has not been
 * through a wall that is thicker than it is long. */
PORTABLE static unsigned paths_meeting_collider(const PosedCollider *collider, const Edits *edits,
                                                const Paths *paths) {
    Remainders left;
    left.count = 0;
    for (int n = 0; n < paths->count; n++) {
        double *end = left.ends[left.count], travel[3];
        FOR_AXES(a)
            end[a] = paths->ends[n][a];
        if (collider->traits.body) carry_back(collider, 1, collider->traits.body->turn, end);
        vector_between(paths->starts[n], end, travel);
        left.lengths[left.count] = vector_length(travel);
        left.paths[left.count] = n;
        left.count += collider_bounds_reach(collider, end, left.lengths[left.count]);
    }
    if (left.count == 0) return 0;
    double blind = 2 * safe_depth(collider_least_thickness(collider, edits));
    unsigned met = 0;
    for (int kept = 0; left.count > 0; left.count = kept, kept = 0) {
        double distances[MOST_POINTS];
        collider_distances(collider, edits, left.count, (const double(*)[3])left.ends, distances);
        for (int n = 0; n < left.count; n++) {
            double rest = left.lengths[n] - (0.9 * distances[n] + blind);
            bool is_met = !(distances[n] >= 0 && rest < MOST_PIECES * blind);
            met |= (unsigned)is_met << left.paths[n];
            if (is_met || rest <= 0) continue;
            const double *start = paths->starts[left.paths[n]];
            FOR_AXES(a)
                left.ends[kept][a] =
                    start[a] + rest / left.lengths[n] * (left.ends[n][a] - start[a]);
            left.lengths[kept] = rest;
            left.paths[kept++] = left.paths[n];
        }
    }
    return met;
}

PORTABLE static unsigned paths_meeting_zone(const Shape *zone, const Paths *paths) {
    unsigned met = 0;
    for (int n = 0; n < paths->count; n++) {
        double travel[3];
        vector_between(paths->starts[n], paths->ends[n], travel);
        met |= (unsigned)(0.9 * shape_distance(zone, paths->ends[n]) < vector_length(travel) + 1e-3)
               << n;
    }
    return met;
}

PORTABLE_CALL unsigned paths_meeting_shapes(const Domain *domain, const Nearby *nearby,
                                            Paths *paths) {
    unsigned met = 0;
    for (int n = 0; n < paths->count; n++)
        stay_within_walls(domain, paths->ends[n]);
    for (size_t n = 0; n < nearby->colliders.count; n++)
        met |= paths_meeting_collider(&domain->colliders[selected(nearby->colliders, n)],
                                      &nearby->edits, paths);
    for (size_t n = 0; n < nearby->drains.count; n++)
        met |= paths_meeting_zone(&domain->drains[selected(nearby->drains, n)].shape, paths);
    for (size_t n = 0; n < nearby->nozzles.count; n++)
        met |= paths_meeting_zone(&domain->nozzles[selected(nearby->nozzles, n)].shape, paths);
    return met;
}

PORTABLE int follow_path(const Domain *domain, const Nearby *nearby, const Trajectory *path,
                         const Impulses *impulses, const int32_t node[3], float offset[3],
                         float velocity[3]) {
    Walk walk = {domain, nearby, path, impulses, {0}, {0}, 0, 0, {0}, 0, 0};
    FOR_AXES(a) {
        walk.point[a] = node[a] + (double)offset[a];
        walk.travel[a] = path->travel[a];
        walk.velocity[a] = velocity[a];
    }
    walk.length = vector_length(walk.travel);
    for (int pieces = 0; pieces < MOST_PIECES; pieces++) {
        double left = 1 - walk.done, safe = left, clear = 2;
        /* Out of one collider may be into another, or into a wall. */
        if (leave_colliders(&walk, &safe, &clear) &&
            (stay_within_walls(domain, walk.point) || nearby->colliders.count > 1))
            leave_colliders(&walk, &safe, &clear);
        int fate = meet_drains(&walk, &safe, &clear);
        if (fate != PLACED) return fate;
        if (left == 0) break;
        walk.piece = safe;
        walk.done = safe < left ? walk.done + safe : 1;
        vector_advance(walk.point, safe, walk.travel, walk.point);
        stay_within_walls(domain, walk.point);
        if (clear >= left && safe == left) break;
    }
    FOR_AXES(a) {
        offset[a] = (float)(walk.point[a] - node[a]);
        velocity[a] = (float)walk.velocity[a];
    }
    return PLACED;
}

PORTABLE void slide_point(const Domain *domain, const Nearby *nearby, const float travel[3],
                          const int32_t node[3], float offset[3]) {
    Nearby colliders = *nearby;
    const Trajectory path = {{travel[0], travel[1], travel[2]}, 1, 0, false};
    float velocity[3] = {0, 0, 0};
    colliders.drains.count = 0;
    follow_path(domain, &colliders, &path, NULL, node, offset, velocity);
}

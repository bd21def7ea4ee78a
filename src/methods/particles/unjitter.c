#include "methods/particles/unjitter.h"

/* Enough for a jitter of 1. */
enum { PASSES = 60 };

/* The push for unit excess density, over the square of the radius. Twice this overshoots. */
static const float STIFFNESS = 0.15F;

static const UnjitterSums *sums_of(const NeighbourParticles *particles) {
    return FOR_LANES(unjitter_sums, particles->neighbours.lanes);
}

/* A hydrostatic spawn keeps the compression that its strain states. */
static void find_pushes(void *user, int part, Span span) {
    const NeighbourParticles *particles = user;
    float *sum = COLUMN(UNJITTER_SUM), *push = COLUMN(UNJITTER_PUSH);
    sums_of(particles)->sum(particles, part, span);
    for (size_t n = 0; n < particles->near[part].count; n++) {
        const NearBoundary *boundary = &particles->near[part].items[n];
        sum[boundary->particle] += boundary_sum(&particles->kernel, boundary, 0).share;
    }
    const float *strain = STORE_FLOATS(&particles->store, strain, 0);
    float stiffness = STIFFNESS * particles->kernel.radius * particles->kernel.radius;
    for (size_t i = span.first; i < span.end; i++)
        push[i] = stiffness *
                  positive_part(sum[i] - particles->kernel.rest + strain[i] / (1 + strain[i]));
}

/* A collider pushes as in a step, and no particle goes over half of the way to it. */
static void meet_colliders(const NeighbourParticles *particles, const NearBoundaries *near) {
    float *const *shift = COLUMN_VECTOR(CHANGE);
    for (size_t n = 0; n < near->count; n++) {
        const NearBoundary *boundary = &near->items[n];
        size_t i = boundary->particle;
        float outward = 0;
        FOR_AXES(a)
            outward += shift[a][i] * boundary->contact.normal[a];
        float push = real_max(COLUMN(UNJITTER_PUSH)[i] *
                                  boundary_sum(&particles->kernel, boundary, 0).falloff,
                              -outward - positive_part(boundary->distance) / 2);
        FOR_AXES(a)
            shift[a][i] += push * boundary->contact.normal[a];
    }
}

/* No particle leaves the tank, even by an open wall. */
static void shift_along(const NeighbourParticles *particles, Span span, int axis) {
    const Domain *domain = &particles->store.model->domain;
    float *offsets = STORE_FLOATS(&particles->store, offset, axis);
    int32_t *nodes = store_nodes(&particles->store, axis);
    float most = particles->spacing / 4;
    float gap = domain->walls[face_of(axis, 0)] == WALL_PERIODIC ? -INFINITY
                                                                 : particles_wall_gap(particles);
    for (size_t i = span.first; i < span.end; i++) {
        float low = real_min(gap - (float)nodes[i], offsets[i]);
        float high = real_max((float)(domain->cells[axis] - nodes[i]) - gap, offsets[i]);
        float offset =
            real_clamp(offsets[i] + real_clamp(COLUMN(CHANGE + axis)[i], -most, most), low, high);
        int32_t jump = (offset > 0.5F) - (offset < -0.5F);
        offsets[i] = offset - (float)jump;
        nodes[i] = domain_wrap(domain, axis, nodes[i] + jump);
    }
}

static void shift(void *user, int part, Span span) {
    NeighbourParticles *particles = user;
    sums_of(particles)->shift(particles, part, span);
    meet_colliders(particles, &particles->near[part]);
    FOR_AXES(a) {
        if (!domain_is_planar(&particles->store.model->domain, a)) shift_along(particles, span, a);
    }
    store_bound(&particles->store, span);
}

static bool has_jitter(const Scene *scene) {
    for (size_t n = 0; n < scene->spawn_count; n++)
        if (scene->spawns[n].jitter > 0) return true;
    return false;
}

bool particles_unjitter(NeighbourParticles *particles, const StepRequest *request, double *since) {
    ParticleStore *store = &particles->store;
    if (request->time > 0 || !has_jitter(store->model->scene)) return true;
    for (int pass = 0; pass < PASSES; pass++) {
        if (!neighbours_sort(&particles->neighbours, store, STORE_VECTOR(store, offset)) ||
            !particles_find_neighbours(particles, STORE_VECTOR(store, offset), since,
                                       request->seconds))
            return false;
        store_for_parts(store, find_pushes, particles);
        neighbours_pack(&particles->neighbours, store, particles->extras, COLUMN_VECTOR(CHANGE),
                        IMAGE_COPIED, COLUMN(UNJITTER_PUSH));
        store_for_parts(store, shift, particles);
    }
    return true;
}

#include "methods/sph/solver.h"

#include "base/clock.h"
#include "methods/particles/unjitter.h"

/* Integrated, the density drifts from the particles' true packing. It is drawn back to the sum of
 * V W by this share of the way in the time that sound takes to cross the kernel. */
static const float DRIFT_CORRECTION = 0.2F;

/* Beyond this excess the pressure rises linearly, so that no impact outruns the step. */
static const float TAIT_LIMIT = 0.05F;

static const SphSums *sums_of(const Sph *sph) {
    return FOR_LANES(sph_sums, sph->particles.neighbours.lanes);
}

/* ---- Tait's pressure, from an integrated density ---- */

/* p / (rho0 c^2) = ((rho / rho0)^7 - 1) / 7 (Monaghan 1994), clamped at 0. */
static inline float tait(float excess) {
    float x = real_clamp(excess, 0, TAIT_LIMIT);
    return x * (1 + x * (3 + x * (5 + x * (5 + x * (3 + x * (1 + x / 7)))))) +
           positive_part(excess - TAIT_LIMIT);
}

/* The last step's pressure, and its gradient rho0 (g - dv / dt) by the momentum equation. */
static void recall_pressure(void *user, int part, Span span) {
    (void)part;
    const Sph *sph = user;
    const NeighbourParticles *particles = &sph->particles;
    const float *density = COLUMN(DENSITY);
    const float *impulse = STORE_FLOATS(&particles->store, pressure_impulse, 0);
    float *pressure = COLUMN(SPH_PRESSURE);
    for (size_t i = span.first; i < span.end; i++)
        pressure[i] = density[i] * impulse[i] / 4;
    FOR_AXES(a) {
        const float *now = STORE_FLOATS(&particles->store, displacement, a);
        const float *before = STORE_FLOATS(&particles->store, previous_displacement, a);
        float *slope = COLUMN(SPH_GRADIENT + a), gravity = sph->gravity[a];
        for (size_t i = span.first; i < span.end; i++)
            slope[i] = density[i] * (gravity - (now[i] - before[i]));
    }
}

static void tait_pressure(void *user, int part, Span span) {
    const Sph *sph = user;
    const NeighbourParticles *particles = &sph->particles;
    float *sum = COLUMN(SPH_SUM), *change = COLUMN(SPH_SECOND_SUM);
    sums_of(sph)->continuity(sph, part, span);
    for (size_t n = 0; n < particles->near[part].count; n++) {
        const NearBoundary *boundary = &particles->near[part].items[n];
        BoundarySum of_boundary = boundary_sum(&particles->kernel, boundary, 0);
        sum[boundary->particle] += of_boundary.share;
        change[boundary->particle] -= of_boundary.falloff * separation_speed(particles, boundary);
    }
    const float *strain = STORE_FLOATS(&particles->store, strain, 0);
    const float *density = COLUMN(DENSITY), *c = COLUMN(SOUND_SPEED);
    float *excess = COLUMN(SPH_EXCESS), *pressure = COLUMN(SPH_PRESSURE);
    float *pair_pressure = COLUMN(SPH_PAIR_PRESSURE);
    float pull = DRIFT_CORRECTION * particles->kernel.inverse_radius, rest = particles->kernel.rest;
    for (size_t i = span.first; i < span.end; i++) {
        float integrated = change[i] - strain[i] / (1 + strain[i]);
        excess[i] = integrated + pull * c[i] * (sum[i] - rest - integrated);
        float ratio = 1 + positive_part(excess[i]);
        pressure[i] = density[i] * c[i] * c[i] * tait(excess[i]);
        pair_pressure[i] = pressure[i] / (ratio * ratio);
    }
    particles_store_pressure(particles, span, pressure, excess);
}

static void find_tait_pressure(Sph *sph) {
    NeighbourParticles *particles = &sph->particles;
    const ParticleStore *store = &particles->store;
    store_for_parts(store, recall_pressure, sph);
    neighbours_pack(&particles->neighbours, store, particles->motions,
                    STORE_VECTOR(store, displacement), IMAGE_MIRRORED, COLUMN(SPH_PRESSURE));
    neighbours_pack(&particles->neighbours, store, particles->extras, COLUMN_VECTOR(SPH_GRADIENT),
                    IMAGE_MIRRORED, COLUMN(INVERSE_DENSITY));
    store_for_parts(store, tait_pressure, sph);
}

/* ---- The double density of Clavet, Beaudoin and Poulin 2005 ---- */

/* Both pressures count from rest and are clamped at 0. The paper's suction is a surface tension in
 * proportion to the stiffness, which at these sound speeds would ball up a whole tank. */
static void double_pressure(void *user, int part, Span span) {
    const Sph *sph = user;
    const NeighbourParticles *particles = &sph->particles;
    float *sum = COLUMN(SPH_SUM), *near_sum = COLUMN(SPH_SECOND_SUM);
    sums_of(sph)->double_density(sph, part, span);
    for (size_t n = 0; n < particles->near[part].count; n++) {
        const NearBoundary *boundary = &particles->near[part].items[n];
        sum[boundary->particle] += boundary_sum(&sph->square, boundary, 0).share;
        near_sum[boundary->particle] += boundary_sum(&sph->cube, boundary, 0).share;
    }
    const float *density = COLUMN(DENSITY), *c = COLUMN(SOUND_SPEED);
    float *excess = COLUMN(SPH_EXCESS), *pressure = COLUMN(SPH_PRESSURE);
    float *pair_pressure = COLUMN(SPH_PAIR_PRESSURE), *near = COLUMN(SPH_NEAR_PRESSURE);
    float near_share = (float)sph->settings.near_pressure;
    for (size_t i = span.first; i < span.end; i++) {
        float stiffness = density[i] * c[i] * c[i];
        excess[i] = sum[i] - sph->square.rest;
        pair_pressure[i] = (1 - near_share) * stiffness * positive_part(excess[i]);
        near[i] = near_share * stiffness * positive_part(near_sum[i] - sph->cube.rest);
        pressure[i] = pair_pressure[i] + near[i];
    }
    particles_store_pressure(particles, span, pressure, excess);
}

static void find_double_pressure(Sph *sph) {
    NeighbourParticles *particles = &sph->particles;
    store_for_parts(&particles->store, double_pressure, sph);
    neighbours_pack(&particles->neighbours, &particles->store, particles->extras,
                    COLUMN_VECTOR(SPH_PRESSURE), IMAGE_COPIED, COLUMN(SPH_NEAR_PRESSURE));
}

/* ---- The step ---- */

static float push_from(const Sph *sph, const NearBoundary *boundary) {
    const NeighbourParticles *particles = &sph->particles;
    size_t i = boundary->particle;
    bool single = sph->settings.pressure == SPH_TAIT;
    float force = COLUMN(SPH_PAIR_PRESSURE)[i] *
                  boundary_sum(single ? &particles->kernel : &sph->square, boundary, 0).falloff;
    if (!single)
        force += COLUMN(SPH_NEAR_PRESSURE)[i] * boundary_sum(&sph->cube, boundary, 0).falloff;
    return force * COLUMN(INVERSE_DENSITY)[i];
}

static void accelerate(void *user, int part, Span span) {
    const Sph *sph = user;
    const NeighbourParticles *particles = &sph->particles;
    sums_of(sph)->forces[sph->settings.pressure](sph, part, span);
    particles_add_gravity(particles, span, sph->gravity);
    particles_apply_change(particles, part, span);
    for (size_t n = 0; n < particles->near[part].count; n++) {
        const NearBoundary *boundary = &particles->near[part].items[n];
        particles_push_off(particles, part, boundary, push_from(sph, boundary));
    }
    particles_drag(particles, part, span);
}

static StepOutcome step(void *solver, const StepRequest *request) {
    Sph *sph = solver;
    NeighbourParticles *particles = &sph->particles;
    ParticleStore *store = &particles->store;
    Neighbours *neighbours = &particles->neighbours;
    double since = clock_seconds(), *seconds = request->seconds;
    sph->gravity = request->gravity;

    if (!particles_reserve(particles) || !particles_unjitter(particles, request, &since) ||
        !neighbours_sort(neighbours, store, STORE_VECTOR(store, offset)))
        return STEP_OUT_OF_MEMORY;
    clock_lap(&since, &seconds[STAGE_SORT]);
    if (!particles_find_neighbours(particles, STORE_VECTOR(store, offset), &since, seconds))
        return STEP_OUT_OF_MEMORY;

    (sph->settings.pressure == SPH_TAIT ? find_tait_pressure : find_double_pressure)(sph);
    clock_lap(&since, &seconds[STAGE_DENSITY]);

    neighbours_pack(neighbours, store, particles->motions, STORE_VECTOR(store, displacement),
                    IMAGE_MIRRORED, COLUMN(SPH_PAIR_PRESSURE));
    store_for_parts(store, accelerate, sph);
    clock_lap(&since, &seconds[STAGE_FORCES]);

    StepOutcome outcome =
        particles_move(store, &(Move){.wall_gap = particles_wall_gap(particles)}, request);
    clock_lap(&since, &seconds[STAGE_INTEGRATE]);
    return outcome;
}

static bool forecast(const Scene *scene, const Workload *work, int threads, const pbmpm_log *log,
                     BackendForecast *out) {
    return particles_forecast(scene, work, scene->solver.sph.kernel_radius, 2, threads, log, out);
}

static void *create(const Model *model, int threads) {
    const SphSettings *settings = &model->scene->solver.sph;
    Sph *sph = particles_create(sizeof *sph, model, threads, settings->kernel_radius, SPH_COLUMNS);
    if (!sph) return NULL;
    sph->settings = *settings;
    sph->square =
        smoothing_make(KERNEL_SQUARE, sph->particles.kernel.radius, sph->particles.spacing);
    sph->cube = smoothing_make(KERNEL_CUBE, sph->particles.kernel.radius, sph->particles.spacing);
    return sph;
}

const Backend sph_backend = {STORE_BACKEND, .forecast = forecast, .create = create,
                             .destroy = particles_destroy, .step = step};

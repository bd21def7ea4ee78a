/* Positions are never predicted in place. The iterations work on the displacement, which is the
 * predicted position less the present one, and so is the new velocity too. */
#include "methods/pbf/solver.h"

#include "base/clock.h"
#include "methods/particles/unjitter.h"

/* The artificial pressure has its stated strength at this share of the radius. */
static const float ARTIFICIAL_PRESSURE_AT = 0.2F;

static const PbfSums *sums_of(const Pbf *pbf) {
    return FOR_LANES(pbf_sums, pbf->particles.neighbours.lanes);
}

/* Predicts the offsets, clamped at the walls so that none changes places with its image. */
static void look_ahead(void *user, int part, Span span) {
    (void)part;
    const NeighbourParticles *particles = user;
    const Domain *domain = &particles->store.model->domain;
    FOR_AXES(a) {
        const float *offset = STORE_FLOATS(&particles->store, offset, a);
        const float *displacement = STORE_FLOATS(&particles->store, displacement, a);
        const int32_t *node = store_nodes(&particles->store, a), width = domain->cells[a];
        float *ahead = COLUMN(PBF_AHEAD + a);
        float low_gap =
            domain_is_closed(domain, face_of(a, 0)) ? particles_wall_gap(particles) : -INFINITY;
        float high_gap =
            domain_is_closed(domain, face_of(a, 1)) ? particles_wall_gap(particles) : -INFINITY;
        float moves = domain_is_planar(domain, a) ? 0 : 1;
        for (size_t i = span.first; i < span.end; i++) {
            float low = real_min(low_gap - (float)node[i], offset[i]);
            float high = real_max((float)(width - node[i]) - high_gap, offset[i]);
            ahead[i] = real_clamp(real_clamp(offset[i] + moves * displacement[i], low, high),
                                  -MAX_LEAD, MAX_LEAD);
        }
    }
}

static void predict(void *user, int part, Span span) {
    Pbf *pbf = user;
    NeighbourParticles *particles = &pbf->particles;
    particles_add_gravity(particles, span, pbf->request->gravity);
    look_ahead(particles, part, span);
    memset(&COLUMN(PBF_PRESSURE)[span.first], 0, (span.end - span.first) * sizeof(float));
}

/* -lambda = C / (sum |grad C|^2 + epsilon), clamped at 0. */
static void find_multipliers(void *user, int part, Span span) {
    const Pbf *pbf = user;
    const NeighbourParticles *particles = &pbf->particles;
    float *sum = COLUMN(PBF_SUM), *const *gradient = COLUMN_VECTOR(PBF_GRADIENT);
    sums_of(pbf)->constraint(pbf, part, span);
    for (size_t n = 0; n < particles->near[part].count; n++) {
        const NearBoundary *boundary = &particles->near[part].items[n];
        BoundarySum of_boundary =
            boundary_sum(&particles->kernel, boundary, separation_speed(particles, boundary));
        sum[boundary->particle] += of_boundary.share;
        FOR_AXES(a)
            gradient[a][boundary->particle] -= of_boundary.falloff * boundary->contact.normal[a];
    }
    const float *denominator = COLUMN(PBF_DENOMINATOR), *inverse_density = COLUMN(INVERSE_DENSITY);
    const float *x = gradient[0], *y = gradient[1], *z = gradient[2];
    float *multiplier = COLUMN(PBF_MULTIPLIER), *pressure = COLUMN(PBF_PRESSURE);
    float rest = particles->kernel.rest, softening = pbf->softening;
#pragma omp simd
    for (size_t i = span.first; i < span.end; i++) {
        float own_term = x[i] * x[i] + y[i] * y[i] + z[i] * z[i];
        sum[i] -= rest;
        multiplier[i] =
            positive_part(sum[i]) / (denominator[i] + inverse_density[i] * (own_term + softening));
        pressure[i] += multiplier[i];
    }
}

static void correct(void *user, int part, Span span) {
    Pbf *pbf = user;
    NeighbourParticles *particles = &pbf->particles;
    sums_of(pbf)->correction(pbf, part, span);
    for (size_t n = 0; n < particles->near[part].count; n++) {
        const NearBoundary *boundary = &particles->near[part].items[n];
        size_t i = boundary->particle;
        float falloff =
            boundary_sum(&particles->kernel, boundary, separation_speed(particles, boundary))
                .falloff;
        particles_push_off(particles, part, boundary,
                           falloff * COLUMN(PBF_MULTIPLIER)[i] * COLUMN(INVERSE_DENSITY)[i]);
    }
    particles_apply_change(particles, part, span);
    look_ahead(particles, part, span);
}

static void iterate(Pbf *pbf) {
    NeighbourParticles *particles = &pbf->particles;
    store_for_parts(&particles->store, find_multipliers, pbf);
    neighbours_pack(&particles->neighbours, &particles->store, particles->extras,
                    COLUMN_VECTOR(PBF_GRADIENT), IMAGE_COPIED, COLUMN(PBF_MULTIPLIER));
    store_for_parts(&particles->store, correct, pbf);
    neighbours_place(&particles->neighbours, &particles->store, COLUMN_VECTOR(PBF_AHEAD));
}

static void find_vorticity(void *user, int part, Span span) {
    sums_of(user)->vorticity(user, part, span);
}

/* The particles still go where the iterations put them, so that much is kept as their travel. */
static void smooth(void *user, int part, Span span) {
    const Pbf *pbf = user;
    const NeighbourParticles *particles = &pbf->particles;
    sums_of(pbf)->smoothing(pbf, part, span);
    FOR_AXES(a)
        memcpy(&COLUMN(PBF_AHEAD + a)[span.first],
               &STORE_FLOATS(&particles->store, displacement, a)[span.first],
               (span.end - span.first) * sizeof(float));
    particles_apply_change(particles, part, span);
    particles_drag(particles, part, span);
    const Scene *scene = particles->store.model->scene;
    /* The iterations part emitted particles in one step. As a velocity that would scatter a jet. */
    for (size_t e = 0; e < scene->emitter_count; e++)
        particles_hold_inflow(&particles->store, span, &scene->emitters[e], pbf->request->time);
    particles_store_pressure(particles, span, COLUMN(PBF_PRESSURE), COLUMN(PBF_SUM));
}

static void pack_motions(const NeighbourParticles *particles) {
    neighbours_pack(&particles->neighbours, &particles->store, particles->motions,
                    STORE_VECTOR(&particles->store, displacement), IMAGE_MIRRORED,
                    COLUMN(PBF_SPIN));
}

static StepOutcome step(void *solver, const StepRequest *request) {
    Pbf *pbf = solver;
    NeighbourParticles *particles = &pbf->particles;
    ParticleStore *store = &particles->store;
    double since = clock_seconds(), *seconds = request->seconds;
    pbf->request = request;

    if (!particles_reserve(particles) || !particles_unjitter(particles, request, &since))
        return STEP_OUT_OF_MEMORY;
    float *const *ahead = COLUMN_VECTOR(PBF_AHEAD);
    store_for_parts(store, predict, pbf);
    if (!neighbours_sort(&particles->neighbours, store, ahead)) return STEP_OUT_OF_MEMORY;
    store_for_parts(store, look_ahead, particles);
    clock_lap(&since, &seconds[STAGE_SORT]);
    if (!particles_find_neighbours(particles, ahead, &since, seconds)) return STEP_OUT_OF_MEMORY;

    for (int iteration = 0; iteration < pbf->settings.iterations; iteration++)
        iterate(pbf);
    clock_lap(&since, &seconds[STAGE_DENSITY]);

    if (pbf->settings.vorticity_confinement > 0) {
        pack_motions(particles);
        store_for_parts(store, find_vorticity, pbf);
    }
    pack_motions(particles);
    store_for_parts(store, smooth, pbf);
    clock_lap(&since, &seconds[STAGE_FORCES]);

    Move move = {{ahead[0], ahead[1], ahead[2]}, particles_wall_gap(particles)};
    StepOutcome outcome = particles_move(store, &move, request);
    clock_lap(&since, &seconds[STAGE_INTEGRATE]);
    return outcome;
}

static bool forecast(const Scene *scene, const Workload *work, int threads, const pbmpm_log *log,
                     BackendForecast *out) {
    const PbfSettings *settings = &scene->solver.pbf;
    return particles_forecast(scene, work, settings->kernel_radius, 2 * settings->iterations + 2,
                              threads, log, out);
}

/* The artificial pressure and the confinement are true forces, scaled by gravity. Given for each
 * iteration, as in the paper, the first would make the liquid elastic at a high rate. */
static void scale_by_gravity(Pbf *pbf, const Scene *scene) {
    double rate = scene->solver.rate;
    double gravity = scene_typical_gravity(scene) / (scene->grid.cell_size * rate * rate);
    double head = gravity * pbf->particles.spacing;
    pbf->repulsion = (float)(pbf->settings.artificial_pressure * head / pbf->settings.iterations /
                             pow(kernel_value(KERNEL_WENDLAND, ARTIFICIAL_PRESSURE_AT), 4));
    pbf->confinement = (float)(pbf->settings.vorticity_confinement * sqrt(head));
}

static void *create(const Model *model, int threads) {
    const PbfSettings *settings = &model->scene->solver.pbf;
    Pbf *pbf = particles_create(sizeof *pbf, model, threads, settings->kernel_radius, PBF_COLUMNS);
    if (!pbf) return NULL;
    const Smoothing *kernel = &pbf->particles.kernel;
    pbf->settings = *settings;
    pbf->softening = (float)PBF_SOFTENING / (kernel->radius * kernel->radius);
    scale_by_gravity(pbf, model->scene);
    return pbf;
}

const Backend pbf_backend = {STORE_BACKEND, .forecast = forecast, .create = create,
                             .destroy = particles_destroy, .step = step};

#include "sim/probes.h"

#include <math.h>
#include <stdlib.h>

#include "sim/elevation.h"
#include "sim/parts.h"
#include "sim/state.h"

/* ---- Probes that weigh the particles around a point with the quadratic kernel ---- */

/* Pressure is averaged over at least this volume, in cells, so that a passing drop reads low. It is
 * half a particle at eight to a cell. */
static const float LEAST_WETTED_VOLUME = 1.0F / 16;

/* The kernel is along the axes from `first` to before query.kernel.axes. */
static Answer sample_along(const Sim *sim, const double centre[3], int first, Query query) {
    const Domain *domain = &sim->model.domain;
    query.model = &sim->model;
    query.phase = sim_phase(sim, pbmpm_sim_time(sim));
    ProbeKernel *kernel = &query.kernel;
    NodeBox images = {0}, region = {.max = {domain->cells[0], domain->cells[1], domain->cells[2]}};
    int axes = kernel->axes;
    for (int a = first; a < axes; a++) {
        bool low = centre[a] < 2;
        bool high = centre[a] > domain->cells[a] - 2;
        bool periodic = domain_is_periodic(domain, a);
        kernel->mirrored[a] = !periodic && (low || high);
        images.min[a] = -(periodic && high);
        images.max[a] = periodic && low;
    }
    Answer answer = {0};
    int32_t periods[3] = {images.min[0], images.min[1], images.min[2]};
    do {
        for (int a = first; a < axes; a++) {
            double image = centre[a] + (double)periods[a] * domain->cells[a];
            kernel->node[a] = (int32_t)round(image);
            kernel->offset[a] = (float)(image - kernel->node[a]);
            region.min[a] = (int32_t)floor(image) - 1;
            region.max[a] = (int32_t)ceil(image) + 1;
        }
        sim_ask(sim, &region, &query, &answer);
    } while (node_box_next(&images, periods));
    return answer;
}

static Answer sample(const Sim *sim, const double centre[3], int axes, QueryKind kind) {
    return sample_along(sim, centre, 0, (Query){.kind = kind, .kernel = {.axes = axes}});
}

/* Particles come and go half a step ahead of the time that is read. So beside a wall that lets them
 * through there are too many or too few, and amounts are read this far from it. */
static const double OPEN_WALL_MARGIN = 2;

static void place_clear_of_open_walls(const Sim *sim, const Probe *probe, double point[3]) {
    const Domain *domain = &sim->model.domain;
    point_in_cells(&sim->scene->grid, probe->position, point);
    FOR_AXES(a) {
        if (domain_is_periodic(domain, a)) continue;
        double margin = fmin(OPEN_WALL_MARGIN, domain->cells[a] / 2.0);
        if (!domain_holds_in(domain, face_of(a, 0))) point[a] = fmax(point[a], margin);
        if (!domain_holds_in(domain, face_of(a, 1)))
            point[a] = fmin(point[a], domain->cells[a] - margin);
    }
}

static void read_height(const Sim *sim, const Probe *probe, double *reading) {
    double centre[3];
    place_clear_of_open_walls(sim, probe, centre);
    *reading = sim->model.units.length * sample(sim, centre, 2, QUERY_FILL).volume;
}

static void read_elevation(const Sim *sim, const Probe *probe, double *reading) {
    double centre[3];
    place_clear_of_open_walls(sim, probe, centre);
    Answer column = sample(sim, centre, 2, QUERY_FILL);
    double height = surface_elevation(sim->bodies, centre, column.volume + column.sums[0]);
    *reading = sim->model.origin[2] + sim->model.units.length * height;
}

static void read_flow(const Sim *sim, const Probe *probe, double *reading) {
    int axis = probe->face / 2;
    double centre[3], h = sim->model.units.length;
    point_in_cells(&sim->scene->grid, probe->position, centre);
    Query query = {.kind = QUERY_FLOW,
                   .kernel = {.axes = axis + 1},
                   .heading = {axis, probe->face % 2 ? 1 : -1}};
    FOR_AXES(a) {
        double half = probe->size[a] > 0 ? probe->size[a] / (2 * h) : INFINITY;
        query.section[0][a] = centre[a] - half;
        query.section[1][a] = centre[a] + half;
    }
    place_clear_of_open_walls(sim, probe, centre);
    *reading = h * h * sim->model.units.velocity * sample_along(sim, centre, axis, query).sums[0];
}

/* Right on a surface, an impact reads some 40% low. */
static void stand_off_boundaries(const Domain *domain, double point[3]) {
    for (size_t n = 0; n < domain->collider_count; n++) {
        const PosedCollider *collider = &domain->colliders[n];
        double distance = collider_distance(collider, &domain->edits, point), normal[3];
        if (fabs(distance) >= 1) continue;
        collider_normal(collider, &domain->edits, point, 1, normal);
        FOR_AXES(a)
            point[a] += (1 - distance) * normal[a];
    }
    FOR_AXES(a) {
        if (!domain_is_periodic(domain, a))
            point[a] = fmin(fmax(point[a], 1), domain->cells[a] - 1);
    }
}

/* On a wet solid a probe reads the liquid alone, and not the solid's own stress. */
static const double LEAST_LIQUID_SHARE = 0.25;

double probes_pressure_at(const Sim *sim, const double point[3]) {
    Answer answer = sample(sim, point, 3, QUERY_PRESSURE);
    if (sim->model.has_solids && answer.sums[2] > LEAST_LIQUID_SHARE * answer.volume)
        answer.sums[0] = answer.sums[1] * answer.volume / answer.sums[2];
    return answer.sums[0] / fmax(answer.volume, LEAST_WETTED_VOLUME);
}

static void read_pressure(const Sim *sim, const Probe *probe, double *reading) {
    double centre[3];
    point_in_cells(&sim->scene->grid, probe->position, centre);
    stand_off_boundaries(sim->bodies, centre);
    *reading = sim->model.units.pressure * probes_pressure_at(sim, centre);
}

static void read_stress(const Sim *sim, const Probe *probe, double *reading) {
    double centre[3];
    point_in_cells(&sim->scene->grid, probe->position, centre);
    Answer answer = sample(sim, centre, 3, QUERY_STRESS);
    FOR_SYMMETRIC(n)
        reading[n] = answer.sums[n] / fmax(answer.volume, LEAST_WETTED_VOLUME);
}

bool probe_is_tap(const Sim *sim, const Probe *probe) {
    return probe->kind == PROBE_PRESSURE && !model_averages_pressure(&sim->model);
}

/* The cells nearest to a wall have their centres half a cell from it. */
void probe_tap_point(const Sim *sim, const Probe *probe, double point[3]) {
    const Domain *domain = &sim->model.domain;
    point_in_cells(&sim->scene->grid, probe->position, point);
    FOR_AXES(a) {
        if (!domain_is_periodic(domain, a))
            point[a] = fmin(fmax(point[a], 0.5), domain->cells[a] - 0.5);
    }
}

static void read_velocity(const Sim *sim, const Probe *probe, double *reading) {
    double centre[3];
    point_in_cells(&sim->scene->grid, probe->position, centre);
    Answer answer = sample(sim, centre, 3, QUERY_VELOCITY);
    FOR_AXES(a) {
        reading[a] =
            answer.volume > 0 ? sim->model.units.velocity * answer.sums[a] / answer.volume : 0;
    }
}

/* ---- Loads on a boundary ---- */

static const Reaction *reaction_on(const Sim *sim, const Probe *probe) {
    return &sim->reactions[sim->model.gauge_of_boundary[probe->boundary]];
}

static void read_force(const Sim *sim, const Probe *probe, double *reading) {
    FOR_AXES(a)
        reading[a] = sim->model.units.force * reaction_on(sim, probe)->total.linear[a];
}

/* The pivot is fixed to the boundary, and moves with it. */
static void read_torque(const Sim *sim, const Probe *probe, double *reading) {
    double pivot[3], centre[3];
    point_in_cells(&sim->scene->grid, probe->position, pivot);
    if (probe->boundary >= FACE_COUNT) {
        size_t collider = (size_t)probe->boundary - FACE_COUNT;
        const Body *body = domain_body(&sim->model.domain, probe->boundary);
        point_in_cells(&sim->scene->grid, sim->scene->colliders[collider].shape.center, centre);
        Pose pose =
            body ? body_centre_pose(body) : (Pose){{centre[0], centre[1], centre[2]}, NO_ROTATION};
        vector_advance(pivot, -1, centre, pivot);
        rotation_apply(pose.rotation, pivot, pivot);
        vector_advance(pivot, 1, pose.position, pivot);
    }
    Wrench load = load_about(&reaction_on(sim, probe)->total, pivot);
    FOR_AXES(a)
        reading[a] = sim->model.units.force * sim->model.units.length * load.angular[a];
}

/* ---- The front ---- */

/* The far face of the leading particle, so that a fresh spawn reads its own extent. */
static void read_front(const Sim *sim, const Probe *probe, double *reading) {
    int axis = probe->face / 2, inward = probe->face % 2 ? -1 : 1;
    Query query = {.kind = QUERY_LEADER,
                   .phase = sim_phase(sim, pbmpm_sim_time(sim)),
                   .heading = {axis, -inward}};
    Answer leader = {0};
    NodeBox all = sim->backend->extent(sim->solver), layer = all;
    /* On a GPU the asking costs more than the particles do. */
    int32_t thickness = sim->backend->offload ? 8 : 1;
    for (int32_t at = inward < 0 ? all.max[axis] : all.min[axis];
         leader.lead_volume == 0 && at >= all.min[axis] && at <= all.max[axis];
         at += inward * thickness) {
        layer.min[axis] = inward < 0 ? at - thickness + 1 : at;
        layer.max[axis] = layer.min[axis] + thickness - 1;
        sim_ask(sim, &layer, &query, &leader);
    }
    double lead = leader.lead_volume > 0 ? leader.lead : -INFINITY;
    double face = -inward * (lead + cbrtf(leader.lead_volume) / 2);
    face = fmin(fmax(face, 0), sim->model.domain.cells[axis]);
    *reading = sim->scene->grid.min[axis] + sim->model.units.length * face;
}

/* ---- The volume in a shape ---- */

static void read_volume(const Sim *sim, const Probe *probe, double *reading) {
    const Domain *domain = &sim->model.domain;
    Query query = {.kind = QUERY_VOLUME,
                   .phase = sim_phase(sim, pbmpm_sim_time(sim)),
                   .model = &sim->model,
                   .shape = shape_in_cells(&sim->scene->grid, &probe->shape)};
    double min[3], max[3], h = sim->model.units.length;
    shape_bounds(&query.shape, min, max);
    NodeBox region = domain_nodes_between(domain, min, max);
    FOR_AXES(a) {
        /* The last half cell of a periodic axis belongs to node 0. */
        if (domain_is_periodic(domain, a) && region.max[a] >= domain->cells[a]) region.min[a] = 0;
    }
    Answer tally = {0};
    sim_ask(sim, &region, &query, &tally);
    *reading = h * h * h * tally.volume;
}

#define PROBE_READER(kind, name, site, components, units, ...) {components, units, read_##name},

static const struct {
    int components;
    const char *units;
    void (*read)(const Sim *sim, const Probe *probe, double *reading);
} READERS[] = {PROBE_KINDS(PROBE_READER, )};

int probe_components(ProbeKind kind) {
    return READERS[kind].components;
}

const char *probe_units(ProbeKind kind) {
    return READERS[kind].units;
}

/* ---- Readings in time ---- */

/* Loads are gauged in every sub-step, and so is the grid's pressure. The rest are sampled from the
 * particles between steps. */
static bool is_gauged(const Sim *sim, const Probe *probe) {
    return probe_is(probe, ON_BOUNDARY) || (sim->has_gauged && probe_is_tap(sim, probe));
}

static size_t most_gauged(const Scene *scene) {
    const SolverSettings *solver = &scene->solver;
    int substeps = scene_steps_vary(scene) ? solver->most_substeps : solver->substeps;
    return scene->probe_count * (size_t)substeps;
}

double probes_bytes(const Scene *scene) {
    return (double)most_gauged(scene) * (sizeof(Reading) + sizeof(float));
}

bool probes_create(Sim *sim) {
    size_t count = sim->scene->probe_count;
    sim->gauged = calloc(most_gauged(sim->scene) + 1, sizeof *sim->gauged);
    for (int n = 0; n < 2; n++)
        sim->sampled[n] = calloc(count + 1, sizeof *sim->sampled[n]);
    return sim->gauged && sim->sampled[0] && sim->sampled[1];
}

void probes_copy(const Sim *sim, Sim *copy) {
    memcpy(copy->gauged, sim->gauged, most_gauged(sim->scene) * sizeof *sim->gauged);
    for (int n = 0; n < 2; n++)
        memcpy(copy->sampled[n], sim->sampled[n], sim->scene->probe_count * sizeof(Reading));
    copy->has_gauged = sim->has_gauged;
    copy->is_sampled = sim->is_sampled;
}

void probes_begin_step(Sim *sim, int substeps) {
    sim->is_sampled = false;
    memset(sim->gauged, 0, (size_t)substeps * sim->scene->probe_count * sizeof *sim->gauged);
    sim->has_gauged = true;
}

void probes_add_loads(Sim *sim, int first, int count, double share) {
    const Scene *scene = sim->scene;
    for (size_t p = 0; p < scene->probe_count; p++) {
        if (!probe_is(&scene->probes[p], ON_BOUNDARY)) continue;
        Reading load = {0};
        READERS[scene->probes[p].kind].read(sim, &scene->probes[p], load);
        for (size_t substep = (size_t)first; substep < (size_t)first + (size_t)count; substep++) {
            double *reading = sim->gauged[substep * scene->probe_count + p];
            vector_advance(reading, share, load, reading);
        }
    }
}

void probes_even_out(Sim *sim, int first, int count, double share) {
    size_t probes = sim->scene->probe_count;
    Reading *start = sim->gauged + (size_t)first * probes, *end = start + (size_t)count * probes;
    for (size_t p = 0; p < probes; p++) {
        Reading mean = {0};
        for (Reading *row = start; row < end; row += probes)
            vector_advance(mean, 1.0 / count, row[p], mean);
        for (Reading *row = start; row < end; row += probes)
            FOR_AXES(a)
                row[p][a] += share * (mean[a] - row[p][a]);
    }
}

/* One thread reads a whole probe, so its sums have one order. A long step leaves the colliders of
 * its own bodies where it last needed them, and poses them again before it next does. */
void sim_sample_probes(Sim *sim) {
    const Scene *scene = sim->scene;
    Reading *readings = sim->sampled[0];
    sim->sampled[0] = sim->sampled[1];
    sim->sampled[1] = readings;
    sim->is_sampled = true;
    if (scene->probe_count > 0 && sim->bodies != &sim->model.domain)
        domain_pose_bodies(sim->bodies);
    bool shared = scene->probe_count > 1 && sim->particle_count > 10000 && !sim->backend->offload;
#pragma omp parallel for schedule(dynamic) num_threads(sim->governor.threads) if (shared)
    for (size_t p = 0; p < scene->probe_count; p++) {
        memset(readings[p], 0, sizeof readings[p]);
        if (!is_gauged(sim, &scene->probes[p]))
            READERS[scene->probes[p].kind].read(sim, &scene->probes[p], readings[p]);
    }
}

void sim_read_probes(const Sim *sim, int ago, double (*readings)[MAX_PROBE_COMPONENTS]) {
    const Scene *scene = sim->scene;
    bool vary = scene_steps_vary(scene);
    int span = vary ? (int)sim->clock.last : scene->solver.substeps;
    int first = vary ? span - 1 - ago : 0, count = vary ? 1 : span;
    for (size_t p = 0; p < scene->probe_count; p++) {
        for (int a = 0; a < MAX_PROBE_COMPONENTS; a++) {
            double before = sim->sampled[0][p][a], after = sim->sampled[1][p][a], sum = 0;
            bool gauged = is_gauged(sim, &scene->probes[p]);
            for (size_t n = (size_t)first; gauged && n < (size_t)first + (size_t)count; n++)
                sum += sim->gauged[n * scene->probe_count + p][a];
            readings[p][a] = gauged ? sum / count
                             : ago  ? after + (before - after) * ago / span
                                    : after;
        }
    }
}

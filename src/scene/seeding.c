#include "scene/seeding.h"

#include <stdlib.h>
#include <string.h>

#include "materials/liquid.h"
#include "math/random.h"
#include "math/vector.h"
#include "scene/from_files/file_particles.h"
#include "scene/liquid_regions.h"
#include "scene/solids.h"
#include "scene/steps.h"
#include "scene/trimming.h"

enum { BATCH_SIZE = 1024 };

typedef struct {
    const Scene *scene;
    Layout *layout;
    Hydrostatics hydrostatics;
    LiquidRegions regions;
    size_t spawn, run; /* how many of each are done */
    uint32_t next_id;
    float fall[3]; /* in a sub-step, if velocities lead by half of one; otherwise 0 */
    ParticleSink sink;
    void *user;
    size_t batch_count;
    Particle batch[BATCH_SIZE];
} Seeder;

static bool flush(Seeder *seeder) {
    size_t count = seeder->batch_count;
    seeder->batch_count = 0;
    return count == 0 || seeder->sink(seeder->user, seeder->batch, count);
}

/* A particle that would be moved out of the tank or into a collider stays where it is. */
static void move_if_free(const Seeder *seeder, const double shift[3], double point[3]) {
    double moved[3];
    vector_advance(point, 1, shift, moved);
    if (layout_is_free(seeder->layout, moved)) memcpy(point, moved, sizeof moved);
}

static void add_jitter(const Seeder *seeder, const Lattice *lattice, double point[3]) {
    double jitter = seeder->scene->spawns[seeder->spawn].jitter, shift[3] = {0};
    if (jitter == 0) return;
    FOR_AXES(a)
        vector_advance(shift,
                       jitter * (random_uniform(seeder->scene->seed, seeder->next_id, a) - 0.5),
                       lattice->steps[a], shift);
    move_if_free(seeder, shift, point);
}

static void set_position(Particle *particle, const Grid *grid, const double point[3]) {
    FOR_AXES(a) {
        /* The layout counts a site as inside that is just outside the low wall. */
        double x = point[a] > 0 ? point[a] : 0;
        int32_t node = (int32_t)floor(x + 0.5);
        particle->offset[a] = (float)(x - node);
        particle->node[a] = node == grid->cells[a] && grid_is_periodic(grid, a) ? 0 : node;
    }
}

static void set_displacement(Particle *particle, const Seeder *seeder, const double point[3]) {
    const Scene *scene = seeder->scene;
    const double *center = layout_shape(seeder->layout, seeder->spawn)->center;
    double h = scene->grid.cell_size, arm[3], velocity[3];
    FOR_AXES(a)
        arm[a] = (point[a] - center[a]) * h;
    const Spawn *spawn = &scene->spawns[seeder->spawn];
    rigid_velocity(spawn->velocity, spawn->angular_velocity, arm, velocity);
    FOR_AXES(a) {
        particle->displacement[a] = (float)(velocity[a] / (h * scene->solver.substep_rate));
        particle->previous_displacement[a] = particle->displacement[a];
    }
}

/* e = -p / (rho c^2) and S = 4 dt^2 p / (rho h^2), which is -4 C^2 e. */
static void set_pressure(Particle *particle, const Scene *scene, double pressure) {
    const Material *liquid = &scene->materials[particle->material];
    if (!method_has_sound(scene->solver.method)) {
        double grid_speed = scene->grid.cell_size * scene->solver.substep_rate;
        particle->pressure_impulse =
            (float)(4 * pressure / (liquid->density * grid_speed * grid_speed));
        return;
    }
    double c = liquid->sound_speed,
           courant = c / (scene->grid.cell_size * scene->solver.substep_rate);
    double strain = fmax(MIN_STRAIN, -pressure / (liquid->density * c * c));
    particle->strain = (float)strain;
    /* The grid finds the strain from the fill too, so the site must hold that much more. */
    if (scene->solver.method == METHOD_PBMPM) particle->volume /= (float)(1 + strain);
    particle->pressure_impulse = (float)(-4 * courant * courant * strain);
}

/* The geostatic stress: the weight above along gravity, and K0 times that across it. */
static void set_overburden(Particle *particle, const Seeder *seeder, double weight) {
    const Spawn *spawn = &seeder->scene->spawns[seeder->spawn];
    const double *up = seeder->hydrostatics.up;
    double nu = seeder->scene->materials[spawn->material].solid.poisson_ratio, stress[3][3];
    double k0 = isnan(spawn->k0) ? nu / (1 - nu) : spawn->k0;
    if (weight == 0) return;
    FOR_AXES(a)
        FOR_AXES(b)
            stress[a][b] =
                -weight * (k0 * (a == b) + (1 - k0) * up[a] * up[b] / vector_dot(up, up));
    solid_set_stress(seeder->scene, stress, particle);
}

/* A solid with no stress to hold it up starts to fall. Its last change is what a frame takes that
 * back by. */
static void lead_with_gravity(Particle *particle, const Seeder *seeder) {
    FOR_AXES(a) {
        if (particle->pressure_impulse != 0 || seeder->fall[a] == 0) continue;
        particle->displacement[a] += seeder->fall[a] / 2;
        particle->previous_displacement[a] -= seeder->fall[a] / 2;
    }
}

/* An elastic body touches things with its true surface, however the lattice steps along that. A
 * planar axis has no surface. */
static float contact_radius(const Seeder *seeder, const Particle *particle, const double point[3]) {
    const Grid *grid = &seeder->scene->grid;
    double spacing = cbrtf(particle->volume), inside[3], depth = fmin(spacing, 1);
    FOR_AXES(a) {
        inside[a] = grid->cells[a] == 2 ? 1 : point[a];
        if (!grid_is_periodic(grid, a))
            depth = fmin(depth, fmin(inside[a], grid->cells[a] - inside[a]));
    }
    depth = fmin(depth, -shape_distance(layout_shape(seeder->layout, seeder->spawn), inside));
    return (float)fmax(
        fmin(depth, layout_clearance(seeder->layout, point, spacing, spacing).distance),
        spacing / 25);
}

/* Only in a box does the column above each particle reach the surface. */
static bool needs_regions(const Spawn *spawn) {
    return spawn->hydrostatic && (spawn->shape.kind != SHAPE_BOX || spawn->shape.inverted);
}

static double pressure_at(const Seeder *seeder, const double point[3]) {
    return needs_regions(&seeder->scene->spawns[seeder->spawn])
               ? liquid_regions_pressure(&seeder->regions, seeder->run, point)
               : hydrostatic_pressure(&seeder->hydrostatics, point, NULL);
}

/* What the particles of a spawn have in common. */
static Particle prototype_of(const Spawn *spawn, const Lattice *lattice, double rate) {
    Particle particle = {.material = (uint32_t)spawn->material, .body = spawn->body};
    double volume = 1;
    FOR_AXES(a) {
        volume *= vector_length(lattice->steps[a]);
        int b = (a + 1) % 3, c = (a + 2) % 3;
        double turn = spawn->angular_velocity[a] * RADIANS_PER_DEGREE / rate;
        particle.affine[c][b] += (float)turn;
        particle.affine[b][c] -= (float)turn;
    }
    particle.volume = (float)volume;
    return particle;
}

static bool seed_run(void *user, const Lattice *lattice, const SiteRun *run) {
    Seeder *seeder = user;
    const Scene *scene = seeder->scene;
    const Spawn *spawn = &scene->spawns[seeder->spawn];
    Particle prototype = prototype_of(spawn, lattice, scene->solver.substep_rate);
    bool is_trimmed = !material_is_solid(&scene->materials[spawn->material]);
    for (int i = run->begin, next_trimmed = is_trimmed ? i : run->end; i < run->end; i++) {
        double point[3];
        lattice_point(lattice, (double[]){i, run->j, run->k}, point);
        Particle *particle = &seeder->batch[seeder->batch_count++];
        *particle = prototype;
        if (i == next_trimmed) {
            Trim trim = trim_site(seeder->layout, lattice, point);
            particle->volume *= (float)trim.share;
            if (trim.share != 1) move_if_free(seeder, trim.shift, point);
            next_trimmed += 1 + trim.whole_after;
        }
        add_jitter(seeder, lattice, point);
        particle->id = seeder->next_id++;
        set_position(particle, &scene->grid, point);
        set_displacement(particle, seeder, point);
        if (spawn->hydrostatic && is_trimmed)
            set_pressure(particle, scene, pressure_at(seeder, point));
        if (spawn->hydrostatic && !is_trimmed)
            set_overburden(particle, seeder, pressure_at(seeder, point));
        if (scene->materials[spawn->material].kind == MATERIAL_ELASTIC)
            particle->radius = contact_radius(seeder, particle, point);
        else if (!is_trimmed && spawn->counts[0] > 0)
            particle->radius = fminf(cbrtf(particle->volume) / 2, 1);
        lead_with_gravity(particle, seeder);
        if (seeder->batch_count == BATCH_SIZE && !flush(seeder)) return false;
    }
    seeder->run++;
    return true;
}

static void add_given_motion(Particle *particle, const Scene *scene, const FileParticle *given) {
    double rate = scene->solver.substep_rate;
    FOR_AXES(a) {
        particle->displacement[a] += (float)(given->velocity[a] / (scene->grid.cell_size * rate));
        particle->previous_displacement[a] = particle->displacement[a];
        FOR_AXES(b)
            particle->affine[a][b] += (float)(given->velocity_gradient[a][b] / rate);
    }
}

/* Only a liquid with a yield stress or a flow index shows the stress that it carries. T is the
 * deviator of that over its density. */
static void set_shear_stress(Particle *particle, const Scene *scene, const float stress[6]) {
    const Material *liquid = &scene->materials[particle->material];
    if (!material_is_non_newtonian(liquid)) return;
    double speed = scene->grid.cell_size * scene->solver.substep_rate;
    double mean = ((double)stress[0] + stress[1] + stress[2]) / 3;
    const double deviator[DEVIATOR_SIZE] = {stress[0] - mean, stress[1] - mean, stress[3],
                                            stress[5], stress[4]};
    FOR_DEVIATOR(n)
        particle->deviatoric_impulse[n] = (float)(deviator[n] / (liquid->density * speed * speed));
}

/* The spawn's own motion adds to the file's. The volume is not changed: a file's mass is exact. */
static bool seed_from_file(Seeder *seeder, const Spawn *spawn) {
    const Scene *scene = seeder->scene;
    Particle prototype = prototype_of(spawn, &(Lattice){0}, scene->solver.substep_rate);
    for (size_t i = 0; i < spawn->particles->count; i++) {
        const FileParticle *given = &spawn->particles->items[i];
        Particle *particle = &seeder->batch[seeder->batch_count++];
        *particle = prototype;
        particle->id = seeder->next_id++;
        particle->material = given->material;
        set_position(particle, &scene->grid, given->position);
        set_displacement(particle, seeder, given->position);
        add_given_motion(particle, scene, given);
        if (material_is_solid(&scene->materials[given->material])) {
            particle->body = spawn->body + given->body;
            particle->plastic_strain = given->plastic_strain;
            particle->plastic_volume = given->plastic_volume;
            particle->dilation = given->dilation;
            solid_set_true_stress(scene, given->stress, particle);
        } else {
            set_pressure(particle, scene, fmax(given->pressure, 0));
            set_shear_stress(particle, scene, given->stress);
        }
        particle->volume = given->volume;
        lead_with_gravity(particle, seeder);
        if (seeder->batch_count == BATCH_SIZE && !flush(seeder)) return false;
    }
    return true;
}

static bool seed_spawn(Seeder *seeder) {
    const Spawn *spawn = &seeder->scene->spawns[seeder->spawn];
    if (spawn->particles) return seed_from_file(seeder, spawn);
    double density = seeder->scene->materials[spawn->material].density;
    layout_forget_work(seeder->layout);
    if (needs_regions(spawn) && !liquid_regions_find(&seeder->regions, &seeder->hydrostatics,
                                                     seeder->layout, seeder->spawn, density))
        return false;
    layout_forget_work(seeder->layout);
    seeder->run = 0;
    return layout_visit(seeder->layout, seeder->spawn, seed_run, seeder);
}

bool seed_particles(const Scene *scene, ParticleSink sink, void *user) {
    if (!scene->spawn_count) return true;
    Seeder *seeder = calloc(1, sizeof *seeder);
    Layout *layout = layout_create(scene, LAYOUT_SPAWNS);
    bool going = seeder && layout;
    if (going) {
        seeder->scene = scene;
        seeder->layout = layout;
        seeder->sink = sink;
        seeder->user = user;
        double gravity[3], rate = scene->solver.substep_rate;
        scene_gravity(scene, 0, gravity);
        FOR_AXES(a)
            seeder->fall[a] = (float)(2 * scene_velocity_lead(scene) * gravity[a] /
                                      (scene->grid.cell_size * rate * rate));
        hydrostatics_init(&seeder->hydrostatics, scene, layout);
        for (; going && seeder->spawn < scene->spawn_count; seeder->spawn++)
            going = seed_spawn(seeder);
        going = going && flush(seeder);
        free(seeder->regions.runs);
    }
    layout_destroy(layout);
    free(seeder);
    return going;
}

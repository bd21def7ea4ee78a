#include "solver/model.h"

#include <math.h>
#include <stdlib.h>

#include "geometry/search/box_tree.h"
#include "materials/step_size.h"
#include "scene/solids.h"
#include "scene/steps.h"
#include "solver/view.h"

static Units units_of(const Scene *scene) {
    double h = scene->grid.cell_size, rate = scene->solver.substep_rate;
    double density = scene->materials[0].density, velocity = h * rate, mass = density * h * h * h;
    return (Units){
        .length = h,
        .time = 1 / rate,
        .velocity = velocity,
        .mass = mass,
        .force = mass * velocity * rate,
        .pressure = density * velocity * velocity / 4,
    };
}

static double fastest_sound(const Scene *scene) {
    double fastest = 1e-30;
    for (size_t m = 0; m < scene->material_count; m++)
        fastest = fmax(fastest, scene->materials[m].sound_speed);
    return fastest;
}

/* In classic, over the norm of D. It answers to the viscosity that the transfers themselves add. */
static const double LEAST_SUCTION = 0.5;

/* In cells and sub-steps. Nothing flows at it, and its sums stay within a float. */
static const double MOST_VISCOSITY = 1e25;

static LiquidConstants liquid_constants(const Scene *scene, const Material *material) {
    double h = scene->grid.cell_size, grid_speed = h * scene->solver.substep_rate;
    double density = material->density / scene->materials[0].density;
    double sound =
        material_is_solid(material) ? 1 : pow(material->sound_speed / fastest_sound(scene), 2);
    double retracting = scene->solver.grid_volume_preservation ? material->surface_tension : 0;
    bool is_newtonian = !material_is_non_newtonian(material);
    double viscosity = is_newtonian ? material->viscosity
                                    : material->consistency *
                                          pow(scene->solver.substep_rate, material->flow_index - 1);
    return (LiquidConstants){
        .density = (float)density,
        .sound = (float)sound,
        .modulus = (float)(density * sound),
        .viscosity = (float)fmin(viscosity / material->density / (grid_speed * h), MOST_VISCOSITY),
        .flow_index = is_newtonian ? 1 : (float)material->flow_index,
        .yield_stress = is_newtonian ? 0
                                     : (float)(material->yield_stress / material->density /
                                               (grid_speed * grid_speed)),
        .capillary_speed = (float)(sqrt(2 * retracting / (material->density * h)) / grid_speed),
        .hydro_factor = (float)material->hydro_factor,
        .viscosity_factor = (float)material->viscosity_factor,
        .suction = (float)(scene->solver.iterations * material->viscosity_factor + LEAST_SUCTION),
        .smoothing = (float)-expm1(-0.1 * material->sound_speed / grid_speed),
    };
}

/* The correction acts over four times as long as sqrt(h / g), which is slow beside sound and quick
 * beside the flow. */
static double correction_rate(const Scene *scene) {
    if (!scene->solver.grid_volume_preservation) return 0;
    double seconds = 4 * sqrt(scene->grid.cell_size / scene_typical_gravity(scene));
    return 1 / (scene->solver.substep_rate * seconds);
}

/* Kinematic, at the rate of shear around a drop that drifts at a hundredth of sqrt(g h). */
static float viscosity_to_drops(const Model *model, uint32_t index) {
    const Material *liquid = &model->scene->materials[index];
    double h = model->units.length, rate = 0.01 * sqrt(scene_typical_gravity(model->scene) / h);
    return (float)(apparent_viscosity(liquid, rate) / liquid->density /
                   (model->units.velocity * h));
}

static AcousticConstants acoustic_constants(const Model *model) {
    const Scene *scene = model->scene;
    double c = fastest_sound(scene), courant = c / model->units.velocity;
    AcousticConstants constants = {
        .sound_squared = (float)(courant * courant),
        .shear_modulus = (float)pow(SHEAR_SPEED * courant, 2),
        .max_tension = (float)fmin(scene->ambient_pressure / (scene->materials[0].density * c * c),
                                   MAX_STRAIN),
        .viscosity = model->liquids[0].viscosity,
        .flow_index = model->liquids[0].flow_index,
        .yield_stress = model->liquids[0].yield_stress,
        .log_shear_modulus = (float)(2 * log(SHEAR_SPEED * courant)),
        .least_density = INFINITY,
        .correction_rate = (float)correction_rate(scene),
        .viscous = scene_is_viscous(scene),
        .mixed = model->mixed,
        .wets_solids = model->has_solids && model->has_liquids,
        .has_tension = model->tension.layer_count > 0,
    };
    const LiquidConstants *first = NULL;
    for (uint32_t m = 0; m < scene->material_count; m++) {
        if (model_is_solid(model, m)) continue;
        if (!first) first = &model->liquids[m];
        constants.separates |= model->liquids[m].density != first->density;
        constants.most_viscosity = fmaxf(constants.most_viscosity, viscosity_to_drops(model, m));
        if (scene->materials[m].is_used)
            constants.least_density = fminf(constants.least_density, model->liquids[m].density);
        constants.non_newtonian |=
            scene->materials[m].is_used && material_is_non_newtonian(&scene->materials[m]);
    }
    return constants;
}

static void assign_gauge(Model *model, int boundary) {
    if (model->gauge_of_boundary[boundary] < 0)
        model->gauge_of_boundary[boundary] = model->gauge_count++;
}

static bool assign_gauges(Model *model, const Scene *scene) {
    size_t boundaries = model->boundary_count = FACE_COUNT + scene->collider_count;
    model->gauge_of_boundary = malloc(boundaries * sizeof *model->gauge_of_boundary);
    if (!model->gauge_of_boundary) return false;
    for (size_t boundary = 0; boundary < boundaries; boundary++)
        model->gauge_of_boundary[boundary] = -1;
    for (size_t p = 0; p < scene->probe_count; p++) {
        const Probe *probe = &scene->probes[p];
        if (probe_is(probe, ON_BOUNDARY)) assign_gauge(model, probe->boundary);
    }
    for (size_t b = 0; b < model->domain.body_count; b++) {
        const Body *body = &model->domain.bodies[b];
        if (body_is_free(body)) assign_gauge(model, body->traits.boundary);
    }
    return true;
}

void model_outline(Model *model, const Scene *scene) {
    *model = (Model){
        .units = units_of(scene),
        .origin = {scene->grid.min[0], scene->grid.min[1], scene->grid.min[2]},
        .seeded_particles = scene->particle_count,
        .scene = scene,
        .formulation = scene->solver.formulation,
        .interpolation = scene->solver.interpolation,
        .iterations = scene->solver.iterations,
        .drift_correction = (float)-expm1(-correction_rate(scene)),
        .long_steps = scene_takes_long_steps(scene),
        .mixed = scene->material_count > 1,
        .has_liquids = scene_uses_liquid(scene),
        .has_shapes = scene->collider_count + scene->drain_count + scene->emitter_count > 0,
        .has_solids = scene_has_solids(scene),
        .solid_body_count = scene->solid_body_count > 1 ? scene->solid_body_count : 1,
        .particle_radius = 0.5F / (float)scene->solver.particles_per_axis,
        .tracks_deformation = scene_tracks_deformation(scene),
    };
    for (size_t m = 0; m < scene->material_count; m++) {
        const Material *material = &scene->materials[m];
        model->substances[m] = (Substance){material->density, material->viscosity,
                                           material_is_non_newtonian(material)};
        model->liquids[m] = liquid_constants(scene, material);
        if (material_is_solid(material)) model->solids[m] = solid_constants(scene, material);
        model->repacks_sand |= material->kind == MATERIAL_SAND && model->drift_correction > 0;
        model->has_elastic |= material->kind == MATERIAL_ELASTIC;
        model->reads_fill |= material->kind == MATERIAL_LIQUID || material->kind == MATERIAL_SAND;
    }
    for (size_t c = 0; c < scene->collider_count; c++)
        model->has_free_bodies |= collider_is_free(&scene->colliders[c]);
    model_tension(scene, &model->tension);
    if (model->long_steps) model->acoustics = acoustic_constants(model);
}

int model_stored_elements(const Model *model) {
    if (model->tracks_deformation) return PARTICLE_ELEMENTS;
    if (model->has_solids) return model->long_steps ? ELEMENT_OF(deformation) : ELEMENT_OF(body);
    return model->acoustics.viscous ? ELEMENT_OF(elastic_extension)
                                    : ELEMENT_OF(deviatoric_impulse);
}

bool model_build(Model *model, const Scene *scene) {
    model_outline(model, scene);
    model->edits = calloc(scene->edit_count + 1, sizeof *model->edits);
    if (!model->edits) return false;
    model->edit_count = scene->edit_count;
    for (size_t e = 0; e < scene->edit_count; e++)
        model->edits[e] = shape_in_cells(&scene->grid, &scene->edits[e].shape);
    if (scene->edit_count > 0) {
        model->edit_tree = box_tree_create(model->edits, scene->edit_count);
        if (!model->edit_tree) return false;
    }
    return model_build_domain(model, &model->domain) && assign_gauges(model, scene);
}

void model_release(Model *model) {
    domain_release(&model->domain);
    free(model->edits);
    box_tree_destroy(model->edit_tree);
    free(model->gauge_of_boundary);
}

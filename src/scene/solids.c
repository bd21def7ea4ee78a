#include "scene/solids.h"

#include "materials/step_size.h"
#include "scene/steps.h"

bool scene_has_solids(const Scene *scene) {
    for (size_t m = 0; m < scene->material_count; m++)
        if (material_is_solid(&scene->materials[m])) return true;
    return false;
}

bool scene_tracks_deformation(const Scene *scene) {
    return scene->output.fields[FIELD_DEFORMATION_GRADIENT] && scene_has_solids(scene);
}

/* Classic's change in volume is the liquid's constraint, with a hydro_factor of relaxation / 3. */
double solid_least_rate(const Scene *scene, const Material *material) {
    const SolverSettings *solver = &scene->solver;
    double bulk = bulk_modulus(&material->solid), modulus = bulk,
           cap = classic_courant(SAFE_RELAXATION / 3, solver->iterations);
    if (solver->formulation == FORMULATION_COMPLIANT) {
        modulus = fmax(3 * bulk, 2 * shear_modulus(&material->solid));
        cap = SOLID_COURANT_CAP / (solver->interpolation == INTERPOLATION_LINEAR ? 2 : 1);
    }
    return sqrt(modulus / material->density) / (cap * scene->grid.cell_size);
}

/* The impulse of one pascal. */
static double per_pascal(const Scene *scene, const Material *material) {
    double speed = scene->grid.cell_size * scene->solver.substep_rate;
    return 4 / (material->density * speed * speed);
}

/* For small strains, N iterations of classic give an impulse of
 * -N relaxation (tr(strain) I / 3 + elasticity_ratio dev strain), which its factors match to
 * Hooke's law. */
Solid solid_constants(const Scene *scene, const Material *material) {
    double spare = scene->solver.substep_rate / solid_least_rate(scene, material);
    LawContext context = {bulk_modulus(&material->solid), shear_modulus(&material->solid),
                          1 / scene->solver.substep_rate, spare * spare};
    double bulk = per_pascal(scene, material) * context.bulk;
    double shear = per_pascal(scene, material) * 2 * context.shear;
    Solid solid = {.kind = material->kind,
                   .bulk = (float)bulk,
                   .shear = (float)shear,
                   .friction = (float)material->solid.friction,
                   .relaxation = (float)(3 * bulk / scene->solver.iterations),
                   .elasticity_ratio = (float)(shear / (3 * bulk))};
#define PREPARE_LAW(NAME, name, Name)  \
    if (solid.kind == MATERIAL_##NAME) \
        solid.name = name##_constants(&material->solid.name, context);
    SOLID_LAWS(PREPARE_LAW)
    return solid;
}

/* The extension of a principal strain. A neo-Hookean solid's stress is linear in it, as Hencky's is
 * in twice the strain. */
static double extension_for(const Material *material, const double stresses[3], int axis) {
    const SolidProperties *solid = &material->solid;
    double mu = shear_modulus(solid), bulk = bulk_modulus(solid), lambda = bulk - 2 * mu / 3;
    double volume = (stresses[0] + stresses[1] + stresses[2]) / (3 * bulk);
    bool is_hencky = material->kind != MATERIAL_ELASTIC;
    for (int round = 0; round < 8 && !is_hencky; round++) { /* Newton's method, for log J */
        double error = volume, slope = 1;
        FOR_AXES(i) {
            double stretch = fmax(1 + (stresses[i] - lambda * volume) / mu, 1 + MIN_EXTENSION);
            error -= log(stretch) / 2;
            slope += lambda / (2 * mu * stretch);
        }
        volume -= error / slope;
    }
    double linear = (stresses[axis] - lambda * volume) / mu;
    return fmin(fmax(is_hencky ? expm1(linear) : linear, MIN_EXTENSION), MAX_EXTENSION);
}

/* The factor on the moduli that its plastic state gives. */
static double hardening_of(const Scene *scene, const Particle *particle) {
    if (particle->plastic_volume == 0) return 1;
    const Solid solid = solid_constants(scene, &scene->materials[particle->material]);
    SolidState state;
    PlasticUpdate update;
    COPY_SOLID_STATE(&state, particle);
    solid_return_map(&solid, &state, &(Stretch){0}, &update);
    return update.hardening;
}

void solid_set_stress(const Scene *scene, const double stress[3][3], Particle *particle) {
    const Material *material = &scene->materials[particle->material];
    float packed[SYMMETRIC_SIZE], extensions[3];
    double modulus = material->solid.youngs_modulus; /* the decomposition is for strains */
    Spectrum principal;
    FOR_SYMMETRIC(n)
        packed[n] = (float)fmin(
            fmax(stress[symmetric_row(n)][symmetric_column(n)] / modulus, -MAX_EXTENSION),
            MAX_EXTENSION);
    spectrum_of(packed, &principal);
    double unhardened = modulus / hardening_of(scene, particle), stresses[3];
    FOR_AXES(i)
        stresses[i] = unhardened * principal.values[i];
    FOR_AXES(i)
        extensions[i] = (float)extension_for(material, stresses, i);
    spectrum_compose(extensions, principal.axes, particle->elastic_extension);
    SolidState state;
    COPY_SOLID_STATE(&state, particle);
    FOR_SYMMETRIC(n)
        packed[n] *= (float)(-modulus * per_pascal(scene, material));
    SolidStress shown = solid_stress_shown(&state, packed);
    COPY_SOLID_STRESS(particle, &shown);
}

/* Kirchhoff's stress is J times Cauchy's, and each round finds J better. */
void solid_set_true_stress(const Scene *scene, const float stress[6], Particle *particle) {
    enum { MOST_ROUNDS = 20 };
    double kirchhoff[3][3], volume_ratio = 0;
    for (int round = 0; round < MOST_ROUNDS && fabs(1 + particle->strain - volume_ratio) > 1e-6;
         round++) {
        volume_ratio = 1 + particle->strain;
        FOR_AXES(a) {
            kirchhoff[a][a] = volume_ratio * stress[a];
            kirchhoff[a][(a + 1) % 3] = kirchhoff[(a + 1) % 3][a] = volume_ratio * stress[3 + a];
        }
        solid_set_stress(scene, kirchhoff, particle);
    }
}

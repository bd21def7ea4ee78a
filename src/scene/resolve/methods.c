/* What the methods other than PB-MPM can do, and the rates that they need. */
#include "scene/resolve.h"
#include "scene/rounding.h"
#include "scene/steps.h"

const char *const METHOD_NAMES[METHOD_COUNT + 1] = {"pbmpm", "sph", "pbf", "flip", NULL};

static void refuse(const Scene *scene, ShortString place, const char *what, Report *report) {
    report_fault(report, "%s: the method \"%s\" has no %s; remove it, or use \"pbmpm\"", place.text,
                 METHOD_NAMES[scene->solver.method], what);
}

/* A scene may carry such keys for another method's sake, so they are not errors. */
static void note_ignored(const Scene *scene, pbmpm_level level, ShortString place, Report *report) {
    report_message(report, level, "%s: has no effect on the method \"%s\"", place.text,
                   METHOD_NAMES[scene->solver.method]);
}

static void check_material(const Scene *scene, const Material *material, Report *report) {
    const char *name = material->name;
    if (material_is_solid(material)) {
        refuse(scene, short_string("materials.%s", name), "solids", report);
        return;
    }
    if (material->surface_tension > 0)
        refuse(scene, short_string("materials.%s.surface_tension", name), "surface tension",
               report);
    if (material->hydro_factor > 0)
        note_ignored(scene, PBMPM_WARNING, short_string("materials.%s.hydro_factor", name), report);
    if (!isnan(material->viscosity_factor))
        note_ignored(scene, PBMPM_WARNING, short_string("materials.%s.viscosity_factor", name),
                     report);
    if (material->sound_speed > 0 && !method_has_sound(scene->solver.method))
        note_ignored(scene, PBMPM_NOTE, short_string("materials.%s.sound_speed", name), report);
}

static void check_solver(const Scene *scene, Report *report) {
    const SolverSettings *solver = &scene->solver;
    if (solver->formulation == FORMULATION_CLASSIC)
        refuse(scene, short_string("solver.formulation"), "\"classic\" formulation", report);
    if (solver->interpolation == INTERPOLATION_LINEAR)
        refuse(scene, short_string("solver.interpolation"), "choice of \"linear\" weights", report);
    if (solver->damping.rate > 0) refuse(scene, short_string("solver.damping"), "damping", report);
    if (solver->iterations > 1)
        note_ignored(scene, PBMPM_WARNING, short_string("solver.iterations"), report);
    if (!solver->grid_volume_preservation)
        note_ignored(scene, PBMPM_WARNING, short_string("solver.grid_volume_preservation"), report);
}

void check_method(const Scene *scene, Report *report) {
    if (scene->solver.method == METHOD_PBMPM) return;
    check_solver(scene, report);
    for (size_t m = 0; m < scene->material_count; m++)
        check_material(scene, &scene->materials[m], report);
    for (size_t c = 0; c < scene->collider_count; c++)
        if (collider_is_free(&scene->colliders[c]))
            refuse(scene, short_string("colliders[%zu].%s", c, freeing_key(&scene->colliders[c])),
                   "free bodies", report);
    if (scene->output.fields[FIELD_STRESS])
        refuse(scene, short_string("output.fields"), "\"stress\"", report);
    if (scene->output.fields[FIELD_VELOCITY_GRADIENT])
        refuse(scene, short_string("output.fields"), "\"velocity_gradient\"", report);
    for (size_t p = 0; p < scene->probe_count; p++)
        if (scene->probes[p].kind == PROBE_STRESS)
            refuse(scene, short_string("probes[%zu].type", p), "\"stress\"", report);
}

static void refuse_short_steps(const Scene *scene, ShortString place, const char *what,
                               Report *report) {
    if (scene->solver.method != METHOD_PBMPM)
        refuse(scene, place, what, report);
    else
        report_fault(report,
                     "%s: the formulation \"classic\" has no %s; remove it, or use \"compliant\"",
                     place.text, what);
}

void check_long_step_features(const Scene *scene, Report *report) {
    if (scene_takes_long_steps(scene)) return;
    for (int face = 0; face < SIDE_WALLS; face++)
        if (grid_wall_keys(&scene->grid, face)->kind == WALL_LEVEL)
            refuse_short_steps(scene, short_string("%s.level", wall_place(&scene->grid, face).text),
                               "walls that are open to water", report);
    if (scene->waves.height > 0) refuse_short_steps(scene, short_string("waves"), "waves", report);
    if (scene->absorber_count > 0)
        refuse_short_steps(scene, short_string("absorbers"), "absorbers", report);
    for (const Material *m = scene->materials; m < scene->materials + scene->material_count; m++)
        if (material_is_non_newtonian(m))
            refuse_short_steps(scene,
                               short_string("materials.%s.%s", m->name,
                                            m->yield_stress > 0 ? "yield_stress" : "flow_index"),
                               "Herschel-Bulkley liquids", report);
    for (size_t e = 0; e < scene->emitter_count; e++)
        if (scene->emitters[e].moves)
            refuse_short_steps(scene, short_string("emitters[%zu].motion", e), "emitters that move",
                               report);
    for (size_t d = 0; d < scene->drain_count; d++)
        if (scene->drains[d].moves)
            refuse_short_steps(scene, short_string("drains[%zu].motion", d), "drains that move",
                               report);
}

/* ---- Rates ---- */

typedef struct {
    double stable;   /* a given rate is raised to this */
    double accurate; /* the automatic one is at least this too */
} Rates;

double scene_diffusivity(const Scene *scene) {
    double thickest = 0, lightest = INFINITY;
    for (size_t m = 0; m < scene->material_count; m++) {
        thickest = fmax(thickest, scene->materials[m].viscosity);
        lightest = fmin(lightest, scene->materials[m].density);
    }
    return thickest / lightest;
}

/* A CFL number of 0.5, and 8 substeps of viscosity, or at most 256 at a given rate. */
static Rates flip_rates(const Scene *scene, Reach reach) {
    double h = scene->grid.cell_size;
    double substeps = scene_diffusivity(scene) / (h * h * FLIP_VISCOUS_SUBSTEP);
    return (Rates){.stable = substeps / 256, .accurate = fmax(2 * reach.speed / h, substeps / 8)};
}

static double particle_spacing(const Scene *scene) {
    return scene->grid.cell_size / scene->solver.particles_per_axis;
}

/* Viscosity is explicit. Morris, Fox and Zhu 1997 allow 0.125 h^2 / nu, with h half the radius. */
static double viscous_rate(const Scene *scene, double radius) {
    return scene_diffusivity(scene) / (0.1 * radius * radius / 4);
}

/* A bound for any mixture: the highest bulk modulus over the lowest density. */
static double fastest_sound(const Scene *scene) {
    double stiffest = 0, lightest = INFINITY;
    for (const Material *m = scene->materials; m < scene->materials + scene->material_count; m++) {
        stiffest = fmax(stiffest, m->density * m->sound_speed * m->sound_speed);
        lightest = fmin(lightest, m->density);
    }
    return sqrt(stiffest / lightest);
}

/* The CFL numbers, over the kernel's radius, are stable over the whole range of the settings. */
static Rates sph_rates(const Scene *scene, Reach reach) {
    const SphSettings *sph = &scene->solver.sph;
    double radius = sph->kernel_radius * particle_spacing(scene);
    double courant =
        (sph->pressure == SPH_TAIT ? 0.55 : 0.4) / (1 + 0.6 * sph->artificial_viscosity);
    return (Rates){.stable = (fastest_sound(scene) + reach.speed) / (courant * radius) +
                             viscous_rate(scene, radius)};
}

/* The iterations amount to a sound speed of about half the radius a step, times the root of their
 * number. It should hold the greatest pressure to 2% of compression. */
static Rates pbf_rates(const Scene *scene, Reach reach) {
    const PbfSettings *pbf = &scene->solver.pbf;
    double spacing = particle_spacing(scene), radius = pbf->kernel_radius * spacing;
    double sound_speed =
        sqrt(fmax(reach.speed * reach.speed / 2, greatest_pressure(scene, reach)) / 0.02);
    return (Rates){.stable = viscous_rate(scene, radius),
                   .accurate = fmax(sound_speed / (0.44 * radius * sqrt(pbf->iterations)),
                                    reach.speed / (0.5 * spacing))};
}

static Rates rates_needed(const Scene *scene, Reach reach) {
    if (scene->solver.method == METHOD_FLIP) return flip_rates(scene, reach);
    return scene->solver.method == METHOD_SPH ? sph_rates(scene, reach) : pbf_rates(scene, reach);
}

void resolve_method_rate(Scene *scene, Reach reach, Report *report) {
    SolverSettings *solver = &scene->solver;
    const char *method = METHOD_NAMES[solver->method];
    Rates rates = rates_needed(scene, reach);
    double automatic = round_up(fmax(fmax(rates.stable, rates.accurate), 1), RATE_MULTIPLE);
    if (solver->rate == 0) {
        solver->rate = automatic;
        report_note(report, "solver.rate: chose %.10g steps a second", automatic);
    } else if (exceeds(rates.stable, solver->rate)) {
        report_warning(report,
                       "solver.rate: raised from %.10g to %.10g steps a second, which \"%s\" needs "
                       "for these materials; leave it out to have it chosen",
                       solver->rate, automatic, method);
        solver->rate = automatic;
    } else if (exceeds(rates.accurate, solver->rate)) {
        report_warning(report,
                       "solver.rate: at %.10g steps a second \"%s\" may lose volume or energy; "
                       "raise it to %.10g, or leave it out to have it chosen",
                       solver->rate, method, automatic);
    }
}

/* ---- The kernel of sph and pbf ---- */

/* The time and memory of the neighbour lists go as the square of this. */
enum { MOST_IN_A_KERNEL = 4096 };

/* More than this stirs the liquid, if the pressure comes straight from a sum over neighbours. */
static const double CALM_JITTER = 0.25;

static void check_spacing(const Scene *scene, size_t index, double radius, Report *report) {
    const Spawn *spawn = &scene->spawns[index];
    const char *method = METHOD_NAMES[scene->solver.method];
    double spacing = particle_spacing(scene), crowd = 1;
    bool uneven = false;
    for (int a = 0; a < 3 && spawn->counts[a] > 0; a++) {
        double own = spawn->shape.size[a] / spawn->counts[a] / spacing;
        uneven |= fabs(own - 1) > 0.1;
        crowd *= fmin(spawn->counts[a], 2 * radius / own);
    }
    if (crowd > MOST_IN_A_KERNEL)
        report_fault(report,
                     "spawns[%zu].counts: puts %.0f particles within one kernel of \"%s\" and the "
                     "limit is %d; lower it, or use a smaller grid.cell_size",
                     index, crowd, method, MOST_IN_A_KERNEL);
    else if (uneven)
        report_warning(report,
                       "spawns[%zu].counts: \"%s\" misjudges the density of particles that are "
                       "not %g m apart; remove it, or change solver.particles_per_axis",
                       index, method, spacing);
    if (scene->solver.method == METHOD_SPH && scene->solver.sph.pressure != SPH_TAIT &&
        spawn->jitter > CALM_JITTER)
        report_warning(report,
                       "spawns[%zu].jitter: \"%s\" takes it for compression, and the liquid will "
                       "start with a kick; lower it to %g",
                       index, method, CALM_JITTER);
}

/* Neighbours are sought in only one image of each wall. */
void check_kernel(const Scene *scene, Report *report) {
    const SolverSettings *solver = &scene->solver;
    if (solver->method != METHOD_SPH && solver->method != METHOD_PBF) return;
    double radius =
        solver->method == METHOD_SPH ? solver->sph.kernel_radius : solver->pbf.kernel_radius;
    for (int a = 0; a < 3; a++)
        if (radius > scene->grid.cells[a] * solver->particles_per_axis)
            report_fault(
                report,
                "solver.%s.kernel_radius: %g particle spacings is more than the tank along %c; "
                "lower it, or raise solver.particles_per_axis",
                METHOD_NAMES[solver->method], radius, AXIS_NAMES[a]);
    for (size_t i = 0; i < scene->spawn_count; i++)
        check_spacing(scene, i, radius, report);
}

/* The steps and sub-steps of `compliant`, whose materials are never softened. docs/scenes.md gives
 * the rules. */
#include "materials/step_size.h"
#include "scene/resolve.h"
#include "scene/rounding.h"
#include "scene/solids.h"
#include "scene/steps.h"

/* The least sub-steps a second at which every material is stable. */
static double substep_rate_needed(const Scene *scene, Reach reach) {
    double h = scene->grid.cell_size,
           cap = acoustic_courant_cap(scene_has_solids(scene) || scene_is_viscous(scene));
    double rate = reach.speed / h;
    for (const Material *m = scene->materials; m < scene->materials + scene->material_count; m++) {
        if (material_is_solid(m) && m->is_used)
            rate = fmax(rate, solid_rate_needed(scene, m, reach.speed));
        if (!material_is_solid(m) &&
            (m->is_used || scene_uses_liquid(scene) || !scene_has_solids(scene)))
            rate = fmax(rate, m->sound_speed / (cap * h));
    }
    return fmax(rate, capillary_rate(scene));
}

static bool has_moving_collider(const Scene *scene) {
    for (const Collider *c = scene->colliders; c < scene->colliders + scene->collider_count; c++)
        if (!collider_is_fixed(c)) return true;
    return false;
}

/* In seconds, however slow the flow. A step's length is fixed before a caller can drive or push a
 * collider, so it stays short even with no gravity. Keyframes get the same steps, so that a path
 * gives one flow however it is stated. */
static double longest_step(const Scene *scene, double rate_needed) {
    double gravity = scene_strongest_gravity(scene);
    double step = fmin(MOST_SUBSTEPS / rate_needed, elastic_step(scene));
    if (gravity == 0 && has_moving_collider(scene)) gravity = scene_typical_gravity(scene);
    if (gravity > 0) step = fmin(step, gravity_wave_step(scene->grid.cell_size, gravity));
    return capillary_rate(scene) > 0 ? fmin(step, 1 / capillary_rate(scene)) : step;
}

static void follow_the_flow(Scene *scene, Reach reach, double needed, Report *report) {
    SolverSettings *solver = &scene->solver;
    double cells =
        scene->solid_body_count > 0 ? solid_travel_limit(scene->solid_body_count) : LONGEST_TRAVEL;
    double longest = longest_step(scene, needed), travel = cells * scene->grid.cell_size;
    double shortest =
        fmin(longest, time_to_travel(travel, reach.speed, scene_strongest_gravity(scene)));
    solver->substep_rate = round_up(fmax(needed, solver->iterations / shortest), RATE_MULTIPLE);
    solver->most_substeps =
        (int)fmax(longest * solver->substep_rate * (1 + ROUNDING), solver->iterations);
    solver->substeps =
        (int)fmin(fmax(1.5 * shortest * solver->substep_rate, 1), solver->most_substeps);
    report_note(report,
                "solver.rate: steps follow the flow, each in up to %d of %.10g sub-steps a second",
                solver->most_substeps, solver->substep_rate);
}

void resolve_substeps(Scene *scene, Reach reach, Report *report) {
    SolverSettings *solver = &scene->solver;
    double needed = substep_rate_needed(scene, reach);
    if (solver->rate == 0) {
        follow_the_flow(scene, reach, needed, report);
        return;
    }
    double substeps = fmax(round_up(needed / solver->rate, 1), solver->iterations);
    if (substeps > MOST_SUBSTEPS_AT_A_RATE)
        report_fault(
            report,
            "solver.rate: a step would need %.3g sub-steps and the limit is %d; raise it, or "
            "leave it out to have it chosen",
            substeps, MOST_SUBSTEPS_AT_A_RATE);
    solver->substeps = (int)fmin(substeps, MOST_SUBSTEPS_AT_A_RATE);
    solver->substep_rate = solver->rate * solver->substeps;
    solver->most_substeps =
        (int)fmin(fmax(longest_step(scene, needed) * solver->substep_rate, 1), MAX_STEPS);
}

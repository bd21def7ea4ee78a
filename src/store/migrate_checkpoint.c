#include "store/migration.h"

#include "boundary/body.h"
#include "math/tensor.h"
#include "scene/steps.h"

#include <string.h>

/* A new simulation has the right values for those of the state: its clock is at its step, its
 * positions are not yet ahead, and no impulse is pending. */
bool format_has(int64_t format, const char *name) {
    static const char *const SINCE_FORMAT_2[] = {"air",
                                                 "earlier_free_bodies",
                                                 "pending_impulses",
                                                 "clock",
                                                 "step_length",
                                                 "substeps",
                                                 "dilation",
                                                 "body",
                                                 "radius",
                                                 "lag",
                                                 "film_pressure",
                                                 "contact_surface",
                                                 "contact_gap",
                                                 "contact_spring"};
    for (size_t n = 0; n < sizeof SINCE_FORMAT_2 / sizeof *SINCE_FORMAT_2; n++)
        if (strcmp(name, SINCE_FORMAT_2[n]) == 0) return format >= 2;
    return true;
}

/* A body's acceleration was not stored, so its twist stays the mean over the last step. */
void migrate_state(int64_t format, const Scene *scene, const StateArray *array) {
    if (format >= 2 || strcmp(array->name, "free_bodies") != 0) return;
    BodyState *bodies = (BodyState *)array->values;
    for (size_t b = 0; b < array->count * sizeof(double) / sizeof *bodies; b++) {
        for (int i = 0; i < FREEDOMS; i++)
            bodies[b].twist.all[i] /= scene->solver.substeps;
        FOR_AXES(a)
            bodies[b].angular_momentum[a] /= scene->solver.substeps;
    }
}

void migrate_history(int64_t format, History *history) {
    const Table *timings = &history->tables[TABLE_TIMINGS];
    for (int64_t row = 0; format < 2 && row < timings->rows; row++) {
        timings->columns[TIMING_LENGTH].values[row] = 1 / history->scene->solver.rate;
        timings->columns[TIMING_SUBSTEPS].values[row] = 1;
    }
}

/* From a step to the `share` of it that is a sub-step. The velocity goes on at its last
 * acceleration until it is `lag` sub-steps behind. The first step changed it over half a step. */
static void change_time_unit(float share, float lag, int64_t step, Particle *p) {
    FOR_AXES(a) {
        float change = (p->displacement[a] - p->previous_displacement[a]) * (step == 1 ? 2.F : 1.F);
        p->displacement[a] = share * (p->displacement[a] + (0.5F - lag * share) * change);
        p->previous_displacement[a] = p->displacement[a] - share * share * change;
        FOR_AXES(b)
            p->affine[a][b] *= share;
    }
    p->pressure_impulse *= share * share;
    FOR_DEVIATOR(n)
        p->deviatoric_impulse[n] *= share * share;
}

/* A positive strain stood for gaps, and would now be suction. T was an impulse, which is -4 times
 * the stress over the density. */
static void hand_liquid_to_grid(bool viscous, Particle *p) {
    p->strain = fminf(p->strain, 0);
    FOR_DEVIATOR(n)
        p->deviatoric_impulse[n] = viscous ? p->deviatoric_impulse[n] / -4 : 0;
}

void migrate_particles(int64_t format, const Scene *scene, int64_t step, Particle *particles,
                       size_t count) {
    bool long_steps = scene_takes_long_steps(scene), viscous = scene_is_viscous(scene);
    if (format >= 2 || !long_steps) return;
    for (Particle *p = particles; p < particles + count; p++) {
        change_time_unit(1.0F / (float)scene->solver.substeps, (float)-scene_velocity_lead(scene),
                         step, p);
        if (!material_is_solid(&scene->materials[p->material])) hand_liquid_to_grid(viscous, p);
    }
}

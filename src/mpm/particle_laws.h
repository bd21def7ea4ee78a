/* The materials' formulas, applied to one whole particle. */
#ifndef PBMPM_MPM_PARTICLE_LAWS_H
#define PBMPM_MPM_PARTICLE_LAWS_H

#include "materials/particle.h"
#include "solver/model.h"

/* `outflow` is as for classic_constrain(), whose result this returns. */
FORMULA float constrain_liquid_particle(const Model *model, int iteration, float outflow,
                                        Particle *p, float impulse[3][3]) {
    Liquid liquid = liquid_from(&model->liquids[p->material]);
    if (iteration == 0) p->pressure_impulse = outflow = 0;
    return classic_constrain(&liquid, p->strain, p->affine, outflow, &p->pressure_impulse, impulse);
}

FORMULA void advance_liquid_particle(const Model *model, const Neighbourhood *around, float outflow,
                                     Particle *p) {
    Liquid liquid = liquid_from(&model->liquids[p->material]);
    p->strain = liquid_advance_strain(&liquid, p->strain, trace(p->affine) + outflow, around,
                                      model->drift_correction);
}

FORMULA Stretch stretch_of(const Particle *p) {
    Stretch stretch;
    stretch_begin(p->affine, p->elastic_extension, &stretch);
    stretches_resolve(&stretch, 1);
    return stretch;
}

FORMULA void constrain_solid_particle(const Model *model, const Particle *p, float impulse[3][3]) {
    SolidState state;
    COPY_SOLID_STATE(&state, p);
    Stretch stretch = stretch_of(p);
    solid_classic_constrain(&model->solids[p->material], &state, &stretch, p->affine, impulse);
}

FORMULA void advance_solid_particle(const Model *model, const Neighbourhood *around, Particle *p) {
    SolidState state;
    COPY_SOLID_STATE(&state, p);
    Stretch stretch = stretch_of(p);
    SolidStress shown = solid_advance(&model->solids[p->material], &stretch, around,
                                      model->drift_correction > 0, &state);
    COPY_SOLID_STATE(p, &state);
    COPY_SOLID_STRESS(p, &shown);
    if (!model->tracks_deformation) return;
    float after[3][3];
    advance_deformation(p->affine, p->deformation, after);
    matrix_copy(p->deformation, after);
}

#endif

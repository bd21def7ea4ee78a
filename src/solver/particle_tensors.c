#include "solver/particle_tensors.h"

PORTABLE void cauchy_stress(const Model *model, const Particle *p, float pressure,
                            float stress[6]) {
    float deviator[DEVIATOR_SIZE], matrix[3][3];
    double pascals;
    if (model_is_solid(model, p->material)) {
        memcpy(deviator, p->deviatoric_impulse, sizeof deviator);
        pascals = -model->units.pressure * model->liquids[p->material].density;
    } else if (model->substances[p->material].non_newtonian) {
        memcpy(deviator, p->deviatoric_impulse, sizeof deviator);
        pascals = 4 * model->units.pressure * model->liquids[p->material].density;
    } else {
        symmetric_deviator(p->affine, deviator);
        pascals = 2 * model->substances[p->material].viscosity / model->units.time;
    }
    FOR_DEVIATOR(n)
        deviator[n] = (float)(pascals * deviator[n]);
    symmetric_matrix((float)(-model->units.pressure * pressure), deviator, matrix);
    FOR_AXES(a) {
        stress[a] = matrix[a][a];
        stress[3 + a] = matrix[a][(a + 1) % 3];
    }
}

PORTABLE void deformation_gradient(const Model *model, const Particle *p, float F[3][3]) {
    matrix_copy(F, p->deformation);
    float stretch = model_is_solid(model, p->material) ? 1 : cbrtf(1 + p->strain);
    FOR_AXES(a)
        F[a][a] += stretch;
}

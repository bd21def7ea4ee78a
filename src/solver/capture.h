/* What a frame records of a particle, in SI units. */
#ifndef PBMPM_SOLVER_CAPTURE_H
#define PBMPM_SOLVER_CAPTURE_H

#include "base/id_rank.h"
#include "solver/frame_arrays.h"
#include "solver/model.h"
#include "solver/particle_tensors.h"
#include "solver/view.h"

typedef struct {
    const Model *model;
    FrameArrays arrays;
    IdRank ranks; /* empty if no particle can leave, so that an id is a row */
    Phase phase;
    double datum[3]; /* that positions are measured from */
    bool is_plain;   /* only ids, positions and velocities are wanted, so totals may be left out */
} Capture;

/* Whether the particles' pressures have to be averaged through the grid first. */
PORTABLE static inline bool capture_averages_pressure(const Capture *capture) {
    return model_averages_pressure(capture->model) &&
           (capture->arrays.pressure || capture->arrays.stress);
}

/* Over some of the particles, in the solver's units. */
typedef struct {
    double mass;
    double momentum[3], first_moment[3];
    double twice_kinetic_energy;
    float max_speed_squared, min_strain;
} Totals;

PORTABLE static inline void totals_merge(Totals *totals, const Totals *part) {
    totals->mass += part->mass;
    FOR_AXES(a) {
        totals->momentum[a] += part->momentum[a];
        totals->first_moment[a] += part->first_moment[a];
    }
    totals->twice_kinetic_energy += part->twice_kinetic_energy;
    totals->max_speed_squared = fmaxf(totals->max_speed_squared, part->max_speed_squared);
    totals->min_strain = fminf(totals->min_strain, part->min_strain);
}

FORMULA size_t capture_row(const Capture *capture, uint32_t id) {
    return capture->ranks.count > 0 ? id_rank_of(&capture->ranks, id) : id;
}

/* The fields that need the whole particle. */
FORMULA void capture_state(const Capture *capture, const ParticleView *view, float pressure,
                           size_t row) {
    const FrameArrays *out = &capture->arrays;
    Particle p;
    view_copy(view, &p);
    if (out->stress) cauchy_stress(capture->model, &p, pressure, out->stress[row]);
    if (out->deformation_gradient)
        deformation_gradient(capture->model, &p, out->deformation_gradient[row]);
    if (out->plastic_strain) out->plastic_strain[row] = p.plastic_strain;
    if (out->plastic_volume) out->plastic_volume[row] = p.plastic_volume;
    if (out->dilation) out->dilation[row] = p.dilation;
    for (int a = 0; a < 3 && out->velocity_gradient; a++)
        FOR_AXES(b)
            out->velocity_gradient[row][a][b] =
                (float)(p.affine[a][b] / capture->model->units.time);
}

/* What a plain capture holds. `position` gets the particle's, in cells. Returns its row. */
FORMULA size_t capture_motion(const Capture *capture, const ParticleView *particle,
                              const Glimpse *glimpse, double position[3]) {
    const Model *model = capture->model;
    const FrameArrays *out = &capture->arrays;
    uint32_t id = view_integer(particle, ELEMENT_OF(id));
    size_t row = capture_row(capture, id);
    glimpsed_position(&model->domain, particle, glimpse, position);
    FOR_AXES(a) {
        if (out->position)
            out->position[row][a] =
                (float)(model->origin[a] - capture->datum[a] + model->units.length * position[a]);
        if (out->velocity)
            out->velocity[row][a] = (float)(model->units.velocity * glimpse->velocity[a]);
    }
    if (out->id) out->id[row] = id;
    return row;
}

/* `pressure` is density times S, averaged through the grid by volume. That would mix a solid's
 * stress into the liquid beside it, which in a long step has the grid's pressure already. */
FORMULA void capture_glimpse(const Capture *capture, const ParticleView *particle,
                             const Glimpse *glimpse, float pressure, Totals *totals) {
    const Model *model = capture->model;
    const Units *units = &model->units;
    const FrameArrays *out = &capture->arrays;
    uint32_t material = view_integer(particle, ELEMENT_OF(material));
    float strain = view_float(particle, ELEMENT_OF(strain)), speed_squared = 0;
    double mass =
        (double)view_float(particle, ELEMENT_OF(volume)) * model->liquids[material].density;

    if (model->acoustics.wets_solids && !model_is_solid(model, material))
        pressure =
            model->liquids[material].density * view_float(particle, ELEMENT_OF(pressure_impulse));

    double position[3];
    size_t row = capture_motion(capture, particle, glimpse, position);
    FOR_AXES(a) {
        float velocity = glimpse->velocity[a];
        totals->momentum[a] += mass * velocity;
        totals->first_moment[a] += mass * position[a];
        speed_squared += velocity * velocity;
    }
    if (out->pressure) out->pressure[row] = (float)(units->pressure * pressure);
    if (out->density) out->density[row] = (float)model->substances[material].density / (1 + strain);
    if (out->mass) out->mass[row] = (float)(units->mass * mass);
    if (out->material) out->material[row] = (int32_t)material;
    if (out->body)
        out->body[row] = !model_is_solid(model, material) ? -1
                         : model->long_steps ? (int32_t)view_integer(particle, ELEMENT_OF(body))
                                             : 0;
    if (out->stress || out->deformation_gradient || out->plastic_strain || out->plastic_volume ||
        out->dilation || out->velocity_gradient)
        capture_state(capture, particle, pressure, row);
    totals->mass += mass;
    totals->twice_kinetic_energy += mass * speed_squared;
    if (speed_squared > totals->max_speed_squared) totals->max_speed_squared = speed_squared;
    if (strain < totals->min_strain) totals->min_strain = strain;
}

#if LANES == 1
FORMULA void capture_particle(const Capture *capture, const ParticleView *particle, float pressure,
                              Totals *totals) {
    Glimpse glimpse = glimpse_of(particle, &capture->phase);
    capture_glimpse(capture, particle, &glimpse, pressure, totals);
}
#endif

#endif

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
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of declarations
#define TOTALS_MEMBERS(each, extreme)                                                    \
    double mass each, momentum[3] each, first_moment[3] each, twice_kinetic_energy each; \
    extreme max_speed_squared, min_strain;
// NOLINTEND(bugprone-macro-parentheses)

typedef struct {
    TOTALS_MEMBERS(, float)
} Totals;

#if LANES == 1
typedef Totals LaneTotals;
#else
typedef struct {
    TOTALS_MEMBERS([LANES], real)
} LaneTotals;
#endif

/* In the order of the lanes. */
FORMULA void totals_merge(Totals *__restrict__ totals, const LaneTotals *part) {
    for (int lane = 0; lane < LANES; lane++) {
        totals->mass += LANE_OF(part->mass, lane);
        FOR_AXES(a) {
            totals->momentum[a] += LANE_OF(part->momentum[a], lane);
            totals->first_moment[a] += LANE_OF(part->first_moment[a], lane);
        }
        totals->twice_kinetic_energy += LANE_OF(part->twice_kinetic_energy, lane);
        float fastest = LANE_OF(part->max_speed_squared, lane);
        float least = LANE_OF(part->min_strain, lane);
        if (fastest > totals->max_speed_squared) totals->max_speed_squared = fastest;
        if (least < totals->min_strain) totals->min_strain = least;
    }
}

FORMULA bool wants_state(const FrameArrays *out) {
    return out->stress || out->deformation_gradient || out->plastic_strain || out->plastic_volume ||
           out->dilation || out->velocity_gradient;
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

/* What is known of the particles in hand, one to a lane. A plain capture reads the first three. */
typedef struct {
    Glimpse glimpse;
    truth lanes, ids;
    truth materials, is_solid;
    real volume, strain, density, pressure_impulse; /* the density is relative, as in a Liquid */
    real pressure;      /* density times S, averaged through the grid by volume */
    ParticleView first; /* of lane 0. The others' elements come next after its own. */
} Observed;

FORMULA double mass_in_lane(const Observed *p, int lane) {
    return (double)LANE_OF(p->volume, lane) * LANE_OF(p->density, lane);
}

FORMULA void add_to_totals(const Observed *p, LaneTotals *totals) {
    const Glimpse *glimpse = &p->glimpse;
    const real *velocity = glimpse->velocity;
    real speed_squared =
        velocity[0] * velocity[0] + velocity[1] * velocity[1] + velocity[2] * velocity[2];
    FOR_EACH_LANE(lane) {
        double mass = mass_in_lane(p, lane);
        FOR_AXES(a) {
            LANE_OF(totals->momentum[a], lane) += mass * LANE_OF(velocity[a], lane);
            LANE_OF(totals->first_moment[a], lane) += mass * glimpsed_position(glimpse, a, lane);
        }
        LANE_OF(totals->mass, lane) += mass;
        LANE_OF(totals->twice_kinetic_energy, lane) += mass * LANE_OF(speed_squared, lane);
    }
    totals->max_speed_squared = real_max(speed_squared, totals->max_speed_squared);
    totals->min_strain = real_min(where(p->lanes, p->strain), totals->min_strain);
}

/* The lanes in use, and the row of the frame for each. */
typedef struct {
    unsigned lanes;
    size_t rows[LANES];
} FrameRows;

FORMULA void find_frame_rows(const Capture *capture, truth lanes, truth ids, FrameRows *found) {
    found->lanes = lane_bits(lanes);
    FOR_SET_BITS(lane, found->lanes) {
        uint32_t id = (uint32_t)LANE_OF(ids, lane);
        found->rows[lane] = capture->ranks.count > 0 ? id_rank_of(&capture->ranks, id) : id;
    }
}

/* The lanes that have something to give an array. */
#define FOR_STORED(lane, array, at) FOR_SET_BITS(lane, (array) ? (at)->lanes : 0)

FORMULA void store_vectors(float (*array)[3], const FrameRows *at, const float values[3][LANES]) {
    FOR_STORED(lane, array, at)
        FOR_AXES(a)
            array[at->rows[lane]][a] = values[a][lane];
}

FORMULA void capture_motion(const Capture *capture, const Observed *p, const FrameRows *at) {
    const Model *model = capture->model;
    float position[3][LANES], velocity[3][LANES];
    FOR_AXES(a) {
        double origin = model->origin[a] - capture->datum[a];
        FOR_EACH_LANE(lane) {
            position[a][lane] =
                (float)(origin + model->units.length * glimpsed_position(&p->glimpse, a, lane));
            velocity[a][lane] =
                (float)(model->units.velocity * LANE_OF(p->glimpse.velocity[a], lane));
        }
    }
    store_vectors(capture->arrays.position, at, (const float(*)[LANES])position);
    store_vectors(capture->arrays.velocity, at, (const float(*)[LANES])velocity);
    FOR_STORED(lane, capture->arrays.id, at)
        capture->arrays.id[at->rows[lane]] = (uint32_t)LANE_OF(p->ids, lane);
}

FORMULA ParticleView view_in_lane(const Observed *p, int lane) {
    ParticleView view = p->first;
    view.elements += lane * sizeof(float);
    return view;
}

FORMULA int32_t body_in_lane(const Model *model, const Observed *p, int lane) {
    if (!LANE_OF(p->is_solid, lane)) return -1;
    ParticleView view = view_in_lane(p, lane);
    return model->long_steps ? (int32_t)view_integer(&view, ELEMENT_OF(body)) : 0;
}

/* The average would mix a solid's stress into the liquid beside it, which in a long step has the
 * grid's pressure already. */
FORMULA void capture_matter(const Capture *capture, const Observed *p, const FrameRows *at) {
    const Model *model = capture->model;
    const FrameArrays *out = &capture->arrays;
    real pressure = p->pressure;
    if (model->acoustics.wets_solids)
        pressure = choose(p->is_solid, pressure, p->density * p->pressure_impulse);
    real pascals = (float)model->units.pressure * pressure, swelling = 1.0F + p->strain;
    FOR_STORED(lane, out->pressure, at)
        out->pressure[at->rows[lane]] = LANE_OF(pascals, lane);
    FOR_STORED(lane, out->density, at)
        out->density[at->rows[lane]] =
            (float)model->substances[LANE_OF(p->materials, lane)].density / LANE_OF(swelling, lane);
    FOR_STORED(lane, out->mass, at)
        out->mass[at->rows[lane]] = (float)(model->units.mass * mass_in_lane(p, lane));
    FOR_STORED(lane, out->material, at)
        out->material[at->rows[lane]] = LANE_OF(p->materials, lane);
    FOR_STORED(lane, out->body, at)
        out->body[at->rows[lane]] = body_in_lane(model, p, lane);
    FOR_STORED(lane, wants_state(out), at) {
        ParticleView view = view_in_lane(p, lane);
        capture_state(capture, &view, LANE_OF(pressure, lane), at->rows[lane]);
    }
}

FORMULA void capture_observed(const Capture *capture, const Observed *p, const FrameRows *at,
                              LaneTotals *totals) {
    capture_motion(capture, p, at);
    if (capture->is_plain) return;
    capture_matter(capture, p, at);
    add_to_totals(p, totals);
}

#if LANES == 1
FORMULA void capture_particle(const Capture *capture, const ParticleView *particle, float pressure,
                              Totals *totals) {
    const Model *model = capture->model;
    uint32_t material = view_integer(particle, ELEMENT_OF(material));
    const Observed observed = {glimpse_of(&model->domain, particle, &capture->phase),
                               true,
                               (int32_t)view_integer(particle, ELEMENT_OF(id)),
                               (int32_t)material,
                               model_is_solid(model, material),
                               view_float(particle, ELEMENT_OF(volume)),
                               view_float(particle, ELEMENT_OF(strain)),
                               model->liquids[material].density,
                               view_float(particle, ELEMENT_OF(pressure_impulse)),
                               pressure,
                               *particle};
    FrameRows at;
    find_frame_rows(capture, true, observed.ids, &at);
    capture_observed(capture, &observed, &at, totals);
}
#endif

#endif

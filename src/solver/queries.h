/* What probes and emitters ask of each particle in a region. */
#ifndef PBMPM_SOLVER_QUERIES_H
#define PBMPM_SOLVER_QUERIES_H

#include "math/bspline.h"
#include "solver/model.h"
#include "solver/particle_tensors.h"
#include "solver/view.h"

/* X(kind, name). Each has a function NAME_answer(). */
#define QUERIES(X)                \
    X(QUERY_FILL, fill)           \
    X(QUERY_PRESSURE, pressure)   \
    X(QUERY_VELOCITY, velocity)   \
    X(QUERY_STRESS, stress)       \
    X(QUERY_FLOW, flow)           \
    X(QUERY_LEADER, leader)       \
    X(QUERY_VOLUME, volume)       \
    X(QUERY_OCCUPANCY, occupancy) \
    X(QUERY_SQUEEZE, squeeze)

#define DECLARE_QUERY(kind, name) kind,
typedef enum { QUERIES(DECLARE_QUERY) } QueryKind;
#undef DECLARE_QUERY

/* The quadratic kernel around a point. */
typedef struct {
    int axes;         /* 3 for a point, 2 for a vertical line */
    int32_t node[3];  /* nearest to the centre, perhaps in a periodic image of the tank */
    float offset[3];  /* of the centre from that node */
    bool mirrored[3]; /* whether a wall cuts the kernel */
} ProbeKernel;

typedef struct {
    int axis, sign;
} Heading;

/* An emitter's sites: the centres of the tank's sub-cells, numbered from 0 at its lowest corner. */
typedef struct {
    NodeBox box; /* with one site to spare all round */
    int per_cell;
    float site_volume;
    bool *inside;     /* over the box */
    float *occupancy; /* likewise; 1 at the rest density */
} SiteLattice;

typedef struct {
    QueryKind kind;
    const Model *model;
    Phase phase;
    ProbeKernel kernel;         /* for fill, pressure, velocity, stress and flow */
    Heading heading;            /* for the leader and the flow */
    Shape shape;                /* for the volume */
    double section[2][3];       /* for the flow: its lowest and highest corners */
    SiteLattice lattice;        /* for occupancy and squeeze */
    float squeeze;              /* the strain to take off each particle inside */
    float evening, mean_strain; /* and the share of the way that it goes to that mean */
} Query;

/* Starts zeroed. */
typedef struct {
    double volume, sums[SYMMETRIC_SIZE];
    double lead; /* the sign times the position, if lead_volume is not 0 */
    float lead_volume;

    /* The last node whose distance from the shape was taken, if any was. */
    int32_t node[3];
    float node_distance;
    bool has_node;
} Answer;

PORTABLE static inline void answer_lead(Answer *answer, double lead, float volume) {
    if (answer->lead_volume > 0 && lead <= answer->lead) return;
    answer->lead = lead;
    answer->lead_volume = volume;
}

PORTABLE static inline void answer_merge(Answer *answer, const Answer *part) {
    answer->volume += part->volume;
    FOR_SYMMETRIC(n)
        answer->sums[n] += part->sums[n];
    if (part->lead_volume > 0) answer_lead(answer, part->lead, part->lead_volume);
}

/* ---- Probes ---- */

/* Of the kernel at `offset` from its node. The part of it beyond a wall is folded back, so the
 * weights still add up to 1. */
PORTABLE static inline float axis_weight(const Query *query, const ParticleView *particle, int axis,
                                         float offset) {
    const ProbeKernel *kernel = &query->kernel;
    float retreat = view_retreat(particle, axis, &query->phase);
    float weight =
        quadratic_kernel((float)(particle->node[axis] - kernel->node[axis]) +
                         view_float(particle, ELEMENT_OF(offset) + axis) - retreat - offset);
    if (!kernel->mirrored[axis]) return weight;
    double sum = view_position(particle, axis) - retreat + kernel->node[axis] + offset;
    double cells = query->model->domain.cells[axis];
    return weight + quadratic_kernel((float)sum) + quadratic_kernel((float)(2 * cells - sum));
}

/* Adds to the volume, and returns what it added. */
PORTABLE static inline float weigh(const Query *query, const ParticleView *particle,
                                   Answer *answer) {
    float volume = view_float(particle, ELEMENT_OF(volume));
    for (int a = 0; a < query->kernel.axes; a++)
        volume *= axis_weight(query, particle, a, query->kernel.offset[a]);
    answer->volume += volume;
    return volume;
}

/* The grid's fill, interpolated between the nodes on either side of the line. The kernel alone is
 * too narrow: where a flow has drawn its particles apart, it would read each passing row as a wave.
 * The first sum is what its strain adds to it.
 */
PORTABLE static inline void fill_answer(const Query *query, const ParticleView *particle,
                                        Answer *answer) {
    float volume = view_float(particle, ELEMENT_OF(volume));
    for (int a = 0; a < query->kernel.axes; a++) {
        float offset = query->kernel.offset[a], share = fabsf(offset);
        volume *= (1 - share) * axis_weight(query, particle, a, 0) +
                  share * axis_weight(query, particle, a, copysignf(1, offset));
    }
    answer->volume += volume;
    answer->sums[0] += volume * view_float(particle, ELEMENT_OF(strain));
}

/* The second and third sums are the pressure's and the volume of the liquid alone. */
PORTABLE static inline void pressure_answer(const Query *query, const ParticleView *particle,
                                            Answer *answer) {
    uint32_t material = view_integer(particle, ELEMENT_OF(material));
    float weight = weigh(query, particle, answer);
    float pressure = weight * query->model->liquids[material].density *
                     view_float(particle, ELEMENT_OF(pressure_impulse));
    answer->sums[0] += pressure;
    if (model_is_solid(query->model, material)) return;
    answer->sums[1] += pressure;
    answer->sums[2] += weight;
}

PORTABLE static inline void velocity_answer(const Query *query, const ParticleView *particle,
                                            Answer *answer) {
    float weight = weigh(query, particle, answer);
    FOR_AXES(a)
        answer->sums[a] += weight * view_velocity(particle, a, &query->phase);
}

PORTABLE static inline void stress_answer(const Query *query, const ParticleView *particle,
                                          Answer *answer) {
    float weight = weigh(query, particle, answer), stress[SYMMETRIC_SIZE];
    if (weight == 0) return;
    Particle p;
    view_copy(particle, &p);
    cauchy_stress(query->model, &p, query->model->liquids[p.material].density * p.pressure_impulse,
                  stress);
    FOR_SYMMETRIC(n)
        answer->sums[n] += weight * stress[n];
}

/* The kernel spreads the section along its normal alone. */
PORTABLE static inline void flow_answer(const Query *query, const ParticleView *particle,
                                        Answer *answer) {
    int axis = query->heading.axis;
    FOR_AXES(a) {
        double at = view_position(particle, a) - view_retreat(particle, a, &query->phase);
        if (a != axis && (at < query->section[0][a] || at >= query->section[1][a])) return;
    }
    answer->sums[0] += view_float(particle, ELEMENT_OF(volume)) *
                       axis_weight(query, particle, axis, query->kernel.offset[axis]) *
                       (float)query->heading.sign * view_velocity(particle, axis, &query->phase);
}

PORTABLE static inline void leader_answer(const Query *query, const ParticleView *particle,
                                          Answer *answer) {
    int axis = query->heading.axis;
    double position = view_position(particle, axis) - view_retreat(particle, axis, &query->phase);
    answer_lead(answer, query->heading.sign * position, view_float(particle, ELEMENT_OF(volume)));
}

/* A cell's particles come together, and most cells are wholly in or out. */
PORTABLE static inline void volume_answer(const Query *query, const ParticleView *particle,
                                          Answer *answer) {
    const Domain *domain = &query->model->domain;
    const int32_t *node = particle->node;
    double point[3] = {(double)node[0], (double)node[1], (double)node[2]};
    FOR_AXES(a) {
        answer->has_node &= answer->node[a] == node[a];
        answer->node[a] = node[a];
    }
    if (!answer->has_node) {
        answer->has_node = true;
        answer->node_distance = (float)shape_distance(&query->shape, point);
        FOR_AXES(a) {
            if (node[a] == 0 && domain_is_periodic(domain, a)) answer->node_distance = 0;
        }
    }
    double distance = answer->node_distance;
    float retreat[3];
    FOR_AXES(a)
        retreat[a] = view_retreat(particle, a, &query->phase);
    if (fabs(distance) < 1 + sqrtf(real_dot(retreat, retreat))) {
        shown_position(domain, particle, &query->phase, point);
        distance = shape_distance(&query->shape, point);
    }
    if (distance <= 1e-9) answer->volume += view_float(particle, ELEMENT_OF(volume));
}

/* ---- Emitters ---- */

/* The site at or below a particle on each axis, and its share of the way to the next. Returns false
 * if that is off the box. */
PORTABLE static inline bool locate_site(const SiteLattice *lattice, const ParticleView *particle,
                                        size_t *index, float beyond[3]) {
    int32_t site[3];
    FOR_AXES(a) {
        double at = view_position(particle, a) * lattice->per_cell - 0.5;
        site[a] = (int32_t)floor(at);
        beyond[a] = (float)(at - site[a]);
        if (site[a] < lattice->box.min[a] || site[a] >= lattice->box.max[a]) return false;
    }
    *index = node_box_index(&lattice->box, site);
    return true;
}

PORTABLE static inline bool nearest_site_is_inside(const SiteLattice *lattice, size_t index,
                                                   const float beyond[3]) {
    FOR_AXES(a)
        index += (beyond[a] >= 0.5F) * node_box_stride(&lattice->box, a);
    return lattice->inside[index];
}

/* Adds to the lattice's occupancy, and answers with the volume inside and its sum of strains. */
PORTABLE static inline void occupancy_answer(const Query *query, const ParticleView *particle,
                                             Answer *answer) {
    const SiteLattice *lattice = &query->lattice;
    size_t index = 0;
    float beyond[3], volume = view_float(particle, ELEMENT_OF(volume));
    if (!locate_site(lattice, particle, &index, beyond)) return;
    for (int corner = 0; corner < 8; corner++) {
        float share = volume / lattice->site_volume;
        size_t at = index;
        FOR_AXES(a) {
            bool next = corner >> a & 1;
            share *= next ? beyond[a] : 1 - beyond[a];
            at += next * node_box_stride(&lattice->box, a);
        }
        add_share(&lattice->occupancy[at], share);
    }
    if (!nearest_site_is_inside(lattice, index, beyond)) return;
    answer->volume += volume;
    answer->sums[0] += volume * view_float(particle, ELEMENT_OF(strain));
}

PORTABLE static inline void squeeze_answer(const Query *query, const ParticleView *particle,
                                           Answer *answer) {
    (void)answer;
    size_t index = 0;
    float beyond[3];
    if (!locate_site(&query->lattice, particle, &index, beyond) ||
        !nearest_site_is_inside(&query->lattice, index, beyond))
        return;
    float strain = view_float(particle, ELEMENT_OF(strain));
    strain += query->evening * (query->mean_strain - strain) - query->squeeze;
    view_set_float(particle, ELEMENT_OF(strain), fmaxf(strain, MIN_STRAIN));
}

#endif

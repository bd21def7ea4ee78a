/* A scene in the solver's units: lengths in cells, times in sub-steps, and masses in cells full of
 * the first material. Every back end works from this. */
#ifndef PBMPM_SOLVER_MODEL_H
#define PBMPM_SOLVER_MODEL_H

#include "boundary/domain.h"
#include "boundary/node_fields.h"
#include "boundary/tension.h"
#include "materials/solid.h"
#include "scene/scene.h"

typedef struct {
    float of_material[MAX_MATERIALS];
    TensionLayer layers[MAX_MATERIALS]; /* one for each tension above 0, from the least */
    int layer_count;
} Tension;

/* What one of the solver's units is in SI. */
typedef struct {
    double length, time, velocity, mass, force;
    double pressure; /* of density times S */
} Units;

/* Of a material, in SI. */
typedef struct {
    double density, viscosity;
    bool non_newtonian;
} Substance;

/* Of the liquid in a long step. */
typedef struct {
    float sound_squared;            /* C^2, of the fastest liquid */
    float shear_modulus;            /* over density, of the Maxwell stress */
    float max_tension;              /* the strain at which the liquid cavitates */
    float viscosity;                /* kinematic, of the first material */
    float flow_index, yield_stress; /* likewise */
    float log_shear_modulus;
    bool non_newtonian;    /* some liquid is */
    float most_viscosity;  /* of any liquid */
    float least_density;   /* likewise */
    float correction_rate; /* 1 / tau; 0 without grid volume preservation */
    bool viscous;          /* the grid can feel some liquid's viscosity */
    bool separates;        /* there are liquids of different densities */
    bool mixed;
    bool wets_solids; /* the scene has both liquids and solids */
    bool has_tension;
} AcousticConstants;

typedef struct {
    Units units;
    double origin[3]; /* of node (0, 0, 0), in metres */
    Substance substances[MAX_MATERIALS];
    size_t seeded_particles;

    const Scene *scene; /* for the settings of the methods other than PB-MPM */
    Domain domain;
    Shape *edits;
    struct BoxTree *edit_tree; /* NULL if there are none */
    size_t edit_count;
    Tension tension;
    Formulation formulation;
    Interpolation interpolation;
    bool long_steps; /* by mpm/long_step; otherwise particles carry the constraints */
    AcousticConstants acoustics;
    int iterations;
    float drift_correction;                 /* 0 without grid volume preservation */
    LiquidConstants liquids[MAX_MATERIALS]; /* of a solid, only the density counts */
    Solid solids[MAX_MATERIALS];
    bool has_liquids, has_solids;
    size_t solid_body_count; /* at least 1 */
    bool repacks_sand, has_elastic;
    float particle_radius;            /* for contact, of one that has none of its own */
    bool reads_fill;                  /* some material corrects its volume by it */
    bool tracks_deformation;          /* of solids, for the frames */
    bool mixed;                       /* more than one material */
    bool has_free_bodies, has_shapes; /* the second: any collider, drain or emitter */
    int *gauge_of_boundary; /* for each wall and collider, an index among the gauges, or -1 */
    size_t boundary_count;
    int gauge_count; /* of boundaries that a probe reads, and of free bodies */
} Model;

/* With no arrays yet. Classic transfers all the momentum in every iteration, and its particles
 * bring back what gravity did in the first. */
PORTABLE static inline NodeFields model_node_fields(const Model *model, int iteration,
                                                    const float gravity[3]) {
    NodeFields nodes = {.has_liquids = model->has_liquids,
                        .only_viscosity = model->liquids[0].viscosity,
                        .iteration = iteration,
                        .iterations = model->iterations};
    FOR_AXES(a)
        nodes.gravity[a] = iteration == 0 ? gravity[a] : 0;
    return nodes;
}

PORTABLE static inline bool model_is_solid(const Model *model, uint32_t material) {
    return model->solids[material].kind != MATERIAL_LIQUID;
}

/* Whether liquid that is packed against a collider is shifted along an axis, in short steps. */
PORTABLE static inline bool model_shifts(const Model *model, int axis) {
    return model->drift_correction > 0 && !domain_is_planar(&model->domain, axis);
}

/* A long step leaves each liquid particle with the grid's pressure. Otherwise frames average it. */
PORTABLE static inline bool model_averages_pressure(const Model *model) {
    return !model->long_steps || model->has_solids;
}

/* How many of a particle's elements the scene uses. The rest stay zero. */
int model_stored_elements(const Model *model);

/* Returns false if memory runs out. Release the result either way. */
bool model_build(Model *model, const Scene *scene);
void model_release(Model *model);

/* The part of model_build() that allocates nothing: all but the domain and the gauges. */
void model_outline(Model *model, const Scene *scene);

/* The part of model_build() that builds a domain, with the model's edits. Its bodies are in the
 * order of the colliders, and not yet posed; its drains and nozzles are shut, and none of its edits
 * is made. Returns false if memory runs out. Release the result either way. */
bool model_build_domain(const Model *model, Domain *domain);

/* The part of model_outline() that sorts the liquids into layers. */
void model_tension(const Scene *scene, Tension *tension);

void point_in_cells(const Grid *grid, const double metres[3], double cells[3]);
#endif

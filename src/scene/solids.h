/* A scene's solids in the solver's units. */
#ifndef PBMPM_SCENE_SOLIDS_H
#define PBMPM_SCENE_SOLIDS_H

#include "materials/particle.h"
#include "materials/solid.h"
#include "scene/scene.h"

bool scene_has_solids(const Scene *scene);

/* Whether particles keep their whole deformation gradient, which only the frames need. */
bool scene_tracks_deformation(const Scene *scene);

/* The least steps a second that meet the CFL condition for the solid's waves. */
double solid_least_rate(const Scene *scene, const Material *material);

Solid solid_constants(const Scene *scene, const Material *material);

/* Gives a particle the elastic strain of a Kirchhoff stress, in Pa with tension positive. That is
 * the force on a unit of its volume at rest. Its plastic state must be set already. */
void solid_set_stress(const Scene *scene, const double stress[3][3], Particle *particle);

/* The same for Cauchy's stress, as xx, yy, zz, xy, yz, xz. One beyond the yield surface returns to
 * that in the first step. */
void solid_set_true_stress(const Scene *scene, const float stress[6], Particle *particle);

#endif

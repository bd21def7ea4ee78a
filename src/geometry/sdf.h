/* A signed distance field (SDF), sampled into a sparse octree that is fine only where it must be.
 * Lengths are in the grid's cells. docs/geometry.md gives the method. */
#ifndef PBMPM_GEOMETRY_SDF_H
#define PBMPM_GEOMETRY_SDF_H

#include "geometry/shape.h"
#include "geometry/triangle.h"

typedef struct Sdf Sdf;

/* The SDF is accurate this far from the surface. Beyond, it gives a lower bound. */
#define SDF_BAND 3.25

typedef struct {
    double point[3];
    double distance, gradient[3];
    double clearance; /* a signed distance of the sampler's own, handed back to it in `nearby` */
    const Triangle *guesses[2]; /* also its own: as it left them in the query before, or NULL */
} SdfQuery;

/* Answers a query whose point is set, from any thread. `nearby`, if not NULL, has the point and
 * clearance of an earlier one, which can spare the sampler an inside test. */
typedef void (*SdfSampler)(void *user, const SdfQuery *nearby, SdfQuery *query);

/* Says, before any work, whether a surface of this area and these bounds is within the limits. */
ShapeStatus sdf_check_size(double area, const double min[3], const double max[3]);

/* For a surface that lies between `min` and `max`. */
ShapeStatus sdf_create(SdfSampler sampler, void *user, const double min[3], const double max[3],
                       Sdf **sdf);
void sdf_destroy(Sdf *sdf);

/* Of the walls between faces that point away from each other, up to twice the band. */
double sdf_least_thickness(const Sdf *sdf);

PORTABLE double sdf_distance(const Sdf *sdf, const double point[3]);
void sdf_distances(const Sdf *sdf, int count, const double (*points)[3], double *distances);

/* Close to the gradient within the band, and not of unit length. */
PORTABLE void sdf_slope(const Sdf *sdf, const double point[3], double slope[3]);

#endif

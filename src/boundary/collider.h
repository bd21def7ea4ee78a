/* A collider as the solver sees it in one step. Lengths are in cells. */
#ifndef PBMPM_BOUNDARY_COLLIDER_H
#define PBMPM_BOUNDARY_COLLIDER_H

#include <stddef.h>
#include <stdint.h>

#include "boundary/condition.h"
#include "geometry/shape.h"

/* Boxes are thickened to this, and thinner shapes get a warning. The grid keeps the two sides of a
 * wall apart down to half of it. */
#define THINNEST_WALL 0.5

typedef struct Body Body;

typedef struct {
    int boundary; /* FACE_COUNT + the collider's index; the tank's faces come first */
    BoundaryCondition condition;
    bool carvable;
    const Body *body; /* NULL if it is fixed */
} ColliderTraits;

typedef struct {
    Shape shape; /* where it is when the step starts */
    ColliderTraits traits;
    double min[3], max[3];
    double shift[3]; /* from the collider to this periodic image of it */

    /* Points are clamped to this box first, which continues the shape through a wall. */
    bool clamped;
    double clamp_min[3], clamp_max[3];

    /* These two are set only among a domain's RoundedColliders. */
    bool is_swift;
    float slack; /* the furthest that the true surface gets from this one in a step */
} PosedCollider;

/* Some of the shapes that have been cut out of carvable colliders. */
typedef struct {
    const Shape *shapes;
    uint32_t *chosen; /* indices among them, in rising order; NULL for the first `count` */
    size_t count;
    const struct BoxTree *tree; /* over all the shapes, made yet or not; may be NULL */
} Edits;

/* A bound on its thinnest part. Only a primitive's is known. */
PORTABLE double collider_least_thickness(const PosedCollider *collider, const Edits *edits);

PORTABLE double collider_distance(const PosedCollider *collider, const Edits *edits,
                                  const double point[3]);

/* The same for up to 8 points, or MOST_POINTS if that is more. */
PORTABLE void collider_distances(const PosedCollider *collider, const Edits *edits, int count,
                                 const double (*points)[3], double *distances);

/* Whether a point is within `reach` of a collider's bounding box. */
PORTABLE static inline bool collider_bounds_reach(const PosedCollider *collider,
                                                  const double point[3], double reach) {
    FOR_AXES(a) {
        if (point[a] < collider->min[a] - reach || point[a] > collider->max[a] + reach)
            return false;
    }
    return true;
}

/* The outward unit normal, from differences over `width`. Returns false where the distance is
 * level. */
PORTABLE bool collider_normal(const PosedCollider *collider, const Edits *edits,
                              const double point[3], double width, double normal[3]);

/* How far the collider's material at a point moves in this step. */
PORTABLE void collider_displacement(const PosedCollider *collider, const double point[3],
                                    double displacement[3]);

/* Moves a point that would be inside at the end of the step to the surface. Returns whether it
 * moved. */
PORTABLE bool collider_expel(const PosedCollider *collider, const Edits *edits, double point[3]);

/* The same where the collider is when the step starts, given the point's distance. */
PORTABLE bool collider_expel_at_start(const PosedCollider *collider, const Edits *edits,
                                      double distance, double point[3]);

#endif

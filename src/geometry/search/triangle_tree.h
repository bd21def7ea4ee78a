/* A bounding volume hierarchy of triangles. Many threads may query it at once. */
#ifndef PBMPM_GEOMETRY_SEARCH_TRIANGLE_TREE_H
#define PBMPM_GEOMETRY_SEARCH_TRIANGLE_TREE_H

#include "geometry/triangle.h"

typedef struct TriangleTree TriangleTree;

/* Copies the triangles, of which there may be none. Returns NULL if memory runs out. */
TriangleTree *triangle_tree_create(const TriangleList *triangles);
void triangle_tree_destroy(TriangleTree *tree);

/* The distance to the nearest triangle, and the unit vector away from it; or infinity if none is
 * within `reach`, which may be infinite too. `*guess` is NULL at first, and keeps the last triangle
 * found, which speeds up a query nearby. */
double triangle_tree_distance(TriangleTree *tree, const double point[3], double reach,
                              const Triangle **guess, double away[3]);

/* The generalised winding number: 1 inside a closed surface that faces outwards, and 0 outside. */
double triangle_tree_winding(TriangleTree *tree, const double point[3]);

/* The same, but far quicker, from the triangles that rays cross: one ray if the surface is
 * watertight, and otherwise three, unless they disagree. So it suits a surface with cracks, and not
 * one with large holes. */
double triangle_tree_layers(TriangleTree *tree, const double point[3]);

/* How far a ray goes before it meets a triangle whose normal has at least `least_cosine` with the
 * ray's unit direction, or else `reach`. */
double triangle_tree_cast(TriangleTree *tree, const double origin[3], const double direction[3],
                          double least_cosine, double reach);

/* Many overlapping triangles defeat any hierarchy. Rather than take hours, a tree that has
 * spent a fixed budget on slow queries acts as if it were empty. */
bool triangle_tree_gave_up(const TriangleTree *tree);

#endif

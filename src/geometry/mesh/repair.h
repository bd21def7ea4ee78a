/* From a triangle soup to a shape with an inside. Lengths are in the grid's cells. */
#ifndef PBMPM_GEOMETRY_MESH_REPAIR_H
#define PBMPM_GEOMETRY_MESH_REPAIR_H

#include "geometry/mesh.h"
#include "geometry/search/triangle_tree.h"
#include "geometry/topology.h"

#define THINNEST_MESH_WALL 0.5

/* Steps off a surface to tell its two sides apart. */
#define MESH_NUDGE 1e-4

/* The skin is the closed surfaces, and the sheets are open ones that get a thickness. The inside is
 * what the skin encloses, and whatever is near a sheet. Starts zeroed. */
typedef struct {
    TriangleList skin, sheets;
    TriangleTree *skin_tree;
    TriangleTree *exposed_tree; /* of the skin that is not buried, or NULL if that is all of it */
} MeshParts;

/* Joins the ends of open edges that all but coincide, and finds the topology again. Returns false
 * if memory runs out. */
bool mesh_weld(TriangleList *triangles, Topology *topology);

/* Turns triangles to face outwards, in place, and sorts them into skin and sheets. Small holes are
 * filled. Returns false if memory runs out. */
bool mesh_repair(TriangleList *triangles, const Topology *topology, MeshParts *parts,
                 MeshFacts *facts);

/* Adds a sheet down the middle of every wall that is too thin. Returns false if memory runs out. */
bool mesh_thicken(MeshParts *parts, MeshFacts *facts);

/* For a mesh whose parts may touch or overlap. Returns false if memory runs out. */
bool mesh_find_exposed(MeshParts *parts);

/* The threshold is under a half, because an internal partition takes up to a half from the winding
 * number on one side, and adds up to a quarter outside. */
static inline bool skin_encloses(TriangleTree *skin, const double point[3]) {
    double winding = triangle_tree_layers(skin, point);
    return winding > 0.375 || winding < -0.375;
}

#endif

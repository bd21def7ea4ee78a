/* How a tree of triangles is stored. */
#ifndef PBMPM_GEOMETRY_SEARCH_TRIANGLE_NODES_H
#define PBMPM_GEOMETRY_SEARCH_TRIANGLE_NODES_H

#include <stdatomic.h>

#include "geometry/search/triangle_tree.h"
#include "math/float4.h"

/* Below the first of these, groups are cut into equal parts. */
enum { UNEVEN_DEPTH = 24, MAX_DEPTH = UNEVEN_DEPTH + 16 };

/* Boxes are in floats. They grow by this share of their distance from the tree's origin, which
 * covers rounding, so they never change a result. */
#define BOX_MARGIN 1e-6

/* Up to four children, one to a SIMD lane. Each has an oriented box, which bounds a slanting
 * surface, or the long slivers of a CAD model, far more tightly than an upright one. */
typedef struct {
    Float4 axes[3][3];
    Float4 middles[3], half_sides[3]; /* along those axes */
    Int4 children;                    /* a node's index, the complement of a triangle's, or 0 */
    Int4 closed;                      /* a mask: the child's surface has no hole or crack */
} Node;

/* The far-field approximation of a node's triangles, for winding numbers. */
typedef struct {
    double centre[3], area_vector[3], radius_squared;
} Dipole;

struct TriangleTree {
    Triangle *triangles;
    Node *nodes; /* the first is the root */
    Dipole *dipoles;
    int32_t node_count;
    double min[3], max[3], origin[3];
    bool is_closed;
    _Atomic uint64_t slow_visits;
};

#endif

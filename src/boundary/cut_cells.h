/* Cut cells: what the colliders leave open of each grid node's kernel, to a fraction of a cell.
 * docs/method.md gives the equations. Lengths are in cells.
 *
 * A wall thinner than the stencil has open nodes on both sides, which must not feel each other. So
 * the points nearest to a node lie on at most two sides, its own and the one behind it, and each
 * side sees only some of the 27 nodes around. */
#ifndef PBMPM_BOUNDARY_CUT_CELLS_H
#define PBMPM_BOUNDARY_CUT_CELLS_H

#include "boundary/nearby.h"
#include "math/bspline.h"
#include "math/tensor.h"

enum { SIDE_FRONT, SIDE_BEHIND, SIDES };
enum { SEES_ALL = (1 << DIRECTIONS) - 1, NO_SHAPE = -1, CUT_CELL_MARGIN = 3, ANCHOR_FACES = 3 };

/* A tangent plane of a collider, as a node sees it. */
typedef struct {
    float distance, normal[3];
} Tangent;

typedef struct {
    float offset[3], distance;   /* the second is not above 0 if the node has no anchor */
    Tangent faces[ANCHOR_FACES]; /* that it was pushed out of */
} Anchor;

typedef struct {
    float distance;       /* the least SDF of the colliders, within NEARBY_REACH */
    float clearance;      /* to the colliders, drains and nozzles */
    float normal[3];      /* outward; zero far from every surface */
    float open;           /* the volume fraction o; 0 if the node is closed */
    float hidden;         /* what is open of its kernel, but beyond a thin wall */
    int32_t owners[2];    /* the two nearest colliders, in the domain's order, or NO_SHAPE */
    float first_share;    /* of 1 - o that is the first owner's; the rest is the second's */
    int32_t nearest;      /* one of the owners */
    int32_t nozzle;       /* that the node is in, or NO_SHAPE */
    uint32_t sees[SIDES]; /* a bit for each direction */
    Tangent parting;      /* the sides; the nearest, where they see the same */
    bool near_thin_wall;  /* some side of it or of a neighbour does not see all */
    float gaps[3];        /* the least SDF on the edge to each next node, if either has sides */

    bool open_edges[3];
    Anchor anchor;
    float owner_distances[2];
    float thin_distance; /* the least SDF of the colliders that may be thin */
    float parts[8];      /* the open share of each half-sized cube that has a corner on the node */
} CutNode;

/* Whether a point at `offset` from a node is so far behind a face that it can only be on the other
 * side of the wall. */
FORMULA truth lies_behind(real distance, const real normal[3], const real offset[3]) {
    return distance + real_dot(normal, offset) < (float)(-0.48 * THINNEST_WALL);
}

/* The share that a collider fills of a cube with that edge, whose centre is at `distance`. */
PORTABLE static inline double cube_share_inside(double distance, double edge) {
    double share = 0.5 - distance / edge;
    return share < 0 ? 0 : share > 1 ? 1 : share;
}

/* `nodes` is an array over `box` grown by CUT_CELL_MARGIN, and only those in `box` are whole. A
 * node's values do not depend on the box. A thread block shares the work. */
PORTABLE void cut_cells_find(const Domain *domain, const Nearby *nearby,
                             Interpolation interpolation, const NodeBox *box, CutNode *nodes);

#endif

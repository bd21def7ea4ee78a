/* The flow between the halves of a split cell, through the gap that the rim of a thin wall leaves
 * open. It passes along the cell's edges that join one half to the other. docs/method.md gives the
 * equations. */
#ifndef PBMPM_MPM_LONG_STEP_GAPS_H
#define PBMPM_MPM_LONG_STEP_GAPS_H

#include "mpm/long_step/rows.h"

/* A cell, as a place that is at one of its corners sees it. */
typedef struct {
    Place place;
    int corner;
    truth split;
} SplitCell;

FORMULA Neighbour corner_of_split(const LiquidGrid *grid, const SplitCell *cell, int corner) {
    return neighbour_at(grid, cell->place, corner_step(corner, 0) - corner_step(cell->corner, 0),
                        corner_step(corner, 1) - corner_step(cell->corner, 1),
                        corner_step(corner, 2) - corner_step(cell->corner, 2));
}

/* An edge is named by either of its corners, and its axis. */
FORMULA truth edge_joins_halves(truth split, int corner, int axis) {
    return has_bit(split, corner) != has_bit(split, corner ^ 1 << axis);
}

FORMULA bool has_gap(const SplitCell *cell, int corner, int axis) {
    return any_lane(edge_joins_halves(cell->split, corner, axis) & has_bit(cell->split, GAP_BIT));
}

/* 0 unless the edge joins the halves. */
FORMULA real gap_at_edge(const LiquidGrid *grid, const SplitCell *cell, int corner, int axis) {
    Neighbour low = corner_of_split(grid, cell, corner & ~(1 << axis));
    return where(edge_joins_halves(cell->split, corner, axis), AT(CONTACT, low, gaps[axis]));
}

/* The velocity is linear between two parallel edges. Its integral over a gap d beside one of them
 * gives that one the weight d (2 - d), and the other d^2. */
FORMULA real edge_aperture(const LiquidGrid *grid, const SplitCell *cell, int corner, int axis) {
    real own = gap_at_edge(grid, cell, corner, axis);
    real beside = real_max(gap_at_edge(grid, cell, corner ^ 1 << (axis + 1) % 3, axis),
                           gap_at_edge(grid, cell, corner ^ 1 << (axis + 2) % 3, axis));
    return where(edge_joins_halves(cell->split, corner, axis),
                 real_max(own * (2.0F - own), beside * beside));
}

/* Times a corner's flux along an axis: what that takes into the corner's own half, and out of the
 * other. The two ends of an edge count by their inertias M / o^2, which keeps the cell stable. */
FORMULA real gap_gradient(const LiquidGrid *grid, const SplitCell *cell, int corner, int axis) {
    Neighbour own = corner_of_split(grid, cell, corner);
    Neighbour other = corner_of_split(grid, cell, corner ^ 1 << axis);
    real open = AT(NODE, own, open), other_open = AT(NODE, other, open);
    real inertia = AT(NODE, own, mass) * other_open * other_open;
    real share = inertia / (inertia + AT(NODE, other, mass) * open * open + 1e-20F);
    return corner_gradient(corner, axis) * edge_aperture(grid, cell, corner, axis) * share;
}

/* From the first half of a cell to the second. */
SELDOM real flow_through_gap(const LiquidGrid *grid, Place place) {
    const SplitCell cell = {place, 0, CONTACT_BITS(place, split)};
    real flow = splat(0);
    if (!any_lane(has_bit(cell.split, GAP_BIT))) return flow;
    for (int k = 0; k < CORNERS; k++) {
        Neighbour corner = corner_of(grid, place, k);
        real inflow = splat(0);
        FOR_AXES(a)
            if (has_gap(&cell, k, a))
                inflow += gap_gradient(grid, &cell, k, a) *
                          (AT(MOTION, corner, flux[a]) - AT(CONTACT, corner, velocity[a]));
        flow += choose(has_bit(cell.split, k), inflow, -inflow);
    }
    return flow;
}

/* Where there is a gap, the difference between the halves' pressures pushes the nodes, and not the
 * wall. */
SELDOM void push_through_gaps(const LiquidGrid *grid, Place node, real push[3], real on_wall[3]) {
    for (int k = 0; k < CORNERS; k++) {
        Neighbour at = cell_with_corner(grid, node, k);
        const SplitCell cell = {node, k, BITS_AT(CONTACT_BITS, at, split)};
        if (!any_lane(has_bit(cell.split, GAP_BIT))) continue;
        real fall = AT(ACOUSTIC, at, pressure) - AT(ACOUSTIC, half_at(grid, at, 1), pressure);
        fall = choose(has_bit(cell.split, k), fall, -fall);
        FOR_AXES(a) {
            if (!has_gap(&cell, k, a)) continue;
            real gained = gap_gradient(grid, &cell, k, a) * fall;
            push[a] += gained;
            on_wall[a] -= gained;
        }
    }
}

#endif

/* How a stage reads the grid. It is written for one place: as many consecutive nodes of a row as a
 * `real` has lanes. It writes only to that place, and reads of its neighbours only what earlier
 * stages wrote, so no result depends on the order in which places are taken. */
#ifndef PBMPM_MPM_LONG_STEP_ROWS_H
#define PBMPM_MPM_LONG_STEP_ROWS_H

#include "mpm/long_step/peaks.h"

typedef struct {
    int32_t row;
    int lane; /* the first */
} Place;

/* The fields of a place, in the `grid` that is in scope. Cells take the place of one half. */
// NOLINTBEGIN(bugprone-macro-parentheses): the last argument names a member
#define REALS_AT(rows, place, field) (*(real *)&(rows).field[(place).lane])
#define INTEGERS_AT(rows, place, field) (*(truth *)&(rows).field[(place).lane])
#define MOTION(place, field) REALS_AT(grid->motion[(place).row], place, field)
#define NODE(place, field) REALS_AT(grid->nodes[(place).row], place, field)
#define NODE_BITS(place, field) INTEGERS_AT(grid->nodes[(place).row], place, field)
#define FORCE(place, field) REALS_AT(grid->forces[(place).row], place, field)
#define SOLID(place, field) REALS_AT(grid->solid_rows[(place).row], place, field)
#define ACOUSTIC(place, field) REALS_AT(grid->acoustics[(place).row], place, field)
#define CELL(place, field) REALS_AT(grid->cells[(place).row], place, field)
#define CELL_BITS(place, field) INTEGERS_AT(grid->cells[(place).row], place, field)
#define SHEAR(place, field) REALS_AT(grid->shear[(place).row], place, field)
#define CONTACTS_OF(place) grid->contacts[grid->links[(place).row].contacts]
#define CONTACT(place, field) REALS_AT(CONTACTS_OF(place), place, field)
#define CONTACT_BITS(place, field) INTEGERS_AT(CONTACTS_OF(place), place, field)

/* The same for the nodes or cells one step away. `FIELDS` is one of the macros above. */
#define AT(FIELDS, neighbour, field) \
    lanes_beside(FIELDS((neighbour).own, field), FIELDS((neighbour).next, field), (neighbour).step)
#define BITS_AT(FIELDS, neighbour, field)                           \
    bits_of(lanes_beside(from_bits(FIELDS((neighbour).own, field)), \
                         from_bits(FIELDS((neighbour).next, field)), (neighbour).step))

/* The halves that the cells around a place may have, if it has the flag. */
#define FOR_HALVES(half, place, flag) \
    for (int half = 0; half < (row_has(grid, place, flag) ? HALVES : 1); half++)
// NOLINTEND(bugprone-macro-parentheses)

FORMULA bool row_has(const LiquidGrid *grid, Place place, uint32_t flags) {
    return grid->flags[place.row] & flags;
}

FORMULA void flag_row(const LiquidGrid *grid, Place place, uint32_t flag, truth condition) {
    if (any_lane(condition)) set_bits(&grid->flags[place.row], flag);
}

/* Starts memory on its way to a processor's cache. It need not exist. */
FORMULA void fetch_ahead(const void *start, size_t bytes) {
#ifndef __CUDACC__
    for (size_t byte = 0; byte < bytes; byte += CACHE_LINE)
        __builtin_prefetch((const char *)start + byte, 1, 2);
#endif
    (void)start, (void)bytes;
}

/* What to fetch. On a large grid a sub-step would mostly wait for its rows. */
FORMULA Place place_ahead(const LiquidGrid *grid, Place place) {
    enum { ROWS_AHEAD = 8 };
    place.row = place.row + ROWS_AHEAD < grid->row_count ? place.row + ROWS_AHEAD : 0;
    return place;
}

FORMULA real solid_share(const LiquidGrid *grid, Place place) {
    return row_has(grid, place, ROW_SOLID) ? SOLID(place, share) : splat(0);
}

/* What neither liquid nor solids have of a node. */
FORMULA real collider_share(const LiquidGrid *grid, Place place) {
    return 1.0F - (NODE(place, open) + solid_share(grid, place));
}

/* From a strain as the cells around a node have it, which in a mixture is times the modulus. */
FORMULA real strain_of_liquid(const LiquidGrid *grid, Place place, real strain) {
    if (!grid->constants.mixed) return strain;
    return strain * (NODE(place, volume) * NODE(place, wall_share) * NODE(place, inverse_mass));
}

FORMULA Place half_of(const LiquidGrid *grid, Place place, int half) {
    place.row += half * grid->half_offset;
    return place;
}

/* The place that starts `nodes` along x from this one, at most a row away, and one step along y and
 * z. */
FORMULA Place place_beside(const LiquidGrid *grid, Place place, int nodes, int y, int z) {
    int lane = place.lane + nodes, x = nodes == 0 ? 0 : lane < 0 ? -1 : lane >= ROW_NODES;
    if (x || y || z) place.row = grid->links[place.row].neighbours[direction_of(x, y, z)];
    place.lane = lane - x * ROW_NODES;
    return place;
}

typedef struct {
    Place own, next; /* at the same x, and the next place in the direction of the step */
    int step;        /* along x */
} Neighbour;

FORMULA Neighbour neighbour_at(const LiquidGrid *grid, Place place, int x, int y, int z) {
    Neighbour neighbour = {place_beside(grid, place, 0, y, z),
                           place_beside(grid, place, x * LANES, y, z), x};
    return neighbour;
}

FORMULA int corner_step(int corner, int axis) {
    return corner >> axis & 1;
}

FORMULA Neighbour corner_of(const LiquidGrid *grid, Place cell, int corner) {
    return neighbour_at(grid, cell, corner_step(corner, 0), corner_step(corner, 1),
                        corner_step(corner, 2));
}

/* The cell that has a node as that corner. */
FORMULA Neighbour cell_with_corner(const LiquidGrid *grid, Place node, int corner) {
    return neighbour_at(grid, node, -corner_step(corner, 0), -corner_step(corner, 1),
                        -corner_step(corner, 2));
}

FORMULA Neighbour half_at(const LiquidGrid *grid, Neighbour cell, int half) {
    cell.own = half_of(grid, cell.own, half);
    cell.next = half_of(grid, cell.next, half);
    return cell;
}

/* G: the gradient of a corner's trilinear weight at the cell's centre. */
FORMULA float corner_gradient(int corner, int axis) {
    return corner_step(corner, axis) ? 0.25F : -0.25F;
}

FORMULA truth corner_is_in_half(truth split, int corner, int half) {
    return half ? has_bit(split, corner) : truth_not(has_bit(split, corner));
}

/* Whether a node is a corner of one half of a cell around it. */
FORMULA truth node_is_in_half(const LiquidGrid *grid, Place node, int corner, int half) {
    if (!row_has(grid, node, ROW_BESIDE_SPLIT)) return splat(0) == 0.0F;
    return corner_is_in_half(CONTACT_BITS(node, second_corners), corner, half);
}

FORMULA real coordinate_of(const LiquidGrid *grid, Place place, int axis) {
    int32_t first = grid->links[place.row].first_node[axis];
    return axis == 0 ? lane_numbers() + (float)(first + place.lane) : splat((float)first);
}

/* From a wall to the nodes, along its axis. */
FORMULA real offset_from_wall(const LiquidGrid *grid, Place place, int face) {
    int32_t wall = face % 2 * grid->size[face / 2];
    return coordinate_of(grid, place, face / 2) - (float)wall;
}

FORMULA truth is_on_wall(const LiquidGrid *grid, Place place, int face) {
    return offset_from_wall(grid, place, face) == 0.0F;
}

/* The sign of a wall's normal, into the tank. */
FORMULA float inward_from(int face) {
    return face % 2 ? -1.0F : 1.0F;
}

FORMULA real real_length(const real vector[3]) {
    return real_sqrt(real_dot(vector, vector));
}

/* Adds forces at a place's nodes to a gauge. `shift` is from the boundary to this periodic image.
 */
FORMULA void add_load(const LiquidGrid *grid, Place place, int gauge, const double shift[3],
                      const real force[3]) {
    if (!any_lane((force[0] != 0.0F) | (force[1] != 0.0F) | (force[2] != 0.0F))) return;
    double point[3], total[3];
    FOR_AXES(a) {
        point[a] = grid->links[place.row].first_node[a] + (a == 0) * place.lane - shift[a];
        total[a] = lane_sum(force[a]);
    }
    Wrench load = wrench_at(point, total);
    load.angular[1] -= lane_sum(lane_numbers() * force[2]);
    load.angular[2] += lane_sum(lane_numbers() * force[1]);
    UNROLLED
    for (int n = 0; n < FREEDOMS; n++)
        exact_add(own_sums(grid, gauge) + SUM_LOAD + n, load.all[n]);
}

/* One way through the different values in some lanes, such as the colliders that own its nodes. */
typedef struct {
    truth values, left;
    truth lanes; /* that have the value in hand */
    int32_t value;
} Distinct;

FORMULA Distinct distinct_among(truth values, truth lanes) {
    Distinct distinct = {values, lanes & (values != (int32_t)NO_SHAPE), lanes, 0};
    return distinct;
}

FORMULA bool distinct_next(Distinct *distinct) {
    if (!any_lane(distinct->left)) return false;
    distinct->value = first_lane(distinct->left, distinct->values);
    distinct->lanes = distinct->left & (distinct->values == distinct->value);
    distinct->left &= truth_not(distinct->lanes);
    return true;
}

#endif

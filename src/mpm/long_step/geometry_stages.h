/* The stages that follow the colliders' shapes. Each takes one node at a time. */
#ifndef PBMPM_MPM_LONG_STEP_GEOMETRY_STAGES_H
#define PBMPM_MPM_LONG_STEP_GEOMETRY_STAGES_H

#include "mpm/long_step/gaps.h"
#include "mpm/long_step/site.h"

/* ---- Cut cells, a brick at a time ---- */

FORMULA uint32_t flags_of_node(const LiquidGrid *grid, const CutNode *cut) {
    uint32_t flags = cut->clearance < (float)NEARBY_REACH ? ROW_NEAR : 0;
    if (cut->near_thin_wall) flags |= ROW_THIN;
    if (cut->near_thin_wall || cut->open < 1) flags |= ROW_CUT;
    for (int rank = 0; rank < 2 && cut->owners[rank] != NO_SHAPE; rank++) {
        const ColliderLink *collider = &grid->colliders[cut->owners[rank]];
        if (collider->is_free) flags |= ROW_FREE;
        if (flags & ROW_CUT && collider->body >= 0) flags |= ROW_MOVING;
        if (flags & ROW_CUT && collider->gauge >= 0) flags |= ROW_GAUGED;
    }
    return flags;
}

FORMULA void store_cut_node(const LiquidGrid *grid, const CutNode *cut, ContactRow *row, int x) {
    BoundaryCondition condition = {0, 0, false, false};
    const Body *body = NULL;
    if (cut->nearest != NO_SHAPE) {
        condition = grid->model->domain.colliders[cut->nearest].traits.condition;
        body = grid->model->domain.colliders[cut->nearest].traits.body;
    }
    row->distance[x] = cut->parting.distance;
    row->clearance[x] = cut->clearance;
    row->open[x] = cut->open;
    row->first_share[x] = cut->first_share;
    row->friction[x] = condition.friction;
    row->roughness[x] = condition.roughness;
    row->has_wall_law[x] = -condition.has_wall_law;
    row->keeps_steps[x] = -(body_is_free(body) && !body_has_round_axis(body));
    row->nozzle[x] = cut->nozzle;
    row->centripetal[x] = 0;
    row->split[x] = 0;
    row->rim[x] = NO_SHAPE;
    FOR_AXES(a) {
        row->normal[a][x] = cut->parting.normal[a];
        row->gaps[a][x] = cut->gaps[a];
        row->velocity[a][x] = 0;
    }
    for (int n = 0; n < 2; n++) {
        row->owners[n][x] = cut->owners[n];
        row->sees[n][x] = (int32_t)cut->sees[n];
    }
    set_bits(&row->flags, flags_of_node(grid, cut));
}

/* The stale rows are a whole rectangle. A thread block shares the work. */
PORTABLE static inline void find_cut_cells(const LiquidGrid *grid, int index) {
    const Brick *brick = &grid->bricks[grid->stale_bricks[index]];
    CutNode *patch = grid->patches + (size_t)thread_copy(grid->patch_count) * PATCH_NODES;
    ContactRow *rows = &grid->contacts[brick->contacts];
    const NodeBox box = brick->stale, grown = node_box_grown(&box, CUT_CELL_MARGIN);
    const int32_t *first = brick->first_node;
    FOR_SHARED_ROWS(row, box) {
        if (thread_in_block(0) == 0)
            rows[row[1] - first[1] + ROW_NODES * (row[2] - first[2])].flags = 0;
    }
    cut_cells_find(&grid->model->domain, &brick->nearby, grid->model->interpolation, &box, patch);
    FOR_SHARED_POINTS(node, box)
        store_cut_node(grid, &patch[node_box_index(&grown, node)],
                       &rows[node[1] - first[1] + ROW_NODES * (node[2] - first[2])],
                       node[0] - first[0]);
    thread_block_sync();
}

/* ---- Rows ---- */

FORMULA bool row_reaches(const RowLinks *links, int axis, int32_t node) {
    int32_t along = node - links->first_node[axis];
    return along >= 0 && along < (axis == 0 ? ROW_NODES : 1);
}

/* Nothing moves across a planar axis, so its walls matter only if they hold or are gauged. */
FORMULA uint32_t wall_flags(const LiquidGrid *grid, const RowLinks *links) {
    uint32_t flags = 0;
    for (int face = 0; face < FACE_COUNT; face++) {
        int axis = face / 2;
        if (!grid->closed[face]) continue;
        if (row_reaches(links, axis, face % 2 ? grid->size[axis] - 1 : 1))
            flags |= ROW_BESIDE_WALL << axis;
        if (row_reaches(links, axis, face % 2 * grid->size[axis]) &&
            (!grid->planar[axis] || grid->walls[face].sticks || grid->wall_gauges[face] >= 0))
            flags |= ROW_ON_WALL << face;
    }
    return flags;
}

/* `index` counts every row that the bricks could have. */
FORMULA void link_rows(const LiquidGrid *grid, int index) {
    const Brick *brick = &grid->bricks[index / BRICK_ROWS];
    int y = index % ROW_NODES, z = index % BRICK_ROWS / ROW_NODES;
    int32_t row = brick_row(brick, y, z);
    if (row == 0) return;
    RowLinks *links = &grid->links[row];
    FOR_AXES(k)
        FOR_AXES(j)
            FOR_AXES(i)
                links->neighbours[i + 3 * j + 9 * k] =
                    row_around_brick(grid->bricks, brick, i - 1, y + j - 1, z + k - 1);
    links->first_node[0] = brick->first_node[0];
    links->first_node[1] = brick->first_node[1] + y;
    links->first_node[2] = brick->first_node[2] + z;
    links->contacts = brick->contacts ? brick->contacts + index % BRICK_ROWS : 0;
    links->brick = index / BRICK_ROWS;
    uint32_t near = grid->contacts[links->contacts].flags;
    grid->flags[row] = ROW_EXISTS | wall_flags(grid, links) | near;
    if (near & ROW_THIN) note_peak(grid, PEAK_THIN, 1);
}

/* ---- Thin walls ---- */

/* Over the middle of a wall's rim the normal tells neither side, so a corner's place counts too. */
#define PLACE_WEIGHT 0.5F

FORMULA Place corner_place(const LiquidGrid *grid, Place cell, int corner) {
    return place_beside(grid, cell, corner_step(corner, 0), corner_step(corner, 1),
                        corner_step(corner, 2));
}

FORMULA int direction_between(int corner, int other) {
    return direction_of(corner_step(other, 0) - corner_step(corner, 0),
                        corner_step(other, 1) - corner_step(corner, 1),
                        corner_step(other, 2) - corner_step(corner, 2));
}

/* Looks for two open corners that do not see each other. */
FORMULA bool find_seeds(const LiquidGrid *grid, const Place corners[CORNERS], int seeds[2]) {
    for (int j = 0; j < CORNERS; j++)
        for (int k = 0; k < CORNERS && CONTACT(corners[j], open) > 0; k++) {
            if (has_bit(CONTACT_BITS(corners[j], sees[SIDE_FRONT]), direction_between(j, k)) ||
                CONTACT(corners[k], open) == 0)
                continue;
            seeds[0] = j, seeds[1] = k;
            return true;
        }
    return false;
}

/* Each half grows from a seed. A corner that both see joins the one whose normal is more like its
 * own. */
FORMULA int32_t second_half(const LiquidGrid *grid, Place cell) {
    Place corners[CORNERS];
    int seeds[2];
    for (int k = 0; k < CORNERS; k++)
        corners[k] = corner_place(grid, cell, k);
    if (!find_seeds(grid, corners, seeds)) return 0;
    int32_t split = 0;
    for (int k = 0; k < CORNERS; k++) {
        float likeness = 0;
        FOR_AXES(a) {
            float middle = 0.5F * (float)(corner_step(seeds[0], a) + corner_step(seeds[1], a));
            float outward =
                CONTACT(corners[k], normal[a]) + PLACE_WEIGHT * ((float)corner_step(k, a) - middle);
            likeness += outward * (CONTACT(corners[seeds[1]], normal[a]) -
                                   CONTACT(corners[seeds[0]], normal[a]));
        }
        bool seen[2];
        for (int n = 0; n < 2; n++)
            seen[n] = has_bit(CONTACT_BITS(corners[seeds[n]], sees[SIDE_FRONT]),
                              direction_between(seeds[n], k));
        split |= (seen[0] == seen[1] ? likeness > 0 : seen[1]) << k;
    }
    return split;
}

FORMULA void split_cells(const LiquidGrid *grid, Place place) {
    const SplitCell cell = {place, 0, second_half(grid, place)};
    bool has_gap = false;
    for (int k = 0; k < CORNERS && cell.split; k++)
        FOR_AXES(a)
            has_gap |= !corner_step(k, a) && gap_at_edge(grid, &cell, k, a) > 0;
    CONTACT_BITS(place, split) = cell.split | has_gap << GAP_BIT;
    flag_row(grid, place, ROW_SPLIT, cell.split != 0);
}

/* Which half of one of the cells around a node a side sees most of, or -1 if it sees neither. */
FORMULA int half_seen(const LiquidGrid *grid, Place node, int32_t sees, int cell) {
    Place lowest = place_beside(grid, node, corner_step(cell, 0) - 1, corner_step(cell, 1) - 1,
                                corner_step(cell, 2) - 1);
    int32_t split = CONTACT_BITS(lowest, split);
    int own = CORNERS - 1 - cell, best = -1, least_steps = 4;
    for (int k = 0; k < CORNERS; k++) {
        int steps = count_bits((unsigned)(k ^ own));
        if (steps >= least_steps || !has_bit(sees, direction_between(own, k)) ||
            CONTACT(place_beside(grid, node, corner_step(k, 0) - corner_step(own, 0),
                                 corner_step(k, 1) - corner_step(own, 1),
                                 corner_step(k, 2) - corner_step(own, 2)),
                    open) == 0)
            continue;
        least_steps = steps;
        best = has_bit(split, k);
    }
    return best;
}

/* A ghost cell is seen as its mirror image is. */
FORMULA void find_cells_seen(const LiquidGrid *grid, Place place) {
    int lowest = 0, highest = CORNERS - 1;
    FOR_AXES(a) {
        if (grid->closed[face_of(a, 0)] && is_on_wall(grid, place, face_of(a, 0))) lowest |= 1 << a;
        if (grid->closed[face_of(a, 1)] && is_on_wall(grid, place, face_of(a, 1)))
            highest &= ~(1 << a);
    }
    bool beside_split = false;
    FOR_CORNERS(k)
        beside_split |= BITS_AT(CONTACT_BITS, cell_with_corner(grid, place, k), split) != 0;
    flag_row(grid, place, ROW_BESIDE_SPLIT, beside_split);
    for (int side = 0; side < SIDES; side++) {
        int32_t sees = CONTACT_BITS(place, sees[side]), seen = 0;
        if (sees == SEES_ALL && !beside_split) seen = FIRST_HALVES;
        for (int cell = 0; cell < CORNERS && seen != FIRST_HALVES; cell++) {
            int half = half_seen(grid, place, sees, (cell | lowest) & highest);
            if (half >= 0) seen |= 1 << (half * CORNERS + cell);
        }
        CONTACT_BITS(place, cells_seen[side]) = seen;
    }
}

/* ---- Pressure probes ---- */

FORMULA void read_taps(const LiquidGrid *grid, int index) {
    const PressureTap *tap = &grid->taps[index];
    const Place node = {tap->row, tap->lane};
    const Channel pressures = {grid->acoustics->pressure, sizeof(AcousticRow) / sizeof(float), 0};
    const Channel actives = {grid->cells->active, sizeof(CellRow) / sizeof(float), 0};
    Site site;
    site_locate(grid, node, tap->offset, &site);
    float active = site_gather_cells(&site, &actives);
    grid->tapped[grid->substep * grid->tap_count + index] =
        active > 0 ? site_gather_cells(&site, &pressures) / active : 0;
}

#endif

/* The stages that follow the colliders' shapes. Each takes one node at a time. */
#ifndef PBMPM_MPM_LONG_STEP_GEOMETRY_STAGES_H
#define PBMPM_MPM_LONG_STEP_GEOMETRY_STAGES_H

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
    row->hidden[x] = cut->hidden;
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

FORMULA void link_row(const LiquidGrid *grid, int32_t brick_index, const RowsAround *around, int y,
                      int z) {
    const Brick *brick = &grid->bricks[brick_index];
    int32_t row = brick_row(brick, y, z);
    RowLinks *links = &grid->links[row];
    FOR_AXES(k)
        FOR_AXES(j)
            FOR_AXES(i)
                links->neighbours[i + 3 * j + 9 * k] = around->rows[TILE_SIDE * (z + k) + y + j][i];
    links->first_node[0] = brick->first_node[0];
    links->first_node[1] = brick->first_node[1] + y;
    links->first_node[2] = brick->first_node[2] + z;
    links->contacts = brick->contacts ? brick->contacts + y + ROW_NODES * z : 0;
    links->brick = brick_index;
    uint32_t near = grid->contacts[links->contacts].flags;
    grid->flags[row] = ROW_EXISTS | wall_flags(grid, links) | near;
    if (near & ROW_THIN) note_peak(grid, PEAK_THIN, 1);
}

/* Of one brick. A thread block shares the work. */
FORMULA void link_rows(const LiquidGrid *grid, int index) {
    BLOCK_SHARED RowsAround around;
    find_rows_around(grid->bricks, &grid->bricks[index], &around);
    thread_block_sync();
    FOR_SHARED_RUN(place, 0, BRICK_ROWS, 1) {
        if (grid->bricks[index].rows >> place & 1)
            link_row(grid, index, &around, (int)place % ROW_NODES, (int)place / ROW_NODES);
    }
    thread_block_sync();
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

/* The nodes and cells that one point sees, for code that takes a point at a time. */
#ifndef PBMPM_MPM_LONG_STEP_SITE_H
#define PBMPM_MPM_LONG_STEP_SITE_H

#include "mpm/long_step/rows.h"

/* Nodes and cells that are hidden are in row 0. */
typedef struct {
    int32_t rows[DIRECTIONS], cell_rows[CORNERS];
    int lanes[3];
    float weights[3][3], slopes[3][3]; /* by axis: w, and what gives D */
    float offset[3];

    /* Where none is hidden, tiles may be read in place of the rows. */
    bool is_tiled;
    const float *corner; /* of its stencil, in the first */
} Site;

/* As in a ContactRow, for the side that a point is on. */
typedef struct {
    int32_t nodes, cells;
} Sight;

FORMULA Sight sight_from(const LiquidGrid *grid, Place node, const float offset[3]) {
    Sight sight = {SEES_ALL, FIRST_HALVES};
    if (!row_has(grid, node, ROW_THIN)) return sight;
    const float normal[3] = {CONTACT(node, normal[0]), CONTACT(node, normal[1]),
                             CONTACT(node, normal[2])};
    int side = lies_behind(CONTACT(node, distance), normal, offset);
    sight.nodes = CONTACT_BITS(node, sees[side]);
    sight.cells = CONTACT_BITS(node, cells_seen[side]);
    return sight;
}

/* With quadratic weights. */
FORMULA void site_weigh(const float offset[3], Site *site) {
    FOR_AXES(a) {
        site->offset[a] = offset[a];
        quadratic_weights(offset[a], site->weights[a]);
        FOR_AXES(i)
            site->slopes[a][i] = 4 * site->weights[a][i] * ((float)(i - 1) - offset[a]);
    }
}

FORMULA void site_locate_in_tiles(const float *corner, const float offset[3], Site *site) {
    site_weigh(offset, site);
    site->is_tiled = true;
    site->corner = corner;
}

FORMULA void site_locate(const LiquidGrid *grid, Place node, const float offset[3], Site *site) {
    Sight sight = sight_from(grid, node, offset);
    site_weigh(offset, site);
    site->is_tiled = false;
    site->corner = NULL;
    FOR_AXES(i)
        site->lanes[i] = (node.lane + i - 1) & (ROW_NODES - 1);
    FOR_AXES(k)
        FOR_AXES(j)
            FOR_AXES(i) {
                int32_t row = place_beside(grid, node, i - 1, j - 1, k - 1).row;
                int direction = direction_of(i - 1, j - 1, k - 1), cell = i + 2 * j + 4 * k;
                site->rows[direction] = has_bit(sight.nodes, direction) ? row : 0;
                if (i == 2 || j == 2 || k == 2) continue;
                site->cell_rows[cell] = has_bit(sight.cells, cell) ? row
                                        : has_bit(sight.cells, CORNERS + cell)
                                            ? row + grid->half_offset
                                            : 0;
            }
}

FORMULA float site_cell_weight(const Site *site, int cell) {
    float weight = 1;
    FOR_AXES(a)
        weight *= corner_step(cell, a) ? 0.5F + site->offset[a] : 0.5F - site->offset[a];
    return weight;
}

/* Of the node or cell at those steps from the stencil's corner, which is in that row. */
FORMULA float site_read(const Site *site, const Channel *channel, const int32_t *row, int i, int j,
                        int k) {
    return site->is_tiled ? site->corner[channel->tile_offset + i + TILE_SIDE * j + TILE_PLANE * k]
                          : channel_row(channel, *row)[site->lanes[i]];
}

/* sum w u, and its gradient, contracting one axis at a time. */
FORMULA float site_gather(const Site *site, const Channel *channel, float gradient[3]) {
    float value = 0;
    FOR_AXES(a)
        gradient[a] = 0;
    FOR_AXES(k) {
        float plane = 0, plane_x = 0, plane_y = 0;
        FOR_AXES(j) {
            float nodes[3];
            FOR_AXES(i)
                nodes[i] = site_read(site, channel, &site->rows[i + 3 * j + 9 * k], i, j, k);
            float line = real_dot(site->weights[0], nodes);
            plane = mul_add(site->weights[1][j], line, plane);
            plane_x = mul_add(site->weights[1][j], real_dot(site->slopes[0], nodes), plane_x);
            plane_y = mul_add(site->slopes[1][j], line, plane_y);
        }
        value = mul_add(site->weights[2][k], plane, value);
        gradient[0] = mul_add(site->weights[2][k], plane_x, gradient[0]);
        gradient[1] = mul_add(site->weights[2][k], plane_y, gradient[1]);
        gradient[2] = mul_add(site->slopes[2][k], plane, gradient[2]);
    }
    return value;
}

/* The channel is that of the first halves. */
FORMULA float site_gather_cells(const Site *site, const Channel *channel) {
    float value = 0;
    FOR_CORNERS(cell) {
        float own = site_read(site, channel, &site->cell_rows[cell], corner_step(cell, 0),
                              corner_step(cell, 1), corner_step(cell, 2));
        value = mul_add(site_cell_weight(site, cell), own, value);
    }
    return value;
}

/* Of a node among a brick's own. */
FORMULA Place place_in_brick(const Brick *brick, const int32_t node[3]) {
    Place place = {brick_row(brick, node[1] - brick->first_node[1], node[2] - brick->first_node[2]),
                   node[0] - brick->first_node[0]};
    return place;
}

#endif

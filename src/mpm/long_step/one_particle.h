/* P2G's amounts and G2P, for the back ends that take one particle at a time. */
#ifndef PBMPM_MPM_LONG_STEP_ONE_PARTICLE_H
#define PBMPM_MPM_LONG_STEP_ONE_PARTICLE_H

#include "mpm/long_step/particle_move.h"
#include "mpm/long_step/site.h"
#include "mpm/particle_laws.h"

typedef Particle Lanes;
typedef Site Seen;

FORMULA float read_nodes(const LiquidGrid *grid, const Site *site, NodeReading reading,
                         float gradient[3]) {
    return site_gather(site, &grid->readings[reading], gradient);
}

FORMULA float read_cells(const LiquidGrid *grid, const Site *site, CellReading reading) {
    return site_gather_cells(site, &grid->readings[cell_reading(0, reading)]);
}

#include "mpm/long_step/particle_step.h"

/* Makes a move that surely meets no shape, and returns whether it was one. */
FORMULA bool move_if_clear(const LiquidGrid *grid, const Brick *brick, Place node,
                           const float travel[3], Particle *p) {
    bool is_clear =
        !grid->model->has_shapes ||
        path_is_clear(room_around(grid, brick, CONTACT(node, clearance)), p->offset, travel);
    FOR_AXES(a)
        p->offset[a] += is_clear ? travel[a] : 0;
    return is_clear;
}

/* Gives the particle its travel, and goes on as move_if_clear(). `solids` is whether the scene may
 * have any. */
FORMULA bool read_particle(const LiquidGrid *grid, const Brick *brick, Place node, const Site *site,
                           bool solids, Particle *p, float travel[3]) {
    const Model *model = grid->model;
    if (solids && model_is_solid(model, p->material)) {
        real_copy(travel, p->travel, 3);
    } else {
        Liquid liquid = liquid_from(&model->liquids[p->material]);
        Reader reader;
        reader_begin(grid, site, row_has(grid, node, ROW_NEAR), &reader);
        read_grid(&reader, &liquid, true, p, travel);
    }
    return move_if_clear(grid, brick, node, travel, p);
}

/* Makes any other move. Returns as follow_path() does. */
FORMULA int walk_particle(const LiquidGrid *grid, const Brick *brick, const int32_t nearest[3],
                          const float travel[3], Particle *p) {
    Move move = move_of(grid, p->material, p->volume);
    const int32_t node[3] = {nearest[0], nearest[1], nearest[2]};
    const float point[3] = {(float)node[0], (float)node[1], (float)node[2]};
    if (!lanes_to_walk(grid, brick, 1, point, p->offset, travel)) {
        FOR_AXES(a)
            p->offset[a] += travel[a];
        return PLACED;
    }
    real_copy(move.travel, travel, 3);
    real_copy(move.offset, p->offset, 3);
    real_copy(move.velocity, p->displacement, 3);
    int fate = move_among_shapes(grid, brick, node, &move);
    FOR_AXES(a) {
        p->offset[a] = move.offset[a];
        p->displacement[a] = move.velocity[a];
        FOR_AXES(b)
            p->affine[a][b] = move.is_held ? 0 : p->affine[a][b];
    }
    return fate;
}

#endif

/* The move of one particle that may meet a shape. */
#ifndef PBMPM_MPM_LONG_STEP_PARTICLE_MOVE_H
#define PBMPM_MPM_LONG_STEP_PARTICLE_MOVE_H

#include "boundary/path.h"
#include "mpm/long_step/layout.h"

typedef struct {
    float offset[3], velocity[3], travel[3];
    float mass, duration;
    bool is_solid;
    bool is_held; /* set if it was in a nozzle, and so has no affine motion */
} Move;

/* From the middle of this step to the middle of the next. */
FORMULA float travel_time(const LiquidGrid *grid) {
    return (float)grid->substeps - grid->lead + grid->next_lead;
}

/* With all but its vectors. */
PORTABLE static inline Move move_of(const LiquidGrid *grid, uint32_t material, float volume) {
    const Model *model = grid->model;
    return (Move){.mass = volume * model->liquids[material].density,
                  .duration = travel_time(grid),
                  .is_solid = model_is_solid(model, material)};
}

/* What is left of a node's clearance once the bodies have moved. */
FORMULA real room_around(const LiquidGrid *grid, const Brick *brick, real clearance) {
    return real_min(clearance - (brick->near_body ? grid->sweep : 0),
                    splat((float)NEARBY_REACH - grid->sweep));
}

/* Whether a move can meet only the shapes that are listed for its brick. */
FORMULA truth stays_nearby(const LiquidGrid *grid, real length_squared) {
    return real_sqrt(length_squared) + grid->sweep < (float)NEARBY_REACH;
}

/* Of some lanes whose paths are not clear, those that move_among_shapes() has to take. */
FORMULA unsigned lanes_to_walk(const LiquidGrid *grid, const Brick *brick, unsigned lanes,
                               const real node[3], const real offset[3], const real travel[3]) {
    unsigned near = lanes & lane_bits(stays_nearby(grid, real_dot(travel, travel)));
    return (lanes & ~near) |
           lanes_meeting_shapes(&grid->model->domain, &brick->nearby, near, node, offset, travel);
}

/* Changes the offset and the velocity. Returns as follow_path() does. */
PORTABLE static inline int move_among_shapes(const LiquidGrid *grid, const Brick *brick,
                                             const int32_t node[3], Move *move) {
    const Domain *domain = &grid->model->domain;
    const Nozzle *nozzle = nozzle_around(domain, &brick->nearby, node, move->offset);
    Trajectory path = {{0}, move->duration, move->mass, move->is_solid};
    move->is_held = nozzle != NULL;
    FOR_AXES(a) {
        if (nozzle) move->velocity[a] = nozzle->velocity[a];
        path.travel[a] = nozzle ? nozzle->velocity[a] * move->duration : move->travel[a];
    }
    if (!(move_squared(path.travel) < LONGEST_MOVE * LONGEST_MOVE)) return DIVERGED;
    Nearby nearby = any_lane(stays_nearby(grid, splat(move_squared(path.travel))))
                        ? brick->nearby
                        : nearby_everything(domain);
    Impulses impulses = {grid->model->gauge_of_boundary, own_sums(grid, 0) + SUM_LOAD, GAUGE_SUMS};
    return follow_path(domain, &nearby, &path, &impulses, node, move->offset, move->velocity);
}

#endif

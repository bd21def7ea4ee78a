/* A wall that is open to water. Before a step it tells the grid what to hold at its nodes. After
 * it, particles come in wherever the liquid has moved away from the wall. Those that cross it are
 * gone, as at any open wall. docs/hydraulics.md has the equations. Lengths are in cells, and times
 * in sub-steps. */
#ifndef PBMPM_SIM_OPEN_WALLS_WALL_H
#define PBMPM_SIM_OPEN_WALLS_WALL_H

#include "mpm/long_step/open_water.h"
#include "scene/waves.h"
#include "sim/state.h"

/* What a checkpoint keeps of a wall, before its arrays. */
typedef struct {
    double particles, mass; /* that have come in */
    double surface;         /* beside an inlet; below 0 until the first step has found it */
} Account;

/* A site is the end of a line of sub-cells, along which particles come in. Sites and nodes go along
 * the wall first, and then up. */
struct WaterWall {
    int face, along; /* the second is the level axis that lies in it */
    const OpenWater *water;
    WaveTrain train; /* with no keys unless it makes waves */
    int per_cell, nodes[2], sites[2];
    bool *is_open; /* by site: no fixed collider covers it */
    double *areas; /* of the open sites below each layer of them, and below the top */
    double bed;    /* the height of the lowest */
    double *beds;  /* the same in each column of them */
    double *heads; /* of the waves at each layer of nodes: when the step begins, then at its end */
    WallDrive *drives;
    WallReading *readings;
    double lag;

    /* In Sim's open_state. */
    Account *account;
    double *mean_speeds; /* by column of nodes, into the tank */
    double *advances;    /* by site: how far the next particle has come, of one spacing */
};

static inline size_t node_count(const WaterWall *wall) {
    return (size_t)wall->nodes[0] * (size_t)wall->nodes[1];
}

static inline size_t site_count(const WaterWall *wall) {
    return (size_t)wall->sites[0] * (size_t)wall->sites[1];
}

/* A level follows the mean flow through it. With waves it does so only if the tank has another way
 * in or out, since following reflects a little of them. */
static inline bool follows_current(const Sim *sim, const WaterWall *wall) {
    return !wall->train.keys || sim->water_wall_count > 1 || sim->scene->emitter_count > 0;
}

static inline bool holds_flow(const WaterWall *wall) {
    return !isnan(wall->water->velocity[0]);
}

static inline double inward(const WaterWall *wall) {
    return wall->face % 2 ? -1 : 1;
}

static inline void point_at(const Sim *sim, const WaterWall *wall, double inside, double along,
                            double z, double point[3]) {
    int axis = wall->face / 2;
    point[axis] = wall->face % 2 ? sim->model.domain.cells[axis] - inside : inside;
    point[wall->along] = along;
    point[2] = z;
}

static inline double seconds_at(const Sim *sim, double ahead) {
    return (sim->clock.substeps + ahead) * sim->model.units.time;
}

static inline double level_at(const Sim *sim, const WaterWall *wall, double ahead) {
    double z = table_number(&wall->water->levels, wall->water->level, seconds_at(sim, ahead));
    return (z - sim->model.origin[2]) / sim->model.units.length;
}

/* In metres, at the wall's deepest part. */
static inline double wave_depth(const Sim *sim, const WaterWall *wall, double ahead) {
    return fmax(level_at(sim, wall, ahead) - wall->bed, 1) * sim->model.units.length;
}

static inline double gravity_of(const Sim *sim) {
    float gravity[3];
    sim_gravity(sim, 0, gravity);
    return -gravity[2];
}

static inline double sound_squared(const Sim *sim, const WaterWall *wall) {
    return pow(sim->scene->materials[wall->water->material].sound_speed / sim->model.units.velocity,
               2);
}

/* section.c: the part of the wall that the fixed colliders leave open. */
void survey_sites(const Sim *sim, WaterWall *wall);
double area_below(const WaterWall *wall, double z);
double surface_over(const WaterWall *wall, double area);
double long_wave_speed(const Sim *sim, const WaterWall *wall, double level);

/* drive.c: gives an inlet's velocity some sub-steps from now, and returns the surface that it comes
 * in below. */
double inflow_at(const Sim *sim, const WaterWall *wall, double ahead, double velocity[3]);

#endif

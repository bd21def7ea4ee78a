/* What a wall that is open to water holds at its nodes in a step. */
#include "mpm/long_step/open_grid.h"
#include "sim/open_walls/wall.h"

/* An inlet keeps to its level while the surface beside it is within this of it, or else a fast jet
 * would thicken by its own noise. */
static const double DEAD_BAND = 0.25;

/* The lowest surface, of a cell's depth or more, below which a flow is subcritical. `level` if it
 * is not even there. */
static double critical_surface(const Sim *sim, const WaterWall *wall, double flow, double level) {
    double low = fmin(wall->bed + 1, level), high = level;
    for (int halving = 0; halving < 20; halving++) {
        double middle = (low + high) / 2;
        bool is_slow = flow < area_below(wall, middle) * long_wave_speed(sim, wall, middle);
        *(is_slow ? &high : &low) = middle;
    }
    return high;
}

/* Where the water beside an inlet stands at another height than its level, the same flow passes at
 * another speed. It does not speed up beyond critical: an inflow then stands higher than that
 * water, and an outflow falls short. */
double inflow_at(const Sim *sim, const WaterWall *wall, double ahead, double velocity[3]) {
    table_vector(&wall->water->velocities, wall->water->velocity, seconds_at(sim, ahead), velocity);
    FOR_AXES(a)
        velocity[a] /= sim->model.units.velocity;
    double level = level_at(sim, wall, ahead), found = wall->account->surface;
    double *normal = &velocity[wall->face / 2], speed = fabs(*normal);
    double flow = speed * area_below(wall, level);
    double surface = found < 0 ? level : fmin(fmax(level, found - DEAD_BAND), found + DEAD_BAND);
    if (inward(wall) * *normal > 0)
        surface = fmax(surface, critical_surface(sim, wall, flow, level));
    double spread = flow / fmax(area_below(wall, surface), 1e-9);
    *normal = copysign(fmin(spread, fmax(speed, long_wave_speed(sim, wall, surface))), *normal);
    return surface;
}

static void drive_inlet(const Sim *sim, WaterWall *wall, int substeps) {
    double first[3], last[3];
    int axis = wall->face / 2;
    inflow_at(sim, wall, 0, first);
    inflow_at(sim, wall, substeps, last);
    for (size_t n = 0; n < node_count(wall); n++)
        wall->drives[n] =
            (WallDrive){(float)(inward(wall) * first[axis]),
                        (float)(inward(wall) * (last[axis] - first[axis]) / substeps), 0};
}

static void find_heads(const Sim *sim, const WaterWall *wall, double ahead, double *heads) {
    double h = sim->model.units.length, level = level_at(sim, wall, ahead);
    memset(heads, 0, (size_t)wall->nodes[1] * sizeof *heads);
    if (wall->train.keys)
        wave_train_heads(&wall->train, seconds_at(sim, ahead), -h * wall->bed, h,
                         (size_t)wall->nodes[1], heads);
    for (int z = 0; z < wall->nodes[1]; z++)
        heads[z] = level + heads[z] / h;
}

/* Water that flows in steadily has fallen from rest, as in Bernoulli's law. */
static void drive_level(const Sim *sim, WaterWall *wall, int substeps) {
    double gravity = gravity_of(sim), *first = wall->heads, *last = first + wall->nodes[1];
    if (wall->train.count && wall->water->levels.count)
        wave_train_set_depth(&wall->train, wave_depth(sim, wall, 0));
    wall->lag = (wall->train.keys ? wall->train.speed / sim->model.units.velocity
                                  : long_wave_speed(sim, wall, level_at(sim, wall, 0))) /
                gravity;
    find_heads(sim, wall, 0, first);
    find_heads(sim, wall, substeps, last);
    for (size_t n = 0; n < node_count(wall); n++) {
        size_t z = n / (size_t)wall->nodes[0];
        double mean = wall->mean_speeds[n % (size_t)wall->nodes[0]],
               fall = pow(fmax(mean, 0), 2) / (2 * gravity);
        wall->drives[n] = (WallDrive){(float)(first[z] + wall->lag * mean - fall),
                                      (float)((last[z] - first[z]) / substeps), 0};
    }
}

bool open_walls_begin_step(Sim *sim, struct SparseGrid *grid, int substeps) {
    for (size_t w = 0; w < sim->water_wall_count; w++) {
        WaterWall *wall = &sim->water_walls[w];
        (holds_flow(wall) ? drive_inlet : drive_level)(sim, wall, substeps);
        OpenWall seen = {.drives = wall->drives,
                         .holds_flow = holds_flow(wall),
                         .density = sim->model.liquids[wall->water->material].density,
                         .lag = (float)wall->lag,
                         .swelling = (float)(gravity_of(sim) / (2 * sound_squared(sim, wall)))};
        if (!grid_drive_wall(grid, wall->face, seen, node_count(wall))) return false;
    }
    return true;
}

double open_walls_speed(const Sim *sim) {
    double fastest = 0, velocity[3];
    for (size_t w = 0; w < sim->water_wall_count; w++) {
        if (!holds_flow(&sim->water_walls[w])) continue;
        inflow_at(sim, &sim->water_walls[w], sim->scene->solver.most_substeps, velocity);
        fastest = fmax(fastest, vector_length(velocity));
    }
    return fastest;
}

/* Making the walls that are open to water, and their accounts. */
#include <stdlib.h>

#include "sim/open_walls/wall.h"
#include "sim/parts.h"

/* The water outside starts with the flow of the spawns beside it. */
static void start_with_spawns(const Sim *sim, WaterWall *wall) {
    const Scene *scene = sim->scene;
    for (size_t s = scene->spawn_count; s-- > 0;) {
        double speed = inward(wall) * scene->spawns[s].velocity[wall->face / 2], point[3];
        Shape shape = shape_in_cells(&scene->grid, &scene->spawns[s].shape);
        for (size_t n = 0; speed != 0 && n < node_count(wall); n++) {
            size_t z = n / (size_t)wall->nodes[0];
            point_at(sim, wall, 0, (double)(n % (size_t)wall->nodes[0]), (double)z, point);
            if (shape_distance(&shape, point) < 0.5)
                wall->mean_speeds[n % (size_t)wall->nodes[0]] = speed / sim->model.units.velocity;
        }
    }
}

static WaterWall outline_wall(const Scene *scene, int face) {
    int along = 1 - face / 2, per_cell = scene->solver.particles_per_axis;
    const int *cells = scene->grid.cells;
    return (WaterWall){face,
                       along,
                       &scene->grid.waters[face],
                       .per_cell = per_cell,
                       .nodes = {cells[along] + 1, cells[2] + 1},
                       .sites = {cells[along] * per_cell, cells[2] * per_cell}};
}

static size_t state_count(const WaterWall *wall) {
    return sizeof(Account) / sizeof(double) + (size_t)wall->nodes[0] + site_count(wall);
}

static bool build_wall(const Sim *sim, WaterWall *wall, double *state) {
    wall->account = (Account *)state;
    wall->mean_speeds = (double *)(wall->account + 1);
    wall->advances = wall->mean_speeds + wall->nodes[0];
    wall->is_open = calloc(site_count(wall), sizeof *wall->is_open);
    wall->areas = calloc((size_t)wall->sites[1] + 1, sizeof *wall->areas);
    wall->beds = calloc((size_t)wall->sites[0], sizeof *wall->beds);
    wall->heads = calloc(2 * (size_t)wall->nodes[1], sizeof *wall->heads);
    wall->drives = calloc(node_count(wall), sizeof *wall->drives);
    wall->readings = calloc(node_count(wall), sizeof *wall->readings);
    if (!wall->is_open || !wall->areas || !wall->beds || !wall->heads || !wall->drives ||
        !wall->readings)
        return false;
    survey_sites(sim, wall);
    wall->account->surface = -1;
    for (size_t n = 0; n < site_count(wall); n++)
        wall->advances[n] = 0.5;
    const Waves *waves = &sim->scene->waves;
    if (waves->height > 0 && waves->face == wall->face &&
        !wave_train_create(sim->scene, wave_depth(sim, wall, -sim->clock.substeps), &wall->train))
        return false;
    if (follows_current(sim, wall)) start_with_spawns(sim, wall);
    return true;
}

bool open_walls_create(Sim *sim) {
    if (!grid_has_levels(&sim->scene->grid)) return true;
    sim->water_walls = calloc(SIDE_WALLS, sizeof *sim->water_walls);
    for (int face = 0; sim->water_walls && face < SIDE_WALLS; face++) {
        if (sim->scene->grid.walls[face] != WALL_LEVEL) continue;
        WaterWall *wall = &sim->water_walls[sim->water_wall_count++];
        *wall = outline_wall(sim->scene, face);
        sim->open_state_count += state_count(wall);
    }
    double *state = sim->open_state = calloc(sim->open_state_count + 1, sizeof *state);
    if (!sim->water_walls || !state) return false;
    for (size_t w = 0; w < sim->water_wall_count; w++) {
        if (!build_wall(sim, &sim->water_walls[w], state)) return false;
        state += state_count(&sim->water_walls[w]);
    }
    return true;
}

void open_walls_destroy(Sim *sim) {
    for (size_t w = 0; w < sim->water_wall_count; w++) {
        const WaterWall *wall = &sim->water_walls[w];
        free(wall->train.components);
        free(wall->is_open);
        free(wall->areas);
        free(wall->beds);
        free(wall->heads);
        free(wall->drives);
        free(wall->readings);
    }
    free(sim->water_walls);
    free(sim->open_state);
}

bool open_walls_accept_state(const Sim *sim) {
    bool sound = true;
    for (size_t w = 0; w < sim->water_wall_count; w++) {
        const WaterWall *wall = &sim->water_walls[w];
        const Account *account = wall->account;
        sound &= account->particles >= 0 && account->particles <= UINT32_MAX &&
                 account->particles == floor(account->particles) && account->mass >= 0 &&
                 isfinite(account->mass) && fabs(account->surface) <= wall->nodes[1];
        for (int j = 0; j < wall->nodes[0]; j++)
            sound &= fabs(wall->mean_speeds[j]) < 1e3;
        for (size_t n = 0; n < site_count(wall); n++)
            sound &= wall->advances[n] >= 0 && wall->advances[n] <= 1;
    }
    return sound;
}

size_t open_walls_id_count(const Sim *sim) {
    size_t count = 0;
    for (size_t w = 0; w < sim->water_wall_count; w++)
        count += (size_t)sim->water_walls[w].account->particles;
    return count;
}

double sim_entered_mass(const Sim *sim, size_t face) {
    for (size_t w = 0; w < sim->water_wall_count; w++)
        if ((size_t)sim->water_walls[w].face == face)
            return sim->model.units.mass * sim->water_walls[w].account->mass;
    return 0;
}

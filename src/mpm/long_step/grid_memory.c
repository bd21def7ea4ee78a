#include "mpm/long_step/grid_memory.h"

#include <stdlib.h>

#include "mpm/solids/solids.h"

static bool allocate(SparseGrid *grid, void *handle, size_t bytes) {
    return grid->device->allocate(grid->device, handle, bytes);
}

bool grid_reserve(SparseGrid *grid, Buffer *buffer, size_t bytes) {
    if (buffer->memory && bytes <= buffer->bytes) return true;
    buffer->bytes = bytes + bytes / 2 + 64;
    return allocate(grid, &buffer->memory, buffer->bytes);
}

bool grid_upload(SparseGrid *grid, Buffer *buffer, const void *from, size_t bytes) {
    if (!grid_reserve(grid, buffer, bytes)) return false;
    grid->device->upload(grid->device, buffer->memory, from, bytes);
    return true;
}

void *grid_stage(SparseGrid *grid, size_t bytes) {
    if (grid->staging && bytes <= grid->staging_bytes) return grid->staging;
    free(grid->staging);
    grid->staging_bytes = bytes + 1;
    return grid->staging = malloc(grid->staging_bytes);
}

/* ---- Rows ---- */

static bool allocate_cells(SparseGrid *grid) {
    LiquidGrid *view = &grid->view;
    size_t rows = grid->row_capacity * (grid->has_halves ? HALVES : 1);
    view->half_offset = grid->has_halves ? (int32_t)grid->row_capacity : 0;
    return allocate(grid, &view->acoustics, rows * sizeof(AcousticRow)) &&
           allocate(grid, &view->cells, rows * sizeof(CellRow)) &&
           allocate(grid, &view->shear, view->constants.viscous ? rows * sizeof(ShearRow) : 0);
}

static bool allocate_rows(SparseGrid *grid, size_t rows) {
    LiquidGrid *view = &grid->view;
    grid->row_capacity = rows;
    return allocate(grid, &view->flags, rows * sizeof *view->flags) &&
           allocate(grid, &view->links, rows * sizeof(RowLinks)) &&
           allocate(grid, &view->motion, rows * sizeof(MotionRow)) &&
           allocate(grid, &view->nodes, rows * sizeof(NodeRow)) &&
           allocate(grid, &view->forces, view->constants.has_tension * rows * sizeof(ForceRow)) &&
           allocate(grid, &view->solid_rows,
                    view->constants.wets_solids * rows * sizeof(SolidRow)) &&
           allocate_cells(grid);
}

static double bytes_per_row(const Model *model) {
    const AcousticConstants *constants = &model->acoustics;
    return (double)(sizeof(uint32_t) + sizeof(RowLinks) + sizeof(MotionRow) + sizeof(NodeRow) +
                    sizeof(AcousticRow) + sizeof(CellRow) + constants->viscous * sizeof(ShearRow) +
                    constants->has_tension * sizeof(ForceRow) +
                    constants->wets_solids * sizeof(SolidRow));
}

double grid_likely_bytes(const Model *model, const Occupation *occupation) {
    double rows = model->long_steps ? occupation->nodes / ROW_NODES : 0;
    return rows * bytes_per_row(model) + occupation->near_blocks * CONTACT_BRICK_BYTES;
}

bool grid_reserve_rows(SparseGrid *grid) {
    size_t rows = (size_t)grid->map.row_count;
    if (rows <= grid->row_capacity) return true;
    enum { FEW_ROWS = 1 << 14 }; /* fresh pages cost more than spare ones, up to this many */
    if (!allocate_rows(grid, rows + rows / 4 + (rows < FEW_ROWS ? rows : FEW_ROWS))) return false;
    NodeRow air = {0};
    for (int x = 0; x < ROW_NODES; x++) {
        air.open[x] = air.wall_share[x] = 1;
        air.near_air[0][x] = air.near_air[1][x] = -1;
    }
    grid->device->upload(grid->device, grid->view.nodes, &air, sizeof air);
    return true;
}

bool grid_add_halves(SparseGrid *grid) {
    grid->has_halves = true;
    return allocate_cells(grid);
}

bool grid_reserve_contacts(SparseGrid *grid, bool *lost) {
    LiquidGrid *view = &grid->view;
    int32_t slots = grid->map.contact_slots;
    if (view->contacts && slots <= grid->contact_slots) return true;
    *lost = true;
    grid->contact_slots = slots + slots / 2;
    if (!allocate(grid, &view->contacts,
                  sizeof(ContactRow) + (size_t)grid->contact_slots * CONTACT_BRICK_BYTES))
        return false;
    ContactRow open_space = {0};
    for (int x = 0; x < ROW_NODES; x++) {
        open_space.distance[x] = open_space.clearance[x] = NEARBY_REACH;
        open_space.open[x] = open_space.first_share[x] = 1;
        open_space.owners[0][x] = open_space.owners[1][x] = NO_SHAPE;
        open_space.nozzle[x] = open_space.rim[x] = NO_SHAPE;
        open_space.sees[SIDE_FRONT][x] = open_space.sees[SIDE_BEHIND][x] = SEES_ALL;
    }
    grid->device->upload(grid->device, view->contacts, &open_space, sizeof open_space);
    return slots == 0 || view->patches ||
           allocate(grid, &view->patches,
                    (size_t)view->patch_count * PATCH_NODES * sizeof(CutNode));
}

/* ---- Channels ---- */

static bool uses_deposit(const Model *model, int deposit) {
    const AcousticConstants *constants = &model->acoustics;
    if (deposit >= cell_deposit(1, 0))
        return model->scene->collider_count > 0 && uses_deposit(model, deposit - CELL_DEPOSITS);
    if (deposit >= cell_deposit(0, DEPOSIT_FLOW_INDEX))
        return constants->mixed && constants->non_newtonian;
    if (deposit >= cell_deposit(0, DEPOSIT_SOUND) || deposit == DEPOSIT_VOLUME)
        return constants->mixed;
    if (deposit >= cell_deposit(0, DEPOSIT_STRESS)) return constants->viscous;
    return constants->has_tension || deposit < DEPOSIT_FORCE || deposit >= NODE_DEPOSITS;
}

int deposit_channels(const Model *model, int channels[DEPOSITS]) {
    int count = 0;
    for (int deposit = 0; deposit < DEPOSITS; deposit++)
        channels[deposit] = uses_deposit(model, deposit) ? count++ : -1;
    return count;
}

/* `count` channels from a member of the rows, which may be an array, if they are `used`. */
#define SET_CHANNELS(channels, count, used, rows, member)                                \
    set_channels(channels, count,                                                        \
                 (used) ? (char *)(rows) + offsetof(__typeof__(*(rows)), member) : NULL, \
                 sizeof *(rows))

static void set_channels(Channel *channels, int count, void *first, size_t row_bytes) {
    for (int n = 0; n < count; n++)
        channels[n] = (Channel){first ? (float *)((Row *)first + n) : NULL,
                                (int32_t)(row_bytes / sizeof(float)), 0};
}

static void choose_node_channels(LiquidGrid *view) {
    const AcousticConstants *constants = &view->constants;
    Channel *in = view->deposits, *out = view->readings;
    SET_CHANNELS(in + DEPOSIT_MOMENTUM, 3, true, view->motion, velocity);
    SET_CHANNELS(in + DEPOSIT_MASS, 1, true, view->nodes, mass);
    SET_CHANNELS(in + DEPOSIT_FORCE, 3, constants->has_tension, view->forces, tension);
    SET_CHANNELS(in + DEPOSIT_VOLUME, 1, constants->mixed, view->nodes, volume);
    SET_CHANNELS(out + READ_VELOCITY, 3, true, view->motion, velocity);
    SET_CHANNELS(out + READ_TRAVEL, 3, true, view->motion, travel);
    SET_CHANNELS(out + READ_START, 3, view->fullness < 1, view->nodes, start);
    SET_CHANNELS(out + READ_EXCESS, 1, true, view->nodes, excess);
    SET_CHANNELS(out + READ_NODE_ACTIVE, 1, true, view->nodes, active);
    SET_CHANNELS(out + READ_DENSITY, 1, constants->separates, view->nodes, density);
    SET_CHANNELS(out + READ_FILL, 1, constants->has_tension, view->nodes, fill);
}

static void choose_cell_channels(LiquidGrid *view, int half) {
    bool used = half < grid_halves(view), viscous = used && view->constants.viscous;
    bool mixed = used && view->constants.mixed;
    int32_t row = half * view->half_offset;
    Channel *in = view->deposits + cell_deposit(half, 0),
            *out = view->readings + cell_reading(half, 0);
    SET_CHANNELS(in + DEPOSIT_LIQUID, 1, used, view->cells + row, volume);
    SET_CHANNELS(in + DEPOSIT_STRAIN, 1, used, view->acoustics + row, strain);
    SET_CHANNELS(in + DEPOSIT_AIR, 1, used, view->cells + row, air);
    SET_CHANNELS(in + DEPOSIT_STRESS, DEVIATOR_SIZE, viscous, view->shear + row, stress);
    SET_CHANNELS(in + DEPOSIT_SOUND, 1, mixed, view->cells + row, sound);
    SET_CHANNELS(in + DEPOSIT_VISCOSITY, 1, mixed, view->cells + row, viscosity);
    SET_CHANNELS(in + DEPOSIT_FLOW_INDEX, 2, mixed && view->constants.non_newtonian,
                 view->shear + row, flow_index);
    SET_CHANNELS(out + READ_CELL_ACTIVE, 1, used, view->cells + row, active);
    SET_CHANNELS(out + READ_STRAIN, 1, used, view->acoustics + row, strain);
    SET_CHANNELS(out + READ_STRAIN_CHANGE, 1, used, view->cells + row, change);
    SET_CHANNELS(out + READ_AIR, 1, used, view->cells + row, air);
    SET_CHANNELS(out + READ_PRESSURE, 1, used, view->acoustics + row, mean_pressure);
    SET_CHANNELS(out + READ_STRESS, DEVIATOR_SIZE, viscous, view->shear + row, stress);
    SET_CHANNELS(out + READ_STRESS_CHANGE, DEVIATOR_SIZE, viscous, view->shear + row, change);
}

void grid_choose_channels(SparseGrid *grid) {
    LiquidGrid *view = &grid->view;
    memset(view->deposits, 0, sizeof view->deposits);
    memset(view->readings, 0, sizeof view->readings);
    choose_node_channels(view);
    for (int half = 0; half < HALVES; half++)
        choose_cell_channels(view, half);
    for (int deposit = 0; deposit < DEPOSITS; deposit++)
        grid->view.deposits[deposit].tile_offset = grid->tile_offsets[deposit];
}

/* ---- The whole ---- */

static void describe_tank(LiquidGrid *view, const Model *model) {
    const Domain *domain = &model->domain;
    for (int face = 0; face < FACE_COUNT; face++) {
        view->size[face / 2] = domain->cells[face / 2];
        view->planar[face / 2] = domain_is_planar(domain, face / 2);
        view->closed[face] = domain_is_closed(domain, face);
        view->porous[face] = domain->walls[face] == WALL_LEVEL;
        view->wall_gauges[face] = model->gauge_of_boundary[face];
        view->walls[face] = domain->wall_conditions[face];
    }
}

SparseGrid *grid_create(GridDevice *device, const Model *model, const int32_t shift[3],
                        int tile_floats) {
    SparseGrid *grid = calloc(1, sizeof *grid);
    if (!grid) return NULL;
    grid->device = device;
    grid->model = model;
    grid->map = (BrickMap){.domain = &model->domain,
                           .shift = {shift[0], shift[1], shift[2]},
                           .reaches_further = model->has_elastic};
    deposit_channels(model, grid->tile_offsets);
    for (int deposit = 0; deposit < DEPOSITS; deposit++)
        grid->tile_offsets[deposit] *= tile_floats;

    LiquidGrid *view = &grid->view;
    describe_tank(view, model);
    view->constants = model->acoustics;
    view->copies = device->copies;
    view->patch_count = device->patch_count;
    /* Whole pairs of cache lines, so that threads share none. */
    view->tally_bytes =
        (sizeof(Tally) + (size_t)model->gauge_count * GAUGE_SUMS * sizeof(ExactSum) + 127) / 128 *
        128;
    grid->tallies = calloc((size_t)view->copies, view->tally_bytes);
    grid->motions = calloc(model->domain.body_count + 1, sizeof *grid->motions);
    if (grid->tallies && grid->motions &&
        allocate(grid, &view->tallies, (size_t)view->copies * view->tally_bytes) &&
        grid_reserve(grid, &grid->bodies, model->domain.body_count * sizeof(BodyMotion))) {
        view->bodies = grid->bodies.memory;
        return grid;
    }
    grid_destroy(grid);
    return NULL;
}

void grid_destroy(SparseGrid *grid) {
    if (!grid) return;
    allocate_rows(grid, 0);
    solids_release(grid);
    void *const arrays[] = {&grid->view.contacts,    &grid->view.patches,   &grid->view.tallies,
                            &grid->bricks.memory,    &grid->indices.memory, &grid->stale.memory,
                            &grid->colliders.memory, &grid->bodies.memory,  &grid->taps.memory,
                            &grid->tapped.memory};
    for (size_t n = 0; n < sizeof arrays / sizeof *arrays; n++)
        allocate(grid, arrays[n], 0);
    for (int face = 0; face < SIDE_WALLS; face++)
        allocate(grid, &grid->open_walls[face].memory, 0);
    allocate(grid, &grid->damping.memory, 0);
    bricks_release(&grid->map);
    free(grid->tallies);
    free(grid->staging);
    free(grid->motions);
    free(grid);
}

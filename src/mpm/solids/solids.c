#include "mpm/solids/solids.h"

#include "mpm/long_step/grid_memory.h"

static void run(SparseGrid *grid, GridStage stage, int count) {
    grid->device->run(grid->device, &grid->view, stage, count);
}

/* ---- Memory ---- */

/* `array` is the address of the view's pointer to it. */
static bool reserve(SparseGrid *grid, SolidArray which, void *array, size_t bytes, size_t zeroed) {
    Buffer *buffer = &grid->solid_arrays[which];
    if (!grid_reserve(grid, buffer, bytes)) return false;
    memcpy(array, &buffer->memory, sizeof buffer->memory);
    if (zeroed > 0) grid->device->clear(grid->device, buffer->memory, zeroed);
    return true;
}

/* Room for `count` items, of which the first `zeros` are cleared. */
#define RESERVE(name, count, zeros)                                    \
    reserve(grid, SOLID_ARRAY_##name, (void *)&grid->view.solids.name, \
            (size_t)(count) * sizeof *grid->view.solids.name,          \
            (size_t)(zeros) * sizeof *grid->view.solids.name)

double solids_likely_bytes(const Model *model, const Workload *work) {
    if (!model->long_steps) return 0;
    const double lanes_used = 0.85, near_surfaces = 0.3, nodes_a_cell = 1.5;
    double cells = pow(model->scene->solver.particles_per_axis, -3);
    size_t contact =
        sizeof(ContactPacket) + (model->solid_body_count > 1) * sizeof(BodyContactPacket);
    double cell = (double)sizeof(CellGroup) / GROUP_CELLS +
                  DIRECTIONS * (sizeof(Quad) + sizeof(int32_t)) +
                  nodes_a_cell * (sizeof(SolidNode) + 4 * sizeof(Quad));
    double each =
        sizeof(SolidHandle) + cells * cell +
        (sizeof(SolidPacket) + near_surfaces * (double)contact) / (GROUP_CELLS * lanes_used);
    return each * work->peak.particles * work->solid_share;
}

void solids_release(SparseGrid *grid) {
    for (int n = 0; n < SOLID_ARRAY_COUNT; n++)
        grid->device->allocate(grid->device, &grid->solid_arrays[n].memory, 0);
}

/* ---- Sorting ---- */

static SolidCounts fetch_counts(SparseGrid *grid) {
    SolidCounts counts = {0};
    grid->device->download(grid->device, &counts, grid->view.solids.counts, sizeof counts);
    return counts;
}

/* The list is made again if the parts' handles do not fit after it. */
static bool list_particles(SparseGrid *grid, size_t (*list)(void *solver), void *solver,
                           size_t room) {
    SolidGrid *solids = &grid->view.solids;
    solids->element_count = (size_t)model_stored_elements(grid->model);
    do {
        if (room > INT32_MAX || !RESERVE(handles, room, 0) || !RESERVE(counts, 1, 1)) return false;
        solids->listed = (int32_t)list(solver);
        if (grid->model->has_elastic) run(grid, GRID_count_parts, solids->listed);
        grid->solid_parts = grid->model->has_elastic ? fetch_counts(grid).parts : 0;
        room = (size_t)solids->listed + (size_t)grid->solid_parts;
    } while (room * sizeof(SolidHandle) > grid->solid_arrays[SOLID_ARRAY_handles].bytes);
    if (grid->solid_parts == 0) return true;
    if (!RESERVE(parts, grid->solid_parts, 0)) return false;
    run(grid, GRID_split_particles, solids->listed);
    return true;
}

/* Turns each row's counts into its first indices, and gives the totals. Node 0 is the empty one. */
static bool number_rows(SparseGrid *grid, RowCounts *total) {
    size_t count = (size_t)grid->view.row_count, bytes = count * sizeof(RowCounts);
    RowCounts *rows = grid_stage(grid, bytes);
    if (!rows) return false;
    grid->device->download(grid->device, rows, grid->view.solids.rows, bytes);
    *total = (RowCounts){.nodes = 1};
    for (RowCounts *row = rows; row < rows + count; row++) {
        RowCounts own = *row;
        *row = *total;
        if (total->sources > INT32_MAX / 2 - own.sources) return false;
        *total = (RowCounts){total->cells + own.cells, total->nodes + own.nodes,
                             total->sources + own.sources};
    }
    grid->device->upload(grid->device, grid->view.solids.rows, rows, bytes);
    return true;
}

static bool find_cells(SparseGrid *grid) {
    int rows = grid->view.row_count;
    size_t sites = (size_t)rows * ROW_NODES;
    RowCounts total;
    if (!RESERVE(sites, sites, sites) || !RESERVE(rows, rows, 0)) return false;
    run(grid, GRID_enlist_solids, grid->view.solids.listed + grid->solid_parts);
    run(grid, GRID_find_solid_cells, rows);
    run(grid, GRID_count_solid_nodes, rows);
    if (!number_rows(grid, &total)) return false;
    grid->view.solids.cell_count = total.cells;
    grid->solid_groups = (total.cells + GROUP_CELLS - 1) / GROUP_CELLS;
    grid->solid_nodes = total.nodes;
    if (grid->model->has_liquids &&
        !(RESERVE(wettings, total.nodes, 0) && RESERVE(films, total.nodes, total.nodes)))
        return false;
    return RESERVE(cells, total.cells, 0) && RESERVE(groups, grid->solid_groups, 0) &&
           RESERVE(shares, (size_t)grid->solid_groups * GROUP_CELLS * DIRECTIONS, 0) &&
           RESERVE(sources, total.sources, 0) && RESERVE(nodes, total.nodes, 1) &&
           RESERVE(velocities, total.nodes, 1) && RESERVE(travels, total.nodes, 1) &&
           RESERVE(amounts, total.nodes, 1) && RESERVE(fills, total.nodes, 1);
}

static bool group_cells(SparseGrid *grid) {
    run(grid, GRID_list_solid_cells, grid->view.row_count);
    int32_t chunk = grid->view.solids.chunk_cells = grid->device->chunk_cells;
    run(grid, GRID_group_solid_cells, (grid->view.solids.cell_count + chunk - 1) / chunk);
    run(grid, GRID_make_solid_nodes, grid->view.row_count);
    SolidCounts counts = fetch_counts(grid);
    return counts.contact_packets < INT32_MAX / (GROUP_CELLS * CORNERS) &&
           RESERVE(packets, counts.packets, 0) && RESERVE(contacts, counts.contact_packets, 0) &&
           (grid->model->solid_body_count == 1 ||
            RESERVE(body_contacts, counts.contact_packets, 0));
}

/* ---- A step ---- */

bool solids_begin(SparseGrid *grid, size_t (*list)(void *solver), void *solver, size_t particles) {
    const Model *model = grid->model;
    if (!list_particles(grid, list, solver, particles) || !find_cells(grid) || !group_cells(grid))
        return false;
    run(grid, GRID_load_solids, grid->solid_groups);
    run(grid, GRID_weigh_solid_nodes, grid->solid_nodes);
    if (model->repacks_sand || model->has_liquids || model->solid_body_count > 1) {
        run(grid, GRID_spread_solid_amounts, grid->solid_groups);
        run(grid, GRID_sum_solid_amounts, grid->solid_nodes);
        run(grid, GRID_fill_solid_nodes, grid->solid_nodes);
    }
    if (model->has_liquids) run(grid, GRID_wet_solid_nodes, grid->solid_nodes);
    return true;
}

void solids_start(SparseGrid *grid) {
    if (grid->model->has_liquids) run(grid, GRID_begin_liquid_drag, grid->solid_nodes);
    run(grid, GRID_start_solid_nodes, grid->solid_nodes);
    run(grid, GRID_seek_contacts, grid->solid_groups);
}

void solids_take_substep(SparseGrid *grid) {
    run(grid, GRID_stress_solids, grid->solid_groups);
    run(grid, GRID_advance_solid_nodes, grid->solid_nodes);
    if (grid->model->has_liquids) run(grid, GRID_meet_liquid, grid->solid_nodes);
}

void solids_finish(SparseGrid *grid) {
    run(grid, GRID_store_solids, grid->solid_groups);
    if (grid->solid_parts > 0) run(grid, GRID_merge_parts, grid->view.solids.listed);
}

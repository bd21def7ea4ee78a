/* The two transfers of a long step, written to be checked against docs/method.md. */
#include "base/array.h"
#include "base/clock.h"
#include "mpm/long_step/one_particle.h"
#include "mpm/reference/solver.h"
#include "mpm/reference/stencil.h"
#include "mpm/solids/solids.h"

static NodeBox tank_in_blocks(const Domain *domain) {
    NodeBox blocks = {0};
    FOR_AXES(a)
        blocks.max[a] = domain->cells[a] / ROW_NODES;
    return blocks;
}

bool reference_create_rows(ReferenceSolver *solver) {
    NodeBox tank = tank_in_blocks(&solver->model->domain);
    solver->host = host_device(1, 1);
    solver->rows = grid_create(&solver->host.device, solver->model, (int32_t[3]){0}, 0);
    solver->block_indices = calloc(node_box_count(&tank), sizeof *solver->block_indices);
    return solver->rows && solver->block_indices;
}

struct SparseGrid *reference_grid(void *state) {
    return ((ReferenceSolver *)state)->rows;
}

static int32_t *block_index_of(const ReferenceSolver *solver, const int32_t node[3]) {
    NodeBox tank = tank_in_blocks(&solver->model->domain);
    const int32_t block[3] = {node[0] / ROW_NODES, node[1] / ROW_NODES, node[2] / ROW_NODES};
    return &solver->block_indices[node_box_index(&tank, block)];
}

bool reference_lay_out(void *state) {
    ReferenceSolver *solver = state;
    NodeBox tank = tank_in_blocks(&solver->model->domain);
    memset(solver->block_indices, 0, node_box_count(&tank) * sizeof *solver->block_indices);
    size_t count = 0;
    for (size_t n = 0; n < solver->count; n++) {
        const int32_t *node = solver->particles[n].state.node;
        int32_t *index = block_index_of(solver, node);
        if (*index == 0) {
            if (!ARRAY_MAKE_ROOM(solver->blocks, count, solver->block_capacity)) return false;
            solver->blocks[count] = (Occupancy){0};
            FOR_AXES(a)
                solver->blocks[count].first_node[a] = node[a] - node[a] % ROW_NODES;
            *index = (int32_t)++count;
        }
        int row = node[1] % ROW_NODES + ROW_NODES * (node[2] % ROW_NODES);
        solver->blocks[*index - 1].rows[node[0] % ROW_NODES] |= (uint64_t)1 << row;
    }
    solver->laid_out = solver->count;
    return grid_lay_out(solver->rows, solver->blocks, count);
}

static const Brick *brick_around(const ReferenceSolver *solver, const Particle *p) {
    return &solver->rows->view.bricks[*block_index_of(solver, p->node) - 1];
}

Vicinity reference_vicinity(const ReferenceSolver *solver, size_t particle) {
    if (particle >= solver->laid_out) return (Vicinity){0};
    return brick_vicinity(brick_around(solver, &solver->particles[particle].state),
                          solver->rows->view.contacts);
}

static void locate(const ReferenceSolver *solver, const Particle *p, Site *site) {
    site_locate(&solver->rows->view, place_in_brick(brick_around(solver, p), p->node), p->offset,
                site);
    FOR_AXES(a) {
        Kernel kernel = kernel_at(solver->model->interpolation, p->offset[a]);
        memcpy(site->weights[a], kernel.weight, sizeof kernel.weight);
        memcpy(site->slopes[a], kernel.slope, sizeof kernel.slope);
    }
}

static void deposit(const LiquidGrid *grid, int channel, int32_t row, int lane, float amount) {
    if (row != 0 && grid->deposits[channel].first)
        channel_row(&grid->deposits[channel], row)[lane] += amount;
}

static float node_weight(const Site *site, int direction) {
    float weight = 1;
    FOR_AXES(a)
        weight *= site->weights[a][direction_step(direction, a) + 1];
    return weight;
}

static void deposit_particle(const ReferenceSolver *solver, const Particle *p) {
    const LiquidGrid *grid = &solver->rows->view;
    Liquid liquid = liquid_from(&solver->model->liquids[p->material]);
    float mass = p->volume * liquid.density, amounts[CELL_DEPOSITS];
    Site site;
    locate(solver, p, &site);
    for (int n = 0; n < DIRECTIONS; n++) {
        float weight = node_weight(&site, n);
        int32_t row = site.rows[n], lane = site.lanes[n % 3];
        deposit(grid, DEPOSIT_MASS, row, lane, weight * mass);
        deposit(grid, DEPOSIT_VOLUME, row, lane, weight * p->volume);
        float arm[3];
        FOR_AXES(a)
            arm[a] = (float)direction_step(n, a) - p->offset[a];
        FOR_AXES(a)
            deposit(grid, DEPOSIT_MOMENTUM + a, row, lane,
                    weight * mass * (p->displacement[a] + real_dot(p->affine[a], arm)));
    }
    cell_amounts(&grid->constants, &liquid, p, amounts);
    for (int cell = 0; cell < CORNERS; cell++)
        for (int n = 0; n < CELL_DEPOSITS; n++)
            deposit(grid, cell_deposit(0, n), site.cell_rows[cell], site.lanes[cell & 1],
                    site_cell_weight(&site, cell) * p->volume * amounts[n]);
}

/* Surface tension is worked out on the dense grid, as for short steps. */
static void deposit_tension(ReferenceSolver *solver) {
    const NodeBox *box = &solver->around.box;
    reference_clear(solver, NODE_MASS, NODE_DISPLACEMENT);
    for (size_t n = 0; n < solver->count; n++) {
        const Particle *p = &solver->particles[n].state;
        Stencil stencil;
        stencil_around(solver->model, box, p, &stencil);
        FOR_STENCIL(node, stencil) {
            solver->grid[NODE_MASS][node->index] +=
                node->weight * p->volume * solver->model->liquids[p->material].density;
        }
    }
    reference_pull_surfaces(solver);
    const LiquidGrid *grid = &solver->rows->view;
    for (int32_t row = 1; row < grid->row_count; row++)
        for (int lane = 0; lane < ROW_NODES; lane++) {
            const int32_t *first = grid->links[row].first_node;
            const int32_t node[3] = {first[0] + lane, first[1], first[2]};
            for (int a = 0; a < 3 && node_box_holds(box, node); a++)
                deposit(grid, DEPOSIT_FORCE + a, row, lane,
                        solver->grid[NODE_MOMENTUM + a][node_box_index(box, node)]);
        }
}

StepOutcome reference_particles_to_grid(void *state, const StepRequest *request) {
    ReferenceSolver *solver = state;
    double since = clock_seconds();
    grid_assemble(solver->rows);
    for (size_t n = 0; n < solver->count; n++)
        if (!model_is_solid(solver->model, solver->particles[n].state.material))
            deposit_particle(solver, &solver->particles[n].state);
    clock_lap(&since, &request->seconds[STAGE_P2G]);
    if (solver->window_space) deposit_tension(solver);
    clock_lap(&since, &request->seconds[STAGE_GRID_UPDATE]);
    return STEP_DONE;
}

size_t reference_list_solids(void *state) {
    ReferenceSolver *solver = state;
    size_t listed = 0;
    for (size_t n = 0; n < solver->count; n++) {
        const Particle *p = &solver->particles[n].state;
        ParticleView view = view_of(p);
        if (model_is_solid(solver->model, p->material))
            solids_list(solver->rows, listed++, solids_site(brick_around(solver, p), p->node),
                        &view);
    }
    return listed;
}

StepOutcome reference_grid_to_particles(void *state, const StepRequest *request) {
    ReferenceSolver *solver = state;
    double since = clock_seconds();
    size_t kept = solver->laid_out = 0;
    for (size_t n = 0; n < solver->count; n++) {
        Particle *p = &solver->particles[n].state;
        const Brick *brick = brick_around(solver, p);
        Site site;
        locate(solver, p, &site);
        const LiquidGrid *grid = &solver->rows->view;
        float travel[3];
        int fate =
            read_particle(grid, brick, place_in_brick(brick, p->node), &site, true, p, travel)
                ? PLACED
                : walk_particle(grid, brick, p->node, travel, p);
        if (fate == PLACED) fate = place_in_tank(&solver->model->domain, p->node, p->offset);
        if (fate == DIVERGED) return STEP_DIVERGED;
        if (fate == PLACED)
            solver->particles[kept++] = solver->particles[n];
        else
            request->outflow(request->user, p, fate);
    }
    solver->count = kept;
    clock_lap(&since, &request->seconds[STAGE_G2P]);
    return STEP_DONE;
}

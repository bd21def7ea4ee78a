#include "mpm/long_step/grid.h"

#include "mpm/long_step/grid_memory.h"
#include "mpm/long_step/open_grid.h"
#include "mpm/solids/solids.h"

static const double LEAST_SOFTNESS = 1.0 / 16;

/* The filtered strain rate forgets this many times in a step. */
static const float FILTER_RATE = 4;

static void run_on_rows(SparseGrid *grid, GridStage stage) {
    grid->device->run(grid->device, &grid->view, stage, grid->view.row_count);
}

static void run_along_axes(SparseGrid *grid, GridStage stage) {
    LiquidGrid *view = &grid->view;
    for (view->axis = 0; view->axis < 3; view->axis++)
        if (view->closed[face_of(view->axis, 0)] || view->closed[face_of(view->axis, 1)])
            run_on_rows(grid, stage);
}

/* ---- Sums ---- */

/* Brings what the stages have added up, and starts again from zero. */
static void fetch_tallies(SparseGrid *grid) {
    size_t bytes = (size_t)grid->view.copies * grid->view.tally_bytes;
    grid->device->download(grid->device, grid->tallies, grid->view.tallies, bytes);
    grid->device->clear(grid->device, grid->view.tallies, bytes);
}

static unsigned long long fetched_peak(const SparseGrid *grid, Peak peak) {
    unsigned long long greatest = 0;
    for (size_t copy = 0; copy < (size_t)grid->view.copies; copy++)
        keep_greatest(
            &greatest,
            ((const Tally *)(grid->tallies + copy * grid->view.tally_bytes))->peaks[peak]);
    return greatest;
}

static double fetched_sum(const SparseGrid *grid, int gauge, int sum) {
    const ExactSum *sums = (const ExactSum *)((const Tally *)grid->tallies + 1);
    return exact_total(sums + (size_t)gauge * GAUGE_SUMS + sum, (size_t)grid->view.copies,
                       grid->view.tally_bytes / sizeof *sums);
}

static Wrench fetched_wrench(const SparseGrid *grid, int gauge, int sum) {
    Wrench wrench;
    for (int n = 0; n < FREEDOMS; n++)
        wrench.all[n] = fetched_sum(grid, gauge, sum + n);
    return wrench;
}

static void fetch_loads(SparseGrid *grid, Reaction *loads) {
    if (grid->model->gauge_count > 0) fetch_tallies(grid);
    for (int gauge = 0; gauge < grid->model->gauge_count; gauge++)
        loads[gauge].total = fetched_wrench(grid, gauge, SUM_LOAD);
}

/* ---- Before P2G ---- */

static bool link_colliders(SparseGrid *grid) {
    const Domain *domain = &grid->model->domain;
    size_t bytes = domain->collider_count * sizeof(ColliderLink);
    if (domain->body_count == 0 && grid->colliders.memory) return true;
    ColliderLink *links = grid_stage(grid, bytes);
    for (size_t n = 0; links && n < domain->collider_count; n++) {
        const PosedCollider *collider = &domain->colliders[n];
        const Body *body = collider->traits.body;
        links[n] =
            (ColliderLink){.gauge = grid->model->gauge_of_boundary[collider->traits.boundary],
                           .body = body ? (int32_t)(body - domain->bodies) : -1,
                           .is_free = body_is_free(body)};
        FOR_AXES(a) {
            links[n].shift[a] = collider->shift[a];
            links[n].pivot[a] = body ? body->state.pose.position[a] + collider->shift[a] : 0;
        }
    }
    if (!links || !grid_upload(grid, &grid->colliders, links, bytes)) return false;
    grid->view.colliders = grid->colliders.memory;
    return true;
}

static bool upload_bricks(SparseGrid *grid) {
    BrickMap *map = &grid->map;
    bool lost = false;
    if (!grid_reserve_contacts(grid, &lost) ||
        !grid_upload(grid, &grid->indices, map->now.indices,
                     map->now.index_count * sizeof(uint32_t)) ||
        !bricks_list_stale(map, lost, grid->indices.memory, &grid->edits) ||
        !grid_upload(grid, &grid->bricks, map->now.bricks, map->now.count * sizeof(Brick)) ||
        !grid_upload(grid, &grid->stale, map->stale, map->stale_count * sizeof *map->stale))
        return false;
    grid->view.bricks = grid->bricks.memory;
    grid->view.stale_bricks = grid->stale.memory;
    grid->view.brick_count = (int32_t)map->now.count;
    grid->view.row_count = map->row_count;
    return true;
}

static void set_gravity(LiquidGrid *view, const float gravity[3]) {
    memcpy(view->gravity, gravity, sizeof view->gravity);
    view->gravity_size = sqrtf(real_dot(gravity, gravity));
}

void grid_mirror(SparseGrid *grid) {
    grid->view.model = grid->device->mirror(grid->device, grid->model, &grid->edits);
}

bool grid_lay_out(SparseGrid *grid, const Occupancy *blocks, size_t count) {
    LiquidGrid *view = &grid->view;
    GridDevice *device = grid->device;
    grid_mirror(grid);
    if (!bricks_arrange(&grid->map, blocks, count) || !link_colliders(grid) ||
        !upload_bricks(grid) || !grid_reserve_rows(grid))
        return false;

    device->run(device, view, GRID_find_cut_cells, (int)grid->map.stale_count);
    device->run(device, view, GRID_link_rows, view->brick_count);
    if (grid->map.contact_slots > 0 && !grid->has_halves) {
        fetch_tallies(grid);
        if (fetched_peak(grid, PEAK_THIN) && !grid_add_halves(grid)) return false;
    }
    if (!grid->has_halves) return true;
    run_on_rows(grid, GRID_split_cells);
    run_on_rows(grid, GRID_find_cells_seen);
    return true;
}

void grid_begin_step(SparseGrid *grid, const StepPlan *plan) {
    LiquidGrid *view = &grid->view;
    view->substeps = plan->substeps;
    view->lead = plan->lead;
    view->memory = fmaxf(0, 1 - FILTER_RATE / (float)plan->substeps);
    view->fullness = plan->fullness;
    view->correction = (float)(-expm1((double)(-plan->substeps * view->constants.correction_rate)) /
                               plan->substeps);
    set_gravity(view, plan->gravity);
    grid_choose_channels(grid);
    grid_mirror(grid);
    if (view->solid_rows)
        grid->device->clear(grid->device, view->solid_rows,
                            (size_t)view->row_count * sizeof(SolidRow));
}

void grid_assemble(SparseGrid *grid) {
    run_on_rows(grid, GRID_assemble_rows);
}

/* ---- The sub-steps ---- */

bool grid_set_taps(SparseGrid *grid, const double (*points)[3], size_t count) {
    PressureTap *taps = grid_stage(grid, count * sizeof *taps);
    for (size_t n = 0; taps && n < count; n++) {
        int32_t node[3];
        FOR_AXES(a) {
            taps[n].offset[a] = (float)(points[n][a] - round(points[n][a]));
            node[a] = domain_wrap(&grid->model->domain, a, (int32_t)round(points[n][a]));
        }
        const Brick *brick = brick_of_node(&grid->map, node);
        const int32_t *first = brick ? brick->first_node : node;
        taps[n].row = brick ? brick_row(brick, node[1] - first[1], node[2] - first[2]) : 0;
        taps[n].lane = node[0] - first[0];
    }
    if (!taps || !grid_upload(grid, &grid->taps, taps, count * sizeof *taps) ||
        !grid_reserve(grid, &grid->tapped, count * (size_t)grid->view.substeps * sizeof(float)))
        return false;
    grid->view.taps = grid->taps.memory;
    grid->view.tapped = grid->tapped.memory;
    grid->view.tap_count = (int32_t)count;
    return true;
}

static void upload_motions(SparseGrid *grid) {
    grid->device->upload(grid->device, grid->bodies.memory, grid->motions,
                         grid->model->domain.body_count * sizeof(BodyMotion));
}

void grid_move_bodies(SparseGrid *grid, const Body *bodies, const BodyCoupling *couplings) {
    size_t count = grid->model->domain.body_count;
    if (count == 0) return;
    for (size_t b = 0; b < count; b++) {
        const Twist *twist = &bodies[b].state.twist;
        FOR_AXES(a) {
            grid->motions[b].velocity[a] = (float)twist->linear[a];
            grid->motions[b].spin[a] = (float)twist->angular[a];
        }
        grid->motions[b].rim_outflow =
            couplings ? (float)twist_dot(&couplings[b].rim_coupling, twist) : 0;
    }
    upload_motions(grid);
    if (couplings && grid->model->has_liquids) run_on_rows(grid, GRID_move_colliders);
}

/* Air spreads along an overhang no faster than sound would tell it to. */
static void vent_cells(SparseGrid *grid) {
    run_on_rows(grid, GRID_vent_nodes);
    fetch_tallies(grid);
    for (int round = 0; round < grid->view.substeps && fetched_peak(grid, PEAK_VENTING); round++) {
        run_on_rows(grid, GRID_vent_overhangs);
        fetch_tallies(grid);
        if (fetched_peak(grid, PEAK_VENTING)) run_on_rows(grid, GRID_vent_nodes);
    }
}

/* The rim's cells share the patch's L, which adds to their stiffness as |L + share|^2 does. */
static Wrench share_out_patch(const SparseGrid *grid, int gauge, double sound_masses[2]) {
    Wrench share = {{{0}, {0}}}, patch = fetched_wrench(grid, gauge, SUM_PATCH);
    double cells = fetched_sum(grid, gauge, SUM_RIM_CELLS);
    if (cells == 0) return share;
    Wrench weighted = fetched_wrench(grid, gauge, SUM_RIM_COUPLING);
    twist_add(&share, 1 / cells, &patch);
    twist_add(&weighted, fetched_sum(grid, gauge, SUM_RIM_STIFFNESS) / 2, &share);
    sound_masses[0] += 2 * vector_dot(weighted.linear, share.linear);
    sound_masses[1] += 2 * vector_dot(weighted.angular, share.angular);
    return share;
}

/* By the mean density of the liquid beside the body there, which is 0 on a dry floor. */
static Wrench lift_on_walls(const SparseGrid *grid, int gauge) {
    Wrench lift = {{{0}, {0}}}, at_unit_density = fetched_wrench(grid, gauge, SUM_WALL_LIFT);
    double room = fetched_sum(grid, gauge, SUM_WALL_ROOM);
    if (room > 0)
        twist_add(&lift, fetched_sum(grid, gauge, SUM_WALL_MASS) / room, &at_unit_density);
    return lift;
}

/* A light body would ring too fast on the cells around it. They are softened first, which the flow
 * hardly feels, and only then is it made heavier. Returns the softness. */
static float couple_body(const SparseGrid *grid, const Body *body, BodyCoupling *coupling) {
    int gauge = grid->model->gauge_of_boundary[body->traits.boundary];
    double own[2] = {body->mass, INFINITY}, sound[2], drag[2], softness = 1;
    FOR_AXES(a) {
        if (!body->locked[3 + a]) own[1] = fmin(own[1], body->inertia_at_rest[a][a]);
    }
    for (int n = 0; n < 2; n++) {
        sound[n] = fetched_sum(grid, gauge, SUM_SOUND_MASS + n);
        drag[n] = fetched_sum(grid, gauge, SUM_DRAG_MASS + n);
    }
    coupling->wall_lift = lift_on_walls(grid, gauge);
    coupling->rim_coupling = share_out_patch(grid, gauge, sound);
    for (int n = 0; n < 2; n++)
        if (sound[n] > 0)
            softness = fmax(fmin(softness, (own[n] - drag[n]) / sound[n]), LEAST_SOFTNESS);
    coupling->least_mass = softness * sound[0] + drag[0];
    coupling->least_inertia = softness * sound[1] + drag[1];
    return (float)softness;
}

static void prepare_liquid(SparseGrid *grid) {
    run_along_axes(grid, GRID_fold_ghosts);
    run_on_rows(grid, GRID_weigh_nodes);
    grid_run_on_open_walls(grid, GRID_even_open_wall);
    grid_run_on_open_walls(grid, GRID_weigh_open_wall);
    run_on_rows(grid, GRID_spread_air);
    run_on_rows(grid, GRID_find_submerged);
    run_on_rows(grid, GRID_build_cells);
    vent_cells(grid);
    run_on_rows(grid, GRID_start_nodes);
    if (grid->view.absorption.rates) run_on_rows(grid, GRID_absorb_waves);
    if (grid->model->has_free_bodies) run_on_rows(grid, GRID_couple_bodies);
}

void grid_prepare(SparseGrid *grid, BodyCoupling *couplings, Reaction *impulses) {
    const Model *model = grid->model;
    if (model->has_liquids) prepare_liquid(grid);
    if (model->has_solids) solids_start(grid);
    fetch_loads(grid, impulses);
    bool softens = false;
    for (size_t b = 0; b < model->domain.body_count; b++) {
        if (!body_is_free(&model->domain.bodies[b])) continue;
        grid->motions[b].softness = couple_body(grid, &model->domain.bodies[b], &couplings[b]);
        softens |= grid->motions[b].softness < 1;
    }
    if (!softens) return;
    upload_motions(grid);
    run_on_rows(grid, GRID_soften_cells);
}

void grid_take_substep(SparseGrid *grid, int substep, const float gravity[3], float damping,
                       const BodyCoupling *couplings, Reaction *loads) {
    const Model *model = grid->model;
    grid->view.substep = substep;
    grid->view.damping = damping;
    set_gravity(&grid->view, gravity);
    if (model->has_liquids) {
        run_on_rows(grid, GRID_advance_cells);
        grid->device->run(grid->device, &grid->view, GRID_read_taps, grid->view.tap_count);
        if (model->has_solids) run_on_rows(grid, GRID_press_films);
        grid_run_on_open_walls(grid, GRID_drive_open_wall);
        run_on_rows(grid, GRID_advance_nodes);
    }
    if (model->has_solids) solids_take_substep(grid);
    fetch_loads(grid, loads);
    for (size_t b = 0; b < model->domain.body_count; b++) {
        const Body *body = &model->domain.bodies[b];
        if (!body_is_free(body)) continue;
        int gauge = model->gauge_of_boundary[body->traits.boundary];
        const double *pivot = body->state.pose.position,
                     origin[3] = {-pivot[0], -pivot[1], -pivot[2]};
        Wrench on_patch = load_about(&couplings[b].rim_coupling, origin);
        twist_add(&loads[gauge].total, fetched_sum(grid, gauge, SUM_RIM_PRESSURE), &on_patch);
        twist_add(&loads[gauge].total, 1, &couplings[b].wall_lift);
    }
}

void grid_read_taps(SparseGrid *grid, float *pressures) {
    size_t count = (size_t)grid->view.tap_count * (size_t)grid->view.substeps;
    grid->device->download(grid->device, pressures, grid->view.tapped, count * sizeof *pressures);
}

/* ---- Before and after G2P ---- */

static float fetched_speed(const SparseGrid *grid, Peak peak) {
    uint32_t bits = (uint32_t)fetched_peak(grid, peak);
    float squared;
    memcpy(&squared, &bits, sizeof squared);
    return sqrtf(squared);
}

/* The solids' speed came with the last sub-step's loads, if there were any. */
Speeds grid_end_substeps(SparseGrid *grid) {
    bool has_loads = grid->model->gauge_count > 0;
    float solid = fetched_speed(grid, PEAK_SOLID_SPEED);
    if (grid->model->has_liquids) run_on_rows(grid, GRID_finish_cells);
    fetch_tallies(grid);
    return (Speeds){fetched_speed(grid, PEAK_SPEED),
                    has_loads ? solid : fetched_speed(grid, PEAK_SOLID_SPEED)};
}

void grid_finish(SparseGrid *grid, int next_substeps, float next_lead, float sweep) {
    grid->view.next_substeps = next_substeps;
    grid->view.next_lead = next_lead;
    grid->view.sweep = sweep;
    grid_mirror(grid);
    if (grid->model->has_solids) solids_finish(grid);
    if (!grid->model->has_liquids) return;
    run_on_rows(grid, GRID_finish_nodes);
    run_along_axes(grid, GRID_fill_ghosts);
}

void grid_take_impulses(SparseGrid *grid, Reaction *impulses) {
    fetch_loads(grid, impulses);
}

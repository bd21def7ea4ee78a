/* The acoustic sub-steps: the cells' pressures, and then the nodes' velocities. The stages before
 * the first and after the last are here too. */
#ifndef PBMPM_MPM_LONG_STEP_SUBSTEP_STAGES_H
#define PBMPM_MPM_LONG_STEP_SUBSTEP_STAGES_H

#include "materials/step_size.h"
#include "mpm/long_step/boundary_terms.h"
#include "mpm/long_step/gaps.h"
#include "mpm/long_step/sliding.h"

/* The weight of the rate terms in pressure and shear stress, which damp sound. */
#define ACOUSTIC_DAMPING 0.25F

/* A node that is less full than this is spray, and does not limit the step. */
#define SPRAY_VOLUME 0.05F

/* A cell that would be compressed by less in a full step is not being hit. */
#define LEAST_ARRIVAL 0.1F

/* Liquid on a node that a solid has closed still moves, though pressure does not push it. */
#define VANISHING_OPEN 1e-12F

/* ---- Before the first ---- */

/* Those around a node that are active, or have a film. */
FORMULA real count_pressing_cells(const LiquidGrid *grid, Place place) {
    real count = splat(0);
    FOR_HALVES(half, place, ROW_BESIDE_SPLIT)
        FOR_CORNERS(k) {
            Neighbour cell = half_at(grid, cell_with_corner(grid, place, k), half);
            truth presses = AT(CELL, cell, active) > 0.0F;
            if (row_has(grid, place, ROW_SOLID))
                presses |= AT(SOLID, cell_with_corner(grid, place, k), film_weight[half]) > 0.0F;
            count += where(presses & node_is_in_half(grid, place, k, half), splat(1));
        }
    return count;
}

/* P2G leaves out what particles beyond a thin wall would give a node, so the wall must bear its
 * weight. They are as dense as the fullest of the cells around that the node is no open corner of.
 */
FORMULA real hidden_mass(const LiquidGrid *grid, Place place) {
    real density = splat(0);
    truth is_closed = CONTACT(place, open) == 0.0F;
    FOR_HALVES(half, place, ROW_BESIDE_SPLIT)
        FOR_CORNERS(k) {
            Neighbour cell = half_at(grid, cell_with_corner(grid, place, k), half);
            truth is_beyond = is_closed | truth_not(node_is_in_half(grid, place, k, half));
            density = real_max(density, where(is_beyond, AT(CELL, cell, density)));
        }
    return density * CONTACT(place, hidden) * NODE(place, wall_share);
}

FORMULA void start_nodes(const LiquidGrid *grid, Place place) {
    real open = real_max(NODE(place, open), splat(VANISHING_OPEN)),
         inverse_mass = NODE(place, inverse_mass);
    truth active = inverse_mass > 0.0F;
    real u[3];
    NODE(place, active) = where(active, splat(1));
    NODE(place, fill) = where(active, NODE(place, fill));
    MOTION(place, mobility) = where(NODE(place, held) == 0.0F, open * inverse_mass);
    FOR_AXES(a)
        u[a] = grid->planar[a] ? splat(0) : where(active, MOTION(place, velocity[a]));
    UNROLLED
    for (int face = 0; face < FACE_COUNT; face++) {
        if (!row_has(grid, place, ROW_ON_WALL << face)) continue;
        real lost[3] = {splat(0), splat(0), splat(0)};
        lost[face / 2] = -inward_from(face) * stopped_by_wall(grid, place, face, u[face / 2]);
        u[face / 2] -= lost[face / 2];
        load_wall(grid, place, face, splat(grid->fullness), lost);
    }
    for (int face = 0; face < FACE_COUNT; face++)
        if (row_has(grid, place, ROW_ON_WALL << face)) begin_wall_drag(grid, place, face, u);
    FOR_AXES(a) {
        MOTION(place, velocity[a]) = NODE(place, start[a]) = u[a];
        MOTION(place, travel[a]) = splat(0);
    }
    store_flux(grid, place, u);
    flag_row(grid, place, ROW_WET, NODE(place, mass) > 0.0F);
    if (!row_has(grid, place, ROW_CUT)) return;
    real cells_around = count_pressing_cells(grid, place);
    flag_row(grid, place, ROW_WET,
             cells_around >= (row_has(grid, place, ROW_BESIDE_SPLIT) ? 0.0F : 1.0F));
    begin_collider_drag(grid, place, u);
    if (row_has(grid, place, ROW_THIN) && row_has(grid, place, ROW_GAUGED))
        CONTACT(place, carried) = hidden_mass(grid, place);
}

/* ---- Cells ---- */

/* Of a vector on the four corners of some cells that have the same x: the sum of the x components,
 * and the outflow along y and z. */
FORMULA void sum_face(const LiquidGrid *grid, Place cell, int step, real *along, real *across) {
    real flux[2][2][3];
    FOR_CORNERS(k) {
        if (corner_step(k, 0)) continue;
        int y = corner_step(k, 1), z = corner_step(k, 2);
        Place corner = place_beside(grid, cell, step * LANES, y, z);
        FOR_AXES(a)
            flux[z][y][a] = MOTION(corner, flux[a]);
    }
    *along = (flux[0][0][0] + flux[0][1][0]) + (flux[1][0][0] + flux[1][1][0]);
    *across = ((flux[0][1][1] + flux[1][1][1]) - (flux[0][0][1] + flux[1][0][1])) +
              ((flux[1][0][2] + flux[1][1][2]) - (flux[0][0][2] + flux[0][1][2]));
}

/* The sum of G . flux */
FORMULA real cell_outflow(const LiquidGrid *grid, Place cell) {
    real along, across, next_along, next_across;
    sum_face(grid, cell, 0, &along, &across);
    sum_face(grid, cell, 1, &next_along, &next_across);
    return 0.25F * ((lanes_beside(along, next_along, 1) - along) +
                    (lanes_beside(across, next_across, 1) + across));
}

/* 4 G . v, for a vector on some corner k */
FORMULA real outward_part(int k, real x, real y, real z) {
    return (corner_step(k, 0) ? x : -x) + (corner_step(k, 1) ? y : -y) +
           (corner_step(k, 2) ? z : -z);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the third argument names a member
#define OUTWARD_IN(FIELDS, place, field, k) \
    outward_part(k, FIELDS(place, field[0]), FIELDS(place, field[1]), FIELDS(place, field[2]))
#define OUTWARD_AT(FIELDS, corner, field, k)                 \
    lanes_beside(OUTWARD_IN(FIELDS, (corner).own, field, k), \
                 OUTWARD_IN(FIELDS, (corner).next, field, k), (corner).step)
// NOLINTEND(bugprone-macro-parentheses)

/* To one half of a split cell, the other's corners are inside the collider. */
FORMULA void find_half_outflows(const LiquidGrid *grid, Place place, real outflows[HALVES]) {
    truth split = CONTACT_BITS(place, split);
    bool moves = grid->model->domain.body_count > 0;
    real sums[HALVES] = {splat(0), splat(0)};
    FOR_CORNERS(k) {
        Neighbour corner = corner_of(grid, place, k);
        real liquid = OUTWARD_AT(MOTION, corner, flux, k);
        real wall = moves ? OUTWARD_AT(CONTACT, corner, velocity, k) : splat(0);
        sums[0] += choose(has_bit(split, k), wall, liquid);
        sums[1] += choose(has_bit(split, k), liquid, wall);
    }
    for (int half = 0; half < HALVES; half++)
        outflows[half] = 0.25F * sums[half];
}

/* The grid feels a wall from over a cell away, and the liquid is half a step short of where it
 * stands. Liquid that is only now arriving has both distances to go before it presses. */
FORMULA void allow_for_arrival(const LiquidGrid *grid, Place place, Place cell, real approach) {
    real slack = CELL(cell, gap) + grid->lead * approach;
    truth arrives =
        (slack > 0.0F) & (approach * ((float)grid->substeps / grid->fullness) > LEAST_ARRIVAL);
    ACOUSTIC(cell, strain) += where(arrives, slack);
    CELL(cell, suction) = ACOUSTIC(cell, least_pressure);
    ACOUSTIC(cell, least_pressure) = where(truth_not(arrives), ACOUSTIC(cell, least_pressure));
    flag_row(grid, place, ROW_ARRIVING, arrives);
}

FORMULA real strain_change(const LiquidGrid *grid, Place cell, real outflow) {
    real drift = mul_add(splat(grid->lead - (float)grid->substep), ACOUSTIC(cell, advection),
                         ACOUSTIC(cell, source));
    return mul_add(ACOUSTIC(cell, gain), outflow, drift);
}

/* Before the first sub-step's pressure. The fill is half a step ahead of the strain, and what it
 * has gained by that is no error. Correcting it would pump any sound whose period is two steps. */
SELDOM void begin_pressure(const LiquidGrid *grid, Place place, int half, real outflow) {
    Place cell = half_of(grid, place, half);
    real sliding = row_has(grid, place, ROW_NEAR) ? follow_surface(grid, place, half) : splat(0);
    allow_for_arrival(grid, place, cell, -(ACOUSTIC(cell, gain) * outflow + sliding));
    ACOUSTIC(cell, source) -= grid->correction * grid->lead * strain_change(grid, cell, outflow);
}

FORMULA real advance_pressure(const LiquidGrid *grid, Place place, int half, real outflow) {
    Place cell = half_of(grid, place, half);
    if (grid->substep == 0) {
        begin_pressure(grid, place, half, outflow);
    } else if (row_has(grid, place, ROW_ARRIVING)) {
        ACOUSTIC(cell, least_pressure) = choose(ACOUSTIC(cell, strain) < 0.0F, CELL(cell, suction),
                                                ACOUSTIC(cell, least_pressure));
    }
    real change = strain_change(grid, cell, outflow);
    real strain = ACOUSTIC(cell, strain) + change;
    real filtered = mul_add(splat(grid->memory), ACOUSTIC(cell, filtered), change);
    real damped = mul_add(splat(ACOUSTIC_DAMPING), filtered + change, strain);
    real pressure = real_max(ACOUSTIC(cell, least_pressure), -ACOUSTIC(cell, stiffness) * damped);
    ACOUSTIC(cell, strain) = strain;
    ACOUSTIC(cell, filtered) = filtered;
    ACOUSTIC(cell, pressure) = pressure;
    ACOUSTIC(cell, mean_pressure) += pressure;
    return pressure;
}

/* Maxwell's model: the stress of a stiff elastic solid that relaxes to Newton's. It is stable at
 * any viscosity. */
SELDOM void advance_shear(const LiquidGrid *grid, Place cell) {
    real gradient[3][3] = {{splat(0)}, {splat(0)}, {splat(0)}};
    real shear[DEVIATOR_SIZE], mass = SHEAR(cell, mass);
    FOR_CORNERS(k) {
        Neighbour corner = corner_of(grid, cell, k);
        FOR_AXES(a) {
            real velocity = AT(MOTION, corner, velocity[a]);
            FOR_AXES(b)
                gradient[a][b] += corner_step(k, b) ? velocity : -velocity;
        }
    }
    symmetric_deviator(gradient, shear);
    real trial[DEVIATOR_SIZE];
    FOR_DEVIATOR(n)
        trial[n] =
            mul_add(splat(0.5F * grid->constants.shear_modulus), shear[n], SHEAR(cell, stress[n]));
    real decay =
        grid->constants.non_newtonian ? share_unrelaxed(grid, cell, trial) : SHEAR(cell, decay);
    FOR_DEVIATOR(n) {
        real before = SHEAR(cell, stress[n]), stress = decay * trial[n];
        SHEAR(cell, stress[n]) = choose(mass > 0.0F, stress, before);
        SHEAR(cell, force[n]) = mass * mul_add(splat(ACOUSTIC_DAMPING), stress - before, stress);
    }
}

/* Liquid gets under a free body that stands on something through the rim of their contact. */
SELDOM void advance_rim_cells(const LiquidGrid *grid, Place place, real outflow) {
    truth rim = CONTACT_BITS(place, rim), all = truth_not(splat_integer(0));
    for (Distinct n = distinct_among(rim, all); distinct_next(&n);)
        outflow += where(n.lanes, splat(grid->bodies[grid->colliders[n.value].body].rim_outflow));
    real pressure = advance_pressure(grid, place, 0, outflow);
    for (Distinct n = distinct_among(rim, all); distinct_next(&n);)
        exact_add(own_sums(grid, grid->colliders[n.value].gauge) + SUM_RIM_PRESSURE,
                  lane_sum(where(n.lanes, pressure)));
}

FORMULA void advance_first_halves(const LiquidGrid *grid, Place place, real outflow) {
    if (row_has(grid, place, ROW_RIM))
        advance_rim_cells(grid, place, outflow);
    else
        advance_pressure(grid, place, 0, outflow);
}

SELDOM void advance_split_cells(const LiquidGrid *grid, Place place) {
    real through = flow_through_gap(grid, place), outflows[HALVES];
    find_half_outflows(grid, place, outflows);
    advance_first_halves(grid, place, outflows[0] + through);
    advance_pressure(grid, place, 1, outflows[1] - through);
}

FORMULA void advance_cells(const LiquidGrid *grid, Place place) {
    fetch_ahead(&grid->acoustics[place_ahead(grid, place).row], sizeof(AcousticRow));
    if (row_has(grid, place, ROW_SPLIT))
        advance_split_cells(grid, place);
    else
        advance_first_halves(grid, place, cell_outflow(grid, place));
    if (grid->constants.viscous) advance_shear(grid, place);
}

/* A film's pressure lags the liquid's, which would feed any vibration. So it resists a squeeze, but
 * not a steady one, or a cork would stay on the floor. A dry contact keeps its pressure of 0. */
FORMULA real squeeze_film(const LiquidGrid *grid, Place place, int half, real outflow,
                          real pressure) {
    real *mean = &SOLID(place, film_outflow[half]), most = real_abs(pressure);
    *mean += (outflow - *mean) / (float)(grid->substep + 1);
    return pressure +
           real_max(-most, real_min(most, SOLID(place, film_resistance[half]) * (*mean - outflow)));
}

/* The pressure of a contact's film spreads inward from its rim, between these cells and their
 * corners. */
FORMULA void press_films(const LiquidGrid *grid, Place place) {
    truth split = CONTACT_BITS(place, split), has_film = splat_integer(0);
    FOR_HALVES(half, place, ROW_SPLIT)
        has_film |= SOLID(place, film_weight[half]) > 0.0F;
    if (!any_lane(has_film)) return;
    real outflows[HALVES] = {splat(0), splat(0)};
    if (row_has(grid, place, ROW_SPLIT))
        find_half_outflows(grid, place, outflows);
    else
        outflows[0] = cell_outflow(grid, place);
    FOR_HALVES(half, place, ROW_SPLIT) {
        real sum = splat(0), weight = SOLID(place, film_weight[half]);
        FOR_CORNERS(k)
            sum += where(corner_is_in_half(split, k, half),
                         AT(SOLID, corner_of(grid, place, k), film_pressure));
        ACOUSTIC(half_of(grid, place, half), pressure) +=
            squeeze_film(grid, place, half, outflows[half], weight * sum);
    }
}

/* ---- Nodes ---- */

/* Over the four cells around some nodes that have the same x: P, and its falls along y and z. */
FORMULA void sum_pressures(const LiquidGrid *grid, Place node, int step, real sums[3]) {
    real pressures[2][2];
    FOR_CORNERS(k) {
        int y = corner_step(k, 1), z = corner_step(k, 2);
        if (!corner_step(k, 0))
            pressures[z][y] = ACOUSTIC(place_beside(grid, node, step * LANES, -y, -z), pressure);
    }
    real above = pressures[0][0] + pressures[0][1], below = pressures[1][0] + pressures[1][1];
    sums[0] = above + below;
    sums[1] = (pressures[0][1] - pressures[0][0]) + (pressures[1][1] - pressures[1][0]);
    sums[2] = below - above;
}

/* push = the sum of G P. Returns that of P. */
FORMULA real pressure_push(const LiquidGrid *grid, Place node, real push[3]) {
    real own[3], before[3];
    sum_pressures(grid, node, 0, own);
    sum_pressures(grid, node, -1, before);
    FOR_AXES(a) {
        before[a] = lanes_beside(own[a], before[a], -1);
        push[a] = 0.25F * (a == 0 ? before[a] - own[a] : before[a] + own[a]);
    }
    return before[0] + own[0];
}

/* The same of the pressures in the cells that have a node as each corner. */
FORMULA real corner_push(const real pressures[CORNERS], real push[3]) {
    real pairs[4], steps[4];
    UNROLLED
    for (int n = 0; n < 4; n++) {
        pairs[n] = pressures[2 * n + 1] + pressures[2 * n];
        steps[n] = pressures[2 * n + 1] - pressures[2 * n];
    }
    push[0] = 0.25F * ((steps[0] + steps[1]) + (steps[2] + steps[3]));
    push[1] = 0.25F * ((pairs[1] - pairs[0]) + (pairs[3] - pairs[2]));
    push[2] = 0.25F * ((pairs[2] + pairs[3]) - (pairs[0] + pairs[1]));
    return (pairs[2] + pairs[3]) + (pairs[0] + pairs[1]);
}

/* The same over the halves that a node is a corner of. `across` is the push of the others. */
SELDOM real split_pressure_push(const LiquidGrid *grid, Place node, real push[3], real across[3]) {
    truth in_second = CONTACT_BITS(node, second_corners);
    real own[CORNERS], others[CORNERS];
    FOR_CORNERS(k) {
        Neighbour cell = cell_with_corner(grid, node, k);
        real first = AT(ACOUSTIC, cell, pressure);
        real second = AT(ACOUSTIC, half_at(grid, cell, 1), pressure);
        own[k] = choose(has_bit(in_second, k), second, first);
        others[k] = choose(has_bit(in_second, k), first, second);
    }
    corner_push(others, across);
    real total = corner_push(own, push);
    if (any_lane(has_bit(in_second, GAP_BIT))) push_through_gaps(grid, node, push, across);
    return total;
}

/* Either of those, as the node needs. */
FORMULA real push_on_nodes(const LiquidGrid *grid, Place node, real push[3], real across[3]) {
    return row_has(grid, node, ROW_BESIDE_SPLIT) ? split_pressure_push(grid, node, push, across)
                                                 : pressure_push(grid, node, push);
}

SELDOM void add_shear_force(const LiquidGrid *grid, Place node, real force[3]) {
    real sum[3] = {splat(0), splat(0), splat(0)};
    FOR_CORNERS(k) {
        Neighbour cell = cell_with_corner(grid, node, k);
        real deviator[DEVIATOR_SIZE], stress[3][3];
        FOR_DEVIATOR(n)
            deviator[n] = AT(SHEAR, cell, force[n]);
        symmetric_matrix(splat(0), deviator, stress);
        FOR_AXES(a)
            FOR_AXES(b)
                sum[a] += corner_step(k, b) ? stress[a][b] : -stress[a][b];
    }
    FOR_AXES(a)
        force[a] -= 0.25F * sum[a];
}

/* The colliders bear the pressure on their share of a node, what their drag takes, and the whole of
 * a closed node. */
FORMULA void advance_cut_nodes(const LiquidGrid *grid, Place place, real pressures,
                               const real push[3], const real force[3], real load[3], real u[3]) {
    real lost[3], open = NODE(place, open) + solid_share(grid, place), mass = NODE(place, mass);
    meet_colliders(grid, place, pressures, u, lost);
    if (!row_has(grid, place, ROW_GAUGED)) return;
    real pressed[3];
    FOR_AXES(a) {
        if (row_has(grid, place, ROW_THIN)) load[a] += CONTACT(place, carried) * grid->gravity[a];
        pressed[a] =
            load[a] + mul_add(1.0F - open, push[a], where(open == 0.0F, mass * grid->gravity[a]));
        real borne = choose(open > 0.0F, mass * lost[a], mass * grid->gravity[a] + force[a]);
        load[a] += mul_add(1.0F - open, push[a], borne);
    }
    load_colliders(grid, place, load, pressed);
}

FORMULA void advance_nodes(const LiquidGrid *grid, Place place) {
    const AcousticConstants *constants = &grid->constants;
    uint32_t flags = grid->flags[place.row];
    Place ahead = place_ahead(grid, place);
    fetch_ahead(&grid->motion[ahead.row], sizeof(MotionRow));
    if (row_has(grid, ahead, ROW_CUT)) {
        fetch_ahead(&CONTACTS_OF(ahead), offsetof(ContactRow, velocity));
        fetch_ahead(&NODE(ahead, open), sizeof(Row));
    }
    real push[3], u[3], mobility = MOTION(place, mobility);
    real force[3] = {splat(0), splat(0), splat(0)}, across[3] = {splat(0), splat(0), splat(0)};
    real pressures = push_on_nodes(grid, place, push, across);
    FOR_AXES(a)
        u[a] = MOTION(place, velocity[a]) +
               mul_add(mobility, push[a], where(mobility > 0.0F, splat(grid->gravity[a])));
    if (constants->viscous || constants->has_tension) {
        FOR_AXES(a)
            if (constants->has_tension) force[a] = FORCE(place, tension[a]);
        if (constants->viscous) add_shear_force(grid, place, force);
        FOR_AXES(a)
            u[a] += where(mobility > 0.0F, NODE(place, inverse_mass) * force[a]);
    }
    if (grid->damping > 0)
        FOR_AXES(a)
            u[a] -= where(mobility > 0.0F, grid->damping * u[a]);
    if (flags & ROW_CUT) advance_cut_nodes(grid, place, pressures, push, force, across, u);
    if (flags & ROW_ON_ANY_WALL) {
        UNROLLED
        for (int face = 0; face < FACE_COUNT; face++)
            if (flags & ROW_ON_WALL << face) meet_wall(grid, place, face, u);
    }
    FOR_AXES(a) {
        if (grid->planar[a]) u[a] = splat(0);
        MOTION(place, velocity[a]) = u[a];
        MOTION(place, travel[a]) += u[a];
        if (!(flags & ROW_CUT)) MOTION(place, flux[a]) = u[a];
    }
    if (flags & ROW_CUT) store_flux(grid, place, u);
}

/* ---- After the last ---- */

FORMULA void finish_half(const LiquidGrid *grid, Place cell) {
    truth vented = CELL_BITS(cell, vented);
    real strain = ACOUSTIC(cell, strain);
    CELL(cell, air) =
        where(vented & CELL_BITS(cell, overhang) & pressure_is_low(grid, strain), splat(1));
    strain = real_min(
        strain, where(ACOUSTIC(cell, least_pressure) < 0.0F, splat(grid->constants.max_tension)));
    ACOUSTIC(cell, strain) = strain;
    ACOUSTIC(cell, mean_pressure) *= 1 / (float)grid->substeps;
    CELL(cell, change) = strain - CELL(cell, change);
    if (!grid->constants.viscous) return;
    FOR_DEVIATOR(n)
        SHEAR(cell, change[n]) = SHEAR(cell, stress[n]) - SHEAR(cell, change[n]);
}

/* Also finds the speed that limits the next step. */
FORMULA void finish_cells(const LiquidGrid *grid, Place place) {
    FOR_HALVES(half, place, ROW_SPLIT)
        finish_half(grid, half_of(grid, place, half));
    real u[3], volume = NODE(place, volume);
    FOR_AXES(a)
        u[a] = MOTION(place, velocity[a]);
    real weight = choose(volume > 0.5F, splat(1), splat(0.5F));
    note_speed(
        grid, PEAK_SPEED,
        where(volume * NODE(place, wall_share) > SPRAY_VOLUME, weight * weight * real_dot(u, u)));
}

/* eta: by how much a node is fuller than its cells' strain accounts for. */
FORMULA real excess_volume(const LiquidGrid *grid, Place place) {
    real strain = splat(0), fill = NODE(place, fill);
    FOR_HALVES(half, place, ROW_BESIDE_SPLIT)
        FOR_CORNERS(k) {
            Neighbour cell = half_at(grid, cell_with_corner(grid, place, k), half);
            strain += where(node_is_in_half(grid, place, k, half), AT(ACOUSTIC, cell, strain));
        }
    strain = strain_of_liquid(grid, place, strain) / ((float)CORNERS * NODE(place, wall_share));
    return where((NODE(place, active) > 0.0F) & ((fill > 1.0F) | (NODE(place, submerged) > 0.0F)),
                 fill - 1.0F + strain);
}

/* Particles move from the middle of this step to the middle of the next. */
FORMULA void finish_nodes(const LiquidGrid *grid, Place place) {
    real travel[3], active = NODE(place, active);
    real flip_share = active * (1 - grid->fullness);
    FOR_AXES(a) {
        real start = NODE(place, start[a]), end = MOTION(place, velocity[a]);
        travel[a] = MOTION(place, travel[a]) + (0.5F - grid->lead) * start +
                    0.5F * (float)(grid->next_substeps - 1) * end;
        NODE(place, start[a]) = flip_share * start;
    }
    UNROLLED
    for (int face = 0; face < FACE_COUNT; face++) {
        if (row_has(grid, place, ROW_ON_WALL << face))
            travel[face / 2] +=
                inward_from(face) * stopped_by_wall(grid, place, face, travel[face / 2]);
    }
    FOR_AXES(a)
        MOTION(place, travel[a]) = travel[a];
    NODE(place, excess) = excess_volume(grid, place);
    if (grid->constants.separates)
        NODE(place, density) = where(
            active > 0.0F, NODE(place, mass) / (NODE(place, volume) * NODE(place, wall_share)));
}

#endif

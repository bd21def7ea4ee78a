/* How solids meet liquid. They take their share of its nodes, as colliders do, and feel that share
 * of its pressure. Each stage takes one of the solids' nodes, and the fullest at a site works for
 * all there. docs/solids.md has the equations. */
#ifndef PBMPM_MPM_SOLIDS_WETTING_STAGES_H
#define PBMPM_MPM_SOLIDS_WETTING_STAGES_H

#include "mpm/long_step/substep_stages.h"
#include "mpm/solids/node_stages.h"

/* Solids close a node where they leave less room than this, and than they fill. */
#define LEAST_ROOM 0.2F

/* Between things that touch, they also close a node if they fill the first share of it, and the
 * liquid under the second share of the rest. So a film lasts until particles have come in. */
#define LEAST_FILM_FILL 0.2F
#define MOST_FILM_LIQUID 0.2F

/* A second body touches the first where it has this volume fraction. */
#define TOUCHING_FILL 0.01F

/* No liquid crosses a surface at a node that the solid fills this far, so that a sheet holds it. */
#define SEALING_FILL 0.1F

/* A node is inside a solid, or in the middle of a sheet, where the fill has a lesser slope. */
#define LEAST_SURFACE_SLOPE 0.15F

/* Loose grains feel this times their fill and the squared speed across their surface. That is a
 * drag coefficient of 1, at about half a cell across. */
#define GRAIN_DRAG 4.0F

/* Liquid on a closed node is shifted this many times as fast as a volume error is corrected. */
#define SHIFTING_RATE 10.0F

/* Not the copies that a thin wall hides. */
// NOLINTBEGIN(bugprone-macro-parentheses): the first argument names a variable
#define FOR_BODIES_AT(n, site)                                   \
    for (int32_t n = grid->solids.sites[site].first_node,        \
                 end_ = n + grid->solids.sites[site].node_count; \
         n < end_; n++)                                          \
        if (grid->solids.nodes[n].key % 4 == 0)
// NOLINTEND(bugprone-macro-parentheses)

FORMULA float fill_of(const LiquidGrid *grid, int32_t node) {
    return grid->solids.fills[node].at[FILL_OF_BODY];
}

/* The closed wall across that axis which a site is on, or NO_INDEX. */
FORMULA int wall_at(const LiquidGrid *grid, int32_t site, int axis) {
    for (int face = face_of(axis, 0); face <= face_of(axis, 1); face++)
        if (grid->closed[face] && site_depth(grid, site, face) == 0) return face;
    return NO_INDEX;
}

/* Whether a node is in the tank, and the first of the fullest at its site. */
FORMULA bool leads_site(const LiquidGrid *grid, int index) {
    const SolidNode *node = &grid->solids.nodes[index];
    if (index == 0 || node->key % 4 != 0 || !(fill_of(grid, index) > LEAST_MASS)) return false;
    for (int face = 0; face < FACE_COUNT; face++)
        if (grid->closed[face] && site_depth(grid, node->site, face) < 0) return false;
    FOR_BODIES_AT(n, node->site) {
        if (fill_of(grid, n) > fill_of(grid, index) ||
            (fill_of(grid, n) == fill_of(grid, index) && n < index))
            return false;
    }
    return true;
}

/* No solid passes through a wall of the tank. */
FORMULA void sum_solid_flux(const LiquidGrid *grid, int32_t site) {
    float flux[3] = {0, 0, 0};
    FOR_BODIES_AT(n, site) {
        FOR_AXES(a)
            flux[a] += grid->solids.wettings[n].share * grid->solids.velocities[n].at[a];
    }
    FOR_AXES(a)
        SOLID(place_of_site(site), flux[a]) = where(wall_at(grid, site, a) == NO_INDEX, flux[a]);
}

/* ---- Before the liquid's stages ---- */

/* Whether a body has a wall, a collider or another body at its node. */
FORMULA bool touches_something(const LiquidGrid *grid, int index) {
    int32_t site = grid->solids.nodes[index].site;
    Place place = place_of_site(site);
    bool touches =
        CONTACT(place, open) < 1 || SOLID(place, fill) > fill_of(grid, index) + TOUCHING_FILL;
    FOR_AXES(a)
        touches |= !grid->planar[a] && wall_at(grid, site, a) != NO_INDEX;
    return touches;
}

/* The liquid's volume fraction, from P2G's sums. */
FORMULA float liquid_fill(const LiquidGrid *grid, int32_t site) {
    Place place = place_of_site(site);
    float fill = grid->constants.mixed ? NODE(place, volume) : NODE(place, mass);
    FOR_AXES(a)
        fill *= wall_at(grid, site, a) == NO_INDEX ? 1.0F : 2.0F;
    return fill;
}

/* Liquid gets between things that touch, in a film that is too thin to have particles. */
FORMULA void close_node(const LiquidGrid *grid, int index) {
    int32_t site = grid->solids.nodes[index].site;
    Place place = place_of_site(site);
    const Quad *amounts = &grid->solids.amounts[index];
    float fill = SOLID(place, fill), open = CONTACT(place, open), room = open - fill;
    bool touches = touches_something(grid, index);
    bool is_closed =
        room < fminf(LEAST_ROOM, fill) || (touches && fill > LEAST_FILM_FILL * open &&
                                           liquid_fill(grid, site) < MOST_FILM_LIQUID * room);
    SOLID(place, share) = is_closed ? open : fill;
    if (!is_closed || !touches) return;
    SOLID(place, has_film) = 1;
    SOLID(place, film_pressure) =
        amounts->at[AMOUNT_FILM] * node_inverse_mass(amounts->at[AMOUNT_AT_REST]);
}

FORMULA void wet_solid_nodes(const LiquidGrid *grid, int index) {
    if (!leads_site(grid, index)) return;
    const SolidGrid *solids = &grid->solids;
    int32_t site = solids->nodes[index].site;
    Place place = place_of_site(site);
    float fill = 0;
    FOR_BODIES_AT(n, site)
        fill += fill_of(grid, n);
    SOLID(place, fill) = fill;
    close_node(grid, index);
    FOR_BODIES_AT(n, site) {
        float share = solids->wettings[n].share = SOLID(place, share) * fill_of(grid, n) / fill;
        SOLID(place, compliance) += share * share * node_inverse_mass(solids->nodes[n].mass);
    }
    sum_solid_flux(grid, site);
    FOR_CORNERS(k) {
        Place cell =
            place_beside(grid, place, -corner_step(k, 0), -corner_step(k, 1), -corner_step(k, 2));
        flag_row(grid, cell, ROW_SOLID, cell.row != 0 && !row_has(grid, cell, ROW_SOLID));
    }
}

/* ---- After them ---- */

/* Minus the gradient of the body's fill. */
FORMULA void find_downhill(const LiquidGrid *grid, int index, float downhill[3]) {
    const SolidNode *node = &grid->solids.nodes[index];
    FOR_AXES(a) {
        int wall = wall_at(grid, node->site, a);
        float fills[2];
        for (int side = 0; side < 2; side++) {
            Place beside = step_along(grid, place_of_site(node->site), a, side ? 1 : -1);
            fills[side] = fill_of(grid, wall == face_of(a, side)
                                            ? index
                                            : node_at(grid, site_of_place(beside), node->key));
        }
        downhill[a] =
            grid->planar[a] ? 0 : (fills[0] - fills[1]) / (wall == NO_INDEX ? 2.0F : 1.0F);
    }
}

/* Returns the slope of the body's fill. */
FORMULA float find_surface_normal(const LiquidGrid *grid, int index, float normal[3]) {
    find_downhill(grid, index, normal);
    float slope = real_length(normal);
    FOR_AXES(a)
        normal[a] = where(wall_at(grid, grid->solids.nodes[index].site, a) == NO_INDEX,
                          normal[a] / (slope + 1e-20F));
    return slope;
}

/* The liquid's velocity past a node. A wall that it is on deals with the part across it. */
FORMULA void slip_past(const LiquidGrid *grid, int index, float slip[3]) {
    int32_t site = grid->solids.nodes[index].site;
    FOR_AXES(a)
        slip[a] =
            where(wall_at(grid, site, a) == NO_INDEX,
                  MOTION(place_of_site(site), velocity[a]) - grid->solids.velocities[index].at[a]);
}

/* Whether the body closes a node within three steps up the slope of its fill, which turns at the
 * mouth of a gap. Pressure alone then keeps the liquid out. */
FORMULA bool is_thick(const LiquidGrid *grid, int index) {
    for (int n = 0; n < 3 && index != 0; n++) {
        const SolidNode *node = &grid->solids.nodes[index];
        float downhill[3];
        int32_t steps[3];
        find_downhill(grid, index, downhill);
        float least =
            0.4F * fmaxf(fmaxf(fabsf(downhill[0]), fabsf(downhill[1])), fabsf(downhill[2]));
        FOR_AXES(a)
            steps[a] = (downhill[a] < -least) - (downhill[a] > least);
        index =
            node_at(grid, site_beside(grid, node->site, steps[0], steps[1], steps[2]), node->key);
        if (fill_of(grid, index) > 1 - LEAST_ROOM) return true;
    }
    return false;
}

/* The wall law, as on a smooth collider. 10/3 S (1 - S) is about the area of surface in a node's
 * kernel. */
FORMULA void choose_liquid_drag(const LiquidGrid *grid, int index) {
    const SolidNode *node = &grid->solids.nodes[index];
    Wetting *wetting = &grid->solids.wettings[index];
    Place place = place_of_site(node->site);
    float fill = fill_of(grid, index), open = NODE(place, open), slip[3];
    float slope = find_surface_normal(grid, index, wetting->normal);
    wetting->across = wetting->along = 1;
    slip_past(grid, index, slip);
    bool is_inside = fill > SEALING_FILL && slope < LEAST_SURFACE_SLOPE;
    FOR_AXES(a)
        wetting->coasting[a] =
            where(open == 0 && !is_inside,
                  slip[a] - real_dot(slip, wetting->normal) * wetting->normal[a]);
    if (open == 0 || is_inside) return;
    float speed = real_length(slip), viscosity = node_viscosity(grid, place, speed);
    float drag = 10.0F / 3 * fill * (1 - fill) *
                 fmaxf(COLLIDER_LAMINAR_DRAG * viscosity, log_law_drag(speed, viscosity, 0));
    float response = (1 + NODE(place, mass) * node_inverse_mass(node->mass)) / open;
    wetting->along = share_dragged(response * drag);
    if (is_thick(grid, index))
        wetting->across = 0;
    else if (fill <= SEALING_FILL)
        wetting->across = share_dragged(
            response * (drag + GRAIN_DRAG * fill * fabsf(real_dot(slip, wetting->normal))));
}

/* Pressure does not move the liquid on a closed node. So it is shifted out of a solid where there
 * is too much, and on into a film's gap where there is too little. That takes a cell's depth of
 * pressure, or it would climb a crack. */
FORMULA void choose_liquid_shift(const LiquidGrid *grid, int index) {
    int32_t site = grid->solids.nodes[index].site;
    Wetting *wetting = &grid->solids.wettings[index];
    Place place = place_of_site(site);
    float rate = where(NODE(place, open) == 0, SHIFTING_RATE * grid->correction), emptier[3];
    float excess = positive_part(NODE(place, fill) - (1 + FILL_NOISE));
    bool is_pressed =
        SOLID(place, film_pressure) > grid->constants.least_density * grid->gravity_size;
    float lack = where(is_pressed, positive_part(1 - FILL_NOISE - NODE(place, fill)));
    FOR_AXES(a)
        emptier[a] = where(!grid->planar[a] && wall_at(grid, site, a) == NO_INDEX,
                           NODE(step_along(grid, place, a, -1), volume) -
                               NODE(step_along(grid, place, a, 1), volume));
    lack /= real_length(emptier) + 1e-20F;
    FOR_AXES(a)
        wetting->shift[a] = rate * (excess * wetting->normal[a] + lack * emptier[a]);
}

FORMULA void begin_liquid_drag(const LiquidGrid *grid, int index) {
    if (!leads_site(grid, index)) return;
    SolidNode *node = &grid->solids.nodes[index];
    Place place = place_of_site(node->site);
    if (MOTION(place, mobility) > 0) {
        choose_liquid_drag(grid, index);
        choose_liquid_shift(grid, index);
    } else if (count_pressing_cells(grid, place) == 0) {
        return;
    }
    node->flags |= NODE_LEADS;
    FOR_BODIES_AT(n, node->site)
        grid->solids.nodes[n].flags |= NODE_WET;
}

/* ---- In the sub-steps ---- */

/* A node on a wall has no cell beyond it to bear its solids up. So that wall gives them their
 * buoyancy, as far as it is wet, and bears the rest of their share. */
FORMULA void press_solids(const LiquidGrid *grid, int32_t site, const float push[3]) {
    const SolidGrid *solids = &grid->solids;
    const double unshifted[3] = {0, 0, 0};
    Place place = place_of_site(site);
    FOR_AXES(a) {
        int wall = wall_at(grid, site, a);
        float felt = push[a];
        if (wall != NO_INDEX) {
            float weight =
                grid->constants.least_density * NODE(place, wall_share) * grid->gravity[a];
            float fill = SOLID(place, fill), most = fabsf(push[a]), load[3] = {0, 0, 0};
            felt = real_clamp(-weight, -most, most) * fill / fmaxf(SOLID(place, share), fill);
            load[a] = SOLID(place, share) * (push[a] - felt);
            if (grid->wall_gauges[wall] >= 0)
                add_load(grid, place, grid->wall_gauges[wall], unshifted, load);
        }
        FOR_BODIES_AT(n, site)
            solids->velocities[n].at[a] +=
                solids->wettings[n].share * felt * node_inverse_mass(solids->nodes[n].mass);
    }
}

FORMULA void drag_liquid(const LiquidGrid *grid, int index) {
    const SolidNode *node = &grid->solids.nodes[index];
    const Wetting *wetting = &grid->solids.wettings[index];
    Place place = place_of_site(node->site);
    float *v = grid->solids.velocities[index].at, slip[3];
    slip_past(grid, index, slip);
    FOR_AXES(a)
        slip[a] -= wetting->coasting[a];
    float across = (wetting->across - wetting->along) * real_dot(slip, wetting->normal);
    float per_mass = 1 / (node->mass + NODE(place, mass));
    FOR_AXES(a) {
        float lost = per_mass * (wetting->along * slip[a] + across * wetting->normal[a]);
        v[a] += NODE(place, mass) * lost;
        MOTION(place, velocity[a]) -= node->mass * lost;
        MOTION(place, travel[a]) += wetting->shift[a] - node->mass * lost;
    }
}

/* A film's node takes the mean pressure of its cells. */
FORMULA void spread_film(const LiquidGrid *grid, int32_t site, float pressures) {
    Place place = place_of_site(site);
    Quad film = {{0, 0, 0, 0}};
    film.at[FILM_PRESENT] = 1;
    film.at[FILM_PRESSURE] = SOLID(place, film_pressure) =
        pressures / (CORNERS * NODE(place, wall_share));
    FOR_BODIES_AT(n, site)
        grid->solids.films[n] = film;
}

/* After the liquid's nodes and the solids' have each had their own forces. */
FORMULA void meet_liquid(const LiquidGrid *grid, int index) {
    const SolidNode *node = &grid->solids.nodes[index];
    if (!(node->flags & NODE_LEADS)) return;
    Place place = place_of_site(node->site);
    float push[3], across[3] = {0, 0, 0}, u[3];
    float pressures = push_on_nodes(grid, place, push, across);
    press_solids(grid, node->site, push);
    if (MOTION(place, mobility) > 0) drag_liquid(grid, index);
    if (SOLID(place, has_film) > 0) spread_film(grid, node->site, pressures);
    FOR_BODIES_AT(n, node->site)
        move_node(grid, n, grid->solids.velocities[n]);
    sum_solid_flux(grid, node->site);
    FOR_AXES(a)
        u[a] = MOTION(place, velocity[a]);
    store_flux(grid, place, u);
}

#endif

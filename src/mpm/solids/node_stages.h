/* The stages on the solids' nodes, each of which takes one. Node 0 stays empty. */
#ifndef PBMPM_MPM_SOLIDS_NODE_STAGES_H
#define PBMPM_MPM_SOLIDS_NODE_STAGES_H

#include "materials/node.h"
#include "mpm/long_step/transfer_stages.h"
#include "mpm/solids/packets.h"

FORMULA Quad sum_shares(const LiquidGrid *grid, const SolidNode *node) {
    const int32_t *sources = grid->solids.sources + node->first_source;
    const Quad *shares = grid->solids.shares;
    Quad sum = {{0, 0, 0, 0}};
    int32_t n = 0;
    for (; n + 3 <= node->source_count; n += 3)
        sum = quad_sum(sum, quad_sum(quad_sum(shares[sources[n]], shares[sources[n + 1]]),
                                     shares[sources[n + 2]]));
    for (; n < node->source_count; n++)
        sum = quad_sum(sum, shares[sources[n]]);
    return sum;
}

/* ---- Before the sub-steps ---- */

/* A wall that sticks holds a body's nodes on it and beyond it, once a particle is within half a
 * cell, and so has a node beyond it. */
FORMULA bool wall_holds(const LiquidGrid *grid, const SolidNode *node, int face) {
    int32_t depth = site_depth(grid, node->site, face), outward = face % 2 ? 1 : -1;
    if (!grid->walls[face].sticks || depth > 0) return false;
    return depth < 0 ||
           node_at(grid,
                   site_of_place(step_along(grid, place_of_site(node->site), face / 2, outward)),
                   node->key) != 0;
}

FORMULA void classify_node(const LiquidGrid *grid, SolidNode *node) {
    Place place = place_of_site(node->site);
    for (int face = 0; face < FACE_COUNT && !(node->flags & NODE_HELD); face++) {
        bool matters =
            grid->walls[face].sticks || (grid->planar[face / 2] && grid->wall_gauges[face] >= 0);
        if (!matters || site_depth(grid, node->site, face) > 0) continue;
        bool holds = wall_holds(grid, node, face), is_gauged = grid->wall_gauges[face] >= 0;
        if (!holds && !(grid->planar[face / 2] && is_gauged)) continue;
        node->flags = (holds ? NODE_HELD : 0) | (is_gauged ? NODE_GAUGED : 0);
        node->holder = face;
    }
    int32_t nozzle = row_has(grid, place, ROW_NEAR) ? CONTACT_BITS(place, nozzle) : NO_SHAPE;
    if (nozzle == NO_SHAPE || !grid->model->domain.nozzles[nozzle].open) return;
    node->flags = NODE_HELD;
    node->holder = FACE_COUNT + nozzle;
}

FORMULA void weigh_solid_nodes(const LiquidGrid *grid, int index) {
    if (index == 0) return;
    SolidNode *node = &grid->solids.nodes[index];
    Quad sum = sum_shares(grid, node), u = {{0, 0, 0, 0}};
    node->mass = sum.at[3];
    FOR_AXES(a)
        u.at[a] = sum.at[a] * node_inverse_mass(node->mass);
    grid->solids.velocities[index] = u;
    classify_node(grid, node);
}

FORMULA void sum_solid_amounts(const LiquidGrid *grid, int index) {
    if (index > 0) grid->solids.amounts[index] = sum_shares(grid, &grid->solids.nodes[index]);
}

FORMULA Place two_steps_along(const LiquidGrid *grid, Place place, int axis, int step) {
    return step == 0 ? place : step_along(grid, step_along(grid, place, axis, step), axis, step);
}

/* Adds a site's volumes: of all the bodies at rest, and of one as it is now. */
FORMULA void add_volumes(const LiquidGrid *grid, Place place, uint32_t key, float factor,
                         Quad *fills) {
    const SolidSite *site = &grid->solids.sites[site_of_place(place)];
    for (int32_t n = site->first_node; n < site->first_node + site->node_count; n++) {
        uint32_t other = grid->solids.nodes[n].key;
        if (other % 4 == 0)
            fills->at[FILL_OF_ALL] += factor * grid->solids.amounts[n].at[AMOUNT_AT_REST];
        if (other == key)
            fills->at[FILL_OF_BODY] += factor * grid->solids.amounts[n].at[AMOUNT_NOW];
    }
}

/* A ghost node reads as its image inside the wall does, and that one has the ghost's volume too. */
FORMULA Quad mirrored_fills(const LiquidGrid *grid, const SolidNode *node) {
    Place place = place_of_site(node->site);
    int first[3] = {0, 0, 0}, last[3] = {0, 0, 0};
    float factor = 1;
    for (int face = 0; face < FACE_COUNT; face++)
        if (grid->closed[face] && site_depth(grid, node->site, face) < 0)
            place = two_steps_along(grid, place, face / 2, face % 2 ? -1 : 1);
    for (int face = 0; face < FACE_COUNT && place.row != 0; face++) {
        int32_t depth = grid->closed[face] ? site_depth(grid, site_of_place(place), face) : 2;
        if (depth == 0) factor *= 2;
        if (depth == 1) (face % 2 ? last : first)[face / 2] = face % 2 ? 1 : -1;
    }
    Quad fills = {{0, 0, 0, 0}};
    for (int k = first[2]; k <= last[2]; k++)
        for (int j = first[1]; j <= last[1]; j++)
            for (int i = first[0]; i <= last[0]; i++)
                add_volumes(
                    grid,
                    two_steps_along(grid,
                                    two_steps_along(grid, two_steps_along(grid, place, 2, k), 1, j),
                                    0, i),
                    node->key, factor, &fills);
    float open = node->key % 4 == 0 ? CONTACT(place, open) : 0;
    fills.at[FILL_OF_ALL] = open > 0 ? fills.at[FILL_OF_ALL] + 1 - open : 1;
    fills.at[FILL_SUBMERGED] = fills.at[FILL_OF_ALL] > SUBMERGED_FILL;
    fills.at[FILL_EXCESS] = fmaxf(0, fills.at[FILL_OF_ALL] - (1 + FILL_NOISE));
    return fills;
}

FORMULA void fill_solid_nodes(const LiquidGrid *grid, int index) {
    if (index == 0) return;
    grid->solids.fills[index] = mirrored_fills(grid, &grid->solids.nodes[index]);
}

/* ---- In the sub-steps ---- */

/* Gives the holder's wall the momentum that it takes. */
FORMULA void hold_node(const LiquidGrid *grid, const SolidNode *node, Quad *u) {
    double point[3], lost[3];
    FOR_AXES(a) {
        float held = node->holder < FACE_COUNT
                         ? 0
                         : grid->model->domain.nozzles[node->holder - FACE_COUNT].velocity[a];
        if (!(node->flags & NODE_HELD) && !grid->planar[a]) held = u->at[a];
        point[a] = site_coordinate(grid, node->site, a);
        lost[a] = node->mass * (u->at[a] - held);
        u->at[a] = held;
    }
    if (!(node->flags & NODE_GAUGED)) return;
    Wrench load = wrench_at(point, lost);
    impulses_add(own_sums(grid, grid->wall_gauges[node->holder]) + SUM_LOAD, &load);
}

/* Gives a node a velocity, as far as it is free to have it. A sub-step moves the particles first,
 * and then changes the velocities. So its travel is the sum of all of them but the last, which G2P
 * takes off. */
FORMULA void move_node(const LiquidGrid *grid, int index, Quad u) {
    const SolidNode *node = &grid->solids.nodes[index];
    if (node->flags & (NODE_HELD | NODE_GAUGED)) {
        Quad held = u;
        hold_node(grid, node, &held);
        u = held;
    }
    u = quad_product(u, quad_of(!grid->planar[0], !grid->planar[1], !grid->planar[2], 1));
    grid->solids.velocities[index] = u;
    grid->solids.travels[index] = quad_sum(grid->solids.travels[index], u);
}

FORMULA void start_solid_nodes(const LiquidGrid *grid, int index) {
    if (index == 0) return;
    const Quad none = {{0, 0, 0, 0}};
    grid->solids.travels[index] = none;
    move_node(grid, index, grid->solids.velocities[index]);
}

/* The contacts are listed in no fixed order, so their sum is one of integers. */
FORMULA Quad sum_reactions(const LiquidGrid *grid, const SolidNode *node) {
    const float scale = 0x1p44F;
    long long sums[3] = {0, 0, 0};
    for (int32_t link = node->first_link; link != NO_INDEX;) {
        const BodyContactPacket *packet =
            &grid->solids.body_contacts[link / (GROUP_CELLS * CORNERS)];
        int lane = link / CORNERS % GROUP_CELLS, corner = link % CORNERS;
        float response = scale * packet->links[lane][corner].response;
        FOR_AXES(a)
            sums[a] +=
                (long long)real_clamp(response * packet->forces[lane].at[a], -0x1p52F, 0x1p52F);
        link = packet->links[lane][corner].next;
    }
    float unit = -node->mass / scale;
    return quad_of(unit * (float)sums[0], unit * (float)sums[1], unit * (float)sums[2], 0);
}

FORMULA void advance_solid_nodes(const LiquidGrid *grid, int index) {
    if (index == 0) return;
    const SolidNode *node = &grid->solids.nodes[index];
    Quad force = sum_shares(grid, node), u = grid->solids.velocities[index];
    if (node->first_link != NO_INDEX) force = quad_sum(force, sum_reactions(grid, node));
    float mobility = node_inverse_mass(node->mass), damping = -grid->damping;
    u = quad_sum(u, quad_sum(quad_product(force, quad_of(mobility, mobility, mobility, 0)),
                             quad_of(grid->gravity[0], grid->gravity[1], grid->gravity[2], 0)));
    u = quad_sum(u, quad_product(u, quad_of(damping, damping, damping, 0)));
    if (node->flags & NODE_WET)
        grid->solids.velocities[index] = u; /* for meet_liquid() */
    else
        move_node(grid, index, u);
}

#endif

/* The stages that take a group's particles from their back end, with P2G, and give them back, with
 * G2P. */
#ifndef PBMPM_MPM_SOLIDS_TRANSFER_STAGES_H
#define PBMPM_MPM_SOLIDS_TRANSFER_STAGES_H

#include "mpm/long_step/shifting.h"
#include "mpm/solids/contact.h"
#include "mpm/solids/exchange.h"
#include "mpm/solids/stencil.h"

/* ---- P2G ---- */

FORMULA real density_in(const LiquidGrid *grid, truth material) {
    real density = splat(1);
    for (Distinct n = distinct_among(material, truth_not(splat_integer(0))); distinct_next(&n);)
        density = choose(n.lanes, splat(grid->model->liquids[n.value].density), density);
    return density;
}

FORMULA void list_handles(const LiquidGrid *grid, Place cells) {
    const CellGroup *group = group_at(grid, cells);
    const int32_t *before = NULL;
    for (int depth = 0; depth < group->depth; depth++) {
        int32_t *handles = &grid->solids.packets[group->first_packet + depth].handle[cells.lane];
        for (int n = 0; n < LANES; n++)
            handles[n] = !before                 ? group->cells[cells.lane + n]
                         : before[n] == NO_INDEX ? NO_INDEX
                                                 : grid->solids.handles[before[n]].next;
        before = handles;
    }
}

/* A particle is stored `lead` ahead of where it is, so Gamma starts that far back. */
FORMULA void fill_packet(const LiquidGrid *grid, Place packet, const WholeParticles *p) {
    SolidState state;
    real impulse[3][3], volume_ratio = 1.0F + p->strain;
    COPY_SOLID_STATE(&state, p);
    keep_state(grid, packet, truth_not(splat_integer(0)), &state);
    symmetric_matrix(p->pressure_impulse, p->deviatoric_impulse, impulse);
    FOR_SYMMETRIC(n)
        PACKET(packet, impulse[n]) = volume_ratio * impulse[symmetric_row(n)][symmetric_column(n)];
    if (grid->model->has_liquids) PACKET(packet, film_pressure) = p->film_pressure;
    PACKET_BITS(packet, material) = bits_of(p->material);
    PACKET(packet, mass) = p->volume * density_in(grid, bits_of(p->material));
    FOR_AXES(a) {
        PACKET(packet, offset[a]) = p->offset[a];
        FOR_AXES(b)
            PACKET(packet, gamma[a][b]) = -grid->lead * p->affine[a][b];
    }
}

/* Of momentum, w m (d + D r), and of mass. */
FORMULA void spread_motion(const LiquidGrid *grid, Place packet, const WholeParticles *p,
                           Stencil sums[4]) {
    StencilWeights w = weights_in(grid, packet, FOR_MOMENTUM);
    real mass = PACKET(packet, mass);
    FOR_AXES(a) {
        real moment[3];
        FOR_AXES(b)
            moment[b] = 0.25F * mass * p->affine[a][b];
        stencil_scatter(&sums[a], &w, mass * p->displacement[a], moment);
    }
    stencil_spread(&sums[3], &w, mass);
}

FORMULA void load_solids(const LiquidGrid *grid, Place cells) {
    const CellGroup *group = group_at(grid, cells);
    Stencil sums[4];
    clear_stencils(sums, 4);
    list_handles(grid, cells);
    for (int first = 0; first < group->depth; first += PHASED_PACKETS) {
        Exchange exchange;
        Blank blank;
        begin_exchange(grid, packet_in(group, cells, first), packets_from(group, first), blank,
                       &exchange);
        FETCH(&exchange, offset, id);
        FETCH(&exchange, displacement, previous_displacement);
        FETCH(&exchange, deviatoric_impulse, body);
        if (grid->model->has_liquids) FETCH(&exchange, film_pressure, travel);
        for (int n = 0; n < exchange.count; n++) {
            fill_packet(grid, packet_in(group, cells, first + n), &exchange.particles[n]);
            spread_motion(grid, packet_in(group, cells, first + n), &exchange.particles[n], sums);
            for (int rank = 0; rank < group->surfaces; rank++)
                clear_contact(grid, contact_in(group, cells, first + n, rank));
        }
    }
    write_shares(grid, cells, sums, 4);
}

/* Gaps hold no other body off. */
FORMULA void spread_solid_amounts(const LiquidGrid *grid, Place cells) {
    const CellGroup *group = group_at(grid, cells);
    Stencil sums[AMOUNTS];
    clear_stencils(sums, AMOUNTS);
    for (int depth = 0; depth < group->depth; depth++) {
        Place packet = packet_in(group, cells, depth);
        StencilWeights w = weights_in(grid, packet, FOR_MOMENTUM);
        real volume = PACKET(packet, mass) / density_in(grid, PACKET_BITS(packet, material)),
             friction = splat(0);
        stencil_spread(&sums[AMOUNT_AT_REST], &w, volume);
        if (grid->model->has_liquids)
            stencil_spread(&sums[AMOUNT_FILM], &w, volume * PACKET(packet, film_pressure));
        else if (!grid->solids.body_contacts)
            continue;
        SolidState state = state_in(grid, packet);
        Distinct materials = materials_in(grid, packet);
        for (const Solid *solid; (solid = next_solid(grid, &materials));)
            friction = choose(materials.lanes, splat(solid->friction), friction);
        real swelling = real_expm1(log_volume(state.elastic_extension) +
                                   negative_part(state.plastic_volume + state.dilation));
        stencil_spread(&sums[AMOUNT_NOW], &w, mul_add(volume, swelling, volume));
        stencil_spread(&sums[AMOUNT_FRICTION], &w, volume * friction);
    }
    write_shares(grid, cells, sums, AMOUNTS);
}

/* ---- G2P ---- */

/* From a gradient on this step's grid to one for the next step's. Its strain rate is that in space,
 * and its spin is the one that keeps the angular momentum. */
FORMULA void carry_gradient(const real gamma[3][3], real D[3][3]) {
    real H[3][3], spatial[3][3], turned[3][3];
    undo_gamma(gamma, H);
    matrix_product(D, H, spatial);
    real share = real_min(real_sqrt(squared_norm(D) / (squared_norm(spatial) + 1e-36F)), splat(1));
    FOR_AXES(a)
        FOR_AXES(b)
            turned[a][b] = D[a][b] + real_dot(D[a], gamma[b]);
    FOR_AXES(a)
        FOR_AXES(b)
            D[a][b] =
                0.5F * mul_add(share, spatial[a][b] + spatial[b][a], turned[a][b] - turned[b][a]);
}

/* Keeps what the contacts are to remember, and `ahead` from leading into a boundary. */
FORMULA void leave_contacts(const LiquidGrid *grid, Place cells, int depth, real ahead[3],
                            WholeParticles *p) {
    const CellGroup *group = group_at(grid, cells);
    UNROLLED
    for (int rank = 0; rank < PARTICLE_CONTACTS; rank++) {
        p->contact_surface[rank] = from_bits(splat_integer(SURFACE_NONE));
        p->contact_gap[rank] = p->contact_spring[rank][0] = p->contact_spring[rank][1] =
            p->contact_spring[rank][2] = splat(0);
        if (rank >= group->surfaces) continue;
        Place contact = contact_in(group, cells, depth, rank);
        truth surface = TOUCH_BITS(contact, surface), is_used = surface != (int32_t)SURFACE_NONE;
        real overshoot = -mul_add(splat(grid->next_lead), TOUCH(contact, opening),
                                  0.9F * positive_part(TOUCH(contact, distance)));
        overshoot =
            where(is_used & truth_not(touches_body(grid, surface)), positive_part(overshoot));
        p->contact_surface[rank] = from_bits(surface);
        p->contact_gap[rank] = where(is_used, TOUCH(contact, gap));
        FOR_AXES(a) {
            p->contact_spring[rank][a] = where(is_used, TOUCH(contact, spring[a]));
            ahead[a] = choose(overshoot > 0.0F,
                              mul_add(overshoot, TOUCH(contact, normal[a]), ahead[a]), ahead[a]);
        }
    }
}

/* Sand that has `flowed` in this step is also shifted out of crowded nodes. */
FORMULA void repack_sand(const LiquidGrid *grid, Place packet, const Stencil *fills,
                         const StencilWeights *w, real flowed, real strain, SolidState *state,
                         real travel[3]) {
    Neighbourhood around = {splat(0), real_max(stencil_value(&fills[FILL_OF_ALL], w), splat(0.01F)),
                            stencil_value(&fills[FILL_SUBMERGED], w) > 0.999F};
    real uphill[3];
    stencil_gather(&fills[FILL_EXCESS], w, uphill);
    Distinct materials = materials_in(grid, packet);
    for (const Solid *solid; (solid = next_solid(grid, &materials));) {
        if (solid->kind != MATERIAL_SAND) continue;
        real own = where(materials.lanes, flowed);
        real gaps = sand_repack(&solid->sand, state->plastic_volume, own, strain, &around);
        state->plastic_volume = choose(materials.lanes, gaps, state->plastic_volume);
        add_shift(grid, own, uphill, travel);
    }
}

/* The step took I + Gamma from its first value to its last. */
FORMULA void track_deformation(const LiquidGrid *grid, Place packet, WholeParticles *p) {
    real first[3][3], change[3][3], H[3][3], step[3][3], after[3][3];
    FOR_AXES(a)
        FOR_AXES(b) {
            first[a][b] = -grid->lead * p->affine[a][b];
            change[a][b] = PACKET(packet, gamma[a][b]) - first[a][b];
        }
    undo_gamma(first, H);
    matrix_product(change, H, step);
    advance_deformation(step, p->deformation, after);
    matrix_copy(p->deformation, after);
}

/* A split particle's centre follows the mean of its two ends, and not that of its parts. Neighbours
 * then stay end to end, where tension would otherwise pair them off and open gaps. A part has come
 * with its arm from the centre in place of its travel. The factor is exact where the displacement
 * is a parabola. */
FORMULA real way_to_ends(const LiquidGrid *grid, Place packet, const real gamma[3], const real D[3],
                         const real arm[3]) {
    return where(PACKET_BITS(packet, handle) >= grid->solids.listed,
                 1.5F * mul_add(splat(grid->next_lead), real_dot(D, arm), real_dot(gamma, arm)));
}

/* What G2P reads of a group's nodes. */
typedef enum { NODE_VELOCITIES, NODE_TRAVELS, NODE_FILLS, NODE_FILMS, NODE_ARRAYS } NodeArray;

typedef struct {
    Stencil of[NODE_ARRAYS][FILLS];
} GroupReadings;

FORMULA void read_array(const LiquidGrid *grid, Place cells, NodeArray array,
                        GroupReadings *readings) {
    const SolidGrid *solids = &grid->solids;
    const Quad *nodes = array == NODE_VELOCITIES ? solids->velocities
                        : array == NODE_TRAVELS  ? solids->travels
                        : array == NODE_FILLS    ? solids->fills
                                                 : solids->films;
    int count = array == NODE_FILLS ? (int)FILLS : array == NODE_FILMS ? (int)FILM_FIELDS : 3;
    read_stencils(group_at(grid, cells), cells.lane, nodes, count, readings->of[array]);
}

/* SIMD lanes read them once for the group. A GPU's thread has registers for only one at a time. */
FORMULA const Stencil *stencils_of(const LiquidGrid *grid, Place cells, NodeArray array,
                                   GroupReadings *readings) {
    if (LANES == 1) read_array(grid, cells, array, readings);
    return readings->of[array];
}

/* The back end then moves each particle by its travel. */
FORMULA void leave_packet(const LiquidGrid *grid, Place cells, int depth, GroupReadings *readings,
                          WholeParticles *p) {
    Place packet = packet_in(group_at(grid, cells), cells, depth);
    StencilWeights w = weights_in(grid, packet, FOR_GRADIENT);
    real gamma[3][3], ahead[3], travel[3];
    gamma_in(grid, packet, gamma);
    if (grid->model->tracks_deformation) track_deformation(grid, packet, p);
    const Stencil *u = stencils_of(grid, cells, NODE_VELOCITIES, readings);
    FOR_AXES(a) {
        p->previous_displacement[a] = p->displacement[a];
        p->displacement[a] = stencil_gather(&u[a], &w, p->affine[a]);
    }
    const Stencil *travels = stencils_of(grid, cells, NODE_TRAVELS, readings);
    FOR_AXES(a) {
        ahead[a] = grid->next_lead * p->displacement[a];
        travel[a] = stencil_value(&travels[a], &w) - p->displacement[a];
        if (grid->solids.parts)
            travel[a] += way_to_ends(grid, packet, gamma[a], p->affine[a], p->travel);
    }
    carry_gradient(gamma, p->affine);
    leave_contacts(grid, cells, depth, ahead, p);
    SolidState state = state_in(grid, packet);
    real impulse[SYMMETRIC_SIZE];
    FOR_SYMMETRIC(n)
        impulse[n] = PACKET(packet, impulse[n]);
    SolidStress shown = solid_stress_shown(&state, impulse);
    if (grid->model->repacks_sand)
        repack_sand(grid, packet, stencils_of(grid, cells, NODE_FILLS, readings), &w,
                    state.plastic_strain - p->plastic_strain, shown.strain, &state, travel);
    COPY_SOLID_STATE(p, &state);
    COPY_SOLID_STRESS(p, &shown);
    FOR_AXES(a) {
        p->travel[a] = grid->model->has_liquids ? travel[a] + (p->lag[a] + ahead[a]) : travel[a];
        p->lag[a] = -ahead[a];
    }
    if (!grid->model->has_liquids) return;
    const Stencil *films = stencils_of(grid, cells, NODE_FILMS, readings);
    real film = stencil_value(&films[FILM_PRESENT], &w);
    p->film_pressure = where(film > 1e-4F, stencil_value(&films[FILM_PRESSURE], &w) / film);
}

/* Whether any particle has a contact to remember, or one to forget. */
FORMULA bool contacts_change(const LiquidGrid *grid, Place packet, const CellGroup *group,
                             const Exchange *exchange) {
    bool change = group->surfaces > 0;
    for (int n = 0; n < exchange->count; n++, packet.row++)
        change =
            change ||
            any_lane((bits_of(exchange->particles[n].contact_surface[0]) != (int32_t)SURFACE_NONE) &
                     (PACKET(packet, mass) > 0.0F));
    return change;
}

FORMULA void store_solids(const LiquidGrid *grid, Place cells) {
    const CellGroup *group = group_at(grid, cells);
    const Model *model = grid->model;
    if (thread_in_block(0) >= group->depth) return;
    GroupReadings readings;
    if (LANES > 1) {
        read_array(grid, cells, NODE_VELOCITIES, &readings);
        read_array(grid, cells, NODE_TRAVELS, &readings);
        if (model->repacks_sand) read_array(grid, cells, NODE_FILLS, &readings);
        if (model->has_liquids) read_array(grid, cells, NODE_FILMS, &readings);
    }
    for (int first = PHASED_PACKETS * thread_in_block(0); first < group->depth;
         first += PHASED_PACKETS * thread_block_side(0)) {
        Exchange exchange;
        Blank blank;
        begin_exchange(grid, packet_in(group, cells, first), packets_from(group, first), blank,
                       &exchange);
        FETCH(&exchange, displacement, affine);
        FETCH(&exchange, plastic_strain, dilation);
        if (model->has_liquids) FETCH(&exchange, lag, film_pressure);
        FETCH(&exchange, contact_surface, contact_surface[1]);
        if (grid->solids.parts) FETCH(&exchange, travel, contact_surface);
        if (model->tracks_deformation) FETCH(&exchange, affine, previous_displacement);
        if (model->tracks_deformation) FETCH(&exchange, deformation, node);
        bool has_contacts = contacts_change(grid, packet_in(group, cells, first), group, &exchange);
        for (int n = 0; n < exchange.count; n++)
            leave_packet(grid, cells, first + n, &readings, &exchange.particles[n]);
        PUT_BACK(&exchange, strain, material);
        PUT_BACK(&exchange, displacement, air);
        PUT_BACK(&exchange, deviatoric_impulse, body);
        if (model->has_liquids) PUT_BACK(&exchange, lag, travel);
        PUT_BACK(&exchange, travel, contact_surface);
        if (has_contacts) PUT_BACK(&exchange, contact_surface, deformation);
        if (model->tracks_deformation) PUT_BACK(&exchange, deformation, node);
    }
}

#endif

/* A sub-step of a group's particles: they read the nodes' motion, follow their laws, press on what
 * they touch, and leave the forces of all that. The weights stay those of the step's start. */
#ifndef PBMPM_MPM_SOLIDS_SUBSTEP_STAGE_H
#define PBMPM_MPM_SOLIDS_SUBSTEP_STAGE_H

#include "materials/step_size.h"
#include "mpm/solids/contact.h"
#include "mpm/solids/stencil.h"

/* The weight of the rate term in the stress, which damps the shortest waves. */
#define STRESS_DAMPING 0.1F

/* Material with more gaps than this is spray, whose strain does not limit the step. */
#define SPRAY_GAPS 0.01F

typedef struct {
    StencilWeights w;
    real d[3], L[3][3]; /* the velocity, and its gradient in space */
} PacketMotion;

/* As the speed that would limit the next step as much. */
FORMULA void note_solid_speed(const LiquidGrid *grid, Place packet, const real d[3],
                              const real D[3][3]) {
    float weight = solid_travel_limit(grid->model->solid_body_count) / (float)GREATEST_SOLID_STRAIN;
    real straining =
        where(PACKET(packet, plastic_volume) < SPRAY_GAPS, weight * weight * squared_norm(D));
    note_speed(grid, PEAK_SOLID_SPEED,
               where(PACKET(packet, mass) > 0.0F, real_max(straining, real_dot(d, d))));
}

FORMULA void read_motion(const LiquidGrid *grid, Place packet, const Stencil u[3],
                         PacketMotion *motion, Stretch *to) {
    real D[3][3], gamma[3][3], H[3][3], extension[SYMMETRIC_SIZE];
    motion->w = weights_in(grid, packet, FOR_GRADIENT);
    FOR_AXES(a)
        motion->d[a] = stencil_gather(&u[a], &motion->w, D[a]);
    gamma_in(grid, packet, gamma);
    undo_gamma(gamma, H);
    matrix_product(D, H, motion->L);
    FOR_AXES(a)
        FOR_AXES(b)
            PACKET(packet, gamma[a][b]) = gamma[a][b] + D[a][b];
    FOR_SYMMETRIC(n)
        extension[n] = PACKET(packet, elastic_extension[n]);
    stretch_begin(motion->L, extension, to);
    if (grid->substep == grid->substeps - 1) note_solid_speed(grid, packet, motion->d, D);
}

/* Gives the first moment of the force that the stress puts on the nodes, in space. */
FORMULA void follow_laws(const LiquidGrid *grid, Place packet, const Stretch *to,
                         real moment[3][3]) {
    real damped[SYMMETRIC_SIZE], weight = 0.25F * PACKET(packet, mass);
    FOR_SYMMETRIC(n)
        damped[n] = splat(0);
    Distinct materials = materials_in(grid, packet);
    for (const Solid *solid; (solid = next_solid(grid, &materials));) {
        SolidState state = state_in(grid, packet);
        real impulse[SYMMETRIC_SIZE];
        solid_respond(solid, to, &state, impulse);
        keep_state(grid, packet, materials.lanes, &state);
        FOR_SYMMETRIC(n) {
            real before = PACKET(packet, impulse[n]);
            PACKET(packet, impulse[n]) = choose(materials.lanes, impulse[n], before);
            damped[n] =
                choose(materials.lanes,
                       weight * mul_add(splat(STRESS_DAMPING), impulse[n] - before, impulse[n]),
                       damped[n]);
        }
    }
    symmetric_unpack(damped, moment);
}

/* The load starts as that of the stress alone. */
FORMULA void press_contacts(const LiquidGrid *grid, Place cells, int depth,
                            const PacketMotion *motion, ContactLoad *load) {
    const CellGroup *group = group_at(grid, cells);
    real stress[3][3];
    FOR_AXES(a)
        real_copy(stress[a], load->moment[a], 3);
    for (int rank = 0;
         rank < group->surfaces && contact_is_used(grid, contact_in(group, cells, depth, rank));
         rank++)
        press_contact(grid, contact_in(group, cells, depth, rank), motion->d, motion->L, stress,
                      load);
}

FORMULA void spread_forces(const LiquidGrid *grid, Place packet, const PacketMotion *motion,
                           const ContactLoad *load, Stencil sums[3]) {
    real gamma[3][3], H[3][3];
    gamma_in(grid, packet, gamma);
    undo_gamma(gamma, H);
    StencilWeights w = LANES == 1 ? weights_in(grid, packet, FOR_FORCE) : motion->w;
    FOR_AXES(a) {
        real moment[3];
        FOR_AXES(b)
            moment[b] = real_dot(load->moment[a], H[b]);
        stencil_scatter(&sums[a], &w, load->force[a], moment);
    }
}

FORMULA bool has_yielding_solid(const LiquidGrid *grid, Place packet) {
    Distinct materials = materials_in(grid, packet);
    for (const Solid *solid; (solid = next_solid(grid, &materials));)
        if (solid_yields(solid)) return true;
    return false;
}

FORMULA void stress_packets(const LiquidGrid *grid, Place cells, int first, int count,
                            const Stencil u[3], Stencil sums[3]) {
    const CellGroup *group = group_at(grid, cells);
    PacketMotion motions[PHASED_PACKETS];
    Stretch stretches[PHASED_PACKETS];
    ContactLoad loads[PHASED_PACKETS];
    bool yields = false;
    if (LANES == 1) memset(stretches, 0, sizeof stretches); /* or compilers warn of unread axes */
    for (int n = 0; n < count; n++) {
        read_motion(grid, packet_in(group, cells, first + n), u, &motions[n], &stretches[n]);
        yields = yields || has_yielding_solid(grid, packet_in(group, cells, first + n));
    }
    if (yields) stretches_resolve(stretches, count);
    for (int n = 0; n < count; n++) {
        fetch_packet(grid, packet_in(group, cells, first + n + PHASED_PACKETS));
        follow_laws(grid, packet_in(group, cells, first + n), &stretches[n], loads[n].moment);
        FOR_AXES(a)
            loads[n].force[a] = splat(0);
    }
    for (int n = 0; n < count && group->surfaces > 0; n++)
        press_contacts(grid, cells, first + n, &motions[n], &loads[n]);
    for (int n = 0; n < count; n++)
        spread_forces(grid, packet_in(group, cells, first + n), &motions[n], &loads[n], sums);
}

FORMULA void stress_solids(const LiquidGrid *grid, Place cells) {
    const CellGroup *group = group_at(grid, cells);
    Stencil u[3], sums[3];
    if (LANES == 1) fetch_packet(grid, packet_in(group, cells, 0));
    read_stencils(group, cells.lane, grid->solids.velocities, 3, u);
    clear_stencils(sums, 3);
    for (int first = 0; first < group->depth; first += PHASED_PACKETS)
        stress_packets(grid, cells, first, packets_from(group, first), u, sums);
    write_shares(grid, cells, sums, 3);
}

#endif

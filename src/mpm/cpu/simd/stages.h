/* The stages of a step, each over one batch. */
#ifndef PBMPM_MPM_CPU_SIMD_STAGES_H
#define PBMPM_MPM_CPU_SIMD_STAGES_H

#include "math/lanes.h"
#include "mpm/cpu/simd/gather.h"
#include "mpm/cpu/simd/grid.h"
#include "mpm/cpu/simd/scatter.h"

FORMULA void add_matrices(const real p[3][3], const real q[3][3], real sum[3][3]) {
    FOR_AXES(a)
        FOR_AXES(b)
            sum[a][b] = p[a][b] + q[a][b];
}

/* Only `classic` has liquids here. A first pass starts from the particle's own motion. */
FORMULA void constrain_liquid(const Liquid *liquid, bool first, Packet *p, Affine *motion) {
    real S = first ? splat(0) : p->pressure_impulse, impulse[3][3];
    motion->push = classic_constrain(liquid, p->strain, first ? p->affine : motion->A,
                                     first ? splat(0) : motion->outflow, &S, impulse);
    if (first) real_copy(motion->d, p->displacement, 3);
    add_matrices(first ? p->affine : motion->A, impulse, motion->A);
    p->pressure_impulse = S;
}

/* Readies for P2G a motion that the constraints are done with. */
FORMULA void aim_at_nodes(const Packet *p, real density, Transfer *restrict transfer) {
    Affine *motion = &transfer->motion;
    FOR_AXES(a)
        FOR_AXES(b)
            motion->d[a] = mul_add(-motion->A[a][b], p->offset[b], motion->d[a]);
    weigh(p->offset, p->volume * density, transfer);
}

FORMULA void constrain_batch(bool mixed, const Model *restrict model, bool first,
                             const Batch *batch, Transfer *restrict transfers) {
    for (int n = 0; n < batch->count; n++) {
        Packet *p = batch_packet(batch, n);
        if (first) batch_fetch(batch, n, 0, BYTES_IN_FIRST_PASS, NEAR);
        Liquid liquid = mixed ? packet_liquid(model, p) : liquid_from(&model->liquids[0]);
        constrain_liquid(&liquid, first, p, &transfers[n].motion);
        aim_at_nodes(p, liquid.density, &transfers[n]);
    }
}

/* A branch would push the matrices out of registers, so one material has a loop of its own. */
FORMULA void constrain_liquids(const Model *model, bool first, const Batch *batch,
                               Transfer *transfers) {
    if (model->mixed)
        constrain_batch(true, model, first, batch, transfers);
    else
        constrain_batch(false, model, first, batch, transfers);
}

STAGE void constrain_first(const Model *restrict model, const Batch *batch,
                           Transfer *restrict transfers) {
    constrain_liquids(model, true, batch, transfers);
}

STAGE void constrain_again(const Model *restrict model, const Batch *batch,
                           Transfer *restrict transfers) {
    constrain_liquids(model, false, batch, transfers);
}

/* These depend on positions alone, so once a step is enough. */
FORMULA void material_to_grid(const Model *model, Worker *worker, const Batch *batch,
                              const Transfer *transfers, const char *const *pieces) {
    real per_mass[SUM_CHANNELS][BATCH_PACKETS];
    for (int n = 0; n < batch->count; n++) {
        const Packet *p = batch_packet(batch, n);
        per_mass[SUM_COMPRESSION][n] = negative_part(p->strain);
        if (model->mixed) {
            Liquid liquid = packet_liquid(model, p);
            per_mass[SUM_VOLUME][n] = 1.0F / liquid.density;
            per_mass[SUM_VISCOSITY][n] = liquid.viscosity;
        }
        if (!model->has_solids) continue;
        per_mass[SUM_LIQUID_MASS][n] = choose(solid_lanes(model, p), splat(0), splat(1));
        per_mass[SUM_COMPRESSION][n] *= per_mass[SUM_LIQUID_MASS][n];
        per_mass[SUM_VISCOSITY][n] =
            per_mass[SUM_LIQUID_MASS][n] * packet_liquid(model, p).viscosity;
    }
    scatter_amounts(worker, SUM_MASS, batch, transfers, NULL, pieces);
    scatter_amounts(worker, SUM_COMPRESSION, batch, transfers, per_mass[SUM_COMPRESSION],
                    pieces + PIECES_A_CHANNEL * batch->count);
    for (int channel = SUM_VOLUME; channel < sum_channels(model); channel++)
        if (channel != SUM_VISCOSITY || batch->block->around.open)
            scatter_scalar(worker, channel, batch, transfers, per_mass[channel]);
}

/* The P2G of a first pass, which also fetches the packets far ahead. */
STAGE void all_to_grid(const Model *model, Worker *worker, const Batch *batch,
                       const Transfer *transfers, size_t bytes_read) {
    enum { PIECES = PIECES_A_CHANNEL * (SUM_COMPRESSION + 1) };
    const char *pieces[PIECES * BATCH_PACKETS];
    if (batch->count < 1) __builtin_unreachable();
    for (int n = 0; n < batch->count; n++) {
        const char *packet = (const char *)batch->far[n];
        UNROLLED
        for (int piece = 0; piece < PIECES; piece++)
            pieces[PIECES * n + piece] = packet + piece * PIECE_BYTES;
        fetch(packet, PIECES * PIECE_BYTES, bytes_read, FAR);
    }
    scatter_momentum(worker, batch, transfers, pieces);
    material_to_grid(model, worker, batch, transfers, &pieces[3 * PIECES_A_CHANNEL * batch->count]);
}

STAGE void momentum_to_grid(Worker *worker, const Batch *batch, const Transfer *transfers) {
    scatter_momentum(worker, batch, transfers, NULL);
}

STAGE void pressure_to_grid(Worker *worker, const Batch *batch, const Transfer *transfers) {
    real pushes[BATCH_PACKETS];
    for (int n = 0; n < batch->count; n++)
        pushes[n] = transfers[n].motion.push;
    scatter_scalar(worker, SUM_PRESSURE, batch, transfers, pushes);
}

STAGE void grid_to_outflows(const Worker *worker, const Batch *batch, Stencils *outflow,
                            Transfer *transfers) {
    stencils_move(outflow, &worker->nodes[NODE_OUTFLOW], 1, batch->cell);
    for (int n = 0; n < batch->count; n++) {
        Basis basis = basis_at(batch_packet(batch, n)->offset);
        transfers[n].motion.outflow = gather_value(outflow, 0, &basis);
    }
}

STAGE void grid_to_transfers(const Worker *worker, const Batch *batch, Stencils *motion,
                             Transfer *transfers, size_t bytes_read) {
    stencils_move(motion, &worker->nodes[NODE_DISPLACEMENT], 3, batch->cell);
    for (int n = 0; n < batch->count; n++) {
        batch_fetch(batch, n, 0, BYTES_IN_MIDDLE_PASS, FAR);
        batch_fetch(batch, n, 0, BYTES_IN_MIDDLE_PASS, NEAR);
        Basis basis = basis_at(batch_packet(batch, n)->offset);
        FOR_AXES(a) {
            real gradient[3];
            transfers[n].motion.d[a] = gather(motion, a, &basis, gradient);
            real_copy(transfers[n].motion.A[a], gradient, 3);
        }
        transfers[n].motion.outflow = splat(0);
        batch_fetch(batch, n, BYTES_IN_MIDDLE_PASS, bytes_read, FAR);
    }
}

/* The last pass shares the fetching of packets between its two gathers. */
enum { BYTES_FETCHED_IN_G2P = 16 * sizeof(real) };

STAGE void grid_to_neighbourhoods(const Worker *worker, const Batch *batch, Stencils *material,
                                  Neighbourhood *around, size_t bytes_read) {
    _Static_assert(NODE_FILL == NODE_COMPRESSION + 1, "they are gathered together");
    stencils_move(material, &worker->nodes[NODE_COMPRESSION], 2, batch->cell);
    truth submerged = stencil_minimum(worker->nodes[NODE_FILL], batch->cell) > SUBMERGED_FILL;
    for (int n = 0; n < batch->count; n++) {
        Basis basis = basis_at(batch_packet(batch, n)->offset);
        around[n].compression = gather_value(material, 0, &basis);
        around[n].fill = gather_value(material, 1, &basis);
        around[n].submerged = submerged;
        batch_fetch(batch, n, BYTES_FETCHED_IN_G2P, bytes_read, FAR);
    }
}

/* Moves liquid out of the nodes that a collider leaves too little room in. */
STAGE void shift_liquid(const Model *model, const Worker *worker, const Batch *batch,
                        Stencils *excess) {
    stencils_move(excess, &worker->nodes[NODE_EXCESS], 1, batch->cell);
    for (int n = 0; n < batch->count; n++) {
        Packet *p = batch_packet(batch, n);
        truth is_liquid = truth_not(model->has_solids ? solid_lanes(model, p) : splat_integer(0));
        Basis basis = basis_at(p->offset);
        real uphill[3];
        gather(excess, 0, &basis, uphill);
        FOR_AXES(a) {
            if (model_shifts(model, a)) p->offset[a] -= where(is_liquid, uphill[a]);
        }
    }
}

FORMULA void advance_liquid(const Model *model, Packet *p, const Affine *motion,
                            const Neighbourhood *around) {
    Liquid liquid = packet_liquid(model, p);
    p->strain = liquid_advance_strain(&liquid, p->strain, trace(motion->A) + motion->outflow,
                                      around, model->drift_correction);
}

/* Leaves offsets that may reach out of their cells. */
FORMULA void advance_motion(Packet *p, const Affine *motion) {
    truth occupied = p->volume > 0.0F;
    FOR_AXES(a) {
        p->offset[a] = choose(occupied, p->offset[a] + motion->d[a], splat(0));
        p->previous_displacement[a] = p->displacement[a];
        p->displacement[a] = motion->d[a];
        FOR_AXES(b)
            p->affine[a][b] = motion->A[a][b];
    }
}

FORMULA void integrate(const Model *model, const Batch *batch, const Transfer *transfers,
                       const Neighbourhood *around) {
    for (int n = 0; n < batch->count; n++) {
        Packet *p = batch_packet(batch, n);
        batch_fetch(batch, n, offsetof(Packet, displacement), BYTES_IN_LAST_PASS, NEAR);
        advance_liquid(model, p, &transfers[n].motion, &around[n]);
        advance_motion(p, &transfers[n].motion);
    }
}

#endif

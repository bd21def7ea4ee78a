/* Particles on their way in and out: whole, or as a frame. */
#ifndef PBMPM_MPM_CUDA_KERNELS_EXCHANGE_H
#define PBMPM_MPM_CUDA_KERNELS_EXCHANGE_H

#include "materials/node.h"
#include "mpm/cuda/kernels/block_table.h"
#include "mpm/cuda/kernels/gather.h"

KERNEL(unpack_particles) {
    uint32_t n = global_thread(), i = work.stored + n;
    if (n >= work.parcel_count) return;
    store_elements(&work, work.particles, i, 0, PARTICLE_ELEMENTS, &work.parcel[n]);
    store_node(&work, work.particles, i, work.parcel[n].node);
    work.buckets[i] = BUCKET_UNLISTED;
}

/* Those that list_spans() has listed. */
KERNEL(pack_particles) {
    uint32_t n = global_thread();
    if (n >= work.parcel_count) return;
    uint32_t i = ((const uint32_t *)work.spare)[work.parcel_first + n];
    load_particle(&work, i, PARTICLE_ELEMENTS, &work.parcel[n]);
    load_node(&work, work.particles, i, work.parcel[n].node);
}

KERNEL(report_spans) {
    const Block *block = own_block(&work);
    if (threadIdx.x > 0) return;
    Report *report = open_report(&work, block);
    report->span.first = block->first;
    report->span.count = block->count;
}

/* Lists the particles in the spare columns, in the order of the reports. */
KERNEL(list_spans) {
    const Report report = work.reports[blockIdx.x];
    FOR_SHARED_RUN(n, 0, report.span.count, 1)
        ((uint32_t *)work.spare)[report.span.listed + n] = work.order[report.span.first + n];
}

/* Once the pressure is spread, if it is to be averaged. */
KERNEL(capture_frame) {
    __shared__ float pressure[TILE_NODES];
    __shared__ Totals parts[BLOCK_THREADS];
    const Block *block = own_block(&work);
    bool averages = model_averages_pressure(work.model);
    FOR_TILE(i) {
        float sums[2];
        if (!averages) break;
        total_on_tile(&work, block, i, SUM_COMPRESSION, 2, sums);
        pressure[i] = sums[0] * node_inverse_mass(sums[1]);
    }
    thread_block_sync();
    Totals totals = {0};
    Vicinity vicinity = own_vicinity(&work);
    FOR_BLOCK_PARTICLES(n, block) {
        ParticleView view = view_at(&work, block, &vicinity, n);
        float offset[3];
        FOR_AXES(a)
            offset[a] = view_float(&view, ELEMENT_OF(offset) + a);
        float own = work.model->liquids[view_integer(&view, ELEMENT_OF(material))].density *
                    view_float(&view, ELEMENT_OF(pressure_impulse));
        capture_particle(&work.capture, &view,
                         averages ? gather_value(pressure + stencil_corner(work.cells[n]), offset)
                                  : own,
                         &totals);
    }
    parts[threadIdx.x] = totals;
    MERGE_PARTS(parts, totals_merge)
    if (threadIdx.x == 0) open_report(&work, block)->totals = parts[0];
}

#endif

/* The sums over neighbours of particles_unjitter(), built once for each instruction set. */
#include "methods/particles/simd/pairs.h"
#include "methods/particles/unjitter.h"

static void find_sum(const NeighbourParticles *particles, int part, Span span) {
    FOR_PACKETS(i, particles, part, span) {
        Gathered place = gather(particles->neighbours.places, i.own);
        real sum = {0};
        FOR_NEIGHBOURS(j, i) {
            Pair pair = pair_with(particles, &place, j);
            sum += pair_weight(&particles->kernel, KERNEL_WENDLAND, &pair);
        }
        column_store(particles, UNJITTER_SUM, i, sum);
    }
}

/* dx = -sum V (push_i + push_j) grad W */
static void find_shift(const NeighbourParticles *particles, int part, Span span) {
    FOR_PACKETS(i, particles, part, span) {
        Gathered place = gather(particles->neighbours.places, i.own);
        real push = column_load(particles, UNJITTER_PUSH, i), shift[3] = {0};
        FOR_NEIGHBOURS(j, i) {
            Pair pair = pair_with(particles, &place, j);
            real repulsion = (push + gather(particles->extras, j).fourth) *
                             pair_falloff(&particles->kernel, KERNEL_WENDLAND, &pair);
            FOR_AXES(a)
                shift[a] = mul_add(repulsion, pair.r[a], shift[a]);
        }
        FOR_AXES(a)
            column_store(particles, CHANGE + a, i, shift[a]);
    }
}

const UnjitterSums FOR_THIS_SET(unjitter_sums) = {find_sum, find_shift};

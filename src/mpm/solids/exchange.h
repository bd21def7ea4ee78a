/* Copies fields between the particles of some consecutive packets and their back end. */
#ifndef PBMPM_MPM_SOLIDS_EXCHANGE_H
#define PBMPM_MPM_SOLIDS_EXCHANGE_H

#include "mpm/solids/packets.h"

/* The particles of a packet's lanes, with all their fields. */
typedef struct {
#define DECLARE_FIELD(type, name, dimensions, units) real name dimensions;
    PARTICLE_FIELDS(DECLARE_FIELD)
#undef DECLARE_FIELD
} WholeParticles;

/* What empty lanes share. It is kept apart, so that the rest can stay in a GPU's registers. */
typedef float Blank[LANES == 1 ? 1 : PARTICLE_ELEMENTS];

typedef struct {
    WholeParticles particles[PHASED_PACKETS];
    char *elements[PHASED_PACKETS][LANES];
    size_t strides[PHASED_PACKETS][LANES];
    int count;
    bool has_records; /* each particle's elements are consecutive */
} Exchange;

/* The blank is zeros until something is put back. */
FORMULA void begin_exchange(const LiquidGrid *grid, Place packet, int count, Blank blank,
                            Exchange *exchange) {
    exchange->count = count;
    exchange->has_records = LANES > 1 && grid->solids.element_stride == sizeof(float);
    for (size_t e = 0; e < sizeof(Blank) / sizeof(float); e++)
        blank[e] = 0;
    for (int n = 0; n < count; n++)
        for (int lane = 0; lane < LANES; lane++) {
            int32_t handle = grid->solids.packets[packet.row + n].handle[packet.lane + lane];
            ParticleView view = {{0, 0, 0}, (char *)blank, 0, 0, NULL};
            if (handle != NO_INDEX) view = view_of_handle(grid, &grid->solids.handles[handle]);
            if (exchange->has_records)
                fetch_ahead(view.elements, offsetof(Particle, contact_gap) + CACHE_LINE / 2);
            exchange->elements[n][lane] = view.elements;
            exchange->strides[n][lane] = view.stride;
        }
}

/* A back end's packets give each element a cache line, which several of these particles share. So a
 * few are taken at a time. */
FORMULA void copy_singly(Exchange *exchange, size_t first, size_t end, bool stores) {
    enum { AT_ONCE = 6 };
    UNROLLED
    for (size_t from = first; from < end; from += AT_ONCE)
        for (int n = 0; n < exchange->count; n++)
            for (int lane = 0; lane < LANES; lane++) {
                ParticleView view = {
                    {0, 0, 0}, exchange->elements[n][lane], exchange->strides[n][lane], 0, NULL};
                float *own = (float *)&exchange->particles[n] + lane;
                UNROLLED
                for (size_t e = from; e < from + AT_ONCE; e++) {
                    if (e < end && stores)
                        memcpy(view_element(&view, e), &own[e * LANES], sizeof *own);
                    if (e < end && !stores)
                        memcpy(&own[e * LANES], view_element(&view, e), sizeof *own);
                }
            }
}

/* The elements from `first` to just before `end`. Records go four at a time, and the last four
 * overlap those before. */
FORMULA void copy_elements(Exchange *exchange, size_t first, size_t end, bool stores) {
    if (!exchange->has_records || end < first + 4) {
        copy_singly(exchange, first, end, stores);
        return;
    }
#if LANES > 1
    for (int n = 0; n < exchange->count; n++)
        for (size_t from = first; from < end; from += 4) {
            size_t e = from + 4 > end ? end - 4 : from;
            real *own = (real *)&exchange->particles[n] + e;
            if (stores)
                quads_scatter(exchange->elements[n], e * sizeof(float), own);
            else
                quads_collect(exchange->elements[n], e * sizeof(float), own);
        }
#endif
}

#define FETCH(exchange, first, end) \
    copy_elements(exchange, ELEMENT_OF(first), ELEMENT_OF(end), false)
#define PUT_BACK(exchange, first, end) \
    copy_elements(exchange, ELEMENT_OF(first), ELEMENT_OF(end), true)

#endif

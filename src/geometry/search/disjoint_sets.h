/* Union-find over the numbers from 0. A set is known by its lowest member. */
#ifndef PBMPM_GEOMETRY_SEARCH_DISJOINT_SETS_H
#define PBMPM_GEOMETRY_SEARCH_DISJOINT_SETS_H

#include <stdint.h>
#include <stdlib.h>

/* Each number by itself. Returns NULL if memory runs out. */
static inline uint32_t *sets_create(size_t count) {
    uint32_t *parents = calloc(count, sizeof(uint32_t));
    for (uint32_t i = 0; parents && i < count; i++)
        parents[i] = i;
    return parents;
}

static inline uint32_t set_of(uint32_t *parents, size_t member) {
    while (parents[member] != member)
        member = parents[member] = parents[parents[member]];
    return (uint32_t)member;
}

static inline void sets_join(uint32_t *parents, size_t a, size_t b) {
    uint32_t first = set_of(parents, a), second = set_of(parents, b);
    parents[first > second ? first : second] = first > second ? second : first;
}

#endif

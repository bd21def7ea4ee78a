/* The colliders, edits, drains and nozzles that come near a box of nodes. Lengths are in cells. */
#ifndef PBMPM_BOUNDARY_NEARBY_H
#define PBMPM_BOUNDARY_NEARBY_H

#include "boundary/domain.h"

/* Distances are known up to this size. A particle seldom moves so far in a step. */
#define NEARBY_REACH 4.0

/* A shorter move can meet only the shapes that are near where it starts. */
#define NEARBY_MOVE ((float)NEARBY_REACH - 1)

/* In rising order, but for swift colliders, which come last. With no items it stands for the first
 * `count`. */
typedef struct {
    const uint32_t *items;
    size_t count;
} Selection;

PORTABLE static inline uint32_t selected(Selection selection, size_t n) {
    return selection.items ? selection.items[n] : (uint32_t)n;
}

typedef struct {
    Selection colliders, drains, nozzles;
    Edits edits;
} Nearby;

PORTABLE static inline Nearby nearby_everything(const Domain *domain) {
    Nearby all = {{NULL, domain->collider_count},
                  {NULL, domain->drain_count},
                  {NULL, domain->nozzle_count},
                  domain->edits};
    return all;
}

/* Whether a shape may come within NEARBY_REACH of a box. */
PORTABLE bool shape_is_near(const Shape *shape, const NodeBox *box);
PORTABLE bool collider_is_near(const PosedCollider *collider, const NodeBox *box);

/* Lists in `indices` the shapes near a box, and returns how many there are. If `indices` is NULL it
 * only counts them. */
PORTABLE size_t nearby_find(const Domain *domain, const NodeBox *box, uint32_t *indices,
                            Nearby *nearby);

PORTABLE static inline bool nearby_has_shapes(const Nearby *nearby) {
    return nearby->colliders.count + nearby->drains.count + nearby->nozzles.count > 0;
}

/* All but the swift colliders. */
PORTABLE static inline Nearby nearby_to_cut(const Domain *domain, const Nearby *nearby) {
    Nearby rest = *nearby;
    Selection *colliders = &rest.colliders;
    while (colliders->count > 0 &&
           domain->colliders[selected(*colliders, colliders->count - 1)].is_swift)
        colliders->count--;
    return rest;
}

#endif

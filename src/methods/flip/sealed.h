/* Bodies of liquid that no air touches, as in a full tank. Their pressure is fixed only up to a
 * constant, and their volume cannot change, so their equations are singular as they stand. */
#ifndef PBMPM_METHODS_FLIP_SEALED_H
#define PBMPM_METHODS_FLIP_SEALED_H

#include "methods/flip/row_span_grid.h"

/* Linked cells in a line along x. */
typedef struct {
    ptrdiff_t begin, end;
    size_t root;       /* the first run of its region */
    ptrdiff_t highest; /* of a root: the region's last cell */
    bool vented;       /* of a root: air touches the region */
    double cells, sum; /* of a root: over the region */
} CellRun;

/* It starts out zeroed. */
typedef struct {
    CellRun *runs;
    uint32_t *run_of_cell;
    size_t run_count, run_capacity, cell_capacity;
} SealedRegions;

/* Finds them on the finest level, and pins the highest cell of each at 0 by a DIRICHLET term.
 * Returns false if memory runs out. */
bool sealed_pin(SealedRegions *sealed, const RowSpanGrid *level);

/* Takes each region's mean out of a channel. */
void sealed_balance(SealedRegions *sealed, float *channel);

void sealed_release(SealedRegions *sealed);

#endif

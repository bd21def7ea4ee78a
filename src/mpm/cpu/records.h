/* Blocks in long steps with no liquid. The solids' stages work on a copy that fills its own lanes,
 * so a block has only to keep the particles. Its packets are then one lane wide: each is one
 * particle's record (AoS), a strip is a cell, and sorting moves only the pointers. */
#ifndef PBMPM_MPM_CPU_RECORDS_H
#define PBMPM_MPM_CPU_RECORDS_H

#include "mpm/cpu/kernels.h"

/* These take the place of the Kernels of the same names. */
void records_advance(const BlockMap *map, const LiquidGrid *grid, Worker *worker, size_t index);
bool records_sort(const BlockMap *map, Worker *worker, Block *block, size_t arrivals);

#endif

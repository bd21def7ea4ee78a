/* The kernels that know nothing of shapes. */
#include "mpm/cuda/kernels/advance.h"
#include "mpm/cuda/kernels/deposit.h"
#include "mpm/cuda/kernels/read_grid.h"
#include "mpm/cuda/kernels/scatter.h"
#include "mpm/cuda/kernels/sorting.h"

TRANSFER_KERNEL(read_tiles, 2) {
    read_block(&work, &grid, true);
}

TRANSFER_KERNEL(read_rows, 1) {
    read_block(&work, &grid, false);
}

/* The kernels that meet walls and shapes, with the same sources that the processor runs. */
#include "mpm/cuda/kernels/exchange.h"
#include "mpm/cuda/kernels/grid.h"
#include "mpm/cuda/kernels/read_grid.h"
#include "mpm/cuda/kernels/shapes.h"
#include "mpm/cuda/kernels/stages.h"
#include "mpm/cuda/kernels/tension.h"

#include "boundary/collider.c"
#include "boundary/contact_law.c"
#include "boundary/contacts.c"
#include "boundary/cut_cells.c"
#include "boundary/cut_kernel.c"
#include "boundary/nearby.c"
#include "boundary/path.c"
#include "boundary/projection.c"
#include "boundary/tension.c"
#include "geometry/data_distance.c"
#include "geometry/distance.c"
#include "geometry/sdf.c"
#include "geometry/span.c"
#include "solver/particle_tensors.c"

TRANSFER_KERNEL(walk_among_shapes, 2) {
    walk_block(&work, &grid);
}

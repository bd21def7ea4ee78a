/* A kernel for each stage on the grid of a long step. */
#ifndef PBMPM_MPM_CUDA_KERNELS_STAGES_H
#define PBMPM_MPM_CUDA_KERNELS_STAGES_H

#include "mpm/cuda/kernels/storage.h"
#include "mpm/long_step/body_stage.h"
#include "mpm/long_step/node_stages.h"
#include "mpm/long_step/open_stages.h"
#include "mpm/long_step/split_stages.h"
#include "mpm/long_step/substep_stages.h"
#include "mpm/solids/contact_search.h"
#include "mpm/solids/splitting_stages.h"
#include "mpm/solids/substep_stage.h"
#include "mpm/solids/transfer_stages.h"
#include "mpm/solids/wetting_stages.h"

#define DEFINE_ROW_KERNEL(name, wanted)                                                         \
    STAGE_KERNEL(name) {                                                                        \
        const LiquidGrid *grid = &liquid_grid;                                                  \
        Place place = {(int32_t)(global_thread() / ROW_NODES), (int)(threadIdx.x % ROW_NODES)}; \
        if (place.row < count && row_has(grid, place, wanted)) name(grid, place);               \
    }

#define DEFINE_ITEM_KERNEL(name, wanted)                                                 \
    STAGE_KERNEL(name) {                                                                 \
        if (global_thread() < (uint32_t)count) name(&liquid_grid, (int)global_thread()); \
    }

#define DEFINE_BRICK_KERNEL(name, wanted)                                              \
    STAGE_KERNEL(name) {                                                               \
        for (unsigned index = blockIdx.x; index < (unsigned)count; index += gridDim.x) \
            name(&liquid_grid, (int)index);                                            \
    }

#define DEFINE_GROUP_KERNEL(name, wanted)                                         \
    STAGE_KERNEL(name) {                                                          \
        unsigned cell = blockIdx.x * blockDim.y + threadIdx.y;                    \
        Place cells = {(int32_t)(cell / GROUP_CELLS), (int)(cell % GROUP_CELLS)}; \
        if (cells.row < count) name(&liquid_grid, cells);                         \
    }

GROUP_STAGES(DEFINE_GROUP_KERNEL)
PACKET_STAGES(DEFINE_GROUP_KERNEL)
CELL_STAGES(DEFINE_GROUP_KERNEL)
SITE_STAGES(DEFINE_ROW_KERNEL)
SOLID_ITEM_STAGES(DEFINE_ITEM_KERNEL)
VECTOR_STAGES(DEFINE_ROW_KERNEL)
NODE_STAGES(DEFINE_ROW_KERNEL)
ITEM_STAGES(DEFINE_ITEM_KERNEL)
BRICK_STAGES(DEFINE_BRICK_KERNEL)

#endif

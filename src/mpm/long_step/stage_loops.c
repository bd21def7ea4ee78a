/* Compiled once with no SIMD, and once for each instruction set. A row is as wide as AVX2. */
#if defined(LANES) && LANES > 8
#undef LANES
#define LANES 8
#endif

#include "mpm/long_step/host_device.h"
#include "mpm/long_step/node_stages.h"
#include "mpm/long_step/open_stages.h"
#include "mpm/long_step/split_stages.h"
#include "mpm/long_step/substep_stages.h"

VECTOR_STAGES(DEFINE_ROW_LOOP)

#if LANES > 1

const StageLoops FOR_THIS_SET(stage_loops) = {{VECTOR_STAGES(LIST_LOOP)}};

#else

#include "mpm/long_step/body_stage.h"

NODE_STAGES(DEFINE_ROW_LOOP)
ITEM_STAGES(DEFINE_ITEM_LOOP)
BRICK_STAGES(DEFINE_ITEM_LOOP)

const StageLoops stage_loops_scalar = {{LIQUID_STAGES(LIST_LOOP)}};

#endif

/* The solids' stages on a processor. Compiled once with no SIMD, and once for each instruction set.
 */
#include "mpm/long_step/host_device.h"
#include "mpm/solids/substep_stage.h"
#include "mpm/solids/transfer_stages.h"

#define DEFINE_GROUP_LOOP(name, unused)                                            \
    static void loop_##name(const LiquidGrid *restrict grid, int first, int end) { \
        for (int32_t group = first; group < end; group++)                          \
            for (int lane = 0; lane < GROUP_CELLS; lane += LANES)                  \
                name(grid, (Place){group, lane});                                  \
    }

GROUP_STAGES(DEFINE_GROUP_LOOP)
PACKET_STAGES(DEFINE_GROUP_LOOP)

#if LANES > 1

const StageLoops FOR_THIS_SET(solid_loops) = {{GROUP_STAGES(LIST_LOOP) PACKET_STAGES(LIST_LOOP)}};

#else

#include "mpm/solids/contact_search.h"
#include "mpm/solids/splitting_stages.h"
#include "mpm/solids/wetting_stages.h"

CELL_STAGES(DEFINE_GROUP_LOOP)
SITE_STAGES(DEFINE_ROW_LOOP)
SOLID_ITEM_STAGES(DEFINE_ITEM_LOOP)

const StageLoops solid_loops_scalar = {{SOLID_STAGES(LIST_LOOP)}};

#endif

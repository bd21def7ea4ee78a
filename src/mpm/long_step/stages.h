/* The list of the stages on the grid. A back end runs each over all its places or items. */
#ifndef PBMPM_MPM_LONG_STEP_STAGES_H
#define PBMPM_MPM_LONG_STEP_STAGES_H

#include "mpm/long_step/layout.h"

/* X(name, flags): on the places of the rows with one of the flags, as many nodes at a time as there
 * are lanes. */
#define VECTOR_STAGES(X)                          \
    X(split_cells, ROW_THIN)                      \
    X(find_cells_seen, ROW_THIN)                  \
    X(assemble_rows, ROW_EXISTS)                  \
    X(fold_ghosts, ROW_BESIDE_WALL << grid->axis) \
    X(weigh_nodes, ROW_EXISTS)                    \
    X(spread_air, ROW_EXISTS)                     \
    X(find_submerged, ROW_EXISTS)                 \
    X(build_cells, ROW_EXISTS)                    \
    X(vent_nodes, ROW_EXISTS)                     \
    X(vent_overhangs, ROW_OVERHANG)               \
    X(start_nodes, ROW_EXISTS)                    \
    X(absorb_waves, ROW_WET)                      \
    X(move_colliders, ROW_MOVING)                 \
    X(advance_cells, ROW_ACTIVE_CELLS)            \
    X(press_films, ROW_SOLID)                     \
    X(advance_nodes, ROW_WET)                     \
    X(finish_cells, ROW_WET | ROW_ACTIVE_CELLS)   \
    X(finish_nodes, ROW_EXISTS)                   \
    X(fill_ghosts, ROW_BESIDE_WALL << grid->axis)

/* The same, a node at a time. */
#define NODE_STAGES(X)                            \
    X(even_open_wall, ROW_ON_WALL << grid->axis)  \
    X(weigh_open_wall, ROW_ON_WALL << grid->axis) \
    X(drive_open_wall, ROW_ON_WALL << grid->axis) \
    X(read_open_wall, ROW_ON_WALL << grid->axis)  \
    X(couple_bodies, ROW_FREE)                    \
    X(soften_cells, ROW_FREE)

/* X(name, 0): on each of a count of items. */
#define ITEM_STAGES(X) X(read_taps, 0)

/* The same, with a thread block for each item on a GPU. */
#define BRICK_STAGES(X) X(find_cut_cells, 0) X(link_rows, 0)

#define LIQUID_STAGES(X) VECTOR_STAGES(X) NODE_STAGES(X) ITEM_STAGES(X) BRICK_STAGES(X)

/* Those of mpm/solids. X(name, 0): on each group, as many cells at a time as there are lanes. */
#define GROUP_STAGES(X)        \
    X(load_solids, 0)          \
    X(spread_solid_amounts, 0) \
    X(stress_solids, 0)

/* The same, where on a GPU a thread block's first axis shares out the group's packets. */
#define PACKET_STAGES(X) X(store_solids, 0)

/* The same, a cell at a time. */
#define CELL_STAGES(X) X(seek_contacts, 0)

/* As NODE_STAGES and ITEM_STAGES. */
#define SITE_STAGES(X) X(find_solid_cells, ROW_EXISTS)
#define SOLID_ITEM_STAGES(X)  \
    X(count_parts, 0)         \
    X(split_particles, 0)     \
    X(enlist_solids, 0)       \
    X(count_solid_nodes, 0)   \
    X(list_solid_cells, 0)    \
    X(group_solid_cells, 0)   \
    X(make_solid_nodes, 0)    \
    X(weigh_solid_nodes, 0)   \
    X(sum_solid_amounts, 0)   \
    X(fill_solid_nodes, 0)    \
    X(wet_solid_nodes, 0)     \
    X(begin_liquid_drag, 0)   \
    X(start_solid_nodes, 0)   \
    X(advance_solid_nodes, 0) \
    X(meet_liquid, 0)         \
    X(merge_parts, 0)

#define SOLID_STAGES(X) \
    GROUP_STAGES(X) PACKET_STAGES(X) CELL_STAGES(X) SITE_STAGES(X) SOLID_ITEM_STAGES(X)
#define GRID_STAGES(X) LIQUID_STAGES(X) SOLID_STAGES(X)

#define DECLARE_GRID_STAGE(name, flags) GRID_##name,
typedef enum { GRID_STAGES(DECLARE_GRID_STAGE) GRID_STAGE_COUNT } GridStage;
#undef DECLARE_GRID_STAGE

/* Where the grid is kept, and its stages are run. */
typedef struct GridDevice {
    int copies;      /* of the tally */
    int patch_count; /* of bricks whose cut cells it finds at once */
    int chunk_cells; /* of solids, that one thread sorts into groups: a multiple of GROUP_CELLS */

    /* Replaces what `handle` points to by that many zeros, or with 0 bytes only frees it. Returns
     * false if memory runs out. */
    bool (*allocate)(struct GridDevice *device, void *handle, size_t bytes);
    void (*upload)(struct GridDevice *device, void *to, const void *from, size_t bytes);
    void (*download)(struct GridDevice *device, void *to, const void *from, size_t bytes);
    void (*clear)(struct GridDevice *device, void *memory, size_t bytes);

    /* `count` is of the rows or the items. */
    void (*run)(struct GridDevice *device, const LiquidGrid *grid, GridStage stage, int count);

    /* The model as it is now and its edits, where the stages can read them. */
    const Model *(*mirror)(struct GridDevice *device, const Model *model, Edits *edits);
} GridDevice;

#endif

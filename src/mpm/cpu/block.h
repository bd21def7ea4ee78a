/* A block holds the particles nearest to 8 x 8 x 8 nodes, and a tile of the 10 x 10 x 10 nodes that
 * they touch.
 *
 * The particles nearest to one node share a stencil, and are called its cell. Each cell has a fixed
 * SIMD lane: a strip is as many consecutive cells as there are lanes, and its k-th packet holds the
 * k-th particle of each. A strip's nodes are then plain vector loads from the tile, no two lanes
 * ever add to one address, and only the few particles that change cell in a step are moved. An
 * empty slot has no volume. */
#ifndef PBMPM_MPM_CPU_BLOCK_H
#define PBMPM_MPM_CPU_BLOCK_H

#include "mpm/cpu/slab_allocator.h"
#include "mpm/long_step/grid.h"
#include "solver/backend.h"

enum {
    BLOCK_SIDE = ROW_NODES,
    BLOCK_CELLS = BLOCK_SIDE * BLOCK_SIDE * BLOCK_SIDE,
    TILE_FLOATS = 1008, /* a whole number of the widest vectors */
    MOST_LANES = 16,
    PAGE_SLOTS = 128, /* for particles; a block takes memory a page at a time */
};

/* What P2G sums on a tile. With one material, volume is mass and has no channel of its own. */
typedef enum {
    SUM_MOMENTUM,
    SUM_MASS = SUM_MOMENTUM + 3,
    SUM_COMPRESSION,
    SUM_VOLUME,
    SUM_VISCOSITY,   /* of a liquid among other materials; only near a boundary */
    SUM_LIQUID_MASS, /* only where liquids meet solids */
    SUM_PRESSURE,    /* of a liquid near a collider; on a tile it follows the layers' fills */
    SUM_CHANNELS,
} SumChannel;

_Static_assert((int)SUM_MASS == (int)DEPOSIT_MASS, "surface tension finds the mass in one place");

/* A long step has its deposits there instead. */
static inline int sum_channels(const Model *model) {
    if (model->long_steps) return deposit_channels(model, (int[DEPOSITS]){0});
    if (!model->mixed) return SUM_VOLUME;
    return !model->has_liquids ? SUM_VISCOSITY : model->has_solids ? SUM_PRESSURE : SUM_LIQUID_MASS;
}

/* What all of a solver's blocks share. */
typedef struct {
    int lanes;
    int sums;          /* sum_channels() */
    int elements;      /* of a particle that are stored */
    int pressures;     /* the first of two channels for SUM_PRESSURE, if the scene needs it */
    int tile_channels; /* those, and a second momentum if a step iterates */
    SlabAllocator *pages, *tiles;
} BlockLayout;

/* Next to a fixed boundary, each cell is cut in 3 x 3 x 3 parts, with a bit for each. A part is
 * tried when a particle first needs it. Particles in a clear one skip the exact test, which would
 * have left them alone, so no result depends on what has been learnt. */
typedef struct {
    uint32_t tried[BLOCK_CELLS], clear[BLOCK_CELLS];
} CellParts;

#define PART_EDGE (1.0F / 6)

typedef struct Block {
    int32_t position[3];   /* in blocks */
    int32_t first_node[3]; /* of cell 0 */
    size_t particle_count;
    bool is_unsorted; /* some are still to leave their cells, or the block */

    /* The particles that left in this step: see migration.h. */
    uint32_t outbound;                             /* a bit for each direction that has any */
    uint32_t outbox[DIRECTIONS], sent[DIRECTIONS]; /* the first of each chain, and its length */
    const struct Movers *movers;

    float *tile; /* this block's particles' share of each sum */
    struct Block *neighbours[DIRECTIONS];
    Surroundings around; /* from the first step that it takes part in */
    CellParts *parts;    /* NULL unless a fixed boundary or a drain is near, and no moving one */
    Reaction *reactions; /* by gauge; NULL if no boundary has come near */
    Touches touches;
    Vicinity vicinity; /* with long steps, in place of the four above */

    /* Strip s owns packets[strip_start[s]] up to packets[strip_start[s + 1]], and those after the
     * last strip's are spare. A strip thus grows without moving any particle. */
    float **packets;
    float **pages; /* that the packets lie in */
    uint32_t page_count;
    int64_t patience; /* how many more packets strips may gain before all are put in order */
    uint32_t strip_start[BLOCK_CELLS + 1];
    uint32_t population[BLOCK_CELLS];
} Block;

/* NULL if memory runs out. */
Block *block_create(const BlockLayout *layout, const int32_t position[3],
                    const int32_t first_node[3]);
void block_destroy(Block *block, const BlockLayout *layout);

/* Brings its surroundings up to date for a step. `scratch` is as for surroundings_update(). Returns
 * false if memory runs out. */
bool block_refresh(Block *block, const Model *model, CutNode *scratch);

/* Adds pages until it has that many packets, with the spare ones. Returns false if memory runs out.
 */
bool block_make_room(Block *block, const BlockLayout *layout, size_t packets);

/* Takes the layout's elements of a particle. Returns false if memory runs out. */
bool block_insert(Block *block, const BlockLayout *layout, const int32_t node[3],
                  const void *elements);

/* Copies those out, and gives the slot to the last of its cell. */
void block_remove(Block *block, const BlockLayout *layout, int cell, uint32_t depth,
                  void *elements);

/* Copies those out, and leaves the slot empty. */
void block_vacate(Block *block, const BlockLayout *layout, float *slot, void *elements);

/* Makes room, in order, for the populations. The packets may then hold anything. Returns false if
 * memory runs out, and the block is then empty. */
bool block_lay_out(Block *block, const BlockLayout *layout);

/* Frees the packets that removals have emptied. */
void block_trim(Block *block, const BlockLayout *layout);

/* Memory is twice as fast when it is read in order. So this copies the packets to fresh pages, if
 * many are out of order or spare, and memory allows. */
void block_tidy(Block *block, const BlockLayout *layout);

static inline size_t packet_floats(const BlockLayout *layout) {
    return (size_t)layout->elements * (size_t)layout->lanes;
}

static inline float *block_channel(const Block *block, int channel) {
    return block->tile + (size_t)channel * TILE_FLOATS;
}

/* A cell's place in its block. */
static inline int cell_step(int cell, int axis) {
    return (cell >> (3 * axis)) & (BLOCK_SIDE - 1);
}

static inline int block_cell_at(const Block *block, const int32_t node[3]) {
    int cell = 0;
    FOR_AXES(a)
        cell |= (node[a] - block->first_node[a]) << (3 * a);
    return cell;
}

static inline NodeBox block_cells(const Block *block) {
    NodeBox box;
    FOR_AXES(a) {
        box.min[a] = block->first_node[a];
        box.max[a] = block->first_node[a] + BLOCK_SIDE - 1;
    }
    return box;
}

/* The lane count is a power of two. */
static inline int strip_of(const BlockLayout *layout, int cell) {
    return cell >> __builtin_ctz((unsigned)layout->lanes);
}

static inline uint32_t packets_in_use(const Block *block, const BlockLayout *layout) {
    return block->strip_start[strip_of(layout, BLOCK_CELLS)];
}

/* The greatest population of some consecutive cells. */
static inline uint32_t block_deepest_cell(const Block *block, int first, int count) {
    uint32_t deepest = 0;
    for (int cell = first; cell < first + count; cell++)
        if (block->population[cell] > deepest) deepest = block->population[cell];
    return deepest;
}

/* The first element of a cell's particle. The others follow a lane count apart. */
static inline float *block_slot(const Block *block, const BlockLayout *layout, int cell,
                                uint32_t depth) {
    float *packet = block->packets[block->strip_start[strip_of(layout, cell)] + depth];
    return packet + (cell & (layout->lanes - 1));
}

static inline ParticleView block_view(const Block *block, const BlockLayout *layout, int cell,
                                      void *slot) {
    const int32_t *first = block->first_node;
    return (ParticleView){.node = {first[0] + cell_step(cell, 0), first[1] + cell_step(cell, 1),
                                   first[2] + cell_step(cell, 2)},
                          .elements = slot,
                          .stride = sizeof(float) * (size_t)layout->lanes,
                          .element_count = (size_t)layout->elements,
                          .vicinity = &block->vicinity};
}

#endif

/* Moving particles to the cells that they have entered.
 *
 * A block puts back the movers that stay within it, and chains the rest by direction. If they are
 * many, the first stay in their slots, and the whole block is sorted at the end. After
 * a barrier, each block pulls from its neighbours in a fixed order. So the order within a cell,
 * which is the order of its sums, never depends on the threads. */
#ifndef PBMPM_MPM_CPU_MIGRATION_H
#define PBMPM_MPM_CPU_MIGRATION_H

#include "mpm/cpu/block_map.h"

typedef struct {
    int32_t node[3];
    int fate;         /* PLACED, or the outlet that it left by */
    uint32_t next;    /* in the same direction */
    float elements[]; /* the layout's */
} Mover;

typedef struct Movers {
    char *records;
    size_t record_bytes, count, capacity;
} Movers;

static inline Mover *mover_at(const Movers *movers, size_t index) {
    return (Mover *)(movers->records + index * movers->record_bytes);
}

/* A particle that has left its cell, and is still in its slot. */
typedef struct {
    uint32_t depth;
    uint16_t cell;
    bool leaves_block;
} Crosser;

/* The particles that one thread has taken out of their cells in this step. */
typedef struct {
    Movers movers;
    size_t dispatched; /* how many belong to blocks already done */
    StepOutcome outcome;

    /* Of the block in hand. A cell's crossers are listed from its last to its first. */
    Crosser *crossers;
    size_t crosser_count, crosser_capacity;
    size_t slots; /* in the rows of packets that have any particle */
} Transit;

static inline void transit_reset(Transit *transit) {
    transit->movers.count = transit->dispatched = 0;
    transit->outcome = STEP_DONE;
}

/* For that many more crossers. Returns false if memory runs out. */
bool transit_make_room(Transit *transit, size_t more);

/* Moving a particle by itself costs as much as sorting about five slots. */
static inline bool migration_sorts(size_t movers, size_t slots) {
    return 5 * movers > slots;
}

/* In a short step: takes a particle out of the shapes that its move has met. */
void migration_meet_shapes(const BlockMap *map, Block *block, Transit *transit, int cell,
                           float *slot);

/* Takes a particle that has left its block, or met the fate given, out of its slot. The slot stays
 * empty until the block is sorted. */
void migration_send_off(const BlockMap *map, Block *block, Transit *transit, int cell, float *slot,
                        int fate);

/* Once all of a block's crossers are listed. */
void migration_dispatch(const BlockMap *map, Block *block, Transit *transit);

/* Whether a block that has dispatched its movers needs the next function. */
bool migration_sends_far(const Block *block);

/* On one thread: opens the blocks that movers are bound for, and delivers those that are going
 * further than a neighbour or out of the scene. Returns false if memory runs out. */
bool migration_open_destinations(BlockMap *map, const StepRequest *request);

/* The movers that a block's neighbours send it, in a fixed order. It starts zeroed, but for the
 * block. */
typedef struct {
    const Block *block;
    int direction; /* the next to try */
    uint32_t left; /* from the last one tried */
    const Movers *movers;
    const Mover *mover;
} Arrivals;

static inline bool sends(const Block *block, int direction) {
    return block->outbound >> direction & 1;
}

/* How many come from one direction. */
static inline uint32_t arrivals_from(const Block *block, int direction) {
    const Block *sender = block->neighbours[direction];
    int toward = direction_opposite(direction);
    return direction != HERE && sender && sends(sender, toward) ? sender->sent[toward] : 0;
}

static inline bool migration_next_arrival(Arrivals *all) {
    if (all->left > 0) {
        all->left--;
        all->mover = mover_at(all->movers, all->mover->next);
        return true;
    }
    while (all->direction < DIRECTIONS) {
        int direction = all->direction++;
        uint32_t count = arrivals_from(all->block, direction);
        if (count == 0) continue;
        const Block *sender = all->block->neighbours[direction];
        all->left = count - 1;
        all->movers = sender->movers;
        all->mover = mover_at(all->movers, sender->outbox[direction_opposite(direction)]);
        return true;
    }
    return false;
}

size_t migration_count_arrivals(const Block *block);

/* Takes them in one by one. Returns false if memory runs out. */
bool migration_receive(const BlockMap *map, Block *block);

#endif

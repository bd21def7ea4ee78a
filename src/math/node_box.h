/* Boxes of grid nodes. */
#ifndef PBMPM_MATH_NODE_BOX_H
#define PBMPM_MATH_NODE_BOX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "math/axes.h"

/* The nodes from `min` to `max`, both included. Arrays over one run along x first. */
typedef struct {
    int32_t min[3], max[3];
} NodeBox;

PORTABLE static inline size_t node_box_side(const NodeBox *box, int axis) {
    return (size_t)box->max[axis] - (size_t)box->min[axis] + 1;
}

PORTABLE static inline size_t node_box_stride(const NodeBox *box, int axis) {
    return (axis > 0 ? node_box_side(box, 0) : 1) * (axis > 1 ? node_box_side(box, 1) : 1);
}

PORTABLE static inline size_t node_box_count(const NodeBox *box) {
    return node_box_stride(box, 2) * node_box_side(box, 2);
}

PORTABLE static inline size_t node_box_index(const NodeBox *box, const int32_t node[3]) {
    size_t index = 0;
    FOR_AXES(a)
        index += (size_t)(node[a] - box->min[a]) * node_box_stride(box, a);
    return index;
}

PORTABLE static inline void node_point(const int32_t node[3], double point[3]) {
    FOR_AXES(a)
        point[a] = node[a];
}

/* Steps `node` through a box in array order, from box->min. Returns false after the last. */
PORTABLE static inline bool node_box_next(const NodeBox *box, int32_t node[3]) {
    FOR_AXES(a) {
        if (++node[a] <= box->max[a]) return true;
        node[a] = box->min[a];
    }
    return false;
}

/* Sets `row` to the first node of each line of a box along x. */
// NOLINTBEGIN(bugprone-macro-parentheses): the first argument names a variable
#define FOR_ROWS(row, box)                                                                   \
    for (int32_t row[3] = {(box).min[0], 0, (box).min[2]}; row[2] <= (box).max[2]; row[2]++) \
        for (row[1] = (box).min[1]; row[1] <= (box).max[1]; row[1]++)

/* The same, with the rows shared out over a thread block. */
#define FOR_SHARED_ROWS(row, box)                                                \
    for (int32_t row[3] = {(box).min[0], 0, (box).min[2] + thread_in_block(2)};  \
         row[2] <= (box).max[2]; row[2] += thread_block_side(2))                 \
        for (row[1] = (box).min[1] + thread_in_block(1); row[1] <= (box).max[1]; \
             row[1] += thread_block_side(1))

/* Sets `node` to each node of a box, likewise. */
#define FOR_SHARED_POINTS(node, box)                                               \
    FOR_SHARED_ROWS(node, box)                                                     \
        for (node[0] = (box).min[0] + thread_in_block(0); node[0] <= (box).max[0]; \
             node[0] += thread_block_side(0))

/* Sets `i` to the index in `box` of every `step`th node along x of a part of it, likewise. */
#define FOR_SHARED_NODES(i, box, part, step)                                                     \
    FOR_SHARED_ROWS(row, part)                                                                   \
        for (size_t row_start = node_box_index(&(box), row), i = row_start + thread_in_block(0), \
                    row_end = row_start + node_box_side(&(part), 0);                             \
             i < row_end; i += (size_t)(step)*thread_block_side(0))

/* Sets `i` to every `step`th index from `first` to just before `end`, likewise. */
#define FOR_SHARED_RUN(i, first, end, step)                                        \
    for (size_t i = (first) + (size_t)thread_rank(), run_end = (end); i < run_end; \
         i += (size_t)(step)*thread_block_size())
// NOLINTEND(bugprone-macro-parentheses)

PORTABLE static inline NodeBox node_box_grown(const NodeBox *box, int32_t by) {
    return (NodeBox){{box->min[0] - by, box->min[1] - by, box->min[2] - by},
                     {box->max[0] + by, box->max[1] + by, box->max[2] + by}};
}

#define NODE_BOX_EMPTY \
    ((NodeBox){{INT32_MAX, INT32_MAX, INT32_MAX}, {INT32_MIN, INT32_MIN, INT32_MIN}})

PORTABLE static inline void node_box_include(NodeBox *box, const int32_t node[3]) {
    FOR_AXES(a) {
        if (node[a] < box->min[a]) box->min[a] = node[a];
        if (node[a] > box->max[a]) box->max[a] = node[a];
    }
}

PORTABLE static inline bool node_box_is_empty(const NodeBox *box) {
    return box->min[0] > box->max[0];
}

/* A thread block's threads bring their boxes together, and each gets the least that holds all. */
PORTABLE static inline NodeBox node_box_pooled(const NodeBox *own) {
    BLOCK_SHARED NodeBox all;
    if (thread_rank() == 0) all = NODE_BOX_EMPTY;
    thread_block_sync();
    FOR_AXES(a)
        keep_extremes(&all.min[a], &all.max[a], own->min[a], own->max[a]);
    thread_block_sync();
    NodeBox pooled = all;
    thread_block_sync();
    return pooled;
}

PORTABLE static inline bool node_box_holds(const NodeBox *box, const int32_t node[3]) {
    FOR_AXES(a) {
        if (node[a] < box->min[a] || node[a] > box->max[a]) return false;
    }
    return true;
}

/* Returns false if they share no node. */
PORTABLE static inline bool node_box_overlap(const NodeBox *p, const NodeBox *q, NodeBox *shared) {
    FOR_AXES(a) {
        shared->min[a] = p->min[a] > q->min[a] ? p->min[a] : q->min[a];
        shared->max[a] = p->max[a] < q->max[a] ? p->max[a] : q->max[a];
        if (shared->min[a] > shared->max[a]) return false;
    }
    return true;
}

#endif

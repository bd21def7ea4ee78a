/* A hash table that finds an item by its exact position: to weld vertices, or to look up the nodes
 * of a sparse grid. The items stay in the caller's array, and the table holds their indices. */
#ifndef PBMPM_GEOMETRY_SEARCH_POINT_TABLE_H
#define PBMPM_GEOMETRY_SEARCH_POINT_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    double at[3];
} PointKey;

/* Start with the first two members set and the rest zero. Its owner frees `slots`. */
typedef struct {
    PointKey (*key_of)(const void *owner, uint32_t index);
    const void *owner;
    uint32_t *slots; /* each is 1 + an item's index, or 0 */
    size_t size;     /* a power of two */
} PointTable;

/* Makes room for `count` items in all. Returns false if memory runs out. */
bool point_table_reserve(PointTable *table, size_t count);

/* The slot of the item at that point, or else the empty one for the caller to fill. */
uint32_t *point_table_slot(const PointTable *table, PointKey key);

/* 0 and -0 hash alike. */
uint64_t hash_point(const double point[3]);

#endif

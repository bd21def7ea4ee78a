#include "geometry/search/point_table.h"

#include <stdlib.h>
#include <string.h>

#include "math/axes.h"
#include "math/random.h"

uint64_t hash_point(const double point[3]) {
    uint64_t hash = 0;
    FOR_AXES(a) {
        double value = point[a] + 0.0; /* which turns -0 into 0 */
        uint64_t bits;
        memcpy(&bits, &value, sizeof bits);
        hash += random_bits(a, bits);
    }
    return hash;
}

/* Linear probing. */
uint32_t *point_table_slot(const PointTable *table, PointKey key) {
    for (uint64_t probe = hash_point(key.at);; probe++) {
        uint32_t *slot = &table->slots[probe & (table->size - 1)];
        if (!*slot) return slot;
        PointKey held = table->key_of(table->owner, *slot - 1);
        if (held.at[0] == key.at[0] && held.at[1] == key.at[1] && held.at[2] == key.at[2])
            return slot;
    }
}

bool point_table_reserve(PointTable *table, size_t count) {
    PointTable larger = *table;
    while (3 * larger.size <= 4 * count)
        larger.size = larger.size ? 2 * larger.size : 16;
    if (larger.size == table->size) return true;
    larger.slots = calloc(larger.size, sizeof *larger.slots);
    if (!larger.slots) return false;
    for (size_t s = 0; s < table->size; s++)
        if (table->slots[s])
            *point_table_slot(&larger, table->key_of(table->owner, table->slots[s] - 1)) =
                table->slots[s];
    free(table->slots);
    *table = larger;
    return true;
}

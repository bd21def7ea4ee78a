/* Arrays that grow by doubling. */
#ifndef PBMPM_BASE_ARRAY_H
#define PBMPM_BASE_ARRAY_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* `handle` points to the array's pointer, which is left as it was on failure. */
static inline bool array_grow(void *handle, size_t *capacity, size_t item_bytes) {
    void *items = NULL;
    memcpy(&items, handle, sizeof items);
    size_t wanted = *capacity ? 2 * *capacity : 16;
    items = realloc(items, wanted * item_bytes);
    if (!items) return false;
    memcpy(handle, &items, sizeof items);
    *capacity = wanted;
    return true;
}

/* Makes room for one more item. Yields false if memory runs out. */
#define ARRAY_MAKE_ROOM(items, count, capacity) \
    ((count) < (capacity) || array_grow(&(items), &(capacity), sizeof(__typeof__(*(items)))))

/* Sets `index` to the first below `count` at which a condition on it holds, or else to `count`. The
 * condition must hold from there on. */
#define FIND_FIRST(index, count, condition)                   \
    do {                                                      \
        size_t low_ = 0, high_ = (count);                     \
        while (((index) = low_ + (high_ - low_) / 2) < high_) \
            if (condition)                                    \
                high_ = (index);                              \
            else                                              \
                low_ = (index) + 1;                           \
    } while (0)

#endif

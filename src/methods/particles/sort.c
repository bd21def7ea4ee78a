#include "methods/particles/sort.h"

#include "base/array.h"

#include <stdlib.h>
#include <string.h>

/* A digit has this many bits, or more while its tallies are fewer than the items. Keys that are
 * close together then take a single pass. */
enum { SHORT_DIGIT_BITS = 10 };

static int bit_length(uint64_t value) {
    return 64 - __builtin_clzll(value | 1);
}

void sorter_release(Sorter *sorter) {
    free(sorter->keys);
    free(sorter->order);
    free(sorter->spare_keys);
    free(sorter->spare_order);
    free(sorter->tallies);
    *sorter = (Sorter){0};
}

bool sorter_reserve(Sorter *sorter, size_t count, int threads) {
    if (count < sorter->capacity && threads <= sorter->most_threads) return true;
    sorter_release(sorter);
    size_t capacity = count + count / 8 + 1;
    sorter->keys = malloc(capacity * sizeof *sorter->keys);
    sorter->order = malloc(capacity * sizeof *sorter->order);
    sorter->spare_keys = malloc(capacity * sizeof *sorter->keys);
    sorter->spare_order = malloc(capacity * sizeof *sorter->order);
    sorter->tallies =
        malloc((capacity + ((size_t)threads << SHORT_DIGIT_BITS)) * sizeof *sorter->tallies);
    if (!sorter->keys || !sorter->order || !sorter->spare_keys || !sorter->spare_order ||
        !sorter->tallies)
        return false;
    sorter->capacity = capacity;
    sorter->most_threads = threads;
    return true;
}

/* Turns each share's count of each digit into the place of its first item with that digit. */
static void accumulate(uint32_t *tallies, size_t digits, size_t shares) {
    uint32_t place = 0;
    for (size_t digit = 0; digit < digits; digit++)
        for (size_t share = 0; share < shares; share++) {
            uint32_t count = tallies[share * digits + digit];
            tallies[share * digits + digit] = place;
            place += count;
        }
}

static void sort_by_digit(Sorter *sorter, size_t count, int shift, int bits, int threads) {
    const size_t digits = (size_t)1 << bits, shares = (size_t)threads;
    uint64_t *keys = sorter->keys, *sorted_keys = sorter->spare_keys;
    uint32_t *order = sorter->order, *sorted_order = sorter->spare_order;
#pragma omp parallel num_threads(threads)
    {
#pragma omp for
        for (size_t share = 0; share < shares; share++) {
            uint32_t *tallies = &sorter->tallies[share * digits];
            memset(tallies, 0, digits * sizeof *tallies);
            for (size_t i = count * share / shares, end = count * (share + 1) / shares; i < end;
                 i++)
                tallies[keys[i] >> shift & (digits - 1)]++;
        }
#pragma omp single
        accumulate(sorter->tallies, digits, shares);
#pragma omp for nowait
        for (size_t share = 0; share < shares; share++) {
            uint32_t *places = &sorter->tallies[share * digits];
            for (size_t i = count * share / shares, end = count * (share + 1) / shares; i < end;
                 i++) {
                uint32_t place = places[keys[i] >> shift & (digits - 1)]++;
                sorted_keys[place] = keys[i];
                sorted_order[place] = shift == 0 ? (uint32_t)i : order[i];
            }
        }
    }
    sorter->keys = sorted_keys;
    sorter->order = sorted_order;
    sorter->spare_keys = keys;
    sorter->spare_order = order;
}

void sorter_sort(Sorter *sorter, size_t count, uint64_t range, int threads) {
    int bits = bit_length(range), most = bit_length(count / (size_t)threads) - 1;
    if (most < SHORT_DIGIT_BITS) most = SHORT_DIGIT_BITS;
    int passes = (bits + most - 1) / most;
    int digit_bits = (bits + passes - 1) / passes;
    for (int pass = 0; pass < passes; pass++)
        sort_by_digit(sorter, count, pass * digit_bits, digit_bits, threads);
}

size_t sorter_lower_bound(const Sorter *sorter, size_t first, size_t end, uint64_t key) {
    size_t n;
    FIND_FIRST(n, end - first, sorter->keys[first + n] >= key);
    return first + n;
}

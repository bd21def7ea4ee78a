/* Sums that do not depend on the order of their terms, and so not on the threads either. */
#ifndef PBMPM_BASE_EXACT_SUM_H
#define PBMPM_BASE_EXACT_SUM_H

#include <math.h>
#include <stddef.h>

#include "base/portable.h"

/* A 128-bit integer, in units of 2^-64. */
typedef struct {
    unsigned long long low, high;
} ExactSum;

/* On a processor each thread must have its own copy of the sum. */
PORTABLE static inline void exact_add(ExactSum *sum, double term) {
    double bounded = fabs(term) < 0x1p62 ? term : copysign(0x1p62, term);
    long long whole = (long long)bounded, rest = (long long)((bounded - (double)whole) * 0x1p63);
    unsigned long long high = (unsigned long long)(whole - (rest < 0));
    unsigned long long low = (unsigned long long)rest << 1;
    high += fetch_add(&sum->low, low) + low < low;
    fetch_add(&sum->high, high);
}

/* Of `count` copies that lie `stride` sums apart. */
static inline double exact_total(const ExactSum *copies, size_t count, size_t stride) {
    unsigned __int128 total = 0;
    for (const ExactSum *sum = copies; count-- > 0; sum += stride)
        total += (unsigned __int128)sum->high << 64 | sum->low;
    return (double)(__int128)total * 0x1p-64;
}

#endif

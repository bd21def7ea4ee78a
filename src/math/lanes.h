/* Operations across the lanes of a `real`, which also have a meaning where there is only one. */
#ifndef PBMPM_MATH_LANES_H
#define PBMPM_MATH_LANES_H

#include <stdbool.h>

#include "math/real.h"

/* True is 1 in a scalar and -1 in a vector, so ~ will not do. */
FORMULA truth truth_not(truth condition) {
    return condition == 0;
}

FORMULA truth splat_integer(int32_t value) {
    const truth zero = {0};
    return value + zero;
}

FORMULA truth has_bit(truth bits, int bit) {
    return (bits & (1 << bit)) != 0;
}

/* The value where the condition holds, and 0 elsewhere. */
FORMULA real where(truth condition, real value) {
    return choose(condition, value, splat(0));
}

// NOLINTBEGIN(bugprone-macro-parentheses): the first argument names a variable
/* For arithmetic in doubles, which the compiler then does a register at a time. */
#define FOR_EACH_LANE(lane) \
    VECTORISED              \
    for (int lane = 0; lane < LANES; lane++)

/* Sets `lane` to each set bit of a mask, from the lowest. */
#define FOR_SET_BITS(lane, bits)                                            \
    for (int lanes_left = (int)(bits), lane = 0;                            \
         lanes_left && (lane = lowest_set_bit((unsigned)lanes_left), true); \
         lanes_left &= lanes_left - 1)
// NOLINTEND(bugprone-macro-parentheses)

/* The inverse of lane_bits(). */
FORMULA truth lanes_of(unsigned bits) {
#if LANES == 1
    return bits != 0;
#else
    truth own = {0};
    UNROLLED
    for (int lane = 0; lane < LANES; lane++)
        own[lane] = 1 << lane;
    return (own & (int32_t)bits) != 0;
#endif
}

FORMULA real real_abs(real a) {
    return real_max(a, -a);
}

#if LANES == 1

/* One lane of a variable, which may be assigned to. */
#define LANE_OF(values, lane) (*((void)(lane), &(values)))

FORMULA unsigned lane_bits(truth condition) {
    return condition != 0;
}

FORMULA truth choose_integer(truth condition, truth yes, truth no) {
    return condition ? yes : no;
}

FORMULA bool any_lane(truth condition) {
    return condition;
}

FORMULA real lane_numbers(void) {
    return 0;
}

FORMULA int32_t first_lane(truth condition, truth values) {
    (void)condition;
    return values;
}

FORMULA float lane_sum(real values) {
    return values;
}

FORMULA float lane_maximum(real values) {
    return values;
}

FORMULA real lanes_beside(real own, real next, int step) {
    return step ? next : own;
}

#else

#define LANE_OF(values, lane) (values)[lane]

FORMULA truth choose_integer(truth condition, truth yes, truth no) {
    return (yes & condition) | (no & ~condition);
}

FORMULA bool any_lane(truth condition) {
    return lane_bits(condition) != 0;
}

/* 0, 1, 2, ... */
FORMULA real lane_numbers(void) {
    real numbers = {0};
    UNROLLED
    for (int lane = 0; lane < LANES; lane++)
        numbers[lane] = (float)lane;
    return numbers;
}

/* The value in the first lane where the condition holds. There must be one. */
FORMULA int32_t first_lane(truth condition, truth values) {
    return values[__builtin_ctz(lane_bits(condition))];
}

FORMULA float lane_sum(real values) {
    UNROLLED
    for (int half = LANES / 2; half > 0; half /= 2) {
        UNROLLED
        for (int lane = 0; lane < half; lane++)
            values[lane] += values[lane + half];
    }
    return values[0];
}

FORMULA float lane_maximum(real values) {
    float greatest = values[0];
    UNROLLED
    for (int lane = 1; lane < LANES; lane++)
        greatest = values[lane] > greatest ? values[lane] : greatest;
    return greatest;
}

#if LANES < 16
/* For each lane the one at a `step` of -1, 0 or 1 from it, where `next` goes on in that direction.
 */
FORMULA real lanes_beside(real own, real next, int step) {
#if LANES == 8
    if (step > 0) return __builtin_shufflevector(own, next, 1, 2, 3, 4, 5, 6, 7, 8);
    return step < 0 ? __builtin_shufflevector(next, own, 7, 8, 9, 10, 11, 12, 13, 14) : own;
#else
    if (step > 0) return __builtin_shufflevector(own, next, 1, 2, 3, 4);
    return step < 0 ? __builtin_shufflevector(next, own, 3, 4, 5, 6) : own;
#endif
}
#endif

#endif

#endif

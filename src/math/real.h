/* The number type of the formulas: one float, or one float for each SIMD lane.
 *
 * A file compiled with -DLANES=4, 8 or 16 gets vectors. Arithmetic, comparison, & and | are the
 * operators of C for both kinds, and mix with plain floats. A comparison gives a `truth`, the lane
 * mask. No type that holds a `real` may pass between files compiled with different LANES. */
#ifndef PBMPM_MATH_REAL_H
#define PBMPM_MATH_REAL_H

#include <math.h>
#include <stdint.h>
#include <string.h>

#include "math/axes.h"

#ifndef LANES
#define LANES 1
#endif

/* Formulas are always inlined, so that their arguments stay in registers. */
#define FORMULA PORTABLE static inline __attribute__((always_inline))

/* One that few places need. A processor calls it, and so keeps its registers for the usual case. */
#ifdef __CUDACC__
#define SELDOM FORMULA
#else
#define SELDOM static __attribute__((noinline, unused))
#endif

#if LANES == 1

typedef float real;
typedef int truth;

FORMULA real choose(truth condition, real yes, real no) {
    return condition ? yes : no;
}

#else

typedef float real __attribute__((vector_size(4 * LANES)));
typedef int32_t truth __attribute__((vector_size(4 * LANES)));

FORMULA real choose(truth condition, real yes, real no) {
    return (real)(((truth)yes & condition) | ((truth)no & ~condition));
}

#endif

/* Subtracting zero changes no float, so this compiles to a bare broadcast. */
FORMULA real splat(float value) {
    return value - (real){0};
}

/* NATIVE(name) is the x86 intrinsic of that name at this width. */
#if LANES == 16 && defined(__AVX512F__)
#include <immintrin.h>
#define NATIVE(name) _mm512_##name##_ps
#elif LANES == 16 /* in two halves of AVX2, for the tests */
#include <immintrin.h>
#elif LANES == 8
#include <immintrin.h>
#define NATIVE(name) _mm256_##name##_ps
#elif LANES == 4 && defined(__SSE2__)
#include <emmintrin.h>
#define NATIVE(name) _mm_##name##_ps
#elif LANES == 4 && defined(__aarch64__)
#include <arm_neon.h>
#endif

/* a * b + c, in one instruction where every processor of this width has it. */
FORMULA real mul_add(real a, real b, real c) {
#if LANES >= 8 && defined(NATIVE)
    return NATIVE(fmadd)(a, b, c);
#elif LANES == 16
    for (int half = 0; half < 2; half++)
        ((__m256 *)&c)[half] =
            _mm256_fmadd_ps(((__m256 *)&a)[half], ((__m256 *)&b)[half], ((__m256 *)&c)[half]);
    return c;
#elif LANES == 4 && defined(__aarch64__)
    return vfmaq_f32(c, a, b);
#elif defined(__CUDACC__)
    return fmaf(a, b, c);
#else
    return a * b + c;
#endif
}

FORMULA real real_min(real a, real b) {
#ifdef NATIVE
    return NATIVE(min)(a, b);
#else
    return choose(a < b, a, b);
#endif
}

FORMULA real real_max(real a, real b) {
#ifdef NATIVE
    return NATIVE(max)(a, b);
#else
    return choose(a > b, a, b);
#endif
}

FORMULA real positive_part(real a) {
    return real_max(a, splat(0));
}

FORMULA real negative_part(real a) {
    return real_min(a, splat(0));
}

FORMULA real real_clamp(real a, float low, float high) {
    return real_min(real_max(a, splat(low)), splat(high));
}

FORMULA real real_sqrt(real a) {
#ifdef NATIVE
    return NATIVE(sqrt)(a);
#elif LANES == 1
    return sqrtf(a);
#else
    UNROLLED
    for (int lane = 0; lane < LANES; lane++)
        a[lane] = sqrtf(a[lane]);
    return a;
#endif
}

/* memcpy() would store narrower pieces, which defeats store forwarding to a whole load. */
FORMULA void real_copy(real *to, const real *from, int count) {
    UNROLLED
    for (int n = 0; n < count; n++)
        to[n] = from[n];
}

/* From and to consecutive floats, at any alignment. */
FORMULA real real_load(const float *from) {
    real value;
    memcpy(&value, from, sizeof value);
    return value;
}

FORMULA void real_store(float *to, real value) {
    memcpy(to, &value, sizeof value);
}

#if LANES == 16
FORMULA real real_load_halves(const float *low, const float *high) {
#ifdef NATIVE
    return _mm512_insertf32x8(_mm512_castps256_ps512(_mm256_loadu_ps(low)), _mm256_loadu_ps(high),
                              1);
#else
    real value;
    memcpy(&value, low, sizeof value / 2);
    memcpy((char *)&value + sizeof value / 2, high, sizeof value / 2);
    return value;
#endif
}
#endif

#if LANES > 1
/* Bit i is set where lane i is true. */
FORMULA unsigned lane_bits(truth condition) {
#if LANES == 16 && defined(NATIVE)
    return _mm512_test_epi32_mask((__m512i)condition, (__m512i)condition);
#elif defined(NATIVE)
    return (unsigned)NATIVE(movemask)((real)condition);
#else
    unsigned bits = 0;
    UNROLLED
    for (int lane = 0; lane < LANES; lane++)
        bits |= condition[lane] & (1U << lane);
    return bits;
#endif
}
#endif

#endif

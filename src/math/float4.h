/* SIMD vectors of four lanes, which every processor's baseline has. They need no alignment. */
#ifndef PBMPM_MATH_FLOAT4_H
#define PBMPM_MATH_FLOAT4_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

enum { QUAD = 4 };

typedef float Float4 __attribute__((vector_size(QUAD * sizeof(float)), aligned(4)));
typedef int32_t Int4 __attribute__((vector_size(QUAD * sizeof(int32_t)), aligned(4)));

static inline bool int4_any(Int4 values) {
    return (values[0] | values[1]) | (values[2] | values[3]);
}

/* A mask is what a comparison gives. */
static inline Int4 int4_choose(Int4 mask, Int4 yes, Int4 no) {
    return (mask & yes) | (~mask & no);
}

static inline Float4 float4_choose(Int4 mask, Float4 yes, Float4 no) {
    return (Float4)int4_choose(mask, (Int4)yes, (Int4)no);
}

/* Zero where the mask is false. */
static inline Float4 float4_where(Int4 mask, Float4 values) {
    return (Float4)(mask & (Int4)values);
}

static inline Float4 float4_max(Float4 a, Float4 b) {
    return float4_choose(a > b, a, b);
}

static inline Float4 float4_min(Float4 a, Float4 b) {
    return float4_choose(a < b, a, b);
}

static inline Float4 float4_abs(Float4 values) {
    return (Float4)((Int4)values & INT32_MAX);
}

static inline Float4 float4_sqrt(Float4 values) {
    Float4 roots;
    for (int lane = 0; lane < QUAD; lane++)
        roots[lane] = sqrtf(values[lane]);
    return roots;
}

static inline float float4_sum(Float4 values) {
    return (values[0] + values[1]) + (values[2] + values[3]);
}

#endif

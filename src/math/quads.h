/* Between records of four floats, one for each lane, and four `real`s. */
#ifndef PBMPM_MATH_QUADS_H
#define PBMPM_MATH_QUADS_H

#include "math/real.h"

#ifdef __CUDACC__

typedef struct {
    float at[4];
} __attribute__((aligned(16))) Quad;

FORMULA Quad quad_of(float x, float y, float z, float last) {
    return (Quad){{x, y, z, last}};
}

FORMULA Quad quad_sum(Quad p, Quad q) {
    return quad_of(p.at[0] + q.at[0], p.at[1] + q.at[1], p.at[2] + q.at[2], p.at[3] + q.at[3]);
}

FORMULA Quad quad_product(Quad p, Quad q) {
    return quad_of(p.at[0] * q.at[0], p.at[1] * q.at[1], p.at[2] * q.at[2], p.at[3] * q.at[3]);
}

#else

/* These keep it in a register. A store to one field would stall the next load of all four. */
typedef float Quarter __attribute__((vector_size(4 * sizeof(float)), may_alias));
typedef union {
    float at[4];
    Quarter all;
} Quad;

FORMULA Quad quad_of(float x, float y, float z, float last) {
    return (Quad){.all = {x, y, z, last}};
}

FORMULA Quad quad_sum(Quad p, Quad q) {
    return (Quad){.all = p.all + q.all};
}

FORMULA Quad quad_product(Quad p, Quad q) {
    return (Quad){.all = p.all * q.all};
}

#endif

#if LANES == 1

FORMULA void quads_gather(const Quad *quads, const int32_t *indices, real fields[4]) {
    Quad quad = quads[*indices];
    real_copy(fields, quad.at, 4);
}

FORMULA void quads_store(Quad *to, const real fields[4]) {
    Quad quad = {{fields[0], fields[1], fields[2], fields[3]}};
    *to = quad;
}

#else

/* The same shuffle in each run of four lanes. Lanes from 4 on are the second argument's. */
#define IN_RUN(run, lane) ((run)*4 + (lane) % 4 + (lane) / 4 * LANES)
#define RUN_LANES(run, a, b, c, d) IN_RUN(run, a), IN_RUN(run, b), IN_RUN(run, c), IN_RUN(run, d)
#if LANES == 4
#define SHUFFLE_RUNS(p, q, ...) __builtin_shufflevector(p, q, RUN_LANES(0, __VA_ARGS__))
#elif LANES == 8
#define SHUFFLE_RUNS(p, q, ...) \
    __builtin_shufflevector(p, q, RUN_LANES(0, __VA_ARGS__), RUN_LANES(1, __VA_ARGS__))
#else
#define SHUFFLE_RUNS(p, q, ...)                                                         \
    __builtin_shufflevector(p, q, RUN_LANES(0, __VA_ARGS__), RUN_LANES(1, __VA_ARGS__), \
                            RUN_LANES(2, __VA_ARGS__), RUN_LANES(3, __VA_ARGS__))
#endif

/* Each run of four lanes is a 4 x 4 matrix. */
FORMULA void transpose_runs(const real from[4], real to[4]) {
    real low[2], high[2];
    UNROLLED
    for (int n = 0; n < 2; n++) {
        low[n] = SHUFFLE_RUNS(from[2 * n], from[2 * n + 1], 0, 4, 1, 5);
        high[n] = SHUFFLE_RUNS(from[2 * n], from[2 * n + 1], 2, 6, 3, 7);
    }
    to[0] = SHUFFLE_RUNS(low[0], low[1], 0, 1, 4, 5);
    to[1] = SHUFFLE_RUNS(low[0], low[1], 2, 3, 6, 7);
    to[2] = SHUFFLE_RUNS(high[0], high[1], 0, 1, 4, 5);
    to[3] = SHUFFLE_RUNS(high[0], high[1], 2, 3, 6, 7);
}

typedef Quarter Unaligned __attribute__((aligned(sizeof(float))));

/* Every fourth record, one after the other. */
FORMULA real join_quads(char *const *records, size_t byte) {
#define QUAD_AT(n) (*(const Unaligned *)(records[n] + byte))
#if LANES == 4
    return QUAD_AT(0);
#elif LANES == 8
    return _mm256_set_m128(QUAD_AT(4), QUAD_AT(0));
#elif defined(NATIVE)
    real joined = _mm512_insertf32x4(_mm512_castps128_ps512(QUAD_AT(0)), QUAD_AT(4), 1);
    return _mm512_insertf32x4(_mm512_insertf32x4(joined, QUAD_AT(8), 2), QUAD_AT(12), 3);
#else
    return __builtin_shufflevector(_mm256_set_m128(QUAD_AT(4), QUAD_AT(0)),
                                   _mm256_set_m128(QUAD_AT(12), QUAD_AT(8)), 0, 1, 2, 3, 4, 5, 6, 7,
                                   8, 9, 10, 11, 12, 13, 14, 15);
#endif
#undef QUAD_AT
}

/* From that far into each lane's record. */
FORMULA void quads_collect(char *const records[LANES], size_t byte, real fields[4]) {
    real joined[4];
    UNROLLED
    for (int n = 0; n < 4; n++)
        joined[n] = join_quads(records + n, byte);
    transpose_runs(joined, fields);
}

FORMULA void quads_scatter(char *const records[LANES], size_t byte, const real fields[4]) {
    real joined[4];
    transpose_runs(fields, joined);
#define STORE_RUN(run)                                  \
    UNROLLED                                            \
    for (int n = 0; n < 4; n++)                         \
        *(Unaligned *)(records[4 * (run) + n] + byte) = \
            __builtin_shufflevector(joined[n], joined[n], RUN_LANES(run, 0, 1, 2, 3));
    STORE_RUN(0)
#if LANES >= 8
    STORE_RUN(1)
#endif
#if LANES == 16
    STORE_RUN(2)
    STORE_RUN(3)
#endif
#undef STORE_RUN
}

FORMULA void quads_gather(const Quad *quads, const int32_t *indices, real fields[4]) {
    char *records[LANES];
    UNROLLED
    for (int lane = 0; lane < LANES; lane++)
        records[lane] = (char *)&quads[indices[lane]];
    quads_collect(records, 0, fields);
}

/* To consecutive records. */
FORMULA void quads_store(Quad *to, const real fields[4]) {
    char *records[LANES];
    UNROLLED
    for (int lane = 0; lane < LANES; lane++)
        records[lane] = (char *)&to[lane];
    quads_scatter(records, 0, fields);
}

#endif

#endif

#ifndef PBMPM_MATH_AXES_H
#define PBMPM_MATH_AXES_H

#include "base/portable.h"

/* Kernels keep small arrays in registers only if every loop over them is unrolled. */
#ifdef __CUDACC__
#define UNROLLED _Pragma("unroll")
#define UNROLLED_ON_GPU UNROLLED
#define VECTORISED
#else
#define UNROLLED _Pragma("GCC unroll 16")
#define UNROLLED_ON_GPU
#define VECTORISED _Pragma("omp simd")
#endif

// NOLINTBEGIN(bugprone-macro-parentheses): the argument names a variable
#define FOR_AXES(a) \
    UNROLLED        \
    for (int a = 0; a < 3; a++)
// NOLINTEND(bugprone-macro-parentheses)

/* The 27 places around and including one, numbered along x first. */
enum { DIRECTIONS = 27, HERE = 13 };

PORTABLE static inline int direction_step(int direction, int axis) {
    return (axis == 0 ? direction : axis == 1 ? direction / 3 : direction / 9) % 3 - 1;
}

PORTABLE static inline int direction_of(int x, int y, int z) {
    return HERE + x + 3 * y + 9 * z;
}

PORTABLE static inline int direction_opposite(int direction) {
    return DIRECTIONS - 1 - direction;
}

#define AXIS_NAMES "xyz"

/* The faces of a box are numbered 2 * axis + side, in the order x_min, x_max, y_min, ... */
enum { FACE_COUNT = 6 };

#endif

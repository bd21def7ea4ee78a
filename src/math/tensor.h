/* 3 x 3 matrices, indexed [row][column], and their deviators. */
#ifndef PBMPM_MATH_TENSOR_H
#define PBMPM_MATH_TENSOR_H

#include "math/real.h"

/* A deviator is symmetric and traceless, so five numbers hold it. */
enum { XX, YY, XY, XZ, YZ, DEVIATOR_SIZE };

/* Any symmetric matrix takes one more. */
enum { ZZ = DEVIATOR_SIZE, SYMMETRIC_SIZE };

// NOLINTBEGIN(bugprone-macro-parentheses): the argument names a variable
#define FOR_DEVIATOR(n) \
    UNROLLED            \
    for (int n = 0; n < DEVIATOR_SIZE; n++)
#define FOR_SYMMETRIC(n) \
    UNROLLED             \
    for (int n = 0; n < SYMMETRIC_SIZE; n++)
// NOLINTEND(bugprone-macro-parentheses)

/* Not memcpy(), of which nvcc 13.0 may copy the first row alone. */
FORMULA void matrix_copy(real to[3][3], const real from[3][3]) {
    FOR_AXES(a)
        real_copy(to[a], from[a], 3);
}

FORMULA real trace(const real m[3][3]) {
    return m[0][0] + m[1][1] + m[2][2];
}

/* dev sym m */
FORMULA void symmetric_deviator(const real m[3][3], real deviator[DEVIATOR_SIZE]) {
    real mean = trace(m) * (1.0F / 3);
    deviator[XX] = m[0][0] - mean;
    deviator[YY] = m[1][1] - mean;
    deviator[XY] = 0.5F * (m[0][1] + m[1][0]);
    deviator[XZ] = 0.5F * (m[0][2] + m[2][0]);
    deviator[YZ] = 0.5F * (m[1][2] + m[2][1]);
}

/* m = mean I + deviator */
FORMULA void symmetric_matrix(real mean, const real deviator[DEVIATOR_SIZE], real m[3][3]) {
    m[0][0] = mean + deviator[XX];
    m[1][1] = mean + deviator[YY];
    m[2][2] = mean - deviator[XX] - deviator[YY];
    m[0][1] = m[1][0] = deviator[XY];
    m[0][2] = m[2][0] = deviator[XZ];
    m[1][2] = m[2][1] = deviator[YZ];
}

FORMULA int symmetric_row(int n) {
    return n == ZZ ? 2 : n == YY || n == YZ;
}

FORMULA int symmetric_column(int n) {
    return n == XX ? 0 : n == YY || n == XY ? 1 : 2;
}

FORMULA void symmetric_unpack(const real packed[SYMMETRIC_SIZE], real m[3][3]) {
    FOR_SYMMETRIC(n) {
        int a = symmetric_row(n), b = symmetric_column(n);
        m[a][b] = m[b][a] = packed[n];
    }
}

FORMULA real real_dot(const real p[3], const real q[3]) {
    return mul_add(p[2], q[2], mul_add(p[1], q[1], p[0] * q[0]));
}

FORMULA void real_cross(const real p[3], const real q[3], real product[3]) {
    FOR_AXES(a)
        product[a] = mul_add(p[(a + 1) % 3], q[(a + 2) % 3], -p[(a + 2) % 3] * q[(a + 1) % 3]);
}

/* m (I + D) */
FORMULA void matrix_times_step(const real m[3][3], const real D[3][3], real product[3][3]) {
    FOR_AXES(a)
        FOR_AXES(b) {
            product[a][b] = m[a][b];
            FOR_AXES(c)
                product[a][b] = mul_add(m[a][c], D[c][b], product[a][b]);
        }
}

/* (I + later)(I + earlier) - I, without adding I, which would round off small strains. */
FORMULA void compose_changes(const real later[3][3], const real earlier[3][3], real both[3][3]) {
    matrix_times_step(later, earlier, both);
    FOR_AXES(a)
        FOR_AXES(b)
            both[a][b] += earlier[a][b];
}

FORMULA void matrix_product(const real left[3][3], const real right[3][3], real product[3][3]) {
    FOR_AXES(a)
        FOR_AXES(b) {
            const real column[3] = {right[0][b], right[1][b], right[2][b]};
            product[a][b] = real_dot(left[a], column);
        }
}

/* (I + change)^-1, where the determinant counts as at least `least`. */
FORMULA void invert_change(const real change[3][3], float least, real inverse[3][3]) {
    real rows[3][3], cofactors[3][3];
    FOR_AXES(a)
        FOR_AXES(b)
            rows[a][b] = a == b ? change[a][b] + 1.0F : change[a][b];
    FOR_AXES(a)
        real_cross(rows[(a + 1) % 3], rows[(a + 2) % 3], cofactors[a]);
    real scale = 1.0F / real_max(real_dot(rows[0], cofactors[0]), splat(least));
    FOR_AXES(a)
        FOR_AXES(b)
            inverse[a][b] = scale * cofactors[b][a];
}

#endif

/* Logarithms and exponentials over `real`, to a few units in the last place. The first two are
 * taken about 1, where small strains keep all their digits. */
#ifndef PBMPM_MATH_EXPONENTIAL_H
#define PBMPM_MATH_EXPONENTIAL_H

#include "math/lanes.h"

/* Adding this rounds a float to a whole number, which is then in the low bits of the sum. */
#define ROUNDER 0x1.8p23F
enum { MANTISSA_BITS = 23, EXPONENT_BIAS = 127, ROUNDER_BITS = 0x4b400000 };

FORMULA truth bits_of(real value) {
    truth bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

FORMULA real from_bits(truth bits) {
    real value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* log(1 + x), for x > -1. With 1 + x = 2^k (1 + f) and 1 + f within a factor sqrt 2 of 1, the
 * series of 2 atanh(f / (2 + f)) needs five terms. */
FORMULA real real_log1p(real x) {
    truth bits = bits_of(1.0F + x);
    truth k = (bits - bits_of(splat(0.70710678F))) >> MANTISSA_BITS;
    real f = choose(k == 0, x, from_bits(bits - k * (1 << MANTISSA_BITS)) - 1.0F);
    real s = f / (2.0F + f), z = s * s;
    real series = mul_add(mul_add(z, splat(2.0F / 9), splat(2.0F / 7)), z * z,
                          mul_add(z, splat(2.0F / 5), splat(2.0F / 3)));
    real whole = from_bits(k + ROUNDER_BITS) - ROUNDER;
    return mul_add(s * z, series, mul_add(whole, splat(0.69314718F), s + s));
}

/* exp(x) - 1, with x taken as at most 80 in size. With x = k log 2 + r, Taylor's series in r needs
 * seven terms. */
FORMULA real real_expm1(real x) {
    x = real_clamp(x, -80, 80);
    real rounded = mul_add(x, splat(1.44269504F), splat(ROUNDER)), k = rounded - ROUNDER;
    /* log 2 in two parts, of which the first times k is exact. */
    real r = mul_add(k, splat(2.12194440e-4F), mul_add(k, splat(-0.693359375F), x)), z = r * r;
    real high = mul_add(mul_add(r, splat(1.0F / 5040), splat(1.0F / 720)), z,
                        mul_add(r, splat(1.0F / 120), splat(1.0F / 24)));
    real series = mul_add(mul_add(high, z, mul_add(r, splat(1.0F / 6), splat(0.5F))), z, r);
    real power = from_bits((bits_of(rounded) - ROUNDER_BITS + EXPONENT_BIAS) << MANTISSA_BITS);
    return mul_add(power, series, power - 1.0F);
}

/* For x > 0. A third of the exponent's bits is within 6% of the root, and each of Newton's steps
 * squares the error. */
FORMULA real cube_root(real x) {
    real root = from_bits(bits_of(x) / 3 + (2 * EXPONENT_BIAS << MANTISSA_BITS) / 3);
    FOR_AXES(round)
        root = (1.0F / 3) * mul_add(splat(2), root, x / (root * root));
    return root;
}

/* Of a positive number of any size. */
FORMULA real real_log(real x) {
    truth exponent = (bits_of(x) >> MANTISSA_BITS) - EXPONENT_BIAS;
    real mantissa = from_bits(bits_of(x) - exponent * (1 << MANTISSA_BITS));
    return mul_add(from_bits(exponent + ROUNDER_BITS) - ROUNDER, splat(0.69314718F),
                   real_log1p(mantissa - 1.0F));
}

/* With all its digits, however small. */
FORMULA real real_exp(real x) {
    real large = 1.0F + real_expm1(real_abs(x));
    return choose(x < 0.0F, 1.0F / large, large);
}

#endif

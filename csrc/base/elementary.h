/* Logarithm and exponential, good to a few ulps. The C library's do not vectorize, and their last
 * bit depends on the processor. */
#ifndef SIMEXT_ELEMENTARY_H
#define SIMEXT_ELEMENTARY_H

#include "base/platform.h"

#define LN2 0.6931471805599453

INLINE uint64_t bits_of(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

INLINE double from_bits(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* A double's exponent field as the power of two that it stands for. */
INLINE double unbiased(uint64_t exponent) {
    return from_bits(exponent | 0x4330000000000000) - (0x1p52 + 1023);
}

/* ln((1 + z) / (1 - z)) - 2z, for |z| < 0.172. */
INLINE double log_series_tail(double z) {
    double w = z * z, w2 = w * w, w4 = w2 * w2;
    double low = (2. / 3 + w * (2. / 5)) + w2 * (2. / 7 + w * (2. / 9));
    double high = (2. / 11 + w * (2. / 13)) + w2 * (2. / 15 + w * (2. / 17));
    return z * w * (low + w4 * (high + w4 * (2. / 19)));
}

/* For normal positive values. 0 gives a finite number. */
INLINE double logarithm(double value) {
    /* value = 2^e * m with m from sqrt(1/2) to sqrt(2). */
    const uint64_t one = 0x3ff0000000000000, root_half = 0x3fe6a09e667f3bcd;
    uint64_t biased = (bits_of(value) + (one - root_half)) >> 52;
    double m = from_bits(bits_of(value) - (biased << 52) + one);
    double z = (m - 1) / (m + 1);
    return unbiased(biased) * LN2 + (2 * z + log_series_tail(z));
}

/* ln(1 + value), which keeps its precision near 0. */
INLINE double logarithm_1p(double value) {
    double z = value / (2 + value);
    return fabs(z) < 0.17 ? 2 * z + log_series_tail(z) : logarithm(1 + value);
}

/* exp(-value) for value >= 0. It levels off at exp(-40), which vanishes when added to 1. */
INLINE double decay(double value) {
    double power = -MIN(value, 40.0);
    double shifted = power * (1 / LN2) + 0x1.8p52; /* the low bits now hold the nearest integer */
    double r = power - (shifted - 0x1.8p52) * LN2, r2 = r * r, r4 = r2 * r2;
    double low = (1 + r) + r2 * (1. / 2 + r * (1. / 6));
    double middle = (1. / 24 + r * (1. / 120)) + r2 * (1. / 720 + r * (1. / 5040));
    double high = (1. / 40320 + r * (1. / 362880)) + r2 * (1. / 3628800 + r * (1. / 39916800));
    double series = low + r4 * (middle + r4 * (high + r4 * (1. / 479001600)));
    return from_bits(bits_of(series) + (bits_of(shifted) << 52));
}

#endif

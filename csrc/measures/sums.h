/* The sums over shared terms: each one's exact term, and the cheap term that bounds it above. */
#ifndef SIMEXT_SUMS_H
#define SIMEXT_SUMS_H

#include "base/elementary.h"

typedef enum {
    SUM_NONE,
    SUM_COUNT, /* these five are simext_sum, in its order */
    SUM_PRODUCT,
    SUM_MINIMUM,
    SUM_X,
    SUM_Y,
    SUM_SURPRISAL, /* of -ln(x + y), kept as a product so that a pair takes one logarithm */
    SUM_GAUSSIAN,
    SUM_MIXING
} sum_kind;

/* More than the relative rounding error of any float64 sum here. Bounds stay above it. */
#define SUM_ERROR 1e-9

/* Those that are kept as sums. */
#define FOR_EACH_SUM(DO) \
    DO(SUM_COUNT) \
    DO(SUM_PRODUCT) \
    DO(SUM_MINIMUM) DO(SUM_X) DO(SUM_Y) DO(SUM_GAUSSIAN) DO(SUM_MIXING)

/* It takes a logarithm or an exponential for each term. */
INLINE bool is_costly(sum_kind kind) { return kind >= SUM_GAUSSIAN; }

/* y = 0 stands for an absent term and adds nothing, so dense and sparse lists give the same bits.
 */
INLINE double sum_term(sum_kind kind, double x, double y) {
    double term = 1;
    switch (kind) {
    case SUM_PRODUCT: return x * y;
    case SUM_MINIMUM:
        term = y * copysign(1, x);
        term = MAX(term, 0);
        return MIN(fabs(x), term);
    case SUM_Y: return y;
    case SUM_X: term = x; break;
    case SUM_GAUSSIAN: term = 0.5 + 0.5 * decay((x - y) * (x - y)); break;
    case SUM_MIXING:
        term = (x + y) * logarithm(x + y) - (x * logarithm(x) + y * logarithm(y));
        break;
    default: break;
    }
    return y != 0 ? term : 0;
}

INLINE double with_term(double sum, sum_kind kind, double x, double y) {
    if (kind == SUM_SURPRISAL) return sum * (y != 0 ? x + y : 1);
    return sum + sum_term(kind, x, y);
}

/* Brings a product to between 1 and 2. This is exact, so when it is done changes no result. */
INLINE void move_power(double *product, double *power) {
    uint64_t bits = bits_of(*product), biased = bits >> 52;
    *product = from_bits(bits - (biased << 52) + bits_of(1));
    *power += unbiased(biased);
}

INLINE double surprisal(double product, double power) {
    return 0 - (power * LN2 + logarithm(product));
}

/* A term is at most min(f(x), g(y)) or f(x) * g(y); these are the choices of f and g. */
typedef enum { AS_ONE, AS_MAGNITUDE, AS_ROOT } reading;

typedef struct {
    bool by_minimum;
    reading x, y;
} sum_bound;

INLINE sum_bound bound_of(sum_kind kind) {
    switch (kind) {
    case SUM_PRODUCT: return (sum_bound){false, AS_MAGNITUDE, AS_MAGNITUDE};
    case SUM_MINIMUM: return (sum_bound){true, AS_MAGNITUDE, AS_MAGNITUDE};
    case SUM_X: return (sum_bound){false, AS_MAGNITUDE, AS_ONE};
    case SUM_Y: return (sum_bound){false, AS_ONE, AS_MAGNITUDE};
    case SUM_MIXING: return (sum_bound){false, AS_ROOT, AS_ROOT};
    default: return (sum_bound){true, AS_ONE, AS_ONE};
    }
}

INLINE double read_value(reading as, double value) {
    switch (as) {
    case AS_MAGNITUDE: return fabs(value);
    case AS_ROOT: return sqrt(2 * LN2 * value); /* SUM_MIXING <= 2 ln 2 sqrt(xy) */
    default: return 1;
    }
}

/* For 0 <= value <= 65535. At least 1, so that a sum of 0 means that no term is shared. */
INLINE uint32_t round_up(double value) {
    int32_t whole = (int32_t)value;
    whole += whole < value;
    return (uint32_t)MAX(whole, 1);
}

#endif

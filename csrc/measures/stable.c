/* Distances between close rows, summed over the terms of either row so that nothing cancels. */
#include "measures/measure.h"

typedef double term_function(double x, double y, const settings *with);

INLINE double sum_over_union(const row *x, const row *y, const settings *with,
                             term_function *term) {
    double sum = 0;
    for (int32_t i = 0, j = 0; i < x->n || j < y->n;) {
        bool in_x = j == y->n || (i < x->n && x->columns[i] <= y->columns[j]);
        bool in_y = i == x->n || (j < y->n && y->columns[j] <= x->columns[i]);
        sum += term(in_x ? x->values[i] : 0, in_y ? y->values[j] : 0, with);
        i += in_x;
        j += in_y;
    }
    return sum;
}

/* p ln(p / q) - p + q. It is never negative, and sums to KL where p and q each sum to 1. */
static double divergence(double p, double q) {
    if (p == 0) return q;
    double z = (p - q) / (p + q);
    if (fabs(z) < 0.17) return z * (p - q) + p * log_series_tail(z);
    return p * (logarithm(p) - logarithm(q)) - p + q;
}

#define TERM(name, expression) \
    static double name(double x, double y, const settings *with) { \
        (void)with; \
        return expression; \
    }
TERM(squared_gap, (x - y) * (x - y))
TERM(absolute_gap, fabs(x - y))
TERM(mixed_divergence, divergence(x, (x + y) / 2) + divergence(y, (x + y) / 2))
TERM(smoothed_divergence,
     divergence((1 - with->p[0]) * x + with->e, (1 - with->p[0]) * y + with->e))
TERM(surprise, -x *logarithm(y))

double stable_euclidean(const row *x, const row *y, const settings *with) {
    return sqrt(sum_over_union(x, y, with, squared_gap));
}

double stable_manhattan(const row *x, const row *y, const settings *with) {
    return sum_over_union(x, y, with, absolute_gap);
}

double stable_hellinger(const row *x, const row *y, const settings *with) {
    return sqrt(sum_over_union(x, y, with, squared_gap) / 2);
}

double stable_bhattacharyya(const row *x, const row *y, const settings *with) {
    return fabs(logarithm_1p(-sum_over_union(x, y, with, squared_gap) / 2));
}

double stable_jensen_shannon(const row *x, const row *y, const settings *with) {
    return sqrt(sum_over_union(x, y, with, mixed_divergence) / 2);
}

double stable_kl(const row *x, const row *y, const settings *with) {
    return sum_over_union(x, y, with, smoothed_divergence);
}

double stable_cross_entropy(const row *x, const row *y, const settings *with) {
    return sum_over_union(x, y, with, surprise);
}

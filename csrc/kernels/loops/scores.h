/* Each measure's score, over an array of rows. Part of loops.h. */

INLINE double positive(double value) { return value > 0 ? value : 0; }

INLINE double part(double top, double bottom) {
    double least = MAX(fabs(top), DBL_MIN);
    return top / MAX(bottom, least);
}

#define MEASURE(label, score, ...) \
    static void finish_##label(int32_t n, const double *restrict first, \
                               const double *restrict second, row_sizes x, \
                               const double *restrict major, const double *restrict minor, \
                               const scorer *scoring, double *restrict keys) { \
        const double p[] = {scoring->with.p[0], scoring->with.p[1]}, sign = scoring->sign; \
        for (int32_t i = 0; i < n; i++) { \
            const double s = first[i], t = second[i]; \
            const row_sizes y = sizes_of(major[i], minor[i]); \
            (void)t, (void)x, (void)y, (void)p; \
            keys[i] = sign * (score); \
        } \
    }
#include "measures/table.h"
#undef MEASURE

static finish_function *const finishers[] = {
#define MEASURE(label, ...) finish_##label,
#include "measures/table.h"
#undef MEASURE
};

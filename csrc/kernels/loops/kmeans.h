/* The loops of kernels/kmeans.h. Part of loops.h. */
#include "base/elementary.h"
#include "kernels/kmeans.h"

INLINE void table_lanes(const double *restrict table, int64_t width, const row *x, const int lanes,
                        double *restrict sums) {
    double held[4][DOUBLE_LANES] = {{0}};
    for (int32_t j = 0; j < x->n; j++)
        add_lanes(SUM_PRODUCT, x->values[j], table + x->columns[j] * width, lanes, held);
    memcpy(sums, held, (size_t)lanes * sizeof *sums);
}

static void table_sums(const double *table, int32_t width, const row *x, double *sums) {
#define STEP(first, lanes) table_lanes(table + first, width, x, lanes, sums + first)
    IN_REGISTERS(width, STEP);
#undef STEP
}

/* The prefetch, here and below, also keeps GCC from fusing two turns of the loop over terms, after
 * which it would not vectorize. */
static void rounded_sums(const bfloat *restrict table, int32_t width, const row *x, double factor,
                         float *restrict sums) {
    for (int32_t first = 0; first < width; first += BFLOAT_LANES) {
        float held[BFLOAT_LANES] = {0};
        for (int32_t j = 0; j < x->n; j++) {
            const bfloat *line = table + x->columns[j] * (int64_t)width + first;
            PREFETCH(table + x->columns[MIN(j + FETCH_AHEAD, x->n - 1)] * (int64_t)width + first);
            const float value = (float)(x->values[j] * factor);
            KEEP_LOOP
            for (int i = 0; i < BFLOAT_LANES; i++)
                held[i] += value * float_from((uint32_t)line[i] << 16);
        }
        memcpy(sums + first, held, sizeof held);
    }
}

/* Adding x to t raises t ln t by x (1 + ln m), where m is the identric mean of t and t + x. It runs
 * from t + x / e to t + x / 2 as t grows. This is within 0.5% of it, and cannot cancel. */
INLINE float identric_mean(float t, float x) {
    return t + x * (0.5f - 0.13212056f * x / (x + 4 * t));
}

/* A sum of logarithms is kept as a product, with its exponent held apart. */
static void merge_gains(const float *restrict table, int32_t width, const int32_t *restrict lines,
                        int32_t n, double weight, const double *restrict weights, double size_power,
                        double *restrict gains) {
    const float share = (float)(weight / n);
    for (int32_t first = 0; first < width; first += FLOAT_LANES) {
        float products[FLOAT_LANES];
        int32_t exponents[FLOAT_LANES] = {0};
        for (int i = 0; i < FLOAT_LANES; i++) products[i] = 1;
        for (int32_t j = 0; j < n; j++) {
            const float *line = table + lines[j] * (int64_t)width + first;
            PREFETCH(table + lines[MIN(j + FETCH_AHEAD, n - 1)] * (int64_t)width + first);
            KEEP_LOOP
            for (int i = 0; i < FLOAT_LANES; i++) {
                const uint32_t bits = float_bits(products[i] * identric_mean(line[i], share));
                exponents[i] += (int32_t)(bits >> 23) - 127;
                products[i] = float_from((bits & 0x7fffff) | 0x3f800000);
            }
        }
        KEEP_LOOP
        for (int i = 0; i < FLOAT_LANES; i++) {
            const float size = identric_mean((float)weights[first + i], (float)weight);
            gains[first + i] =
                (logarithm(products[i]) + LN2 * exponents[i]) / n - size_power * logarithm(size);
        }
    }
}

static const struct kmeans_kernels kmeans_loops = {table_sums, rounded_sums, merge_gains};

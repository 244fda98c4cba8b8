/* A radix sort, a merge sort of hits, and quickselect. */
#include "base/ordering.h"

const uint64_t *sort_by_high_half(uint64_t *keys, uint64_t *spare, int32_t n, uint32_t highest) {
    int bits = 1;
    while (bits < 32 && highest >> bits) bits++;
    int passes = (bits + 8) / 9, width = (bits + passes - 1) / passes;
    uint32_t mask = (1u << width) - 1, starts[512];
    for (int shift = 32; shift < 32 + bits; shift += width) {
        memset(starts, 0, (mask + 1) * sizeof *starts);
        for (int32_t i = 0; i < n; i++) starts[keys[i] >> shift & mask]++;
        for (uint32_t digit = 0, start = 0; digit <= mask; digit++) {
            uint32_t count = starts[digit];
            starts[digit] = start;
            start += count;
        }
        for (int32_t i = 0; i < n; i++) spare[starts[keys[i] >> shift & mask]++] = keys[i];
        uint64_t *sorted = spare;
        spare = keys;
        keys = sorted;
    }
    return keys;
}

/* Both arrays start with the same hits. Merges run from both ends, which halves the waiting. */
static void sort_into(hit *restrict from, hit *restrict to, int64_t n) {
    int64_t half = n / 2, left = 0, right = half, left_end = half - 1, right_end = n - 1;
    if (half > 1) sort_into(to, from, half);
    if (n - half > 1) sort_into(to + half, from + half, n - half);
    for (int64_t i = 0; i < half; i++) {
        int64_t front = beats(from[right], from[left]),
                back = beats(from[right_end], from[left_end]);
        to[i] = from[left + ((right - left) & -front)];
        to[n - 1 - i] = from[right_end + ((left_end - right_end) & -back)];
        right += front, left += !front;
        left_end -= back, right_end -= !back;
    }
    if (n % 2) to[half] = from[left <= left_end ? left : right];
}

void sort_hits(hit *hits, hit *spare, int64_t n) {
    if (n < 2) return;
    memcpy(spare, hits, (size_t)n * sizeof *hits);
    sort_into(spare, hits, n);
}

/* Moves the values above the pivot, or equal to it, to the front, and counts them. */
INLINE int64_t partition(double *values, int64_t n, double pivot, bool equal) {
    int64_t front = 0;
    for (int64_t i = 0; i < n; i++) {
        double value = values[i];
        values[i] = values[front];
        values[front] = value;
        front += equal ? value == pivot : value > pivot;
    }
    return front;
}

double kth_highest(double *values, int64_t n, int64_t k) {
    for (uint64_t random = 1;;) {
        double pivot = values[next_random(&random) * (uint64_t)n >> 31];
        int64_t above = partition(values, n, pivot, false);
        if (k <= above) {
            n = above;
            continue;
        }
        above += partition(values + above, n - above, pivot, true);
        if (k <= above) return pivot;
        values += above;
        n -= above;
        k -= above;
    }
}

/* Keeping a query's best hits, or those past a threshold. */
#include "search/collector.h"

/* Up to this many hits are kept in order, which is faster than a heap and needs no final sort. */
enum { FEW_HITS = 32 };
/* Keys are compared with the threshold this many at a time. */
enum { RUN = 512 };
/* simext_select takes this many at a time, which fit the cache. */
enum { SEGMENT_KEYS = 1 << 14 };

static void sift_down(hit *heap, int64_t n, int64_t place, hit one) {
    for (int64_t child; (child = 2 * place + 1) < n; place = child) {
        child += (child + 1 < n) & beats(heap[child], heap[MIN(child + 1, n - 1)]);
        if (!beats(one, heap[child])) break;
        heap[place] = heap[child];
    }
    heap[place] = one;
}

hit worst_hit(const collector *found) {
    return found->hits[found->k <= FEW_HITS ? found->k - 1 : 0];
}

void collect(collector *found, hit one) {
    if (found->k == 0) {
        found->hits[found->count++] = one;
        return;
    }
    if (found->k <= FEW_HITS) {
        hit *hits = found->hits;
        int64_t place = MIN(found->count, found->k - 1);
        found->count = place + 1;
        for (; place > 0 && beats(one, hits[place - 1]); place--) hits[place] = hits[place - 1];
        hits[place] = one;
        if (found->count == found->k) found->threshold = worst_hit(found);
        return;
    }
    if (found->count == found->k) {
        sift_down(found->hits, found->k, 0, one);
    } else {
        found->hits[found->count++] = one;
        if (found->count < found->k) return;
        for (int64_t i = found->k / 2 - 1; i >= 0; i--)
            sift_down(found->hits, found->k, i, found->hits[i]);
    }
    found->threshold = worst_hit(found);
}

double key_reached_by(int64_t wanted, const kernel_set *kernels, const double *keys, int32_t n,
                      double *spare) {
    if (wanted >= n) return -INFINITY;
    enum { LANES_A_HIT = 4 }; /* so that few of the wanted keys share a lane */
    int32_t lanes = (int32_t)MIN(ROUND_UP(LANES_A_HIT * wanted, DOUBLE_LANES), n);
    kernels->fold_highest(keys, n, lanes, spare);
    return kth_highest(spare, lanes, wanted);
}

void collect_keys(collector *found, const kernel_set *kernels, const double *keys, int32_t n,
                  int64_t first, int32_t *places, double *spare) {
    /* For a small k, some of the keys give nearly as good a start as all. */
    enum { SAMPLED = 4096, SAMPLED_A_HIT = 256 };
    int32_t n_sampled = (int32_t)MIN(n, SAMPLED + SAMPLED_A_HIT * found->k);
    double promising = found->count < found->k
                           ? key_reached_by(found->k + 1, kernels, keys, n_sampled, spare)
                           : -INFINITY;
    double floor = MAX(promising, found->threshold.key), ceiling = NAN;
    for (;;) {
        for (int32_t start = 0; start < n; start += RUN) {
            /* Past the threshold's own row, a tie with it loses. */
            double least = MAX(floor, found->threshold.key);
            if (least == found->threshold.key && found->threshold.row < first + start)
                least = nextafter(least, INFINITY);
            int32_t count =
                kernels->find_at_least(keys + start, MIN(RUN, n - start), least, places);
            for (int32_t i = 0; i < count; i++) {
                hit one = {keys[start + places[i]], first + start + places[i]};
                if (!(one.key >= ceiling) && is_wanted(found, one)) collect(found, one);
            }
        }
        if (found->threshold.key >= floor) return;
        ceiling = floor;
        floor = found->threshold.key;
    }
}

void write_best(collector *found, hit *spare, int64_t k, double sign, int64_t *rows,
                double *scores) {
    if (found->k > FEW_HITS) sort_hits(found->hits, spare, found->count);
    const hit *sorted = found->hits;
    for (int64_t i = 0; i < k; i++) {
        rows[i] = i < found->count ? sorted[i].row : -1;
        if (scores) scores[i] = sign * (i < found->count ? sorted[i].key : -INFINITY);
    }
}

simext_status simext_select(const double *values, int64_t n, int64_t k, int64_t *places) {
    if (!values || !places || n < 0 || k < 0) return SIMEXT_BAD_ARGUMENT;
    const kernel_set *kernels = choose_kernels();
    if (!kernels) return SIMEXT_BAD_ISA;
    arena memory = {0};
    int64_t kept = MIN(k, n), step = MIN(n, SEGMENT_KEYS);
    collector found = empty_collector(TAKE(&memory, hit, 2 * kept), kept);
    int32_t *passing = TAKE(&memory, int32_t, step);
    double *spare = TAKE(&memory, double, step);
    simext_status status = memory.failed ? SIMEXT_NO_MEMORY : SIMEXT_OK;
    for (int64_t first = 0; !status && kept && first < n; first += step) {
        collect_keys(&found, kernels, values + first, (int32_t)MIN(step, n - first), first, passing,
                     spare);
    }
    if (!status) write_best(&found, found.hits + kept, k, 1, places, NULL);
    arena_free(&memory);
    return status;
}

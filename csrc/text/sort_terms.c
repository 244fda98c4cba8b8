/* Sorts terms by their UTF-8, which is the order of Python's strings. */
#include "base/ordering.h"
#include "text/tokens.h"

static int compare(const void *first, const void *second) {
    const term_bytes *one = first, *other = second;
    int order = memcmp(one->start, other->start, (size_t)MIN(one->length, other->length));
    return order ? order : (one->length > other->length) - (one->length < other->length);
}

simext_status sort_terms(const term_bytes *terms, int32_t n, int32_t *places) {
    arena memory = {0};
    uint64_t *keys = TAKE(&memory, uint64_t, n), *spare = TAKE(&memory, uint64_t, n);
    term_bytes *group = TAKE(&memory, term_bytes, n);
    if (memory.failed) {
        arena_free(&memory);
        return SIMEXT_NO_MEMORY;
    }
    /* A radix sort by the first four bytes leaves only small groups to compare. */
    for (int32_t i = 0; i < n; i++) {
        uint64_t head = 0;
        for (int j = 0; j < 4; j++)
            head = head << 8 | (j < terms[i].length ? (uint8_t)terms[i].start[j] : 0);
        keys[i] = head << 32 | (uint32_t)i;
    }
    const uint64_t *sorted = sort_by_high_half(keys, spare, n, UINT32_MAX);
    for (int32_t begin = 0, size, place = -1; begin < n; begin += size) {
        for (size = 0; begin + size < n && sorted[begin + size] >> 32 == sorted[begin] >> 32;
             size++)
            group[size] = terms[(uint32_t)sorted[begin + size]];
        qsort(group, (size_t)size, sizeof *group, compare);
        for (int32_t i = 0; i < size; i++) {
            place += group[i].length && (!i || compare(group + i - 1, group + i));
            places[group[i].number] = place;
        }
    }
    arena_free(&memory);
    return SIMEXT_OK;
}

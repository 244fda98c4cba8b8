/* Finds exact copies with a hash table, comparing rows of equal hash in full; and keeps the first
 * of each close pair. */
#include "text/copies.h"

enum { LOOK_AHEAD = 16 }; /* rows between asking for a cell and reading it */

static uint64_t row_hash(const int32_t *indices, const double *values, int64_t n) {
    uint64_t hash = 0;
    for (int64_t j = 0; j < n; j++) {
        uint64_t bits;
        memcpy(&bits, values + j, sizeof bits);
        hash = ((hash ^ hash >> 29) + (bits ^ (uint32_t)indices[j])) * 0x9e3779b97f4a7c15u;
    }
    return hash;
}

simext_status first_copies(const int64_t *indptr, const int32_t *indices, const double *values,
                           int64_t n_rows, const volatile int32_t *cancel, int64_t *firsts) {
    int bits = 1;
    while (((int64_t)1 << bits) < 2 * n_rows) bits++;
    uint64_t mask = ((uint64_t)1 << bits) - 1;
    arena memory = {0};
    uint64_t *hashes = TAKE(&memory, uint64_t, n_rows);
    int64_t *cells = TAKE_ZEROS(&memory, int64_t, (int64_t)1 << bits); /* a row + 1, or 0 */
    for (int64_t i = 0; !memory.failed && i < n_rows && !is_raised(cancel); i++)
        hashes[i] = row_hash(indices + indptr[i], values + indptr[i], indptr[i + 1] - indptr[i]);
    for (int64_t i = 0; !memory.failed && i < n_rows && !is_raised(cancel); i++) {
        PREFETCH(cells + (hashes[MIN(i + LOOK_AHEAD, n_rows - 1)] >> (64 - bits)));
        int64_t start = indptr[i], n = indptr[i + 1] - start;
        firsts[i] = i;
        for (uint64_t place = hashes[i] >> (64 - bits); n; place = (place + 1) & mask) {
            if (!cells[place]) {
                cells[place] = i + 1;
                break;
            }
            int64_t row = cells[place] - 1;
            if (hashes[row] == hashes[i] && indptr[row + 1] - indptr[row] == n &&
                !memcmp(indices + indptr[row], indices + start, (size_t)n * sizeof *indices) &&
                !memcmp(values + indptr[row], values + start, (size_t)n * sizeof *values)) {
                firsts[i] = row;
                break;
            }
        }
    }
    bool failed = memory.failed;
    arena_free(&memory);
    return failed ? SIMEXT_NO_MEMORY : is_raised(cancel) ? SIMEXT_CANCELLED : SIMEXT_OK;
}

void keep_firsts(const int64_t *rows, const int64_t *columns, int64_t n_pairs, bool symmetric,
                 uint8_t *keep) {
    /* In either order, a row's fate is settled before it is met as the earlier of a pair. */
    for (int64_t i = 0; i < n_pairs; i++) {
        if ((symmetric || rows[i] > columns[i]) && keep[MIN(rows[i], columns[i])])
            keep[MAX(rows[i], columns[i])] = 0;
    }
}

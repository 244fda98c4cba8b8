/* The distinct tokens of a corpus, in a hash table with open addressing. */
#include "text/tokens.h"

static bool grow_cells(dictionary *known) {
    int bits = known->cells ? known->bits + (known->bits < 16 ? 3 : 1) : 7;
    int64_t size = (int64_t)1 << bits;
    if (bits > 31 || !RESIZE(known->starts, size / 2 + 1) || !RESIZE(known->cells, size))
        return false;
    memset(known->cells, 0, (size_t)size * sizeof *known->cells);
    known->bits = bits;
    known->starts[0] = 0;
    for (int32_t id = 0; id < known->count; id++) {
        const char *token = known->bytes + known->starts[id];
        uint32_t length = (uint32_t)(known->starts[id + 1] - known->starts[id] - 1);
        *dictionary_cell(known, token, length) =
            (token_cell){token_word(token, length), length, id};
    }
    return true;
}

int32_t dictionary_insert(dictionary *known, const char *token, uint32_t length) {
    if (known->count >= ((int64_t)1 << known->bits) / 2 && !grow_cells(known)) return -1;
    int64_t start = known->starts[known->count], end = start + length + 1;
    if (end + TOKEN_PADDING > known->capacity) {
        if (!RESIZE(known->bytes, 2 * end + TOKEN_PADDING)) return -1;
        known->capacity = 2 * end + TOKEN_PADDING;
    }
    *dictionary_cell(known, token, length) =
        (token_cell){token_word(token, length), length, known->count};
    memcpy(known->bytes + start, token, length);
    memset(known->bytes + end - 1, 0, TOKEN_PADDING);
    known->starts[known->count + 1] = end;
    return known->count++;
}

simext_status dictionary_merge(dictionary *known, const dictionary *other, int32_t *ids) {
    const int64_t *starts = other->starts;
    for (int32_t id = 0; id < other->count; id++) {
        int32_t later = MIN(id + 12, other->count - 1);
        uint64_t hash = token_hash(other->bytes + starts[later],
                                   (uint32_t)(starts[later + 1] - starts[later] - 1));
        if (known->cells) PREFETCH(known->cells + (hash >> (64 - known->bits)));
        ids[id] = dictionary_add(known, other->bytes + starts[id],
                                 (uint32_t)(starts[id + 1] - starts[id] - 1));
        if (ids[id] < 0) return SIMEXT_NO_MEMORY;
    }
    return SIMEXT_OK;
}

void dictionary_free(dictionary *known) {
    free(known->cells);
    free(known->bytes);
    free(known->starts);
    *known = (dictionary){0};
}

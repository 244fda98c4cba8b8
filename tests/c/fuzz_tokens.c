/* libFuzzer: any bytes, valid UTF-8 or not, are cut without a memory error or a lost count. */
#include "text/tokens.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static uint8_t classes[0x1000];
    if (size < 4) return 0;
    for (size_t i = 0; i < sizeof classes; i++) classes[i] = (uint8_t)((i * 7 + data[2]) % 6);
    classes[0] = CHAR_SPACE;
    cut_rules rules = {(cut_kind)(data[0] % 4), classes,     sizeof classes, 1 + data[1] % 4,
                       1 + data[1] / 4 % 6,     data[0] & 4, data[0] & 8};
    int64_t offsets[] = {4, 4 + data[3] % ((int64_t)size - 3), (int64_t)size}, indptr[3];
    token_counts counts = {0};
    dictionary merged = {0};
    if (count_tokens(&rules, (const char *)data, offsets, 2, NULL, &counts)) abort();

    size_t n = (size_t)counts.n_stored;
    int32_t *ids = malloc((size_t)counts.tokens.count * sizeof *ids + 1),
            *indices = malloc(n * sizeof *indices + 1);
    double *values = malloc(n * sizeof *values + 1), lost = 0;
    if (dictionary_merge(&merged, &counts.tokens, ids) || merged.count != counts.tokens.count)
        abort();
    if (count_terms(&counts, 2, ids, merged.count, indptr, indices, values)) abort();
    for (size_t i = 0; i < n; i++) lost += counts.counts[i];
    for (int64_t i = 0; i < indptr[2]; i++) lost -= values[i];
    /* Python splits the tokens at NULs. */
    for (int32_t id = 0; id < merged.count; id++) {
        if ((int64_t)strlen(merged.bytes + merged.starts[id]) !=
            merged.starts[id + 1] - merged.starts[id] - 1)
            abort();
    }
    if (lost != 0) abort();
    free(ids), free(indices), free(values);
    token_counts_free(&counts);
    dictionary_free(&merged);
    return 0;
}

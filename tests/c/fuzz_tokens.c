/* libFuzzer: any bytes, valid UTF-8 or not, are cut without a memory error or a lost count. */
#include "text/grams.h"

/* Every n-gram gets one number, and is found under it. */
static void check_grams(const token_rows *rows, const int32_t *words, int32_t n_words,
                        int32_t shortest, int32_t longest) {
    arena memory = {0};
    int64_t length = rows->indptr[rows->n_rows] + rows->n_rows, n_sizes = longest - shortest + 1;
    int64_t *starts = TAKE_ZEROS(&memory, int64_t, n_words + 1);
    int32_t *sequence = TAKE(&memory, int32_t, length),
            *numbers = TAKE_ZEROS(&memory, int32_t, length *n_sizes);
    list_words(rows, words, sequence, starts + 1);
    for (int32_t word = 0; word < n_words; word++) starts[word + 1] += starts[word];
    gram_job job = {sequence, length, starts, n_words, shortest, longest, true, numbers};
    gram_list grams = {.spelt = true};
    if (number_grams(&job, 0, n_words, NULL, &grams)) abort();
    for (int64_t place = 0; place < length; place++) {
        for (int32_t size = 1; size <= longest && sequence[place + size - 1] != NO_WORD; size++) {
            if (size >= shortest &&
                memcmp(grams.words + numbers[place * n_sizes + size - shortest] * longest,
                       sequence + place, (size_t)size * sizeof *sequence))
                abort();
        }
    }
    gram_table table = {grams.words, grams.count, longest};
    int32_t *places = TAKE(&memory, int32_t, grams.count);
    find_grams(&table, &table, words, places);
    for (int32_t i = 0; i < grams.count; i++) {
        if (places[i] != i) abort();
    }
    free(grams.words);
    arena_free(&memory);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static uint8_t classes[0x1000];
    if (size < 4) return 0;
    for (size_t i = 0; i < sizeof classes; i++) classes[i] = (uint8_t)((i * 5 + data[2]) % 8);
    classes[0] = CHAR_SPACE;
    cut_rules rules = {(cut_kind)(data[0] % 4), classes,     sizeof classes, 1 + data[1] % 4,
                       1 + data[1] / 4 % 6,     data[0] & 4, data[0] & 8,    data[0] & 16};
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
    token_rows rows = {2, counts.indptr, counts.ids, counts.counts};
    if (count_terms(&rows, ids, merged.count, indptr, indices, values)) abort();
    for (size_t i = 0; i < n; i++) lost += counts.counts[i];
    for (int64_t i = 0; i < indptr[2]; i++) lost -= values[i];
    /* Python splits the tokens at NULs. */
    for (int32_t id = 0; id < merged.count; id++) {
        if ((int64_t)strlen(merged.bytes + merged.starts[id]) !=
            merged.starts[id + 1] - merged.starts[id] - 1)
            abort();
    }
    if (lost != 0) abort();
    check_grams(&rows, ids, merged.count, rules.shortest, rules.shortest + rules.longest);
    free(ids), free(indices), free(values);
    token_counts_free(&counts);
    dictionary_free(&merged);
    return 0;
}

/* Numbers word n-grams by sorting their places, and looks one sorted table up in another. */
#include "text/grams.h"
#include "base/ordering.h"

enum {
    FEW_KEYS = 40,   /* below this, insertion beats clearing a radix sort's counters */
    LOOK_AHEAD = 16, /* keys between asking for memory and reading it */
    SCAN_STEP = 2048 /* places picked out at a time, which fit the first cache */
};

void list_words(const token_rows *tokens, const int32_t *words, int32_t *sequence,
                int64_t *totals) {
    for (int64_t i = 0; i < tokens->n_rows; i++) {
        int64_t place = tokens->indptr[i] + i;
        for (int64_t j = tokens->indptr[i]; j < tokens->indptr[i + 1]; j++) {
            sequence[place] = words[tokens->ids[j]];
            place += sequence[place] != NO_WORD;
        }
        while (place <= tokens->indptr[i + 1] + i) sequence[place++] = NO_WORD;
    }
    for (int64_t j = 0; j < tokens->indptr[tokens->n_rows]; j++) totals[tokens->ids[j]]++;
}

/* ---- Numbering ---- */

typedef struct {
    const gram_job *job;
    const volatile int32_t *cancel;
    gram_list *out;
    uint64_t *spare;
    int32_t path[LONGEST_GRAM]; /* the words that the places in hand start with */
    simext_status status;
} numberer;

/* A key is a place, under the word that is `depth` after it. NO_WORD sorts first. */
INLINE uint64_t key_at(const gram_job *job, uint32_t place, int32_t depth) {
    return (uint64_t)(job->sequence[(int64_t)place + depth] + 1) << 32 | place;
}

INLINE int32_t *number_at(const gram_job *job, uint64_t key, int32_t size) {
    return job->numbers + (int64_t)(uint32_t)key * (job->longest - job->shortest + 1) +
           MAX(size - job->shortest, 0);
}

static void sort_keys(numberer *work, uint64_t *keys, int32_t n) {
    if (n >= FEW_KEYS) {
        if (sort_by_high_half(keys, work->spare, n, (uint32_t)work->job->n_words) != keys)
            memcpy(keys, work->spare, (size_t)n * sizeof *keys);
        return;
    }
    for (int32_t i = 1, j; i < n; i++) {
        uint64_t key = keys[i];
        for (j = i; j && keys[j - 1] > key; j--) keys[j] = keys[j - 1];
        keys[j] = key;
    }
}

/* The path's first `size` words are the next n-gram, and it starts at these places. */
INLINE void add_gram(numberer *work, const uint64_t *keys, int32_t n, int32_t size) {
    gram_list *out = work->out;
    int32_t width = work->job->longest;
    if (out->count == INT32_MAX) {
        work->status = SIMEXT_TOO_WIDE;
        return;
    }
    if (out->spelt) {
        if (out->count == out->capacity) {
            if (!RESIZE(out->words, (2 * out->capacity + 256) * width)) {
                work->status = SIMEXT_NO_MEMORY;
                return;
            }
            out->capacity = 2 * out->capacity + 256;
        }
        for (int32_t i = 0; i < width; i++)
            out->words[out->count * width + i] = i < size ? work->path[i] : NO_WORD;
    }
    for (int32_t i = 0; i < n; i++) *number_at(work->job, keys[i], size) = (int32_t)out->count;
    out->count++;
}

/* Of places whose texts end after `size` words, those where the text also starts. */
static void add_short_texts(numberer *work, uint64_t *keys, int32_t n, int32_t size) {
    int32_t kept = 0;
    for (int32_t i = 0; i < n; i++) {
        uint32_t place = (uint32_t)keys[i];
        if (!place || work->job->sequence[place - 1] == NO_WORD) keys[kept++] = keys[i];
    }
    if (kept) add_gram(work, keys, kept, size);
}

/* Numbers all that goes on from places that share `depth` words. The keys hold the next word, and
 * LOOK_AHEAD more keys are readable. */
static void split(numberer *work, uint64_t *keys, int32_t n, int32_t depth) {
    const gram_job *job = work->job;
    sort_keys(work, keys, n);
    for (int32_t begin = 0, end = 0; begin < n && !work->status; begin = end) {
        uint64_t word = keys[begin] >> 32;
        for (; end < n && keys[end] >> 32 == word; end++) {
            PREFETCH(job->sequence + (uint32_t)keys[end + LOOK_AHEAD]);
            PREFETCH(number_at(job, keys[end + LOOK_AHEAD], 0));
        }
        if (!word) {
            if (job->keep_short && depth < job->shortest) add_short_texts(work, keys, end, depth);
            continue;
        }
        work->path[depth] = (int32_t)word - 1;
        if (depth + 1 >= job->shortest) add_gram(work, keys + begin, end - begin, depth + 1);
        if (depth + 1 == job->longest) continue;
        for (int32_t i = begin; i < end; i++) keys[i] = key_at(job, (uint32_t)keys[i], depth + 1);
        split(work, keys + begin, end - begin, depth + 1);
        if (is_raised(work->cancel)) work->status = SIMEXT_CANCELLED;
    }
}

/* A counting sort of the places that hold the range's words. `next` is by word from `begin`. */
static void sort_by_first_word(numberer *work, int32_t begin, int32_t end, int64_t *next,
                               uint64_t *keys) {
    const gram_job *job = work->job;
    uint32_t places[SCAN_STEP];
    for (int32_t word = begin; word < end; word++)
        next[word - begin] = job->starts[word] - job->starts[begin];
    for (int64_t start = 0; start < job->length && !work->status; start += SCAN_STEP) {
        int32_t n = 0;
        for (int64_t place = start; place < MIN(start + SCAN_STEP, job->length); place++) {
            places[n] = (uint32_t)place;
            n += (uint32_t)(job->sequence[place] - begin) < (uint32_t)(end - begin);
        }
        for (int32_t i = 0; i < n; i++)
            keys[next[job->sequence[places[i]] - begin]++] = key_at(job, places[i], 1);
        if (is_raised(work->cancel)) work->status = SIMEXT_CANCELLED;
    }
}

simext_status number_grams(const gram_job *job, int32_t begin, int32_t end,
                           const volatile int32_t *cancel, gram_list *out) {
    const int64_t *starts = job->starts;
    int64_t n_keys = starts[end] - starts[begin], most = 0;
    for (int32_t word = begin; word < end; word++)
        most = MAX(most, starts[word + 1] - starts[word]);
    if (job->length > UINT32_MAX || most > INT32_MAX - LOOK_AHEAD || job->longest < 2 ||
        job->longest > LONGEST_GRAM)
        return SIMEXT_BAD_ARGUMENT;
    arena memory = {.huge = n_keys > 1 << 17};
    numberer work = {job, cancel, out, .spare = TAKE(&memory, uint64_t, most)};
    uint64_t *keys = TAKE(&memory, uint64_t, n_keys + LOOK_AHEAD);
    int64_t *next = TAKE(&memory, int64_t, end - begin);
    if (memory.failed) work.status = SIMEXT_NO_MEMORY;
    else {
        memset(keys + n_keys, 0, LOOK_AHEAD * sizeof *keys);
        sort_by_first_word(&work, begin, end, next, keys);
    }
    for (int32_t word = begin; word < end && !work.status; word++) {
        int32_t n = (int32_t)(starts[word + 1] - starts[word]);
        work.path[0] = word;
        if (n && job->shortest == 1) add_gram(&work, keys, n, 1);
        split(&work, keys, n, 1);
        keys += n;
        if (is_raised(cancel)) work.status = SIMEXT_CANCELLED;
    }
    arena_free(&memory);
    return work.status;
}

/* ---- Looking up ---- */

/* Below zero if the table's i-th n-gram comes before this one, and zero if they are the same. */
INLINE int compare(const gram_table *table, int64_t i, const int32_t *gram) {
    const int32_t *row = table->words + i * table->width;
    for (int32_t j = 0; j < table->width; j++) {
        if (row[j] != gram[j]) return row[j] < gram[j] ? -1 : 1;
    }
    return 0;
}

void find_grams(const gram_table *known, const gram_table *wanted, const int32_t *words,
                int32_t *places) {
    int32_t gram[LONGEST_GRAM];
    for (int64_t i = 0, low = 0; i < wanted->count; i++) {
        const int32_t *row = wanted->words + i * wanted->width;
        bool possible = true;
        for (int32_t j = 0; j < MAX(known->width, wanted->width); j++) {
            bool has_word = j < wanted->width && row[j] != NO_WORD;
            gram[j] = has_word ? words[row[j]] : NO_WORD;
            possible &= !has_word || (j < known->width && gram[j] != NO_WORD);
        }
        places[i] = -1;
        if (!possible) continue;
        /* Gallops on from the last find, so a few queries and a whole corpus are both quick. */
        int64_t high = low;
        for (int64_t step = 1; high < known->count && compare(known, high, gram) < 0; step *= 2) {
            low = high + 1;
            high = MIN(high + step, known->count);
        }
        while (low < high) {
            int64_t middle = low + (high - low) / 2;
            if (compare(known, middle, gram) < 0) low = middle + 1;
            else high = middle;
        }
        if (low < known->count && !compare(known, low, gram)) places[i] = (int32_t)low;
    }
}

/* Cuts texts into words or character n-grams, and counts them. */
#include "rows/csr.h"
#include "text/tokens.h"

typedef struct {
    const cut_rules *rules;
    const volatile int32_t *cancel;
    token_counts *out;
    int64_t row_start;
    int64_t *places, n_places; /* by token: where in `out` it was last counted */
    char *text;                /* the text in hand, rewritten */
    uint8_t *classes;          /* of each of its bytes */
    uint32_t *edges;
    bool has_spoilers;
    simext_status status;
} cutter;

static bool make_room(cutter *work) {
    token_counts *out = work->out;
    if (out->n_stored == out->capacity) {
        int64_t capacity = 2 * out->capacity + 256;
        if (!RESIZE(out->ids, capacity) || !RESIZE(out->counts, capacity)) return false;
        out->capacity = capacity;
    }
    if (out->tokens.count > work->n_places) {
        int64_t size = 2 * work->n_places + 256;
        if (!RESIZE(work->places, size)) return false;
        while (work->n_places < size) work->places[work->n_places++] = -1;
    }
    return true;
}

INLINE void emit(cutter *work, uint32_t begin, uint32_t end) {
    token_counts *out = work->out;
    int32_t id = dictionary_add(&out->tokens, work->text + begin, end - begin);
    if (id < 0 || ((id >= work->n_places || out->n_stored == out->capacity) && !make_room(work))) {
        work->status = SIMEXT_NO_MEMORY;
        return;
    }
    /* Without a branch, since a token is about as likely to be new in its text as not. */
    int64_t next = out->n_stored, last = work->places[id];
    bool is_new = (last < work->row_start) | work->rules->in_sequence;
    int64_t place = work->places[id] = last + ((next - last) & -(int64_t)is_new);
    out->ids[next] = id;
    out->counts[next] = 0;
    out->counts[place]++;
    out->n_stored = next + is_new;
}

INLINE bool goes_on(cutter *work) {
    if (is_raised(work->cancel)) work->status = SIMEXT_CANCELLED;
    return work->status == SIMEXT_OK;
}

INLINE bool continues_char(char byte) { return (byte & 0xc0) == 0x80; }

INLINE uint32_t next_char(const char *text, uint32_t i, uint32_t end) {
    do i++;
    while (i < end && continues_char(text[i]));
    return i;
}

/* Copies and classes a text. Returns whether it is all ASCII. */
static bool load_text(cutter *work, const char *source, uint32_t n) {
    const cut_rules *rules = work->rules;
    const uint8_t *restrict bytes = (const uint8_t *)source, *restrict table = rules->classes;
    uint8_t *restrict text = (uint8_t *)work->text, *restrict classes = work->classes, any = 0;
    const uint8_t shift = rules->lowercase ? 'a' - 'A' : 0;
    for (uint32_t i = 0; i < n; i++) {
        text[i] = (uint8_t)(bytes[i] + ((uint8_t)(bytes[i] - 'A') < 26 ? shift : 0));
        any |= bytes[i];
    }
    memset(text + n, 0, TOKEN_PADDING + 2);
    UNROLL
    for (uint32_t i = 0; i < n; i++) classes[i] = table[bytes[i] & 127];
    classes[n] = CHAR_OTHER;
    for (uint32_t i = 0; any > 127 && i < n; i++) {
        if (bytes[i] < 128) continue;
        uint32_t end = next_char(source, i, n), point = bytes[i] & (0x7fu >> MIN(end - i, 7));
        for (uint32_t j = i + 1; j < end; j++) point = point << 6 | (bytes[j] & 0x3f);
        memset(classes + i, point < (uint32_t)rules->n_classes ? table[point] : CHAR_OTHER,
               end - i);
        i = end - 1;
    }
    return any < 128;
}

/* ---- Words ---- */

static void emit_pairs(cutter *work, uint32_t begin, uint32_t end) {
    uint32_t middle = next_char(work->text, begin, end);
    if (middle == end) emit(work, begin, end);
    while (middle < end && goes_on(work)) {
        uint32_t last = next_char(work->text, middle, end);
        emit(work, begin, last);
        begin = middle;
        middle = last;
    }
}

static void emit_by_script(cutter *work, uint32_t begin, uint32_t end) {
    for (uint32_t i = begin; begin < end; begin = i) {
        /* An even class within a word is a sign that ends it, as in "c++". */
        while (i < end && (work->classes[i] == work->classes[begin] || !(work->classes[i] & 1)))
            i++;
        if (work->classes[begin] == CHAR_UNSPACED) emit_pairs(work, begin, i);
        else emit(work, begin, i);
    }
}

/* How many of the signs after a word belong to it: "++" after a letter, or "#" or "+" after a lone
 * letter and before no other word. */
INLINE uint32_t count_signs(const cutter *work, uint32_t end) {
    const char *text = work->text;
    if ((text[end] != '+' && text[end] != '#') || (uint8_t)((text[end - 1] | 32) - 'a') >= 26)
        return 0;
    if (text[end] == '+' && text[end + 1] == '+') return 2;
    return (end == 1 || work->classes[end - 2] != CHAR_WORD) && work->classes[end + 1] != CHAR_WORD;
}

static void cut_words(cutter *work, uint32_t n, bool ascii) {
    uint8_t *classes = work->classes;
    for (uint32_t i = 1; work->has_spoilers && i < n; i++) {
        if ((classes[i] == CHAR_JOINER) & classes[i - 1] & classes[i + 1] & 1)
            classes[i] = CHAR_SPOILER;
    }
    uint32_t *restrict edges = work->edges, n_edges = 0, inside = 0;
    UNROLL
    for (uint32_t i = 0; i <= n; i++) {
        edges[n_edges] = i;
        n_edges += inside ^ (classes[i] & 1);
        inside = classes[i] & 1;
    }
    for (uint32_t i = 0; i < n_edges && goes_on(work); i += 2) {
        if (work->has_spoilers && memchr(classes + edges[i], CHAR_SPOILER, edges[i + 1] - edges[i]))
            continue;
        uint32_t end = edges[i + 1] + (work->rules->signs ? count_signs(work, edges[i + 1]) : 0);
        if (ascii) emit(work, edges[i], end);
        else emit_by_script(work, edges[i], end);
    }
}

static void cut_given(cutter *work, uint32_t n) {
    for (uint32_t begin = 0, end; begin < n && goes_on(work); begin = end + 1) {
        end = begin + (uint32_t)strlen(work->text + begin);
        if (end > begin) emit(work, begin, end);
    }
}

/* ---- Character n-grams ---- */

/* Of n characters that start at edges[0], edges[1], ... */
static void emit_grams(cutter *work, const uint32_t *edges, uint32_t n) {
    for (uint32_t size = (uint32_t)work->rules->shortest;
         size <= MIN((uint32_t)work->rules->longest, n); size++) {
        for (uint32_t i = 0; i + size <= n && goes_on(work); i++)
            emit(work, edges[i], edges[i + size]);
    }
}

static uint32_t list_chars(cutter *work, uint32_t begin, uint32_t end) {
    uint32_t n = 0;
    for (uint32_t i = begin; i < end; i++) {
        work->edges[n] = i;
        n += !continues_char(work->text[i]);
    }
    work->edges[n] = end;
    return n;
}

/* As scikit-learn does, a lone space of any kind is kept as it is. */
static void cut_chars(cutter *work, uint32_t n) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < n; i++) {
        bool space = work->classes[i] == CHAR_SPACE,
             second = space && i && work->classes[i - 1] == CHAR_SPACE;
        if (second) work->text[kept - 1] = ' ';
        else work->text[kept++] = work->text[i] ? work->text[i] : ' ';
    }
    emit_grams(work, work->edges, list_chars(work, 0, kept));
}

static void cut_word_chars(cutter *work, uint32_t n) {
    /* One byte back, so that a first word has room for its space. */
    work->text--;
    for (uint32_t begin = 0, end = 0; begin < n; begin = ++end) {
        while (end < n && work->classes[end] != CHAR_SPACE) end++;
        if (end == begin) continue;
        work->text[begin] = work->text[end + 1] = ' ';
        uint32_t n_chars = list_chars(work, begin, end + 2);
        if (n_chars < (uint32_t)work->rules->shortest) emit(work, begin, end + 2);
        emit_grams(work, work->edges, n_chars);
    }
    work->text++;
}

simext_status count_tokens(const cut_rules *rules, const char *texts, const int64_t *offsets,
                           int64_t n_texts, const volatile int32_t *cancel, token_counts *out) {
    int64_t longest = 0;
    for (int64_t i = 0; i < n_texts; i++) longest = MAX(longest, offsets[i + 1] - offsets[i]);
    if (longest > MAX_TEXT_BYTES || rules->shortest < 1) return SIMEXT_BAD_ARGUMENT;
    arena memory = {0};
    cutter work = {rules, cancel, out,
                   .has_spoilers = memchr(rules->classes, CHAR_SPOILER, 128) != NULL};
    char *text = TAKE(&memory, char, longest + TOKEN_PADDING + 3);
    work.classes = TAKE(&memory, uint8_t, longest + 1);
    work.edges = TAKE(&memory, uint32_t, longest + 3);
    if (memory.failed || !RESIZE(out->indptr, n_texts + 1)) work.status = SIMEXT_NO_MEMORY;
    else out->indptr[0] = 0;
    for (int64_t i = 0; i < n_texts && goes_on(&work); i++) {
        uint32_t n = (uint32_t)(offsets[i + 1] - offsets[i]);
        work.text = text + 1;
        bool ascii = load_text(&work, texts + offsets[i], n);
        switch (rules->kind) {
        case CUT_WORDS: cut_words(&work, n, ascii); break;
        case CUT_GIVEN: cut_given(&work, n); break;
        case CUT_CHARS: cut_chars(&work, n); break;
        case CUT_WORD_CHARS: cut_word_chars(&work, n); break;
        }
        work.row_start = out->indptr[i + 1] = out->n_stored;
    }
    free(work.places);
    arena_free(&memory);
    return work.status;
}

void token_counts_free(token_counts *counts) {
    dictionary_free(&counts->tokens);
    free(counts->indptr);
    free(counts->ids);
    free(counts->counts);
    *counts = (token_counts){0};
}

simext_status count_terms(const token_rows *tokens, const int32_t *columns, int64_t n_columns,
                          int64_t *indptr, int32_t *indices, double *values) {
    arena memory = {0};
    int64_t n_texts = tokens->n_rows, *starts = TAKE(&memory, int64_t, n_texts + 1), n = 0;
    int32_t *kept_columns = TAKE(&memory, int32_t, tokens->indptr[n_texts]), length = 0;
    double *kept_counts = TAKE(&memory, double, tokens->indptr[n_texts]);
    simext_status status = memory.failed ? SIMEXT_NO_MEMORY : SIMEXT_OK;
    for (int64_t i = 0, j = 0; !status && i <= n_texts; starts[i++] = n) {
        for (; j < tokens->indptr[i]; j++) {
            int32_t id = tokens->ids[j];
            kept_counts[n] = tokens->counts ? tokens->counts[j] : 1;
            kept_columns[n] = columns && id >= 0 ? columns[id] : id;
            n += kept_columns[n] >= 0;
        }
    }
    simext_csr kept = {n_texts,      n_columns,    n,
                       starts,       kept_columns, kept_counts,
                       SIMEXT_INT64, SIMEXT_INT32, SIMEXT_FLOAT64};
    csr_reader reader;
    if (!status) status = csr_open(&reader, &kept, 0, n_texts, &memory);
    indptr[0] = 0;
    for (int64_t i = 0; !status && i < n_texts; i++) {
        status = csr_read_row(&reader, i, indices + indptr[i], values + indptr[i], &length);
        indptr[i + 1] = indptr[i] + length;
    }
    arena_free(&memory);
    return status;
}

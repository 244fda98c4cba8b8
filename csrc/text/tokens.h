/* Cutting and counting tokens. It knows no language: the caller folds the text and says which
 * class each character has. Part of the Python module only, not of libsimext. */
#ifndef SIMEXT_TOKENS_H
#define SIMEXT_TOKENS_H

#include "base/platform.h"

/* ---- Distinct tokens, numbered in order of arrival ---- */

typedef struct {
    uint64_t head;   /* the first 8 bytes, which for most tokens is all of them */
    uint32_t length; /* 0 in a free cell */
    int32_t id;
} token_cell;

/* Zero is an empty dictionary. */
typedef struct {
    token_cell *cells;
    int bits;
    int32_t count;
    char *bytes;     /* the tokens, each followed by a NUL */
    int64_t *starts; /* count + 1 */
    int64_t capacity;
} dictionary;

/* Tokens are read 8 bytes at a time, so that many must be readable past the end. */
enum { TOKEN_PADDING = 8 };

INLINE uint64_t token_word(const char *token, uint32_t left) {
    static const unsigned char masks[16] = {255, 255, 255, 255, 255, 255, 255, 255};
    uint64_t word, mask;
    memcpy(&word, token, 8);
    memcpy(&mask, masks + 8 - MIN(left, 8), 8);
    return word & mask;
}

INLINE uint64_t token_hash(const char *token, uint32_t length) {
    uint64_t hash = token_word(token, length) * 0x9e3779b97f4a7c15u;
    for (uint32_t i = 8; i < length; i += 8)
        hash = ((hash ^ hash >> 29) + token_word(token + i, length - i)) * 0x9e3779b97f4a7c15u;
    return hash;
}

/* The token's cell, or the free one where it belongs. */
INLINE token_cell *dictionary_cell(const dictionary *known, const char *token, uint32_t length) {
    uint64_t head = token_word(token, length), mask = ((uint64_t)1 << known->bits) - 1;
    for (uint64_t place = token_hash(token, length) >> (64 - known->bits);;
         place = (place + 1) & mask) {
        token_cell *cell = &known->cells[place];
        if ((cell->head == head) & (cell->length == length)) {
            if (length <= 8 || !memcmp(known->bytes + known->starts[cell->id], token, length))
                return cell;
        } else if (cell->length == 0) {
            return cell;
        }
    }
}

int32_t dictionary_insert(dictionary *known, const char *token, uint32_t length);

/* The number of a token of at least one byte, new if need be; -1 if memory runs out. */
INLINE int32_t dictionary_add(dictionary *known, const char *token, uint32_t length) {
    const token_cell *cell = known->cells ? dictionary_cell(known, token, length) : NULL;
    return cell && cell->length ? cell->id : dictionary_insert(known, token, length);
}

/* Adds all of another dictionary's tokens, and writes their numbers here. */
simext_status dictionary_merge(dictionary *known, const dictionary *other, int32_t *ids);
void dictionary_free(dictionary *known);

/* ---- Sorting ---- */

typedef struct {
    const char *start;
    int64_t length;
    int32_t number; /* its place in the list to be sorted */
} term_bytes;

/* Each term's place among the distinct ones in order, or -1 if it is empty. */
simext_status sort_terms(const term_bytes *terms, int32_t n, int32_t *places);

/* ---- Cutting ---- */

typedef enum {
    CHAR_OTHER = 0,
    CHAR_SPACE = 2,
    CHAR_JOINER = 4,   /* between two word characters, it acts as a spoiler */
    CHAR_WORD = 1,     /* the odd classes make up words */
    CHAR_SPOILER = 3,  /* a word that has one is dropped */
    CHAR_UNSPACED = 5, /* of a script without spaces, cut into overlapping pairs */
    CHAR_EMOJI = 7     /* a run of these is a word of its own */
} char_class;

typedef enum {
    CUT_WORDS,
    CUT_GIVEN,     /* tokens that NULs separate */
    CUT_CHARS,     /* n-grams of characters, with each run of spaces as one */
    CUT_WORD_CHARS /* the same within each run of non-spaces, padded with a space each side */
} cut_kind;

typedef struct {
    cut_kind kind;
    const uint8_t *classes; /* by code point, at least 128; later ones are CHAR_OTHER */
    int32_t n_classes;
    int32_t shortest, longest; /* of a character n-gram */
    bool lowercase;            /* ASCII letters only */
    bool in_sequence;          /* list every occurrence, in place of counting */
    bool signs;                /* "c++", "c#" and "a+" are words */
} cut_rules;

/* Each text's tokens as a CSR row, in order of first occurrence. Zero is empty. */
typedef struct {
    dictionary tokens;
    int64_t *indptr;
    int32_t *ids, *counts;
    int64_t n_stored, capacity;
} token_counts;

enum { MAX_TEXT_BYTES = 1 << 30 };

/* Text i is the UTF-8 from offsets[i] to offsets[i + 1]. Free `out` whatever the status. */
simext_status count_tokens(const cut_rules *rules, const char *texts, const int64_t *offsets,
                           int64_t n_texts, const volatile int32_t *cancel, token_counts *out);
void token_counts_free(token_counts *counts);

/* Texts as CSR rows of tokens, from indptr[0] = 0. */
typedef struct {
    int64_t n_rows;
    const int64_t *indptr;
    const int32_t *ids;    /* a negative one is no token */
    const int32_t *counts; /* NULL if all are 1 */
} token_rows;

/* The counts with token t in column columns[t], or dropped where that is -1: sorted, and with
 * tokens of one column added up. NULL is column t. The outputs are as long as the input's arrays.
 */
simext_status count_terms(const token_rows *tokens, const int32_t *columns, int64_t n_columns,
                          int64_t *indptr, int32_t *indices, double *values);

#endif

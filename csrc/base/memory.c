/* Allocation. */
#ifdef __linux__
#define _DEFAULT_SOURCE
#include <sys/mman.h>
#endif

#include "base/platform.h"

enum { LINE = 64, HUGE_PAGE = 2 << 20 };

static bool fits(int64_t count, size_t size) {
    return count >= 0 && (uint64_t)count < SIZE_MAX / 2 / size;
}

/* A new block with `bytes` usable from a multiple of `alignment`. */
static char *add_block(arena *memory, size_t bytes, size_t alignment) {
    char *block = malloc(bytes + alignment + LINE);
    if (!block) return NULL;
    memcpy(block, &memory->last, sizeof memory->last);
    memory->last = block;
    return block + (ROUND_UP((uintptr_t)block + LINE, alignment) - (uintptr_t)block);
}

/* On small pages, faults take a quarter of an index's build and TLB misses slow its searches. */
static char *take_from_huge_pages(arena *memory, size_t bytes) {
    if (bytes >= memory->n_spare) {
        /* A long array ends on small pages, so that no more than one huge page is part used. */
        char *block = add_block(memory, MAX(bytes, HUGE_PAGE), HUGE_PAGE);
#ifdef MADV_HUGEPAGE
        if (block) madvise(block, MAX(bytes / HUGE_PAGE, 1) * HUGE_PAGE, MADV_HUGEPAGE);
#endif
        if (!block || bytes >= HUGE_PAGE) return block;
        memory->spare = block;
        memory->n_spare = HUGE_PAGE;
    }
    memory->n_spare -= bytes;
    return (memory->spare += bytes) - bytes;
}

void *arena_take(arena *memory, int64_t count, size_t size, bool zeroed) {
    char *start = NULL;
    if (!memory->failed && fits(count, size)) {
        size_t bytes = ROUND_UP((size_t)count * size, LINE);
        start = memory->huge ? take_from_huge_pages(memory, bytes)
                             : add_block(memory, (size_t)count * size, LINE);
    }
    if (start && zeroed) memset(start, 0, (size_t)count * size);
    memory->failed = !start;
    return start;
}

void arena_free(arena *memory) {
    void *block = memory->last;
    *memory = (arena){0};
    while (block) {
        void *earlier;
        memcpy(&earlier, block, sizeof earlier);
        free(block);
        block = earlier;
    }
}

bool resize_array(void *array, int64_t count, size_t size) {
    void *block;
    memcpy(&block, array, sizeof block);
    block = fits(count, size) ? realloc(block, MAX((size_t)count * size, 1)) : NULL;
    if (block) memcpy(array, &block, sizeof block);
    return block != NULL;
}

/* Allocation. */
#ifdef __linux__
#define _DEFAULT_SOURCE
#include <sys/mman.h>
#endif

#include "platform.h"

enum { LINE = 64, PAGE = 4096, HUGE_PAGE = 2 << 20 };

static bool fits(int64_t count, size_t size) {
    return count >= 0 && (uint64_t)count < SIZE_MAX / 2 / size;
}

/* Page faults would otherwise be a third of the time that an index takes to build. */
static void ask_for_huge_pages(char *block, size_t bytes) {
#ifdef MADV_HUGEPAGE
    if (bytes >= HUGE_PAGE) {
        madvise(block + (PAGE - (uintptr_t)block % PAGE), bytes - PAGE, MADV_HUGEPAGE);
    }
#else
    (void)block, (void)bytes;
#endif
}

void *arena_take(arena *memory, int64_t count, size_t size, bool zeroed) {
    size_t bytes = (size_t)count * size + 3 * LINE;
    char *block = NULL;
    if (!memory->failed && fits(count, size)) block = zeroed ? calloc(bytes, 1) : malloc(bytes);
    if (!block) {
        memory->failed = true;
        return NULL;
    }
    ask_for_huge_pages(block, bytes);
    memcpy(block, &memory->last, sizeof memory->last);
    memory->last = block;
    return block + (2 * LINE - (uintptr_t)block % LINE);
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

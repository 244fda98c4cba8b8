/* Gives each column in use a small number, its slot, so that unused columns cost nothing. */
#ifndef SIMEXT_COLUMN_MAP_H
#define SIMEXT_COLUMN_MAP_H

#include "base/platform.h"

typedef struct {
    int32_t column, slot; /* column -1 is a free cell */
} map_cell;

/* Zero is an empty map. Without cells, each column below `count` is its own slot. */
typedef struct {
    map_cell *cells;
    int32_t *columns; /* by slot, in the order added */
    int32_t count;
    int bits;
} column_map;

INLINE uint32_t hash_column(int32_t column, int bits) {
    return (uint32_t)column * 0x9e3779b1u >> (32 - bits);
}

/* The column's cell, or the free one where it belongs. */
INLINE map_cell *column_map_cell(const column_map *map, int32_t column) {
    uint32_t mask = UINT32_MAX >> (32 - map->bits), place = hash_column(column, map->bits);
    while (map->cells[place].column != column && map->cells[place].column >= 0) {
        place = (place + 1) & mask;
    }
    return &map->cells[place];
}

/* The column's slot, or -1. */
INLINE int32_t column_map_find(const column_map *map, int32_t column) {
    if (!map->cells) return column < map->count ? column : -1;
    return column_map_cell(map, column)->slot;
}

/* The column's slot, new if need be, or -1 when memory runs out. */
int32_t column_map_add(column_map *map, int32_t column);
void column_map_free(column_map *map);

#endif

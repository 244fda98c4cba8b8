/* Growing a column map: open addressing, kept at most half full. */
#include "base/column_map.h"

static bool grow(column_map *map) {
    int bits = map->cells ? MIN(map->bits + 2, 32) : 10;
    int64_t size = (int64_t)1 << bits;
    if (!RESIZE(map->columns, size / 2) || !RESIZE(map->cells, size)) return false;
    map->bits = bits;
    memset(map->cells, -1, (size_t)size * sizeof *map->cells);
    for (int32_t slot = 0; slot < map->count; slot++) {
        *column_map_cell(map, map->columns[slot]) = (map_cell){map->columns[slot], slot};
    }
    return true;
}

int32_t column_map_add(column_map *map, int32_t column) {
    if (map->count >= ((int64_t)1 << map->bits) / 2 && !grow(map)) return -1;
    map_cell *cell = column_map_cell(map, column);
    if (cell->slot < 0) {
        map->columns[map->count] = column;
        *cell = (map_cell){column, map->count++};
    }
    return cell->slot;
}

void column_map_free(column_map *map) {
    free(map->cells);
    free(map->columns);
    *map = (column_map){0};
}

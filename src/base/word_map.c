#include "base/word_map.h"

#include <string.h>

#include "base/memory.h"

typedef struct WordEntry {
    uint64_t key;
    uint32_t number;
    bool is_used;
} WordEntry;

/* The entry that holds the key, or the empty one where it belongs. */
static WordEntry *entry_for(const WordMap *map, uint64_t key) {
    for (size_t probe = hash_with(0, key);; probe++) {
        WordEntry *entry = &map->entries[probe & (map->capacity - 1)];
        if (!entry->is_used || entry->key == key)
            return entry;
    }
}

uint32_t word_map_get(const WordMap *map, uint64_t key) {
    const WordEntry *entry = map->count ? entry_for(map, key) : NULL;
    return entry && entry->is_used ? entry->number : NOT_IN_MAP;
}

static void grow(WordMap *map) {
    WordMap larger = {.capacity = max_size(4 * map->capacity, 16)};
    larger.entries = memory_alloc(memory_bytes(larger.capacity, sizeof(WordEntry)));
    word_map_clear(&larger);
    for (size_t i = 0; i < map->capacity; i++)
        if (map->entries[i].is_used)
            *entry_for(&larger, map->entries[i].key) = map->entries[i];
    larger.count = map->count;
    word_map_free(map);
    *map = larger;
}

uint32_t *word_map_place(WordMap *map, uint64_t key) {
    if (2 * (map->count + 1) > map->capacity)
        grow(map);
    WordEntry *entry = entry_for(map, key);
    if (!entry->is_used) {
        *entry = (WordEntry){.key = key, .number = NOT_IN_MAP, .is_used = true};
        map->count++;
    }
    return &entry->number;
}

void word_map_clear(WordMap *map) {
    if (map->entries)
        memset(map->entries, 0, map->capacity * sizeof(WordEntry));
    map->count = 0;
}

void word_map_free(WordMap *map) {
    memory_free(map->entries, map->capacity * sizeof(WordEntry));
    *map = (WordMap){0};
}

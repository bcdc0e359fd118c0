/* word_map.h: a hash table from words, such as addresses or hashes, to small numbers.
 *
 * It has open addressing with linear probing, and is at most half full. All zeros is an empty one.
 */
#ifndef TWILL_BASE_WORD_MAP_H
#define TWILL_BASE_WORD_MAP_H

#include "base/common.h"

#define NOT_IN_MAP UINT32_MAX

typedef struct {
    struct WordEntry *entries;
    size_t count, capacity;
} WordMap;

/* The key's number, or NOT_IN_MAP. */
uint32_t word_map_get(const WordMap *map, uint64_t key);

/* Where the key's number is kept, until the next such call. For a new key it is NOT_IN_MAP. */
uint32_t *word_map_place(WordMap *map, uint64_t key);

void word_map_clear(WordMap *map);
void word_map_free(WordMap *map);

/* Folds one more word into a hash. */
static inline uint64_t hash_with(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9E3779B97F4A7C15U;
    return hash ^ hash >> 32;
}

#endif

/* lookup.h: a hash table from pointers to pointers, in an arena. All zeros is an empty one. */
#ifndef TWILL_CHECK_DOMAIN_LOOKUP_H
#define TWILL_CHECK_DOMAIN_LOOKUP_H

#include "base/arena.h"

typedef struct {
    const void *key;
    void *value;
} LookupEntry;

typedef struct {
    LookupEntry *entries;
    uint32_t count, capacity;
} Lookup;

/* The entry with that key, or the empty one where it would go. The table has room. */
static inline LookupEntry *lookup_probe(const Lookup *lookup, const void *key) {
    uint32_t i = (uint32_t)(((uintptr_t)key * UINT64_C(0x9E3779B97F4A7C15)) >> 32);
    for (;; i++) {
        LookupEntry *entry = &lookup->entries[i & (lookup->capacity - 1)];
        if (entry->key == key || !entry->key)
            return entry;
    }
}

/* NULL if the key is absent. */
static inline void *lookup_get(const Lookup *lookup, const void *key) {
    return lookup->count ? lookup_probe(lookup, key)->value : NULL;
}

void lookup_set(Lookup *lookup, Arena *arena, const void *key, const void *value);

#endif

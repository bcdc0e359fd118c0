#include "check/domain/lookup.h"

static void grow(Lookup *lookup, Arena *arena) {
    enum { FIRST_CAPACITY = 16 };
    Lookup old = *lookup;
    lookup->capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
    lookup->entries = arena_alloc(arena, lookup->capacity * sizeof(LookupEntry));
    for (uint32_t i = 0; i < old.capacity; i++)
        if (old.entries[i].key)
            *lookup_probe(lookup, old.entries[i].key) = old.entries[i];
}

void lookup_set(Lookup *lookup, Arena *arena, const void *key, const void *value) {
    if (lookup->count >= lookup->capacity - lookup->capacity / 4)
        grow(lookup, arena);
    LookupEntry *entry = lookup_probe(lookup, key);
    lookup->count += !entry->key;
    *entry = (LookupEntry){.key = key, .value = (void *)value};
}

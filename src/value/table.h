/* table.h: values under Str keys, in order of insertion. It is both the record and the dict.
 *
 * The entries lie in one array, in order. A small table is searched from end to
 * end, and a larger one through a hash index. Deleting leaves a hole, so walk a
 * dict with table_next(). A record has no holes: its fields are entries[0 .. count).
 *
 * A wide table that table_with() made keeps the one that it was made from, its twin. If
 * neither has changed when nothing else holds the twin any more, the next table_with()
 * brings the twin up to date and gives that, in place of a copy (double buffering). */
#ifndef TWILL_VALUE_TABLE_H
#define TWILL_VALUE_TABLE_H

#include "value/collector.h"
#include "value/str.h"

typedef struct {
    Str *key; /* NULL in a hole */
    Value value;
} Entry;

struct Table {
    Container container;
    Entry *entries;
    uint32_t count;    /* keys */
    uint32_t used;     /* keys and holes */
    uint32_t capacity; /* of entries */
    uint32_t index_size;
    uint32_t room;    /* for entries right after this header, where a small table starts out */
    uint32_t changed; /* in the newer twin, which owns the older: where they differ, from 1 */
    bool is_pristine; /* it is a module's, and each function in it is the one that it began with */
    uint32_t *index;  /* NULL while small */
    Table *twin;      /* or NULL */
    const struct Origin *origin; /* the struct or module that a record came from, or NULL */
};

/* Empty, with room for that many keys. */
Table *table_new(size_t capacity);

/* The same keys and values, without the origin. */
Table *table_copy(const Table *table);

/* A new table with one key set, without the origin. Doing so to each result in turn is amortised
 * O(1), if the earlier ones are dropped. */
Table *table_with(Table *table, Str *key, Value value);

void table_part_twins(Table *table);

/* Call before changing an entry directly. */
static inline void table_will_hold(Table *table, Value value) {
    table->is_pristine = false;
    if (UNLIKELY(table->twin))
        table_part_twins(table);
    container_will_hold(&table->container, value);
}

/* The entry with that key, or NULL. It is valid until the table next changes. */
Entry *table_find(const Table *table, Str *key);
Entry *table_find_chars(const Table *table, Chars key);

/* The value, borrowed, or ABSENT. */
Value table_get(const Table *table, Str *key);
Value table_get_c(const Table *table, const char *key);

/* These retain what they store. A key that is present keeps its place. */
void table_set(Table *table, Str *key, Value value);
void table_set_c(Table *table, const char *key, Value value);

/* For filling a table that nothing holds yet, with room to spare, under a key that it lacks.
 * It takes over the caller's reference to the value. */
void table_fill(Table *table, Str *key, Value value);

/* An absent key is ignored. */
void table_delete(Table *table, Str *key);

/* The entry after `entry`, the first after NULL, and NULL after the last. */
Entry *table_next(const Table *table, const Entry *entry);

static inline Value record_value(Table *table) {
    return object_value(KIND_RECORD, table);
}

static inline Value dict_value(Table *table) {
    return object_value(KIND_DICT, table);
}

/* A Str as it is, the digits of a whole number, or the shortest text that reads back as another.
 * So two numbers are one key only if they are equal. Fails on NaN, and on anything else. */
Str *dict_key(Value key);

/* These fail, naming the key and any near miss. */
_Noreturn void fail_missing_field(const Table *record, const Str *name);
_Noreturn void fail_missing_key(const Table *dict, const Str *key);

#endif

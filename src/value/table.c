#include "value/table.h"

#include <math.h>

#include "base/error.h"
#include "base/frozen.h"
#include "base/memory.h"
#include "base/text/number_text.h"
#include "base/text/suggest.h"
#include "base/text/unicode.h"

enum { LARGEST_UNINDEXED = 8, NARROWEST_TWINNED = 32, MAX_KEYS = 1 << 30, MOST_FIELDS_LISTED = 12 };

static void free_storage(const Table *table) {
    if (table->capacity > table->room)
        memory_free(table->entries, table->capacity * sizeof(Entry));
    if (table->index)
        memory_free(table->index, table->index_size * sizeof(uint32_t));
}

/* Gives the table new, empty storage on the heap, with room for more than lies inside it. */
static void reset(Table *table, size_t capacity) {
    if (capacity > MAX_KEYS)
        fail("a record or dict can hold at most %d keys", MAX_KEYS / 2);
    capacity = max_size(capacity, table->room + 1);
    table->entries = memory_alloc(capacity * sizeof(Entry));
    table->count = table->used = table->index_size = 0;
    table->capacity = (uint32_t)capacity;
    table->index = NULL;
}

static void release_contents(const Table *table) {
    for (uint32_t i = 0; i < table->used; i++) {
        release_if_any(table->entries[i].key);
        value_release(table->entries[i].value);
    }
    free_storage(table);
}

void table_part_twins(Table *table) {
    if (!table->twin)
        return;
    Table *newer = table->changed ? table : table->twin, *older = newer->twin;
    newer->twin = older->twin = NULL;
    newer->changed = 0;
    release(older);
}

static void clear_table(Container *container) {
    table_part_twins((Table *)container);
    Table *table = (Table *)container, old = *table;
    table->count = table->used = table->capacity = table->index_size = 0;
    table->index = NULL;
    release_contents(&old);
}

static void destroy_table(Object *object) {
    Table *table = (Table *)object;
    container_forget(&table->container);
    if (UNLIKELY(table->twin))
        table_part_twins(table);
    release_contents(table);
    memory_free(table, sizeof *table + table->room * sizeof(Entry));
}

static void traverse_table(Container *container, Visitor *visitor) {
    Table *table = (Table *)container;
    for (uint32_t i = 0; i < table->used; i++)
        visit_values(visitor, &table->entries[i].value, 1);
    if (table->changed)
        visit_container(visitor, table->twin);
}

static const ContainerClass table_class = {{destroy_table}, traverse_table, clear_table};

Table *table_new(size_t capacity) {
    uint32_t room = capacity <= LARGEST_UNINDEXED ? (uint32_t)capacity : 0;
    Table *table = temporary(container_new(&table_class, sizeof *table + room * sizeof(Entry)));
    table->entries = (Entry *)(table + 1);
    table->count = table->used = table->index_size = 0;
    table->capacity = table->room = room;
    table->index = NULL;
    table->origin = NULL;
    table->twin = NULL;
    table->changed = 0;
    table->is_pristine = false;
    if (capacity > room)
        reset(table, capacity);
    return table;
}

/* Finding. The index is built at the first search of a table that is too large for a scan.
 *
 * A slot of the index is 0 if it is empty. Otherwise its low bits, as many as number the slots,
 * are a position in the entries, from 1. The others are those of the key's hash, so that a search
 * seldom has to fetch a key that is not the one that it wants. */

/* Takes the first slot that is empty or leads to a hole. */
static void index_entry(Table *table, uint32_t position) {
    uint32_t hash = str_hash(table->entries[position].key), mask = table->index_size - 1;
    bool has_holes = table->count < table->used;
    for (uint32_t probe = hash;; probe++) {
        uint32_t *slot = &table->index[probe & mask];
        if (!*slot || (has_holes && !table->entries[(*slot & mask) - 1].key)) {
            *slot = (hash & ~mask) | (position + 1);
            return;
        }
    }
}

static NO_INLINE void build_index(Table *table) {
    size_t size = 1;
    while (size < 2 * (size_t)table->capacity)
        size *= 2;
    table->index = memset(memory_alloc(size * sizeof(uint32_t)), 0, size * sizeof(uint32_t));
    table->index_size = (uint32_t)size;
    for (uint32_t i = 0; i < table->used; i++)
        if (table->entries[i].key)
            index_entry(table, i);
}

static NO_INLINE Entry *find_by_index(const Table *table, Str *key) {
    if (!table->index)
        build_index((Table *)table);
    uint32_t hash = str_hash(key), mask = table->index_size - 1;
    for (uint32_t probe = hash, slot; (slot = table->index[probe & mask]); probe++) {
        Entry *entry = &table->entries[(slot & mask) - 1];
        if (((slot ^ hash) & ~mask) == 0 && entry->key && str_equal(entry->key, key))
            return entry;
    }
    return NULL;
}

Entry *table_find(const Table *table, Str *key) {
    if (table->index || table->used > LARGEST_UNINDEXED)
        return find_by_index(table, key);
    for (uint32_t i = 0; i < table->used; i++)
        if (table->entries[i].key && str_equal(table->entries[i].key, key))
            return &table->entries[i];
    return NULL;
}

Entry *table_find_chars(const Table *table, Chars key) {
    return table_find(table, &(Str){.bytes = key.bytes, .length = key.length});
}

Value table_get(const Table *table, Str *key) {
    const Entry *entry = table_find(table, key);
    return entry ? entry->value : ABSENT;
}

Value table_get_c(const Table *table, const char *key) {
    const Entry *entry = table_find_chars(table, chars_of(key));
    return entry ? entry->value : ABSENT;
}

Entry *table_next(const Table *table, const Entry *entry) {
    for (size_t i = entry ? (size_t)(entry - table->entries) + 1 : 0; i < table->used; i++)
        if (table->entries[i].key)
            return &table->entries[i];
    return NULL;
}

/* Changing */

/* Closes the holes, and leaves room for as many keys again. */
static NO_INLINE void repack(Table *table) {
    Table old = *table;
    reset(table, max_size(2 * (size_t)old.count, 4));
    for (uint32_t i = 0; i < old.used; i++)
        if (old.entries[i].key)
            table->entries[table->used++] = old.entries[i];
    table->count = table->used;
    free_storage(&old);
}

void table_fill(Table *table, Str *key, Value value) {
    assert(table->entries && table->used < table->capacity);
    table->entries[table->used++] = (Entry){retain(key), value};
    table->count++;
    if (table->index)
        index_entry(table, table->used - 1);
}

Table *table_copy(const Table *table) {
    Table *copy = table_new(table->count);
    for (const Entry *entry = NULL; (entry = table_next(table, entry));)
        table_fill(copy, entry->key, value_retain(entry->value));
    return copy;
}

void table_set(Table *table, Str *key, Value value) {
    refuse_frozen(table, "change a dict");
    table_will_hold(table, value);
    Entry *entry = table_find(table, key);
    if (entry) {
        value_replace(&entry->value, value_retain(value));
        return;
    }
    if (table->used == table->capacity)
        repack(table);
    table_fill(table, key, value_retain(value));
}

void table_set_c(Table *table, const char *key, Value value) {
    table_set(table, str_from_c(key), value);
}

/* A temporary with the table's keys and values. The table has no twin afterwards. */
static Table *twin_or_copy(Table *table) {
    bool can_reuse = table->changed && is_unshared(table->twin);
    Table *next = can_reuse ? temporary(retain(table->twin)) : table_copy(table);
    const Entry *difference = can_reuse ? &table->entries[table->changed - 1] : NULL;
    table_part_twins(table);
    if (difference)
        table_set(next, difference->key, difference->value);
    next->origin = NULL;
    return next;
}

Table *table_with(Table *table, Str *key, Value value) {
    Table *next = twin_or_copy(table);
    table_set(next, key, value);
    if (table->count >= NARROWEST_TWINNED) {
        next->changed = (uint32_t)(table_find(next, key) - next->entries) + 1;
        next->twin = retain(table);
        table->twin = next;
    }
    return next;
}

void table_delete(Table *table, Str *key) {
    refuse_frozen(table, "change a dict");
    Entry *entry = table_find(table, key);
    if (!entry)
        return;
    table_part_twins(table);
    Entry deleted = *entry;
    *entry = (Entry){NULL, ABSENT};
    table->count--;
    release(deleted.key);
    value_release(deleted.value);
    if (table->count < table->used / 4)
        repack(table);
}

/* Keys */

Str *dict_key(Value key) {
    if (key.kind == KIND_STR)
        return key.str;
    if (!value_is_single(key))
        fail_expected("a key", "a Str or a number", key);
    double number = value_element(key);
    if (isnan(number))
        fail("a key cannot be NaN, which equals nothing");
    char text[NUMBER_TEXT_SIZE];
    size_t length = value_unboxed(key).kind == KIND_I64 || is_whole_i64(number)
                        ? format_integer(text, value_bits(key))
                        : format_shortest(text, number);
    return str_new((Chars){text, length});
}

static const char *near_miss(const Table *table, const Str *key) {
    Suggestion suggestion = suggestion_for(str_chars(key));
    for (const Entry *entry = NULL; (entry = table_next(table, entry));)
        suggestion_offer(&suggestion, str_chars(entry->key));
    return suggestion_text(&suggestion);
}

static const char *field_list(const Table *record) {
    if (record->count == 0 || record->count > MOST_FIELDS_LISTED)
        return "";
    Text *text = text_new();
    for (uint32_t i = 0; i < record->count; i++) {
        text_append_string(text, i ? ", " : "; it has ");
        text_append_chars(text, str_chars(record->entries[i].key));
    }
    return text->bytes;
}

void fail_missing_field(const Table *record, const Str *name) {
    const char *advice = near_miss(record, name);
    fail("the record has no field %s%s", quoted(str_chars(name)),
         *advice ? advice : field_list(record));
}

void fail_missing_key(const Table *dict, const Str *key) {
    fail("the dict has no key %s%s", quoted(str_chars(key)), near_miss(dict, key));
}

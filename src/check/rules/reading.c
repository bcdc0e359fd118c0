#include "check/rules/reading.h"

#include <math.h>

#include "base/os/path.h"
#include "check/domain/diagnostic.h"
#include "check/domain/outside.h"
#include "check/domain/sequence.h"
#include "check/domain/source.h"
#include "check/domain/units.h"
#include "formats/tables/census.h"

#include "vm/print.h"

/* The budget of one analysis. Each file counts as the bytes that may be read of it. */
static const size_t BYTES_IN_ALL = (size_t)1 << 30;
enum { LEAST_BYTES_OF_A_FILE = 1 << 20, MAX_PARTS = 20000, MAX_DEPTH = 32 };

/* One call of a reader. */
typedef struct {
    Checker *c;
    const BuiltinUse *use;
    const char *path;
    size_t size;
    Value *values;
    bool has_texts;
    const AbstractValue *contents;
} FileReading;

/* From the run time's values */

static const AbstractValue *contents_of_value(Checker *c, Value value, size_t *parts, int depth);

/* A long list is taken to be of one kind only if it is all Strs, as a table's column is. */
static const AbstractValue *contents_of_list(Checker *c, const List *list, size_t *parts,
                                             int depth) {
    if (list->count > MAX_KNOWN_ITEMS) {
        size_t texts = 0;
        while (texts < list->count && list->items[texts].kind == KIND_STR)
            texts++;
        return abstract_uniform(c, ABSTRACT_LIST, (Dim)list->count,
                                texts == list->count ? abstract_any(ABSTRACT_STR) : UNKNOWN);
    }
    const AbstractValue **items = NEW_ARRAY(c, const AbstractValue *, list->count);
    for (size_t i = 0; i < list->count; i++)
        items[i] = contents_of_value(c, list->items[i], parts, depth + 1);
    return abstract_items(c, ABSTRACT_LIST, items, list->count);
}

static const AbstractValue *contents_of_table(Checker *c, Value value, size_t *parts, int depth) {
    const Table *table = value.table;
    if (table->count > *parts)
        return UNKNOWN;
    const AbstractValue **items = NEW_ARRAY(c, const AbstractValue *, table->count);
    Symbol **keys = NEW_ARRAY(c, Symbol *, table->count);
    size_t count = 0;
    for (const Entry *entry = NULL; (entry = table_next(table, entry)); count++) {
        keys[count] = symbol_for(c, str_chars(entry->key));
        items[count] = contents_of_value(c, entry->value, parts, depth + 1);
    }
    AbstractValue *contents =
        abstract_items(c, value.kind == KIND_DICT ? ABSTRACT_DICT : ABSTRACT_RECORD, items, count);
    contents->parts.keys = keys;
    return contents;
}

/* As abstract_of_value(), but it leaves unknown what lies past so many parts. */
static const AbstractValue *contents_of_value(Checker *c, Value value, size_t *parts, int depth) {
    if (*parts == 0 || depth == MAX_DEPTH)
        return UNKNOWN;
    --*parts;
    if (value.kind == KIND_LIST)
        return contents_of_list(c, value.list, parts, depth);
    if (value.kind == KIND_RECORD || value.kind == KIND_DICT)
        return contents_of_table(c, value, parts, depth);
    if (value.kind != KIND_CASE || is_absent(value.variant->payload))
        return abstract_of_value(c, value);
    return abstract_case(c, symbol_for(c, str_chars(value.variant->name)),
                         contents_of_value(c, value.variant->payload, parts, depth + 1));
}

/* Running a reader */

static Value value_of_argument(Checker *c, const AbstractValue *argument) {
    if (!argument || argument->kind != ABSTRACT_LIST)
        return argument ? known_value(c, argument) : ABSENT;
    const Parts *items = &items_of(c, argument)->parts;
    if (!items->items)
        fail("the list is too long");
    List *list = list_new((size_t)items->length);
    for (Dim i = 0; i < items->length; i++)
        list_push(list, known_value(c, items->items[i]));
    return list_value(list);
}

/* It calls the body itself, since no other rank takes part in this reading. */
static Value run_reader(const FileReading *reading, bool shapes_only) {
    const BuiltinUse *use = reading->use;
    return use->callee->builtin->body(&(Args){.machine = reading->c->machine,
                                              .builtin = use->callee->builtin,
                                              .values = reading->values,
                                              .count = use->count,
                                              .shapes_only = shapes_only,
                                              .signature = use->signature});
}

static const AbstractValue *contents_read(const FileReading *reading, Value value) {
    return contents_of_value(reading->c, value, &(size_t){MAX_PARTS}, 0);
}

static bool can_afford(Outside *outside, size_t bytes) {
    bytes = max_size(bytes, LEAST_BYTES_OF_A_FILE);
    if (bytes > BYTES_IN_ALL - outside->bytes_read)
        return false;
    outside->bytes_read += bytes;
    return true;
}

static void read_tensors(void *data) {
    FileReading *reading = data;
    if (can_afford(reading->c->outside, 0))
        reading->contents = contents_read(reading, run_reader(reading, true));
}

static void read_text(void *data) {
    FileReading *reading = data;
    if (reading->size > MAX_KNOWN_BYTES || !can_afford(reading->c->outside, 0))
        return;
    Value result = run_reader(reading, false);
    bool is_ok = result.kind == KIND_CASE && chars_are(str_chars(result.variant->name), "Ok");
    Value text = is_ok ? result.variant->payload : result;
    /* A file of the system's, whose size says nothing, may read differently each time. */
    bool is_whole_text = text.kind == KIND_STR && text.str->length == reading->size;
    bool is_json = result.kind == KIND_RECORD || result.kind == KIND_LIST;
    if (is_whole_text || is_json)
        reading->contents = contents_read(reading, result);
}

/* Large tables */

/* Whole numbers further down may be so long that they make the column an i64. */
static bool must_stay_float(const Array *head) {
    for (size_t i = 0; i < head->count && head->dtype == F64; i++)
        if (array_get(head, i) != trunc(array_get(head, i)))
            return true;
    return false;
}

/* A column or the matrix of the table's head, with all the rows. */
static const AbstractValue *with_all_rows(const FileReading *reading, Value head, Dim rows) {
    Checker *c = reading->c;
    if (head.kind != KIND_TENSOR)
        return abstract_uniform(c, ABSTRACT_LIST, rows, abstract_any(ABSTRACT_STR));
    const Array *array = head.tensor->array;
    AbstractValue *whole = abstract_tensor(c, shape_with(array->shape, 0, rows));
    return reading->has_texts || must_stay_float(array) ? with_dtype(whole, F64) : whole;
}

static const AbstractValue *from_head(const FileReading *reading, Value head, TableCensus census) {
    Checker *c = reading->c;
    if (head.kind == KIND_RECORD && (head.table->count == 0 || head.table->count > MAX_PARTS))
        return NULL;
    Value first = head.kind == KIND_RECORD ? table_next(head.table, NULL)->value : head;
    Dim rows = (Dim)sequence_length(first);
    rows = census.has_count ? rows + (Dim)census.later_rows
                            : new_axis_size(c, reading->use->at, 0, rows > 0);
    if (head.kind != KIND_RECORD)
        return with_all_rows(reading, head, rows);
    AbstractValue *table = abstract_copy(c, contents_read(reading, head));
    const AbstractValue **columns = (const AbstractValue **)table->parts.items;
    for (const Entry *entry = NULL; (entry = table_next(head.table, entry));)
        *columns++ = with_all_rows(reading, entry->value, rows);
    return table;
}

static void read_table_head(FileReading *reading) {
    Outside *outside = reading->c->outside;
    Value head = run_reader(reading, true);
    bool can_count = can_afford(outside, reading->size);
    TableCensus census = table_census(chars_of(reading->path), can_count);
    bool is_sure = !reading->has_texts && census.has_plain_head && !census.has_quotes;
    /* An editor shows the count, so it must not be a guess there. */
    census.has_count &= !census.has_quotes || reading->c->purpose != CHECK_FOR_EDITOR;
    if (is_sure || outside->policy == TABLES_GUESSED) {
        outside->has_guessed |= !is_sure;
        reading->contents = from_head(reading, head, census);
    }
}

static void read_table_file(void *data) {
    FileReading *reading = data;
    Outside *outside = reading->c->outside;
    bool wants_all = reading->size <= TABLE_HEAD_BYTES * 4 || outside->policy == TABLES_READ;
    if (wants_all && can_afford(outside, reading->size))
        reading->contents = contents_read(reading, run_reader(reading, false));
    else if (can_afford(outside, 0))
        read_table_head(reading);
}

/* Any reader */

static void gather_arguments(void *data) {
    FileReading *reading = data;
    reading->values[0] = str_value(str_from_c(reading->path));
    for (size_t i = 1; i < reading->use->count; i++)
        reading->values[i] = value_of_argument(reading->c, reading->use->args[i]);
}

/* Two calls with one text read the same, so each file is read once, in however many turns. */
static const Symbol *text_of_call(const FileReading *reading) {
    Text *text = text_new();
    text_append_string(text, name_of(reading->use));
    for (size_t i = 0; i < reading->use->count; i++) {
        Value value = reading->values[i];
        Chars shown = is_absent(value) ? chars_of("") : str_chars(value_text(value));
        text_printf(text, " %zu:%.*s", shown.length, (int)shown.length, shown.bytes);
    }
    return symbol_for(reading->c, text_chars(text));
}

static const AbstractValue *read_once(FileReading reading, ProtectedFn *reader) {
    Checker *c = reading.c;
    reading.path = known_path(c, reading.use->args[0]);
    if (!reading.path || !c->outside->is_readable || !are_all_known(c, reading.use) ||
        written_contents(c, reading.path))
        return NULL;
    reading.values = scratch(reading.use->count, sizeof(Value));
    if (attempt(gather_arguments, &reading))
        return NULL;
    const Symbol *key = text_of_call(&reading);
    const AbstractValue *found = lookup_get(&c->outside->readings, key);
    if (!found) {
        reading.size = readable_size(reading.path);
        bool has_read = reading.size > 0 && !attempt(reader, &reading) && reading.contents;
        found = has_read ? reading.contents : UNKNOWN;
        lookup_set(&c->outside->readings, &c->arena, key, found);
    }
    return found == UNKNOWN ? NULL : found;
}

const AbstractValue *tensors_in_file(Checker *c, const BuiltinUse *use) {
    return read_once((FileReading){.c = c, .use = use}, read_tensors);
}

const AbstractValue *table_in_file(Checker *c, const BuiltinUse *use, bool has_texts) {
    return read_once((FileReading){.c = c, .use = use, .has_texts = has_texts}, read_table_file);
}

const AbstractValue *text_in_file(Checker *c, const BuiltinUse *use) {
    return read_once((FileReading){.c = c, .use = use}, read_text);
}

/* Marking what has been read */

static const AbstractValue *marked(Checker *c, const AbstractValue *value,
                                   const DataSource *source) {
    spend(c, 1);
    AbstractValue *copy = abstract_copy(c, value);
    Parts *parts = &copy->parts;
    copy->source = source;
    if (value->kind == ABSTRACT_TENSOR) {
        copy->tensor.origin = source->at;
        copy->tensor.born = c->steps;
        copy->tensor.units = units_of_data(c);
        copy->tensor.is_bare |=
            rank_of(value) == 0 && copy->tensor.has_dtype && copy->tensor.dtype == F64;
    } else if (value->kind == ABSTRACT_UNKNOWN && value->outline.tensor) {
        copy->outline.tensor = marked(c, value->outline.tensor, source);
    } else if (is_compound(value)) {
        Dim count = parts->items ? parts->length : 0;
        const AbstractValue **items = NEW_ARRAY(c, const AbstractValue *, (size_t)count);
        for (Dim i = 0; i < count; i++)
            items[i] = marked(c, parts->items[i], source);
        parts->items = count ? items : parts->items;
        parts->rest =
            parts->rest && parts->rest != UNKNOWN ? marked(c, parts->rest, source) : parts->rest;
    }
    return copy;
}

const AbstractValue *as_read(Checker *c, const BuiltinUse *use, const AbstractValue *contents) {
    DataSource *source = NEW(c, DataSource);
    source->name =
        arena_copy(&c->arena, chars_of(quoted_path(str_chars(use->args[0]->known.str)))).bytes;
    source->at = place_in_own_code(c, use->at);
    c->outside->has_sources = true;
    return marked(c, contents, source);
}

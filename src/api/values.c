/* values.c: handles, and all values but tensors. */
#include <math.h>

#include "api/api.h"
#include "base/text/unicode.h"
#include "value/case.h"

twill_value *handle_new(twill_runtime *twill, Value value) {
    twill_value *handle = memory_alloc(sizeof *handle);
    *handle = (twill_value){.value = value_retain(value),
                            .owner = twill,
                            .next = twill->handles,
                            .link = &twill->handles};
    if (handle->next)
        handle->next->link = &handle->next;
    return twill->handles = handle;
}

void handle_free(twill_value *handle) {
    *handle->link = handle->next;
    if (handle->next)
        handle->next->link = handle->link;
    value_release(handle->value);
    release_if_any(handle->taken);
    memory_free(handle, sizeof *handle);
}

Value handle_value(twill_runtime *twill, const twill_value *handle) {
    if (!handle) {
        twill->keeps_error = *twill->error != '\0';
        fail("a value is NULL");
    }
    if (handle->owner != twill)
        fail("a value belongs to another runtime");
    if (handle->taken)
        fail("a tensor is used after its elements were taken");
    return handle->value;
}

static Value same(twill_runtime *twill, const void *handle) {
    return handle_value(twill, handle);
}

twill_value *twill_retain(twill_runtime *twill, const twill_value *value) {
    return api_make(twill, same, value);
}

static Value let_go(twill_runtime *twill, const void *data) {
    twill_value *handle = (twill_value *)data;
    if (handle->owner != twill)
        fail("a value belongs to another runtime");
    handle_free(handle);
    return UNIT;
}

void twill_release(twill_runtime *twill, twill_value *value) {
    if (value)
        api_do(twill, let_go, value);
}

/* Making */

static Value as_given(UNUSED twill_runtime *twill, const void *value) {
    return *(const Value *)value;
}

static twill_value *make_plain(twill_runtime *twill, Value value) {
    return api_make(twill, as_given, &value);
}

twill_value *twill_unit(twill_runtime *twill) {
    return make_plain(twill, UNIT);
}

twill_value *twill_bool(twill_runtime *twill, bool truth) {
    return make_plain(twill, bool_value(truth));
}

twill_value *twill_number(twill_runtime *twill, double number) {
    return make_plain(twill, number_value(number));
}

twill_value *twill_integer(twill_runtime *twill, int64_t integer) {
    return make_plain(twill, i64_value(integer));
}

static Value make_string(UNUSED twill_runtime *twill, const void *chars) {
    return str_value(str_new(*(const Chars *)chars));
}

twill_value *twill_string(twill_runtime *twill, const char *bytes, size_t length) {
    return api_make(twill, make_string, &(Chars){length ? bytes : "", length});
}

static Value make_bytes(UNUSED twill_runtime *twill, const void *chars) {
    Text *bytes = text_new();
    text_append_chars(bytes, *(const Chars *)chars);
    return bytes_value(bytes);
}

twill_value *twill_bytes(twill_runtime *twill, const char *bytes, size_t length) {
    return api_make(twill, make_bytes, &(Chars){length ? bytes : "", length});
}

typedef struct {
    twill_kind kind;
    twill_value *const *keys, *const *items;
    size_t count;
} PackRequest;

static List *pack_list(twill_runtime *twill, const PackRequest *request) {
    List *list = list_new(request->count);
    for (size_t i = 0; i < request->count; i++)
        list_push(list, handle_value(twill, request->items[i]));
    return list;
}

static Table *pack_table(twill_runtime *twill, const PackRequest *request) {
    Table *table = table_new(request->count);
    for (size_t i = 0; i < request->count; i++) {
        Str *key = dict_key(handle_value(twill, request->keys[i]));
        if (table_find(table, key))
            fail("the key %s is given twice", quoted(str_chars(key)));
        table_set(table, key, handle_value(twill, request->items[i]));
    }
    return table;
}

static Value pack(twill_runtime *twill, const void *data) {
    const PackRequest *request = data;
    if (request->kind == TWILL_LIST)
        return list_value(pack_list(twill, request));
    if (request->count > 0 && !request->keys)
        fail("only a list can be packed without keys");
    if (request->kind == TWILL_RECORD)
        return record_value(pack_table(twill, request));
    if (request->kind == TWILL_DICT)
        return dict_value(pack_table(twill, request));
    if (request->kind != TWILL_CASE || request->count != 1)
        fail("only a list, a record, a dict or a case of one item can be packed");
    Value payload = handle_value(twill, request->items[0]);
    return case_value(dict_key(handle_value(twill, request->keys[0])),
                      payload.kind == KIND_UNIT ? ABSENT : payload);
}

twill_value *twill_pack(twill_runtime *twill, twill_kind kind, twill_value *const *keys,
                        twill_value *const *items, size_t count) {
    return api_make(twill, pack,
                    &(PackRequest){.kind = kind, .keys = keys, .items = items, .count = count});
}

/* Reading */

static Value seen_as(const twill_value *handle) {
    return handle ? handle->value : UNIT;
}

twill_kind twill_kind_of(const twill_value *value) {
    switch (seen_as(value).kind) {
    case KIND_UNIT:
        return TWILL_UNIT;
    case KIND_BOOL:
        return TWILL_BOOL;
    case KIND_NUMBER:
        return TWILL_NUMBER;
    case KIND_I64:
        return TWILL_INTEGER;
    case KIND_STR:
        return TWILL_STRING;
    case KIND_BYTES:
        return TWILL_BYTES;
    case KIND_TENSOR:
    case KIND_COMPLEX:
        return TWILL_TENSOR;
    case KIND_LIST:
        return TWILL_LIST;
    case KIND_RECORD:
        return TWILL_RECORD;
    case KIND_DICT:
        return TWILL_DICT;
    case KIND_CASE:
        return TWILL_CASE;
    case KIND_CLOSURE:
    case KIND_BUILTIN:
        return TWILL_FUNCTION;
    default:
        return TWILL_OTHER;
    }
}

static size_t part_count(Value value) {
    if (value.kind == KIND_LIST)
        return value.list->count;
    if (value.kind == KIND_RECORD || value.kind == KIND_DICT)
        return value.table->count;
    return value.kind == KIND_CASE;
}

size_t twill_length(const twill_value *value) {
    Value seen = seen_as(value);
    if (is_tensor_handle(seen))
        return seen.tensor->array->count;
    return value_is_text(seen) ? value_chars(seen).length : part_count(seen);
}

double twill_to_number(const twill_value *value) {
    Value seen = seen_as(value);
    return seen.kind == KIND_NUMBER || seen.kind == KIND_I64 ? value_element(seen) : NAN;
}

int64_t twill_to_integer(const twill_value *value) {
    Value seen = seen_as(value);
    return seen.kind == KIND_I64 || seen.kind == KIND_BOOL ? seen.i64 : 0;
}

const char *twill_to_bytes(const twill_value *value) {
    return value_is_text(seen_as(value)) ? value_chars(value->value).bytes : NULL;
}

typedef struct {
    const twill_value *whole;
    twill_value **keys, **items;
} UnpackRequest;

static void give_part(twill_runtime *twill, const UnpackRequest *request, size_t i, Entry part) {
    if (request->keys && part.key)
        request->keys[i] = handle_new(twill, str_value(part.key));
    if (request->items)
        request->items[i] = handle_new(twill, is_absent(part.value) ? UNIT : part.value);
}

static Value unpack(twill_runtime *twill, const void *data) {
    const UnpackRequest *request = data;
    Value whole = handle_value(twill, request->whole);
    size_t i = 0;
    if (whole.kind == KIND_LIST)
        for (; i < whole.list->count; i++)
            give_part(twill, request, i, (Entry){.value = whole.list->items[i]});
    else if (whole.kind == KIND_RECORD || whole.kind == KIND_DICT)
        for (const Entry *entry = NULL; (entry = table_next(whole.table, entry));)
            give_part(twill, request, i++, *entry);
    else if (whole.kind == KIND_CASE)
        give_part(twill, request, 0, (Entry){whole.variant->name, whole.variant->payload});
    else
        fail_expected("what is unpacked", "a list, a record, a dict or a case", whole);
    return UNIT;
}

static void clear_handles(twill_runtime *twill, twill_value **handles, size_t count, bool is_set) {
    for (size_t i = 0; handles && i < count; i++) {
        if (is_set)
            twill_release(twill, handles[i]);
        handles[i] = NULL;
    }
}

bool twill_unpack(twill_runtime *twill, const twill_value *value, twill_value **keys,
                  twill_value **items) {
    size_t count = part_count(seen_as(value));
    clear_handles(twill, keys, count, false);
    clear_handles(twill, items, count, false);
    if (api_do(twill, unpack, &(UnpackRequest){.whole = value, .keys = keys, .items = items}))
        return true;
    clear_handles(twill, keys, count, true);
    clear_handles(twill, items, count, true);
    return false;
}

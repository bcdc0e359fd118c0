#include "check/domain/abstract_value.h"

#include <math.h>

#include "check/domain/checker.h"
#include "check/domain/join.h"
#include "check/domain/share.h"
#include "check/domain/units.h"
#include "value/case.h"

static const Fact of_kind[FACT_KINDS] = {
    [FACT_UNKNOWN] = {.kind = FACT_UNKNOWN},
    [FACT_NEVER] = {.kind = FACT_NEVER},
    [FACT_TENSOR] = {.kind = FACT_TENSOR, .tensor = {.shape.rank = UNRANKED, .units = &ANY_UNITS}},
    [FACT_BOOL] = {.kind = FACT_BOOL},
    [FACT_STR] = {.kind = FACT_STR},
    [FACT_BYTES] = {.kind = FACT_BYTES},
    [FACT_UNIT] = {.kind = FACT_UNIT, .value.kind = KIND_UNIT},
    [FACT_LIST] = {.kind = FACT_LIST, .parts = {.length = OPEN, .rest = &of_kind[FACT_UNKNOWN]}},
    [FACT_DICT] = {.kind = FACT_DICT, .parts = {.length = OPEN, .rest = &of_kind[FACT_UNKNOWN]}},
    [FACT_RECORD] = {.kind = FACT_RECORD, .parts = {.rest = &of_kind[FACT_UNKNOWN]}},
    [FACT_CASE] = {.kind = FACT_CASE, .parts = {.rest = &of_kind[FACT_UNKNOWN]}},
};

const Fact ANY_NUMBER = {FACT_TENSOR, .tensor = {.dtype = F64, .has_dtype = true, .is_bare = true}};
const Fact ANY_INTEGER = {
    FACT_TENSOR, .tensor = {.dtype = F64, .has_dtype = true, .is_bare = true, .is_integer = true}};
const Fact ANY_SCALAR = {.kind = FACT_TENSOR};

const Fact *fact_any(FactKind kind) {
    assert(kind < FACT_FUNCTION);
    return &of_kind[kind];
}

Fact *fact_copy(Checker *c, const Fact *fact) {
    Fact *copy = NEW(c, Fact);
    *copy = *fact;
    return copy;
}

static Fact *with_value(Checker *c, const Fact *fact, Value value) {
    Fact *known = fact_copy(c, fact);
    known->value = value;
    if (is_object(value))
        list_push(c->kept, value);
    return known;
}

const Fact *fact_bool(bool truth) {
    static const Fact bools[] = {{FACT_BOOL, .value = {KIND_BOOL, .i64 = false}},
                                 {FACT_BOOL, .value = {KIND_BOOL, .i64 = true}}};
    return &bools[truth];
}

const Fact *fact_number(Checker *c, double number) {
    bool is_small = !signbit(number) && number < SMALL_NUMBERS && number == (int)number;
    if (!is_small)
        return with_value(c, &ANY_NUMBER, number_value(number));
    const Fact **made = &c->small_numbers[(int)number];
    if (!*made)
        *made = with_value(c, &ANY_NUMBER, number_value(number));
    return *made;
}

const Fact *fact_str(Checker *c, Chars text) {
    if (text.length > MAX_KNOWN_BYTES)
        return fact_any(FACT_STR);
    c->steps += text.length / sizeof(Fact);
    Mark mark = temporaries_mark();
    const Fact *fact = with_value(c, fact_any(FACT_STR), str_value(str_new(text)));
    temporaries_cut(mark);
    return fact;
}

Fact *fact_open_tensor(Checker *c, int rank) {
    Dim *dim = NEW_ARRAY(c, Dim, (size_t)rank);
    for (int i = 0; i < rank; i++)
        dim[i] = OPEN;
    Fact *fact = NEW(c, Fact);
    fact->kind = FACT_TENSOR;
    fact->tensor.shape = (Shape){dim, rank};
    return fact;
}

Fact *fact_tensor(Checker *c, Shape shape) {
    Fact *fact = fact_open_tensor(c, shape.rank);
    for (int i = 0; i < shape.rank; i++)
        ((Dim *)fact->tensor.shape.dim)[i] = shape.dim[i];
    return fact;
}

Fact *with_dtype(Fact *tensor, DType dtype) {
    tensor->tensor.dtype = dtype;
    tensor->tensor.has_dtype = true;
    return tensor;
}

Fact *shaped_like(Checker *c, const Fact *x, Shape shape) {
    Fact *tensor = fact_tensor(c, shape);
    return x->kind == FACT_TENSOR && x->tensor.has_dtype ? with_dtype(tensor, x->tensor.dtype)
                                                         : tensor;
}

Fact *fact_items(Checker *c, FactKind kind, const Fact *const *items, size_t count) {
    static const Fact *const none[1];
    Fact *fact = fact_uniform(c, kind, (Dim)count, NULL);
    fact->parts.items = count ? items : none;
    return fact;
}

Fact *fact_uniform(Checker *c, FactKind kind, Dim length, const Fact *each) {
    Fact *fact = NEW(c, Fact);
    fact->kind = kind;
    fact->parts.length = length;
    fact->parts.rest = each;
    return fact;
}

const Fact *fact_case(Checker *c, Symbol *variant, const Fact *payload) {
    Fact *fact = fact_uniform(c, FACT_CASE, 0, payload);
    fact->parts.variant = variant;
    return fact;
}

/* From the run time's values */

static const Fact *fact_of_tensor(Checker *c, Value tensor) {
    const Array *array = tensor.tensor->array;
    Fact *fact = with_dtype(fact_tensor(c, array->shape), array->dtype);
    fact->tensor.born = c->steps;
    bool is_known = !array_is_hollow(array) && array->count <= MAX_KNOWN_ELEMENTS;
    return is_known ? with_value(c, fact, tensor) : fact;
}

static const Fact *fact_of_list(Checker *c, const List *list) {
    const Fact **items = NEW_ARRAY(c, const Fact *, list->count);
    for (size_t i = 0; i < list->count; i++)
        items[i] = fact_of_value(c, list->items[i]);
    const Fact *fact = fact_items(c, FACT_LIST, items, list->count);
    if (list->count <= MAX_KNOWN_ITEMS)
        return fact;
    return fact_uniform(c, FACT_LIST, (Dim)list->count, join_items(c, &fact->parts));
}

static const Fact *fact_of_table(Checker *c, FactKind kind, const Table *table) {
    const Fact **items = NEW_ARRAY(c, const Fact *, table->count);
    Symbol **keys = NEW_ARRAY(c, Symbol *, table->count);
    size_t count = 0;
    for (const Entry *entry = NULL; (entry = table_next(table, entry)); count++) {
        keys[count] = symbol_for(c, str_chars(entry->key));
        items[count] = fact_of_value(c, entry->value);
    }
    Fact *fact = fact_items(c, kind, items, count);
    fact->parts.keys = keys;
    return fact;
}

static const Fact *fact_of_case(Checker *c, const Case *variant) {
    const Fact *payload = is_absent(variant->payload) ? NULL : fact_of_value(c, variant->payload);
    return fact_case(c, symbol_for(c, str_chars(variant->name)), payload);
}

const Fact *fact_of_value(Checker *c, Value value) {
    spend(c, 1);
    switch (value.kind) {
    case KIND_OPAQUE:
        return value.opaque;
    case KIND_UNIT:
        return fact_any(FACT_UNIT);
    case KIND_BOOL:
        return fact_bool(value.i64);
    case KIND_NUMBER:
        return fact_number(c, value.number);
    case KIND_I64:
        return with_value(c, &ANY_INTEGER, value);
    case KIND_TENSOR:
        return fact_of_tensor(c, value);
    case KIND_STR:
        return fact_str(c, str_chars(value.str));
    case KIND_BYTES:
        return fact_any(FACT_BYTES);
    case KIND_LIST:
        return fact_of_list(c, value.list);
    case KIND_RECORD:
        return fact_of_table(c, FACT_RECORD, value.table);
    case KIND_DICT:
        return fact_of_table(c, FACT_DICT, value.table);
    case KIND_CASE:
        return fact_of_case(c, value.variant);
    default:
        return UNKNOWN;
    }
}

/* Questions */

Value known_value(const Checker *c, const Fact *fact) {
    if (fact->value.kind != KIND_TENSOR || rank_of(fact) == 0)
        return fact->value;
    return may_be_overwritten(c, &fact->tensor) ? ABSENT : fact->value;
}

const Fact *fact_vague(Checker *c, const Fact *fact) {
    if (is_absent(fact->value) || fact->kind == FACT_UNIT)
        return fact;
    if (fact->kind != FACT_TENSOR)
        return fact_any(fact->kind);
    if (fact->tensor.is_bare && !fact->tensor.units)
        return fact->tensor.is_integer ? &ANY_INTEGER : &ANY_NUMBER;
    return with_value(c, fact, ABSENT);
}

bool known_count(const Fact *fact, Dim *count) {
    Value value = fact->value;
    if (!value_is_scalar(value) || (value.kind != KIND_I64 && !fits_i64(value_element(value))))
        return false;
    *count = value_bits(value);
    return true;
}

bool is_constant(const Fact *fact) {
    Dim count;
    return known_count(fact, &count) && (double)count == value_element(fact->value);
}

Dim size_from(const Fact *size) {
    Dim count;
    return known_count(size, &count) && count >= 0 ? count : OPEN;
}

bool is_fully_known(const Fact *fact) {
    for (int i = 0; i < rank_of(fact); i++)
        if (fact->tensor.shape.dim[i] == OPEN)
            return false;
    return rank_of(fact) != UNRANKED;
}

Dim element_count(const Fact *fact) {
    Dim count = 1;
    for (int i = 0; i < rank_of(fact); i++)
        if (__builtin_mul_overflow(count, fact->tensor.shape.dim[i], &count))
            return OPEN;
    return is_fully_known(fact) ? count : OPEN;
}

Dim position_of_key(const Parts *parts, const Symbol *key) {
    for (Dim i = 0; parts->keys && i < parts->length; i++)
        if (parts->keys[i] == key)
            return i;
    return OPEN;
}

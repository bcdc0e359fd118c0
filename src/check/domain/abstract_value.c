#include "check/domain/abstract_value.h"

#include <math.h>

#include "boost/gbm.h"
#include "check/domain/analysis.h"
#include "check/domain/join.h"
#include "check/domain/units.h"
#include "cpu/quantize.h"
#include "value/case.h"

static const AbstractValue of_kind[ABSTRACT_KINDS] = {
    [ABSTRACT_UNKNOWN] = {.kind = ABSTRACT_UNKNOWN},
    [ABSTRACT_NEVER] = {.kind = ABSTRACT_NEVER},
    [ABSTRACT_TENSOR] = {.kind = ABSTRACT_TENSOR,
                         .tensor = {.shape.rank = UNRANKED, .units = &ANY_UNITS}},
    [ABSTRACT_BOOL] = {.kind = ABSTRACT_BOOL},
    [ABSTRACT_STR] = {.kind = ABSTRACT_STR},
    [ABSTRACT_BYTES] = {.kind = ABSTRACT_BYTES},
    [ABSTRACT_UNIT] = {.kind = ABSTRACT_UNIT, .known.kind = KIND_UNIT},
    [ABSTRACT_LIST] = {.kind = ABSTRACT_LIST,
                       .parts = {.length = OPEN, .rest = &of_kind[ABSTRACT_UNKNOWN]}},
    [ABSTRACT_DICT] = {.kind = ABSTRACT_DICT,
                       .parts = {.length = OPEN, .rest = &of_kind[ABSTRACT_UNKNOWN]}},
    [ABSTRACT_RECORD] = {.kind = ABSTRACT_RECORD, .parts = {.rest = &of_kind[ABSTRACT_UNKNOWN]}},
    [ABSTRACT_CASE] = {.kind = ABSTRACT_CASE, .parts = {.rest = &of_kind[ABSTRACT_UNKNOWN]}},
};

const AbstractValue ANY_NUMBER = {.kind = ABSTRACT_TENSOR,
                                  .tensor = {.dtype = F64, .has_dtype = true, .is_bare = true}};
const AbstractValue ANY_INTEGER = {
    .kind = ABSTRACT_TENSOR,
    .tensor = {.dtype = F64, .has_dtype = true, .is_bare = true, .is_integer = true}};
const AbstractValue ANY_COUNT = {
    .kind = ABSTRACT_TENSOR,
    .tensor = {.dtype = F64, .has_dtype = true, .is_bare = true, .is_count = true}};
const AbstractValue ANY_SCALAR = {.kind = ABSTRACT_TENSOR};

const AbstractValue *abstract_any(AbstractKind kind) {
    assert(kind < ABSTRACT_FUNCTION);
    return &of_kind[kind];
}

AbstractValue *abstract_copy(Checker *c, const AbstractValue *value) {
    AbstractValue *copy = NEW(c, AbstractValue);
    *copy = *value;
    return copy;
}

static AbstractValue *with_value(Checker *c, const AbstractValue *abstract, Value value) {
    AbstractValue *known = abstract_copy(c, abstract);
    known->known = value;
    if (is_object(value))
        list_push(c->kept, value);
    return known;
}

const AbstractValue *abstract_bool(bool truth) {
    static const AbstractValue bools[] = {
        {.kind = ABSTRACT_BOOL, .known = {.kind = KIND_BOOL, .i64 = false}},
        {.kind = ABSTRACT_BOOL, .known = {.kind = KIND_BOOL, .i64 = true}}};
    return &bools[truth];
}

const AbstractValue *abstract_number(Checker *c, double number) {
    bool is_small = !signbit(number) && number < SMALL_NUMBERS && number == (int)number;
    if (!is_small)
        return with_value(c, &ANY_NUMBER, number_value(number));
    const AbstractValue **made = &c->small_numbers[(int)number];
    if (!*made)
        *made = with_value(c, &ANY_NUMBER, number_value(number));
    return *made;
}

const AbstractValue *abstract_str(Checker *c, Chars text) {
    if (text.length > MAX_KNOWN_BYTES)
        return abstract_any(ABSTRACT_STR);
    c->steps += text.length / sizeof(AbstractValue);
    Mark mark = temporaries_mark();
    const AbstractValue *value =
        with_value(c, abstract_any(ABSTRACT_STR), str_value(str_new(text)));
    temporaries_cut(mark);
    return value;
}

AbstractValue *abstract_open_tensor(Checker *c, int rank) {
    Dim *dim = NEW_ARRAY(c, Dim, (size_t)rank);
    for (int i = 0; i < rank; i++)
        dim[i] = OPEN;
    AbstractValue *value = NEW(c, AbstractValue);
    value->kind = ABSTRACT_TENSOR;
    value->tensor.shape = (Shape){dim, rank};
    return value;
}

AbstractValue *abstract_tensor(Checker *c, Shape shape) {
    AbstractValue *value = abstract_open_tensor(c, shape.rank);
    for (int i = 0; i < shape.rank; i++)
        ((Dim *)value->tensor.shape.dim)[i] = shape.dim[i];
    return value;
}

AbstractValue *abstract_tail(Checker *c, Shape tail) {
    while (tail.rank > 0 && tail.dim[0] == OPEN)
        tail = (Shape){tail.dim + 1, tail.rank - 1};
    AbstractValue *value = abstract_tensor(c, tail);
    value->tensor.tail = value->tensor.shape;
    value->tensor.shape = (Shape){.rank = UNRANKED};
    return value;
}

const AbstractValue *abstract_outline(Checker *c, ValueOutline outline) {
    return abstract_copy(c, &(AbstractValue){.kind = ABSTRACT_UNKNOWN, .outline = outline});
}

AbstractValue *with_dtype(AbstractValue *tensor, DType dtype) {
    tensor->tensor.dtype = dtype;
    tensor->tensor.has_dtype = true;
    return tensor;
}

AbstractValue *shaped_like(Checker *c, const AbstractValue *x, Shape shape) {
    AbstractValue *tensor = abstract_tensor(c, shape);
    return x->kind == ABSTRACT_TENSOR && x->tensor.has_dtype ? with_dtype(tensor, x->tensor.dtype)
                                                             : tensor;
}

AbstractValue *abstract_items(Checker *c, AbstractKind kind, const AbstractValue *const *items,
                              size_t count) {
    static const AbstractValue *const none[1];
    AbstractValue *value = abstract_uniform(c, kind, (Dim)count, NULL);
    value->parts.items = count ? items : none;
    return value;
}

AbstractValue *abstract_uniform(Checker *c, AbstractKind kind, Dim length,
                                const AbstractValue *each) {
    AbstractValue *value = NEW(c, AbstractValue);
    value->kind = kind;
    value->parts.length = length;
    value->parts.rest = each;
    return value;
}

const AbstractValue *abstract_case(Checker *c, Symbol *variant, const AbstractValue *payload) {
    AbstractValue *value = abstract_uniform(c, ABSTRACT_CASE, 0, payload);
    value->parts.variant = variant;
    return value;
}

/* From the run time's values */

static const AbstractValue *abstract_of_tensor(Checker *c, Value tensor) {
    const Array *array = tensor.tensor->array;
    AbstractValue *value = with_dtype(abstract_tensor(c, array->shape), array->dtype);
    value->tensor.born = c->steps;
    bool is_known = !array_is_hollow(array) && array->count <= MAX_KNOWN_ELEMENTS;
    return is_known ? with_value(c, value, tensor) : value;
}

static const AbstractValue *abstract_of_list(Checker *c, const List *list) {
    const AbstractValue **items = NEW_ARRAY(c, const AbstractValue *, list->count);
    for (size_t i = 0; i < list->count; i++)
        items[i] = abstract_of_value(c, list->items[i]);
    const AbstractValue *value = abstract_items(c, ABSTRACT_LIST, items, list->count);
    if (list->count <= MAX_KNOWN_ITEMS)
        return value;
    return abstract_uniform(c, ABSTRACT_LIST, (Dim)list->count, join_items(c, &value->parts));
}

static const AbstractValue *abstract_of_table(Checker *c, AbstractKind kind, const Table *table) {
    const AbstractValue **items = NEW_ARRAY(c, const AbstractValue *, table->count);
    Symbol **keys = NEW_ARRAY(c, Symbol *, table->count);
    size_t count = 0;
    for (const Entry *entry = NULL; (entry = table_next(table, entry)); count++) {
        keys[count] = symbol_for(c, str_chars(entry->key));
        items[count] = abstract_of_value(c, entry->value);
    }
    AbstractValue *value = abstract_items(c, kind, items, count);
    value->parts.keys = keys;
    return value;
}

static const AbstractValue *abstract_of_case(Checker *c, const Case *variant) {
    const AbstractValue *payload =
        is_absent(variant->payload) ? NULL : abstract_of_value(c, variant->payload);
    return abstract_case(c, symbol_for(c, str_chars(variant->name)), payload);
}

static const AbstractValue *outline_of(Checker *c, unsigned form, Shape shape) {
    return abstract_outline(c, (ValueOutline){.form = form, .tensor = abstract_tensor(c, shape)});
}

const AbstractValue *abstract_of_value(Checker *c, Value value) {
    spend(c, 1);
    switch (value.kind) {
    case KIND_OPAQUE:
        return value.opaque;
    case KIND_UNIT:
        return abstract_any(ABSTRACT_UNIT);
    case KIND_BOOL:
        return abstract_bool(value.i64);
    case KIND_NUMBER:
        return abstract_number(c, value.number);
    case KIND_I64:
        return with_value(c, &ANY_INTEGER, value);
    case KIND_TENSOR:
        return abstract_of_tensor(c, value);
    case KIND_COMPLEX: /* a tensor of no known dtype may be complex */
        return abstract_tensor(c, value.tensor->array->shape);
    case KIND_STR:
        return abstract_str(c, str_chars(value.str));
    case KIND_BYTES:
        return abstract_any(ABSTRACT_BYTES);
    case KIND_LIST:
        return abstract_of_list(c, value.list);
    case KIND_RECORD:
        return abstract_of_table(c, ABSTRACT_RECORD, value.table);
    case KIND_DICT:
        return abstract_of_table(c, ABSTRACT_DICT, value.table);
    case KIND_CASE:
        return abstract_of_case(c, value.variant);
    case KIND_QUANTIZED:
        return outline_of(c, OUTLINE_QUANTIZED,
                          SHAPE((Dim)value.quantized->rows, (Dim)value.quantized->columns));
    case KIND_MODEL:
        return outline_of(c, OUTLINE_MODEL, SHAPE((Dim)value.model->feature_count));
    default:
        return UNKNOWN;
    }
}

/* Questions */

Kind run_time_kind(const AbstractValue *value) {
    static const Kind kinds[ABSTRACT_KINDS] = {
        [ABSTRACT_TENSOR] = KIND_TENSOR, [ABSTRACT_BOOL] = KIND_BOOL,
        [ABSTRACT_STR] = KIND_STR,       [ABSTRACT_BYTES] = KIND_BYTES,
        [ABSTRACT_UNIT] = KIND_UNIT,     [ABSTRACT_LIST] = KIND_LIST,
        [ABSTRACT_DICT] = KIND_DICT,     [ABSTRACT_RECORD] = KIND_RECORD,
        [ABSTRACT_CASE] = KIND_CASE,     [ABSTRACT_FUNCTION] = KIND_CLOSURE};
    return kinds[value->kind];
}

Value known_value(const Checker *c, const AbstractValue *value) {
    if (value->known.kind != KIND_TENSOR || rank_of(value) == 0)
        return value->known;
    return c->analysis->heap->may_be_overwritten(c, &value->tensor) ? ABSENT : value->known;
}

const AbstractValue *abstract_vague(Checker *c, const AbstractValue *value) {
    bool is_tensor = value->kind == ABSTRACT_TENSOR;
    bool is_related = is_tensor && (is_formula(value->tensor.formula) || value->tensor.is_count ||
                                    value->tensor.is_share || value->tensor.is_iota);
    if ((is_absent(value->known) && !is_related) || value->kind == ABSTRACT_UNIT)
        return value;
    if (!is_tensor)
        return abstract_any(value->kind);
    if (value->tensor.is_bare && !value->tensor.units)
        return value->tensor.is_integer ? &ANY_INTEGER : &ANY_NUMBER;
    AbstractValue *vague = with_value(c, value, ABSENT);
    vague->tensor.formula = 0;
    vague->tensor.is_count = vague->tensor.is_share = vague->tensor.is_iota = false;
    return vague;
}

bool known_count(const AbstractValue *abstract, Dim *count) {
    Value value = abstract->known;
    if (!value_is_scalar(value) || (value.kind != KIND_I64 && !fits_i64(value_element(value))))
        return false;
    *count = value_bits(value);
    return true;
}

bool is_constant(const AbstractValue *value) {
    Dim count;
    return known_count(value, &count) && (double)count == value_element(value->known);
}

bool may_be_single(const AbstractValue *tensor) {
    Shape axes = known_axes(tensor);
    for (int i = 0; i < axes.rank; i++)
        if (axes.dim[i] != 1 && !is_open(axes.dim[i]))
            return false;
    return true;
}

bool is_fully_known(const AbstractValue *value) {
    for (int i = 0; i < rank_of(value); i++)
        if (is_open(value->tensor.shape.dim[i]))
            return false;
    return rank_of(value) != UNRANKED;
}

Dim element_count(const AbstractValue *value) {
    Dim count = 1;
    for (int i = 0; i < rank_of(value); i++)
        if (__builtin_mul_overflow(count, value->tensor.shape.dim[i], &count))
            return OPEN;
    return is_fully_known(value) ? count : OPEN;
}

Dim position_of_key(const Parts *parts, const Symbol *key) {
    for (Dim i = 0; parts->keys && i < parts->length; i++)
        if (parts->keys[i] == key)
            return i;
    return OPEN;
}

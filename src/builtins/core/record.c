/* Records and dicts, and the identity of values. */
#include "vm/builtin.h"
#include "vm/operator.h"

static Table *table_argument(const Args *args) {
    return args->values[0].table;
}

static Value keys_body(const Args *args) {
    const Table *table = table_argument(args);
    size_t count = table->count;
    if (arg_given(args, 1) && arg_size(args, 1) < count)
        count = arg_size(args, 1);
    List *keys = list_new(count);
    for (const Entry *entry = NULL; count-- > 0 && (entry = table_next(table, entry));)
        list_push(keys, str_value(entry->key));
    return list_value(keys);
}

static Value field_body(const Args *args) {
    Value value = table_get(table_argument(args), args->values[1].str);
    if (is_absent(value))
        fail_missing_field(table_argument(args), args->values[1].str);
    return value;
}

static Value has_field_body(const Args *args) {
    return bool_value(args->values[0].kind == KIND_RECORD &&
                      table_find(table_argument(args), args->values[1].str));
}

static Value with_field_body(const Args *args) {
    return record_value(table_with(table_argument(args), args->values[1].str, args->values[2]));
}

static Value dict_new_body(UNUSED const Args *args) {
    return dict_value(table_new(0));
}

static Value dict_set_body(const Args *args) {
    table_set(table_argument(args), dict_key(args->values[1]), args->values[2]);
    return UNIT;
}

static Value dict_del_body(const Args *args) {
    table_delete(table_argument(args), dict_key(args->values[1]));
    return UNIT;
}

static Value look_up(const Args *args) {
    return table_get(table_argument(args), dict_key(args->values[1]));
}

static Value dict_get_body(const Args *args) {
    Value value = look_up(args);
    return is_absent(value) ? none_value() : some_value(value);
}

static Value dict_must_body(const Args *args) {
    Value value = look_up(args);
    if (is_absent(value))
        fail_missing_key(table_argument(args), dict_key(args->values[1]));
    return value;
}

static Value dict_or_body(const Args *args) {
    Value value = look_up(args);
    return is_absent(value) ? args->values[2] : value;
}

static Value dict_has_body(const Args *args) {
    return bool_value(!is_absent(look_up(args)));
}

/* Whether the value is one of those that are the same as any equal value of their kind. */
static bool lacks_identity(Value value) {
    return !is_object(value) || value.kind == KIND_STR || value_is_scalar(value) ||
           (value.kind == KIND_CASE && is_absent(value.variant->payload));
}

static Value is_same_body(const Args *args) {
    Value a = args->values[0], b = args->values[1];
    if (lacks_identity(a) != lacks_identity(b))
        return bool_value(false);
    if (lacks_identity(a))
        return bool_value((a.kind == KIND_I64) == (b.kind == KIND_I64) && value_equal(a, b));
    return bool_value(a.object == b.object);
}

const Builtin record_builtins[] = {
    {.name = "columns",
     .params = "record: Record, [limit: Count]",
     .result = "List[Str]",
     .doc = "The names of a record's fields in order, or the first of them up to a limit.",
     .body = keys_body,
     .traits = RECORDABLE,
     .rule = RULE_KEYS,
     .derivative = NO_DERIVATIVE},
    {.name = "has_field",
     .params = "record, name: Str",
     .result = "Bool",
     .doc = "Whether it is a record, and has a field with that name.",
     .body = has_field_body,
     .traits = RECORDABLE,
     .rule = RULE_HAS_FIELD,
     .derivative = NO_DERIVATIVE},
    {.name = "field",
     .params = "record: Record, name: Str",
     .result = "Any",
     .doc = "The field with that name, which need not be an identifier. Fails if absent.",
     .body = field_body,
     .traits = RECORDABLE,
     .rule = RULE_FIELD,
     .derivative = DIFFERENTIABLE,
     .samples = "field({ a: v }, \"a\")"},
    {.name = "with_field",
     .params = "record: Record, name: Str, v",
     .result = "Record",
     .doc = "A copy of the record with that field replaced, or added last.",
     .body = with_field_body,
     .traits = RECORDABLE,
     .rule = RULE_WITH_FIELD,
     .derivative = DIFFERENTIABLE,
     .samples = "with_field({ a: v }, \"b\", s)"},
    {.name = "dict_new",
     .params = "",
     .result = "Dict",
     .doc = "A new empty dict. Its keys are Strs, kept in order of insertion.",
     .body = dict_new_body,
     .traits = RECORDABLE,
     .rule = RULE_DICT_NEW,
     .derivative = NO_DERIVATIVE},
    {.name = "dict_set",
     .params = "d: Dict, key, v",
     .result = "Unit",
     .doc = "Stores v under the key, in place. A number as a key stands for its exact text.",
     .body = dict_set_body,
     .traits = CHANGES_DICT | RECORDABLE,
     .rule = RULE_DICT_SET,
     .derivative = NO_DERIVATIVE},
    {.name = "dict_del",
     .params = "d: Dict, key",
     .result = "Unit",
     .doc = "Removes the key in place, if it is there.",
     .body = dict_del_body,
     .traits = CHANGES_DICT,
     .rule = RULE_DICT_DEL,
     .derivative = NO_DERIVATIVE},
    {.name = "dict_get",
     .params = "d: Dict, key",
     .result = "Opt",
     .doc = "Some of the value under the key, or None.",
     .body = dict_get_body,
     .traits = RECORDABLE,
     .rule = RULE_DICT_GET,
     .derivative = DIFFERENTIABLE,
     .samples =
         "match dict_get(fold(fn(d, x) { d[1] = x d }, dict_new(), m), 1) { Some(x) => x, None => 0 }"},
    {.name = "dict_must",
     .params = "d: Dict, key",
     .result = "Any",
     .doc = "The value under the key. Fails if absent.",
     .body = dict_must_body,
     .traits = RECORDABLE,
     .rule = RULE_DICT_MUST,
     .derivative = DIFFERENTIABLE,
     .samples = "dict_must(fold(fn(d, x) { d[1] = x d }, dict_new(), m), 1)"},
    {.name = "dict_or",
     .params = "d: Dict, key, default",
     .result = "Any",
     .doc = "The value under the key, or else default, which is not stored.",
     .body = dict_or_body,
     .traits = RECORDABLE,
     .rule = RULE_DICT_OR,
     .derivative = DIFFERENTIABLE,
     .samples = "dict_or(dict_new(), 1, s)"},
    {.name = "dict_has",
     .params = "d: Dict, key",
     .result = "Bool",
     .doc = "Whether the dict has the key.",
     .body = dict_has_body,
     .traits = RECORDABLE,
     .rule = RULE_DICT_HAS,
     .derivative = NO_DERIVATIVE},
    {.name = "dict_keys",
     .params = "d: Dict",
     .result = "List[Str]",
     .doc = "A new list of the keys, in order of insertion.",
     .body = keys_body,
     .traits = RECORDABLE,
     .rule = RULE_KEYS,
     .derivative = NO_DERIVATIVE},
    {.name = "is_same",
     .params = "a, b",
     .result = "Bool",
     .doc = "Whether a and b are one object, or equal scalars, Strs or Bools of one kind.",
     .body = is_same_body,
     .derivative = NO_DERIVATIVE},
    {0},
};

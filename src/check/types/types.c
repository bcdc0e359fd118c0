#include "check/types/types.h"

#include "check/domain/units.h"
#include "check/types/type_check.h"
#include "check/walk/contract.h"

static const struct {
    const char *name;
    AbstractKind kind;
    const AbstractValue *scalar;
} predefined_types[] = {
    {"I64", ABSTRACT_TENSOR, &ANY_INTEGER},
    {"Byte", ABSTRACT_TENSOR, &ANY_INTEGER},
    {"F64", ABSTRACT_TENSOR, &ANY_SCALAR},
    {"Bool", ABSTRACT_BOOL, NULL},
    {"Str", ABSTRACT_STR, NULL},
    {"Bytes", ABSTRACT_BYTES, NULL},
    {"Unit", ABSTRACT_UNIT, NULL},
    {"Arr", ABSTRACT_LIST, NULL},
    {"List", ABSTRACT_LIST, NULL},
    {"Dict", ABSTRACT_DICT, NULL},
    {"Tensor", ABSTRACT_UNKNOWN, NULL},
    {"Generator", ABSTRACT_UNKNOWN, NULL},
};

static size_t predefined_position(const Name *name) {
    size_t i = 0;
    while (i < COUNT_OF(predefined_types) && !name_is(name, predefined_types[i].name))
        i++;
    return i;
}

bool is_predefined_type(const Name *name) {
    return predefined_position(name) < COUNT_OF(predefined_types);
}

/* Structs and enums */

AbstractValue *abstract_nominal(Checker *c, const Declaration *type,
                                const AbstractValue *const *arguments) {
    AbstractValue *value = abstract_uniform(
        c, type->node->kind == NODE_ENUM ? ABSTRACT_CASE : ABSTRACT_RECORD, 0, NULL);
    value->parts.type = type;
    value->parts.type_arguments = arguments;
    return value;
}

static size_t parameter_count(const Declaration *type) {
    return node_count(type->node->declaration.type_params);
}

const AbstractValue **unknown_type_arguments(Checker *c, const Declaration *type) {
    size_t count = parameter_count(type);
    const AbstractValue **arguments = count ? NEW_ARRAY(c, const AbstractValue *, count) : NULL;
    for (size_t i = 0; i < count; i++)
        arguments[i] = UNKNOWN;
    return arguments;
}

const AbstractValue *type_argument(const AbstractValue *nominal, size_t index) {
    const Parts *parts = &nominal->parts;
    bool is_known = parts->type && parts->type_arguments && index < parameter_count(parts->type);
    return is_known ? parts->type_arguments[index] : UNKNOWN;
}

const AbstractValue *optional_type(Checker *c, OptionalType which, UNUSED Truth has_payload,
                                   const AbstractValue *payload) {
    const Declaration *type = symbol_for(c, chars_of(which == OPT_TYPE ? "Opt" : "Res"))->type;
    while (type->script != c->prelude)
        type = type->earlier;
    const AbstractValue **arguments = unknown_type_arguments(c, type);
    for (size_t i = 0; i < parameter_count(type); i++)
        arguments[i] = i == 0 ? as_stored(c, payload) : abstract_any(ABSTRACT_STR);
    return abstract_nominal(c, type, arguments);
}

bool is_opt_or_res(const AbstractValue *value) {
    const Declaration *type = value->kind == ABSTRACT_CASE ? value->parts.type : NULL;
    return type && (chars_are(type->name->text, "Opt") || chars_are(type->name->text, "Res"));
}

static Dim position_among(const Node *names, const Node *annotation) {
    bool is_lone = annotation->kind == NODE_NAMED_TYPE && !annotation->type.qualifiers;
    for (Dim i = 0; is_lone && names; names = names->next, i++)
        if (names->name == annotation->name)
            return i;
    return OPEN;
}

/* Another file's annotations are not trusted, except where a member's type is a type parameter. */
const AbstractValue *member_type(Checker *c, const AbstractValue *nominal, const Node *member) {
    const Declaration *type = nominal->parts.type;
    TypeScope scope = {.names = type->node->declaration.type_params,
                       .arguments = nominal->parts.type_arguments};
    if (!member->pair.type)
        return UNKNOWN;
    if (type->script == c->entry)
        return declared_type(c, member->pair.type, scope);
    Dim position = position_among(scope.names, member->pair.type);
    return position == OPEN ? UNKNOWN : type_argument(nominal, (size_t)position);
}

const AbstractValue *payload_type(Checker *c, const Symbol *variant, const AbstractValue *subject) {
    bool is_of_subject = subject->kind == ABSTRACT_CASE && subject->parts.type == variant->owner;
    if (!variant->owner || variant->is_ambiguous || (variant->has_rival_owner && !is_of_subject))
        return UNKNOWN;
    return member_type(c, is_of_subject ? subject : abstract_nominal(c, variant->owner, NULL),
                       variant->variant);
}

/* Reading annotations */

static const AbstractValue *declared_signature(Checker *c, const Node *annotation,
                                               TypeScope scope) {
    size_t count = node_count(annotation->function.params), i = 0;
    const AbstractValue **params = NEW_ARRAY(c, const AbstractValue *, count);
    for (const Node *param = annotation->function.params; param; param = param->next)
        params[i++] = declared_type(c, param, scope);
    const Node *result = annotation->function.result;
    return abstract_function(c, (Callee){.form = CALLEE_SIGNATURE,
                                         .params = params,
                                         .param_count = count,
                                         .result = result ? declared_type(c, result, scope)
                                                          : abstract_any(ABSTRACT_UNIT)});
}

static const AbstractValue *declared_argument(Checker *c, const Node *annotation, size_t index,
                                              TypeScope scope) {
    const Node *argument = annotation->type.arguments;
    for (; argument && index > 0; index--)
        argument = argument->next;
    return argument ? declared_type(c, argument, scope) : UNKNOWN;
}

static const AbstractValue *declared_predefined(Checker *c, const Node *annotation,
                                                TypeScope scope) {
    size_t position = predefined_position(annotation->name);
    if (position == COUNT_OF(predefined_types))
        return UNKNOWN;
    AbstractKind kind = predefined_types[position].kind;
    if (kind != ABSTRACT_LIST && kind != ABSTRACT_DICT)
        return kind == ABSTRACT_TENSOR ? predefined_types[position].scalar : abstract_any(kind);
    AbstractValue *value = abstract_uniform(
        c, kind, OPEN, declared_argument(c, annotation, kind == ABSTRACT_DICT, scope));
    value->parts.is_declared = true;
    if (kind == ABSTRACT_DICT)
        value->parts.key_type = declared_argument(c, annotation, 0, scope);
    return value;
}

static const AbstractValue *declared_name(Checker *c, const Node *annotation, TypeScope scope) {
    Symbol *name = symbol_of(c, annotation->name);
    Dim position = position_among(scope.names, annotation);
    if (position != OPEN && scope.is_rigid)
        return abstract_copy(
            c, &(AbstractValue){.kind = ABSTRACT_TYPE_PARAMETER, .type_parameter = name});
    if (position != OPEN)
        return scope.arguments ? scope.arguments[position] : UNKNOWN;
    const Declaration *type = name->type;
    if (!type || (type->script != c->entry && type->node->kind != NODE_ENUM))
        return declared_predefined(c, annotation, scope);
    const AbstractValue **arguments = unknown_type_arguments(c, type);
    for (size_t i = 0; i < parameter_count(type); i++)
        arguments[i] = declared_argument(c, annotation, i, scope);
    return abstract_nominal(c, type, arguments);
}

static const AbstractValue *read_annotation(Checker *c, const Node *annotation, TypeScope scope) {
    spend(c, 1);
    Contract contract = {.site = ON_FIELD, .at = annotation, .script = c->script};
    if (annotation->kind == NODE_SHAPE && node_count(annotation->items) > MAX_RANK)
        return UNKNOWN;
    if (annotation->kind == NODE_SHAPE)
        return admit_units(c, &contract, annotation, shape_written(c, c->script, annotation));
    if (names_units(c, &contract, annotation))
        return admit_units(c, &contract, annotation, abstract_any(ABSTRACT_TENSOR));
    if (annotation->kind == NODE_FUNCTION_TYPE)
        return declared_signature(c, annotation, scope);
    if (annotation->kind != NODE_NAMED_TYPE || annotation->type.qualifiers)
        return UNKNOWN;
    return declared_name(c, annotation, scope);
}

/* One annotation gives one pointer, so that a memoised call is recognised by its arguments. */
const AbstractValue *declared_type(Checker *c, const Node *annotation, TypeScope scope) {
    if (scope.names)
        return read_annotation(c, annotation, scope);
    const AbstractValue *type = lookup_get(&type_check(c)->types, annotation);
    if (!type) {
        type = read_annotation(c, annotation, scope);
        lookup_set(&type_check(c)->types, &c->arena, annotation, type);
    }
    return type;
}

/* Fitting */

static const AbstractValue *key_type_of(const AbstractValue *dict) {
    return dict->parts.key_type ? dict->parts.key_type : UNKNOWN;
}

static bool items_fit(Checker *c, const AbstractValue *type, const Parts *list) {
    if (list->rest)
        return fits(c, type, list->rest);
    for (Dim i = 0; i < list->length; i++)
        if (!fits(c, type, list->items[i]))
            return false;
    return true;
}

static bool fits_nominal(Checker *c, const AbstractValue *type, const AbstractValue *value) {
    if (value->kind != type->kind)
        return false;
    const Declaration *wanted = type->parts.type, *found = value->parts.type;
    if (!wanted || !found || wanted->node->kind == NODE_TYPE || found->node->kind == NODE_TYPE)
        return true;
    for (size_t i = 0; i < parameter_count(wanted); i++)
        if (!fits(c, type_argument(type, i), type_argument(value, i)))
            return false;
    return wanted->name == found->name;
}

bool fits(Checker *c, const AbstractValue *type, const AbstractValue *value) {
    spend(c, 1);
    if (type->kind == ABSTRACT_TYPE_PARAMETER && value->kind == ABSTRACT_TYPE_PARAMETER)
        return type->type_parameter == value->type_parameter;
    if (is_untyped(type) || is_untyped(value))
        return true;
    switch (type->kind) {
    case ABSTRACT_TENSOR:
        return value->kind == ABSTRACT_TENSOR &&
               (rank_of(value) == 0 || rank_of(type) > 0 || !is_fully_known(value));
    case ABSTRACT_UNIT:
        return value->kind != ABSTRACT_FUNCTION;
    case ABSTRACT_LIST:
        return value->kind == ABSTRACT_TENSOR ||
               (value->kind == ABSTRACT_LIST &&
                items_fit(c, type->parts.rest ? type->parts.rest : UNKNOWN, &value->parts));
    case ABSTRACT_DICT:
        if (value->kind == ABSTRACT_RECORD)
            return !value->parts.type && value->parts.length == 0;
        return value->kind == ABSTRACT_DICT && fits(c, key_type_of(type), key_type_of(value)) &&
               fits(c, type->parts.rest, value->parts.rest);
    case ABSTRACT_RECORD:
    case ABSTRACT_CASE:
        return fits_nominal(c, type, value);
    default:
        return value->kind == type->kind;
    }
}

/* What stands inside the value at the place of an annotation's argument. */
static const AbstractValue *inner_value(const AbstractValue *value, size_t index) {
    if (value->kind == ABSTRACT_LIST && !value->parts.rest)
        return value->parts.length > 0 ? value->parts.items[0] : UNKNOWN;
    if (value->kind == ABSTRACT_DICT && index == 0)
        return key_type_of(value);
    if (value->kind == ABSTRACT_LIST || value->kind == ABSTRACT_DICT)
        return value->parts.rest;
    bool is_nominal = value->kind == ABSTRACT_RECORD || value->kind == ABSTRACT_CASE;
    return is_nominal ? type_argument(value, index) : UNKNOWN;
}

void infer_type_arguments(Checker *c, const Declaration *type, const AbstractValue **arguments,
                          const Node *annotation, const AbstractValue *value) {
    if (!arguments || annotation->kind != NODE_NAMED_TYPE)
        return;
    Dim position = position_among(type->node->declaration.type_params, annotation);
    if (position != OPEN && arguments[position]->kind == ABSTRACT_UNKNOWN)
        arguments[position] = as_stored(c, value);
    size_t index = 0;
    for (const Node *inner = annotation->type.arguments; inner; inner = inner->next)
        infer_type_arguments(c, type, arguments, inner, inner_value(value, index++));
}

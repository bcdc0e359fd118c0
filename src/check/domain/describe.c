/* Abstract values in words, for diagnostics and editors. abstract_value.h declares these. */
#include <inttypes.h>

#include "check/domain/analysis.h"
#include "check/domain/units.h"

enum { MAX_TYPE_DEPTH = 4 };

static const char *listed_sizes(const Checker *c, Shape shape) {
    Text *text = text_new();
    for (int i = 0; i < shape.rank; i++)
        text_printf(text, "%s%s", i ? ", " : "", size_text(c, shape.dim[i]));
    return text->bytes;
}

const char *sizes_text(const Checker *c, Shape shape) {
    return scratch_text("[%s]", listed_sizes(c, shape));
}

const char *axes_text(const Checker *c, const AbstractValue *tensor) {
    return scratch_text("[%s%s]", rank_of(tensor) == UNRANKED ? "..., " : "",
                        listed_sizes(c, known_axes(tensor)));
}

/* NULL if the value has no outline. */
static const char *outline_text(const Checker *c, const AbstractValue *value) {
    if (value->kind != ABSTRACT_UNKNOWN || value->outline.form == OUTLINE_NONE)
        return NULL;
    Shape shape = value->outline.tensor->tensor.shape;
    if (value->outline.form == OUTLINE_QUANTIZED)
        return scratch_text("a quantised weight of shape %s", sizes_text(c, shape));
    return scratch_text(value->outline.form == OUTLINE_MODEL ? "a boosted model of %s features"
                                                             : "a column of %s numbers or Strs",
                        size_text(c, shape.dim[0]));
}

/* A container without a cell is described by its type, which says more than its contents do. */
static const AbstractValue *behind_handle(Checker *c, const AbstractValue *value) {
    return is_mutable(value) && value->parts.cell ? contents_of(c, value) : value;
}

static const char *type_at(Checker *c, const AbstractValue *value, int depth);

static const char *listed_types(Checker *c, const AbstractValue *const *types, size_t count,
                                int depth) {
    Text *text = text_new();
    for (size_t i = 0; i < count; i++)
        text_printf(text, "%s%s", i ? ", " : "", type_at(c, types[i], depth + 1));
    return text->bytes;
}

static const char *list_type(Checker *c, const Parts *list, int depth) {
    enum { ITEMS_SHOWN = 4 };
    if (list->rest)
        return may_be_anything(list->rest) && list->rest->kind != ABSTRACT_TYPE_PARAMETER
                   ? "a list"
                   : scratch_text("Arr[%s]", type_at(c, list->rest, depth + 1));
    size_t count = (size_t)list->length;
    if (count == 0 || count > ITEMS_SHOWN)
        return scratch_text("a list of %zu items", count);
    return scratch_text("a list of %s", listed_types(c, list->items, count, depth));
}

static const char *nominal_type(Checker *c, const AbstractValue *value, int depth) {
    const Parts *parts = &value->parts;
    if (has_known_case(value))
        return scratch_text("the case %s", parts->variant->text.bytes);
    if (!parts->type)
        return value->kind == ABSTRACT_CASE ? "a case of an enum" : "a record";
    const char *name = parts->type->name->text.bytes;
    size_t count =
        parts->type_arguments ? node_count(parts->type->node->declaration.type_params) : 0;
    return count
               ? scratch_text("%s[%s]", name, listed_types(c, parts->type_arguments, count, depth))
               : name;
}

static const char *function_type(Checker *c, const Callee *callee, int depth) {
    if (callee->form != CALLEE_SIGNATURE)
        return "a function";
    return scratch_text("fn(%s) -> %s", listed_types(c, callee->params, callee->param_count, depth),
                        type_at(c, callee->result, depth + 1));
}

static const char *type_at(Checker *c, const AbstractValue *value, int depth) {
    static const char *const names[ABSTRACT_KINDS] = {[ABSTRACT_BOOL] = "Bool",
                                                      [ABSTRACT_STR] = "Str",
                                                      [ABSTRACT_BYTES] = "Bytes",
                                                      [ABSTRACT_UNIT] = "Unit"};
    value = behind_handle(c, value);
    if (names[value->kind])
        return names[value->kind];
    switch (depth < MAX_TYPE_DEPTH ? value->kind : ABSTRACT_UNKNOWN) {
    case ABSTRACT_TENSOR:
        if (rank_of(value) == UNRANKED && known_axes(value).rank == 0)
            return "Tensor";
        if (rank_of(value) == 0)
            return is_i64(value) ? "I64" : "F64";
        return scratch_text("%s%s", depth ? "" : "a tensor of shape ", axes_text(c, value));
    case ABSTRACT_LIST:
        return list_type(c, &value->parts, depth);
    case ABSTRACT_DICT:
        if (!value->parts.key_type)
            return "Dict";
        return scratch_text(
            "Dict[%s]",
            listed_types(c, (const AbstractValue *[]){value->parts.key_type, value->parts.rest}, 2,
                         depth));
    case ABSTRACT_RECORD:
    case ABSTRACT_CASE:
        return nominal_type(c, value, depth);
    case ABSTRACT_FUNCTION:
        return function_type(c, value->callee, depth);
    case ABSTRACT_TYPE_PARAMETER:
        return value->type_parameter->text.bytes;
    default:
        return depth ? "_" : "an unknown value";
    }
}

const char *type_text(Checker *c, const AbstractValue *value) {
    return type_at(c, value, 0);
}

const char *abstract_text(Checker *c, const AbstractValue *value) {
    if (outline_text(c, value))
        return outline_text(c, value);
    if (value->kind == ABSTRACT_TENSOR && known_axes(value).rank == 0 && !value->tensor.is_integer)
        return rank_of(value) == 0 ? "a scalar" : "a tensor";
    const Parts *list = value->kind == ABSTRACT_LIST ? &behind_handle(c, value)->parts : NULL;
    if (list && list->length != OPEN && !list->may_have_changed)
        return scratch_text("a list of %s item%s", size_text(c, list->length),
                            list->length == 1 ? "" : "s");
    return type_text(c, value);
}

/* The words for facts, declared in fact.h. */
#include <inttypes.h>

#include "check/domain/share.h"
#include "check/domain/units.h"
#include "check/types/types.h"
#include "check/walk/call.h"

enum { MAX_TYPE_DEPTH = 4 };

const char *sizes_text(Shape shape) {
    Text *text = text_new();
    for (int i = 0; i < shape.rank; i++) {
        text_append_string(text, i ? ", " : "");
        if (shape.dim[i] == OPEN)
            text_append_byte(text, '_');
        else
            text_printf(text, "%" PRId64, shape.dim[i]);
    }
    return scratch_text("[%s]", text->bytes);
}

static const char *type_at(Checker *c, const Fact *fact, int depth);

static const char *listed_types(Checker *c, const Fact *const *types, size_t count, int depth) {
    Text *text = text_new();
    for (size_t i = 0; i < count; i++)
        text_printf(text, "%s%s", i ? ", " : "", type_at(c, types[i], depth + 1));
    return text->bytes;
}

static const char *list_type(Checker *c, const Parts *list, int depth) {
    enum { ITEMS_SHOWN = 4 };
    if (list->rest)
        return is_unjudged(list->rest) && list->rest->kind != FACT_TYPE_PARAMETER
                   ? "a list"
                   : scratch_text("Arr[%s]", type_at(c, list->rest, depth + 1));
    size_t count = (size_t)list->length;
    if (count == 0 || count > ITEMS_SHOWN)
        return scratch_text("a list of %zu items", count);
    return scratch_text("a list of %s", listed_types(c, list->items, count, depth));
}

static const char *nominal_type(Checker *c, const Fact *fact, int depth) {
    const Parts *parts = &fact->parts;
    if (has_known_case(fact))
        return scratch_text("the case %s", parts->variant->text.bytes);
    if (!parts->type)
        return fact->kind == FACT_CASE ? "a case of an enum" : "a record";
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

static const char *type_at(Checker *c, const Fact *fact, int depth) {
    static const char *const names[FACT_KINDS] = {
        [FACT_BOOL] = "Bool", [FACT_STR] = "Str", [FACT_BYTES] = "Bytes", [FACT_UNIT] = "Unit"};
    fact = contents_of(c, fact);
    if (names[fact->kind])
        return names[fact->kind];
    switch (depth < MAX_TYPE_DEPTH ? fact->kind : FACT_UNKNOWN) {
    case FACT_TENSOR:
        if (rank_of(fact) == UNRANKED)
            return "Tensor";
        if (rank_of(fact) == 0)
            return is_i64(fact) ? "I64" : "F64";
        return scratch_text("%s%s", depth ? "" : "a tensor of shape ",
                            sizes_text(fact->tensor.shape));
    case FACT_LIST:
        return list_type(c, &fact->parts, depth);
    case FACT_DICT:
        if (!fact->parts.key_type)
            return "Dict";
        return scratch_text(
            "Dict[%s]",
            listed_types(c, (const Fact *[]){fact->parts.key_type, fact->parts.rest}, 2, depth));
    case FACT_RECORD:
    case FACT_CASE:
        return nominal_type(c, fact, depth);
    case FACT_FUNCTION:
        return function_type(c, fact->callee, depth);
    case FACT_TYPE_PARAMETER:
        return fact->type_parameter->text.bytes;
    default:
        return depth ? "_" : "an unknown value";
    }
}

const char *type_text(Checker *c, const Fact *fact) {
    return type_at(c, fact, 0);
}

const char *fact_text(Checker *c, const Fact *fact) {
    if (fact->kind == FACT_TENSOR && rank_of(fact) < 1 && !fact->tensor.is_integer)
        return rank_of(fact) == 0 ? "a scalar" : "a tensor";
    const Parts *list = fact->kind == FACT_LIST ? &contents_of(c, fact)->parts : NULL;
    if (list && list->length != OPEN && !list->may_have_changed)
        return scratch_text("a list of %" PRId64 " item%s", list->length,
                            list->length == 1 ? "" : "s");
    return type_text(c, fact);
}

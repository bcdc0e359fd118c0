/* What an editor or a session asks about a checked file. */
#include "check/domain/join.h"
#include "check/domain/names.h"
#include "check/domain/units.h"
#include "check/walk/record.h"

/* A body that is walked at a call tells the base pass nothing that holds for every call. */
static bool is_worth_remembering(const Checker *c, const AbstractValue *value) {
    if (c->purpose != CHECK_FOR_EDITOR || c->script != c->entry || c->flow.is_dead ||
        is_never(value))
        return false;
    return c->is_deep || !c->activation->function || c->activation->is_definition;
}

/* Joining two containers would share them, and change the findings. The first stands for both. */
void remember(Checker *c, const Node *node, const AbstractValue *value) {
    if (!is_worth_remembering(c, value))
        return;
    Lookup *seen = &c->seen[c->is_deep];
    const AbstractValue *earlier = lookup_get(seen, node);
    if (earlier && earlier->kind == value->kind && value->kind > ABSTRACT_UNIT)
        return;
    lookup_set(seen, &c->arena, node, earlier ? join_fresh(c, earlier, value) : value);
}

static Description describe(Checker *c, const AbstractValue *value) {
    if (!value || is_unjudged(value))
        return (Description){0};
    Description description = {.type = abstract_text(c, value)};
    if (value->kind == ABSTRACT_RECORD)
        description.fields = field_names(c, value);
    if (value->kind != ABSTRACT_TENSOR)
        return description;

    const AbstractTensor *tensor = &value->tensor;
    bool has_units = tensor->units && tensor->units != &ANY_UNITS;
    const char *units = has_units ? units_text(tensor->units) : NULL;
    if (rank_of(value) != UNRANKED)
        description.shape =
            scratch_text("%s%s%s", sizes_text(tensor->shape), units ? " " : "", units ? units : "");
    if (tensor->has_dtype && tensor->dtype != F64)
        description.type =
            scratch_text("%s and dtype %s", description.type, dtype_name(tensor->dtype));
    if (units)
        description.type = scratch_text("%s, in %s", description.type, units);
    return description;
}

/* The deep pass knows more where it knows anything, and annotations fill in where it does not. */
static const AbstractValue *better_of(const AbstractValue *base, const AbstractValue *deep) {
    bool deep_says_little =
        !deep || is_unjudged(deep) || (deep->kind == ABSTRACT_TENSOR && rank_of(deep) == UNRANKED);
    bool base_names_type = base && base->kind == ABSTRACT_CASE;
    return base && !is_unjudged(base) && (deep_says_little || base_names_type) ? base : deep;
}

Description report_describe(const Report *report, const Node *node) {
    Checker *c = report->checker;
    return describe(c,
                    better_of(lookup_get(&c->seen[false], node), lookup_get(&c->seen[true], node)));
}

static const AbstractValue *abstract_at_path(Checker *c, bool is_deep, Chars path) {
    const AbstractValue *value = NULL;
    c->is_deep = is_deep;
    for (const char *at = path.bytes, *end = chars_end(path); at < end && c->top_levels[is_deep];) {
        const char *dot = memchr(at, '.', (size_t)(end - at));
        const Symbol *name = symbol_for(c, chars_between(at, dot ? dot : end));
        const Slot *slot = value ? NULL : find_slot(c->top_levels[is_deep], name);
        if (value)
            value = value->kind == ABSTRACT_RECORD ? find_field_of(c, value, name) : NULL;
        else
            value = !slot ? name->predefined : slot->is_volatile ? NULL : slot->cell.value;
        at = dot && value ? dot + 1 : end;
    }
    return value;
}

Description report_describe_path(const Report *report, Chars path) {
    Checker *c = report->checker;
    const AbstractValue *base = abstract_at_path(c, false, path);
    return describe(c, better_of(base, abstract_at_path(c, true, path)));
}

Description report_describe_result(const Report *report) {
    return describe(report->checker, report->checker->result);
}

/* What an editor or a session asks about a checked file. */
#include "check/domain/join.h"
#include "check/domain/names.h"
#include "check/domain/units.h"
#include "check/walk/record.h"

/* A body that is walked at a call tells the base pass nothing that holds for every call. */
static bool is_worth_remembering(const Checker *c, const Fact *fact) {
    if (c->purpose != CHECK_FOR_EDITOR || c->script != c->entry || c->flow.is_dead ||
        is_never(fact))
        return false;
    return c->is_deep || !c->activation->function || c->activation->is_definition;
}

/* Joining two containers would share them, and change the findings. The first stands for both. */
void remember(Checker *c, const Node *node, const Fact *fact) {
    if (!is_worth_remembering(c, fact))
        return;
    Lookup *seen = &c->seen[c->is_deep];
    const Fact *earlier = lookup_get(seen, node);
    if (earlier && earlier->kind == fact->kind && fact->kind > FACT_UNIT)
        return;
    lookup_set(seen, &c->arena, node, earlier ? join_fresh(c, earlier, fact) : fact);
}

static Description describe(Checker *c, const Fact *fact) {
    if (!fact || is_unjudged(fact))
        return (Description){0};
    Description description = {.type = fact_text(c, fact)};
    if (fact->kind == FACT_RECORD)
        description.fields = field_names(c, fact);
    if (fact->kind != FACT_TENSOR)
        return description;

    const TensorFact *tensor = &fact->tensor;
    bool has_units = tensor->units && tensor->units != &ANY_UNITS;
    const char *units = has_units ? units_text(tensor->units) : NULL;
    if (rank_of(fact) != UNRANKED)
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
static const Fact *better_of(const Fact *base, const Fact *deep) {
    bool deep_says_little =
        !deep || is_unjudged(deep) || (deep->kind == FACT_TENSOR && rank_of(deep) == UNRANKED);
    bool base_names_type = base && base->kind == FACT_CASE;
    return base && !is_unjudged(base) && (deep_says_little || base_names_type) ? base : deep;
}

Description report_describe(const Report *report, const Node *node) {
    Checker *c = report->checker;
    return describe(c,
                    better_of(lookup_get(&c->seen[false], node), lookup_get(&c->seen[true], node)));
}

static const Fact *fact_at_path(Checker *c, bool is_deep, Chars path) {
    const Fact *fact = NULL;
    c->is_deep = is_deep;
    for (const char *at = path.bytes, *end = chars_end(path); at < end && c->top_levels[is_deep];) {
        const char *dot = memchr(at, '.', (size_t)(end - at));
        const Symbol *name = symbol_for(c, chars_between(at, dot ? dot : end));
        const Slot *slot = fact ? NULL : find_slot(c->top_levels[is_deep], name);
        if (fact)
            fact = fact->kind == FACT_RECORD ? find_field_of(c, fact, name) : NULL;
        else
            fact = !slot ? name->predefined : slot->is_volatile ? NULL : slot->cell.fact;
        at = dot && fact ? dot + 1 : end;
    }
    return fact;
}

Description report_describe_path(const Report *report, Chars path) {
    Checker *c = report->checker;
    const Fact *base = fact_at_path(c, false, path);
    return describe(c, better_of(base, fact_at_path(c, true, path)));
}

Description report_describe_result(const Report *report) {
    return describe(report->checker, report->checker->result);
}

#include "check/domain/source.h"

#include "check/domain/analysis.h"
#include "check/domain/outside.h"

/* Nothing that the checker knows of an unknown number or Str can have come from a file. */
static bool can_depend(const AbstractValue *value) {
    if (rank_of(value) == 0)
        return !is_absent(value->known) || is_formula(value->tensor.formula);
    if (value->kind == ABSTRACT_STR)
        return !is_absent(value->known) || value->sketch;
    return known_axes(value).rank > 0;
}

const AbstractValue *with_source(Checker *c, const AbstractValue *value, const DataSource *source) {
    bool has_payload = has_known_case(value) && value->parts.rest;
    if (!source || value->source || !(has_payload || can_depend(value)))
        return value;
    AbstractValue *marked = abstract_copy(c, value);
    marked->source = source;
    if (has_payload)
        marked->parts.rest = with_source(c, value->parts.rest, source);
    return marked;
}

static const DataSource *source_of(Checker *c, const AbstractValue *value) {
    if (value->kind != ABSTRACT_LIST)
        return contents_of(c, value)->source;
    const AbstractValue *contents = contents_of(c, value);
    const Parts *list = &contents->parts;
    const AbstractValue *first = list->items && list->length > 0 ? list->items[0] : list->rest;
    return contents->source || !first ? contents->source : first->source;
}

const AbstractValue *with_source_among(Checker *c, const AbstractValue *result,
                                       const AbstractValue *const *operands, size_t count) {
    if (!c->outside || !c->outside->has_sources || result->source)
        return result;
    for (size_t i = 0; i < count; i++) {
        const DataSource *source = operands[i] ? source_of(c, operands[i]) : NULL;
        if (source)
            return with_source(c, result, source);
    }
    return result;
}

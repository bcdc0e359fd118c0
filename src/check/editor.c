/* What an editor or a session asks about a checked file. */
#include "check/domain/env.h"
#include "check/domain/units.h"
#include "check/passes.h"
#include "check/walk/record.h"

static Description describe_alone(Checker *c, const AbstractValue *value) {
    if (!value ||
        (may_be_anything(value) && (value->kind != ABSTRACT_UNKNOWN || !value->outline.form)))
        return (Description){0};
    Description description = {.type = abstract_text(c, value)};

    if (value->kind != ABSTRACT_TENSOR)
        return description;
    const AbstractTensor *tensor = &value->tensor;
    const char *units = has_dimension(tensor->units) ? units_text(tensor->units) : NULL;
    if (rank_of(value) != UNRANKED || known_axes(value).rank > 0)
        description.shape =
            scratch_text("%s%s%s", axes_text(c, value), units ? " " : "", units ? units : "");
    if (tensor->has_dtype && tensor->dtype != F64)
        description.type =
            scratch_text("%s and dtype %s", description.type, dtype_name(tensor->dtype));
    if (units)
        description.type = scratch_text("%s, in %s", description.type, units);
    return description;
}

static Description describe(Checker *c, const AbstractValue *value) {
    Description description = describe_alone(c, value);
    if (!value || value->kind != ABSTRACT_RECORD)
        return description;
    description.fields = field_names(c, value);
    description.field_types = list_new(description.fields->count);
    const Parts *parts = &(value->parts.cell ? contents_of(c, value) : value)->parts;
    Dim declared = (Dim)description.fields->count - parts->length;
    for (Dim i = -declared; i < parts->length; i++) {
        const char *type = i < 0 ? NULL : describe_alone(c, parts->items[i]).type;
        list_push(description.field_types, str_value(str_from_c(type ? type : "")));
    }
    return description;
}

/* The interpretation knows more where it knows anything, and annotations fill in elsewhere. */
static const AbstractValue *better_of(const AbstractValue *typed,
                                      const AbstractValue *interpreted) {
    if (!typed || may_be_anything(typed))
        return interpreted;
    bool names_enum = typed->kind == ABSTRACT_CASE;
    bool says_nothing =
        !interpreted || (is_untyped(interpreted) && known_axes(interpreted).rank == 0);
    return names_enum || says_nothing ? typed : interpreted;
}

Description report_describe(const Report *report, const Node *node) {
    const FullReport *full = (const FullReport *)report;
    return describe(report->checker, better_of(lookup_get(&full->type_check.observed, node),
                                               lookup_get(&full->interpretation.observed, node)));
}

/* Resumes the pass at the end of the checked file. */
static const AbstractValue *value_at_path(Checker *c, const FinishedPass *pass, Chars path) {
    if (!pass->global)
        return NULL;
    c->analysis = pass->analysis;
    c->state = pass->state;
    c->env = c->global = pass->global;
    const AbstractValue *value = NULL;
    for (const char *at = path.bytes, *end = chars_end(path); at < end;) {
        const char *dot = memchr(at, '.', (size_t)(end - at));
        const Symbol *name = symbol_for(c, chars_between(at, dot ? dot : end));
        if (value)
            value = value->kind == ABSTRACT_RECORD ? find_field_of(c, value, name) : NULL;
        else
            value = c->analysis->lookup(c, name);
        at = dot && value ? dot + 1 : end;
    }
    return value;
}

/* The interpretation is resumed last, since describe() needs it to read the contents of cells. */
Description report_describe_path(const Report *report, Chars path) {
    const FullReport *full = (const FullReport *)report;
    Checker *c = report->checker;
    const AbstractValue *typed = value_at_path(c, &full->type_check, path);
    return describe(c, better_of(typed, value_at_path(c, &full->interpretation, path)));
}

Description report_describe_result(const Report *report) {
    return describe(report->checker, report->checker->result);
}

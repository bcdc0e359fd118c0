#include "check/run/memo.h"

#include "check/domain/diagnostic.h"
#include "check/domain/env.h"
#include "check/domain/join.h"
#include "check/domain/source.h"
#include "check/run/interpretation.h"

enum { CALLS_REMEMBERED = 24, LEAST_STEPS = 12, MAX_ARGUMENT_DEPTH = 8 };

typedef struct PastCall {
    struct PastCall *earlier;
    const AbstractValue **arguments; /* bare contents */
    const AbstractValue *result;
} PastCall;

static bool is_of_std(const Checker *c, const Callee *callee) {
    return callee->script->module->source.is_std && callee->env->kind == ENV_FILE &&
           !c->flow.has_changed_std;
}

/* What it says of its elements holds only until some write. */
static bool tells_elements(const AbstractValue *value) {
    return rank_of(value) > 0 &&
           (!is_absent(value->known) || value->tensor.is_iota || value->tensor.is_count);
}

/* Arguments */

/* The value with bare contents for its containers. NULL if it has a function or too many parts. */
static const AbstractValue *frozen(Checker *c, const AbstractValue *value, size_t *parts_left,
                                   int depth) {
    if (!is_compound(value))
        return tells_elements(value) || has_outline(value, OUTLINE_COLUMN) ? NULL : value;
    const AbstractValue *contents = contents_of(c, value);
    const Parts *parts = &contents->parts;
    size_t count = value->kind != ABSTRACT_FUNCTION && parts->items ? (size_t)parts->length : 0;
    if (value->kind == ABSTRACT_FUNCTION || depth == MAX_ARGUMENT_DEPTH || count >= *parts_left ||
        parts->first_item || parts->last_item)
        return NULL;
    *parts_left -= count + 1;
    AbstractValue *copy = abstract_copy(c, contents);
    const AbstractValue **items = NEW_ARRAY(c, const AbstractValue *, count);
    for (size_t i = 0; i < count; i++) {
        items[i] = frozen(c, parts->items[i], parts_left, depth + 1);
        if (!items[i])
            return NULL;
    }
    copy->parts.items = count ? items : parts->items;
    copy->parts.rest = parts->rest ? frozen(c, parts->rest, parts_left, depth + 1) : NULL;
    return parts->rest && !copy->parts.rest ? NULL : copy;
}

static bool have_one_form(AbstractKind kind, const Parts *a, const Parts *b) {
    if (a->length != b->length || !a->items != !b->items || b->first_item || b->last_item)
        return false;
    if (kind == ABSTRACT_LIST)
        return a->first == b->first && a->step == b->step;
    return a->type == b->type && a->variant == b->variant &&
           (!a->items || a->length == 0 || a->keys == b->keys ||
            memcmp(a->keys, b->keys, (size_t)a->length * sizeof(Symbol *)) == 0);
}

/* Either may be NULL. */
static bool is_like(Checker *c, const AbstractValue *past, const AbstractValue *value) {
    if (!past || !value || past->kind != value->kind)
        return past == value;
    if (!is_compound(past))
        return values_agree(past, value);
    const Parts *a = &past->parts, *b = &contents_of(c, value)->parts;
    if (!have_one_form(past->kind, a, b))
        return false;
    spend(c, a->items ? (size_t)a->length / 4 : 0);
    for (Dim i = 0; a->items && i < a->length; i++)
        if (!is_like(c, a->items[i], b->items[i]))
            return false;
    return is_like(c, a->rest, b->rest);
}

/* Results */

static bool can_be_reused(const AbstractValue *result, size_t formula_count) {
    if (is_compound(result) || is_never(result) || tells_elements(result))
        return false;
    if (result->kind != ABSTRACT_TENSOR)
        return result->kind != ABSTRACT_UNKNOWN || result->outline.form == OUTLINE_NONE;
    Shape axes = known_axes(result);
    for (int axis = 0; axis < axes.rank; axis++)
        if (!size_predates(axes.dim[axis], formula_count))
            return false;
    return size_predates(result->tensor.formula, formula_count);
}

/* It says that it comes from this call, and from the file that these arguments do. */
static const AbstractValue *as_result_of(Checker *c, const Invocation *call,
                                         const AbstractValue *result) {
    if (known_axes(result).rank == 0 && !result->source)
        return result;
    AbstractValue *own = abstract_copy(c, result);
    own->source = NULL;
    if (known_axes(result).rank > 0)
        own->tensor.origin = place_in_own_code(c, call->at);
    return result->source ? with_source_among(c, own, call->arguments, call->count) : own;
}

const AbstractValue *recall(Checker *c, const Invocation *call) {
    if (!is_of_std(c, call->callee))
        return NULL;
    const PastCall *past = lookup_get(&interpretation(c)->memos, call->callee->node);
    for (size_t tried = 0; past && tried < CALLS_REMEMBERED; tried++, past = past->earlier) {
        size_t alike = 0;
        while (alike < call->count && is_like(c, past->arguments[alike], call->arguments[alike]))
            alike++;
        if (alike == call->count)
            return as_result_of(c, call, past->result);
    }
    return NULL;
}

/* Copying the arguments must not cost more than the call has. */
static void remember(Checker *c, const Invocation *call, const AbstractValue *result, Time cost) {
    Lookup *memos = &interpretation(c)->memos;
    PastCall past = {.earlier = lookup_get(memos, call->callee->node),
                     .arguments = NEW_ARRAY(c, const AbstractValue *, call->count),
                     .result = result};
    for (size_t i = 0; i < call->count; i++) {
        past.arguments[i] = call->arguments[i] ? frozen(c, call->arguments[i], &cost, 0) : NULL;
        if (call->arguments[i] && !past.arguments[i])
            return;
    }
    PastCall *kept = NEW(c, PastCall);
    *kept = past;
    lookup_set(memos, &c->arena, call->callee->node, kept);
}

const AbstractValue *walk_and_remember(Checker *c, Invocation *call, BodyFn *body) {
    Time began = ++c->steps, outer_effect = c->flow.oldest_effect;
    size_t formula_count = c->sizes.count;
    c->flow.oldest_effect = SIZE_MAX;
    const AbstractValue *result = body(c, call);
    if (c->flow.oldest_effect >= began && c->steps - began >= LEAST_STEPS && !c->flow.is_dead &&
        is_of_std(c, call->callee) && can_be_reused(result, formula_count))
        remember(c, call, result, c->steps - began);
    note_effect(&c->flow, outer_effect);
    return result;
}

/* Mutable values in the type check, which follows no aliases and no writes. It relies only on what
 * no write can change:
 *
 *     a list that nothing holds yet     all of its contents
 *     a declared list or dict           the declared type of its items
 *     any other list or dict            nothing
 *     a record                          the fields to which no file assigns
 *     a tensor                          its shape, dtype and units
 *
 * A stored list keeps the items that it was made with, but only to be held to annotations. */
#include "check/domain/join.h"
#include "check/domain/keyed.h"
#include "check/types/type_check.h"

const AbstractValue *as_stored(Checker *c, const AbstractValue *value) {
    if (value->kind != ABSTRACT_LIST)
        return abstract_vague(c, value);
    const Parts *list = &value->parts;
    if (list->is_declared || list->may_have_changed || value == abstract_any(ABSTRACT_LIST))
        return value;
    if (!list->items)
        return abstract_any(ABSTRACT_LIST);
    AbstractValue *stored = abstract_copy(c, value);
    stored->parts.may_have_changed = true;
    return stored;
}

static const AbstractValue *with_stored_fields(Checker *c, const AbstractValue *record) {
    KeyedDraft draft = draft_of(c, record, 0);
    for (Dim i = 0; i < record->parts.length; i++)
        draft.items[i] = as_stored(c, draft.items[i]);
    if (record->parts.length > 0)
        draft.contents->parts.items = draft.items;
    return draft.contents;
}

static const AbstractValue *new_container(Checker *c, const AbstractValue *contents) {
    if (contents->kind == ABSTRACT_DICT)
        return abstract_any(ABSTRACT_DICT);
    return contents->kind == ABSTRACT_RECORD ? with_stored_fields(c, contents) : contents;
}

static const AbstractValue *reliable_contents(Checker *c, const AbstractValue *container) {
    if (container->kind != ABSTRACT_RECORD)
        return container->parts.may_have_changed ? abstract_any(ABSTRACT_LIST) : container;
    return container->parts.type ? abstract_any(ABSTRACT_RECORD)
                                 : without_assigned_fields(c, container);
}

static const AbstractValue *forget_contents(UNUSED Checker *c, const AbstractValue *container,
                                            UNUSED const AbstractValue *contents) {
    bool is_inferred_list = container->kind == ABSTRACT_LIST && !container->parts.is_declared;
    return is_inferred_list ? abstract_any(ABSTRACT_LIST) : container;
}

/* Neither a write nor an escape can falsify what is relied on. */
static void ignore(UNUSED Checker *c, UNUSED const AbstractValue *value) {}

static void ignore_both(UNUSED Checker *c, UNUSED const AbstractValue *a,
                        UNUSED const AbstractValue *b) {}

/* Only a tensor that nothing holds yet has known elements. */
static bool is_never_overwritten(UNUSED const Checker *c, UNUSED const AbstractTensor *tensor) {
    return false;
}

/* A variable has escaped if a closure has read it. A write to it makes memoised calls stale. */
static void count_captured_write(Checker *c, UNUSED AbstractCell *cell,
                                 UNUSED const AbstractValue *value) {
    type_check(c)->captured_writes++;
}

const HeapModel TYPE_HEAP = {
    .container = new_container,
    .contents = reliable_contents,
    .set_contents = forget_contents,
    .write_any = ignore,
    .may_be_overwritten = is_never_overwritten,
    .escape = ignore,
    .alias = ignore_both,
    .write_escaped = count_captured_write,
};

/* Joins */

static bool is_unheld(const Parts *list) {
    return !list->is_declared && !list->may_have_changed;
}

static const AbstractValue *join_lists(Checker *c, const AbstractValue *a, const AbstractValue *b,
                                       int depth) {
    if (may_be_vector(a) || may_be_vector(b))
        return UNKNOWN;
    return is_unheld(&a->parts) && is_unheld(&b->parts) ? join_contents(c, a, b, depth)
                                                        : abstract_any(ABSTRACT_LIST);
}

/* Of a struct or an enum, only the name is kept. */
const AbstractValue *join_types(Checker *c, const AbstractValue *a, const AbstractValue *b,
                                int depth) {
    if (a->kind == ABSTRACT_LIST)
        return join_lists(c, a, b, depth);
    if (a->kind == ABSTRACT_DICT)
        return abstract_any(ABSTRACT_DICT);
    bool is_nominal = a->kind == ABSTRACT_RECORD || a->kind == ABSTRACT_CASE;
    bool is_same = is_nominal && a->parts.type && a->parts.type == b->parts.type &&
                   !a->parts.type->node->declaration.type_params;
    return is_same ? a : UNKNOWN;
}

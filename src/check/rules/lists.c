/* The builtins on lists. */
#include "check/domain/diagnostic.h"
#include "check/domain/join.h"
#include "check/domain/sequence.h"
#include "check/rules/rules.h"

const AbstractValue *list_rule(Checker *c, const BuiltinUse *use) {
    return container_of(c, abstract_items(c, ABSTRACT_LIST, use->args, use->count));
}

const AbstractValue *len_rule(Checker *c, const BuiltinUse *use) {
    const AbstractValue *x = contents_of(c, use->args[0]);
    if (may_be_anything(x) || x->kind == ABSTRACT_BYTES)
        return NULL;
    Dim length = rank_of(x) == 0 ? 1 : length_of(c, x);
    if (x->kind == ABSTRACT_STR)
        length = is_absent(x->known) ? OPEN : (Dim)x->known.str->length;
    else if (x->kind == ABSTRACT_DICT)
        length = x->parts.items ? x->parts.length : OPEN;
    else if (x->kind != ABSTRACT_LIST && x->kind != ABSTRACT_TENSOR)
        return runtime_error(c, use->at,
                             "len: x must be a list, tensor, Str, Bytes or dict, but is %s",
                             abstract_text(c, x));
    return length == OPEN ? NULL : abstract_number(c, (double)length);
}

static bool is_exact_as_number(Dim count) {
    return count >= -((Dim)1 << 52) && count <= (Dim)1 << 52;
}

const AbstractValue *range_rule(Checker *c, const BuiltinUse *use) {
    const AbstractValue *from = use->args[1] ? use->args[0] : abstract_number(c, 0);
    const AbstractValue *to = use->args[1] ? use->args[1] : use->args[0];
    Dim first, stop, step;
    if (!known_count(from, &first) || !known_count(to, &stop) || !known_count(use->args[2], &step))
        return NULL;
    if (step == 0)
        return abstract_eval_builtin(c, use, use->args);
    if (!is_exact_as_number(first) || !is_exact_as_number(stop))
        return NULL;
    AbstractValue *range =
        abstract_uniform(c, ABSTRACT_LIST, (Dim)range_length(first, stop, step), &ANY_NUMBER);
    range->parts.first = (double)first;
    range->parts.step = (double)step;
    return container_of(c, range);
}

const AbstractValue *permutation_rule(Checker *c, const BuiltinUse *use) {
    return new_list(c, size_from(use->args[0]), &ANY_NUMBER);
}

const AbstractValue *arr_of_tensor_rule(Checker *c, const BuiltinUse *use) {
    const AbstractValue *x = use->args[0];
    return rank_of(x) == 1 ? container_of(c, items_of(c, x))
                           : new_list(c, element_count(x), &ANY_NUMBER);
}

const AbstractValue *append_rule(Checker *c, const BuiltinUse *use) {
    return container_of(c, with_item(c, items_of(c, use->args[0]), use->args[1]));
}

/* Changes */

const AbstractValue *arr_push_rule(Checker *c, const BuiltinUse *use) {
    const AbstractValue *list = use->args[0];
    if (list->kind == ABSTRACT_LIST)
        return set_contents(c, list, with_item(c, items_of(c, list), use->args[1]));
    change_unknown_container(c, use);
    return list;
}

const AbstractValue *push_rule(Checker *c, const BuiltinUse *use) {
    arr_push_rule(c, use);
    return NULL;
}

const AbstractValue *pop_rule(Checker *c, const BuiltinUse *use) {
    const AbstractValue *list = use->args[0];
    if (list->kind != ABSTRACT_LIST) {
        change_unknown_container(c, use);
        return NULL;
    }
    Dim length = length_of(c, list);
    if (length == 0)
        return is_yet_to_fill(c, length) ? NEVER
                                         : runtime_error(c, use->at, "pop: the list is empty");
    const AbstractValue *last = item_of(c, list, length == OPEN ? OPEN : length - 1);
    set_contents(c, list,
                 length == OPEN ? contents_of(c, list) : part_of_list(c, list, 0, length - 1, 1));
    return last;
}

const AbstractValue *arr_clear_rule(Checker *c, const BuiltinUse *use) {
    if (use->args[0]->kind == ABSTRACT_LIST)
        set_contents(c, use->args[0], abstract_items(c, ABSTRACT_LIST, NULL, 0));
    else
        change_unknown_container(c, use);
    return NULL;
}

/* zip and enumerate: a list whose item i is a list of each column's item i. */
static const AbstractValue *rows_of(Checker *c, const AbstractValue *const *columns, size_t count,
                                    Dim length) {
    bool is_summary = length == OPEN || length > MAX_KNOWN_ELEMENTS;
    size_t row_count = is_summary ? 1 : (size_t)length;
    const AbstractValue **rows = NEW_ARRAY(c, const AbstractValue *, row_count);
    for (size_t i = 0; i < row_count; i++) {
        const AbstractValue **row = NEW_ARRAY(c, const AbstractValue *, count);
        for (size_t k = 0; k < count; k++)
            row[k] = item_of(c, columns[k], is_summary ? OPEN : (Dim)i);
        rows[i] = container_of(c, abstract_items(c, ABSTRACT_LIST, row, count));
        spend(c, count);
    }
    if (!is_summary)
        return container_of(c, abstract_items(c, ABSTRACT_LIST, rows, row_count));
    escape(c, rows[0]);
    return new_list(c, length, rows[0]);
}

const AbstractValue *zip_rule(Checker *c, const BuiltinUse *use) {
    Dim length = use->count ? INT64_MAX : 0;
    for (size_t i = 0; i < use->count; i++)
        length = length_of(c, use->args[i]) < length ? length_of(c, use->args[i]) : length;
    return rows_of(c, use->args, use->count, length);
}

const AbstractValue *enumerate_rule(Checker *c, const BuiltinUse *use) {
    Dim length = length_of(c, use->args[0]);
    AbstractValue *positions = abstract_uniform(c, ABSTRACT_LIST, length, &ANY_NUMBER);
    positions->parts.step = 1;
    return rows_of(c, (const AbstractValue *[]){positions, use->args[0]}, 2, length);
}

const AbstractValue *identity_rule(UNUSED Checker *c, const BuiltinUse *use) {
    return use->args[0];
}

/* map and fold. The cell holds the results so far, or the total. */

typedef struct {
    const BuiltinUse *use;
    const AbstractValue *sequence;
    Dim length;
    AbstractCell *cell;
} SequenceLoop;

static void take_map_turn(Checker *c, void *data, Dim index) {
    const SequenceLoop *loop = data;
    const AbstractValue *item = item_in_loop(c, loop->sequence, loop->length, index);
    const AbstractValue *result = call_back(c, loop->use->at, loop->use->args[0], &item, 1);
    cell_write(c, loop->cell, with_item(c, loop->cell->value, result));
}

static void take_fold_turn(Checker *c, void *data, Dim index) {
    const SequenceLoop *loop = data;
    const AbstractValue *pair[] = {loop->cell->value,
                                   item_in_loop(c, loop->sequence, loop->length, index)};
    cell_write(c, loop->cell, call_back(c, loop->use->at, loop->use->args[0], pair, 2));
}

static const AbstractValue *loop_over(Checker *c, const BuiltinUse *use, TurnFn *turn,
                                      AbstractCell first) {
    const AbstractValue *sequence = use->args[use->count - 1];
    SequenceLoop loop = {.use = use,
                         .sequence = sequence,
                         .length = length_of(c, sequence),
                         .cell = NEW(c, AbstractCell)};
    *loop.cell = first;
    loop.cell->born = c->steps;
    c->analysis->repeat(c, use->at, loop.length, turn, &loop);
    return loop.cell->value;
}

const AbstractValue *map_rule(Checker *c, const BuiltinUse *use) {
    Dim length = length_of(c, use->args[1]);
    AbstractCell none = {.value = abstract_items(c, ABSTRACT_LIST, NULL, 0),
                         .is_contents = true,
                         .is_of_results = true};
    return list_of_results(c, loop_over(c, use, take_map_turn, none), length);
}

const AbstractValue *fold_rule(Checker *c, const BuiltinUse *use) {
    return loop_over(c, use, take_fold_turn, (AbstractCell){.value = use->args[1]});
}

/* The builtins on lists. */
#include "check/domain/diagnostic.h"
#include "check/domain/join.h"
#include "check/domain/number.h"
#include "check/domain/sequence.h"
#include "check/domain/source.h"
#include "check/rules/rules.h"

const AbstractValue *list_rule(Checker *c, const BuiltinUse *use) {
    return container_of(c, abstract_items(c, ABSTRACT_LIST, use->args, use->count));
}

const AbstractValue *len_rule(Checker *c, const BuiltinUse *use) {
    const AbstractValue *x = contents_of(c, use->args[0]);
    if (may_be_anything(x) || x->kind == ABSTRACT_BYTES)
        return abstract_length(c, length_of(c, x));
    Dim length = rank_of(x) == 0 ? 1 : length_of(c, x);
    if (x->kind == ABSTRACT_STR)
        length = is_absent(x->known) ? OPEN : (Dim)x->known.str->length;
    else if (x->kind == ABSTRACT_DICT)
        length = x->parts.items ? x->parts.length : OPEN;
    else if (x->kind != ABSTRACT_LIST && x->kind != ABSTRACT_TENSOR)
        return runtime_error(c, use->at,
                             "len: x must be a list, tensor, Str, Bytes or dict, but is %s",
                             abstract_text(c, x));
    return with_source(c, abstract_length(c, length), x->kind == ABSTRACT_STR ? NULL : x->source);
}

static bool is_exact_as_number(Dim count) {
    return count >= -((Dim)1 << 52) && count <= (Dim)1 << 52;
}

/* The length of a range whose end is not known. One that would be below 0 is 0 instead. */
static Dim open_range_length(Checker *c, Dim first, const AbstractValue *to, Dim step) {
    Dim span = size_difference(c, size_from(c, to), size_of_integer(c, first));
    bool is_sure = size_is_at_least(c, span, 0) || (first <= 0 && is_count(to));
    return is_sure && step > 0 ? size_quotient(c, span, step) : OPEN;
}

const AbstractValue *range_rule(Checker *c, const BuiltinUse *use) {
    const AbstractValue *from = use->args[1] ? use->args[0] : abstract_number(c, 0);
    const AbstractValue *to = use->args[1] ? use->args[1] : use->args[0];
    Dim first, stop, step;
    if (!known_count(from, &first) || !known_count(use->args[2], &step))
        return NULL;
    if (step == 0)
        return abstract_eval_builtin(c, use, use->args);
    bool has_end = known_count(to, &stop);
    if (!is_exact_as_number(first) || (has_end && !is_exact_as_number(stop)))
        return NULL;
    Dim length =
        has_end ? (Dim)range_length(first, stop, step) : open_range_length(c, first, to, step);
    bool counts_up = is_count(abstract_number(c, (double)first)) && step > 0 && step <= INT32_MAX;
    AbstractValue *range =
        abstract_uniform(c, ABSTRACT_LIST, length, counts_up ? &ANY_COUNT : &ANY_NUMBER);
    range->parts.first = (double)first;
    range->parts.step = (double)step;
    range->source = to->source;
    return container_of(c, range);
}

const AbstractValue *permutation_rule(Checker *c, const BuiltinUse *use) {
    return new_list(c, size_from(c, use->args[0]), &ANY_COUNT);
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
    const AbstractValue *last = item_of(c, list, is_open(length) ? OPEN : length - 1);
    set_contents(c, list,
                 is_open(length)
                     ? abstract_uniform(c, ABSTRACT_LIST, size_difference(c, length, 1), last)
                     : part_of_list(c, list, 0, length - 1, 1));
    return last;
}

const AbstractValue *arr_clear_rule(Checker *c, const BuiltinUse *use) {
    if (use->args[0]->kind == ABSTRACT_LIST)
        set_contents(c, use->args[0], abstract_items(c, ABSTRACT_LIST, NULL, 0));
    else
        change_unknown_container(c, use);
    return NULL;
}

static const AbstractValue *row_across(Checker *c, const AbstractValue *const *columns,
                                       size_t count, Dim position) {
    const AbstractValue **row = NEW_ARRAY(c, const AbstractValue *, count);
    for (size_t k = 0; k < count; k++)
        row[k] = item_of(c, columns[k], position);
    spend(c, count);
    return container_of(c, abstract_items(c, ABSTRACT_LIST, row, count));
}

/* zip and enumerate: a list whose item i is a list of each column's item i. */
static const AbstractValue *rows_of(Checker *c, const AbstractValue *const *columns, size_t count,
                                    Dim length) {
    if (!is_open(length) && length <= MAX_KNOWN_ELEMENTS) {
        const AbstractValue **rows = NEW_ARRAY(c, const AbstractValue *, (size_t)length);
        for (Dim i = 0; i < length; i++)
            rows[i] = row_across(c, columns, count, i);
        return container_of(c, abstract_items(c, ABSTRACT_LIST, rows, (size_t)length));
    }
    AbstractValue *rows =
        abstract_uniform(c, ABSTRACT_LIST, length, row_across(c, columns, count, OPEN));
    if (!is_open(length)) {
        rows->parts.first_item = row_across(c, columns, count, 0);
        rows->parts.last_item = row_across(c, columns, count, length - 1);
        alias(c, rows->parts.rest, rows->parts.first_item);
        alias(c, rows->parts.rest, rows->parts.last_item);
    }
    alias(c, rows->parts.rest, rows->parts.rest);
    return container_of(c, rows);
}

const AbstractValue *zip_rule(Checker *c, const BuiltinUse *use) {
    Dim least = use->count ? length_of(c, use->args[0]) : 0;
    for (size_t i = 1; i < use->count; i++) {
        Dim length = length_of(c, use->args[i]);
        if (length != least && !size_is_below(c, least, length))
            least = size_is_below(c, length, least) ? length : OPEN;
    }
    return rows_of(c, use->args, use->count, least);
}

const AbstractValue *enumerate_rule(Checker *c, const BuiltinUse *use) {
    Dim length = length_of(c, use->args[0]);
    AbstractValue *positions = abstract_uniform(c, ABSTRACT_LIST, length, &ANY_COUNT);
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

/* The builtins on lists. */
#include "check/rules/lists.h"

#include "check/domain/diagnostic.h"
#include "check/domain/join.h"
#include "check/domain/sequence.h"
#include "check/domain/share.h"
#include "check/rules/rules.h"
#include "check/walk/repeat.h"

const Fact *new_list(Checker *c, Dim length, const Fact *each) {
    return container_of(c, fact_uniform(c, FACT_LIST, length, each));
}

const Fact *list_of_results(Checker *c, const Fact *results, Dim length) {
    return results->parts.items ? container_of(c, results)
                                : new_list(c, length, results->parts.rest);
}

const Fact *part_of_list(Checker *c, const Fact *list, Dim start, Dim stop, Dim step) {
    const Parts *whole = &contents_of(c, list)->parts;
    Dim length = stop > start ? (stop - start - 1) / step + 1 : 0;
    if (!whole->items) {
        Fact *part = fact_uniform(c, FACT_LIST, length, whole->rest);
        part->parts.first = whole->first + (double)start * whole->step;
        part->parts.step = whole->step * (double)step;
        return part;
    }
    const Fact **items = NEW_ARRAY(c, const Fact *, (size_t)length);
    for (Dim i = 0; i < length; i++)
        items[i] = whole->items[start + i * step];
    spend(c, (size_t)length / 4);
    return fact_items(c, FACT_LIST, items, (size_t)length);
}

void list_store(Checker *c, const Fact *list, Dim position, const Fact *item) {
    const Parts *old = &items_of(c, list)->parts;
    if (!old->items || position == OPEN) {
        set_contents(c, list,
                     fact_uniform(c, FACT_LIST, old->length, join(c, join_items(c, old), item)));
        return;
    }
    size_t length = (size_t)old->length;
    const Fact **items =
        memcpy(NEW_ARRAY(c, const Fact *, length), old->items, length * sizeof(Fact *));
    items[position] = item;
    spend(c, length / 4);
    set_contents(c, list, fact_items(c, FACT_LIST, items, length));
}

/* To the base pass, `list(2, 3)` is a shape where it stands, and otherwise a list of anything. */
static const Fact *listed(Checker *c, const Use *use) {
    Fact *contents = fact_items(c, FACT_LIST, use->args, use->count);
    for (size_t i = 0; i < use->count && !c->is_deep; i++)
        if (!value_is_scalar(use->args[i]->value))
            return NULL;
    contents->parts.rest = c->is_deep ? NULL : UNKNOWN;
    return container_of(c, contents);
}

static const Fact *counted(Checker *c, const Use *use) {
    const Fact *x = contents_of(c, use->args[0]);
    if (!c->is_deep || is_unjudged(x) || x->kind == FACT_BYTES)
        return NULL;
    Dim length = rank_of(x) == 0 ? 1 : length_of(c, x);
    if (x->kind == FACT_STR)
        length = is_absent(x->value) ? OPEN : (Dim)x->value.str->length;
    else if (x->kind == FACT_DICT)
        length = x->parts.items ? x->parts.length : OPEN;
    else if (x->kind != FACT_LIST && x->kind != FACT_TENSOR)
        return fault(c, use->at, "len: x must be a list, tensor, Str, Bytes or dict, but is %s",
                     fact_text(c, x));
    return length == OPEN ? NULL : fact_number(c, (double)length);
}

static bool is_exact_as_number(Dim count) {
    return count >= -((Dim)1 << 52) && count <= (Dim)1 << 52;
}

static const Fact *ranged(Checker *c, const Use *use) {
    const Fact *from = use->args[1] ? use->args[0] : fact_number(c, 0);
    const Fact *to = use->args[1] ? use->args[1] : use->args[0];
    Dim first, stop, step;
    if (!c->is_deep || !known_count(from, &first) || !known_count(to, &stop) ||
        !known_count(use->args[2], &step))
        return NULL;
    if (step == 0)
        return rehearse_builtin(c, use, use->args);
    if (!is_exact_as_number(first) || !is_exact_as_number(stop))
        return NULL;
    Fact *range = fact_uniform(c, FACT_LIST, (Dim)range_length(first, stop, step), &ANY_NUMBER);
    range->parts.first = (double)first;
    range->parts.step = (double)step;
    return container_of(c, range);
}

static const Fact *permuted(Checker *c, const Use *use) {
    return c->is_deep ? new_list(c, size_from(use->args[0]), &ANY_NUMBER) : NULL;
}

static const Fact *elements_listed(Checker *c, const Use *use) {
    const Fact *x = use->args[0];
    if (!c->is_deep)
        return NULL;
    return rank_of(x) == 1 ? container_of(c, items_of(c, x))
                           : new_list(c, element_count(x), &ANY_NUMBER);
}

static const Fact *appended(Checker *c, const Use *use) {
    return c->is_deep ? container_of(c, with_item(c, items_of(c, use->args[0]), use->args[1]))
                      : NULL;
}

/* Changes */

static const Fact *pushed(Checker *c, const Use *use) {
    const Fact *list = use->args[0];
    if (list->kind == FACT_LIST)
        set_contents(c, list, with_item(c, items_of(c, list), use->args[1]));
    else
        change_blindly(c, use);
    return NULL;
}

static const Fact *pushed_and_given_back(Checker *c, const Use *use) {
    pushed(c, use);
    return use->args[0];
}

static const Fact *popped(Checker *c, const Use *use) {
    const Fact *list = use->args[0];
    if (list->kind != FACT_LIST) {
        change_blindly(c, use);
        return NULL;
    }
    Dim length = length_of(c, list);
    if (length == 0)
        return is_yet_to_fill(c, length) ? NEVER : fault(c, use->at, "pop: the list is empty");
    const Fact *last = item_of(c, list, length == OPEN ? OPEN : length - 1);
    set_contents(c, list,
                 length == OPEN ? contents_of(c, list) : part_of_list(c, list, 0, length - 1, 1));
    return last;
}

static const Fact *cleared(Checker *c, const Use *use) {
    if (use->args[0]->kind == FACT_LIST)
        set_contents(c, use->args[0], fact_items(c, FACT_LIST, NULL, 0));
    else
        change_blindly(c, use);
    return NULL;
}

/* zip and enumerate: a list whose item i is a list of each column's item i. */
static const Fact *rows_of(Checker *c, const Fact *const *columns, size_t count, Dim length) {
    bool is_summary = length == OPEN || length > MAX_KNOWN_ELEMENTS;
    size_t row_count = is_summary ? 1 : (size_t)length;
    const Fact **rows = NEW_ARRAY(c, const Fact *, row_count);
    for (size_t i = 0; i < row_count; i++) {
        const Fact **row = NEW_ARRAY(c, const Fact *, count);
        for (size_t k = 0; k < count; k++)
            row[k] = item_of(c, columns[k], is_summary ? OPEN : (Dim)i);
        rows[i] = container_of(c, fact_items(c, FACT_LIST, row, count));
        spend(c, count);
    }
    if (!is_summary)
        return container_of(c, fact_items(c, FACT_LIST, rows, row_count));
    share(c, rows[0]);
    return new_list(c, length, rows[0]);
}

static const Fact *zipped(Checker *c, const Use *use) {
    Dim length = use->count ? INT64_MAX : 0;
    for (size_t i = 0; i < use->count; i++)
        length = length_of(c, use->args[i]) < length ? length_of(c, use->args[i]) : length;
    return c->is_deep ? rows_of(c, use->args, use->count, length) : NULL;
}

static const Fact *enumerated(Checker *c, const Use *use) {
    Dim length = length_of(c, use->args[0]);
    Fact *positions = fact_uniform(c, FACT_LIST, length, &ANY_NUMBER);
    positions->parts.step = 1;
    return c->is_deep ? rows_of(c, (const Fact *[]){positions, use->args[0]}, 2, length) : NULL;
}

static const Fact *given_back(UNUSED Checker *c, const Use *use) {
    return use->args[0];
}

/* map and fold. The cell holds the results so far, or the total. */

typedef struct {
    const Use *use;
    const Fact *sequence;
    Dim length;
    Cell *cell;
} Sweep;

static void take_map_turn(Checker *c, void *data, Dim index) {
    const Sweep *sweep = data;
    const Fact *item = item_in_pass(c, sweep->sequence, sweep->length, index);
    const Fact *result = call_back(c, sweep->use->at, sweep->use->args[0], &item, 1);
    cell_write(c, sweep->cell, with_item(c, sweep->cell->fact, result));
}

static void take_fold_turn(Checker *c, void *data, Dim index) {
    const Sweep *sweep = data;
    const Fact *pair[] = {sweep->cell->fact,
                          item_in_pass(c, sweep->sequence, sweep->length, index)};
    cell_write(c, sweep->cell, call_back(c, sweep->use->at, sweep->use->args[0], pair, 2));
}

static const Fact *sweep_over(Checker *c, const Use *use, TurnFn *turn, Cell first) {
    const Fact *sequence = use->args[use->count - 1];
    Sweep sweep = {use, sequence, length_of(c, sequence), NEW(c, Cell)};
    *sweep.cell = first;
    sweep.cell->born = c->steps;
    repeat(c, use->at, sweep.length, turn, &sweep);
    return sweep.cell->fact;
}

static const Fact *mapped(Checker *c, const Use *use) {
    if (!c->is_deep)
        return NULL;
    Dim length = length_of(c, use->args[1]);
    Cell none = {
        .fact = fact_items(c, FACT_LIST, NULL, 0), .is_contents = true, .is_of_results = true};
    return list_of_results(c, sweep_over(c, use, take_map_turn, none), length);
}

static const Fact *folded(Checker *c, const Use *use) {
    return sweep_over(c, use, take_fold_turn, (Cell){.fact = use->args[1]});
}

const Rule list_rules[] = {
    {"list arr arr_new", listed},
    {"len", counted},
    {"range", ranged},
    {"permutation rng_perm", permuted},
    {"arr_of_tensor", elements_listed},
    {"append", appended},
    {"push", pushed},
    {"arr_push", pushed_and_given_back},
    {"pop", popped},
    {"arr_clear", cleared},
    {"zip", zipped},
    {"enumerate", enumerated},
    {"progress", given_back},
    {"map", mapped},
    {"fold", folded},
    {0},
};

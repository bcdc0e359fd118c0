#include "check/run/induction.h"

#include "check/domain/diagnostic.h"

#include "check/domain/number.h"
#include "check/domain/sequence.h"
#include "check/walk/loop.h"

enum { MAX_PROGRESSIONS = 32, MAX_ITEMS_SEARCHED = 16 };

/* Measures: the value of a number, the length of a list, or the size of an axis */

/* A variable may hold a record or a list that each turn makes anew. */
static const AbstractValue *part_at(Checker *c, const AbstractValue *value, Dim item) {
    if (item == OPEN)
        return value;
    value = contents_of(c, value);
    bool has_item = is_mutable(value) && value->parts.items && item < value->parts.length;
    return has_item ? value->parts.items[item] : UNKNOWN;
}

static Dim measure_of(Checker *c, const AbstractValue *whole, const Progression *where) {
    const AbstractValue *value = part_at(c, whole, where->item);
    if (!where->is_length)
        return formula_of(c, value);
    if (value->kind == ABSTRACT_LIST)
        return where->axis > 0 ? OPEN : length_of(c, value);
    return where->axis < rank_of(value) ? value->tensor.shape.dim[where->axis] : OPEN;
}

/* The new container stands for the old one. */
static const AbstractValue *with_contents(Checker *c, const AbstractValue *whole,
                                          const AbstractValue *contents) {
    if (!whole->parts.cell)
        return contents;
    const AbstractValue *other = container_of(c, contents);
    alias(c, whole, other);
    return other;
}

static const AbstractValue *with_measure(Checker *c, const AbstractValue *value,
                                         const Progression *where, Dim measure) {
    if (!where->is_length) {
        if (!is_plain_number(value))
            return value;
        AbstractValue like = *value;
        like.tensor.is_count = where->start >= 0 && where->step > 0;
        return number_with_formula(c, &like, measure);
    }
    if (value->kind == ABSTRACT_LIST && where->axis == 0)
        return with_contents(c, value, with_length(c, &contents_of(c, value)->parts, measure));
    if (where->axis >= rank_of(value))
        return value;
    AbstractValue *tensor = abstract_copy(c, abstract_vague(c, value));
    tensor->tensor.shape =
        abstract_tensor(c, shape_with(value->tensor.shape, where->axis, measure))->tensor.shape;
    return tensor;
}

static const AbstractValue *with_part(Checker *c, const AbstractValue *whole, Dim item,
                                      const AbstractValue *part) {
    AbstractValue *contents = abstract_copy(c, contents_of(c, whole));
    size_t bytes = (size_t)contents->parts.length * sizeof(AbstractValue *);
    const AbstractValue **items =
        memcpy(arena_alloc(&c->arena, bytes), contents->parts.items, bytes);
    items[item] = part;
    contents->parts.items = items;
    return with_contents(c, whole, contents);
}

static void set_measure(Checker *c, const Progression *where, Dim measure) {
    const AbstractValue *whole = where->cell->value, *part = part_at(c, whole, where->item);
    const AbstractValue *changed = with_measure(c, part, where, measure);
    if (changed != part)
        cell_write(c, where->cell,
                   where->item == OPEN ? changed : with_part(c, whole, where->item, changed));
}

static Dim measure_at_turn(Checker *c, const Induction *induction, const Progression *progression,
                           Dim index) {
    Dim turns = size_difference(c, index, induction->first);
    return size_sum(c, size_of_integer(c, progression->start),
                    size_product(c, turns, size_of_integer(c, progression->step)));
}

/* Finding them */

/* A write to such a cell would make others unknown. */
static bool is_shared(const AbstractCell *cell) {
    return cell->is_contents && (cell->has_escaped || cell->next_alias);
}

typedef struct {
    Progression *found;
    size_t count;
} ProgressionSearch;

static void try_measure(Checker *c, ProgressionSearch *search, const AbstractValue *before,
                        Progression where) {
    int64_t old;
    if (search->count == MAX_PROGRESSIONS ||
        !size_is_integer(c, measure_of(c, before, &where), &old) ||
        !size_is_integer(c, measure_of(c, where.cell->value, &where), &where.start) ||
        old == where.start || old > INT32_MAX || where.start > INT32_MAX)
        return;
    where.step = where.start - old;
    where.next = search->found;
    *(search->found = NEW(c, Progression)) = where;
    search->count++;
}

static void search_part(Checker *c, ProgressionSearch *search, const CellWrite *write, Dim item) {
    Progression where = {.cell = write->cell, .item = item};
    const AbstractValue *now = part_at(c, write->cell->value, item);
    int axes = now->kind == ABSTRACT_LIST ? 1 : rank_of(now);
    if (axes == 0)
        try_measure(c, search, write->before, where);
    for (where.is_length = true; where.axis < axes; where.axis++)
        try_measure(c, search, write->before, where);
}

static Dim places_in_common(Checker *c, const CellWrite *write) {
    const AbstractValue *before = contents_of(c, write->before),
                        *now = contents_of(c, write->cell->value);
    bool have_places =
        is_mutable(now) && now->kind == before->kind && now->parts.items && before->parts.items;
    return have_places && now->parts.length == before->parts.length ? now->parts.length : 0;
}

Progression *progressions_in_turn(Checker *c, Time began, size_t first_write) {
    ProgressionSearch search = {0};
    Lookup seen = {0};
    for (size_t i = first_write; i < c->flow.log_length; i++) {
        const CellWrite *write = &c->flow.log[i];
        const AbstractCell *cell = write->cell;
        if (cell->born > began || is_shared(cell) || lookup_get(&seen, cell))
            continue;
        lookup_set(&seen, &c->arena, cell, cell);
        search_part(c, &search, write, OPEN);
        for (Dim item = 0; item < places_in_common(c, write) && item < MAX_ITEMS_SEARCHED; item++)
            search_part(c, &search, write, item);
    }
    return search.found;
}

/* Proving them */

void skip_to_turn(Checker *c, const Induction *induction, Dim index) {
    for (const Progression *each = induction->progressions; each; each = each->next)
        if (!is_shared(each->cell))
            set_measure(c, each, measure_at_turn(c, induction, each, index));
}

static const char *name_of_index(Checker *c, const Node *cause) {
    bool has_name = cause->kind == NODE_FOR && cause->loop.target->kind == NODE_NAME &&
                    !name_is(cause->loop.target->name, "_");
    return has_name ? symbol_of(c, cause->loop.target->name)->text.bytes : "turn";
}

static void take_any_turn(Checker *c, void *data, UNUSED Dim index) {
    Induction *induction = data;
    Dim turn = new_count(c, name_of_index(c, induction->cause),
                         min_size((size_t)induction->first, INT32_MAX));
    induction->index = turn;
    skip_to_turn(c, induction, turn);
    induction->turn(c, induction->loop, turn);
    for (Progression *each = induction->progressions; each && !c->flow.is_dead; each = each->next) {
        Dim next = measure_at_turn(c, induction, each, size_sum(c, turn, 1));
        each->is_refuted |=
            next == OPEN || is_shared(each->cell) || measure_of(c, each->cell->value, each) != next;
    }
}

/* Says whether there were any. */
static bool drop_refuted(Induction *induction) {
    bool has_dropped = false;
    for (Progression **link = &induction->progressions; *link;) {
        has_dropped |= (*link)->is_refuted;
        if ((*link)->is_refuted)
            *link = (*link)->next;
        else
            link = &(*link)->next;
    }
    return has_dropped;
}

/* Turns that were walked on a false supposition only add to the joined state, so the search can go
 * on from there. Their diagnostics are withdrawn. */
void repeat_by_induction(Checker *c, Induction *induction) {
    struct Raised *raised_so_far = c->log.all;
    c->log.trials++;
    repeat_to_fixed_point(c, induction->cause, take_any_turn, induction);
    while (drop_refuted(induction)) {
        withdraw_diagnostics(c, raised_so_far);
        repeat_to_fixed_point(c, induction->cause, take_any_turn, induction);
    }
    c->log.trials--;
}

static bool has_uneven_items(const AbstractValue *item, int depth) {
    if (item->kind == ABSTRACT_TENSOR || depth == 0)
        return rank_of(item) > 0 && !is_fully_known(item);
    if (item->kind != ABSTRACT_LIST && item->kind != ABSTRACT_RECORD)
        return false;
    const Parts *parts = item->parts.cell ? &item->parts.cell->value->parts : &item->parts;
    for (Dim i = 0; parts->items && i < parts->length && i < MAX_ITEMS_SEARCHED; i++)
        if (has_uneven_items(parts->items[i], depth - 1))
            return true;
    return is_open(parts->length);
}

bool has_changing_shape(const Induction *induction) {
    for (const Progression *each = induction->progressions; each; each = each->next) {
        const AbstractValue *value = each->cell->value;
        if (each->is_length &&
            (!each->cell->is_of_results || has_uneven_items(value->parts.rest, 2)))
            return true;
    }
    return false;
}

#include "check/domain/sequence.h"

#include "check/domain/analysis.h"
#include "check/domain/diagnostic.h"
#include "check/domain/join.h"
#include "check/domain/number.h"
#include "check/domain/units.h"

bool may_be_sequence(const AbstractValue *value) {
    return may_be_anything(value) || value->kind == ABSTRACT_LIST ||
           (value->kind == ABSTRACT_TENSOR && rank_of(value) != 0);
}

Dim length_of(Checker *c, const AbstractValue *sequence) {
    if (has_outline(sequence, OUTLINE_COLUMN))
        sequence = sequence->outline.texts;
    if (sequence->kind != ABSTRACT_LIST)
        return rank_of(sequence) > 0 ? sequence->tensor.shape.dim[0] : OPEN;
    return contents_of(c, sequence)->parts.length;
}

static const AbstractValue *item_of_range(Checker *c, const Parts *range, Dim position) {
    if (!is_open(position))
        return abstract_number(c, range->first + (double)position * range->step);
    if (!fits_i64(range->step))
        return range->rest;
    Dim stride = size_product(c, position, size_of_integer(c, (int64_t)range->step));
    Dim item = size_sum(c, size_of_integer(c, (int64_t)range->first), stride);
    return item == OPEN ? range->rest : number_with_formula(c, range->rest, item);
}

const AbstractValue *item_in(Checker *c, const Parts *list, Dim position) {
    if (position == OPEN || (list->items && is_open(position)))
        return join_items(c, list);
    if (list->items)
        return list->items[position];
    if (list->step != 0)
        return item_of_range(c, list, position);
    if (list->last_item && size_sum(c, position, 1) == list->length)
        return list->last_item;
    return list->first_item && position == 0 ? list->first_item : list->rest;
}

/* An element of a vector comes out as an f64, or as an I64. */
static const AbstractValue *row_of(Checker *c, const AbstractValue *tensor, Dim position) {
    Value value = known_value(c, tensor);
    int rank = rank_of(tensor);
    AbstractValue *row = abstract_copy(c, tensor);
    if (is_absent(value) || is_open(position)) {
        row->known = ABSENT;
    } else {
        Mark mark = temporaries_mark();
        row->known = abstract_of_value(c, sequence_item(value, (size_t)position))->known;
        row->tensor.born = c->steps;
        temporaries_cut(mark);
    }
    row->tensor.shape = shape_part(tensor->tensor.shape, 1, rank);
    row->tensor.is_integer = rank == 1 && row->tensor.has_dtype && row->tensor.dtype == I64;
    row->tensor.has_dtype |= rank == 1;
    row->tensor.dtype = rank == 1 ? F64 : row->tensor.dtype;
    row->tensor.is_bare = rank == 1;
    row->tensor.is_count = rank == 1 && (tensor->tensor.is_count || tensor->tensor.is_iota) &&
                           !c->analysis->heap->may_be_overwritten(c, &tensor->tensor);
    row->tensor.is_iota = false;
    return row;
}

const AbstractValue *item_of(Checker *c, const AbstractValue *sequence, Dim position) {
    if (rank_of(sequence) > 0)
        return row_of(c, sequence, position);
    if (sequence->kind == ABSTRACT_TENSOR)
        return in_units(c, abstract_any(ABSTRACT_TENSOR), sequence->tensor.units);
    if (sequence->kind != ABSTRACT_LIST)
        return is_never(sequence) ? NEVER : UNKNOWN;
    return item_in(c, &contents_of(c, sequence)->parts, position);
}

/* A loop that changes the length of its list may see any item that the list has had. */
const AbstractValue *item_in_loop(Checker *c, const AbstractValue *sequence, Dim length,
                                  Dim position) {
    c->turn_dependence += sequence->kind == ABSTRACT_LIST && is_open(position) &&
                          contents_of(c, sequence)->parts.last_item;
    if (length_of(c, sequence) == length)
        return item_of(c, sequence, position);
    escape(c, sequence);
    return UNKNOWN;
}

const AbstractValue *items_of(Checker *c, const AbstractValue *sequence) {
    const AbstractValue *contents = contents_of(c, sequence);
    Dim length = length_of(c, sequence);
    bool is_list = sequence->kind == ABSTRACT_LIST;
    bool differ = is_list ? contents->parts.step != 0 : !is_absent(known_value(c, sequence));
    if (is_list && contents->parts.items)
        return contents;
    if (is_list && (contents->parts.first_item || contents->parts.last_item))
        return contents;
    if (is_open(length) || length > (differ ? MAX_KNOWN_ITEMS : MAX_KNOWN_ELEMENTS))
        return abstract_uniform(c, ABSTRACT_LIST, length, item_of(c, sequence, OPEN));
    const AbstractValue **items = NEW_ARRAY(c, const AbstractValue *, (size_t)length);
    for (Dim i = 0; i < length; i++)
        items[i] = item_of(c, sequence, i);
    spend(c, (size_t)length / 2);
    return abstract_items(c, ABSTRACT_LIST, items, (size_t)length);
}

/* An end of a list is worth keeping if its shape may be lost in the join with the other items. */
static const AbstractValue *as_end(const AbstractValue *item, const AbstractValue *each) {
    return item != each && (rank_of(item) > 0 || is_mutable(item)) ? item : NULL;
}

static AbstractValue *summary_of(Checker *c, const Parts *list, Dim length,
                                 const AbstractValue *each) {
    AbstractValue *summary = abstract_uniform(c, ABSTRACT_LIST, length, each);
    bool has_first = list->items && list->length > 0;
    summary->parts.first_item = has_first ? as_end(list->items[0], NULL) : list->first_item;
    return summary;
}

const AbstractValue *with_length(Checker *c, const Parts *list, Dim length) {
    return summary_of(c, list, length, join_items(c, list));
}

const AbstractValue *with_item(Checker *c, const AbstractValue *contents,
                               const AbstractValue *item) {
    const Parts *list = &contents->parts;
    if (!list->items || list->length >= MAX_KNOWN_ITEMS) {
        Dim length = size_sum(c, list->length, 1);
        const AbstractValue *each = join(c, join_items(c, list), item);
        if (length == OPEN && each == list->rest && list->step == 0 && !list->last_item)
            return contents;
        AbstractValue *longer = summary_of(c, list, length, each);
        longer->parts.last_item = is_open(length) ? NULL : as_end(item, each);
        return longer;
    }
    size_t length = (size_t)list->length;
    const AbstractValue **items = NEW_ARRAY(c, const AbstractValue *, length + 1);
    memcpy(items, list->items, length * sizeof(AbstractValue *));
    items[length] = item;
    spend(c, length / 8);
    return abstract_items(c, ABSTRACT_LIST, items, length + 1);
}

const AbstractValue *new_list(Checker *c, Dim length, const AbstractValue *each) {
    return container_of(c, abstract_uniform(c, ABSTRACT_LIST, length, each));
}

const AbstractValue *abstract_column(Checker *c, const Node *at, Dim length) {
    AbstractValue *numbers = abstract_tensor(c, SHAPE(length));
    numbers->tensor.units = units_of_data(c);
    numbers->tensor.origin = place_in_own_code(c, at);
    const AbstractValue *texts = new_list(c, length, abstract_any(ABSTRACT_STR));
    escape(c, texts);
    return abstract_outline(
        c, (ValueOutline){.form = OUTLINE_COLUMN, .tensor = numbers, .texts = texts});
}

const AbstractValue *list_of_results(Checker *c, const AbstractValue *results, Dim length) {
    bool is_complete = results->parts.items || results->parts.length == length;
    return container_of(c, is_complete ? results : with_length(c, &results->parts, length));
}

const AbstractValue *part_of_list(Checker *c, const AbstractValue *list, Dim start, Dim stop,
                                  Dim step) {
    const Parts *whole = &contents_of(c, list)->parts;
    Dim length = stop > start ? (stop - start - 1) / step + 1 : 0;
    if (!whole->items) {
        AbstractValue *part = abstract_uniform(c, ABSTRACT_LIST, length, whole->rest);
        part->parts.first = whole->first + (double)start * whole->step;
        part->parts.step = whole->step * (double)step;
        return part;
    }
    const AbstractValue **items = NEW_ARRAY(c, const AbstractValue *, (size_t)length);
    for (Dim i = 0; i < length; i++)
        items[i] = whole->items[start + i * step];
    spend(c, (size_t)length / 4);
    return abstract_items(c, ABSTRACT_LIST, items, (size_t)length);
}

void list_store(Checker *c, const AbstractValue *list, Dim position, const AbstractValue *item) {
    const Parts *old = &items_of(c, list)->parts;
    if (!old->items || is_open(position)) {
        set_contents(
            c, list,
            abstract_uniform(c, ABSTRACT_LIST, old->length, join(c, join_items(c, old), item)));
        return;
    }
    size_t length = (size_t)old->length;
    const AbstractValue **items = memcpy(NEW_ARRAY(c, const AbstractValue *, length), old->items,
                                         length * sizeof(AbstractValue *));
    items[position] = item;
    spend(c, length / 4);
    set_contents(c, list, abstract_items(c, ABSTRACT_LIST, items, length));
}

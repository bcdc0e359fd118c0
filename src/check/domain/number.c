#include "check/domain/number.h"

#include "check/domain/analysis.h"
#include "check/domain/sequence.h"
#include <math.h>
#include <stdlib.h>

Dim formula_of(Checker *c, const AbstractValue *scalar) {
    if (!is_plain_number(scalar))
        return OPEN;
    if (is_constant(scalar))
        return size_of_integer(c, value_bits(scalar->known));
    return is_formula(scalar->tensor.formula) ? scalar->tensor.formula : OPEN;
}

Dim size_from(Checker *c, const AbstractValue *count) {
    Dim known;
    if (known_count(count, &known))
        return known >= 0 ? known : OPEN;
    Dim formula = formula_of(c, count);
    return size_is_whole(c, formula) ? formula : OPEN;
}

bool is_count(const AbstractValue *value) {
    if (!is_plain_number(value) || is_absent(value->known))
        return is_plain_number(value) && value->tensor.is_count;
    return is_constant(value) && (uint64_t)value_bits(value->known) <= UINT32_MAX;
}

bool is_share(const AbstractValue *value) {
    if (!is_plain_number(value) || is_absent(value->known))
        return is_plain_number(value) && (value->tensor.is_share || value->tensor.is_count);
    return value_element(value->known) >= 0 && value_element(value->known) <= UINT32_MAX;
}

bool is_natural(Checker *c, const AbstractValue *value) {
    return is_count(value) || size_is_at_least(c, formula_of(c, value), 0);
}

const AbstractValue *number_with_formula(Checker *c, const AbstractValue *like, Dim formula) {
    AbstractValue *number = abstract_copy(c, like);
    int64_t whole;
    bool is_known = size_is_integer(c, formula, &whole);
    number->known = !is_known      ? ABSENT
                    : is_i64(like) ? i64_value(whole)
                                   : number_value((double)whole);
    number->tensor.formula = is_known || formula == OPEN ? 0 : formula;
    number->tensor.is_count &= !is_known;
    number->tensor.is_share &= !is_known;
    return number;
}

const AbstractValue *abstract_length(Checker *c, Dim length) {
    if (!is_formula(length))
        return length == OPEN ? &ANY_COUNT : abstract_number(c, (double)length);
    AbstractValue *number = abstract_copy(c, &ANY_COUNT);
    number->tensor.formula = length;
    return number;
}

static Dim greatest_known_id(Checker *c, const AbstractValue *ids) {
    double greatest = OPEN;
    Value known = known_value(c, ids);
    const Array *array = known.kind == KIND_TENSOR ? known.tensor->array : NULL;
    for (size_t i = 0; array && array->dtype != BOOL && i < array->count; i++)
        greatest = fmax(greatest, array_get(array, i));
    const Parts *list = ids->kind == ABSTRACT_LIST ? &contents_of(c, ids)->parts : NULL;
    for (Dim i = 0; list && list->items && i < list->length; i++)
        if (is_count(list->items[i]) && !is_absent(list->items[i]->known))
            greatest = fmax(greatest, value_element(list->items[i]->known));
    return greatest < INT32_MAX ? (Dim)greatest : OPEN;
}

Dim greatest_id(Checker *c, const AbstractValue *ids) {
    if (rank_of(ids) == 1 && ids->tensor.is_iota) {
        Dim count = ids->tensor.shape.dim[0];
        bool is_intact = !c->analysis->heap->may_be_overwritten(c, &ids->tensor);
        return is_intact && size_is_at_least(c, count, 1) ? size_difference(c, count, 1) : OPEN;
    }
    const Parts *range = ids->kind == ABSTRACT_LIST ? &contents_of(c, ids)->parts : NULL;
    if (!range || range->items || range->step <= 0 || !size_is_at_least(c, range->length, 1))
        return greatest_known_id(c, ids);
    return formula_of(c, item_in(c, range, size_difference(c, range->length, 1)));
}

/* What has been learnt is held in a cell, and so is forgotten where paths join. */

static void learn_size(Checker *c, Dim size, Dim known) {
    AffineSize affine = size_as_affine(c, size);
    if (!c->outside || is_open(known) || affine.base == OPEN ||
        (known - affine.offset) % affine.scale != 0)
        return;
    AbstractCell *cell = cell_of_formula(c, affine.base);
    c->sizes.has_learnt = true;
    if (is_absent(cell->value->known))
        cell_write(c, cell,
                   abstract_number(c, (double)(known - affine.offset) / (double)affine.scale));
}

void learn_inner_sizes(Checker *c, const AbstractValue *a, const AbstractValue *b, int axis) {
    if (rank_of(a) < 1 || rank_of(b) < 1)
        return;
    Dim left = a->tensor.shape.dim[rank_of(a) - 1],
        right = b->tensor.shape.dim[axis < 0 ? 0 : axis];
    if (is_formula(left) || is_formula(right))
        learn_size(c, left < right ? left : right, left < right ? right : left);
}

const AbstractValue *with_learnt_sizes(Checker *c, const AbstractValue *value) {
    for (int axis = 0; c->sizes.has_learnt && axis < rank_of(value); axis++) {
        Shape shape = value->tensor.shape;
        AffineSize affine = size_as_affine(c, is_formula(shape.dim[axis]) ? shape.dim[axis] : OPEN);
        const AbstractCell *cell = affine.base == OPEN ? NULL : cell_of_formula(c, affine.base);
        Dim base;
        if (!cell || !known_count(cell->value, &base) || llabs(base) > INT32_MAX ||
            affine.scale * base + affine.offset < 0)
            continue;
        AbstractValue *sized = abstract_copy(c, value);
        shape = shape_with(shape, axis, affine.scale * base + affine.offset);
        sized->tensor.shape = abstract_tensor(c, shape)->tensor.shape;
        value = sized;
        note_effect(&c->flow, 0);
    }
    return value;
}

static const AbstractValue *named_number(Checker *c, const AbstractValue *number,
                                         const Node *name) {
    if (!is_absent(number->known) || is_formula(number->tensor.formula))
        return number;
    const char *text = symbol_of(c, name->name)->text.bytes;
    AbstractValue *named = abstract_copy(c, number);
    named->tensor.formula = number->tensor.is_count ? new_count(c, text, 0) : new_number(c, text);
    return named;
}

const AbstractValue *with_named_sizes(Checker *c, const AbstractValue *value, const Node *name) {
    if (is_plain_number(value))
        return named_number(c, value, name);
    AbstractValue *named = NULL;
    for (int axis = 0; axis < rank_of(value); axis++) {
        if (value->tensor.shape.dim[axis] != OPEN)
            continue;
        if (!named) {
            named = abstract_copy(c, value);
            named->tensor.shape = abstract_tensor(c, value->tensor.shape)->tensor.shape;
        }
        ((Dim *)named->tensor.shape.dim)[axis] = new_axis_size(c, name, axis, 0);
    }
    return named ? named : value;
}

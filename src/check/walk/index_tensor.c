/* A bracket on a tensor, evaluated through the run time's Place. */
#include "check/domain/diagnostic.h"
#include "check/domain/env.h"
#include "check/domain/number.h"
#include "check/domain/source.h"
#include "check/domain/units.h"
#include "check/walk/abstract_eval.h"
#include "check/walk/bracket.h"
#include "vm/place.h"

static size_t axes_named(const AbstractBracket *bracket) {
    size_t count = 0;
    for (const Node *item = bracket->node->postfix.items; item; item = item->next)
        count += item->kind != NODE_ELLIPSIS;
    return count;
}

static Value run_bracket(const Value *operands, void *data) {
    const AbstractBracket *bracket = data;
    Index room[MAX_RANK];
    Place place = {.index = room};
    place_start(&place, operands[SUBJECT]);
    if (!place_can_take(&place, axes_named(bracket)))
        fail_subscripts(&place, axes_named(bracket));
    const Value *parts = operands + FIRST_SUBSCRIPT;
    for (const Node *item = bracket->node->postfix.items; item;
         item = item->next, parts += SLICE_PARTS) {
        if (item->kind == NODE_SLICE)
            place_add_slice(&place, parts[START], parts[STOP], parts[STEP]);
        else if (item->kind == NODE_ELLIPSIS)
            place_add_ellipsis(&place, node_count(item->next));
        else
            place_add_index(&place, parts[START], has_leading_minus(item));
    }
    if (is_absent(operands[STORED]))
        return place_read(&place);
    place_write(&place, operands[STORED]);
    return UNIT;
}

/* On an open axis, x[-5:3] suits a length that no stand-in would have. */
static bool has_unknown_length(const AbstractValue *const *slice, Dim size) {
    Dim start, stop;
    if (is_unknown_scalar(slice[START]) || is_unknown_scalar(slice[STOP]) ||
        is_unknown_scalar(slice[STEP]))
        return true;
    return is_open(size) && slice[START] && slice[STOP] && known_count(slice[START], &start) &&
           known_count(slice[STOP], &stop) && start < 0 && stop >= 0;
}

static void resize_axis(Checker *c, AbstractBracket *bracket, int axis, Dim size) {
    AbstractValue *subject = abstract_copy(c, abstract_vague(c, bracket->operands[SUBJECT]));
    subject->tensor.shape = abstract_tensor(c, subject->tensor.shape)->tensor.shape;
    ((Dim *)subject->tensor.shape.dim)[axis] = size;
    bracket->operands[SUBJECT] = subject;
}

/* Whether the index, which has an axis, may be a mask that fits the subject from this axis on. */
static bool may_select(Checker *c, const AbstractValue *index, const AbstractValue *subject,
                       int axis) {
    if (!may_be_mask(index) || !is_absent(known_value(c, index)) || axis < 0 ||
        axis + rank_of(index) > rank_of(subject))
        return false;
    for (int i = 0; i < rank_of(index); i++) {
        Dim size = index->tensor.shape.dim[i], wanted = subject->tensor.shape.dim[axis + i];
        if (sizes_differ(c, size, wanted))
            return false;
    }
    return true;
}

/* An unknown mask stands in as any number of ids along one axis, into which its own are merged. */
static void replace_mask(Checker *c, AbstractBracket *bracket, const AbstractValue **mask,
                         int axis) {
    const AbstractValue *subject = bracket->operands[SUBJECT];
    Shape shape = subject->tensor.shape;
    Shape others = shape_join(shape_part(shape, 0, axis),
                              shape_part(shape, axis + rank_of(*mask), shape.rank));
    bracket->operands[SUBJECT] = shaped_like(c, subject, shape_inserted(others, axis, OPEN));
    bracket->operands[STORED] = NULL;
    *mask = abstract_open_tensor(c, 1);
}

/* A slice of unknown length stands in as the whole of an axis that is as long as the slice. */
static bool replace_slice(Checker *c, AbstractBracket *bracket, const AbstractValue **parts,
                          int axis) {
    const AbstractValue *subject = bracket->operands[SUBJECT];
    if (axis >= 0 && axis < rank_of(subject)) {
        Dim taken;
        if (!find_slice_length(c, bracket->node, parts, subject->tensor.shape.dim[axis], &taken))
            return false;
        resize_axis(c, bracket, axis, taken);
    }
    parts[START] = parts[STOP] = parts[STEP] = NULL;
    return true;
}

/* An unknown index stands in as 0. */
static bool replace_index(Checker *c, AbstractBracket *bracket, const AbstractValue **index,
                          int axis, Dim size) {
    if (!may_be_in_range(c, bracket->node, *index, size))
        return false;
    *index = abstract_number(c, 0);
    bracket->operands[SUBJECT] = abstract_vague(c, bracket->operands[SUBJECT]);
    if (size == 0)
        resize_axis(c, bracket, axis, OPEN);
    return true;
}

/* Returns false after a diagnostic. The result's rank is lost if an index may be a list. */
static bool replace_unknown_subscripts(Checker *c, AbstractBracket *bracket, bool *keeps_rank) {
    const AbstractValue *subject = bracket->operands[SUBJECT];
    bool fits = true;
    int axis = 0, rank = rank_of(subject);
    size_t i = 0;
    for (const Node *item = bracket->node->postfix.items; item && fits;
         item = item->next, i++, axis++) {
        const AbstractValue **parts = parts_of(bracket, i);
        if (item->kind == NODE_ELLIPSIS)
            axis = rank - (int)node_count(item->next) - 1;
        Dim size = axis >= 0 && axis < rank ? subject->tensor.shape.dim[axis] : OPEN;
        if (item->kind == NODE_SLICE && has_unknown_length(parts, size)) {
            fits = replace_slice(c, bracket, parts, axis);
        } else if (item->kind != NODE_SLICE && is_unknown_scalar(parts[START])) {
            *keeps_rank &= rank_of(parts[START]) == 0;
            fits = replace_index(c, bracket, &parts[START], axis, size);
        } else if (item->kind != NODE_SLICE && parts[START] &&
                   !may_all_be_in_range(c, bracket->node, parts[START], size)) {
            fits = false;
        } else if (item->kind != NODE_SLICE && parts[START] && rank_of(parts[START]) > 0 &&
                   (rank_of(parts[START]) == 1 || !item->next) &&
                   may_select(c, parts[START], subject, axis)) {
            *keeps_rank &= is_mask(parts[START]) || rank_of(parts[START]) == 1;
            replace_mask(c, bracket, &parts[START], axis);
        }
    }
    return fits;
}

/* After `...`, slices and numbers need only the last axes. */
static const AbstractValue *index_tail(Checker *c, AbstractBracket *bracket) {
    const AbstractValue *subject = bracket->operands[SUBJECT];
    bool is_in_tail = bracket->node->postfix.items->kind == NODE_ELLIPSIS &&
                      !bracket->operands[STORED] &&
                      axes_named(bracket) <= (size_t)known_axes(subject).rank;
    for (size_t i = FIRST_SUBSCRIPT; i < operand_count(bracket); i++)
        is_in_tail &= !bracket->operands[i] || rank_of(bracket->operands[i]) == 0;
    if (!is_in_tail || known_axes(subject).rank == 0)
        return in_units(c, abstract_any(ABSTRACT_TENSOR), subject->tensor.units);
    bracket->operands[SUBJECT] = abstract_tensor(c, known_axes(subject));
    const AbstractValue *part = index_tensor(c, bracket);
    if (is_never(part))
        return NEVER;
    AbstractValue *tail = abstract_tail(c, known_axes(part));
    tail->tensor.origin = place_in_own_code(c, bracket->node);
    return in_units(c, tail, subject->tensor.units);
}

const AbstractValue *index_tensor(Checker *c, AbstractBracket *bracket) {
    const AbstractValue *subject = bracket->operands[SUBJECT];
    if (rank_of(subject) == UNRANKED)
        return index_tail(c, bracket);

    bool keeps_rank = true;
    if (!replace_unknown_subscripts(c, bracket, &keeps_rank)) {
        add_origin(c, subject, bracket->node->postfix.subject, "the tensor");
        return NEVER;
    }
    if (!keeps_rank)
        bracket->operands[STORED] = NULL;
    EvalOutcome outcome = abstract_eval(c, &(AbstractEval){.run = run_bracket,
                                                           .data = bracket,
                                                           .operation = bracket->node,
                                                           .operands = bracket->operands,
                                                           .count = operand_count(bracket),
                                                           .subject = bracket->operands,
                                                           .lists_are_vectors = true,
                                                           .at = bracket->node});
    if (outcome.failure) {
        runtime_error(c, bracket->node, "%s", outcome.failure);
        add_origin(c, subject, bracket->node->postfix.subject, "the tensor");
        if (bracket->operands[STORED])
            add_origin(c, bracket->operands[STORED], NULL, "what is stored");
        return NEVER;
    }
    if (!outcome.result || outcome.result->kind != ABSTRACT_TENSOR || !keeps_rank)
        return in_units(c, abstract_any(ABSTRACT_TENSOR), subject->tensor.units);
    AbstractValue *part = derived_tensor(c, bracket->node, outcome.result, &subject, 1);
    if (rank_of(part) == 0 && part->tensor.has_dtype && part->tensor.dtype == I64)
        part->tensor = ANY_INTEGER.tensor;
    part->tensor.units = subject->tensor.units;
    return rank_of(part) > 0 ? with_source_among(c, part, bracket->operands, operand_count(bracket))
                             : part;
}

/* A plain value takes the units of the tensor. A variable whose tensor has none yet takes those of
 * the value. */
static void store_units(Checker *c, const Node *target, const AbstractValue *tensor,
                        const AbstractValue *value) {
    const Units *held = units_of(tensor), *stored = units_of(value);
    if (has_dimension(held) && has_dimension(stored) && units_clash(held, stored))
        type_error(c, target, target, "this tensor is in %s, and cannot hold a quantity in %s",
                   units_text(held), units_text(stored));
    const Node *owner = target->postfix.subject;
    bool takes_them = held == &ZERO_UNITS || (!held && has_dimension(stored));
    EnvSlot *slot = owner->kind == NODE_NAME ? find_slot(c->env, symbol_of(c, owner->name)) : NULL;
    if (takes_them && slot && slot->cell.value == tensor)
        cell_write(c, &slot->cell, in_units(c, tensor, stored ? stored : &ANY_UNITS));
}

/* A scalar suits every target, so for one it is enough that the target can be read. */
void store_in_tensor(Checker *c, AbstractBracket *bracket, const AbstractValue *value) {
    const AbstractValue *subject = bracket->operands[SUBJECT];
    if (cannot_be_tensor(value))
        runtime_error(c, bracket->node,
                      "what is stored in a tensor must be a number or a tensor, but is %s",
                      abstract_text(c, value));
    if (c->has_units)
        store_units(c, bracket->node, subject, value);
    bracket->operands[SUBJECT] = abstract_vague(c, subject);
    bracket->operands[STORED] = rank_of(value) > 0 ? value : NULL;
    index_tensor(c, bracket);
    write_any(c, subject);
}

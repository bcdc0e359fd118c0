/* Reading and writing through brackets. */
#include "check/domain/diagnostic.h"
#include "check/domain/env.h"
#include "check/domain/keyed.h"
#include "check/domain/number.h"
#include "check/domain/sequence.h"
#include "check/domain/source.h"
#include "check/domain/units.h"
#include "check/walk/bracket.h"
#include "check/walk/record.h"
#include "check/walk/walk.h"
#include "vm/place.h"

AbstractBracket walk_bracket(Checker *c, const Node *node) {
    AbstractBracket bracket = {.node = node, .count = node_count(node->postfix.items)};
    size_t i = 0;
    bracket.operands = NEW_ARRAY(c, const AbstractValue *, operand_count(&bracket));
    bracket.operands[SUBJECT] = walk(c, node->postfix.subject);
    for (const Node *item = node->postfix.items; item; item = item->next, i++) {
        const Node *parts[SLICE_PARTS] = {item->kind == NODE_ELLIPSIS ? NULL : item};
        if (item->kind == NODE_SLICE)
            memcpy(parts, node_children(item).lists, sizeof parts);
        for (size_t k = 0; k < SLICE_PARTS; k++)
            parts_of(&bracket, i)[k] = parts[k] ? walk(c, parts[k]) : NULL;
    }
    for (i = FIRST_SUBSCRIPT; i < operand_count(&bracket); i++) {
        const AbstractValue *part = bracket.operands[i];
        if (part && is_never(part))
            bracket.operands[SUBJECT] = NEVER;
    }
    return bracket;
}

static bool is_slice(const AbstractBracket *bracket) {
    return bracket->node->postfix.items->kind == NODE_SLICE;
}

/* Lists and Strs */

static Dim length_in_brackets(Checker *c, const AbstractValue *sequence) {
    return sequence->known.kind == KIND_STR ? (Dim)sequence->known.str->length
                                            : length_of(c, sequence);
}

typedef struct {
    const AbstractBracket *bracket;
    Place place;
} Choosing;

static Value value_of_part(const AbstractValue *part) {
    return part ? part->known : ABSENT;
}

static void add_subscript(void *data) {
    Choosing *job = data;
    const AbstractValue *const *parts = parts_of(job->bracket, 0);
    if (is_slice(job->bracket))
        place_add_slice(&job->place, value_of_part(parts[START]), value_of_part(parts[STOP]),
                        value_of_part(parts[STEP]));
    else
        place_add_index(&job->place, parts[START]->known,
                        has_leading_minus(job->bracket->node->postfix.items));
}

/* Sets *index by the run time's rule, which reads nothing of a list but its count. The start is
 * OPEN if the length or the subscript is not known, and the stop is then the length of a slice.
 * Returns false if the run must fail. */
static bool find_index(Checker *c, const AbstractBracket *bracket, Index *index) {
    const AbstractValue *sequence = bracket->operands[SUBJECT], *const *parts =
                                                                    parts_of(bracket, 0);
    Dim length = length_in_brackets(c, sequence);
    assert(is_slice(bracket) || parts[START]);
    if (!is_slice(bracket) && (is_non_number(parts[START]) || rank_of(parts[START]) > 0)) {
        runtime_error(c, bracket->node, "an index must be a scalar, but is %s",
                      abstract_text(c, parts[START]));
        return false;
    }
    bool is_known = !is_open(length);
    for (size_t i = 0; i < SLICE_PARTS; i++)
        is_known &= !parts[i] || value_is_scalar(parts[i]->known);
    index->start = index->stop = OPEN;
    if (!is_known && is_slice(bracket))
        return find_slice_length(c, bracket->node, parts, length, &index->stop);
    if (!is_known)
        return may_be_in_range(c, bracket->node, parts[START], length);

    List hollow = {.count = (size_t)length};
    Choosing job = {.bracket = bracket, .place = {.index = index}};
    place_start(&job.place, sequence->kind == ABSTRACT_STR ? sequence->known : list_value(&hollow));
    const char *problem = attempt(add_subscript, &job);
    if (problem && (is_slice(bracket) || !is_yet_to_fill(c, length)))
        runtime_error(c, bracket->node, "%s", problem);
    return !problem;
}

static const AbstractValue *slice_sequence(Checker *c, const AbstractValue *sequence, Index slice) {
    if (sequence->kind == ABSTRACT_LIST && sequence->parts.is_declared)
        return sequence;
    if (sequence->kind == ABSTRACT_LIST && slice.start == OPEN)
        return new_list(c, slice.stop, item_of(c, sequence, OPEN));
    if (sequence->kind == ABSTRACT_LIST)
        return container_of(c, part_of_list(c, sequence, slice.start, slice.stop, slice.step));
    if (slice.start == OPEN || slice.step != 1)
        return abstract_any(ABSTRACT_STR);
    const char *bytes = sequence->known.str->bytes;
    return abstract_str(c, chars_between(bytes + slice.start, bytes + slice.stop));
}

static const AbstractValue *index_sequence(Checker *c, const AbstractBracket *bracket) {
    const AbstractValue *sequence = bracket->operands[SUBJECT];
    const AbstractValue *subscript = is_slice(bracket) ? NULL : parts_of(bracket, 0)[START];
    if (sequence->kind == ABSTRACT_LIST && subscript && rank_of(subscript) == 1 &&
        may_be_mask(subscript))
        return new_list(c, OPEN, item_of(c, sequence, OPEN));
    Index index;
    if (!find_index(c, bracket, &index))
        return NEVER;
    if (is_slice(bracket))
        return slice_sequence(c, sequence, index);
    if (sequence->kind == ABSTRACT_LIST) {
        const Parts *list = &contents_of(c, sequence)->parts;
        c->turn_dependence += index.start == OPEN && list->last_item;
        bool is_last = list->last_item && formula_of(c, subscript) == size_of_integer(c, -1);
        return is_last ? list->last_item : item_in(c, list, index.start);
    }
    if (index.start == OPEN)
        return &ANY_NUMBER;
    return abstract_number(c, (unsigned char)sequence->known.str->bytes[index.start]);
}

/* Any subject */

/* Whether the subject may be a vector, and the bracket is one that only a vector would take. */
static bool may_index_vector(const AbstractBracket *bracket) {
    if (!may_be_vector(bracket->operands[SUBJECT]))
        return false;
    const AbstractValue *index = parts_of(bracket, 0)[START];
    return bracket->count > 1 ||
           (!is_slice(bracket) && (!index || index->kind == ABSTRACT_LIST || rank_of(index) > 0));
}

static bool takes_bracket(Checker *c, const AbstractBracket *bracket) {
    const AbstractValue *subject = bracket->operands[SUBJECT];
    bool is_sequence = subject->kind == ABSTRACT_LIST || subject->kind == ABSTRACT_STR;
    if (!is_sequence && subject->kind != ABSTRACT_DICT && subject->kind != ABSTRACT_RECORD) {
        runtime_error(c, bracket->node, "cannot index %s", abstract_text(c, subject));
        return false;
    }
    bool is_one_subscript =
        bracket->count == 1 && bracket->node->postfix.items->kind != NODE_ELLIPSIS;
    if (is_one_subscript && (is_sequence || !is_slice(bracket)))
        return true;
    runtime_error(c, bracket->node, "%s takes one index in a bracket", abstract_text(c, subject));
    return false;
}

/* A slice of a table's column is one too, whether of numbers or of texts. */
static const AbstractValue *slice_column(Checker *c, const AbstractBracket *bracket) {
    const AbstractValue *column = bracket->operands[SUBJECT];
    Dim length = length_of(c, column->outline.texts), taken;
    if (length == OPEN)
        return UNKNOWN;
    if (!find_slice_length(c, bracket->node, parts_of(bracket, 0), length, &taken))
        return NEVER;
    return abstract_column(c, bracket->node, taken);
}

const AbstractValue *read_bracket(Checker *c, AbstractBracket *bracket) {
    const AbstractValue *subject = bracket->operands[SUBJECT];
    if (has_outline(subject, OUTLINE_COLUMN) && bracket->count == 1 && is_slice(bracket))
        return slice_column(c, bracket);
    if (subject->kind == ABSTRACT_TENSOR)
        return index_tensor(c, bracket);
    if (may_be_anything(subject) || may_index_vector(bracket))
        return is_never(subject) ? NEVER : UNKNOWN;
    if (!takes_bracket(c, bracket))
        return NEVER;
    if (subject->kind == ABSTRACT_DICT)
        return dict_item(c, bracket->node, subject, parts_of(bracket, 0)[START]);
    if (subject->kind == ABSTRACT_RECORD)
        return field_by_name(c, bracket->node, subject, parts_of(bracket, 0)[START]);
    const AbstractValue *part = index_sequence(c, bracket);
    return subject->kind == ABSTRACT_STR ? with_source(c, part, subject->source) : part;
}

static void write_bracket(Checker *c, AbstractBracket *bracket, const AbstractValue *value) {
    const AbstractValue *subject = bracket->operands[SUBJECT];
    Index index;
    if (subject->kind == ABSTRACT_TENSOR) {
        store_in_tensor(c, bracket, value);
    } else if (may_be_anything(subject) || may_be_vector(subject)) {
        escape(c, value);
        write_any(c, abstract_any(ABSTRACT_TENSOR));
        write_any(c, abstract_any(ABSTRACT_LIST));
        write_any(c, abstract_any(ABSTRACT_DICT));
    } else if (!takes_bracket(c, bracket)) {
        return;
    } else if (subject->kind == ABSTRACT_DICT) {
        dict_store(c, subject, parts_of(bracket, 0)[START], value);
    } else if (subject->kind == ABSTRACT_RECORD) {
        runtime_error(c, bracket->node, "%s", BRACKET_SETS_NO_FIELD);
    } else if (subject->kind == ABSTRACT_STR || is_slice(bracket)) {
        runtime_error(c, bracket->node, "cannot assign to this part of %s",
                      abstract_text(c, subject));
    } else if (find_index(c, bracket, &index)) {
        list_store(c, subject, index.start, value);
    }
}

static bool is_written_slice(const Node *node) {
    for (const Node *item = node->kind == NODE_INDEX ? node->postfix.items : NULL; item;
         item = item->next)
        if (item->kind == NODE_SLICE)
            return true;
    return false;
}

const AbstractValue *walk_index_assignment(Checker *c, const Node *node,
                                           AbstractBracket walk_target(Checker *, const Node *)) {
    bool is_update = node->op != TOKEN_ASSIGN;
    const AbstractValue *value = is_update ? NULL : walk(c, node->assign.value);
    AbstractBracket bracket = walk_target(c, node->assign.target), read = bracket;
    if (is_written_slice(bracket.node->postfix.subject))
        return runtime_error(c, bracket.node, LOST_WRITE);
    if (is_update) {
        size_t size = operand_count(&bracket) * sizeof(AbstractValue *);
        read.operands = memcpy(scratch(size, 1), bracket.operands, size);
        const AbstractValue *old = read_bracket(c, &read);
        value = apply_operator(c, node, old, walk(c, node->assign.value));
    }
    if (!is_never(bracket.operands[SUBJECT]))
        write_bracket(c, &bracket, value);
    return abstract_any(ABSTRACT_UNIT);
}

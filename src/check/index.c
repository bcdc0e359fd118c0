/* Brackets. Those on a tensor are rehearsed through the run time's Place. */
#include <inttypes.h>

#include "check/collection.h"
#include "check/finding.h"
#include "check/names.h"
#include "check/rehearse.h"
#include "check/sequence.h"
#include "check/share.h"
#include "check/types.h"
#include "check/units.h"
#include "check/walk.h"
#include "runtime/place.h"

enum { SUBJECT, STORED, FIRST_SUBSCRIPT };
enum { START, STOP, STEP, SLICE_PARTS };

typedef struct {
    const Node *node;
    size_t count; /* of subscripts, with any `...` */
    /* The subject, the value to store, and SLICE_PARTS for each subscript. An index is a START. */
    const Fact **operands;
} Bracket;

static const Fact **parts_of(const Bracket *bracket, size_t subscript) {
    return bracket->operands + FIRST_SUBSCRIPT + subscript * SLICE_PARTS;
}

static size_t operand_count(const Bracket *bracket) {
    return FIRST_SUBSCRIPT + bracket->count * SLICE_PARTS;
}

static bool is_unknown_scalar(const Fact *fact) {
    return fact && (is_untyped(fact) || (rank_of(fact) == 0 && is_absent(fact->value)));
}

static Bracket walk_bracket(Checker *c, const Node *node) {
    Bracket bracket = {.node = node, .count = node_count(node->postfix.items)};
    size_t size = operand_count(&bracket) * sizeof(Fact *), i = 0;
    bracket.operands = memset(scratch(size, 1), 0, size);
    bracket.operands[SUBJECT] = walk(c, node->postfix.subject);
    for (const Node *item = node->postfix.items; item; item = item->next, i++) {
        const Node *parts[SLICE_PARTS] = {item->kind == NODE_ELLIPSIS ? NULL : item};
        if (item->kind == NODE_SLICE)
            memcpy(parts, node_children(item).lists, sizeof parts);
        for (size_t k = 0; k < SLICE_PARTS; k++)
            parts_of(&bracket, i)[k] = parts[k] ? walk(c, parts[k]) : NULL;
    }
    for (i = FIRST_SUBSCRIPT; i < operand_count(&bracket); i++) {
        const Fact *part = bracket.operands[i];
        if (part && is_never(part))
            bracket.operands[SUBJECT] = NEVER;
        c->unknown_subscripts += is_unknown_scalar(part) && !c->script->module->source.is_std;
    }
    return bracket;
}

/* Tensors */

static size_t axes_named(const Bracket *bracket) {
    size_t count = 0;
    for (const Node *item = bracket->node->postfix.items; item; item = item->next)
        count += item->kind != NODE_ELLIPSIS;
    return count;
}

static Value run_bracket(const Value *operands, void *data) {
    const Bracket *bracket = data;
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
static bool has_unknown_length(const Fact *const *slice, Dim size) {
    Dim start, stop;
    if (is_unknown_scalar(slice[START]) || is_unknown_scalar(slice[STOP]) ||
        is_unknown_scalar(slice[STEP]))
        return true;
    return size == OPEN && slice[START] && slice[STOP] && known_count(slice[START], &start) &&
           known_count(slice[STOP], &stop) && start < 0 && stop >= 0;
}

/* An unknown index stands in as 0, and a slice of unknown length as the whole of an open axis.
 * Says whether the result's rank is still known, which it is not if an index may be a list. */
static bool replace_unknown_subscripts(Checker *c, Bracket *bracket) {
    const Fact *subject = bracket->operands[SUBJECT];
    Fact *vague = NULL;
    bool keeps_rank = true;
    int axis = 0, rank = rank_of(subject);
    size_t i = 0;
    for (const Node *item = bracket->node->postfix.items; item; item = item->next, i++, axis++) {
        const Fact **parts = parts_of(bracket, i);
        if (item->kind == NODE_ELLIPSIS)
            axis = rank - (int)node_count(item->next) - 1;
        if (axis < 0 || axis >= rank)
            continue;
        bool is_slice = item->kind == NODE_SLICE;
        if (is_slice ? !has_unknown_length(parts, subject->tensor.shape.dim[axis])
                     : !is_unknown_scalar(parts[START]))
            continue;
        if (!vague) {
            vague = fact_copy(c, fact_vague(c, subject));
            vague->tensor.shape = fact_tensor(c, subject->tensor.shape)->tensor.shape;
            bracket->operands[SUBJECT] = vague;
        }
        keeps_rank &= is_slice || rank_of(parts[START]) == 0;
        if (is_slice || subject->tensor.shape.dim[axis] == 0)
            ((Dim *)vague->tensor.shape.dim)[axis] = OPEN;
        parts[START] = is_slice ? NULL : fact_number(c, 0);
        parts[STOP] = parts[STEP] = NULL;
    }
    return keeps_rank;
}

static void warn_of_masks(Checker *c, const Bracket *bracket) {
    for (size_t i = 0; i < bracket->count; i++) {
        const Fact *index = parts_of(bracket, i)[START];
        if (index && rank_of(index) > 0 && index->tensor.is_mask)
            caution(c, bracket->node,
                    "the 0s and 1s of a comparison are read here as positions, not as a mask; "
                    "`where` selects by one");
    }
}

static const Fact *index_tensor(Checker *c, Bracket *bracket) {
    const Fact *subject = bracket->operands[SUBJECT];
    warn_of_masks(c, bracket);
    bool keeps_rank = replace_unknown_subscripts(c, bracket);
    if (!keeps_rank)
        bracket->operands[STORED] = NULL;
    Outcome outcome =
        rehearse(c, &(Rehearsal){run_bracket, bracket, bracket->operands, operand_count(bracket),
                                 .subject = bracket->operands, .lists_are_vectors = true});
    if (outcome.failure) {
        fault(c, bracket->node, "%s", outcome.failure);
        add_origin(c, subject, bracket->node->postfix.subject, "the tensor");
        return NEVER;
    }
    if (!outcome.result || outcome.result->kind != FACT_TENSOR || !keeps_rank)
        return in_units(c, fact_any(FACT_TENSOR), subject->tensor.units);
    Fact *part = derived_tensor(c, bracket->node, as_stored(c, outcome.result), &subject, 1);
    part->tensor.units = subject->tensor.units;
    return part;
}

/* Lists and Strs */

static const char *sequence_text(const Fact *sequence, Dim length) {
    if (sequence->kind == FACT_STR)
        return scratch_text("a Str of length %" PRId64, length);
    return scratch_text("a list of %" PRId64 " item%s", length, length == 1 ? "" : "s");
}

static Dim length_in_brackets(Checker *c, const Fact *sequence) {
    return sequence->value.kind == KIND_STR ? (Dim)sequence->value.str->length
                                            : length_of(c, sequence);
}

/* Sets *position, to OPEN if it is not known. Returns false after a finding. */
static bool find_position(Checker *c, const Bracket *bracket, Dim *position) {
    const Fact *sequence = bracket->operands[SUBJECT], *index = parts_of(bracket, 0)[START];
    Dim length = length_in_brackets(c, sequence), written;
    *position = OPEN;
    if (is_non_number(index) || rank_of(index) > 0) {
        fault(c, bracket->node, "an index must be a scalar, but is %s", fact_text(c, index));
        return false;
    }
    if (length == OPEN || !known_count(index, &written))
        return true;
    *position =
        written < 0 && has_leading_minus(bracket->node->postfix.items) ? written + length : written;
    if (*position >= 0 && *position < length)
        return true;
    fault(c, bracket->node, "index %" PRId64 " is out of range for %s", written,
          sequence_text(sequence, length));
    return false;
}

static const Fact *slice_sequence(Checker *c, const Bracket *bracket) {
    const Fact *sequence = bracket->operands[SUBJECT], *const *parts = parts_of(bracket, 0);
    Dim length = length_in_brackets(c, sequence), written[SLICE_PARTS] = {0, length, 1};
    bool is_known = length != OPEN;
    for (size_t i = 0; i < SLICE_PARTS; i++)
        is_known &= !parts[i] || known_count(parts[i], &written[i]);
    if (!is_known || written[STEP] < 1)
        return sequence->kind == FACT_STR
                   ? fact_any(FACT_STR)
                   : container_of(c, fact_uniform(c, FACT_LIST, OPEN, item_of(c, sequence, OPEN)));

    Dim start = written[START] + (written[START] < 0 ? length : 0);
    Dim stop = written[STOP] + (written[STOP] < 0 ? length : 0);
    if (start < 0 || start > stop || stop > length)
        return fault(c, bracket->node, "the slice %" PRId64 ":%" PRId64 " is out of range for %s",
                     written[START], written[STOP], sequence_text(sequence, length));
    if (sequence->kind == FACT_LIST)
        return container_of(c, part_of_list(c, sequence, start, stop, written[STEP]));
    Chars part = {sequence->value.str->bytes + start, (size_t)(stop - start)};
    return written[STEP] == 1 ? fact_str(c, part) : fact_any(FACT_STR);
}

static const Fact *index_sequence(Checker *c, const Bracket *bracket) {
    const Fact *sequence = bracket->operands[SUBJECT];
    Dim position;
    if (bracket->node->postfix.items->kind == NODE_SLICE)
        return slice_sequence(c, bracket);
    if (!find_position(c, bracket, &position))
        return NEVER;
    if (sequence->kind == FACT_LIST)
        return item_of(c, sequence, position);
    return position == OPEN ? &ANY_NUMBER
                            : fact_number(c, (unsigned char)sequence->value.str->bytes[position]);
}

/* Any subject */

static const Fact *index_by_type(const Bracket *bracket) {
    const Fact *subject = bracket->operands[SUBJECT];
    bool is_slice = bracket->node->postfix.items->kind == NODE_SLICE;
    if (subject->kind == FACT_STR)
        return is_slice ? fact_any(FACT_STR) : &ANY_INTEGER;
    if (subject->kind == FACT_LIST && is_slice)
        return subject->parts.items ? fact_any(FACT_LIST) : subject;
    bool has_element_type =
        (subject->kind == FACT_LIST || subject->kind == FACT_DICT) && subject->parts.rest;
    return has_element_type && !is_slice ? subject->parts.rest : UNKNOWN;
}

static bool takes_bracket(Checker *c, const Bracket *bracket) {
    const Fact *subject = bracket->operands[SUBJECT];
    NodeKind first = bracket->node->postfix.items->kind;
    bool is_sequence = subject->kind == FACT_LIST || subject->kind == FACT_STR;
    if (!is_sequence && subject->kind != FACT_DICT)
        fault(c, bracket->node, "cannot index %s%s", fact_text(c, subject),
              subject->kind == FACT_RECORD ? "; field(r, name) reads a field by its name" : "");
    else if (bracket->count > 1 || first == NODE_ELLIPSIS || (!is_sequence && first == NODE_SLICE))
        fault(c, bracket->node, "%s takes one index in a bracket", fact_text(c, subject));
    else
        return true;
    return false;
}

static const Fact *read_bracket(Checker *c, Bracket *bracket) {
    const Fact *subject = bracket->operands[SUBJECT];
    if (subject->kind == FACT_TENSOR)
        return index_tensor(c, bracket);
    if (is_unjudged(subject))
        return is_never(subject) ? NEVER : UNKNOWN;
    if (!c->is_deep)
        return index_by_type(bracket);
    if (!takes_bracket(c, bracket))
        return NEVER;
    if (subject->kind == FACT_DICT)
        return dict_item(c, bracket->node, subject, parts_of(bracket, 0)[START]);
    return index_sequence(c, bracket);
}

const Fact *walk_index(Checker *c, const Node *node) {
    Bracket bracket = walk_bracket(c, node);
    return read_bracket(c, &bracket);
}

static void write_bracket(Checker *c, Bracket *bracket, const Fact *value) {
    const Fact *subject = bracket->operands[SUBJECT];
    Dim position;
    if (subject->kind == FACT_TENSOR) {
        int rank = rank_of(subject);
        bracket->operands[STORED] = rank_of(value) > 0 ? value : NULL;
        if (is_non_number(value))
            fault(c, bracket->node,
                  "what is stored in a tensor must be a number or a tensor, but is %s",
                  fact_text(c, value));
        bracket->operands[SUBJECT] = fact_vague(c, subject);
        index_tensor(c, bracket);
        note_tensor_write(c, rank > 0 ? subject->tensor.shape.dim[rank - 1] : OPEN);
    } else if (is_unjudged(subject)) {
        share(c, value);
        write_blindly(c, FACT_TENSOR);
        write_blindly(c, FACT_LIST);
        write_blindly(c, FACT_DICT);
    } else if (!takes_bracket(c, bracket)) {
        return;
    } else if (subject->kind == FACT_DICT) {
        dict_store(c, subject, parts_of(bracket, 0)[START], value);
    } else if (subject->kind == FACT_STR || bracket->node->postfix.items->kind == NODE_SLICE) {
        fault(c, bracket->node, "cannot assign to this part of %s", fact_text(c, subject));
    } else if (find_position(c, bracket, &position)) {
        list_store(c, subject, position, value);
    }
}

const Fact *walk_index_assignment(Checker *c, const Node *node) {
    bool is_update = node->op != TOKEN_ASSIGN;
    const Fact *value = is_update ? NULL : walk(c, node->assign.value);
    Bracket bracket = walk_bracket(c, node->assign.target), read = bracket;
    if (is_update || !c->is_deep) {
        size_t size = operand_count(&bracket) * sizeof(Fact *);
        read.operands = memcpy(scratch(size, 1), bracket.operands, size);
        const Fact *old = read_bracket(c, &read);
        if (is_update)
            value = apply_operator(c, node, old, walk(c, node->assign.value));
    }
    if (c->is_deep && !is_never(bracket.operands[SUBJECT]))
        write_bracket(c, &bracket, value);
    return fact_any(FACT_UNIT);
}

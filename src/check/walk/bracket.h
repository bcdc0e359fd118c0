/* bracket.h: an indexing expression, with its parts walked. */
#ifndef TWILL_CHECK_WALK_BRACKET_H
#define TWILL_CHECK_WALK_BRACKET_H

#include "check/domain/analysis.h"

enum { SUBJECT, STORED, FIRST_SUBSCRIPT };
enum { START, STOP, STEP, SLICE_PARTS };

typedef struct {
    const Node *node;
    size_t count; /* of subscripts, with any `...` */

    /* The subject, the value to store, and SLICE_PARTS for each subscript. An index is a START.
     * What is not written is NULL. */
    const AbstractValue **operands;
} AbstractBracket;

static inline const AbstractValue **parts_of(const AbstractBracket *bracket, size_t subscript) {
    return bracket->operands + FIRST_SUBSCRIPT + subscript * SLICE_PARTS;
}

static inline size_t operand_count(const AbstractBracket *bracket) {
    return FIRST_SUBSCRIPT + bracket->count * SLICE_PARTS;
}

static inline bool is_unknown_scalar(const AbstractValue *part) {
    return part && (is_untyped(part) || (rank_of(part) == 0 && is_absent(part->known)));
}

/* index.c */

AbstractBracket walk_bracket(Checker *c, const Node *node);

/* Overwrites the operands. */
const AbstractValue *read_bracket(Checker *c, AbstractBracket *bracket);

/* Walks an assignment to a bracket, with `walk_target` in place of walk_bracket(). */
const AbstractValue *walk_index_assignment(Checker *c, const Node *node,
                                           AbstractBracket walk_target(Checker *, const Node *));

/* slice.c. For an axis or a list of that length, where it or a subscript is not known. Each returns
 * false, after a diagnostic, if the run must fail. */

bool find_slice_length(Checker *c, const Node *at, const AbstractValue *const *slice, Dim length,
                       Dim *taken);
bool may_be_in_range(Checker *c, const Node *at, const AbstractValue *index, Dim length);

/* For a list or a tensor of ids, which a hollow subject does not test. */
bool may_all_be_in_range(Checker *c, const Node *at, const AbstractValue *ids, Dim length);

/* index_tensor.c. Both overwrite the operands. */

const AbstractValue *index_tensor(Checker *c, AbstractBracket *bracket);
void store_in_tensor(Checker *c, AbstractBracket *bracket, const AbstractValue *value);

#endif

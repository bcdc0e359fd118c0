/* bracket.h: an indexing expression, with its parts walked. */
#ifndef TWILL_CHECK_WALK_BRACKET_H
#define TWILL_CHECK_WALK_BRACKET_H

#include "check/types/types.h"

enum { SUBJECT, STORED, FIRST_SUBSCRIPT };
enum { START, STOP, STEP, SLICE_PARTS };

typedef struct {
    const Node *node;
    size_t count; /* of subscripts, with any `...` */

    /* The subject, the value to store, and SLICE_PARTS for each subscript. An index is a START.
     * What is not written is NULL. */
    const AbstractValue **operands;
} Bracket;

static inline const AbstractValue **parts_of(const Bracket *bracket, size_t subscript) {
    return bracket->operands + FIRST_SUBSCRIPT + subscript * SLICE_PARTS;
}

static inline size_t operand_count(const Bracket *bracket) {
    return FIRST_SUBSCRIPT + bracket->count * SLICE_PARTS;
}

static inline bool is_unknown_scalar(const AbstractValue *part) {
    return part && (is_untyped(part) || (rank_of(part) == 0 && is_absent(part->known)));
}

/* index_tensor.c. Both use up the operands. */

const AbstractValue *index_tensor(Checker *c, Bracket *bracket);
void store_in_tensor(Checker *c, Bracket *bracket, const AbstractValue *value);

#endif

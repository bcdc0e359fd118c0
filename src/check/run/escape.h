/* escape.h: escape analysis, which keeps the interpretation sound when it loses track of aliases.
 *
 * A list, record or dict is a handle on a AbstractCell, and the cell holds the present contents. So
 * every holder sees a write.
 *
 * The join of two containers makes them *aliases*, and so one may stand for the other. Their
 * contents stay known until one of them is written to. They are then all *lost*, but no others are.
 *
 * A container has *escaped* once an unknown value may hold it. Its contents stay known until the
 * first *weak update*, which is a write to an unknown value or to an escaped container. That write
 * may have reached any escaped container of its kind, so from then on nothing is known of those. A
 * record keeps the fields to which no file assigns.
 *
 * A function can escape too. A call of unknown code may run any escaped function, and so has every
 * effect that the text of those functions could have. */
#ifndef TWILL_CHECK_RUN_ESCAPE_H
#define TWILL_CHECK_RUN_ESCAPE_H

#include "check/domain/analysis.h"
#include "check/domain/env.h"

typedef struct {
    bool is_weakly_updated[ABSTRACT_KINDS];
    /* By last size. Place 0 is for any size, and the last place for all the large ones. */
    Time tensor_written[MAX_KNOWN_ELEMENTS + 2];

    Time any_tensor_written;
    bool has_called_unknown_code;
    Callee *unscanned; /* the escaped functions whose effects are not yet counted below */

    /* What the escaped functions may do */
    bool may_write[ABSTRACT_KINDS];
    bool may_write_files;
    Lookup names_read, names_assigned; /* by symbol */
} Escapes;

extern const HeapModel CELL_HEAP;

CallFn call_unknown_code;

/* For a new variable of an environment that has escaped: applies what escaped functions may do to
 * a variable of that name. */
void expose_variable(Checker *c, EnvSlot *slot);

#endif

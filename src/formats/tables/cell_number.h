/* cell_number.h: which cells of a table are numbers. Nothing here allocates. */
#ifndef TWILL_FORMATS_TABLES_CELL_NUMBER_H
#define TWILL_FORMATS_TABLES_CELL_NUMBER_H

#include "formats/tables/options.h"

/* Each is a bit, so that a column can gather the kinds of its cells. */
typedef enum {
    CELL_TEXT = 1 << 0, /* a code, such as 007, is text */
    CELL_EMPTY = 1 << 1,
    CELL_MISSING = 1 << 2,
    CELL_UNMARKED = 1 << 3,        /* 1234, 1e-5 */
    CELL_DECIMAL = 1 << 4,         /* 1234.5 */
    CELL_GROUPED = 1 << 5,         /* 1,234 */
    CELL_GROUPED_DECIMAL = 1 << 6, /* 1,234.5 */
    CELL_LONG = 1 << 7,            /* a whole number beyond 2^53 */
} CellKind;

/* The cell lies in a Sheet. decimal is '.' or ',', and the other of the two may group whole digits
 * in threes. A number is rounded correctly into *x, and a missing cell is NaN. */
CellKind cell_number(Chars cell, char decimal, double *x);

/* parse_float(), but faster on a short cell that lies in a Sheet. */
bool parse_cell_float(Chars cell, double *x);

/* NA and its like. */
bool is_missing_word(Chars cell);

/* Whether the caller has called the cell missing. x is the number that it reads as, or NaN. */
bool is_marked_missing(const MissingMarks *marks, Chars cell, double x);

/* Whether a column is whole numbers, and whether floats would do for them. It starts as zeros. */
typedef struct {
    bool has_long;     /* a whole number beyond 2^53 */
    bool has_fraction; /* a number that is not written in digits alone */
    bool has_misfit;   /* any cell that is no i64 */
    bool is_rounded;   /* a float would alter one of the whole numbers */
} WholeTally;

/* Adds a cell that reads as x, and returns it as an i64 if it is one. */
int64_t tally_whole(WholeTally *tally, Chars cell, double x);

static inline bool needs_i64(WholeTally tally) {
    return tally.has_long && !tally.has_misfit;
}

#endif

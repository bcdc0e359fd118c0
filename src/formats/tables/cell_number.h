/* cell_number.h: which cells of a spreadsheet's table are numbers. */
#ifndef TWILL_FORMATS_TABLES_CELL_NUMBER_H
#define TWILL_FORMATS_TABLES_CELL_NUMBER_H

#include "base/text/text.h"

typedef enum {
    CELL_TEXT, /* a code, such as 007, is text */
    CELL_MISSING,
    CELL_NUMBER,
    CELL_GROUPED_NUMBER,
} CellKind;

/* The cell lies in a Sheet. decimal is '.' or ',', and the other of the two may group whole digits
 * in threes. A number is rounded correctly into *x, and a missing cell is NaN. It allocates
 * nothing. */
CellKind cell_number(Chars cell, char decimal, double *x);

#endif

/* numbers.h: the columns of read_table's file that are numbers. */
#ifndef TWILL_FORMATS_TABLES_NUMBERS_H
#define TWILL_FORMATS_TABLES_NUMBERS_H

#include "formats/tables/grid.h"
#include "tensor/array.h"

typedef struct {
    Array *numbers; /* NULL if the column is text */
    unsigned kinds; /* the CellKinds that it was seen to have */
} NumberColumn;

/* One for each column, all temporaries. Those that `is_text` marks are not tried. */
NumberColumn *read_numbers(const Grid *grid, const bool *is_text);

#endif

/* totals.h: the row of totals that ends a spreadsheet, which as data would double every sum. */
#ifndef TWILL_FORMATS_TABLES_TOTALS_H
#define TWILL_FORMATS_TABLES_TOTALS_H

#include "formats/tables/numbers.h"

/* Fails if the last row has a label such as "Total", and a number that is the sum of its column. */
void refuse_totals(const Grid *grid, const NumberColumn *columns);

#endif

/* dates.h: the columns of read_table's file that the caller says are dates. */
#ifndef TWILL_FORMATS_TABLES_DATES_H
#define TWILL_FORMATS_TABLES_DATES_H

#include "formats/tables/grid.h"
#include "tensor/array.h"

/* A vector of i64 times. An empty format is found from the cells. */
Array *read_dates(const Grid *grid, size_t column, Chars format);

#endif

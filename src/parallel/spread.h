/* spread.h: how ranks divide the items of a call, and come to hold the same outcome. */
#ifndef TWILL_PARALLEL_SPREAD_H
#define TWILL_PARALLEL_SPREAD_H

#include "parallel/reader.h"

/* A rank has the items from its own first to the next rank's. Item 0 is always rank 0's. */
size_t first_item_of(size_t rank, size_t item_count);

/* Each rank has its own results in reader->results, and gets all the others (an all-gather). */
void spread_results(const Reader *reader);

/* Replaces a rank's own subtotals by the total (an all-reduce). */
void spread_sum(const Reader *reader, Subtotals *subtotals);

#endif

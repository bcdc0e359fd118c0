/* rows.cl: reducing rows that a group has staged. Thread t is lane t % SUM_LANES of row
 * t / SUM_LANES. */

/* Folds the thread's elements, of the first `count` on the stage, into its total. */
#define FOLD_LANE(combine, total, stage, columns, count)                                           \
    for (int row = MEMBER / SUM_LANES, at = row * (columns) + MEMBER % SUM_LANES;                  \
         at < least(count, (row + 1) * (columns)); at += SUM_LANES)                                \
    total = combine(total, stage[at])

/* Sets the total to that of a row's lanes, from left to right. */
#define JOIN_LANES(combine, total, lanes, row)                                                     \
    total = lanes[(row)*SUM_LANES];                                                                \
    for (int lane = 1; lane < SUM_LANES; lane++)                                                   \
    total = combine(total, lanes[(row)*SUM_LANES + lane])

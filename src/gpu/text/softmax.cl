/* softmax.cl: SOFTMAX, LOG_SOFTMAX or LOGSUMEXP along rows of a fused expression, in one pass and
 * by the steps of ir/softmax_rows.c. A group's rows fit the stage. */
#include "gpu/text/rows.cl"

KERNEL(FoldSizes size, GLOBAL Real *out, PARAMETERS(__restrict__)) {
    SHARED Real stage[STAGED], lanes[GROUP_SIZE];
    SHARED Real peaks[GROUP_SIZE / SUM_LANES], totals[GROUP_SIZE / SUM_LANES];
    int columns = size.runs.length;
    Index first = GROUP * (Index)size.share, start = first * columns;
    int rows = least(size.share, size.runs.outer - first), count = rows * columns;
    for (int i = MEMBER; i < count; i += GROUP_SIZE)
        stage[i] = element(start + i, OPERANDS);
    group_barrier();

    Real peak = -INFINITY;
    FOLD_LANE(MATH(vec_maximum), peak, stage, columns, count);
    lanes[MEMBER] = peak;
    group_barrier();
    if (MEMBER < rows) {
        JOIN_LANES(MATH(vec_maximum), peak, lanes, MEMBER);
#ifdef LOGSUMEXP
        peak = MATH(vec_clip)(peak, -MATH(REAL_MAX), MATH(REAL_MAX));
#endif
        peaks[MEMBER] = peak;
    }
    group_barrier();

    /* The shifted elements of a log_softmax wait in the result. */
    for (int i = MEMBER; i < count; i += GROUP_SIZE) {
        Real shifted = stage[i] - peaks[i / columns];
#ifdef LOG_SOFTMAX
        out[start + i] = shifted;
#endif
        stage[i] = MATH(vec_exp)(shifted);
    }
    group_barrier();

    Real total = 0;
    FOLD_LANE(MATH(vec_add), total, stage, columns, count);
    lanes[MEMBER] = total;
    group_barrier();
    if (MEMBER < rows) {
        JOIN_LANES(MATH(vec_add), total, lanes, MEMBER);
#if defined(SOFTMAX)
        totals[MEMBER] = total;
#elif defined(LOG_SOFTMAX)
        totals[MEMBER] = MATH(vec_log)(total);
#else
        out[first + MEMBER] = peak + MATH(vec_log)(total);
#endif
    }

#ifndef LOGSUMEXP
    group_barrier();
    for (int i = MEMBER; i < count; i += GROUP_SIZE) {
#ifdef SOFTMAX
        out[start + i] = stage[i] / totals[i / columns];
#else
        out[start + i] -= totals[i / columns];
#endif
    }
#endif
}

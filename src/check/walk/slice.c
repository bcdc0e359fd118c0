/* Slices and indices whose bounds are formulas. */
#include "check/domain/diagnostic.h"
#include "check/domain/number.h"

#include "check/walk/bracket.h"

/* Where a bound lies from the front. OPEN if it may or may not count from the end. */
static Dim place_of_bound(Checker *c, const AbstractValue *bound, Dim length) {
    Dim written = formula_of(c, bound);
    if (is_natural(c, bound))
        return written;
    if (size_is_below(c, written, 0))
        return size_sum(c, length, written);
    /* x[:n - 1] counts from the end only if x is empty, and then it fails. */
    return size_is_at_least(c, size_difference(c, written, length), -1) ? written : OPEN;
}

/* For x[i:i + k] with i of either sign. Only the start could count from the end, and that fails
 * unless the axis is at most k long. */
static Dim window_length(Checker *c, const AbstractValue *const *slice, Dim length) {
    if (!slice[START] || !slice[STOP])
        return OPEN;
    Dim gap = size_difference(c, formula_of(c, slice[STOP]), formula_of(c, slice[START]));
    if (size_is_at_least(c, gap, 0) && size_is_below(c, gap, length))
        return gap;
    return gap > 0 && gap < INT32_MAX && is_open(length) && c->outside ? new_window_size(c, gap)
                                                                       : OPEN;
}

bool find_slice_length(Checker *c, const Node *at, const AbstractValue *const *slice, Dim length,
                       Dim *taken) {
    Dim start = slice[START] ? place_of_bound(c, slice[START], length) : 0;
    Dim stop = slice[STOP] ? place_of_bound(c, slice[STOP], length) : length;
    if (size_is_below(c, length, stop) || size_is_below(c, stop, start) ||
        size_is_below(c, start, 0)) {
        if (!is_yet_to_fill(c, length))
            runtime_error(c, at, "the slice %s:%s is out of range for a length of %s",
                          size_text(c, start), size_text(c, stop), size_text(c, length));
        return false;
    }
    *taken = size_difference(c, stop, start);
    if (*taken == OPEN)
        *taken = window_length(c, slice, length);
    if ((slice[STEP] && formula_of(c, slice[STEP]) != 1) || !size_is_whole(c, *taken))
        *taken = OPEN;
    return true;
}

bool may_be_in_range(Checker *c, const Node *at, const AbstractValue *index, Dim length) {
    Dim position = formula_of(c, index);
    if (is_yet_to_fill(c, length) || !size_is_below(c, length, size_sum(c, position, 1)))
        return true;
    runtime_error(c, at, "index %s is out of range for a length of %s", size_text(c, position),
                  size_text(c, length));
    return false;
}

bool may_all_be_in_range(Checker *c, const Node *at, const AbstractValue *ids, Dim length) {
    Dim greatest = greatest_id(c, ids);
    return greatest == OPEN ||
           may_be_in_range(c, at, number_with_formula(c, &ANY_NUMBER, greatest), length);
}

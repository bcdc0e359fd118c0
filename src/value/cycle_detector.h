/* cycle_detector.h: lets a walk down a value notice that the value contains itself.
 *
 * Such a walk goes round the same containers for ever. So it is enough to remember
 * the one met at each depth that is a power of two, and to watch for it further down. */
#ifndef TWILL_VALUE_CYCLE_DETECTOR_H
#define TWILL_VALUE_CYCLE_DETECTOR_H

#include "base/error.h"
#include "base/interrupt.h"

/* All zeros at the top. Passed by value, so that it shortens again on the way up. */
typedef struct {
    size_t depth;
    const void *first, *second;
} Trail;

/* Steps into a container, or into a pair that is walked side by side. */
static inline Trail trail_enter(Trail trail, const void *first, const void *second) {
    if (first == trail.first && second == trail.second)
        fail("this value contains itself, so it has no end");
    check_stack();
    check_interrupt(NULL);
    trail.depth++;
    if ((trail.depth & (trail.depth - 1)) == 0)
        return (Trail){trail.depth, first, second};
    return trail;
}

#endif

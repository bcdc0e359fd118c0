/* cycle_detector.h: Brent's cycle detection, so that a walk notices a value that contains itself.
 *
 * Such a walk goes round the same containers for ever. So it is enough to remember the container
 * at each depth that is a power of two, and to watch for it further down. */
#ifndef TWILL_VALUE_CYCLE_DETECTOR_H
#define TWILL_VALUE_CYCLE_DETECTOR_H

#include "base/error.h"
#include "base/interrupt.h"

/* All zeros at the top. Passed by value, so that it shortens again on the way up. */
typedef struct {
    size_t depth;
    const void *first, *second;
} CycleDetector;

/* Steps into a container, or into a pair that is walked side by side. */
static inline CycleDetector cycle_detector_enter(CycleDetector detector, const void *first,
                                                 const void *second) {
    if (first == detector.first && second == detector.second)
        fail("this value contains itself, so it has no end");
    check_stack();
    check_interrupt(NULL);
    detector.depth++;
    if ((detector.depth & (detector.depth - 1)) == 0)
        return (CycleDetector){.depth = detector.depth, .first = first, .second = second};
    return detector;
}

#endif

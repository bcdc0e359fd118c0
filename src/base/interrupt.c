#include "base/interrupt.h"

#include "base/error.h"

atomic_bool interrupt_is_armed;

static atomic_bool is_requested;
static size_t steps_left = SIZE_MAX;

void interrupt_request(void) {
    is_requested = true;
    interrupt_is_armed = true;
}

bool interrupt_was_requested(void) {
    return is_requested;
}

void interrupt_after(size_t steps) {
    steps_left = steps;
    interrupt_is_armed = true;
}

void interrupt_reset(void) {
    interrupt_is_armed = false;
    is_requested = false;
    steps_left = SIZE_MAX;
}

void interrupt_take_step(const struct Span *at) {
    if (!is_requested && steps_left > 0) {
        steps_left--;
        return;
    }
    if (at)
        context.at = at;
    fail("%s", is_requested ? "interrupted" : "stopped at the limit on steps");
}

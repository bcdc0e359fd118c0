#include "base/interrupt.h"

#include "base/error.h"

void interrupt_request(Runtime *target) {
    target->interrupt.is_requested = true;
    target->interrupt.is_armed = true;
}

bool interrupt_was_requested(void) {
    return runtime()->interrupt.is_requested;
}

void interrupt_after(size_t steps) {
    Interrupt *interrupt = &runtime()->interrupt;
    interrupt->steps_left = steps;
    interrupt->is_armed = true;
}

void interrupt_reset(void) {
    Interrupt *interrupt = &runtime()->interrupt;
    interrupt->is_armed = false;
    interrupt->is_requested = false;
    interrupt->steps_left = SIZE_MAX;
}

void interrupt_take_step(const struct Span *at) {
    Interrupt *interrupt = &runtime()->interrupt;
    if (!interrupt->is_requested && interrupt->steps_left > 0) {
        interrupt->steps_left--;
        return;
    }
    if (at)
        context.at = at;
    fail("%s", interrupt->is_requested ? "interrupted" : "stopped at the limit on steps");
}

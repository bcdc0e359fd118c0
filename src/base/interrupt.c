#include "base/interrupt.h"

#include "base/error.h"
#include "base/host.h"

void interrupt_request(Runtime *target) {
    target->interrupt.is_requested = true;
    target->interrupt.is_armed = true;
}

bool interrupt_was_requested(void) {
    return runtime()->interrupt.is_requested;
}

void interrupt_nudge(Runtime *target) {
    target->interrupt.is_nudged = true;
    target->interrupt.is_armed = true;
}

static _Thread_local bool (*own_test)(void);

void interrupt_set_test(bool (*is_unwanted)(void)) {
    own_test = is_unwanted;
}

static bool is_called_off(void) {
    return own_test && own_test();
}

/* It disarms before it reads the flags, so that no request from another thread is lost. */
static void answer_nudge(Interrupt *interrupt) {
    bool (*confirm)(void) = runtime_host()->confirm_interrupt;
    if (atomic_exchange(&interrupt->is_nudged, false) && confirm && confirm())
        interrupt->is_requested = true;
    if (interrupt->steps_left != SIZE_MAX)
        return;
    interrupt->is_armed = false;
    if (interrupt->is_requested || interrupt->is_nudged || is_called_off())
        interrupt->is_armed = true;
}

bool interrupt_is_armed(void) {
    Interrupt *interrupt = &runtime()->interrupt;
    if (!atomic_load_explicit(&interrupt->is_armed, memory_order_relaxed))
        return false;
    if (runtime_host()->confirm_interrupt || own_test)
        answer_nudge(interrupt);
    return interrupt->is_armed;
}

void interrupt_after(size_t steps) {
    Interrupt *interrupt = &runtime()->interrupt;
    interrupt->steps_left = steps;
    interrupt->is_armed = true;
}

void interrupt_reset(void) {
    Interrupt *interrupt = &runtime()->interrupt;
    interrupt->is_armed = false;
    interrupt->is_requested = interrupt->is_nudged = false;
    interrupt->steps_left = SIZE_MAX;
}

void interrupt_take_step(const struct Span *at) {
    Interrupt *interrupt = &runtime()->interrupt;
    if (!interrupt_is_armed())
        return;
    if (is_called_off())
        fail("called off");
    if (!interrupt->is_requested && interrupt->steps_left > 0) {
        interrupt->steps_left -= interrupt->steps_left != SIZE_MAX;
        return;
    }
    if (at)
        context.at = at;
    fail("%s", interrupt->is_requested ? "interrupted" : "stopped at the limit on steps");
}

/* interrupt.h: stops a running program from outside, as an ordinary failure.
 *
 * Whatever can go on without bound polls: the evaluator does at each turn of a loop, each call
 * and each operation on tensors. Once a poll has failed, every later one does, until
 * interrupt_reset(), so code that catches failures cannot hide it. */
#ifndef TWILL_BASE_INTERRUPT_H
#define TWILL_BASE_INTERRUPT_H

#include <stdatomic.h>

#include "base/runtime.h"

/* It is safe in any thread, and in a signal handler. */
void interrupt_request(Runtime *target);
bool interrupt_was_requested(void);

/* Likewise safe. At its next poll the runtime asks its host whether to stop (base/host.h). */
void interrupt_nudge(Runtime *target);

/* Sets a test that this thread also makes after a nudge. While it holds, every poll fails. */
void interrupt_set_test(bool (*is_unwanted)(void));

/* For code that cannot fail where it is: whether a poll would do anything, once any nudge has been
 * answered. */
bool interrupt_is_armed(void);

/* Lets so many more polls pass. The count is the same on every run and every machine, unless
 * calls are replayed (vm/record/hot.h). */
void interrupt_after(size_t steps);

/* Forgets any request and any limit. */
void interrupt_reset(void);

/* The rest of a poll, once there is a request or a limit. */
void interrupt_take_step(const struct Span *at) __attribute__((cold));

/* The failure is placed `at`, or if that is NULL at context.at. */
static inline void check_interrupt(const struct Span *at) {
    if (UNLIKELY(atomic_load_explicit(&runtime()->interrupt.is_armed, memory_order_relaxed)))
        interrupt_take_step(at);
}

#endif

/* signals.h: the signals and timers of a process that runs programs. The library has none.
 *
 * The signals are blocked in every thread, and one watcher thread waits for them. So they are dealt
 * with even while the program is inside one long operation, and cost it nothing.
 *
 *   SIGINT           is the caller's
 *   SIGTERM, SIGHUP  write out standard output, and then end the process as they would have
 *   SIGIO, SIGBUS    are about mapped files (base/os/mapping.h)
 *
 * Another thread flushes standard output a few times a second. A process that was started with
 * SIGINT, SIGTERM or SIGHUP ignored goes on ignoring it. */
#ifndef TWILL_TOOLS_CLI_SIGNALS_H
#define TWILL_TOOLS_CLI_SIGNALS_H

#include "base/common.h"

/* Call before any other thread starts, and do not fork afterwards. on_interrupt is called on the
 * watcher's thread. If it is NULL, SIGINT is left alone. */
void signals_watch(void (*on_interrupt)(void));

/* For on_interrupt: from now on a further signal ends the process at once. */
void signals_give_up(void);

/* Starts a thread that is never joined, or fails. Call it after signals_watch(). */
void start_helper_thread(void *(*body)(void *));

bool signal_is_ignored(int number);

/* Ends the process by that signal, so that its parent sees the cause. */
_Noreturn void die_of(int number);

#endif

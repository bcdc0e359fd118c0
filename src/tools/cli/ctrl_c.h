/* ctrl_c.h: makes SIGINT an interrupt of the running program (base/interrupt.h).
 *
 * Either of the first two functions also starts the watch on other signals (signals.h), so call it
 * before any other thread starts. */
#ifndef TWILL_TOOLS_CLI_CTRL_C_H
#define TWILL_TOOLS_CLI_CTRL_C_H

#include "twill.h"

/* For a session, which goes on afterwards. NULL forgets it. */
void ctrl_c_interrupts(twill_runtime *session);

/* For a program, which ends. A program that is waiting for
 * input, or deep in one long operation, does not poll: after a moment last_words() is called on
 * another thread, and the process ends. Should even that be stuck, a second Ctrl-C ends it. */
void ctrl_c_ends_program(void (*last_words)(void *data), void *data);

/* Call before reporting a failure. It does not return if last_words() has been called. */
void ctrl_c_claim_report(void);

/* Ends the process as the signal would have, so that a shell's loop stops too. */
_Noreturn void ctrl_c_exit(void);

#endif

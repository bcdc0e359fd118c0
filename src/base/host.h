/* host.h: the program that has embedded a runtime, as the layers below src/api see it.
 *
 * A runtime with a host does not own the process: it must not end it, or use its terminal unasked.
 * Any of the functions may be NULL. */
#ifndef TWILL_BASE_HOST_H
#define TWILL_BASE_HOST_H

#include <unistd.h>

#include "base/runtime.h"

typedef struct Host {
    void (*show_chart)(const char *svg, size_t length);
    void (*show_progress)(const char *line, bool is_last);
    bool (*confirm_interrupt)(void);
    bool takes_output; /* which therefore is not the process's */
    int exit_status;   /* what the program gave to `exit`, or -1 */
} Host;

/* For a runtime without a host, one that has none of the functions. */
static inline const Host *runtime_host(void) {
    static const Host none;
    return runtime()->host ? runtime()->host : &none;
}

/* For asking about the terminal that the program prints to. It is -1 if there can be none. */
static inline int output_descriptor(void) {
    return runtime_host()->takes_output ? -1 : STDOUT_FILENO;
}

#endif

/* crossing.h: takes a host's thread into a runtime, and out again.
 *
 * Inside, the thread has what the command line would give it: a large stack, the C locale, and
 * IEEE arithmetic that rounds to nearest, keeps subnormal numbers and traps nothing. Outside, it
 * has all that it came with, which may be the Context of another runtime. */
#ifndef TWILL_API_CROSSING_H
#define TWILL_API_CROSSING_H

#include <fenv.h>
#include <locale.h>

#include "api/side_stack.h"
#include "base/runtime.h"

typedef struct {
    Runtime *runtime;
    SideStack stack;
    locale_t c_locale;
    bool is_entered;

    /* The host's, while its thread is inside. */
    Context context;
    locale_t locale;
    bool has_own_mode;
    fenv_t mode;
} Crossing;

/* Returns false if there is no memory. */
bool crossing_open(Crossing *crossing, Runtime *runtime);
void crossing_close(Crossing *crossing);

/* Calls body inside. It must catch its own failures. */
void cross_in(Crossing *crossing, ProtectedFn *body, void *data);

/* From inside, calls the host's code. */
void cross_out(Crossing *crossing, ProtectedFn *body, void *data);

#endif

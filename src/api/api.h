/* api.h: what the functions of include/twill.h share.
 *
 * Each of them is a body that runs inside the runtime, as a builtin does: it makes temporaries and
 * may fail(). api_make() or api_do() takes the host's thread in, and brings it out again. */
#ifndef TWILL_API_API_H
#define TWILL_API_API_H

#include "api/crossing.h"
#include "api/session.h"
#include "base/host.h"
#include "twill.h"

struct twill_value {
    Value value;  /* owned; ABSENT once its elements have been taken */
    Array *taken; /* owned, or NULL */
    twill_runtime *owner;
    twill_value *next, **link;
};

struct twill_runtime {
    Host hooks; /* first, so that runtime()->host leads here */
    twill_host host;
    Crossing crossing;
    Session session;
    twill_value *handles;

    const char *error; /* a literal, or `message` */
    char *message;     /* from malloc(), or NULL */
    int exit_status;   /* of that failure */
    bool keeps_error;  /* the failure on its way only follows from the last */
    bool is_broken;    /* it could not start */
};

/* Gives a temporary or a borrowed value. */
typedef Value ApiFn(twill_runtime *twill, const void *request);

/* A handle on the body's result, or NULL if it failed. */
twill_value *api_make(twill_runtime *twill, ApiFn *body, const void *request);

/* Whether it ran to its end. */
bool api_do(twill_runtime *twill, ApiFn *body, const void *request);

/* The rest are for bodies. */

static inline twill_runtime *api_current(void) {
    return (twill_runtime *)runtime()->host;
}

twill_value *handle_new(twill_runtime *twill, Value value);
void handle_free(twill_value *handle);

/* Borrowed. Fails unless this runtime can use the handle. */
Value handle_value(twill_runtime *twill, const twill_value *handle);

/* hooks.c: makes the streams and the hooks that lead to the host. False if there is no memory. */
bool hooks_open(twill_runtime *twill, FILE **output, FILE **error);
void hooks_close(const twill_runtime *twill, FILE *output, FILE *error);

#endif

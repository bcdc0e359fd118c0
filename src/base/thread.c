#include "base/thread.h"

#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>

#include "base/common.h"

typedef struct {
    void *(*body)(void *);
    void *data;
    locale_t locale;
} Start;

static void *begin(void *argument) {
    Start start = *(Start *)argument;
    free(argument);
    uselocale(start.locale);
    void *result = start.body(start.data);
    freelocale(uselocale(LC_GLOBAL_LOCALE));
    return result;
}

/* A new thread inherits the mask. */
static int create_deaf(pthread_t *thread, const pthread_attr_t *attributes, Start *start) {
    static const int faults[] = {SIGBUS, SIGFPE, SIGILL, SIGSEGV};
    sigset_t blocked, before;
    sigfillset(&blocked);
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    int error = pthread_create(thread, attributes, begin, start);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

int thread_start(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *),
                 void *data) {
    Start *start = malloc(sizeof *start);
    if (!start)
        return ENOMEM;
    *start = (Start){.body = body, .data = data, .locale = newlocale(LC_ALL_MASK, "C", NULL)};
    int error = start->locale ? create_deaf(thread, attributes, start) : ENOMEM;
    if (error && start->locale)
        freelocale(start->locale);
    if (error)
        free(start);
    return error;
}

/* runtime.c: opening and closing a runtime, and the one way into it. */
#include <stdlib.h>

#include "api/api.h"
#include "api/settings.h"
#include "base/interrupt.h"
#include "base/stack.h"
#include "base/text/progress.h"
#include "gpu/gpu.h"

enum { DEEP_STACK = 1 << 20 };

typedef struct {
    twill_runtime *twill;
    ApiFn *body;
    const void *request;
    bool wants_handle, has_succeeded, went_deep;
    twill_value *result;
} Visit;

/* What the failure would put on the error stream, without the last line's end; or NULL. */
static char *failure_text(Session *session, const char *message) {
    char *text = NULL;
    size_t length = 0;
    OutputStream error = runtime()->error, memory = {.file = open_memstream(&text, &length)};
    if (!memory.file) {
        session->refusal.report = NULL;
        return NULL;
    }
    runtime()->error = memory;
    session_report(session, message);
    runtime()->error = error;
    fclose(memory.file);
    if (length > 0)
        text[length - 1] = '\0';
    return text;
}

static void keep_message(twill_runtime *twill, char *message) {
    free(twill->message);
    twill->message = message;
    twill->error = message ? message : "out of memory";
}

static void note_failure(void *data, const char *message) {
    Visit *visit = data;
    twill_runtime *twill = visit->twill;
    visit->went_deep = stack_in_use() > DEEP_STACK;
    if (twill->keeps_error) {
        twill->keeps_error = false;
        return;
    }
    twill->exit_status = twill->hooks.exit_status;
    twill->hooks.exit_status = -1;
    progress_end_echo();
    progress_hide();
    if (twill->host.prints_errors && twill->exit_status < 0)
        session_report(&twill->session, message);
    keep_message(twill, twill->host.prints_errors ? strdup(message)
                                                  : failure_text(&twill->session, message));
}

static void run_body(void *data) {
    Visit *visit = data;
    Value result = visit->body(visit->twill, visit->request);
    if (visit->wants_handle)
        visit->result = handle_new(visit->twill, result);
}

static void run_protected(void *data) {
    Visit *visit = data;
    Machine *machine = visit->twill->session.machine;
    if (runtime()->interrupt.is_armed)
        interrupt_reset();
    visit->has_succeeded = machine ? machine_protect(machine, run_body, note_failure, visit)
                                   : protect(run_body, note_failure, visit);
}

static void pay_visit(Visit *visit) {
    twill_runtime *twill = visit->twill;
    if (!twill || twill->is_broken)
        return;
    if (twill->crossing.is_entered) {
        twill->error = "twill: the runtime was used by a function that it had called";
        return;
    }
    cross_in(&twill->crossing, run_protected, visit);
    if (visit->went_deep)
        side_stack_trim(&twill->crossing.stack);
}

twill_value *api_make(twill_runtime *twill, ApiFn *body, const void *request) {
    Visit visit = {.twill = twill, .body = body, .request = request, .wants_handle = true};
    pay_visit(&visit);
    return visit.result;
}

bool api_do(twill_runtime *twill, ApiFn *body, const void *request) {
    Visit visit = {.twill = twill, .body = body, .request = request};
    pay_visit(&visit);
    return visit.has_succeeded;
}

static Value start(twill_runtime *twill, UNUSED const void *request) {
    settings_read_environment();
    gpu_choose(NULL);
    session_start(&twill->session, !twill->host.skips_check);
    twill->session.warns = twill->host.prints_errors;
    return UNIT;
}

twill_runtime *twill_open(const twill_host *host) {
    twill_runtime *twill = malloc(sizeof *twill);
    if (!twill)
        return NULL;
    *twill =
        (twill_runtime){.host = host ? *host : (twill_host){0}, .error = "", .exit_status = -1};
    FILE *output, *error;
    Runtime *own = hooks_open(twill, &output, &error) ? runtime_new(output, error) : NULL;
    if (own && crossing_open(&twill->crossing, own)) {
        own->host = &twill->hooks;
        twill->is_broken = !api_do(twill, start, NULL);
        return twill;
    }
    if (own)
        runtime_free(own);
    hooks_close(twill, output, error);
    free(twill);
    return NULL;
}

static void finish(void *data) {
    twill_runtime *twill = data;
    while (twill->handles)
        handle_free(twill->handles);
    session_end(&twill->session);
}

void twill_close(twill_runtime *twill) {
    if (!twill)
        return;
    Runtime *own = twill->crossing.runtime;
    cross_in(&twill->crossing, finish, twill);
    hooks_close(twill, own->output.file, own->error.file);
    crossing_close(&twill->crossing);
    runtime_free(own);
    free(twill->message);
    free(twill);
}

const char *twill_error(const twill_runtime *twill) {
    return twill ? twill->error : "out of memory";
}

int twill_exit_status(const twill_runtime *twill) {
    return twill ? twill->exit_status : -1;
}

void twill_interrupt(twill_runtime *twill) {
    if (twill->host.confirm_interrupt)
        interrupt_nudge(twill->crossing.runtime);
    else
        interrupt_request(twill->crossing.runtime);
}

const char *twill_version(void) {
    return TWILL_VERSION;
}

#include "check/domain/checker.h"

void give_up(void) {
    fail("the checker gives up");
}

typedef struct {
    ProtectedFn *body;
    void *data;
    char message[1024];
} ProtectedJob;

static void run_attempt(void *data) {
    const ProtectedJob *job = data;
    job->body(job->data);
}

static void keep_message(void *data, const char *message) {
    ProtectedJob *job = data;
    size_t length = min_size(strlen(message), sizeof job->message - 1);
    *(char *)mempcpy(job->message, message, length) = '\0';
}

const char *attempt(ProtectedFn *body, void *data) {
    ProtectedJob job;
    job.body = body;
    job.data = data;
    const Span *at = context.at;
    bool has_run = protect(run_attempt, keep_message, &job);
    context.at = at;
    return has_run ? NULL : scratch_text("%s", job.message);
}

#include "check/check.h"

#include "base/memory.h"
#include "check/domain/diagnostic.h"
#include "check/walk/walk.h"

/* The steps that each pass may take: so many, and so many more for each byte of source. */
enum {
    BASE_STEPS = 1000000,
    BASE_STEPS_PER_BYTE = 32,
    DEEP_STEPS = 400000,
    DEEP_STEPS_PER_BYTE = 4,
};

static const char PRELUDE[] = "enum Opt[T] { Some(T), None }\n"
                              "enum Res[T, E] { Ok(T), Err(E) }\n";

void give_up(void) {
    fail("the checker gives up");
}

typedef struct {
    ProtectedFn *body;
    void *data;
    char message[1024];
} Attempt;

static void run_attempt(void *data) {
    const Attempt *job = data;
    job->body(job->data);
}

static void keep_message(void *data, const char *message) {
    Attempt *job = data;
    size_t length = min_size(strlen(message), sizeof job->message - 1);
    *(char *)mempcpy(job->message, message, length) = '\0';
}

const char *attempt(ProtectedFn *body, void *data) {
    Attempt job;
    job.body = body;
    job.data = data;
    const Span *at = context.at;
    bool has_run = protect(run_attempt, keep_message, &job);
    context.at = at;
    return has_run ? NULL : scratch_text("%s", job.message);
}

static void survey_program(void *data) {
    Checker *c = data;
    c->prelude = survey(c, module_from_text(c->machine, "/prelude", chars_of(PRELUDE)));
    survey(c, c->module);
}

static void run_pass(void *data) {
    walk_program(data);
}

/* A pass that runs out of steps, stack or memory has still found what it has found. */
static void take_pass(Checker *c, bool is_deep, Time steps) {
    c->is_deep = is_deep;
    c->deadline = c->steps + steps;
    c->limit = c->deadline + steps / 2;
    if (attempt(run_pass, c))
        withdraw_diagnostics(c, c->settled);
    c->settled = c->raised_so_far;
    c->activation = NULL;
    c->opening = NULL;
    c->script = c->entry;
    c->trials = 0;
    c->limit = SIZE_MAX;
    flow_reset(&c->flow);
}

static void destroy_report(Object *object) {
    Checker *c = ((Report *)object)->checker;
    flow_reset(&c->flow); /* a pass that ran out of memory twice did not get to it */
    release(c->kept);
    release(c->scripts);
    release(c->symbols);
    arena_free(&c->arena);
    memory_free(object, sizeof(Report) + sizeof(Checker));
}

static Report *report_new(Module *module, CheckPurpose purpose) {
    static const Class report_class = {destroy_report};
    List *kept = list_new(0);
    Table *scripts = table_new(0), *symbols = table_new(module->tree.name_count);
    Report *report = object_new(&report_class, sizeof(Report) + sizeof(Checker));
    *report = (Report){.object = report->object, .checker = (Checker *)(report + 1)};
    *report->checker = (Checker){.machine = module->machine,
                                 .purpose = purpose,
                                 .module = module,
                                 .kept = retain(kept),
                                 .scripts = retain(scripts),
                                 .symbols = retain(symbols),
                                 .limit = SIZE_MAX};
    return temporary(report);
}

Report *check_module(Module *module, CheckPurpose purpose) {
    Mark mark = temporaries_mark();
    Report *report = report_new(module, purpose);
    Checker *c = report->checker;
    if (!attempt(survey_program, c)) {
        if (purpose != CHECK_FOR_SESSION)
            take_pass(c, false, BASE_STEPS + BASE_STEPS_PER_BYTE * module->source.text.length);
        take_pass(c, true, DEEP_STEPS + DEEP_STEPS_PER_BYTE * c->source_bytes);
    }
    report->diagnostics = sorted_diagnostics(c);
    for (const Diagnostic *diagnostic = report->diagnostics; diagnostic;
         diagnostic = diagnostic->next)
        report->has_error |= diagnostic->is_error;
    return temporaries_keep(mark, report);
}

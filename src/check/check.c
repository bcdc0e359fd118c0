#include "check/check.h"

#include "base/memory.h"
#include "base/text/diagnostic.h"
#include "check/domain/diagnostic.h"
#include "check/domain/outside.h"
#include "check/passes.h"
#include "check/run/interpretation.h"
#include "check/types/type_check.h"

/* The steps that each analysis may take: so many, and so many more for each byte of source. */
enum {
    TYPE_CHECK_STEPS = 1000000,
    TYPE_CHECK_STEPS_PER_BYTE = 32,
    INTERPRETATION_STEPS = 400000,
    INTERPRETATION_STEPS_PER_BYTE = 4,
};

static const char PRELUDE[] = "enum Opt[T] { Some(T), None }\n"
                              "enum Res[T, E] { Ok(T), Err(E) }\n";

static void survey_program(void *data) {
    Checker *c = data;
    c->prelude = survey(c, module_from_text(c->machine, "/prelude", chars_of(PRELUDE)));
    survey(c, c->module);
}

/* An analysis that runs out of steps, stack or memory keeps its settled diagnostics. */
static void take_pass(Checker *c, FinishedPass *pass, ProtectedFn *analyse, Time steps) {
    c->global = NULL;
    c->observed = c->purpose == CHECK_FOR_EDITOR ? &pass->observed : NULL;
    c->deadline = c->steps + steps;
    c->limit = c->deadline + steps / 2;
    if (attempt(analyse, c))
        withdraw_diagnostics(c, c->log.settled);
    pass->analysis = c->analysis;
    pass->state = c->state;
    pass->global = c->global;

    c->log.settled = c->log.all;
    c->log.trials = 0;
    c->activation = NULL;
    c->script = c->entry;
    c->deadline = c->limit = SIZE_MAX;
    flow_reset(&c->flow);
}

static void destroy_report(Object *object) {
    Checker *c = ((Report *)object)->checker;
    flow_reset(&c->flow); /* take_pass() skips this if memory runs out twice */
    release(c->kept);
    release(c->scripts);
    release(c->symbols);
    arena_free(&c->arena);
    memory_free(object, sizeof(FullReport));
}

static FullReport *report_new(Module *module) {
    static const Class report_class = {.destroy = destroy_report};
    List *kept = list_new(0);
    Table *scripts = table_new(0), *symbols = table_new(module->tree.name_count);
    FullReport *full = object_new(&report_class, sizeof *full);
    *full = (FullReport){.report = {.object = full->report.object, .checker = &full->checker},
                         .checker = {.machine = module->machine,
                                     .module = module,
                                     .kept = retain(kept),
                                     .scripts = retain(scripts),
                                     .symbols = retain(symbols),
                                     .limit = SIZE_MAX}};
    return temporary(full);
}

static void interpret(Checker *c, FinishedPass *pass, TablePolicy policy) {
    c->outside = outside_new(c, policy);
    take_pass(c, pass, interpret_program,
              INTERPRETATION_STEPS + INTERPRETATION_STEPS_PER_BYTE * c->source_bytes);
}

/* A diagnostic that may rest on a guess about a large table is sought again without it. An editor,
 * which checks at each key, does not wait for the table to be read. */
static void take_passes(FullReport *full, bool checks_types) {
    Checker *c = &full->checker;
    if (checks_types)
        take_pass(c, &full->type_check, check_types,
                  TYPE_CHECK_STEPS + TYPE_CHECK_STEPS_PER_BYTE * c->module->source.text.length);
    DiagnosticLog before = c->log;
    interpret(c, &full->interpretation, TABLES_GUESSED);
    if (!c->outside->has_guessed || c->log.all == before.all)
        return;
    c->log.all = c->log.settled = before.all;
    interpret(c, NEW(c, FinishedPass), c->purpose == CHECK_FOR_EDITOR ? TABLES_OPEN : TABLES_READ);
}

static Report *check(Module *module, CheckPurpose purpose, uint32_t entry_start,
                     bool checks_types) {
    Mark mark = temporaries_mark();
    FullReport *full = report_new(module);
    Report *report = &full->report;
    Checker *c = report->checker;
    c->entry_start = entry_start;
    c->purpose = purpose;
    if (!attempt(survey_program, c))
        take_passes(full, checks_types);
    report->diagnostics = sorted_diagnostics(c);
    for (const Diagnostic *diagnostic = report->diagnostics; diagnostic;
         diagnostic = diagnostic->next)
        report->has_error |= diagnostic->is_error;
    return temporaries_keep(mark, report);
}

Report *check_module(Module *module, CheckPurpose purpose) {
    return check(module, purpose, 0, purpose != CHECK_FOR_SESSION);
}

Report *check_entry(Module *module, uint32_t start) {
    return check(module, CHECK_FOR_SESSION, start, true);
}

Report *check_entry_for_warnings(Module *module, uint32_t start) {
    return check(module, CHECK_FOR_SESSION, start, false);
}

void report_print(const Report *report, bool with_warnings) {
    for (const Diagnostic *diagnostic = report->diagnostics; diagnostic;
         diagnostic = diagnostic->next) {
        if (diagnostic->is_error)
            diagnose_error(&diagnostic->at, NULL, diagnostic->message);
        else if (with_warnings)
            diagnose_warning(&diagnostic->at, diagnostic->message);
        else
            continue;
        for (const Note *note = diagnostic->notes; note; note = note->next)
            diagnose_note(note->at.source ? &note->at : NULL, "%s", note->text);
    }
}

#include "tools/cli/suite.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "ops/mask.h"
#include "tools/cli/commands.h"
#include "tools/cli/program.h"
#include "value/case.h"
#include "vm/call.h"
#include "vm/closure.h"
#include "vm/eval/top_level.h"
#include "vm/output.h"
#include "vm/print.h"

typedef struct {
    int errors;
    SuiteRecord *record;
    Module *module; /* once it runs */
} Suite;

/* The process runs one suite, and a handler for atexit() takes no argument. */
static Suite suite;

/* Finding the functions */

/* A function that a top-level `fn` or `let` names. */
typedef struct {
    const Name *name; /* NULL for any other statement */
    const Node *node;
} Declared;

static Declared declared_by(const Node *statement) {
    if (is_function_declaration(statement))
        return (Declared){.name = statement->name, .node = statement};
    if (statement->kind == NODE_LET && statement->assign.value->kind == NODE_FUNCTION)
        return (Declared){.name = statement->assign.target->name, .node = statement->assign.value};
    return (Declared){0};
}

static bool is_test(Declared declared) {
    static const char prefix[] = "test_";
    return declared.name && strncmp(declared.name->text.bytes, prefix, strlen(prefix)) == 0;
}

/* ABSENT if the name does not hold that function now. */
static Value closure_of(Declared declared) {
    Machine *machine = suite.module->machine;
    Value value =
        scope_variable(machine->global, machine_intern(machine, declared.name->text))->value;
    return value.kind == KIND_CLOSURE && value.closure->function->node == declared.node ? value
                                                                                        : ABSENT;
}

/* A function of a top level is compiled at its first call. */
static bool was_called(Declared declared) {
    Value closure = closure_of(declared);
    return !is_absent(closure) && closure.closure->function->body;
}

static bool needs_arguments(Declared declared) {
    const Node *first = declared.node->function.params;
    return first && !first->pair.value;
}

/* Running the tests */

static void note_error(void) {
    suite.record->had_error = true;
    dup2(suite.errors, STDERR_FILENO);
}

static bool is_false_somewhere(Value value) {
    if (value.kind == KIND_BOOL)
        return !value.i64;
    bool is_mask = value.kind == KIND_TENSOR && value.tensor->array->dtype == BOOL;
    return is_mask && holds_for_any_member(mask_not(value.tensor->array));
}

/* A `?` may have ended the test early, with an Err or a None. */
static bool is_failure(Value result) {
    return is_err(result) || is_false_somewhere(result) ||
           (result.kind == KIND_CASE &&
            str_equal(result.variant->name, standard_case_name(CASE_NONE)));
}

static void call_test(void *data) {
    const Closure *test = ((Value *)data)->closure;
    context.at = NULL;
    Value result = call_value(suite.module->machine, *(Value *)data, NULL, 0);
    Span at = {.source = &suite.module->source, .range = test->function->node->at};
    context.at = &at;
    if (is_failure(result)) {
        Text *shown = text_new();
        text_append_abridged(shown, result);
        fail("this test gave %s", shown->bytes);
    }
    context.at = NULL;
}

static void report_test(UNUSED void *data, const char *message) {
    dup2(suite.errors, STDERR_FILENO);
    machine_report(suite.module->machine, message);
    dup2(STDOUT_FILENO, STDERR_FILENO);
}

static void note_failure(const char *name, const char *what) {
    suite.record->failed++;
    printf("%s %s\n", name, what);
}

/* A test that the suite has called itself is not run again. */
static void run_tests(void) {
    const Node *statements = suite.module->tree.statements;
    Declared *tests = scratch(node_count(statements), sizeof *tests);
    size_t count = 0;
    for (const Node *statement = statements; statement; statement = statement->next) {
        Declared test = declared_by(statement);
        if (is_test(test) && !needs_arguments(test) && !was_called(test))
            tests[count++] = test;
    }
    for (size_t i = 0; i < count && !interrupt_was_requested(); i++) {
        Value test = value_temporary(value_retain(closure_of(tests[i])));
        if (is_absent(test))
            continue;
        if (machine_protect(suite.module->machine, call_test, report_test, &test))
            suite.record->passed++;
        else
            note_failure(tests[i].name->text.bytes, "failed");
    }
}

/* What was not run */

/* Called at any exit, since the suite may call `exit` itself. */
static void note_tests_not_run(void) {
    if (suite.record->had_error)
        return;
    for (const Node *node = suite.module->tree.statements; node; node = node->next) {
        Declared test = declared_by(node);
        if (!is_test(test) || was_called(test))
            continue;
        note_failure(test.name->text.bytes, needs_arguments(test)
                                                ? "was not run, since it takes arguments"
                                            : is_absent(closure_of(test))
                                                ? "was not run, since its name means something else"
                                                : "was not run, since the suite ended first");
    }
}

/* Whether the suite declares functions, and does nothing with them or beside them. */
static bool only_declares(void) {
    bool has_function = false;
    for (const Node *node = suite.module->tree.statements; node; node = node->next) {
        Declared declared = declared_by(node);
        bool acts = node_declares(node) == DECLARES_NOTHING && node->kind != NODE_IMPORT;
        if (acts || (declared.name && was_called(declared)))
            return false;
        has_function |= declared.name != NULL;
    }
    return has_function;
}

/* The whole suite */

/* Outside systems mode, the suite may have called `main` itself. */
static bool wants_main(void) {
    if (is_systems_mode(&suite.module->tree))
        return true;
    for (const Node *node = suite.module->tree.statements; node; node = node->next)
        if (name_is(declared_by(node).name, "main"))
            return !was_called(declared_by(node));
    return false;
}

static int run_statements_and_tests(Machine *machine, Module *entry) {
    suite.module = entry;
    atexit(note_tests_not_run);
    if (machine_run_dropping(machine, entry))
        return STATUS_OK;
    int status = wants_main() ? machine_call_main(machine) : STATUS_OK;
    run_tests();
    if (!entry->tree.statements)
        dprintf(suite.errors, "twill: %s is empty, and tests nothing\n", entry->source.name);
    context.at = NULL;
    if (only_declares())
        fail("%s calls none of its functions; name a test test_NAME, or call it",
             entry->source.name);
    return status;
}

void run_suite_here(const char *path, int errors, SuiteRecord *record) {
    static const char *const words[] = {"twill"};
    suite = (Suite){.errors = errors, .record = record};
    run_program(&(Program){.path = path,
                           .words = words,
                           .word_count = COUNT_OF(words),
                           .is_suite = true,
                           .run = run_statements_and_tests,
                           .on_error = note_error});
}

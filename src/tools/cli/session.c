#include "tools/cli/session.h"

#include "base/interrupt.h"
#include "base/text/diagnostic.h"
#include "builtins/table.h"
#include "check/check.h"
#include "tools/cli/ctrl_c.h"
#include "vm/eval/top_level.h"
#include "vm/module.h"
#include "vm/output.h"
#include "vm/print.h"
#include "vm/scope.h"

Session session_start(void) {
    return (Session){.machine = machine_new(builtin_families),
                     .modules = retain(list_new(0)),
                     .declared = retain(text_new())};
}

/* Closures point into their modules, so the machine goes first. */
void session_end(Session *session) {
    machine_free(session->machine);
    release(session->modules);
    release(session->declared);
}

/* Whether running these could leave a value that points into their module. */
static bool leaves_code(const Node *nodes) {
    check_stack();
    for (const Node *node = nodes; node; node = node->next) {
        if (node->kind == NODE_FUNCTION || node->kind == NODE_STRUCT)
            return true;
        Children children = node_children(node);
        for (size_t i = 0; i < COUNT_OF(children.lists); i++)
            if (leaves_code(children.lists[i]))
                return true;
    }
    return false;
}

/* Declarations are hoisted, so they stand even if their entry fails. */
static bool tells_checker(const Node *statement, bool has_run) {
    switch (statement->kind) {
    case NODE_STRUCT:
    case NODE_ENUM:
    case NODE_TYPE:
    case NODE_BASE_UNIT:
        return true;
    case NODE_ASSIGN:
        return has_run && statement->assign.target->kind == NODE_NAME;
    case NODE_LET:
    case NODE_IMPORT:
        return has_run;
    default:
        return is_function_declaration(statement);
    }
}

static void note_statements(Session *session, const Module *module, bool has_run) {
    for (const Node *node = module->tree.statements; node; node = node->next) {
        if (tells_checker(node, has_run)) {
            text_append(session->declared, module->source.text.bytes + node->extent.begin,
                        node->extent.end - node->extent.begin);
            text_append_string(session->declared, ";\n");
        }
    }
}

typedef struct {
    Session *session;
    Chars text;
    Module *module; /* owned, once it has been parsed */
    bool has_run;
} Attempt;

static void run_entry(void *data) {
    Attempt *attempt = data;
    Session *session = attempt->session;
    const char *name = scratch_text("<entry %zu>", ++session->entry_count);
    Module *module = module_from_text(session->machine, name, attempt->text);
    attempt->module = retain(module);
    if (leaves_code(module->tree.statements))
        list_push(session->modules, object_value(KIND_INTERNAL, module));
    bool returned;
    Value value = machine_run(session->machine, module, &returned);
    attempt->has_run = true;
    context.at = NULL;
    if (value.kind == KIND_UNIT)
        return;
    Text *text = text_new();
    text_append_abridged(text, value);
    text_append_byte(text, '\n');
    output_write(text_chars(text));
}

static void report_entry(void *data, const char *message) {
    ctrl_c_end_line();
    machine_report(((Attempt *)data)->session->machine, message);
}

void session_run(Session *session, Chars entry) {
    Mark mark = temporaries_mark();
    Attempt attempt = {.session = session, .text = entry};
    machine_protect(session->machine, run_entry, report_entry, &attempt);
    if (attempt.module)
        note_statements(session, attempt.module, attempt.has_run);
    temporaries_cut(mark);
    release_if_any(attempt.module);
}

typedef struct {
    Session *session;
    Question question;
    Chars text;
} Inquiry;

/* The checked text has the earlier entries up to `start`, and then the expression. A fault in a
 * function of theirs is shown at the outermost call, which the last note gives. */
static void show_diagnostic(const Diagnostic *diagnostic, const Source *checked, uint32_t start,
                            const Source *expression) {
    ByteRange range = diagnostic->in_checked_file;
    for (const Note *note = diagnostic->notes; note && diagnostic->in_checked_file.begin < start;
         note = note->next)
        if (note->at.source == checked)
            range = note->at.range;
    Span at = {expression, {0, (uint32_t)expression->text.length}};
    if (range.begin >= start)
        at.range = (ByteRange){range.begin - start, range.end - start};
    diagnose_error(&at, NULL, diagnostic->message);
}

static void answer(void *data) {
    const Inquiry *inquiry = data;
    const Session *session = inquiry->session;
    const Module *alone = module_from_text(session->machine, "<expression>", inquiry->text);
    if (!alone->tree.statements)
        fail("expected an expression after the command, as in :shape zeros(2, 3)");
    Text *all = text_new();
    text_append_chars(all, text_chars(session->declared));
    text_append_chars(all, alone->source.text);
    Module *whole = module_from_text(session->machine, "<session>", text_chars(all));
    const Report *report = check_module(whole, CHECK_FOR_SESSION);
    check_interrupt(NULL);

    for (const Diagnostic *diagnostic = report->diagnostics; diagnostic;
         diagnostic = diagnostic->next)
        if (diagnostic->is_error)
            show_diagnostic(diagnostic, &whole->source, (uint32_t)session->declared->length,
                            &alone->source);
    if (report->has_error)
        return;
    Description known = report_describe_result(report);
    const char *words = inquiry->question == ASK_SHAPE && known.shape ? known.shape : known.type;
    output_write(chars_of(scratch_text("%s\n", words ? words : "not known without running it")));
}

static void report_inquiry(UNUSED void *data, const char *message) {
    ctrl_c_end_line();
    diagnose_error(context.at, NULL, message);
}

void session_ask(Session *session, Question question, Chars expression) {
    Inquiry inquiry = {session, question, expression};
    machine_protect(session->machine, answer, report_inquiry, &inquiry);
}

static Value global_value(const Machine *machine, Chars name) {
    const Entry *entry = table_find_chars(machine->global->variables, name);
    const Variable *variable = entry ? variable_in_force((Variable *)entry->value.object) : NULL;
    if (variable)
        return variable->value;
    entry = table_find_chars(machine->builtins, name);
    return entry ? entry->value : ABSENT;
}

Value session_value(const Session *session, Chars path) {
    Value value = ABSENT;
    for (const char *at = path.bytes;;) {
        const char *dot = memchr(at, '.', (size_t)(chars_end(path) - at));
        Chars name = chars_between(at, dot ? dot : chars_end(path));
        if (at == path.bytes)
            value = global_value(session->machine, name);
        else
            value = value.kind == KIND_RECORD ? table_get(value.table, str_new(name)) : ABSENT;
        if (!dot)
            return value;
        at = dot + 1;
    }
}

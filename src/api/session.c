#include "api/session.h"

#include "base/interrupt.h"
#include "base/text/diagnostic.h"
#include "builtins/table.h"
#include "value/collector.h"
#include "vm/eval/top_level.h"
#include "vm/scope.h"

/* Each check reads the declarations again, so beyond so many bytes all but the lasting ones are
 * forgotten. */
enum { MOST_DECLARED = 256 << 10 };

void session_start(Session *session, bool checks) {
    session->checks = checks;
    session->modules = retain(list_new(0));
    session->declared = retain(text_new());
    session->lasting = retain(text_new());
    session->machine = machine_new(builtin_families);
}

/* Closures point into their modules, so the machine goes first. */
void session_end(Session *session) {
    if (session->machine)
        machine_free(session->machine);
    release_if_any(session->latest);
    release_if_any(session->modules);
    release_if_any(session->declared);
    release_if_any(session->lasting);
    collect_cycles();
}

/* Remembering */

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

static bool declares_type(const Node *statement) {
    return statement->kind == NODE_STRUCT || statement->kind == NODE_ENUM ||
           statement->kind == NODE_TYPE || statement->kind == NODE_BASE_UNIT;
}

static bool is_hoisted(const Node *statement) {
    return declares_type(statement) || is_function_declaration(statement);
}

static bool binds_names(const Node *statement) {
    return is_hoisted(statement) || statement->kind == NODE_LET || statement->kind == NODE_IMPORT ||
           (statement->kind == NODE_ASSIGN && statement->assign.target->kind == NODE_NAME);
}

static void note_statements(Text *declared, const Module *module, bool (*is_noted)(const Node *)) {
    for (const Node *node = module->tree.statements; node; node = node->next) {
        if (is_noted(node)) {
            text_append(declared, module->source.text.bytes + node->extent.begin,
                        node->extent.end - node->extent.begin);
            text_append_string(declared, ";\n");
        }
    }
}

static bool is_lasting(const Node *statement) {
    return declares_type(statement) || statement->kind == NODE_IMPORT;
}

static void note_lasting(Text *lasting, const Module *module) {
    Text *found = text_new();
    note_statements(found, module, is_lasting);
    if (!memmem(lasting->bytes, lasting->length, found->bytes, found->length))
        text_append_chars(lasting, text_chars(found));
}

/* Checking */

static EntryCheck check_alone(Module *entry) {
    return (EntryCheck){.report = check_module(entry, CHECK_FOR_DIAGNOSTICS),
                        .checked = &entry->source,
                        .entry = &entry->source};
}

/* The extent of a statement leaves out the parentheses that open it. */
static uint32_t start_of_statements(const Module *entry) {
    const char *text = entry->source.text.bytes;
    uint32_t first = entry->tree.mode ? entry->tree.statements->extent.begin : 0;
    while (first > 0 && strchr("( \t\r\n", text[first - 1]))
        first--;
    return first;
}

/* The entry has a statement. What comes before that is left out, since a `mode` line must be
 * first. */
static EntryCheck check_after_others(const Session *session, const Module *entry, bool will_run) {
    Text *all = text_new();
    text_append_chars(all, text_chars(session->declared));
    text_append_byte(all, '\n');
    uint32_t start = (uint32_t)all->length, first = start_of_statements(entry);
    text_append(all, entry->source.text.bytes + first, entry->source.text.length - first);
    Module *whole = module_from_text(session->machine, str_c(entry->identity), text_chars(all));
    return (EntryCheck){.report = !will_run         ? check_module(whole, CHECK_FOR_SESSION)
                                  : session->checks ? check_entry(whole, start)
                                                    : check_entry_for_warnings(whole, start),
                        .checked = &whole->source,
                        .entry = &entry->source,
                        .start = start,
                        .entry_start = first};
}

/* One that lies among the earlier declarations has no source. */
static Span span_in_entry(const EntryCheck *check, ByteRange range) {
    if (range.begin < check->start)
        return (Span){0};
    uint32_t shift = check->entry_start - check->start;
    return (Span){check->entry, {range.begin + shift, range.end + shift}};
}

/* A fault in a function of an earlier entry is placed at the outermost call, which the last note
 * gives. */
static Span place_in_entry(const EntryCheck *check, const Diagnostic *diagnostic) {
    ByteRange range = diagnostic->in_checked_file;
    for (const Note *note = diagnostic->notes;
         note && diagnostic->in_checked_file.begin < check->start; note = note->next)
        if (note->at.source == check->checked)
            range = note->at.range;
    return span_in_entry(check, range);
}

static void show_notes(const EntryCheck *check, const Note *notes) {
    for (const Note *note = notes; note; note = note->next) {
        bool is_moved = note->at.source == check->checked;
        Span at = is_moved ? span_in_entry(check, note->at.range) : note->at;
        diagnose_note(at.source ? &at : NULL, "%s%s", note->text,
                      is_moved && !at.source ? " an earlier entry" : "");
    }
}

/* Counts the errors that this entry leads to, and may show them. */
static size_t errors_in_entry(const EntryCheck *check, bool shows) {
    size_t count = 0;
    for (const Diagnostic *each = check->report->diagnostics; each; each = each->next) {
        Span at = place_in_entry(check, each);
        if (!each->is_error || !at.source)
            continue;
        count++;
        if (shows) {
            diagnose_error(&at, NULL, each->message);
            show_notes(check, each->notes);
        }
    }
    return count;
}

static void show_warnings_of_entry(const EntryCheck *check) {
    for (const Diagnostic *each = check->report->diagnostics; each; each = each->next) {
        Span at = place_in_entry(check, each);
        if (!each->is_error && at.source)
            diagnose_warning(&at, each->message);
    }
}

static bool is_alone(const EntryCheck *check) {
    return check->checked == check->entry;
}

static void refuse_if_wrong(Session *session, EntryCheck check) {
    check_interrupt(NULL);
    if (is_alone(&check) ? !check.report->has_error : errors_in_entry(&check, false) == 0)
        return;
    session->refusal = check;
    fail("the check found an error");
}

static void check_first(Session *session, Module *entry) {
    Mark mark = temporaries_mark();
    bool is_first =
        session->checks && session->declared->length == 0 && !session->machine->global->first_bound;
    EntryCheck check = is_first ? check_alone(entry) : check_after_others(session, entry, true);
    if (session->checks)
        refuse_if_wrong(session, check);
    if (is_first)
        report_print(check.report, true);
    else
        show_warnings_of_entry(&check);
    temporaries_cut(mark);
}

void session_report(Session *session, const char *message) {
    const EntryCheck *refusal = &session->refusal;
    if (refusal->report && is_alone(refusal))
        report_print(refusal->report, true);
    else if (refusal->report)
        errors_in_entry(refusal, true);
    else if (session->machine)
        machine_report(session->machine, message);
    else
        diagnose_error(NULL, NULL, message);
    session->refusal.report = NULL;
}

Description session_describe(Session *session, Chars expression) {
    const Module *alone = module_from_text(session->machine, "<expression>", expression);
    if (!alone->tree.statements)
        fail("expected an expression after the command, as in :shape zeros(2, 3)");
    EntryCheck check = check_after_others(session, alone, false);
    refuse_if_wrong(session, check);
    show_warnings_of_entry(&check);
    return report_describe_result(check.report);
}

/* Running */

/* Hoisted declarations stand even if their entry fails, so they are noted before it runs. Returns
 * the length of what was declared without them. */
static size_t begin_entry(Session *session, Module *entry) {
    if ((session->checks || session->warns) && entry->tree.statements)
        check_first(session, entry);
    if (leaves_code(entry->tree.statements))
        list_push(session->modules, object_value(KIND_INTERNAL, entry));
    retain(entry);
    release_if_any(session->latest);
    session->latest = entry;
    session->machine->top_level.module = session->machine->top_level.root = entry;
    if (session->declared->length > session->lasting->length + MOST_DECLARED) {
        text_truncate(session->declared, 0);
        text_append_chars(session->declared, text_chars(session->lasting));
    }
    size_t before = session->declared->length;
    note_statements(session->declared, entry, is_hoisted);
    return before;
}

static void end_entry(Session *session, size_t before) {
    context.at = NULL;
    text_truncate(session->declared, before);
    note_statements(session->declared, session->latest, binds_names);
    note_lasting(session->lasting, session->latest);
}

void session_load(Session *session, const char *path) {
    Module *entry = module_load_entry(session->machine, path);
    size_t before = begin_entry(session, entry);
    session->file = entry;
    machine_run_dropping(session->machine, entry);
    end_entry(session, before);
}

Value session_run(Session *session, const char *name, Chars text) {
    if (!name)
        name = scratch_text("<entry %zu>", ++session->entry_count);
    Module *entry = module_from_text(session->machine, name, text);
    size_t before = begin_entry(session, entry);
    bool returned;
    Value value = machine_run(session->machine, entry, &returned);
    end_entry(session, before);
    return value;
}

void session_prepare_call(const Session *session) {
    if (session->file)
        session->machine->top_level.module = session->machine->top_level.root = session->file;
}

/* Looking */

static Value global_value(const Machine *machine, Chars name) {
    const Entry *entry = table_find_chars(machine->global->variables, name);
    const Variable *variable = entry ? variable_in_force((Variable *)entry->value.object) : NULL;
    if (variable)
        return variable->value;
    entry = table_find_chars(machine->builtins, name);
    return entry ? entry->value : ABSENT;
}

Value session_value(const Session *session, Chars path) {
    Chars builtins = chars_of("std/builtins.");
    if (chars_start_with(path, builtins))
        return table_get(session->machine->builtins,
                         str_new(chars_between(path.bytes + builtins.length, chars_end(path))));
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

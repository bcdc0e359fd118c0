#include "check/domain/diagnostic.h"

#include <stdlib.h>

#include "check/domain/analysis.h"

typedef struct Raised {
    Diagnostic diagnostic;
    struct Raised *earlier;
    const void *culprit;
    size_t serial;
    const DataSource *source; /* the latest that a note names */
    Note **next_note;         /* the calls come after the notes */
} Raised;

enum { CALLS_AT_EACH_END = 5, STEPS_OF_A_DIAGNOSTIC = 50 };

static const char *kept_text(Checker *c, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

static const char *kept_text(Checker *c, const char *format, va_list arguments) {
    Mark mark = temporaries_mark();
    Text *text = text_new();
    text_vprintf(text, format, arguments);
    const char *kept = arena_copy(&c->arena, text_chars(text)).bytes;
    temporaries_cut(mark);
    return kept;
}

/* Notes */

void add_note(Checker *c, Span at, const char *format, ...) {
    Raised *raised = c->log.latest;
    if (!raised)
        return;
    va_list arguments;
    va_start(arguments, format);
    Note *note = NEW(c, Note);
    *note = (Note){.next = *raised->next_note, .text = kept_text(c, format, arguments), .at = at};
    va_end(arguments);
    *raised->next_note = note;
    raised->next_note = &note->next;
}

static bool is_path(const Node *node) {
    return node->kind == NODE_NAME || (node->kind == NODE_FIELD && is_path(node->operand));
}

void add_source(Checker *c, const AbstractValue *value) {
    const DataSource *source = contents_of(c, value)->source;
    if (!c->log.latest || !source || source == c->log.latest->source)
        return;
    c->log.latest->source = source;
    add_note(c, source->at, "that depends on the file %s, read at", source->name);
}

void add_origin(Checker *c, const AbstractValue *value, const Node *written, const char *role) {
    enum { SHORT = 40 };
    if (!c->log.latest || known_axes(value).rank == 0 || !value->tensor.origin.source)
        return;
    const Source *source = &c->script->module->source;
    Chars name = chars_of(role);
    if (written && is_path(written) && written->extent.end - written->extent.begin <= SHORT)
        name = (Chars){source->text.bytes + written->extent.begin,
                       written->extent.end - written->extent.begin};
    add_note(c, value->tensor.origin, "%.*s is %s, from", (int)name.length, name.bytes,
             axes_text(c, value));
    add_source(c, value);
}

static void add_calls(Checker *c) {
    size_t count = 0, line = 0;
    for (const Activation *call = c->activation; call; call = call->caller)
        count += call->site.source != NULL;
    for (const Activation *call = c->activation; call; call = call->caller) {
        if (!call->site.source)
            continue;
        if (line >= CALLS_AT_EACH_END && count - line > CALLS_AT_EACH_END) {
            if (line == CALLS_AT_EACH_END)
                add_note(c, (Span){0}, "... %zu more", count - CALLS_AT_EACH_END - line);
        } else if (!call->function) {
            add_note(c, call->site, "in %s, imported at", call->script->module->source.name);
        } else {
            const Name *name = call->function->name;
            Chars text = name ? name->text : chars_of("anonymous");
            add_note(c, call->site, "in %.*s, called at", (int)text.length, text.bytes);
        }
        line++;
    }
}

/* Places */

static bool is_own_code(UNUSED const Checker *c, Span span) {
    return span.source && !span.source->is_std;
}

/* The node itself, or the innermost call on the way to it that is wanted. */
static Span innermost_place(const Checker *c, const Node *node,
                            bool is_wanted(const Checker *, Span)) {
    Span place = span_of(c, node);
    for (const Activation *call = c->activation; call && !is_wanted(c, place); call = call->caller)
        place = call->site;
    return is_wanted(c, place) ? place : span_of(c, node);
}

Span place_in_own_code(const Checker *c, const Node *node) {
    return innermost_place(c, node, is_own_code);
}

/* Raising */

static void raise_diagnostic(Checker *c, const Node *at, const void *culprit, bool is_error,
                             const char *message) {
    Span own = span_of(c, at), place = place_in_own_code(c, at);
    bool is_in_std = place.source && place.source != own.source;
    Span in_checked_file = innermost_place(c, at, is_in_checked_file);
    Raised *raised = c->log.latest = NEW(c, Raised);
    *raised = (Raised){
        .diagnostic = {.is_error = is_error, .message = message, .at = place},
        .earlier = c->log.all,
        .culprit = is_in_std ? place.source->text.bytes + place.range.begin : culprit,
        .serial = c->log.all ? c->log.all->serial + 1 : 0,
        .next_note = &raised->diagnostic.notes,
    };
    if (is_in_checked_file(c, in_checked_file))
        raised->diagnostic.in_checked_file = in_checked_file.range;
    c->log.all = raised;
    if (!c->log.trials)
        c->log.settled = raised;

    if (is_in_std)
        add_note(c, own, "raised at");
    add_calls(c);
    raised->next_note = &raised->diagnostic.notes;
    c->steps += STEPS_OF_A_DIAGNOSTIC;
}

const AbstractValue *runtime_error(Checker *c, const Node *at, const char *format, ...) {
    Severity severity = c->analysis->severity(c, FAILING_OPERATION);
    const Merge *doubt = undecided_merge(c->flow.merge);
    note_effect(&c->flow, doubt && severity == SEVERITY_NONE ? doubt->began : 0);
    c->log.latest = NULL;
    if (c->flow.is_dead || severity == SEVERITY_NONE)
        return NEVER;
    va_list arguments;
    va_start(arguments, format);
    raise_diagnostic(c, at, at, severity == SEVERITY_ERROR, kept_text(c, format, arguments));
    va_end(arguments);
    if (severity == SEVERITY_WARNING && doubt) {
        add_note(c, doubt->cause, "this fails if a run gets here, which depends on");
        c->log.latest->next_note = &c->log.latest->diagnostic.notes;
    }
    return NEVER;
}

/* A broken contract is an error only in the checked file. A warning may lie in any of the program's
 * own, but what std does is meant. */
static bool is_reportable(Checker *c, Severity severity) {
    c->log.latest = NULL;
    if (c->flow.is_dead || severity == SEVERITY_NONE)
        return false;
    return severity == SEVERITY_ERROR ? c->script == c->entry : !c->script->module->source.is_std;
}

static void contract_error(Checker *c, Problem problem, const Node *at, const void *culprit,
                           const char *format, va_list arguments) PRINTF_LIKE(5, 0);

static void contract_error(Checker *c, Problem problem, const Node *at, const void *culprit,
                           const char *format, va_list arguments) {
    Severity severity = c->analysis->severity(c, problem);
    if (!is_reportable(c, severity))
        return;
    bool is_error = severity == SEVERITY_ERROR;
    raise_diagnostic(c, at, culprit, is_error, kept_text(c, format, arguments));
    if (is_error)
        lookup_set(&c->log.broken_contracts, &c->arena, culprit, c->log.latest);
}

void type_error(Checker *c, const Node *at, const void *culprit, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    contract_error(c, BROKEN_CONTRACT, at, culprit, format, arguments);
    va_end(arguments);
}

void shape_error(Checker *c, const Node *at, const void *culprit, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    contract_error(c, BROKEN_SHAPE, at, culprit, format, arguments);
    va_end(arguments);
}

void warning(Checker *c, const Node *at, const char *format, ...) {
    if (!is_reportable(c, SEVERITY_WARNING))
        return;
    va_list arguments;
    va_start(arguments, format);
    raise_diagnostic(c, at, at, false, kept_text(c, format, arguments));
    va_end(arguments);
}

bool has_many_diagnostics(const Checker *c) {
    enum { MANY = 100 };
    return c->log.all && c->log.all->serial >= MANY;
}

void withdraw_diagnostics(Checker *c, Raised *kept) {
    if (c->log.all != kept)
        c->log.withdrawals++;
    c->log.all = kept;
}

/* Sorting */

static int by_place(const void *left, const void *right) {
    const Raised *a = *(Raised *const *)left, *b = *(Raised *const *)right;
    uint32_t x = a->diagnostic.in_checked_file.begin, y = b->diagnostic.in_checked_file.begin;
    if (x != y)
        return x < y ? -1 : 1;
    return a->serial < b->serial ? -1 : 1;
}

Diagnostic *sorted_diagnostics(Checker *c) {
    Lookup chosen = {0};
    for (Raised *each = c->log.all; each; each = each->earlier) {
        const Raised *later = lookup_get(&chosen, each->culprit);
        if (!later || each->diagnostic.is_error || !later->diagnostic.is_error)
            lookup_set(&chosen, &c->arena, each->culprit, each);
    }
    Raised **sorted = NEW_ARRAY(c, Raised *, chosen.count + 1);
    size_t count = 0;
    for (Raised *each = c->log.all; each; each = each->earlier)
        if (lookup_get(&chosen, each->culprit) == each)
            sorted[count++] = each;
    qsort(sorted, count, sizeof(Raised *), by_place);

    Diagnostic *diagnostics = NULL;
    while (count-- > 0) {
        sorted[count]->diagnostic.next = diagnostics;
        diagnostics = &sorted[count]->diagnostic;
    }
    return diagnostics;
}

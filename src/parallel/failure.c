#include "parallel/failure.h"

#include <stdlib.h>

#include "vm/eval/reflect.h"

typedef struct CallNote {
    Module *module;
    uint32_t offset; /* of the function */
    Span site;
} CallNote;

/* A failure travels as values: these, and then those of each call. */
enum { SPAN_MODULE, SPAN_BEGIN, SPAN_END, SPAN_VALUES };
enum { MESSAGE, CALLEE, AT, HEAD_VALUES = AT + SPAN_VALUES };
enum { CALL_MODULE, CALL_OFFSET, CALL_SITE, CALL_VALUES = CALL_SITE + SPAN_VALUES };

static Span span_or_none(const Span *span) {
    return span ? *span : (Span){0};
}

void failure_note(ItemFailure *failure, const Machine *machine, const Frame *base,
                  const char *message) {
    size_t count = 0;
    for (const Frame *frame = machine->frame; frame != base; frame = frame->outer)
        count += frame->kind == FRAME_CALL;
    const char *callee = machine->frame->callee;
    *failure = (ItemFailure){.message = strdup(message),
                             .callee = callee ? strdup(callee) : NULL,
                             .calls = calloc(count + 1, sizeof(CallNote)),
                             .at = span_or_none(context.at)};
    for (const Frame *frame = machine->frame; failure->calls && frame != base; frame = frame->outer)
        if (frame->kind == FRAME_CALL)
            failure->calls[failure->call_count++] =
                (CallNote){.module = frame->closure->view->module,
                           .offset = function_offset(frame->closure->function),
                           .site = span_or_none(frame->site)};
}

void failure_clear(ItemFailure *failure) {
    free(failure->message);
    free(failure->callee);
    free(failure->calls);
    *failure = (ItemFailure){0};
}

/* In place of a module, unit stands for no place and true for the call's own. */
static void push_span(List *values, Span span, const Span *site) {
    bool is_site = site && span.source == site->source && span.range.begin == site->range.begin &&
                   span.range.end == site->range.end;
    if (!span.source || is_site)
        list_push(values, is_site ? bool_value(true) : UNIT);
    else
        list_push(values,
                  object_value(KIND_INTERNAL, (char *)span.source - offsetof(Module, source)));
    list_push(values, i64_value(span.range.begin));
    list_push(values, i64_value(span.range.end));
}

Blob *failure_seal(const ItemFailure *failure, Machine *machine, const Captives *captives,
                   const Span *site) {
    List *values = list_new(HEAD_VALUES + failure->call_count * CALL_VALUES);
    list_push(values, str_value(str_from_c(failure->message ? failure->message : "out of memory")));
    list_push(values, failure->callee ? str_value(str_from_c(failure->callee)) : UNIT);
    push_span(values, failure->at, site);
    for (size_t i = 0; i < failure->call_count; i++) {
        list_push(values, object_value(KIND_INTERNAL, failure->calls[i].module));
        list_push(values, i64_value(failure->calls[i].offset));
        push_span(values, failure->calls[i].site, site);
    }
    return parcel_seal(machine, captives, values->items, values->count);
}

static const Span *span_from(const Value *values, const Span *site) {
    if (values[SPAN_MODULE].kind != KIND_INTERNAL)
        return values[SPAN_MODULE].kind == KIND_BOOL ? site : NULL;
    Span *span = scratch(1, sizeof *span);
    *span = (Span){.source = &((const Module *)values[SPAN_MODULE].object)->source,
                   .range = {.begin = (uint32_t)values[SPAN_BEGIN].i64,
                             .end = (uint32_t)values[SPAN_END].i64}};
    return span;
}

/* A frame with no slots, whose closure has only its code. *view is that of the last one made. */
static void push_call(Machine *machine, const Value *call, const Span *site, ScopeView **view) {
    Module *module = (Module *)call[CALL_MODULE].object;
    if (!*view || (*view)->module != module)
        *view = temporary(scope_view_new(module, machine->global, NULL));
    Closure *closure = closure_new(function_at(module, (uint32_t)call[CALL_OFFSET].i64), *view);
    const Span *called_at = span_from(call + CALL_SITE, site);
    Frame *frame = scratch(1, sizeof *frame);
    *frame = (Frame){.machine = machine,
                     .outer = machine->frame,
                     .kind = FRAME_CALL,
                     .depth = machine->frame->depth + 1,
                     .closure = retain(closure),
                     .site = called_at,
                     .view = *view};
    machine->frame = frame;
}

void failure_raise(Chars sealed, Machine *machine, const Captives *originals, const Span *site) {
    context.at = site;
    if (sealed.length == 0)
        fail("out of memory");
    const List *values = parcel_unseal(machine, originals, sealed);
    ScopeView *view = NULL;
    for (size_t end = values->count; end > HEAD_VALUES; end -= CALL_VALUES)
        push_call(machine, &values->items[end - CALL_VALUES], site, &view);
    Value callee = values->items[CALLEE];
    machine->frame->callee = callee.kind == KIND_STR ? str_c(callee.str) : NULL;
    context.at = span_from(&values->items[AT], site);
    fail("%s", str_c(values->items[MESSAGE].str));
}

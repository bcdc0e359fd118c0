#include "check/walk/call.h"

#include "check/domain/diagnostic.h"

typedef struct {
    const Signature *signature;
    const CallRequest *request;
    Value *slots;
} Arranging;

static void arrange_tokens(void *data) {
    const Arranging *job = data;
    const CallRequest *request = job->request;
    Value *values = scratch(request->count, sizeof(Value));
    Entry *named = scratch(request->named_count, sizeof(Entry));
    for (size_t i = 0; i < request->count; i++)
        values[i] = opaque_value(request->values[i]);
    for (size_t i = 0; i < request->named_count; i++)
        named[i] = (Entry){.key = str_new(request->names[i]->text),
                           .value = opaque_value(request->values[request->count + i])};
    Arguments given = {.values = values,
                       .count = request->count,
                       .named = named,
                       .named_count = request->named_count};
    arrange_arguments(job->signature, &given, job->slots);
}

const AbstractValue **arrange(Checker *c, const Signature *signature, const CallRequest *request,
                              const char *name) {
    size_t count = slot_count_for(signature, request->count);
    spend(c, (1 + request->named_count) * count / 16); /* each name is searched for */
    const AbstractValue **values = NEW_ARRAY(c, const AbstractValue *, count + 1);
    if (!request->named_count && request->count == signature->count &&
        request->count == signature->positional)
        return count ? memcpy(values, request->values, count * sizeof(AbstractValue *)) : values;

    Arranging job = {
        .signature = signature, .request = request, .slots = scratch(count, sizeof(Value))};
    const char *problem = attempt(arrange_tokens, &job);
    if (problem) {
        runtime_error(c, request->at, "%s: %s", name, problem);
        return NULL;
    }
    for (size_t i = 0; i < count; i++)
        values[i] = is_absent(job.slots[i]) ? NULL : abstract_of_value(c, job.slots[i]);
    return values;
}

const Node *written_as(const CallRequest *request, const AbstractValue *argument) {
    for (size_t i = 0; request->written && i < request->count + request->named_count; i++)
        if (request->values[i] == argument)
            return request->written[i];
    return NULL;
}

const AbstractValue *payload_of(Checker *c, const Callee *constructor, const CallRequest *request) {
    size_t count = request->count + request->named_count;
    if (count == 1)
        return request->values[0];
    runtime_error(c, request->at, "%s: expected 1 argument, but got %zu",
                  symbol_in(c, constructor->type->script, constructor->member->name)->text.bytes,
                  count);
    return NULL;
}

const AbstractValue *call_abstract(Checker *c, const AbstractValue *function,
                                   const CallRequest *request) {
    if (c->flow.is_dead || is_never(function))
        return NEVER;
    if (may_be_anything(function))
        return call_unseen(c, function, request);
    if (function->kind != ABSTRACT_FUNCTION)
        return runtime_error(c, request->at, "only a function can be called, and this is %s",
                             abstract_text(c, function));
    return c->analysis->call(c, function, request);
}

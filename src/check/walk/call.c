#include "check/walk/call.h"

#include "check/domain/diagnostic.h"
#include "check/domain/names.h"
#include "check/domain/share.h"
#include "check/rules/rules.h"
#include "check/types/contract.h"

const Fact *fact_function(Checker *c, Callee callee) {
    Fact *fact = NEW(c, Fact);
    fact->kind = FACT_FUNCTION;
    fact->callee = NEW(c, Callee);
    *fact->callee = callee;
    fact->callee->born = c->steps;
    return fact;
}

bool is_same_callee(const Callee *a, const Callee *b) {
    return a == b || (a->form == CALLEE_CLOSURE && b->form == CALLEE_CLOSURE &&
                      a->node == b->node && a->env == b->env);
}

/* Arguments */

typedef struct {
    const Signature *signature;
    const Request *request;
    Value *slots;
} Arranging;

static void arrange_tokens(void *data) {
    const Arranging *job = data;
    const Request *request = job->request;
    Value *values = scratch(request->count, sizeof(Value));
    Entry *named = scratch(request->named_count, sizeof(Entry));
    for (size_t i = 0; i < request->count; i++)
        values[i] = opaque_value(request->values[i]);
    for (size_t i = 0; i < request->named_count; i++)
        named[i] = (Entry){str_new(request->names[i]->text),
                           opaque_value(request->values[request->count + i])};
    Arguments given = {values, request->count, named, request->named_count};
    arrange_arguments(job->signature, &given, job->slots);
}

const Fact **arrange(Checker *c, const Signature *signature, const Request *request, Chars name) {
    size_t count = max_size(request->count, signature->count);
    spend(c, (1 + request->named_count) * count / 16); /* each name is searched for */
    const Fact **facts = NEW_ARRAY(c, const Fact *, count + 1);
    if (!request->named_count && request->count == signature->count &&
        request->count == signature->positional)
        return count ? memcpy(facts, request->values, count * sizeof(Fact *)) : facts;

    Arranging job = {signature, request, scratch(count, sizeof(Value))};
    const char *problem = attempt(arrange_tokens, &job);
    if (problem) {
        fault(c, request->at, "%.*s: %s", (int)name.length, name.bytes, problem);
        return NULL;
    }
    for (size_t i = 0; i < count; i++)
        facts[i] = is_absent(job.slots[i]) ? NULL : fact_of_value(c, job.slots[i]);
    return facts;
}

const Node *written_as(const Request *request, const Fact *argument) {
    for (size_t i = 0; request->written && i < request->count + request->named_count; i++)
        if (request->values[i] == argument)
            return request->written[i];
    return NULL;
}

/* Callees */

const Fact *call_unseen(Checker *c, const Fact *function, const Request *request) {
    share(c, function);
    for (size_t i = 0; i < request->count + request->named_count; i++)
        share(c, request->values[i]);
    call_blindly(c);
    return UNKNOWN;
}

static const Fact *call_constructor(Checker *c, const Callee *callee, const Request *request) {
    const Declaration *type = callee->type;
    const Node *annotation = callee->member->pair.type;
    Symbol *variant = symbol_in(c, type->script, callee->member->name);
    if (request->count + request->named_count != 1)
        return fault(c, request->at, "%s: expected 1 argument, but got %zu", variant->text.bytes,
                     request->count + request->named_count);
    const Fact *payload = request->values[0];
    if (c->is_deep) {
        Conversion conversion = conversion_for(annotation, ON_PARAMETER);
        return fact_case(c, variant, convert_fact(c, request->at, conversion, payload));
    }
    const Fact **arguments = unknown_type_arguments(c, type);
    infer_type_arguments(c, type, arguments, annotation, as_stored(c, payload));
    if (!arguments) {
        Contract contract = contract_here(c, ON_PARAMETER, request->at, callee->member->name);
        contract.written = written_as(request, payload);
        require_fit(c, &contract, declared_type(c, annotation, (TypeScope){0}), payload);
    }
    return fact_nominal(c, type, arguments);
}

static const Fact *call_signature(Checker *c, const Callee *callee, const Request *request) {
    size_t count = request->count + request->named_count;
    if (count != callee->param_count)
        breach(c, request->at, request->at,
               "this function's type has %zu parameter%s, but it is given %zu", callee->param_count,
               callee->param_count == 1 ? "" : "s", count);
    for (size_t i = 0; count == callee->param_count && i < request->count; i++) {
        Contract contract = contract_here(c, ON_PARAMETER, request->at, NULL);
        contract.written = request->written ? request->written[i] : NULL;
        require_fit(c, &contract, callee->params[i], request->values[i]);
    }
    return callee->result;
}

/* twill 1.7 lets a tensor be called, on paper. */
static bool is_let_off(const Checker *c, const Fact *function) {
    return !c->is_deep && function->kind == FACT_TENSOR && !is_i64(function);
}

const Fact *call_fact(Checker *c, const Fact *function, const Request *request) {
    if (c->flow.is_dead || is_never(function))
        return NEVER;
    if (is_unjudged(function) || is_let_off(c, function))
        return call_unseen(c, function, request);
    if (function->kind != FACT_FUNCTION)
        return fault(c, request->at, "only a function can be called, and this is %s",
                     fact_text(c, function));
    const Callee *callee = function->callee;
    switch (callee->form) {
    case CALLEE_CLOSURE:
        return call_closure(c, function, request);
    case CALLEE_BUILTIN:
        return call_builtin(c, callee, request);
    case CALLEE_TRANSFORMED:
        return call_transformed(c, callee, request);
    case CALLEE_CONSTRUCTOR:
        return call_constructor(c, callee, request);
    default:
        return call_signature(c, callee, request);
    }
}

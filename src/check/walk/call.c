#include "check/walk/call.h"

#include "check/domain/diagnostic.h"
#include "check/domain/names.h"
#include "check/domain/share.h"
#include "check/rules/rules.h"
#include "check/types/contract.h"

const AbstractValue *abstract_function(Checker *c, Callee callee) {
    AbstractValue *value = NEW(c, AbstractValue);
    value->kind = ABSTRACT_FUNCTION;
    value->callee = NEW(c, Callee);
    *value->callee = callee;
    value->callee->born = c->steps;
    return value;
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

const AbstractValue **arrange(Checker *c, const Signature *signature, const Request *request,
                              Chars name) {
    size_t count = max_size(request->count, signature->count);
    spend(c, (1 + request->named_count) * count / 16); /* each name is searched for */
    const AbstractValue **values = NEW_ARRAY(c, const AbstractValue *, count + 1);
    if (!request->named_count && request->count == signature->count &&
        request->count == signature->positional)
        return count ? memcpy(values, request->values, count * sizeof(AbstractValue *)) : values;

    Arranging job = {signature, request, scratch(count, sizeof(Value))};
    const char *problem = attempt(arrange_tokens, &job);
    if (problem) {
        runtime_error(c, request->at, "%.*s: %s", (int)name.length, name.bytes, problem);
        return NULL;
    }
    for (size_t i = 0; i < count; i++)
        values[i] = is_absent(job.slots[i]) ? NULL : abstract_of_value(c, job.slots[i]);
    return values;
}

const Node *written_as(const Request *request, const AbstractValue *argument) {
    for (size_t i = 0; request->written && i < request->count + request->named_count; i++)
        if (request->values[i] == argument)
            return request->written[i];
    return NULL;
}

/* Callees */

const AbstractValue *call_unseen(Checker *c, const AbstractValue *function,
                                 const Request *request) {
    share(c, function);
    for (size_t i = 0; i < request->count + request->named_count; i++)
        share(c, request->values[i]);
    call_blindly(c);
    return UNKNOWN;
}

static const AbstractValue *call_constructor(Checker *c, const Callee *callee,
                                             const Request *request) {
    const Declaration *type = callee->type;
    const Node *annotation = callee->member->pair.type;
    Symbol *variant = symbol_in(c, type->script, callee->member->name);
    if (request->count + request->named_count != 1)
        return runtime_error(c, request->at, "%s: expected 1 argument, but got %zu",
                             variant->text.bytes, request->count + request->named_count);
    const AbstractValue *payload = request->values[0];
    if (c->is_deep) {
        Conversion conversion = conversion_for(annotation, ON_PARAMETER);
        return abstract_case(c, variant, convert_abstract(c, request->at, conversion, payload));
    }
    const AbstractValue **arguments = unknown_type_arguments(c, type);
    infer_type_arguments(c, type, arguments, annotation, as_stored(c, payload));
    if (!arguments) {
        Contract contract = contract_here(c, ON_PARAMETER, request->at, callee->member->name);
        contract.written = written_as(request, payload);
        require_fit(c, &contract, declared_type(c, annotation, (TypeScope){0}), payload);
    }
    return abstract_nominal(c, type, arguments);
}

static const AbstractValue *call_signature(Checker *c, const Callee *callee,
                                           const Request *request) {
    size_t count = request->count + request->named_count;
    if (count != callee->param_count)
        type_error(c, request->at, request->at,
                   "this function's type has %zu parameter%s, but it is given %zu",
                   callee->param_count, callee->param_count == 1 ? "" : "s", count);
    for (size_t i = 0; count == callee->param_count && i < request->count; i++) {
        Contract contract = contract_here(c, ON_PARAMETER, request->at, NULL);
        contract.written = request->written ? request->written[i] : NULL;
        require_fit(c, &contract, callee->params[i], request->values[i]);
    }
    return callee->result;
}

/* twill 1.7 lets a tensor be called, on paper. */
static bool is_let_off(const Checker *c, const AbstractValue *function) {
    return !c->is_deep && function->kind == ABSTRACT_TENSOR && !is_i64(function);
}

const AbstractValue *call_abstract(Checker *c, const AbstractValue *function,
                                   const Request *request) {
    if (c->flow.is_dead || is_never(function))
        return NEVER;
    if (is_unjudged(function) || is_let_off(c, function))
        return call_unseen(c, function, request);
    if (function->kind != ABSTRACT_FUNCTION)
        return runtime_error(c, request->at, "only a function can be called, and this is %s",
                             abstract_text(c, function));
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

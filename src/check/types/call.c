/* Functions in the type check. A named one is walked at its definition, for any arguments that its
 * annotations admit. Each function is also walked at a call, with the arguments' types, and the
 * latest results are memoised. */
#include "check/domain/diagnostic.h"
#include "check/domain/join.h"
#include "check/rules/rules.h"
#include "check/types/type_check.h"
#include "check/types/types.h"
#include "check/walk/closure.h"

enum { MAX_CALLS_DEEP = 16, CALLS_MEMOISED = 8 };

/* All but the arguments that a call's result and diagnostics depend on. */
typedef struct {
    size_t captured_writes, withdrawals;
    bool is_under_definition, is_guarded, is_called_back;
} CallContext;

typedef struct CallMemo {
    struct CallMemo *earlier;
    CallContext context;
    const AbstractValue *const *arguments;
    const AbstractValue *result;
} CallMemo;

/* The body */

static bool is_calling_back(const Checker *c) {
    return type_frame(c)->is_called_back || type_frame(c)->is_calling_builtin;
}

/* A body that ends in a loop gives its result by `return`, which is checked where it stands. */
static const AbstractValue *admit_result(Checker *c, Invocation *call, const AbstractValue *last) {
    const TypeFrame *frame = type_frame(c);
    const Node *annotation = call->callee->node->function.result;
    Contract contract = result_contract(call);
    if (annotation && lacks_else(contract.at))
        last = abstract_any(ABSTRACT_UNIT);
    if (last->kind == ABSTRACT_UNIT && frame->has_returned_value)
        last = UNKNOWN;
    if (!annotation)
        return join(c, as_stored(c, last), frame->returned);
    const AbstractValue *result = as_stored(c, admit_by_type(c, &contract, annotation, last));
    bool is_declared = annotation->kind == NODE_SHAPE || !is_untyped(frame->result_type);
    return is_declared || !frame->has_returned_value ? result : join(c, result, frame->returned);
}

/* What a call passes does not hold for every call, so an editor is not told of it. */
static const AbstractValue *check_body(Checker *c, Invocation *call) {
    const Node *annotation = call->callee->node->function.result;
    bool is_in_call = type_frame(c)->is_in_call;
    TypeFrame frame = {.is_definition = !call->at,
                       .returned = NEVER,
                       .is_in_call = is_in_call || call->at,
                       .is_guarded = is_behind_guard(c) || (is_in_call && !call->at),
                       .is_called_back = is_calling_back(c)};
    Lookup *observed = c->observed;
    if (frame.is_in_call)
        c->observed = NULL;
    enter_function(c, &frame.activation, call);
    if (annotation && annotation->kind != NODE_SHAPE)
        frame.result_type = declared_type(c, annotation, type_scope_here(c));
    const AbstractValue *result = admit_result(c, call, walk_function_body(c, call));
    leave_activation(c);
    c->observed = observed;
    return result;
}

/* Memoisation */

static CallContext context_here(const Checker *c) {
    return (CallContext){.captured_writes = type_check(c)->captured_writes,
                         .withdrawals = c->log.withdrawals,
                         .is_under_definition = type_check(c)->definition_began != 0,
                         .is_guarded = is_behind_guard(c),
                         .is_called_back = is_calling_back(c)};
}

/* A call that was walked behind a guard, or for a builtin, has not reported all its errors. */
static bool covers_call(const CallMemo *memo, CallContext now, const Invocation *call) {
    CallContext then = memo->context;
    if (then.captured_writes != now.captured_writes || then.withdrawals != now.withdrawals ||
        then.is_under_definition != now.is_under_definition)
        return false;
    if ((then.is_guarded && !now.is_guarded) || (then.is_called_back && !now.is_called_back))
        return false;
    for (size_t i = 0; i < call->count; i++) {
        const AbstractValue *a = memo->arguments[i], *b = call->arguments[i];
        if (a != b && !(a && b && values_agree(a, b)))
            return false;
    }
    return true;
}

static const AbstractValue *check_body_once(Checker *c, Invocation *call) {

    CallMemo walked = {.context = context_here(c), .arguments = call->arguments};
    const CallMemo *memo = call->callee->calls;
    for (size_t i = 0; memo && i < CALLS_MEMOISED; i++, memo = memo->earlier)
        if (covers_call(memo, walked.context, call))
            return memo->result;
    walked.result = check_body(c, call);
    /* What a generic function gives at its definition is in terms of its own parameters. */
    if (call->at || !call->callee->node->function.type_params) {
        walked.earlier = call->callee->calls;
        *(call->callee->calls = NEW(c, CallMemo)) = walked;
    }
    return walked.result;
}

/* Definitions */

static void check_definition(Checker *c, Callee *callee) {
    const Node *params = callee->node->function.params;
    Invocation call = {.callee = callee, .count = node_count(params)};
    call.arguments = NEW_ARRAY(c, const AbstractValue *, call.count);
    size_t i = 0;
    for (const Node *param = params; param; param = param->next)
        call.arguments[i++] = admit_argument(c, &call, param, UNKNOWN, param, NULL);
    TypeCheck *check = type_check(c);
    Time outer = check->definition_began;
    check->definition_began = ++c->steps;
    check_body_once(c, &call);
    check->definition_began = outer;
}

const AbstractValue *check_function(Checker *c, const Node *node) {
    declare_blocks_ahead(c);
    const AbstractValue *closure = closure_here(c, node);
    if (!node->name)
        return closure;
    declare_variable(c, node, closure);
    check_definition(c, closure->callee);
    return abstract_any(ABSTRACT_UNIT);
}

/* Calls */

/* A recursive call, and one beyond the budget, goes by its declared result. */
static const AbstractValue *call_closure(Checker *c, Callee *callee, const CallRequest *request) {
    Invocation call;
    if (!pass_arguments(c, &call, callee, request))
        return NEVER;
    for (size_t i = 0; i < call.count; i++)
        if (call.arguments[i])
            call.arguments[i] = as_stored(c, call.arguments[i]);
    const Node *function = callee->node;
    if (!running_call(c, function) && !is_past_deadline(c) && c->activation->depth < MAX_CALLS_DEEP)
        return check_body_once(c, &call);
    if (!function->function.result)
        return UNKNOWN;
    Contract contract = result_contract(&call);
    return admit_by_type(c, &contract, function->function.result, UNKNOWN);
}

static const AbstractValue *call_constructor(Checker *c, const Callee *callee,
                                             const CallRequest *request) {
    const AbstractValue *payload = payload_of(c, callee, request);
    if (!payload)
        return NEVER;
    const Node *annotation = callee->member->pair.type;
    const AbstractValue **arguments = unknown_type_arguments(c, callee->type);
    infer_type_arguments(c, callee->type, arguments, annotation, as_stored(c, payload));
    if (!arguments) {
        Contract contract = {.site = ON_PARAMETER,
                             .at = request->at,
                             .name = callee->member->name,
                             .written = written_as(request, payload),
                             .script = c->script};
        require_fit(c, &contract, declared_type(c, annotation, (TypeScope){0}), payload);
    }
    return abstract_nominal(c, callee->type, arguments);
}

static const AbstractValue *call_signature(Checker *c, const Callee *callee,
                                           const CallRequest *request) {
    size_t count = request->count + request->named_count;
    if (count != callee->param_count)
        type_error(c, request->at, request->at,
                   "this function's type has %zu parameter%s, but it is given %zu",
                   callee->param_count, callee->param_count == 1 ? "" : "s", count);
    for (size_t i = 0; count == callee->param_count && i < request->count; i++) {
        Contract contract = {.site = ON_PARAMETER,
                             .at = request->at,
                             .written = request->written ? request->written[i] : NULL,
                             .script = c->script};
        require_fit(c, &contract, callee->params[i], request->values[i]);
    }
    return callee->result;
}

static const AbstractValue *call_by_rule(Checker *c, Callee *callee, const CallRequest *request) {
    TypeFrame *frame = type_frame(c);
    bool was_calling = frame->is_calling_builtin;
    frame->is_calling_builtin = true;
    const AbstractValue *result = callee->form == CALLEE_BUILTIN
                                      ? call_builtin(c, callee, request)
                                      : call_transformed(c, callee, request);
    frame->is_calling_builtin = was_calling;
    return result;
}

const AbstractValue *check_call(Checker *c, const AbstractValue *function,
                                const CallRequest *request) {
    Callee *callee = function->callee;
    switch (callee->form) {
    case CALLEE_CLOSURE:
        return call_closure(c, callee, request);
    case CALLEE_BUILTIN:
    case CALLEE_TRANSFORMED:
        return call_by_rule(c, callee, request);
    case CALLEE_CONSTRUCTOR:
        return call_constructor(c, callee, request);
    case CALLEE_SIGNATURE:
        break;
    }
    return call_signature(c, callee, request);
}

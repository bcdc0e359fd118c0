#include "check/walk/closure.h"

#include "check/domain/diagnostic.h"
#include "check/domain/env.h"
#include "check/walk/walk.h"

const AbstractValue *closure_here(Checker *c, const Node *node) {
    return abstract_function(
        c, (Callee){.form = CALLEE_CLOSURE, .node = node, .script = c->script, .env = c->env});
}

/* Arguments */

const AbstractValue *admit_argument(Checker *c, Invocation *call, const Node *param,
                                    const AbstractValue *value, const Node *at,
                                    const Node *written) {
    if (!param->pair.type)
        return value;
    Contract contract = {.site = ON_PARAMETER,
                         .at = at,
                         .name = param->name,
                         .written = written,
                         .script = call->callee->script,
                         .call = call};
    return c->analysis->admit(c, &contract, param->pair.type, value);
}

static const Signature *signature_of_closure(const Node *params, size_t count) {
    Signature *signature = scratch(1, sizeof(Signature) + count * sizeof(Param));
    *signature = (Signature){.count = count, .positional = count};
    Param *next = signature->params;
    for (const Node *param = params; param; param = param->next)
        *next++ = (Param){.name = param->name->text, .optional = param->pair.value != NULL};
    return signature;
}

static void admit_arguments(Checker *c, Invocation *call, const CallRequest *request) {
    size_t i = 0;
    for (const Node *param = call->callee->node->function.params; param; param = param->next, i++) {
        const AbstractValue *argument = call->arguments[i];
        if (!argument)
            continue;
        bool is_by_position = request->written && i < request->count;
        const Node *written = is_by_position ? request->written[i] : written_as(request, argument);
        call->arguments[i] = admit_argument(c, call, param, argument, request->at, written);
    }
}

bool pass_arguments(Checker *c, Invocation *call, Callee *callee, const CallRequest *request) {
    const Node *params = callee->node->function.params;
    const Name *name = callee->node->name;
    *call = (Invocation){.callee = callee, .count = node_count(params), .at = request->at};
    Mark mark = temporaries_mark();
    call->arguments =
        arrange(c, signature_of_closure(params, call->count), request,
                name ? symbol_in(c, callee->script, name)->text.bytes : "this function");
    temporaries_cut(mark);
    if (!call->arguments) {
        Span declared = {.source = &callee->script->module->source, .range = callee->node->at};
        add_note(c, declared, "it is declared at");
        return false;
    }
    admit_arguments(c, call, request);
    return true;
}

/* The body */

void enter_function(Checker *c, Activation *activation, const Invocation *call) {
    const Callee *callee = call->callee;
    *activation = (Activation){
        .function = callee->node,
        .script = callee->script,
        .site = call->at && call->at != callee->node ? span_of(c, call->at) : (Span){0},
    };
    enter_activation(c, activation, env_new(c, callee->env, ENV_FUNCTION));
}

const AbstractValue *walk_function_body(Checker *c, Invocation *call) {
    const Node *function = call->callee->node;
    size_t i = 0;
    for (const Node *param = function->function.params; param; param = param->next, i++) {
        const Node *fallback = param->pair.value;
        const AbstractValue *value = call->arguments[i];
        if (fallback && (!value || !call->at)) {
            const AbstractValue *default_value =
                admit_argument(c, call, param, walk(c, fallback), fallback, NULL);
            value = value ? value : default_value;
        }
        declare_variable(c, param, value);
    }
    return walk(c, function->function.body);
}

static const Node *last_expression(const Node *body) {
    while (body->kind == NODE_BLOCK && body->items)
        for (body = body->items; body->next;)
            body = body->next;
    return body;
}

Contract result_contract(Invocation *call) {
    const Node *function = call->callee->node;
    return (Contract){.site = ON_RESULT,
                      .at = last_expression(function->function.body),
                      .name = function->name,
                      .script = call->callee->script,
                      .call = call};
}

const Activation *running_call(const Checker *c, const Node *function) {
    const Activation *call = c->activation;
    while (call && call->function != function)
        call = call->caller;
    return call;
}

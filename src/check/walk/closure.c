/* Functions that are written in twill: making them, and walking their bodies. */
#include "check/domain/diagnostic.h"
#include "check/domain/join.h"
#include "check/domain/names.h"
#include "check/types/contract.h"
#include "check/walk/call.h"
#include "check/walk/walk.h"

enum {
    MAX_CALLS_DEEP = 400,
    MAX_CALLS_DEEP_IN_BASE = 16,
    CALLS_REMEMBERED = 8,
    STEPS_OF_A_RECURSION = 20000,
};

/* A call that the base pass has walked, and need not walk again. */
typedef struct Memory {
    struct Memory *earlier;
    const AbstractValue *const *arguments;
    const AbstractValue *result;
    size_t generation;
    bool was_under_definition;
} Memory;

/* One call, with its arguments admitted. An omitted one is NULL. */
typedef struct {
    Callee *callee;
    const AbstractValue **arguments;
    size_t count;
    Lookup sizes;
    const Node *at; /* NULL at the definition */
} Entering;

static Contract contract_of(Entering *call, AnnotationSite site, const Node *at, const Name *name) {
    const Callee *callee = call->callee;
    return (Contract){.site = site,
                      .at = at,
                      .name = name,
                      .script = callee->script,
                      .types = {.names = callee->node->function.type_params, .is_rigid = !call->at},
                      .sizes = &call->sizes,
                      .is_assumption = !call->at && site == ON_PARAMETER};
}

static const AbstractValue *admit_argument(Checker *c, Entering *call, const Node *param,
                                           const AbstractValue *value, const Node *at,
                                           const Node *written) {
    if (!param->pair.type)
        return as_stored(c, value);
    Contract contract = contract_of(call, ON_PARAMETER, at, param->name);
    contract.written = written;
    return as_stored(c, admit(c, &contract, param->pair.type, value));
}

/* The body */

static void bind_parameters(Checker *c, Entering *call) {
    size_t i = 0;
    for (const Node *param = call->callee->node->function.params; param; param = param->next, i++) {
        const Node *fallback = param->pair.value;
        const AbstractValue *value = call->arguments[i];
        if (fallback && (!value || !call->at)) {
            const AbstractValue *default_value =
                admit_argument(c, call, param, walk(c, fallback), fallback, NULL);
            value = value ? value : default_value;
        }
        declare_variable(c, param, value);
    }
}

static const Node *last_expression(const Node *body) {
    while (body->kind == NODE_BLOCK && body->items)
        for (body = body->items; body->next;)
            body = body->next;
    return body;
}

/* A body that ends in a loop gives its result by `return`, which is judged where it stands. */
static const AbstractValue *admit_result(Checker *c, Entering *call, const Activation *activation,
                                         const AbstractValue *last) {
    const Node *function = call->callee->node, *annotation = function->function.result;
    if (last->kind == ABSTRACT_UNIT && activation->has_returned_value)
        last = UNKNOWN;
    if (!annotation)
        return c->is_deep ? last : join(c, as_stored(c, last), activation->returned);
    Contract contract =
        contract_of(call, ON_RESULT, last_expression(function->function.body), function->name);
    const AbstractValue *result = admit(c, &contract, annotation, last);
    if (c->is_deep || !activation->has_returned_value || annotation->kind == NODE_SHAPE)
        return as_stored(c, result);
    bool is_declared = activation->result_type && activation->result_type->kind != ABSTRACT_UNKNOWN;
    return is_declared ? result : join(c, as_stored(c, result), activation->returned);
}

static const AbstractValue *walk_body(Checker *c, Entering *call) {
    const Callee *callee = call->callee;
    const Node *function = callee->node, *annotation = function->function.result;
    Merge returns;
    Activation activation = {
        .caller = c->activation,
        .function = function,
        .script = callee->script,
        .site = call->at && call->at != function ? span_of(c, call->at) : (Span){0},
        .depth = c->activation->depth + 1,
        .paths_waiting = c->flow.paths_waiting,
        .returns = &returns,
        .is_definition = !call->at,
        .returned = NEVER,
    };
    Env *outer = c->env;
    c->activation = &activation;
    c->script = callee->script;
    c->env = env_new(c, callee->env, ENV_FUNCTION);
    if (!c->is_deep && annotation && annotation->kind != NODE_SHAPE)
        activation.result_type =
            declared_type(c, annotation, contract_of(call, ON_RESULT, NULL, NULL).types);

    merge_begin(c, &returns);
    bind_parameters(c, call);
    const AbstractValue *last = merge_finish(c, &returns, walk(c, function->function.body));
    const AbstractValue *result = admit_result(c, call, &activation, last);

    c->activation = activation.caller;
    c->script = c->activation->script;
    c->env = outer;
    return result;
}

/* The base pass */

static bool is_same_call(const Checker *c, const Memory *memory, const Entering *call) {
    if (memory->generation != c->generation ||
        memory->was_under_definition != (c->definition_began != 0))
        return false;
    for (size_t i = 0; i < call->count; i++) {
        const AbstractValue *a = memory->arguments[i], *b = call->arguments[i];
        if (a != b && !(a && b && values_agree(a, b)))
            return false;
    }
    return true;
}

static const AbstractValue *walk_body_once(Checker *c, Entering *call) {
    Memory *memory = call->callee->calls;
    for (size_t i = 0; memory && i < CALLS_REMEMBERED; i++, memory = memory->earlier)
        if (is_same_call(c, memory, call))
            return memory->result;
    Memory walked = {.arguments = call->arguments,
                     .generation = c->generation,
                     .was_under_definition = c->definition_began != 0};
    walked.result = walk_body(c, call);
    /* What a generic function gives at its definition is in terms of its own parameters. */
    if (call->at || !call->callee->node->function.type_params) {
        walked.earlier = call->callee->calls;
        *(call->callee->calls = NEW(c, Memory)) = walked;
    }
    return walked.result;
}

static const Activation *running_call(const Checker *c, const Node *function) {
    const Activation *call = c->activation;
    while (call && call->function != function)
        call = call->caller;
    return call;
}

static const AbstractValue *call_in_base_pass(Checker *c, Entering *call) {
    const Node *function = call->callee->node;
    if (!running_call(c, function) && !is_pressed(c) &&
        c->activation->depth < MAX_CALLS_DEEP_IN_BASE)
        return walk_body_once(c, call);
    if (!function->function.result)
        return UNKNOWN;
    Contract contract = contract_of(call, ON_RESULT, call->at, function->name);
    return admit(c, &contract, function->function.result, UNKNOWN);
}

static void check_definition(Checker *c, Callee *callee) {
    const Node *params = callee->node->function.params;
    Entering call = {.callee = callee, .count = node_count(params)};
    call.arguments = NEW_ARRAY(c, const AbstractValue *, call.count);
    size_t i = 0;
    for (const Node *param = params; param; param = param->next)
        call.arguments[i++] = admit_argument(c, &call, param, UNKNOWN, param, NULL);
    Time outer = c->definition_began;
    c->definition_began = ++c->steps;
    walk_body_once(c, &call);
    c->definition_began = outer;
}

/* The deep pass */

/* A call may spend most of what is left, but not all. A recursion gets a small share, and only
 * while the checker can tell which way it goes. */
static const AbstractValue *call_in_deep_pass(Checker *c, Entering *call,
                                              const AbstractValue *function,
                                              const Request *request) {
    const Activation *running = running_call(c, call->callee->node);
    if (is_pressed(c) || c->activation->depth >= MAX_CALLS_DEEP ||
        (running && running->paths_waiting < c->flow.paths_waiting))
        return call_unseen(c, function, request);
    Time outer = c->deadline, left = outer - c->steps;
    c->deadline = c->steps + (running ? min_size(left, STEPS_OF_A_RECURSION) : left - left / 8);
    const AbstractValue *result = walk_body(c, call);
    c->deadline = outer;
    return result;
}

/* Calls */

static const Signature *signature_of_closure(const Node *params, size_t count) {
    Signature *signature = scratch(1, sizeof(Signature) + count * sizeof(Param));
    *signature = (Signature){.count = count, .positional = count};
    Param *next = signature->params;
    for (const Node *param = params; param; param = param->next)
        *next++ = (Param){.name = param->name->text, .optional = param->pair.value != NULL};
    return signature;
}

static void admit_arguments(Checker *c, Entering *call, const Request *request) {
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

const AbstractValue *call_closure(Checker *c, const AbstractValue *function,
                                  const Request *request) {
    Callee *callee = function->callee;
    const Node *params = callee->node->function.params;
    const Name *name = callee->node->name;
    Entering call = {.callee = callee, .count = node_count(params), .at = request->at};
    Mark mark = temporaries_mark();
    call.arguments = arrange(c, signature_of_closure(params, call.count), request,
                             name ? name->text : chars_of("this function"));
    temporaries_cut(mark);
    if (!call.arguments) {
        add_note(c, (Span){&callee->script->module->source, callee->node->at}, "it is declared at");
        return NEVER;
    }
    admit_arguments(c, &call, request);
    return c->is_deep ? call_in_deep_pass(c, &call, function, request)
                      : call_in_base_pass(c, &call);
}

const AbstractValue *closure_here(Checker *c, const Node *node) {
    for (Env *env = c->env; env && !c->is_deep; env = env->parent) {
        promise_declarations(c, env, c->script, env->unpromised);
        env->unpromised = NULL;
    }
    return abstract_function(
        c, (Callee){CALLEE_CLOSURE, .node = node, .script = c->script, .env = c->env});
}

static bool is_hoisted_here(const Slot *slot, const Node *node) {
    const AbstractValue *held = slot && slot->is_promised ? slot->cell.value : UNKNOWN;
    return held->kind == ABSTRACT_FUNCTION && held->callee->form == CALLEE_CLOSURE &&
           held->callee->node == node;
}

const AbstractValue *walk_function(Checker *c, const Node *node) {
    if (!node->name)
        return closure_here(c, node);
    const Slot *slot = own_slot(c->env, variable_symbol(c, c->script, node->name));
    const AbstractValue *closure =
        is_hoisted_here(slot, node) ? slot->cell.value : closure_here(c, node);
    declare_variable(c, node, closure);
    if (!c->is_deep)
        check_definition(c, closure->callee);
    return abstract_any(ABSTRACT_UNIT);
}

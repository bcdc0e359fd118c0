/* Functions and annotations in the abstract interpretation. A function is walked at each call, with
 * that call's arguments. */
#include "check/domain/diagnostic.h"
#include "check/domain/units.h"
#include "check/rules/rules.h"
#include "check/run/interpretation.h"
#include "check/run/memo.h"
#include "check/walk/closure.h"

enum { MAX_CALLS_DEEP = 400, STEPS_OF_A_RECURSION = 20000, STEPS_OF_A_BLIND_CALL = 400 };

/* Annotations are tested, but not believed: the value goes on as the run time converts it. */

/* A value that the type check has already refused becomes unknown, so that one mistake does not
 * give a second error further on. */
static const AbstractValue *admit_shape(Checker *c, const Contract *contract,
                                        const Node *annotation, const AbstractValue *value) {
    if (node_count(annotation->items) > MAX_RANK || rank_of(value) == UNRANKED)
        return value;
    if (contract->site == ON_RESULT)
        require_result_shape(c, contract, annotation, value);
    else if (!require_shape(c, contract, annotation, value) &&
             was_refused(c, contract_culprit(contract)))
        return UNKNOWN;
    return value;
}

const AbstractValue *admit_and_convert(Checker *c, const Contract *contract, const Node *annotation,
                                       const AbstractValue *value) {
    if (annotation->kind == NODE_SHAPE)
        value = admit_shape(c, contract, annotation, value);
    if (annotation->kind == NODE_SHAPE || names_units(c, contract, annotation))
        return admit_units(c, contract, annotation, value);
    const Declaration *record = record_type_named(c, contract, annotation);
    if (record && record->node->kind == NODE_TYPE && record->script == contract->script)
        require_fields(c, contract, record, value);
    return convert_abstract(c, contract->at, conversion_for(annotation, contract->site), value);
}

/* Declarations */

static bool is_hoisted_here(const EnvSlot *slot, const Node *node) {
    const AbstractValue *held = slot && slot->is_forward ? slot->cell.value : UNKNOWN;
    return held->kind == ABSTRACT_FUNCTION && held->callee->form == CALLEE_CLOSURE &&
           held->callee->node == node;
}

const AbstractValue *interpret_function(Checker *c, const Node *node) {
    if (!node->name)
        return closure_here(c, node);
    const EnvSlot *slot = own_slot(c->env, symbol_of(c, node->name));
    declare_variable(c, node,
                     is_hoisted_here(slot, node) ? slot->cell.value : closure_here(c, node));
    return abstract_any(ABSTRACT_UNIT);
}

/* Calls */

static const AbstractValue *interpret_body(Checker *c, Invocation *call) {
    Merge returns;
    RunFrame frame = {.paths_waiting = c->flow.paths_waiting, .returns = &returns};
    enter_function(c, &frame.activation, call);
    merge_begin(c, &returns);
    const AbstractValue *result = merge_finish(c, &returns, walk_function_body(c, call));
    const Node *annotation = call->callee->node->function.result;
    if (annotation) {
        Contract contract = result_contract(call);
        result = admit_and_convert(c, &contract, annotation, result);
    }
    leave_activation(c);
    return result;
}

/* Whether std is given something unknown, and nothing from which a shape could come. */
static bool is_blind(const Invocation *call) {
    bool has_unknown = false;
    for (size_t i = 0; i < call->count; i++) {
        const AbstractValue *argument = call->arguments[i];
        if (!argument)
            continue;
        if (has_outline(argument, OUTLINE_NONE) ||
            (argument->kind == ABSTRACT_STR && is_absent(argument->known)))
            has_unknown = true;
        else if (is_compound(argument) || argument->kind == ABSTRACT_UNKNOWN ||
                 known_axes(argument).rank > 0)
            return false;
    }
    return has_unknown && call->callee->script->module->source.is_std &&
           call->callee->env->kind == ENV_FILE;
}

static Time steps_of_call(const Checker *c, const Invocation *call, bool is_recursive) {
    Time left = c->deadline - c->steps;
    if (is_blind(call))
        return min_size(left, STEPS_OF_A_BLIND_CALL);
    return is_recursive ? min_size(left, STEPS_OF_A_RECURSION) : left - left / 8;
}

/* `join` of std/text builds its result in a Bytes, which is not followed. Paths, keys and the names
 * of options pass through it, so it is folded here. NULL for any other call. */
static const AbstractValue *joined_text(Checker *c, const Invocation *call) {
    const Callee *callee = call->callee;
    if (!name_is(callee->node->name, "join") || !callee->script->module->source.is_std ||
        strcmp(callee->script->module->source.name, "std/text") != 0 ||
        call->arguments[0]->kind != ABSTRACT_LIST || call->arguments[1]->known.kind != KIND_STR)
        return NULL;
    const Parts *parts = &contents_of(c, call->arguments[0])->parts;
    Text *text = text_new();
    for (Dim i = 0; parts->items && i < parts->length; i++) {
        if (parts->items[i]->known.kind != KIND_STR)
            return NULL;
        if (i > 0)
            text_append_chars(text, str_chars(call->arguments[1]->known.str));
        text_append_chars(text, str_chars(parts->items[i]->known.str));
    }
    return parts->items ? abstract_str(c, text_chars(text)) : NULL;
}

/* A call may spend most of the steps that are left, but not all. A recursion gets a small share,
 * and is followed only while its conditions are decided. */
static const AbstractValue *call_closure(Checker *c, const AbstractValue *function,
                                         const CallRequest *request) {
    Invocation call;
    if (!pass_arguments(c, &call, function->callee, request))
        return NEVER;
    const AbstractValue *result = joined_text(c, &call);
    if (!result)
        result = recall(c, &call);
    if (result)
        return result;
    const RunFrame *running = (const RunFrame *)running_call(c, function->callee->node);
    if (is_short_of_steps(c) || c->activation->depth >= MAX_CALLS_DEEP ||
        (running && running->paths_waiting < c->flow.paths_waiting))
        return call_unknown_code(c, function, request);
    Time outer = c->deadline;
    c->deadline = c->steps + steps_of_call(c, &call, running);
    result = walk_and_remember(c, &call, interpret_body);
    c->deadline = outer;
    if (!c->script->module->source.is_std)
        interpretation(c)->lost_in_std = 0;
    return result;
}

static const AbstractValue *call_constructor(Checker *c, const Callee *callee,
                                             const CallRequest *request) {
    const AbstractValue *payload = payload_of(c, callee, request);
    if (!payload)
        return NEVER;
    Conversion conversion = conversion_for(callee->member->pair.type, ON_PARAMETER);
    return abstract_case(c, symbol_in(c, callee->type->script, callee->member->name),
                         convert_abstract(c, request->at, conversion, payload));
}

const AbstractValue *interpret_call(Checker *c, const AbstractValue *function,
                                    const CallRequest *request) {
    Callee *callee = function->callee;
    switch (callee->form) {
    case CALLEE_CLOSURE:
        return call_closure(c, function, request);
    case CALLEE_BUILTIN:
        if (callee->builtin->traits & WRITES_FILES)
            interpretation(c)->may_have_written_files = true;
        return call_builtin(c, callee, request);
    case CALLEE_TRANSFORMED:
        return call_transformed(c, callee, request);
    case CALLEE_CONSTRUCTOR:
        return call_constructor(c, callee, request);
    case CALLEE_SIGNATURE:
        break;
    }
    return call_unknown_code(c, function, request);
}

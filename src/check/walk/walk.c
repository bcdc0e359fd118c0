/* Literals, statements, bindings and activations. */
#include "check/walk/walk.h"

#include <inttypes.h>

#include "check/domain/diagnostic.h"
#include "check/domain/env.h"
#include "check/domain/number.h"
#include "check/domain/sequence.h"
#include "check/domain/units.h"
#include "check/walk/contract.h"
#include "vm/literal.h"
#include "vm/print.h"

/* Literals */

const AbstractValue *walk_number(Checker *c, const Node *node) {
    const AbstractValue *number = abstract_of_value(c, number_literal(node, false));
    return c->has_units && node->number.value == 0 ? in_units(c, number, &ZERO_UNITS) : number;
}

const AbstractValue *walk_tensor(Checker *c, const Node *node) {
    TensorLiteral literal = tensor_literal(node);
    if (!literal.array)
        return runtime_error(c, literal.fault, "%s", literal.problem);
    spend(c, literal.array->count / 8);
    AbstractValue *tensor = abstract_copy(c, abstract_of_value(c, array_value(literal.array)));
    tensor->tensor.origin = place_in_own_code(c, node);
    return tensor;
}

const AbstractValue *walk_list(Checker *c, const Node *node) {
    size_t count = node_count(node->items), i = 0;
    const AbstractValue **items = NEW_ARRAY(c, const AbstractValue *, count);
    for (const Node *item = node->items; item; item = item->next)
        items[i++] = walk(c, item);
    return container_of(c, abstract_items(c, ABSTRACT_LIST, items, count));
}

/* Bindings */

static const AbstractValue *fit_to_parts(Checker *c, const Node *tuple,
                                         const AbstractValue *value) {
    Dim wanted = (Dim)node_count(tuple->items), length = length_of(c, value);
    if (!may_be_sequence(value))
        return runtime_error(c, tuple, "only a list or a tensor can be taken apart, and this is %s",
                             abstract_text(c, value));
    if (!is_open(length) && length != wanted)
        return runtime_error(c, tuple, "there are %" PRId64 " names, but %s has %" PRId64 " parts",
                             wanted, abstract_text(c, value), length);
    return value;
}

static void bind_target(Checker *c, const Node *target, const AbstractValue *value, BindFn *bind) {
    if (target->kind != NODE_TUPLE) {
        bind(c, target, value);
        return;
    }
    value = fit_to_parts(c, target, value);
    Dim position = 0;
    for (const Node *name = target->items; name; name = name->next, position++)
        if (!name_is(name->name, "_"))
            bind(c, name, item_of(c, value, position));
}

void declare_variable(Checker *c, const Node *name, const AbstractValue *value) {
    if (c->outside && rank_of(value) > 0)
        value = with_named_sizes(c, value, name);
    record_for_editor(c, name, value);
    c->analysis->declare(c, symbol_of(c, name->name), value);
}

void declare_names(Checker *c, const Node *target, const AbstractValue *value) {
    if (!c->flow.is_dead)
        bind_target(c, target, value, declare_variable);
}

const AbstractValue *walk_let(Checker *c, const Node *node) {
    const Node *target = node->assign.target;
    const AbstractValue *value = walk(c, node->assign.value);
    if (node->assign.type) {
        Contract contract = {.site = ON_LET,
                             .at = node,
                             .name = target->name,
                             .written = node->assign.value,
                             .script = c->script};
        value = c->analysis->admit(c, &contract, node->assign.type, value);
    }
    declare_names(c, target, value);
    return abstract_any(ABSTRACT_UNIT);
}

const AbstractValue *walk_name_assignment(Checker *c, const Node *node, BindFn *assign) {
    const Node *target = node->assign.target;
    const AbstractValue *old = node->op == TOKEN_ASSIGN ? NULL : c->analysis->walk(c, target);
    const AbstractValue *value = walk(c, node->assign.value);
    bind_target(c, target, old ? apply_operator(c, node, old, value) : value, assign);
    return abstract_any(ABSTRACT_UNIT);
}

/* Activations */

void enter_activation(Checker *c, Activation *activation, Env *env) {
    activation->caller = c->activation;
    activation->caller_env = c->env;
    activation->depth = c->activation ? c->activation->depth + 1 : 0;
    c->activation = activation;
    c->script = activation->script;
    c->env = env;
}

void leave_activation(Checker *c) {
    c->env = c->activation->caller_env;
    c->activation = c->activation->caller;
    c->script = c->activation ? c->activation->script : c->entry;
}

/* Any node */

const AbstractValue *walk(Checker *c, const Node *node) {
    if (c->flow.is_dead)
        return NEVER;
    spend(c, 1);
    Mark mark = temporaries_mark();
    const AbstractValue *value = c->analysis->walk(c, node);
    temporaries_cut(mark);
    if (value->kind == ABSTRACT_RECORD)
        record_for_editor(c, node, value);
    return c->flow.is_dead ? NEVER : value;
}

const AbstractValue *walk_or_unit(Checker *c, const Node *node) {
    return node ? walk(c, node) : abstract_any(ABSTRACT_UNIT);
}

void walk_dropped(Checker *c, const Node *statement) {
    const AbstractValue *value = walk(c, statement);
    if (!has_known_case(value) || !chars_are(value->parts.variant->text, "Err"))
        return;
    Value payload = value->parts.rest ? known_value(c, value->parts.rest) : ABSENT;
    runtime_error(c, value_origin(statement), DROPPED_ERR_FORMAT,
                  is_absent(payload) ? "Err" : scratch_text("Err(%s)", str_c(value_text(payload))));
}

const AbstractValue *walk_statements(Checker *c, const Node *node) {
    const Node *statement = node->items;
    for (; statement && statement->next; statement = statement->next)
        walk_dropped(c, statement);
    return walk_or_unit(c, statement);
}

const AbstractValue *walk_perhaps(Checker *c, const Node *node, const Node *cause,
                                  const AbstractValue *otherwise) {
    Merge after;
    merge_begin(c, &after);
    merge_branch(c, &after, cause, otherwise);
    return merge_finish(c, &after, walk(c, node));
}

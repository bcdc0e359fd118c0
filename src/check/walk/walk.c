/* The dispatch on a node's kind, with the literals, blocks and bindings. */
#include "check/walk/walk.h"

#include <inttypes.h>

#include "check/domain/diagnostic.h"
#include "check/domain/join.h"
#include "check/domain/names.h"
#include "check/domain/sequence.h"
#include "check/domain/share.h"
#include "check/types/contract.h"
#include "check/walk/call.h"
#include "vm/literal.h"

/* Literals */

static const AbstractValue *walk_number(Checker *c, const Node *node) {
    return abstract_of_value(c, number_literal(node, false));
}

static const AbstractValue *walk_tensor(Checker *c, const Node *node) {
    TensorLiteral literal = tensor_literal(node);
    if (!literal.array)
        return runtime_error(c, literal.fault, "%s", literal.problem);
    spend(c, literal.array->count / 8);
    AbstractValue *tensor = abstract_copy(c, abstract_of_value(c, array_value(literal.array)));
    tensor->tensor.origin = place_in_own_code(c, node);
    return tensor;
}

static const AbstractValue *walk_list(Checker *c, const Node *node) {
    size_t count = node_count(node->items), i = 0;
    const AbstractValue **items = NEW_ARRAY(c, const AbstractValue *, count);
    for (const Node *item = node->items; item; item = item->next)
        items[i++] = walk(c, item);
    return container_of(c, abstract_items(c, ABSTRACT_LIST, items, count));
}

/* Blocks and bindings */

static const AbstractValue *walk_block(Checker *c, const Node *node) {
    Env *outer = c->env;
    c->env = env_new(c, outer, ENV_BLOCK);
    c->env->unpromised = c->is_deep ? NULL : node->items;
    const AbstractValue *value = abstract_any(ABSTRACT_UNIT);
    for (const Node *statement = node->items; statement; statement = statement->next)
        value = walk(c, statement);
    c->env = outer;
    return as_stored(c, value);
}

typedef void BindFn(Checker *c, const Node *name, const AbstractValue *value);

static const AbstractValue *fit_to_parts(Checker *c, const Node *tuple,
                                         const AbstractValue *value) {
    Dim wanted = (Dim)node_count(tuple->items), length = length_of(c, value);
    if (c->is_deep && !may_be_sequence(value))
        return runtime_error(c, tuple, "only a list or a tensor can be taken apart, and this is %s",
                             abstract_text(c, value));
    if (length != OPEN && length != wanted)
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

static void declare_name(Checker *c, const Node *name, const AbstractValue *value) {
    if (!c->flow.is_dead)
        declare_variable(c, name, value);
}

void declare_names(Checker *c, const Node *target, const AbstractValue *value) {
    bind_target(c, target, value, declare_name);
}

static const AbstractValue *walk_let(Checker *c, const Node *node) {
    const Node *target = node->assign.target;
    const AbstractValue *value = walk(c, node->assign.value);
    if (node->assign.type) {
        Contract contract = contract_here(c, ON_LET, node, target->name);
        contract.written = node->assign.value;
        value = admit(c, &contract, node->assign.type, value);
    }
    declare_names(c, target, value);
    return abstract_any(ABSTRACT_UNIT);
}

static const AbstractValue *walk_assignment(Checker *c, const Node *node) {
    const Node *target = node->assign.target;
    if (target->kind == NODE_FIELD)
        return walk_field_assignment(c, node);
    if (target->kind == NODE_INDEX)
        return walk_index_assignment(c, node);
    const AbstractValue *old = node->op == TOKEN_ASSIGN ? NULL : read_variable(c, target);
    const AbstractValue *value = walk(c, node->assign.value);
    bind_target(c, target, old ? apply_operator(c, node, old, value) : value, assign_variable);
    return abstract_any(ABSTRACT_UNIT);
}

static const AbstractValue *walk_bool(UNUSED Checker *c, const Node *node) {
    return abstract_bool(node->op == TOKEN_TRUE);
}

static const AbstractValue *walk_string(Checker *c, const Node *node) {
    return abstract_str(c, node->string);
}

/* The walkers that give unit without more ado are left out. */
static WalkFn *const walkers[] = {
    [NODE_NUMBER] = walk_number,
    [NODE_STRING] = walk_string,
    [NODE_BOOL] = walk_bool,
    [NODE_NAME] = read_variable,
    [NODE_LIST] = walk_list,
    [NODE_TENSOR] = walk_tensor,
    [NODE_RECORD] = walk_record,
    [NODE_UNARY] = walk_unary,
    [NODE_BINARY] = walk_binary,
    [NODE_FIELD] = walk_field,
    [NODE_CALL] = walk_call,
    [NODE_INDEX] = walk_index,
    [NODE_TRY] = walk_try,
    [NODE_BLOCK] = walk_block,
    [NODE_IF] = walk_if,
    [NODE_MATCH] = walk_match,
    [NODE_FUNCTION] = walk_function,
    [NODE_LET] = walk_let,
    [NODE_ASSIGN] = walk_assignment,
    [NODE_WHILE] = walk_while,
    [NODE_FOR] = walk_for,
    [NODE_RETURN] = walk_return,
    [NODE_BREAK] = walk_loop_jump,
    [NODE_CONTINUE] = walk_loop_jump,
    [NODE_IMPORT] = walk_import,
    [NODE_STRUCT] = walk_struct,
    [NODE_ENUM] = walk_enum,
    [NODE_BASE_UNIT] = NULL,
};

const AbstractValue *walk(Checker *c, const Node *node) {
    if (c->flow.is_dead)
        return NEVER;
    spend(c, 1);
    Mark mark = temporaries_mark();
    const AbstractValue *value =
        walkers[node->kind] ? walkers[node->kind](c, node) : abstract_any(ABSTRACT_UNIT);
    temporaries_cut(mark);
    if (value->kind == ABSTRACT_RECORD)
        remember(c, node, value);
    return c->flow.is_dead ? NEVER : value;
}

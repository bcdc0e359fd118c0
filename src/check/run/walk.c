/* The abstract interpretation's table, and its dispatch on nodes. */
#include "check/domain/diagnostic.h"
#include "check/domain/keyed.h"
#include "check/run/interpretation.h"
#include "check/walk/bracket.h"
#include "check/walk/record.h"

static const AbstractValue *interpret_block(Checker *c, const Node *node) {
    Env *outer = c->env;
    c->env = env_new(c, outer, ENV_BLOCK);
    const AbstractValue *value = walk_statements(c, node);
    c->env = outer;
    return value;
}

/* Counts the unknown subscripts, which make unroll() take a loop's last turn. */
static AbstractBracket interpret_bracket(Checker *c, const Node *node) {
    AbstractBracket bracket = walk_bracket(c, node);
    for (size_t i = FIRST_SUBSCRIPT; i < operand_count(&bracket); i++)
        if (is_unknown_scalar(bracket.operands[i]) && !c->script->module->source.is_std)
            c->turn_dependence++;
    return bracket;
}

static const AbstractValue *interpret_index(Checker *c, const Node *node) {
    AbstractBracket bracket = interpret_bracket(c, node);
    return read_bracket(c, &bracket);
}

static const AbstractValue *interpret_store(Checker *c, const Node *node) {
    if (node->assign.target->kind == NODE_FIELD)
        return walk_field_assignment(c, node, write_field);
    if (node->assign.target->kind == NODE_INDEX)
        return walk_index_assignment(c, node, interpret_bracket);
    return walk_name_assignment(c, node, assign_variable);
}

static const AbstractValue *interpret_node(Checker *c, const Node *node) {
    switch (node->kind) {
    case NODE_NUMBER:
        return walk_number(c, node);
    case NODE_STRING:
        return abstract_str(c, node->string);
    case NODE_BOOL:
        return abstract_bool(node->op == TOKEN_TRUE);
    case NODE_NAME:
        return interpret_name(c, node);
    case NODE_LIST:
        return walk_list(c, node);
    case NODE_TENSOR:
        return walk_tensor(c, node);
    case NODE_RECORD:
        return interpret_record(c, node);
    case NODE_UNARY:
        return walk_unary(c, node);
    case NODE_BINARY:
        return short_circuit_of(node) == MAYBE ? walk_binary(c, node) : interpret_logical(c, node);
    case NODE_FIELD:
        return walk_field(c, node);
    case NODE_CALL:
        return walk_call(c, node);
    case NODE_INDEX:
        return interpret_index(c, node);
    case NODE_TRY:
        return interpret_try(c, node);
    case NODE_BLOCK:
        return interpret_block(c, node);
    case NODE_IF:
        return interpret_if(c, node);
    case NODE_MATCH:
        return interpret_match(c, node);
    case NODE_FUNCTION:
        return interpret_function(c, node);
    case NODE_LET:
        return walk_let(c, node);
    case NODE_ASSIGN:
        return interpret_store(c, node);
    case NODE_WHILE:
        return interpret_while(c, node);
    case NODE_FOR:
        return interpret_for(c, node);
    case NODE_RETURN:
        return interpret_return(c, node);
    case NODE_BREAK:
    case NODE_CONTINUE:
        return interpret_loop_jump(c, node);
    case NODE_IMPORT:
        return interpret_import(c, node);
    case NODE_STRUCT:
        return interpret_struct(c, node);
    case NODE_ENUM:
        return interpret_enum(c, node);
    case NODE_UNIT:
    case NODE_TYPE:
    case NODE_BASE_UNIT:
        break;
        PART_NODES(AS_CASE)
        ANNOTATION_NODES(AS_CASE)
        assert(!"a part is walked by the node that holds it");
    }
    return abstract_any(ABSTRACT_UNIT);
}

/* The table */

/* In std, a condition that the checker cannot decide is taken to guard the operation
 * properly. */
static bool is_worth_a_warning(const Checker *c) {
    if (!c->script->module->source.is_std)
        return true;
    for (const Merge *merge = undecided_merge(c->flow.merge); merge;
         merge = undecided_merge(merge->outer))
        if (merge->cause.source && merge->cause.source->is_std)
            return false;
    return true;
}

/* The run tests shapes, but notices no other broken contract, so that is never more than a warning
 * here. */
static Severity severity_of(const Checker *c, Problem problem) {
    if (problem == BROKEN_CONTRACT || (problem == BROKEN_SHAPE && c->flow.paths_waiting))
        return SEVERITY_WARNING;
    if (!c->flow.paths_waiting)
        return SEVERITY_ERROR;
    return is_worth_a_warning(c) ? SEVERITY_WARNING : SEVERITY_NONE;
}

static void bind_here(Checker *c, Symbol *name, const AbstractValue *value) {
    bind_in(c, c->env, name, value);
}

static const AbstractValue *value_of_field(Checker *c, const AbstractValue *record,
                                           const Symbol *name) {
    return field_in(&contents_of(c, record)->parts, name);
}

/* The qualifier is not resolved, so a name that several enums declare may be that of any. */
static const AbstractValue *latest_variant(Checker *c, const Symbol *name) {
    const AbstractValue *latest = lookup_get(&interpretation(c)->latest_variants, name);
    return latest && name->has_rival_owner ? UNKNOWN : latest;
}

/* The payload of a Res may also be an Err's, so it is not known. */
static const AbstractValue *optional_case(Checker *c, OptionalType type, Truth has_payload,
                                          const AbstractValue *payload) {
    if (type == RES_TYPE)
        return abstract_any(ABSTRACT_CASE);
    if (has_payload == NO)
        return abstract_case(c, symbol_for(c, chars_of("None")), NULL);
    return abstract_case(c, has_payload == YES ? symbol_for(c, chars_of("Some")) : NULL, payload);
}

static void end_path(Checker *c) {
    c->flow.is_dead = true;
}

const Analysis INTERPRETATION = {
    .walk = interpret_node,
    .severity = severity_of,
    .lookup = value_of_name,
    .declare = bind_here,
    .field = value_of_field,
    .variant = latest_variant,
    .optional = optional_case,
    .admit = admit_and_convert,
    .join = join_compounds,
    .call = interpret_call,
    .call_unseen = call_unknown_code,
    .repeat = unroll,
    .end_path = end_path,
    .heap = &CELL_HEAP,
};

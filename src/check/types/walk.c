/* The type check's table, its dispatch on nodes, and its walk over the checked file. */
#include "check/types/type_check.h"
#include "check/types/types.h"
#include "check/walk/bracket.h"
#include "check/walk/loop.h"
#include "check/walk/record.h"

static const AbstractValue *check_block(Checker *c, const Node *node) {
    Env *outer = c->env;
    c->env = env_new(c, outer, ENV_BLOCK);
    c->env->undeclared = node->items;
    const AbstractValue *value = walk_statements(c, node);
    c->env = outer;
    return as_stored(c, value);
}

static const AbstractValue *check_index(Checker *c, const Node *node) {
    AbstractBracket bracket = walk_bracket(c, node);
    return read_bracket(c, &bracket);
}

static const AbstractValue *check_store(Checker *c, const Node *node) {
    if (node->assign.target->kind == NODE_FIELD)
        return walk_field_assignment(c, node, check_field_write);
    if (node->assign.target->kind == NODE_INDEX)
        return walk_index_assignment(c, node, walk_bracket);
    return walk_name_assignment(c, node, check_assignment);
}

static const AbstractValue *check_enum(Checker *c, const Node *node) {
    const Declaration *type = lookup_get(&c->declarations, node);
    for (const Node *member = node->declaration.members; member; member = member->next) {
        Symbol *variant = symbol_of(c, member->name);
        Callee constructor = {.form = CALLEE_CONSTRUCTOR, .type = type, .member = member};
        const AbstractValue *value =
            member->pair.type ? abstract_function(c, constructor) : abstract_nominal(c, type, NULL);
        declare_type_of(c, variant, variant->is_ambiguous ? UNKNOWN : value);
    }
    return abstract_any(ABSTRACT_UNIT);
}

static const AbstractValue *check_node(Checker *c, const Node *node) {
    switch (node->kind) {
    case NODE_NUMBER:
        return walk_number(c, node);
    case NODE_STRING:
        return abstract_str(c, node->string);
    case NODE_BOOL:
        return abstract_bool(node->op == TOKEN_TRUE);
    case NODE_NAME:
        return check_name(c, node);
    case NODE_LIST:
        return walk_list(c, node);
    case NODE_TENSOR:
        return walk_tensor(c, node);
    case NODE_RECORD:
        return check_record(c, node);
    case NODE_UNARY:
        return walk_unary(c, node);
    case NODE_BINARY:
        return short_circuit_of(node) == MAYBE ? walk_binary(c, node) : check_logical(c, node);
    case NODE_FIELD:
        return walk_field(c, node);
    case NODE_CALL:
        return walk_call(c, node);
    case NODE_INDEX:
        return check_index(c, node);
    case NODE_TRY:
        return check_try(c, node);
    case NODE_BLOCK:
        return check_block(c, node);
    case NODE_IF:
        return check_if(c, node);
    case NODE_MATCH:
        return check_match(c, node);
    case NODE_FUNCTION:
        return check_function(c, node);
    case NODE_LET:
        return walk_let(c, node);
    case NODE_ASSIGN:
        return check_store(c, node);
    case NODE_WHILE:
        return check_while(c, node);
    case NODE_FOR:
        return check_for(c, node);
    case NODE_RETURN:
        return check_return(c, node);
    case NODE_BREAK:
    case NODE_CONTINUE:
        return check_loop_jump(c, node);
    case NODE_IMPORT:
        return check_import(c, node);
    case NODE_ENUM:
        return check_enum(c, node);
    case NODE_UNIT:
    case NODE_STRUCT:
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

/* A function that a builtin calls is walked for its result and for the operations that fail. Its
 * contracts bind at its definition, if it has a name, and at the calls that the file makes. */
static Severity severity_of(const Checker *c, Problem problem) {
    bool is_excused =
        problem == FAILING_OPERATION ? is_behind_guard(c) : type_frame(c)->is_called_back;
    return is_excused ? SEVERITY_NONE : SEVERITY_ERROR;
}

/* The qualifier is not resolved, so it may name any enum. */
static const AbstractValue *unknown_variant(UNUSED Checker *c, const Symbol *name) {
    return name->owner ? UNKNOWN : NULL;
}

/* No call can change a type, so an unseen one has no effect here. */
static const AbstractValue *unknown_result(UNUSED Checker *c, UNUSED const AbstractValue *function,
                                           UNUSED const CallRequest *request) {
    return UNKNOWN;
}

static void repeat_any_number(Checker *c, const Node *cause, Dim count, TurnFn *turn, void *loop) {
    if (count != 0)
        repeat_to_fixed_point(c, cause, turn, loop);
}

/* The contracts hold in the code that follows, too. */
static void carry_on(UNUSED Checker *c) {}

static const Analysis TYPE_CHECK = {
    .walk = check_node,
    .severity = severity_of,
    .lookup = type_of_name,
    .declare = declare_type_of,
    .field = type_of_field,
    .variant = unknown_variant,
    .optional = optional_type,
    .admit = admit_by_type,
    .join = join_types,
    .call = check_call,
    .call_unseen = unknown_result,
    .repeat = repeat_any_number,
    .end_path = carry_on,
    .heap = &TYPE_HEAP,
};

/* The top level */

/* Each statement gets steps in proportion to its length, and some to spare. Each step may take
 * memory, so a very long file gets fewer to spare in all. */
static void allot_steps(Checker *c, const Node *statement) {
    enum { STEPS_OF_A_STATEMENT = 50000, STEPS_OF_A_FILE = 4000000, STEPS_PER_BYTE = 4 };
    Time length = statement->extent.end - statement->extent.begin;
    Time in_all = STEPS_OF_A_FILE + STEPS_PER_BYTE * c->module->source.text.length;
    c->deadline = min_size(c->steps + STEPS_OF_A_STATEMENT + STEPS_PER_BYTE * length,
                           min_size(in_all, c->limit / 2));
}

static void hoist_enums(Checker *c, Script *script, Env *env) {
    c->script = script;
    c->env = env;
    for (const Node *node = script->module->tree.statements; node; node = node->next)
        if (node->kind == NODE_ENUM)
            check_enum(c, node);
}

void check_types(void *checker) {
    Checker *c = checker;
    c->state = NEW(c, TypeCheck);
    c->analysis = &TYPE_CHECK;
    Env *prelude = env_new(c, NULL, ENV_FILE);
    hoist_enums(c, c->prelude, prelude);

    TypeFrame frame = {.activation.script = c->entry};
    c->global = env_new(c, prelude, ENV_FILE);
    enter_activation(c, &frame.activation, c->global);
    begin_global_scope(c);
    hoist_enums(c, c->entry, c->global);
    const AbstractValue *value = abstract_any(ABSTRACT_UNIT);
    bool awaits_entry = c->entry_start > 0;
    for (const Node *node = c->module->tree.statements; node; node = node->next) {
        if (awaits_entry && node->extent.begin >= c->entry_start) {
            begin_entry_types(c);
            awaits_entry = false;
        }
        allot_steps(c, node);
        value = walk(c, node);
    }
    c->result = value;
    leave_activation(c);
}

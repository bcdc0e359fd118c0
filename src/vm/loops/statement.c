/* statement.c: the dispatch on a node's kind; blocks, conditions, bindings and assignments. */
#include "vm/loops/translator.h"

/* The limits on the size of one pass. */
enum { MOST_STEPS = 4000, MOST_HOISTED = 400, SPARE_USAGES = 3 * MOST_NESTING };

enum { MOST_PARTS = 8 }; /* of a tuple */

/* Blocks */

Term term_drop(Translator *t, const Node *node, Term value) {
    if (is_of_kind(value, KIND_CASE))
        return hand_over(t, node, "a case that is dropped");
    return t->routine->is_reachable ? UNIT_TERM : NEVER;
}

Term translate_part(Translator *t, const Node *node, bool is_resumable, bool is_wanted) {
    if (!is_resumable || !t->routine->is_reachable)
        return translate_for(t, node, is_wanted);
    Module *module = t->activation->module;
    t->path[t->depth++] =
        (Waypoint){.node = node, .code = noted_code(&module->notes, &module->arena, node)};
    restart_here(t, t->depth == 1);
    Term unit = translate_for(t, node, false);
    t->depth--;
    return unit;
}

Term translate_statements(Translator *t, const Node *block, bool is_resumable, bool is_wanted) {
    Term value = UNIT_TERM;
    for (const Node *node = block->items; node && t->routine->is_reachable; node = node->next)
        value = translate_part(t, node, is_resumable, is_wanted && !node->next);
    return value;
}

static Term translate_block(Translator *t, const Node *node, bool is_wanted) {
    if (node->has_import)
        return hand_over(t, node, "an import");
    size_t outer = t->variable_count;
    Term value = translate_statements(t, node, stands_alone(t, node), is_wanted);
    t->variable_count = outer;
    return value;
}

/* Conditions */

static bool is_and(const Node *node) {
    return node->kind == NODE_BINARY && (node->op == TOKEN_AND || node->op == TOKEN_AMPERSANDS);
}

static bool is_or(const Node *node) {
    return node->kind == NODE_BINARY && (node->op == TOKEN_OR || node->op == TOKEN_BARS);
}

static OperatorUse use_of(const Translator *t, const Node *node) {
    return operator_use(node, &t->activation->module->tree);
}

static void branch_on_truth(Translator *t, const Node *node, Term term, bool outcome, Label label) {
    Routine *routine = t->routine;
    TermTag tag = term.type.tag;
    if (is_of_kind(term, KIND_LIST) || is_of_kind(term, KIND_STR))
        branch_on_truth(t, node, term_length(t, node, term), outcome, label);
    else if (tag == TERM_BOOL || tag == TERM_WHOLE || tag == TERM_I64)
        routine_branch(routine, IF_NOT_EQUAL, outcome, term.value, constant(t, 0), label);
    else if (is_numeric(term))
        routine_branch(routine, IF_NOT_EQUAL, outcome, to_real(t, term), real_constant(t, 0),
                       label);
    else
        hand_over(t, node, "a condition that is no scalar");
}

static void translate_both(Translator *t, const Node *node, bool outcome, Label label) {
    bool decisive = is_or(node);
    Label skip = routine_label(t->routine);
    translate_condition(t, node->binary.left, decisive, decisive == outcome ? label : skip);
    translate_condition(t, node->binary.right, outcome, label);
    routine_bind(t->routine, skip);
}

static bool is_too_large(const Translator *t) {
    return t->nesting >= MOST_NESTING || t->all->usage_count + SPARE_USAGES > MOST_USAGES ||
           t->routine->body.count + t->snapshot_words / 4 > MOST_STEPS ||
           t->routine->prologue.count > MOST_HOISTED;
}

static bool can_translate(Translator *t, const Node *node) {
    if (is_too_large(t))
        hand_over(t, node, "too much code");
    t->nodes += t->routine->is_reachable;
    return t->routine->is_reachable;
}

void translate_condition(Translator *t, const Node *node, bool outcome, Label label) {
    if (!can_translate(t, node))
        return;
    t->nesting++;
    if (node->kind == NODE_BOOL) {
        if ((node->op == TOKEN_TRUE) == outcome)
            routine_jump(t->routine, label);
    } else if (node->kind == NODE_UNARY && node->op != TOKEN_MINUS) {
        translate_condition(t, node->operand, !outcome, label);
    } else if (is_and(node) || is_or(node)) {
        translate_both(t, node, outcome, label);
    } else if (node->kind == NODE_BINARY &&
               operator_family(use_of(t, node).op) == OPERATORS_COMPARISON) {
        Term a = translate(t, node->binary.left), b = translate(t, node->binary.right);
        branch_on_comparison(t, node, use_of(t, node), a, b, outcome, label);
    } else {
        branch_on_truth(t, node, translate(t, node), outcome, label);
    }
    t->nesting--;
}

static Term translate_if(Translator *t, const Node *node, bool is_wanted) {
    bool is_resumable = stands_alone(t, node);
    const Node *body = node->branch.body, *otherwise = node->branch.otherwise;
    TermMerge merge = term_merge_begin(t, node, is_wanted);
    Label is_false = routine_label(t->routine);
    translate_condition(t, node->branch.condition, false, is_false);
    term_merge_add(t, node, &merge, translate_part(t, body, is_resumable, is_wanted));
    routine_bind(t->routine, is_false);
    term_merge_add(t, node, &merge,
                   otherwise ? translate_part(t, otherwise, is_resumable, is_wanted) : UNIT_TERM);
    return term_merge_end(t, &merge);
}

/* Operators */

/* `and` and `or` give one of their operands. */
static Term translate_logical(Translator *t, const Node *node) {
    TermMerge merge = term_merge_begin(t, node, true);
    Label goes_on = routine_label(t->routine);
    Term left = translate(t, node->binary.left);
    if (is_of_kind(left, KIND_LIST))
        hand_over(t, node, "a list as a value of `and` or `or`");
    branch_on_truth(t, node, left, is_and(node), goes_on);
    term_merge_add(t, node, &merge, left);
    routine_bind(t->routine, goes_on);
    term_merge_add(t, node, &merge, translate(t, node->binary.right));
    return term_merge_end(t, &merge);
}

static Term translate_binary(Translator *t, const Node *node) {
    if (is_and(node) || is_or(node))
        return translate_logical(t, node);
    Term a = translate(t, node->binary.left), b = translate(t, node->binary.right);
    return translate_operation(t, node, use_of(t, node), a, b);
}

static Term translate_unary(Translator *t, const Node *node) {
    if (is_negated_number(node))
        return constant_term(t, number_literal(node->operand, true));
    if (node->op == TOKEN_MINUS)
        return translate_negation(t, node, translate(t, node->operand));
    Label is_true = routine_label(t->routine);
    translate_condition(t, node->operand, true, is_true);
    return bool_unless(t, is_true);
}

/* Bindings and assignments */

bool is_tested(Translator *t, const Node *annotation) {
    Module *module = t->activation->module;
    return annotation && noted_code(&module->notes, &module->arena, annotation);
}

static void bind_name(Translator *t, const Node *statement, const Node *name, Term value) {
    if (statement->kind == NODE_ASSIGN)
        assign_name(t, statement, name, value);
    else
        declare_name(t, name, value);
}

static void bind_parts(Translator *t, const Node *statement, const Node *tuple, const Term *parts) {
    for (const Node *name = tuple->items; name; name = name->next, parts++)
        if (!name_is(name->name, "_"))
            bind_name(t, statement, name, *parts);
}

void bind_target(Translator *t, const Node *statement, const Node *target, Term value) {
    if (target->kind != NODE_TUPLE) {
        bind_name(t, statement, target, value);
        return;
    }
    size_t count = node_count(target->items), i = 0;
    if (count > MOST_PARTS || !(is_of_kind(value, KIND_LIST) || is_of_kind(value, KIND_TENSOR))) {
        hand_over(t, target, "something taken apart that is no short list");
        return;
    }
    Term parts[MOST_PARTS];
    require(t, target, IF_EQUAL, term_length(t, target, value).value, constant(t, (int64_t)count));
    for (const Node *name = target->items; name; name = name->next, i++)
        parts[i] = item_at(t, name, value, constant(t, (int64_t)i), (int64_t)i);
    bind_parts(t, statement, target, parts);
}

/* In `(a, b) = [b, a + b]` no list need be made. A tensor's numbers might be converted. */
static bool bind_literal(Translator *t, const Node *node) {
    const Node *target = node->assign.target, *list = node->assign.value;
    if (target->kind != NODE_TUPLE || (list->kind != NODE_LIST && list->kind != NODE_TENSOR))
        return false;
    size_t count = node_count(target->items), i = 0;
    if (count > MOST_PARTS || count != node_count(list->items))
        return false;
    Term parts[MOST_PARTS];
    for (const Node *item = list->items; item; item = item->next, i++) {
        parts[i] = translate(t, item);
        TermTag tag = parts[i].type.tag;
        if ((tag == TERM_I64 || tag == TERM_FOLLOWED) && list->kind == NODE_TENSOR)
            hand_over(t, list, "a new tensor");
    }
    bind_parts(t, node, target, parts);
    return true;
}

static Term translate_binding(Translator *t, const Node *node) {
    const Node *target = node->assign.target;
    if (target->kind == NODE_INDEX || target->kind == NODE_FIELD)
        return translate_store(t, node);
    if (bind_literal(t, node))
        return UNIT_TERM;
    if (is_tested(t, node->assign.type))
        return hand_over(t, node, "a shape that is tested");
    bool is_update = node->kind == NODE_ASSIGN && node->op != TOKEN_ASSIGN;
    Term old = is_update ? translate(t, target) : NEVER, value = translate(t, node->assign.value);
    if (is_update)
        value = translate_operation(t, node, use_of(t, node), old, value);
    else if (node->kind == NODE_LET && target->kind != NODE_TUPLE)
        value = translate_conversion(t, node, conversion_for(node->assign.type, ON_LET), value);
    bind_target(t, node, target, value);
    return UNIT_TERM;
}

/* Dispatch */

static Term translate_by_kind(Translator *t, const Node *node, bool is_wanted) {
    switch (node->kind) {
    case NODE_NUMBER:
        return constant_term(t, number_literal(node, false));
    case NODE_STRING:
        return constant_term(
            t, str_value(machine_intern(t->activation->module->machine, node->string)));
    case NODE_BOOL:
        return constant_term(t, bool_value(node->op == TOKEN_TRUE));
    case NODE_UNIT:
        return UNIT_TERM;
    case NODE_NAME:
        return read_name(t, node);
    case NODE_UNARY:
        return translate_unary(t, node);
    case NODE_BINARY:
        return translate_binary(t, node);
    case NODE_FIELD:
        return translate_field(t, node);
    case NODE_CALL:
        return translate_call(t, node, is_wanted);
    case NODE_INDEX:
        return translate_index(t, node);
    case NODE_BLOCK:
        return translate_block(t, node, is_wanted);
    case NODE_IF:
        return translate_if(t, node, is_wanted);
    case NODE_LET:
    case NODE_ASSIGN:
        return translate_binding(t, node);
    case NODE_WHILE:
    case NODE_FOR:
        return translate_loop(t, node);
    case NODE_RETURN:
    case NODE_BREAK:
    case NODE_CONTINUE:
        return translate_jump(t, node);
    case NODE_LIST:
    case NODE_TENSOR:
    case NODE_RECORD:
    case NODE_FUNCTION:
        return hand_over(t, node, "a new list, tensor, record or function");
    case NODE_MATCH:
        return translate_match(t, node, is_wanted);
    case NODE_TRY:
        return hand_over(t, node, "`?`");
    case NODE_IMPORT:
    case NODE_STRUCT:
    case NODE_ENUM:
    case NODE_TYPE:
    case NODE_BASE_UNIT:
        return hand_over(t, node, "a declaration");
        PART_NODES(AS_CASE)
        ANNOTATION_NODES(AS_CASE)
        break;
    }
    return hand_over(t, node, "a slice or a named argument");
}

Term translate_for(Translator *t, const Node *node, bool is_wanted) {
    if (!can_translate(t, node))
        return NEVER;
    t->nesting++;
    Term value = translate_by_kind(t, node, is_wanted);
    t->nesting--;
    if (!t->routine->is_reachable)
        return NEVER;
    return is_wanted ? value : term_drop(t, node, value);
}

Term translate(Translator *t, const Node *node) {
    return translate_for(t, node, true);
}

/* Branches, loops and jumps in the type check, which takes every way and carries on past a jump.
 *
 * Taking every way must not refuse a program that tests a value before it uses the value. So two
 * kinds of condition count as guards, behind which a failing operation is not reported:
 *
 *     one that the types decide against the branch, such as `mask != unit` where mask is unit;
 *     any in a function that is walked for a call, since it may exclude that call's arguments.
 *
 * What fails whatever the arguments are is still found, at the function's definition. */
#include "check/domain/diagnostic.h"
#include "check/domain/join.h"
#include "check/types/type_check.h"
#include "check/types/types.h"
#include "check/walk/loop.h"

/* Guards */

/* Goes behind a condition, of which `is_met` is known. Returns what to pass to leave_condition().
 * A literal `false` tests no value, so it is no guard. */
static bool enter_condition(Checker *c, const Node *condition, Truth is_met) {
    TypeFrame *frame = type_frame(c);
    bool was_guarded = frame->is_guarded;
    frame->is_guarded |= frame->is_in_call || (is_met == NO && condition->kind != NODE_BOOL);
    return was_guarded;
}

static void leave_condition(Checker *c, bool was_guarded) {
    type_frame(c)->is_guarded = was_guarded;
}

/* The condition of an early exit guards all that follows the exit. */
static void pass_jump(Checker *c) {
    type_frame(c)->has_passed_jump |= type_frame(c)->is_in_call;
}

/* Branches */

static const AbstractValue *check_branch(Checker *c, const Node *branch, const Node *condition,
                                         Truth is_taken) {
    bool was_guarded = enter_condition(c, condition, is_taken);
    const AbstractValue *value = walk_perhaps(c, branch, condition, NEVER);
    leave_condition(c, was_guarded);
    return value;
}

const AbstractValue *check_if(Checker *c, const Node *node) {
    const Node *condition = node->branch.condition;
    Truth truth = truth_of_condition(c, condition, walk(c, condition));
    const AbstractValue *first = check_branch(c, node->branch.body, condition, truth);
    if (!node->branch.otherwise)
        return join(c, first, abstract_any(ABSTRACT_UNIT));
    const AbstractValue *second =
        check_branch(c, node->branch.otherwise, condition, negation(truth));
    return first->kind == ABSTRACT_TENSOR && second->kind == ABSTRACT_TENSOR
               ? join(c, first, second)
               : UNKNOWN;
}

/* The result is an operand, of any type. It is kept only where it decides a condition. */
const AbstractValue *check_logical(Checker *c, const Node *node) {
    const AbstractValue *value = walk(c, node->binary.left);
    if (rank_of(value) > 0)
        return walk_elementwise_logic(c, node, value);
    Truth left = truth_of(c, value);
    Truth goes_on = short_circuit_of(node) == YES ? negation(left) : left;
    const AbstractValue *right = check_branch(c, node->binary.right, node->binary.left, goes_on);
    Truth result = goes_on == YES ? truth_of(c, right) : left;
    bool are_bools = value->kind == ABSTRACT_BOOL && right->kind == ABSTRACT_BOOL;
    return are_bools && result != MAYBE ? abstract_of_truth(result) : UNKNOWN;
}

static void declare_pattern(Checker *c, const Node *pattern, const AbstractValue *subject) {
    spend(c, 1);
    if (pattern->kind == NODE_CASE && pattern->pattern.payload)
        declare_pattern(c, pattern->pattern.payload,
                        payload_type(c, symbol_of(c, pattern->name), subject));
    else if (pattern->kind == NODE_NAME && !name_is(pattern->name, "_"))
        declare_variable(c, pattern, subject);
}

const AbstractValue *check_match(Checker *c, const Node *node) {
    const AbstractValue *subject = walk(c, node->postfix.subject);
    Env *outer = c->env;
    for (const Node *arm = node->postfix.items; arm; arm = arm->next) {
        c->env = env_new(c, outer, ENV_BLOCK);
        declare_pattern(c, arm->arm.pattern, subject);
        const Node *guard = arm->arm.guard;
        Truth truth = guard ? truth_of(c, check_branch(c, guard, arm, MAYBE)) : MAYBE;
        check_branch(c, arm->arm.body, guard ? guard : arm, truth);
    }
    c->env = outer;
    check_coverage(c, node);
    return UNKNOWN;
}

/* Loops */

/* Past the deadline no variable that is assigned to is known, so one turn is enough. */
static void take_turns(Checker *c, TurnFn *turn, LoopWalk *loop) {
    if (is_past_deadline(c))
        turn(c, loop, OPEN);
    else
        repeat_to_fixed_point(c, loop->node, turn, loop);
}

static bool is_endless(const Node *loop) {
    return loop->branch.condition->kind == NODE_BOOL && loop->branch.condition->op == TOKEN_TRUE;
}

static void take_while_turn(Checker *c, void *data, UNUSED Dim index) {
    LoopWalk *loop = data;
    const Node *condition = loop->node->branch.condition;
    Truth truth = truth_of_condition(c, condition, walk(c, condition));
    if (!is_endless(loop->node))
        merge_branch(c, &loop->exit, loop->node, NEVER);
    bool was_guarded = enter_condition(c, condition, truth);
    walk_loop_body(c, loop, loop->node->branch.body);
    leave_condition(c, was_guarded);
}

const AbstractValue *check_while(Checker *c, const Node *node) {
    LoopWalk loop = {.node = node};
    merge_begin(c, &loop.exit);
    take_turns(c, take_while_turn, &loop);
    bool has_exit = loop.exit.arrivals > 0;
    merge_finish(c, &loop.exit, NEVER);
    return has_exit ? abstract_any(ABSTRACT_UNIT) : NEVER;
}

const AbstractValue *check_for(Checker *c, const Node *node) {
    LoopWalk loop;
    begin_for(c, &loop, node);
    take_turns(c, take_for_turn, &loop);
    merge_finish(c, &loop.exit, NEVER);
    return abstract_any(ABSTRACT_UNIT);
}

/* Jumps */

const AbstractValue *check_loop_jump(Checker *c, const Node *node) {
    Merge *target = jump_target(c, node);
    if (!target)
        return NEVER;
    merge_branch(c, target, node, NEVER);
    pass_jump(c);
    return UNKNOWN;
}

const AbstractValue *check_return(Checker *c, const Node *node) {
    TypeFrame *frame = type_frame(c);
    const Node *function = frame->activation.function;
    const AbstractValue *value = walk_or_unit(c, node->operand);
    if (function) {
        if (node->operand && frame->result_type) {
            Contract contract = {
                .site = ON_RESULT, .at = node, .name = function->name, .script = c->script};
            require_fit(c, &contract, frame->result_type, value);
        }
        frame->returned = join(c, frame->returned, as_stored(c, value));
        frame->has_returned_value |= node->operand != NULL;
        pass_jump(c);
    }
    return node->operand ? UNKNOWN : value;
}

const AbstractValue *check_try(Checker *c, const Node *node) {
    const AbstractValue *value = walk(c, node->operand);
    TypeFrame *frame = type_frame(c);
    const AbstractValue *result = frame->result_type;
    if (!frame->activation.function)
        type_error(c, node, node, "`?` returns from a function, and this is outside any");
    else if (result && !is_untyped(result) && !is_opt_or_res(result))
        type_error(c, node, node, "`?` may return None or an Err, but this function gives %s",
                   type_text(c, result));
    const AbstractValue *payload = UNKNOWN;
    if (is_opt_or_res(value))
        payload = type_argument(value, 0);
    else if (!is_untyped(value))
        payload = refuse_try(c, node, value);
    frame->returned = UNKNOWN; /* the None or the Err may be returned */
    pass_jump(c);
    return payload;
}

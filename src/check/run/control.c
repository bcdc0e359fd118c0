/* Branches, loops and jumps in the abstract interpretation. A condition that is known picks its
 * branch. Otherwise both are walked and joined. */
#include "check/domain/diagnostic.h"
#include "check/run/interpretation.h"
#include "check/walk/loop.h"

/* Branches */

const AbstractValue *interpret_if(Checker *c, const Node *node) {
    Truth truth = truth_of_condition(c, node->branch.condition, walk(c, node->branch.condition));
    if (truth != MAYBE)
        return walk_or_unit(c, truth == YES ? node->branch.body : node->branch.otherwise);
    Merge done, otherwise;
    merge_begin(c, &done);
    merge_begin(c, &otherwise);
    merge_branch(c, &otherwise, node, NEVER);
    merge_arrive(c, &done, node, walk(c, node->branch.body));
    merge_finish(c, &otherwise, NEVER);
    return merge_finish(c, &done, walk_or_unit(c, node->branch.otherwise));
}

const AbstractValue *interpret_logical(Checker *c, const Node *node) {
    Truth decisive = short_circuit_of(node);
    const AbstractValue *left = walk(c, node->binary.left);
    if (rank_of(left) > 0)
        return walk_elementwise_logic(c, node, left);
    Truth truth = truth_of(c, left);
    if (truth != MAYBE)
        return truth == decisive ? left : walk(c, node->binary.right);
    return walk_perhaps(c, node->binary.right, node,
                        left->kind == ABSTRACT_BOOL ? abstract_bool(decisive == YES) : left);
}

/* Loops */

const AbstractValue *interpret_while(Checker *c, const Node *node) {
    LoopWalk loop = {.node = node};
    merge_begin(c, &loop.exit);
    unroll_while(c, &loop);
    c->flow.is_dead = true; /* a run leaves only through the exit */
    merge_finish(c, &loop.exit, NEVER);
    return abstract_any(ABSTRACT_UNIT);
}

const AbstractValue *interpret_for(Checker *c, const Node *node) {
    LoopWalk loop;
    begin_for(c, &loop, node);
    unroll(c, node, loop.length, take_for_turn, &loop);
    merge_finish(c, &loop.exit, NEVER);
    return abstract_any(ABSTRACT_UNIT);
}

/* Jumps */

const AbstractValue *interpret_loop_jump(Checker *c, const Node *node) {
    Merge *target = jump_target(c, node);
    if (target)
        merge_arrive(c, target, node, NEVER);
    return NEVER;
}

const AbstractValue *interpret_return(Checker *c, const Node *node) {
    const AbstractValue *value = walk_or_unit(c, node->operand);
    if (run_frame(c)->returns)
        merge_arrive(c, run_frame(c)->returns, node, value);
    c->flow.is_dead = true;
    return NEVER;
}

const AbstractValue *interpret_try(Checker *c, const Node *node) {
    const AbstractValue *value = walk(c, node->operand);

    if (!may_be_anything(value) && value->kind != ABSTRACT_CASE)
        return refuse_try(c, node, value);

    const Parts *parts =
        value->kind == ABSTRACT_CASE ? &value->parts : &abstract_any(ABSTRACT_CASE)->parts;
    const Symbol *variant = parts->variant;
    bool goes_on = variant && parts->rest &&
                   (chars_are(variant->text, "Ok") || chars_are(variant->text, "Some"));
    if (!goes_on && run_frame(c)->returns)
        merge_jump(c, run_frame(c)->returns, node, value, variant ? YES : MAYBE);
    return parts->rest ? parts->rest : NEVER;
}

/* Branches, loops and jumps. The base pass takes every way, and carries on past a jump. */
#include "check/domain/diagnostic.h"
#include "check/domain/join.h"
#include "check/domain/names.h"
#include "check/domain/sequence.h"
#include "check/domain/share.h"
#include "check/types/contract.h"
#include "check/types/types.h"
#include "check/walk/repeat.h"
#include "check/walk/walk.h"

typedef struct Loop {
    const Node *node;
    Merge exit, next_turn;
    const AbstractValue *sequence;
    Dim length;
} Loop;

Truth truth_of(Checker *c, const AbstractValue *value) {
    if (!c->is_deep || is_unjudged(value))
        return MAYBE;
    if (!is_absent(value->known))
        return value_is_true(value->known) ? YES : NO;
    if (value->kind == ABSTRACT_TENSOR)
        return rank_of(value) < 1 || !is_fully_known(value) ? MAYBE : element_count(value) > 0;
    if (value->kind == ABSTRACT_BOOL || value->kind == ABSTRACT_STR)
        return MAYBE;
    if (value->kind != ABSTRACT_LIST && value->kind != ABSTRACT_RECORD)
        return YES;
    const Parts *parts = &contents_of(c, value)->parts;
    if (parts->length > 0)
        return YES;
    bool is_open = value->kind == ABSTRACT_RECORD ? parts->rest != NULL : parts->length == OPEN;
    return is_open ? MAYBE : NO;
}

/* Branches */

static const AbstractValue *walk_or_unit(Checker *c, const Node *node) {
    return node ? walk(c, node) : abstract_any(ABSTRACT_UNIT);
}

/* Walks a node that a run may pass by with the value `otherwise`. */
static const AbstractValue *walk_perhaps(Checker *c, const Node *node, const Node *cause,
                                         const AbstractValue *otherwise) {
    Merge after;
    merge_begin(c, &after);
    merge_branch(c, &after, cause, otherwise);
    return merge_finish(c, &after, walk_or_unit(c, node));
}

static const AbstractValue *walk_both_branches(Checker *c, const Node *node) {
    const AbstractValue *first = walk_perhaps(c, node->branch.body, node, NEVER);
    if (!node->branch.otherwise)
        return abstract_any(ABSTRACT_UNIT);
    const AbstractValue *second = walk_perhaps(c, node->branch.otherwise, node, NEVER);
    return first->kind == ABSTRACT_TENSOR && second->kind == ABSTRACT_TENSOR
               ? join(c, first, second)
               : UNKNOWN;
}

const AbstractValue *walk_if(Checker *c, const Node *node) {
    Truth truth = truth_of(c, walk(c, node->branch.condition));
    if (!c->is_deep)
        return walk_both_branches(c, node);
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

const AbstractValue *walk_logical(Checker *c, const Node *node) {
    Truth decisive = node->op == TOKEN_OR || node->op == TOKEN_BARS ? YES : NO;
    const AbstractValue *left = walk(c, node->binary.left);
    Truth truth = truth_of(c, left);
    if (truth != MAYBE)
        return truth == decisive ? left : walk(c, node->binary.right);
    if (!c->is_deep)
        left = UNKNOWN;
    return walk_perhaps(c, node->binary.right, node,
                        left->kind == ABSTRACT_BOOL ? abstract_bool(decisive == YES) : left);
}

/* Loops */

static void walk_body(Checker *c, Loop *loop, const Node *body) {
    Loop *outer = c->activation->loop;
    merge_begin_at_loop(c, &loop->next_turn);
    c->activation->loop = loop;
    walk(c, body);
    c->activation->loop = outer;
    merge_finish(c, &loop->next_turn, NEVER);
}

/* When the base pass is pressed it knows no variable that is assigned to, so one turn is enough. */
static void repeat_in_base_pass(Checker *c, TurnFn *turn, Loop *loop) {
    if (is_pressed(c))
        turn(c, loop, OPEN);
    else
        repeat_any_number(c, loop->node, turn, loop);
}

static void take_while_turn(Checker *c, void *data, UNUSED Dim index) {
    Loop *loop = data;
    Truth truth = truth_of(c, walk(c, loop->node->branch.condition));
    /* One that may not be entered at all is a branch like any other. */
    loop->exit.is_at_loop |= truth == YES && !loop->exit.arrivals;
    merge_jump(c, &loop->exit, loop->node, NEVER, negation(truth));
    walk_body(c, loop, loop->node->branch.body);
}

const AbstractValue *walk_while(Checker *c, const Node *node) {
    Loop loop = {.node = node};
    merge_begin(c, &loop.exit);
    if (c->is_deep) {
        while (!c->flow.is_dead && !loop.exit.arrivals && !is_pressed(c) &&
               c->steps - loop.exit.began < STEPS_OF_A_LOOP)
            take_while_turn(c, &loop, OPEN);
        repeat_any_number(c, node, take_while_turn, &loop);
        c->flow.is_dead = true;
    } else {
        repeat_in_base_pass(c, take_while_turn, &loop);
    }
    merge_finish(c, &loop.exit, NEVER);
    return abstract_any(ABSTRACT_UNIT);
}

static void take_for_turn(Checker *c, void *data, Dim index) {
    Loop *loop = data;
    Env *outer = c->env;
    c->env = env_new(c, outer, ENV_BLOCK);
    declare_names(c, loop->node->loop.target, item_in_pass(c, loop->sequence, loop->length, index));
    walk_body(c, loop, loop->node->loop.body);
    c->env = outer;
}

const AbstractValue *walk_for(Checker *c, const Node *node) {
    Loop loop = {.node = node, .sequence = walk(c, node->loop.sequence)};
    if (c->is_deep && !may_be_sequence(loop.sequence))
        loop.sequence =
            runtime_error(c, node->loop.sequence,
                          "`for` goes through a list or a tensor with an axis, and this is %s",
                          abstract_text(c, loop.sequence));
    loop.length = length_of(c, loop.sequence);
    merge_begin_at_loop(c, &loop.exit);
    if (c->is_deep)
        repeat(c, node, loop.length, take_for_turn, &loop);
    else
        repeat_in_base_pass(c, take_for_turn, &loop);
    merge_finish(c, &loop.exit, NEVER);
    return abstract_any(ABSTRACT_UNIT);
}

/* Jumps */

const AbstractValue *walk_loop_jump(Checker *c, const Node *node) {
    Loop *loop = c->activation->loop;
    bool is_break = node->kind == NODE_BREAK;
    if (!loop)
        return runtime_error(c, node, "`%s` is not inside a loop of this function",
                             is_break ? "break" : "continue");
    Merge *target = is_break ? &loop->exit : &loop->next_turn;
    merge_jump(c, target, node, NEVER, c->is_deep ? YES : MAYBE);
    return UNKNOWN;
}

const AbstractValue *walk_return(Checker *c, const Node *node) {
    Activation *call = c->activation;
    const AbstractValue *value = walk_or_unit(c, node->operand);
    if (c->is_deep && call->function) {
        merge_arrive(c, call->returns, node, value);
    } else if (c->is_deep) {
        c->flow.is_dead = true;
    } else if (call->function) {
        if (node->operand && call->result_type) {
            Contract contract = contract_here(c, ON_RESULT, node, call->function->name);
            require_fit(c, &contract, call->result_type, value);
        }
        call->returned = join(c, call->returned, as_stored(c, value));
        call->has_returned_value |= node->operand != NULL;
    }
    return node->operand ? UNKNOWN : value;
}

static const AbstractValue *refuse_try(Checker *c, const Node *node, const AbstractValue *value) {
    return runtime_error(c, node, "`?` needs an Opt or a Res, but this is %s", type_text(c, value));
}

static const AbstractValue *try_by_type(Checker *c, const Node *node, const AbstractValue *value) {
    const AbstractValue *result = c->activation->result_type;
    if (!c->activation->function)
        type_error(c, node, node, "`?` returns from a function, and this is outside any");
    else if (result && !is_unjudged(result) && !is_opt_or_res(result))
        type_error(c, node, node, "`?` may return None or an Err, but this function gives %s",
                   type_text(c, result));
    c->activation->returned = UNKNOWN; /* this is a way out, too */
    if (is_opt_or_res(value))
        return type_argument(value, 0);
    return is_untyped(value) ? UNKNOWN : refuse_try(c, node, value);
}

const AbstractValue *walk_try(Checker *c, const Node *node) {
    const AbstractValue *value = walk(c, node->operand);
    if (!c->is_deep)
        return try_by_type(c, node, value);
    if (!is_unjudged(value) && value->kind != ABSTRACT_CASE)
        return refuse_try(c, node, value);

    const Parts *parts =
        value->kind == ABSTRACT_CASE ? &value->parts : &abstract_any(ABSTRACT_CASE)->parts;
    const Symbol *variant = parts->variant;
    bool goes_on = variant && parts->rest &&
                   (chars_are(variant->text, "Ok") || chars_are(variant->text, "Some"));
    if (!goes_on && c->activation->function)
        merge_jump(c, c->activation->returns, node, value, variant ? YES : MAYBE);
    return parts->rest ? parts->rest : NEVER;
}

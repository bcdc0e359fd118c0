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
    const Fact *sequence;
    Dim length;
} Loop;

Truth truth_of(Checker *c, const Fact *fact) {
    if (!c->is_deep || is_unjudged(fact))
        return MAYBE;
    if (!is_absent(fact->value))
        return value_is_true(fact->value) ? YES : NO;
    if (fact->kind == FACT_TENSOR)
        return rank_of(fact) < 1 || !is_fully_known(fact) ? MAYBE : element_count(fact) > 0;
    if (fact->kind == FACT_BOOL || fact->kind == FACT_STR)
        return MAYBE;
    if (fact->kind != FACT_LIST && fact->kind != FACT_RECORD)
        return YES;
    const Parts *parts = &contents_of(c, fact)->parts;
    if (parts->length > 0)
        return YES;
    bool is_open = fact->kind == FACT_RECORD ? parts->rest != NULL : parts->length == OPEN;
    return is_open ? MAYBE : NO;
}

/* Branches */

static const Fact *walk_or_unit(Checker *c, const Node *node) {
    return node ? walk(c, node) : fact_any(FACT_UNIT);
}

/* Walks a node that a run may pass by with the value `otherwise`. */
static const Fact *walk_perhaps(Checker *c, const Node *node, const Node *cause,
                                const Fact *otherwise) {
    Merge after;
    merge_begin(c, &after);
    merge_branch(c, &after, cause, otherwise);
    return merge_finish(c, &after, walk_or_unit(c, node));
}

static const Fact *walk_both_branches(Checker *c, const Node *node) {
    const Fact *first = walk_perhaps(c, node->branch.body, node, NEVER);
    if (!node->branch.otherwise)
        return fact_any(FACT_UNIT);
    const Fact *second = walk_perhaps(c, node->branch.otherwise, node, NEVER);
    return first->kind == FACT_TENSOR && second->kind == FACT_TENSOR ? join(c, first, second)
                                                                     : UNKNOWN;
}

const Fact *walk_if(Checker *c, const Node *node) {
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

const Fact *walk_logical(Checker *c, const Node *node) {
    Truth decisive = node->op == TOKEN_OR || node->op == TOKEN_BARS ? YES : NO;
    const Fact *left = walk(c, node->binary.left);
    Truth truth = truth_of(c, left);
    if (truth != MAYBE)
        return truth == decisive ? left : walk(c, node->binary.right);
    if (!c->is_deep)
        left = UNKNOWN;
    return walk_perhaps(c, node->binary.right, node,
                        left->kind == FACT_BOOL ? fact_bool(decisive == YES) : left);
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

const Fact *walk_while(Checker *c, const Node *node) {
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
    return fact_any(FACT_UNIT);
}

static void take_for_turn(Checker *c, void *data, Dim index) {
    Loop *loop = data;
    Env *outer = c->env;
    c->env = env_new(c, outer, ENV_BLOCK);
    declare_names(c, loop->node->loop.target, item_in_pass(c, loop->sequence, loop->length, index));
    walk_body(c, loop, loop->node->loop.body);
    c->env = outer;
}

const Fact *walk_for(Checker *c, const Node *node) {
    Loop loop = {.node = node, .sequence = walk(c, node->loop.sequence)};
    if (c->is_deep && !may_be_sequence(loop.sequence))
        loop.sequence = fault(c, node->loop.sequence,
                              "`for` goes through a list or a tensor with an axis, and this is %s",
                              fact_text(c, loop.sequence));
    loop.length = length_of(c, loop.sequence);
    merge_begin_at_loop(c, &loop.exit);
    if (c->is_deep)
        repeat(c, node, loop.length, take_for_turn, &loop);
    else
        repeat_in_base_pass(c, take_for_turn, &loop);
    merge_finish(c, &loop.exit, NEVER);
    return fact_any(FACT_UNIT);
}

/* Jumps */

const Fact *walk_loop_jump(Checker *c, const Node *node) {
    Loop *loop = c->activation->loop;
    bool is_break = node->kind == NODE_BREAK;
    if (!loop)
        return fault(c, node, "`%s` is not inside a loop of this function",
                     is_break ? "break" : "continue");
    Merge *target = is_break ? &loop->exit : &loop->next_turn;
    merge_jump(c, target, node, NEVER, c->is_deep ? YES : MAYBE);
    return UNKNOWN;
}

const Fact *walk_return(Checker *c, const Node *node) {
    Activation *call = c->activation;
    const Fact *value = walk_or_unit(c, node->operand);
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

static const Fact *refuse_try(Checker *c, const Node *node, const Fact *value) {
    return fault(c, node, "`?` needs an Opt or a Res, but this is %s", type_text(c, value));
}

static const Fact *try_by_type(Checker *c, const Node *node, const Fact *value) {
    const Fact *result = c->activation->result_type;
    if (!c->activation->function)
        breach(c, node, node, "`?` returns from a function, and this is outside any");
    else if (result && !is_unjudged(result) && !is_opt_or_res(result))
        breach(c, node, node, "`?` may return None or an Err, but this function gives %s",
               type_text(c, result));
    c->activation->returned = UNKNOWN; /* this is a way out, too */
    if (is_opt_or_res(value))
        return type_argument(value, 0);
    return is_untyped(value) ? UNKNOWN : refuse_try(c, node, value);
}

const Fact *walk_try(Checker *c, const Node *node) {
    const Fact *value = walk(c, node->operand);
    if (!c->is_deep)
        return try_by_type(c, node, value);
    if (!is_unjudged(value) && value->kind != FACT_CASE)
        return refuse_try(c, node, value);

    const Parts *parts = value->kind == FACT_CASE ? &value->parts : &fact_any(FACT_CASE)->parts;
    const Symbol *variant = parts->variant;
    bool goes_on = variant && parts->rest &&
                   (chars_are(variant->text, "Ok") || chars_are(variant->text, "Some"));
    if (!goes_on && c->activation->function)
        merge_jump(c, c->activation->returns, node, value, variant ? YES : MAYBE);
    return parts->rest ? parts->rest : NEVER;
}

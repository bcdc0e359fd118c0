/* `match`: which arms a value can reach, and what they bind. */
#include "check/domain/diagnostic.h"
#include "check/run/interpretation.h"

static Truth both(Truth a, Truth b) {
    if (a == NO || b == NO)
        return NO;
    return a == YES ? b : MAYBE;
}

static Truth match_pattern(Checker *c, const Node *pattern, const AbstractValue *subject);

static Truth match_case(Checker *c, const Node *pattern, const AbstractValue *subject) {
    const Symbol *variant = symbol_of(c, pattern->name);
    const Node *inner = pattern->pattern.payload;
    if (!may_be_anything(subject) && subject->kind != ABSTRACT_CASE)
        return NO;
    const Parts *parts =
        subject->kind == ABSTRACT_CASE ? &subject->parts : &abstract_any(ABSTRACT_CASE)->parts;
    if (parts->variant && parts->variant != variant)
        return NO;
    Truth truth = parts->variant ? YES : MAYBE;
    if (!inner)
        return truth;
    return parts->rest ? both(truth, match_pattern(c, inner, parts->rest)) : NO;
}

/* Binds the pattern's names in the present scope. */
static Truth match_pattern(Checker *c, const Node *pattern, const AbstractValue *subject) {
    spend(c, 1);
    if (pattern->kind == NODE_CASE)
        return match_case(c, pattern, subject);
    if (pattern->kind != NODE_NAME)
        return equality_of(c, subject, walk(c, pattern));
    if (!name_is(pattern->name, "_"))
        declare_variable(c, pattern, subject);
    return YES;
}

/* A run that takes the arm goes to `done`. The walk carries on with those that do not. */
static void walk_arm(Checker *c, const Node *arm, const AbstractValue *subject, Merge *done) {
    Truth truth = match_pattern(c, arm->arm.pattern, subject);
    if (truth == NO)
        return;
    Merge next_arm;
    merge_begin(c, &next_arm);
    if (truth == MAYBE)
        merge_branch(c, &next_arm, arm, NEVER);
    Truth guard =
        arm->arm.guard ? truth_of_condition(c, arm->arm.guard, walk(c, arm->arm.guard)) : YES;
    merge_jump(c, &next_arm, arm, NEVER, negation(guard));
    merge_arrive(c, done, arm, walk(c, arm->arm.body));
    merge_finish(c, &next_arm, NEVER);
}

const AbstractValue *interpret_match(Checker *c, const Node *node) {
    const AbstractValue *subject = walk(c, node->postfix.subject);
    Env *outer = c->env;
    Merge done;
    merge_begin(c, &done);
    for (const Node *arm = node->postfix.items; arm && !c->flow.is_dead; arm = arm->next) {
        c->env = env_new(c, outer, ENV_BLOCK);
        walk_arm(c, arm, subject, &done);
    }
    c->env = outer;
    if (!done.arrivals && !done.is_settled &&
        (!is_absent(subject->known) || has_known_case(subject)))
        runtime_error(c, node, "no arm matches %s", abstract_text(c, subject));
    c->flow.is_dead = true;
    return merge_finish(c, &done, NEVER);
}

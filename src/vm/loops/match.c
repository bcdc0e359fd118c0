/* match.c: `match`, and the equality of cases. The arms are tried in order. */
#include "vm/loops/translator.h"

static Virtual name_of_case(Translator *t, Term variant) {
    return LOAD_FIXED(t, variant.value, Case, name);
}

static RoutineCell payload_cell(Term variant) {
    return CELL_AT(variant.value, Case, payload);
}

static void branch_unless_named(Translator *t, const Node *node, Virtual name, Virtual wanted,
                                Label other) {
    TermType str = {.tag = TERM_OBJECT, .kind = KIND_STR};
    branch_on_comparison(t, node, (OperatorUse){.op = OPERATOR_EQUAL},
                         (Term){.type = str, .value = name}, (Term){.type = str, .value = wanted},
                         false, other);
}

Term cases_are_equal(Translator *t, const Node *node, Term a, Term b) {
    Routine *routine = t->routine;
    Label differ = routine_label(routine);
    require(t, node, IF_EQUAL, routine_load_fixed(routine, CELL_I64, payload_cell(b)),
            constant(t, KIND_ABSENT));
    routine_branch(routine, IF_EQUAL, false, routine_load_fixed(routine, CELL_I64, payload_cell(a)),
                   constant(t, KIND_ABSENT), differ);
    branch_unless_named(t, node, name_of_case(t, a), name_of_case(t, b), differ);
    return bool_unless(t, differ);
}

/* Gives the payload, if the pattern has one. */
static Term match_case(Translator *t, const Node *pattern, Term subject, Label next) {
    if (!is_of_kind(subject, KIND_CASE))
        return hand_over(t, pattern, "a pattern of a case, for something else");
    Str *name = machine_intern(t->activation->module->machine, pattern->name->text);
    branch_unless_named(t, pattern, name_of_case(t, subject),
                        constant_term(t, str_value(name)).value, next);
    const Node *inner = pattern->pattern.payload;
    if (!inner)
        return UNIT_TERM;
    RoutineCell cell = payload_cell(subject);
    if (inner->kind == NODE_NAME && name_is(inner->name, "_")) {
        routine_branch(t->routine, IF_EQUAL, true, routine_load_fixed(t->routine, CELL_I64, cell),
                       constant(t, KIND_ABSENT), next);
        return UNIT_TERM;
    }
    const Case *sample = subject.sample.variant;
    return load_like(t, pattern, cell, str_equal(sample->name, name) ? sample->payload : ABSENT);
}

static void match_pattern(Translator *t, const Node *pattern, Term subject, Label next) {
    for (; pattern && pattern->kind == NODE_CASE; pattern = pattern->pattern.payload)
        subject = match_case(t, pattern, subject, next);
    if (pattern && pattern->kind != NODE_NAME)
        branch_on_comparison(t, pattern, (OperatorUse){.op = OPERATOR_EQUAL}, translate(t, pattern),
                             subject, false, next);
    else if (pattern && !name_is(pattern->name, "_"))
        declare_name(t, pattern, subject);
}

Term translate_match(Translator *t, const Node *node, bool is_wanted) {
    TermMerge merge = term_merge_begin(t, node, is_wanted);
    Term subject = translate(t, node->postfix.subject);
    for (const Node *arm = node->postfix.items; arm && t->routine->is_reachable; arm = arm->next) {
        size_t outer = t->variable_count;
        Label next = routine_label(t->routine);
        if (arm->has_import)
            hand_over(t, arm, "an import");
        match_pattern(t, arm->arm.pattern, subject, next);
        if (arm->arm.guard)
            translate_condition(t, arm->arm.guard, false, next);
        term_merge_add(t, arm, &merge, translate_for(t, arm->arm.body, is_wanted));
        t->variable_count = outer;
        routine_bind(t->routine, next);
    }
    LoopExit refusal = t->refusal;
    hand_over(t, node, "a `match` that no arm takes");
    t->refusal = refusal.reason ? refusal : t->refusal;
    return term_merge_end(t, &merge);
}

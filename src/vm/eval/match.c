/* `match` and `?`: the two ways to reach a case's payload. */
#include "vm/eval/compiler.h"
#include "vm/print.h"

/* A pattern is a chain of cases, one inside the other, with perhaps a literal or a name last. */
typedef struct Pattern {
    Str *case_name;          /* or NULL */
    struct Pattern *payload; /* or NULL */
    Value literal;           /* or ABSENT */
} Pattern;

typedef struct {
    Str *plain_case; /* of an unguarded `Name`, `Name(_)` or `Name(variable)`; or NULL */
    bool takes_any;  /* it is `_`, unguarded */
    Code *body;
    bool binds;
    Region region;
    Binding binding;
    Code *guard;
    Pattern pattern;
} Arm;

enum { BUCKETS = 64 };

typedef struct {
    Code code;
    Code *subject;
    size_t count;

    /* A jump table, by the hash of a case's name or of a Str: the first arm that may match. */
    uint8_t first_arm[BUCKETS];
    Arm arms[]; /* followed by a zeroed sentinel */
} Match;

static bool matches_literal(Value literal, Value value) {
    if (literal.kind == KIND_STR)
        return value.kind == KIND_STR && str_equal(literal.str, value.str);
    Value equal = operate_on_scalars((OperatorUse){.op = OPERATOR_EQUAL}, literal, value);
    return is_absent(equal) ? value_equal(literal, value) : equal.i64;
}

/* The part of the value that the innermost pattern matches, or ABSENT if there is no match. */
ALWAYS_INLINE Value match_pattern(const Pattern *pattern, Value value) {
    for (; pattern->case_name; pattern = pattern->payload) {
        if (value.kind != KIND_CASE || !str_equal(value.variant->name, pattern->case_name))
            return ABSENT;
        if (!pattern->payload)
            return value;
        value = value.variant->payload;
    }
    return is_absent(pattern->literal) || matches_literal(pattern->literal, value) ? value : ABSENT;
}

/* The first arm that is worth trying. A long Str would take more time to hash than to compare. */
ALWAYS_INLINE const Arm *first_arm_for(const Match *match, Value subject) {
    enum { LONGEST_HASHED = 32 };
    Str *name = subject.kind == KIND_CASE  ? subject.variant->name
                : subject.kind == KIND_STR ? subject.str
                                           : NULL;
    bool is_hashed = name && name->length <= LONGEST_HASHED;
    return match->arms + (is_hashed ? match->first_arm[str_hash(name) % BUCKETS] : 0);
}

ALWAYS_INLINE void enter_arm(const Arm *arm, Value part, Frame *frame) {
    region_enter(&arm->region, frame);
    if (arm->binds)
        bind(frame, &arm->binding, value_retain(part));
}

/* A condition may fail, so the subject is among the temporaries while it is read. */
static NO_INLINE bool truth_holding(Value subject, Value guard, const Code *from) {
    Mark mark = temporaries_mark();
    value_temporary(subject);
    bool truth = consume_truth(guard, from);
    value_claim(mark, subject);
    return truth;
}

/* Takes over the reference to the subject, unless the guard is false: then it gives ABSENT. */
ALWAYS_INLINE Value run_guarded(const Arm *arm, Value subject, Frame *frame) {
    Value guard = arm->guard ? run_holding(subject, arm->guard, frame) : bool_value(true);
    if (is_jump(guard))
        return release_then(subject, guard);
    if (UNLIKELY(guard.kind != KIND_BOOL))
        guard = bool_value(truth_holding(subject, guard, arm->guard));
    if (!guard.i64)
        return ABSENT;
    value_release(subject);
    return fetch(arm->body, frame);
}

/* Takes over the reference to the subject, and tries the arms from this one on. */
static NO_INLINE Value try_arms(const Match *match, const Arm *arm, Value subject, Frame *frame) {
    for (; arm < match->arms + match->count; arm++) {
        Value part = match_pattern(&arm->pattern, subject);
        if (is_absent(part))
            continue;
        enter_arm(arm, part, frame);
        Value result = run_guarded(arm, subject, frame);
        region_leave(&arm->region, frame);
        if (!is_absent(result))
            return result;
    }
    context.at = &match->code.span;
    fail("no arm of this `match` takes %s", value_description(value_temporary(subject)));
}

/* For a plain arm that is known to match. Takes over the reference to the subject. */
ALWAYS_INLINE Value run_plain_arm(const Arm *arm, Value subject, Frame *frame) {
    if (!arm->binds) {
        value_release(subject);
        return fetch(arm->body, frame);
    }
    frame->slots[arm->binding.slot] = value_retain(subject.variant->payload);
    value_release(subject);
    Value result = fetch(arm->body, frame);
    region_leave(&arm->region, frame);
    return result;
}

static Value run_match(Code *code, Frame *frame) {
    Match *match = (Match *)code;
    Value subject = fetch(match->subject, frame);
    if (is_jump(subject))
        return subject;
    const Arm *arm = first_arm_for(match, subject);
    if (arm->takes_any || (subject.kind == KIND_CASE && arm->plain_case == subject.variant->name &&
                           !(arm->pattern.payload && is_absent(subject.variant->payload))))
        return run_plain_arm(arm, subject, frame);
    return try_arms(match, arm, subject, frame);
}

/* Returns the name that the pattern binds, or NULL. */
static const Node *compile_pattern(Compiler *compiler, const Node *node, Pattern *pattern) {
    for (; node->kind == NODE_CASE; node = node->pattern.payload) {
        pattern->case_name = compiler_intern(compiler, node->name);
        if (!node->pattern.payload)
            return NULL;
        pattern = pattern->payload = compiler_alloc(compiler, 1, sizeof *pattern);
    }
    pattern->literal = literal_value(compiler, node);
    return node->kind == NODE_NAME && !is_discard(node) ? node : NULL;
}

/* A plain arm tests at most a case's name, and declares at most the variable of its pattern. */
static bool is_plain_arm(const Arm *arm) {
    const Pattern *payload = arm->pattern.payload;
    bool tests_more = arm->guard || !is_absent(arm->pattern.literal) ||
                      (payload && (payload->case_name || !is_absent(payload->literal)));
    return !tests_more && !arm->region.has_scope && (arm->binds || arm->region.count == 0);
}

static void compile_arm(Compiler *compiler, const Node *node, Arm *arm) {
    const Node *name = compile_pattern(compiler, node->arm.pattern, &arm->pattern);
    Region *outer = region_begin(compiler, &arm->region, node->has_import);
    if (name) {
        declare(compiler, name->name);
        arm->binds = true;
        arm->binding = resolve_target(compiler, name);
    }
    declare_statements(compiler, node->arm.body);
    if (node->arm.guard)
        arm->guard = compile_condition(compiler, node->arm.guard);
    arm->body = compile_statement(compiler, node->arm.body);
    region_end(compiler, outer);

    if (is_plain_arm(arm)) {
        arm->plain_case = arm->pattern.case_name;
        arm->takes_any = !arm->pattern.case_name && !arm->binds;
    }
}

static bool may_take_bucket(const Pattern *pattern, uint32_t bucket) {
    Str *name = pattern->literal.kind == KIND_STR ? pattern->literal.str : pattern->case_name;
    return !name || str_hash(name) % BUCKETS == bucket;
}

static void index_arms(Match *match) {
    for (uint32_t bucket = 0; bucket < BUCKETS; bucket++) {
        uint8_t *first = &match->first_arm[bucket];
        while (*first < min_size(match->count, UINT8_MAX) &&
               !may_take_bucket(&match->arms[*first].pattern, bucket))
            ++*first;
    }
}

Code *compile_match(Compiler *compiler, const Node *node) {
    size_t size = sizeof(Match) + (node_count(node->postfix.items) + 1) * sizeof(Arm);
    Match *match = code_new(compiler, node, run_match, size);
    match->subject = compile(compiler, node->postfix.subject);
    for (const Node *arm = node->postfix.items; arm; arm = arm->next)
        compile_arm(compiler, arm, &match->arms[match->count++]);
    index_arms(match);
    return &match->code;
}

typedef struct {
    Code code;
    Code *subject;
} Try;

static bool is_success(const Case *variant) {
    return !is_absent(variant->payload) &&
           (str_equal(variant->name, standard_case_name(CASE_OK)) ||
            str_equal(variant->name, standard_case_name(CASE_SOME)));
}

static Value run_try(Code *code, Frame *frame) {
    Value subject = fetch(((Try *)code)->subject, frame);
    if (is_jump(subject))
        return subject;
    context.at = &code->span;
    if (subject.kind != KIND_CASE)
        fail_expected("the operand of `?`", "a case, such as Ok(x) or None",
                      value_temporary(subject));
    if (is_success(subject.variant))
        return release_then(subject, value_retain(subject.variant->payload));
    if (!frame->closure)
        fail("`?` has no function to return %s from", str_c(value_text(value_temporary(subject))));
    frame->result = subject;
    return jump_value(JUMP_RETURN);
}

Code *compile_try(Compiler *compiler, const Node *node) {
    Try *attempt = code_new(compiler, node, run_try, sizeof *attempt);
    attempt->subject = compile(compiler, node->operand);
    return &attempt->code;
}

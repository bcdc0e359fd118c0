/* `match` and `?`: the two ways to reach a case's payload. */
#include "runtime/compiler.h"
#include "runtime/print.h"

/* A pattern is a chain of cases, one inside the other, with perhaps a literal or a name last. */
typedef struct Pattern {
    Str *case_name;          /* or NULL */
    struct Pattern *payload; /* or NULL */
    Value literal;           /* or ABSENT */
} Pattern;

typedef struct {
    Pattern pattern;
    bool binds;
    Binding binding;
    Region region;
    Code *guard, *body;
} Arm;

typedef struct {
    Code code;
    Code *subject;
    size_t count;
    Arm arms[];
} Match;

static bool matches_literal(Value literal, Value value) {
    if (literal.kind == KIND_STR)
        return value.kind == KIND_STR && str_equal(literal.str, value.str);
    Value equal = operate_on_scalars(OPERATOR_EQUAL, literal, value);
    return is_absent(equal) ? value_equal(literal, value) : equal.i64;
}

/* The part of the value that the end of the chain meets, or ABSENT if there is no match. */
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

/* ABSENT if the guard is false. */
ALWAYS_INLINE Value run_guarded(const Arm *arm, Frame *frame) {
    if (arm->guard) {
        Value guard = run(arm->guard, frame);
        if (is_jump(guard))
            return guard;
        if (!consume_truth(guard))
            return ABSENT;
    }
    return fetch(arm->body, frame);
}

static Value run_match(Code *code, Frame *frame) {
    Match *match = (Match *)code;
    Value subject = fetch(match->subject, frame);
    if (is_jump(subject))
        return subject;
    for (const Arm *arm = match->arms; arm < match->arms + match->count; arm++) {
        Value part = match_pattern(&arm->pattern, subject);
        if (is_absent(part))
            continue;
        region_enter(&arm->region, frame);
        if (arm->binds)
            bind(frame, &arm->binding, value_retain(part));
        Value result = run_guarded(arm, frame);
        region_leave(&arm->region, frame);
        if (!is_absent(result))
            return release_then(subject, result);
    }
    context.at = &code->span;
    fail("no arm of this `match` takes %s", value_description(subject));
}

/* Returns the name that it binds, or NULL. */
static const Name *compile_pattern(Compiler *compiler, const Node *node, Pattern *pattern) {
    for (; node->kind == NODE_CASE; node = node->pattern.payload) {
        pattern->case_name = compiler_intern(compiler, node->name);
        if (!node->pattern.payload)
            return NULL;
        pattern = pattern->payload = compiler_alloc(compiler, 1, sizeof *pattern);
    }
    pattern->literal = literal_value(compiler, node);
    return node->kind == NODE_NAME && !is_discard(node) ? node->name : NULL;
}

static void compile_arm(Compiler *compiler, const Node *node, Arm *arm) {
    const Name *name = compile_pattern(compiler, node->arm.pattern, &arm->pattern);
    Region *outer = region_begin(compiler, &arm->region, node->has_import);
    if (name) {
        declare(compiler, name);
        arm->binds = true;
        arm->binding = resolve_binding(compiler, name);
    }
    declare_statements(compiler, node->arm.body);
    if (node->arm.guard)
        arm->guard = compile(compiler, node->arm.guard);
    arm->body = compile(compiler, node->arm.body);
    region_end(compiler, outer);
}

Code *compile_match(Compiler *compiler, const Node *node) {
    size_t size = sizeof(Match) + node_count(node->postfix.items) * sizeof(Arm);
    Match *match = code_new(compiler, node, run_match, size);
    match->subject = compile(compiler, node->postfix.subject);
    for (const Node *arm = node->postfix.items; arm; arm = arm->next)
        compile_arm(compiler, arm, &match->arms[match->count++]);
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
        fail_expected("the operand of `?`", "a case, such as Ok(x) or None", subject);
    if (is_success(subject.variant))
        return release_then(subject, value_retain(subject.variant->payload));
    if (!frame->closure)
        fail("`?` has no function to return %s from", str_c(value_text(subject)));
    frame->result = subject;
    return jump_value(JUMP_RETURN);
}

Code *compile_try(Compiler *compiler, const Node *node) {
    Try *attempt = code_new(compiler, node, run_try, sizeof *attempt);
    attempt->subject = compile(compiler, node->operand);
    return &attempt->code;
}

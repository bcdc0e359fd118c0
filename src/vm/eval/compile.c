#include "base/memory.h"
#include "transforms/record.h"
#include "vm/eval/compiler.h"
#include "vm/literal.h"

/* Running nodes check for stack overflow only once in this many levels of a tree. */
enum { DEPTH_BETWEEN_CHECKS = 128 };

void *compiler_alloc(Compiler *compiler, size_t count, size_t size) {
    return arena_alloc(&compiler->module->arena, memory_bytes(count, size));
}

void *code_new(Compiler *compiler, const Node *node, RunFn *run_node, size_t size) {
    Code *code = compiler_alloc(compiler, 1, size);
    *code = (Code){.run = run_node,
                   .slot = NO_SLOT,
                   .link = NO_SLOT,
                   .span = {.source = &compiler->module->source, .range = node->at}};
    return code;
}

Str *compiler_intern(Compiler *compiler, const Name *name) {
    return machine_intern(compiler->module->machine, name->text);
}

/* Constants */

Value run_constant(Code *code, Frame *frame) {
    (void)frame;
    return value_retain(((Constant *)code)->value);
}

Code *compile_constant(Compiler *compiler, const Node *node, Value value) {
    Constant *constant = code_new(compiler, node, run_constant, sizeof *constant);
    constant->value = value;
    return &constant->code;
}

bool is_number_constant(const Code *code) {
    return code->run == run_constant && ((const Constant *)code)->value.kind == KIND_NUMBER;
}

Value literal_value(Compiler *compiler, const Node *node) {
    if (node->kind == NODE_NUMBER)
        return number_literal(node, false);
    if (node->kind == NODE_STRING)
        return str_value(machine_intern(compiler->module->machine, node->string));
    if (node->kind == NODE_BOOL)
        return bool_value(node->op == TOKEN_TRUE);
    return is_negated_number(node) ? number_literal(node->operand, true) : ABSENT;
}

/* Failures and checks */

typedef struct {
    Code code;
    const char *message;
} Failure;

static Value run_failure(Code *code, Frame *frame) {
    (void)frame;
    context.at = &code->span;
    fail("%s", ((Failure *)code)->message);
}

Code *compile_failure(Compiler *compiler, const Node *node, const char *message) {
    Failure *failure = code_new(compiler, node, run_failure, sizeof *failure);
    failure->message = arena_copy(&compiler->module->arena, chars_of(message)).bytes;
    return &failure->code;
}

typedef struct {
    Code code;
    Code *inner;
} StackCheck;

static Value run_stack_check(Code *code, Frame *frame) {
    context.at = &code->span;
    check_stack();
    return run(((StackCheck *)code)->inner, frame);
}

static Code *with_stack_check(Compiler *compiler, const Node *node, Code *inner) {
    StackCheck *check = code_new(compiler, node, run_stack_check, sizeof *check);
    check->inner = inner;
    return &check->code;
}

Code *behind_stack_check(Code *code) {
    return code->run == run_stack_check ? ((StackCheck *)code)->inner : code;
}

/* Dispatch */

typedef struct {
    Code code;
    Code *store;
} NamelessStore;

/* A lost write is told by a count of references, which a recording cannot guard. */
static Value run_nameless_store(Code *code, Frame *frame) {
    context.at = &code->span;
    record_effect("writes into", "a value that has no name");
    return run(((NamelessStore *)code)->store, frame);
}

static Code *compile_assignment(Compiler *compiler, const Node *node) {
    const Node *target = node->assign.target;
    if (target->kind != NODE_FIELD && target->kind != NODE_INDEX)
        return compile_name_assignment(compiler, node);
    Code *store = target->kind == NODE_FIELD ? compile_field_assignment(compiler, node)
                                             : compile_index_assignment(compiler, node);
    if (starts_with_name(target))
        return store;
    NamelessStore *nameless = code_new(compiler, node, run_nameless_store, sizeof *nameless);
    nameless->store = store;
    return &nameless->code;
}

static Code *compile_literal(Compiler *compiler, const Node *node) {
    return compile_constant(compiler, node, literal_value(compiler, node));
}

static Code *compile_by_kind(Compiler *compiler, const Node *node) {
    switch (node->kind) {
    case NODE_NUMBER:
    case NODE_STRING:
    case NODE_BOOL:
        return compile_literal(compiler, node);
    case NODE_NAME:
        return compile_name(compiler, node, node->name, NULL);
    case NODE_LIST:
        return compile_list(compiler, node);
    case NODE_TENSOR:
        return compile_tensor(compiler, node);
    case NODE_RECORD:
        return compile_record(compiler, node);
    case NODE_UNARY:
        return is_negated_number(node) ? compile_literal(compiler, node)
                                       : compile_unary(compiler, node);
    case NODE_BINARY:
        return compile_binary(compiler, node);
    case NODE_FIELD:
        return compile_field(compiler, node);
    case NODE_CALL:
        return compile_call(compiler, node);
    case NODE_INDEX:
        return compile_index(compiler, node);
    case NODE_TRY:
        return compile_try(compiler, node);
    case NODE_BLOCK:
        return compile_block(compiler, node);
    case NODE_IF:
        return compile_if(compiler, node);
    case NODE_MATCH:
        return compile_match(compiler, node);
    case NODE_FUNCTION:
        return node->name ? compile_function_declaration(compiler, node)
                          : compile_closure(compiler, node);
    case NODE_LET:
        return compile_let(compiler, node);
    case NODE_ASSIGN:
        return compile_assignment(compiler, node);
    case NODE_WHILE:
        return compile_while(compiler, node);
    case NODE_FOR:
        return compile_for(compiler, node);
    case NODE_RETURN:
    case NODE_BREAK:
    case NODE_CONTINUE:
        return compile_jump(compiler, node);
    case NODE_IMPORT:
        return compile_import(compiler, node);
    case NODE_STRUCT:
        return compile_struct(compiler, node);
    case NODE_ENUM:
        return compile_enum(compiler, node);
    case NODE_UNIT:
    case NODE_TYPE:
    case NODE_BASE_UNIT:
        return compile_constant(compiler, node, UNIT);
        PART_NODES(AS_CASE)
        ANNOTATION_NODES(AS_CASE)
        break;
    }
    fail("this is not an expression or a statement");
}

static void count_effect(Compiler *compiler, const Node *node) {
    NodeEffect effect = node_effect(node);
    compiler->writers += effect == EFFECT_WRITES || effect == EFFECT_ASSIGNS;
    compiler->rebinders += effect == EFFECT_CAPTURES || effect == EFFECT_ASSIGNS;
}

/* A `for` inlines the two calls of `progress(range(n))`, and would not recognise them inside a
 * stack check. So a check that is due at either call goes on the `for` instead. */
static bool is_due_for_check(const Compiler *compiler, const Node *node) {
    size_t levels = node->kind == NODE_FOR ? 3 : 1;
    return compiler->unchecked_depth + levels >= DEPTH_BETWEEN_CHECKS;
}

Code *compile(Compiler *compiler, const Node *node) {
    check_stack();
    Mark mark = temporaries_mark();
    size_t depth = compiler->unchecked_depth;
    bool checks = is_due_for_check(compiler, node);
    compiler->unchecked_depth = checks ? 0 : depth + 1;
    count_effect(compiler, node);
    Code *code = compile_by_kind(compiler, node);
    compiler->unchecked_depth = depth;
    temporaries_cut(mark);
    return checks ? with_stack_check(compiler, node, code) : code;
}

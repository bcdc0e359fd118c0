/* Nodes that tell the profile which statement is running. Without a profile none is made. */
#include "base/profile.h"
#include "vm/eval/compiler.h"

typedef struct {
    Code code;
    Code *inner;
    ProfiledStatement statement;
    Span function_at;
} Profiled;

static Value run_profiled(Code *code, Frame *frame) {
    Profiled *profiled = (Profiled *)code;
    ProfileSite *outer = profile_site();
    profile_enter(outer, &profiled->statement);
    Value value = run(profiled->inner, frame);
    profile_resume(outer);
    return value;
}

Code *with_profiling(Compiler *compiler, const Node *node, Code *inner) {
    if (!is_profiling())
        return inner;
    Profiled *profiled = code_new(compiler, node, run_profiled, sizeof *profiled);
    profiled->inner = inner;
    profiled->code.span.range = node->extent;
    profiled->statement.at = &profiled->code.span;
    if (compiler->function) {
        profiled->function_at =
            (Span){.source = &compiler->module->source, .range = compiler->function->node->at};
        profiled->statement.function = compiler->function->name;
        profiled->statement.function_at = &profiled->function_at;
    }
    return &profiled->code;
}

Code *compile_statement(Compiler *compiler, const Node *node) {
    return with_profiling(compiler, node, compile(compiler, node));
}

Code *behind_profiling(Code *code) {
    return code->run == run_profiled ? ((Profiled *)code)->inner : code;
}

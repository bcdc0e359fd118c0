/* Compiling and running a file's top level. */
#include "vm/eval/top_level.h"

#include "vm/eval/compiler.h"
#include "vm/invoke.h"

void compile_top_level(Module *module) {
    Compiler compiler = {.module = module};
    Region region;
    region_begin(&compiler, &region, true);
    module->locals = compiler_alloc(&compiler, module->tree.name_count, sizeof(Local *));
    for (const Node *node = module->tree.statements; node; node = node->next)
        declare_type(&compiler, node);
    module->types = compiler.types;
    Code **statements =
        compiler_alloc(&compiler, node_count(module->tree.statements), sizeof(Code *));
    size_t count = 0;
    for (const Node *node = module->tree.statements; node; node = node->next)
        statements[count++] = compile_statement(&compiler, node);
    module->statements = statements;
    module->statement_count = count;
    module->slot_count = compiler.slot_count;
}

void push_file_frame(Frame *frame, Machine *machine, const char *file, const Span *site) {
    *frame = (Frame){.machine = machine,
                     .outer = machine->frame,
                     .kind = FRAME_FILE,
                     .site = site,
                     .depth = machine->frame->depth + 1,
                     .file = file};
    machine->frame = frame;
}

static Value run_statements(const Module *module, Frame *frame, bool is_kept, bool *returned) {
    Code *const *code = module->statements;
    *returned = false;
    for (const Node *node = module->tree.statements; node && !*returned; node = node->next) {
        Value value = run(*code++, frame);
        *returned = is_jump(value);
        if (*returned)
            value = frame->result;
        if (is_kept && (*returned || !node->next))
            return value;
        drop_value(value, module, node);
    }
    return UNIT;
}

Value run_module(Module *module, Scope *scope, const Span *site, bool is_kept, bool *returned) {
    Machine *machine = module->machine;
    if (!module->statements)
        compile_top_level(module);
    size_t size = frame_size(module->slot_count, machine->frame, site);
    Frame *frame = memset(alloca(size), 0, size);
    push_file_frame(frame, machine, module->source.name, site);
    frame->slots_in_use = module->slot_count;
    frame->view = scope_view_new(module, scope, NULL);

    for (size_t i = 0; i < module->statement_count; i++)
        hoist(behind_profiling(module->statements[i]), frame);
    Value value = run_statements(module, frame, is_kept, returned);
    frame_end(frame);
    return value;
}

Value machine_run(Machine *machine, Module *entry, bool *returned) {
    machine->top_level.module = machine->top_level.root = entry;
    return value_temporary(run_module(entry, machine->global, NULL, true, returned));
}

bool machine_run_dropping(Machine *machine, Module *entry) {
    bool returned;
    machine->top_level.module = machine->top_level.root = entry;
    run_module(entry, machine->global, NULL, false, &returned);
    return returned;
}

/* Compiling and running a file's top level. */
#include "vm/eval/top_level.h"

#include "vm/eval/compiler.h"
#include "vm/invoke.h"

static void compile_top_level(Module *module) {
    Compiler compiler = {.module = module};
    Region region;
    region_begin(&compiler, &region, true);
    module->locals = compiler_alloc(&compiler, module->tree.name_count, sizeof(Local *));
    Code **statements =
        compiler_alloc(&compiler, node_count(module->tree.statements), sizeof(Code *));
    size_t count = 0;
    for (const Node *node = module->tree.statements; node; node = node->next)
        statements[count++] = compile(&compiler, node);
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

Value run_module(Module *module, Scope *scope, const Span *site, bool *returned) {
    Machine *machine = module->machine;
    if (!module->statements)
        compile_top_level(module);
    size_t size = frame_size(module->slot_count, machine->frame, site);
    Frame *frame = memset(alloca(size), 0, size);
    push_file_frame(frame, machine, module->source.name, site);
    frame->slots_in_use = module->slot_count;
    frame->view = scope_view_new(module, scope, NULL);

    for (size_t i = 0; i < module->statement_count; i++)
        hoist(module->statements[i], frame);
    Value value = UNIT;
    for (size_t i = 0; i < module->statement_count && !is_jump(value); i++) {
        value_release(value);
        value = run(module->statements[i], frame);
    }
    *returned = is_jump(value);
    frame_end(frame);
    return *returned ? frame->result : value;
}

Value machine_run(Machine *machine, Module *entry, bool *returned) {
    machine->top_level.module = machine->top_level.root = entry;
    return value_temporary(run_module(entry, machine->global, NULL, returned));
}

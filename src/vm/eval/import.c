/* Running a file's top level, and `import`. */
#include "vm/eval/compiler.h"
#include "vm/invoke.h"
#include "vm/output.h"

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

static void push_file_frame(Frame *frame, Machine *machine, const char *file, const Span *site) {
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

typedef struct {
    Code code;
    Chars path;
    bool is_aliased;
    Binding alias;
} Import;

/* Loads it under a frame, so that a syntax error's traceback names the import. */
static Module *load(Machine *machine, const ModulePlace *place, const Span *site) {
    Frame frame;
    push_file_frame(&frame, machine, place->name, site);
    Module *module = module_load(machine, place);
    frame_end(&frame);
    return module;
}

/* Runs it as the innermost top level. */
static void run_imported(Machine *machine, TopLevel top_level, Scope *scope, const Span *site) {
    TopLevel outer = machine->top_level;
    top_level.outer = &outer;
    machine->top_level = top_level;
    bool returned;
    value_release(run_module(top_level.module, scope, site, &returned));
    if (returned)
        output_exit(0);
    machine->top_level = outer;
}

static void import_plainly(const Import *import, const ModulePlace *place, Frame *frame) {
    const TopLevel *importer = &frame->machine->top_level;
    if (table_find(importer->imported, place->identity))
        return;
    TopLevel top_level = {.module = load(frame->machine, place, &import->code.span),
                          .root = importer->root,
                          .imported = importer->imported};
    table_set(importer->imported, place->identity, UNIT);
    run_imported(frame->machine, top_level, frame->view->scope, &import->code.span);
}

static void import_aliased(const Import *import, const ModulePlace *place, Frame *frame) {
    Machine *machine = frame->machine;
    for (const TopLevel *running = &machine->top_level; running->outer; running = running->outer)
        if (running->is_aliased && str_equal(running->module->identity, place->identity))
            return;
    Module *module = load(machine, place, &import->code.span);
    Scope *scope = scope_new(machine->global, SCOPE_MODULE);
    TopLevel top_level = {
        .module = module, .root = module, .imported = table_new(0), .is_aliased = true};
    run_imported(machine, top_level, scope, &import->code.span);
    Table *record = scope_snapshot(scope);
    record->origin = &module->alias_origin;
    bind(frame, &import->alias, value_retain(record_value(record)));
}

static Value run_import(Code *code, Frame *frame) {
    const Import *import = (Import *)code;
    Mark mark = temporaries_mark();
    ModulePlace place;
    context.at = &code->span;
    const char *problem = module_find(frame->machine->top_level.module, import->path, &place);
    if (problem)
        fail("cannot import \"%.*s\": %s", (int)import->path.length, import->path.bytes, problem);
    if (import->is_aliased)
        import_aliased(import, &place, frame);
    else
        import_plainly(import, &place, frame);
    temporaries_cut(mark);
    return UNIT;
}

Code *compile_import(Compiler *compiler, const Node *node) {
    Import *import = code_new(compiler, node, run_import, sizeof *import);
    import->path = node->string;
    import->is_aliased = node->name != NULL;
    if (node->name)
        import->alias = resolve_binding(compiler, node->name);
    return &import->code;
}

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

static bool is_running(const Machine *machine, const Str *identity) {
    for (const TopLevel *level = &machine->top_level; level->outer; level = level->outer)
        if (level->has_own_scope && str_equal(level->module->identity, identity))
            return true;
    return false;
}

/* Runs the module in a scope of its own, and gives a record of the names that it exports. */
static Table *run_in_own_scope(Module *module, Module *root, Table *imported, const Span *site) {
    Machine *machine = module->machine;
    if (module->is_builtins)
        return table_copy(machine->builtins);
    bool is_std = module->source.is_std;
    Scope *scope = scope_top_level(machine->builtins, is_std ? NULL : machine->global);
    TopLevel top_level = {
        .module = module, .root = root, .imported = imported, .has_own_scope = true};
    run_imported(machine, top_level, scope, site);
    return is_std ? scope_public_snapshot(scope) : scope_snapshot(scope);
}

static void import_file_plainly(Module *module, Frame *frame, const Span *site) {
    const TopLevel *importer = &frame->machine->top_level;
    TopLevel top_level = {.module = module, .root = importer->root, .imported = importer->imported};
    table_set(importer->imported, module->identity, UNIT);
    run_imported(frame->machine, top_level, frame->view->scope, site);
}

/* The modules that it imports plainly count as imported too, since their names come with it.
 * std/builtins never counts, so that each import of it binds the builtins again. */
static void import_std_plainly(Module *module, Frame *frame, const Span *site) {
    const TopLevel *importer = &frame->machine->top_level;
    Table *imported = table_new(0);
    if (!module->is_builtins)
        table_set(imported, module->identity, UNIT);
    const Table *exports = run_in_own_scope(module, importer->root, imported, site);
    for (const Entry *entry = NULL; (entry = table_next(exports, entry));)
        variable_bind(scope_variable(frame->view->scope, entry->key), entry->value);
    for (const Entry *entry = NULL; (entry = table_next(imported, entry));)
        table_set(importer->imported, entry->key, UNIT);
}

static void import_plainly(const ModulePlace *place, Frame *frame, const Span *site) {
    Machine *machine = frame->machine;
    if (table_find(machine->top_level.imported, place->identity))
        return;
    if (!place->is_std)
        import_file_plainly(load(machine, place, site), frame, site);
    else if (!is_running(machine, place->identity))
        import_std_plainly(load(machine, place, site), frame, site);
}

static void import_aliased(const Import *import, const ModulePlace *place, Frame *frame) {
    if (is_running(frame->machine, place->identity))
        return;
    Module *module = load(frame->machine, place, &import->code.span);
    Table *record = run_in_own_scope(module, module, table_new(0), &import->code.span);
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
        import_plainly(&place, frame, &code->span);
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

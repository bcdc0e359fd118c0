/* `import`: plain or aliased, of a file or of a module of std. */
#include "transforms/record.h"
#include "vm/eval/compiler.h"
#include "vm/output.h"

typedef struct {
    Code code;
    Chars path;
    bool is_aliased;
    Binding alias;
} ImportCode;

/* Loads the module under a frame, so that a syntax error's traceback names the import. */
static Module *load(Machine *machine, const ModulePlace *place, const Span *site) {
    Frame frame;
    push_file_frame(&frame, machine, place->name, site);
    Module *module = module_load(machine, place);
    frame_end(&frame);
    return module;
}

/* Runs the module as the innermost top level. */
static void run_imported(Machine *machine, TopLevel top_level, Scope *scope, const Span *site) {
    TopLevel outer = machine->top_level;
    top_level.outer = &outer;
    machine->top_level = top_level;
    bool returned;
    run_module(top_level.module, scope, site, false, &returned);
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

/* The module's own plain imports count as imported too, since their names are bound with its own.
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

static void import_aliased(const ImportCode *import, const ModulePlace *place, Frame *frame) {
    if (is_running(frame->machine, place->identity))
        return;
    Module *module = load(frame->machine, place, &import->code.span);
    Table *record = run_in_own_scope(module, module, table_new(0), &import->code.span);
    record->origin = &module->alias_origin;
    record->is_pristine = true;
    bind(frame, &import->alias, value_retain(record_value(record)));
}

/* Any other import depends on what its machine has done before, and each worker has its own. */
static bool may_import_in_item(const ImportCode *import, const Frame *frame) {
    return frame->view->module->source.is_std || (import->is_aliased && is_std_path(import->path));
}

static Value run_import(Code *code, Frame *frame) {
    const ImportCode *import = (ImportCode *)code;
    record_effect("has", "an import");
    Mark mark = temporaries_mark();
    ModulePlace place;
    context.at = &code->span;
    if (frame->machine->is_in_item && !may_import_in_item(import, frame))
        fail("inside pmap, only a module of std can be imported, and only with `as`; move this "
             "import to the top of the file");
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
    ImportCode *import = code_new(compiler, node, run_import, sizeof *import);
    for (const Compiler *around = compiler; around && around->function; around = around->outer)
        around->function->has_import = true;
    import->path = node->string;
    import->is_aliased = node->name != NULL;
    if (node->name)
        import->alias = resolve_binding(compiler, node->name);
    return &import->code;
}

#include "check/domain/symbol.h"

#include <sys/stat.h>

#include "check/domain/checker.h"
#include "check/rules/rules.h"
#include "vm/machine.h"

static Symbol *symbol_new(Checker *c, Chars text) {
    Symbol *symbol = NEW(c, Symbol);
    symbol->text = arena_copy(&c->arena, text);
    symbol->serial = c->symbols->count;
    return symbol;
}

static void find_predefined(Checker *c, Symbol *symbol, Str *key) {
    const Entry *entry = table_find(c->machine->builtins, key);
    if (entry && entry->value.kind == KIND_UNIT) {
        symbol->predefined = abstract_any(ABSTRACT_UNIT);
    } else if (entry && entry->value.kind == KIND_BUILTIN && entry->value.native->builtin->name) {
        symbol->predefined = abstract_builtin(c, entry->value.native->builtin);
        symbol->is_added = entry->value.native->builtin->added;
    }
}

Symbol *symbol_for(Checker *c, Chars text) {
    const Entry *entry = table_find_chars(c->symbols, text);
    if (entry)
        return (Symbol *)entry->value.opaque;
    Mark mark = temporaries_mark();
    Symbol *symbol = symbol_new(c, text);
    Str *key = str_new(text);
    find_predefined(c, symbol, key);
    table_set(c->symbols, key, opaque_value(symbol));
    temporaries_cut(mark);
    return symbol;
}

Symbol *symbol_of(Checker *c, const Name *name) {
    return symbol_in(c, c->script, name);
}

/* As scope_std_variable() has it at run time. */
static Symbol *as_std_sees(Checker *c, Symbol *public) {
    bool is_private = public->text.bytes[0] == '_';
    if (!is_private && !public->is_added)
        return public;
    Symbol *own = symbol_new(c, public->text);
    own->predefined = public->predefined;
    own->is_added = public->is_added;
    own->is_private = true;
    own->published = is_private ? NULL : public;
    return own;
}

Symbol *first_variable_symbol(Checker *c, Script *script, const Name *name) {
    Symbol *public = symbol_in(c, script, name);
    return script->module->source.is_std ? as_std_sees(c, public) : public;
}

typedef struct {
    Machine *machine;
    ModulePlace place;
    Module *module;
} Loading;

static void load(void *data) {
    Loading *loading = data;
    loading->module = module_load(loading->machine, &loading->place);
}

/* To read a pipe would take its text away from the run. */
static bool can_be_read_twice(const ModulePlace *place) {
    struct stat status;
    return !place->file || (stat(place->file, &status) == 0 && S_ISREG(status.st_mode));
}

Script *script_imported(Checker *c, const Module *importer, Chars path, const char **problem) {
    Loading loading = {.machine = c->machine};
    *problem = module_find(importer, path, &loading.place);
    if (*problem)
        return NULL;
    Value known = table_get(c->scripts, loading.place.identity);
    if (!is_absent(known))
        return (Script *)known.opaque;
    if (can_be_read_twice(&loading.place) && !attempt(load, &loading))
        return survey(c, loading.module);
    table_set(c->scripts, loading.place.identity, opaque_value(NULL));
    return NULL;
}

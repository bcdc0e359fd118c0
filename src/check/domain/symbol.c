#include "check/domain/symbol.h"

#include <math.h>
#include <sys/stat.h>

#include "check/domain/callee.h"
#include "check/domain/units.h"
#include "vm/machine.h"

/* Messages print the text as a C string, and a Str has no final NUL. */
static Symbol *symbol_new(Checker *c, Chars text) {
    Symbol *symbol = NEW(c, Symbol);
    symbol->text = arena_copy(&c->arena, text);
    symbol->serial = c->symbols->count;
    return symbol;
}

static void find_builtin(Checker *c, Symbol *symbol, Str *key) {
    Value value = table_get(c->machine->builtins, key);
    symbol->is_builtin = !is_absent(value);
    if (value.kind == KIND_UNIT)
        symbol->builtin = abstract_any(ABSTRACT_UNIT);
    else if (value.kind == KIND_NUMBER)
        symbol->builtin = in_units(c, abstract_number(c, value.number),
                                   isfinite(value.number) ? NULL : &ZERO_UNITS);
    else if (value.kind == KIND_BUILTIN && value.native->builtin->name)
        symbol->builtin = abstract_function(
            c, (Callee){.form = CALLEE_BUILTIN, .builtin = value.native->builtin});
}

Symbol *symbol_for(Checker *c, Chars text) {
    const Entry *entry = table_find_chars(c->symbols, text);
    if (entry)
        return (Symbol *)entry->value.opaque;
    Mark mark = temporaries_mark();
    Str *key = str_new(text);
    Symbol *symbol = symbol_new(c, text);
    find_builtin(c, symbol, key);
    table_set(c->symbols, key, opaque_value(symbol));
    temporaries_cut(mark);
    return symbol;
}

const AbstractValue *all_builtins(Checker *c,
                                  const AbstractValue *value_of(Checker *, const Symbol *)) {
    const Table *builtins = c->machine->builtins;
    const AbstractValue **items = NEW_ARRAY(c, const AbstractValue *, builtins->count);
    Symbol **keys = NEW_ARRAY(c, Symbol *, builtins->count);
    size_t count = 0;
    for (const Entry *entry = NULL; (entry = table_next(builtins, entry)); count++) {
        keys[count] = symbol_for(c, str_chars(entry->key));
        items[count] = value_of(c, keys[count]);
    }
    spend(c, count);
    AbstractValue *record = abstract_items(c, ABSTRACT_RECORD, items, count);
    record->parts.keys = keys;
    return record;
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

/* Reading a pipe would consume the text that the run needs. */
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

/* symbol.h: the files of a program, and what can be told of a name from their text alone.
 *
 * A Name belongs to one file. A Symbol is the same word in all of them. */
#ifndef TWILL_CHECK_DOMAIN_SYMBOL_H
#define TWILL_CHECK_DOMAIN_SYMBOL_H

#include "check/domain/abstract_value.h"
#include "check/domain/lookup.h"
#include "vm/module.h"

/* A module, as the checker sees it. */
typedef struct Script {
    Module *module;
    Symbol **symbols; /* by the index of a Name, filled at first need */

    struct ScriptImport *imports;
} Script;

typedef struct ScriptImport {
    struct ScriptImport *next;
    const Node *node;
    Script *script; /* NULL if it cannot be read */
    bool is_late;   /* it follows a declaration */
} ScriptImport;

/* A `struct`, `enum` or `type`. */
typedef struct Declaration {
    const Node *node;
    Script *script;
    Symbol *name;
    Lookup fields;               /* by symbol, unless it is an enum */
    struct Declaration *earlier; /* another of the same name */

} Declaration;

struct Symbol {
    Chars text;
    size_t serial;
    bool is_builtin;              /* a file's top level starts out with this name */
    const AbstractValue *builtin; /* its value, or NULL; the prelude has those of Opt and Res */

    /* From any of the files */
    Declaration *type;        /* the latest, but one of the checked file before any other */
    const Declaration *owner; /* the enum that has a variant of this name */
    const Node *variant;
    bool has_rival_owner; /* another enum has too */
    bool is_ambiguous;    /* and neither enum takes precedence */
    bool is_unit, is_type_parameter;
    bool is_assigned_field; /* `r.name = ...` stands somewhere */

    /* From the checked file, and from an import that assigns to a name which is not its own */
    bool is_reassigned;
    bool is_assigned_nonlocally; /* by a function other than the one that declares it */
};

/* The one symbol with that text. */
Symbol *symbol_for(Checker *c, Chars text);

/* The same for a name of that file. */
static inline Symbol *symbol_in(Checker *c, Script *script, const Name *name) {
    Symbol **symbol = &script->symbols[name->index];
    return *symbol ? *symbol : (*symbol = symbol_for(c, name->text));
}

/* The field of that name in a struct or a `type`, or NULL. */
static inline const Node *member_named(const Declaration *type, const Symbol *name) {
    return lookup_get(&type->fields, name);
}

/* The contents of a record that has every builtin. `value_of` gives each its value. */
const AbstractValue *all_builtins(Checker *c,
                                  const AbstractValue *value_of(Checker *, const Symbol *));

/* The file that an import leads to, surveyed, or NULL if it cannot be found or parsed. In that
 * case *problem may say why. */
Script *script_imported(Checker *c, const Module *importer, Chars path, const char **problem);

/* survey.c: reads a file, and those that it imports, to fill in their Symbols. */
Script *survey(Checker *c, Module *module);

#endif

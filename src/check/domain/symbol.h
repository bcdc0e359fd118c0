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
    Symbol **symbols;   /* by the index of a Name, filled at first need */
    Symbol **variables; /* the same as names of variables, which a module of std keeps apart */
    struct Import *imports;
} Script;

typedef struct Import {
    struct Import *next;
    Script *script;
    bool is_plain;
} Import;

/* A `struct`, `enum` or `type`. */
typedef struct Declaration {
    const Node *node;
    Script *script;
    Symbol *name;
    Lookup fields;               /* by symbol, unless it is an enum */
    struct Declaration *earlier; /* another of the same name */
    bool has_run;                /* the deep pass has come to it */
} Declaration;

struct Symbol {
    Chars text;
    size_t serial;
    const AbstractValue *predefined; /* a builtin, or NULL */
    bool is_added;                   /* the builtin is newer than twill 1.7 */
    Symbol *published; /* for a name that std keeps apart: the one that programs see, if any */
    bool is_private;

    /* From any of the files */
    Declaration *type;        /* the latest, but one of the checked file before any other */
    const Declaration *owner; /* the enum that has a variant of this name */
    const Node *variant;
    bool has_rival_owner; /* another enum has too */
    bool is_ambiguous;    /* and neither takes the name outright */
    bool is_unit, is_type_parameter;
    bool is_assigned_field; /* `r.name = ...` stands somewhere */

    /* From the checked file, and from an import that assigns to a name which is not its own */
    bool is_reassigned;
    bool is_assigned_from_afar; /* by a function other than the one that declares it */

    /* From the deep pass */
    const AbstractValue *latest_case;
    bool is_read_blindly, is_assigned_blindly; /* by a function that has got loose: see share.h */
};

/* The one symbol with that text. */
Symbol *symbol_for(Checker *c, Chars text);

/* The same for a name of that file. */
static inline Symbol *symbol_in(Checker *c, Script *script, const Name *name) {
    Symbol **symbol = &script->symbols[name->index];
    return *symbol ? *symbol : (*symbol = symbol_for(c, name->text));
}

/* The same for a name of the file that is being walked. */
Symbol *symbol_of(Checker *c, const Name *name);

/* For variable_symbol(), the first time that it meets the name. */
Symbol *first_variable_symbol(Checker *c, Script *script, const Name *name);

/* The symbol under which a variable of that name is bound. */
static inline Symbol *variable_symbol(Checker *c, Script *script, const Name *name) {
    Symbol **symbol = &script->variables[name->index];
    return *symbol ? *symbol : (*symbol = first_variable_symbol(c, script, name));
}

/* The file that an import leads to, surveyed, or NULL if it cannot be found or parsed. In that
 * case *problem may say why. */
Script *script_imported(Checker *c, const Module *importer, Chars path, const char **problem);

/* survey.c: reads a file, and those that it imports, for the facts that a Symbol holds. */
Script *survey(Checker *c, Module *module);

#endif

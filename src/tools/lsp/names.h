/* names.h: static name resolution: where each name is defined.
 *
 * A run binds names as it goes, so this is an approximation: a name
 * means its latest definition above it in the nearest scope, or failing that one
 * further down which is hoisted, or which a function will find by the time it is
 * called. Results are temporaries. */
#ifndef TWILL_TOOLS_LSP_NAMES_H
#define TWILL_TOOLS_LSP_NAMES_H

#include "tools/lsp/document.h"
#include "vm/builtin.h"

typedef enum {
    DEFINES_VARIABLE,
    DEFINES_FUNCTION,
    DEFINES_ALIAS,
    DEFINES_FIELD,
    DEFINES_CASE,
    DEFINES_STRUCT,
    DEFINES_ENUM,
    DEFINES_UNIT,
} DefinitionKind;

typedef struct {
    Object object;
    DefinitionKind kind;
    Module *module;
    const Node *node;  /* the node that has the name */
    const Node *owner; /* the statement, function or record that it is part of, or itself */
    ByteRange at;      /* the name */
} Definition;

/* A List or a Table holds Definitions as these values. NULL for ABSENT. */
static inline const Definition *as_definition(Value value) {
    return is_absent(value) ? NULL : (const Definition *)value.object;
}

/* Definitions by name. */
typedef struct {
    Table *values, *types;
} Names;

/* Whether the node declares a type or a unit, whose names are apart from those of values. */
bool declares_type(const Node *node);

/* What the statement itself defines, an enum's cases aside. */
List *definitions_in(Module *module, const Node *statement);

/* The fields or cases of a `struct`, `type`, `enum` or record literal; none for another node. */
List *members_in(Module *module, const Node *node);

/* The nodes that hold the offset or end there, outermost first. */
typedef struct {
    const Node **nodes;
    size_t count;
} Ancestry;

Ancestry ancestry_at(const Module *module, uint32_t offset);

/* What can be named at the offset, with whatever is being defined right there. */
Names names_at(Module *module, uint32_t offset);

/* What may follow the name and a dot: a module's members, a record's fields, an enum's cases. */
Names members_of(const Definition *definition);

/* The labels that the node takes: for a call, the function's parameters, and for a typed literal,
 * the struct's fields. */
Names labels_of(Module *module, const Node *node);

/* Whether it is the `core` of `import "std/builtins" as core`. The definition may be NULL. */
bool is_builtins_alias(const Definition *definition);

/* What a name or a dotted path means, or NULL. A value is preferred unless `wants_type`. */
const Definition *resolve_path(Names names, Chars path, bool wants_type);

#endif

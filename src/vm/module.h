/* module.h: one source file, parsed, with the code that has been made from it so far.
 *
 * A module holds no variables, so every run of the same text shares it. It lasts
 * as long as its machine. */
#ifndef TWILL_VM_MODULE_H
#define TWILL_VM_MODULE_H

#include "base/arena.h"
#include "syntax/tree.h"
#include "value/list.h"
#include "value/table.h"
#include "vm/notes/notes.h"

typedef struct Module Module;

/* The struct or the aliased module that a record came from. Programs cannot see it. */
typedef struct Origin {
    Object object;        /* counted only for a struct */
    Table *conversions;   /* for a struct: each field's Conversion, as an I64 */
    const Module *module; /* for an alias */
} Origin;

/* A struct's, as a temporary. */
Origin *origin_new(Table *conversions);

/* A place where a function looks up a name in a Scope. */
typedef struct Mention {
    Str *name;
    Str *member;    /* the name after its dot, or NULL */
    uint32_t index; /* of the Name */
    const struct Mention *older;
} Mention;

struct Module {
    Object object;
    Machine *machine;
    Str *identity; /* its std name, or its absolute path */
    Source source;
    Tree tree;
    bool is_builtins; /* std/builtins: its text is only a comment, and it exports every builtin */

    Arena arena;              /* holds the tree and the code */
    List *constants;          /* keeps alive the values that the code points at */
    struct Code **statements; /* NULL until its first run */
    size_t statement_count;
    uint32_t slot_count;
    TreeNotes notes;
    struct Local **locals;         /* for the compiler: the innermost local of each Name */
    const struct LocalType *types; /* for the compiler: those of the top level */

    /* For eval/reflect.h. The lists have the newest first. */
    const Mention *last_mention;
    struct Function *functions, **functions_by_offset;

    /* Origins by name: the module's own structs, and those that its plain imports declared. */
    Table *structs, *imported_structs;
    Origin alias_origin;

    Table *enums; /* a record of the cases of each, from its top level and its plain imports' */
};

/* Where an import leads. The parts are temporaries. */
typedef struct {
    Str *identity;
    const char *name; /* for messages */
    bool is_std, is_builtins;
    const char *file; /* or NULL, for a module that is built in */
    Chars built_in;
} ModulePlace;

/* Whether an import of this path names a module of std, and not a file. */
bool is_std_path(Chars path);

/* Returns NULL, or why an import of this path finds nothing. The importer is the file whose top
 * level is running, or NULL if none is. */
const char *module_find(const Module *importer, Chars path, ModulePlace *place);

/* Reads and parses the module, or fails. */
Module *module_load(Machine *machine, const ModulePlace *place);

/* As module_load(), given the text. It is copied if the place has a file. */
Module *module_load_text(Machine *machine, const ModulePlace *place, Chars text);

/* As module_load(), for a program's entry file. Messages name it as the path was typed. */
Module *module_load_entry(Machine *machine, const char *path);

/* The bytes of an entry file as they are, in a temporary. Fails where loading it would. */
Chars module_read_entry(const char *path);

/* Parses a copy of the text as if it were the file at that path. The machine does not keep the
 * module: it is a temporary. */
Module *module_from_text(Machine *machine, const char *path, Chars text);

/* Keeps the value alive as long as the module. */
Value module_keep(Module *module, Value value);

#endif

/* machine.h: one running program, and all that lasts as long as it does. */
#ifndef TWILL_VM_MACHINE_H
#define TWILL_VM_MACHINE_H

#include "vm/builtin.h"

/* A file whose top level is running. */
typedef struct TopLevel {
    struct Module *module;
    struct Module *root; /* the entry file or aliased module that gets its names */
    Table *imported;     /* the modules imported plainly under that root, which are not run again */
    bool has_own_scope;  /* an aliased module, or a module of std */
    const struct TopLevel *outer;
} TopLevel;

struct Machine {
    /* What args() gives. */
    const char *const *words;
    size_t word_count;
    bool hides_words; /* from args(), though not from invocation() */

    bool is_suite; /* so any exit(n) but exit(0) must give a status that fails */

    /* The working directory at the start, if the process has left it. */
    const char *first_folder;

    /* An editor's texts, as Strs by absolute path, to be read in place of those files; or NULL. */
    const Table *open_texts;

    /* Builtins create these on first use. The machine owns a reference to each. */
    List *streams; /* the generators of rng_open, by handle */
    List *models;  /* boosted models, by handle */

    /* The latest call of `progress`: its arguments, and its place in the count of effects. The
     * sequence is not owned, and serves only to be compared. */
    struct {
        const Object *sequence;
        Str *label; /* owned, or NULL */
        uint64_t effect;
    } last_progress;

    /* These belong to parallel/. */
    Object *parallel;     /* owned, or NULL: the workers, and what they keep between calls */
    BuiltinFn *host_gate; /* if set, it runs in place of any builtin that TOUCHES_HOST */
    bool is_in_item;      /* of a pmap */

    /* The remaining fields belong to vm/. */
    const Builtin *const *families;
    struct Frame *frame;      /* the innermost call */
    TopLevel top_level;       /* the innermost */
    struct Module *compiling; /* the module whose `locals` a compiler is using, or NULL */
    struct Scope *global;
    Table *builtins;     /* every predefined name */
    Table *signatures;   /* of builtins, by the text of their params */
    Table *names;        /* interned names and literals, which mostly compare by pointer */
    Table *modules;      /* by identity */
    Table *cases;        /* the latest of each name */
    Table *enums;        /* the latest of each name at a top level, as a record of its cases */
    Table *structs;      /* the latest of each name */
    size_t struct_epoch; /* invalidates inline caches when a struct's name changes its meaning */
    List *hot_loops;     /* what vm/loops/ keeps for each, or NULL */
    size_t enum_epoch;   /* likewise, for recordings, when an enum is declared */
    Object *hot_states;  /* owned, or NULL: the list of record/hot.c, which has the recordings */
    size_t recorded_bytes;
    const Native *range, *len, *progress; /* intrinsics: the evaluator inlines their calls */
};

/* A handle that is made in an item of a pmap dies with the item. Its number is one that is valid
 * only in items, so that it never comes to name something else outside. */
#define FIRST_HANDLE_IN_ITEM ((uint64_t)1 << 32)

static inline Value machine_handle(const Machine *machine, size_t number) {
    return number_value((double)(number + (machine->is_in_item ? FIRST_HANDLE_IN_ITEM : 0)));
}

static inline uint64_t machine_handle_number(const Machine *machine, Value handle) {
    uint64_t bits = (uint64_t)value_bits(handle);
    return machine->is_in_item && bits >= FIRST_HANDLE_IN_ITEM ? bits - FIRST_HANDLE_IN_ITEM : bits;
}

/* Each family ends with an entry that has no name, and the list ends with NULL. */
Machine *machine_new(const Builtin *const *families);
void machine_free(Machine *machine);

/* Calls the global `main` if it is a function of no parameters, and gives the exit status. */
int machine_call_main(Machine *machine);

/* Ends the process as exit(n) does, given the low bits of n. */
_Noreturn void machine_exit(const Machine *machine, uint32_t n);

/* As protect(), for a body that runs twill code. After a failure has been reported, the calls and
 * imports that it cut short are ended and all that they held is released, so the machine can go
 * on. Their assignments are not undone, and an import that failed may be tried again. */
bool machine_protect(Machine *machine, ProtectedFn *body, ReportFn *report, void *data);

/* Shows a failure, with the calls in progress. It is for protect()'s report. */
void machine_report(const Machine *machine, const char *message);

/* The interned Str with these bytes, borrowed. */
Str *machine_intern(Machine *machine, Chars chars);

/* The absolute folder of the file whose top level is running, as a temporary. */
const char *machine_script_folder(const Machine *machine);

/* The text that importing the path would read, or NULL if it would find none. */
Str *module_source(Machine *machine, Chars path);

#endif

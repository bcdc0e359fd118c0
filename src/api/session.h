/* session.h: a machine whose global scope lasts from one entry to the next.
 *
 * An entry is a file, or text such as a notebook's cell. The first is checked as a program. A later
 * one is checked after the declarations of those before it, against the data as it is by then. */
#ifndef TWILL_API_SESSION_H
#define TWILL_API_SESSION_H

#include "check/check.h"
#include "vm/machine.h"

/* A check of one entry. */
typedef struct {
    const Report *report;
    const Source *checked, *entry; /* the same, unless earlier declarations were put in front */
    uint32_t start, entry_start;   /* where its first statement is in each */
} EntryCheck;

typedef struct {
    Machine *machine;
    bool checks;
    bool warns; /* even of an entry that no error would stop, as in the REPL */
    size_t entry_count;
    List *modules;      /* of the entries that made code or types which values may still use */
    Module *latest;     /* owned, or NULL */
    Module *file;       /* the latest that was loaded from a file, or NULL */
    Text *declared;     /* the statements so far that tell the checker something */
    Text *lasting;      /* the types and imports among them, less repeats */
    EntryCheck refusal; /* the reason for the failure on its way, if it has a report */
} Session;

/* The session starts as zeros. It may be ended even if this fails. */
void session_start(Session *session, bool checks);
void session_end(Session *session);

/* Loading, running and describing may fail, and are to be called under machine_protect(). */

void session_load(Session *session, const char *path);

/* Gives the last statement's value, as a temporary. The name may be NULL. */
Value session_run(Session *session, const char *name, Chars text);

/* For a call from outside: relative paths start from the latest file's folder, if there is one. */
void session_prepare_call(const Session *session);

/* What the checker knows of the expression. Nothing is run. */
Description session_describe(Session *session, Chars expression);

/* Shows any failure of the session, as machine_report() does. */
void session_report(Session *session, const char *message);

/* What a global name, or a dotted path of fields from one, holds now; or ABSENT. Nothing is run.
 * "std/builtins.sum" is the builtin, whatever hides its name. */
Value session_value(const Session *session, Chars path);

#endif

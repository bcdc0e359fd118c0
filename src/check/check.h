/* check.h: finds a program's errors without running it.
 *
 * An error is an operation that must fail, or a broken contract: an annotation, a unit, an
 * incomplete `match`. The checker reports nothing that it cannot be sure of. Its budget counts
 * steps, so the verdict is the same on every machine. docs/checker.md has the rules. */
#ifndef TWILL_CHECK_CHECK_H
#define TWILL_CHECK_CHECK_H

#include "check/domain/message.h"
#include "check/domain/purpose.h"
#include "vm/module.h"

typedef struct Report {
    Object object;
    Diagnostic *diagnostics; /* in the order of the checked file */
    bool has_error;
    struct Checker *checker;
} Report;

/* A temporary, to be released before the machine is freed. Imports are loaded into the machine,
 * where a run finds them parsed; nothing else of the machine changes. */
Report *check_module(Module *module, CheckPurpose purpose);

/* As CHECK_FOR_SESSION, for an entry that is about to run. Its first statement is at `start`, which
 * is not 0. Of the earlier entries, it relies on nothing that running them may have changed. */
Report *check_entry(Module *module, uint32_t start);

/* The same without the type check, for an entry that will run in any case. A broken contract is
 * then a warning. */
Report *check_entry_for_warnings(Module *module, uint32_t start);

/* On standard error. */
void report_print(const Report *report, bool with_warnings);

/* What is known of a value, in words. The parts are temporaries. */
typedef struct {
    const char *type;  /* `a tensor of shape [2, 3]`, `a scalar`, `Str`; NULL if nothing is known */
    const char *shape; /* `[2, 3]` with any unit; NULL unless it is a tensor or a scalar */
    List *fields;      /* the names, as Strs, of a record's fields or a module's members; or NULL */
    List *field_types; /* beside each of them, its `type` as a Str, which may be empty */
} Description;

/* For an editor: what a name or a field of the checked file holds at that place, over all the
 * times that it is reached. A name may be one that a `let` or a `for` binds, or a parameter. Any
 * other expression is described only if it gives a record. */
Description report_describe(const Report *report, const Node *node);

/* A name or a dotted path, as seen from the end of the file's top level. */
Description report_describe_path(const Report *report, Chars path);

/* The value of the file's last statement. */
Description report_describe_result(const Report *report);

#endif

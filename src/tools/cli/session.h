/* session.h: the REPL's machine, whose global scope lasts from one entry to the next. */
#ifndef TWILL_TOOLS_CLI_SESSION_H
#define TWILL_TOOLS_CLI_SESSION_H

#include "vm/machine.h"

typedef struct {
    Machine *machine;
    size_t entry_count;
    List *modules;  /* of the entries that made code or types which values may still use */
    Text *declared; /* the statements so far that tell the checker something */
} Session;

Session session_start(void);
void session_end(Session *session);

/* Runs the entry and prints its value. A failure is shown, and the session goes on. */
void session_run(Session *session, Chars entry);

typedef enum { ASK_TYPE, ASK_SHAPE } Question;

/* Prints what the checker knows of the expression, or shows its complaint. Nothing is run. */
void session_ask(Session *session, Question question, Chars expression);

/* What a global name, or a dotted path of fields from one, holds now; or ABSENT. Nothing is run. */
Value session_value(const Session *session, Chars path);

#endif

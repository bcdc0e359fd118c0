/* outside.h: the data files of a run, and what the program has done to them so far.
 *
 * Each file that the program may have written has a cell, so branches and loops treat it as they do
 * a variable. Any other file holds what it does on the disk, until the program may have written to
 * a path that is not known. */
#ifndef TWILL_CHECK_DOMAIN_OUTSIDE_H
#define TWILL_CHECK_DOMAIN_OUTSIDE_H

#include "check/domain/checker.h"

/* What to do with a table that is too large to read at each check. */
typedef enum {
    TABLES_GUESSED, /* take its first rows as typical; a diagnostic must then be confirmed */
    TABLES_READ,    /* read all of it */
    TABLES_OPEN,    /* leave open whatever is not certain */
} TablePolicy;

typedef struct Outside {
    Module *top_level; /* whose folder a relative path starts at */
    bool is_readable;  /* not while a session's earlier entries are walked */
    TablePolicy policy;
    bool has_guessed, has_sources, has_text; /* of what has been read */

    AbstractCell has_lost_track; /* a Bool: some file that has no cell may have been written */
    AbstractCell has_written;    /* a Bool */
    struct WrittenFile *written;
    Lookup by_path; /* the same, by the symbol of the real path */

    Lookup readings;   /* by the symbol of a call's text: what it found on the disk */
    size_t bytes_read; /* towards the budget */
} Outside;

Outside *outside_new(Checker *c, TablePolicy policy);

/* The absolute path that a builtin makes of the argument, as a temporary. NULL if it is unknown. */
const char *known_path(Checker *c, const AbstractValue *path);

/* The program writes to that path, or to any at all if it is NULL. `contents` is what `load` would
 * then give, with no cells in it, or UNKNOWN. */
void note_write(Checker *c, const char *path, const AbstractValue *contents);

/* Those contents, or NULL if the program cannot have written to the file. */
const AbstractValue *written_contents(Checker *c, const char *path);

/* The size of a regular file that can be read without disturbing the run. Otherwise 0. */
size_t readable_size(const char *path);

#endif

/* message.h: a diagnostic of the checker, as its callers see it. */
#ifndef TWILL_CHECK_DOMAIN_MESSAGE_H
#define TWILL_CHECK_DOMAIN_MESSAGE_H

#include "base/text/source.h"

/* A further line of a diagnostic: some words, and then a place unless at.source is NULL. */
typedef struct Note {
    struct Note *next;
    const char *text;
    Span at;
} Note;

typedef struct Diagnostic {
    struct Diagnostic *next;
    bool is_error; /* or else a warning */
    const char *message;
    Span at;
    ByteRange in_checked_file; /* `at` or, if that lies in an import, the call that leads to it */
    Note *notes;
} Diagnostic;

#endif

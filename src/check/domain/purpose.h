/* purpose.h: what a check is for. */
#ifndef TWILL_CHECK_DOMAIN_PURPOSE_H
#define TWILL_CHECK_DOMAIN_PURPOSE_H

typedef enum {
    CHECK_FOR_DIAGNOSTICS,
    CHECK_FOR_RUN,    /* the machine will run the module next, so args() is known */
    CHECK_FOR_EDITOR, /* also remembers what each name holds */
    /* The module is a session's entries so far, and then one expression. That expression sees the
     * data in the machine's global variables as it is now, and only its diagnostics are kept. */
    CHECK_FOR_SESSION,
} CheckPurpose;

#endif

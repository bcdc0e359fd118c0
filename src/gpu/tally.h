/* tally.h: what the devices have done, for --profile. It is kept for the whole process. */
#ifndef TWILL_GPU_TALLY_H
#define TWILL_GPU_TALLY_H

#include <stdio.h>

#include "base/common.h"

typedef enum {
    TALLY_KERNEL,
    TALLY_BUILD,
    TALLY_TRANSFER,
    TALLY_FALLBACK, /* an operation that brought an operand back, to run on the CPU */
} TallyKind;

/* From then on a launch waits for its kernel, so that the time goes to the line that asked. */
void tally_start(void);
bool tally_is_on(void);

/* The time to give tally_add() as the start of the work. */
double tally_now(void);

/* The name must last as long as the process. */
void tally_add(TallyKind kind, const char *name, size_t bytes, double start);

/* Any thread may call it. It writes nothing if there is no tally. */
void tally_report(FILE *out);

#endif

/* passes.h: what a Report keeps of the two analyses, for an editor's queries. */
#ifndef TWILL_CHECK_PASSES_H
#define TWILL_CHECK_PASSES_H

#include "check/check.h"
#include "check/domain/analysis.h"

typedef struct {
    const Analysis *analysis;
    void *state;
    struct Env *global; /* NULL if the analysis did not begin */
    Lookup observed;
} FinishedPass;

/* The one allocation behind a Report. */
typedef struct {
    Report report;
    Checker checker;
    FinishedPass type_check, interpretation;
} FullReport;

#endif

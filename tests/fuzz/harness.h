/* harness.h: what the libFuzzer targets share.
 *
 * A target defines fuzz(), which may fail() as it likes. A finding is a crash, a broken assert, a
 * sanitizer's report, a hang, or memory that is still in use afterwards. No input can reach a
 * file: the only modules that an import finds are those of std. */
#ifndef TWILL_FUZZ_HARNESS_H
#define TWILL_FUZZ_HARNESS_H

#include "vm/machine.h"
#include "vm/module.h"

/* The input has a NUL after its end. */
void fuzz(Chars input);

/* Parses the text for a new machine, which lacks the builtins that reach files or the process.
 * Call it at most once in fuzz(), after which both are freed. */
Module *confined_module(Chars text);

/* The path of a file in memory that holds these bytes, until the next call. */
Chars file_holding(Chars bytes);

/* For protect(): a failure is a finding, unless it is for lack of memory. */
ReportFn must_not_fail;

#endif

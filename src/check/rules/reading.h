/* reading.h: what the checker finds in a data file on the disk, within its budget.
 *
 * It runs the builtin's own body, so the file is read by the run's rules and with the call's
 * options. Args.shapes_only has a reader pass over large tensors, and stop after a table's head. */
#ifndef TWILL_CHECK_RULES_READING_H
#define TWILL_CHECK_RULES_READING_H

#include "check/rules/rules.h"

/* Each gives bare contents, or NULL if the file cannot be told: the path or an option is not
 * known, the program may have written to the file, or it is missing, unsound or too large. */

const AbstractValue *tensors_in_file(Checker *c, const BuiltinUse *use);

/* `has_texts` is for a reader whose columns are numbers or text as their cells decide. */
const AbstractValue *table_in_file(Checker *c, const BuiltinUse *use, bool has_texts);

const AbstractValue *text_in_file(Checker *c, const BuiltinUse *use);

/* A copy of bare contents whose tensors are as a reader gives them, and say where they are from. */
const AbstractValue *as_read(Checker *c, const BuiltinUse *use, const AbstractValue *contents);

#endif

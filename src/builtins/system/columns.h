/* columns.h: arguments that say something of a table's columns, by their names. */
#ifndef TWILL_BUILTINS_SYSTEM_COLUMNS_H
#define TWILL_BUILTINS_SYSTEM_COLUMNS_H

#include "vm/builtin.h"

/* The names in a list, of which there are none if it is omitted. */
const Chars *arg_column_names(const Args *args, size_t index, size_t *count);

/* Fails unless the record's fields, of which it has some, are lists or tensors of one length. */
size_t frame_row_count(const Table *frame);

/* The place of a column in its frame. `option` is where the user named it. */
size_t column_place(const Table *frame, Chars name, const char *option);

/* Fails unless the column is an i64 vector. */
const int64_t *column_times(Value cells, Chars name);

/* For each column of the frame, the format that shows its times exactly if the argument names it,
 * and otherwise nothing. */
Chars *arg_time_columns(const Args *args, size_t index, const Table *frame);

/* A column's Str, or ABSENT, from an option that is one Str for all or a record of them. */
Value format_for_column(Value formats, Chars name, const char *option);

#endif

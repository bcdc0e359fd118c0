/* args.h: arguments and results in the forms that the operating system has. */
#ifndef TWILL_BUILTINS_SYSTEM_ARGS_H
#define TWILL_BUILTINS_SYSTEM_ARGS_H

#include "vm/builtin.h"

/* Where a relative path starts. */
Chars script_folder(const Args *args);

/* A path, taken from the script folder unless it is absolute. It ends in a NUL. */
Chars arg_path(const Args *args, size_t index);

/* The same for a file that may be a standard stream, so what has been printed goes out first. */
Chars arg_data_path(const Args *args, size_t index);

/* An Err that reads "cannot VERB PATH: " and then what errno says. */
Value system_err(const char *verb, Chars path);
Value read_err(Chars path);

/* Res of Str and Res of unit. */
Value read_file_result(Chars path);
Value write_file_result(Chars path, Chars contents);

#endif

/* commands.h: the commands of the `twill` program, one to a file. */
#ifndef TWILL_TOOLS_CLI_COMMANDS_H
#define TWILL_TOOLS_CLI_COMMANDS_H

#include "base/common.h"

enum { STATUS_OK, STATUS_FAULT, STATUS_USAGE };

/* The words that follow the command's name. */
typedef struct {
    char **items;
    size_t count;
} Words;

/* Returns the exit status. */
typedef int CommandFn(Words words);

CommandFn command_run, command_check, command_fmt, command_lsp, command_test, command_version,
    command_help, command_doctor, command_repl;

/* Says what is wrong with the command line, and returns STATUS_USAGE. */
int usage_error(const char *format, ...) PRINTF_LIKE(1, 2);

#endif

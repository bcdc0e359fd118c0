/* twill help [NAME] */
#include <stdio.h>

#include "base/suggest.h"
#include "builtins/table.h"
#include "cli/commands.h"

static const char usage[] =
    "Twill: tensors, derivatives and reproducible results.\n"
    "\n"
    "Usage:\n"
    "  twill [run] FILE [WORD ...]  Run a program. args() gives it the words.\n"
    "      --dump=canonical         Then print every global value exactly.\n"
    "      --no-check               Accepted; this version has no checker to skip.\n"
    "  twill test [PATH ...]        Run the files named, and each *_test.tw in the folders.\n"
    "      -v, --verbose            Show the output of the suites that pass too.\n"
    "      --filter TEXT            Run only the suites whose path contains TEXT.\n"
    "  twill version [--verbose]    Print the version.\n"
    "  twill help [NAME]            Print this, or describe a builtin.\n"
    "\n"
    "Not available yet: check, fmt, repl, lsp, doctor.\n"
    "\n"
    "Environment:\n"
    "  TWILL_THREADS  How many threads to use. No result depends on it.\n"
    "  TWILL_ISA      portable, avx2, avx512 or neon. No result depends on it.\n"
    "  TWILL_STD      A folder to read std/ modules from, in place of the built-in ones.\n"
    "  NO_COLOR       Turns off colour in error messages.\n";

int usage_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("twill: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs("\nRun `twill help` for the commands.\n", stderr);
    va_end(arguments);
    return STATUS_USAGE;
}

static void print_builtin(const Builtin *builtin) {
    const char *params = builtin->params ? builtin->params : "";
    const char *dtype = !builtin->takes_dtype ? "" : *params ? ", [dtype]" : "[dtype]";
    printf("%s(%s%s) -> %s\n  %s\n", builtin->name, params, dtype, builtin->result, builtin->doc);
    if (builtin->derivative == DIFFERENTIABLE)
        puts("  Derivatives flow through it.");
}

static int describe(const char *name) {
    Suggestion suggestion = suggestion_for(chars_of(name));
    for (const Builtin *const *family = builtin_families; *family; family++) {
        for (const Builtin *builtin = *family; builtin->name; builtin++) {
            if (strcmp(builtin->name, name) == 0) {
                print_builtin(builtin);
                return STATUS_OK;
            }
            suggestion_offer(&suggestion, chars_of(builtin->name));
        }
    }
    fprintf(stderr, "twill: there is no builtin named %s%s\n", name, suggestion_text(&suggestion));
    return STATUS_FAULT;
}

int command_help(Words words) {
    int status = STATUS_OK;
    if (words.count == 0)
        fputs(usage, stdout);
    for (size_t i = 0; i < words.count; i++)
        status |= describe(words.items[i]);
    return status;
}

/* twill help [NAME] */
#include <stdio.h>

#include "base/text/diagnostic.h"
#include "tools/cli/commands.h"
#include "tools/help/describe.h"

static const char usage[] =
    "Twill: tensors, derivatives and reproducible results.\n"
    "\n"
    "Usage:\n"
    "  twill [run] FILE [WORD ...]  Check a program and run it. args() gives it the words.\n"
    "      --device NAME            Run large operations there: cpu, gpu, cuda or opencl, or NAME:N.\n"
    "      --dump=canonical         Then print every global value exactly.\n"
    "      --dump=ir                Show on standard error what each compiler makes.\n"
    "      --no-check               Skip the check.\n"
    "      --profile                Then show the time by function and line, and what was compiled.\n"
    "      --trap-nan               Fail at the operation that first makes a NaN.\n"
    "  twill check PATH ...         Find faults in the files, and each *.tw in the folders.\n"
    "  twill test [PATH ...]        Run the files named, and each *_test.tw in the folders.\n"
    "      -v, --verbose            Show the output of the suites that pass too.\n"
    "      --filter TEXT            Run only the suites whose path contains TEXT.\n"
    "  twill fmt PATH ...           Print the files, and each *.tw in the folders, formatted.\n"
    "      -w, --write              Rewrite them instead.\n"
    "      --check                  List those that would change.\n"
    "  twill [repl]                 Evaluate what you type, an entry at a time.\n"
    "  twill lsp                    Serve an editor, by the Language Server Protocol.\n"
    "  twill version [--verbose]    Print the version.\n"
    "  twill doctor                 Check the installation.\n"
    "  twill help [NAME]            Print this, or describe sum, nn.dense, std/nn and the like.\n"
    "                               `twill help builtins` and `twill help std` list the names.\n"
    "\n"
    "Environment:\n"
    "  TWILL_THREADS  How many threads to use. No result depends on it.\n"
    "  TWILL_ISA      portable, avx2, avx512 or neon. No result depends on it.\n"
    "  TWILL_FUSE     0 runs each tensor operation on its own. No result depends on it.\n"
    "  TWILL_COMPILE  0 compiles no hot code, and `always` all code. No result depends on it.\n"
    "  TWILL_MPI      Under mpirun or srun, the library of MPI to load, or 0 for none.\n"
    "  TWILL_PATH     Folders, with colons between them, in which to look for imports too.\n"
    "  TWILL_STD      A folder to read std/ modules from, in place of the built-in ones.\n"
    "  NO_COLOR       Turns off colour in error messages and plots.\n";

int usage_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("twill: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs("\nRun `twill help` for the commands.\n", stderr);
    va_end(arguments);
    return STATUS_USAGE;
}

int command_help(Words words) {
    int status = STATUS_OK;
    if (words.count == 0)
        fputs(usage, stdout);
    for (size_t i = 0; i < words.count; i++) {
        if (i > 0)
            putchar('\n');
        const Text *description = describe_name(words.items[i]);
        if (description) {
            fputs(description->bytes, stdout);
        } else {
            diagnose_error(NULL, NULL, describe_unknown(words.items[i]));
            status = STATUS_FAULT;
        }
    }
    return status;
}

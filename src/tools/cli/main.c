/* The entry point: reads the environment, and picks the command. */
#include <signal.h>
#include <string.h>

#include "api/settings.h"
#include "base/runtime.h"
#include "tools/cli/commands.h"
#include "vm/output.h"

static const struct {
    const char *name;
    CommandFn *run;
} commands[] = {
    {"run", command_run},           {"test", command_test},  {"version", command_version},
    {"--version", command_version}, {"-v", command_version}, {"help", command_help},
    {"--help", command_help},       {"-h", command_help},    {"check", command_check},
    {"fmt", command_fmt},           {"repl", command_repl},  {"lsp", command_lsp},
    {"doctor", command_doctor},
};

/* A terminal shows each write at once, as a prompt or a progress bar needs. */
static void start_output(void) {
    /* Either would end the run without a word. Ignored, they make the write fail. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (runtime()->output.is_terminal)
        setvbuf(stdout, NULL, _IONBF, 0);
}

static int dispatch(Words words) {
    if (words.count == 0)
        return command_repl(words);
    const char *first = words.items[0];
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(first, commands[i].name) == 0)
            return commands[i].run((Words){words.items + 1, words.count - 1});
    return first[0] == '-' ? usage_error("unknown flag %s", first) : command_run(words);
}

int main(int argc, char **argv) {
    runtime_start();
    start_output();
    settings_read_environment();
    output_exit(dispatch((Words){argv + 1, argc > 0 ? (size_t)argc - 1 : 0}));
}

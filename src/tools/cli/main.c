/* The entry point: reads the environment, and picks the command. */
#include <signal.h>
#include <string.h>

#include "api/settings.h"
#include "base/runtime.h"
#include "parallel/ranks/ranks.h"
#include "tools/cli/commands.h"
#include "vm/output.h"

typedef struct {
    const char *name;
    CommandFn *run;
    bool needs_one_process; /* each rank of a launcher would repeat its work, and its writes */
} Command;

static const Command commands[] = {
    {.name = "run", .run = command_run},
    {.name = "test", .run = command_test, .needs_one_process = true},
    {.name = "check", .run = command_check, .needs_one_process = true},
    {.name = "fmt", .run = command_fmt, .needs_one_process = true},
    {.name = "repl", .run = command_repl, .needs_one_process = true},
    {.name = "lsp", .run = command_lsp, .needs_one_process = true},
    {.name = "doctor", .run = command_doctor},
    {.name = "version", .run = command_version},
    {.name = "--version", .run = command_version},
    {.name = "-v", .run = command_version},
    {.name = "help", .run = command_help},
    {.name = "--help", .run = command_help},
    {.name = "-h", .run = command_help},
};

/* A terminal shows each write at once, as a prompt or a progress bar needs. */
static void start_output(void) {
    /* Either would end the run without a word. Ignored, they make the write fail. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (runtime()->output.is_terminal)
        setvbuf(stdout, NULL, _IONBF, 0);
}

static int run_command(const Command *command, Words words) {
    if (command->needs_one_process)
        ranks_join(NULL);
    if (rank_count() == 1)
        return command->run(words);
    if (rank_index() > 0)
        return STATUS_USAGE;
    return usage_error("`twill %s` cannot be divided among %zu ranks, as a program can; start it "
                       "without the launcher",
                       command->name, rank_count());
}

static int dispatch(Words words) {
    const char *first = words.count > 0 ? words.items[0] : "repl";
    Words rest = words.count > 0 ? (Words){words.items + 1, words.count - 1} : words;
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(first, commands[i].name) == 0)
            return run_command(&commands[i], rest);
    return first[0] == '-' ? usage_error("unknown flag %s", first) : command_run(words);
}

int main(int argc, char **argv) {
    runtime_start();
    start_output();
    settings_read_environment();
    output_exit(dispatch((Words){argv + 1, argc > 0 ? (size_t)argc - 1 : 0}));
}

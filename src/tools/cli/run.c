/* twill run FILE [WORD ...] */
#include <string.h>

#include "base/object.h"
#include "base/runtime.h"
#include "tools/cli/commands.h"
#include "tools/cli/program.h"

static bool take_flag(const char *word, Program *program) {
    if (strcmp(word, "--dump=canonical") == 0) {
        program->dumps = true;
        return true;
    }
    if (strcmp(word, "--dump=ir") == 0) {
        runtime()->compiling.dump = runtime()->error.file;
        return true;
    }
    if (strcmp(word, "--profile") == 0) {
        program->profiles = true;
        return true;
    }
    if (strcmp(word, "--trap-nan") == 0) {
        program->traps_nan = true;
        return true;
    }
    if (strcmp(word, "--no-check") == 0) {
        program->skips_check = true;
        return true;
    }
    return false;
}

int command_run(Words words) {
    static const char joined_device[] = "--device=";
    const char **given = scratch(words.count + 1, sizeof *given);
    Program program = {.words = given};
    given[program.word_count++] = "twill";
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        if (!program.path && strcmp(word, "--device") == 0) {
            if (++i == words.count)
                return usage_error("--device needs a name: cpu, gpu, cuda or opencl");
            program.device = words.items[i];
            continue;
        }
        if (!program.path && strncmp(word, joined_device, strlen(joined_device)) == 0) {
            program.device = word + strlen(joined_device);
            continue;
        }
        bool is_flag = take_flag(word, &program);
        if (program.path)
            given[program.word_count++] = word;
        else if (word[0] != '-')
            program.path = word;
        else if (!is_flag)
            return usage_error("unknown flag %s", word);
    }
    if (!program.path)
        return usage_error("run needs a file");
    run_program(&program);
}

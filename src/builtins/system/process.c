/* The process: its arguments and environment, its terminal, its clocks and its memory. */
#include <errno.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/host.h"
#include "base/os/file.h"
#include "base/text/window.h"
#include "builtins/core/args.h"
#include "vm/machine.h"
#include "vm/print.h"

static Value typed_words(const Machine *machine) {
    List *words = list_new(machine->word_count);
    for (size_t i = 0; i < machine->word_count; i++)
        list_push(words, str_value(str_from_c(machine->words[i])));
    return list_value(words);
}

static Value args_body(const Args *args) {
    return args->machine->hides_words ? list_value(list_new(0)) : typed_words(args->machine);
}

static const char *first_folder(const Machine *machine) {
    if (machine->first_folder)
        return machine->first_folder;
    const Text *folder = working_directory();
    if (!folder)
        fail("cannot find the working directory: %s", strerror(errno));
    return folder->bytes;
}

static Value invocation_body(const Args *args) {
    Table *invocation = table_new(2);
    table_set_c(invocation, "words", typed_words(args->machine));
    table_set_c(invocation, "folder", str_value(str_from_c(first_folder(args->machine))));
    return record_value(invocation);
}

static Value env_body(const Args *args) {
    const char *name = system_path(arg_text(args, 0));
    const char *setting = name && !strchr(name, '=') ? getenv(name) : NULL;
    return setting ? some_value(str_value(str_from_c(setting))) : none_value();
}

static Value exit_body(const Args *args) {
    machine_exit(args->machine, arg_low_bits(args, 0));
}

static Value abort_body(const Args *args) {
    fail("%s", str_c(value_text(args->values[0])));
}

static Value assert_body(const Args *args) {
    Value condition = args->values[0];
    if (is_err(condition))
        fail("the condition is %s", str_c(value_text(condition)));
    if (value_is_true(condition))
        return UNIT;
    const char *message = str_c(value_text(args->values[1]));
    fail("%s", *message ? message : "the condition is false");
}

static Value is_tty_stdout_body(UNUSED const Args *args) {
    return bool_value(isatty(output_descriptor()));
}

static Value window_size_body(UNUSED const Args *args) {
    Window window = window_of(output_descriptor());
    Table *size = table_new(2);
    table_set_c(size, "cols", number_value((double)window.columns));
    table_set_c(size, "rows", number_value((double)window.rows));
    return record_value(size);
}

/* Set once, before main(). */
static uint64_t process_start;

__attribute__((constructor)) static void note_process_start(void) {
    process_start = clock_nanoseconds();
}

static Value clock_now_ms_body(UNUSED const Args *args) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t milliseconds = (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
    return number_value((double)milliseconds);
}

static Value mono_ns_body(UNUSED const Args *args) {
    return i64_value((int64_t)(clock_nanoseconds() - process_start));
}

static Value mem_counters_available_body(UNUSED const Args *args) {
    return bool_value(true);
}

enum { ALLOCATIONS, BYTES_EVER, BYTES_LIVE, TENSORS };

static Value counter_body(const Args *args) {
    MemoryUse use = memory_use();
    int64_t counters[] = {[ALLOCATIONS] = (int64_t)use.allocations,
                          [BYTES_EVER] = (int64_t)use.allocated,
                          [BYTES_LIVE] = (int64_t)use.live,
                          [TENSORS] = (int64_t)runtime()->tensor_count};
    return i64_value(counters[args->builtin->variant]);
}

const Builtin process_builtins[] = {
    {.name = "args",
     .params = "",
     .result = "List[Str]",
     .doc = "A new list: \"twill\", and then the words that follow the file's name.",
     .body = args_body,
     .rule = RULE_ARGS,
     .derivative = NO_DERIVATIVE},
    {.name = "invocation",
     .params = "",
     .result = "Record",
     .doc = "The {words, folder} that args() and cwd() give when --dump=canonical is not in force.",
     .body = invocation_body,
     .traits = ASKS_HOST,
     .rule = RULE_ARGS,
     .derivative = NO_DERIVATIVE},
    {.name = "env",
     .params = "name: Text",
     .result = "Opt[Str]",
     .doc = "An environment variable, or None if it is not set.",
     .body = env_body,
     .traits = ASKS_HOST,
     .derivative = NO_DERIVATIVE},
    {.name = "exit",
     .params = "n: Count",
     .result = "Never",
     .doc = "Ends the program at once, with n modulo 256 as its status.",
     .body = exit_body,
     .traits = ACTS_ON_HOST,
     .derivative = NO_DERIVATIVE},
    {.name = "abort",
     .params = "v",
     .result = "Never",
     .doc = "Fails, with str(v) as the message.",
     .body = abort_body,
     .rule = RULE_ABORT,
     .derivative = NO_DERIVATIVE},
    {.name = "assert",
     .params = "c, message = \"\"",
     .result = "Unit",
     .doc =
         "Fails, with the message, unless c is true and no Err. A tensor with an axis is refused.",
     .body = assert_body,
     .traits = RECORDABLE,
     .rule = RULE_ASSERT,
     .derivative = NO_DERIVATIVE},
    {.name = "is_tty_stdout",
     .params = "",
     .result = "Bool",
     .doc = "Whether standard output is a terminal.",
     .body = is_tty_stdout_body,
     .traits = ASKS_HOST,
     .derivative = NO_DERIVATIVE},
    {.name = "window_size",
     .params = "",
     .result = "Record",
     .doc = "The terminal's {cols, rows}, both 0 if standard output is not one.",
     .body = window_size_body,
     .traits = ASKS_HOST,
     .derivative = NO_DERIVATIVE},
    {.name = "clock_now_ms",
     .params = "",
     .result = "Number",
     .doc = "Whole milliseconds since the start of 1970.",
     .body = clock_now_ms_body,
     .traits = ASKS_HOST,
     .derivative = NO_DERIVATIVE},
    {.name = "mono_ns",
     .params = "",
     .result = "I64",
     .doc = "Nanoseconds since the process started, on a clock that never goes back.",
     .body = mono_ns_body,
     .traits = ASKS_HOST,
     .derivative = NO_DERIVATIVE},
    {.name = "mem_counters_available",
     .params = "",
     .result = "Bool",
     .doc = "Whether the mem_ counters count. Always true.",
     .body = mem_counters_available_body,
     .derivative = NO_DERIVATIVE},
    {.name = "mem_allocs",
     .params = "",
     .result = "I64",
     .doc = "How many heap allocations have been made so far.",
     .body = counter_body,
     .traits = ASKS_HOST,
     .variant = ALLOCATIONS,
     .derivative = NO_DERIVATIVE},
    {.name = "mem_bytes",
     .params = "",
     .result = "I64",
     .doc = "How many heap bytes have been allocated so far, freed ones included.",
     .body = counter_body,
     .traits = ASKS_HOST,
     .variant = BYTES_EVER,
     .derivative = NO_DERIVATIVE},
    {.name = "mem_live_bytes",
     .params = "",
     .result = "I64",
     .doc = "How many heap bytes are in use now.",
     .body = counter_body,
     .traits = ASKS_HOST,
     .variant = BYTES_LIVE,
     .derivative = NO_DERIVATIVE},
    {.name = "mem_tensors",
     .params = "",
     .result = "I64",
     .doc = "How many tensors the program holds now. Plain numbers do not count.",
     .body = counter_body,
     .traits = ASKS_HOST,
     .variant = TENSORS,
     .derivative = NO_DERIVATIVE},
    {0},
};

#include "tools/cli/program.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "base/os/file.h"
#include "base/os/path.h"
#include "base/stack.h"
#include "base/text/diagnostic.h"
#include "base/text/progress.h"
#include "builtins/table.h"
#include "check/check.h"
#include "gpu/gpu.h"
#include "parallel/host.h"
#include "parallel/ranks/ranks.h"
#include "tools/cli/commands.h"
#include "tools/cli/ctrl_c.h"
#include "tools/cli/dump.h"
#include "tools/cli/profiler.h"
#include "transforms/trap.h"
#include "vm/eval/top_level.h"
#include "vm/machine.h"
#include "vm/module.h"
#include "vm/output.h"

typedef struct {
    const Program *program;
    Machine *machine;
    const Context *_Atomic running; /* that of the program's thread, once its statements run */
} Start;

static void enter_folder_of(const Module *entry, Machine *machine) {
    const Text *first = working_directory();
    machine->first_folder = first ? first->bytes : NULL;
    Chars folder = path_folder(str_chars(entry->identity));
    if (chdir(str_c(str_new(folder))) != 0)
        fail("cannot enter the folder of %s: %s", entry->source.name, strerror(errno));
}

static void check_first(const Program *program, Module *entry) {
    Mark mark = temporaries_mark();
    const Report *report = check_module(entry, CHECK_FOR_RUN);
    if (report->has_error && program->on_error)
        program->on_error();
    report_print(report, !program->is_suite);
    if (report->has_error)
        exit(STATUS_FAULT);
    temporaries_cut(mark);
}

static int run_and_dump(Machine *machine, Module *entry) {
    bool returned;
    Value result = machine_run(machine, entry, &returned);
    context.at = NULL;
    output_write(text_chars(canonical_dump(machine, result)));
    return STATUS_OK;
}

static int run_with_main(Machine *machine, Module *entry) {
    bool returned = machine_run_dropping(machine, entry);
    return returned || !is_systems_mode(&entry->tree) ? STATUS_OK : machine_call_main(machine);
}

static void start_program(void *data) {
    Start *start = data;
    const Program *program = start->program;
    Machine *machine = start->machine = machine_new(builtin_families);
    machine->words = program->words;
    machine->word_count = program->word_count;
    machine->hides_words = program->dumps;
    machine->is_suite = program->is_suite;
    if (!program->is_suite)
        ranks_join(machine);

    Module *entry = module_load_entry(machine, program->path);
    if (!program->skips_check)
        check_first(program, entry);
    ranks_begin(entry, pass_host_gate);
    gpu_choose(program->device);
    if (program->traps_nan)
        nan_trap_set();
    if (program->dumps)
        enter_folder_of(entry, machine);
    if (program->profiles)
        profiler_start();
    start->running = &context;
    int status = program->run     ? program->run(machine, entry)
                 : program->dumps ? run_and_dump(machine, entry)
                                  : run_with_main(machine, entry);
    context.at = NULL;
    output_exit(status);
}

static void report_and_exit(void *data, const char *message) {
    const Start *start = data;
    ctrl_c_claim_report();
    progress_end_echo();
    if (start->program->on_error)
        start->program->on_error();
    if (start->machine)
        machine_report(start->machine, message);
    else
        diagnose_error(NULL, NULL, message);
    profiler_finish();
    if (interrupt_was_requested())
        ctrl_c_exit();
    gpu_wait();
    exit(STATUS_FAULT);
}

/* The program's thread is inside one builtin or operator, so its frames hold still. */
static void report_stalled(void *data) {
    const Start *start = data;
    if (!start->running)
        return;
    context.at = start->running->at;
    progress_end_echo();
    machine_report(start->machine, "interrupted");
    profiler_finish();
}

static void run_protected(void *data) {
    protect(start_program, report_and_exit, data);
}

void run_program(const Program *program) {
    Start start = {.program = program};
    ctrl_c_ends_program(report_stalled, &start);
    run_on_large_stack(run_protected, &start);
    abort(); /* the program ends the process, one way or the other */
}

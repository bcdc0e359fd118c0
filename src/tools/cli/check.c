/* twill check PATH ... */
#include "check/check.h"

#include "base/stack.h"
#include "base/text/diagnostic.h"
#include "builtins/table.h"
#include "tools/cli/discover.h"
#include "vm/machine.h"
#include "vm/output.h"

/* One machine serves all the files, so that what they import is parsed once. */
typedef struct {
    Words words;
    Machine *machine;
    const char *path;
    int status;
} Job;

static void check_file(void *data) {
    Job *job = data;
    Module *module = module_from_text(job->machine, job->path, module_read_entry(job->path));
    const Report *report = check_module(module, CHECK_FOR_DIAGNOSTICS);
    report_print(report, true);
    if (!report->diagnostics)
        output_write(chars_of(scratch_text("%s: no shape problems found\n", job->path)));
    job->status = report->has_error ? STATUS_FAULT : STATUS_OK;
}

static int take_file(const char *path, void *data) {
    Job *job = data;
    Mark mark = temporaries_mark();
    job->path = path;
    bool is_done = protect(check_file, diagnose_failure, job);
    temporaries_cut(mark);
    return is_done ? job->status : STATUS_FAULT;
}

static void take_files(void *data) {
    Job *job = data;
    job->machine = machine_new(builtin_families);
    job->status = for_each_source("check", job->words, take_file, job);
    machine_free(job->machine);
}

int command_check(Words words) {
    for (size_t i = 0; i < words.count; i++)
        if (words.items[i][0] == '-')
            return usage_error("unknown flag %s", words.items[i]);
    Job job = {.words = words};
    run_on_large_stack(take_files, &job);
    return job.status;
}

/* twill check PATH ... */
#include "check/check.h"

#include "base/stack.h"
#include "base/text/diagnostic.h"
#include "builtins/table.h"
#include "tools/cli/discover.h"
#include "tools/cli/screen.h"
#include "vm/machine.h"
#include "vm/output.h"

/* One machine serves all the files, so that what they import is parsed once. */
typedef struct {
    Words words;
    Machine *machine;
    const char *path;
    bool is_clean; /* that file is known to have no diagnostic */
    int status;
} Job;

static void check_file(void *data) {
    Job *job = data;
    if (!job->is_clean) {
        Module *module = module_from_text(job->machine, job->path, module_read_entry(job->path));
        const Report *report = check_module(module, CHECK_FOR_DIAGNOSTICS);
        report_print(report, true);
        job->is_clean = !report->diagnostics;
        if (report->has_error)
            job->status = STATUS_FAULT;
    }
    if (job->is_clean)
        output_write(chars_of(scratch_text("%s: no shape problems found\n", job->path)));
}

static int add_path(const char *path, void *paths) {
    list_push(paths, str_value(str_from_c(path)));
    return STATUS_OK;
}

static void take_files(void *data) {
    Job *job = data;
    List *paths = list_new(0);
    job->status = for_each_source("check", job->words, add_path, paths);
    job->machine = machine_new(builtin_families);
    const bool *are_clean = screen_files(job->machine, paths);
    for (size_t i = 0; i < paths->count; i++) {
        Mark mark = temporaries_mark();
        job->path = str_c(paths->items[i].str);
        job->is_clean = are_clean[i];
        if (!protect(check_file, diagnose_failure, job))
            job->status = STATUS_FAULT;
        output_flush();
        temporaries_cut(mark);
    }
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

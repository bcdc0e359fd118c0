/* twill doctor */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "api/settings.h"
#include "base/pages.h"
#include "base/pool.h"
#include "base/stack.h"
#include "builtins/table.h"
#include "gpu/survey.h"
#include "kernel/kernel.h"
#include "tools/cli/commands.h"
#include "tools/cli/version.h"
#include "vm/eval/top_level.h"
#include "vm/machine.h"
#include "vm/module.h"
#include "vm/std_modules.h"

/* Each check prints one line, and returns whether all is well. */
typedef bool CheckFn(void);

static PRINTF_LIKE(3, 4) bool verdict(bool is_well, const char *name, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    printf("%-6s%-11s", is_well ? "ok" : "WARN", name);
    vprintf(format, arguments);
    putchar('\n');
    va_end(arguments);
    return is_well;
}

static bool check_binary(void) {
    const char *path = binary_path();
    return verdict(path != NULL, "binary", "%s", path ? path : "the system does not say where");
}

static bool check_version(void) {
    return verdict(true, "version", "%s", version_text());
}

typedef struct {
    Machine *machine;
    bool is_well;
} Trial;

static void try_library(void *data) {
    static const char text[] = "import \"std/loss\" as loss\n"
                               "grad(loss.mse)([1, 2], [1, 4]) == [0, -2]\n";
    Machine *machine = ((Trial *)data)->machine;
    Module *module = module_from_text(machine, "trial", chars_of(text));
    bool returned;
    if (!value_is_true(machine_run(machine, module, &returned)))
        fail("it gives a wrong gradient");
    verdict(true, "library", "std/loss imports and runs");
}

static void report_library(UNUSED void *data, const char *message) {
    verdict(false, "library", "std/loss does not work: %s", message);
}

static void run_trial(void *data) {
    Trial *trial = data;
    trial->machine = machine_new(builtin_families);
    trial->is_well = machine_protect(trial->machine, try_library, report_library, trial);
    temporaries_cut(0);
    machine_free(trial->machine);
}

static bool check_library(void) {
    Trial trial;
    run_on_large_stack(run_trial, &trial);
    return trial.is_well;
}

static bool check_override(void) {
    if (std_override())
        return verdict(false, "TWILL_STD", "%s replaces the built-in library", std_override());
    return verdict(true, "TWILL_STD", "not set, so the built-in library is used");
}

static bool check_platform(void) {
    long count = sysconf(_SC_NPROCESSORS_ONLN);
    return verdict(true, "platform", "%s, %ld CPU%s", platform_text(), count,
                   count == 1 ? "" : "s");
}

static const char *if_set_by(const char *variable) {
    const char *setting = getenv(variable);
    return setting && *setting ? scratch_text(", set by %s", variable) : "";
}

static bool check_kernels(void) {
    return verdict(true, "kernels", "%s%s (this processor runs %s)", kernel_isa(),
                   if_set_by("TWILL_ISA"), instruction_sets_text());
}

static bool check_threads(void) {
    return verdict(true, "threads", "%zu%s", pool_threads(), if_set_by("TWILL_THREADS"));
}

static bool check_memory(void) {
    return verdict(true, "memory", "%zu MiB", pages_installed() >> 20);
}

/* A device that lacks a feature is no fault of the installation, but one that fails its test is. */
static bool check_device(const DeviceInfo *device, size_t number) {
    const char *name = scratch_text("%s:%zu", device->driver->name, number);
    const char *objection = device_admit(device, device->memory);
    device_close();
    return verdict(!objection || device->lack, name, "%s, %s of %zu MiB: %s", device->name,
                   device->is_gpu ? "a GPU" : "a CPU", device->memory >> 20,
                   objection ? objection : "it passes the self-test of bits");
}

static bool check_devices(void) {
    bool is_well = true;
    for (const Driver *const *driver = all_drivers; *driver; driver++) {
        const Survey *survey = survey_of(*driver);
        if (survey->count == 0)
            verdict(true, (*driver)->name, "none: %s", survey->problem);
        for (size_t i = 0; i < survey->count; i++)
            is_well &= check_device(&survey->devices[i], i);
    }
    return is_well;
}

/* As a shell looks for it: an empty entry is the working directory. NULL if there is none. */
static const char *first_twill_on_path(struct stat *found) {
    for (const char *entry = getenv("PATH"); entry;) {
        int length = (int)strcspn(entry, ":");
        const char *path = scratch_text("%.*s%s/twill", length, entry, length ? "" : ".");
        if (stat(path, found) == 0 && S_ISREG(found->st_mode) && access(path, X_OK) == 0)
            return path;
        entry = entry[length] ? entry + length + 1 : NULL;
    }
    return NULL;
}

static bool check_path(void) {
    struct stat first, own;
    const char *path = first_twill_on_path(&first), *binary = binary_path();
    if (!path)
        return verdict(true, "PATH", "no twill is on it, so run this one by its path");
    if (binary && stat(binary, &own) == 0 && own.st_dev == first.st_dev &&
        own.st_ino == first.st_ino)
        return verdict(true, "PATH", "%s is this binary", path);
    return verdict(false, "PATH", "the first twill on it is another file, %s", path);
}

int command_doctor(Words words) {
    static CheckFn *const checks[] = {check_binary,   check_version, check_library, check_override,
                                      check_platform, check_kernels, check_threads, check_memory,
                                      check_devices,  check_path};
    if (words.count > 0)
        return usage_error("doctor takes no arguments, but was given %s", words.items[0]);
    size_t warnings = 0;
    for (size_t i = 0; i < COUNT_OF(checks); i++)
        warnings += !checks[i]();
    if (warnings == 0)
        puts("\nNo problems found.");
    else
        printf("\n%zu warning%s.\n", warnings, warnings == 1 ? "" : "s");
    return warnings ? STATUS_FAULT : STATUS_OK;
}

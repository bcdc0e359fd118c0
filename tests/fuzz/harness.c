#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/pool.h"
#include "base/runtime.h"
#include "builtins/table.h"

enum { MEMORY = 16 << 20, STACK = 3 << 20, MOST_FAMILIES = 64 };

static Machine *machine;
static Module *module;

extern const Builtin data_builtins[], file_builtins[], folder_builtins[], plot_builtins[],
    process_builtins[], tables_builtins[];

static bool reaches_outside(const Builtin *family) {
    return family == data_builtins || family == file_builtins || family == folder_builtins ||
           family == plot_builtins || family == process_builtins || family == tables_builtins;
}

Module *confined_module(Chars text) {
    const Builtin *families[MOST_FAMILIES] = {0}, **next = families;
    for (const Builtin *const *family = builtin_families; *family; family++)
        if (!reaches_outside(*family))
            *next++ = *family;
    machine = machine_new(families);
    return module = retain(module_from_text(machine, "fuzz.tw", text));
}

/* The linker's --wrap sends every call of module_find here. */
typedef const char *FindFn(const Module *importer, Chars path, ModulePlace *place);
FindFn find_any_module __asm__("__real_module_find");
FindFn find_only_std __asm__("__wrap_module_find");

const char *find_only_std(const Module *importer, Chars path, ModulePlace *place) {
    return is_std_path(path) ? find_any_module(importer, path, place) : "there is no such file";
}

Chars file_holding(Chars bytes) {
    static int descriptor = -1;
    if (descriptor < 0)
        descriptor = memfd_create("input", 0);
    if (ftruncate(descriptor, 0) != 0 ||
        pwrite(descriptor, bytes.bytes, bytes.length, 0) != (ssize_t)bytes.length)
        abort();
    return chars_of(scratch_text("/proc/self/fd/%d", descriptor));
}

void must_not_fail(UNUSED void *data, const char *message) {
    if (strstr(message, "out of memory")) /* the checker's budget can take more than MEMORY */
        return;
    fprintf(stderr, "failed with: %s\n", message);
    abort();
}

static void fuzz_a_copy(void *input) {
    Text *copy = text_new();
    text_append_chars(copy, *(Chars *)input);
    fuzz(text_chars(copy));
}

static size_t bytes_in_use(void) {
    return memory_use().live - context.temporary_capacity * sizeof *context.temporaries;
}

int LLVMFuzzerTestOneInput(const char *bytes, size_t length);

int LLVMFuzzerTestOneInput(const char *bytes, size_t length) {
    if (!runtime())
        runtime_start();
    context.stack_limit = (uintptr_t)__builtin_frame_address(0) - STACK;
    memory_pretend_installed(MEMORY);
    pool_set_threads(1);
    size_t before = bytes_in_use();
    protect(fuzz_a_copy, ignore_failure, &(Chars){bytes, length});
    memory_pretend_installed(0);
    context.at = NULL;
    temporaries_cut(0);
    if (machine)
        machine_free(machine);
    release_if_any(module);
    collect_cycles();
    machine = NULL;
    module = NULL;
    assert(bytes_in_use() == before);
    return 0;
}

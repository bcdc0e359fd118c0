#include "api/settings.h"

#include <stdlib.h>

#include "base/compiling.h"
#include "base/error.h"
#include "base/pool.h"
#include "base/text/unicode.h"
#include "kernel/kernel.h"
#include "ops/lazy/pending.h"

const char *instruction_sets_text(void) {
    Text *names = text_new();
    for (size_t i = 0; kernel_isa_available(i); i++)
        text_printf(names, "%s%s", i ? ", " : "", kernel_isa_available(i));
    return names->bytes;
}

static void pick_instruction_set(void) {
    const char *name = getenv("TWILL_ISA");
    if (name && *name && !kernel_pick_isa(name))
        fail("TWILL_ISA is %s, but this processor runs only %s", quoted(chars_of(name)),
             instruction_sets_text());
}

/* What runtimes share must not change under one that is running. */
static void read_for_process(void) {
    static atomic_bool has_read;
    if (has_read)
        return;
    pool_read_environment();
    pick_instruction_set();
    has_read = true;
}

void settings_read_environment(void) {
    read_for_process();
    fusion_read_environment();
    compile_read_environment();
}

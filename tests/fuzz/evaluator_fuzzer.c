/* The evaluator and the builtins, unchecked and with a limit on steps. One input in eight is also
 * refused an allocation. */
#include "base/interrupt.h"
#include "base/memory.h"
#include "harness.h"
#include "ops/lazy/pending.h"
#include "vm/eval/top_level.h"

enum { STEPS = 3000 };

static void run(void *data) {
    Module *module = data;
    bool returned;
    machine_run(module->machine, module, &returned);
    if (!returned && is_systems_mode(&module->tree))
        machine_call_main(module->machine);
}

static void report(void *data, const char *message) {
    machine_report(((Module *)data)->machine, message);
    context.at = NULL;
}

void fuzz(Chars input) {
    Module *module = confined_module(input);
    fusion_set_threshold(MIN_LAZY); /* or no array that fits an input would be fused */
    interrupt_after(STEPS);
    if (input.length % 8 == 0)
        memory_refuse_after(input.length);
    machine_protect(module->machine, run, report, module);
    memory_refuse_after(SIZE_MAX / 2);
    interrupt_reset();
    context.at = NULL;
}

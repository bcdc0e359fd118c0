/* guest.h: runs a program in a runtime and on a thread of its own, and checks that it leaks
 * nothing.
 */
#ifndef TWILL_TESTS_GUEST_H
#define TWILL_TESTS_GUEST_H

#include <pthread.h>
#include <stdlib.h>

#include "base/runtime.h"
#include "base/stack.h"
#include "builtins/table.h"
#include "check.h"
#include "check/check.h"
#include "vm/eval/top_level.h"
#include "vm/machine.h"
#include "vm/module.h"

typedef struct {
    const char *source;
    Runtime *runtime;
    FILE *stream; /* for both output and errors */
    char *text;
    size_t length;
    Machine *machine;
    Module *module;
    size_t bytes_left;
    atomic_bool has_started;
    pthread_t thread;
} Guest;

static void check_and_run(void *data) {
    Guest *guest = data;
    guest->module = retain(module_from_text(guest->machine, "guest.tw", chars_of(guest->source)));
    report_print(check_module(guest->module, CHECK_FOR_DIAGNOSTICS), true);
    guest->has_started = true;
    bool returned;
    machine_run(guest->machine, guest->module, &returned);
}

static void report(void *data, const char *message) {
    machine_report(((Guest *)data)->machine, message);
}

static void run_in_new_machine(void *data) {
    Guest *guest = data;
    guest->machine = machine_new(builtin_families);
    machine_protect(guest->machine, check_and_run, report, guest);
    temporaries_cut(0);
    machine_free(guest->machine);
    release(guest->module);
    collect_cycles();
}

static void *run_guest(void *data) {
    Guest *guest = data;
    runtime_enter(guest->runtime);
    run_on_large_stack(run_in_new_machine, guest);
    guest->bytes_left = bytes_in_use();
    runtime_leave();
    return NULL;
}

static void guest_prepare(Guest *guest, const char *source) {
    *guest = (Guest){.source = source};
    guest->stream = open_memstream(&guest->text, &guest->length);
    guest->runtime = runtime_new(guest->stream, guest->stream);
}

static void guest_launch(Guest *guest) {
    if (pthread_create(&guest->thread, NULL, run_guest, guest) != 0)
        fail("cannot start a thread");
}

static void guest_start(Guest *guest, const char *source) {
    guest_prepare(guest, source);
    guest_launch(guest);
}

/* Gives all that the program wrote, as a temporary. */
static const char *guest_finish(Guest *guest) {
    pthread_join(guest->thread, NULL);
    CHECK(guest->bytes_left == 0, "%zu bytes are left in the runtime", guest->bytes_left);
    runtime_free(guest->runtime);
    fclose(guest->stream);
    const char *text = scratch_text("%s", guest->text);
    free(guest->text);
    return text;
}

#endif

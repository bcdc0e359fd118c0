/* Runtimes on threads of their own, at once. `make races` runs this under ThreadSanitizer. */
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

#include "../harness/check.h"
#include "base/interrupt.h"
#include "base/pool.h"
#include "base/runtime.h"
#include "base/stack.h"
#include "builtins/table.h"
#include "check/check.h"
#include "vm/eval/top_level.h"
#include "vm/machine.h"
#include "vm/module.h"

/* It reaches each part of a Runtime and each thing that runtimes share: small and large blocks,
 * pending arrays, the pool, the collector, the generator, the lasting Strs and a mapped file. */
static const char WORK[] =
    "import \"std/nn\" as nn\n"
    "let folder = match temp_dir(\"runtimes\") { Ok(path) => path, Err(why) => abort(why) }\n"
    "save({ w: randn(96, 96) }, folder + \"/w.safetensors\")\n"
    "let w = load(folder + \"/w.safetensors\").w\n"
    "let x = randn(400, 96)\n"
    "fn cost(w) = mean(square(nn.gelu(x @ w) - 1))\n"
    "for step in range(6) {\n"
    "  w = w - 0.5 * grad(cost)(w)\n"
    "  print(step, f64_hex(cost(w)), str(step)[0], Some(step))\n"
    "}\n"
    "for i in range(60) {\n"
    "  let ring = [zeros(40000)]\n"
    "  push(ring, ring)\n"
    "}\n"
    "print(remove_all(folder))\n"
    "print(x[int(sum(square(x)))])\n";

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

static void start(Guest *guest, const char *source) {
    *guest = (Guest){.source = source};
    guest->stream = open_memstream(&guest->text, &guest->length);
    guest->runtime = runtime_new(guest->stream, guest->stream);
    if (pthread_create(&guest->thread, NULL, run_guest, guest) != 0)
        fail("cannot start a thread");
}

/* Gives all that the program wrote, as a temporary. */
static const char *finish(Guest *guest) {
    pthread_join(guest->thread, NULL);
    CHECK(guest->bytes_left == 0, "%zu bytes are left in the runtime", guest->bytes_left);
    runtime_free(guest->runtime);
    fclose(guest->stream);
    const char *text = scratch_text("%s", guest->text);
    free(guest->text);
    return text;
}

static void test_two_runtimes_at_once_print_what_one_does_alone(void) {
    Guest guests[2];
    start(&guests[0], WORK);
    const char *alone = finish(&guests[0]);
    CHECK(strstr(alone, "Some(5)\nOk(())\nguest.tw:16:"), "the program printed %s", alone);
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < COUNT_OF(guests); i++)
            start(&guests[i], WORK);
        for (size_t i = 0; i < COUNT_OF(guests); i++) {
            const char *text = finish(&guests[i]);
            CHECK(strcmp(text, alone) == 0, "runtime %zu printed %s", i, text);
        }
    }
}

static void test_an_interrupt_stops_only_its_own_runtime(void) {
    Guest endless, other;
    start(&endless, "while true {}");
    start(&other, "let n = 0\nfor i in range(200000) { n += i }\nprint(n)");
    while (!endless.has_started)
        sched_yield();
    interrupt_request(endless.runtime);
    const char *text = finish(&endless);
    CHECK(strstr(text, "error: interrupted"), "the endless loop printed %s", text);
    text = finish(&other);
    CHECK(strcmp(text, "19999900000\n") == 0, "the other printed %s", text);
}

int main(void) {
    pool_set_threads(3);
    RUN(test_two_runtimes_at_once_print_what_one_does_alone);
    RUN(test_an_interrupt_stops_only_its_own_runtime);
    return check_summary();
}

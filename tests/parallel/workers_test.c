/* The workers of pmap. `make races` runs this under ThreadSanitizer. */
#include <unistd.h>

#include "../harness/guest.h"
#include "base/interrupt.h"
#include "base/pool.h"

/* It lends each kind of value while the caller uses the originals, nests, prints, sends an errand,
 * guesses, adds, returns closures and cycles, and fails while other items are running. */
static const char WORK[] =
    "import \"std/nn\" as nn\n"
    "let (w, x) = [randn(24, 24), randn(40, 24)]\n"
    "let (text, packed) = list(str(range(200)), quantize(randn(8, 32), 8))\n"
    "fn cost(w, rows) = mean(square(nn.gelu(rows @ w) - rand()))\n"
    "for step in range(5) {\n"
    "  w = w - 0.1 * pmap_sum(fn(i) = grad(cost)(w, x[i * 4:i * 4 + 4]), range(10))\n"
    "}\n"
    "print(f64_hex(sum(w)))\n"
    "let made = pmap(fn(i) {\n"
    "  print(i, len(text + \"!\"), sum(linear(ones(32), packed)))\n"
    "  let ring = list(w, pmap_sum(fn(j) = sum(x) * j + rand(), range(5)))\n"
    "  push(ring, ring)\n"
    "  print(pmap(fn(j) = path_exists(\"/no/such/file\"), range(2)))\n"
    "  remove_file(\"/no/such/file\") == Ok(())\n"
    "  fn() = ring[1]\n"
    "}, range(2))\n"
    "print(map(fn(f) = f(), made), pmap_sum(fn(i) = rand(), range(2000)))\n"
    "pmap(fn(i) { while i > 1 {}; assert(i < 1, \"the second\") }, range(5))\n";

static const char *output_of(const char *source, size_t threads, CompileMode mode) {
    Guest guest;
    pool_set_threads(threads);
    guest_prepare(&guest, source);
    guest.runtime->compiling.mode = mode;
    guest_launch(&guest);
    return guest_finish(&guest);
}

static void test_any_number_of_workers_prints_the_same(void) {
    const char *alone = output_of(WORK, 1, COMPILE_WHEN_HOT);
    CHECK(strstr(alone, "assert: the second"), "the program printed %s", alone);
    for (size_t threads = 2; threads <= 7; threads += 5) {
        const char *shared = output_of(WORK, threads, COMPILE_WHEN_HOT);
        CHECK(strcmp(shared, alone) == 0, "%zu threads printed %s", threads, shared);
        shared = output_of(WORK, threads, COMPILE_ALWAYS);
        CHECK(strcmp(shared, alone) == 0, "%zu workers printed %s", threads - 1, shared);
    }
}

static void test_an_interrupt_stops_every_worker(void) {
    Guest endless;
    pool_set_threads(4);
    guest_start(&endless, "pmap(fn(i) = pmap(fn(j) { while true {} }, range(2)), range(2))");
    while (!endless.has_started)
        usleep(1000);
    usleep(20 * 1000);
    interrupt_request(endless.runtime);
    const char *text = guest_finish(&endless);
    CHECK(strstr(text, "interrupted"), "the endless loops printed %s", text);
}

typedef struct {
    Machine *machine;
    Module *module;
    bool was_refused;
} Trial;

static void run_trial(void *data) {
    const Trial *trial = data;
    bool returned;
    machine_run(trial->machine, trial->module, &returned);
}

static void note_refusal(void *data, const char *message) {
    ((Trial *)data)->was_refused = strstr(message, "out of memory");
}

/* Gives whether the program ran to its end before the refusal came. */
static bool survives_refusal(const char *source, size_t allocations) {
    size_t before = bytes_in_use();
    Mark mark = temporaries_mark();
    Trial trial = {.machine = machine_new(builtin_families)};
    trial.module = retain(module_from_text(trial.machine, "trial.tw", chars_of(source)));
    memory_refuse_after(allocations);
    bool has_ended = machine_protect(trial.machine, run_trial, note_refusal, &trial);
    bool was_reached = memory_use().allocations >= runtime()->heap.refused;
    memory_refuse_after(SIZE_MAX / 2);
    CHECK(has_ended || trial.was_refused, "refusal %zu gave another failure", allocations);
    temporaries_cut(mark);
    machine_free(trial.machine);
    release(trial.module);
    collect_cycles();
    CHECK(bytes_in_use() == before, "refusal %zu leaked %zu bytes", allocations,
          bytes_in_use() - before);
    return !was_reached;
}

static void test_the_caller_may_run_out_of_memory_anywhere(void) {
    pool_set_threads(3);
    runtime()->compiling.mode = COMPILE_NEVER;
    const char *source =
        "let w = ones(50)\n"
        "pmap(fn(i) = list(fn() = i, { a: w * i }), range(3))\n"
        "pmap_sum(fn(i) = { a: w * i }, range(3))\n"
        "pmap(fn(i) = path_exists(\"/no/such\") and rename(\"\", \"\"), range(3))\n";
    for (size_t allocations = 0; !survives_refusal(source, allocations);)
        allocations++;
}

int main(void) {
    RUN(test_any_number_of_workers_prints_the_same);
    RUN(test_an_interrupt_stops_every_worker);
    RUN(test_the_caller_may_run_out_of_memory_anywhere);
    return check_summary();
}

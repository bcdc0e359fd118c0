/* Runtimes on threads of their own, at once. `make races` runs this under ThreadSanitizer. */
#include <sched.h>

#include "../harness/guest.h"
#include "base/interrupt.h"
#include "base/pool.h"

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

static void test_two_runtimes_at_once_print_what_one_does_alone(void) {
    Guest guests[2];
    guest_start(&guests[0], WORK);
    const char *alone = guest_finish(&guests[0]);
    CHECK(strstr(alone, "Some(5)\nOk(())\nguest.tw:16:"), "the program printed %s", alone);
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < COUNT_OF(guests); i++)
            guest_start(&guests[i], WORK);
        for (size_t i = 0; i < COUNT_OF(guests); i++) {
            const char *text = guest_finish(&guests[i]);
            CHECK(strcmp(text, alone) == 0, "runtime %zu printed %s", i, text);
        }
    }
}

static void test_an_interrupt_stops_only_its_own_runtime(void) {
    Guest endless, other;
    guest_start(&endless, "while true {}");
    guest_start(&other, "let n = 0\nfor i in range(200000) { n += i }\nprint(n)");
    while (!endless.has_started)
        sched_yield();
    interrupt_request(endless.runtime);
    const char *text = guest_finish(&endless);
    CHECK(strstr(text, "error: interrupted"), "the endless loop printed %s", text);
    text = guest_finish(&other);
    CHECK(strcmp(text, "19999900000\n") == 0, "the other printed %s", text);
}

int main(void) {
    pool_set_threads(3);
    RUN(test_two_runtimes_at_once_print_what_one_does_alone);
    RUN(test_an_interrupt_stops_only_its_own_runtime);
    return check_summary();
}

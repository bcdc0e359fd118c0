/* Which loops are compiled, and that compiling them leaks nothing, stops when asked, survives a
 * lack of memory and is not tried for ever. */
#include <string.h>

#include "../harness/check.h"
#include "base/compiling.h"
#include "base/interrupt.h"
#include "builtins/table.h"
#include "jit/scalar.h"
#include "kernel/kernel.h"
#include "vm/eval/top_level.h"
#include "vm/machine.h"

static const char COMPILED[] = "compiled as a scalar loop";

static char verdict[200], failure[200];
static size_t verdict_count;
static bool interrupts;

static void hear(UNUSED const Span *at, const char *heard) {
    if (!strstr(heard, "scalar loop"))
        return;
    snprintf(verdict, sizeof verdict, "%s", heard);
    verdict_count++;
    if (interrupts && strcmp(heard, COMPILED) == 0)
        interrupt_request(runtime());
}

static void keep_failure(UNUSED void *data, const char *message) {
    snprintf(failure, sizeof failure, "%s", message);
    context.at = NULL;
}

static void run_module(void *module) {
    bool returned;
    if (!value_is_true(machine_run(((Module *)module)->machine, module, &returned)))
        fail("its result is false");
}

/* Returns how many allocations the run made. */
static size_t run_refusing(const char *source, size_t allowed) {
    size_t in_use = bytes_in_use();
    *verdict = *failure = '\0';
    verdict_count = 0;
    runtime()->compiling = (CompileSettings){.mode = COMPILE_WHEN_HOT, .listener = hear};
    Mark mark = temporaries_mark();
    Machine *machine = machine_new(builtin_families);
    Module *module = retain(module_from_text(machine, "test", chars_of(source)));
    size_t before = memory_use().allocations;
    memory_refuse_after(allowed);
    machine_protect(machine, run_module, keep_failure, module);
    memory_refuse_after(SIZE_MAX / 2);
    size_t made = memory_use().allocations - before;
    interrupt_reset();
    temporaries_cut(mark);
    machine_free(machine);
    release(module);
    collect_cycles();
    CHECK(bytes_in_use() == in_use, "%zu bytes are left by %s", bytes_in_use() - in_use, source);
    return made;
}

static void run(const char *source) {
    run_refusing(source, SIZE_MAX / 2);
}

static const char *const compiled[] = {
    "let n = 0; while n < 3000 { n += 1 }; n == 3000",
    "let m = ones(2, 3); for i in range(3000) { m[1][i % 3] += m[0, -1] }; m[1, 0] == 1001",
    "let r = {xs: [list(1), list(2)]}; let (a, b) = r.xs; let kept = list()\n"
    "for i in range(3001) { (a, b) = [b, a]; push(kept, a); r.xs[0][0] += 1 }; a == list(2)",
    "fn f(x: I64, by = 2) -> F64 { if x < 0 { return 0 }; x * by }\n"
    "let total = 0; for x in range(3000)[1:] { total += x.f() }; total == 8997000",
    "let d = dict_new(); let text = \"abca\"\n"
    "for i in range(4000) { d[text[i % 4]] = dict_or(d, text[i % 4], 0) + 1 }; d[97] == 2000",
    "let xs = [None, Some(2)]; let total = 0\n"
    "for i in range(3000) { total += match xs[i % 2] { Some(x) => x, None => 1 } }; total == 4500",
    "let g = rng(1); let most = 0\n"
    "for i in range(3000) { most = maximum(most, rand() * rand(rng = g)) }; most < 1",
    "let s = \"\"; for i in range(9000) { if i % 900 == 0 { s += str(i) } }; len(s) == 36",
    "fn f(p) { let (total, xs) = [0, list(p.a, 2 * p.a)]\n"
    "for i in range(3000) { total += if total < p.a { p.v[i % 2] * xs[1] } else { -abs(p.a) } }\n"
    "total }; let g = grad(f)({a: 1, v: [0.5, 0.5]}); g.a == 0 and sum(g.v) == 3000",
    "fn f(q) { let (total, rows) = [0, list(q, 2 * q)]\n"
    "for i in range(3000) { total += logaddexp(lgamma(q[0]), 2 ^ rows[i % 2][1]) - ndtr(q[1]) }\n"
    "total }; grad(f)([3, 1])[1] > 0",
};

static void loops_are_compiled(void) {
    for (size_t i = 0; i < COUNT_OF(compiled); i++) {
        run(compiled[i]);
        CHECK(!*failure && strcmp(verdict, COMPILED) == 0, "%s: %s%s", compiled[i], failure,
              verdict);
    }
}

static void refusals_give_their_reason(void) {
    run("let n = 0\nfor i in range(2000) {\n n += len(str(i)) }; true");
    CHECK(strstr(verdict, "not compiled as a scalar loop: a call of str, at test:3"), "%s",
          verdict);
    run("fn f() { let n = 0; while n < 0 { n += 1 } }; map(fn(i) = f(), range(1400)); true");
    CHECK(strstr(verdict, "too few turns"), "%s", verdict);
}

static void an_interrupt_stops_them(void) {
    static const char *const endless[] = {
        "while true {}",
        "for i in range(1e15) {}",
        "for i in range(2000) { while i > 1500 {} }",
        "fn spin(i) { while i > 1500 {} }; for i in range(2000) { spin(i) }",
    };
    interrupts = true;
    for (size_t i = 0; i < COUNT_OF(endless); i++) {
        run(endless[i]);
        CHECK(strcmp(failure, "interrupted") == 0, "%s: %s", endless[i], failure);
    }
    interrupts = false;
}

static void any_allocation_may_fail(void) {
    const char *source = compiled[2];
    for (size_t allowed = 0; run_refusing(source, allowed) > allowed; allowed++)
        CHECK(!*failure || strstr(failure, "out of memory"), "%zu: %s", allowed, failure);
}

static void changing_loops_are_left_alone(void) {
    run("fn f(g) { let n = 0; for i in range(20) { n += g(i) }; n }\n"
        "let gs = [fn(x) = 1, fn(x) = 2, fn(x) = 3, fn(x) = 4, fn(x) = 5, fn(x) = 6, fn(x) = 7]\n"
        "sum(tensor(map(fn(k) = f(gs[k % 7]), range(14000)))) == 1120000");
    CHECK(!*failure && verdict_count > 4 && verdict_count < 30, "%zu attempts: %s", verdict_count,
          failure);
}

static void nothing_is_compiled_without_an_assembler(void) {
    const char *isa = kernel_isa();
    kernel_pick_isa("portable");
    run(compiled[0]);
    kernel_pick_isa(isa);
    CHECK(!*failure && strstr(verdict, "no assembler"), "%s%s", failure, verdict);
}

int main(void) {
    RUN(nothing_is_compiled_without_an_assembler);
    if (scalar_target()) {
        RUN(loops_are_compiled);
        RUN(refusals_give_their_reason);
        RUN(an_interrupt_stops_them);
        RUN(any_allocation_may_fail);
        RUN(changing_loops_are_left_alone);
    }
    return check_summary();
}

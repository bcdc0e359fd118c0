/* Each allocation of a program is refused in turn. The program then ends for lack of memory or,
 * if it can do without, gives its usual result; the same machine can run it again; and nothing
 * leaks. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "../harness/check.h"
#include "base/memory.h"
#include "base/pool.h"
#include "base/stack.h"
#include "builtins/table.h"
#include "check/check.h"
#include "formatter/format.h"
#include "vm/eval/top_level.h"
#include "vm/machine.h"

/* Each ends with a truth. */
static const char *const programs[] = {
    "struct P { a: Arr, n: I64 }; enum E { A, B(Str) }\n"
    "fn pair(a, b = [a, a]) { let keep = fn() = b; keep() }\n"
    "let p = P { a: pair(str(1)), n: 2 }; let d = dict_new(); d.dict_set(0, d)\n"
    "for i in range(10) { d[str(i)] = {...p, n: i}; push(p.a, E.B(format(\"{:>4}\", i))) }\n"
    "let (first, rest) = [p.a[2], sort(map(str, p.a[3:]))]\n"
    "match first { B(s) if len(rest) == 9 => s + \"!\" == \"   0!\", _ => false }",

    "fn loss(p) = sum(tanh(p.w @ p.x) ^ 2) + logsumexp(sort(p.x)[[0, 1]])\n"
    "let p = {w: eye(2), x: [0.5, 0.25]}; p.w[0, 1:] += 1\n"
    "let g = hvp(loss)(p, grad(loss)(p))\n"
    "all_finite([g, hessian(fn(x) = max(x) * einsum(\"i,i->\", x, cumsum(x)))(p.x)])",

    "let x = ones(200, 200, f32); let y = exp(x / 4) * x; y[0, 0] = 0\n"
    "let g = grad(fn(w) = mean(softmax(relu(transpose(y[:, :8]) @ w) + 1) * w[0]))(x)\n"
    "sum(g * g + y) > 0 and len(linear(x[:2], quantize(x[:8]))) == 2",

    "save({w: eye(2), s: list(\"a\", Some(1))}, \"kept\"); save({w: eye(2)}, \"kept.safetensors\")\n"
    "write_frame({a: [1, 2], b: [3, 4]}, \"kept.csv\")\n"
    "let r = rng(rng_open(1))\n"
    "save([r, r, randn(40, rng = r), randint(0, 9, 2, 2, rng = r), permutation(3)], \"drawn\")\n"
    "load(\"drawn\")\n"
    "let model = gbm_fit(load(\"kept\").w, read_table(\"kept.csv\").b, {rounds: 2})\n"
    "len(gbm_predict(model, load(\"kept.safetensors\").w)) == 2",

    "let total = \"\"; let xs = range(20); let d = dict_new()\n"
    "fn add(s) { total = total + s; xs = append(xs, s); Ok(fn() = s) }\n"
    "fn scoped() { import \"std/hash\"; let (a, b) = [str(10), xs[1:]]; add(a)?() }\n"
    "for x in xs { d[x] = [x]; if x < 2 { pop(xs) } }; for k in dict_keys(d) { dict_del(d, k) }\n"
    "let m = zeros(2, 2); m[0][1:] = m[1, :1]; let kept = fold(fn(a, x) = Some([a, x]), 0, m)\n"
    "let r = {...{a: xs}, b: [m]}; r.c = [r]; r.d = [r]; r.e = [r]; xs[0] = [d]\n"
    "scoped() == total and len(-m @ m) == 2",

    "import \"std/data\" as data; fn twice(x: [n]) -> [n] = x + x; sum(twice(randn(3) * 0)) == 0",
};

static const char *const files[] = {"kept", "kept.safetensors", "kept.csv"};

typedef struct {
    const char *source;
    Machine *machine;
    bool is_true, lacks_memory;
    char message[200];
} Run;

static void format_check_and_run(void *data) {
    Run *run = data;
    Module *module = module_from_text(run->machine, "starved.tw", chars_of(run->source));
    /* Closures point into the module. */
    table_set(run->machine->modules, str_from_c(scratch_text("%p", (void *)module)),
              object_value(KIND_INTERNAL, module));
    format_source(&module->source);
    const Report *report = check_module(module, CHECK_FOR_DIAGNOSTICS);
    if (report->diagnostics)
        fail("the checker says: %s", report->diagnostics->message);
    bool returned;
    run->is_true = value_is_true(machine_run(run->machine, module, &returned));
    collect_cycles();
}

static void keep_message(void *data, const char *message) {
    Run *run = data;
    run->lacks_memory = strstr(message, "out of memory") != NULL;
    snprintf(run->message, sizeof run->message, "%s", message);
    context.at = NULL;
}

static Run attempt(Machine *machine, const char *source) {
    Run run = {.source = source, .machine = machine};
    Mark mark = temporaries_mark();
    machine_protect(machine, format_check_and_run, keep_message, &run);
    temporaries_cut(mark);
    return run;
}

/* Returns whether the program makes that many allocations. */
static bool starve(size_t program, size_t allowed) {
    enum { RERUN_EVERY = 8 };
    size_t in_use = bytes_in_use();
    Machine *machine = machine_new(builtin_families);
    size_t before = memory_use().allocations;
    memory_refuse_after(allowed);
    Run run = attempt(machine, programs[program]);
    bool was_refused = memory_use().allocations - before > allowed;
    memory_refuse_after(SIZE_MAX / 2);
    CHECK(run.is_true || (was_refused && run.lacks_memory), "program %zu, allocation %zu: %s",
          program, allowed, run.message);
    if (allowed % RERUN_EVERY == 0) {
        run = attempt(machine, programs[program]);
        CHECK(run.is_true, "program %zu, after allocation %zu: %s", program, allowed, run.message);
    }
    machine_free(machine);
    CHECK(bytes_in_use() == in_use, "program %zu, allocation %zu: %zu bytes are left", program,
          allowed, bytes_in_use() - in_use);
    return was_refused;
}

static void each_allocation_may_fail(void) {
    pool_set_threads(3);
    for (size_t program = 0; program < COUNT_OF(programs); program++) {
        size_t allowed = 0;
        while (starve(program, allowed))
            allowed++;
        CHECK(allowed > 100, "program %zu makes only %zu allocations", program, allowed);
    }
}

/* Memory that has run out stays out, so code that catches the failure fails again. Only a build
 * with the sanitizers holds small blocks to the limit too. */
static void memory_may_stay_short(void) {
    enum { MOST_ROOM = 200 << 10, STEP = 509 };
    for (size_t room = 0; room < MOST_ROOM; room += STEP) {
        size_t in_use = bytes_in_use();
        Machine *machine = machine_new(builtin_families);
        memory_pretend_installed(memory_use().live + room);
        attempt(machine, "let a = 1; if rand() > 0.5 { a = [2, 3]; sum(a, axis = 0) }");
        memory_pretend_installed(0);
        machine_free(machine);
        CHECK(bytes_in_use() == in_use, "%zu bytes are left, of %zu", bytes_in_use() - in_use,
              room);
    }
}

static void run_tests(UNUSED void *data) {
    RUN(each_allocation_may_fail);
    RUN(memory_may_stay_short);
}

int main(void) {
    char folder[] = "/tmp/twill-starved-XXXXXX";
    if (!mkdtemp(folder) || chdir(folder) != 0) {
        perror(folder);
        return 1;
    }
    run_on_large_stack(run_tests, NULL);
    for (size_t i = 0; i < COUNT_OF(files); i++)
        unlink(files[i]);
    rmdir(folder);
    return check_summary();
}

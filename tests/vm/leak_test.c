/* Programs leave no memory behind, whether they end, fail or are interrupted at any step, and the
 * machine then runs another. */
#include "../harness/check.h"
#include "base/interrupt.h"
#include "builtins/table.h"
#include "vm/eval/top_level.h"
#include "vm/machine.h"
#include "vm/module.h"

static const char *const programs[] = {
    "let a = []; push(a, a); let r = {}; r.r = r; let d = dict_new(); d[1] = Some(d)",
    "let xs = range(40); for i in range(9) { xs = append(xs, xs) }; xs[0] = xs",
    "fn f(s) { fn g() = h(); let h = fn() = [g, s + s]; g }; f(\"a\")(); f(\"b\")",
    "fn f() { let x = 0; let set = fn(v) { x = v }; set }; let set = f(); set(set)",
    "struct P { a: Arr, n: I64 }; let p = P { a: [1], n: 2 }; p.a = [3]; p.n += 1; {...p}",
    "enum E { A, B(Str) }; match E.B(str(1)) { B(s) if s == \"\" => s, x => [x] }",
    "fn f(a, b = [a]) = b; f(str(1)); f(b = str(2), a = str(3)); str(4).f().len()",
    "let m = zeros(3, 3); m[0][1:] = m[1, :2]; [m, 1][:1][0][0] = 1; m[..., 0] += 1; (-m).to(f32)",
    "let (a, b) = [str(1), str(2)]; for (i, x) in enumerate([a, b]) { (a, b) = [x, i] }",
    "let xs = [str(1), str(2)]; for x in xs { pop(xs) }; for row in eye(2) { break }",
    "import \"std/nn\" as nn; fn f() { import \"std/nn\"; fn() = mse }; f()()",
    "fn f(x) { let t: Tensor = [x, x]; let l: Arr[F64] = t; l[0] // i64(1) + x }; grad(f)(2)",
    "fn id(a, b = 0) = a\n"
    "let x = Err(str(1)); let r = {a: [x]}; let t = zeros(2, 2)\n"
    "for f in [fn() = str(1) + x?, fn() = [r, x?], fn() = {a: r, b: x?}, fn() = id(r, x?),\n"
    "  fn() = id(r, b = x?), fn() = list(r, x?), fn() = r.id(x?), fn() = r.a[x?],\n"
    "  fn() = t[[0], x?], fn() = t[t:x?], fn() { r.a[x?] = r }, fn() { t[0, x?] = t },\n"
    "  fn() { r.a += x? }, fn() { t[0] += x? }, fn() { x?.a = r },\n"
    "  fn() = match r { y if x? => 1 }, fn() { for y in r.a { let z = r; x? } }] { [f(), f()] }",
    "let s = str(1); for i in range(2) { let t = s + s; map(fn(x) = [t, sort([x, x])], [s, t]) }",
    "fn f(x) = sum(sin(x) * x); jvp(grad(f))([1, 2], [3, 4]); hessian(f)([1, 2]); [[1], [2]] == [[1]]",
};

/* What the expressions below may use. */
static const char PRELUDE[] =
    "fn id(a, b = 0) = a; fn pair(a, n: I64) = [a, n]; fn int() -> I64 = zeros().to(f32) / 0\n"
    "struct P { a: Arr, n: I64 }; fn bad() { let held = [str(1)]; fn() = held; held[1] }\n"
    "fn s() = str(1) + str(2); fn l() = [[s()], [s()]]; fn r() = {a: l(), f: id}\n"
    "fn t() = zeros(2, 2); fn d() { let all = dict_new(); all[s()] = l(); all }\n";

/* Each fails while it holds objects that nothing else does. */
static const char *const failures[] = {
    "s() + bad()",
    "s() + t()",
    "t() @ ones(3)",
    "1 + s()",
    "-s()",
    "l() == bad()",
    "s() and bad()",
    "t() > 0 and bad()",
    "t() > 0 or l()",
    "not t()",
    "if t() { 1 }",
    "match l() { x if t() => 1 }",
    "t()[ones(3) > 0]",
    "ones(2, i64) % 0",
    "[s(), bad()]",
    "({a: s(), b: bad()})",
    "({...r(), b: bad()})",
    "({...l()})",
    "P { a: l(), n: 0 / 0 }",
    "id(s(), bad())",
    "id(s(), b = bad())",
    "id(s(), c = s())",
    "id(s(), s(), s())",
    "pair(s(), 0 / 0)",
    "pair(s(), zeros().to(f32) / 0)",
    "int()",
    "s()(s())",
    "(fn(x) = x)(bad())",
    "grad(id)(s())",
    "grad(fn(x) = sin(x) + bad())(t())",
    "list(s(), bad())",
    "sin(s())",
    "len(r())",
    "zeros(s(), f32)",
    "s().id(bad())",
    "s().nothing()",
    "r().f(s(), bad())",
    "r().nothing(s())",
    "t().to(s())",
    "r().b",
    "s().b",
    "r().a = bad()",
    "s().a = s()",
    "bad().a = s()",
    "r().a += bad()",
    "r().a += s()",
    "r().b += 1",
    "P { a: l(), n: 1 }.n = zeros().to(f32) / 0",
    "l()[bad()]",
    "l()[9]",
    "l()[s()]",
    "l()[0][bad()]",
    "l()[0:1][9]",
    "d()[str(3)]",
    "t()[[0], bad()]",
    "t()[t():bad()]",
    "t()[0][bad()]",
    "t()[0, s()]",
    "l()[bad()] = s()",
    "l()[9] = s()",
    "l()[0][9] = s()",
    "t()[0, 0] = s()",
    "s()[0] = s()",
    "l()[0] += bad()",
    "d()[s()] += s()",
    "nothing = s()",
    "let (a, b) = [s()]",
    "let a = 0; (a, nothing) = l()",
    "let n: I64 = zeros().to(f32) / 0",
    "for x in s() {}",
    "for x in range(s()) {}",
    "for x in l() { let y = s(); fn() = y; bad() }",
    "for (a, b) in l() {}",
    "for x in progress(l(), l()) {}",
    "let m = t(); m[0, bad()]",
    "let m = t(); m[0, m[0, -1] + 9]",
    "let m = t(); m[0][s()] = 1",
    "let xs = l(); xs[0] += xs",
    "let xs = l(); xs[-1] += xs",
    "s()[0:bad()]",
    "s()[s():1]",
    "Some(bad())",
    "match s() { 1 => 1 }",
    "match Some(s()) { Some(x) if bad() => 1 }",
    "match Some(s()) { Some(x) => bad() }",
    "s()?",
    "map(fn(x) = bad(), l())",
    "fold(fn(a, x) = a + x, s(), l())",
    "fn f(a = bad()) = a; f()",
    "let kept = s(); import \"std/nn\"; dense(t(), t(), ones(3))",
    "import \"std/nothing\"",
};

typedef struct {
    Module *module;
    bool is_true;
} Run;

static void run_module(void *data) {
    Run *run = data;
    bool returned;
    Value result = machine_run(run->module->machine, run->module, &returned);
    run->is_true = result.kind == KIND_BOOL && result.i64;
}

/* Returns whether the source runs to its end within so many steps. */
static bool ends_within(size_t steps, const char *source) {
    Mark mark = temporaries_mark();
    Machine *machine = machine_new(builtin_families);
    Run first = {.module = module_from_text(machine, "first", chars_of(source))};
    Run next = {.module = module_from_text(
                    machine, "next", chars_of("import \"std/num\"; (fn(x) = x + 1)(1) == 2"))};
    interrupt_after(steps);
    bool ended = machine_protect(machine, run_module, ignore_failure, &first);
    /* A second run takes the faster paths that the first has prepared. */
    interrupt_after(steps);
    machine_protect(machine, run_module, ignore_failure, &first);
    interrupt_reset();
    machine_protect(machine, run_module, ignore_failure, &next);
    CHECK(next.is_true, "the machine does not go on after %s", source);
    retain(first.module);
    retain(next.module);
    temporaries_cut(mark);
    machine_free(machine);
    release(first.module);
    release(next.module);
    collect_cycles();
    return ended;
}

static bool ends_without_leaks(size_t steps, const char *source) {
    size_t before = bytes_in_use();
    bool ended = ends_within(steps, source);
    CHECK(bytes_in_use() == before, "%zu bytes are left after %zu steps of %s",
          bytes_in_use() - before, steps, source);
    return ended;
}

static void programs_stop_at_any_step(void) {
    enum { MOST_STEPS = 1000 };
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        size_t steps = 0;
        while (steps < MOST_STEPS && !ends_without_leaks(steps, programs[i]))
            steps++;
        CHECK(steps < MOST_STEPS, "%s does not end", programs[i]);
    }
}

static void failures_release_what_was_in_flight(void) {
    CHECK(ends_without_leaks(SIZE_MAX, scratch_text("%s[s(), l(), r(), t(), d()]", PRELUDE)),
          "the prelude fails by itself");
    for (size_t i = 0; i < COUNT_OF(failures); i++) {
        const char *source = scratch_text("%sfn attempt() { %s }\nattempt()", PRELUDE, failures[i]);
        CHECK(!ends_without_leaks(SIZE_MAX, source), "%s does not fail", failures[i]);
    }
}

static void endless_programs_stop_at_the_limit(void) {
    static const char *const endless[] = {
        "while true {}",
        "for i in range(1e18) {}",
        "fn deep(x) = [x, deep([x])]; deep(1)",
        "let a = [0]; for i in range(80) { a = [a, a] }; str(a)",
        "str(zeros(1e9, 0))",
        "let a = [0]; for i in range(80) { a = [a, a] }; a == a",
    };
    for (size_t i = 0; i < COUNT_OF(endless); i++)
        CHECK(!ends_without_leaks(200, endless[i]), "%s ends", endless[i]);
}

int main(void) {
    RUN(programs_stop_at_any_step);
    RUN(failures_release_what_was_in_flight);
    RUN(endless_programs_stop_at_the_limit);
    return check_summary();
}

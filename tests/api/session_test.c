/* An entry is checked before it runs, against what earlier ones have left. */
#include <stdlib.h>

#include "client.h"

static void a_wrong_entry_does_not_start(void) {
    static const char *const cases[][3] = {
        {"", "print(1)\nzeros(2, 3) @ zeros(4)", ":2:13: error"},
        {"let w = zeros(int(rand()) + 2, 3)", "\n\nprint(1)\nw @ zeros(4)", "<entry 2>:4:3: error"},
        {"let w = zeros(2, 3)", "print(1)\nw @ w", "hint: transposing"},
        {"unit m\nunit s\nlet a: m = 1\nlet b: s = 2", "# sum\nprint(1)\na + b", ":3:3: error"},
        {"unit m\nunit s\nlet a: m = 1\nlet b: s = 2\nlet r = {a: a, b: b}", "print(1)\nr.a + r.b",
         ":2:5: error"},
        {"let a = 1", "print(1)\nlet s: Str = 3", "<entry 2>:2:"},
        {"enum E { A, B }", "print(1)\nfn f(e: E) = match e { A => 1 }", "B"},
        {"struct P { x: I64 }", "print(1)\nP { y: 1 }", "<entry 2>:2:"},
        {"fn f(x) = x @ zeros(3)", "print(1)\nf(zeros(4))", "<entry 2>:2:1: error"},
        {"import \"std/nn\" as nn", "print(1)\nnn.dense({w: zeros(2, 3), b: 0})", "<entry 2>:2:"},
        {"let p = {w: 1}\nfor i in range(2) { p.w = zeros(3) }", "print(1)\np.w + [1, 2]", "[3]"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Transcript all = {0};
        twill_runtime *twill = twill_open(&(twill_host){.data = &all, .write = transcribe});
        CHECK(run(twill, cases[i][0]), "%s", twill_error(twill));
        check_refused(twill, run(twill, cases[i][1]), cases[i][2]);
        CHECK(all.length == 0, "case %zu ran", i);
        twill_close(twill);
    }
}

/* In each, the declarations alone would mislead. */
static void a_right_entry_is_never_refused(void) {
    static const char *const cases[][3] = {
        {"let xs = list()\nfor i in range(5000) { push(xs, str(i)) }", "xs[4999]", "4999"},
        {"let a = list()\nlet b = a", "push(a, 7)\nb[0]", "7"},
        {"let a = {w: 1}\nlet b = Some(a)",
         "a.w = \"x\"\nmatch b { Some(r) => r.w + \"y\", None => 0 }", "xy"},
        {"fn f() = zeros(2)\nif rand() < 2 { f = fn() = ones(3) }", "f() @ ones(3)", "3"},
        {"fn make(n) = fn() = ones(n)\nlet n = 2\nif rand() < 2 { n = 3 }\nlet f = make(n)",
         "f() @ ones(3)", "3"},
        {"let x = zeros(2)\nfn make(n) = fn() { x = ones(n) }\nlet grow = make(3)",
         "grow()\nx @ ones(3)", "3"},
        {"fn f() = zeros(2)", "fn f() = ones(3)\nf() @ ones(3)", "3"},
        {"let y = (1 + 2) * (3)\nfn f(x) = (x)", "(f(y))", "9"},
        {"let r = {a: 1}\nif rand() < 2 { r.a = \"s\" }", "let b: Str = r.a\nb", "s"},
        {"let a = 1", "fn f() = bound_later\na", "1"},
        {"let a = 1\nif rand() < 2 { a = \"s\" }", "let b: Str = a\nb", "s"},
        {"let a = zeros(2)\nfn make(n) = fn() { a = ones(n) }\nlet grow = make(3)",
         "fn f() = a @ ones(3)\ngrow()\nf()", "3"},
        {"let a = zeros(2)", "fn f() = a @ ones(3)\n1", "1"},
        {"unit m\nlet a: m = 1", "unit m\nlet b: m = 2\na + b", "3"},
        {"struct P { x: I64 }\nlet p = P { x: 1 }", "struct P { y: Str }\nP { y: \"a\" }.y", "a"},
        {"enum E { A, B }", "enum E { A, C }\nfn f(e: E) = match e { A => 1, C => 2 }\nf(C)", "2"},
        {"enum E { A(Str) }", "enum E { A(I64) }\nA(1)", "A(1)"},
        {"let a = 1", "mode systems\nfn f(n: I64) -> I64 = n + 1\nf(a)", "2"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        twill_runtime *twill = twill_open(NULL);
        CHECK(run(twill, cases[i][0]), "%s", twill_error(twill));
        check_shown(twill, run(twill, cases[i][1]), cases[i][2]);
        twill_close(twill);
    }
}

static void the_check_sees_what_the_host_has_set(void) {
    twill_runtime *twill = twill_open(NULL);
    twill_set(twill, "x", twill_number(twill, 2));
    check_shown(twill, run(twill, "let f = 1\nx + 1"), "3");
    twill_set(twill, "f", twill_get(twill, "square"));
    check_shown(twill, run(twill, "f(x)"), "4");
    CHECK(is_text(twill_ask(twill, TWILL_ASK_SHAPE, "zeros(x, 3)"), "[2, 3]\n"), "a shape");
    twill_close(twill);
}

static void a_long_session_keeps_its_types(void) {
    static char line[100000];
    snprintf(line, sizeof line, "let filler = \"%090000d\"", 0);
    twill_runtime *twill = twill_open(NULL);
    run(twill, "unit m\nstruct P { x: I64 }\nfn f(a) = a");
    for (int i = 0; i < 5; i++)
        CHECK(run(twill, line), "%s", twill_error(twill));
    check_shown(twill, run(twill, "let a: m = 2\nlet p: P = P { x: 1 }\nf(a * p.x)"), "2");
    check_refused(twill, run(twill, "fn g() = P { y: 1 }"), "error");
    twill_close(twill);
}

static size_t allocations_in_call(twill_runtime *twill, twill_value *f, twill_value *x) {
    twill_value *count = twill_get(twill, "mem_allocs");
    int64_t before = twill_to_integer(twill_call(twill, count, NULL, 0, NULL, 0));
    twill_call(twill, f, &x, 1, NULL, 0);
    return (size_t)(twill_to_integer(twill_call(twill, count, NULL, 0, NULL, 0)) - before);
}

static void a_gradient_that_the_host_calls_is_recorded(void) {
    setenv("TWILL_COMPILE", "always", true);
    twill_runtime *twill = twill_open(NULL);
    twill_value *f = run(twill, "grad(fn(x) { for i in range(200) { x = sin(x) }; sum(x) })");
    twill_value *x = run(twill, "ones(3)");
    for (int i = 0; i < 3; i++)
        twill_call(twill, f, &x, 1, NULL, 0);
    size_t count = allocations_in_call(twill, f, x);
    CHECK(count < 100, "a replay made %zu allocations", count);
    twill_close(twill);
}

int main(void) {
    RUN(a_wrong_entry_does_not_start);
    RUN(a_right_entry_is_never_refused);
    RUN(the_check_sees_what_the_host_has_set);
    RUN(a_long_session_keeps_its_types);
    RUN(a_gradient_that_the_host_calls_is_recorded);
    return check_summary();
}

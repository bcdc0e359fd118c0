/* What twill.h promises the process that it is a guest in. */
#include <fenv.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/pool.h"
#include "client.h"

static void it_prints_through_the_host_and_never_exits(void) {
    Transcript all = {0};
    twill_runtime *twill = twill_open(&(twill_host){.data = &all, .write = transcribe});
    check_refused(twill, run(twill, "print(1, is_tty_stdout())\nexit(3)\nprint(2)"), "status 3");
    CHECK(twill_exit_status(twill) == 3, "the status");
    check_refused(twill, run(twill, "fn f() = abort(\"no\")\nif rand() < 2 { f() }"),
                  "<entry 2>:1:10: error: abort: no\n");
    CHECK(twill_exit_status(twill) == -1 && strstr(twill_error(twill), "in f, called at"),
          "a fault");
    CHECK(strcmp(all.text, "1 false\n") == 0, "it printed %s", all.text);
    twill_close(twill);
}

static void note_chart(void *data, const char *svg, size_t length) {
    transcribe(data, TWILL_OUTPUT, memmem(svg, length, "<svg", 4) ? "chart" : "other", 5);
}

static void note_progress(void *data, const char *line, bool is_last) {
    if (is_last)
        transcribe(data, TWILL_OUTPUT, line, strcspn(line, "i"));
}

static void charts_and_progress_go_to_the_host(void) {
    Transcript all = {0};
    twill_runtime *twill = twill_open(&(twill_host){.data = &all,
                                                    .write = transcribe,
                                                    .show_chart = note_chart,
                                                    .show_progress = note_progress});
    run(twill, "for i in progress(range(3), \"step\") { print(i) }\nplot([1, 2])");
    CHECK(strcmp(all.text, "0\n1\n2\nstep 3/3 chart") == 0, "%s%s", all.text, twill_error(twill));
    twill_close(twill);
}

/* Its bits depend on the rounding, on subnormal numbers, and on the pool. */
static const char DELICATE[] = "seed(1)\n"
                               "let x = randn(160, 160)\n"
                               "let tiny = sum(x * 1e-310) / 3\n"
                               "str(list(f64_hex(sum(x @ x) / 3), f64_hex(tiny), 0.1, 1 / 0))";

static char *delicate_result(void) {
    twill_runtime *twill = twill_open(NULL);
    const twill_value *text = run(twill, DELICATE);
    char *copy = text ? strndup(twill_to_bytes(text), twill_length(text)) : NULL;
    twill_close(twill);
    return copy;
}

static bool gives(const char *expected) {
    char *found = delicate_result();
    bool is_same = found && expected && strcmp(found, expected) == 0;
    free(found);
    return is_same;
}

static void flush_subnormals(void) {
#if defined(__x86_64__)
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040);
#else
    __asm__ volatile("msr fpcr, %0" : : "r"((uint64_t)1 << 24));
#endif
}

static void note_rounding(void *rounding, UNUSED twill_stream stream, UNUSED const char *bytes,
                          UNUSED size_t length) {
    *(int *)rounding = fegetround();
}

static void the_floating_point_mode_is_each_sides_own(void) {
    char *expected = delicate_result();
    flush_subnormals();
    CHECK(gives(expected), "while the host flushes subnormal numbers");
    volatile double tiny = 1e-310;
    CHECK(tiny * 2 == 0, "which it still does");

    fesetround(FE_UPWARD);
    feenableexcept(FE_DIVBYZERO);
    CHECK(gives(expected), "while it rounds upward and traps");
    int in_hook = 0;
    twill_runtime *twill = twill_open(&(twill_host){.data = &in_hook, .write = note_rounding});
    run(twill, "print(1)");
    twill_close(twill);
    CHECK(fegetround() == FE_UPWARD && in_hook == FE_UPWARD, "its code has its own mode");
    fesetenv(FE_DFL_ENV);
    free(expected);
}

static void *work_on_small_stack(void *expected) {
    twill_runtime *twill = twill_open(NULL);
    const twill_value *depth =
        run(twill, "fn f(n) = if n == 0 { 0 } else { 1 + f(n - 1) }\nf(9000)");
    bool is_right = twill_to_number(depth) == 9000 && gives(expected);
    twill_close(twill);
    return is_right ? expected : NULL;
}

static void threads_with_small_stacks_run_at_once(void) {
    char *expected = delicate_result();
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 256 << 10);
    pthread_t threads[3];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_create(&threads[i], &attributes, work_on_small_stack, expected);
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        void *result;
        pthread_join(threads[i], &result);
        CHECK(result, "thread %zu", i);
    }
    pthread_attr_destroy(&attributes);
    free(expected);
}

static void it_works_after_fork(void) {
    char *expected = delicate_result();
    twill_runtime *twill = twill_open(NULL);
    run(twill, "let x = ones(200, 200)");
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        _exit(gives(expected) && twill_to_number(run(twill, "sum(x @ x)")) == 8e6 ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    CHECK(status == 0, "the child's status is %d", status);
    twill_close(twill);
    free(expected);
}

typedef struct {
    twill_runtime *twill, *other;
    int questions;
    bool was_refused, other_worked;
} Watcher;

static void interrupt_on_output(void *data, UNUSED twill_stream stream, UNUSED const char *bytes,
                                UNUSED size_t length) {
    Watcher *watcher = data;
    watcher->was_refused = !twill_number(watcher->twill, 1);
    watcher->other_worked = twill_to_number(run(watcher->other, "sum(ones(5))")) == 5;
    twill_interrupt(watcher->twill);
}

static bool agree_the_third_time(void *data) {
    return ++((Watcher *)data)->questions == 3;
}

static void an_interrupt_stops_one_call(void) {
    for (int asks = 0; asks < 2; asks++) {
        Watcher watcher = {.other = twill_open(NULL)};
        watcher.twill =
            twill_open(&(twill_host){.data = &watcher,
                                     .write = interrupt_on_output,
                                     .confirm_interrupt = asks ? agree_the_third_time : NULL});
        check_refused(watcher.twill,
                      run(watcher.twill, "let n = 0\nwhile true { n += 1; print() }"),
                      "interrupted");
        check_shown(watcher.twill, run(watcher.twill, "abs(n)"), asks ? "3" : "1");
        CHECK(watcher.was_refused && watcher.other_worked, "a hook may use only other runtimes");
        twill_close(watcher.twill);
        twill_close(watcher.other);
    }
}

static void a_wrong_setting_is_an_error(void) {
    setenv("TWILL_FUSE", "maybe", true);
    twill_runtime *twill = twill_open(NULL);
    check_refused(twill, run(twill, "1"), "TWILL_FUSE");
    twill_close(twill);
}

int main(void) {
    RUN(it_prints_through_the_host_and_never_exits);
    RUN(charts_and_progress_go_to_the_host);
    RUN(it_works_after_fork);
    pool_set_threads(3);
    RUN(the_floating_point_mode_is_each_sides_own);
    RUN(threads_with_small_stacks_run_at_once);
    RUN(an_interrupt_stops_one_call);
    RUN(a_wrong_setting_is_an_error);
    return check_summary();
}

/* twill test [PATH ...] [-v] [--filter TEXT]
 *
 * Each suite runs in a child process, so that it starts afresh and can end in any way
 * without ending the run. */
#include <ctype.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text/unicode.h"
#include "tools/cli/commands.h"
#include "tools/cli/discover.h"
#include "tools/cli/suite.h"
#include "value/str.h"
#include "vm/output.h"

/* Running a suite */

enum { MAX_OUTPUT_MIB = 64, SHOWN_OF_TOO_MUCH = 1000 };

typedef struct {
    Text *output;
    int status; /* as wait() gives it */
    SuiteRecord record;
} TestOutcome;

static _Noreturn void run_child(const char *path, const int pipe_ends[2], SuiteRecord *record) {
    int errors = dup(STDERR_FILENO);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(pipe_ends[1], STDOUT_FILENO);
    dup2(pipe_ends[1], STDERR_FILENO);
    close(pipe_ends[0]);
    close(pipe_ends[1]);
    run_suite_here(path, errors, record);
}

/* A child that prints too much is killed, and only the start of that is kept. */
static Text *read_output(int descriptor, pid_t child) {
    enum { CHUNK = 64 << 10 };
    Text *text = text_new();
    for (ssize_t got; (got = read(descriptor, text_reserve(text, CHUNK), CHUNK)) > 0;) {
        text_advance(text, (size_t)got);
        if (text->length > (size_t)MAX_OUTPUT_MIB << 20) {
            kill(child, SIGKILL);
            text_truncate(text, SHOWN_OF_TOO_MUCH);
            text_printf(text, "\n... and so on, past the limit of %d MiB\nFAILED\n",
                        MAX_OUTPUT_MIB);
            break;
        }
    }
    close(descriptor);
    return text;
}

static TestOutcome run_suite(const char *path) {
    SuiteRecord *record =
        mmap(NULL, sizeof *record, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    int pipe_ends[2];
    output_flush();
    pid_t child = record == MAP_FAILED || pipe(pipe_ends) != 0 ? -1 : fork();
    if (child < 0)
        fail("cannot start a process for %s: %s", path, strerror(errno));
    if (child == 0)
        run_child(path, pipe_ends, record);

    close(pipe_ends[1]);
    TestOutcome outcome = {.output = read_output(pipe_ends[0], child)};
    if (waitpid(child, &outcome.status, 0) < 0)
        fail("cannot learn how %s ended: %s", path, strerror(errno));
    outcome.record = *record;
    munmap(record, sizeof *record);
    return outcome;
}

/* Judging its output */

typedef struct {
    bool has_summary, reports_failure;
    long long passed, failed; /* in the last summary */
} Tally;

/* Takes the first word off the line. It is empty after the last. */
static Chars next_word(Chars *line) {
    const char *begin = line->bytes, *limit = chars_end(*line);
    while (begin < limit && isspace((unsigned char)*begin))
        begin++;
    const char *end = begin;
    while (end < limit && !isspace((unsigned char)*end))
        end++;
    *line = chars_between(end, limit);
    return chars_between(begin, end);
}

/* Reads the integer that starts the word after the last `label`. */
static bool read_count(Chars line, const char *label, long long *count) {
    Chars after = {0};
    bool follows_label = false;
    do {
        Chars word = next_word(&line);
        if (follows_label)
            after = word;
        follows_label = chars_are(word, label);
    } while (line.length > 0 || follows_label);
    if (after.length == 0)
        return false;
    char *end;
    *count = strtoll(after.bytes, &end, 10);
    return end > after.bytes;
}

static Tally read_tally(Chars output) {
    Tally tally = {0};
    while (output.length > 0) {
        Chars line = chars_take_line(&output);
        long long passed, failed;
        if (read_count(line, "passed", &passed) && read_count(line, "failed", &failed))
            tally = (Tally){true, tally.reports_failure || failed > 0, passed, failed};
        tally.reports_failure |= chars_are(unicode_trim(line), "FAILED");
    }
    return tally;
}

/* Reporting */

static void print_indented(Chars output) {
    while (output.length > 0 && output.bytes[output.length - 1] == '\n')
        output.length--;
    while (output.length > 0) {
        fputs("    ", stdout);
        output_write(chars_take_line(&output));
        putchar('\n');
    }
}

static void explain_ending(const char *path, TestOutcome outcome) {
    output_flush();
    if (WIFSIGNALED(outcome.status))
        fprintf(stderr, "twill: %s was stopped by a signal: %s\n", path,
                strsignal(WTERMSIG(outcome.status)));
    else if (outcome.status != 0 && !outcome.record.had_error)
        fprintf(stderr, "twill: %s ended with status %d\n", path, WEXITSTATUS(outcome.status));
}

static bool suite_passes(const char *path, bool verbose) {
    TestOutcome outcome = run_suite(path);
    Tally tally = read_tally(text_chars(outcome.output));
    SuiteRecord tests = outcome.record;
    bool passes = outcome.status == 0 && !tally.reports_failure && tests.failed == 0;
    if (tests.passed + tests.failed > 0)
        tally = (Tally){.has_summary = true, .passed = tests.passed, .failed = tests.failed};
    printf("%-4s  %s", passes ? "ok" : "FAIL", path);
    if (tally.has_summary && !outcome.record.had_error && !WIFSIGNALED(outcome.status))
        printf("  (%lld passed, %lld failed)", tally.passed, tally.failed);
    putchar('\n');
    if (verbose || !passes)
        print_indented(text_chars(outcome.output));
    explain_ending(path, outcome);
    return passes;
}

static int run_suites(const List *files, const char *filter, bool verbose) {
    size_t count = 0, passed = 0;
    for (size_t i = 0; i < files->count; i++) {
        Mark mark = temporaries_mark();
        const char *path = str_c(files->items[i].str);
        if (strstr(path, filter)) {
            count++;
            passed += suite_passes(path, verbose);
        }
        temporaries_cut(mark);
    }
    if (count == 0)
        return files->count ? usage_error("no suite's path contains %s", quoted(chars_of(filter)))
                            : usage_error("found no file whose name ends in _test.tw");
    printf("\n%zu file(s): %zu passed, %zu failed\n", count, passed, count - passed);
    return passed == count ? STATUS_OK : STATUS_FAULT;
}

int command_test(Words words) {
    static const char ending[] = "_test.tw", joined_filter[] = "--filter=";
    List *files = list_new(0);
    const char *filter = "", *problem = NULL;
    bool verbose = false, has_path = false;
    for (size_t i = 0; i < words.count && !problem; i++) {
        const char *word = words.items[i];
        if (strcmp(word, "-v") == 0 || strcmp(word, "--verbose") == 0) {
            verbose = true;
        } else if (strcmp(word, "--filter") == 0) {
            if (++i == words.count)
                return usage_error("--filter needs the text to look for");
            filter = words.items[i];
        } else if (strncmp(word, joined_filter, strlen(joined_filter)) == 0) {
            filter = word + strlen(joined_filter);
        } else if (word[0] != '-') {
            has_path = true;
            problem = discover_files(files, word, ending);
        }
    }
    if (!has_path)
        problem = discover_files(files, ".", ending);
    if (problem)
        return usage_error("%s", problem);
    return run_suites(sorted_and_unique(files), filter, verbose);
}

#include "tools/cli/screen.h"

#include <sys/stat.h>

#include "base/pool.h"
#include "base/runtime.h"
#include "base/stack.h"
#include "builtins/table.h"
#include "check/check.h"

/* Each thread parses for itself what its files import, which a few files do not repay. */
enum { FILES_FOR_A_THREAD = 4, MAX_SCREENERS = 8 };

typedef struct {
    const char **paths;
    bool *are_clean;
    size_t count;
    atomic_size_t next, failures;
} Screening;

/* One thread's part. */
typedef struct {
    Screening *screening;
    Machine *machine;
    size_t file;
    pthread_t thread;
} Screener;

/* A pipe cannot be read twice, so it is left to the caller. */
static void screen_file(void *data) {
    const Screener *screener = data;
    const char *path = screener->screening->paths[screener->file];
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    Module *module = module_from_text(screener->machine, path, module_read_entry(path));
    screener->screening->are_clean[screener->file] =
        !check_module(module, CHECK_FOR_DIAGNOSTICS)->diagnostics;
}

/* A file that is not clean is checked twice, so screening stops once a quarter are such. */
static bool is_worth_going_on(const Screening *screening) {
    enum { FAILURES_TO_SPARE = 4 };
    return screening->failures < FAILURES_TO_SPARE + screening->next / 4;
}

static void screen_remaining_files(Screener *screener) {
    Screening *screening = screener->screening;
    while (is_worth_going_on(screening) &&
           (screener->file = atomic_fetch_add(&screening->next, 1)) < screening->count) {
        Mark mark = temporaries_mark();
        protect(screen_file, ignore_failure, screener);
        temporaries_cut(mark);
        if (!screening->are_clean[screener->file])
            screening->failures++;
    }
}

static void screen_with_own_machine(void *data) {
    Screener *screener = data;
    screener->machine = machine_new(builtin_families);
    screen_remaining_files(screener);
    machine_free(screener->machine);
}

static void screen_in_own_runtime(void *screener) {
    Runtime *own = runtime_new(stdout, stderr);
    if (!own)
        return;
    runtime_enter(own);
    protect(screen_with_own_machine, ignore_failure, screener);
    runtime_leave();
    runtime_free(own);
}

/* The calling thread is one of them. It does the work of any that cannot be started. */
static void screen_on_threads(Machine *machine, Screening *screening, size_t threads) {
    Screener others[MAX_SCREENERS];
    size_t started = 0;
    for (; started + 1 < threads; started++) {
        Screener *other = &others[started];
        *other = (Screener){.screening = screening};
        if (start_on_large_stack(&other->thread, screen_in_own_runtime, other) != 0)
            break;
    }
    screen_remaining_files(&(Screener){.screening = screening, .machine = machine});
    for (size_t i = 0; i < started; i++)
        pthread_join(others[i].thread, NULL);
}

const bool *screen_files(Machine *machine, const List *paths) {
    Screening screening = {.paths = scratch(paths->count, sizeof(char *)),
                           .are_clean = scratch(paths->count, sizeof(bool)),
                           .count = paths->count};
    for (size_t i = 0; i < paths->count; i++) {
        screening.paths[i] = str_c(paths->items[i].str);
        screening.are_clean[i] = false;
    }
    size_t threads = min_size(paths->count / FILES_FOR_A_THREAD, MAX_SCREENERS);
    if (threads > 1 && pool_threads() > 1)
        screen_on_threads(machine, &screening, min_size(threads, pool_threads()));
    return screening.are_clean;
}

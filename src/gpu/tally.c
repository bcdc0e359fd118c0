#include "gpu/tally.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "base/clock.h"

/* More than there are kernels and primitives. */
enum { MOST_ROWS = 256 };

typedef struct {
    TallyKind kind;
    const char *name;
    size_t count, bytes;
    double seconds;
} TallyRow;

static atomic_bool is_on;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static TallyRow rows[MOST_ROWS];
static size_t row_count;

void tally_start(void) {
    is_on = true;
}

bool tally_is_on(void) {
    return is_on;
}

double tally_now(void) {
    return is_on ? clock_seconds() : 0;
}

static TallyRow *row_for(TallyKind kind, const char *name) {
    for (TallyRow *row = rows; row < rows + row_count; row++)
        if (row->kind == kind && strcmp(row->name, name) == 0)
            return row;
    assert(row_count < MOST_ROWS);
    rows[row_count] = (TallyRow){.kind = kind, .name = name};
    return &rows[row_count++];
}

void tally_add(TallyKind kind, const char *name, size_t bytes, double start) {
    if (!is_on)
        return;
    pthread_mutex_lock(&lock);
    TallyRow *row = row_for(kind, name);
    row->count++;
    row->bytes += bytes;
    row->seconds += tally_now() - start;
    pthread_mutex_unlock(&lock);
}

static void report_kind(FILE *out, TallyKind kind, const char *heading) {
    bool is_empty = true;
    fprintf(out, "\n  seconds     count        bytes  %s\n", heading);
    for (const TallyRow *row = rows; row < rows + row_count; row++) {
        if (row->kind != kind)
            continue;
        fprintf(out, "%9.3f %9zu %12zu  %s\n", row->seconds, row->count, row->bytes, row->name);
        is_empty = false;
    }
    if (is_empty)
        fprintf(out, "%38s\n", "none");
}

void tally_report(FILE *out) {
    if (!is_on)
        return;
    pthread_mutex_lock(&lock);
    report_kind(out, TALLY_KERNEL, "kernels run");
    report_kind(out, TALLY_BUILD, "kernels built");
    report_kind(out, TALLY_TRANSFER, "transfers");
    report_kind(out, TALLY_FALLBACK, "fallbacks to the CPU");
    pthread_mutex_unlock(&lock);
}

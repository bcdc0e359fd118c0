#include "tools/cli/profile_report.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ROWS = 20, QUOTED_BYTES = 60, VERDICT_BYTES = 256 };

/* A function, a line, or a piece of code that has a verdict. Times are in nanoseconds. */
typedef struct Row {
    Span at;
    const char *function;
    uint64_t own, backward;     /* the second is part of the first */
    uint64_t total;             /* with all that it called or encloses */
    const ProfileSite *counted; /* the latest site in the total */
    struct Row *next;
    char verdict[VERDICT_BYTES];
} Row;

typedef struct {
    void *by_place; /* for tsearch() */
    Row *first;
    size_t count;
} Rows;

static Rows functions, lines, verdicts;

static int compare_places(const void *a, const void *b) {
    const Span *x = &((const Row *)a)->at, *y = &((const Row *)b)->at;
    if (x->source != y->source) {
        int order = strcmp(x->source->name, y->source->name);
        return order ? order : (uintptr_t)x->source < (uintptr_t)y->source ? -1 : 1;
    }
    return (x->range.begin > y->range.begin) - (x->range.begin < y->range.begin);
}

/* The program's own heap may be in use on another thread, and there is no handler for fail(). */
static void *allocated(void *block) {
    if (!block) {
        fputs("twill: out of memory for the profile\n", stderr);
        _Exit(EXIT_FAILURE);
    }
    return block;
}

static Row *row_at(Rows *rows, Span at) {
    Row key;
    key.at = at;
    Row **known = tfind(&key, &rows->by_place, compare_places);
    if (known)
        return *known;
    Row *row = allocated(malloc(sizeof *row));
    *row = (Row){.at = at, .next = rows->first};
    allocated(tsearch(row, &rows->by_place, compare_places));
    rows->count++;
    return rows->first = row;
}

void profile_report_verdict(const Span *at, const char *verdict) {
    snprintf(row_at(&verdicts, *at)->verdict, VERDICT_BYTES, "%s", verdict);
}

/* Summing */

static Row *line_row(Span at) {
    const char *text = at.source->text.bytes, *newline = memrchr(text, '\n', at.range.begin);
    at.range.begin = newline ? (uint32_t)(newline + 1 - text) : 0;
    return row_at(&lines, at);
}

/* A top level is placed past the end of its file, where no function is. */
static Row *function_row(const ProfiledStatement *statement) {
    Span top_level = {.source = statement->at->source, .range.begin = UINT32_MAX};
    Row *row = row_at(&functions, statement->function ? *statement->function_at : top_level);
    row->function = statement->function;
    return row;
}

typedef struct {
    const ProfileSite *site;
    uint64_t time;
    bool is_backward;
} Charge;

static void add_own(Row *row, Charge charge) {
    row->own += charge.time;
    row->backward += charge.is_backward ? charge.time : 0;
}

static void add_total(Row *row, Charge charge) {
    row->total += row->counted == charge.site ? 0 : charge.time;
    row->counted = charge.site;
}

/* Among the lines, the time in std belongs to the program's line that called it. */
static void add_site(const ProfileSite *charged, uint64_t time) {
    Charge charge = {.site = charged, .time = time};
    const ProfiledStatement *innermost = NULL, *in_program = NULL;
    for (const ProfileSite *site = charged; site; site = site->parent) {
        const ProfiledStatement *statement = site->statement;
        charge.is_backward |= statement == &backward_work;
        if (!statement->at)
            continue;
        if (!innermost)
            innermost = statement;
        if (!in_program && !statement->at->source->is_std)
            in_program = statement;
        add_total(function_row(statement), charge);
        add_total(line_row(*statement->at), charge);
        if (statement->function)
            add_total(line_row(*statement->function_at), charge);
    }
    if (innermost) {
        add_own(function_row(innermost), charge);
        add_own(line_row(*(in_program ? in_program : innermost)->at), charge);
    }
}

static uint64_t add_sites(const Profile *profile) {
    uint64_t sum = 0;
    for (size_t i = 0, count = profile->count; i < count; i++) {
        uint64_t time = profile->sites[i].nanoseconds;
        if (time > 0)
            add_site(&profile->sites[i], time);
        sum += time;
    }
    for (Row *row = verdicts.first; row; row = row->next)
        row->total = line_row(row->at)->total;
    return sum;
}

/* Writing */

static int slowest_first(const void *a, const void *b) {
    const Row *x = *(Row *const *)a, *y = *(Row *const *)b;
    if (x->own != y->own)
        return x->own > y->own ? -1 : 1;
    if (x->total != y->total)
        return x->total > y->total ? -1 : 1;
    return compare_places(x, y);
}

static double seconds(uint64_t nanoseconds) {
    return (double)nanoseconds / 1e9;
}

static void write_time(uint64_t time) {
    if (time > 0)
        fprintf(stderr, "%9.3f ", seconds(time));
    else
        fprintf(stderr, "%9s ", "-");
}

static void write_times(const Row *row) {
    write_time(row->own);
    write_time(row->backward);
    write_time(row->total);
}

static void write_function(const Row *row) {
    write_times(row);
    if (row->function)
        fprintf(stderr, " %s, %s:%zu\n", row->function, row->at.source->name,
                span_position(&row->at).line);
    else
        fprintf(stderr, " the top level of %s\n", row->at.source->name);
}

static void write_line(const Row *row) {
    const char *text = row->at.source->text.bytes + row->at.range.begin;
    text += strspn(text, " \t");
    size_t length = strcspn(text, "\r\n"), shown = min_size(length, QUOTED_BYTES);
    while (shown > 0 && is_continuation_byte(text[shown]))
        shown--;
    write_times(row);
    fprintf(stderr, " %s:%zu: %.*s%s\n", row->at.source->name, span_position(&row->at).line,
            (int)shown, text, shown < length ? "..." : "");
}

static void write_verdict(const Row *row) {
    Position position = span_position(&row->at);
    write_time(row->total);
    fprintf(stderr, " %s:%zu:%zu: %s\n", row->at.source->name, position.line, position.column,
            row->verdict);
}

static void write_table(const Rows *rows, const char *heading, void (*write_row)(const Row *)) {
    Row **sorted = allocated(calloc(rows->count + 1, sizeof(Row *)));
    size_t count = 0;
    for (Row *row = rows->first; row; row = row->next)
        if (rows != &lines || row->own > 0)
            sorted[count++] = row;
    qsort(sorted, count, sizeof(Row *), slowest_first);
    if (count > 0)
        fprintf(stderr, "\n%s\n", heading);
    for (size_t i = 0; i < min_size(count, MOST_ROWS); i++)
        write_row(sorted[i]);
    if (count > MOST_ROWS)
        fprintf(stderr, "%9s and %zu more\n", "...", count - MOST_ROWS);
    free(sorted);
}

void profile_report(const Profile *profile, CompileMode mode) {
    fprintf(stderr, "profile: %.3f seconds\n", seconds(add_sites(profile)));
    write_table(&functions, "      own  backward     total  function", write_function);
    write_table(&lines, "      own  backward     total  line", write_line);
    write_table(&verdicts, "    total  hot code", write_verdict);
    if (verdicts.count == 0)
        fprintf(stderr, "\nNothing was compiled: %s.\n",
                mode == COMPILE_NEVER ? "TWILL_COMPILE is 0" : "no code ran often enough");
    if (profile->count > MAX_PROFILE_SITES / 2)
        fputs("\nThere were too many chains of calls to follow, so totals are too low.\n", stderr);
}

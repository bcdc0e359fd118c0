#include "base/text/progress.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/host.h"
#include "base/interrupt.h"
#include "base/text/unicode.h"
#include "base/text/window.h"

#define ERASE_LINE "\r\033[K"
#define WRAP_OFF "\033[?7l"
#define WRAP_ON "\033[?7h"

enum { BAR_CELLS = 24, QUICK_TURNS = 32 };
static const double REDRAW_SECONDS = 0.1, QUICK_SECONDS = 1e-5;

struct Progress {
    Object object;
    Progress *outer;
    Text *label;
    double done, total;
    double started_at, looked_at;
    int turns_to_look; /* quick turns do not each pay for reading the clock */
};

static void append_label(Text *line, const Progress *progress) {
    if (progress->label->length > 0)
        text_printf(line, "%s ", progress->label->bytes);
}

/* The nearest `room` of the enclosing loops, outermost first. */
static void append_outer_counts(Text *line, const Progress *progress, int room) {
    if (!progress || room == 0)
        return;
    append_outer_counts(line, progress->outer, room - 1);
    append_label(line, progress);
    text_printf(line, "%.0f/%.0f  ", progress->done, progress->total);
}

static void append_rate(Text *line, double rate) {
    if (rate >= 999.5e3)
        text_printf(line, "%.3gM/s", rate / 1e6);
    else if (rate >= 999.5)
        text_printf(line, "%.3gk/s", rate / 1e3);
    else if (rate >= 1)
        text_printf(line, "%.3g/s", rate);
    else
        text_printf(line, "%.1f s each", 1 / rate);
}

static void append_duration(Text *line, double seconds) {
    if (seconds >= 48 * 3600) {
        text_printf(line, "%.0f days", seconds / (24 * 3600));
        return;
    }
    int whole = (int)(seconds + 0.5);
    if (whole >= 3600)
        text_printf(line, "%d:%02d:%02d", whole / 3600, whole / 60 % 60, whole % 60);
    else
        text_printf(line, "%d:%02d", whole / 60, whole % 60);
}

static const Text *figures_of(const Progress *progress) {
    Text *figures = text_new();
    text_printf(figures, " %.0f/%.0f", progress->done, progress->total);
    double elapsed = progress->looked_at - progress->started_at;
    if (elapsed > 0) {
        double rate = progress->done / elapsed;
        text_append_string(figures, "  ");
        append_rate(figures, rate);
        text_append_string(figures, "  ");
        append_duration(figures, (progress->total - progress->done) / rate);
        text_append_string(figures, " left");
    }
    return figures;
}

/* On a narrow terminal the bar gives way to the figures. */
static void append_bar(Text *line, const Progress *progress) {
    double fraction = progress->total > 0 ? progress->done / progress->total : 1;
    append_label(line, progress);
    text_printf(line, "%3d%% ", (int)(fraction * 100));

    const Text *figures = figures_of(progress);
    size_t columns = window_of(fileno(runtime()->error.file)).columns;
    size_t used = code_point_count(text_chars(line)) + figures->length + 1;
    size_t cells = columns > 0 ? min_size(columns - min_size(used, columns), BAR_CELLS) : BAR_CELLS;
    for (size_t cell = 1; cell <= cells; cell++)
        text_append_string(line, (double)cell <= fraction * (double)cells ? "█" : "░");
    text_append_chars(line, text_chars(figures));
}

/* A line that wrapped could not be erased, so the terminal is told to cut it off instead. */
static void draw(void) {
    enum { OUTER_LOOPS_SHOWN = 3 };
    if (!runtime()->progress.innermost || runtime()->progress.is_mid_line)
        return;
    Mark mark = temporaries_mark();
    Text *line = text_new();
    append_outer_counts(line, runtime()->progress.innermost->outer, OUTER_LOOPS_SHOWN);
    append_bar(line, runtime()->progress.innermost);
    if (runtime_host()->show_progress)
        runtime_host()->show_progress(line->bytes, false);
    else
        fputs(scratch_text(ERASE_LINE WRAP_OFF "%s" WRAP_ON, line->bytes), runtime()->error.file);
    temporaries_cut(mark);
    runtime()->progress.is_drawn = true;
    runtime()->progress.drawn_at = clock_seconds();
}

static void draw_if_due(double now) {
    if (!runtime()->progress.is_drawn || now - runtime()->progress.drawn_at >= REDRAW_SECONDS)
        draw();
}

/* A bar that the host shows is not among the text, and so is never in the way. */
void progress_hide(void) {
    if (runtime_host()->show_progress)
        return;
    if (runtime()->progress.is_drawn)
        fputs(ERASE_LINE, runtime()->error.file);
    runtime()->progress.is_drawn = false;
}

void progress_follow(Chars written) {
    if (written.length > 0)
        runtime()->progress.is_mid_line = chars_end(written)[-1] != '\n';
    draw();
}

void progress_end_echo(void) {
    if (!interrupt_was_requested() || !runtime()->error.is_terminal)
        return;
    progress_hide();
    fputc('\n', runtime()->error.file);
    progress_follow(chars_of("\n"));
}

/* A destructor cannot allocate, so the line is a short one. */
static void tell_host_of_end(const Progress *progress) {
    char line[256];
    snprintf(line, sizeof line, "%.160s%s%.0f/%.0f in %.1f s", progress->label->bytes,
             progress->label->length > 0 ? " " : "", progress->done, progress->total,
             clock_seconds() - progress->started_at);
    runtime_host()->show_progress(line, true);
    runtime()->progress.is_drawn = false;
}

static void destroy_progress(Object *object) {
    Progress *progress = (Progress *)object;
    runtime()->progress.innermost = progress->outer;
    if (!progress->outer && runtime_host()->show_progress)
        tell_host_of_end(progress);
    else if (!progress->outer)
        progress_hide();
    release(progress->label);
    memory_free(progress, sizeof *progress);
}

static const Class progress_class = {.destroy = destroy_progress};

Progress *progress_start(Chars label, double total) {
    bool has_terminal =
        runtime()->error.is_terminal && takes_escapes(fileno(runtime()->error.file));
    if (!has_terminal && !runtime_host()->show_progress)
        return NULL;
    Text *shown = one_line(label);
    Progress *progress = object_new(&progress_class, sizeof *progress);
    double now = clock_seconds();
    *progress = (Progress){.object = progress->object,
                           .outer = runtime()->progress.innermost,
                           .label = retain(shown),
                           .total = total,
                           .started_at = now,
                           .looked_at = now,
                           .turns_to_look = 1};
    runtime()->progress.innermost = temporary(progress);
    draw_if_due(now);
    return progress;
}

void progress_step(Progress *progress) {
    progress->done++;
    if (--progress->turns_to_look > 0)
        return;
    double now = clock_seconds();
    bool is_quick = progress->done > QUICK_TURNS && now - progress->looked_at < QUICK_SECONDS;
    progress->turns_to_look = is_quick ? QUICK_TURNS : 1;
    progress->looked_at = now;
    draw_if_due(now);
}

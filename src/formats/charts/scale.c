/* scale.c: picks "nice" ticks, at steps of 1, 2 or 5 times a power of ten, and thins a series to
 * the first, lowest, highest and last point in each column (M4 aggregation). */
#include "formats/charts/scale.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/text/unicode.h"

enum { VERTICAL_STEPS = 6, HORIZONTAL_STEPS = 8, GAPS_PER_COLUMN = 2 };

/* Values closer than this, relative to their size, are drawn as one, since their ticks would show
 * rounding error. */
static const double RESOLUTION = 1e-12;

/* A value within this fraction of a step from a tick counts as on the tick. */
static const double SLACK = 1e-6;

static ChartPoint point_at(const Chart *chart, const Series *series, size_t i) {
    return (ChartPoint){.x = chart->x ? chart->x[i] : (double)i, .y = series->y[i]};
}

static bool is_gap(ChartPoint point) {
    return !isfinite(point.x) || !isfinite(point.y);
}

/* Axes */

Extent extent_of(const Chart *chart, bool is_vertical) {
    Extent extent = {.least = INFINITY, .greatest = -INFINITY, .is_whole = true};
    for (size_t s = 0; s < chart->series_count; s++) {
        for (size_t i = 0; i < chart->series[s].length; i++) {
            ChartPoint point = point_at(chart, &chart->series[s], i);
            if (is_vertical ? is_gap(point) : !isfinite(point.x))
                continue;
            double value = is_vertical ? point.y : point.x;
            extent.least = fmin(extent.least, value);
            extent.greatest = fmax(extent.greatest, value);
            extent.is_whole = extent.is_whole && value == trunc(value);
        }
    }
    return extent.least <= extent.greatest ? extent
                                           : (Extent){.least = 0, .greatest = 1, .is_whole = true};
}

static double decimal(int64_t digits, int exponent) {
    return strtod(scratch_text("%" PRId64 "e%d", digits, exponent), NULL);
}

/* The least step of 1, 2 or 5 times a power of ten that is at least `rough`. `rough` has been
 * scaled by 10^lift_exponent. */
static Axis axis_with_step(double rough, int lift_exponent) {
    int exponent = (int)strtol(strchr(scratch_text("%e", rough), 'e') + 1, NULL, 10);
    int digit = 1;
    while (decimal(digit, exponent) < rough * (1 - SLACK)) {
        exponent += digit == 5;
        digit = digit == 5 ? 1 : digit == 2 ? 5 : 2;
    }
    return (Axis){.digit = digit,
                  .exponent = exponent - lift_exponent,
                  .lift = decimal(1, lift_exponent),
                  .step = decimal(digit, exponent)};
}

static double in_steps(const Axis *axis, double value) {
    return value * axis->lift / axis->step;
}

double value_at_tick(const Axis *axis, int64_t steps) {
    return decimal(steps * axis->digit, axis->exponent);
}

Axis fit_axis(Extent extent, int steps) {
    double size = fmax(fabs(extent.least), fabs(extent.greatest));
    int lift_exponent = size > 1e200 ? -100 : size > 0 && size < 1e-200 ? 100 : 0;
    double lift = decimal(1, lift_exponent);
    double span = extent.greatest * lift - extent.least * lift;
    bool is_flat = span <= size * lift * RESOLUTION;
    double rough = is_flat ? size * lift / 10 : span / steps;
    if (extent.is_whole)
        rough = fmax(rough, lift);

    Axis axis = axis_with_step(rough, lift_exponent);
    axis.low = in_steps(&axis, extent.least) - is_flat;
    axis.high = in_steps(&axis, extent.greatest) + is_flat;
    return axis;
}

Axis vertical_axis(const Chart *chart) {
    Axis axis = fit_axis(extent_of(chart, true), VERTICAL_STEPS);
    axis.low = floor(axis.low + SLACK);
    axis.high = ceil(axis.high - SLACK);
    return axis;
}

/* Extends each end to a tick that is near, so that 0 to 99, or 1 to 100, has a tick at both
 * ends. */
static Axis reach_near_ticks(Axis axis) {
    const double near = 0.1;
    axis.low = fmin(axis.low, ceil(axis.low - near));
    axis.high = fmax(axis.high, floor(axis.high + near));
    return axis;
}

/* Keeps the outermost dots of a scatter plot off the edges. */
static Axis with_margins(Axis axis) {
    double margin = 0.02 * (axis.high - axis.low);
    axis.low -= margin;
    axis.high += margin;
    return axis;
}

Axis horizontal_axis(const Chart *chart, size_t characters) {
    Extent extent = extent_of(chart, false);
    if (chart->x_is_time)
        return time_axis(extent, characters);
    for (int steps = HORIZONTAL_STEPS;; steps--) {
        Axis axis = reach_near_ticks(fit_axis(extent, steps));
        size_t needed = axis_ticks(&axis).longest_label + LABEL_GAP;
        if (steps == 3 || (double)needed * (axis.high - axis.low) <= (double)characters)
            return chart->kind == SCATTER_PLOT ? with_margins(axis) : axis;
    }
}

double place_of(const Axis *axis, double steps) {
    return fmin(fmax((steps - axis->low) / (axis->high - axis->low), 0), 1);
}

/* Ticks */

/* Whether the ticks can be written out without a long row of zeros. */
static bool reads_plainly(const Axis *axis) {
    double size = fmax(fabs(axis->low), fabs(axis->high)) * axis->step / axis->lift;
    return size >= 1e-3 && axis->exponent < 6;
}

static const char *tick_label(const Axis *axis, int64_t steps) {
    int64_t digits = steps * axis->digit;
    if (reads_plainly(axis))
        return scratch_text("%.*f", axis->exponent < 0 ? -axis->exponent : 0,
                            decimal(digits, axis->exponent));
    if (digits == 0)
        return "0";
    const char *text = scratch_text("%" PRId64, imaxabs(digits));
    int length = (int)strlen(text), exponent = axis->exponent + length - 1;
    while (text[length - 1] == '0')
        length--;
    return scratch_text("%s%c%s%.*se%d", digits < 0 ? "-" : "", text[0], length > 1 ? "." : "",
                        length - 1, text + 1, exponent);
}

void add_tick(Ticks *ticks, double place, const char *label) {
    assert(ticks->count < MAX_TICKS);
    ticks->tick[ticks->count++] = (Tick){.place = place, .label = label};
    ticks->longest_label = max_size(ticks->longest_label, strlen(label));
}

Ticks axis_ticks(const Axis *axis) {
    if (axis->is_time)
        return time_ticks(axis);
    Ticks ticks = {0};
    int64_t last = (int64_t)floor(axis->high + SLACK);
    for (int64_t steps = (int64_t)ceil(axis->low - SLACK); steps <= last; steps++)
        add_tick(&ticks, place_of(axis, (double)steps), tick_label(axis, steps));
    return ticks;
}

/* Outlines */

static ChartPoint placed(ChartPoint point, const Axis *x, const Axis *y) {
    return (ChartPoint){.x = place_of(x, in_steps(x, point.x)),
                        .y = place_of(y, in_steps(y, point.y))};
}

/* Reduces the points from `first` on to the first, lowest, highest and last, if there are more. */
static void thin_run(Outline *outline, size_t first) {
    ChartPoint *run = outline->points + first;
    size_t count = outline->count - first, lowest = 1, highest = 1;
    if (count <= 4)
        return;
    for (size_t i = 2; i < count - 1; i++) {
        lowest = run[i].y < run[lowest].y ? i : lowest;
        highest = run[i].y > run[highest].y ? i : highest;
    }
    ChartPoint kept[] = {run[min_size(lowest, highest)], run[max_size(lowest, highest)],
                         run[count - 1]};
    memcpy(run + 1, kept, sizeof kept);
    outline->count = first + 4;
}

Outline series_outline(const Chart *chart, const Series *series, const Axis *x, const Axis *y,
                       size_t columns) {
    Outline outline = {.points = scratch(series->length, sizeof(ChartPoint)), .count = 0};
    size_t run_start = 0, run_column = 0, gaps = 0;
    bool is_joined = false;
    for (size_t i = 0; i < series->length; i++) {
        ChartPoint point = point_at(chart, series, i);
        if (is_gap(point)) {
            is_joined = false;
            continue;
        }
        point = placed(point, x, y);
        size_t column = (size_t)(point.x * (double)columns);
        gaps = column == run_column ? gaps + !is_joined : 0;
        point.is_joined = is_joined || gaps > GAPS_PER_COLUMN;
        if (!point.is_joined || column != run_column) {
            thin_run(&outline, run_start);
            run_start = outline.count;
            run_column = column;
        }
        outline.points[outline.count++] = point;
        is_joined = true;
    }
    thin_run(&outline, run_start);
    return outline;
}

Outline series_dots(const Chart *chart, const Series *series, const Axis *x, const Axis *y,
                    size_t columns, size_t rows) {
    size_t cells = (columns + 1) * (rows + 1);
    bool *is_taken = memset(scratch(cells, sizeof(bool)), 0, cells * sizeof(bool));
    Outline dots = {.points = scratch(min_size(series->length, cells), sizeof(ChartPoint))};
    for (size_t i = 0; i < series->length; i++) {
        ChartPoint point = point_at(chart, series, i);
        if (is_gap(point))
            continue;
        point = placed(point, x, y);
        bool *taken = &is_taken[lround(point.y * (double)rows) * (long)(columns + 1) +
                                lround(point.x * (double)columns)];
        if (!*taken)
            dots.points[dots.count++] = point;
        *taken = true;
    }
    return dots;
}

Chars x_caption(const Chart *chart, const Ticks *ticks) {
    if (!ticks->date)
        return chart->x_label;
    const char *label = chart->x_label.length > 0 ? one_line(chart->x_label)->bytes : "time";
    return chars_of(scratch_text("%s, from %s", label, ticks->date));
}

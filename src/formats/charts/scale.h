/* scale.h: where a chart's ticks and points go, whatever draws them. */
#ifndef TWILL_FORMATS_CHARTS_SCALE_H
#define TWILL_FORMATS_CHARTS_SCALE_H

#include "formats/charts/chart.h"

typedef struct {
    double least, greatest;
    bool is_whole;
} Extent;

/* A point whose y is not finite still counts toward the extent of x. With no points it is 0 to 1.
 */
Extent extent_of(const Chart *chart, bool is_vertical);

/* Ticks stand at whole multiples of a step, which is `digit` times ten to the `exponent`. An axis
 * is measured in steps, so that its ends exist even where no float does. */
typedef struct {
    int digit, exponent;
    double lift, step; /* a value is value * lift / step steps; lift keeps step a normal float */
    double low, high;

    /* An axis of times has a step of a millisecond, and ticks of its own that fit so many
     * characters. */
    bool is_time;
    size_t characters;
} Axis;

/* Spans the extent in at most so many steps. A single value gets a step on either side. */
Axis fit_axis(Extent extent, int steps);

double value_at_tick(const Axis *axis, int64_t steps);

/* Both ends are ticks. */
Axis vertical_axis(const Chart *chart);

/* The axis ends about where the data does, and its labels fit side by side in `characters`. */
Axis horizontal_axis(const Chart *chart, size_t characters);

/* Places along an axis run from 0 to 1. */
double place_of(const Axis *axis, double steps);

typedef struct {
    double place;
    const char *label;
} Tick;

enum { MAX_TICKS = 16, LABEL_GAP = 3 };

typedef struct {
    Tick tick[MAX_TICKS];
    size_t count;
    size_t longest_label;
    const char *date; /* that of the first tick, if the labels are times of day; otherwise NULL */
} Ticks;

Ticks axis_ticks(const Axis *axis);
void add_tick(Ticks *ticks, double place, const char *label);

/* What horizontal_axis() and axis_ticks() do for times. */
Axis time_axis(Extent extent, size_t characters);
Ticks time_ticks(const Axis *axis);

/* What stands below the horizontal axis: its name, and any date that its ticks lack. */
Chars x_caption(const Chart *chart, const Ticks *ticks);

typedef struct {
    double x, y;
    bool is_joined; /* to the point before */
} ChartPoint;

typedef struct {
    ChartPoint *points;
    size_t count;
} Outline;

/* Whether the point is joined to neither neighbour, so that no line shows it. */
static inline bool stands_alone(Outline outline, size_t i) {
    return !outline.points[i].is_joined &&
           !(i + 1 < outline.count && outline.points[i + 1].is_joined);
}

/* The places of a series' points. Of a run that stays in one of so many columns, only the first,
 * lowest, highest and last are kept, which looks the same. Gaps that crowd into one column are
 * closed, so the count follows the columns and not the points. */
Outline series_outline(const Chart *chart, const Series *series, const Axis *x, const Axis *y,
                       size_t columns);

/* The places of a series' points, none of them joined. Of those that round to one node of a grid
 * with so many steps across and down, only the first is kept. */
Outline series_dots(const Chart *chart, const Series *series, const Axis *x, const Axis *y,
                    size_t columns, size_t rows);

#endif

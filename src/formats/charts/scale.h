/* scale.h: where a chart's ticks and points go, whatever draws them. */
#ifndef TWILL_FORMATS_CHARTS_SCALE_H
#define TWILL_FORMATS_CHARTS_SCALE_H

#include "formats/charts/chart.h"

/* Ticks stand at whole multiples of a step, which is `digit` times ten to the `exponent`. An axis
 * is measured in steps, so that its ends exist even where no float does. */
typedef struct {
    int digit, exponent;
    double lift, step; /* a value is value * lift / step steps; lift keeps step a normal float */
    double low, high;
} Axis;

/* Both ends are ticks. */
Axis vertical_axis(const Chart *chart);

/* The axis ends about where the data does, and its labels fit side by side in `characters`. */
Axis horizontal_axis(const Chart *chart, size_t characters);

/* Places along an axis run from 0 to 1. */
typedef struct {
    double place;
    const char *label;
} Tick;

enum { MAX_TICKS = 16 };

typedef struct {
    Tick tick[MAX_TICKS];
    size_t count;
    size_t longest_label;
} Ticks;

Ticks axis_ticks(const Axis *axis);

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

#endif

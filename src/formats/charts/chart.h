/* chart.h: line charts, scatter plots, histograms and heat maps, as text and as SVG.
 *
 * Any floats may be drawn: none overflows an axis, and a point that is not finite is a gap. Titles
 * and labels may hold any bytes. What is drawn is a temporary, and depends on the chart alone. */
#ifndef TWILL_FORMATS_CHARTS_CHART_H
#define TWILL_FORMATS_CHARTS_CHART_H

#include "base/text/text.h"

typedef enum { LINE_CHART, SCATTER_PLOT, HISTOGRAM, HEAT_MAP } ChartKind;

typedef struct {
    Chars label;
    const double *y;
    size_t length;
} Series;

/* The rows or the columns of a heat map. */
typedef struct {
    size_t count;       /* at least 1 */
    const Chars *names; /* or NULL for 0, 1, 2... */
} HeatSide;

typedef struct {
    ChartKind kind;
    Chars title, x_label, y_label;

    const double *x; /* as long as each series, or NULL for 0, 1, 2... */
    bool x_is_time;  /* in nanoseconds from 1970 */
    const Series *series;
    size_t series_count;
    bool has_legend;

    /* A heat map has these instead. Its first row is at the top. */
    const double *cells;
    HeatSide rows, columns;
} Chart;

/* Counts the values of each series in bins that all share, and gives the chart of the bars'
 * outline. So many equal bins span the values; with 0, the bins have round edges and suit the data.
 */
Chart histogram_of(Chart samples, size_t bin_count);

/* `columns` is the width that the text should keep within. */
Text *chart_text(const Chart *chart, size_t columns, bool in_color);

Text *chart_svg(const Chart *chart);

#endif

/* chart.h: line charts, as text and as SVG.
 *
 * Any floats may be drawn: none overflows an axis, and a point that is not finite is a gap. Titles
 * and labels may hold any bytes. What is drawn is a temporary, and depends on the chart alone. */
#ifndef TWILL_FORMATS_CHARTS_CHART_H
#define TWILL_FORMATS_CHARTS_CHART_H

#include "base/text/text.h"

typedef struct {
    Chars label;
    const double *y;
    size_t length;
} Series;

typedef struct {
    Chars title;
    const double *x; /* as long as each series, or NULL for 0, 1, 2... */
    const Series *series;
    size_t series_count;
    bool has_legend;
} Chart;

/* `columns` is the width that the text should keep within. */
Text *chart_text(const Chart *chart, size_t columns, bool in_color);

Text *chart_svg(const Chart *chart);

#endif

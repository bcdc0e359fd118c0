/* heat.h: what a heat map shows, whatever draws it. */
#ifndef TWILL_FORMATS_CHARTS_HEAT_H
#define TWILL_FORMATS_CHARTS_HEAT_H

#include "formats/charts/chart.h"

/* The cells that are drawn. Each is the mean of the finite values in a block of the chart's. */
typedef struct {
    const double *values;
    size_t rows, columns;
    double low, high; /* of the scale, which is centred on 0 if the values have both signs */
} HeatGrid;

HeatGrid heat_grid(const Chart *chart, size_t most_rows, size_t most_columns);

/* From 0 at the bottom of the scale to 1 at its top, and back. */
double heat_level(const HeatGrid *grid, double value);
double heat_value(const HeatGrid *grid, double level);

typedef struct {
    int red, green, blue; /* to 255 */
} Rgb;

Rgb heat_color(const HeatGrid *grid, double level);

/* A value, with as many digits as the scale deserves; and the length of the longest. */
const char *heat_text(const HeatGrid *grid, double value);
size_t longest_heat_text(const HeatGrid *grid);

/* The name of a row or a column, on one line and cut short if it is long. */
Chars heat_name(HeatSide side, size_t index);
size_t widest_heat_name(HeatSide side);

/* How many rows or columns apart the names should be, if no more than `room` of them fit. */
size_t heat_name_stride(HeatSide side, size_t room);

/* The two renderers, which chart_text() and chart_svg() call. */
Text *heat_map_text(const Chart *chart, size_t columns, bool in_color);
Text *heat_map_svg(const Chart *chart);

#endif

#include "formats/charts/heat.h"

#include <math.h>

#include "base/text/unicode.h"
#include "base/text/width.h"

enum { WIDEST_NAME = 20, COLOR_STOPS = 5 };

/* Both are ordered by lightness on either side of their middle or along their length, and use no
 * contrast of red with green. */
static const Rgb sequential[COLOR_STOPS] = {
    {255, 250, 215}, {170, 220, 180}, {65, 175, 195}, {35, 100, 170}, {15, 30, 90}};
static const Rgb diverging[COLOR_STOPS] = {
    {25, 85, 160}, {125, 175, 215}, {247, 247, 247}, {240, 155, 115}, {170, 35, 40}};

static double block_mean(const Chart *chart, const HeatGrid *grid, size_t row, size_t column) {
    size_t height = chart->rows.count, width = chart->columns.count;
    size_t left = column * width / grid->columns, right = (column + 1) * width / grid->columns;
    double mean = 0, count = 0;
    for (size_t i = row * height / grid->rows; i < (row + 1) * height / grid->rows; i++) {
        for (size_t j = left; j < right; j++) {
            double value = chart->cells[i * width + j];
            if (isfinite(value)) {
                count++;
                mean += value / count - mean / count;
            }
        }
    }
    return count > 0 ? mean : NAN;
}

HeatGrid heat_grid(const Chart *chart, size_t most_rows, size_t most_columns) {
    HeatGrid grid = {.rows = min_size(chart->rows.count, most_rows),
                     .columns = min_size(chart->columns.count, most_columns),
                     .low = NAN,
                     .high = NAN};
    double *values = scratch(grid.rows * grid.columns, sizeof *values);
    for (size_t i = 0; i < grid.rows * grid.columns; i++) {
        values[i] = block_mean(chart, &grid, i / grid.columns, i % grid.columns);
        grid.low = fmin(grid.low, values[i]);
        grid.high = fmax(grid.high, values[i]);
    }
    grid.values = values;
    if (isnan(grid.low))
        grid.low = grid.high = 0;
    if (grid.low < 0 && grid.high > 0) {
        grid.high = fmax(grid.high, -grid.low);
        grid.low = -grid.high;
    }
    return grid;
}

double heat_level(const HeatGrid *grid, double value) {
    double span = grid->high / 2 - grid->low / 2;
    return span > 0 ? (value / 2 - grid->low / 2) / span : 0.5;
}

double heat_value(const HeatGrid *grid, double level) {
    return (1 - level) * grid->low + level * grid->high;
}

static int mixed(int a, int b, double share) {
    return (int)lround(a + share * (b - a));
}

Rgb heat_color(const HeatGrid *grid, double level) {
    const Rgb *stops = grid->low < 0 && grid->high > 0 ? diverging : sequential;
    double position = level * (COLOR_STOPS - 1);
    int below = (int)fmin(position, COLOR_STOPS - 2);
    Rgb a = stops[below], b = stops[below + 1];
    return (Rgb){.red = mixed(a.red, b.red, position - below),
                 .green = mixed(a.green, b.green, position - below),
                 .blue = mixed(a.blue, b.blue, position - below)};
}

/* Enough digits to tell apart a fiftieth of the scale. */
const char *heat_text(const HeatGrid *grid, double value) {
    if (isnan(value))
        return "";
    double size = fmax(fabs(grid->low), fabs(grid->high));
    double span = grid->high > grid->low ? grid->high - grid->low : size > 0 ? size : 100;
    bool is_plain = size == 0 || (size >= 1e-3 && size < 1e7);
    double resolution = (is_plain ? span : span / size) / 50;
    int decimals = 0;
    for (; resolution < 1 && decimals < 12; resolution *= 10)
        decimals++;
    return scratch_text(is_plain ? "%.*f" : "%.*e", decimals, value);
}

size_t longest_heat_text(const HeatGrid *grid) {
    return max_size(strlen(heat_text(grid, grid->low)), strlen(heat_text(grid, grid->high)));
}

Chars heat_name(HeatSide side, size_t index) {
    if (!side.names)
        return chars_of(scratch_text("%zu", index));
    Chars name = text_chars(one_line(side.names[index]));
    if (text_columns(name) <= WIDEST_NAME)
        return name;
    return chars_of(
        scratch_text("%.*s…", (int)text_within(name, WIDEST_NAME - 1).length, name.bytes));
}

size_t widest_heat_name(HeatSide side) {
    size_t widest = side.names ? 0 : heat_name(side, side.count - 1).length;
    for (size_t i = 0; side.names && i < side.count; i++)
        widest = max_size(widest, text_columns(side.names[i]));
    return min_size(widest, WIDEST_NAME);
}

/* 1, 2, 5, 10, 20 and so on. */
size_t heat_name_stride(HeatSide side, size_t room) {
    size_t stride = 1;
    for (int turn = 0; stride * max_size(room, 1) < side.count; turn++)
        stride = turn % 3 == 1 ? stride / 2 * 5 : stride * 2;
    return stride;
}

/* text.c: a chart for a terminal.
 *
 * Lines are drawn in Braille characters, each a cell of 2 by 4 dots. Series that colour cannot
 * tell apart are drawn in marks instead, a cell at a time. */
#include <math.h>
#include <stdlib.h>

#include "base/text/unicode.h"
#include "base/text/width.h"
#include "formats/charts/caption.h"
#include "formats/charts/heat.h"
#include "formats/charts/scale.h"

enum { DOTS_ACROSS = 2, DOTS_DOWN = 4, BLANK_BRAILLE = 0x2800, BULLET = 0x2022 };
enum { USUAL_ROWS = 16, FEWEST_COLUMNS = 24 };

static const int colors[] = {34, 33, 32, 31, 35, 36};
static const char marks[] = "+ox*#@%=~^";

typedef struct {
    int color; /* an ANSI code, or 0 */
    int mark;  /* a code point, or 0 for dots */
} Pen;

typedef struct {
    Pen pen;
    uint8_t dots;
} CanvasCell;

typedef struct {
    CanvasCell *cells;
    size_t columns, rows;
} Canvas;

static Pen pen_for(size_t series, bool in_color) {
    size_t round = in_color ? series / COUNT_OF(colors) : series;
    Pen pen = {.color = in_color ? colors[series % COUNT_OF(colors)] : 0};
    if (round > 0)
        pen.mark = (unsigned char)marks[(round - 1) % strlen(marks)];
    return pen;
}

/* Drawing */

typedef struct {
    long x, y;
} Dot;

/* The ends of an axis are in its first and last cell, so that each tick has a row of its own. */
static Dot dot_at(const Canvas *canvas, double x, double y) {
    return (Dot){.x = lround(x * (double)(canvas->columns * DOTS_ACROSS - 1)),
                 .y = lround((1 - y) * (double)((canvas->rows - 1) * DOTS_DOWN)) + DOTS_DOWN / 2};
}

static void draw_dot(Canvas *canvas, Dot dot, Pen pen) {
    static const uint8_t bits[DOTS_DOWN][DOTS_ACROSS] = {{1, 8}, {2, 16}, {4, 32}, {64, 128}};
    CanvasCell *cell =
        &canvas->cells[dot.y / DOTS_DOWN * (long)canvas->columns + dot.x / DOTS_ACROSS];
    cell->dots |= bits[dot.y % DOTS_DOWN][dot.x % DOTS_ACROSS];
    cell->pen = pen;
}

static void draw_segment(Canvas *canvas, Dot from, Dot to, Pen pen) {
    long across = to.x - from.x, down = to.y - from.y;
    long length = labs(across) > labs(down) ? labs(across) : labs(down);
    for (long i = 0; i < length; i++) {
        double part = (double)i / (double)length;
        Dot dot = {.x = from.x + lround(part * (double)across),
                   .y = from.y + lround(part * (double)down)};
        draw_dot(canvas, dot, pen);
    }
    draw_dot(canvas, to, pen);
}

static void draw_outline(Canvas *canvas, Outline outline, Pen pen) {
    Pen lone_pen = {.color = pen.color, .mark = pen.mark ? pen.mark : BULLET};
    Dot last = {0};
    for (size_t i = 0; i < outline.count; i++) {
        ChartPoint point = outline.points[i];
        Dot dot = dot_at(canvas, point.x, point.y);
        draw_segment(canvas, point.is_joined ? last : dot, dot,
                     stands_alone(outline, i) ? lone_pen : pen);
        last = dot;
    }
}

/* A crowd of points is drawn in single dots, and a few in bullets, which are easier to see. */
static void draw_dots(Canvas *canvas, Outline dots, Pen pen) {
    enum { FEW = 60 };
    if (dots.count <= FEW && !pen.mark)
        pen.mark = BULLET;
    for (size_t i = 0; i < dots.count; i++)
        draw_dot(canvas, dot_at(canvas, dots.points[i].x, dots.points[i].y), pen);
}

/* Fills the bars down to the axis. */
static void draw_bars(Canvas *canvas, Outline outline, Pen pen) {
    long base = dot_at(canvas, 0, 0).y;
    for (size_t i = 1; i < outline.count; i++) {
        ChartPoint from = outline.points[i - 1], to = outline.points[i];
        if (fmin(from.y, to.y) == 0)
            continue;
        Dot top = dot_at(canvas, from.x, fmin(from.y, to.y));
        for (; top.x <= dot_at(canvas, to.x, 0).x; top.x++)
            draw_segment(canvas, top, (Dot){.x = top.x, .y = base}, pen);
    }
}

/* Several histograms are drawn in outline, so that none hides another. */
static void draw_series(Canvas *canvas, const Chart *chart, const Series *series, const Axis *x,
                        const Axis *y, Pen pen) {
    size_t across = canvas->columns * DOTS_ACROSS, down = (canvas->rows - 1) * DOTS_DOWN;
    if (chart->kind == SCATTER_PLOT) {
        draw_dots(canvas, series_dots(chart, series, x, y, across - 1, down), pen);
        return;
    }
    Outline outline = series_outline(chart, series, x, y, across);
    draw_outline(canvas, outline, pen);
    if (chart->kind == HISTOGRAM && chart->series_count == 1)
        draw_bars(canvas, outline, pen);
}

/* Writing out */

static void append_cell(Text *out, CanvasCell cell) {
    if (cell.pen.color)
        text_printf(out, "\033[%dm", cell.pen.color);
    if (!cell.dots)
        text_append_byte(out, ' ');
    else
        text_append_utf8(out,
                         (uint32_t)(cell.pen.mark ? cell.pen.mark : BLANK_BRAILLE + cell.dots));
    if (cell.pen.color)
        text_append_string(out, "\033[0m");
}

static void append_rows(Text *out, const Canvas *canvas, const Ticks *ticks) {
    size_t rows_per_tick = (canvas->rows - 1) / (ticks->count - 1);
    for (size_t row = 0; row < canvas->rows; row++) {
        bool has_tick = row % rows_per_tick == 0;
        const char *label = ticks->tick[ticks->count - 1 - row / rows_per_tick].label;
        text_printf(out, "%*s %s", (int)ticks->longest_label, has_tick ? label : "",
                    has_tick ? "┤" : "│");
        const CanvasCell *cells = canvas->cells + row * canvas->columns;
        size_t used = canvas->columns;
        while (used > 0 && !cells[used - 1].dots)
            used--;
        for (size_t column = 0; column < used; column++)
            append_cell(out, cells[column]);
        text_append_byte(out, '\n');
    }
}

static size_t column_of(const Canvas *canvas, Tick tick) {
    return (size_t)dot_at(canvas, tick.place, 0).x / DOTS_ACROSS;
}

static void append_rule(Text *out, const Canvas *canvas, const Ticks *ticks, size_t margin) {
    text_printf(out, "%*s└", (int)margin - 1, "");
    for (size_t column = 0; column < canvas->columns; column++) {
        bool has_tick = false;
        for (size_t i = 0; i < ticks->count; i++)
            has_tick |= column_of(canvas, ticks->tick[i]) == column;
        text_append_string(out, has_tick ? "┬" : "─");
    }
    text_append_byte(out, '\n');
}

/* Each label is centred on its tick as far as the edges allow, and left out if it would touch
 * another. */
static void append_tick_labels(Text *out, const Canvas *canvas, const Ticks *ticks, size_t margin) {
    size_t written = 0;
    for (size_t i = 0; i < ticks->count; i++) {
        size_t length = strlen(ticks->tick[i].label);
        size_t end = margin + column_of(canvas, ticks->tick[i]) + (length + 1) / 2;
        end = max_size(min_size(end, margin + canvas->columns), length);
        if (written == 0 || end - length > written) {
            text_printf(out, "%*s", (int)(end - written), ticks->tick[i].label);
            written = end;
        }
    }
    text_append_byte(out, '\n');
}

static void append_legend(Text *out, const Chart *chart, size_t margin, size_t columns,
                          bool in_color) {
    enum { SAMPLE_CELLS = 2, LEVEL_DOTS = 4 | 32, GAP = 3 };
    size_t used = 0;
    for (size_t s = 0; s < chart->series_count; s++) {
        Chars label = text_chars(one_line(chart->series[s].label));
        size_t width = SAMPLE_CELLS + 1 + text_columns(label);
        if (used > 0 && used + width > columns) {
            text_append_byte(out, '\n');
            used = 0;
        }
        text_printf(out, "%*s", used ? GAP : (int)margin, "");
        Pen pen = pen_for(s, in_color);
        if (chart->kind == SCATTER_PLOT && !pen.mark)
            pen.mark = BULLET;
        for (int i = 0; i < SAMPLE_CELLS; i++)
            append_cell(out, (CanvasCell){.pen = pen, .dots = LEVEL_DOTS});
        text_printf(out, " %s", label.bytes);
        used += width + GAP;
    }
    if (used > 0)
        text_append_byte(out, '\n');
}

Text *chart_text(const Chart *chart, size_t columns, bool in_color) {
    if (chart->kind == HEAT_MAP)
        return heat_map_text(chart, columns, in_color);
    Axis y = vertical_axis(chart);
    Ticks y_ticks = axis_ticks(&y);
    size_t margin = y_ticks.longest_label + 2, steps = y_ticks.count - 1;
    Canvas canvas = {.columns = max_size(columns, margin + FEWEST_COLUMNS) - margin,
                     .rows = USUAL_ROWS / steps * steps + 1};
    canvas.cells = scratch(canvas.rows * canvas.columns, sizeof(CanvasCell));
    memset(canvas.cells, 0, canvas.rows * canvas.columns * sizeof(CanvasCell));
    Axis x = horizontal_axis(chart, canvas.columns);
    Ticks x_ticks = axis_ticks(&x);

    for (size_t s = 0; s < chart->series_count; s++) {
        Mark mark = temporaries_mark();
        draw_series(&canvas, chart, &chart->series[s], &x, &y, pen_for(s, in_color));
        temporaries_cut(mark);
    }

    Text *out = text_new();
    append_caption(out, margin, chart->title);
    append_caption(out, 0, chart->y_label);
    append_rows(out, &canvas, &y_ticks);
    append_rule(out, &canvas, &x_ticks, margin);
    append_tick_labels(out, &canvas, &x_ticks, margin);
    append_caption(out, margin, x_caption(chart, &x_ticks));
    if (chart->has_legend)
        append_legend(out, chart, margin, canvas.columns, in_color);
    return out;
}

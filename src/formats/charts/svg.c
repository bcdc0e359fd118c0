/* svg.c: a chart with two axes as an SVG document. */
#include <math.h>

#include "base/text/width.h"
#include "formats/charts/heat.h"
#include "formats/charts/scale.h"
#include "formats/charts/svg_page.h"

/* XML parsers refuse an attribute of many megabytes. */
enum { POINTS_PER_PATH = 10000 };

/* Okabe and Ito's palette, which most people with colour blindness can tell apart. */
static const char *const colors[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                     "#e69f00", "#56b4e9", "#000000"};
static const char *const dashes[] = {"none", "8 5", "1 4", "8 4 1 4"};

static const char *stroke_for(size_t series) {
    return scratch_text("stroke=\"%s\" stroke-dasharray=\"%s\"", colors[series % COUNT_OF(colors)],
                        dashes[series / COUNT_OF(colors) % COUNT_OF(dashes)]);
}

static void append_axes(const SvgPage *page, const Ticks *x_ticks, const Ticks *y_ticks) {
    Text *grid = text_new();
    for (size_t i = 0; i < x_ticks->count; i++) {
        double x = page_x(page, x_ticks->tick[i].place);
        text_printf(grid, "M%.1f %.1fv%d", x, page->top, PLOT_HEIGHT);
        svg_lower_label(page, x, chars_of(x_ticks->tick[i].label));
    }
    for (size_t i = 0; i < y_ticks->count; i++) {
        double y = page_y(page, y_ticks->tick[i].place);
        text_printf(grid, "M%.1f %.1fh%.1f", page->left, y, page->width);
        svg_left_label(page, y, chars_of(y_ticks->tick[i].label));
    }
    text_printf(page->out, "<path stroke=\"#e4e4e4\" d=\"%s\"/>\n", grid->bytes);
    text_printf(page->out, "<path stroke=\"#555\" fill=\"none\" d=\"M%.1f %.1fv%dh%.1f\"/>\n",
                page->left, page->top, PLOT_HEIGHT, page->width);
}

/* Draws points [begin, end), and the segments that lead to them. */
static void append_points(const SvgPage *page, Outline outline, size_t begin, size_t end) {
    Text *lines = text_new(), *dots = text_new();
    size_t first = begin - outline.points[begin].is_joined;
    for (size_t i = first; i < end; i++) {
        ChartPoint point = outline.points[i];
        double x = page_x(page, point.x), y = page_y(page, point.y);
        if (stands_alone(outline, i))
            text_printf(dots, "M%.1f %.1fh0", x, y);
        else
            text_printf(lines, "%c%.1f %.1f", point.is_joined && i > first ? 'L' : 'M', x, y);
    }
    if (lines->length > 0)
        text_printf(page->out, "<path d=\"%s\"/>\n", lines->bytes);
    if (dots->length > 0)
        text_printf(page->out, "<path stroke-width=\"6\" stroke-dasharray=\"none\" d=\"%s\"/>\n",
                    dots->bytes);
}

static void append_line(const SvgPage *page, Outline outline, size_t series) {
    text_printf(page->out, "<g fill=\"none\" stroke-width=\"1.6\" %s>\n", stroke_for(series));
    for (size_t begin = 0; begin < outline.count; begin += POINTS_PER_PATH)
        append_points(page, outline, begin, min_size(begin + POINTS_PER_PATH, outline.count));
    text_append_string(page->out, "</g>\n");
}

/* Each dot is a path of its own, so that dots darken where they overlap. Many are drawn smaller. */
static void append_dots(const SvgPage *page, Outline dots, size_t series) {
    enum { FEW = 300 };
    text_printf(page->out, "<g stroke-width=\"%d\" stroke-opacity=\"0.7\" stroke=\"%s\">\n",
                dots.count <= FEW ? 7 : 4, colors[series % COUNT_OF(colors)]);
    for (size_t i = 0; i < dots.count; i++)
        text_printf(page->out, "<path d=\"M%.1f %.1fh0\"/>\n", page_x(page, dots.points[i].x),
                    page_y(page, dots.points[i].y));
    text_append_string(page->out, "</g>\n");
}

/* The outline starts and ends on the axis, and the bars of several series show through each other.
 */
static void append_bars(const SvgPage *page, Outline outline, size_t series) {
    text_printf(page->out, "<g fill=\"%s\" fill-opacity=\"0.35\" stroke-width=\"1.2\" %s>\n",
                colors[series % COUNT_OF(colors)], stroke_for(series));
    append_points(page, outline, 0, outline.count);
    text_append_string(page->out, "</g>\n");
}

static void append_series(const SvgPage *page, const Chart *chart, size_t s, const Axis *x,
                          const Axis *y) {
    const Series *series = &chart->series[s];
    size_t pixels = (size_t)page->width;
    if (chart->kind == SCATTER_PLOT)
        append_dots(page, series_dots(chart, series, x, y, pixels / 2, PLOT_HEIGHT / 2), s);
    else if (chart->kind == HISTOGRAM)
        append_bars(page, series_outline(chart, series, x, y, 2 * pixels), s);
    else
        append_line(page, series_outline(chart, series, x, y, 2 * pixels), s);
}

/* Lays the legend out in rows below y. Returns the y of the last row. */
static double append_legend(const SvgPage *page, const Chart *chart, double y) {
    enum { SAMPLE = 24, GAP = 20 };
    double x = WIDTH;
    for (size_t s = 0; s < chart->series_count; s++) {
        Chars label = chart->series[s].label;
        double width = SAMPLE + (double)(1 + text_columns(label)) * CHARACTER_WIDTH;
        if (x + width > WIDTH - EDGE) {
            x = page->left;
            y += LINE_HEIGHT;
        }
        int length = chart->kind == SCATTER_PLOT ? 0 : SAMPLE;
        text_printf(page->out, "<path stroke-width=\"%d\" %s d=\"M%.1f %.1fh%d\"/>\n",
                    chart->kind == LINE_CHART ? 2 : 7, stroke_for(s), x + SAMPLE - length,
                    y - FONT_SIZE / 3.0, length);
        svg_text(page->out, x + SAMPLE + CHARACTER_WIDTH, y, "", label);
        x += width + GAP;
    }
    return y;
}

Text *chart_svg(const Chart *chart) {
    if (chart->kind == HEAT_MAP)
        return heat_map_svg(chart);
    Axis y = vertical_axis(chart);
    Ticks y_ticks = axis_ticks(&y);
    SvgPage page = svg_page_new(chart, y_ticks.longest_label);
    Axis x = horizontal_axis(chart, (size_t)(page.width - EDGE) / CHARACTER_WIDTH);
    Ticks x_ticks = axis_ticks(&x);
    double overhang = (double)x_ticks.longest_label * CHARACTER_WIDTH / 2;
    page.left = fmax(page.left, EDGE + overhang);
    page.width = WIDTH - page.left - EDGE - overhang;

    Chart captioned = *chart;
    captioned.x_label = x_caption(chart, &x_ticks);
    double bottom = svg_captions(&page, &captioned, page_y(&page, 0) + LINE_HEIGHT);
    append_axes(&page, &x_ticks, &y_ticks);
    for (size_t s = 0; s < chart->series_count; s++) {
        Mark mark = temporaries_mark();
        append_series(&page, chart, s, &x, &y);
        temporaries_cut(mark);
    }
    if (chart->has_legend)
        bottom = append_legend(&page, chart, bottom + EDGE / 2.0);
    return svg_document(&page, bottom);
}

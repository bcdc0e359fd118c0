/* svg.c: a chart as an SVG document. Lengths are in pixels, and the viewer picks the font,
 * so the width of text is an estimate. */
#include <math.h>

#include "base/text/unicode.h"
#include "formats/charts/scale.h"

enum { WIDTH = 800, PLOT_HEIGHT = 380, EDGE = 20, LINE_HEIGHT = 22 };
enum { FONT_SIZE = 13, TITLE_SIZE = 18, SMALLEST_TITLE_SIZE = 9, CHARACTER_WIDTH = 8 };

/* XML parsers refuse an attribute of many megabytes. */
enum { POINTS_PER_PATH = 10000 };

/* Okabe and Ito's palette, which most people with colour blindness can tell apart. */
static const char *const colors[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                     "#e69f00", "#56b4e9", "#000000"};
static const char *const dashes[] = {"none", "8 5", "1 4", "8 4 1 4"};

typedef struct {
    Text *out;
    double left, top, width; /* of the area between the axes */
} SvgPage;

static double page_x(const SvgPage *page, double place) {
    return page->left + place * page->width;
}

static double page_y(const SvgPage *page, double place) {
    return page->top + (1 - place) * PLOT_HEIGHT;
}

static void append_text(Text *out, double x, double y, const char *attributes, Chars words) {
    text_printf(out, "<text x=\"%.1f\" y=\"%.1f\"%s>", x, y, attributes);
    for (const char *c = one_line(words)->bytes; *c; c++) {
        if (*c == '&' || *c == '<' || *c == '>')
            text_append_string(out, *c == '&' ? "&amp;" : *c == '<' ? "&lt;" : "&gt;");
        else
            text_append_byte(out, *c);
    }
    text_append_string(out, "</text>\n");
}

static const char *stroke_for(size_t series) {
    return scratch_text("stroke=\"%s\" stroke-dasharray=\"%s\"", colors[series % COUNT_OF(colors)],
                        dashes[series / COUNT_OF(colors) % COUNT_OF(dashes)]);
}

/* A long title is set smaller. */
static void append_title(const SvgPage *page, Chars title) {
    double width = (double)code_point_count(title) * CHARACTER_WIDTH;
    double size = fmax(fmin(FONT_SIZE * page->width / width, TITLE_SIZE), SMALLEST_TITLE_SIZE);
    append_text(page->out, page->left, EDGE + FONT_SIZE,
                scratch_text(" font-size=\"%.0f\"", floor(size)), title);
}

static void append_axes(const SvgPage *page, const Ticks *x_ticks, const Ticks *y_ticks) {
    Text *grid = text_new();
    for (size_t i = 0; i < x_ticks->count; i++) {
        double x = page_x(page, x_ticks->tick[i].place);
        text_printf(grid, "M%.1f %.1fv%d", x, page->top, PLOT_HEIGHT);
        append_text(page->out, x, page_y(page, 0) + LINE_HEIGHT, " text-anchor=\"middle\"",
                    chars_of(x_ticks->tick[i].label));
    }
    for (size_t i = 0; i < y_ticks->count; i++) {
        double y = page_y(page, y_ticks->tick[i].place);
        text_printf(grid, "M%.1f %.1fh%.1f", page->left, y, page->width);
        append_text(page->out, page->left - CHARACTER_WIDTH, y + FONT_SIZE / 3.0,
                    " text-anchor=\"end\"", chars_of(y_ticks->tick[i].label));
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

static void append_series(const SvgPage *page, Outline outline, size_t series) {
    text_printf(page->out, "<g fill=\"none\" stroke-width=\"1.6\" %s>\n", stroke_for(series));
    for (size_t begin = 0; begin < outline.count; begin += POINTS_PER_PATH)
        append_points(page, outline, begin, min_size(begin + POINTS_PER_PATH, outline.count));
    text_append_string(page->out, "</g>\n");
}

/* Lays the legend out in rows below y. Returns the y of the last row. */
static double append_legend(const SvgPage *page, const Chart *chart, double y) {
    enum { SAMPLE = 24, GAP = 20 };
    double x = WIDTH;
    for (size_t s = 0; s < chart->series_count; s++) {
        Chars label = chart->series[s].label;
        double width = SAMPLE + (double)(1 + code_point_count(label)) * CHARACTER_WIDTH;
        if (x + width > WIDTH - EDGE) {
            x = page->left;
            y += LINE_HEIGHT;
        }
        text_printf(page->out, "<path stroke-width=\"2\" %s d=\"M%.1f %.1fh%d\"/>\n", stroke_for(s),
                    x, y - FONT_SIZE / 3.0, SAMPLE);
        append_text(page->out, x + SAMPLE + CHARACTER_WIDTH, y, "", label);
        x += width + GAP;
    }
    return y;
}

static Text *whole_document(const Text *body, double height) {
    Text *svg = text_new();
    text_printf(svg,
                "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%.0f\" "
                "viewBox=\"0 0 %d %.0f\" font-family=\"sans-serif\" font-size=\"%d\" fill=\"#222\" "
                "stroke-linecap=\"round\" stroke-linejoin=\"round\">\n"
                "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
                WIDTH, height, WIDTH, height, FONT_SIZE);
    text_append_chars(svg, text_chars(body));
    text_append_string(svg, "</svg>\n");
    return svg;
}

Text *chart_svg(const Chart *chart) {
    Axis y = vertical_axis(chart);
    Ticks y_ticks = axis_ticks(&y);
    SvgPage page = {.out = text_new(), .top = EDGE + (chart->title.length ? 1.5 * LINE_HEIGHT : 0)};
    page.left = EDGE + (double)(y_ticks.longest_label + 1) * CHARACTER_WIDTH;
    Axis x = horizontal_axis(chart, (size_t)(WIDTH - page.left - 2 * EDGE) / CHARACTER_WIDTH);
    Ticks x_ticks = axis_ticks(&x);
    double overhang = (double)x_ticks.longest_label * CHARACTER_WIDTH / 2;
    page.left = fmax(page.left, EDGE + overhang);
    page.width = WIDTH - page.left - EDGE - overhang;

    if (chart->title.length > 0)
        append_title(&page, chart->title);
    append_axes(&page, &x_ticks, &y_ticks);
    for (size_t s = 0; s < chart->series_count; s++) {
        Mark mark = temporaries_mark();
        size_t half_pixels = (size_t)(2 * page.width);
        append_series(&page, series_outline(chart, &chart->series[s], &x, &y, half_pixels), s);
        temporaries_cut(mark);
    }
    double bottom = page_y(&page, 0) + LINE_HEIGHT;
    if (chart->has_legend)
        bottom = append_legend(&page, chart, bottom + EDGE / 2.0);
    return whole_document(page.out, bottom + EDGE);
}

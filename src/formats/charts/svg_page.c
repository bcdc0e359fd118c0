#include "formats/charts/svg_page.h"

#include <math.h>

#include "base/text/unicode.h"
#include "base/text/width.h"

enum { TITLE_SIZE = 18, SMALLEST_TITLE_SIZE = 9 };

SvgPage svg_page_new(const Chart *chart, size_t label_characters) {
    double left = EDGE + (chart->y_label.length ? LINE_HEIGHT : 0) +
                  (double)(label_characters + 1) * CHARACTER_WIDTH;
    return (SvgPage){.out = text_new(),
                     .left = left,
                     .top = EDGE + (chart->title.length ? 1.5 * LINE_HEIGHT : 0),
                     .width = WIDTH - left - EDGE};
}

void svg_text(Text *out, double x, double y, const char *attributes, Chars words) {
    text_printf(out, "<text x=\"%.1f\" y=\"%.1f\"%s>", x, y, attributes);
    for (const char *c = one_line(words)->bytes; *c; c++) {
        if (*c == '&' || *c == '<' || *c == '>')
            text_append_string(out, *c == '&' ? "&amp;" : *c == '<' ? "&lt;" : "&gt;");
        else
            text_append_byte(out, *c);
    }
    text_append_string(out, "</text>\n");
}

void svg_left_label(const SvgPage *page, double y, Chars words) {
    svg_text(page->out, page->left - CHARACTER_WIDTH, y + FONT_SIZE / 3.0, " text-anchor=\"end\"",
             words);
}

void svg_lower_label(const SvgPage *page, double x, Chars words) {
    svg_text(page->out, x, page_y(page, 0) + LINE_HEIGHT, " text-anchor=\"middle\"", words);
}

/* A long title is set smaller. */
static void append_title(const SvgPage *page, Chars title) {
    double width = (double)text_columns(title) * CHARACTER_WIDTH;
    double size = fmax(fmin(FONT_SIZE * page->width / width, TITLE_SIZE), SMALLEST_TITLE_SIZE);
    svg_text(page->out, page->left, EDGE + FONT_SIZE,
             scratch_text(" font-size=\"%.0f\"", floor(size)), title);
}

double svg_captions(const SvgPage *page, const Chart *chart, double bottom) {
    if (chart->title.length > 0)
        append_title(page, chart->title);
    if (chart->y_label.length > 0)
        svg_text(page->out, -page_y(page, 0.5), EDGE + FONT_SIZE / 2.0,
                 " text-anchor=\"middle\" transform=\"rotate(-90)\"", chart->y_label);
    if (chart->x_label.length == 0)
        return bottom;
    svg_text(page->out, page_x(page, 0.5), bottom + LINE_HEIGHT, " text-anchor=\"middle\"",
             chart->x_label);
    return bottom + LINE_HEIGHT;
}

Text *svg_document(const SvgPage *page, double bottom) {
    double height = bottom + EDGE;
    Text *svg = text_new();
    text_printf(svg,
                "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%.0f\" "
                "viewBox=\"0 0 %d %.0f\" font-family=\"sans-serif\" font-size=\"%d\" fill=\"#222\" "
                "stroke-linecap=\"round\" stroke-linejoin=\"round\">\n"
                "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
                WIDTH, height, WIDTH, height, FONT_SIZE);
    text_append_chars(svg, text_chars(page->out));
    text_append_string(svg, "</svg>\n");
    return svg;
}

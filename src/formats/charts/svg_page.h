/* svg_page.h: what the SVG documents of all charts share. Lengths are in pixels, and the viewer
 * picks the font, so the width of text is an estimate. */
#ifndef TWILL_FORMATS_CHARTS_SVG_PAGE_H
#define TWILL_FORMATS_CHARTS_SVG_PAGE_H

#include "formats/charts/chart.h"

enum { WIDTH = 800, PLOT_HEIGHT = 380, EDGE = 20, LINE_HEIGHT = 22 };
enum { FONT_SIZE = 13, CHARACTER_WIDTH = 8 };

typedef struct {
    Text *out;
    double left, top, width; /* of the area between the axes */
} SvgPage;

/* Places along an axis run from 0 to 1. */
static inline double page_x(const SvgPage *page, double place) {
    return page->left + place * page->width;
}

static inline double page_y(const SvgPage *page, double place) {
    return page->top + (1 - place) * PLOT_HEIGHT;
}

/* With room for the chart's captions, and for labels of so many characters on the left. */
SvgPage svg_page_new(const Chart *chart, size_t label_characters);

/* The words are escaped, and the attributes are not. */
void svg_text(Text *out, double x, double y, const char *attributes, Chars words);

/* A label that ends just left of the area, or one that is centred just below it. */
void svg_left_label(const SvgPage *page, double y, Chars words);
void svg_lower_label(const SvgPage *page, double x, Chars words);

/* The title and the names of the axes, with that of x below `bottom`. Returns the new bottom. */
double svg_captions(const SvgPage *page, const Chart *chart, double bottom);

Text *svg_document(const SvgPage *page, double bottom);

#endif

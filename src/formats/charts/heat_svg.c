/* heat_svg.c: a heat map as an SVG document, with its scale on the right. */
#include <math.h>

#include "formats/charts/heat.h"
#include "formats/charts/svg_page.h"

enum { MOST_ROWS = 128, MOST_COLUMNS = 160, SCALE_WIDTH = 16, SCALE_BANDS = 64, SCALE_STEPS = 4 };
enum { NAME_HEIGHT = FONT_SIZE + 2 };

typedef struct {
    double x, y, width, height;
} SvgBox;

/* It reaches a little under the next boxes, which cover it, so that rounding leaves no seam. */
static void append_box(Text *out, SvgBox box, Rgb color) {
    const double overlap = 0.3;
    text_printf(out, "<path fill=\"#%02x%02x%02x\" d=\"M%.1f %.1fH%.1fV%.1fH%.1f\"/>\n", color.red,
                color.green, color.blue, box.x, box.y, box.x + box.width + overlap,
                box.y + box.height + overlap, box.x);
}

static SvgBox cell_box(const SvgPage *page, const HeatGrid *grid, size_t cell) {
    size_t row = cell / grid->columns, column = cell % grid->columns;
    double width = page->width / (double)grid->columns, height = PLOT_HEIGHT / (double)grid->rows;
    return (SvgBox){.x = page->left + (double)column * width,
                    .y = page->top + (double)row * height,
                    .width = width,
                    .height = height};
}

static bool is_dark(Rgb color) {
    return 0.3 * color.red + 0.59 * color.green + 0.11 * color.blue < 135;
}

/* A missing cell is grey, which neither scale has. Its value is written in a cell that has room. */
static void append_cell(const SvgPage *page, const HeatGrid *grid, size_t cell) {
    const Rgb grey = {.red = 190, .green = 190, .blue = 190};
    double value = grid->values[cell];
    Rgb color = isnan(value) ? grey : heat_color(grid, heat_level(grid, value));
    SvgBox box = cell_box(page, grid, cell);
    append_box(page->out, box, color);
    if (box.height >= NAME_HEIGHT && box.width >= (double)longest_heat_text(grid) * CHARACTER_WIDTH)
        svg_text(page->out, box.x + box.width / 2, box.y + box.height / 2 + FONT_SIZE / 3.0,
                 is_dark(color) ? " text-anchor=\"middle\" fill=\"#fff\""
                                : " text-anchor=\"middle\"",
                 chars_of(heat_text(grid, value)));
}

static void append_scale(const SvgPage *page, const HeatGrid *grid) {
    SvgBox band = {.x = page_x(page, 1) + EDGE,
                   .width = SCALE_WIDTH,
                   .height = (double)PLOT_HEIGHT / SCALE_BANDS};
    for (int i = 0; i < SCALE_BANDS; i++) {
        band.y = page_y(page, (i + 1.0) / SCALE_BANDS);
        append_box(page->out, band, heat_color(grid, (i + 0.5) / SCALE_BANDS));
    }
    for (int i = 0; i <= SCALE_STEPS; i++) {
        double level = (double)i / SCALE_STEPS;
        svg_text(page->out, band.x + SCALE_WIDTH + CHARACTER_WIDTH,
                 page_y(page, level) + FONT_SIZE / 3.0, "",
                 chars_of(heat_text(grid, heat_value(grid, level))));
    }
}

static double middle_of(HeatSide side, size_t index) {
    return ((double)index + 0.5) / (double)side.count;
}

static void append_row_names(const SvgPage *page, HeatSide side) {
    size_t stride = heat_name_stride(side, PLOT_HEIGHT / NAME_HEIGHT);
    for (size_t i = 0; i < side.count; i += stride)
        svg_left_label(page, page_y(page, 1 - middle_of(side, i)), heat_name(side, i));
}

/* Names that do not all fit side by side stand upright. Returns the y of their lower end. */
static double append_column_names(const SvgPage *page, HeatSide side) {
    double length = (double)(widest_heat_name(side) + 1) * CHARACTER_WIDTH;
    bool is_upright = side.names && length * (double)side.count > page->width;
    size_t stride =
        heat_name_stride(side, (size_t)(page->width / (is_upright ? NAME_HEIGHT : length)));
    for (size_t i = 0; i < side.count; i += stride) {
        double x = page_x(page, middle_of(side, i)), y = page_y(page, 0) + CHARACTER_WIDTH;
        if (is_upright)
            svg_text(page->out, -y, x + FONT_SIZE / 3.0,
                     " text-anchor=\"end\" transform=\"rotate(-90)\"", heat_name(side, i));
        else
            svg_lower_label(page, x, heat_name(side, i));
    }
    return page_y(page, 0) + (is_upright ? length : LINE_HEIGHT);
}

Text *heat_map_svg(const Chart *chart) {
    HeatGrid grid = heat_grid(chart, MOST_ROWS, MOST_COLUMNS);
    SvgPage page = svg_page_new(chart, widest_heat_name(chart->rows));
    page.width -= EDGE + SCALE_WIDTH + (double)(longest_heat_text(&grid) + 1) * CHARACTER_WIDTH;

    /* Without this, smoothing leaves pale seams between the cells. */
    text_append_string(page.out, "<g shape-rendering=\"crispEdges\">\n");
    for (size_t cell = 0; cell < grid.rows * grid.columns; cell++) {
        Mark mark = temporaries_mark();
        append_cell(&page, &grid, cell);
        temporaries_cut(mark);
    }
    append_scale(&page, &grid);
    text_append_string(page.out, "</g>\n");
    append_row_names(&page, chart->rows);
    double bottom = append_column_names(&page, chart->columns);
    return svg_document(&page, svg_captions(&page, chart, bottom));
}

/* heat_text.c: a heat map for a terminal. A cell is a run of blocks, in colour or in five shades,
 * with its value beside them if there is room. */
#include <math.h>

#include "base/text/width.h"
#include "formats/charts/caption.h"
#include "formats/charts/heat.h"

enum { MOST_ROWS = 32, FEWEST_COLUMNS = 24, SWATCH = 2, SCALE_BLOCKS = 20 };

typedef struct {
    Text *out;
    HeatGrid grid;
    size_t margin, cell_width;
    bool in_color, has_values;
} HeatPage;

static void append_spaces(Text *out, size_t count) {
    text_printf(out, "%*s", (int)count, "");
}

static void end_line(Text *out) {
    while (out->length > 0 && out->bytes[out->length - 1] == ' ')
        text_truncate(out, out->length - 1);
    text_append_byte(out, '\n');
}

/* The nearest of the six levels that each channel has in a terminal's cube of 216 colours. */
static int cube_level(int channel) {
    return channel < 48 ? 0 : channel < 115 ? 1 : (channel - 35) / 40;
}

static void append_blocks(const HeatPage *page, double level, size_t count) {
    static const char *const shades[] = {"·", "░", "▒", "▓", "█"};
    const char *block = shades[min_size((size_t)(level * 5), 4)];
    if (page->in_color) {
        Rgb color = heat_color(&page->grid, level);
        int code =
            16 + 36 * cube_level(color.red) + 6 * cube_level(color.green) + cube_level(color.blue);
        text_printf(page->out, "\033[38;5;%dm", code);
        block = "█";
    }
    for (size_t i = 0; i < count; i++)
        text_append_string(page->out, block);
    if (page->in_color)
        text_append_string(page->out, "\033[0m");
}

static void append_cell(const HeatPage *page, double value) {
    if (isnan(value)) {
        append_spaces(page->out, page->cell_width);
        return;
    }
    append_blocks(page, heat_level(&page->grid, value),
                  page->has_values ? SWATCH : page->cell_width);
    if (!page->has_values)
        return;
    size_t length = longest_heat_text(&page->grid);
    text_printf(page->out, " %*s", (int)length, heat_text(&page->grid, value));
    append_spaces(page->out, page->cell_width - SWATCH - 1 - length);
}

/* A row that stands for several has the name of the first. */
static void append_row(const HeatPage *page, HeatSide side, size_t row) {
    Chars name = heat_name(side, row * side.count / page->grid.rows);
    append_spaces(page->out, page->margin - 1 - text_columns(name));
    text_printf(page->out, "%s ", name.bytes);
    for (size_t column = 0; column < page->grid.columns; column++)
        append_cell(page, page->grid.values[row * page->grid.columns + column]);
    end_line(page->out);
}

/* Each name starts where its column does. */
static void append_column_names(const HeatPage *page, HeatSide side, size_t room) {
    size_t width = page->grid.columns * page->cell_width, written = 0;
    size_t stride = heat_name_stride(side, width / (widest_heat_name(side) + 1));
    for (size_t i = 0; i < side.count; i += stride) {
        size_t start = page->margin + i * page->grid.columns / side.count * page->cell_width;
        Chars name = heat_name(side, i);
        if (i > 0 && (start <= written || start + text_columns(name) > page->margin + room))
            continue;
        append_spaces(page->out, start - written);
        text_append_chars(page->out, name);
        written = start + text_columns(name);
    }
    end_line(page->out);
}

static void append_scale(const HeatPage *page) {
    const HeatGrid *grid = &page->grid;
    text_printf(page->out, "%*s%s ", (int)page->margin, "", heat_text(grid, grid->low));
    for (int i = 0; i < SCALE_BLOCKS; i++)
        append_blocks(page, (i + 0.5) / SCALE_BLOCKS, 1);
    text_printf(page->out, " %s\n", heat_text(grid, grid->high));
}

Text *heat_map_text(const Chart *chart, size_t columns, bool in_color) {
    HeatPage page = {
        .out = text_new(), .margin = widest_heat_name(chart->rows) + 1, .in_color = in_color};
    size_t room = max_size(columns, page.margin + FEWEST_COLUMNS) - page.margin;
    page.grid = heat_grid(chart, MOST_ROWS, room);
    size_t with_value = SWATCH + longest_heat_text(&page.grid) + 2;
    page.cell_width = min_size(room / page.grid.columns,
                               max_size(with_value, widest_heat_name(chart->columns) + 1));
    page.has_values = page.cell_width >= with_value && page.grid.rows == chart->rows.count;

    append_caption(page.out, page.margin, chart->title);
    append_caption(page.out, 0, chart->y_label);
    for (size_t row = 0; row < page.grid.rows; row++)
        append_row(&page, chart->rows, row);
    append_column_names(&page, chart->columns, room);
    append_caption(page.out, page.margin, chart->x_label);
    append_scale(&page);
    return page.out;
}

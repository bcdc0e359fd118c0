#include "tools/terminal/screen.h"

#include <stdio.h>
#include <unistd.h>

#include "base/text/unicode.h"
#include "base/text/width.h"
#include "base/text/window.h"

enum { TAB_WIDTH = 2, FIRST_PRINTABLE_PAST_ASCII = 0xA0 };

static Window terminal_size(void) {
    Window window = window_of(STDOUT_FILENO);
    return window.columns < 2 || window.rows < 1 ? (Window){24, 80} : window;
}

/* What stands on the screen for the character that starts a text. */
typedef struct {
    Chars shown;
    size_t width, length;
} Glyph;

static Glyph glyph_for(Chars text) {
    uint32_t code_point;
    size_t length = utf8_decode(text, &code_point);
    if (text.bytes[0] == '\t')
        return (Glyph){{"  ", TAB_WIDTH}, TAB_WIDTH, 1};
    if (length == 0 || code_point < ' ' ||
        (code_point > '~' && code_point < FIRST_PRINTABLE_PAST_ASCII))
        return (Glyph){chars_of("?"), 1, max_size(length, 1)};
    int columns = length == 1 ? 1 : code_point_columns(code_point);
    return (Glyph){{text.bytes, length}, columns < 0 ? 1 : (size_t)columns, length};
}

size_t character_width(Chars text, size_t *length) {
    Glyph glyph = glyph_for(text);
    *length = glyph.length;
    return glyph.width;
}

/* Laying out. A long line is left to wrap by itself, so that the terminal knows it for one. */

typedef struct {
    size_t row, column;
} Point;

typedef struct {
    size_t columns;
    size_t first_row, end_row; /* those that are to be drawn */
    Point at, cursor;
    Text *bytes;
} Layout;

static void emit(Layout *layout, Chars chars) {
    if (layout->at.row >= layout->first_row && layout->at.row < layout->end_row)
        text_append_chars(layout->bytes, chars);
}

static void next_row(Layout *layout, const char *motion) {
    if (layout->at.row + 1 < layout->end_row)
        emit(layout, chars_of(motion));
    layout->at = (Point){layout->at.row + 1, 0};
}

/* A terminal wraps only when a character follows the last column, so it is given a blank. */
static void wrap(Layout *layout) {
    for (; layout->at.column < layout->columns; layout->at.column++)
        emit(layout, chars_of(" "));
    next_row(layout, " \r");
}

/* The cursor is an offset in the chars, or SIZE_MAX. */
static void lay_out_line(Layout *layout, Chars line, size_t cursor) {
    for (size_t i = 0; i < line.length;) {
        Glyph glyph = glyph_for(chars_between(line.bytes + i, chars_end(line)));
        if (layout->at.column + glyph.width > layout->columns)
            wrap(layout);
        if (i <= cursor && cursor < line.length)
            layout->cursor = layout->at;
        emit(layout, glyph.shown);
        layout->at.column += glyph.width;
        i += glyph.length;
    }
    if (layout->at.column == layout->columns)
        wrap(layout);
    if (cursor == line.length)
        layout->cursor = layout->at;
}

static Layout lay_out(LineView view, size_t columns, size_t first_row, size_t end_row) {
    Layout layout = {columns, first_row, end_row, .bytes = text_new()};
    for (size_t start = 0;;) {
        const char *line = view.text.bytes + start;
        const char *end = memchr(line, '\n', view.text.length - start);
        lay_out_line(&layout, chars_of(start == 0 ? view.prompt : view.later_prompt), SIZE_MAX);
        lay_out_line(&layout, chars_between(line, end ? end : chars_end(view.text)),
                     view.cursor >= start ? view.cursor - start : SIZE_MAX);
        if (!end)
            return layout;
        next_row(&layout, "\r\n");
        start = (size_t)(end + 1 - view.text.bytes);
    }
}

/* Drawing */

static void move_cursor(Text *output, size_t count, char direction) {
    if (count > 0)
        text_printf(output, "\033[%zu%c", count, direction);
}

static void show(const Text *output) {
    fwrite(output->bytes, 1, output->length, stdout);
    fflush(stdout);
}

/* A row of blanks wraps only if it started part way along. */
Screen screen_start(void) {
    Screen screen = {.drawn = text_new(), .columns = terminal_size().columns};
    printf("%*s\r", (int)screen.columns, "");
    return screen;
}

static bool only_adds(const Screen *screen, const Text *bytes) {
    return screen->cursor_is_last && bytes->length >= screen->drawn->length &&
           memcmp(bytes->bytes, screen->drawn->bytes, screen->drawn->length) == 0;
}

/* When a terminal is resized it wraps the rows again, and the cursor moves with its character. */
static size_t rows_above_cursor(const Screen *screen, LineView view, size_t columns) {
    if (columns == screen->columns || screen->top_row > 0)
        return screen->cursor_row;
    return lay_out(view, columns, 0, 0).cursor.row;
}

static void draw_rows(Screen *screen, LineView view, size_t columns, size_t first_row,
                      size_t end_row) {
    Layout layout = lay_out(view, columns, first_row, end_row);
    bool cursor_is_last = view.cursor == view.text.length;
    Text *output = text_new();
    size_t kept = 0;
    if (cursor_is_last && only_adds(screen, layout.bytes)) {
        kept = screen->drawn->length;
    } else {
        move_cursor(output, rows_above_cursor(screen, view, columns), 'A');
        text_append_string(output, "\r\033[J");
    }
    text_append(output, layout.bytes->bytes + kept, layout.bytes->length - kept);
    if (!cursor_is_last) {
        move_cursor(output, min_size(layout.at.row, end_row - 1) - layout.cursor.row, 'A');
        text_append_byte(output, '\r');
        move_cursor(output, layout.cursor.column, 'C');
    }
    show(output);

    *screen =
        (Screen){screen->drawn, first_row, layout.cursor.row - first_row, columns, cursor_is_last};
    text_truncate(screen->drawn, 0);
    text_append_chars(screen->drawn, text_chars(layout.bytes));
}

void screen_draw(Screen *screen, LineView view) {
    Window size = terminal_size();
    Layout whole = lay_out(view, size.columns, 0, 0);
    size_t rows = min_size(size.rows, whole.at.row + 1);
    size_t top = min_size(min_size(screen->top_row, whole.cursor.row), whole.at.row + 1 - rows);
    if (whole.cursor.row >= top + rows)
        top = whole.cursor.row + 1 - rows;
    draw_rows(screen, view, size.columns, top, top + rows);
}

static void forget(Screen *screen) {
    *screen = (Screen){.drawn = screen->drawn, .columns = screen->columns};
}

void screen_finish(Screen *screen, LineView view, const char *words) {
    view.cursor = view.text.length;
    draw_rows(screen, view, terminal_size().columns, 0, SIZE_MAX);
    printf("%s\r\n", words);
    forget(screen);
}

void screen_clear(Screen *screen) {
    fputs("\033[H\033[2J", stdout);
    forget(screen);
}

void screen_list(const char *const *words, size_t count) {
    size_t width = 0;
    for (size_t i = 0; i < count; i++)
        width = max_size(width, strlen(words[i]) + 2);
    size_t rows = ceil_div(count, max_size(terminal_size().columns / max_size(width, 1), 1));
    Text *output = text_new();
    for (size_t row = 0; row < rows; row++) {
        for (size_t i = row; i < count; i += rows)
            text_printf(output, "%-*s", i + rows < count ? (int)width : 0, words[i]);
        text_append_string(output, "\r\n");
    }
    show(output);
}

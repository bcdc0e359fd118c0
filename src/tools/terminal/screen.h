/* screen.h: shows a text that is being edited, on the terminal that standard output goes to.
 *
 * The text may have many lines, each of any length. If it takes more rows than the terminal has,
 * those around the cursor are shown. */
#ifndef TWILL_TOOLS_TERMINAL_SCREEN_H
#define TWILL_TOOLS_TERMINAL_SCREEN_H

#include "base/text/text.h"

typedef struct {
    const char *prompt;       /* before the first line; any bytes that the text may hold */
    const char *later_prompt; /* before each of the others */
    Chars text;
    size_t cursor;
} LineView;

typedef struct {
    Text *drawn;       /* the bytes that drew what is there now */
    size_t top_row;    /* of the text, the first that is shown */
    size_t cursor_row; /* counted from that one */
    size_t columns;    /* the terminal's, when that was drawn */
    bool cursor_is_last;
} Screen;

/* Starts on a row of its own, below any unfinished line. The screen holds a temporary. */
Screen screen_start(void);

void screen_draw(Screen *screen, LineView view);

/* Draws all of the view, puts the words after it, and goes to a new row. */
void screen_finish(Screen *screen, LineView view, const char *words);

void screen_clear(Screen *screen);

/* Prints the words in columns. Call it after screen_finish(). */
void screen_list(const char *const *words, size_t count);

/* How many columns the character that starts the text takes. Sets *length to its bytes. */
size_t character_width(Chars text, size_t *length);

#endif

/* editor.h: reads one entry from a terminal, with editing, history and completion.
 *
 * An entry may have several lines, and all of them can be edited until it is entered. The keys are
 * those of Emacs; docs/repl.md lists them. */
#ifndef TWILL_TOOLS_TERMINAL_EDITOR_H
#define TWILL_TOOLS_TERMINAL_EDITOR_H

#include "tools/terminal/history.h"
#include "tools/terminal/keyboard.h"

/* The words that could stand where the text before the cursor ends. They are temporaries. */
typedef struct {
    size_t typed; /* how many bytes of each are there already */
    const char **words;
    size_t count; /* they are sorted, and no two are the same */
} Completions;

typedef struct {
    const char *prompt, *later_prompt;
    History *history;
    Text *killed; /* what Ctrl-Y puts back */

    /* Whether Enter ends the entry, or else only the line. */
    bool (*is_complete)(Chars entry);
    Completions (*complete)(void *data, Chars before_cursor);
    void *data;
} Editor;

/* Whether standard input and output are a terminal that can be drawn on. */
bool editor_can_run(void);

/* Gives a temporary, or NULL at the end of input. Ctrl-C gives an empty entry. One that grows
 * past MAX_ENTRY_BYTES is given at once. */
Text *editor_read(const Editor *editor);

#endif

/* keyboard.h: keys, as the terminal on standard input sends them.
 *
 * Bytes are read one at a time, so what is typed ahead stays there for whoever reads next. */
#ifndef TWILL_TOOLS_TERMINAL_KEYBOARD_H
#define TWILL_TOOLS_TERMINAL_KEYBOARD_H

#include "base/text/text.h"

/* A key is a byte, perhaps with ALT added, or one of the others here. An arrow and its like come
 * as the Emacs key with the same meaning. */
typedef int Key;

enum {
    ALT = 0x100,
    KEY_BACKSPACE = 0x7F,
    KEY_TEXT = 0x200, /* a byte of a character, or all that was pasted */
    KEY_DELETE,
    KEY_UNKNOWN,
    KEY_NO_MORE, /* the terminal has gone */
};

/* The longest text that can be typed or pasted as one entry. */
enum { MAX_ENTRY_BYTES = 4 << 20 };

#define CONTROL(letter) ((letter)&0x1F)

/* Keys come as they are pressed, and unechoed, until the temporaries are cut back past this call.
 * Returns false if the terminal refuses. */
bool keyboard_take(void);

/* Waits for a key. For KEY_TEXT it appends the text, with LF for each line end. */
Key keyboard_read(Text *text);

bool keyboard_has_more(void);

#endif

#include "tools/terminal/keyboard.h"

#include <ctype.h>
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <termios.h>
#include <unistd.h>

#include "base/memory.h"

enum { ESCAPE = 0x1B, LONGEST_SEQUENCE = 16 };

static const char MARK_PASTES[] = "\033[?2004h", STOP_MARKING_PASTES[] = "\033[?2004l";
static const char PASTE_START[] = "200~", PASTE_END[] = "\033[201~";

typedef struct {
    Object object;
    struct termios before;
} RawMode;

/* A call that was waiting when the process was stopped may fail with EINTR. */
static bool set_mode(const struct termios *mode) {
    return TEMP_FAILURE_RETRY(tcsetattr(STDIN_FILENO, TCSADRAIN, mode)) == 0;
}

static void leave_raw_mode(Object *object) {
    fputs(STOP_MARKING_PASTES, stdout);
    set_mode(&((RawMode *)object)->before);
    memory_free(object, sizeof(RawMode));
}

static const Class raw_mode_class = {leave_raw_mode};

/* After `bg` the terminal has the shell's mode. tcdrain() stops the process until `fg`. */
bool keyboard_take(void) {
    struct termios before;
    if (TEMP_FAILURE_RETRY(tcdrain(STDIN_FILENO)) != 0 || tcgetattr(STDIN_FILENO, &before) != 0)
        return false;
    RawMode *mode = temporary(object_new(&raw_mode_class, sizeof *mode));
    struct termios raw = mode->before = before;
    raw.c_iflag &= ~(tcflag_t)(ICRNL | INLCR | ISTRIP | IXON);
    raw.c_lflag &= ~(tcflag_t)(ECHO | ICANON | IEXTEN | ISIG);
    raw.c_cc[VMIN] = 1;
    raw.c_cc[VTIME] = 0;
    fputs(MARK_PASTES, stdout);
    return set_mode(&raw);
}

bool keyboard_has_more(void) {
    return poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, 0) > 0;
}

static Key read_byte(void) {
    unsigned char byte;
    return TEMP_FAILURE_RETRY(read(STDIN_FILENO, &byte, 1)) == 1 ? byte : KEY_NO_MORE;
}

/* Terminals paste a line end as CR. */
static Key read_paste(Text *text) {
    size_t start = text->length, end_length = strlen(PASTE_END);
    for (Key byte, previous = 0; (byte = read_byte()) != KEY_NO_MORE; previous = byte) {
        if (byte != '\n' || previous != '\r')
            text_append_byte(text, (char)(byte == '\r' ? '\n' : byte));
        if (text->length - start >= end_length &&
            strcmp(text->bytes + text->length - end_length, PASTE_END) == 0) {
            text_truncate(text, text->length - end_length);
            return KEY_TEXT;
        }
        if (text->length > MAX_ENTRY_BYTES + end_length)
            return KEY_TEXT;
    }
    return KEY_NO_MORE;
}

/* What follows ESC [ or ESC O: any parameters, and then a final byte from `@` on. */
static Key read_sequence(Text *text) {
    static const struct {
        const char *sequence;
        Key key;
    } keys[] = {
        {"A", CONTROL('P')},  {"B", CONTROL('N')},  {"C", CONTROL('F')},  {"D", CONTROL('B')},
        {"H", CONTROL('A')},  {"1~", CONTROL('A')}, {"7~", CONTROL('A')}, {"F", CONTROL('E')},
        {"4~", CONTROL('E')}, {"8~", CONTROL('E')}, {"3~", KEY_DELETE},   {"1;5C", ALT + 'f'},
        {"1;3C", ALT + 'f'},  {"1;5D", ALT + 'b'},  {"1;3D", ALT + 'b'},  {"3;5~", ALT + 'd'},
    };
    char sequence[LONGEST_SEQUENCE + 1] = {0};
    for (size_t length = 0; length < LONGEST_SEQUENCE; length++) {
        Key byte = read_byte();
        if (byte == KEY_NO_MORE)
            return byte;
        sequence[length] = (char)byte;
        if (byte >= '@')
            break;
    }
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strcmp(sequence, keys[i].sequence) == 0)
            return keys[i].key;
    return strcmp(sequence, PASTE_START) == 0 ? read_paste(text) : KEY_UNKNOWN;
}

Key keyboard_read(Text *text) {
    Key key = read_byte();
    if (key == ESCAPE) {
        key = read_byte();
        if (key == '[' || key == 'O')
            return read_sequence(text);
        return key == KEY_NO_MORE ? key : ALT + tolower(key);
    }
    if (key < ' ' || key == KEY_BACKSPACE || key == KEY_NO_MORE)
        return key;
    text_append_byte(text, (char)key);
    return KEY_TEXT;
}

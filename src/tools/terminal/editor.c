#include "tools/terminal/editor.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/text/window.h"
#include "tools/terminal/buffer.h"
#include "tools/terminal/screen.h"

enum { MOST_LISTED = 120 };

typedef enum { EDITING, ENTERED, CANCELLED, SUSPENDED, OVERFLOWED, ENDED } EditOutcome;

typedef struct {
    const Editor *editor;
    LineBuffer buffer;
    Screen screen;
    size_t age;  /* of the entry that was last recalled, or 0 */
    Text *draft; /* what was being typed before that */
    bool is_searching;
    Text *sought;
    bool was_killing, is_killing; /* with the key before, and with this one */
} Edit;

bool editor_can_run(void) {
    return isatty(STDIN_FILENO) && takes_escapes(STDOUT_FILENO);
}

static LineView view_of(const Edit *edit) {
    const char *prompt = edit->is_searching ? scratch_text("search \"%s\": ", edit->sought->bytes)
                                            : edit->editor->prompt;
    return (LineView){prompt, edit->editor->later_prompt, text_chars(edit->buffer.text),
                      edit->buffer.cursor};
}

static size_t place(const Edit *edit, Motion *motion) {
    return motion(edit->buffer.text, edit->buffer.cursor);
}

/* Changing the text */

static void delete_to(Edit *edit, size_t other) {
    size_t cursor = edit->buffer.cursor;
    buffer_replace(&edit->buffer, min_size(cursor, other), max_size(cursor, other), chars_of(""));
}

/* Kills in a row are put back as one. */
static void kill_to(Edit *edit, size_t other) {
    LineBuffer killed = {.text = edit->editor->killed};
    size_t cursor = edit->buffer.cursor;
    if (!edit->was_killing)
        text_truncate(killed.text, 0);
    killed.cursor = other < cursor ? 0 : killed.text->length;
    const char *bytes = edit->buffer.text->bytes;
    buffer_insert(&killed,
                  chars_between(bytes + min_size(cursor, other), bytes + max_size(cursor, other)));
    delete_to(edit, other);
    edit->is_killing = true;
}

static void kill_rest_of_line(Edit *edit) {
    size_t end = place(edit, line_end);
    kill_to(edit, end > edit->buffer.cursor ? end : place(edit, next_character));
}

static void swap_characters(Edit *edit) {
    const Text *text = edit->buffer.text;
    size_t cursor = edit->buffer.cursor;
    size_t second = cursor == place(edit, line_end) ? place(edit, previous_character) : cursor;
    size_t first = previous_character(text, second), end = next_character(text, second);
    Text *swapped = text_new();
    text_append(swapped, text->bytes + second, end - second);
    text_append(swapped, text->bytes + first, second - first);
    buffer_replace(&edit->buffer, first, end, text_chars(swapped));
}

static void complete(Edit *edit) {
    Chars before = {edit->buffer.text->bytes, edit->buffer.cursor};
    size_t start = place(edit, line_start);
    if (start + strspn(before.bytes + start, " \t") >= before.length) {
        buffer_insert(&edit->buffer, chars_of("  "));
        return;
    }
    Completions found = edit->editor->complete(edit->editor->data, before);
    if (found.count == 0)
        return;
    const char *first = found.words[0], *last = found.words[found.count - 1];
    size_t shared = found.typed;
    while (first[shared] && first[shared] == last[shared])
        shared++;
    buffer_insert(&edit->buffer, chars_between(first + found.typed, first + shared));
    if (shared > found.typed || found.count == 1)
        return;
    screen_finish(&edit->screen, view_of(edit), "");
    screen_list(found.words, min_size(found.count, MOST_LISTED));
    if (found.count > MOST_LISTED)
        printf("and %zu more\r\n", found.count - MOST_LISTED);
}

/* History */

static void recall(Edit *edit, size_t age) {
    const Text *entry = age == 0 ? edit->draft : history_at(edit->editor->history, age);
    if (!entry || age == edit->age)
        return;
    if (edit->age == 0) {
        text_truncate(edit->draft, 0);
        text_append_chars(edit->draft, text_chars(edit->buffer.text));
    }
    buffer_replace(&edit->buffer, 0, edit->buffer.text->length, text_chars(entry));
    edit->age = age;
}

/* Moves to another line of the entry if there is one that way, and otherwise through history. */
static void move_or_recall(Edit *edit, Motion *motion, size_t age) {
    if (place(edit, motion) != edit->buffer.cursor)
        edit->buffer.cursor = place(edit, motion);
    else
        recall(edit, age);
}

static void search_from(Edit *edit, size_t age) {
    for (const Text *entry; (entry = history_at(edit->editor->history, age)); age++) {
        const char *match = strstr(entry->bytes, edit->sought->bytes);
        if (match) {
            recall(edit, age);
            edit->buffer.cursor =
                min_size((size_t)(match - entry->bytes), edit->buffer.text->length);
            return;
        }
    }
}

/* Returns false for a key that ends the search and then has its usual meaning. */
static bool search_with(Edit *edit, Key key, Chars typed) {
    Text *sought = edit->sought;
    if (key == KEY_TEXT) {
        text_append_chars(sought, typed);
        search_from(edit, max_size(edit->age, 1));
    } else if (key == KEY_BACKSPACE || key == CONTROL('H')) {
        text_truncate(sought, previous_character(sought, sought->length));
        search_from(edit, 1);
    } else if (key == CONTROL('R')) {
        search_from(edit, edit->age + 1);
    } else {
        edit->is_searching = false;
        if (key == CONTROL('G'))
            recall(edit, 0);
    }
    return edit->is_searching;
}

/* Keys */

typedef enum { MOVE, DELETE, KILL } EditAction;

static const struct {
    Key key;
    EditAction action;
    Motion *motion;
} motions[] = {
    {CONTROL('B'), MOVE, previous_character},
    {CONTROL('F'), MOVE, next_character},
    {ALT + 'b', MOVE, previous_word},
    {ALT + 'f', MOVE, next_word},
    {CONTROL('A'), MOVE, line_start},
    {CONTROL('E'), MOVE, line_end},
    {KEY_BACKSPACE, DELETE, previous_character},
    {CONTROL('H'), DELETE, previous_character},
    {KEY_DELETE, DELETE, next_character},
    {CONTROL('D'), DELETE, next_character},
    {ALT + KEY_BACKSPACE, KILL, previous_word},
    {ALT + 'd', KILL, next_word},
    {CONTROL('W'), KILL, previous_blank},
    {CONTROL('U'), KILL, line_start},
};

static void act_by_motion(Edit *edit, Key key) {
    for (size_t i = 0; i < COUNT_OF(motions); i++) {
        if (motions[i].key != key)
            continue;
        size_t other = place(edit, motions[i].motion);
        if (motions[i].action == MOVE)
            edit->buffer.cursor = other;
        else if (motions[i].action == DELETE)
            delete_to(edit, other);
        else
            kill_to(edit, other);
    }
}

static void change_with(Edit *edit, Key key, Chars typed) {
    switch (key) {
    case KEY_TEXT:
        buffer_insert(&edit->buffer, typed);
        break;
    case '\r':
    case '\n':
    case ALT + '\r':
        buffer_insert(&edit->buffer, chars_of("\n"));
        break;
    case '\t':
        complete(edit);
        break;
    case CONTROL('K'):
        kill_rest_of_line(edit);
        break;
    case CONTROL('Y'):
        buffer_insert(&edit->buffer, text_chars(edit->editor->killed));
        break;
    case CONTROL('T'):
        swap_characters(edit);
        break;
    case CONTROL('P'):
        move_or_recall(edit, line_above, edit->age + 1);
        break;
    case CONTROL('N'):
        move_or_recall(edit, line_below, edit->age - (edit->age > 0));
        break;
    case CONTROL('R'):
        edit->is_searching = true;
        text_truncate(edit->sought, 0);
        break;
    case CONTROL('L'):
        screen_clear(&edit->screen);
        break;
    default:
        act_by_motion(edit, key);
    }
}

static EditOutcome take_key(Edit *edit) {
    Text *typed = text_new();
    Key key = keyboard_read(typed);
    edit->was_killing = edit->is_killing;
    edit->is_killing = false;
    if (edit->is_searching && search_with(edit, key, text_chars(typed)))
        return EDITING;
    if (key == KEY_NO_MORE || (key == CONTROL('D') && edit->buffer.text->length == 0))
        return ENDED;
    if (key == CONTROL('C') || key == CONTROL('Z'))
        return key == CONTROL('C') ? CANCELLED : SUSPENDED;
    if ((key == '\r' || key == '\n') && edit->editor->is_complete(text_chars(edit->buffer.text)))
        return ENTERED;
    change_with(edit, key, text_chars(typed));
    return edit->buffer.text->length > MAX_ENTRY_BYTES ? OVERFLOWED : EDITING;
}

/* While more keys wait, as when text is pasted unmarked, there is no use in drawing. */
static EditOutcome take_keys(Edit *edit) {
    Mark start = temporaries_mark();
    EditOutcome outcome = keyboard_take() ? EDITING : ENDED;
    Mark mark = temporaries_mark();
    while (outcome == EDITING) {
        if (!keyboard_has_more())
            screen_draw(&edit->screen, view_of(edit));
        outcome = take_key(edit);
        temporaries_cut(mark);
    }
    temporaries_cut(start);
    if (outcome != OVERFLOWED)
        screen_finish(&edit->screen, view_of(edit), outcome == CANCELLED ? "^C" : "");
    return outcome;
}

/* The signal goes to the whole job, as the terminal's own would. Any thread may take that one, and
 * this thread would meanwhile make the terminal raw again. So it also stops on a signal of its own,
 * which is dropped if the process has already been stopped and continued. */
static void suspend(void) {
    sigset_t stop, before;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTSTP);
    pthread_sigmask(SIG_BLOCK, &stop, &before);
    raise(SIGTSTP);
    kill(0, SIGTSTP);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

Text *editor_read(const Editor *editor) {
    Edit edit = {.editor = editor,
                 .buffer = {.text = text_new()},
                 .screen = screen_start(),
                 .draft = text_new(),
                 .sought = text_new()};
    EditOutcome outcome;
    while ((outcome = take_keys(&edit)) == SUSPENDED)
        suspend();
    if (outcome == CANCELLED)
        text_truncate(edit.buffer.text, 0);
    if (outcome == ENDED)
        return NULL;
    if (outcome == ENTERED)
        history_add(editor->history, text_chars(edit.buffer.text));
    return edit.buffer.text;
}

#include "tools/terminal/history.h"

#include <fcntl.h>

#include "base/memory.h"
#include "base/os/draft.h"
#include "base/os/file.h"
#include "base/text/unicode.h"

static void destroy_history(Object *object) {
    History *history = (History *)object;
    for (size_t i = 0; i < HISTORY_LENGTH; i++)
        release_if_any(history->entries[i]);
    memory_free(history, sizeof *history);
}

static const Class history_class = {destroy_history};

const Text *history_at(const History *history, size_t age) {
    if (age == 0 || age > min_size(history->count, HISTORY_LENGTH))
        return NULL;
    return history->entries[(history->count - age) % HISTORY_LENGTH];
}

/* Gives a new, empty entry, which takes the place of the oldest if need be. */
static Text *next_entry(History *history) {
    Text **entry = &history->entries[history->count++ % HISTORY_LENGTH];
    if (!*entry)
        *entry = retain(text_new());
    text_truncate(*entry, 0);
    return *entry;
}

/* The newest so many entries, as the file has them. */
static Chars newest_entries(const History *history, size_t count) {
    Text *text = text_new();
    for (size_t age = count; age > 0; age--) {
        const Text *entry = history_at(history, age);
        for (size_t i = 0; i < entry->length; i++) {
            text_append_byte(text, entry->bytes[i]);
            if (entry->bytes[i] == '\n')
                text_append_byte(text, '\t');
        }
        text_append_byte(text, '\n');
    }
    return text_chars(text);
}

/* What people type may be secret, so the file is private. */
static void save_newest(const History *history) {
    Chars entry = newest_entries(history, 1);
    File *file = file_open_with_mode(chars_of(history->path), O_WRONLY | O_CREAT | O_APPEND,
                                     PRIVATE_FILE_MODE);
    if (file)
        file_write(file, entry.bytes, entry.length);
}

static void read_entries(History *history, Chars text) {
    Text *entry = NULL;
    while (text.length > 0) {
        Chars line = chars_take_line(&text);
        line.length -= line.length > 0 && chars_end(line)[-1] == '\r';
        if (entry && line.length > 0 && line.bytes[0] == '\t') {
            text_append_byte(entry, '\n');
            text_append(entry, line.bytes + 1, line.length - 1);
        } else if (line.length > 0) {
            entry = next_entry(history);
            text_append_chars(entry, line);
        }
    }
}

History *history_load(const char *path) {
    History *history = temporary(object_new(&history_class, sizeof *history));
    *history = (History){.object = history->object, .path = path};
    Mark mark = temporaries_mark();
    const Text *saved = path ? read_whole_file(chars_of(path)) : NULL;
    if (saved)
        read_entries(history, utf8_skip_mark(text_chars(saved)));
    if (history->count > 2 * HISTORY_LENGTH)
        try_replace_file(chars_of(path), newest_entries(history, HISTORY_LENGTH));
    temporaries_cut(mark);
    return history;
}

void history_add(History *history, Chars entry) {
    entry = unicode_trim(entry);
    const Text *last = history_at(history, 1);
    if (entry.length == 0 || (last && chars_equal(text_chars(last), entry)))
        return;
    Mark mark = temporaries_mark();
    text_append_chars(next_entry(history), entry);
    if (history->path)
        save_newest(history);
    temporaries_cut(mark);
}

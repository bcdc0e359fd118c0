#include "base/os/path.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/os/file.h"
#include "base/text/unicode.h"

static const char *last_of(Chars chars, char byte) {
    for (size_t i = chars.length; i > 0; i--)
        if (chars.bytes[i - 1] == byte)
            return &chars.bytes[i - 1];
    return NULL;
}

static void append_name(Text *path, Chars name) {
    if (path->length > 0 && path->bytes[path->length - 1] != '/')
        text_append_byte(path, '/');
    text_append_chars(path, name);
}

static Chars joined(Chars folder, Chars path) {
    Text *whole = text_new();
    if (!path_is_absolute(path))
        text_append_chars(whole, folder);
    append_name(whole, path);
    return text_chars(whole);
}

bool path_is_link(Chars path) {
    const char *name = system_path(path);
    struct stat status;
    return name && lstat(name, &status) == 0 && S_ISLNK(status.st_mode);
}

static bool follow_every_link(Text *path) {
    char *real = scratch(PATH_MAX, 1);
    if (!realpath(path->bytes, real))
        return false;
    text_truncate(path, 0);
    text_append_string(path, real);
    return true;
}

/* Whether ".." undoes the last name. It does not undo a link, so an absolute path gives way to the
 * real one. A relative path stays relative, and leaves the ".." to the system. */
static bool prepare_to_go_up(Chars folder, Text *path) {
    if (path->length == 0 || chars_are(path_base(text_chars(path)), ".."))
        return false;
    bool is_link = path->length < PATH_MAX && path_is_link(joined(folder, text_chars(path)));
    return !is_link || (path_is_absolute(text_chars(path)) && follow_every_link(path));
}

static void go_up(Chars folder, Text *path) {
    Mark mark = temporaries_mark();
    if (prepare_to_go_up(folder, path)) {
        const char *slash = last_of(text_chars(path), '/');
        text_truncate(path, slash ? max_size((size_t)(slash - path->bytes), 1) : 0);
    } else {
        append_name(path, chars_of(".."));
    }
    temporaries_cut(mark);
}

Text *path_normalize_in(Chars folder, Chars path) {
    Text *result = text_new();
    if (path_is_absolute(path))
        text_append_byte(result, '/');
    for (size_t start = 0; start < path.length;) {
        const char *slash = memchr(path.bytes + start, '/', path.length - start);
        Chars name = chars_between(path.bytes + start, slash ? slash : chars_end(path));
        start += name.length + 1;
        if (chars_are(name, ".."))
            go_up(folder, result);
        else if (name.length > 0 && !chars_are(name, "."))
            append_name(result, name);
    }
    if (result->length == 0)
        text_append_byte(result, '.');
    return result;
}

Chars path_resolve(Chars folder, Chars path) {
    Chars whole = joined(folder, path);
    return path_is_absolute(path) ? whole : text_chars(path_normalize(whole));
}

static Chars without_final_slashes(Chars path) {
    while (path.length > 0 && path.bytes[path.length - 1] == '/')
        path.length--;
    return path;
}

Chars path_base(Chars path) {
    path = without_final_slashes(path);
    if (path.length == 0)
        return chars_of("/");
    const char *slash = last_of(path, '/');
    return slash ? chars_between(slash + 1, chars_end(path)) : path;
}

Chars path_folder(Chars path) {
    const char *slash = last_of(without_final_slashes(path), '/');
    if (!slash)
        return chars_of(".");
    return slash == path.bytes ? chars_of("/") : chars_between(path.bytes, slash);
}

const char *path_beside(const char *path, const char *name) {
    Chars folder = path_folder(chars_of(path));
    return scratch_text("%.*s/%s", (int)folder.length, folder.bytes, name);
}

Chars path_extension(Chars path) {
    Chars base = path_base(path);
    const char *dot = last_of(base, '.');
    return dot && dot != base.bytes ? chars_between(dot, chars_end(base)) : chars_of("");
}

const char *quoted_path(Chars path) {
    if (path.length > PATH_MAX)
        return quoted(path);
    Text *text = text_new();
    text_append_quoted(text, path);
    return text->bytes;
}

#include "base/os/path.h"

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

/* The first `fixed` bytes, the root or a run of "..", hold no name to drop. */
static void drop_name(Text *path, size_t fixed) {
    const char *slash = last_of(text_chars(path), '/');
    text_truncate(path, max_size(slash ? (size_t)(slash - path->bytes) : 0, fixed));
}

Text *path_normalize(Chars path) {
    Text *result = text_new();
    if (path_is_absolute(path))
        text_append_byte(result, '/');
    size_t fixed = result->length;
    for (size_t start = 0; start < path.length;) {
        const char *slash = memchr(path.bytes + start, '/', path.length - start);
        Chars name = chars_between(path.bytes + start, slash ? slash : chars_end(path));
        start += name.length + 1;
        if (name.length == 0 || chars_are(name, "."))
            continue;
        if (!chars_are(name, "..")) {
            append_name(result, name);
        } else if (result->length > fixed) {
            drop_name(result, fixed);
        } else if (!path_is_absolute(path)) {
            append_name(result, name);
            fixed = result->length;
        }
    }
    if (result->length == 0)
        text_append_byte(result, '.');
    return result;
}

Text *path_resolve(Chars folder, Chars path) {
    Text *joined = text_new();
    if (!path_is_absolute(path))
        text_append_chars(joined, folder);
    append_name(joined, path);
    return path_is_absolute(path) ? joined : path_normalize(text_chars(joined));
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

Chars path_extension(Chars path) {
    Chars base = path_base(path);
    const char *dot = last_of(base, '.');
    return dot && dot != base.bytes ? chars_between(dot, chars_end(base)) : chars_of("");
}

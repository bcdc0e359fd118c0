#include "tools/lsp/uri.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/os/draft.h"
#include "base/os/file.h"
#include "base/os/path.h"
#include "vm/std_modules.h"

Chars path_of_uri(Chars uri) {
    if (strncasecmp(uri.bytes, "file:/", strlen("file:/")) != 0)
        return chars_of("untitled.tw");
    const char *at = uri.bytes + strlen("file:");
    if (at[1] == '/')
        at = strchrnul(at + 2, '/'); /* past the host */
    Text *path = text_new();
    while (*at) {
        if (*at == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2])) {
            text_append_byte(path, (char)strtol((char[]){at[1], at[2], '\0'}, NULL, 16));
            at += strlen("%00");
        } else {
            text_append_byte(path, *at++);
        }
    }
    return text_chars(path);
}

static const char *uri_of_path(Chars path) {
    Text *uri = text_new();
    text_append_string(uri, "file://");
    for (size_t i = 0; i < path.length; i++) {
        unsigned char byte = (unsigned char)path.bytes[i];
        text_printf(uri, isalnum(byte) || strchr("/-._~", byte) ? "%c" : "%%%02X", byte);
    }
    return uri->bytes;
}

static const char *cache_folder(void) {
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (cache && cache[0] == '/')
        return cache;
    return home && home[0] == '/' ? scratch_text("%s/.cache", home) : NULL;
}

typedef struct {
    const char *path;
    Chars text;
} Copy;

/* The copy is read-only, since an edit to it would change nothing. */
static void write_copy(void *data) {
    const Copy *copy = data;
    if (!make_folders(path_folder(chars_of(copy->path))))
        fail("cannot make a folder for %s: %s", copy->path, strerror(errno));
    replace_file(chars_of(copy->path), copy->text);
    chmod(copy->path, S_IRUSR | S_IRGRP | S_IROTH);
}

/* The folder is named by a hash of the text, so that two versions of twill never share a copy. */
static const char *uri_of_copy(const Source *source) {
    const char *cache = cache_folder();
    if (!cache)
        return NULL;
    Copy copy = {
        .path = scratch_text("%s/twill/%08x/%s.tw", cache, hash_chars(source->text), source->name),
        .text = source->text};
    bool exists = access(copy.path, F_OK) == 0 || protect(write_copy, ignore_failure, &copy);
    return exists ? uri_of_path(chars_of(copy.path)) : NULL;
}

const char *uri_of_module(const Module *module) {
    if (!module->source.is_std)
        return uri_of_path(str_chars(module->identity));
    if (!std_override() || module->is_builtins)
        return uri_of_copy(&module->source);
    const Text *here = working_directory();
    const char *file =
        scratch_text("%s/%s.tw", std_override(), strchr(module->source.name, '/') + 1);
    return here ? uri_of_path(path_resolve(text_chars(here), chars_of(file))) : NULL;
}

/* Paths as text. Those that take a path apart read a backslash as a slash. */
#include "base/os/path.h"
#include "builtins/system/args.h"

static void append_with_slashes(Text *path, Chars part) {
    for (size_t i = 0; i < part.length; i++)
        text_append_byte(path, part.bytes[i] == '\\' ? '/' : part.bytes[i]);
}

/* All the arguments that are not empty, joined. */
static Chars joined_arguments(const Args *args) {
    Text *path = text_new();
    for (size_t i = 0; i < args->count; i++) {
        Chars part = arg_text(args, i);
        if (path->length > 0 && part.length > 0)
            text_append_byte(path, '/');
        append_with_slashes(path, part);
    }
    return text_chars(path);
}

static Value normalized(const Args *args, Chars path) {
    return str_value(str_new(text_chars(path_normalize_in(script_folder(args), path))));
}

static Value normalize_body(const Args *args) {
    return normalized(args, joined_arguments(args));
}

static Value base_body(const Args *args) {
    return str_value(str_new(path_base(joined_arguments(args))));
}

static Value dir_body(const Args *args) {
    return str_value(str_new(path_folder(joined_arguments(args))));
}

static Value ext_body(const Args *args) {
    return str_value(str_new(path_extension(joined_arguments(args))));
}

static Value stem_body(const Args *args) {
    Chars stem = path_base(joined_arguments(args));
    stem.length -= path_extension(stem).length;
    return str_value(str_new(stem));
}

static Value is_abs_body(const Args *args) {
    return bool_value(path_is_absolute(arg_text(args, 0)));
}

static Value resolve_path_body(const Args *args) {
    if (!arg_given(args, 1))
        return str_value(str_new(arg_path(args, 0)));
    Chars folder = arg_text(args, 0), relative = arg_text(args, 1);
    if (path_is_absolute(relative))
        return str_value(str_new(relative));
    while (folder.length > 0 && folder.bytes[folder.length - 1] != '/')
        folder.length--;
    Text *path = text_new();
    text_append_chars(path, folder);
    text_append_chars(path, relative);
    return normalized(args, text_chars(path));
}

const Builtin paths_builtins[] = {
    {.name = "path_normalize",
     .params = "p: Text",
     .result = "Str",
     .doc =
         "The path without repeated or final slashes, . parts, or name/.. unless name is a link.",
     .body = normalize_body,
     .rule = RULE_FOLDED,
     .derivative = NO_DERIVATIVE},
    {.name = "path_join",
     .params = "parts...: Text",
     .result = "Str",
     .doc = "Joins the parts with slashes and normalises. An absolute part does not restart it.",
     .body = normalize_body,
     .rule = RULE_FOLDED,
     .derivative = NO_DERIVATIVE},
    {.name = "path_base",
     .params = "p: Text",
     .result = "Str",
     .doc = "The last name in the path: b for a/b/.",
     .body = base_body,
     .rule = RULE_FOLDED,
     .derivative = NO_DERIVATIVE},
    {.name = "path_dir",
     .params = "p: Text",
     .result = "Str",
     .doc = "All but the last name in the path, or . if there is only one.",
     .body = dir_body,
     .rule = RULE_FOLDED,
     .derivative = NO_DERIVATIVE},
    {.name = "path_ext",
     .params = "p: Text",
     .result = "Str",
     .doc = "The last name from its last dot on: .gz for a.tar.gz, and nothing for .rc.",
     .body = ext_body,
     .rule = RULE_FOLDED,
     .derivative = NO_DERIVATIVE},
    {.name = "path_stem",
     .params = "p: Text",
     .result = "Str",
     .doc = "The last name without its extension.",
     .body = stem_body,
     .rule = RULE_FOLDED,
     .derivative = NO_DERIVATIVE},
    {.name = "path_is_abs",
     .params = "p: Text",
     .result = "Bool",
     .doc = "Whether the path starts with a slash.",
     .body = is_abs_body,
     .rule = RULE_FOLDED,
     .derivative = NO_DERIVATIVE},
    {.name = "resolve_path",
     .params = "path: Text, [relative: Text]",
     .result = "Str",
     .doc = "The path that file builtins would use; or, given two, the second seen from the first.",
     .body = resolve_path_body,
     .traits = ASKS_HOST,
     .rule = RULE_FOLDED,
     .derivative = NO_DERIVATIVE},
    {0},
};

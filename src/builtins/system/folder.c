/* Listing, making, moving and removing what folders hold. */
#include <dirent.h>
#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os/file.h"
#include "base/os/path.h"
#include "base/text/unicode.h"
#include "builtins/system/args.h"

enum { PRIVATE_FOLDER_MODE = 0700, OPEN_FOLDERS = 32 };

static Value outcome(bool succeeded, const char *verb, Chars path) {
    return succeeded ? ok_value(UNIT) : system_err(verb, path);
}

static bool refuse(int reason) {
    errno = reason;
    return false;
}

static int is_listed(const struct dirent *entry) {
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

/* alphasort() goes by bytes, since the process stays in the C locale. */
static Value list_dir_body(const Args *args) {
    Chars path = arg_path(args, 0);
    struct dirent **entries;
    int count = system_path(path) ? scandir(path.bytes, &entries, is_listed, alphasort) : -1;
    if (count < 0)
        return system_err("list", path);
    List *names = list_new((size_t)count);
    for (int i = 0; i < count; i++) {
        list_push(names, str_value(str_from_c(entries[i]->d_name)));
        free(entries[i]);
    }
    free(entries);
    return ok_value(list_value(names));
}

static Value mkdir_all_body(const Args *args) {
    Chars path = arg_path(args, 0);
    return outcome(make_folders(path), "make the folder", path);
}

static int remove_visited(const char *path, UNUSED const struct stat *status, UNUSED int type,
                          UNUSED struct FTW *place) {
    return remove(path);
}

static int remove_tree(const char *top) {
    struct stat status;
    if (lstat(top, &status) != 0)
        return errno == ENOENT || errno == ENOTDIR ? 0 : -1;
    return nftw(top, remove_visited, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

/* An empty path is more likely a slip than a name for the script's folder. Like rm and mv, this
 * refuses ".", ".." and the root too. */
static bool ends_in_name(Chars path) {
    Chars name = path_base(path);
    return !chars_are(name, ".") && !chars_are(name, "..") && !chars_are(name, "/");
}

static Value nameless_err(const char *verb, const Args *args) {
    return err_value("cannot %s %s: the path %s does not end in a name", verb,
                     quoted_path(arg_path(args, 0)), quoted_path(arg_text(args, 0)));
}

/* A final slash is dropped, since it would lead through a link. */
static Value remove_with(int (*remover)(const char *path), const Args *args) {
    if (!ends_in_name(arg_text(args, 0)))
        return nameless_err("remove", args);
    Chars path = arg_path(args, 0);
    const char *name = system_path(chars_between(path.bytes, chars_end(path_base(path))));
    return outcome(name && remover(name) == 0, "remove", path);
}

static Value remove_file_body(const Args *args) {
    return remove_with(unlink, args);
}

static Value remove_dir_body(const Args *args) {
    return remove_with(rmdir, args);
}

static Value remove_all_body(const Args *args) {
    return remove_with(remove_tree, args);
}

static bool move(const char *from, const char *to) {
    struct stat status;
    if (lstat(to, &status) == 0 && S_ISDIR(status.st_mode))
        return refuse(EISDIR);
    return rename(from, to) == 0;
}

static Value rename_body(const Args *args) {
    if (!ends_in_name(arg_text(args, 0)))
        return nameless_err("rename", args);
    Chars from = arg_path(args, 0), to = arg_path(args, 1);
    const char *verb = scratch_text("rename %s to", quoted_path(from));
    return outcome(system_path(from) && system_path(to) && move(from.bytes, to.bytes), verb, to);
}

/* Absolute, so that the other builtins do not look for it beside the script. */
static const char *temporary_root(void) {
    const char *setting = getenv("TMPDIR");
    Chars root = chars_of(setting && *setting ? setting : P_tmpdir);
    if (path_is_absolute(root))
        return path_normalize(root)->bytes;
    Text *here = working_directory();
    return here ? path_resolve(text_chars(here), root).bytes : NULL;
}

/* The digits take the place of the pattern's last star, or else follow it. */
static const char *make_private_folder(const char *root, const char *pattern) {
    const char *star = strrchr(pattern, '*');
    int before = (int)(star ? (size_t)(star - pattern) : strlen(pattern));
    for (uint32_t digits; getentropy(&digits, sizeof digits) == 0;) {
        const char *path =
            scratch_text("%s/%.*s%u%s", root, before, pattern, digits, star ? star + 1 : "");
        if (mkdir(path, PRIVATE_FOLDER_MODE) == 0)
            return path;
        if (errno != EEXIST)
            break;
    }
    return NULL;
}

static Value temp_dir_body(const Args *args) {
    Chars prefix = arg_text(args, 0);
    const char *pattern = system_path(prefix), *root = temporary_root();
    if (!pattern || strchr(pattern, '/'))
        return err_value("the prefix %s must not hold a slash or a NUL", quoted(prefix));
    if (!root)
        return system_err("find", chars_of("."));
    const char *path = make_private_folder(root, pattern);
    return path ? ok_value(str_value(str_from_c(path)))
                : system_err("make a folder in", chars_of(root));
}

static Value cwd_body(UNUSED const Args *args) {
    Text *path = working_directory();
    return path ? ok_value(str_value(str_new(text_chars(path))))
                : system_err("find", chars_of("."));
}

const Builtin folder_builtins[] = {
    {.name = "list_dir",
     .params = "path: Text",
     .result = "Res[List[Str]]",
     .doc = "The names in a folder, sorted.",
     .body = list_dir_body,
     .traits = ASKS_HOST,
     .derivative = NO_DERIVATIVE},
    {.name = "mkdir_all",
     .params = "path: Text",
     .result = "Res[Unit]",
     .doc = "Makes a folder and any missing parents. It may exist already.",
     .body = mkdir_all_body,
     .traits = WRITES_FILES,
     .rule = RULE_MAKE_FOLDER,
     .derivative = NO_DERIVATIVE},
    {.name = "remove_file",
     .params = "path: Text",
     .result = "Res[Unit]",
     .doc = "Removes a file or a link. Err if it is missing or a folder.",
     .body = remove_file_body,
     .traits = WRITES_FILES,
     .derivative = NO_DERIVATIVE},
    {.name = "remove_dir",
     .params = "path: Text",
     .result = "Res[Unit]",
     .doc = "Removes an empty folder. Err if it holds anything, is missing or is not a folder.",
     .body = remove_dir_body,
     .traits = WRITES_FILES,
     .derivative = NO_DERIVATIVE},
    {.name = "remove_all",
     .params = "path: Text",
     .result = "Res[Unit]",
     .doc = "Removes a file, or a folder and all that it holds, following no link. Ok if missing.",
     .body = remove_all_body,
     .traits = WRITES_FILES,
     .derivative = NO_DERIVATIVE},
    {.name = "rename",
     .params = "from: Text, to: Text",
     .result = "Res[Unit]",
     .doc = "Moves a file or folder, replacing a file but never a folder.",
     .body = rename_body,
     .traits = WRITES_FILES,
     .derivative = NO_DERIVATIVE},
    {.name = "temp_dir",
     .params = "prefix: Text",
     .result = "Res[Str]",
     .doc = "Makes a private folder in $TMPDIR, named by prefix and digits. Nothing removes it.",
     .body = temp_dir_body,
     .traits = ACTS_ON_HOST,
     .derivative = NO_DERIVATIVE},
    {.name = "cwd",
     .params = "",
     .result = "Res[Str]",
     .doc = "The working directory, as an absolute path.",
     .body = cwd_body,
     .traits = ASKS_HOST,
     .rule = RULE_ARGS,
     .derivative = NO_DERIVATIVE},
    {0},
};

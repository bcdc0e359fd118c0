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

static bool is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && (S_ISDIR(status.st_mode) || refuse(ENOTDIR));
}

static int is_listed(const struct dirent *entry) {
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

/* alphasort() goes by bytes, since the process stays in the C locale. */
static Value list_dir_body(const Args *args) {
    const char *path = system_path(arg_text(args, 0));
    struct dirent **entries;
    int count = path ? scandir(path, &entries, is_listed, alphasort) : -1;
    if (count < 0)
        return system_err("list", arg_text(args, 0));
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

static Value remove_file_body(const Args *args) {
    Chars path = arg_path(args, 0);
    return outcome(system_path(path) && unlink(path.bytes) == 0, "remove", path);
}

static int remove_visited(const char *path, UNUSED const struct stat *status, UNUSED int type,
                          UNUSED struct FTW *place) {
    return remove(path);
}

/* A path that ends in ".", ".." or the root could be emptied but never removed. A final
 * slash is dropped, since it would lead through a link. */
static bool remove_tree(Chars path) {
    Chars name = path_base(path);
    if (chars_are(name, ".") || chars_are(name, "..") || chars_are(name, "/"))
        return refuse(EINVAL);
    const char *top = system_path(chars_between(path.bytes, chars_end(name)));
    struct stat status;
    if (lstat(top, &status) != 0)
        return errno == ENOENT || errno == ENOTDIR;
    return nftw(top, remove_visited, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) == 0;
}

enum { ANYTHING, ONLY_FOLDER };

static Value remove_tree_body(const Args *args) {
    if (arg_text(args, 0).length == 0)
        return err_value("cannot remove an empty path");
    Chars path = arg_path(args, 0);
    bool may = system_path(path) && (args->builtin->variant == ANYTHING || is_folder(path.bytes));
    return outcome(may && remove_tree(path), "remove", path);
}

static bool move(const char *from, const char *to) {
    struct stat status;
    if (lstat(to, &status) == 0 && S_ISDIR(status.st_mode))
        return refuse(EISDIR);
    return rename(from, to) == 0;
}

static Value rename_body(const Args *args) {
    Chars from = arg_path(args, 0), to = arg_path(args, 1);
    const char *verb = scratch_text("rename %s to", quoted(from));
    return outcome(system_path(from) && system_path(to) && move(from.bytes, to.bytes), verb, to);
}

/* Absolute, so that the other builtins do not look for it beside the script. */
static Text *temporary_root(void) {
    const char *setting = getenv("TMPDIR");
    Chars root = chars_of(setting && *setting ? setting : P_tmpdir);
    if (path_is_absolute(root))
        return path_normalize(root);
    Text *here = working_directory();
    return here ? path_resolve(text_chars(here), root) : NULL;
}

/* The digits take the place of the pattern's last star, or else follow it. */
static const char *make_private_folder(const char *pattern) {
    const char *star = strrchr(pattern, '*');
    int before = (int)(star ? (size_t)(star - pattern) : strlen(pattern));
    Text *root = temporary_root();
    for (uint32_t digits; root && getentropy(&digits, sizeof digits) == 0;) {
        const char *path =
            scratch_text("%s/%.*s%u%s", root->bytes, before, pattern, digits, star ? star + 1 : "");
        if (mkdir(path, PRIVATE_FOLDER_MODE) == 0)
            return path;
        if (errno != EEXIST)
            break;
    }
    return NULL;
}

static Value temp_dir_body(const Args *args) {
    Chars prefix = arg_text(args, 0);
    const char *pattern = system_path(prefix);
    if (pattern && strchr(pattern, '/'))
        return err_value("the prefix %s must not hold a slash", quoted(prefix));
    const char *path = pattern ? make_private_folder(pattern) : NULL;
    return path ? ok_value(str_value(str_from_c(path)))
                : system_err("make a temporary folder for", prefix);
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
     .doc = "The names in a folder, sorted. The path starts at the working directory.",
     .body = list_dir_body,
     .derivative = NO_DERIVATIVE},
    {.name = "mkdir_all",
     .params = "path: Text",
     .result = "Res[Unit]",
     .doc = "Makes a folder and any missing parents. It may exist already.",
     .body = mkdir_all_body,
     .traits = WRITES_FILES,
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
     .doc = "Removes a folder and all that it holds. Err if it is missing or not a folder.",
     .body = remove_tree_body,
     .variant = ONLY_FOLDER,
     .traits = WRITES_FILES,
     .derivative = NO_DERIVATIVE},
    {.name = "remove_all",
     .params = "path: Text",
     .result = "Res[Unit]",
     .doc = "Removes a file, or a folder and all that it holds. Ok if it is missing.",
     .body = remove_tree_body,
     .variant = ANYTHING,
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
     .derivative = NO_DERIVATIVE},
    {.name = "cwd",
     .params = "",
     .result = "Res[Str]",
     .doc = "The working directory, as an absolute path.",
     .body = cwd_body,
     .derivative = NO_DERIVATIVE},
    {0},
};

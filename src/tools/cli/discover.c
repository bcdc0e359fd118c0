#include "tools/cli/discover.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/os/path.h"
#include "base/text/diagnostic.h"
#include "value/str.h"
#include "value/table.h"
#include "vm/output.h"

static const char *cannot_read(const char *path) {
    return scratch_text("cannot read %s: %s", path, strerror(errno));
}

static bool ends_with(const char *name, const char *ending) {
    size_t length = strlen(name);
    return length >= strlen(ending) && strcmp(name + length - strlen(ending), ending) == 0;
}

static bool is_folder(const char *path, bool follows_link) {
    struct stat status;
    return (follows_link ? stat(path, &status) : lstat(path, &status)) == 0 &&
           S_ISDIR(status.st_mode);
}

static void add_file(List *files, const char *path) {
    list_push(files, str_value(str_new(text_chars(path_normalize(chars_of(path))))));
}

static const char *search_folder(List *files, const char *path, const char *ending) {
    DIR *folder = opendir(path);
    if (!folder)
        return cannot_read(path);
    const char *problem = NULL;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        const char *inner = scratch_text("%s/%s", path, entry->d_name);
        if (is_folder(inner, false)) {
            const char *inner_problem = search_folder(files, inner, ending);
            problem = problem ? problem : inner_problem;
        } else if (ends_with(inner, ending) && !is_folder(inner, true)) {
            add_file(files, inner);
        }
    }
    closedir(folder);
    return problem;
}

const char *discover_files(List *files, const char *path, const char *ending) {
    struct stat status;
    if (stat(path, &status) != 0)
        return cannot_read(path);
    if (S_ISDIR(status.st_mode))
        return search_folder(files, path, ending);
    add_file(files, path);
    return NULL;
}

static int compare_strs(const void *a, const void *b) {
    return chars_compare(value_chars(*(const Value *)a), value_chars(*(const Value *)b));
}

List *sorted_and_unique(const List *files) {
    List *sorted = list_of(files->items, files->count), *unique = list_new(files->count);
    if (sorted->count > 0)
        qsort(sorted->items, sorted->count, sizeof(Value), compare_strs);
    for (size_t i = 0; i < sorted->count; i++)
        if (i == 0 || !str_equal(sorted->items[i].str, sorted->items[i - 1].str))
            list_push(unique, sorted->items[i]);
    return unique;
}

int for_each_source(const char *command, Words words, SourceFn *each, void *data) {
    List *files = list_new(0);
    Table *as_typed = table_new(0);
    int status = STATUS_OK;
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i], *problem = NULL;
        if (word[0] == '-')
            continue;
        if (is_folder(word, true)) {
            problem = search_folder(files, word, ".tw");
        } else {
            add_file(files, word);
            table_set(as_typed, files->items[files->count - 1].str, str_value(str_from_c(word)));
        }
        if (problem) {
            diagnose_error(NULL, NULL, problem);
            status = STATUS_FAULT;
        }
    }
    if (files->count == 0 && status == STATUS_OK)
        return usage_error("%s needs a file, or a folder that holds a .tw file", command);

    files = sorted_and_unique(files);
    for (size_t i = 0; i < files->count; i++) {
        Mark mark = temporaries_mark();
        Value typed = table_get(as_typed, files->items[i].str);
        int outcome = each(str_c(is_absent(typed) ? files->items[i].str : typed.str), data);
        output_flush();
        status = outcome > status ? outcome : status;
        temporaries_cut(mark);
    }
    return status;
}

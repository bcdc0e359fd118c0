#include "base/os/link.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/os/path.h"

enum { MOST_LINKS = 40 };

static bool is_in_folder(const char *path, const char *pattern) {
    char *folder = scratch(PATH_MAX, 1);
    return realpath(path_beside(path, "."), folder) && fnmatch(pattern, folder, 0) == 0;
}

const char *follow_links(const char *path) {
    for (int i = 0; i < MOST_LINKS; i++) {
        char *link = scratch(PATH_MAX, 1);
        ssize_t length = readlink(path, link, PATH_MAX - 1);
        if (length < 0 || is_in_folder(path, "/proc/*/fd"))
            break;
        link[length] = '\0';
        path = link[0] == '/' ? link : path_beside(path, link);
    }
    return path;
}

/* Each thread has a folder of the same descriptors, below that of the process. */
int own_descriptor(const char *path) {
    const char *end = follow_links(path);
    if (!path_is_link(chars_of(end)) || !is_in_folder(end, scratch_text("/proc/%d/*fd", getpid())))
        return -1;
    return (int)strtol(path_base(chars_of(end)).bytes, NULL, 10);
}

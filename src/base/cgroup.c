/* cgroup.c: `cgroup` names the process's group in each hierarchy, and `mountinfo` says which part
 * of a hierarchy can be seen where. See cgroups(7) and proc(5).
 *
 * The heap asks for its limit here, so this file uses only the C library's memory. */
#include "base/cgroup.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NO_LIMIT SIZE_MAX

/* Limits in a group's folder */

static FILE *open_in(const char *folder, const char *name) {
    char path[PATH_MAX];
    return snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_MAX ? fopen(path, "re") : NULL;
}

/* The number that the format picks from the first line that fits it. "max" and -1 are no limit. */
static size_t read_number(const char *folder, const char *name, const char *format) {
    FILE *file = open_in(folder, name);
    if (!file)
        return NO_LIMIT;
    long long number = -1;
    for (char line[128]; fgets(line, sizeof line, file) && sscanf(line, format, &number) != 1;)
        continue;
    fclose(file);
    return number > 0 ? (size_t)number : NO_LIMIT;
}

static size_t processors_for(size_t quota, size_t period) {
    return quota == NO_LIMIT || period == NO_LIMIT ? NO_LIMIT : ceil_div(quota, period);
}

static size_t processors_v1(const char *folder) {
    return processors_for(read_number(folder, "cpu.cfs_quota_us", "%lld"),
                          read_number(folder, "cpu.cfs_period_us", "%lld"));
}

static size_t processors_v2(const char *folder) {
    return processors_for(read_number(folder, "cpu.max", "%lld"),
                          read_number(folder, "cpu.max", "%*s %lld"));
}

static size_t bytes_v1(const char *folder) {
    return read_number(folder, "memory.limit_in_bytes", "%lld");
}

static size_t inherited_bytes_v1(const char *folder) {
    return read_number(folder, "memory.stat", "hierarchical_memory_limit %lld");
}

static size_t bytes_v2(const char *folder) {
    return read_number(folder, "memory.max", "%lld");
}

/* Finding the folders */

typedef size_t LimitFn(const char *folder);

typedef struct {
    LimitFn *own;
    LimitFn *inherited; /* from all the groups above, even those out of sight; or NULL */
} Limits;

typedef struct {
    const char *name;
    Limits v1, v2;
} Controller;

typedef struct {
    bool is_v1;
    char path[PATH_MAX]; /* from the root of its hierarchy, or empty if there is no group */
} Group;

static bool is_listed(const char *name, char *commas) {
    for (const char *item; (item = strsep(&commas, ","));)
        if (strcmp(item, name) == 0)
            return true;
    return false;
}

/* A line is "ID:CONTROLLERS:PATH". Version 2 lists none, and has those that version 1 does not. */
static void find_group(const char *proc, const Controller *controller, Group *group) {
    FILE *file = open_in(proc, "cgroup");
    if (!file)
        return;
    for (char line[PATH_MAX]; !group->is_v1 && fgets(line, sizeof line, file);) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        if (!rest)
            continue;
        bool is_v2 = !*controllers;
        group->is_v1 = is_listed(controller->name, controllers);
        if (group->is_v1 || is_v2)
            snprintf(group->path, sizeof group->path, "%s", strsep(&rest, "\n"));
    }
    fclose(file);
}

typedef struct {
    char *root, *point, *type, *options;
} Mount;

/* A space, tab, newline or backslash comes as a backslash and three octal digits. */
static char *unescape(char *path) {
    char *to = path;
    for (const char *from = path; *from; from++) {
        bool is_escape = *from == '\\' && strspn(from + 1, "01234567") >= 3;
        *to++ =
            is_escape ? (char)strtol((char[]){from[1], from[2], from[3], '\0'}, NULL, 8) : *from;
        from += is_escape ? 3 : 0;
    }
    *to = '\0';
    return path;
}

static char *take_field(char **rest, int skipped) {
    while (skipped-- > 0)
        strsep(rest, " ");
    return strsep(rest, " \n");
}

/* A line is "ID PARENT DEVICE ROOT POINT ... - TYPE SOURCE OPTIONS". */
static bool parse_mount(char *line, Mount *mount) {
    char *tail = strstr(line, " - ");
    mount->root = take_field(&line, 3);
    mount->point = take_field(&line, 0);
    mount->type = take_field(&tail, 2);
    mount->options = take_field(&tail, 1);
    return mount->point && mount->options;
}

static bool holds_hierarchy(Mount mount, const Controller *controller, const Group *group) {
    if (!group->is_v1)
        return strcmp(mount.type, "cgroup2") == 0;
    return strcmp(mount.type, "cgroup") == 0 && is_listed(controller->name, mount.options);
}

/* What leads from the root to the path, or NULL if the path lies outside it. */
static const char *path_below(const char *root, const char *path) {
    size_t length = strcmp(root, "/") == 0 ? 0 : strlen(root);
    if (strncmp(path, root, length) != 0 || (path[length] && path[length] != '/'))
        return NULL;
    const char *below = path + length;
    if (strcmp(below, "/..") == 0 || strncmp(below, "/../", strlen("/../")) == 0)
        return NULL;
    return strcmp(below, "/") == 0 ? "" : below;
}

static size_t tightest_in(Mount mount, const Group *group, Limits limits) {
    const char *point = unescape(mount.point),
               *below = path_below(unescape(mount.root), group->path);
    char folder[PATH_MAX];
    if (!below || snprintf(folder, sizeof folder, "%s%s", point, below) >= PATH_MAX)
        return NO_LIMIT;
    size_t limit =
        min_size(limits.own(folder), limits.inherited ? limits.inherited(folder) : NO_LIMIT);
    for (char *slash; (slash = strrchr(folder + strlen(point), '/'));) {
        *slash = '\0';
        limit = min_size(limit, limits.own(folder));
    }
    return limit;
}

static size_t tightest_limit(const char *proc, const Controller *controller) {
    Group group = {0};
    find_group(proc, controller, &group);
    FILE *file = group.path[0] ? open_in(proc, "mountinfo") : NULL;
    if (!file)
        return NO_LIMIT;
    Limits limits = group.is_v1 ? controller->v1 : controller->v2;
    size_t limit = NO_LIMIT, capacity = 0;
    char *line = NULL;
    for (Mount mount; getline(&line, &capacity, file) > 0;)
        if (parse_mount(line, &mount) && holds_hierarchy(mount, controller, &group))
            limit = min_size(limit, tightest_in(mount, &group, limits));
    free(line);
    fclose(file);
    return limit;
}

size_t cgroup_processors(const char *proc) {
    Controller cpu = {.name = "cpu", .v1.own = processors_v1, .v2.own = processors_v2};
    return tightest_limit(proc, &cpu);
}

size_t cgroup_bytes(const char *proc) {
    Controller memory = {.name = "memory",
                         .v1 = {.own = bytes_v1, .inherited = inherited_bytes_v1},
                         .v2.own = bytes_v2};
    return tightest_limit(proc, &memory);
}

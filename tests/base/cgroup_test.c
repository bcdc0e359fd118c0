/* The limits of cgroups, on mock trees that follow cgroups(7) and proc(5). */
#include "base/cgroup.h"

#include "../harness/check.h"
#include "../harness/folder.h"
#include "base/os/path.h"

#define NONE SIZE_MAX
#define V1_NO_LIMIT "9223372036854771712\n"

/* An @ in the text stands for the test's folder. */
static void put(const char *name, const char *text) {
    Text *whole = text_new();
    for (; *text; text++)
        text_append_chars(whole, *text == '@' ? chars_of(folder) : (Chars){text, 1});
    make_folders(path_folder(in_folder(name)));
    write_afresh(in_folder(name), text_chars(whole));
}

static void expect(const char *cgroup, size_t processors, size_t bytes) {
    put("cgroup", cgroup);
    CHECK(cgroup_processors(folder) == processors, "%zu processors in %s",
          cgroup_processors(folder), cgroup);
    CHECK(cgroup_bytes(folder) == bytes, "%zu bytes in %s", cgroup_bytes(folder), cgroup);
}

static void version_2_takes_the_tightest_above(void) {
    put("mountinfo", "1 0 8:1 / / rw - ext4 /dev/sda rw\n"
                     "2 1 0:9 / @/v\\0402 rw shared:4 master:1 - cgroup2 none rw,nsdelegate\n");
    put("cpu.max", "1 100000\n"); /* above the mount point */
    put("v 2/a/cpu.max", "250000 100000\n");
    put("v 2/a/memory.max", "9000\n");
    put("v 2/a/b:c/cpu.max", "max 100000\n");
    put("v 2/a/b:c/memory.max", "max\n");
    put("v 2/a/b:c/d/cpu.max", "400000 50000\n");
    put("v 2/a/b:c/d/memory.max", "7000\n");
    put("v 2/small/cpu.max", "1000 100000\n");
    expect("0::/\n", NONE, NONE);
    expect("0::/a/b:c\n", 3, 9000);
    expect("0::/a/b:c/d\n", 3, 7000);
    expect("0::/small\n", 1, NONE);
}

static void a_container_sees_its_own_group_as_the_top(void) {
    put("box/cpu.max", "200000 100000\n");
    put("box/memory.max", "5000\n");
    put("box/job/memory.max", "4000\n");
    put("mountinfo", "2 1 0:9 / @/box ro - cgroup2 cgroup rw\n");
    expect("0::/\n", 2, 5000);
    expect("0::/../other\n", NONE, NONE);
    put("mountinfo", "2 1 0:9 /docker/1f @/box ro - cgroup2 cgroup rw\n");
    expect("0::/docker/1f\n", 2, 5000);
    expect("0::/docker/1f/job\n", 2, 4000);
    expect("0::/docker/1f2\n", NONE, NONE);
}

static void version_1_has_a_hierarchy_for_each_controller(void) {
    put("mountinfo", "2 1 0:7 / @/set rw - cgroup cgroup rw,cpuset\n"
                     "3 1 0:8 / @/cpu rw - cgroup cgroup rw,cpuacct,cpu\n"
                     "4 1 0:9 / @/memory rw - cgroup cgroup rw,memory\n"
                     "5 1 0:6 / @/unified rw - cgroup2 cgroup2 rw\n");
    put("set/a/cpu.cfs_quota_us", "1\n");
    put("set/a/cpu.cfs_period_us", "1\n");
    put("cpu/a/cpu.cfs_quota_us", "150000\n");
    put("cpu/a/cpu.cfs_period_us", "100000\n");
    put("cpu/a/b/cpu.cfs_quota_us", "-1\n");
    put("cpu/a/b/cpu.cfs_period_us", "100000\n");
    put("memory/x/memory.limit_in_bytes", "6000\n");
    put("memory/x/y/memory.limit_in_bytes", V1_NO_LIMIT);
    put("memory/pod/memory.limit_in_bytes", V1_NO_LIMIT);
    put("memory/pod/memory.stat", "cache 1\nhierarchical_memory_limit 3000\ntotal_rss 2\n");
    put("unified/u/memory.max", "2000\n");
    expect("4:cpuset:/a\n3:memory:/x/y\n2:cpu,cpuacct:/a/b\n0::/u\n", 2, 6000);
    expect("0::/u\n3:memory:/pod\n2:cpu,cpuacct:/\n", NONE, 3000);
    expect("2:cpu,cpuacct:/a\n0::/u\n", 2, 2000);
}

static void what_cannot_be_read_is_no_limit(void) {
    put("mountinfo", "\nshort\n - \n1 2 - cgroup2\n2 1 0:9 / @/odd rw - cgroup2 none rw\n");
    put("odd/cpu.max", "5 0\n");
    put("odd/memory.max", "");
    expect("\nnonsense\n0::/missing\n", NONE, NONE);
    expect("", NONE, NONE);
    CHECK(cgroup_bytes(in_folder("absent").bytes) == NONE, "a limit from nowhere");
}

int main(void) {
    make_folder();
    RUN(version_2_takes_the_tightest_above);
    RUN(a_container_sees_its_own_group_as_the_top);
    RUN(version_1_has_a_hierarchy_for_each_controller);
    RUN(what_cannot_be_read_is_no_limit);
    remove_folder();
    return check_summary();
}

/* twill version [--verbose] */
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/pool.h"
#include "cli/commands.h"
#include "kernel/kernel.h"
#include "runtime/std_modules.h"

#define VERSION "2.0.0"

#ifdef __clang__
#define TOOLCHAIN __VERSION__
#else
#define TOOLCHAIN "GCC " __VERSION__
#endif

static void print_details(void) {
    printf("  toolchain: %s\n", TOOLCHAIN);
    struct utsname system;
    if (uname(&system) == 0)
        printf("  target: %s %s, %s kernels, %zu threads\n", system.sysname, system.machine,
               kernel_isa(), pool_threads());

    size_t modules = 0;
    while (std_modules[modules].name)
        modules++;
    printf("  library: %zu modules\n", modules);

    char path[PATH_MAX];
    ssize_t length = readlink("/proc/self/exe", path, sizeof path);
    if (length > 0)
        printf("  binary: %.*s\n", (int)length, path);
    if (std_override())
        printf("  TWILL_STD: %s\n", std_override());
}

int command_version(Words words) {
    puts("Twill " VERSION);
    for (size_t i = 0; i < words.count; i++) {
        if (strcmp(words.items[i], "--verbose") == 0) {
            print_details();
            break;
        }
    }
    return STATUS_OK;
}

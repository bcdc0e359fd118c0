/* twill version [--verbose] */
#include "tools/cli/version.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/pool.h"
#include "base/text/text.h"
#include "kernel/kernel.h"
#include "tools/cli/commands.h"
#include "twill.h"
#include "vm/std_modules.h"

#ifdef __clang__
#define TOOLCHAIN __VERSION__
#else
#define TOOLCHAIN "GCC " __VERSION__
#endif

const char *version_text(void) {
    return "Twill " TWILL_VERSION;
}

const char *platform_text(void) {
    struct utsname system;
    return uname(&system) == 0 ? scratch_text("%s %s", system.sysname, system.machine) : "unknown";
}

const char *binary_path(void) {
    char path[PATH_MAX];
    ssize_t length = readlink("/proc/self/exe", path, sizeof path);
    return length > 0 ? scratch_text("%.*s", (int)length, path) : NULL;
}

static void print_details(void) {
    printf("  toolchain: %s\n", TOOLCHAIN);
    printf("  target: %s, %s kernels, %zu threads\n", platform_text(), kernel_isa(),
           pool_threads());

    size_t modules = 0;
    while (std_modules[modules].name)
        modules++;
    printf("  library: %zu modules\n", modules);

    if (binary_path())
        printf("  binary: %s\n", binary_path());
    if (std_override())
        printf("  TWILL_STD: %s\n", std_override());
}

int command_version(Words words) {
    puts(version_text());
    for (size_t i = 0; i < words.count; i++) {
        if (strcmp(words.items[i], "--verbose") == 0) {
            print_details();
            break;
        }
    }
    return STATUS_OK;
}

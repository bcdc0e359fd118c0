/* objdump reads the output of both assemblers as the instructions that were meant. Each case of
 * listing.inc gives a call, and then its instructions on x86-64 and on AArch64. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../harness/check.h"
#include "jit/scalar.h"

typedef struct {
    const char *call, *wanted[2];
} Listing;

static const Listing listings[] = {
#define CASE(call, x86, arm) {#call, {x86, arm}},
#include "listing.inc"
#undef CASE
};

enum { COUNT = COUNT_OF(listings), LONGEST = 512, NO_SUCH_COMMAND = 127 };

static size_t starts[COUNT + 1];
static char readings[COUNT][LONGEST];

static CellAddress indexed(GeneralRegister base, GeneralRegister index, uint8_t shift,
                           int32_t offset) {
    return (CellAddress){.base = base, .index = index, .shift = shift, .offset = offset};
}

/* Gives a label at the start of the case. */
static Label begin_case(Assembler *as, size_t *count) {
    Label start = asm_label(as);
    asm_bind(as, start);
    as->has_far_branches = false;
    starts[(*count)++] = as->code->length;
    return start;
}

static void emit_cases(Assembler *as) {
    size_t count = 0;
    Label start;
#define CASE(call, x86, arm) start = begin_case(as, &count), call;
#include "listing.inc"
#undef CASE
    starts[count] = as->code->length;
    CHECK(assembler_link(as), "a branch did not reach");
}

/* Without comments or runs of blanks, and with the goal of a branch counted from the case's start.
 */
static void add_reading(size_t index, char *text) {
    char *comment = strstr(text, "//"), *goal = strstr(text, "0x");
    bool is_branch = text[0] == 'j' || (text[0] == 'b' && !isalpha((unsigned char)text[1]));
    if (comment)
        *comment = '\0';
    if (is_branch && goal)
        snprintf(goal, strlen(goal) + 1, "+%zu", (size_t)strtoull(goal, NULL, 16) - starts[index]);
    char *reading = readings[index], *rest;
    const char *separator = *reading ? "; " : "";
    for (char *word = strtok_r(text, " \t\n", &rest); word; word = strtok_r(NULL, " \t\n", &rest)) {
        size_t length = strlen(reading);
        snprintf(reading + length, LONGEST - length, "%s%s", separator, word);
        separator = " ";
    }
}

/* False if there is no such objdump. */
static bool disassemble(const char *objdump, const char *path) {
    FILE *pipe = popen(scratch_text("%s -D -z -b binary --no-show-raw-insn %s", objdump, path),
                       "r"); // NOLINT
    memset(readings, 0, sizeof readings);
    char line[LONGEST], *text;
    for (size_t index = 0; fgets(line, sizeof line, pipe);) {
        size_t address = strtoull(line, &text, 16);
        if (strncmp(text, ":\t", 2) != 0)
            continue;
        while (index + 1 < COUNT && address >= starts[index + 1])
            index++;
        add_reading(index, text + 2);
    }
    return WEXITSTATUS(pclose(pipe)) != NO_SUCH_COMMAND;
}

static void compare(const ScalarTarget *target, size_t column, const char *objdump) {
    Assembler *as = assembler_new(target);
    emit_cases(as);
    char path[] = "/tmp/twill-listing-XXXXXX";
    int file = mkstemp(path);
    CHECK(write(file, as->code->bytes, as->code->length) == (ssize_t)as->code->length,
          "cannot write %s", path);
    close(file);
    bool is_installed = disassemble(objdump, path);
    unlink(path);
    if (!is_installed)
        printf("skipped: the objdump for %s is not installed\n", target->name);
    for (size_t i = 0; is_installed && i < COUNT; i++)
        CHECK(strcmp(readings[i], listings[i].wanted[column]) == 0, "%s is read on %s as: %s",
              listings[i].call, target->name, readings[i]);
}

static void test_x86(void) {
    compare(&scalar_x86, 0, "x86_64-linux-gnu-objdump -m i386:x86-64 -M intel");
}

static void test_arm(void) {
    compare(&scalar_arm, 1, "aarch64-linux-gnu-objdump -m aarch64");
}

int main(void) {
    RUN(test_x86);
    RUN(test_arm);
    return check_summary();
}

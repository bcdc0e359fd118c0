#include "runtime/output.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"

void output_start(void) {
    if (isatty(STDOUT_FILENO))
        setvbuf(stdout, NULL, _IONBF, 0);
}

void output_write(Chars chars) {
    if (fwrite(chars.bytes, 1, chars.length, stdout) < chars.length)
        fail("cannot write to standard output: %s", strerror(errno));
}

void output_write_error(Chars chars) {
    output_flush();
    fwrite(chars.bytes, 1, chars.length, stderr);
}

void output_flush(void) {
    if (fflush(stdout) != 0)
        fail("cannot write to standard output: %s", strerror(errno));
}

void output_exit(int status) {
    output_flush();
    exit(status);
}

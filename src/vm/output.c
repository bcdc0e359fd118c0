#include "vm/output.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text/progress.h"

static bool output_is_terminal, error_is_terminal;

void output_start(void) {
    /* Either would end the run without a word. Ignored, they make the write fail. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    output_is_terminal = isatty(STDOUT_FILENO);
    error_is_terminal = isatty(STDERR_FILENO);
    if (output_is_terminal)
        setvbuf(stdout, NULL, _IONBF, 0);
}

static bool write_to(FILE *stream, bool is_terminal, Chars chars) {
    if (is_terminal)
        progress_hide();
    if (fwrite(chars.bytes, 1, chars.length, stream) < chars.length)
        return false;
    if (is_terminal)
        progress_follow(chars);
    return true;
}

void output_write(Chars chars) {
    if (!write_to(stdout, output_is_terminal, chars))
        fail("cannot write to standard output: %s", strerror(errno));
}

void output_write_error(Chars chars) {
    output_flush();
    write_to(stderr, error_is_terminal, chars);
}

void output_flush(void) {
    if (fflush(stdout) != 0)
        fail("cannot write to standard output: %s", strerror(errno));
}

void output_exit(int status) {
    progress_hide();
    output_flush();
    exit(status);
}

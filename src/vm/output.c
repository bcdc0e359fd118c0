#include "vm/output.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "base/text/progress.h"
#include "gpu/gpu.h"

static bool write_to(OutputStream stream, Chars chars) {
    if (stream.is_terminal)
        progress_hide();
    if (fwrite(chars.bytes, 1, chars.length, stream.file) < chars.length)
        return false;
    if (stream.is_terminal)
        progress_follow(chars);
    return true;
}

static _Thread_local OutputFn *diversion;

OutputFn *output_divert(OutputFn *to) {
    OutputFn *before = diversion;
    diversion = to;
    return before;
}

void output_write(Chars chars) {
    if (diversion)
        diversion(chars, false);
    else if (!write_to(runtime()->output, chars))
        fail("cannot write to standard output: %s", strerror(errno));
}

void output_write_error(Chars chars) {
    if (diversion) {
        diversion(chars, true);
        return;
    }
    output_flush();
    write_to(runtime()->error, chars);
}

void output_flush(void) {
    if (fflush(runtime()->output.file) != 0)
        fail("cannot write to standard output: %s", strerror(errno));
}

void output_exit(int status) {
    progress_hide();
    output_flush();
    if (runtime()->host) {
        runtime()->host->exit_status = status;
        fail("the program ended with status %d", status);
    }
    gpu_wait();
    exit(status);
}

/* hooks.c: a runtime's calls of its host. */
#include "api/api.h"

typedef struct {
    const twill_host *host;
    twill_stream stream;
    Chars text;
    bool flag;
} HookCall;

static bool call_host(twill_runtime *twill, ProtectedFn *hook, HookCall call) {
    call.host = &twill->host;
    cross_out(&twill->crossing, hook, &call);
    return call.flag;
}

static void write_outside(void *data) {
    const HookCall *call = data;
    call->host->write(call->host->data, call->stream, call->text.bytes, call->text.length);
}

static ssize_t write_output(void *twill, const char *bytes, size_t length) {
    call_host(twill, write_outside, (HookCall){.stream = TWILL_OUTPUT, .text = {bytes, length}});
    return (ssize_t)length;
}

static ssize_t write_errors(void *twill, const char *bytes, size_t length) {
    call_host(twill, write_outside, (HookCall){.stream = TWILL_ERRORS, .text = {bytes, length}});
    return (ssize_t)length;
}

static void show_chart_outside(void *data) {
    const HookCall *call = data;
    call->host->show_chart(call->host->data, call->text.bytes, call->text.length);
}

static void show_chart(const char *svg, size_t length) {
    call_host(api_current(), show_chart_outside, (HookCall){.text = {svg, length}});
}

static void show_progress_outside(void *data) {
    const HookCall *call = data;
    call->host->show_progress(call->host->data, call->text.bytes, call->flag);
}

static void show_progress(const char *line, bool is_last) {
    call_host(api_current(), show_progress_outside,
              (HookCall){.text = chars_of(line), .flag = is_last});
}

static void confirm_interrupt_outside(void *data) {
    HookCall *call = data;
    call->flag = call->host->confirm_interrupt(call->host->data);
}

static bool confirm_interrupt(void) {
    return call_host(api_current(), confirm_interrupt_outside, (HookCall){0});
}

/* It has no buffer, so nothing is left for another thread's fflush(NULL) to write. */
static FILE *stream_to_host(twill_runtime *twill, cookie_write_function_t *write) {
    FILE *stream = fopencookie(twill, "w", (cookie_io_functions_t){.write = write});
    if (stream)
        setvbuf(stream, NULL, _IONBF, 0);
    return stream;
}

bool hooks_open(twill_runtime *twill, FILE **output, FILE **error) {
    const twill_host *host = &twill->host;
    twill->hooks = (Host){.show_chart = host->show_chart ? show_chart : NULL,
                          .show_progress = host->show_progress ? show_progress : NULL,
                          .confirm_interrupt = host->confirm_interrupt ? confirm_interrupt : NULL,
                          .takes_output = host->write != NULL,
                          .exit_status = -1};
    *output = host->write ? stream_to_host(twill, write_output) : stdout;
    *error = host->write ? stream_to_host(twill, write_errors) : stderr;
    return *output && *error;
}

void hooks_close(const twill_runtime *twill, FILE *output, FILE *error) {
    if (twill->host.write && output)
        fclose(output);
    if (twill->host.write && error)
        fclose(error);
}

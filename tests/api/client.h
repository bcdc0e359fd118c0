/* client.h: what the tests of twill.h share. */
#ifndef TWILL_TESTS_CLIENT_H
#define TWILL_TESTS_CLIENT_H

#include <stdio.h>
#include <string.h>

#include "../harness/check.h"
#include "twill.h"

static inline twill_value *run(twill_runtime *twill, const char *source) {
    return twill_run(twill, NULL, source, strlen(source));
}

static inline twill_value *call(twill_runtime *twill, const char *function, twill_value *argument) {
    return twill_call(twill, run(twill, function), &argument, 1, NULL, 0);
}

static inline bool is_text(const twill_value *string, const char *expected) {
    return twill_to_bytes(string) && twill_length(string) == strlen(expected) &&
           memcmp(twill_to_bytes(string), expected, strlen(expected)) == 0;
}

static inline void check_shown(twill_runtime *twill, const twill_value *value,
                               const char *expected) {
    const twill_value *text = twill_show(twill, value);
    CHECK(is_text(text, expected), "wanted %s, but got %.*s; the last error is %s", expected,
          (int)twill_length(text), text ? twill_to_bytes(text) : "", twill_error(twill));
}

static inline void check_refused(const twill_runtime *twill, bool has_succeeded, const char *part) {
    CHECK(!has_succeeded && strstr(twill_error(twill), part),
          "wanted a failure with %s, but got %s", part,
          has_succeeded ? "none" : twill_error(twill));
}

typedef struct {
    char text[1 << 12];
    size_t length;
} Transcript;

static inline void transcribe(void *data, twill_stream stream, const char *bytes, size_t length) {
    Transcript *all = data;
    snprintf(all->text + all->length, sizeof all->text - all->length, "%s%.*s",
             stream == TWILL_ERRORS ? "!" : "", (int)length, bytes);
    all->length = strlen(all->text);
}

#endif

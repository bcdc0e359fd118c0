#include "base/text/diagnostic.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/runtime.h"
#include "base/text/progress.h"
#include "base/text/window.h"

/* Of a long line, this many bytes are shown on either side of the span's start. */
enum { EXCERPT_REACH = 120 };

typedef struct {
    const char *place, *severity, *margin, *plain;
} Palette;

static FILE *error_file(void) {
    return runtime()->error.file;
}

bool wants_color(int descriptor) {
    const char *no_color = getenv("NO_COLOR");
    return !(no_color && *no_color) && takes_escapes(descriptor);
}

static Palette palette(bool is_error) {
    if (!wants_color(fileno(error_file())))
        return (Palette){.place = "", .severity = "", .margin = "", .plain = ""};
    return (Palette){.place = "\033[1m",
                     .severity = is_error ? "\033[1;31m" : "\033[1;33m",
                     .margin = "\033[34m",
                     .plain = "\033[0m"};
}

/* The part of a line that is shown, with the place that the diagnostic is about. */
typedef struct {
    const char *begin, *at, *end;
    bool is_cut_before, is_cut_after;
} Excerpt;

static bool ends_line(Chars text, const char *at) {
    if (at < chars_end(text) && *at == '\r')
        at++;
    return at == chars_end(text) || *at == '\n';
}

static Excerpt excerpt_around(Chars text, const char *at) {
    const char *begin = at, *end = at;
    while (begin > text.bytes && begin[-1] != '\n' && at - begin < EXCERPT_REACH)
        begin--;
    while (!ends_line(text, end) && end - at < EXCERPT_REACH)
        end++;
    bool is_cut_before = begin > text.bytes && begin[-1] != '\n';
    bool is_cut_after = !ends_line(text, end);
    while (begin < at && is_continuation_byte(*begin))
        begin++;
    while (end > at && is_continuation_byte(*end))
        end--;
    return (Excerpt){.begin = begin,
                     .at = at,
                     .end = end,
                     .is_cut_before = is_cut_before,
                     .is_cut_after = is_cut_after};
}

/* A control character in the source must not reach the terminal. */
static void write_words(char *out, Excerpt excerpt) {
    for (const char *at = excerpt.begin; at < excerpt.end; at++)
        *out++ = iscntrl((unsigned char)*at) && *at != '\t' ? (char)' ' : *at;
    *out = '\0';
}

/* Tabs are repeated, so that the carets line up however wide a tab is. */
static void write_indent(char *out, Excerpt excerpt) {
    for (const char *at = excerpt.begin; at < excerpt.at; at++)
        if (!is_continuation_byte(*at))
            *out++ = *at == '\t' ? '\t' : ' ';
    *out = '\0';
}

static void write_carets(char *out, Excerpt excerpt, size_t length) {
    *out++ = '^';
    for (size_t i = 1; i < min_size(length, (size_t)(excerpt.end - excerpt.at)); i++)
        if (!is_continuation_byte(excerpt.at[i]))
            *out++ = '^';
    *out = '\0';
}

static void print_source(const Span *span, size_t line, Palette colors) {
    Chars text = span->source->text;
    Excerpt excerpt = excerpt_around(text, text.bytes + span->range.begin);
    char words[2 * EXCERPT_REACH + 1], indent[EXCERPT_REACH + 1], carets[EXCERPT_REACH + 1];
    write_words(words, excerpt);
    write_indent(indent, excerpt);
    write_carets(carets, excerpt, span->range.end - span->range.begin);

    fprintf(error_file(), "  %s%zu |%s %s%s%s\n", colors.margin, line, colors.plain,
            excerpt.is_cut_before ? "..." : "", words, excerpt.is_cut_after ? "..." : "");
    int width = snprintf(NULL, 0, "%zu", line);
    fprintf(error_file(), "  %s%*s |%s %s%s%s%s%s\n", colors.margin, width, "", colors.plain,
            excerpt.is_cut_before ? "   " : "", indent, colors.severity, carets, colors.plain);
}

static void diagnose(bool is_error, const Span *span, const char *subject, const char *message) {
    const char *separator = subject ? ": " : "";
    subject = subject ? subject : "";
    progress_hide();
    fflush(runtime()->output.file);
    if (!span) {
        fprintf(error_file(), "twill: %s%s%s\n", subject, separator, message);
        return;
    }
    Palette colors = palette(is_error);
    Position position = span_position(span);
    fprintf(error_file(), "%s%s:%zu:%zu: %s%s:%s %s%s%s\n", colors.place, span->source->name,
            position.line, position.column, colors.severity, is_error ? "error" : "warning",
            colors.plain, subject, separator, message);
    print_source(span, position.line, colors);
}

void diagnose_error(const Span *span, const char *subject, const char *message) {
    diagnose(true, span, subject, message);
}

void diagnose_warning(const Span *span, const char *message) {
    diagnose(false, span, NULL, message);
}

void diagnose_failure(UNUSED void *data, const char *message) {
    diagnose_error(context.at, NULL, message);
    context.at = NULL;
}

void diagnose_note(const Span *span, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("  ", error_file());
    vfprintf(error_file(), format, arguments);
    va_end(arguments);
    if (span) {
        Position position = span_position(span);
        fprintf(error_file(), " %s:%zu:%zu", span->source->name, position.line, position.column);
    }
    fputc('\n', error_file());
}

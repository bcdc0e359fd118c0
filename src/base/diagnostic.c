#include "base/diagnostic.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/progress.h"

/* Of a long line, this many bytes are shown on either side of the span's start. */
enum { EXCERPT_REACH = 120 };

typedef struct {
    const char *place, *fault, *margin, *plain;
} Palette;

bool wants_color(int descriptor) {
    const char *no_color = getenv("NO_COLOR");
    return !(no_color && *no_color) && isatty(descriptor);
}

static Palette palette(bool is_error) {
    if (!wants_color(STDERR_FILENO))
        return (Palette){"", "", "", ""};
    return (Palette){"\033[1m", is_error ? "\033[1;31m" : "\033[1;33m", "\033[34m", "\033[0m"};
}

static Chars excerpt_around(Chars line, const char *at) {
    const char *begin = at - min_size((size_t)(at - line.bytes), EXCERPT_REACH);
    const char *end = at + min_size((size_t)(chars_end(line) - at), EXCERPT_REACH);
    while (begin < at && is_continuation_byte(*begin))
        begin++;
    while (end > at && is_continuation_byte(*end))
        end--;
    return chars_between(begin, end);
}

/* A control character in the source must not reach the terminal. */
static void print_excerpt(Chars excerpt) {
    for (size_t i = 0; i < excerpt.length; i++) {
        unsigned char byte = (unsigned char)excerpt.bytes[i];
        fputc((byte < ' ' && byte != '\t') || byte == 0x7F ? ' ' : byte, stderr);
    }
}

/* Tabs are repeated, so that the carets line up however wide a tab is. */
static void print_indent(Chars before) {
    for (size_t i = 0; i < before.length; i++)
        if (!is_continuation_byte(before.bytes[i]))
            fputc(before.bytes[i] == '\t' ? '\t' : ' ', stderr);
}

static void print_carets(Chars marked) {
    fputc('^', stderr);
    for (size_t i = 1; i < marked.length; i++)
        if (!is_continuation_byte(marked.bytes[i]))
            fputc('^', stderr);
}

static void print_source(const Span *span, Position position, Palette colors) {
    const char *at = span->source->text.bytes + span->range.begin;
    Chars excerpt = excerpt_around(position.line_text, at);
    bool cut_before = excerpt.bytes > position.line_text.bytes;
    bool cut_after = chars_end(excerpt) < chars_end(position.line_text);
    int width = snprintf(NULL, 0, "%zu", position.line);

    fprintf(stderr, "  %s%zu |%s %s", colors.margin, position.line, colors.plain,
            cut_before ? "..." : "");
    print_excerpt(excerpt);
    fprintf(stderr, "%s\n  %s%*s |%s %s", cut_after ? "..." : "", colors.margin, width, "",
            colors.plain, cut_before ? "   " : "");
    print_indent(chars_between(excerpt.bytes, at));
    fputs(colors.fault, stderr);
    size_t length = span->range.end - span->range.begin;
    print_carets((Chars){at, min_size(length, (size_t)(chars_end(excerpt) - at))});
    fprintf(stderr, "%s\n", colors.plain);
}

static void diagnose(bool is_error, const Span *span, const char *subject, const char *message) {
    const char *separator = subject ? ": " : "";
    subject = subject ? subject : "";
    progress_hide();
    fflush(stdout);
    if (!span) {
        fprintf(stderr, "twill: %s%s%s\n", subject, separator, message);
        return;
    }
    Palette colors = palette(is_error);
    Position position = span_position(span);
    fprintf(stderr, "%s%s:%zu:%zu: %s%s:%s %s%s%s\n", colors.place, span->source->name,
            position.line, position.column, colors.fault, is_error ? "error" : "warning",
            colors.plain, subject, separator, message);
    print_source(span, position, colors);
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
    fputs("  ", stderr);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    if (span) {
        Position position = span_position(span);
        fprintf(stderr, " %s:%zu:%zu", span->source->name, position.line, position.column);
    }
    fputc('\n', stderr);
}

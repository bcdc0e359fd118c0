#include "base/source.h"

Position span_position(const Span *span) {
    Chars text = span->source->text;
    const char *at = text.bytes + span->range.begin;
    const char *line_start = text.bytes;
    Position position = {.line = 1, .column = 1};
    for (const char *byte = text.bytes; byte < at; byte++) {
        if (*byte == '\n') {
            position.line++;
            position.column = 1;
            line_start = byte + 1;
        } else if (!is_continuation_byte(*byte)) {
            position.column++;
        }
    }

    const char *line_end = memchr(at, '\n', (size_t)(chars_end(text) - at));
    if (!line_end)
        line_end = chars_end(text);
    if (line_end > at && line_end[-1] == '\r')
        line_end--;
    position.line_text = chars_between(line_start, line_end);
    return position;
}

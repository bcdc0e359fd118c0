#include "tools/lsp/lines.h"

enum { STRETCH = 128, FOUR_BYTE_LEAD = 0xF0 };

static uint32_t units_of(char byte) {
    return is_continuation_byte(byte) ? 0 : (unsigned char)byte >= FOUR_BYTE_LEAD ? 2 : 1;
}

static bool ends_line(Chars text, size_t i) {
    return text.bytes[i] == '\n' || (text.bytes[i] == '\r' && text.bytes[i + 1] != '\n');
}

Lines lines_of(Chars text, bool after_mark, Arena *arena) {
    Lines lines = {.text = text, .after_mark = after_mark, .count = 1};
    for (size_t i = 0; i < text.length; i++)
        lines.count += ends_line(text, i);
    lines.starts = arena_alloc(arena, lines.count * sizeof(uint32_t));
    lines.units = arena_alloc(arena, (text.length / STRETCH + 1) * sizeof(uint32_t));

    for (uint32_t i = 0, line = 0, units = 0; i < text.length; i++) {
        units += units_of(text.bytes[i]);
        if (ends_line(text, i))
            lines.starts[++line] = i + 1;
        if ((i + 1) % STRETCH == 0)
            lines.units[(i + 1) / STRETCH] = units;
    }
    return lines;
}

uint32_t lines_offset(const Lines *lines, Json position) {
    size_t line = json_count(json_member(position, "line"));
    size_t character = json_count(json_member(position, "character"));
    if (line >= lines->count)
        return (uint32_t)lines->text.length;
    uint32_t offset = lines->starts[line];
    for (size_t units = line == 0 && lines->after_mark; offset < lines->text.length; offset++) {
        char byte = lines->text.bytes[offset];
        units += units_of(byte);
        if (units > character || byte == '\n' || byte == '\r')
            break;
    }
    return offset;
}

static uint32_t units_before(const Lines *lines, uint32_t offset) {
    uint32_t units = lines->units[offset / STRETCH];
    for (uint32_t i = offset - offset % STRETCH; i < offset; i++)
        units += units_of(lines->text.bytes[i]);
    return units;
}

static size_t line_at(const Lines *lines, uint32_t offset) {
    size_t line = 0;
    for (size_t beyond = lines->count; beyond - line > 1;) {
        size_t middle = line + (beyond - line) / 2;
        *(lines->starts[middle] <= offset ? &line : &beyond) = middle;
    }
    return line;
}

void write_position(Text *out, const Lines *lines, uint32_t offset) {
    size_t line = line_at(lines, offset);
    uint32_t character = units_before(lines, offset) - units_before(lines, lines->starts[line]);
    text_printf(out, "{\"line\":%zu,\"character\":%u}", line,
                character + (line == 0 && lines->after_mark));
}

void write_range(Text *out, const Lines *lines, ByteRange range) {
    text_append_string(out, "{\"start\":");
    write_position(out, lines, range.begin);
    text_append_string(out, ",\"end\":");
    write_position(out, lines, range.end);
    text_append_byte(out, '}');
}

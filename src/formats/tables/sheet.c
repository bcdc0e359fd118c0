#include "formats/tables/sheet.h"

#include "base/error.h"
#include "base/text/unicode.h"
#include "formats/input.h"

static void require_text(Chars path, const char *start) {
    static const struct {
        const char *magic, *kind;
    } others[] = {
        {.magic = "\xFF\xFE", .kind = "UTF-16 text"},
        {.magic = "\xFE\xFF", .kind = "UTF-16 text"},
        {.magic = "PK\3\4", .kind = "a workbook or another zip archive"},
        {.magic = "\xD0\xCF\x11\xE0", .kind = "an Excel workbook"},
        {.magic = "\x1F\x8B", .kind = "compressed with gzip"},
    };
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (strncmp(start, others[i].magic, strlen(others[i].magic)) == 0)
            fail("%.*s, line 1, column 1: the file is %s; save the table as CSV in UTF-8",
                 (int)path.length, path.bytes, others[i].kind);
}

Text *sheet_head(Chars path) {
    Text *head = text_new();
    File *file = file_open_to_read(path);
    const char *end = file && file_read(file, head, TABLE_HEAD_BYTES)
                          ? memrchr(head->bytes, '\n', head->length)
                          : NULL;
    if (!end)
        fail("cannot read the first lines of %s", quoted(path));
    text_truncate(head, (size_t)(end + 1 - head->bytes));
    return head;
}

static Chars with_ending(Chars path, bool is_head_only, Chars ending) {
    if (is_head_only) {
        Text *head = sheet_head(path);
        text_append_chars(head, ending);
        return text_chars(head);
    }
    Input input = input_open(path);
    Object *keeper;
    return input_contents(&input, ending, &keeper);
}

Sheet sheet_open(Chars path, bool is_head_only) {
    static const char ending[1 + SHEET_PADDING] = "\n";
    Chars contents =
        with_ending(path, is_head_only, (Chars){.bytes = ending, .length = sizeof ending});
    require_text(path, contents.bytes);
    contents.length -= SHEET_PADDING;
    return (Sheet){.path = path, .text = utf8_skip_mark(contents)};
}

const char *sheet_foreign_byte(const Sheet *sheet) {
    size_t length = strnlen(sheet->text.bytes, utf8_valid_length(sheet->text));
    return length < sheet->text.length ? sheet->text.bytes + length : NULL;
}

const char *sheet_encoding_remedy(const char *foreign_byte) {
    return *foreign_byte ? "the file may be Latin-1 or Windows-1252: save it as UTF-8"
                         : "the file holds NUL bytes, as UTF-16 does: save it as UTF-8";
}

size_t sheet_line_number(const Sheet *sheet, const char *place) {
    size_t number = 1;
    for (const char *at = sheet->text.bytes; at < place; at++)
        number += *at == '\n' || (*at == '\r' && at[1] != '\n');
    return number;
}

const char *sheet_next_line(const char *place) {
    while (*place != '\n' && (*place != '\r' || place[1] == '\n'))
        place++;
    return place + 1;
}

Chars sheet_line(const char *start) {
    return unicode_trim(chars_between(start, sheet_next_line(start)));
}

void sheet_fail(const Sheet *sheet, CellPlace place, const char *problem, const char *remedy) {
    fail("%.*s, line %zu, column %zu%s: %s; %s", (int)sheet->path.length, sheet->path.bytes,
         sheet_line_number(sheet, place.at), place.column + 1,
         place.name.length ? scratch_text(" (%s)", quoted(place.name)) : "", problem, remedy);
}

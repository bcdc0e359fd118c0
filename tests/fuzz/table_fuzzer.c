/* The readers of tables. The last two bytes of the input pick the reader and its options. */
#include "formats/tables/csv.h"
#include "formats/tables/table.h"
#include "harness.h"
#include "vm/print.h"

static TableOptions options_from(unsigned bits) {
    static const char *const separators[] = {"", ";", " ", "é"};
    static const char decimals[] = {'\0', '\0', '.', ','};
    static const Answer answers[] = {ANSWER_NONE, ANSWER_NONE, ANSWER_YES, ANSWER_NO};
    static const Chars first = {"column_1", 8}, no_format = {"", 0};
    size_t skip = bits >> 4 & 3;
    return (TableOptions){.separator = chars_of(separators[bits & 3]),
                          .decimal = decimals[bits >> 2 & 3],
                          .has_skip = skip > 0,
                          .skip = skip > 0 ? skip - 1 : 0,
                          .header = answers[bits >> 6 & 3],
                          .keep_blank = answers[bits >> 8 & 3],
                          .date_columns = &first,
                          .date_formats = &no_format,
                          .date_column_count = bits >> 13 & 1,
                          .footer = bits >> 10 & 1,
                          .has_comment = bits >> 11 & 1,
                          .comment = chars_of(bits >> 12 & 1 ? "#" : "")};
}

void fuzz(Chars input) {
    if (input.length < 2)
        return;
    input.length -= 2;
    unsigned choice =
        (uint8_t)input.bytes[input.length] << 8 | (uint8_t)input.bytes[input.length + 1];
    Chars path = file_holding(input);
    TableOptions options = options_from(choice / 4);
    if (choice % 4 == 0)
        read_matrix(path, options);
    else if (choice % 4 == 1)
        read_frame(path, options);
    else
        value_text(read_table(path, options));
}

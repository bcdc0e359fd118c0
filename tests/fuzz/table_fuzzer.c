/* The readers of tables. The last byte of the input picks the reader and its options. */
#include "formats/tables/csv.h"
#include "formats/tables/table.h"
#include "harness.h"
#include "vm/print.h"

static TableOptions options_from(unsigned bits) {
    static const char *const separators[] = {"", ";", " ", "é"};
    static const char decimals[] = {'\0', '\0', '.', ','};
    size_t skip = bits >> 4 & 3;
    return (TableOptions){chars_of(separators[bits & 3]), decimals[bits >> 2 & 3], skip > 0,
                          skip > 0 ? skip - 1 : 0};
}

void fuzz(Chars input) {
    if (input.length == 0)
        return;
    unsigned choice = (unsigned char)input.bytes[--input.length];
    Chars path = file_holding(input);
    if (choice % 4 == 0)
        read_matrix(path);
    else if (choice % 4 == 1)
        read_frame(path);
    else
        value_text(read_table(path, options_from(choice / 4)));
}

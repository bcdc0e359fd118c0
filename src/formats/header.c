#include "formats/header.h"

#include "base/error.h"
#include "base/text/number_text.h"
#include "base/text/unicode.h"

enum { SHOWN_BYTES = 24 };

Header header_read(Input *input, size_t length) {
    input_require(input, length, 1);
    Text *text = text_new();
    input_read(input, text_reserve(text, length), length);
    text_advance(text, length);
    return (Header){.input = input, .text = text_chars(text), .at = text->bytes};
}

void header_fail(const Header *header, const char *problem) {
    if (!header->input)
        fail("%s", problem);
    Input there = *header->input;
    there.position -= header_rest(header).length;
    input_fail(&there, problem);
}

static const char *end_in_words(const Header *header) {
    return scratch_text("the end of %s", header->whole ? header->whole : "the header");
}

void header_fail_expected(const Header *header, const char *expected) {
    Chars found = {.bytes = header->at,
                   .length = min_size(header_rest(header).length, SHOWN_BYTES)};
    header_fail(header, scratch_text("expected %s, found %s", expected,
                                     found.length ? quoted(found) : end_in_words(header)));
}

char header_peek(Header *header) {
    header->at += strspn(header->at, " \t\r\n");
    return *header->at;
}

void header_end(Header *header) {
    header_peek(header);
    if (header_rest(header).length > 0)
        header_fail_expected(header, end_in_words(header));
}

bool header_accept(Header *header, const char *word) {
    header_peek(header);
    bool found = strncmp(header->at, word, strlen(word)) == 0;
    if (found)
        header->at += strlen(word);
    return found;
}

void header_expect(Header *header, const char *word) {
    if (!header_accept(header, word))
        header_fail_expected(header, quoted(chars_of(word)));
}

int64_t header_count(Header *header) {
    header_peek(header);
    Chars digits = {.bytes = header->at, .length = strspn(header->at, "0123456789")};
    int64_t count;
    if (!parse_integer(digits, &count))
        header_fail_expected(header, "a whole number from 0 to 2^63 - 1");
    header->at += digits.length;
    return count;
}

Shape header_shape(Header *header, const char *open, const char *close) {
    Dim dims[MAX_RANK];
    size_t rank = 0;
    header_expect(header, open);
    while (!header_accept(header, close)) {
        if (rank == MAX_RANK)
            header_fail(header, scratch_text("a tensor can have at most %d axes", MAX_RANK));
        dims[rank++] = header_count(header);
        header->at += *header->at == 'L'; /* as Python 2 wrote a long */
        if (header_peek(header) != close[0])
            header_expect(header, ",");
    }
    return (Shape){.dim = memcpy(shape_room(rank), dims, rank * sizeof(Dim)), .rank = (int)rank};
}

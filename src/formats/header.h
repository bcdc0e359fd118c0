/* header.h: scans the text at the head of an npy or safetensors file, or an editor's message.
 *
 * The first is a Python literal and the others are JSON (json.h). They share punctuation,
 * whole numbers and white space, which may stand before anything that is read here. The text
 * is not trusted, and every failure names the file and the byte. */
#ifndef TWILL_FORMATS_HEADER_H
#define TWILL_FORMATS_HEADER_H

#include "formats/input.h"
#include "tensor/shape.h"

typedef struct {
    Input *input; /* NULL for JSON that an editor sent, whose strings need not be well-formed */
    Chars text;   /* ends in a NUL that is no part of it */
    const char *at;
    const char *whole; /* what messages call the text, or NULL for "the header" */
} Header;

/* Takes the next `length` bytes of the input, which is not read again until header_end(). */
Header header_read(Input *input, size_t length);

/* What has not been scanned. */
static inline Chars header_rest(const Header *header) {
    return chars_between(header->at, chars_end(header->text));
}

/* Fails unless all of the text has been scanned. */
void header_end(Header *header);

_Noreturn void header_fail(const Header *header, const char *problem);
_Noreturn void header_fail_expected(const Header *header, const char *expected);

/* The next byte that is not white space, which is not taken. */
char header_peek(Header *header);

bool header_accept(Header *header, const char *word);
void header_expect(Header *header, const char *word);

/* A whole number from 0 to INT64_MAX. */
int64_t header_count(Header *header);

/* Sizes between two brackets, such as "(" and ")", with commas between them and perhaps after. */
Shape header_shape(Header *header, const char *open, const char *close);

#endif

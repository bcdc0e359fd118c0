/* str.h: the immutable Str. It holds any bytes, and does not end in a NUL. */
#ifndef TWILL_VALUE_STR_H
#define TWILL_VALUE_STR_H

#include "base/text/text.h"
#include "value/value.h"

struct Str {
    Object object;
    const char *bytes;
    size_t length;
    struct StrBuffer *buffer; /* what holds the bytes, or NULL if they follow this header */
    uint32_t hash;            /* 0 until str_hash() is asked */
};

Str *str_new(Chars chars);
Str *str_from_c(const char *text);

/* The bytes belong to the lender, which the Str keeps alive if it has not copied them. */
Str *str_borrowed(Chars chars, Object *lender);

/* A Str whose bytes the caller writes through *bytes before anything reads it. */
Str *str_blank(size_t length, char **bytes);

/* Takes time for b alone when a is the latest result of such a chain, so that growing
 * a string piece by piece is linear. */
Str *str_concat(Str *a, Str *b);

/* Bytes [begin, end). A large part or a long tail shares them, so scanning by `s[i:]` is linear. */
Str *str_slice(Str *str, size_t begin, size_t end);

static inline Chars str_chars(const Str *str) {
    return (Chars){str->bytes, str->length};
}

uint32_t hash_chars(Chars chars); /* never 0 */

static inline uint32_t str_hash(Str *str) {
    if (!str->hash)
        str->hash = hash_chars(str_chars(str));
    return str->hash;
}

static inline bool str_equal(const Str *a, const Str *b) {
    if (a == b)
        return true;
    if (a->hash && b->hash && a->hash != b->hash)
        return false;
    if (a->length != b->length || (a->length && a->bytes[0] != b->bytes[0]))
        return false;
    return memcmp(a->bytes, b->bytes, a->length) == 0;
}

/* A copy in scratch memory with a final NUL. It ends early if the Str holds a NUL. */
const char *str_c(const Str *str);

static inline Value str_value(Str *str) {
    return object_value(KIND_STR, str);
}

/* A Bytes is a Text. */
static inline Value bytes_value(Text *bytes) {
    return object_value(KIND_BYTES, bytes);
}

static inline bool value_is_text(Value value) {
    return value.kind == KIND_STR || value.kind == KIND_BYTES;
}

/* The contents of a Str or a Bytes, borrowed. */
static inline Chars value_chars(Value text) {
    return text.kind == KIND_STR ? str_chars(text.str) : text_chars(text.bytes);
}

#endif

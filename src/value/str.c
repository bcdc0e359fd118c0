#include "value/str.h"

#include "base/runtime.h"

/* A Str shorter than this is cheap to copy. Every other keeps its bytes in a buffer. */
enum { SHORTEST_BUFFERED = 200 };

/* No Str sees the bytes past `used`, so one that ends there can be extended in place. */
typedef struct StrBuffer {
    Object object;
    size_t used, capacity;
    Object *lender; /* the owner of bytes that lie elsewhere, or NULL */
    char bytes[];
} StrBuffer;

static void destroy_buffer(Object *object) {
    release_if_any(((StrBuffer *)object)->lender);
    memory_free(object, sizeof(StrBuffer) + ((StrBuffer *)object)->capacity);
}

static void destroy_str(Object *object) {
    Str *str = (Str *)object;
    release_if_any(str->buffer);
    memory_free(str, sizeof *str + (str->buffer ? 0 : str->length));
}

static const Class buffer_class = {.destroy = destroy_buffer};
static const Class str_class = {.destroy = destroy_str};

static StrBuffer *buffer_new(size_t used, size_t capacity) {
    StrBuffer *buffer = object_new(&buffer_class, sizeof *buffer + capacity);
    buffer->used = used;
    buffer->capacity = capacity;
    buffer->lender = NULL;
    return temporary(buffer);
}

/* Its `length` bytes follow its header. */
static Str *short_str(size_t length) {
    Str *str = object_new(&str_class, sizeof *str + length);
    str->bytes = (char *)(str + 1);
    str->length = length;
    str->buffer = NULL;
    str->hash = 0;
    return temporary(str);
}

static Str *str_in_buffer(StrBuffer *buffer, Chars part) {
    Str *str = short_str(0);
    str->buffer = retain(buffer);
    str->bytes = part.bytes;
    str->length = part.length;
    return str;
}

Str *str_blank(size_t length, char **bytes) {
    if (length < SHORTEST_BUFFERED) {
        Str *str = short_str(length);
        *bytes = (char *)(str + 1);
        return str;
    }
    StrBuffer *buffer = buffer_new(length, length);
    *bytes = buffer->bytes;
    return str_in_buffer(buffer, (Chars){buffer->bytes, length});
}

/* Scanning a text makes the same few again and again, so the runtime keeps one of each. Its own
 * reference is never released. The 256 bytes follow the 256 Strs. */
static Str *one_byte_str(char byte) {
    enum { COUNT = UINT8_MAX + 1 };
    if (UNLIKELY(!runtime()->byte_strs))
        runtime()->byte_strs = memory_alloc_lasting(COUNT * (sizeof(Str) + 1));
    Str *strs = runtime()->byte_strs, *str = &strs[(uint8_t)byte];
    if (UNLIKELY(!str->bytes)) {
        char *place = (char *)(strs + COUNT) + (uint8_t)byte;
        *place = byte;
        *str = (Str){.object.references = 1, .bytes = place, .length = 1};
        str_hash(str);
    }
    return temporary(retain(str));
}

Str *str_new(Chars chars) {
    if (chars.length == 1)
        return one_byte_str(chars.bytes[0]);
    char *bytes;
    Str *str = str_blank(chars.length, &bytes);
    if (chars.length)
        memcpy(bytes, chars.bytes, chars.length);
    return str;
}

Str *str_borrowed(Chars chars, Object *lender) {
    if (chars.length < SHORTEST_BUFFERED)
        return str_new(chars);
    StrBuffer *buffer = buffer_new(0, 0);
    buffer->lender = retain(lender);
    return str_in_buffer(buffer, chars);
}

Str *str_from_c(const char *text) {
    return str_new(chars_of(text));
}

/* A buffer whose used part ends with the Str, and which has room for `extra` bytes more. */
static StrBuffer *buffer_to_extend(const Str *str, size_t extra) {
    StrBuffer *buffer = str->buffer;
    if (buffer && !buffer->lender) {
        size_t end = (size_t)(str->bytes - buffer->bytes) + str->length;
        if (is_unshared(buffer))
            buffer->used = end;
        if (buffer->used == end && extra <= buffer->capacity - end)
            return buffer;
    }
    buffer = buffer_new(str->length, str->length + extra + str->length / 2);
    memcpy(buffer->bytes, str->bytes, str->length);
    return buffer;
}

Str *str_concat(Str *a, Str *b) {
    size_t length = a->length + b->length;
    if (length < SHORTEST_BUFFERED) {
        char *bytes;
        Str *joined = str_blank(length, &bytes);
        memcpy(bytes, a->bytes, a->length);
        memcpy(bytes + a->length, b->bytes, b->length);
        return joined;
    }
    StrBuffer *buffer = buffer_to_extend(a, b->length);
    memcpy(buffer->bytes + buffer->used, b->bytes, b->length);
    buffer->used += b->length;
    return str_in_buffer(buffer, (Chars){buffer->bytes + buffer->used - length, length});
}

Str *str_slice(Str *str, size_t begin, size_t end) {
    Chars part = {str->bytes + begin, end - begin};
    if (part.length < SHORTEST_BUFFERED)
        return str_new(part);
    /* A small part would keep a large buffer alive, but a scanner takes the rest at every step. */
    bool shares = end == str->length || part.length >= str->buffer->capacity / 2;
    return shares ? str_in_buffer(str->buffer, part) : str_new(part);
}

uint32_t hash_chars(Chars chars) {
    uint64_t hash = chars.length;
    for (size_t i = 0; i < chars.length; i++)
        hash = (hash + (unsigned char)chars.bytes[i]) * 0x9E3779B97F4A7C15U;
    return (uint32_t)(hash >> 32) | 1U << 31;
}

const char *str_c(const Str *str) {
    char *copy = scratch(str->length + 1, 1);
    copy[str->length] = '\0';
    return memcpy(copy, str->bytes, str->length);
}

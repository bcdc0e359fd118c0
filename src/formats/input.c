/* input.c: buffered reading. A regular file is read a buffer at a time, or straight into the
 * destination of a large read. Anything else is read whole when it is opened. */
#include "formats/input.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/os/mapping.h"
#include "base/os/path.h"

enum { BUFFER_SIZE = 64 << 10 };

static _Noreturn void fail_to_read(const Input *input) {
    const char *reason = strerror(errno);
    fail("cannot read %s: %s", quoted_path(input->path), reason);
}

void input_fail(const Input *input, const char *problem) {
    fail("cannot read %s, at byte %zu: %s", quoted_path(input->path), input->position, problem);
}

void input_require(const Input *input, size_t count, size_t item_size) {
    size_t length;
    if (__builtin_mul_overflow(count, item_size, &length) || length > input->size - input->position)
        input_fail(input, scratch_text("the file ends early, after %zu bytes", input->size));
}

static _Noreturn void fail_for_shrinking(const Input *input) {
    input_fail(input, "the file shrank while it was being read");
}

static void read_from_file(const Input *input, void *out, size_t length) {
    ptrdiff_t count = file_read_bytes(input->file, out, length);
    if (count < 0)
        fail_to_read(input);
    if ((size_t)count < length)
        fail_for_shrinking(input);
}

static void refill_buffer(Input *input) {
    text_truncate(input->buffer, min_size(BUFFER_SIZE, input->size - input->position));
    read_from_file(input, input->buffer->bytes, input->buffer->length);
    input->buffer_used = 0;
}

Input input_open(Chars path) {
    Input input = {.path = path, .buffer = text_new()};
    struct stat status;
    input.file = file_open(path, O_RDONLY);
    if (!input.file || fstat(input.file->descriptor, &status) != 0)
        fail_to_read(&input);
    input.is_plain = S_ISREG(status.st_mode);
    if (input.is_plain) {
        input.size = (size_t)status.st_size;
        text_reserve(input.buffer, BUFFER_SIZE);
        refill_buffer(&input);
    } else {
        if (!file_read(input.file, input.buffer, SIZE_MAX))
            fail_to_read(&input);
        input.size = input.buffer->length;
    }
    return input;
}

Chars input_peek(const Input *input, size_t limit) {
    assert(input->position == 0);
    return (Chars){.bytes = input->buffer->bytes, .length = min_size(limit, input->buffer->length)};
}

const char *input_map(const Input *input, Object **keeper) {
    if (!input->is_plain) {
        *keeper = &input->buffer->object;
        return input->buffer->bytes;
    }
    Mapping *mapping = mapping_open(input->file->descriptor, input->path, chars_of(""));
    if (!mapping)
        fail_to_read(input);
    if (mapping->contents.length < input->size)
        fail_for_shrinking(input);
    *keeper = &mapping->object;
    return mapping->contents.bytes;
}

/* Returns how many of the bytes the buffer had. */
static size_t read_from_buffer(Input *input, void *out, size_t length) {
    length = min_size(length, input->buffer->length - input->buffer_used);
    memcpy(out, input->buffer->bytes + input->buffer_used, length);
    input->buffer_used += length;
    input->position += length;
    return length;
}

void input_read(Input *input, void *out, size_t length) {
    input_require(input, length, 1);
    size_t done = length > 0 ? read_from_buffer(input, out, length) : 0;
    if (length - done >= BUFFER_SIZE) {
        read_from_file(input, (char *)out + done, length - done);
        input->position += length - done;
    } else if (done < length) {
        refill_buffer(input);
        read_from_buffer(input, (char *)out + done, length - done);
    }
}

/* input.c: buffered reading. A large regular file is read a buffer at a time, or straight into the
 * destination of a large read, or is mapped. Anything else is read whole when it is opened. */
#include "formats/input.h"

#include <errno.h>
#include <unistd.h>

#include "base/error.h"
#include "base/os/mapping.h"
#include "base/os/path.h"

enum { BUFFER_SIZE = 64 << 10, LARGE_FILE = 1 << 20 };

static _Noreturn void fail_to_read(const Input *input) {
    const char *reason = read_problem();
    fail("cannot read %s: %s", quoted_path(input->path), reason);
}

void input_fail(const Input *input, const char *problem) {
    fail("cannot read %s, at byte %zu: %s", quoted_path(input->path), input->position, problem);
}

void input_require(const Input *input, size_t count, size_t item_size) {
    size_t length;
    if (__builtin_mul_overflow(count, item_size, &length) || length > input->size - input->position)
        input_fail(input, scratch_text("the file ends early, after %zu bytes", input->size));
    if (input->is_outline && input->position - input->skipped + length > OUTLINE_BYTES)
        input_fail(input, "its outline is too large");
}

static _Noreturn void fail_for_change(const Input *input) {
    fail("cannot read %s: it changed while it was being read", quoted_path(input->path));
}

static bool has_changed(const Input *input) {
    const struct stat *then = &input->status;
    struct stat now;
    if (fstat(input->file->descriptor, &now) != 0)
        fail_to_read(input);
    return S_ISREG(now.st_mode) &&
           (now.st_size != then->st_size || now.st_mtim.tv_sec != then->st_mtim.tv_sec ||
            now.st_mtim.tv_nsec != then->st_mtim.tv_nsec);
}

void input_require_unchanged(const Input *input) {
    if (!input->is_whole && has_changed(input))
        fail_for_change(input);
}

static void read_from_file(const Input *input, void *out, size_t length) {
    ptrdiff_t count = file_read_bytes(input->file, out, length);
    if (count < 0)
        fail_to_read(input);
    if ((size_t)count < length)
        fail_for_change(input);
}

static void refill_buffer(Input *input) {
    /* An outline soon skips again, and the buffer only ever gets shorter. */
    size_t room = input->skipped ? OUTLINE_TENSOR_BYTES : BUFFER_SIZE;
    text_truncate(input->buffer, min_size(room, input->size - input->position));
    read_from_file(input, input->buffer->bytes, input->buffer->length);
    input->ahead = text_chars(input->buffer);
}

static void rewind_file(const Input *input) {
    if (lseek(input->file->descriptor, 0, SEEK_SET) != 0)
        fail_to_read(input);
}

static void require_same_start(const Input *input, Chars start) {
    char *again = scratch(BUFFER_SIZE, 1);
    rewind_file(input);
    for (size_t done = 0; done < start.length; done += BUFFER_SIZE) {
        size_t length = min_size(BUFFER_SIZE, start.length - done);
        read_from_file(input, again, length);
        if (memcmp(again, start.bytes + done, length) != 0)
            fail_for_change(input);
    }
}

/* A file that only grows meanwhile, as a log does, is sound. */
static void read_whole(Input *input) {
    if (!file_read(input->file, input->buffer, SIZE_MAX))
        fail_to_read(input);
    if (!input->file->is_standard_input && has_changed(input))
        require_same_start(input, text_chars(input->buffer));
}

Input input_open(Chars path) {
    Input input = {.path = path, .buffer = text_new()};
    input.file = file_open_to_read(path);
    if (!input.file || fstat(input.file->descriptor, &input.status) != 0)
        fail_to_read(&input);
    input.is_whole = input.file->is_standard_input || !S_ISREG(input.status.st_mode) ||
                     input.status.st_size < LARGE_FILE;
    if (input.is_whole) {
        read_whole(&input);
        input.ahead = text_chars(input.buffer);
        input.size = input.ahead.length;
    } else {
        input.size = (size_t)input.status.st_size;
        text_reserve(input.buffer, BUFFER_SIZE);
        refill_buffer(&input);
    }
    return input;
}

Input input_of(Chars path, Chars bytes) {
    return (Input){.path = path, .is_whole = true, .size = bytes.length, .ahead = bytes};
}

Chars input_peek(const Input *input, size_t limit) {
    assert(input->position == 0);
    return (Chars){.bytes = input->buffer->bytes, .length = min_size(limit, input->buffer->length)};
}

Chars input_contents(Input *input, Chars ending, Object **keeper) {
    if (!input->is_whole) {
        Mapping *mapping = mapping_open(input->file, input->size, input->path, ending);
        if (mapping && !has_changed(input)) {
            *keeper = &mapping->object;
            return mapping->contents;
        }
        if (input->is_outline && input->size > OUTLINE_BYTES)
            input_fail(input, "it cannot be mapped");
        rewind_file(input);
        text_truncate(input->buffer, 0);
        text_reserve(input->buffer, input->size + ending.length + 1);
        read_whole(input);
    }
    text_append_chars(input->buffer, ending);
    *keeper = &input->buffer->object;
    return text_chars(input->buffer);
}

/* Returns how many of the bytes the buffer had. */
static size_t read_from_buffer(Input *input, void *out, size_t length) {
    length = min_size(length, input->ahead.length);
    memcpy(out, input->ahead.bytes, length);
    input->ahead = chars_between(input->ahead.bytes + length, chars_end(input->ahead));
    input->position += length;
    return length;
}

void input_read(Input *input, void *out, size_t length) {
    input_require(input, length, 1);
    size_t done = length > 0 ? read_from_buffer(input, out, length) : 0;
    if (done < length && !input->file)
        input_fail(input, "only its start is at hand");
    if (length - done >= (input->skipped ? OUTLINE_TENSOR_BYTES : BUFFER_SIZE)) {
        read_from_file(input, (char *)out + done, length - done);
        input->position += length - done;
    } else if (done < length) {
        refill_buffer(input);
        read_from_buffer(input, (char *)out + done, length - done);
    }
}

bool input_skip_elements(Input *input, size_t length) {
    if (!input->is_outline || length <= OUTLINE_TENSOR_BYTES)
        return false;
    if (length > input->size - input->position)
        input_fail(input, "the file ends early");
    size_t buffered = min_size(length, input->ahead.length);
    input->ahead = chars_between(input->ahead.bytes + buffered, chars_end(input->ahead));
    input->position += length;
    input->skipped += length;
    if (buffered < length && input->file &&
        lseek(input->file->descriptor, (off_t)input->position, SEEK_SET) < 0)
        fail_to_read(input);
    return true;
}

/* input.h: reads a binary file from front to back, knowing how much of it is left.
 *
 * That lets a reader test a count against the file before it makes room for it.
 * Small reads come from a buffer, and large ones go straight to their place.
 * Every failure names the file. */
#ifndef TWILL_FORMATS_INPUT_H
#define TWILL_FORMATS_INPUT_H

#include <sys/stat.h>

#include "base/os/file.h"

/* An outline reads no more than this of a file, and no tensor of more bytes than that. */
enum { OUTLINE_BYTES = 8 << 20, OUTLINE_TENSOR_BYTES = 512 };

/* The file and the buffer are temporaries. */
typedef struct {
    Chars path;
    File *file;
    struct stat status; /* when it was opened */
    bool is_whole;      /* the buffer has all of it */
    bool is_outline;    /* the reader is to pass over the elements of large tensors */
    size_t size, position;
    size_t skipped; /* of the bytes before the position */
    Text *buffer;
    Chars ahead; /* what has not been read of the buffer */
} Input;

/* A pipe has no size, so it is read whole. So are a small file and standard input. */
Input input_open(Chars path);

/* Bytes that are in memory already, for input_read(). The path is for messages. */
Input input_of(Chars path, Chars bytes);

/* Fails unless that many more items are there. */
void input_require(const Input *input, size_t count, size_t item_size);

void input_read(Input *input, void *out, size_t length);

/* Passes over the elements of a tensor, if this is an outline and they are many. Says whether it
 * has. */
bool input_skip_elements(Input *input, size_t length);

/* The first bytes, up to a few thousand, of an input from which nothing has been read. */
Chars input_peek(const Input *input, size_t limit);

/* All the bytes and then the ending, mapped if they can be. They never change, and last as long as
 * *keeper, a temporary. Nothing can be read afterwards. */
Chars input_contents(Input *input, Chars ending, Object **keeper);

/* Call after the last read. It fails if the reads may have met two versions of the file. */
void input_require_unchanged(const Input *input);

/* Fails with an error that names the file and the offset of the next byte. */
_Noreturn void input_fail(const Input *input, const char *problem);

#endif

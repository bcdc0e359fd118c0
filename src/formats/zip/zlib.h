/* zlib.h: CRC-32 and raw DEFLATE streams (RFC 1951), by zlib. Each function loads the library at
 * first need, and fails if it is not there. */
#ifndef TWILL_FORMATS_ZIP_ZLIB_H
#define TWILL_FORMATS_ZIP_ZLIB_H

#include "base/text/text.h"

/* The checksum so far, which starts from 0, carried on over more bytes. */
uint32_t crc32_continued(uint32_t crc, Chars bytes);

/* Whether the stream is sound, and expands to exactly `length` bytes. */
bool inflate_exactly(Chars stream, char *out, size_t length);

/* Expands only the first `length` bytes, and says whether the stream has so many. */
bool inflate_start(Chars stream, char *out, size_t length);

typedef struct Deflater Deflater;

/* A temporary. */
Deflater *deflater_new(void);

void deflater_write(Deflater *deflater, Chars bytes);

/* The whole stream, which lasts as long as the deflater. */
Chars deflater_finish(Deflater *deflater);

#endif

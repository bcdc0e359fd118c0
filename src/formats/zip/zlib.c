/* zlib's interface is declared here, so that building needs no header of its own. Its memory is
 * scratch memory, so a stream needs no ending, even after a failure. */
#include "formats/zip/zlib.h"

#include "base/error.h"
#include "base/object.h"
#include "base/os/library.h"

/* The layout of z_stream, which is the same in every version 1.x. */
typedef struct {
    const char *in;
    unsigned in_left;
    unsigned long total_in;
    char *out;
    unsigned out_left;
    unsigned long total_out;
    const char *message;
    void *state;
    void *(*allocate)(void *opaque, unsigned count, unsigned size);
    void (*release)(void *opaque, void *block);
    void *opaque;
    int data_type;
    unsigned long checksum, reserved;
} ZlibStream;

#define ZLIB_VERSION "1"
enum { ZLIB_OK, ZLIB_STREAM_END };
enum { ZLIB_NO_FLUSH = 0, ZLIB_FINISH = 4 };
enum { DEFAULT_LEVEL = -1, DEFLATE = 8, RAW_WINDOW = -15, MEMORY_LEVEL = 8, DEFAULT_STRATEGY = 0 };

/* zlib counts bytes in 32 bits. */
enum { MOST_AT_ONCE = 1 << 30, OUTPUT_BLOCK = 64 << 10 };

static struct {
    unsigned long (*crc32)(unsigned long crc, const char *bytes, size_t length);
    int (*start_inflating)(ZlibStream *stream, int window, const char *version, int size);
    int (*inflate)(ZlibStream *stream, int flush);
    int (*start_deflating)(ZlibStream *stream, int level, int method, int window, int memory,
                           int strategy, const char *version, int size);
    int (*deflate)(ZlibStream *stream, int flush);
} zlib;

static void load_zlib(void) {
    static const LibraryFunction functions[] = {
        {"crc32_z", &zlib.crc32},   {"inflateInit2_", &zlib.start_inflating},
        {"inflate", &zlib.inflate}, {"deflateInit2_", &zlib.start_deflating},
        {"deflate", &zlib.deflate},
    };
    static Library library = {.file = "libz.so.1",
                              .purpose = "an npz file",
                              .functions = functions,
                              .count = COUNT_OF(functions)};
    library_load(&library);
}

static void *allocate(UNUSED void *opaque, unsigned count, unsigned size) {
    return scratch(count, size);
}

static void release_later(UNUSED void *opaque, UNUSED void *block) {}

static void require_started(int status) {
    if (status != ZLIB_OK)
        fail("zlib cannot start a stream: its status is %d", status);
}

uint32_t crc32_continued(uint32_t crc, Chars bytes) {
    load_zlib();
    return bytes.length > 0 ? (uint32_t)zlib.crc32(crc, bytes.bytes, bytes.length) : crc;
}

/* Gives the last status, or -1 if the stream has fewer bytes. */
static int inflate_into(Chars stream, char *out, size_t length) {
    load_zlib();
    Mark mark = temporaries_mark();
    ZlibStream z = {.in = stream.bytes, .out = out, .allocate = allocate, .release = release_later};
    require_started(zlib.start_inflating(&z, RAW_WINDOW, ZLIB_VERSION, sizeof z));
    int status = ZLIB_OK;
    while (status == ZLIB_OK) {
        z.in_left = min_size(stream.length - z.total_in, MOST_AT_ONCE);
        z.out_left = min_size(length - z.total_out, MOST_AT_ONCE);
        status = zlib.inflate(&z, ZLIB_NO_FLUSH);
    }
    temporaries_cut(mark);
    return z.total_out == length ? status : -1;
}

bool inflate_exactly(Chars stream, char *out, size_t length) {
    return inflate_into(stream, out, length) == ZLIB_STREAM_END;
}

bool inflate_start(Chars stream, char *out, size_t length) {
    return inflate_into(stream, out, length) != -1;
}

struct Deflater {
    ZlibStream stream;
    Text *out;
};

Deflater *deflater_new(void) {
    load_zlib();
    Deflater *deflater = scratch(1, sizeof *deflater);
    *deflater =
        (Deflater){.stream = {.allocate = allocate, .release = release_later}, .out = text_new()};
    require_started(zlib.start_deflating(&deflater->stream, DEFAULT_LEVEL, DEFLATE, RAW_WINDOW,
                                         MEMORY_LEVEL, DEFAULT_STRATEGY, ZLIB_VERSION,
                                         sizeof deflater->stream));
    return deflater;
}

/* zlib has taken all its input once it leaves room in the output. */
static void drain(Deflater *deflater, int flush) {
    ZlibStream *z = &deflater->stream;
    do {
        z->out = text_reserve(deflater->out, OUTPUT_BLOCK);
        z->out_left = OUTPUT_BLOCK;
        zlib.deflate(z, flush);
        text_advance(deflater->out, OUTPUT_BLOCK - z->out_left);
    } while (z->out_left == 0);
}

void deflater_write(Deflater *deflater, Chars bytes) {
    for (size_t done = 0; done < bytes.length; done += MOST_AT_ONCE) {
        deflater->stream.in = bytes.bytes + done;
        deflater->stream.in_left = min_size(bytes.length - done, MOST_AT_ONCE);
        drain(deflater, ZLIB_NO_FLUSH);
    }
}

Chars deflater_finish(Deflater *deflater) {
    drain(deflater, ZLIB_FINISH);
    return text_chars(deflater->out);
}

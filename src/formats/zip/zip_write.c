/* zip_write.c: a header holds its member's size and checksum, and a draft cannot seek back. So each
 * member is first written to nowhere, to measure it and perhaps to deflate it. Members always have
 * zip64 fields, as NumPy's do. */
#include "base/object.h"
#include "formats/zip/records.h"
#include "formats/zip/zip.h"
#include "formats/zip/zlib.h"

enum {
    EARLIEST_DATE = 1 << 5 | 1, /* 1 January 1980 */
    MADE_ON_UNIX = 3 << 8,
};

/* rw-r--r--, in the upper half of the attributes. */
static const uint32_t PLAIN_FILE = 0100644U << 16;

typedef struct {
    size_t size;
    uint32_t crc;
    Deflater *deflater; /* or NULL */
} Measure;

static void measure_more(void *data, Chars bytes) {
    Measure *measure = data;
    measure->size += bytes.length;
    measure->crc = crc32_continued(measure->crc, bytes);
    if (measure->deflater)
        deflater_write(measure->deflater, bytes);
}

static Measure measured(const ZipWriter *zip, ContentsFn *write_contents, const void *data) {
    Measure measure = {.deflater = zip->deflates ? deflater_new() : NULL};
    Draft *nowhere = draft_open_sink(measure_more, &measure);
    write_contents(nowhere, data);
    draft_commit(nowhere);
    return measure;
}

/* The numbers of a zip64 field, in its order. A header has only the first two. */
enum { SIZE, PACKED_SIZE, HEADER_OFFSET, IN_HEADER = 2, IN_ENTRY = 3 };

static ZipDescription described(Chars name, const Measure *measure, size_t numbers) {
    return (ZipDescription){.version_needed = ZIP64_VERSION,
                            .flags = ZIP_UTF8,
                            .method = measure->deflater ? ZIP_DEFLATED : ZIP_STORED,
                            .date = EARLIEST_DATE,
                            .crc = measure->crc,
                            .packed_size = UINT32_MAX,
                            .size = UINT32_MAX,
                            .name_length = (uint16_t)name.length,
                            .extra_length = sizeof(ZipField) + numbers * sizeof(uint64_t)};
}

static void append_name_and_field(Text *text, Chars name, const uint64_t *numbers, size_t count) {
    ZipField field = {.id = ZIP64_FIELD, .length = count * sizeof *numbers};
    text_append_chars(text, name);
    text_append(text, (const char *)&field, sizeof field);
    text_append(text, (const char *)numbers, field.length);
}

static size_t put_header(const ZipWriter *zip, Chars name, const Measure *measure,
                         const uint64_t *numbers) {
    ZipHeader header = {.signature = ZIP_HEADER, .member = described(name, measure, IN_HEADER)};
    Text *text = text_new();
    text_append(text, (const char *)&header, sizeof header);
    append_name_and_field(text, name, numbers, IN_HEADER);
    draft_write(zip->out, text->bytes, text->length);
    return text->length;
}

static void add_entry(ZipWriter *zip, Chars name, const Measure *measure, const uint64_t *numbers) {
    ZipEntry entry = {.signature = ZIP_ENTRY,
                      .version = MADE_ON_UNIX | ZIP64_VERSION,
                      .member = described(name, measure, IN_ENTRY),
                      .attributes = PLAIN_FILE,
                      .header_offset = UINT32_MAX};
    text_append(zip->directory, (const char *)&entry, sizeof entry);
    append_name_and_field(zip->directory, name, numbers, IN_ENTRY);
    zip->count++;
}

ZipWriter zip_begin(Chars path, bool deflates) {
    return (ZipWriter){.out = draft_open(path), .deflates = deflates, .directory = text_new()};
}

void zip_add(ZipWriter *zip, Chars name, ContentsFn *write_contents, const void *data) {
    assert(name.length <= ZIP_LONGEST_NAME);
    Mark mark = temporaries_mark();
    Measure measure = measured(zip, write_contents, data);
    Chars packed = zip->deflates ? deflater_finish(measure.deflater) : (Chars){0};
    const uint64_t numbers[] = {[SIZE] = measure.size,
                                [PACKED_SIZE] = zip->deflates ? packed.length : measure.size,
                                [HEADER_OFFSET] = zip->offset};
    add_entry(zip, name, &measure, numbers);
    zip->offset += put_header(zip, name, &measure, numbers) + numbers[PACKED_SIZE];
    if (zip->deflates)
        draft_write(zip->out, packed.bytes, packed.length);
    else
        write_contents(zip->out, data);
    temporaries_cut(mark);
}

static void put_zip64_end(const ZipWriter *zip) {
    Zip64End end = {.signature = ZIP64_END,
                    .rest_length = sizeof end - offsetof(Zip64End, version),
                    .version = ZIP64_VERSION,
                    .version_needed = ZIP64_VERSION,
                    .count_on_disk = zip->count,
                    .count = zip->count,
                    .directory_size = zip->directory->length,
                    .directory_offset = zip->offset};
    Zip64Locator locator = {.signature = ZIP64_LOCATOR,
                            .end_offset = zip->offset + zip->directory->length,
                            .disk_count = 1};
    draft_write(zip->out, &end, sizeof end);
    draft_write(zip->out, &locator, sizeof locator);
}

void zip_commit(ZipWriter *zip) {
    draft_write(zip->out, zip->directory->bytes, zip->directory->length);
    if (zip->count >= UINT16_MAX || zip->offset + zip->directory->length >= UINT32_MAX)
        put_zip64_end(zip);
    ZipEnd end = {.signature = ZIP_END,
                  .count_on_disk = min_size(zip->count, UINT16_MAX),
                  .count = min_size(zip->count, UINT16_MAX),
                  .directory_size = min_size(zip->directory->length, UINT32_MAX),
                  .directory_offset = min_size(zip->offset, UINT32_MAX)};
    draft_write(zip->out, &end, sizeof end);
    draft_commit(zip->out);
}

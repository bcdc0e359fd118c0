/* zip_read.c: finds the central directory from the end of the file, and checks all that it claims
 * before any member is expanded. The directory has the sizes and checksums, since a writer that
 * cannot seek leaves them out of the headers. */
#include "base/error.h"
#include "base/object.h"
#include "base/os/file.h"
#include "base/os/path.h"
#include "base/text/unicode.h"
#include "formats/zip/records.h"
#include "formats/zip/zip.h"
#include "formats/zip/zlib.h"

enum {
    DEFLATE_RATIO = 1032, /* no stream expands more: a match of 258 bytes takes two bits */
    TRUSTED_RATIO = 100,  /* an archive may expand this much, however large it is */
};

/* Some of the file, which is read from the front. */
typedef struct {
    Chars path, rest;
} Cursor;

typedef struct {
    size_t offset, size, count;
} Directory;

static _Noreturn void fail_damaged(Chars path, const char *problem) {
    fail("cannot read %s: the zip archive is damaged: %s", quoted_path(path), problem);
}

static Chars take(Cursor *cursor, size_t length) {
    if (length > cursor->rest.length)
        fail_damaged(cursor->path, "a size or an offset leads out of bounds");
    Chars taken = {.bytes = cursor->rest.bytes, .length = length};
    cursor->rest = chars_between(chars_end(taken), chars_end(cursor->rest));
    return taken;
}

#define TAKE(cursor, Type) ((const Type *)take(cursor, sizeof(Type)).bytes)

static Cursor take_part(Cursor *cursor, size_t length) {
    return (Cursor){.path = cursor->path, .rest = take(cursor, length)};
}

static Cursor skipping(Cursor cursor, size_t length) {
    take(&cursor, length);
    return cursor;
}

static bool has_signature(Chars bytes, uint32_t signature) {
    return chars_start_with(bytes,
                            (Chars){.bytes = (char *)&signature, .length = sizeof signature});
}

static void require_signature(Cursor cursor, uint32_t signature, const char *record) {
    if (!has_signature(cursor.rest, signature))
        fail_damaged(cursor.path, scratch_text("%s is not where it should be", record));
}

bool starts_zip(Chars start) {
    return has_signature(start, ZIP_HEADER) || has_signature(start, ZIP_END);
}

/* The directory. */

static size_t find_end(Cursor file) {
    size_t length = file.rest.length, farthest = min_size(length, sizeof(ZipEnd) + UINT16_MAX);
    for (size_t back = sizeof(ZipEnd); back <= farthest; back++)
        if (has_signature(skipping(file, length - back).rest, ZIP_END))
            return length - back;
    fail_damaged(file.path, "it has no directory at its end, so it may have been cut short");
}

static Directory find_directory(Cursor file) {
    size_t end_offset = find_end(file);
    Cursor at = skipping(file, end_offset - min_size(end_offset, sizeof(Zip64Locator)));
    if (has_signature(at.rest, ZIP64_LOCATOR)) {
        at = skipping(file, TAKE(&at, Zip64Locator)->end_offset);
        require_signature(at, ZIP64_END, "the end of the directory");
        const Zip64End *end = TAKE(&at, Zip64End);
        return (Directory){
            .offset = end->directory_offset, .size = end->directory_size, .count = end->count};
    }
    at = skipping(file, end_offset);
    const ZipEnd *end = TAKE(&at, ZipEnd);
    return (Directory){
        .offset = end->directory_offset, .size = end->directory_size, .count = end->count};
}

/* The body of the zip64 field, which is empty if there is none. */
static Cursor zip64_field(Cursor extra) {
    while (extra.rest.length >= sizeof(ZipField)) {
        const ZipField *field = TAKE(&extra, ZipField);
        Cursor body = take_part(&extra, field->length);
        if (field->id == ZIP64_FIELD)
            return body;
    }
    return take_part(&extra, 0);
}

static size_t widened(uint32_t number, Cursor *zip64) {
    uint64_t wide = number;
    if (number == UINT32_MAX)
        memcpy(&wide, take(zip64, sizeof wide).bytes, sizeof wide);
    return wide;
}

/* The members. */

static void require_readable(Chars path, Chars name, const ZipDescription *member) {
    if (member->flags & ZIP_ENCRYPTED)
        fail("cannot read %s: %s is encrypted", quoted_path(path), quoted(name));
    if (member->method != ZIP_STORED && member->method != ZIP_DEFLATED)
        fail("cannot read %s: %s is compressed by method %d, but twill reads only stored and "
             "deflated members",
             quoted_path(path), quoted(name), member->method);
}

/* No checksum covers a name, so its two copies must agree. */
static Chars bytes_after_header(Cursor at, Chars name, size_t length) {
    require_signature(at, ZIP_HEADER, quoted(name));
    const ZipHeader *header = TAKE(&at, ZipHeader);
    if (!chars_equal(take(&at, header->member.name_length), name))
        fail_damaged(at.path, scratch_text("%s has another name in its header", quoted(name)));
    take(&at, header->member.extra_length);
    return take(&at, length);
}

static ZipMember take_member(Cursor *directory, Cursor file) {
    require_signature(*directory, ZIP_ENTRY, "an entry of the directory");
    const ZipEntry *entry = TAKE(directory, ZipEntry);
    ZipMember member = {.name = take(directory, entry->member.name_length),
                        .crc = entry->member.crc,
                        .is_deflated = entry->member.method == ZIP_DEFLATED};
    Cursor zip64 = zip64_field(take_part(directory, entry->member.extra_length));
    take(directory, entry->comment_length);
    require_readable(file.path, member.name, &entry->member);

    member.size = widened(entry->member.size, &zip64);
    size_t packed = widened(entry->member.packed_size, &zip64);
    Cursor header = skipping(file, widened(entry->header_offset, &zip64));
    member.packed = bytes_after_header(header, member.name, packed);
    if (member.is_deflated ? member.size > packed * DEFLATE_RATIO : member.size != packed)
        fail_damaged(file.path, scratch_text("%s cannot hold %zu bytes in %zu", quoted(member.name),
                                             member.size, packed));
    return member;
}

/* A zip bomb has members that expand a thousandfold, or many that share their bytes. */
static void require_modest(const ZipArchive *archive, size_t file_size) {
    size_t packed = 0, expanded = 0, limit = max_size(stream_limit(), TRUSTED_RATIO * file_size);
    for (size_t i = 0; i < archive->count; i++) {
        packed += archive->members[i].packed.length;
        expanded += archive->members[i].size;
        if (packed > file_size)
            fail_damaged(archive->path, "its members overlap");
    }
    if (expanded > limit)
        fail("cannot read %s: its %zu bytes would expand to %zu, past the limit of %zu MiB; if it "
             "is sound, save it without compression",
             quoted_path(archive->path), file_size, expanded, limit >> 20);
}

ZipArchive zip_open(Chars path, Chars bytes) {
    Cursor file = {.path = path, .rest = bytes};
    Directory directory = find_directory(file);
    Cursor from_directory = skipping(file, directory.offset);
    Cursor entries = take_part(&from_directory, directory.size);
    if (directory.count > directory.size / sizeof(ZipEntry))
        fail_damaged(path, "its directory is too short for its members");
    ZipMember *members = scratch(directory.count, sizeof *members);
    for (size_t i = 0; i < directory.count; i++) {
        Mark mark = temporaries_mark();
        members[i] = take_member(&entries, file);
        temporaries_cut(mark);
    }
    if (entries.rest.length > 0)
        fail_damaged(path, "its directory is too long for its members");
    ZipArchive archive = {.path = path, .members = members, .count = directory.count};
    require_modest(&archive, bytes.length);
    return archive;
}

Chars zip_extract(const ZipArchive *archive, const ZipMember *member) {
    Chars contents = member->packed;
    if (member->is_deflated) {
        char *room = scratch(member->size, 1);
        if (!inflate_exactly(member->packed, room, member->size))
            fail_damaged(archive->path, scratch_text("%s does not expand to its %zu bytes",
                                                     quoted(member->name), member->size));
        contents = (Chars){.bytes = room, .length = member->size};
    }
    if (crc32_continued(0, contents) != member->crc)
        fail_damaged(archive->path,
                     scratch_text("%s does not match its checksum", quoted(member->name)));
    return contents;
}

Chars zip_extract_start(const ZipArchive *archive, const ZipMember *member, size_t limit) {
    size_t length = min_size(limit, member->size);
    if (!member->is_deflated)
        return (Chars){.bytes = member->packed.bytes, .length = length};
    char *room = scratch(length, 1);
    if (!inflate_start(member->packed, room, length))
        fail_damaged(archive->path, scratch_text("%s does not expand", quoted(member->name)));
    return (Chars){.bytes = room, .length = length};
}

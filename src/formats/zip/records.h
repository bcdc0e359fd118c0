/* records.h: the layout of a zip archive, whose numbers are little-endian and not aligned.
 *
 * Each member is a ZipHeader, a name, extra fields and the member's bytes. The central directory
 * follows, with a ZipEntry, a name, extra fields and a comment for each member. A ZipEnd and a
 * comment close the file.
 *
 * Zip64 is for numbers that do not fit. Such a size or offset has every bit set, and its value is
 * in an extra field. For those of the ZipEnd, a Zip64End and a Zip64Locator come just before it. */
#ifndef TWILL_FORMATS_ZIP_RECORDS_H
#define TWILL_FORMATS_ZIP_RECORDS_H

#include "base/common.h"

enum {
    ZIP_HEADER = 0x04034B50,
    ZIP_ENTRY = 0x02014B50,
    ZIP_END = 0x06054B50,
    ZIP64_END = 0x06064B50,
    ZIP64_LOCATOR = 0x07064B50,
};

enum { ZIP64_FIELD = 1, ZIP64_VERSION = 45 };
enum { ZIP_STORED = 0, ZIP_DEFLATED = 8 };
enum { ZIP_ENCRYPTED = 1 << 0, ZIP_UTF8 = 1 << 11 };

/* What a header and an entry both say. */
typedef struct __attribute__((packed)) {
    uint16_t version_needed, flags, method, time, date;
    uint32_t crc, packed_size, size;
    uint16_t name_length, extra_length;
} ZipDescription;

typedef struct __attribute__((packed)) {
    uint32_t signature;
    ZipDescription member;
} ZipHeader;

typedef struct __attribute__((packed)) {
    uint32_t signature;
    uint16_t version;
    ZipDescription member;
    uint16_t comment_length, disk, internal_attributes;
    uint32_t attributes, header_offset;
} ZipEntry;

/* The start of an extra field. */
typedef struct __attribute__((packed)) {
    uint16_t id, length;
} ZipField;

typedef struct __attribute__((packed)) {
    uint32_t signature;
    uint16_t disk, directory_disk, count_on_disk, count;
    uint32_t directory_size, directory_offset;
    uint16_t comment_length;
} ZipEnd;

typedef struct __attribute__((packed)) {
    uint32_t signature;
    uint64_t rest_length;
    uint16_t version, version_needed;
    uint32_t disk, directory_disk;
    uint64_t count_on_disk, count, directory_size, directory_offset;
} Zip64End;

typedef struct __attribute__((packed)) {
    uint32_t signature, end_disk;
    uint64_t end_offset;
    uint32_t disk_count;
} Zip64Locator;

#endif

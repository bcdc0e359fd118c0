/* zip.h: reads and writes zip archives whose members are stored or deflated, with zip64. */
#ifndef TWILL_FORMATS_ZIP_ZIP_H
#define TWILL_FORMATS_ZIP_ZIP_H

#include "base/os/draft.h"

/* Reading. Everything is a temporary, and every failure names the file. */

typedef struct {
    Chars name;
    Chars packed; /* its bytes in the archive */
    size_t size;
    uint32_t crc;
    bool is_deflated;
} ZipMember;

typedef struct {
    Chars path;
    const ZipMember *members;
    size_t count;
} ZipArchive;

bool starts_zip(Chars start);

/* Lists the members of a whole file. It refuses one that would expand too far (docs/limits.md). */
ZipArchive zip_open(Chars path, Chars bytes);

/* A member's contents, once they have matched its checksum. */
Chars zip_extract(const ZipArchive *archive, const ZipMember *member);

/* Its first bytes, up to so many, which no checksum vouches for. */
Chars zip_extract_start(const ZipArchive *archive, const ZipMember *member, size_t limit);

/* Writing. An archive holds no time of its own, so equal members give equal files. */

enum { ZIP_LONGEST_NAME = UINT16_MAX };

typedef struct {
    Draft *out;
    bool deflates;
    Text *directory;
    size_t count, offset;
} ZipWriter;

/* Writes a member's contents. It may be called twice, and must write the same both times. */
typedef void ContentsFn(Draft *out, const void *data);

ZipWriter zip_begin(Chars path, bool deflates);

/* The name is UTF-8. */
void zip_add(ZipWriter *zip, Chars name, ContentsFn *write_contents, const void *data);

/* Replaces the file in one step. */
void zip_commit(ZipWriter *zip);

#endif

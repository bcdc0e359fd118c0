/* census.c: threads read the file a block at a time, so that it passes through their caches and
 * takes no memory, and compare sixteen bytes at once. */
#include "formats/tables/census.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os/file.h"
#include "base/pool.h"

enum { BLOCK_BYTES = 64 << 10, PIECE_BYTES = 4 << 20 };

typedef signed char SignedBytes __attribute__((vector_size(16)));

typedef struct {
    size_t line_ends;
    bool is_irregular, has_quotes;
} Tally;

typedef struct {
    int descriptor;
    size_t begin, end; /* from the line end of the head to the last byte, which is left out */
    Tally *tallies;
} Counting;

static size_t sum_of(SignedBytes counts) {
    size_t sum = 0;
    for (size_t i = 0; i < sizeof counts; i++)
        sum += (uint8_t)counts[i];
    return sum;
}

/* A row starts with a byte that is visible, and is no separator or comment mark. That leaves the
 * quote, the sign and the point, digits, and what follows `;` in ASCII. */
static void tally_vectors(Tally *tally, const char *bytes, size_t count) {
    SignedBytes ends = {0}, odd = {0}, quotes = {0};
    for (const char *at = bytes; at < bytes + count * sizeof(SignedBytes); at += sizeof ends) {
        SignedBytes here, next;
        memcpy(&here, at, sizeof here);
        memcpy(&next, at + 1, sizeof next);
        SignedBytes is_end = here == '\n';
        ends -= is_end;
        odd |= is_end & (((next < '-') & (next != '"')) | (next == ';'));
        odd |= (here == '\r') & (next != '\n');
        quotes |= here == '"';
    }
    tally->line_ends += sum_of(ends);
    tally->is_irregular |= sum_of(odd) > 0;
    tally->has_quotes |= sum_of(quotes) > 0;
}

/* Each block is read with the byte after it, and filled up with a letter. */
static void count_piece(void *job, size_t piece) {
    enum { RUN_BYTES = 64 * sizeof(SignedBytes) }; /* few enough for a byte to count */
    const Counting *counting = job;
    Tally *tally = &counting->tallies[piece];
    char block[BLOCK_BYTES + RUN_BYTES];
    size_t begin = counting->begin + piece * PIECE_BYTES;
    for (size_t at = begin; at < min_size(begin + PIECE_BYTES, counting->end); at += BLOCK_BYTES) {
        size_t length = min_size(BLOCK_BYTES, counting->end - at);
        if (pread(counting->descriptor, block, length + 1, (off_t)at) != (ssize_t)length + 1) {
            tally->is_irregular = true;
            return;
        }
        if (length < BLOCK_BYTES) {
            memset(block + length + 1, 'x', RUN_BYTES - 1);
            tally->line_ends -= length % RUN_BYTES != 0 && block[length] == '\n';
        }
        for (size_t done = 0; done < length; done += RUN_BYTES)
            tally_vectors(tally, block + done, RUN_BYTES / sizeof(SignedBytes));
    }
}

static bool is_plain_head(Chars head) {
    for (size_t i = 1; i < head.length; i++) {
        bool ends_line = head.bytes[i] == '\n' || head.bytes[i] == '\r';
        if (head.bytes[i] == '\t' || (ends_line && strchr(",; ", head.bytes[i - 1])))
            return false;
    }
    return true;
}

/* Each line end but one at the very end of the file starts a row. */
TableCensus table_census(Chars path, bool counts) {
    const Text *head = sheet_head(path);
    TableCensus census = {.has_plain_head = is_plain_head(text_chars(head))};
    const File *file = counts ? file_open(path, O_RDONLY) : NULL;
    struct stat status;
    if (!file || fstat(file->descriptor, &status) != 0 || (size_t)status.st_size <= head->length)
        return census;
    Counting counting = {.descriptor = file->descriptor,
                         .begin = head->length - 1,
                         .end = (size_t)status.st_size - 1};
    size_t pieces = ceil_div(counting.end - counting.begin, PIECE_BYTES);
    counting.tallies = scratch(pieces, sizeof(Tally));
    memset(counting.tallies, 0, pieces * sizeof(Tally));
    pool_run(count_piece, &counting, pieces);
    census.has_count = true;
    for (const Tally *tally = counting.tallies; tally < counting.tallies + pieces; tally++) {
        census.later_rows += tally->line_ends;
        census.has_count &= !tally->is_irregular;
        census.has_quotes |= tally->has_quotes;
    }
    return census;
}

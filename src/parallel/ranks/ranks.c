#include "parallel/ranks/world.h"

#include <sched.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/word_map.h"
#include "parallel/parcel/blob.h"
#include "vm/module.h"

static MpiWorld world = {.size = 1};
static const Machine *program;
static bool *is_awaiting; /* on rank 0, for each rank: it has reported, and has had no answer */

size_t rank_index(void) {
    return world.rank;
}

size_t rank_count(void) {
    return world.size;
}

void world_start(const Machine *machine) {
    world = mpi_start();
    program = machine;
    if (world.size > 1)
        is_awaiting = memory_alloc_lasting(world.size * sizeof *is_awaiting);
}

/* Waiting */

/* MPI's own waits spin. This one yields at first, and then naps for a small part of the time that
 * it has waited, so a rank with nothing to do leaves its core to the others. */
void pause_since(double start) {
    static const double BUSY_SECONDS = 2e-3, LONGEST_NAP = 2e-3, NAPS_PER_WAIT = 64;
    double waited = clock_seconds() - start, nap = waited / NAPS_PER_WAIT;
    if (waited < BUSY_SECONDS)
        sched_yield();
    else
        nanosleep(
            &(struct timespec){.tv_nsec = (long)(1e9 * (nap < LONGEST_NAP ? nap : LONGEST_NAP))},
            NULL);
}

void wait_patiently(MpiRequest request) {
    for (double start = clock_seconds(); !mpi_is_complete(&request);)
        pause_since(start);
}

/* Transfers */

static size_t pieces_of(const RankTransfer *transfer) {
    return ceil_div(transfer->length, LONGEST_MPI_MESSAGE);
}

static MpiRequest start_piece(const RankTransfer *transfer, size_t piece, int tag) {
    size_t offset = piece * LONGEST_MPI_MESSAGE;
    size_t length = min_size(transfer->length - offset, LONGEST_MPI_MESSAGE);
    return transfer->is_send ? mpi_send(transfer->bytes + offset, length, transfer->rank, tag)
                             : mpi_receive(transfer->bytes + offset, length, transfer->rank, tag);
}

/* The bytes move only while MPI is being asked, so this never naps. */
void ranks_transfer(const RankTransfer *transfers, size_t count) {
    size_t total = 0, started = 0;
    for (size_t i = 0; i < count; i++)
        total += pieces_of(&transfers[i]);
    MpiRequest *requests = scratch(total, sizeof *requests);
    for (size_t i = 0; i < count; i++)
        for (size_t piece = 0; piece < pieces_of(&transfers[i]); piece++)
            requests[started++] = start_piece(&transfers[i], piece, TAG_TRANSFER);
    for (size_t i = 0; i < total; i++)
        while (!mpi_is_complete(&requests[i]))
            sched_yield();
}

/* Sends `own` to every other rank, and receives theirs into the places given. */
static void exchange_with_all(Chars own, const Chars *places) {
    RankTransfer *transfers = scratch(2 * world.size, sizeof *transfers), *next = transfers;
    for (size_t step = 1; step < world.size; step++) {
        size_t rank = (world.rank + step) % world.size;
        *next++ = (RankTransfer){
            .rank = rank, .bytes = (char *)places[rank].bytes, .length = places[rank].length};
        *next++ = (RankTransfer){
            .rank = rank, .is_send = true, .bytes = (char *)own.bytes, .length = own.length};
    }
    ranks_transfer(transfers, (size_t)(next - transfers));
}

const Chars *ranks_gather(Chars own) {
    uint64_t *lengths = scratch(world.size, sizeof *lengths);
    Chars *all = scratch(world.size, sizeof *all);
    lengths[world.rank] = own.length;
    for (size_t rank = 0; rank < world.size; rank++)
        all[rank] = (Chars){.bytes = (const char *)&lengths[rank], .length = sizeof *lengths};
    exchange_with_all(all[world.rank], all);
    for (size_t rank = 0; rank < world.size; rank++)
        all[rank] = rank == world.rank
                        ? own
                        : (Chars){.bytes = scratch(lengths[rank], 1), .length = lengths[rank]};
    exchange_with_all(own, all);
    return all;
}

/* Meetings. A message is a header, and then its contents. */

typedef struct {
    uint64_t program, subject, length;
} MessageHeader;

/* From rank 0, a subject of this and an exit status takes the place of any answer. */
enum { DISMISSAL = 1 << 8 };

/* The files that have run so far. The order of the modules depends on what the checker has read,
 * so their digests are added. Those of std are part of the binary. */
static uint64_t digest_of_program(void) {
    uint64_t digest = 0;
    for (const Entry *entry = NULL; (entry = table_next(program->modules, entry));) {
        const Module *module = (const Module *)entry->value.object;
        if (module->statements && !module->source.is_std)
            digest += digest_with(0, module->source.text);
    }
    return digest;
}

static void send_message(size_t rank, MessageHeader header, Chars contents) {
    RankTransfer rest = {
        .rank = rank, .is_send = true, .bytes = (char *)contents.bytes, .length = contents.length};
    header.length = contents.length;
    wait_patiently(mpi_send(&header, sizeof header, rank, TAG_MEETING));
    for (size_t piece = 0; piece < pieces_of(&rest); piece++)
        wait_patiently(start_piece(&rest, piece, TAG_MEETING));
}

static Chars receive_contents(size_t rank, size_t length) {
    if (length == 0)
        return chars_of("");
    RankTransfer rest = {.rank = rank, .bytes = scratch(length, 1), .length = length};
    for (size_t piece = 0; piece < pieces_of(&rest); piece++)
        wait_patiently(start_piece(&rest, piece, TAG_MEETING));
    return (Chars){.bytes = rest.bytes, .length = length};
}

void rank_report(uint64_t subject, Chars contents) {
    send_message(0, (MessageHeader){.program = digest_of_program(), .subject = subject}, contents);
}

Chars rank_await(void) {
    MessageHeader header;
    wait_patiently(mpi_receive(&header, sizeof header, 0, TAG_MEETING));
    if (header.subject & DISMISSAL) {
        mpi_finish();
        _exit((int)(header.subject - DISMISSAL));
    }
    return receive_contents(0, header.length);
}

static MessageHeader hear_header(size_t rank) {
    MessageHeader header;
    MpiRequest request = mpi_receive(&header, sizeof header, rank, TAG_MEETING);
    for (double start = clock_seconds(); !mpi_is_complete(&request); pause_since(start))
        end_if_failed(rank);
    return header;
}

const char *rank_try_to_hear(size_t rank, uint64_t subject, Chars *contents) {
    MessageHeader header = hear_header(rank);
    *contents = receive_contents(rank, header.length);
    is_awaiting[rank] = true;
    if (header.program != digest_of_program())
        return "runs another program than rank 0, or has imported another file";
    return header.subject == subject ? NULL : "has not computed the same values as rank 0";
}

Chars rank_hear(size_t rank, uint64_t subject) {
    Chars contents;
    const char *problem = rank_try_to_hear(rank, subject, &contents);
    if (problem)
        fail("rank %zu %s", rank, problem);
    return contents;
}

bool rank_is_awaiting(size_t rank) {
    if (!is_awaiting[rank] && mpi_has_message(rank, TAG_MEETING)) {
        MessageHeader header;
        wait_patiently(mpi_receive(&header, sizeof header, rank, TAG_MEETING));
        receive_contents(rank, header.length);
        is_awaiting[rank] = true;
    }
    return is_awaiting[rank];
}

void ranks_dismiss(int status) {
    for (size_t rank = 1; rank < world.size; rank++)
        send_message(rank, (MessageHeader){.subject = DISMISSAL + (uint8_t)status}, (Chars){0});
}

void rank_tell(size_t rank, Chars contents) {
    is_awaiting[rank] = false;
    send_message(rank, (MessageHeader){0}, contents);
}

void ranks_announce(Chars contents) {
    for (size_t rank = 1; rank < world.size; rank++)
        rank_tell(rank, contents);
}

#include "parallel/host.h"

#include <inttypes.h>

#include "base/text/unicode.h"
#include "parallel/disk.h"
#include "parallel/errand.h"
#include "parallel/guess.h"
#include "parallel/ranks/ranks.h"
#include "parallel/shift.h"

static Value call_plainly(const Args *args) {
    return args->builtin->body(args);
}

/* Such as read_file("data.csv"), for messages. */
static const char *call_text(const Args *args) {
    bool has_text = args->count > 0 && value_is_text(args->values[0]);
    return scratch_text("%s(%s)", args->builtin->name,
                        has_text ? quoted(value_chars(args->values[0])) : "");
}

/* In an item */

static void post_read(const Args *args, Value result) {
    ReadNote note = {.question =
                         digest_with(parcel_digest(args->machine,
                                                   list_value(list_of(args->values, args->count))),
                                     chars_of(args->builtin->name)),
                     .answer = parcel_digest(args->machine, result)};
    Text *contents = text_new();
    text_append_chars(contents, (Chars){.bytes = (const char *)&note, .length = sizeof note});
    text_append_string(contents, call_text(args));
    item_post(EVENT_READ, blob_of(text_chars(contents)));
}

/* An item may have written the file, so in its turn only rank 0's disk will do. */
static bool is_answered_here(const Args *args, FileView files) {
    if (!(args->builtin->traits & READS_FILE))
        return (args->builtin->traits & ASKS_HOST) && rank_index() == 0;
    FileCopy copy = disk_copy(args);
    return rank_index() == 0 ? copy != COPY_UNFIT : copy == COPY_PLAIN && files != FILES_CURRENT;
}

/* The questions with no arguments are those of clocks and the like, which are of use only where the
 * item runs. */
static Value pass_in_item(const Args *args) {
    if ((args->builtin->traits & ASKS_HOST) && args->count == 0)
        return call_plainly(args);
    FileView files = turn_files();
    if (!is_answered_here(args, files))
        return errand_send(args);
    if (files == FILES_GUESSED) {
        item_attend(); /* this item may be polling for another's write */
        return guess_answer(args);
    }
    Value result = call_plainly(args);
    if (files == FILES_FIXED && rank_count() > 1 && (args->builtin->traits & READS_FILE) &&
        disk_copy(args) == COPY_PLAIN)
        post_read(args, result);
    return result;
}

/* Elsewhere, under MPI. Rank 0 hears from all before it acts, so that none is still reading what it
 * is about to change. */

static Chars sealed_result(const Args *args, Value result) {
    Blob **sealed = blob_holder();
    *sealed = parcel_seal(args->machine, NULL, &result, 1);
    return blob_chars(*sealed);
}

static Value do_on_first_rank(const Args *args, uint64_t subject) {
    disk_note_call(args);
    if (rank_index() > 0) {
        rank_report(subject, (Chars){0});
        return parcel_unseal(args->machine, NULL, rank_await())->items[0];
    }
    for (size_t rank = 1; rank < rank_count(); rank++)
        rank_hear(rank, subject);
    Value result = call_plainly(args);
    ranks_announce(sealed_result(args, result));
    return result;
}

static Chars digest_text(const Args *args, Value result) {
    return chars_of(scratch_text("%" PRIx64, parcel_digest(args->machine, result)));
}

/* It reports the digest of what it has read, or nothing if it has no fit copy. An empty answer
 * says that rank 0 has the same. */
static Value read_on_other_rank(const Args *args, uint64_t subject) {
    Value own = disk_copy(args) == COPY_PLAIN ? call_plainly(args) : ABSENT;
    rank_report(subject, is_absent(own) ? (Chars){0} : digest_text(args, own));
    Chars answer = rank_await();
    return answer.length > 0 ? parcel_unseal(args->machine, NULL, answer)->items[0] : own;
}

/* A rank that lacks the file is sent the result. So is one whose copy differs from a file that has
 * changed in this run, as on a disk that is not shared. */
static Value read_on_first_rank(const Args *args, uint64_t subject) {
    bool must_agree = disk_copy(args) != COPY_UNFIT && !disk_copy_is_new(args);
    Value result = call_plainly(args);
    Chars digest = digest_text(args, result), sealed = {0};
    bool *lacks = scratch(rank_count(), sizeof *lacks);
    for (size_t rank = 1; rank < rank_count(); rank++) {
        Chars other = rank_hear(rank, subject);
        lacks[rank] = !chars_equal(other, digest);
        if (lacks[rank] && other.length > 0 && must_agree)
            fail("the ranks' data differ: the file %s is not the same on rank %zu as on rank 0",
                 quoted(arg_text(args, 0)), rank);
    }
    for (size_t rank = 1; rank < rank_count(); rank++) {
        if (lacks[rank] && !sealed.bytes)
            sealed = sealed_result(args, result);
        rank_tell(rank, lacks[rank] ? sealed : (Chars){0});
    }
    return result;
}

static Value pass_among_ranks(const Args *args) {
    uint64_t subject =
        digest_with(context.at ? context.at->range.begin : 0, chars_of(args->builtin->name));
    if (never_returns(args->builtin))
        return call_plainly(args); /* every rank ends itself */
    if (args->builtin->traits & READS_FILE)
        return (rank_index() == 0 ? read_on_first_rank : read_on_other_rank)(args, subject);
    return do_on_first_rank(args, subject);
}

Value pass_host_gate(const Args *args) {
    if (args->machine->is_in_item)
        return pass_in_item(args);
    return rank_count() > 1 ? pass_among_ranks(args) : call_plainly(args);
}

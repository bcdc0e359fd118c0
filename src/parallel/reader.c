#include "parallel/reader.h"

#include "parallel/errand.h"
#include "parallel/failure.h"
#include "parallel/host.h"
#include "parallel/ranks/ranks.h"
#include "parallel/shift.h"

/* Between ranks, events go in batches. One that ends in an errand is followed by another. */
typedef struct {
    uint64_t kind, item, length;
} EventHeader;

void take_results(const Reader *reader, size_t first, Chars sealed) {
    Mark mark = temporaries_mark();
    const List *values = parcel_unseal(reader->machine, reader->originals, sealed);
    for (size_t i = 0; i < values->count; i++)
        reader->results->items[first + i] = value_retain(values->items[i]);
    temporaries_cut(mark);
}

static void set_form(const Reader *reader, Chars form) {
    text_truncate(reader->form, 0);
    text_append_chars(reader->form, form);
}

/* On a rank other than 0 */

static Chars send_batch(const Reader *reader) {
    rank_report(reader->subject, text_chars(reader->outbox));
    text_truncate(reader->outbox, 0);
    return rank_await();
}

static Blob *forward(const Reader *reader, EventKind kind, size_t item, Chars contents) {
    if (kind == EVENT_FORM && chars_equal(text_chars(reader->form), contents))
        return NULL;
    if (kind == EVENT_FORM)
        set_form(reader, contents);
    EventHeader header = {.kind = kind, .item = item, .length = contents.length};
    size_t size = sizeof header + round_up(contents.length, sizeof(uint64_t));
    char *out = memset(text_reserve(reader->outbox, size), 0, size);
    memcpy(out, &header, sizeof header);
    if (contents.length)
        memcpy(out + sizeof header, contents.bytes, contents.length);
    text_advance(reader->outbox, size);
    /* A failure gets no answer: rank 0 reports the first, and ends every rank. */
    return kind == EVENT_ERRAND || kind == EVENT_FAILURE ? blob_of(send_batch(reader)) : NULL;
}

/* On rank 0 */

static void compare_read(const Reader *reader, Chars contents) {
    ReadNote note;
    memcpy(&note, contents.bytes, sizeof note);
    Str *question = str_new((Chars){.bytes = contents.bytes, .length = sizeof note.question});
    Value own[] = {i64_value((int64_t)reader->rank), i64_value((int64_t)note.answer)};
    Value earlier = table_get(reader->reads, question);
    if (is_absent(earlier))
        table_set(reader->reads, question, list_value(list_of(own, COUNT_OF(own))));
    else if (earlier.list->items[0].i64 != own[0].i64 && earlier.list->items[1].i64 != own[1].i64)
        fail("the ranks' data differ: %.*s gave one thing on rank %zu, and another on rank %zu",
             (int)(contents.length - sizeof note), contents.bytes + sizeof note,
             (size_t)earlier.list->items[0].i64, reader->rank);
}

bool event_ends_call(const Reader *reader, const Event *event) {
    return event->kind == EVENT_FORM && !reader->outbox && reader->form->length > 0 &&
           !chars_equal(text_chars(reader->form), blob_chars(event->contents));
}

Blob *read_event(Reader *reader, EventKind kind, size_t item, Chars contents) {
    if (reader->outbox && kind != EVENT_RESULTS)
        return forward(reader, kind, item, contents);
    switch (kind) {
    case EVENT_OUTPUT:
        output_write(contents);
        break;
    case EVENT_ERROR_OUTPUT:
        output_write_error(contents);
        break;
    case EVENT_RESULTS:
        take_results(reader, item, contents);
        break;
    case EVENT_FORM:
        if (item == 0)
            set_form(reader, contents);
        require_same_form(text_chars(reader->form), contents, item);
        break;
    case EVENT_READ:
        if (reader->is_spread)
            compare_read(reader, contents);
        else
            item_post(kind, blob_of(contents));
        break;
    case EVENT_GUESS:
        turn_pass_on(kind, contents);
        break;
    case EVENT_ERRAND:
        return errand_do(reader->machine, reader->originals, contents);
    case EVENT_FAILURE:
        failure_raise(contents, reader->machine, reader->originals, reader->site);
    }
    return NULL;
}

/* Gives whether another batch will follow. */
static bool read_batch(Reader *reader) {
    Mark mark = temporaries_mark();
    Chars batch = rank_hear(reader->rank, reader->subject);
    Blob **answer = blob_holder();
    for (const char *at = batch.bytes; at < chars_end(batch);) {
        const EventHeader *header = (const EventHeader *)at;
        Chars contents = {.bytes = at + sizeof *header, .length = header->length};
        *answer = read_event(reader, (EventKind)header->kind, header->item, contents);
        at = contents.bytes + round_up(contents.length, sizeof(uint64_t));
    }
    bool has_answer = *answer != NULL;
    if (has_answer)
        rank_tell(reader->rank, blob_chars(*answer));
    temporaries_cut(mark);
    return has_answer;
}

void read_other_ranks(Reader *reader) {
    if (reader->outbox) {
        set_form(reader, send_batch(reader));
        return;
    }
    for (reader->rank = 1; reader->rank < rank_count(); reader->rank++)
        while (read_batch(reader))
            continue;
    ranks_announce(text_chars(reader->form));
}

/* The sum is a reduce-scatter and then an all-gather. Each rank owns one slice of the elements. It
 * gets that slice of every node that any rank has added, adds them along the one tree, and sends
 * the result to all. A rank that has one node so sends just under twice the elements' size. */
#include "parallel/spread.h"

#include "base/error.h"
#include "parallel/ranks/ranks.h"

/* A run of items has at most two highest nodes at each level. */
enum { MOST_NODES = 2 * 64 };

size_t first_item_of(size_t rank, size_t item_count) {
    return ceil_div(rank * item_count, rank_count());
}

/* The rank so many places on. Each starts with a different one, so that none is swamped. */
static size_t other_rank(size_t step) {
    return (rank_index() + step) % rank_count();
}

void spread_results(const Reader *reader) {
    size_t count = reader->results->count, first = first_item_of(rank_index(), count);
    Blob **own = blob_holder();
    *own = parcel_seal(reader->machine, reader->originals, reader->results->items + first,
                       first_item_of(rank_index() + 1, count) - first);
    const Chars *all = ranks_gather(blob_chars(*own));
    for (size_t step = 1; step < rank_count(); step++)
        take_results(reader, first_item_of(other_rank(step), count), all[other_rank(step)]);
}

typedef struct {
    size_t offset, length;
} Slice;

static Slice slice_of(size_t rank, size_t length) {
    size_t units = length / SLICE_ALIGNMENT, begin = units * rank / rank_count();
    size_t end = units * (rank + 1) / rank_count();
    return (Slice){.offset = begin * SLICE_ALIGNMENT, .length = (end - begin) * SLICE_ALIGNMENT};
}

typedef struct {
    Chars form;
    size_t length; /* of all the elements */
    Subtotals *subtotals;
    Subtotal *slices; /* this rank's slice of every node */
    RankTransfer *transfers;
    size_t transfer_count;
} AllReduce;

static void add_transfer(AllReduce *r, size_t rank, bool is_send, char *bytes, size_t length) {
    r->transfers[r->transfer_count++] =
        (RankTransfer){.rank = rank, .is_send = is_send, .bytes = bytes, .length = length};
}

static const Subtotal *own_node(const AllReduce *r, size_t first) {
    const Subtotal *node = r->subtotals->waiting;
    while (node->first != first)
        node = node->next;
    return node;
}

static void send_slices(AllReduce *r, const Subtotal *node, Subtotal *kept) {
    memcpy(kept->elements->bytes, node->elements->bytes + kept->offset, kept->elements->length);
    kept->has_overflowed = node->has_overflowed;
    for (size_t step = 1; step < rank_count(); step++) {
        Slice slice = slice_of(other_rank(step), r->length);
        add_transfer(r, other_rank(step), true, node->elements->bytes + slice.offset, slice.length);
    }
}

/* Makes room for this rank's slice of each node that a rank has, and has it sent. */
static void plan_nodes_of(AllReduce *r, size_t rank) {
    size_t count = r->subtotals->item_count, end = first_item_of(rank + 1, count);
    Slice slice = slice_of(rank_index(), r->length);
    for (size_t first = first_item_of(rank, count); first < end;) {
        Subtotal *kept = subtotal_new(r->form, slice.length);
        kept->first = first;
        kept->level = highest_level(first, end, count);
        kept->offset = slice.offset;
        kept->next = r->slices;
        r->slices = kept;
        if (rank == rank_index())
            send_slices(r, own_node(r, first), kept);
        else
            add_transfer(r, rank, false, kept->elements->bytes, slice.length);
        first += (size_t)1 << kept->level;
    }
}

/* Leaves this rank's slice of the total as the one subtotal. */
static void reduce_scatter(AllReduce *r) {
    for (size_t step = 0; step < rank_count(); step++)
        plan_nodes_of(r, other_rank(step));
    ranks_transfer(r->transfers, r->transfer_count);
    subtotal_free(r->subtotals->waiting);
    r->subtotals->waiting = NULL;
    for (Subtotal *slice; (slice = r->slices);) {
        r->slices = slice->next;
        subtotals_add(r->subtotals, slice);
    }
}

static void all_gather(AllReduce *r) {
    Subtotal *own = r->subtotals->waiting, *total = subtotal_new(r->form, r->length);
    assert(own);
    memcpy(total->elements->bytes + own->offset, own->elements->bytes, own->elements->length);
    total->has_overflowed = own->has_overflowed;
    r->transfer_count = 0;
    for (size_t step = 1; step < rank_count(); step++) {
        Slice slice = slice_of(other_rank(step), r->length);
        add_transfer(r, other_rank(step), false, total->elements->bytes + slice.offset,
                     slice.length);
        add_transfer(r, other_rank(step), true, own->elements->bytes, own->elements->length);
    }
    ranks_transfer(r->transfers, r->transfer_count);
    subtotal_free(own);
    r->subtotals->waiting = total;
}

static void share_overflow(Subtotal *total) {
    const Chars *all = ranks_gather((Chars){.bytes = "!", .length = total->has_overflowed});
    for (size_t rank = 0; rank < rank_count(); rank++)
        total->has_overflowed |= all[rank].length > 0;
}

void spread_sum(const Reader *reader, Subtotals *subtotals) {
    AllReduce r = {.form = text_chars(reader->form),
                   .length = form_length(text_chars(reader->form)),
                   .subtotals = subtotals,
                   .transfers = scratch(2 * rank_count() * MOST_NODES, sizeof(RankTransfer))};
    reduce_scatter(&r);
    all_gather(&r);
    if (form_can_overflow(r.form))
        share_overflow(subtotals->waiting);
}

#include "parallel/shift.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/pool.h"
#include "gpu/gpu.h"
#include "random/random.h"
#include "vm/call.h"

/* Blocks grow until they take this long, which makes their cost small beside that of the items. */
enum { BLOCK_NS = 100 * 1000 };

/* The shift whose item this thread is in. Through `outer` it leads to those around it. */
static _Thread_local Shift *current;

static bool is_called_off(void) {
    for (const Shift *shift = current; shift; shift = shift->outer)
        if (shift->item >= shift->job->wanted_end || shift->turn.has_guessed_wrongly)
            return true;
    return false;
}

static OutputFn post_output;

static void step_in(Shift *shift) {
    shift->outer = current;
    shift->outer_output = output_divert(post_output);
    shift->machine->is_in_item = true;
    current = shift;
    interrupt_set_test(is_called_off);
}

static void step_out(const Shift *shift) {
    current = shift->outer;
    shift->machine->is_in_item = current != NULL;
    output_divert(shift->outer_output);
}

/* What an item asks of its caller */

Shift *item_shift(void) {
    return current;
}

void item_attend(void) {
    Shift *shift = current;
    if (!shift->attend)
        return;
    step_out(shift);
    shift->attend(shift);
    step_in(shift);
}

void item_post(EventKind kind, Blob *contents) {
    job_post(current->job, current->block, kind, current->item, contents);
}

static void post_output(Chars chars, bool is_error) {
    turn_pass_on(is_error ? EVENT_ERROR_OUTPUT : EVENT_OUTPUT, chars);
    item_attend();
}

Chars item_run_errand(Blob *request) {
    Shift *shift = current;
    item_post(EVENT_ERRAND, request);
    Blob **answer = blob_holder();
    for (;;) {
        uint64_t news = job_news(shift->job);
        item_attend();
        if ((*answer = job_take_answer(shift->job, shift->block)))
            return blob_chars(*answer);
        check_interrupt(NULL);
        job_wait(shift->job, news);
    }
}

const Captives *item_captives(void) {
    return current->captives;
}

/* Running items */

static Value value_at(const Shift *shift, size_t index) {
    return shift->values ? shift->values[index] : parcel_value(shift->unpacker, index);
}

static size_t count_of(const List *handles) {
    return handles ? handles->count : 0;
}

static void drop_handles(List *handles, size_t kept) {
    while (count_of(handles) > kept)
        list_pop(handles);
}

static Value call_on_item(const Shift *shift) {
    const PmapJob *job = shift->job;
    context.at = job->site;
    check_interrupt(NULL);
    random_set_state(&runtime()->random, (RandomState){.seed = job->key, .stream = shift->item});
    Value item = job->has_rows ? sequence_item(value_at(shift, 1), shift->item)
                               : value_at(shift, 1 + shift->item);
    return call_value(shift->machine, value_at(shift, 0), &item, 1);
}

/* The first that is noted is the one reported. */
static void note_failure(void *data, const char *message) {
    Shift *shift = data;
    if (!shift->failure.message)
        failure_note(&shift->failure, shift->machine, shift->base, message);
}

static void attempt_item(void *data) {
    Shift *shift = data;
    shift->attempted = call_on_item(shift);
}

/* Gives ABSENT if the item has guessed wrongly, and then its failure does not count either. */
static Value speculate(Shift *shift) {
    bool succeeded = machine_protect(shift->machine, attempt_item, note_failure, shift);
    if (current != shift)
        step_in(shift); /* it has failed in item_attend() */
    if (!interrupt_was_requested() && !turn_check_guesses()) {
        failure_clear(&shift->failure);
        return ABSENT;
    }
    if (!succeeded)
        fail("out of memory"); /* shown only if the item's own failure could not be noted */
    check_interrupt(shift->job->site);
    return shift->attempted;
}

/* The handles that an item opens last only as long as it does. */
static Value run_once(Shift *shift, bool may_guess) {
    Machine *machine = shift->machine;
    size_t streams = count_of(machine->streams), models = count_of(machine->models);
    Value result = may_guess ? speculate(shift) : call_on_item(shift);
    drop_handles(machine->streams, streams);
    drop_handles(machine->models, models);
    return result;
}

static Value run_item(Shift *shift) {
    turn_begin();
    Mark mark = temporaries_mark();
    Value result = run_once(shift, shift->job->may_act);
    if (!is_absent(result))
        return result;
    temporaries_cut(mark);
    turn_begin_again();
    return run_once(shift, false);
}

/* Within a block, only a form that is new is posted. */
static void add_result(Shift *shift, Value result, Text *last_form) {
    Subtotal *subtotal = subtotal_of(result, shift->item);
    bool is_new = !chars_equal(text_chars(last_form), blob_chars(subtotal->form));
    subtotal->next = shift->subtotals.waiting;
    shift->subtotals.waiting = subtotal; /* so that a failure frees it */
    if (is_new) {
        text_truncate(last_form, 0);
        text_append_chars(last_form, blob_chars(subtotal->form));
        item_post(EVENT_FORM, blob_of(text_chars(last_form)));
    }
    shift->subtotals.waiting = subtotal->next;
    subtotals_add(&shift->subtotals, subtotal);
}

static void hand_in_subtotals(Shift *shift) {
    for (Subtotal *subtotal; (subtotal = shift->subtotals.waiting);) {
        shift->subtotals.waiting = subtotal->next;
        subtotals_add(&shift->job->subtotals, subtotal);
    }
}

static void run_items(void *data) {
    Shift *shift = data;
    PmapJob *job = shift->job;
    if (!shift->values && !shift->unpacker)
        shift->unpacker =
            parcel_borrow(shift->machine, &job->parcel, shift->captives, shift->lender);
    Mark start = temporaries_mark();
    List *results = list_new(0);
    Text *last_form = text_new();
    Mark mark = temporaries_mark();
    for (size_t item = shift->block->first; item < shift->block->end; item++) {
        shift->item = item;
        Value result = run_item(shift);
        if (job->is_sum)
            add_result(shift, result, last_form);
        else if (shift->results)
            shift->results[item] = value_retain(result);
        else
            list_push(results, result);
        temporaries_cut(mark);
    }
    if (results->count > 0)
        job_post(job, shift->block, EVENT_RESULTS, shift->block->first,
                 parcel_seal(shift->machine, shift->captives, results->items, results->count));
    temporaries_cut(start);
    hand_in_subtotals(shift);
}

typedef struct {
    const Shift *shift;
    Blob *sealed;
} Sealing;

static void seal_failure(void *data) {
    Sealing *sealing = data;
    const Shift *shift = sealing->shift;
    Mark mark = temporaries_mark();
    sealing->sealed =
        failure_seal(&shift->failure, shift->machine, shift->captives, shift->job->site);
    temporaries_cut(mark);
}

static void post_failure(Shift *shift) {
    Sealing sealing = {.shift = shift};
    protect(seal_failure, ignore_failure, &sealing);
    failure_clear(&shift->failure);
    subtotal_free(shift->subtotals.waiting);
    job_fail_block(shift->job, shift->block, shift->item, sealing.sealed);
}

bool shift_run_block(Shift *shift) {
    PmapJob *job = shift->job;
    ItemBlock *block = shift->block = job_claim(job, max_size(shift->block_size, 1));
    if (!block)
        return false;
    size_t count = block->end - block->first;
    shift->item = block->first;
    shift->base = shift->machine->frame;
    shift->subtotals = (Subtotals){.item_count = job->subtotals.item_count};
    uint64_t start = clock_nanoseconds();
    step_in(shift);
    bool succeeded = machine_protect(shift->machine, run_items, note_failure, shift);
    step_out(shift);
    if (!succeeded) {
        post_failure(shift);
        return false;
    }
    uint64_t time = clock_nanoseconds() - start;
    shift->block_size = time < BLOCK_NS ? 2 * count : count * BLOCK_NS / (size_t)time;
    job->finished += count;
    job_end_block(job, block);
    return true;
}

/* A worker */

static void adopt_callers_state(Machine *own, const PmapJob *job) {
    const Machine *caller = job->caller;
    own->words = caller->words;
    own->word_count = caller->word_count;
    own->hides_words = caller->hides_words;
    own->first_folder = caller->first_folder;
    own->host_gate = caller->host_gate;
    own->frame->depth = job->depth;
    own->frame->callee = job->name;
    pool_limit_thread(job->threads_each);
}

static void work_through(void *data) {
    Shift *shift = data;
    Mark mark = temporaries_mark();
    shift->captives = captives_new();
    while (shift_run_block(shift))
        continue;
    temporaries_cut(mark);
}

/* The lender is counted by all that points into the caller's memory, which must not outlast the
 * call. If anything in the machine still does, the whole machine goes. */
bool shift_of_worker(void *job, Machine *own) {
    static _Thread_local Object lender = {.references = 1};
    adopt_callers_state(own, job);
    protect(work_through, ignore_failure, &(Shift){.job = job, .machine = own, .lender = &lender});
    gpu_wait();
    if (own->streams)
        list_clear(own->streams);
    if (own->models)
        list_clear(own->models);
    if (!is_unshared(&lender))
        collect_cycles();
    return is_unshared(&lender);
}

#include "parallel/pmap.h"

#include "base/compiling.h"
#include "base/interrupt.h"
#include "base/pool.h"
#include "base/profile.h"
#include "base/text/progress.h"
#include "parallel/disk.h"
#include "parallel/host.h"
#include "parallel/ranks/ranks.h"
#include "parallel/shift.h"
#include "parallel/spread.h"
#include "parallel/team.h"
#include "random/random.h"

/* One call, on the caller's side. Releasing it stops the workers, so a failure needs no cleanup. */
typedef struct {
    Object object;
    PmapJob job;
    Reader reader;
    Shift shift;
    Team *team; /* while it has the job; or NULL */
    Progress *progress;
    size_t shown; /* the items that the bar has counted */

    /* The caller's own state, which its items replace */
    Random random;
    size_t thread_limit;
    struct NanGuard *nan_guard;
} Pmap;

static void recall_workers(Pmap *pmap) {
    if (!pmap->team)
        return;
    job_call_off(&pmap->job, 0);
    team_recall(pmap->team);
    pmap->team = NULL;
}

static void destroy_pmap(Object *object) {
    Pmap *pmap = (Pmap *)object;
    recall_workers(pmap);
    job_close(&pmap->job);
    runtime()->random = pmap->random;
    runtime()->nan_trap.guard = pmap->nan_guard;
    pool_limit_thread(pmap->thread_limit);
    memory_free(pmap, sizeof *pmap);
}

/* Reading events */

static void move_bar(Pmap *pmap) {
    for (size_t finished = pmap->job.finished; pmap->progress && pmap->shown < finished;
         pmap->shown++)
        progress_step(pmap->progress);
}

/* In the middle of one of the caller's items, it stops short of an event that would end the call,
 * since the item would be blamed. */
static JobFront read_events(Pmap *pmap, bool is_in_item) {
    move_bar(pmap);
    for (Mark mark = temporaries_mark();; temporaries_cut(mark)) {
        JobFront front = job_front(&pmap->job);
        const Event *event = front.event;
        if (!event)
            return front;
        if (is_in_item && event_ends_call(&pmap->reader, event)) {
            job_call_off(&pmap->job, event->item + 1);
            return front;
        }
        job_drop_event(&pmap->job, read_event(&pmap->reader, event->kind, event->item,
                                              blob_chars(event->contents)));
    }
}

static void attend_in_item(Shift *shift) {
    read_events((Pmap *)((char *)shift - offsetof(Pmap, shift)), true);
}

static void read_failure(Pmap *pmap, const ItemBlock *block) {
    recall_workers(pmap);
    read_event(&pmap->reader, EVENT_FAILURE, block->first,
               block->failure ? blob_chars(block->failure) : (Chars){0});
}

/* Sharing out the work */

/* An interrupt is shown where it stopped the caller, without waiting for the items before. */
static bool run_own_block(Pmap *pmap) {
    if (shift_run_block(&pmap->shift))
        return true;
    context.at = pmap->job.site;
    if (pmap->shift.block && interrupt_was_requested())
        read_failure(pmap, pmap->shift.block);
    return false;
}

/* The caller takes no item while another waits for it. If it stands back, it takes none unless the
 * workers fail to show up. */
static void see_through(Pmap *pmap, bool stands_back) {
    bool has_work = true;
    for (;;) {
        uint64_t news = job_news(&pmap->job);
        JobFront front = read_events(pmap, false);
        if (front.is_over)
            return;
        if (front.has_failed)
            read_failure(pmap, front.block);
        if (has_work && !stands_back && !front.has_errands) {
            has_work = run_own_block(pmap);
            continue;
        }
        check_interrupt(pmap->job.site);
        if (!job_wait(&pmap->job, news) && !job_front(&pmap->job).block)
            stands_back = false;
    }
}

/* Errands would wait for as long as an item of the caller's own took. So if there may be any, one
 * more worker takes its place; but not under a profile, which sees only the caller's thread. For
 * tests, COMPILE_ALWAYS has it stand back too. */
static void run_own_share(Pmap *pmap, Team *team) {
    PmapJob *job = &pmap->job;
    job->threads_each = pool_threads() / job->sharers;
    pool_limit_thread(job->threads_each);
    pmap->team = team;
    bool only_serves = job->may_act && !is_profiling();
    size_t wanted = only_serves ? job->sharers : job->sharers - 1;
    size_t workers = team ? team_offer(team, wanted, shift_of_worker, job) : 0;
    see_through(pmap, workers > 0 && (only_serves || compile_mode() == COMPILE_ALWAYS));
    recall_workers(pmap);
    pool_limit_thread(pmap->thread_limit);
}

/* Setting up */

static uint64_t take_key(void) {
    if (level_that_splits(&runtime()->random))
        fail("pmap cannot run under vmap; put the vmap inside the function");
    IntegerRange range = {.low = 0, .high = INT64_MAX};
    return (uint64_t)array_get_i64(random_integers(&runtime()->random, range, I64, SCALAR_SHAPE),
                                   0);
}

/* A limit on steps counts those of one thread. */
static size_t sharers_for(size_t items) {
    bool has_limit = runtime()->interrupt.steps_left != SIZE_MAX;
    return has_limit ? 1 : min_size(pool_threads(), max_size(items, 1));
}

/* f, and then the items; or a tensor, whose rows each worker takes for itself. */
static const List *values_to_capture(Value f, Value xs) {
    if (xs.kind != KIND_LIST)
        return list_of((Value[]){f, xs}, 2);
    List *values = list_new(1 + xs.list->count);
    values->items[values->count++] = value_retain(f);
    for (size_t i = 0; i < xs.list->count; i++)
        values->items[values->count++] = value_retain(xs.list->items[i]);
    return values;
}

static List *list_of_units(size_t count) {
    List *list = list_new(count);
    while (list->count < count)
        list->items[list->count++] = UNIT;
    return list;
}

/* A bar, if the sequence has come straight from a call of `progress`. */
static Progress *bar_for(const Args *args, size_t items) {
    const Machine *machine = args->machine;
    bool is_asked_for =
        machine->last_progress.sequence == args->values[1].object &&
        machine->last_progress.effect + 1 == runtime()->transforms.last_effect.count;
    return is_asked_for ? progress_start(str_chars(machine->last_progress.label), (double)items)
                        : NULL;
}

static Reader reader_for(const Args *args, const Captives *captives, size_t result_count) {
    return (Reader){.machine = args->machine,
                    .originals = captives,
                    .site = context.at,
                    .results = list_of_units(result_count),
                    .form = text_new()};
}

/* Ranks that are at the same call have the same key, and as many items and captives. */
static void spread_reader(Reader *reader, uint64_t key, size_t count) {
    reader->is_spread = true;
    reader->subject = hash_with(hash_with(key, count), reader->originals->values.count);
    reader->outbox = rank_index() > 0 ? text_new() : NULL;
    reader->reads = table_new(0);
}

/* It is the newest temporary, so it is released before all that the workers read. */
static Pmap *pmap_new(const Reader *reader) {
    static const Class pmap_class = {.destroy = destroy_pmap};
    Pmap *pmap = object_new(&pmap_class, sizeof *pmap);
    *pmap = (Pmap){.object = pmap->object,
                   .reader = *reader,
                   .random = runtime()->random,
                   .thread_limit = pool_limit_thread(0),
                   .nan_guard = runtime()->nan_trap.guard};
    pool_limit_thread(pmap->thread_limit);
    runtime()->nan_trap.guard = NULL;
    return temporary(pmap);
}

static Pmap *run_items(const Args *args, bool is_sum) {
    Machine *machine = args->machine;
    size_t count = sequence_length(args->values[1]);
    bool is_spread = rank_count() > 1 && !machine->is_in_item;
    size_t first = is_spread ? first_item_of(rank_index(), count) : 0;
    size_t end = is_spread ? first_item_of(rank_index() + 1, count) : count;
    size_t sharers = sharers_for(end - first);
    uint64_t key = take_key();
    FileView files = turn_files();
    if (!machine->host_gate)
        machine->host_gate = pass_host_gate;

    Team *team = sharers > 1 ? team_idle(machine) : NULL;
    const List *values = values_to_capture(args->values[0], args->values[1]);
    Captured captured = parcel_capture(machine, values->items, values->count, sharers > 1);
    Reader reader = reader_for(args, captured.captives, is_sum ? 0 : count);
    if (is_spread)
        spread_reader(&reader, key, count);
    Progress *progress = bar_for(args, end - first);

    Pmap *pmap = pmap_new(&reader);
    pmap->progress = progress;
    pmap->job = (PmapJob){.caller = machine,
                          .name = args->builtin->name,
                          .site = context.at,
                          .depth = machine->frame->depth,
                          .parcel = captured.parcel,
                          .has_rows = args->values[1].kind != KIND_LIST,
                          .is_sum = is_sum,
                          .may_act = captured.may_act,
                          .files = files,
                          .key = key,
                          .sharers = sharers};
    job_open(&pmap->job, first, end, count);
    pmap->shift = (Shift){.job = &pmap->job,
                          .machine = machine,
                          .captives = captured.captives,
                          .values = values->items,
                          .results = reader.results->items,
                          .attend = attend_in_item};
    run_own_share(pmap, team);
    if (is_spread)
        read_other_ranks(&pmap->reader);
    if (is_spread && captured.may_act)
        disk_share_errands(machine);
    return pmap;
}

Value parallel_map(const Args *args) {
    Mark mark = temporaries_mark();
    const Reader *reader = &run_items(args, false)->reader;
    if (reader->is_spread)
        spread_results(reader);
    return value_keep(mark, list_value(reader->results));
}

Value parallel_sum(const Args *args) {
    Mark mark = temporaries_mark();
    Pmap *pmap = run_items(args, true);
    Subtotals *subtotals = &pmap->job.subtotals;
    if (subtotals->item_count == 0)
        return value_keep(mark, number_value(0));
    if (pmap->reader.is_spread)
        spread_sum(&pmap->reader, subtotals);
    const Subtotal *total = subtotals->waiting;
    if (total->has_overflowed)
        fail("a sum of integers overflows i64");
    return value_keep(mark, tree_of(blob_chars(total->form), total->elements->bytes));
}

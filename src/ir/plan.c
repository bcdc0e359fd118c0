/* The fusion planner. It lists an expression's nodes in topological order, and then
 *
 * - chooses the values to store, by comparing the cost of storing each with that of computing it
 *   again (rematerialisation). Reference counts show which can be read again at all;
 * - gives each stored value the buffer of an operand that is dead by then, or else a new one;
 * - compiles the steps to one tile program. */
#include "ir/plan.h"

#include "base/pool.h"
#include "ir/plan_entry.h"

/* Costs are times for one element, relative to an addition. */
enum {
    READ_COST = 4,      /* of fetching one more operand from memory */
    CACHED_COST = 4,    /* of storing a value and fetching it again */
    UNCACHED_COST = 24, /* the same, for one too large for the caches */
    CACHED_BYTES = 8 << 20,
};

static size_t size_of_operand(const Step *step, int i) {
    const Pending *pending = pending_of(step->in[i]);
    return pending ? pending->size : 0;
}

/* The largest operand is computed first, as in Sethi and Ullman's order. That leaves cheap steps
 * next to their readers, where one loop can take them together. */
static int largest_operand(const Step *step) {
    int largest = 0;
    for (int i = 1; i < step->count; i++)
        if (size_of_operand(step, i) > size_of_operand(step, largest))
            largest = i;
    return largest;
}

/* Adds x after its operands, unless it is there already. Returns NULL once the plan is full. */
static PlanEntry *collect(Plan *plan, Array *x) {
    for (size_t i = 0; i < plan->count; i++)
        if (plan->entries[i].array == x)
            return &plan->entries[i];

    PlanEntry entry = {.array = x, .pending = pending_of(x)};
    const Step *step = entry.pending ? &entry.pending->step : &(Step){0};
    for (int first = largest_operand(step), turn = 0; turn < step->count; turn++) {
        int i = (first + turn) % step->count;
        if (step->in[i]->count == x->count && !(entry.operand[i] = collect(plan, step->in[i])))
            return NULL;
    }
    if (plan->count == PLAN_CAPACITY)
        return NULL;
    PlanEntry *added = &plan->entries[plan->count++];
    *added = entry;
    plan->steps += entry.pending != NULL;
    for (int i = 0; i < step->count; i++) {
        if (entry.operand[i]) {
            entry.operand[i]->uses++;
            entry.operand[i]->last_reader = added;
        }
    }
    return added;
}

static Plan *plan_new(void) {
    Plan *plan = scratch(1, sizeof *plan);
    plan->count = plan->steps = 0;
    return plan;
}

size_t plan_size(Pending *root) {
    Mark mark = temporaries_mark();
    Plan *plan = plan_new();
    size_t size = collect(plan, &root->array) ? plan->count : PLAN_CAPACITY + 1;
    temporaries_cut(mark);
    return size;
}

/* Choosing what to store */

static bool is_root(const PlanEntry *entry) {
    return !entry->last_reader;
}

/* Whether something outside the expression refers to the entry's array. */
static bool is_held(const PlanEntry *entry) {
    return entry->array->object.references > entry->uses;
}

/* One reference to the root is that of the reduction's caller, who will usually drop it. */
static bool may_be_read_again(const PlanEntry *entry) {
    if (!is_root(entry))
        return is_held(entry);
    return !is_unshared(entry->array) || entry->pending->demand != DEMAND_UNKNOWN;
}

/* The first read is free, because a stored result would have to be read too. */
static size_t cost_of_repeating(const Plan *plan, EntrySet needs) {
    size_t cost = 0, reads = 0;
    for (; needs; needs &= needs - 1) {
        const PlanEntry *entry = &plan->entries[__builtin_ctzll(needs)];
        if (entry->is_stored)
            reads++;
        else
            cost += step_cost(&entry->pending->step);
    }
    return cost + (reads > 1 ? reads - 1 : 0) * READ_COST;
}

static bool is_sole_holder_of_operand(const Plan *plan, EntrySet needs) {
    for (; needs; needs &= needs - 1) {
        const PlanEntry *entry = &plan->entries[__builtin_ctzll(needs)];
        if (!entry->pending && !is_held(entry))
            return true;
    }
    return false;
}

/* A reduction need write nothing to memory. Storing a value too large for the caches, for a read
 * that may not come, is therefore costly, unless the value can reuse an operand's buffer. */
static size_t cost_of_storing(const Plan *plan, const PlanEntry *entry) {
    bool is_doubtful = !plan->keeps_root && entry->pending->demand != DEMAND_CERTAIN &&
                       array_bytes(entry->array) > CACHED_BYTES;
    return is_doubtful && !is_sole_holder_of_operand(plan, entry->needs) ? UNCACHED_COST
                                                                         : CACHED_COST;
}

static bool is_worth_storing(const Plan *plan, const PlanEntry *entry) {
    if (is_root(entry) && plan->keeps_root)
        return true;
    return may_be_read_again(entry) &&
           cost_of_repeating(plan, entry->needs) > cost_of_storing(plan, entry);
}

static void choose_stored(Plan *plan) {
    for (size_t index = 0; index < plan->count; index++) {
        PlanEntry *entry = &plan->entries[index];
        entry->needs = (EntrySet)1 << index;
        for (int i = 0; i < TRACKS; i++)
            entry->needs |= entry->operand[i] ? entry->operand[i]->needs : 0;
        entry->is_stored = !entry->pending || is_worth_storing(plan, entry);
        if (entry->is_stored)
            entry->needs = (EntrySet)1 << index;
    }
}

static bool outlives_run(const PlanEntry *entry) {
    return is_held(entry) || entry->is_needed;
}

/* A step that stays pending after the run keeps its operands alive. */
static void mark_needed(Plan *plan) {
    for (size_t index = plan->count; index-- > 0;) {
        const PlanEntry *entry = &plan->entries[index];
        for (int i = 0; i < TRACKS; i++)
            if (entry->operand[i] && !entry->is_stored && outlives_run(entry))
                entry->operand[i]->is_needed = true;
    }
}

Plan *plan_for(Array *root, bool keeps_root) {
    Plan *plan = plan_new();
    plan->keeps_root = keeps_root;
    UNUSED const PlanEntry *collected = collect(plan, root);
    assert(collected);
    choose_stored(plan);
    mark_needed(plan);
    return plan;
}

/* Whether the entry is a stored operand whose buffer nothing can read after the run. */
static bool is_freed(const PlanEntry *entry) {
    const Buffer *buffer = entry->array->buffer;
    return !entry->pending && !outlives_run(entry) && buffer && buffer_is_writable(buffer);
}

/* Running */

static Array *target_for(Plan *plan, const PlanEntry *step) {
    for (PlanEntry *entry = plan->entries; entry < step; entry++) {
        if (is_freed(entry) && !entry->is_overwritten && entry->last_reader <= step &&
            array_bytes(entry->array) == array_bytes(step->array)) {
            entry->is_overwritten = true;
            return temporary(retain(entry->array));
        }
    }
    const Array *x = step->array;
    return x->count < MIN_LAZY ? array_unplaced(x->dtype, x->shape) : array_like(x, x->dtype);
}

static Location result_location(Plan *plan, PlanEntry *entry) {
    DType dtype = entry->array->dtype;
    if (!entry->is_stored)
        return is_root(entry) ? location_in_room(dtype) : location_in_register(dtype);
    entry->target = target_for(plan, entry);
    return (Location){.data = array_write(entry->target), .dtype = dtype};
}

static Location compile_step(Plan *plan, PlanEntry *entry) {
    const Step *step = &entry->pending->step;
    Location in[TRACKS];
    for (int i = 0; i < step->count; i++)
        in[i] = entry->operand[i] ? entry->operand[i]->location
                                  : location_of(step->in[i], entry->array->count);
    return tile_program_add(plan->program, step, entry->array->shape, in,
                            result_location(plan, entry));
}

/* Divides the time of a run among the sites that made its steps, and that of its reader. */
static void share_time(const Plan *plan, size_t reader_cost) {
    ProfileShare shares[PLAN_CAPACITY + 1] = {{.site = plan->site, .cost = reader_cost}};
    size_t count = 1;
    for (const PlanEntry *entry = plan->entries; entry < plan->entries + plan->count; entry++)
        if (entry->pending)
            shares[count++] = (ProfileShare){.site = entry->pending->site,
                                             .cost = step_cost(&entry->pending->step)};
    profile_share_out(shares, count);
    profile_resume(plan->site);
}

void plan_begin(Plan *plan) {
    if ((plan->site = profile_site()))
        profile_enter(plan->site, &shared_work);
}

/* Gives the cost of one element. Nothing has changed if it fails for want of memory. */
static size_t compile(Plan *plan, Sink sink) {
    assert(!pool_is_busy());
    plan->program = tile_program_new(plan->steps, plan->entries->array->count);
    for (PlanEntry *entry = plan->entries; entry < plan->entries + plan->count; entry++)
        entry->location = entry->pending ? compile_step(plan, entry)
                                         : location_of(entry->array, entry->array->count);
    plan_begin(plan);
    return tile_program_finish(plan->program, sink);
}

/* Settling a step frees only earlier entries, and no target, so the loop meets no freed array. */
void plan_conclude(const Plan *plan, size_t reader_cost) {
    if (plan->site)
        share_time(plan, reader_cost);
    for (const PlanEntry *entry = plan->entries; entry < plan->entries + plan->count; entry++) {
        if (entry->target)
            pending_settle(entry->pending, entry->target);
        else if (entry->pending)
            entry->pending->demand = DEMAND_CERTAIN;
    }
}

static void run(Plan *plan) {
    compile(plan, (Sink){0});
    tile_program_run(plan->program, plan->entries->array->count);
    plan_conclude(plan, 0);
}

void plan_compute(Pending *root) {
    Mark mark = temporaries_mark();
    run(plan_for(&root->array, true));
    temporaries_cut(mark);
}

void plan_compute_if_smaller(Pending *root) {
    Mark mark = temporaries_mark();
    Plan *plan = plan_for(&root->array, true);
    size_t freed = 0, taken = 0;
    for (const PlanEntry *entry = plan->entries; entry < plan->entries + plan->count; entry++) {
        freed += is_freed(entry) ? array_bytes(entry->array) : 0;
        taken += entry->pending && entry->is_stored ? array_bytes(entry->array) : 0;
    }
    if (freed > taken)
        run(plan);
    temporaries_cut(mark);
}

FusedReader fused_reader_open(Array *x) {
    return fused_reader_open_for(x, (Sink){0});
}

FusedReader fused_reader_open_for(Array *x, Sink sink) {
    Pending *root = pending_of(x);
    if (!root)
        return (FusedReader){.x = array_fetch(x)};
    Plan *plan = plan_for(&root->array, false);
    size_t cost = compile(plan, sink);
    return (FusedReader){
        .x = x, .cost = cost, .plan = plan, .adds = tile_program_adds(plan->program)};
}

void fused_reader_add_up(const FusedReader *reader, size_t begin, size_t rows, size_t columns,
                         void *totals) {
    tile_program_add_up(reader->plan->program, begin, rows, columns, totals);
}

const void *fused_reader_read(const FusedReader *reader, size_t begin, size_t count, void *room) {
    if (reader->plan)
        return tile_program_read(reader->plan->program, begin, count, room);
    return element_address(array_read(reader->x), reader->x->dtype, begin);
}

void fused_reader_close(const FusedReader *reader, size_t own_cost) {
    if (reader->plan)
        plan_conclude(reader->plan, own_cost);
}

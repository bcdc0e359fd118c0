/* program.c: entering a compiled loop, and storing its variables when it exits. */
#include "vm/loops/program.h"

#include <math.h>

#include "base/frozen.h"
#include "base/runtime.h"
#include "jit/routine.h"

/* Types */

ALWAYS_INLINE bool is_whole_within(double number, int64_t low, int64_t high) {
    return number >= (double)low && number <= (double)high &&
           number_value((double)(int64_t)number).i64 == number_value(number).i64;
}

ALWAYS_INLINE bool type_admits(TermType type, Value value) {
    if (type.tag == TERM_MIXED)
        return value.kind == KIND_NUMBER || value.kind == KIND_I64;
    if (type.tag == TERM_FOLLOWED)
        return value.kind == KIND_NUMBER || is_followed_value(value);
    if (value.kind != kind_of_type(type))
        return false;
    return type.tag != TERM_WHOLE || is_whole_within(value.number, type.low, type.high);
}

TermType type_expected(Value value, int doubt) {
    static const struct {
        int most_doubt;
        TermType type;
    } guesses[] = {
        {0, {.tag = TERM_WHOLE, .high = SMALL_WHOLE}},
        {0, {.tag = TERM_WHOLE, .low = -SMALL_WHOLE, .high = SMALL_WHOLE}},
        {MAY_BE_LARGE, {.tag = TERM_WHOLE, .low = -LARGEST_WHOLE, .high = LARGEST_WHOLE}},
        {MAY_BE_FRACTION, {.tag = TERM_NUMBER}},
        {MAY_BE_FRACTION, {.tag = TERM_I64}},
        {MAY_BE_MIXED, {.tag = TERM_MIXED}},
        {MAY_BE_MIXED, {.tag = TERM_BOOL}},
        {MAY_BE_MIXED, {.tag = TERM_UNIT}},
    };
    for (size_t i = 0; i < COUNT_OF(guesses); i++)
        if (doubt <= guesses[i].most_doubt && type_admits(guesses[i].type, value))
            return guesses[i].type;
    if (is_followed_value(value))
        return (TermType){.tag = TERM_FOLLOWED};
    return (TermType){.tag = TERM_OBJECT, .kind = value.kind};
}

/* Doubts */

static SiteDoubt *find_doubt(const Doubts *doubts, const void *site) {
    for (size_t i = 0; i < doubts->count; i++)
        if (doubts->items[i].site == site)
            return &doubts->items[i];
    return NULL;
}

int doubt_level(const Doubts *doubts, const void *site) {
    const SiteDoubt *doubt = find_doubt(doubts, site);
    return doubt ? doubt->level : 0;
}

void doubt_raise(Doubts *doubts, const void *site, int level) {
    SiteDoubt *doubt = find_doubt(doubts, site);
    if (!doubt) {
        doubts->items =
            memory_reserve(doubts->items, &doubts->capacity, doubts->count + 1, sizeof *doubt);
        doubt = &doubts->items[doubts->count++];
        *doubt = (SiteDoubt){.site = site};
    }
    doubt->level = level > doubt->level ? level : doubt->level;
}

/* Programs */

static void destroy_program(Object *object) {
    LoopProgram *program = (LoopProgram *)object;
    release_if_any(program->code);
    arena_free(&program->arena);
    memory_free(program, sizeof *program);
}

LoopProgram *program_new(void) {
    static const Class program_class = {.destroy = destroy_program};
    LoopProgram *program = object_new(&program_class, sizeof *program);
    *program = (LoopProgram){.object = program->object};
    return temporary(program);
}

/* Entering */

static Value bound_value(int64_t bound) {
    return bound >= -LARGEST_WHOLE && bound <= LARGEST_WHOLE ? number_value((double)bound) : ABSENT;
}

void entry_begin(LoopEntry *entry, Frame *frame, const LoopCursor *cursor) {
    const Random *random = &runtime()->random;
    entry->frame = frame;
    entry->state[STATE_DRAWS] =
        runtime()->transforms.innermost_batch ? ABSENT : i64_value((int64_t)random->state.position);
    if (!cursor)
        return;
    entry->state[STATE_AT] = bound_value(cursor->at);
    entry->state[STATE_STOP] = bound_value(cursor->stop);
    entry->state[STATE_STEP] = bound_value(cursor->step);
    entry->state[STATE_SEQUENCE] = is_absent(cursor->sequence) ? UNIT : cursor->sequence;
}

/* The first assignment to a variable that is not bound does more than store. */
static Value *find_linked(ScopeView *view, const LoopInput *input) {
    Variable **link = &view->links[input->link.index];
    if (!*link)
        *link = scope_variable(view->scope, input->link.name);
    Variable *variable = variable_in_force(*link);
    if (!variable || (input->is_assigned && (!variable->bound || is_frozen(variable))))
        return NULL;
    return &variable->value;
}

static Value *find_captured(const Closure *closure, const LoopInput *input) {
    const Upvalue *upvalue = closure->upvalues[input->link.index];
    return input->is_assigned && is_frozen(upvalue) ? NULL : upvalue->place;
}

static Value *find_in_record(Table *record, Link link) {
    if (link.index < record->used && record->entries[link.index].key == link.name)
        return &record->entries[link.index].value;
    Entry *field = table_find(record, link.name);
    return field ? &field->value : NULL;
}

ALWAYS_INLINE Value *find_place_of(LoopEntry *entry, const LoopInput *input) {
    Frame *frame = entry->frame;
    if (input->source == FROM_SLOT)
        return &frame->slots[input->link.index];
    if (input->source == FROM_STATE)
        return &entry->state[input->link.index];
    const Value *parent = input->parent == NO_INPUT ? NULL : entry->places[input->parent];
    if (input->source == FROM_LINK)
        return find_linked(parent ? parent->closure->view : frame->view, input);
    if (input->source == FROM_UPVALUE)
        return find_captured(parent ? parent->closure : frame->closure, input);
    assert(parent);
    return find_in_record(parent->table, input->link);
}

Value *entry_find(LoopEntry *entry, const LoopInput *input) {
    Value *place = find_place_of(entry, input);
    return place && !is_absent(*place) ? place : NULL;
}

static bool has_identity(Value function, const void *identity) {
    return identity == (function.kind == KIND_CLOSURE ? (const void *)function.closure->function
                                                      : function.native->builtin);
}

ALWAYS_INLINE bool is_as_expected(const LoopInput *input, const LoopEntry *entry, Value *place) {
    if (!place)
        return false;
    if (input->same_as != NO_INPUT)
        return place == entry->places[input->same_as];
    if (input->source == FROM_FIELD && !is_object(*place)) /* the loop might store there */
        return false;
    return type_admits(input->type, *place) &&
           (!input->identity || has_identity(*place, input->identity));
}

/* Two inputs have separate registers, so a variable that is assigned must not be both. */
static bool has_hidden_alias(const LoopProgram *program, const LoopEntry *entry) {
    for (size_t i = 0; i < program->input_count; i++)
        for (size_t k = 0; program->inputs[i].is_assigned && k < program->input_count; k++)
            if (k != i && entry->places[k] == entry->places[i] &&
                program->inputs[k].same_as != (int)i)
                return true;
    return false;
}

static bool load_inputs(const LoopProgram *program, LoopEntry *entry, uint64_t *words) {
    for (size_t i = 0; i < program->input_count; i++) {
        const LoopInput *input = &program->inputs[i];
        Value *place = entry->places[i] = find_place_of(entry, input);
        if (!is_as_expected(input, entry, place))
            return false;
        words[2 * i] =
            (uint64_t)(input->type.tag == TERM_WHOLE ? (int64_t)place->number : place->i64);
        words[2 * i + 1] = place->kind;
    }
    return !program->may_have_aliases || !has_hidden_alias(program, entry);
}

/* Puts a number and a mark in place of each input that reverse mode may follow. */
static bool load_marks(const LoopProgram *program, const LoopEntry *entry, ReverseLevel *level,
                       uint64_t *words) {
    for (size_t i = 0; i < program->input_count; i++) {
        const LoopInput *input = &program->inputs[i];
        if (input->type.tag != TERM_FOLLOWED && !input->is_source)
            continue;
        words[2 * i + 1] = 0;
        if (entry->places[i]->kind != KIND_TENSOR)
            continue;
        Array *x = entry->places[i]->tensor->array;
        if (input->is_source)
            release(node_keep(level, x, false)); /* so that the level knows its form */
        else
            words[2 * i] = (uint64_t)number_value(array_get(x->owner, 0)).i64;
        TapeMark mark = tape_read(level, x);
        if (mark == TAPE_REFUSES)
            return false;
        words[2 * i + 1] = (uint64_t)mark;
    }
    return true;
}

static bool load_tape(const LoopProgram *program, const LoopEntry *entry, LoopExchange *exchange) {
    ReverseLevel *level = exchange->tape.level = runtime()->transforms.outermost_reverse;
    TapeRoom room = {.least_entries = program->turn_entries,
                     .likely_entries = 2 * program->last_entries,
                     .sources = program->input_count};
    if (!level || !tape_prepare(level, room))
        return false;
    const Tape *tape = tape_of(level->tape);
    exchange->tape.next = tape->entries.items + tape->entries.count;
    exchange->tape.next_mark = tape_mark(tape->entries.count);
    exchange->tape.last_mark = tape_mark(tape->entries.capacity - program->turn_entries);
    return load_marks(program, entry, level, exchange->words);
}

static int doubt_needed(TermType type, Value value) {
    if (value.kind == KIND_I64 || type.tag == TERM_I64)
        return MAY_BE_MIXED;
    return type_expected(value, MAY_BE_LARGE).tag == TERM_WHOLE ? MAY_BE_LARGE : MAY_BE_FRACTION;
}

bool program_learn(const LoopProgram *program, LoopEntry *entry, int most, Doubts *doubts) {
    bool has_learnt = false;
    for (size_t i = 0; i < program->input_count; i++) {
        const LoopInput *input = &program->inputs[i];
        Value *place = entry->places[i] = entry_find(entry, input);
        if (is_as_expected(input, entry, place))
            continue;
        bool was_numeric = input->type.tag >= TERM_WHOLE && input->type.tag <= TERM_I64;
        if (!place || !was_numeric || !type_admits((TermType){.tag = TERM_MIXED}, *place))
            break;
        int level = doubt_needed(input->type, *place);
        if (level <= most)
            doubt_raise(doubts, input->site, level);
        has_learnt |= level <= most;
    }
    return has_learnt;
}

/* Leaving */

static void undo_stores(const LoopExchange *exchange, size_t bytes) {
    for (size_t i = bytes / sizeof(Undo); i-- > 0;)
        memcpy(exchange->undos[i].address, &exchange->undos[i].word, sizeof(uint64_t));
}

static void count_entries(LoopProgram *program, const LoopExchange *exchange) {
    Tape *tape = tape_of(exchange->tape.level->tape);
    TapeMark next = (TapeMark)exchange->words[WORD_OF_TAPE];
    size_t added = ((size_t)next >> EDGE_SHIFT) - tape->entries.count;
    tape->entries.count += added;
    assert(tape->entries.count <= tape->entries.capacity);
    program->last_entries = added + (program->ran_out_of_tape ? program->last_entries : 0);
    program->ran_out_of_tape = next > exchange->tape.last_mark;

    /* A recording of the code around the loop would hold each entry. */
    runtime()->transforms.replayed += added;
}

static Value read_output(const LoopOutput *output, const uint64_t **words, ReverseLevel *level) {
    if (output->tag == TERM_UNIT)
        return UNIT;
    int64_t word = (int64_t) * (*words)++;
    if (output->tag == TERM_WHOLE)
        return number_value((double)word);
    if (output->tag == TERM_MIXED)
        return (Value){.kind = (Kind) * (*words)++, .i64 = word};
    if (output->tag != TERM_FOLLOWED)
        return (Value){.kind = output->kind, .i64 = word};
    Value number = {.kind = KIND_NUMBER, .i64 = word};
    TapeMark mark = (TapeMark) * (*words)++;
    return mark ? array_value(tape_wrap(level, number.number, mark)) : number;
}

static void read_cursors(const ExitPoint *point, const uint64_t *words, LoopStop *stop) {
    size_t under_way = point->depth - !point->is_at_head;
    for (const Waypoint *way = point->path; way < point->path + under_way; way++) {
        if (way->node->kind != NODE_FOR)
            continue;
        Value sequence = {.kind = way->sequence_kind, .i64 = (int64_t)words[3]};
        stop->cursors[way->level] =
            (LoopCursor){.at = (int64_t)words[0],
                         .stop = (int64_t)words[1],
                         .step = (int64_t)words[2],
                         .sequence = value_temporary(value_retain(sequence))};
        words += 4;
    }
}

/* One variable may hold what only another kept alive, so all are retained before any is stored. */
static void store_outputs(const ExitPoint *point, const LoopExchange *exchange, LoopEntry *entry,
                          LoopStop *stop) {
    const uint64_t *words = exchange->words + FIRST_OUTPUT_WORD;
    Value values[MOST_INPUTS + MOST_VARIABLES];
    for (size_t i = 0; i < point->output_count; i++)
        values[i] = read_output(&point->outputs[i], &words, exchange->tape.level);
    for (size_t i = 0; i < point->output_count; i++)
        value_retain(values[i]);
    if (point->depth > 0)
        read_cursors(point, words, stop);
    for (size_t i = 0; i < point->output_count; i++) {
        const LoopOutput *output = &point->outputs[i];
        Value *place =
            output->is_input ? entry->places[output->index] : &entry->frame->slots[output->index];
        value_replace(place, values[i]);
        if (place == &entry->state[STATE_DRAWS])
            runtime()->random.state.position = (uint64_t)values[i].i64;
    }
}

const LoopExit *program_run(LoopProgram *program, LoopEntry *entry, LoopStop *stop,
                            int64_t *turns) {
    LoopExchange exchange;
    exchange.tape.level = NULL;
    if (!load_inputs(program, entry, exchange.words) ||
        (program->has_tape && !load_tape(program, entry, &exchange)))
        return NULL;
    exchange.refills = 0;
    exchange.machine = entry->frame->machine;
    const LoopExit *exit = &program->exits[((RoutineFn *)program->code->entry)(&exchange)];
    const ExitPoint *point = exit->point;
    if (!point)
        return NULL;
    if (program->has_tape)
        count_entries(program, &exchange);
    *turns = (exchange.refills + 1) * FUEL - (int64_t)exchange.words[WORD_OF_FUEL];
    undo_stores(&exchange, exchange.words[WORD_OF_UNDO]);
    store_outputs(point, &exchange, entry, stop);
    stop->first = point->path;
    stop->last = point->depth > 0 ? &point->path[point->depth - 1] : NULL;
    stop->is_at_head = point->is_at_head;
    return exit;
}

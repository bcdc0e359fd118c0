/* variable.c: inputs, local variables, and the places where branches meet.
 *
 * A variable that is never assigned is just a name for its term. Any other has registers of its
 * own, and a type that covers all that it is given. */
#include "vm/loops/translator.h"

Term constant_term(Translator *t, Value value) {
    TermType type = type_expected(value, 0);
    if (type.tag == TERM_WHOLE)
        return whole_term(constant(t, (int64_t)value.number), (int64_t)value.number,
                          (int64_t)value.number);
    if (type.tag == TERM_NUMBER)
        return term_of(TERM_NUMBER, real_constant(t, value.number));
    return (Term){.type = type, .value = constant(t, value.i64), .sample = value};
}

Term term_copy(Translator *t, Term term) {
    term.value = routine_copy(t->routine, term.value);
    term.kind = routine_copy(t->routine, term.kind);
    return term;
}

/* Translation stops some way short of the limit, which leaves room for the node in hand. */
static Usage *usage_in(Translator *t, const Usage *call, const void *key) {
    Translation *all = t->all;
    for (size_t i = 0; i < all->usage_count; i++)
        if (all->usages[i].key == key && all->usages[i].call == call)
            return &all->usages[i];
    assert(all->usage_count < MOST_USAGES);
    all->usages[all->usage_count] = (Usage){.key = key, .call = call};
    return &all->usages[all->usage_count++];
}

Usage *usage_of(Translator *t, const void *key) {
    return usage_in(t, t->activation->call, key);
}

/* Widening */

static int64_t widened_bound(int64_t magnitude) {
    return magnitude <= 0 ? 0 : magnitude <= SMALL_WHOLE ? SMALL_WHOLE : LARGEST_WHOLE;
}

static bool is_numeric_type(TermType type) {
    return is_numeric((Term){.type = type});
}

/* TERM_NEVER if no type covers both. */
static TermType joined(TermType old, TermType given) {
    if (old.tag == TERM_NEVER)
        return given;
    if (old.tag == TERM_WHOLE && given.tag == TERM_WHOLE) {
        old.low = given.low < old.low ? -widened_bound(-given.low) : old.low;
        old.high = given.high > old.high ? widened_bound(given.high) : old.high;
    }
    if (old.tag == given.tag && old.kind == given.kind)
        return old;
    if (are_followed((Term[]){{.type = old}, {.type = given}}, 2))
        return (TermType){.tag = TERM_FOLLOWED};
    if (!is_numeric_type(old) || !is_numeric_type(given))
        return (TermType){.tag = TERM_NEVER};
    return (TermType){.tag = old.tag < TERM_I64 && given.tag < TERM_I64 ? TERM_NUMBER : TERM_MIXED};
}

static bool is_same_type(TermType a, TermType b) {
    return a.tag == b.tag && a.low == b.low && a.high == b.high;
}

static bool is_float(TermTag tag) {
    return tag == TERM_NUMBER || tag == TERM_FOLLOWED;
}

static void give_registers(Translator *t, LoopVariable *variable, Value sample) {
    TermType type = variable->usage->type;
    variable->term = variable->saved = (Term){
        .type = type,
        .value = type.tag == TERM_UNIT ? 0 : routine_variable(t->routine, is_float(type.tag)),
        .kind = has_kind(type.tag) ? routine_variable(t->routine, false) : 0,
        .sample = sample};
}

static void store(Translator *t, const Node *node, LoopVariable *variable, Term value) {
    if (!t->routine->is_reachable)
        return;
    TermType type = variable->usage->type, wider = joined(type, value.type);
    if (wider.tag == TERM_NEVER) {
        hand_over(t, node, "values of different kinds in one place");
        return;
    }
    variable->usage->type = wider;
    bool is_new = variable->term.type.tag == TERM_NEVER;
    t->needs_another_pass |= !is_new && !is_same_type(type, wider);
    if (is_new || !is_same_type(type, wider))
        give_registers(t, variable, value.sample);

    Term home = variable->term;
    if (has_kind(wider.tag))
        routine_move(t->routine, home.kind,
                     (wider.tag == TERM_MIXED ? to_kind : to_mark)(t, value));
    if (wider.tag != TERM_UNIT)
        routine_move(t->routine, home.value,
                     wider.tag == TERM_MIXED ? to_word(t, value)
                     : is_float(wider.tag)   ? to_real(t, unfollowed(value))
                                             : value.value);
}

/* Inputs */

static Virtual load_word(Translator *t, size_t word, CellType type) {
    RoutineCell cell = {.base = t->routine->argument, .offset = (int32_t)(8 * word)};
    return routine_load_fixed(t->routine, type, cell);
}

/* The step of a range seldom changes, and its sign decides the test for the end. */
static TermType type_on_entry(const Translator *t, const LoopInput *input, Value value) {
    int doubt = doubt_level(t->all->doubts, input->site);
    TermType type = type_expected(value, doubt);
    if (input->source == FROM_STATE && input->link.index == STATE_STEP && doubt == 0)
        type.low = type.high = (int64_t)value.number;
    return type;
}

Virtual read_source(Translator *t, Term tensor) {
    size_t index = (size_t)tensor.input - 1;
    t->program->inputs[index].is_source = true;
    return load_word(t, 2 * index + 1, CELL_I64);
}

static void load_input(Translator *t, size_t index, Value sample) {
    const LoopInput *input = &t->program->inputs[index];
    LoopVariable *variable = &t->inputs[index];
    TermTag tag = input->type.tag;
    Term given = {.type = input->type,
                  .value = tag == TERM_UNIT
                               ? 0
                               : load_word(t, 2 * index, is_float(tag) ? CELL_F64 : CELL_I64),
                  .kind = has_kind(tag) ? load_word(t, 2 * index + 1, CELL_I64) : 0,
                  .sample = sample,
                  .input = (int)index + 1};
    if (tag == TERM_FOLLOWED)
        discover(t, &t->all->has_tape);
    if (!input->is_assigned) {
        variable->term = given;
        return;
    }
    give_registers(t, variable, sample);
    if (given.value)
        routine_initialise(t->routine, variable->term.value, given.value);
    if (given.kind)
        routine_initialise(t->routine, variable->term.kind, given.kind);
}

/* Its place is in the entry. */
static void declare_input(Translator *t, size_t index) {
    Value *const *places = t->all->entry->places;
    LoopInput *input = &t->program->inputs[index];
    *input = t->all->inputs[index];
    t->program->input_count = index + 1;
    t->program->may_have_aliases |= input->parent != NO_INPUT && input->source != FROM_FIELD;
    Usage *usage = t->inputs[index].usage = usage_in(t, NULL, places[index]);
    for (size_t i = 0; i < index; i++) {
        if (places[i] == places[index]) {
            input->same_as = (int)i;
            return;
        }
    }
    if (usage->type.tag == TERM_NEVER)
        usage->type = type_on_entry(t, input, *places[index]);
    input->type = usage->type;
    input->is_assigned = usage->is_assigned;
    load_input(t, index, *places[index]);
}

void declare_inputs(Translator *t) {
    for (size_t i = 0; i < t->all->input_count; i++)
        declare_input(t, i);
}

static bool is_same_input(const LoopInput *a, const LoopInput *b) {
    return a->source == b->source && a->parent == b->parent && a->link.index == b->link.index;
}

/* NULL after handing over. */
static LoopVariable *find_input(Translator *t, const Node *node, LoopInput wanted) {
    Translation *all = t->all;
    size_t index = 0;
    while (index < all->input_count && !is_same_input(&all->inputs[index], &wanted))
        index++;
    if (index == all->input_count) {
        wanted.same_as = NO_INPUT;
        Value *place = index < MOST_INPUTS ? entry_find(all->entry, &wanted) : NULL;
        if (!place) {
            hand_over(t, node, index < MOST_INPUTS ? "something with no value" : "too many names");
            return NULL;
        }
        all->entry->places[index] = place;
        all->inputs[all->input_count++] = wanted;
        declare_input(t, index);
    }
    int same_as = t->program->inputs[index].same_as;
    return &t->inputs[same_as == NO_INPUT ? index : (size_t)same_as];
}

static Term read(Translator *t, const LoopVariable *variable) {
    if (!variable)
        return NEVER;
    return variable->usage->is_assigned ? term_copy(t, variable->term) : variable->term;
}

static LoopVariable *find_state(Translator *t, const Node *node, uint32_t which) {
    LoopInput wanted = {.source = FROM_STATE,
                        .parent = NO_INPUT,
                        .link.index = which,
                        .site = site_in(node, 2 + which)};
    return find_input(t, node, wanted);
}

Term read_state(Translator *t, const Node *node, uint32_t which) {
    return read(t, find_state(t, node, which));
}

Term read_fixed_field(Translator *t, const Node *field, Term record, Link link) {
    LoopInput wanted = {
        .source = FROM_FIELD, .parent = record.input - 1, .link = link, .site = field};
    return read(t, find_input(t, field, wanted));
}

/* Names */

static const TreeNote *note_of(Translator *t, const Node *name) {
    Module *module = t->activation->module;
    const TreeNote *note = noted_name(&module->notes, &module->arena, name);
    assert(note);
    return note;
}

static LoopVariable *find_name(Translator *t, const Node *name) {
    static const InputSource sources[] = {
        [NOTED_SLOT] = FROM_SLOT, [NOTED_UPVALUE] = FROM_UPVALUE, [NOTED_LINK] = FROM_LINK};
    const InlinedCall *activation = t->activation;
    const TreeNote *note = note_of(t, name);
    for (size_t i = t->variable_count; note->kind == NOTED_SLOT && i-- > 0;)
        if (t->variables[i].slot == note->index && t->variables[i].call == activation->call)
            return &t->variables[i];
    assert(note->kind != NOTED_SLOT || !activation->caller);
    LoopInput wanted = {.source = sources[note->kind],
                        .parent = activation->closure,
                        .link.index = note->index,
                        .site = name};
    if (note->kind == NOTED_LINK)
        wanted.link = (Link){.name = machine_intern(activation->module->machine, name->name->text),
                             .index = name->name->index};
    return find_input(t, name, wanted);
}

Term read_name(Translator *t, const Node *name) {
    return read(t, find_name(t, name));
}

/* An upvalue needs the collector's barrier. And the tree-walker tells a lost write by reference
 * counts, which a part of a statement could change by rebinding. */
static bool can_take_object(const Translator *t, const LoopVariable *variable, bool is_early) {
    for (size_t i = 0; i < t->program->input_count; i++)
        if (t->inputs[i].usage == variable->usage && t->program->inputs[i].source == FROM_UPVALUE)
            return false;
    return !is_early;
}

static void assign(Translator *t, const Node *statement, LoopVariable *variable, Term value) {
    if (!variable || !t->routine->is_reachable)
        return;
    bool is_of_statement = false;
    for (size_t i = t->restart.variable_count; i < t->variable_count; i++)
        is_of_statement |= variable == &t->variables[i];
    bool is_early = !is_of_statement && !stands_alone(t, statement);
    if (value.type.tag == TERM_OBJECT && !can_take_object(t, variable, is_early)) {
        hand_over(t, statement, "an object assigned to an outer function's variable");
        return;
    }
    /* An exit may come between the names of a tuple. */
    if (is_early ||
        (statement->kind == NODE_ASSIGN && statement->assign.target->kind == NODE_TUPLE))
        discover(t, &variable->usage->is_assigned_early);
    if (!variable->usage->is_assigned)
        give_registers(t, variable, variable->term.sample);
    discover(t, &variable->usage->is_assigned);
    store(t, statement, variable, value);
}

void assign_name(Translator *t, const Node *statement, const Node *name, Term value) {
    if (t->routine->is_reachable)
        assign(t, statement, find_name(t, name), value);
}

void assign_state(Translator *t, const Node *node, uint32_t which, Term value) {
    assign(t, node, find_state(t, node, which), value);
}

void declare_slot(Translator *t, const Node *node, uint32_t slot, Term value) {
    if (t->variable_count == MOST_VARIABLES)
        hand_over(t, node, "too many variables");
    if (!t->routine->is_reachable)
        return;
    LoopVariable variable = {.usage = usage_of(t, node), .call = t->activation->call, .slot = slot};
    if (variable.usage->is_assigned)
        store(t, node, &variable, value);
    else
        variable.usage->type = (variable.term = value).type;
    if (t->routine->is_reachable)
        t->variables[t->variable_count++] = variable;
}

void declare_name(Translator *t, const Node *name, Term value) {
    declare_slot(t, name, note_of(t, name)->index, value);
}

/* Merges */

TermMerge term_merge_begin(Translator *t, const void *key, bool is_wanted) {
    return (TermMerge){.result.usage = is_wanted ? usage_of(t, key) : NULL,
                       .end = routine_label(t->routine)};
}

void term_merge_add(Translator *t, const Node *node, TermMerge *merge, Term value) {
    if (merge->result.usage)
        store(t, node, &merge->result, value);
    else
        term_drop(t, node, value);
    routine_jump(t->routine, merge->end);
}

Term term_merge_end(Translator *t, TermMerge *merge) {
    routine_bind(t->routine, merge->end);
    if (!t->routine->is_reachable)
        return NEVER;
    return merge->result.usage ? merge->result.term : UNIT_TERM;
}

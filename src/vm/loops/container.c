/* container.c: the items of lists, the elements of tensors, the bytes of Strs and the fields of
 * records.
 *
 * Compiled code replaces only scalars, and adds no field. So a tensor's array, a record's entries
 * and any object in a field are fixed while it runs, and so are a list's items unless it pushes or
 * pops. A store exits wherever the tree-walker has more to do: for a view, a twin or a shared
 * array. */
#include "base/frozen.h"
#include "gpu/gpu.h"
#include "vm/loops/translator.h"

/* No memory holds so many items or bytes. */
#define LONGEST ((int64_t)1 << 48)

enum { SAMPLED_ITEMS = 16 };

/* A place that subscripts or a field have chosen. */
typedef struct {
    Term owner; /* NEVER after handing over */
    RoutineCell cell;
    Value sample; /* of what a list or a record has there; or ABSENT */
    bool is_mixed;
    bool is_followed; /* in a tensor that reverse mode follows; the cell has only an index */
    Term key;         /* in a dict */
} Element;

/* For what may hold only once the tree-walker has had a turn. */
static void require_when(Translator *t, const Node *node, bool holds_now, Comparison comparison,
                         Virtual a, int64_t b) {
    if (holds_now)
        require_early(t, node, comparison, a, b);
    else
        require(t, node, comparison, a, constant(t, b));
}

/* Stores */

void require_thawed(Translator *t, const Node *node, Term object) {
    require(t, node, IF_BELOW, LOAD_FIXED(t, object.value, Object, references),
            constant(t, FROZEN_REFERENCES));
}

static void log_for_undoing(Translator *t, const Node *node, RoutineCell cell) {
    Routine *routine = t->routine;
    if (!t->levels[t->level_count - 1].stands_alone)
        hand_over(t, node, "a store in a loop that is inside a call or an expression");
    if (t->restart.undo_count++ >= MOST_UNDOS)
        hand_over(t, node, "too many stores in one statement");
    if (!routine->is_reachable)
        return;
    discover(t, &t->all->has_undo_log);
    Virtual address = with_constant(t, INTEGER_ADD, cell.base, cell.offset);
    if (cell.index)
        address = routine_integer(routine, INTEGER_ADD, address,
                                  with_constant(t, INTEGER_SHIFT_LEFT, cell.index, cell.shift));
    RoutineCell undo = CELL_AT(routine->argument, LoopExchange, undos);
    undo.index = t->undo_bytes;
    routine_store(routine, CELL_I64, undo, address);
    undo.offset += (int32_t)offsetof(Undo, word);
    routine_store(routine, CELL_I64, undo, routine_load(routine, CELL_I64, cell));
    routine_move(routine, t->undo_bytes,
                 with_constant(t, INTEGER_ADD, t->undo_bytes, sizeof(Undo)));
}

void store_word(Translator *t, const Node *node, RoutineCell cell, Virtual word) {
    if (!stands_alone(t, node))
        log_for_undoing(t, node, cell);
    routine_store(t->routine, t->routine->virtuals[word].is_float ? CELL_F64 : CELL_I64, cell,
                  word);
    t->stores++;
}

static RoutineCell word_of_value(RoutineCell cell) {
    cell.offset += (int32_t)offsetof(Value, i64);
    return cell;
}

static void store_value(Translator *t, const Node *node, RoutineCell cell, Term value) {
    bool is_number = value.type.tag == TERM_WHOLE || value.type.tag == TERM_NUMBER;
    store_word(t, node, cell, to_kind(t, value));
    store_word(t, node, word_of_value(cell), is_number ? to_real(t, value) : to_word(t, value));
}

static void replace_scalar(Translator *t, const Node *statement, RoutineCell cell, Term value) {
    if (value.type.tag >= TERM_OBJECT || value.type.tag == TERM_NEVER) {
        hand_over(t, statement, "an object that is stored");
        return;
    }
    require(t, statement, IF_BELOW, routine_load(t->routine, CELL_I64, cell),
            constant(t, KIND_TENSOR));
    store_value(t, statement, cell, value);
}

/* A `for` that is compiled has no Pass to protect what it goes through. */
static void require_no_pass(Translator *t, const Node *node, Virtual changed) {
    for (size_t i = 1; i < t->level_count; i++)
        if (t->levels[i].held)
            require(t, node, IF_NOT_EQUAL, changed, t->levels[i].held);
}

/* Values in lists and records */

static Virtual array_of(Translator *t, Term tensor) {
    return LOAD_FIXED(t, tensor.value, Tensor, array);
}

/* With no sample, the first guess is a number, and the second is made when there is one. */
static Term load_value(Translator *t, const Node *node, const Element *element) {
    Routine *routine = t->routine;
    Value sample = is_absent(element->sample) ? number_value(0) : element->sample;
    bool is_blind = is_absent(element->sample) && !is_doubted(t, site_in(node, 1));
    bool is_mixed = element->is_mixed || is_doubted(t, node);
    Term term = {.type = type_expected(sample, is_mixed ? MAY_BE_MIXED : MAY_BE_FRACTION),
                 .sample = sample};
    bool is_followed = term.type.tag == TERM_FOLLOWED;
    if (is_followed)
        term.type = (TermType){.tag = TERM_OBJECT, .kind = KIND_TENSOR};
    Virtual kind = routine_load(routine, CELL_I64, element->cell);
    Label other = exit_label(t, node, site_in(node, is_blind), "a value whose type changes");
    if (term.type.tag == TERM_MIXED)
        routine_branch(routine, IF_BELOW, false,
                       with_constant(t, INTEGER_SUB, term.kind = kind, KIND_NUMBER),
                       constant(t, KIND_I64 - KIND_NUMBER + 1), other);
    else
        routine_branch(routine, IF_EQUAL, false, kind, to_kind(t, term), other);
    if (term.type.tag != TERM_UNIT)
        term.value = routine_load(routine, term.type.tag == TERM_NUMBER ? CELL_F64 : CELL_I64,
                                  word_of_value(element->cell));
    return is_followed ? translate_followed_number(t, node, term) : term;
}

Term load_like(Translator *t, const Node *node, RoutineCell cell, Value sample) {
    return load_value(t, node, &(Element){.cell = cell, .sample = sample});
}

/* Lists */

static Virtual load_list_word(Translator *t, RoutineCell cell) {
    return (t->all->resizes_lists ? routine_load : routine_load_fixed)(t->routine, CELL_I64, cell);
}

static Virtual list_count(Translator *t, Term list) {
    return load_list_word(t, CELL_AT(list.value, List, count));
}

/* The last item is the most recent, and so the best guess if the position is not known. */
static Element list_element(Translator *t, Term list, Virtual position, int64_t likely) {
    const List *sample = list.sample.list;
    Element element = {.owner = list,
                       .cell = {.base = load_list_word(t, CELL_AT(list.value, List, items)),
                                .index = with_constant(t, INTEGER_MUL, position, sizeof(Value))}};
    if (likely >= 0 && (size_t)likely < sample->count) {
        element.sample = sample->items[likely];
        return element;
    }
    for (size_t i = 0; i < SAMPLED_ITEMS && sample->count > 0; i++) {
        Value item = sample->items[(sample->count - 1) * i / (SAMPLED_ITEMS - 1)];
        element.is_mixed |= i > 0 && item.kind != element.sample.kind;
        element.sample = item;
    }
    return element;
}

static void require_own_items(Translator *t, const Node *node, Term list) {
    require_thawed(t, node, list);
    require_when(t, node, !list.sample.list->owner, IF_EQUAL,
                 LOAD_FIXED(t, list.value, List, owner), 0);
}

static void push_and_forget(void *list) {
    list_push(list, UNIT);
    ((List *)list)->count--;
}

/* If there is no memory, the tree-walker will find that out for itself. */
static int64_t grow_list(List *list) {
    return protect(push_and_forget, ignore_failure, list);
}

static void begin_resize(Translator *t, const Node *call, Term list) {
    discover(t, &t->all->resizes_lists);
    t->resizes++;
    require_own_items(t, call, list);
}

static void make_room(Translator *t, const Node *call, Term list, Virtual count) {
    Routine *routine = t->routine;
    Label has_room = routine_label(routine);
    routine_branch(routine, IF_BELOW, true, count,
                   load_list_word(t, CELL_AT(list.value, List, capacity)), has_room);
    require(t, call, IF_EQUAL, constant(t, 0),
            t->all->has_undo_log ? t->undo_bytes : constant(t, 0));
    Virtual has_grown = routine_call(routine, (uintptr_t)grow_list, false, list.value, 0, 0);
    require(t, call, IF_NOT_EQUAL, has_grown, constant(t, 0));
    routine_bind(routine, has_room);
}

/* Growing moves the items, so it needs an empty undo log. The collector must already know a list
 * that takes a container. */
Term translate_push(Translator *t, const Node *call, Term list, Term item) {
    if (!is_of_kind(list, KIND_LIST))
        return hand_over(t, call, "a push to something that is no list");
    if (item.type.tag == TERM_FOLLOWED)
        return hand_over(t, call, "a push of a number that `grad` follows");
    begin_resize(t, call, list);
    if (item.type.tag == TERM_OBJECT && item.type.kind >= KIND_LIST)
        require(t, call, IF_NOT_EQUAL, LOAD_FIXED(t, list.value, Container, candidate),
                constant(t, 0));
    Virtual count = list_count(t, list);
    make_room(t, call, list, count);
    store_value(t, call, list_element(t, list, count, -1).cell, item);
    store_word(t, call, CELL_AT(list.value, List, count), with_constant(t, INTEGER_ADD, count, 1));
    if (item.type.tag == TERM_OBJECT) {
        RoutineCell references = CELL_AT(item.value, Object, references);
        store_word(
            t, call, references,
            with_constant(t, INTEGER_ADD, routine_load(t->routine, CELL_I64, references), 1));
    }
    return list;
}

Term translate_pop(Translator *t, const Node *call, Term list) {
    if (!is_of_kind(list, KIND_LIST))
        return hand_over(t, call, "a pop from something that is no list");
    begin_resize(t, call, list);
    require(t, call, IF_EQUAL, LOAD_FIXED(t, list.value, List, pass), constant(t, 0));
    require_no_pass(t, call, list.value);
    Virtual last = with_constant(t, INTEGER_SUB, list_count(t, list), 1);
    require(t, call, IF_GREATER_EQUAL, last, constant(t, 0));
    Element element = list_element(t, list, last, -1);
    if (is_object(element.sample))
        return hand_over(t, call, "a pop of an object");
    Term item = load_value(t, call, &element);
    store_word(t, call, CELL_AT(list.value, List, count), last);
    return item;
}

/* Tensors */

static const Array *sample_array(Term tensor) {
    assert(tensor.sample.tensor);
    return tensor.sample.tensor->array;
}

static Virtual axis_length(Translator *t, const Node *node, Term tensor, int axis) {
    Virtual array = array_of(t, tensor);
    require_early(t, node, IF_EQUAL, LOAD_FIXED(t, array, Array, shape.rank),
                  sample_array(tensor)->shape.rank);
    RoutineCell length = {.base = LOAD_FIXED(t, array, Array, shape.dim),
                          .offset = axis * (int32_t)sizeof(Dim)};
    return routine_load_fixed(t->routine, CELL_I64, length);
}

/* An element of any other dtype is itself a tensor. */
static Element tensor_element(Translator *t, const Node *node, Term tensor, Virtual position) {
    const Array *sample = sample_array(tensor);
    if (is_lean_array(sample))
        return (Element){.owner = tensor, .cell.index = position, .is_followed = true};
    if (sample->traced || (sample->dtype != F64 && sample->dtype != I64))
        return (Element){.owner = hand_over(t, node, "a tensor that is traced, or not f64 or i64")};
    Virtual array = array_of(t, tensor), stored = LOAD_FIXED(t, array, Array, stored);
    require_early(t, node, IF_EQUAL, LOAD_FIXED(t, array, Array, dtype), sample->dtype);
    require_early(t, node, IF_EQUAL, LOAD_FIXED(t, array, Array, traced), false);
    require_when(t, node, sample->stored, IF_NOT_EQUAL, stored, 0);
    return (Element){.owner = tensor, .cell = {.base = stored, .index = position, .shift = 3}};
}

/* The tree-walker's write drops such a copy, which this one would leave stale. */
static void require_no_device_copy(Translator *t, const Node *statement, const Array *sample,
                                   Virtual array) {
    Virtual buffer = LOAD_FIXED(t, array, Array, buffer);
    require_early(t, statement, sample->buffer ? IF_NOT_EQUAL : IF_EQUAL, buffer, 0);
    if (sample->buffer)
        require_when(t, statement, !sample->buffer->device, IF_EQUAL,
                     LOAD_FIXED(t, buffer, Buffer, device), 0);
}

static void store_in_tensor(Translator *t, const Node *statement, const Element *element,
                            Term value) {
    if (!is_numeric(value) || element->is_followed) {
        hand_over(t, statement, "a store into a tensor, of no scalar or under `grad`");
        return;
    }
    const Array *sample = sample_array(element->owner);
    Virtual array = array_of(t, element->owner);
    require_when(t, statement, is_unshared(sample), IF_EQUAL,
                 LOAD_FIXED(t, array, Object, references), 1);
    require_when(t, statement, !sample->owner, IF_EQUAL, LOAD_FIXED(t, array, Array, owner), 0);
    require_no_pass(t, statement, array);
    if (gpu_is_chosen())
        require_no_device_copy(t, statement, sample, array);
    store_word(t, statement, element->cell,
               sample->dtype == F64
                   ? to_real_exactly(t, statement, value)
                   : to_integer_exactly(t, value, exit_label(t, statement, NULL, "a fraction")));
}

/* Any sequence */

Term term_length(Translator *t, const Node *node, Term sequence) {
    if (is_of_kind(sequence, KIND_LIST))
        return whole_term(list_count(t, sequence), 0, LONGEST);
    if (is_of_kind(sequence, KIND_STR))
        return whole_term(LOAD_FIXED(t, sequence.value, Str, length), 0, LONGEST);
    if (is_of_kind(sequence, KIND_BYTES))
        return whole_term(LOAD_FIXED(t, sequence.value, Text, length), 0, LONGEST);
    if (is_of_kind(sequence, KIND_DICT))
        return whole_term(routine_load(t->routine, CELL_U32, CELL_AT(sequence.value, Table, count)),
                          0, UINT32_MAX);
    if (!is_of_kind(sequence, KIND_TENSOR) || sample_array(sequence)->shape.rank == 0)
        return hand_over(t, node, "the length of something that is no list, Str or tensor");
    Virtual length = axis_length(t, node, sequence, 0);
    require_early(t, node, IF_LESS, length, LONGEST);
    return whole_term(length, 0, LONGEST);
}

Virtual held_by_pass(Translator *t, Term sequence) {
    return is_of_kind(sequence, KIND_TENSOR) ? array_of(t, sequence) : sequence.value;
}

static Term read_element(Translator *t, const Node *node, const Element *element) {
    Routine *routine = t->routine;
    if (element->owner.type.tag == TERM_NEVER)
        return NEVER;
    if (is_of_kind(element->owner, KIND_DICT))
        return translate_query(t, node, "dict_must", (Term[]){element->owner, element->key}, 2);
    if (is_of_kind(element->owner, KIND_STR))
        return whole_term(routine_load(routine, CELL_U8, element->cell), 0, UINT8_MAX);
    if (!is_of_kind(element->owner, KIND_TENSOR))
        return load_value(t, node, element);
    if (element->is_followed)
        return translate_followed_element(t, node, element->owner, element->cell.index);
    if (sample_array(element->owner)->dtype == I64)
        return term_of(TERM_I64, routine_load(routine, CELL_I64, element->cell));
    return term_of(TERM_NUMBER, routine_load(routine, CELL_F64, element->cell));
}

Term item_at(Translator *t, const Node *node, Term sequence, Virtual position, int64_t likely) {
    bool is_vector = is_of_kind(sequence, KIND_TENSOR) && sample_array(sequence)->shape.rank == 1;
    if (!is_vector && !is_of_kind(sequence, KIND_LIST))
        return hand_over(t, node, "the rows of a tensor");
    if (is_vector)
        axis_length(t, node, sequence, 0); /* for its check of the rank */
    Element element = is_vector ? tensor_element(t, node, sequence, position)
                                : list_element(t, sequence, position, likely);
    return read_element(t, node, &element);
}

/* Subscripts */

/* A store by a subscript might change the length, or a row that has already been read. */
static Term translate_subscript(Translator *t, const Node *node) {
    size_t stores = t->stores;
    Term index = translate(t, node);
    if (!is_numeric(index) || t->stores != stores)
        return hand_over(t, node, "a subscript that is no scalar, or that stores");
    return index;
}

static Virtual position_within(Translator *t, const Node *node, Term index, Virtual length) {
    Routine *routine = t->routine;
    Label outside = exit_label(t, node, NULL, "an index that is out of range");
    Virtual position = to_position(t, index, outside);
    if (has_leading_minus(node)) {
        Virtual sign = with_constant(t, INTEGER_SHIFT_RIGHT_SIGNED, position, 63);
        position = routine_integer(routine, INTEGER_ADD, position,
                                   routine_integer(routine, INTEGER_AND, sign, length));
    }
    routine_branch(routine, IF_BELOW, false, position, length, outside);
    return position;
}

RoutineCell byte_cell(Translator *t, const Node *node, Term bytes, Term index) {
    if (!is_of_kind(bytes, KIND_BYTES) || !is_numeric(index))
        return (RoutineCell){.base =
                                 hand_over(t, node, "a byte of something that is no Bytes").value};
    return (RoutineCell){.index =
                             position_within(t, node, index, term_length(t, node, bytes).value),
                         .base = LOAD_FIXED(t, bytes.value, Text, bytes)};
}

/* The brackets so far: an element; or, in a tensor, the first `axes` of its subscripts. */
typedef struct {
    Element element;
    int axes;
} Subscripted;

static bool is_unfinished(const Subscripted *selection) {
    Term owner = selection->element.owner;
    return is_of_kind(owner, KIND_TENSOR) && selection->axes < sample_array(owner)->shape.rank;
}

static Subscripted select_in_tensor(Translator *t, const Node *bracket, Subscripted selection) {
    Term tensor = selection.element.owner;
    Virtual offset = selection.element.cell.index;
    for (const Node *item = bracket->postfix.items; item; item = item->next, selection.axes++) {
        Term index = is_unfinished(&selection) ? translate_subscript(t, item)
                                               : hand_over(t, item, "too many subscripts");
        if (!t->routine->is_reachable)
            return (Subscripted){0};
        Virtual length = axis_length(t, item, tensor, selection.axes);
        Virtual position = position_within(t, item, index, length);
        if (selection.axes > 0)
            position = routine_integer(t->routine, INTEGER_ADD, position,
                                       routine_integer(t->routine, INTEGER_MUL, offset, length));
        offset = position;
    }
    selection.element = tensor_element(t, bracket, tensor, offset);
    return selection;
}

static Subscripted select_in(Translator *t, const Node *bracket, Term subject) {
    const Node *item = bracket->postfix.items;
    if (is_of_kind(subject, KIND_TENSOR) && item)
        return select_in_tensor(t, bracket, (Subscripted){.element.owner = subject});
    if (is_of_kind(subject, KIND_DICT) && item && !item->next)
        return (Subscripted){.element = {.owner = subject, .key = translate(t, item)}};
    if (!item || item->next || !(is_of_kind(subject, KIND_LIST) || is_of_kind(subject, KIND_STR))) {
        hand_over(t, bracket, "a subscript of something that is no list, Str or tensor");
        return (Subscripted){0};
    }
    Term index = translate_subscript(t, item);
    if (!t->routine->is_reachable)
        return (Subscripted){0};
    Virtual position = position_within(t, item, index, term_length(t, bracket, subject).value);
    if (is_of_kind(subject, KIND_STR))
        return (Subscripted){.element = {.owner = subject,
                                         .cell = {.base = LOAD_FIXED(t, subject.value, Str, bytes),
                                                  .index = position}}};
    bool is_known = index.type.tag == TERM_WHOLE && index.type.low == index.type.high;
    return (Subscripted){.element =
                             list_element(t, subject, position, is_known ? index.type.low : -1)};
}

static Subscripted select_by_brackets(Translator *t, const Node *bracket, size_t count) {
    const Node *subject = bracket->postfix.subject;
    if (subject->kind != NODE_INDEX || count == MAX_RANK)
        return select_in(t, bracket, translate(t, subject));
    Subscripted outer = select_by_brackets(t, subject, count + 1);
    if (is_unfinished(&outer) && bracket->postfix.items)
        return select_in_tensor(t, bracket, outer);
    return select_in(t, bracket, read_element(t, subject, &outer.element));
}

static Element indexed_element(Translator *t, const Node *node) {
    Subscripted selection = select_by_brackets(t, node, 1);
    if (is_unfinished(&selection))
        hand_over(t, node, "a row of a tensor");
    return t->routine->is_reachable ? selection.element : (Element){0};
}

Term translate_index(Translator *t, const Node *node) {
    Element element = indexed_element(t, node);
    return read_element(t, node, &element);
}

/* Records */

static Str *field_name(const Translator *t, const Node *field) {
    return machine_intern(t->activation->module->machine, field->name->text);
}

/* The tree-walker replaces a key by the interned Str when it first finds the field. */
static Element field_element(Translator *t, const Node *field, Term record, Str *name) {
    const Table *sample = is_of_kind(record, KIND_RECORD) ? record.sample.table : NULL;
    const Entry *entry = sample ? table_find(sample, name) : NULL;
    if (!entry)
        return (Element){.owner = hand_over(t, field, "a field that is missing")};
    int64_t position = entry - sample->entries;
    require_early(t, field, IF_GREATER, LOAD_FIXED(t, record.value, Table, used), position);
    RoutineCell cell = CELL_AT(LOAD_FIXED(t, record.value, Table, entries), Entry, key);
    cell.offset += (int32_t)position * (int32_t)sizeof *entry;
    require_when(t, field, entry->key == name, IF_EQUAL,
                 routine_load_fixed(t->routine, CELL_I64, cell), (int64_t)(uintptr_t)name);
    cell.offset += (int32_t)(offsetof(Entry, value) - offsetof(Entry, key));
    return (Element){.owner = record, .cell = cell, .sample = entry->value};
}

Term field_named(Translator *t, const Node *node, Term record, Str *name) {
    const Table *fixed =
        is_of_kind(record, KIND_RECORD) && record.input ? record.sample.table : NULL;
    const Entry *entry = fixed ? table_find(fixed, name) : NULL;
    if (entry && is_object(entry->value))
        return read_fixed_field(t, node, record,
                                (Link){.name = name, .index = (uint32_t)(entry - fixed->entries)});
    Element element = field_element(t, node, record, name);
    return read_element(t, node, &element);
}

Term field_of(Translator *t, const Node *field, Term owner) {
    return field_named(t, field, owner, field_name(t, field));
}

Term translate_field(Translator *t, const Node *node) {
    return field_of(t, node, translate(t, node->operand));
}

/* A struct's field converts what it is given. */
static void store_in_field(Translator *t, const Node *statement, const Element *element,
                           Term value) {
    const Table *sample = element->owner.sample.table;
    Virtual record = element->owner.value;
    const Origin *origin = sample->origin;
    Value conversion = origin && origin->conversions
                           ? table_get(origin->conversions, field_name(t, statement->assign.target))
                           : ABSENT;
    require_early(t, statement, IF_EQUAL, LOAD_FIXED(t, record, Table, origin),
                  (int64_t)(uintptr_t)origin);
    require_thawed(t, statement, element->owner);
    require_when(t, statement, !sample->twin, IF_EQUAL, LOAD_FIXED(t, record, Table, twin), 0);
    if (!is_absent(conversion))
        value = translate_conversion(t, statement, (Conversion)conversion.i64, value);
    replace_scalar(t, statement, element->cell, value);
}

/* Assignments */

static Element target_element(Translator *t, const Node *target) {
    return target->kind == NODE_INDEX
               ? indexed_element(t, target)
               : field_element(t, target, translate(t, target->operand), field_name(t, target));
}

static Term updated_value(Translator *t, const Node *statement, const Element *element) {
    size_t resizes = t->resizes;
    Term old = read_element(t, statement->assign.target, element);
    Term operand = translate(t, statement->assign.value);
    if (t->resizes != resizes)
        return hand_over(t, statement, "a push or a pop during an update");
    OperatorUse use = operator_use(statement, &t->activation->module->tree);
    return translate_operation(t, statement, use, old, operand);
}

/* `=` evaluates its value first, and `+=` its target. */
Term translate_store(Translator *t, const Node *statement) {
    const Node *target = statement->assign.target;
    if (!starts_with_name(target))
        return hand_over(t, statement, "a store into something with no name");
    bool is_update = statement->op != TOKEN_ASSIGN;
    Term value = is_update ? NEVER : translate(t, statement->assign.value);
    Element element = target_element(t, target);
    if (is_update)
        value = updated_value(t, statement, &element);
    if (!t->routine->is_reachable || is_of_kind(element.owner, KIND_STR))
        return hand_over(t, statement, "a store into a Str");
    if (is_of_kind(element.owner, KIND_TENSOR)) {
        store_in_tensor(t, statement, &element, value);
    } else if (is_of_kind(element.owner, KIND_DICT)) {
        translate_entry_store(t, statement, element.owner, element.key, value);
    } else if (is_of_kind(element.owner, KIND_RECORD)) {
        store_in_field(t, statement, &element, value);
    } else {
        require_own_items(t, statement, element.owner);
        replace_scalar(t, statement, element.cell, value);
    }
    return UNIT_TERM;
}

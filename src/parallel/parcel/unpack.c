/* unpack.c: rebuilds the values of a parcel. An object is first made empty, so that others can
 * point at it, and then waits its turn to be filled. */
#include "parallel/parcel/format.h"

#include "value/complex.h"
#include "value/generator.h"
#include "vm/constructor.h"
#include "vm/eval/reflect.h"

/* An empty object, and the cells that it has yet to read. */
typedef struct {
    SectionTag tag;
    Value value;
    const Cell *rest;
    size_t count;
} Unfilled;

typedef struct {
    Variable *variable;
    Value before; /* nothing, or a builtin */
} Rebinding;

struct Unpacker {
    Object object;
    Machine *machine;
    Parcel parcel;
    Value *copies; /* owned: that of each section, or ABSENT */
    GROWING(Unfilled) unfilled;
    const Captives *originals; /* for a sealed parcel; or NULL */

    /* For a lent one. At the end, what lasts must let go of the loan. */
    Captives *captives;
    Object *lender;
    GROWING(Rebinding) rebindings;
    GROWING(Value *) members; /* of the records of modules */
};

static void destroy_unpacker(Object *object) {
    Unpacker *u = (Unpacker *)object;
    for (size_t i = 0; i < u->rebindings.count; i++) {
        Rebinding rebinding = u->rebindings.items[i];
        value_replace(&rebinding.variable->value, value_retain(rebinding.before));
        rebinding.variable->bound = false;
    }
    for (size_t i = 0; i < u->members.count; i++)
        value_replace(u->members.items[i], UNIT);
    for (size_t i = 0; u->copies && i < u->parcel.section_count; i++)
        value_release(u->copies[i]);
    memory_free(u->copies, u->parcel.section_count * sizeof(Value));
    growing_free(u->unfilled);
    growing_free(u->rebindings);
    growing_free(u->members);
    memory_free(u, sizeof *u);
}

static Unpacker *unpacker_new(Machine *machine, const Parcel *parcel) {
    static const Class unpacker_class = {.destroy = destroy_unpacker};
    Unpacker *u = object_new(&unpacker_class, sizeof *u);
    *u = (Unpacker){.object = u->object, .machine = machine, .parcel = *parcel};
    temporary(u);
    size_t size = memory_bytes(parcel->section_count, sizeof(Value));
    u->copies = memset(memory_alloc(size), 0, size);
    return u;
}

/* Cells. Each function moves the cursor past what it reads, and gives a borrowed value. */

static Value copy_of(Unpacker *u, size_t section);

static uint64_t take_count(const Cell **cursor) {
    return (*cursor)++->word;
}

static double take_number(const Cell **cursor) {
    return i64_value((int64_t)take_count(cursor)).number;
}

static Chars take_payload(const Unpacker *u, const Cell **cursor) {
    return u->parcel.payloads[take_count(cursor)];
}

static Value take_value(Unpacker *u, const Cell **cursor) {
    Cell cell = *(*cursor)++;
    if (cell.tag == CELL_SECTION)
        return copy_of(u, cell.word);
    if (cell.tag != CELL_CAPTIVE)
        return (Value){.kind = (Kind)cell.tag, .i64 = (int64_t)cell.word};
    assert(u->originals);
    return u->originals->values.items[cell.word];
}

static void *take_object(Unpacker *u, const Cell **cursor) {
    return take_value(u, cursor).object;
}

/* Names mostly compare by pointer. */
static Str *take_name(Unpacker *u, const Cell **cursor) {
    return machine_intern(u->machine, str_chars(take_object(u, cursor)));
}

/* Sets the entries in a table that is not frozen. Gives whether any had another value before. */
static bool take_table(Unpacker *u, const Cell **cursor, Table *into) {
    bool has_changed = false;
    for (size_t count = take_count(cursor); count > 0; count--) {
        Str *key = take_name(u, cursor);
        Value value = take_value(u, cursor);
        has_changed |= table_get(into, key).object != value.object;
        table_set(into, key, value);
    }
    return has_changed;
}

/* Data. Each of these gives a temporary. */

static Array *take_array(Unpacker *u, const Cell **cursor) {
    DType dtype = (DType)take_count(cursor);
    Dim dim[MAX_RANK];
    Shape shape = {.dim = dim, .rank = (int)take_count(cursor)};
    for (int axis = 0; axis < shape.rank; axis++)
        dim[axis] = (Dim)take_count(cursor);
    Chars elements = take_payload(u, cursor);
    if (u->lender && elements.length > INLINE_BYTES)
        return array_borrowed(dtype, shape, elements.bytes, u->lender);
    Array *x = array_new(dtype, shape);
    if (elements.length)
        memcpy(array_write(x), elements.bytes, elements.length);
    return x;
}

static Value make_complex(Unpacker *u, const Cell *cells) {
    Array *re = take_array(u, &cells);
    return complex_value((ComplexParts){.re = re, .im = take_array(u, &cells)});
}

static Value make_bytes(Chars contents) {
    Text *bytes = text_new();
    text_append_chars(bytes, contents);
    return bytes_value(bytes);
}

static Quantized *make_quantized(Unpacker *u, const Cell *cells) {
    int bits = (int)take_count(&cells);
    size_t rows = take_count(&cells), columns = take_count(&cells);
    bool is_striped = take_count(&cells);
    Chars weights = take_payload(u, &cells);
    if (u->lender)
        return quantized_borrowed((const Quantized *)weights.bytes, u->lender);
    if (!is_striped)
        return quantized_from_rows(weights.bytes, bits, rows, columns);
    Quantized *w = quantized_new_striped(bits, rows, columns);
    memcpy(w->codes, weights.bytes, weights.length);
    return w;
}

static Gbm *make_model(const Cell *cells) {
    GbmObjective objective = (GbmObjective)take_count(&cells);
    size_t feature_count = take_count(&cells);
    double base = take_number(&cells), learning_rate = take_number(&cells);
    Gbm *model = gbm_new(objective, feature_count, base, learning_rate);
    model->has_missing_left = take_count(&cells);
    for (size_t trees = take_count(&cells); trees > 0; trees--) {
        size_t count = take_count(&cells);
        GbmNode *nodes = gbm_add_tree(model, count);
        for (size_t i = 0; i < count; i++, cells += 3)
            nodes[i] = (GbmNode){.feature = (int32_t)cells[0].tag,
                                 .missing_left = cells[0].word,
                                 .left = (int32_t)cells[1].tag,
                                 .threshold = i64_value((int64_t)cells[1].word).number,
                                 .right = (int32_t)cells[2].tag,
                                 .weight = i64_value((int64_t)cells[2].word).number};
    }
    return model;
}

static Value make_generator(Chars state) {
    RandomState copy;
    memcpy(&copy, state.bytes, sizeof copy);
    return generator_value(copy);
}

/* Things that last */

static void *twin_of(const Unpacker *u, uint64_t key) {
    return key ? keep_find(&lasting_of(u->machine)->twins, key) : NULL;
}

static void *remember(Unpacker *u, uint64_t key, void *twin) {
    if (key)
        keep_add(&lasting_of(u->machine)->twins, key, twin);
    return twin;
}

/* The earliest value with this description. */
static Value intern(Unpacker *u, const Text *description, Value value) {
    Table *interned = lasting_of(u->machine)->interned;
    const Entry *entry = table_find_chars(interned, text_chars(description));
    if (entry)
        return entry->value;
    table_set(interned, str_new(text_chars(description)), value);
    return value;
}

static Value make_constructor(Unpacker *u, const Cell *cells) {
    Str *name = take_name(u, &cells);
    Conversion conversion = (Conversion)take_count(&cells);
    Text *description = text_new();
    text_printf(description, "%s(%d)", str_c(name), conversion);
    return intern(u, description, case_constructor(name, conversion));
}

static Value make_struct(Unpacker *u, const Cell *cells) {
    Table *conversions = table_new(0);
    take_table(u, &cells, conversions);
    Text *description = text_new();
    for (const Entry *entry = NULL; (entry = table_next(conversions, entry));)
        text_printf(description, "%s: %d, ", str_c(entry->key), (int)entry->value.i64);
    return intern(u, description, object_value(KIND_INTERNAL, origin_new(conversions)));
}

static Value make_enum(Unpacker *u, const Cell *cells) {
    Table *cases = table_new(0);
    take_table(u, &cells, cases);
    return record_value(cases);
}

static Module *make_module(Unpacker *u, const Cell *cells) {
    uint64_t key = take_count(&cells);
    Chars identity = take_payload(u, &cells), name = take_payload(u, &cells);
    Chars text = take_payload(u, &cells);
    ModulePlace place = {.name = name.bytes, .file = name.bytes};
    place.is_std = take_count(&cells);
    place.is_builtins = take_count(&cells);
    Module *module = twin_of(u, key);
    if (!module) {
        place.identity = str_new(identity);
        module = remember(u, key, module_load_text(u->machine, &place, text));
    }
    u->machine->struct_epoch += take_table(u, &cells, module->structs);
    u->machine->struct_epoch += take_table(u, &cells, module->imported_structs);
    take_table(u, &cells, module->enums);
    return module;
}

static Scope *make_scope(Unpacker *u, const Cell *cells) {
    uint64_t key = take_count(&cells);
    ScopeKind kind = (ScopeKind)take_count(&cells);
    Scope *parent = take_object(u, &cells);
    Scope *twin = kind == SCOPE_OF_ENTRY ? u->machine->global : twin_of(u, key);
    if (twin)
        return twin;
    return remember(u, key,
                    kind == SCOPE_OF_BLOCK ? scope_block(parent)
                                           : scope_top_level(u->machine->builtins, parent));
}

static ScopeView *make_view(Unpacker *u, const Cell *cells) {
    uint64_t key = take_count(&cells);
    Module *module = take_object(u, &cells);
    Scope *scope = take_object(u, &cells);
    ScopeView *twin = twin_of(u, key);
    return twin ? twin : remember(u, key, temporary(scope_view_new(module, scope, NULL)));
}

/* Containers */

static Value fill_later(Unpacker *u, SectionTag tag, Value value, const Cell *rest, size_t count) {
    growing_push(u->unfilled,
                 ((Unfilled){.tag = tag, .value = value, .rest = rest, .count = count}));
    return value;
}

static Value make_list(Unpacker *u, const Cell *cells) {
    size_t count = take_count(&cells);
    return fill_later(u, SECTION_LIST, list_value(list_new(count)), cells, count);
}

static Value make_keyed(Unpacker *u, Kind kind, const Cell *cells) {
    size_t count = take_count(&cells);
    Table *table = table_new(count);
    table->is_pristine = take_count(&cells);
    Module *module = take_object(u, &cells);
    const Origin *declared = take_object(u, &cells);
    table->origin = module ? &module->alias_origin : declared;
    return fill_later(u, SECTION_RECORD, object_value(kind, table), cells, count);
}

/* Each member is unit, but for those that take_member_of_module() sets for this call. */
static Table *make_exports(Unpacker *u, const Cell *cells) {
    uint64_t key = take_count(&cells);
    Module *module = take_object(u, &cells);
    Table *exports = twin_of(u, key);
    if (exports)
        return exports;
    size_t count = take_count(&cells);
    exports = table_new(count);
    while (exports->count < count)
        table_fill(exports, machine_intern(u->machine, take_payload(u, &cells)), UNIT);
    exports->origin = &module->alias_origin;
    exports->is_pristine = true;
    return remember(u, key, exports);
}

static Value make_case(Unpacker *u, const Cell *cells) {
    Value empty = case_value(take_name(u, &cells), ABSENT);
    return fill_later(u, SECTION_CASE, empty, cells, 1);
}

static Value make_transformed(Unpacker *u, const Cell *cells) {
    const Builtin *builtin = (const Builtin *)(ELEMENTS_UNKNOWN + (int64_t)take_count(&cells));
    return fill_later(u, SECTION_TRANSFORMED, builtin_closure(builtin, ABSENT), cells, 1);
}

static Value make_closure(Unpacker *u, const Cell *cells) {
    ScopeView *view = take_object(u, &cells);
    Function *function = function_at(view->module, (uint32_t)take_count(&cells));
    Value empty = object_value(KIND_CLOSURE, closure_new(function, view));
    return fill_later(u, SECTION_CLOSURE, empty, cells, function->capture_count);
}

/* A value for a container that can change, and so can be the collector's way into a cycle. */
static Value take_member(Unpacker *u, const Cell **cursor, Object *container) {
    Value member = take_value(u, cursor);
    if (u->parcel.may_have_cycles)
        container_will_hold((Container *)container, member);
    return value_retain(member);
}

static void fill(Unpacker *u, Unfilled empty) {
    Value as = empty.value;
    for (size_t i = 0; i < empty.count; i++) {
        if (empty.tag == SECTION_LIST) {
            as.list->items[i] = take_member(u, &empty.rest, as.object);
            as.list->count++;
        } else if (empty.tag == SECTION_RECORD) {
            Str *key = take_object(u, &empty.rest);
            table_fill(as.table, key, take_member(u, &empty.rest, as.object));
        } else if (empty.tag == SECTION_UPVALUE) {
            ((Upvalue *)as.object)->closed = take_member(u, &empty.rest, as.object);
        } else if (empty.tag == SECTION_CLOSURE) {
            as.closure->upvalues[i] = retain(take_object(u, &empty.rest));
        } else {
            Value *inner = empty.tag == SECTION_CASE ? &as.variant->payload : &as.native->captured;
            *inner = value_retain(take_value(u, &empty.rest));
        }
    }
}

static void fill_all(Unpacker *u) {
    while (u->unfilled.count)
        fill(u, u->unfilled.items[--u->unfilled.count]);
}

/* Sections */

static Value make(Unpacker *u, SectionTag tag, const Cell *cells) {
    switch (tag) {
    case SECTION_ROOTS:
    case SECTION_LIST:
        return make_list(u, cells);
    case SECTION_STR:
        return str_value(u->lender ? str_borrowed(take_payload(u, &cells), u->lender)
                                   : str_new(take_payload(u, &cells)));
    case SECTION_BARE_CASE:
    case SECTION_CASE:
        return make_case(u, cells);
    case SECTION_BUILTIN:
        return u->machine->builtins->entries[take_count(&cells)].value;
    case SECTION_CONSTRUCTOR:
        return make_constructor(u, cells);
    case SECTION_STRUCT:
        return make_struct(u, cells);
    case SECTION_ENUM:
        return make_enum(u, cells);
    case SECTION_TENSOR:
        return array_value(take_array(u, &cells));
    case SECTION_COMPLEX:
        return make_complex(u, cells);
    case SECTION_BYTES:
        return make_bytes(take_payload(u, &cells));
    case SECTION_QUANTIZED:
        return object_value(KIND_QUANTIZED, make_quantized(u, cells));
    case SECTION_MODEL:
        return object_value(KIND_MODEL, make_model(cells));
    case SECTION_GENERATOR:
        return make_generator(take_payload(u, &cells));
    case SECTION_RECORD:
    case SECTION_DICT:
        return make_keyed(u, tag == SECTION_DICT ? KIND_DICT : KIND_RECORD, cells);
    case SECTION_EXPORTS:
        return record_value(make_exports(u, cells));
    case SECTION_TRANSFORMED:
        return make_transformed(u, cells);
    case SECTION_CLOSURE:
        return make_closure(u, cells);
    case SECTION_UPVALUE:
        return fill_later(u, tag, object_value(KIND_INTERNAL, temporary(upvalue_detached(NULL))),
                          cells, 1);
    case SECTION_VIEW:
        return object_value(KIND_INTERNAL, make_view(u, cells));
    case SECTION_SCOPE:
        return object_value(KIND_INTERNAL, make_scope(u, cells));
    case SECTION_MODULE:
        return object_value(KIND_INTERNAL, make_module(u, cells));
    case SECTION_MACHINE:
    case SECTION_MEMBER:
    case SECTION_VARIABLE: /* nothing points at these */
        break;
    }
    return UNIT;
}

static const Cell *section_at(const Unpacker *u, size_t section) {
    return &u->parcel.cells[u->parcel.starts[section]];
}

static Value copy_of(Unpacker *u, size_t section) {
    if (is_absent(u->copies[section])) {
        const Cell *head = section_at(u, section);
        Mark mark = temporaries_mark();
        u->copies[section] = value_retain(make(u, (SectionTag)head->tag, head + 1));
        if (u->captives && head->word != NOT_IN_MAP)
            captives_add(u->captives, u->copies[section], (uint32_t)head->word);
        temporaries_cut(mark);
    }
    return u->copies[section];
}

/* The variable stays out of its scope's list of bound ones, which only an import reads. */
static void take_variable(Unpacker *u, const Cell *cells) {
    Scope *scope = take_object(u, &cells);
    Variable *variable = scope_variable(scope, take_name(u, &cells));
    if (u->captives) {
        Value builtin = variable_holds_builtin(variable) ? variable->value : ABSENT;
        growing_push(u->rebindings, ((Rebinding){.variable = variable, .before = builtin}));
        captives_add_variable(u->captives, variable);
    }
    variable->bound = take_count(&cells);
    value_replace(&variable->value, value_retain(take_value(u, &cells)));
}

static void take_member_of_module(Unpacker *u, const Cell *cells) {
    Table *exports = take_object(u, &cells);
    Value *member = &exports->entries[take_count(&cells)].value;
    table_part_twins(exports);
    growing_push(u->members, member);
    *member = value_retain(take_value(u, &cells));
}

static void take_variables(Unpacker *u) {
    for (size_t i = 0; i < u->parcel.section_count; i++) {
        const Cell *head = section_at(u, i);
        if (head->tag == SECTION_VARIABLE)
            take_variable(u, head + 1);
        else if (head->tag == SECTION_MEMBER)
            take_member_of_module(u, head + 1);
    }
    fill_all(u);
}

static void take_handles(Unpacker *u, const Cell **cursor, List **handles) {
    if (!*handles)
        *handles = retain(list_new(0));
    list_clear(*handles);
    for (size_t count = take_count(cursor); count > 0; count--)
        list_push(*handles, take_value(u, cursor));
}

static void take_machine(Unpacker *u, const Cell *cells) {
    Machine *machine = u->machine;
    machine->top_level.module = take_object(u, &cells);
    machine->top_level.root = take_object(u, &cells);
    take_handles(u, &cells, &machine->streams);
    take_handles(u, &cells, &machine->models);
    machine->struct_epoch += take_table(u, &cells, machine->structs);
    take_table(u, &cells, machine->enums);
    take_table(u, &cells, machine->cases);
    machine->enum_epoch = max_size(machine->enum_epoch, take_count(&cells));
}

Unpacker *parcel_borrow(Machine *machine, const Parcel *parcel, Captives *captives,
                        Object *lender) {
    Unpacker *u = unpacker_new(machine, parcel);
    u->captives = captives;
    u->lender = lender;
    take_machine(u, section_at(u, 1) + 1);
    take_variables(u);
    return u;
}

Value parcel_value(Unpacker *u, size_t index) {
    const Cell *cursor = section_at(u, 0) + 2 + index;
    Value value = take_value(u, &cursor);
    fill_all(u);
    return value;
}

/* It points into the bytes, which are aligned as a Blob's are, and into scratch memory. */
static Parcel open_sealed(Chars sealed) {
    const SealedHeader *header = (const SealedHeader *)sealed.bytes;
    const Cell *cells = (const Cell *)(header + 1);
    const uint64_t *starts = (const uint64_t *)(cells + header->cell_count);
    const uint64_t *lengths = starts + header->section_count;
    const char *bytes = (const char *)(lengths + header->payload_count);
    Chars *payloads = scratch(header->payload_count, sizeof *payloads);
    for (size_t i = 0; i < header->payload_count; i++) {
        payloads[i] = (Chars){.bytes = bytes, .length = lengths[i]};
        bytes += round_up(lengths[i], PAYLOAD_ALIGNMENT);
    }
    return (Parcel){.cells = cells,
                    .starts = starts,
                    .payloads = payloads,
                    .section_count = header->section_count,
                    .may_have_cycles = header->may_have_cycles};
}

List *parcel_unseal(Machine *machine, const Captives *originals, Chars sealed) {
    Mark mark = temporaries_mark();
    Parcel parcel = open_sealed(sealed);
    Unpacker *u = unpacker_new(machine, &parcel);
    u->originals = originals;
    List *values = copy_of(u, 0).list;
    take_variables(u);
    return temporaries_keep(mark, values);
}

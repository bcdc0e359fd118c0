/* pack.c: a breadth-first walk over all that some values reach, which writes a parcel. */
#include "parallel/parcel/format.h"

#include "value/complex.h"
#include "value/generator.h"
#include "vm/constructor.h"
#include "vm/eval/reflect.h"

typedef enum {
    FOR_FREEZING, /* nobody will read the parcel, so no array is computed */
    FOR_LENDING,
    FOR_SEALING,
} Purpose;

typedef struct {
    SectionTag tag;
    uint32_t number; /* as a captive; or the position of a member */
    Object *object;  /* owned, or NULL */
} Section;

typedef struct {
    Object object;
    Machine *machine;
    Purpose purpose;
    Captives *capturing;   /* NULL when sealing */
    const Captives *known; /* when sealing; or NULL */
    GROWING(Section) sections;
    GROWING(uint64_t) starts;
    GROWING(Cell) cells;
    GROWING(Chars) payloads;
    WordMap places; /* of the sections, by the address of their objects */
    bool may_have_cycles, may_act;
} Packer;

static void destroy_packer(Object *object) {
    Packer *p = (Packer *)object;
    for (size_t i = 0; i < p->sections.count; i++)
        release_if_any(p->sections.items[i].object);
    growing_free(p->sections);
    growing_free(p->starts);
    growing_free(p->cells);
    growing_free(p->payloads);
    word_map_free(&p->places);
    memory_free(p, sizeof *p);
}

static Packer *packer_new(Machine *machine, Purpose purpose) {
    static const Class packer_class = {.destroy = destroy_packer};
    Packer *p = object_new(&packer_class, sizeof *p);
    *p = (Packer){.object = p->object, .machine = machine, .purpose = purpose};
    return temporary(p);
}

/* Cells */

static void put_cell(Packer *p, uint64_t tag, uint64_t word) {
    if (p->purpose != FOR_FREEZING)
        growing_push(p->cells, ((Cell){.tag = tag, .word = word}));
}

static void put_count(Packer *p, uint64_t count) {
    put_cell(p, KIND_I64, count);
}

static void put_payload(Packer *p, const void *bytes, size_t length) {
    put_count(p, p->payloads.count);
    if (p->purpose != FOR_FREEZING)
        growing_push(p->payloads, ((Chars){.bytes = bytes, .length = length}));
}

static void put_key(Packer *p, void *object, bool lasts) {
    uint64_t key = lasts && p->purpose == FOR_LENDING ? (uintptr_t)object : 0;
    if (key && !keep_find(&lasting_of(p->machine)->pinned, key))
        keep_add(&lasting_of(p->machine)->pinned, key, object);
    put_count(p, key);
}

static uint32_t add_section(Packer *p, SectionTag tag, Value value) {
    Section section = {.tag = tag, .number = NOT_IN_MAP, .object = value.object};
    if (p->capturing && (int)tag >= FIRST_CAPTIVE_SECTION) {
        section.number = (uint32_t)p->capturing->values.count;
        captives_add(p->capturing, value, section.number);
    }
    growing_push(p->sections, section);
    retain_if_any(section.object);
    return (uint32_t)p->sections.count - 1;
}

static void put_object(Packer *p, SectionTag tag, Value value) {
    uint32_t number =
        (int)tag >= FIRST_CAPTIVE_SECTION ? captive_number(p->known, value.object) : NOT_IN_MAP;
    if (number != NOT_IN_MAP) {
        put_cell(p, CELL_CAPTIVE, number);
        return;
    }
    uint32_t *place = word_map_place(&p->places, (uintptr_t)value.object);
    if (*place == NOT_IN_MAP)
        *place = add_section(p, tag, value);
    else if (is_container(value) || tag == SECTION_UPVALUE)
        p->may_have_cycles = true;
    put_cell(p, CELL_SECTION, *place);
}

/* For an object that programs never see, or NULL. */
static void put_internal(Packer *p, SectionTag tag, const void *object) {
    if (object)
        put_object(p, tag, object_value(KIND_INTERNAL, (void *)object));
    else
        put_cell(p, KIND_ABSENT, 0);
}

static const Entry *entry_of_builtin(const Packer *p, const Native *native) {
    const Entry *entry = table_find_chars(p->machine->builtins, chars_of(native_name(native)));
    return entry && entry->value.native == native ? entry : NULL;
}

static SectionTag tag_of_builtin(const Packer *p, Value value) {
    if (entry_of_builtin(p, value.native))
        return SECTION_BUILTIN;
    return is_constructor(value) ? SECTION_CONSTRUCTOR : SECTION_TRANSFORMED;
}

/* The record of an imported module leads to all its functions, and through them to most of std. So
 * only the members that the code names are captured, unless it uses the record itself. */
static bool goes_by_members(const Packer *p, Value value) {
    return p->capturing && value.kind == KIND_RECORD && value.table->is_pristine;
}

/* Gives false if the address has been seen before. */
static bool is_first_sight(Packer *p, const void *address) {
    uint32_t *mark = word_map_place(&p->places, (uintptr_t)address);
    bool is_first = *mark == NOT_IN_MAP;
    *mark = 0;
    return is_first;
}

static void add_member(Packer *p, Value exports, const Entry *member) {
    if (!is_first_sight(p, member))
        return;
    uint32_t place = add_section(p, SECTION_MEMBER, exports);
    p->sections.items[place].number = (uint32_t)(member - exports.table->entries);
}

/* A name that is no member's may be that of a function, which then gets the whole record. */
static void add_members(Packer *p, Value exports, Str *name) {
    const Entry *named = name ? table_find(exports.table, name) : NULL;
    if (named)
        add_member(p, exports, named);
    for (const Entry *entry = NULL; !named && (entry = table_next(exports.table, entry));)
        add_member(p, exports, entry);
}

/* Nothing comes after exit(), so no item can see that act. */
static void note_if_it_acts(Packer *p, Value value) {
    const Builtin *builtin = value.kind == KIND_BUILTIN ? value.native->builtin : NULL;
    if (builtin && (builtin->traits & (WRITES_FILES | ACTS_ON_HOST)))
        p->may_act |= !never_returns(builtin);
}

static void put_value(Packer *p, Value value) {
    static const SectionTag tags[] = {[KIND_TENSOR] = SECTION_TENSOR,
                                      [KIND_COMPLEX] = SECTION_COMPLEX,
                                      [KIND_STR] = SECTION_STR,
                                      [KIND_BYTES] = SECTION_BYTES,
                                      [KIND_QUANTIZED] = SECTION_QUANTIZED,
                                      [KIND_MODEL] = SECTION_MODEL,
                                      [KIND_GENERATOR] = SECTION_GENERATOR,
                                      [KIND_INTERNAL] = SECTION_MODULE,
                                      [KIND_LIST] = SECTION_LIST,
                                      [KIND_RECORD] = SECTION_RECORD,
                                      [KIND_DICT] = SECTION_DICT,
                                      [KIND_CASE] = SECTION_CASE,
                                      [KIND_CLOSURE] = SECTION_CLOSURE};
    note_if_it_acts(p, value);
    if (value_is_number(value) && !value_is_followed(value))
        value = value_unboxed(value);
    if (!is_object(value))
        put_cell(p, value.kind, value.kind > KIND_UNIT ? (uint64_t)value.i64 : 0);
    else if (value.kind == KIND_BUILTIN)
        put_object(p, tag_of_builtin(p, value), value);
    else if (value.kind == KIND_CASE && is_absent(value.variant->payload))
        put_object(p, SECTION_BARE_CASE, value);
    else if (value.kind != KIND_STR || p->purpose != FOR_FREEZING)
        put_object(p, goes_by_members(p, value) ? SECTION_EXPORTS : tags[value.kind], value);
    if (goes_by_members(p, value))
        add_members(p, value, NULL);
}

static void put_values(Packer *p, const Value *values, size_t count) {
    put_count(p, count);
    for (size_t i = 0; i < count; i++)
        put_value(p, values[i]);
}

static void put_entries(Packer *p, const Table *table) {
    for (const Entry *entry = NULL; (entry = table_next(table, entry));) {
        put_value(p, str_value(entry->key));
        put_value(p, entry->value);
    }
}

static void put_table(Packer *p, const Table *table) {
    put_count(p, table->count);
    put_entries(p, table);
}

/* A table of structs or of enums. */
static void put_declarations(Packer *p, SectionTag tag, const Table *table) {
    put_count(p, table->count);
    for (const Entry *entry = NULL; (entry = table_next(table, entry));) {
        put_value(p, str_value(entry->key));
        put_internal(p, tag, entry->value.object);
    }
}

/* Data */

static void put_array(Packer *p, const Array *x) {
    if (p->capturing && array_is_batched(x))
        fail("pmap cannot run under vmap; put the vmap inside the function");
    if (p->capturing && array_is_followed(x))
        fail("the derivative cannot be taken across this call; take it inside the function, as in "
             "pmap_sum(fn(batch) = grad(loss)(model, batch), batches)");
    if (p->purpose == FOR_FREEZING)
        return;
    put_count(p, x->dtype);
    put_count(p, (uint64_t)x->shape.rank);
    for (int axis = 0; axis < x->shape.rank; axis++)
        put_count(p, (uint64_t)x->shape.dim[axis]);
    put_payload(p, array_read(x), array_bytes(x));
}

static void put_quantized(Packer *p, const Quantized *w) {
    put_count(p, (uint64_t)w->bits);
    put_count(p, w->rows);
    put_count(p, w->columns);
    put_count(p, w->is_striped);
    if (p->purpose == FOR_SEALING)
        put_payload(p, w->is_striped ? w->codes : quantized_to_rows(w), quantized_bytes(w));
    else
        put_payload(p, w, sizeof *w);
}

static void put_model(Packer *p, const Gbm *model) {
    put_count(p, model->objective);
    put_count(p, model->feature_count);
    put_value(p, number_value(model->base));
    put_value(p, number_value(model->learning_rate));
    put_count(p, model->has_missing_left);
    put_count(p, model->tree_count);
    for (size_t tree = 0; tree < model->tree_count; tree++) {
        put_count(p, gbm_tree_size(model, tree));
        for (size_t i = 0; i < gbm_tree_size(model, tree); i++) {
            const GbmNode *node = &gbm_tree(model, tree)[i];
            put_cell(p, (uint64_t)node->feature, node->missing_left);
            put_cell(p, (uint64_t)node->left, (uint64_t)number_value(node->threshold).i64);
            put_cell(p, (uint64_t)node->right, (uint64_t)number_value(node->weight).i64);
        }
    }
}

static void put_keyed(Packer *p, Table *table) {
    const Origin *origin = table->origin;
    put_count(p, table->count);
    put_count(p, table->is_pristine);
    put_internal(p, SECTION_MODULE, origin ? origin->module : NULL);
    put_internal(p, SECTION_STRUCT, origin && !origin->module ? origin : NULL);
    put_entries(p, table);
}

/* Code */

static void put_exports(Packer *p, Table *exports) {
    put_key(p, exports, true);
    put_internal(p, SECTION_MODULE, exports->origin->module);
    put_count(p, exports->count);
    for (uint32_t i = 0; p->purpose == FOR_LENDING && i < exports->count; i++)
        put_payload(p, exports->entries[i].key->bytes, exports->entries[i].key->length);
}

static void put_member(Packer *p, Table *exports, uint32_t position) {
    put_object(p, SECTION_EXPORTS, record_value(exports));
    put_count(p, position);
    put_value(p, exports->entries[position].value);
}

static void put_transformed(Packer *p, const Native *native) {
    put_count(p, (uintptr_t)native->builtin - BUILTIN_ANCHOR);
    put_value(p, native->captured);
}

/* Every machine has these. */
static bool is_builtins_own(const Variable *variable) {
    Value value = variable->value;
    return !variable->bound && value.kind != KIND_CLOSURE &&
           ((value.kind == KIND_BUILTIN && !is_constructor(value)) ||
            variable_holds_builtin(variable));
}

/* A result finds the caller's variables where they were. */
static void add_variable(Packer *p, Variable *variable, Str *member) {
    if (!variable)
        return;
    note_if_it_acts(p, variable->value);
    if (is_builtins_own(variable) || captive_number(p->known, variable->scope) != NOT_IN_MAP)
        return;
    if (p->capturing ? captives_add_variable(p->capturing, variable) : is_first_sight(p, variable))
        add_section(p, SECTION_VARIABLE, object_value(KIND_INTERNAL, variable));
    if (goes_by_members(p, variable->value))
        add_members(p, variable->value, member);
}

static void put_closure(Packer *p, const Closure *closure) {
    ScopeView *view = closure->view;
    put_internal(p, SECTION_VIEW, view);
    put_count(p, function_offset(closure->function));
    for (uint32_t i = 0; i < closure->function->capture_count; i++)
        put_internal(p, SECTION_UPVALUE, closure->upvalues[i]);
    for (const Mention *each = function_free_names(closure->function, view->module); each->name;
         each++) {
        if (!view->links[each->index])
            view->links[each->index] = scope_variable(view->scope, each->name);
        add_variable(p, variable_in_force(view->links[each->index]), each->member);
    }
    /* What an import will bring is not known yet. Those inside std's functions write nothing. */
    p->may_act |= closure->function->has_import && !view->module->source.is_std;
}

static void put_variable(Packer *p, const Variable *variable) {
    put_internal(p, SECTION_SCOPE, variable->scope);
    put_value(p, str_value(variable->name));
    put_count(p, variable->bound);
    if (goes_by_members(p, variable->value))
        put_object(p, SECTION_EXPORTS, variable->value);
    else
        put_value(p, variable->value);
}

static void put_view(Packer *p, ScopeView *view) {
    put_key(p, view, view->scope->builtins);
    put_internal(p, SECTION_MODULE, view->module);
    put_internal(p, SECTION_SCOPE, view->scope);
}

static void put_scope(Packer *p, Scope *scope) {
    put_key(p, scope, scope->builtins);
    put_count(p, scope == p->machine->global ? SCOPE_OF_ENTRY
                 : scope->builtins           ? SCOPE_OF_MODULE
                                             : SCOPE_OF_BLOCK);
    put_internal(p, SECTION_SCOPE, scope->parent);
}

static void put_module(Packer *p, Module *module) {
    put_key(p, module, true);
    put_payload(p, module->identity->bytes, module->identity->length);
    put_payload(p, module->source.name, strlen(module->source.name) + 1);
    put_payload(p, module->source.text.bytes, module->source.text.length);
    put_count(p, module->source.is_std);
    put_count(p, module->is_builtins);
    put_declarations(p, SECTION_STRUCT, module->structs);
    put_declarations(p, SECTION_STRUCT, module->imported_structs);
    put_declarations(p, SECTION_ENUM, module->enums);
}

static void put_handles(Packer *p, const List *handles) {
    put_values(p, handles ? handles->items : NULL, handles ? handles->count : 0);
}

static void put_machine(Packer *p, const Machine *machine) {
    put_internal(p, SECTION_MODULE, machine->top_level.module);
    put_internal(p, SECTION_MODULE, machine->top_level.root);
    put_handles(p, machine->streams);
    put_handles(p, machine->models);
    put_declarations(p, SECTION_STRUCT, machine->structs);
    put_declarations(p, SECTION_ENUM, machine->enums);
    put_table(p, machine->cases);
    put_count(p, machine->enum_epoch);
}

/* The walk */

static void put_section(Packer *p, Section section) {
    Value as = {.object = section.object};
    switch (section.tag) {
    case SECTION_ROOTS:
        break;
    case SECTION_MACHINE:
        put_machine(p, p->machine);
        break;
    case SECTION_VARIABLE:
        put_variable(p, (Variable *)as.object);
        break;
    case SECTION_MEMBER:
        put_member(p, as.table, section.number);
        break;
    case SECTION_STR:
        put_payload(p, as.str->bytes, as.str->length);
        break;
    case SECTION_BARE_CASE:
    case SECTION_CASE:
        put_value(p, str_value(as.variant->name));
        put_value(p, as.variant->payload);
        break;
    case SECTION_BUILTIN:
        put_count(p, (uint64_t)(entry_of_builtin(p, as.native) - p->machine->builtins->entries));
        break;
    case SECTION_CONSTRUCTOR:
        put_value(p, as.native->captured);
        put_count(p, (uint64_t)as.native->builtin->variant);
        break;
    case SECTION_STRUCT:
        put_table(p, ((Origin *)as.object)->conversions);
        break;
    case SECTION_ENUM:
        put_table(p, as.table);
        break;
    case SECTION_TENSOR:
        put_array(p, as.tensor->array);
        break;
    case SECTION_COMPLEX:
        put_array(p, as.tensor->array);
        put_array(p, as.complex_tensor->imaginary);
        break;
    case SECTION_BYTES:
        put_payload(p, as.bytes->bytes, as.bytes->length);
        break;
    case SECTION_QUANTIZED:
        put_quantized(p, as.quantized);
        break;
    case SECTION_MODEL:
        put_model(p, as.model);
        break;
    case SECTION_GENERATOR:
        put_payload(p, &as.generator->random.state, sizeof(RandomState));
        break;
    case SECTION_LIST:
        put_values(p, as.list->items, as.list->count);
        break;
    case SECTION_RECORD:
    case SECTION_DICT:
        put_keyed(p, as.table);
        break;
    case SECTION_EXPORTS:
        put_exports(p, as.table);
        break;
    case SECTION_TRANSFORMED:
        put_transformed(p, as.native);
        break;
    case SECTION_CLOSURE:
        put_closure(p, as.closure);
        break;
    case SECTION_UPVALUE:
        put_value(p, *((Upvalue *)as.object)->place);
        break;
    case SECTION_VIEW:
        put_view(p, (ScopeView *)as.object);
        break;
    case SECTION_SCOPE:
        put_scope(p, (Scope *)as.object);
        break;
    case SECTION_MODULE:
        put_module(p, (Module *)as.object);
        break;
    }
}

static void pack(Packer *p, const Value *values, size_t count) {
    add_section(p, SECTION_ROOTS, ABSENT);
    if (p->capturing)
        add_section(p, SECTION_MACHINE, ABSENT);
    for (size_t i = 0; i < p->sections.count; i++) {
        Section section = p->sections.items[i];
        growing_push(p->starts, p->cells.count);
        put_cell(p, section.tag, section.number);
        if (section.tag == SECTION_ROOTS)
            put_values(p, values, count);
        else
            put_section(p, section);
    }
}

Captured parcel_capture(Machine *machine, const Value *values, size_t count, bool lends) {
    Captives *captives = captives_new();
    Packer *p = packer_new(machine, lends ? FOR_LENDING : FOR_FREEZING);
    p->capturing = captives;
    pack(p, values, count);
    return (Captured){.captives = captives,
                      .may_act = p->may_act,
                      .parcel = {.cells = p->cells.items,
                                 .starts = p->starts.items,
                                 .payloads = p->payloads.items,
                                 .section_count = p->sections.count,
                                 .may_have_cycles = p->may_have_cycles}};
}

static Packer *packed_to_seal(Machine *machine, const Captives *captives, const Value *values,
                              size_t count) {
    Packer *p = packer_new(machine, FOR_SEALING);
    p->known = captives;
    pack(p, values, count);
    return p;
}

static char *write_padded(char *out, const void *bytes, size_t length) {
    size_t padded = round_up(length, PAYLOAD_ALIGNMENT);
    memset(out + length, 0, padded - length);
    return length ? (char *)memcpy(out, bytes, length) + padded : out;
}

Blob *parcel_seal(Machine *machine, const Captives *captives, const Value *values, size_t count) {
    Mark mark = temporaries_mark();
    const Packer *p = packed_to_seal(machine, captives, values, count);
    SealedHeader header = {.cell_count = p->cells.count,
                           .section_count = p->sections.count,
                           .payload_count = p->payloads.count,
                           .may_have_cycles = p->may_have_cycles};
    size_t length = sizeof header + header.cell_count * sizeof(Cell) +
                    (header.section_count + header.payload_count) * sizeof(uint64_t);
    for (size_t i = 0; i < header.payload_count; i++)
        length += round_up(p->payloads.items[i].length, PAYLOAD_ALIGNMENT);

    Blob *sealed = blob_new(length);
    char *out = write_padded(sealed->bytes, &header, sizeof header);
    out = write_padded(out, p->cells.items, header.cell_count * sizeof(Cell));
    out = write_padded(out, p->starts.items, header.section_count * sizeof(uint64_t));
    for (size_t i = 0; i < header.payload_count; i++)
        out = write_padded(out, &(uint64_t){p->payloads.items[i].length}, sizeof(uint64_t));
    for (size_t i = 0; i < header.payload_count; i++)
        out = write_padded(out, p->payloads.items[i].bytes, p->payloads.items[i].length);
    temporaries_cut(mark);
    return sealed;
}

uint64_t parcel_digest(Machine *machine, Value value) {
    Mark mark = temporaries_mark();
    const Packer *p = packed_to_seal(machine, NULL, &value, 1);
    uint64_t digest = digest_with(
        0, (Chars){.bytes = (const char *)p->cells.items, .length = p->cells.count * sizeof(Cell)});
    for (size_t i = 0; i < p->payloads.count; i++)
        digest = digest_with(digest, p->payloads.items[i]);
    temporaries_cut(mark);
    return digest;
}

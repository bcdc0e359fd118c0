/* Record literals, and reading and writing fields. */
#include "base/frozen.h"
#include "vm/eval/compiler.h"
#include "vm/place.h"

/* Reading */

Entry *find_field_slowly(Table *record, FieldCache *field) {
    Entry *entry = table_find(record, field->link.name);
    if (!entry)
        return NULL;
    /* The inline cache compares pointers, so the key is replaced by the interned Str. */
    Str *key = entry->key;
    entry->key = retain(field->link.name);
    release(key);
    field->position = (uint32_t)(entry - record->entries);
    return entry;
}

/* The name of a case or of its constructor; NULL for any other value. */
static const Str *name_of_case(Value value) {
    if (value.kind == KIND_CASE)
        return value.variant->name;
    return is_constructor(value) ? value.native->captured.str : NULL;
}

typedef struct {
    Code code;
    Address owner_address;
    FieldCache field;
    Code *owner;
    Str *qualified;     /* the name after this one, which may be a case, as in m.Color.Red */
    const Table *cases; /* of the enum that this has just named in such a place, or NULL */
} FieldRead;

static RunFn run_field, run_field_of_name;

static const Table *cases_of_owner(Code *owner, const Frame *frame) {
    owner = behind_stack_check(owner);
    bool is_field = owner->run == run_field || owner->run == run_field_of_name;
    return is_field ? ((FieldRead *)owner)->cases : cases_of_name(owner, frame);
}

/* If the qualifier is no enum's name, a case in scope is preferred to the latest of its name, which
 * another module may have declared. */
Value qualified_case(Code *owner, const Frame *frame, Link link, const Span *at) {
    const Table *cases = cases_of_owner(owner, frame);
    if (cases) {
        Value value = table_get(cases, link.name);
        context.at = at;
        if (is_absent(value))
            fail("this enum has no case %s", str_c(link.name));
        return value;
    }
    const Variable *variable = variable_in_force(frame_variable(frame, link));
    if (variable && name_of_case(variable->value) == link.name)
        return variable->value;
    return table_get(frame->machine->cases, link.name);
}

static _Noreturn void fail_field(Value owner, const Str *name, const Span *at) {
    context.at = at;
    if (owner.kind == KIND_RECORD)
        fail_missing_field(owner.table, name);
    fail("only a record has a field %s, and this is %s", str_c(name), value_description(owner));
}

static NO_INLINE Value read_missing_field(FieldRead *field, Value owner, Frame *frame) {
    if (is_jump(owner))
        return owner;
    if (is_absent(owner) ||
        (owner.kind == KIND_BUILTIN && builtin_qualifies_case(field->owner, frame))) {
        value_release(owner);
        return value_retain(
            qualified_case(field->owner, frame, field->field.link, &field->code.span));
    }
    bool is_alias = owner.kind == KIND_RECORD && owner.table->origin && owner.table->origin->module;
    if (is_alias && field->qualified && table_find(frame->machine->cases, field->qualified)) {
        field->cases = find_enum(owner.table->origin->module, field->field.link.name);
        return release_then(owner, ABSENT);
    }
    fail_field(value_temporary(owner), field->field.link.name, &field->code.span);
}

static NO_INLINE Value run_field(Code *code, Frame *frame) {
    FieldRead *field = (FieldRead *)code;
    Value owner = fetch(field->owner, frame);
    const Entry *entry = owner.kind == KIND_RECORD ? find_field(owner.table, &field->field) : NULL;
    if (UNLIKELY(!entry))
        return read_missing_field(field, owner, frame);
    return release_then(owner, value_retain(entry->value));
}

static Value run_field_of_name(Code *code, Frame *frame) {
    FieldRead *field = (FieldRead *)code;
    Value owner = peek_at(field->owner_address, frame);
    if (LIKELY(owner.kind == KIND_RECORD && is_cache_hit(owner.table, &field->field)))
        return value_retain(owner.table->entries[field->field.position].value);
    return run_field(code, frame);
}

Code *compile_owner(Compiler *compiler, const Node *member) {
    const Node *owner = member->operand;
    Str *qualified = compiler_intern(compiler, member->name);
    if (owner->kind == NODE_NAME)
        return compile_name(compiler, owner, owner->name, qualified);
    Code *code = compile(compiler, owner);
    if (owner->kind == NODE_FIELD)
        ((FieldRead *)behind_stack_check(code))->qualified = qualified;
    return code;
}

Code *compile_field(Compiler *compiler, const Node *node) {
    Code *owner = compile_owner(compiler, node);
    RunFn *run_node = address_of(owner).kind != IN_CODE ? run_field_of_name : run_field;
    FieldRead *field = code_new(compiler, node, run_node, sizeof *field);
    field->owner = owner;
    field->owner_address = address_of(owner);
    field->field.link = resolve_link(compiler, node->name);
    return &field->code;
}

/* Writing */

static Conversion field_conversion(const Origin *origin, Str *name) {
    Value conversion =
        origin && origin->conversions ? table_get(origin->conversions, name) : ABSENT;
    return is_absent(conversion) ? CONVERT_NOTHING : (Conversion)conversion.i64;
}

typedef struct {
    Code code; /* placed at the field */
    Code *owner, *value;
    Address owner_address;
    FieldCache field;
    const Origin *origin; /* an inline cache: the last record's origin, and its conversion */
    Conversion conversion;
    OperatorUse use; /* for `+=` and its like */
    Span op_span;
    bool may_write; /* the value's code may assign to the name that holds the owner */
} FieldStore;

/* Takes over the reference to the value. */
static NO_INLINE void set_field(Table *record, Str *name, Value value) {
    Mark mark = temporaries_mark();
    table_set(record, name, value_temporary(value));
    temporaries_cut(mark);
}

/* Borrows the owner, and takes over the reference to the value. */
ALWAYS_INLINE Value store_field(FieldStore *store, Value owner, Value value) {
    if (UNLIKELY(owner.kind != KIND_RECORD)) {
        value_temporary(value);
        fail_field(owner, store->field.link.name, &store->code.span);
    }
    Table *record = owner.table;
    if (is_frozen(record)) {
        value_temporary(value);
        context.at = &store->code.span;
        fail_frozen("change a record");
    }
    if (UNLIKELY(record->origin != store->origin)) {
        store->origin = record->origin;
        store->conversion = field_conversion(record->origin, store->field.link.name);
    }
    value = convert(store->conversion, value, &store->code.span);
    table_will_hold(record, value);
    Entry *entry = find_field(record, &store->field);
    if (LIKELY(entry))
        value_replace(&entry->value, value);
    else
        set_field(record, store->field.link.name, value);
    return UNIT;
}

/* The caller owns a reference to the owner. A failure releases `held`. */
static void refuse_lost_field(const FieldStore *store, Value owner, Value held) {
    if (owner.kind != KIND_RECORD || !is_sole_reference(owner))
        return;
    value_temporary(held);
    context.at = &store->code.span;
    fail("this sets a field of a temporary record, and would be lost; give the record a name");
}

static NO_INLINE Value store_in_result(FieldStore *store, Value value, Frame *frame) {
    Value owner = run_holding(value, store->owner, frame);
    if (is_jump(owner))
        return release_then(value, owner);
    Mark mark = temporaries_mark();
    refuse_lost_field(store, value_temporary(owner), value);
    return value_claim(mark, store_field(store, owner, value));
}

static Value run_field_store(Code *code, Frame *frame) {
    FieldStore *store = (FieldStore *)code;
    Value value = fetch(store->value, frame);
    if (is_jump(value))
        return value;
    Value owner = peek_at(store->owner_address, frame);
    return is_absent(owner) ? store_in_result(store, value, frame)
                            : store_field(store, owner, value);
}

static Value run_field_update(Code *code, Frame *frame) {
    FieldStore *store = (FieldStore *)code;
    Mark mark = temporaries_mark();
    Value owner = store->may_write ? ABSENT : peek_at(store->owner_address, frame);
    if (is_absent(owner)) {
        owner = value_temporary(run(store->owner, frame));
        refuse_lost_field(store, owner, UNIT);
    }
    if (is_jump(owner))
        return owner;
    const Entry *entry = owner.kind == KIND_RECORD ? find_field(owner.table, &store->field) : NULL;
    if (!entry)
        fail_field(owner, store->field.link.name, &code->span);
    Value value =
        run_update(store->use, value_retain(entry->value), store->value, frame, &store->op_span);
    return value_claim(mark, is_jump(value) ? value : store_field(store, owner, value));
}

Code *compile_field_assignment(Compiler *compiler, const Node *node) {
    const Node *target = node->assign.target;
    RunFn *run_node = node->op == TOKEN_ASSIGN ? run_field_store : run_field_update;
    FieldStore *store = code_new(compiler, target, run_node, sizeof *store);
    store->owner = compile(compiler, target->operand);
    store->owner_address = address_of(store->owner);
    size_t writers = compiler->writers;
    store->value = compile(compiler, node->assign.value);
    store->may_write = compiler->writers > writers;
    store->field.link = resolve_link(compiler, target->name);
    store->use = operator_use(node, &compiler->module->tree);
    store->op_span = (Span){.source = store->code.span.source, .range = node->at};
    return &store->code;
}

/* Literals */

typedef struct {
    Str *name;
    Code *value;
    Conversion conversion;
} FieldValue;

/* The struct that a typed literal names. */
typedef struct {
    Str *name;
    Code *alias; /* the first name of its qualifier, or NULL */
    Str **path;  /* the fields that follow that name */
    size_t path_length;

    /* An inline cache of what the name meant at the last lookup. */
    size_t epoch;
    const Module *module;
    const Origin *origin;
} StructName;

typedef struct {
    Code code;
    Code *spread;
    StructName *type;
    bool repeats_name;
    size_t count;
    FieldValue fields[];
} RecordLiteral;

/* The module that the qualifier is an alias of, or NULL. Nothing is run, and nothing fails. */
static const Module *qualifying_module(const StructName *type, Frame *frame) {
    Value value = peek_name(type->alias, frame);
    for (size_t i = 0; i < type->path_length && value.kind == KIND_RECORD; i++)
        value = table_get(value.table, type->path[i]);
    return value.kind == KIND_RECORD && value.table->origin ? value.table->origin->module : NULL;
}

static const Origin *find_struct(const StructName *type, const Frame *frame) {
    const Module *own = frame->view->module, *named = type->module ? type->module : own;
    const Table *places[] = {named->structs, type->module ? named->imported_structs : NULL,
                             own->structs, frame->machine->structs};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        const Entry *entry = places[i] ? table_find(places[i], type->name) : NULL;
        if (entry)
            return (const Origin *)entry->value.object;
    }
    return NULL;
}

static const Origin *literal_origin(RecordLiteral *literal, Frame *frame) {
    StructName *type = literal->type;
    const Module *module = type->alias ? qualifying_module(type, frame) : NULL;
    if (UNLIKELY(type->epoch != frame->machine->struct_epoch || type->module != module)) {
        type->epoch = frame->machine->struct_epoch;
        type->module = module;
        type->origin = find_struct(type, frame);
        for (size_t i = 0; i < literal->count; i++)
            literal->fields[i].conversion = field_conversion(type->origin, literal->fields[i].name);
    }
    return type->origin;
}

/* The record that the written fields go into, as a temporary; or a jump. */
static Value start_record(RecordLiteral *literal, Frame *frame) {
    if (!literal->spread) {
        Table *record = table_new(literal->count);
        record->origin = literal->type ? literal_origin(literal, frame) : NULL;
        return record_value(record);
    }
    Mark mark = temporaries_mark();
    Value spread = value_temporary(run(literal->spread, frame));
    if (is_jump(spread))
        return spread;
    context.at = &literal->spread->span;
    if (spread.kind != KIND_RECORD)
        fail_expected("what follows `...`", "a record", spread);
    return value_keep(mark, record_value(table_copy(spread.table)));
}

static Value run_record(Code *code, Frame *frame) {
    RecordLiteral *literal = (RecordLiteral *)code;
    Mark mark = temporaries_mark();
    Value record = start_record(literal, frame);
    if (is_jump(record))
        return record;
    for (const FieldValue *field = literal->fields; field < literal->fields + literal->count;
         field++) {
        Value value = fetch(field->value, frame);
        if (is_jump(value))
            return value_claim(mark, value);
        value = convert(field->conversion, value, &field->value->span);
        if (UNLIKELY(literal->spread || literal->repeats_name))
            set_field(record.table, field->name, value);
        else
            table_fill(record.table, field->name, value);
    }
    return value_claim(mark, record);
}

static StructName *compile_struct_name(Compiler *compiler, const Node *node) {
    StructName *type = compiler_alloc(compiler, 1, sizeof *type);
    type->name = compiler_intern(compiler, node->name);
    if (node->kind == NODE_NAME)
        return type;
    for (const Node *part = node->operand; part->kind == NODE_FIELD; part = part->operand)
        type->path_length++;
    type->path = compiler_alloc(compiler, type->path_length, sizeof(Str *));
    const Node *part = node->operand;
    for (size_t i = type->path_length; i-- > 0; part = part->operand)
        type->path[i] = compiler_intern(compiler, part->name);
    type->alias = compile_name(compiler, part, part->name, NULL);
    return type;
}

Code *compile_record(Compiler *compiler, const Node *node) {
    size_t size = sizeof(RecordLiteral) + node_count(node->record.fields) * sizeof(FieldValue);
    RecordLiteral *literal = code_new(compiler, node, run_record, size);
    if (node->record.type)
        literal->type = compile_struct_name(compiler, node->record.type);
    if (node->record.spread)
        literal->spread = compile(compiler, node->record.spread);
    Table *names = table_new(0);
    for (const Node *pair = node->record.fields; pair; pair = pair->next) {
        FieldValue *field = &literal->fields[literal->count++];
        field->name = compiler_intern(compiler, pair->name);
        field->value = compile(compiler, pair->pair.value);
        table_set(names, field->name, UNIT);
    }
    literal->repeats_name = names->count < literal->count;
    return &literal->code;
}

/* The types of a session's variables, as its new entry finds them.
 *
 * The declarations in front of the entry leave out loops, calls and the host, which may have given
 * a variable any other value. So only functions that are still the same are kept, and units, which
 * no value carries. The interpretation then sees the data itself. */
#include "check/domain/units.h"
#include "check/types/type_check.h"
#include "vm/machine.h"
#include "vm/scope.h"

static const AbstractValue *type_that_holds(Checker *c, Value value, const AbstractValue *declared);

static const AbstractValue *record_that_holds(Checker *c, const Table *record,
                                              const AbstractValue *declared) {
    AbstractValue *contents = abstract_copy(c, contents_of(c, declared));
    Parts *parts = &contents->parts;
    if (!parts->keys || !parts->items || parts->length != record->count)
        return UNKNOWN;
    const AbstractValue **items = NEW_ARRAY(c, const AbstractValue *, record->count);
    for (size_t i = 0; i < record->count; i++) {
        if (!chars_equal(str_chars(record->entries[i].key), parts->keys[i]->text))
            return UNKNOWN;
        items[i] = type_that_holds(c, record->entries[i].value, parts->items[i]);
    }
    parts->items = items;
    return container_of(c, contents);
}

static const AbstractValue *type_that_holds(Checker *c, Value value,
                                            const AbstractValue *declared) {
    if (declared->kind == ABSTRACT_FUNCTION && is_callee_of(value, declared->callee))
        return declared;
    check_stack();
    if (value.kind == KIND_RECORD && declared->kind == ABSTRACT_RECORD)
        return record_that_holds(c, value.table, declared);
    if (value_is_numeric(value) && declared->kind == ABSTRACT_TENSOR &&
        has_dimension(units_of(declared)))
        return in_units(c, abstract_any(ABSTRACT_TENSOR), units_of(declared));
    return UNKNOWN;
}

void begin_entry_types(Checker *c) {
    c->log.all = c->log.settled = NULL;
    c->flow.is_dead = false;
    for (const Variable *each = c->machine->global->first_bound; each; each = each->next_bound) {
        Symbol *name = symbol_for(c, str_chars(each->name));
        const EnvSlot *slot = own_slot(c->global, name);
        if (!slot || !(slot->is_alias && each->value.kind == KIND_RECORD))
            declare_type_of(c, name,
                            slot ? type_that_holds(c, each->value, slot->cell.value) : UNKNOWN);
    }
}

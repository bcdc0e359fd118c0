/* Checking an entry of a session against the data that its variables hold by now. */
#include "check/domain/units.h"
#include "check/run/interpretation.h"
#include "vm/machine.h"
#include "vm/scope.h"

static bool is_plain_data(Value value, size_t *budget) {
    if (is_function(value) || (*budget)-- == 0)
        return false;
    if (value.kind == KIND_CASE)
        return is_plain_data(value.variant->payload, budget);
    for (size_t i = 0; value.kind == KIND_LIST && i < value.list->count; i++)
        if (!is_plain_data(value.list->items[i], budget))
            return false;
    if (value.kind == KIND_RECORD || value.kind == KIND_DICT)
        for (const Entry *entry = NULL; (entry = table_next(value.table, entry));)
            if (!is_plain_data(entry->value, budget))
                return false;
    return true;
}

/* Gives a cell to each container in a value that abstract_of_value() has made. */
static const AbstractValue *with_cells(Checker *c, const AbstractValue *value) {
    bool has_parts = value->kind == ABSTRACT_CASE || (is_mutable(value) && !value->parts.cell);
    if (!has_parts)
        return value;
    AbstractValue *contents = abstract_copy(c, value);
    Parts *parts = &contents->parts;
    if (parts->items) {
        const AbstractValue **items = NEW_ARRAY(c, const AbstractValue *, (size_t)parts->length);
        for (Dim i = 0; i < parts->length; i++)
            items[i] = with_cells(c, parts->items[i]);
        parts->items = parts->length ? items : parts->items;
    }
    if (parts->rest) {
        parts->rest = with_cells(c, parts->rest);
        /* One cell then stands for many containers. */
        if (parts->rest != value->parts.rest && value->kind != ABSTRACT_CASE)
            escape(c, parts->rest);
    }
    return value->kind == ABSTRACT_CASE ? contents : container_of(c, contents);
}

void adopt_session(Checker *c) {
    enum { MAX_PARTS = 4096, STEPS_OF_AN_ENTRY = 400000 };
    c->log.all = c->log.settled = NULL;
    c->flow.is_dead = false;
    c->limit = SIZE_MAX;
    for (const Variable *each = c->machine->global->first_bound; each; each = each->next_bound) {
        size_t budget = MAX_PARTS;
        Symbol *name = symbol_for(c, str_chars(each->name));
        const EnvSlot *inferred = own_slot(c->global, name);
        if (is_absent(each->value) || !is_plain_data(each->value, &budget)) {
            if (!inferred)
                bind_in(c, c->global, name, UNKNOWN);
            continue;
        }
        const AbstractValue *value = with_cells(c, abstract_of_value(c, each->value));
        if (inferred && inferred->cell.value->kind == ABSTRACT_TENSOR)
            value = in_units(c, value, units_of(inferred->cell.value));
        bind_in(c, c->global, name, value)->is_volatile = false;
    }
    c->deadline = c->steps + STEPS_OF_AN_ENTRY;
    c->limit = c->deadline + STEPS_OF_AN_ENTRY;
}

/* Checking an entry of a session against the data that its variables hold by now. */
#include "check/domain/names.h"
#include "check/domain/share.h"
#include "check/domain/units.h"
#include "check/walk/walk.h"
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

void adopt_session(Checker *c) {
    enum { MAX_PARTS = 4096, STEPS_OF_AN_ENTRY = 400000 };
    c->raised_so_far = c->settled = NULL;
    c->flow.is_dead = false;
    c->limit = SIZE_MAX;
    for (const Variable *each = c->machine->global->first_bound; each; each = each->next_bound) {
        size_t budget = MAX_PARTS;
        Symbol *name = symbol_for(c, str_chars(each->name));
        const Slot *inferred = own_slot(c->global, name);
        if (is_absent(each->value) || !is_plain_data(each->value, &budget)) {
            if (!inferred && !name->predefined)
                declare_in(c, c->global, name, UNKNOWN);
            continue;
        }
        const AbstractValue *value = with_cells(c, abstract_of_value(c, each->value));
        if (inferred && inferred->cell.value->kind == ABSTRACT_TENSOR)
            value = in_units(c, value, units_of(inferred->cell.value));
        declare_in(c, c->global, name, value)->is_volatile = false;
    }
    c->deadline = c->steps + STEPS_OF_AN_ENTRY;
    c->limit = c->deadline + STEPS_OF_AN_ENTRY;
}

/* Checking an entry of a session against the data that its variables hold by now. */
#include "check/domain/cells.h"
#include "check/domain/outside.h"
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

/* Whether a second name may lead to some container of this plain data. */
static bool has_shared_part(Value value) {
    if (value.kind == KIND_CASE)
        return has_shared_part(value.variant->payload) ||
               (value.variant->payload.kind >= KIND_LIST && !is_unshared(value.object));
    bool is_shared = value.kind >= KIND_LIST && !is_unshared(value.object);
    for (size_t i = 0; value.kind == KIND_LIST && i < value.list->count; i++)
        is_shared |= has_shared_part(value.list->items[i]) || value.list->owner;
    if (value.kind == KIND_RECORD || value.kind == KIND_DICT)
        for (const Entry *entry = NULL; (entry = table_next(value.table, entry));)
            is_shared |= has_shared_part(entry->value);
    return is_shared;
}

/* Whether the value is certainly what the declarations say. They leave out loops and calls, which
 * may have assigned the name, or changed what a closure or a module of the user's holds. */
static bool is_as_inferred(Value value, const AbstractValue *inferred) {
    if (value.kind == KIND_RECORD)
        return inferred->kind == ABSTRACT_RECORD && value.table->is_pristine &&
               value.table->origin->module->source.is_std;
    return inferred->kind == ABSTRACT_FUNCTION && is_callee_of(value, inferred->callee);
}

/* An entry that is refused does not run, so its check is the more wary. */
static void adopt_variable(Checker *c, const Variable *variable, bool is_wary) {
    enum { MAX_PARTS = 4096 };
    size_t budget = MAX_PARTS;
    Symbol *name = symbol_for(c, str_chars(variable->name));
    const EnvSlot *slot = own_slot(c->global, name);
    const AbstractValue *inferred = slot ? slot->cell.value : NULL;
    if (is_absent(variable->value) || !is_plain_data(variable->value, &budget)) {
        if (inferred && (!is_wary || is_as_inferred(variable->value, inferred)))
            return;
        if (inferred)
            escape(c, inferred);
        bind_in(c, c->global, name, UNKNOWN)->is_alias = false;
        return;
    }
    const AbstractValue *value = with_cells(c, abstract_of_value(c, variable->value));
    if (inferred && inferred->kind == ABSTRACT_TENSOR)
        value = in_units(c, value, units_of(inferred));
    if (is_wary && has_shared_part(variable->value))
        escape(c, value);
    bind_in(c, c->global, name, value)->is_volatile &= is_wary;
}

void adopt_session(Checker *c) {
    enum { STEPS_OF_AN_ENTRY = 400000 };
    c->log.all = c->log.settled = interpretation(c)->from_type_check;
    c->flow.is_dead = false;
    Module *top_level = c->outside->top_level;
    c->outside = outside_new(c, TABLES_OPEN);
    c->outside->top_level = top_level;
    c->outside->is_readable = true;
    c->limit = SIZE_MAX;
    for (const Variable *each = c->machine->global->first_bound; each; each = each->next_bound)
        adopt_variable(c, each, c->entry_start > 0);
    c->deadline = c->steps + STEPS_OF_AN_ENTRY;
    c->limit = c->deadline + STEPS_OF_AN_ENTRY;
}

#include "check/domain/cells.h"

#include "check/domain/analysis.h"

const AbstractValue *with_cells(Checker *c, const AbstractValue *value) {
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

/* What a builtin does to units, as its traits say. */
#include "check/domain/units.h"

#include "check/domain/diagnostic.h"
#include "check/rules/rules.h"
#include "ops/elementwise.h"

/* Whether the parameter takes a tensor as such, and not as a count or a flag. */
static bool is_operand(const BuiltinUse *use, size_t index) {
    const Param *param = param_at(use->signature, index);
    return use->args[index] && takes_tensor(param) && param->type.length > 0;
}

static bool is_amount(const BuiltinUse *use, size_t index) {
    return use->args[index] && chars_are(param_at(use->signature, index)->type, "Number");
}

static bool are_operands_plain(const BuiltinUse *use) {
    for (size_t i = 0; i < use->count; i++) {
        if (!is_operand(use, i) && !is_amount(use, i))
            continue;
        const Units *units = units_of(use->args[i]);
        if (use->args[i]->kind != ABSTRACT_STR && units && units != &ZERO_UNITS)
            return false;
    }
    return true;
}

static const Units *require_alike(Checker *c, const BuiltinUse *use, const Units *a,
                                  const Units *b) {
    if (units_clash(a, b))
        type_error(c, use->at, use->at, "%s needs its operands in one unit, but has %s and %s",
                   name_of(use), units_text(a), units_text(b));
    return units_shared(a, b);
}

/* Those of a tensor, or those that a list's items share. The depth is bounded because a list may
 * hold itself. */
static const Units *units_of_pieces(Checker *c, const BuiltinUse *use, const AbstractValue *x,
                                    int depth) {
    if (x->kind != ABSTRACT_LIST)
        return units_of(x);
    if (!c->has_units || depth == MAX_RANK)
        return c->has_units ? &ANY_UNITS : NULL;
    const Parts *list = &contents_of(c, x)->parts;
    if (!list->items)
        return units_of_pieces(c, use, list->rest, depth + 1);
    const Units *shared = &ZERO_UNITS;
    spend(c, (size_t)list->length / 4);
    for (Dim i = 0; i < list->length; i++)
        shared = require_alike(c, use, shared, units_of_pieces(c, use, list->items[i], depth + 1));
    return shared;
}

/* A bound or a filling may be plain, as what is stored in a tensor may. */
static const Units *kept_units(Checker *c, const BuiltinUse *use) {
    const Units *units = units_of_pieces(c, use, use->args[0], 0);
    const AbstractValue *added = argument_named(use, "v");
    if (added && added != use->args[0] && chars_are(use->signature->params[0].name, "x"))
        return has_dimension(units) && has_dimension(units_of(added))
                   ? require_alike(c, use, units, units_of(added))
                   : units_joined(units, units_of(added));
    for (size_t i = 1; i < use->count; i++) {
        if (!is_amount(use, i) || units_of(use->args[i]) == &ZERO_UNITS)
            continue;
        if (has_dimension(units) && has_dimension(units_of(use->args[i])))
            require_alike(c, use, units, units_of(use->args[i]));
        units = units == &ZERO_UNITS ? &ANY_UNITS : units;
    }
    return units;
}

/* For maximum, where, greater and their like, whose last two operands are set side by side. */
static const Units *units_of_choice(Checker *c, const BuiltinUse *use) {
    const Units *units = require_alike(c, use, units_of(use->args[use->count - 2]),
                                       units_of(use->args[use->count - 1]));
    bool gives_angle = use->callee->builtin->variant == MAP_ATAN2 && use->count == 2;
    return has_trait(use, DROPS_UNITS) || gives_angle ? NULL : units;
}

static const Units *units_of_product(Checker *c, const BuiltinUse *use) {
    const Units *units = NULL;
    for (size_t i = 0; i < use->count; i++)
        if (is_operand(use, i))
            units = units_times(c, units, units_of(use->args[i]), 1);
    return units;
}

static const Units *units_of_determinant(Checker *c, const AbstractValue *matrix) {
    Shape axes = known_axes(matrix);
    if (axes.rank == 0 || is_open(axes.dim[axes.rank - 1]))
        return units_of(matrix) ? &ANY_UNITS : NULL;
    return units_times(c, NULL, units_of(matrix), axes.dim[axes.rank - 1]);
}

static void require_plain(Checker *c, const BuiltinUse *use) {
    for (size_t i = 0; i < use->count; i++)
        if (use->args[i] && units_clash(units_of(use->args[i]), NULL))
            type_error(c, use->at, use->at, "%s: %s must be a plain number, but is in %s",
                       name_of(use), use->count == 1 ? "x" : "each operand",
                       units_text(units_of(use->args[i])));
}

const Units *units_of_result(Checker *c, const BuiltinUse *use) {
    if (!c->has_units)
        return NULL;
    if (has_trait(use, BROADCASTS) && use->count > 1 && !has_trait(use, NEEDS_PLAIN | RAISES))
        return units_of_choice(c, use);
    if (has_trait(use, NEEDS_PLAIN))
        require_plain(c, use);
    if (has_trait(use, DROPS_UNITS | NEEDS_PLAIN | GIVES_ZEROS))
        return has_trait(use, GIVES_ZEROS) ? &ZERO_UNITS : NULL;
    const AbstractValue *x = use->args[0];
    if (has_trait(use, KEEPS_UNITS | JOINS_PIECES | FIRST_HAS_UNITS | SECOND_HAS_UNITS))
        return kept_units(c, use);
    if (has_trait(use, MULTIPLIES))
        return units_of_product(c, use);
    if (has_trait(use, SQUARES))
        return units_times(c, NULL, units_of(x), 2);
    if (has_trait(use, DIVIDES))
        return units_times(c, is_operand(use, 1) ? units_of(use->args[1]) : NULL, units_of(x), -1);
    if (has_trait(use, TAKES_ROOT))
        return units_of_root(c, use->at, name_of(use), x);
    if (has_trait(use, RAISES))
        return units_of_power(c, use->at, x, use->args[1]);
    if (has_trait(use, RAISES_TO_ORDER))
        return units_of_determinant(c, x);
    return are_operands_plain(use) ? NULL : &ANY_UNITS;
}

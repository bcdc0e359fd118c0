#include "check/domain/units.h"

#include <math.h>
#include <stdlib.h>

#include "check/domain/diagnostic.h"

const Units ANY_UNITS = {0}, ZERO_UNITS = {0};

/* Units beyond these count as unknown, so that no product of two overflows or takes long. */
enum { MAX_POWER = 1 << 20, MAX_FACTORS = 64 };

const Units *units_of_data(const Checker *c) {
    return c->has_units ? &ANY_UNITS : NULL;
}

bool units_equal(const Units *a, const Units *b) {
    if (a == b)
        return true;
    return a && b && a->factors && b->factors && a->count == b->count &&
           !memcmp(a->factors, b->factors, a->count * sizeof(UnitFactor));
}

static bool fit_any(const Units *units) {
    return units == &ANY_UNITS || units == &ZERO_UNITS;
}

bool units_clash(const Units *a, const Units *b) {
    return !fit_any(a) && !fit_any(b) && !units_equal(a, b);
}

const Units *units_joined(const Units *a, const Units *b) {
    if (a == &ZERO_UNITS || b == &ZERO_UNITS)
        return a == &ZERO_UNITS ? b : a;
    return units_equal(a, b) ? a : &ANY_UNITS;
}

const Units *units_shared(const Units *a, const Units *b) {
    if (a == &ANY_UNITS && has_dimension(b))
        return b;
    return b == &ANY_UNITS && has_dimension(a) ? a : units_joined(a, b);
}

static const Units *units_new(Checker *c, const UnitFactor *factors, size_t count) {
    if (count == 0)
        return NULL;
    Units *units = NEW(c, Units);
    *units = (Units){.count = count, .factors = factors};
    return units;
}

/* a times b to the power halves / 2. Each power of the result must be a multiple of a half. */
static const Units *scaled_product(Checker *c, const Units *a, const Units *b, int64_t halves) {
    if (!b || halves == 0)
        return a;
    if (b == &ZERO_UNITS)
        return halves > 0 ? b : &ANY_UNITS;
    if (fit_any(a) || b == &ANY_UNITS || halves < -MAX_POWER || halves > MAX_POWER)
        return a == &ZERO_UNITS ? a : &ANY_UNITS;
    size_t left = a ? a->count : 0, i = 0, j = 0, count = 0;
    UnitFactor *factors = NEW_ARRAY(c, UnitFactor, left + b->count);
    while (i < left || j < b->count) {
        bool takes_a =
            j == b->count || (i < left && a->factors[i].name->serial <= b->factors[j].name->serial);
        UnitFactor next = takes_a ? a->factors[i++] : (UnitFactor){.name = b->factors[j].name};
        if (j < b->count && b->factors[j].name == next.name)
            next.halves += b->factors[j++].halves * halves / 2;
        if (llabs(next.halves) > MAX_POWER)
            return &ANY_UNITS;
        if (next.halves != 0)
            factors[count++] = next;
    }
    return count > MAX_FACTORS ? &ANY_UNITS : units_new(c, factors, count);
}

const Units *units_times(Checker *c, const Units *a, const Units *b, int64_t power) {
    return scaled_product(c, a, b, llabs(power) > MAX_POWER ? INT64_MAX : 2 * power);
}

static int64_t halves_in(double power) {
    return fabs(power) > MAX_POWER ? INT64_MAX : (int64_t)(2 * power);
}

static bool has_half_power(const Units *units) {
    for (size_t i = 0; i < units->count; i++)
        if (units->factors[i].halves % 2 != 0)
            return true;
    return false;
}

static const Units *base_unit(Checker *c, Script *script, const Node *named) {
    const Symbol *symbol = symbol_in(c, script, named->name);
    if (!symbol->is_unit) {
        if (script == c->entry)
            type_error(c, named, named, "there is no unit named %s; `unit %s` declares one",
                       symbol->text.bytes, symbol->text.bytes);
        return &ANY_UNITS;
    }
    UnitFactor *factor = NEW(c, UnitFactor);
    *factor = (UnitFactor){.name = symbol, .halves = 2};
    return units_new(c, factor, 1);
}

const Units *units_written(Checker *c, Script *script, const Node *annotation) {
    if (annotation->kind != NODE_UNITS)
        return base_unit(c, script, annotation);
    const Units *units = NULL;
    for (const Node *factor = annotation->items; factor; factor = factor->next) {
        double power = factor->operand ? factor->operand->number.value : 1;
        if (factor->name)
            units = scaled_product(c, units, base_unit(c, script, factor),
                                   halves_in(factor->op == TOKEN_SLASH ? -power : power));
    }
    return units;
}

const Units *units_of_sum(Checker *c, const Node *at, const char *sign, const AbstractValue *a,
                          const AbstractValue *b) {
    const Units *left = units_of(a), *right = units_of(b);
    if (units_clash(left, right))
        type_error(c, at, at, "`%s` needs both sides in one unit, but has %s and %s", sign,
                   units_text(left), units_text(right));
    return units_shared(left, right);
}

const Units *units_of_power(Checker *c, const Node *at, const AbstractValue *base,
                            const AbstractValue *exponent) {
    const Units *units = units_of(base);
    if (!has_dimension(units))
        return units ? &ANY_UNITS : NULL;
    double power = value_is_scalar(exponent->known) ? value_element(exponent->known) : NAN;
    double steps = has_half_power(units) ? power : 2 * power;
    if (steps == trunc(steps))
        return scaled_product(c, NULL, units, halves_in(power));
    if (!is_never(exponent))
        type_error(c, at, at,
                   "a quantity in %s can be raised only to a whole number%s, written out",
                   units_text(units), has_half_power(units) ? "" : " or a half");
    return &ANY_UNITS;
}

const Units *units_of_root(Checker *c, const Node *at, const char *name, const AbstractValue *x) {
    const Units *units = units_of(x);
    if (!has_dimension(units) || !has_half_power(units))
        return scaled_product(c, NULL, units, 1);
    type_error(c, at, at, "%s: %s has no square root, as it holds a half power already", name,
               units_text(units));
    return &ANY_UNITS;
}

const AbstractValue *in_units(Checker *c, const AbstractValue *value, const Units *units) {
    if (value->kind != ABSTRACT_TENSOR || units_equal(value->tensor.units, units))
        return value;
    AbstractValue *converted = abstract_copy(c, value);
    converted->tensor.units = units;
    return converted;
}

static void append_factors(Text *text, const Units *units, int sign) {
    for (size_t i = 0; i < units->count; i++) {
        double power = (double)units->factors[i].halves * sign / 2;
        if (power < 0)
            continue;
        const char *before = sign < 0 ? "/" : text->length ? "*" : "";
        text_printf(text, "%s%s", before, units->factors[i].name->text.bytes);
        if (power != 1)
            text_printf(text, "^%.7g", power);
    }
}

const char *units_text(const Units *units) {
    if (!units)
        return "a plain number";
    Text *text = text_new();
    append_factors(text, units, 1);
    if (text->length == 0)
        text_append_byte(text, '1');
    append_factors(text, units, -1);
    return text->bytes;
}

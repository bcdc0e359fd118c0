#include "check/domain/units.h"

#include <inttypes.h>
#include <stdlib.h>

#include "check/domain/diagnostic.h"

const Units ANY_UNITS = {0};

/* Units beyond these count as unknown, so that no product of two overflows or takes long. */
enum { MAX_POWER = 1 << 20, MAX_FACTORS = 64 };

bool units_equal(const Units *a, const Units *b) {
    if (a == b)
        return true;
    return a && b && a->factors && b->factors && a->count == b->count &&
           !memcmp(a->factors, b->factors, a->count * sizeof(UnitFactor));
}

bool units_clash(const Units *a, const Units *b) {
    return a != &ANY_UNITS && b != &ANY_UNITS && !units_equal(a, b);
}

static const Units *units_new(Checker *c, const UnitFactor *factors, size_t count) {
    if (count == 0)
        return NULL;
    Units *units = NEW(c, Units);
    *units = (Units){.count = count, .factors = factors};
    return units;
}

const Units *units_times(Checker *c, const Units *a, const Units *b, int64_t power) {
    if (a == &ANY_UNITS || !b || power == 0)
        return a;
    if (b == &ANY_UNITS || power < -MAX_POWER || power > MAX_POWER)
        return &ANY_UNITS;
    size_t left = a ? a->count : 0, i = 0, j = 0, count = 0;
    UnitFactor *factors = NEW_ARRAY(c, UnitFactor, left + b->count);
    while (i < left || j < b->count) {
        bool takes_a =
            j == b->count || (i < left && a->factors[i].name->serial <= b->factors[j].name->serial);
        UnitFactor next = takes_a ? a->factors[i++] : (UnitFactor){.name = b->factors[j].name};
        if (j < b->count && b->factors[j].name == next.name)
            next.power += b->factors[j++].power * power;
        if (llabs(next.power) > MAX_POWER)
            return &ANY_UNITS;
        if (next.power != 0)
            factors[count++] = next;
    }
    return count > MAX_FACTORS ? &ANY_UNITS : units_new(c, factors, count);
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
    *factor = (UnitFactor){.name = symbol, .power = 1};
    return units_new(c, factor, 1);
}

const Units *units_written(Checker *c, Script *script, const Node *annotation) {
    if (annotation->kind != NODE_UNITS)
        return base_unit(c, script, annotation);
    const Units *units = NULL;
    for (const Node *factor = annotation->items; factor; factor = factor->next) {
        int64_t power =
            factor->operand ? value_bits(number_value(factor->operand->number.value)) : 1;
        if (factor->op == TOKEN_SLASH && power != INT64_MIN)
            power = -power;
        if (factor->name)
            units = units_times(c, units, base_unit(c, script, factor), power);
    }
    return units;
}

const Units *units_of_sum(Checker *c, const Node *at, const char *sign, const AbstractValue *a,
                          const AbstractValue *b) {
    const Units *left = units_of(a), *right = units_of(b);
    if (units_clash(left, right))
        type_error(c, at, at, "`%s` needs both sides in one unit, but has %s and %s", sign,
                   units_text(left), units_text(right));
    return units_equal(left, right) ? left : &ANY_UNITS;
}

const Units *units_of_power(Checker *c, const Node *at, const AbstractValue *base,
                            const AbstractValue *exponent) {
    const Units *units = units_of(base);
    if (!units || units == &ANY_UNITS)
        return units;
    if (is_constant(exponent))
        return units_times(c, NULL, units, value_bits(exponent->known));
    if (!is_never(exponent))
        type_error(c, at, at, "a quantity in %s can be raised only to a whole number, written out",
                   units_text(units));
    return &ANY_UNITS;
}

const Units *units_of_root(Checker *c, const Node *at, const AbstractValue *x) {
    const Units *units = units_of(x);
    if (!units || units == &ANY_UNITS)
        return units;
    UnitFactor *halves = NEW_ARRAY(c, UnitFactor, units->count);
    for (size_t i = 0; i < units->count; i++) {
        if (units->factors[i].power % 2 != 0) {
            type_error(c, at, at, "sqrt: %s has no square root, as it holds an odd power",
                       units_text(units));
            return &ANY_UNITS;
        }
        halves[i] =
            (UnitFactor){.name = units->factors[i].name, .power = units->factors[i].power / 2};
    }
    return units_new(c, halves, units->count);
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
        int64_t power = units->factors[i].power * sign;
        if (power < 0)
            continue;
        const char *before = sign < 0 ? "/" : text->length ? "*" : "";
        text_printf(text, "%s%s", before, units->factors[i].name->text.bytes);
        if (power > 1)
            text_printf(text, "^%" PRId64, power);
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

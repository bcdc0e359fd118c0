/* units.h: units of measure. The run time ignores them. */
#ifndef TWILL_CHECK_DOMAIN_UNITS_H
#define TWILL_CHECK_DOMAIN_UNITS_H

#include "check/domain/abstract_value.h"
#include "syntax/tree.h"

struct Script;

typedef struct {
    const Symbol *name;
    int64_t halves; /* twice its power, which is not 0 */
} UnitFactor;

/* A plain number has NULL for its units, so there is at least one factor. */
struct Units {
    size_t count;
    const UnitFactor *factors; /* in a fixed order */
};

/* Units that are not known, and so clash with none. */
extern const Units ANY_UNITS;

/* Those of a literal 0 and of `inf`, which take on any units that they meet. */
extern const Units ZERO_UNITS;

/* Whether they are known, and are not those of a plain number. */
static inline bool has_dimension(const Units *units) {
    return units && units->count > 0;
}

static inline const Units *units_of(const AbstractValue *value) {
    return value->kind == ABSTRACT_TENSOR ? value->tensor.units : &ANY_UNITS;
}

/* Those of numbers from a file, which does not say what they measure. */
const Units *units_of_data(const Checker *c);

bool units_equal(const Units *a, const Units *b);

/* Whether both are known and they differ. */
bool units_clash(const Units *a, const Units *b);

/* Those of a value that has either. */
const Units *units_joined(const Units *a, const Units *b);

/* Those of two values that must have the same. */
const Units *units_shared(const Units *a, const Units *b);

/* a times b to the given power. */
const Units *units_times(Checker *c, const Units *a, const Units *b, int64_t power);

/* Of a NODE_UNITS, or of a NODE_NAMED_TYPE that names a unit. */
const Units *units_written(Checker *c, struct Script *script, const Node *annotation);

/* These give the result's units, and raise a diagnostic if the operation makes no sense. */
const Units *units_of_sum(Checker *c, const Node *at, const char *sign, const AbstractValue *a,
                          const AbstractValue *b);
const Units *units_of_power(Checker *c, const Node *at, const AbstractValue *base,
                            const AbstractValue *exponent);
const Units *units_of_root(Checker *c, const Node *at, const char *name, const AbstractValue *x);

/* The same value in other units. Anything but a tensor stays as it is. */
const AbstractValue *in_units(Checker *c, const AbstractValue *value, const Units *units);

/* `USD/lot`, or `a plain number`, as a temporary. */
const char *units_text(const Units *units);

#endif

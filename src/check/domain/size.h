/* size.h: symbolic sizes, which relate lengths that are not known: n against n - 1 or 4n.
 *
 * A size is a Dim. From 0 up it is that number, OPEN says nothing, and below OPEN it is the index
 * of a *formula*: a polynomial in variables, with whole coefficients. Formulas are interned, so
 * two sizes other than OPEN are equal in every run if their Dims are.
 *
 * A variable stands for one value at one moment of a run. A loop makes new ones at each turn that
 * it takes, and the join of two different sizes is OPEN, so none ever stands for two values. */
#ifndef TWILL_CHECK_DOMAIN_SIZE_H
#define TWILL_CHECK_DOMAIN_SIZE_H

#include "check/domain/abstract_value.h"
#include "check/domain/lookup.h"

struct Node;
struct AbstractCell;

typedef struct {
    struct SizeFormula **formulas;
    size_t count, capacity;
    Lookup by_hash;
    Lookup letters; /* by place in the source: the names of the axes that were opened there */
    size_t letter_count;
    uint32_t variable_count;
    bool has_learnt; /* some formula's cell has been written to */
} SizeTable;

/* Each of these gives OPEN if an operand is OPEN, or if the result would be too large. */

/* A number below 0 is a formula too, since its own Dim is taken. */
Dim size_of_integer(Checker *c, int64_t number);
Dim size_sum(Checker *c, Dim a, Dim b);
Dim size_difference(Checker *c, Dim a, Dim b);
Dim size_product(Checker *c, Dim a, Dim b);

/* OPEN unless b divides a whatever the variables are. */
Dim size_quotient(Checker *c, Dim a, Dim b);

/* The number of elements of a shape of known rank. */
Dim size_of_shape(Checker *c, Shape shape);

/* New variables: a whole number from `least` up, which is 0 or more; and any number at all. */
Dim new_count(Checker *c, const char *name, int64_t least);
Dim new_number(Checker *c, const char *name);

/* Whether the size has no variable that was made since the table had so many formulas. */
static inline bool size_predates(Dim size, size_t formula_count) {
    return !is_formula(size) || (size_t)(OPEN - 1 - size) < formula_count;
}

/* A new count, named by a letter that belongs to this place and axis. */
Dim new_axis_size(Checker *c, const struct Node *at, int axis, int64_t least);

/* The length of x[i:i + width] where i may count from the end, and x may be short enough for that
 * to work. It is then `width`, or else at most half of it. */
Dim new_window_size(Checker *c, int64_t width);

/* That width, if the size is such a variable; or else 0. */
int64_t window_width(const Checker *c, Dim size);

/* Holds the formula's value where the walk has learnt it. */
struct AbstractCell *cell_of_formula(const Checker *c, Dim formula);

/* These say true only of what holds in every run. */
bool size_is_integer(const Checker *c, Dim size, int64_t *number);
bool size_is_whole(const Checker *c, Dim size);
bool size_is_at_least(const Checker *c, Dim size, int64_t bound);
bool size_is_below(Checker *c, Dim a, Dim b);
bool sizes_differ(Checker *c, Dim a, Dim b);

/* A size as scale * base + offset. Sizes that move together, as n and 4n - 1 do, have one base. */
typedef struct {
    Dim base; /* OPEN for a size that has no variable */
    int64_t scale, offset;
} AffineSize;

AffineSize size_as_affine(Checker *c, Dim size);

/* `3`, `_` or `4n - 1`, as a temporary. */
const char *size_text(const Checker *c, Dim size);

#endif

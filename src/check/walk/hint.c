#include "check/walk/hint.h"

#include "check/domain/diagnostic.h"

static bool would_fit(Checker *c, const Rehearsal *failed, const Fact *a, const Fact *b) {
    const Fact *operands[] = {a, b};
    Rehearsal changed = *failed;
    changed.operands = changed.subject = operands;
    return a && b && rehearse(c, &changed).result;
}

/* These give NULL where the change makes no sense. */

static const Fact *transposed(Checker *c, const Fact *matrix) {
    const Dim *dim = matrix->tensor.shape.dim;
    return rank_of(matrix) == 2 ? fact_tensor(c, SHAPE(dim[1], dim[0])) : NULL;
}

static const Fact *as_column(Checker *c, const Fact *tensor, const Fact *other) {
    Shape shape = tensor->tensor.shape;
    bool lacks_last_axis = shape.rank + 1 == rank_of(other) &&
                           shape_equal(shape, shape_part(other->tensor.shape, 0, shape.rank));
    return lacks_last_axis ? fact_tensor(c, shape_inserted(shape, shape.rank, 1)) : NULL;
}

void add_hint(Checker *c, const Rehearsal *failed, bool is_product) {
    const Fact *a = failed->operands[0], *b = failed->operands[1];
    if (!c->raised || rank_of(a) < 1 || rank_of(b) < 1 || !is_fully_known(a) || !is_fully_known(b))
        return;
    if (c->script->module->source.is_std)
        return;
    const Fact *left_column = is_product ? NULL : as_column(c, a, b);
    const Fact *right_column = is_product ? NULL : as_column(c, b, a);
    if (left_column || right_column)
        add_note(
            c, (Span){0},
            "hint: the %s side would fit as %s; keepdims = true keeps the axis of a reduction, "
            "and unsqueeze adds one",
            left_column ? "left" : "right",
            sizes_text((left_column ? left_column : right_column)->tensor.shape));
    else if (would_fit(c, failed, a, transposed(c, b)))
        add_note(c, (Span){0}, "hint: transposing the right side would fit");
    else if (would_fit(c, failed, transposed(c, a), b))
        add_note(c, (Span){0}, "hint: transposing the left side would fit");
    else if (is_product && would_fit(c, failed, b, a))
        add_note(c, (Span){0}, "hint: the two sides would fit in the other order");
}

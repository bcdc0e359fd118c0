#include "check/walk/hint.h"

#include "check/domain/diagnostic.h"

static bool would_fit(Checker *c, const AbstractEval *failed, const AbstractValue *a,
                      const AbstractValue *b) {
    const AbstractValue *operands[] = {a, b};
    AbstractEval changed = *failed;
    changed.operands = changed.subject = operands;
    changed.at = NULL;
    EvalOutcome outcome = a && b ? abstract_eval(c, &changed) : (EvalOutcome){0};
    return outcome.result && !outcome.has_fixed_size;
}

/* These give NULL where the change makes no sense. */

static const AbstractValue *transposed(Checker *c, const AbstractValue *matrix) {
    const Dim *dim = matrix->tensor.shape.dim;
    return rank_of(matrix) == 2 ? abstract_tensor(c, SHAPE(dim[1], dim[0])) : NULL;
}

static const AbstractValue *as_column(Checker *c, const AbstractValue *tensor,
                                      const AbstractValue *other) {
    Shape shape = tensor->tensor.shape;
    bool lacks_last_axis = shape.rank + 1 == rank_of(other) &&
                           shape_equal(shape, shape_part(other->tensor.shape, 0, shape.rank));
    return lacks_last_axis ? abstract_tensor(c, shape_inserted(shape, shape.rank, 1)) : NULL;
}

/* Such a size would fit anywhere. */
static bool has_unnamed_size(const AbstractValue *tensor) {
    for (int axis = 0; axis < rank_of(tensor); axis++)
        if (tensor->tensor.shape.dim[axis] == OPEN)
            return true;
    return false;
}

void add_hint(Checker *c, const AbstractEval *failed, bool is_product) {
    const AbstractValue *a = failed->operands[0], *b = failed->operands[1];
    if (!c->log.latest || rank_of(a) < 1 || rank_of(b) < 1 || has_unnamed_size(a) ||
        has_unnamed_size(b))
        return;
    if (c->script->module->source.is_std)
        return;
    const AbstractValue *left_column = is_product ? NULL : as_column(c, a, b);
    const AbstractValue *right_column = is_product ? NULL : as_column(c, b, a);
    if (left_column || right_column)
        add_note(
            c, (Span){0},
            "hint: the %s side would fit as %s; keepdims = true keeps the axis of a reduction, "
            "and unsqueeze adds one",
            left_column ? "left" : "right",
            sizes_text(c, (left_column ? left_column : right_column)->tensor.shape));
    else if (would_fit(c, failed, a, transposed(c, b)))
        add_note(c, (Span){0}, "hint: transposing the right side would fit");
    else if (would_fit(c, failed, transposed(c, a), b))
        add_note(c, (Span){0}, "hint: transposing the left side would fit");
    else if (is_product && would_fit(c, failed, b, a))
        add_note(c, (Span){0}, "hint: the two sides would fit in the other order");
}

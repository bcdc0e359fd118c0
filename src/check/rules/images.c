/* Shape rules for the builtins of images and signals, where an argument or a size is unknown. */
#include "check/rules/rules.h"

enum { IMAGE, KERNEL };

/* The last axes, which a window of unknown size may leave at any length. */
static const AbstractValue *with_open_sides(Checker *c, const AbstractValue *image, int sides) {
    Shape shape = image->tensor.shape;
    for (int axis = shape.rank - sides; axis < shape.rank; axis++)
        shape = shape_with(shape, axis, OPEN);
    return abstract_tensor(c, shape);
}

static bool is_one(const AbstractValue *count) {
    Dim value;
    return known_count(count, &value) && value == 1;
}

static bool has_known_window(const AbstractValue *kernel) {
    for (int axis = 2; axis < rank_of(kernel); axis++)
        if (is_open(kernel->tensor.shape.dim[axis]))
            return false;
    return !is_untyped(kernel);
}

/* An unknown image may be one or a batch. An unknown kernel stands in as `any_kernel`, which fits
 * wherever any would. */
static const AbstractValue *convolution_rule(Checker *c, const BuiltinUse *use, Shape any_kernel) {
    const AbstractValue **args = copy_of_arguments(use);
    if (is_untyped(args[IMAGE]))
        args[IMAGE] = abstract_open_tensor(c, any_kernel.rank - 1);
    if (is_untyped(args[KERNEL]))
        args[KERNEL] = abstract_tensor(c, any_kernel);

    /* The dilation and the groups ask for sizes that are products, which no stand-in need be. */
    BuiltinUse this = *use;
    if (!is_one(args[use->count - 2]) || !is_one(args[use->count - 1]))
        this.traits |= DIVIDES_SIZES;
    const AbstractValue *result = abstract_eval_builtin(c, &this, args);
    if (!result || is_never(result))
        return result;
    if (is_untyped(use->args[IMAGE]))
        return NULL;
    return has_known_window(use->args[KERNEL]) ? result
                                               : with_open_sides(c, result, any_kernel.rank - 2);
}

const AbstractValue *conv1d_rule(Checker *c, const BuiltinUse *use) {
    return convolution_rule(c, use, SHAPE(OPEN, OPEN, 1));
}

const AbstractValue *conv2d_rule(Checker *c, const BuiltinUse *use) {
    return convolution_rule(c, use, SHAPE(OPEN, OPEN, 1, 1));
}

const AbstractValue *conv_transpose2d_rule(Checker *c, const BuiltinUse *use) {
    return convolution_rule(c, use, SHAPE(OPEN, OPEN, OPEN, OPEN));
}

static const AbstractValue *eval_with_open_sides(Checker *c, const BuiltinUse *use,
                                                 const AbstractValue *const *args) {
    const AbstractValue *result = abstract_eval_builtin(c, use, args);
    return result && !is_never(result) ? with_open_sides(c, result, 2) : result;
}

const AbstractValue *pooling_rule(Checker *c, const BuiltinUse *use) {
    const AbstractValue *one = abstract_number(c, 1), *no_pad = abstract_number(c, 0);
    const AbstractValue *args[] = {abstract_vague(c, use->args[IMAGE]), one, one, no_pad};
    return eval_with_open_sides(c, use, args);
}

const AbstractValue *resize_rule(Checker *c, const BuiltinUse *use) {
    const AbstractValue *mode = use->args[use->count - 1];
    const AbstractValue *args[] = {abstract_vague(c, use->args[IMAGE]), abstract_number(c, 1), NULL,
                                   mode};
    return eval_with_open_sides(c, use, args);
}

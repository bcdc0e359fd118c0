#include "ops/draw.h"

#include "ops/rule.h"

/* A call has only as many sizes as its shape has axes. */
typedef struct {
    RandomState from;
    IntegerRange range; /* zeros, but for randint */
    int64_t dtype;
    Dim dim[MAX_RANK];
} DrawAttributes;

static Form draw_shape(const OpCall *call) {
    const DrawAttributes *draw = call->attributes;
    return (Form){.shape = attribute_shape(call, offsetof(DrawAttributes, dim)),
                  .dtype = (DType)draw->dtype};
}

static Array *draw_eval(const OpCall *call, Form form) {
    const DrawAttributes *draw = call->attributes;
    Array *out = array_new(form.dtype, form.shape);
    if (call->op == &permutation_op)
        draw_permutation(out, draw->from);
    else if (call->op == &randint_op)
        draw_integers(out, draw->range, draw->from);
    else
        draw_reals(out, (DrawKind)call->op->variant, draw->from);
    return out;
}

#define DRAW_OP(NAME, KIND)                                                                        \
    {                                                                                              \
        .name = (NAME), .attributes = "seed, stream, position, low, high, dtype: DType, shape...", \
        .variant = (KIND), .shape = draw_shape, .eval = draw_eval, .constant = ALL_IN              \
    }

const Op rand_op = DRAW_OP("rand", DRAW_UNIFORM);
const Op randn_op = DRAW_OP("randn", DRAW_NORMAL);
const Op randint_op = DRAW_OP("randint", DRAW_WORD);
const Op permutation_op = DRAW_OP("permutation", DRAW_WORD);

static Array *apply_draw(const Op *op, RandomState from, IntegerRange range, DType dtype,
                         Shape shape) {
    assert(shape.rank <= MAX_RANK);
    DrawAttributes draw; /* an initialiser would clear every unused size */
    draw.from = from;
    draw.range = range;
    draw.dtype = dtype;
    for (int i = 0; i < shape.rank; i++)
        draw.dim[i] = shape.dim[i];
    size_t bytes = offsetof(DrawAttributes, dim) + (size_t)shape.rank * sizeof(Dim);
    return op_apply(&(OpCall){.op = op, .attributes = &draw, .attribute_bytes = bytes});
}

Array *tensor_draw(RandomState from, DrawKind kind, DType dtype, Shape shape) {
    return apply_draw(kind == DRAW_UNIFORM ? &rand_op : &randn_op, from, (IntegerRange){0}, dtype,
                      shape);
}

Array *tensor_draw_integers(RandomState from, IntegerRange range, DType dtype, Shape shape) {
    return apply_draw(&randint_op, from, range, dtype, shape);
}

Array *tensor_draw_permutation(RandomState from, Dim count) {
    return apply_draw(&permutation_op, from, (IntegerRange){0}, I32, SHAPE(count));
}

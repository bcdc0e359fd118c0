#include "ops/draw.h"

#include <string.h>

#include "gpu/kernels/kernels.h"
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

/* A shuffle is one long chain of swaps. */
static Array *draw_on_device(const OpCall *call, Form form) {
    const DrawAttributes *draw = call->attributes;
    Distribution distribution = {.kind = (DrawKind)call->op->variant, .range = draw->range};
    return call->op == &permutation_op ? NULL : gpu_draw(distribution, draw->from, form);
}

#define DRAW_OP(NAME, KIND)                                                                        \
    {                                                                                              \
        .name = (NAME), .attributes = "seed, stream, position, low, high, dtype: DType, shape...", \
        .variant = (KIND), .shape = draw_shape, .eval = draw_eval,                                 \
        .eval_on_device = draw_on_device, .constant = ALL_IN                                       \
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

typedef struct {
    uint64_t positions;
    int64_t kind;
    IntegerRange range;
    int64_t dtype;
    Dim dim[MAX_RANK];
} LaterDraw;

static Form later_draw_shape(const OpCall *call) {
    const LaterDraw *draw = call->attributes;
    return (Form){.shape = attribute_shape(call, offsetof(LaterDraw, dim)),
                  .dtype = (DType)draw->dtype};
}

static Array *later_draw_eval(const OpCall *call, Form form) {
    const LaterDraw *draw = call->attributes;
    RandomState from;
    memcpy(&from, array_read(call->in[0]), sizeof from);
    from.position += draw->positions;
    return draw->kind == DRAW_WORD
               ? tensor_draw_integers(from, draw->range, form.dtype, form.shape)
               : tensor_draw(from, (DrawKind)draw->kind, form.dtype, form.shape);
}

const Op draw_after_op = {.name = "draw_after",
                          .attributes = "positions, kind, low, high, dtype: DType, shape...",
                          .shape = later_draw_shape,
                          .eval = later_draw_eval,
                          .constant = ALL_IN};

Array *tensor_draw_after(Array *state, uint64_t positions, Distribution distribution, Form form) {
    LaterDraw draw = {.positions = positions,
                      .kind = distribution.kind,
                      .range = distribution.range,
                      .dtype = form.dtype};
    for (int i = 0; i < form.shape.rank; i++)
        draw.dim[i] = form.shape.dim[i];
    return op_apply(&(OpCall){.op = &draw_after_op,
                              .in = &state,
                              .count = 1,
                              .attributes = &draw,
                              .attribute_bytes = offsetof(LaterDraw, dim) +
                                                 (size_t)form.shape.rank * sizeof(Dim)});
}

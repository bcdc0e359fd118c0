#include "ops/elementwise.h"

#include "base/error.h"
#include "ops/lazy/map.h"
#include "ops/rule.h"
#include "ops/slope.h"

/* How the dtype of the result follows from the operands'. */
typedef enum {
    SAME,       /* the first operand's */
    PROMOTED,   /* the last two operands', promoted */
    FRACTIONAL, /* promoted, and f32 in place of an integer dtype */
    ROUNDED,    /* the operand's, and f64 in place of an integer dtype */
    POWER,      /* the base's, as FRACTIONAL; promoted if the base is a number */
} Typing;

/* The type in which a narrow float result is computed. */
typedef enum {
    EXACT,      /* f32 if that holds the operands: one rounding there is as good as in f64 */
    ELEMENTARY, /* f32 */
    STEPWISE,   /* f64, since it rounds more than once */
} Precision;

typedef struct {
    Op op;
    MapKind kind;
    Typing typing;
    Precision precision;
} MapOp;

/* A number does not widen a narrow float tensor. */
static bool adopts_dtype_of(const Array *number, const Array *x) {
    return array_is_number(number) && x->shape.rank > 0 && dtype_is_narrow_float(x->dtype);
}

static DType promoted(const OpCall *call) {
    const Array *b = call->in[call->count - 1];
    const Array *a = call->count > 1 ? call->in[call->count - 2] : b;
    if (adopts_dtype_of(a, b))
        return b->dtype;
    return adopts_dtype_of(b, a) ? a->dtype : dtype_promote(a->dtype, b->dtype);
}

static DType result_dtype(const OpCall *call) {
    const Array *first = call->in[0];
    switch (((const MapOp *)call->op)->typing) {
    case SAME:
        break;
    case PROMOTED:
        return promoted(call);
    case FRACTIONAL:
        return dtype_fractional(promoted(call));
    case ROUNDED:
        return dtype_is_integer(first->dtype) ? F64 : first->dtype;
    case POWER:
        return array_is_number(first) ? promoted(call) : dtype_fractional(first->dtype);
    }
    return first->dtype;
}

static Form map_shape(const OpCall *call) {
    Shape shape = call->in[0]->shape;
    for (size_t i = 1; i < call->count; i++)
        if (!shape_broadcast(shape, call->in[i]->shape, &shape))
            fail("the shapes %s and %s do not broadcast: from the right, each pair of sizes must "
                 "be equal or include a 1",
                 shape_text(shape), shape_text(call->in[i]->shape));
    return (Form){.shape = shape, .dtype = result_dtype(call)};
}

static Array *map_narrow(const OpCall *call, Form form) {
    const MapOp *op = (const MapOp *)call->op;
    Array *in[NAMED_OPERANDS];
    bool fits_f32 = true, has_number = false;
    for (size_t i = 0; i < call->count; i++) {
        in[i] = call->in[i];
        bool is_condition = op->kind == MAP_WHERE && i == 0;
        if (array_is_number(in[i]) && !is_condition) {
            in[i] = array_filled(F32, SCALAR_SHAPE, array_get(in[i], 0));
            has_number = true;
        }
        fits_f32 &= in[i]->dtype != I32 && in[i]->dtype != F64;
    }
    if (op->precision == ELEMENTARY || (op->precision == EXACT && fits_f32))
        return map_arrays(op->kind, F32, in, call->count, form);

    /* With a number among the operands, the result is defined as rounded to f32 first, and then
     * stored in its own dtype. */
    Form first = {.shape = form.shape, .dtype = has_number ? F32 : form.dtype};
    return tensor_cast(map_arrays(op->kind, F64, in, call->count, first), form.dtype);
}

static Array *map_eval(const OpCall *call, Form form) {
    if (dtype_is_narrow_float(form.dtype))
        return map_narrow(call, form);
    return map_arrays(((const MapOp *)call->op)->kind, F64, call->in, call->count, form);
}

/* Operands of one real type give that type under every Typing, and all but a STEPWISE operation is
 * computed in it. */
static Array *map_shortcut(const OpCall *call) {
    const MapOp *op = (const MapOp *)call->op;
    return op->precision == STEPWISE ? NULL : map_alike(op->kind, call->in, call->count);
}

static Array *map_jvp(const OpCall *call, Array *const *tangent) {
    Array *total = NULL;
    for (size_t i = 0; i < call->count; i++)
        if (tangent[i])
            total = add_if_any(total, call->op->vjp(call, tangent[i], i));
    return total;
}

#define MAP_RULES .shape = map_shape, .eval = map_eval, .shortcut = map_shortcut, .jvp = map_jvp
#define MAP_OP(map, word, result, computed, ...)                                                   \
    {                                                                                              \
        .op = {.name = word, MAP_RULES, .fuses = true, __VA_ARGS__}, .kind = map,                  \
        .typing = result, .precision = computed                                                    \
    }

enum { IN_BOTH = IN_A | IN_B };

static const MapOp map_ops[MAP_COUNT] = {
#define OP_ROW(NAME, word, op) [MAP_##NAME] = EXPANDED(MAP_OP, MAP_##NAME, word, UNGROUP op),
#define PRIMITIVE(NAME, name, arity, cost, kernel, op) OP_ROW(NAME, #name, op)
#define FUNCTION(NAME, name, arity, cost, kernel, op, builtin) OP_ROW(NAME, #name, op)
#include "kernel/elementwise.inc"
};

static const MapOp term_op =
    MAP_OP(MAP_MUL, "term", PROMOTED, EXACT, .vjp = term_slope, .reads = {IN_B, IN_A});

const Op *elementwise_op_at(size_t index) {
    if (index < MAP_COUNT)
        return &map_ops[index].op;
    return index == MAP_COUNT ? &term_op.op : NULL;
}

Array *tensor_unary(MapKind kind, Array *x) {
    return op_apply(&(OpCall){.op = &map_ops[kind].op, .in = &x, .count = 1});
}

Array *tensor_binary(MapKind kind, Array *a, Array *b) {
    return op_apply(&(OpCall){.op = &map_ops[kind].op, .in = (Array *[]){a, b}, .count = 2});
}

Array *tensor_term(Array *a, Array *b) {
    return op_apply(&(OpCall){.op = &term_op.op, .in = (Array *[]){a, b}, .count = 2});
}

Array *tensor_where(Array *condition, Array *a, Array *b) {
    Array *in[] = {condition, a, b};
    return op_apply(&(OpCall){.op = &map_ops[MAP_WHERE].op, .in = in, .count = 3});
}

Array *tensor_clip(Array *x, double low, double high) {
    Array *in[] = {x, array_number(low), array_number(high)};
    return op_apply(&(OpCall){.op = &map_ops[MAP_CLIP].op, .in = in, .count = 3});
}

static Form cast_shape(const OpCall *call) {
    return (Form){.shape = call->in[0]->shape,
                  .dtype = (DType) * (const int64_t *)call->attributes};
}

static Array *cast_eval(const OpCall *call, Form form) {
    return map_convert(call->in[0], form.dtype);
}

const Op cast_op = {.name = "cast",
                    .attributes = "dtype: DType",
                    .shape = cast_shape,
                    .eval = cast_eval,
                    .vjp = unchanged_vjp,
                    .fuses = true,
                    .jvp = map_jvp};

Array *tensor_cast(Array *x, DType dtype) {
    if (x->dtype == dtype)
        return x;
    int64_t to = dtype;
    return op_apply(&(OpCall){.op = &cast_op, .in = &x, .count = 1, WITH_ATTRIBUTES(to)});
}

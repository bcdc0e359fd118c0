#include "ops/elementwise.h"

#include "base/error.h"
#include "ops/integer.h"
#include "ops/lazy/map.h"
#include "ops/rule.h"
#include "ops/slope.h"

/* How the dtype of the result follows from the operands'. */
typedef enum {
    SAME,       /* the first operand's */
    PROMOTED,   /* the last two operands', promoted */
    BOUNDED,    /* the first operand's if that is a float, and else that of all three, promoted */
    ARITHMETIC, /* as dtype_arithmetic() gives it */
    PRODUCT,    /* likewise, but a mask for two masks */
    FRACTIONAL, /* all the operands', promoted, and f64 in place of an integer dtype */
    POWER,      /* the base's if it is a float tensor, and else as FRACTIONAL */
    MASK,       /* bool. The operands are compared as they would be promoted. */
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

static bool is_number_or_i64(const Array *x) {
    return x->shape.rank == 0 && (x->dtype == F64 || x->dtype == I64);
}

/* The dtype that x counts as beside `other`: a number does not widen a narrow float tensor. */
static DType dtype_beside(const Array *x, const Array *other) {
    bool adopts =
        is_number_or_i64(x) && other->shape.rank > 0 && dtype_is_narrow_float(other->dtype);
    return adopts ? other->dtype : x->dtype;
}

/* Combines the dtypes of the last two operands, or that of a lone one with itself. */
ALWAYS_INLINE DType combined(const OpCall *call, DType (*combine)(DType, DType)) {
    const Array *b = call->in[call->count - 1];
    const Array *a = call->count > 1 ? call->in[call->count - 2] : b;
    return combine(dtype_beside(a, b), dtype_beside(b, a));
}

static DType promoted(const OpCall *call) {
    return combined(call, dtype_promote);
}

/* As for two operands, a number does not widen a narrow float tensor. */
static DType three_promoted(const OpCall *call) {
    const Array *model = call->in[0];
    for (size_t i = 1; i < 3; i++)
        if (call->in[i]->shape.rank > 0 && dtype_is_narrow_float(call->in[i]->dtype))
            model = call->in[i];
    DType dtype = dtype_beside(call->in[0], model);
    for (size_t i = 1; i < 3; i++)
        dtype = dtype_promote(dtype, dtype_beside(call->in[i], model));
    return dtype;
}

static DType result_dtype(const OpCall *call) {
    const Array *first = call->in[0];
    bool is_float = !dtype_is_integer(first->dtype);
    switch (((const MapOp *)call->op)->typing) {
    case SAME:
        break;
    case PROMOTED:
        return promoted(call);
    case BOUNDED:
        return is_float ? first->dtype : dtype_promote(first->dtype, promoted(call));
    case ARITHMETIC:
        return combined(call, dtype_arithmetic);
    case PRODUCT:
        return promoted(call) == BOOL ? BOOL : combined(call, dtype_arithmetic);
    case FRACTIONAL:
        return dtype_fractional(call->count == 3 ? three_promoted(call) : promoted(call));
    case POWER:
        return is_float && !array_is_number(first) ? first->dtype
                                                   : dtype_fractional(promoted(call));
    case MASK:
        return BOOL;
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

/* Whether the operand is first rounded to f32, where it meets a narrow float. */
static bool is_rounded_number(const OpCall *call, size_t i) {
    bool is_condition = ((const MapOp *)call->op)->kind == MAP_WHERE && i == 0;
    return is_number_or_i64(call->in[i]) && !is_condition;
}

static bool is_computed_in_f32(const OpCall *call) {
    Precision precision = ((const MapOp *)call->op)->precision;
    bool fits_f32 = true;
    for (size_t i = 0; i < call->count; i++) {
        DType dtype = call->in[i]->dtype;
        fits_f32 &= is_rounded_number(call, i) || (dtype != I32 && dtype != I64 && dtype != F64);
    }
    return precision == ELEMENTARY || (precision == EXACT && fits_f32);
}

static Array *map_narrow(const OpCall *call, Form form) {
    const MapOp *op = (const MapOp *)call->op;
    Array *in[NAMED_OPERANDS];
    bool has_number = false;
    for (size_t i = 0; i < call->count; i++) {
        bool rounds = is_rounded_number(call, i);
        in[i] = rounds ? array_filled(F32, SCALAR_SHAPE, array_get(call->in[i], 0)) : call->in[i];
        has_number |= rounds;
    }
    if (is_computed_in_f32(call))
        return map_arrays(op->kind, F32, in, call->count, form);

    /* With a number among the operands, the result is defined as rounded to f32 first, and then
     * stored in its own dtype. */
    Form first = {.shape = form.shape, .dtype = has_number ? F32 : form.dtype};
    return tensor_cast(map_arrays(op->kind, F64, in, call->count, first), form.dtype);
}

/* `common` is the dtype in which the operands meet. */
static Array *map_reals(const OpCall *call, DType common, Form form) {
    if (dtype_is_narrow_float(common))
        return map_narrow(call, form);
    return map_arrays(((const MapOp *)call->op)->kind, F64, call->in, call->count, form);
}

static DType common_dtype(const OpCall *call, DType result) {
    return ((const MapOp *)call->op)->typing == MASK ? promoted(call) : result;
}

static Array *map_eval(const OpCall *call, Form form) {
    const MapOp *op = (const MapOp *)call->op;
    DType common = common_dtype(call, form.dtype);
    if (form.dtype == I64)
        return map_integers(op->kind, call->in, form.shape);
    if (UNLIKELY(has_i64_operand(call))) {
        if (op->typing == MASK && !dtype_is_narrow_float(common))
            return compare_integers(op->kind, call->in, form.shape);
        for (size_t i = op->kind == MAP_WHERE; i < call->count; i++)
            check_conversion(call->in[i], F64);
    }
    return map_reals(call, common, form);
}

bool map_kernel_of(const OpCall *call, DType result, MapKind *kind, DType *real) {
    const MapOp *op = (const MapOp *)call->op;
    if (call->op->eval != map_eval || result == I64 || has_i64_operand(call))
        return false;
    *kind = op->kind;
    *real = dtype_real(common_dtype(call, result));
    return *real == F64 || is_computed_in_f32(call);
}

/* Operands of one real type give that type under every Typing but MASK, and all but a STEPWISE
 * operation is computed in it. */
static Array *map_shortcut(const OpCall *call) {
    const MapOp *op = (const MapOp *)call->op;
    if (op->precision == STEPWISE)
        return NULL;
    return map_alike(op->kind, call->in, call->count, op->typing == MASK);
}

static Array *map_jvp(const OpCall *call, Array *const *tangent) {
    Array *total = NULL;
    for (size_t i = 0; i < call->count; i++)
        if (tangent[i])
            total = add_if_any(total, call->op->vjp(call, tangent[i], i));
    return total;
}

/* Promotion treats scalars apart, and the members' axis hides that these were scalars. So each is
 * first converted as its member would be: a number that meets a narrow tensor to f32, and a narrow
 * scalar that meets a number to f64. */
static Array *promoted_for_members(Array *x, const Array *member, DType common) {
    if (x == member || member->shape.rank > 0)
        return x;
    if (is_number_or_i64(member) && dtype_is_narrow_float(common))
        return tensor_store_as(x, F32);
    if (common == F64 && (member->dtype == I64 || dtype_is_narrow_float(member->dtype)))
        return tensor_store_as(x, F64);
    return x;
}

static Array *map_batch(const OpCall *call, Batch batch) {
    OpCall member = member_call(call, batch), whole = *call;
    Form form = map_shape(&member);
    DType common = common_dtype(&member, form.dtype);
    Array *in[NAMED_OPERANDS];
    for (size_t i = 0; i < call->count; i++) {
        bool is_condition = ((const MapOp *)call->op)->kind == MAP_WHERE && i == 0;
        in[i] = aligned_members(call, batch, i, form.shape.rank);
        if (!is_condition)
            in[i] = promoted_for_members(in[i], member.in[i], common);
    }
    whole.in = in;
    return tensor_cast(op_apply(&whole), form.dtype);
}

#define MAP_RULES                                                                                  \
    .batch = map_batch, .shape = map_shape, .eval = map_eval, .shortcut = map_shortcut,            \
    .jvp = map_jvp, .is_total = true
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
    MAP_OP(MAP_MUL, "term", ARITHMETIC, EXACT, .vjp = term_slope, .reads = {IN_B, IN_A});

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

Array *tensor_ternary(MapKind kind, Array *a, Array *b, Array *c) {
    return op_apply(&(OpCall){.op = &map_ops[kind].op, .in = (Array *[]){a, b, c}, .count = 3});
}

Array *tensor_term(Array *a, Array *b) {
    return op_apply(&(OpCall){.op = &term_op.op, .in = (Array *[]){a, b}, .count = 2});
}

Array *tensor_where(Array *condition, Array *a, Array *b) {
    return tensor_ternary(MAP_WHERE, condition, a, b);
}

Array *tensor_fma(Array *a, Array *b, Array *c) {
    Array *in[] = {a, b, c};
    return op_apply(&(OpCall){.op = &map_ops[MAP_FMA].op, .in = in, .count = 3});
}

Array *tensor_clip(Array *x, Array *low, Array *high) {
    return tensor_ternary(MAP_CLIP, x, low, high);
}

typedef struct {
    int64_t dtype;
    int64_t may_round; /* an i64 beyond 2^53 */
} CastAttributes;

static Form cast_shape(const OpCall *call) {
    const CastAttributes *cast = call->attributes;
    return (Form){.shape = call->in[0]->shape, .dtype = (DType)cast->dtype};
}

static Array *cast_eval(const OpCall *call, Form form) {
    if (!((const CastAttributes *)call->attributes)->may_round)
        check_conversion(call->in[0], form.dtype);
    return map_convert(call->in[0], form.dtype);
}

const Op cast_op = {.name = "cast",
                    .attributes = "dtype: DType, may_round",
                    .shape = cast_shape,
                    .eval = cast_eval,
                    .vjp = unchanged_vjp,
                    .jvp = map_jvp,
                    .is_total = true,
                    .takes_batches = true,
                    .fuses = true};

static Array *cast_apply(Array *x, CastAttributes cast) {
    return op_apply(&(OpCall){.op = &cast_op, .in = &x, .count = 1, WITH_ATTRIBUTES(cast)});
}

Array *tensor_cast(Array *x, DType dtype) {
    return x->dtype == dtype ? x : cast_apply(x, (CastAttributes){.dtype = dtype});
}

Array *tensor_store_as(Array *x, DType dtype) {
    return x->dtype == dtype ? x
                             : cast_apply(x, (CastAttributes){.dtype = dtype, .may_round = true});
}

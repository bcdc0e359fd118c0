/* transforms.c: grad and its relatives, which take a function and give a function.
 *
 * Each call opens a level, hands f traced copies of its arguments, and takes the
 * derivative out again before the level ends with the call's other temporaries.
 * What comes out may still be traced at an outer level, so transforms nest. */
#include "builtins/tensor/transforms.h"

#include "base/stack.h"
#include "builtins/core/tree.h"
#include "builtins/tensor/args.h"
#include "builtins/tensor/captured.h"
#include "builtins/tensor/custom_vjp.h"
#include "builtins/tensor/vmap.h"
#include "ops/elementwise.h"
#include "ops/join.h"
#include "ops/layout.h"
#include "ops/rule.h"
#include "transforms/checkpoint.h"
#include "transforms/forward.h"
#include "transforms/reverse.h"
#include "vm/call.h"
#include "vm/record/hot.h"

static Value walk_at(Level *level, LeafFn *leaf, Value tree) {
    return tree_walk(&(TreeWalk){.leaf = leaf, .state = level}, &tree);
}

static Value refuse_hidden_leaf(const TreeWalk *walk, const Value *leaf) {
    Array *x = value_array(*leaf);
    if (x->shape.rank > 0 || traced_at(walk->state, x))
        fail(
            "a case holds %s, whose derivative would be lost; put it in a list, a record or a dict",
            value_description(*leaf));
    return UNIT;
}

/* A case is opaque. One that holds a plain number is a setting, but a tensor in it is likely to be
 * a parameter or a result, and must not get a derivative of 0. The state is the level. */
static Value to_no_derivative(const TreeWalk *walk, Value opaque) {
    check_stack();
    TreeWalk inside = {
        .leaf = refuse_hidden_leaf, .opaque = to_no_derivative, .state = walk->state};
    if (opaque.kind == KIND_CASE)
        tree_walk(&inside, &opaque.variant->payload);
    return number_value(0);
}

/* As walk_at, for a tree of derivatives, which has 0 for anything opaque. */
static Value derivatives_at(Level *level, LeafFn *leaf, Value tree) {
    return tree_walk(&(TreeWalk){.leaf = leaf, .opaque = to_no_derivative, .state = level}, &tree);
}

static Value walk_with_v(void *state, LeafFn *leaf, Value tree, Value v) {
    return tree_walk(&(TreeWalk){.leaf = leaf, .state = state, .others = 1, .mirror = "v"},
                     (Value[]){tree, v});
}

static Array *as_variable(Value leaf) {
    Array *x = trace_live(value_array(leaf));
    return tensor_cast(x, variable_dtype(x->dtype));
}

static Value to_variable(const TreeWalk *walk, const Value *leaf) {
    return array_value(graph_variable(walk->state, as_variable(*leaf)));
}

static Value to_dual(const TreeWalk *walk, const Value *leaves) {
    return array_value(forward_dual(walk->state, as_variable(leaves[0]), value_array(leaves[1])));
}

static Value to_new_handle(UNUSED const TreeWalk *walk, const Value *leaf) {
    return array_value(value_array(*leaf));
}

static Value to_constant(UNUSED const TreeWalk *walk, const Value *leaf) {
    return array_value(tensor_stop_gradient(value_array(*leaf)));
}

static Value to_primal(const TreeWalk *walk, const Value *leaf) {
    return array_value(trace_primal(walk->state, value_array(*leaf)));
}

static Value to_tangent(const TreeWalk *walk, const Value *leaf) {
    return array_value(forward_tangent(walk->state, value_array(*leaf)));
}

static Value to_gradient(UNUSED const TreeWalk *walk, const Value *leaf) {
    return array_value(graph_gradient(value_array(*leaf)));
}

static void refuse_hidden_leaves(Level *level, Value tree) {
    Mark mark = temporaries_mark();
    derivatives_at(level, to_primal, tree);
    temporaries_cut(mark);
}

/* A transformed function has captured the list of the transform's arguments. */
Value call_transformed_function(const Args *args, const Value *values, size_t count) {
    Value f = args->captured.list->items[0];
    return call_named(args->machine, f, values, count, args->named, args->named_count);
}

Value transform_setting(const Args *args) {
    return args->captured.list->items[1];
}

static Value tensors_from_f(const Args *args, Value x) {
    Value y = call_transformed_function(args, &x, 1);
    if (!value_is_numeric(y) && !is_branch(y))
        fail_expected("the function's result", "a tensor or a tree of them", y);
    return whole_tree(y);
}

static const char *unless_count_is(size_t wanted, const char *names, size_t count) {
    if (count == wanted)
        return NULL;
    return scratch_text("expected %s, but got %zu argument%s", names, count, count == 1 ? "" : "s");
}

const char *transform_refusal(TransformKind kind, size_t count) {
    switch (kind) {
    case GRAD:
    case GRADS:
    case VALUE_AND_GRAD:
    case JACOBIAN:
    case HESSIAN:
        break;
    case VJP:
        return unless_count_is(2, "a point x and a cotangent v", count);
    case JVP:
    case HVP:
        return unless_count_is(2, "a point x and a direction v", count);
    case VMAP:
    case CUSTOM_VJP:
    case CHECKPOINT:
        return NULL;
    }
    return count == 0 ? "expected an argument to differentiate with respect to, found none" : NULL;
}

static bool has_aux(const Args *args) {
    return args->builtin->variant == VALUE_AND_GRAD && value_is_true(transform_setting(args));
}

static Array *loss_in(const Args *args, Value y) {
    if (has_aux(args) && (y.kind != KIND_LIST || y.list->count != 2))
        fail_expected("with aux, the function's result", "a list [value, aux]", y);
    Value loss = has_aux(args) ? y.list->items[0] : y;
    if (!value_is_scalar(loss))
        fail_expected("the function's result", "a scalar", loss);
    return value_array(loss);
}

/* Gives f of `count` values, and puts its gradient for each of the first `wanted` in `gradients`.
 * f gets copies of the variables' trees, because the gradients are read from the originals, which
 * f's writes must not change. The other values are passed as they are. */
static Value compute_gradients(const Args *args, const Value *values, size_t count,
                               Value *gradients, size_t wanted) {
    Level *level = level_begin(&reverse_mode);
    Value *variables = scratch(wanted + count, sizeof(Value)), *copies = variables + wanted;
    for (size_t i = 0; i < wanted; i++)
        variables[i] = walk_at(level, to_variable, values[i]);
    for (size_t i = 0; i < count; i++)
        copies[i] = i < wanted ? walk_at(level, to_new_handle, variables[i]) : values[i];

    Value y = call_transformed_function(args, copies, count);
    Array *output = loss_in(args, y);
    Array *one = array_filled(dtype_real(output->dtype), SCALAR_SHAPE, 1);
    graph_sweep(level, &output, &one, 1, FREE_GRAPH);
    for (size_t i = 0; i < wanted; i++)
        gradients[i] = derivatives_at(level, to_gradient, variables[i]);
    return walk_at(level, to_primal, y);
}

/* The inner level has ended by the time this returns. */
static Value gradient_at(const Args *args, const Value *values, size_t count) {
    Mark mark = temporaries_mark();
    Value gradient;
    compute_gradients(args, values, count, &gradient, 1);
    return value_keep(mark, gradient);
}

static Value pair(Value first, Value second) {
    return list_value(list_of((Value[]){first, second}, 2));
}

static Value grad_call(const Args *args) {
    Value gradient;
    compute_gradients(args, args->values, args->count, &gradient, 1);
    return gradient;
}

static Value grads_call(const Args *args) {
    Value *gradients = scratch(args->count, sizeof(Value));
    compute_gradients(args, args->values, args->count, gradients, args->count);
    return list_value(list_of(gradients, args->count));
}

static Value value_and_grad_call(const Args *args) {
    Value gradient, value = compute_gradients(args, args->values, args->count, &gradient, 1);
    return pair(value, gradient);
}

static Value collect_second(const TreeWalk *walk, const Value *leaves) {
    list_push(walk->state, leaves[1]);
    return UNIT;
}

static Array **arrays_in(const List *leaves) {
    return arrays_of(leaves->items, leaves->count, "each leaf");
}

static Value vjp_call(const Args *args) {
    Level *level = level_begin(&reverse_mode);
    Value variables = walk_at(level, to_variable, args->values[0]);
    Value y = tensors_from_f(args, walk_at(level, to_new_handle, variables));
    refuse_hidden_leaves(level, y);
    List *cotangents = list_new(0);
    walk_with_v(cotangents, collect_second, y, args->values[1]);
    graph_sweep(level, arrays_in(tree_leaves(y)), arrays_in(cotangents), cotangents->count,
                FREE_GRAPH);
    return pair(walk_at(level, to_primal, y), derivatives_at(level, to_gradient, variables));
}

static Value dual_argument(const Args *args, Level *level) {
    refuse_hidden_leaves(level, args->values[0]);
    return walk_with_v(level, to_dual, args->values[0], args->values[1]);
}

static Value jvp_call(const Args *args) {
    Level *level = level_begin(&forward_mode);
    Value y = tensors_from_f(args, dual_argument(args, level));
    return pair(walk_at(level, to_primal, y), derivatives_at(level, to_tangent, y));
}

static Value hvp_call(const Args *args) {
    Level *level = level_begin(&forward_mode);
    Value x = dual_argument(args, level);
    return derivatives_at(level, to_tangent, gradient_at(args, &x, 1));
}

/* One sweep of one graph for each element of y, stacked along this axis of a matrix. */
static Array *sweep_each_element(Level *level, Array *x, Array *y, int axis) {
    Array **slopes = scratch(y->count, sizeof(Array *));
    for (size_t i = 0; i < y->count; i++) {
        Mark mark = temporaries_mark();
        Array *unit = zero_derivative(y);
        element_set(array_write(unit), unit->dtype, i, 1);
        graph_sweep(level, &y, &unit, 1, KEEP_GRAPH);
        slopes[i] = temporaries_keep(mark, tensor_reshape(graph_gradient(x), SHAPE((Dim)x->count)));
    }
    return tensor_stack(slopes, y->count, axis);
}

/* The gradient of y is linear in its cotangent u, and its Jacobian in u is the transpose of the
 * one that is wanted. So a tall Jacobian takes a sweep for each column, not for each row. */
static Array *jacobian_by_columns(Level *outer, Level *level, Array *x, Array *y) {
    Array *u = graph_variable(outer, zero_derivative(y));
    graph_sweep(level, &y, &u, 1, FREE_GRAPH);
    return tensor_cast(sweep_each_element(outer, u, graph_gradient(x), 1), dtype_real(x->dtype));
}

/* The call's arguments, with another in place of the first. */
static const Value *with_first(const Args *args, Value first) {
    List *values = list_of(args->values, args->count);
    list_set(values, 0, first);
    return values->items;
}

static Value jacobian_call(const Args *args) {
    enum { FEW_ROWS = 64 };
    if (!value_is_numeric(args->values[0]))
        fail_expected("the argument", "one tensor", args->values[0]);
    Level *outer = level_begin(&reverse_mode), *level = level_begin(&reverse_mode);
    Array *x = graph_variable(level, as_variable(args->values[0]));
    Value result = (args->builtin->variant == HESSIAN ? gradient_at : call_transformed_function)(
        args, with_first(args, array_value(x)), args->count);
    if (!value_is_numeric(result))
        fail_expected("the function's result", "a tensor", result);
    Array *y = value_array(result);
    if (x->count == 0 || y->count == 0)
        return array_value(
            array_filled(dtype_real(x->dtype), SHAPE((Dim)y->count, (Dim)x->count), 0));
    if (y->count > FEW_ROWS + 2 * x->count)
        return array_value(jacobian_by_columns(outer, level, x, y));
    return array_value(sweep_each_element(level, x, y, 0));
}

static Value checkpoint_call(const Args *args) {
    Mark mark = temporaries_mark();
    checkpoint_begin();
    return value_keep(mark, call_transformed_function(args, args->values, args->count));
}

static Value run_transformed(const Args *args) {
    static BuiltinFn *const calls[] = {
        [GRAD] = grad_call,
        [GRADS] = grads_call,
        [VALUE_AND_GRAD] = value_and_grad_call,
        [VJP] = vjp_call,
        [JVP] = jvp_call,
        [HVP] = hvp_call,
        [JACOBIAN] = jacobian_call,
        [HESSIAN] = jacobian_call,
        [VMAP] = vmap_call,
        [CUSTOM_VJP] = custom_vjp_call,
        [CHECKPOINT] = checkpoint_call,
    };
    TransformKind kind = args->builtin->variant;
    const char *refusal = transform_refusal(kind, args->count);
    if (refusal)
        fail("%s", refusal);
    if (!takes_a_point(kind) || args->values[0].kind != KIND_I64)
        return calls[kind](args);
    Args converted = *args;
    converted.values = with_first(args, whole_tree(args->values[0]));
    return calls[kind](&converted);
}

static Value transformed_body(const Args *args) {
    return hot_transform_run(args, run_transformed);
}

/* Each row is a transform's kind, name, parameters after f, samples and documentation. */
// clang-format off
#define TRANSFORMS(X) \
    X(GRAD, "grad", "", "(fn(x) = sum(sin(x * m)))(v)", \
      "The function that gives the gradient of a scalar f for its first argument.") \
    X(GRADS, "grads", "", "(fn(x, y) = sum(sin(x * y) * s))(v, c)", \
      "As grad, giving a list of the gradients for all the arguments.") \
    X(VALUE_AND_GRAD, "value_and_grad", ", aux: Flag = false", \
      "(fn(x, y) = sum(sin(x * y)))(v, c); value_and_grad(fn(x) = [x @ x, x * s], aux = true)(v)", \
      "As grad, giving [value, gradient]. With aux, f and the value are [a scalar, any tree].") \
    X(VJP, "vjp", "", "(fn(x) = sin(x * c))(v, m)", \
      "The function of (x, v) that gives [f(x), v times the Jacobian], by reverse mode.") \
    X(JVP, "jvp", "", "(fn(x) = sin(x * c))(v, m[0])", \
      "The function of (x, v) that gives [f(x), the Jacobian times v], by forward mode.") \
    X(JACOBIAN, "jacobian", "", \
      "(fn(x, y) = sin(x * y))(v, c); jacobian(fn(x) = sin(x * image))(s)", \
      "The function that gives f's Jacobian in its first argument: a matrix, a row per output.") \
    X(HESSIAN, "hessian", "", "(fn(x, y) = prod(sin(x * y)))(v, s)", \
      "The function that gives the matrix of a scalar f's second derivatives in its first argument.") \
    X(HVP, "hvp", "", "(fn(x) = prod(sin(x * s)))(v, m[0])", \
      "The function of (x, v) that gives the Hessian of a scalar f times v.") \
    X(VMAP, "vmap", ", axes = 0", \
      "(fn(x) = sin(x @ w) * s)(t); vmap(fn(x, y) = x * max(y), list(-1, None))(t, v)", \
      "f for each position along an axis of its arguments. axes may list one, or None, for each.") \
    X(CUSTOM_VJP, "custom_vjp", ", backward: Fn", \
      "(fn(x, y) = exp(x * y), fn(a, r, g) = [g * r * a[1], sum(g * r * a[0])])(v, s)", \
      "f, with backward(args, result, g) to give the list of its arguments' cotangents.") \
    X(CHECKPOINT, "checkpoint", "", "(fn(x) = tanh(exp(x * s) @ w))(m)", \
      "f, whose intermediate values reverse mode computes again, and does not keep.")
// clang-format on

#define TRANSFORMED(kind, word, ...)                                                               \
    [kind] = {.name = word "(fn)",                                                                 \
              .params = "arguments...; named...",                                                  \
              .body = transformed_body,                                                            \
              .variant = kind,                                                                     \
              .traits = (kind) == CUSTOM_VJP || (kind) == CHECKPOINT ? 0 : RECORDABLE},

static const Builtin transformed[] = {TRANSFORMS(TRANSFORMED)};

static Value transform_body(const Args *args) {
    Value captured = list_value(list_of(args->values, args->count));
    return builtin_closure(&transformed[args->builtin->variant], captured);
}

static Value with_constant_payload(const TreeWalk *walk, Value opaque) {
    check_stack();
    if (opaque.kind != KIND_CASE || is_absent(opaque.variant->payload))
        return opaque;
    return case_value(opaque.variant->name, tree_walk(walk, &opaque.variant->payload));
}

Value constant_tree(Value tree) {
    return tree_walk(&(TreeWalk){.leaf = to_constant, .opaque = with_constant_payload}, &tree);
}

static Value stop_grad_body(const Args *args) {
    return constant_tree(whole_tree(args->values[0]));
}

static Value derivative_order_body(const Args *args) {
    int order = 0;
    for (const Array *x = arg_array(args, 0); x->traced; x = x->owner)
        order += x->tracing == TRACING_DERIVATIVE;
    return number_value(order);
}

/* Adds the plain arrays inside x that are tangents, each with a row for each member of a vmap. */
static void collect_tangents(List *found, Array *x, bool is_tangent, Shape row) {
    x = trace_live(x);
    if (x->traced && x->tracing != TRACING_RECORD) {
        collect_tangents(found, x->owner, is_tangent, row);
        if (((Traced *)x)->level->transform == &forward_mode)
            collect_tangents(found, ((Traced *)x)->companion, true, row);
    } else if (is_tangent && x->count > 0) {
        Dim rows = (Dim)(x->count / shape_count(row));
        list_push(found, array_value(tensor_reshape(x, shape_inserted(row, 0, rows))));
    }
}

static Value tangents_body(const Args *args) {
    Array *x = arg_array(args, 0);
    List *found = list_new(0);
    collect_tangents(found, x, false, x->shape);
    if (found->count == 0)
        return array_value(array_new(dtype_real(x->dtype), shape_inserted(x->shape, 0, 0)));
    return found->count == 1 ? found->items[0]
                             : array_value(tensor_concat(arrays_in(found), found->count, 0));
}

#define TRANSFORM(kind, word, more, sample, text)                                                  \
    {.name = word,                                                                                 \
     .params = "f: Fn" more,                                                                       \
     .result = "Fn",                                                                               \
     .doc = text,                                                                                  \
     .body = transform_body,                                                                       \
     .variant = kind,                                                                              \
     .traits = RECORDABLE,                                                                         \
     .rule = RULE_TRANSFORM,                                                                       \
     .derivative = DIFFERENTIABLE,                                                                 \
     .samples = word sample},

const Builtin transforms_builtins[] = {
    TRANSFORMS(TRANSFORM)

        {.name = "stop_grad",
         .params = "x: Tensor|Complex|List|Record|Dict",
         .result = "Any",
         .doc = "A copy of a tensor or a tree that is constant to every derivative in progress.",
         .body = stop_grad_body,
         .traits = RECORDABLE,
         .rule = RULE_STOP_GRAD,
         .derivative = CUTS_DERIVATIVE,
         .samples = "stop_grad([m, { a: s }])"},
    {.name = "derivative_order",
     .params = "x: Tensor",
     .result = "F64",
     .doc = "How many derivatives in progress depend on x: 1 under grad, and 2 under hessian.",
     .body = derivative_order_body,
     .traits = RECORDABLE,
     .derivative = NO_DERIVATIVE,
     .samples = "derivative_order(stop_grad(m))"},
    {.name = "tangents",
     .params = "x: Tensor",
     .result = "Tensor",
     .doc = "The derivatives of x that each jvp in progress carries, stacked as constants.",
     .body = tangents_body,
     .traits = RECORDABLE,
     .derivative = NO_DERIVATIVE,
     .samples = "sum(tangents(stop_grad(m)))"},
    {.name = "captured",
     .params = "f: Fn",
     .result = "List[Any]",
     .doc =
         "The tensors that f reaches through its variables, and a derivative in progress follows.",
     .body = captured_body,
     .derivative = NO_DERIVATIVE,
     .samples = "len(captured(fn() = 1))"},
    {.name = "with_captured",
     .params = "f: Fn, values: List, arguments...",
     .result = "Any",
     .doc = "f(arguments), while the values stand in for captured(f).",
     .body = with_captured_body,
     .derivative = DIFFERENTIABLE,
     .samples = "with_captured(fn(x) = sin(x * s), captured(fn() = s), v)"},
    {0},
};

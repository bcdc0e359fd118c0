/* The transforms nest with one another, also through an Op with two results that has no batching
 * rule. */
#include <math.h>
#include <string.h>

#include "../harness/check.h"
#include "base/error.h"
#include "ops/elementwise.h"
#include "ops/index.h"
#include "ops/reduce.h"
#include "ops/rule.h"
#include "transforms/batch.h"
#include "transforms/forward.h"
#include "transforms/reverse.h"

enum { MEMBERS = 3 };

/* An Op with two results: (r, t) gives r * cos(t) and the sum of r * sin(t). */

static size_t polar_count(UNUSED const OpCall *call) {
    return 2;
}

static void polar_shape(const OpCall *call, Form *forms) {
    forms[0] = array_form(call->in[0]);
    forms[1] = (Form){.shape = SCALAR_SHAPE, .dtype = F64};
}

static Array *total(Array *x) {
    return tensor_sum(x, (Reduction){.axes = all_axes(x->shape.rank)});
}

static Array *times(Array *x, MapKind function, Array *t) {
    return tensor_mul(x, tensor_unary(function, t));
}

static void polar_eval(const OpCall *call, UNUSED const Form *forms, Array **results) {
    results[0] = times(call->in[0], MAP_COS, call->in[1]);
    results[1] = total(times(call->in[0], MAP_SIN, call->in[1]));
}

static Array *polar_share(const OpCall *call, Array *const *results, Array *const *g,
                          size_t operand) {
    Array *minus_r = operand == 1 ? tensor_unary(MAP_NEG, call->in[0]) : NULL, *t = call->in[1];
    Array *first = NULL, *second = NULL;
    if (g[0])
        first = minus_r ? times(tensor_mul(g[0], minus_r), MAP_SIN, t) : times(g[0], MAP_COS, t);
    if (g[1])
        second = minus_r ? tensor_mul(g[1], results[0]) : times(g[1], MAP_SIN, t);
    return add_if_any(first, second);
}

static void polar_vjp(const OpCall *call, Array *const *results, Array *const *g, Array **shares) {
    for (size_t operand = 0; operand < call->count; operand++)
        shares[operand] = polar_share(call, results, g, operand);
}

static void polar_jvp(const OpCall *call, Array *const *results, Array *const *tangent,
                      Array **result_tangents) {
    Array *t = call->in[1];
    Array *dr = tangent[0] ? tangent[0] : zero_derivative(t);
    Array *dt = tangent[1] ? tangent[1] : zero_derivative(t);
    Array *along = times(dr, MAP_COS, t), *up = times(dr, MAP_SIN, t);
    result_tangents[0] = tensor_sub(along, times(tensor_mul(dt, call->in[0]), MAP_SIN, t));
    result_tangents[1] = total(tensor_add(up, tensor_mul(dt, results[0])));
}

static const SeveralResults polar_rules = {.count = polar_count,
                                           .shape = polar_shape,
                                           .eval = polar_eval,
                                           .vjp = polar_vjp,
                                           .jvp = polar_jvp};

static const Op polar_op = {.name = "polar", .several = &polar_rules, .reads_all = true};

/* The functions to transform. Each gives a scalar. */

typedef enum { FIRST = 1, SECOND = 2, BOTH = FIRST | SECOND } Used;

typedef struct Function {
    Array *(*call)(const struct Function *f, Array *x);
    const struct Function *inner; /* what a transformed function transforms */
    Used used;                    /* of polar's results */
    bool is_composed;             /* of other primitives, in place of polar */
} Function;

static Array *with_polar(const Function *f, Array *x) {
    Array *in[] = {tensor_unary(MAP_SQUARE, x), x}, *out[2];
    OpCall call = {.op = &polar_op, .in = in, .count = 2};
    if (f->is_composed)
        polar_eval(&call, NULL, out);
    else
        op_apply_several(&call, out);
    Array *first = f->used & FIRST ? total(tensor_unary(MAP_SQUARE, out[0])) : NULL;
    return add_if_any(first, f->used & SECOND ? tensor_unary(MAP_TANH, out[1]) : NULL);
}

/* Has a constant operand, a stopped gradient, and writes to a shared and an unshared target. */
static Array *with_constants_and_writes(UNUSED const Function *f, Array *x) {
    Array *large = tensor_binary(MAP_GREATER, x, array_number(0.5));
    Array *y = tensor_where(large, times(tensor_stop_gradient(x), MAP_SIN, x), x);
    Array *target = retain(y);
    for (Dim i = 0; i < 2; i++)
        tensor_assign(&target, &(Index){.kind = INDEX_AT, .start = i}, 1,
                      tensor_unary(MAP_EXP, tensor_row(x, i + 1)));
    return total(tensor_mul(temporary(target), y));
}

/* The transforms. Each derivative is along one fixed direction, so that they compose. */

static Array *direction(const Array *x) {
    return array_filled(F64, x->shape, 0.75);
}

static Array *by_reverse(const Function *f, Array *x) {
    Mark mark = temporaries_mark();
    Level *level = level_begin(&reverse_mode);
    Array *variable = graph_variable(level, x), *y = f->inner->call(f->inner, variable);
    Array *one = array_number(1);
    graph_sweep(level, &y, &one, 1, KEEP_GRAPH);
    graph_gradient(variable); /* a second sweep must find no trace of the first */
    graph_sweep(level, &y, &one, 1, FREE_GRAPH);
    return temporaries_keep(mark, total(tensor_mul(graph_gradient(variable), direction(x))));
}

static Array *by_forward(const Function *f, Array *x) {
    Mark mark = temporaries_mark();
    Level *level = level_begin(&forward_mode);
    Array *y = f->inner->call(f->inner, forward_dual(level, x, direction(x)));
    return temporaries_keep(mark, forward_tangent(level, y));
}

static Array *by_batching(const Function *f, Array *x) {
    Mark mark = temporaries_mark();
    BatchLevel *level = batch_begin(MEMBERS);
    Array *y = f->inner->call(f->inner, batch_wrap(level, x));
    CHECK(y->shape.rank == 0 && array_is_batched(y), "the result is not a batched scalar");
    return temporaries_keep(mark, total(batch_unwrap(level, y)));
}

static Array *by_loop(const Function *f, Array *x) {
    Array *sum = NULL;
    for (Dim member = 0; member < MEMBERS; member++)
        sum = add_if_any(sum, f->inner->call(f->inner, tensor_row(x, member)));
    return sum;
}

/* f under transforms, outermost first: r and f are the modes, b is batching and l its loop. */
static double transformed(const char *letters, Function f, Array *x) {
    static const char names[] = "rfbl";
    static Array *(*const calls[])(const Function *, Array *) = {by_reverse, by_forward,
                                                                 by_batching, by_loop};
    size_t depth = strlen(letters);
    Function *nest = scratch(depth + 1, sizeof *nest);
    nest[depth] = f;
    for (size_t i = 0; i < depth; i++)
        nest[i] =
            (Function){.call = calls[strchr(names, letters[i]) - names], .inner = nest + i + 1};
    return array_get(nest->call(nest, x), 0);
}

static Array *random_array(Shape shape) {
    Array *x = array_new(F64, shape);
    for (size_t i = 0; i < x->count; i++)
        element_set(array_write(x), F64, i, random_between(0.1, 0.9));
    return x;
}

static bool is_near(double found, double expected) {
    return expected != 0 && fabs(found - expected) <= 1e-12 * fabs(expected);
}

static void several_results_match_their_composition_at_every_order(void) {
    static const char *const nests[] = {"", "r", "f", "rr", "rf", "fr", "ff", "rfr"};
    Array *x = random_array(SHAPE(4));
    for (size_t i = 0; i < COUNT_OF(nests); i++) {
        for (Used used = FIRST; used <= BOTH; used++) {
            Function f = {.call = with_polar, .used = used};
            double found = transformed(nests[i], f, x);
            f.is_composed = true;
            double expected = transformed(nests[i], f, x);
            CHECK(is_near(found, expected), "%s of %d: %g, not %g", nests[i], used, found,
                  expected);
        }
    }
}

static void several_results_of_a_hollow_operand_are_hollow(void) {
    Array *in[] = {random_array(SHAPE(4)), array_hollow(F64, SHAPE(4))}, *out[2];
    op_apply_several(&(OpCall){.op = &polar_op, .in = in, .count = 2}, out);
    CHECK(array_is_hollow(out[0]) && shape_equal(out[0]->shape, SHAPE(4)), "the first differs");
    CHECK(array_is_hollow(out[1]) && array_is_number(out[1]), "the second differs");
}

static void batching_matches_a_loop_inside_and_outside_derivatives(void) {
    static const char *const nests[] = {"b", "br", "bf", "rb", "fb", "rbr", "fbr", "rbf", "brr"};
    static const Function functions[] = {{.call = with_constants_and_writes},
                                         {.call = with_polar, .used = BOTH}};
    Array *x = random_array(SHAPE(MEMBERS, 4));
    size_t before = bytes_in_use();
    Mark mark = temporaries_mark();
    for (size_t i = 0; i < COUNT_OF(nests); i++) {
        char *looped = scratch_text("%s", nests[i]);
        *strchr(looped, 'b') = 'l';
        for (size_t j = 0; j < COUNT_OF(functions); j++) {
            double found = transformed(nests[i], functions[j], x);
            double expected = transformed(looped, functions[j], x);
            CHECK(is_near(found, expected), "%s of %zu: %g, not %g", nests[i], j, found, expected);
        }
    }
    temporaries_cut(mark);
    CHECK(bytes_in_use() == before, "%zu bytes leaked", bytes_in_use() - before);
}

static void stopping_a_gradient_keeps_other_wrappers(void) {
    Array *x = graph_variable(level_begin(&reverse_mode), random_array(SHAPE(MEMBERS, 4)));
    x = batch_wrap(batch_begin(MEMBERS), x);
    x = forward_dual(level_begin(&forward_mode), x, direction(x));
    Array *stopped = tensor_stop_gradient(x);
    CHECK(array_is_differentiated(x) && !array_is_differentiated(stopped), "a derivative is left");
    CHECK(array_is_batched(stopped), "the batch was dropped");
    CHECK(shape_equal(stopped->shape, SHAPE(4)), "the shape is %s", shape_text(stopped->shape));
}

static void read_it(void *x) {
    array_read(x);
}

static void add_it(void *x) {
    tensor_add(x, array_number(1));
}

static void a_batched_tensor_is_neither_read_nor_used_outside(void) {
    Mark mark = temporaries_mark();
    Array *x = batch_wrap(batch_begin(MEMBERS), random_array(SHAPE(MEMBERS, 4)));
    x = array_compute(graph_variable(level_begin(&reverse_mode), x));
    CHECK(!protect(read_it, ignore_failure, x), "it was read inside");
    CHECK(protect(add_it, ignore_failure, x), "it could not be used inside");
    temporaries_keep(mark, x);
    CHECK(!protect(read_it, ignore_failure, x), "it was read outside");
    CHECK(!protect(add_it, ignore_failure, x), "it was used outside");
}

int main(void) {
    RUN(several_results_match_their_composition_at_every_order);
    RUN(several_results_of_a_hollow_operand_are_hollow);
    RUN(batching_matches_a_loop_inside_and_outside_derivatives);
    RUN(stopping_a_gradient_keeps_other_wrappers);
    RUN(a_batched_tensor_is_neither_read_nor_used_outside);
    return check_summary();
}

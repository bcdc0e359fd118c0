/* Fusion changes no bit: seeded programs are run with it and without, on several thread counts
 * and on every instruction set. It also computes and stores no more than it promises. */
#include <math.h>
#include <string.h>

#include "../harness/check.h"
#include "base/memory.h"
#include "base/pool.h"
#include "ops/elementwise.h"
#include "ops/index.h"
#include "ops/layout.h"
#include "ops/lazy/pending.h"
#include "ops/reduce.h"
#include "ops/scan.h"
#include "ops/softmax.h"
#include "transforms/forward.h"
#include "transforms/reverse.h"

enum { VARIABLES = 5, STATEMENTS = 24, DEPTH = 3 };

/* A program is drawn as it runs, so its seed is all there is to it. */
typedef struct {
    uint64_t state;
    Dim rows, columns;
    Array *variable[VARIABLES]; /* each is owned, and has the whole shape */
    uint64_t digest;
} Script;

static size_t pick(Script *script, size_t limit) {
    script->state = script->state * 6364136223846793005 + 1442695040888963407;
    return (script->state >> 33) % limit;
}

static void observe(Script *script, const Array *x) {
    for (size_t i = 0; i < x->count; i++) {
        double value = array_get(x, i);
        uint64_t bits = 1;
        if (!isnan(value))
            memcpy(&bits, &value, sizeof bits);
        script->digest = (script->digest ^ bits ^ bits >> 32) * 0x100000001b3 + x->dtype;
    }
}

static DType any_dtype(Script *script) {
    return pick(script, 2) ? (DType)pick(script, DTYPE_COUNT) : pick(script, 2) ? F64 : F32;
}

static Array *fresh(Script *script, Shape shape) {
    Array *x = array_new(any_dtype(script), shape);
    for (size_t i = 0; i < x->count; i++)
        element_set(array_write(x), x->dtype, i, ((double)pick(script, 601) - 300) / 100);
    return x;
}

static Array *whole(Script *script, Array *x) {
    return tensor_broadcast(x, SHAPE(script->rows, script->columns));
}

static Array *leaf(Script *script) {
    switch (pick(script, 10)) {
    case 0:
        return array_number((double)pick(script, 9) / 2);
    case 1:
        return fresh(script, SHAPE(script->columns));
    case 2:
        return fresh(script, SHAPE(script->rows, 1));
    default:
        return script->variable[pick(script, VARIABLES)];
    }
}

static Array *reduced(Script *script, Array *x) {
    static Array *(*const reductions[])(Array *, Reduction) = {tensor_sum, tensor_mean, tensor_max,
                                                               tensor_min, tensor_logsumexp};
    Reduction reduction = {1 + pick(script, 3), true};
    return reductions[pick(script, COUNT_OF(reductions))](whole(script, x), reduction);
}

/* An operation between two reshapes, which broadcasts along other lines than its neighbours. */
static Array *reshaped(Script *script, Array *x) {
    Array *turned = tensor_reshape(whole(script, x), SHAPE(script->columns, script->rows));
    Array *sum = tensor_add(turned, fresh(script, SHAPE(script->rows)));
    return tensor_reshape(sum, SHAPE(script->rows, script->columns));
}

static Array *along_axis(Script *script, Array *x) {
    static Array *(*const operations[])(Array *, int) = {tensor_softmax, tensor_log_softmax,
                                                         tensor_cumsum, tensor_flip};
    int axis = (int)pick(script, 2);
    return operations[pick(script, COUNT_OF(operations))](whole(script, x), axis);
}

static Array *expression(Script *script, int depth);

static Array *operation(Script *script, int depth) {
    static const MapKind unary[] = {MAP_NEG, MAP_ABS,  MAP_SQUARE, MAP_RELU,    MAP_SIGN,
                                    MAP_EXP, MAP_TANH, MAP_FLOOR,  MAP_SIGMOID, MAP_SIN};
    static const MapKind binary[] = {MAP_ADD, MAP_ADD,     MAP_SUB,  MAP_MUL, MAP_MUL,
                                     MAP_DIV, MAP_MAXIMUM, MAP_LESS, MAP_MOD, MAP_POW};
    Array *a = expression(script, depth - 1);
    size_t choice = pick(script, 16);
    if (choice == 0)
        return tensor_cast(a, any_dtype(script));
    if (choice == 1)
        return reduced(script, a);
    if (choice == 2)
        return reshaped(script, a);
    if (choice == 3)
        return pick(script, 2) ? along_axis(script, a) : whole(script, a);
    if (choice < 8)
        return tensor_unary(unary[pick(script, COUNT_OF(unary))], a);
    Array *b = expression(script, depth - 1);
    if (choice == 8)
        return tensor_where(tensor_unary(MAP_RELU, a), b, leaf(script));
    MapKind kind = binary[pick(script, COUNT_OF(binary))];
    bool may_fail = kind == MAP_MOD && dtype_is_integer(b->dtype); /* on a divisor of 0 */
    return tensor_binary(kind, a, may_fail ? tensor_cast(b, F64) : b);
}

/* As in the evaluator, operands are let go once they have been used. */
static Array *expression(Script *script, int depth) {
    Mark mark = temporaries_mark();
    bool is_leaf = depth == 0 || pick(script, 6) == 0;
    return temporaries_keep(mark, is_leaf ? leaf(script) : operation(script, depth));
}

static void assign(Array **slot, Array *value) {
    retain(value);
    release(*slot);
    *slot = value;
}

/* NaN and the infinities would soon fill every variable, and hide any difference. */
static Array *tamed(Script *script, Array *x) {
    Array *finite = tensor_where(tensor_unary(MAP_ISNAN, x), leaf(script), x);
    return whole(script, tensor_clip(finite, array_number(-4), array_number(4)));
}

static Array *derivative(Script *script, const Transform *mode) {
    Array **slot = &script->variable[pick(script, VARIABLES)];
    Array *before = temporary(retain(*slot)),
          *real = tensor_cast(before, dtype_real(before->dtype));
    Level *level = level_begin(mode);
    Array *x = mode == &reverse_mode ? graph_variable(level, real)
                                     : forward_dual(level, real, whole(script, leaf(script)));
    assign(slot, x);
    Array *y = tensor_mul(expression(script, DEPTH), x);
    assign(slot, before);
    if (mode == &forward_mode)
        return forward_tangent(level, y);
    Array *cotangent = whole(script, leaf(script));
    graph_sweep(level, &y, &cotangent, 1, FREE_GRAPH);
    return graph_gradient(x);
}

static void statement(Script *script) {
    Array **slot = &script->variable[pick(script, VARIABLES)];
    Index row = {.kind = INDEX_AT, .start = (Dim)pick(script, (size_t)script->rows)};
    switch (pick(script, 12)) {
    case 0:
        tensor_assign(slot, &row, 1, array_number((double)pick(script, 5)));
        break;
    case 1:
        tensor_assign(slot, &row, 1, tensor_row(whole(script, leaf(script)), 0));
        break;
    case 2:
        observe(script, reduced(script, expression(script, DEPTH)));
        break;
    case 3:
        observe(script, tensor_row(*slot, row.start));
        break;
    case 4:
        assign(slot, fresh(script, (*slot)->shape));
        break;
    case 5:
    case 6:
        assign(slot,
               tamed(script, derivative(script, pick(script, 3) ? &reverse_mode : &forward_mode)));
        break;
    default:
        assign(slot, tamed(script, expression(script, DEPTH)));
    }
}

static uint64_t run_script(uint64_t seed, Dim rows, Dim columns) {
    Script script = {.state = seed, .rows = rows, .columns = columns};
    Mark mark = temporaries_mark();
    for (size_t i = 0; i < VARIABLES; i++)
        script.variable[i] = retain(fresh(&script, SHAPE(rows, columns)));
    for (size_t i = 0; i < STATEMENTS; i++) {
        temporaries_cut(mark);
        statement(&script);
    }
    temporaries_cut(mark);
    for (size_t i = 0; i < VARIABLES; i++) {
        observe(&script, script.variable[i]);
        release(script.variable[i]);
    }
    return script.digest;
}

/* The last instruction set is the best, and so is left in use. */
static void check_script(Dim rows, Dim columns) {
    static const size_t thread_counts[] = {1, 2, 7};
    uint64_t seed = random_bits();
    fusion_set_threshold(SIZE_MAX);
    pool_set_threads(1);
    uint64_t expected = run_script(seed, rows, columns);

    fusion_set_threshold(MIN_LAZY);
    for (size_t i = 0; i < COUNT_OF(thread_counts); i++) {
        pool_set_threads(thread_counts[i]);
        CHECK(run_script(seed, rows, columns) == expected, "%d by %d on %zu threads", (int)rows,
              (int)columns, thread_counts[i]);
    }
    for (size_t i = 0; kernel_isa_available(i); i++) {
        kernel_pick_isa(kernel_isa_available(i));
        if (kernel_isa_available(i + 1))
            CHECK(run_script(seed, rows, columns) == expected, "%d by %d on %s", (int)rows,
                  (int)columns, kernel_isa());
    }
}

static void small_programs_keep_their_bits(void) {
    for (int i = 0; i < 60; i++)
        check_script(4 + (Dim)random_below(20), 33 + (Dim)random_below(40));
}

/* These cross the edges of tiles, strips and blocks along each axis. */
static void large_programs_keep_their_bits(void) {
    static const Dim shapes[][2] = {{4200, 3}, {2, 8300}, {37, 300}, {9, 2100},
                                    {9000, 1}, {70, 128}, {128, 96}, {3, 384}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        check_script(shapes[i][0], shapes[i][1]);
}

enum { LARGE = 1 << 18, LARGE_BYTES = LARGE * sizeof(double) };

static Array *large(void) {
    fusion_set_threshold(MIN_LAZY);
    return array_filled(F64, SHAPE(LARGE), 0.5);
}

static Array *costly(Array *x) {
    Mark mark = temporaries_mark();
    Array *grown = tensor_unary(MAP_EXP, tensor_div(x, array_number(4)));
    return temporaries_keep(mark, tensor_unary(MAP_TANH, tensor_mul(grown, x)));
}

static size_t arrays_allocated_since(MemoryUse before) {
    return (memory_use().allocated - before.allocated) / LARGE_BYTES;
}

static void a_reduction_stores_nothing_until_it_is_repeated(void) {
    Array *x = large();
    MemoryUse before = memory_use();
    Array *y = costly(x);
    double first = array_get(tensor_mean(y, (Reduction){1, false}), 0);
    CHECK(arrays_allocated_since(before) == 0 && pending_of(y), "the first mean stored y");
    double second = array_get(tensor_mean(y, (Reduction){1, false}), 0);
    CHECK(arrays_allocated_since(before) == 1 && !pending_of(y), "the second mean did not");
    CHECK(first == second && fabs(first - tanh(exp(0.125) / 2)) < 1e-12, "the mean is %g", first);
}

static void a_huge_named_value_is_stored_only_in_place(void) {
    fusion_set_threshold(MIN_LAZY);
    Mark mark = temporaries_mark();
    Array *x = temporaries_keep(mark, costly(array_filled(F64, SHAPE(5 * LARGE), 0.5)));
    Array *y = tensor_unary(MAP_EXP, x);
    array_expect_read(y, DEMAND_LIKELY);
    MemoryUse before = memory_use();
    tensor_sum(y, (Reduction){1, false});
    CHECK(arrays_allocated_since(before) == 0 && !pending_of(x), "x did not replace its operand");
    CHECK(pending_of(y), "y was stored for a read that may not come");
}

static void only_costly_parts_that_are_held_are_stored(void) {
    Array *x = large(), *unread = costly(x), *dear = costly(x), *cheap = tensor_add(x, x);
    array_read(tensor_mul(dear, cheap));
    CHECK(!pending_of(dear), "a costly value would be computed twice");
    CHECK(pending_of(cheap) && pending_of(unread), "a value was stored for nothing");
}

static void a_dead_operand_is_overwritten(void) {
    Mark mark = temporaries_mark();
    Array *x = large();
    const void *elements = array_read(x);
    Array *y = temporaries_keep(mark, costly(x));
    CHECK(array_read(y) == elements, "the result has memory of its own");
}

static void a_long_chain_stays_bounded(void) {
    Mark mark = temporaries_mark();
    Array *x = large();
    for (int i = 0; i < 300; i++)
        x = temporaries_keep(mark, tensor_add(x, array_number(1)));
    CHECK(pending_of(x) && pending_of(x)->size <= 64, "the expression has no bound");
    CHECK(array_get(x, LARGE - 1) == 300.5, "the total is %g", array_get(x, LARGE - 1));
}

static void pending_arrays_do_not_pile_up_their_operands(void) {
    enum { RESULTS = 64 };
    size_t before = memory_use().live;
    for (int i = 0; i < RESULTS; i++) {
        Mark mark = temporaries_mark();
        temporaries_keep(mark, tensor_cast(large(), BF16));
    }
    size_t arrays = (memory_use().live - before) / LARGE_BYTES;
    CHECK(arrays < RESULTS / 3, "they take as much memory as %zu operands", arrays);
}

static void writes_copy_a_held_operand_once(void) {
    Mark mark = temporaries_mark();
    Array *x = retain(large());
    Array *y = temporaries_keep(mark, tensor_add(x, x));
    MemoryUse before = memory_use();
    for (Dim i = 0; i < 100; i++)
        tensor_assign(&x, &(Index){.kind = INDEX_AT, .start = i}, 1, array_number(7));
    CHECK(arrays_allocated_since(before) == 1, "the writes did not copy exactly once");
    CHECK(array_get(y, 0) == 1 && array_get(x, 0) == 7, "a write reached an earlier result");
    release(x);
}

int main(void) {
    RUN(small_programs_keep_their_bits);
    RUN(large_programs_keep_their_bits);
    RUN(a_reduction_stores_nothing_until_it_is_repeated);
    RUN(a_huge_named_value_is_stored_only_in_place);
    RUN(only_costly_parts_that_are_held_are_stored);
    RUN(a_dead_operand_is_overwritten);
    RUN(a_long_chain_stays_bounded);
    RUN(pending_arrays_do_not_pile_up_their_operands);
    RUN(writes_copy_a_held_operand_once);
    return check_summary();
}

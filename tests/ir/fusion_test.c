/* Fusion changes no bit: seeded programs are run without it, by the tile executor and as compiled
 * loops, on several thread counts and on every instruction set. It also computes and stores no more
 * than it promises. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "../harness/check.h"
#include "base/compiling.h"
#include "base/memory.h"
#include "base/pool.h"
#include "ops/elementwise.h"
#include "ops/index.h"
#include "ops/layout.h"
#include "ops/lazy/map.h"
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
    assert(limit > 0);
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

/* Long expressions of cheap steps, on special values at odd addresses */

enum { TERMS = 40 };

static double special_value(Script *script) {
    static const double values[] = {0,         -0.0,       1,         INFINITY, NAN,
                                    0x1p-1074, 0x1.8p-130, 0x1.8p-24, 65520,    0x1.ffffp127,
                                    0x1.01p0,  0x1.03p0,   0x1.002p0, 0x1p300};
    if (pick(script, 8))
        return ((double)pick(script, 601) - 300) / 100;
    return (pick(script, 2) ? 1 : -1) * values[pick(script, COUNT_OF(values))];
}

/* A NaN whose low bits would carry, if it were rounded as a number. */
static void plant_full_nan(void *elements, DType dtype) {
    if (dtype_class(dtype) == CLASS_FLOAT)
        memset(elements, 0xff, dtype_size(dtype));
}

static Array *unaligned(Script *script, DType dtype, Shape shape) {
    size_t count = shape_count(shape), skipped = pick(script, 8);
    Array *lender = array_new(I8, SHAPE((Dim)(count * dtype_size(dtype) + skipped)));
    char *elements = (char *)array_write(lender) + skipped;
    for (size_t i = 0; i < count; i++)
        element_set(elements, dtype, i, special_value(script));
    if (count > 1 || pick(script, 8) == 0)
        plant_full_nan(element_address(elements, dtype, pick(script, count)), dtype);
    return array_borrowed(dtype, shape, elements, &lender->object);
}

static Array *cheap_step(Script *script, Array *a, Array *b, Array *c) {
    static const MapKind kinds[] = {
        MAP_NEG,   MAP_ABS,   MAP_SQUARE,     MAP_SQRT,       MAP_RELU,          MAP_SIGN,
        MAP_ISNAN, MAP_FLOOR, MAP_CEIL,       MAP_ADD,        MAP_SUB,           MAP_MUL,
        MAP_DIV,   MAP_FMA,   MAP_QUOTIENT,   MAP_MAXIMUM,    MAP_MINIMUM,       MAP_GREATER,
        MAP_LESS,  MAP_EQUAL, MAP_WHERE,      MAP_LESS_EQUAL, MAP_GREATER_EQUAL, MAP_CLIP,
        MAP_GATE,  MAP_SCALE, MAP_SCALE_BOTH, MAP_ADD,        MAP_MUL,           MAP_TANH};
    MapKind kind = kinds[pick(script, COUNT_OF(kinds))];
    DType real = script->variable[0]->dtype;
    Form form = array_form(script->variable[0]);
    if (real == F32 && pick(script, 3) == 0)
        form.dtype = BF16;
    Array *y = map_arrays(kind, real, (Array *[]){a, b, c}, (size_t)map_arity(kind), form);
    return pick(script, 6) ? y
                           : tensor_cast(y, (DType[]){BOOL, BF16, F16, F32, F64}[pick(script, 5)]);
}

static Array *any_term(Script *script, Array *const *term, size_t count) {
    const Dim *dim = script->variable[0]->shape.dim;
    DType real = script->variable[0]->dtype;
    if (pick(script, 5))
        return term[pick(script, count)];
    if (pick(script, 4) == 0)
        return unaligned(script, real, SCALAR_SHAPE);
    size_t kept = 1 + pick(script, 6);
    return unaligned(script, real,
                     SHAPE(kept & 4 ? dim[0] : 1, kept & 2 ? dim[1] : 1, kept & 1 ? dim[2] : 1));
}

/* Adding the terms up at the end keeps many alive at once. A NaN in one does not hide the rest. */
static Array *cheap_expression(Script *script) {
    Mark mark = temporaries_mark();
    Array *term[TERMS], *zero = array_number(0), *model = script->variable[0];
    size_t count = 3 + pick(script, pick(script, 2) ? TERMS - 3 : 4);
    term[0] = model;
    term[1] = unaligned(script, (DType[]){BOOL, BF16, F16, F32, model->dtype}[pick(script, 5)],
                        model->shape);
    for (size_t i = 2; i < count; i++) {
        Array *a = any_term(script, term, i), *b = any_term(script, term, i);
        term[i] = cheap_step(script, a, b, any_term(script, term, i));
    }
    Array *total = term[count - 1];
    for (size_t i = pick(script, 2) ? count - 1 : 0; i-- > 0;)
        total = tensor_add(tensor_binary(MAP_GATE, term[i], term[i]),
                           tensor_where(tensor_unary(MAP_ISNAN, total), zero, total));
    return temporaries_keep(mark, total);
}

static Array *finite_part(Array *x) {
    Array *is_small = tensor_binary(MAP_LESS, tensor_unary(MAP_ABS, x), array_number(100));
    return tensor_where(is_small, x, array_number(0.1));
}

static uint64_t run_cheap_steps(uint64_t seed, Dim rows, Dim columns) {
    Script script = {.state = seed};
    Mark mark = temporaries_mark();
    script.variable[0] = unaligned(&script, pick(&script, 2) ? F32 : F64, SHAPE(2, rows, columns));
    observe(&script, cheap_expression(&script));
    for (int i = 0; i < 2; i++) {
        Array *x = finite_part(cheap_expression(&script));
        observe(&script, tensor_sum(x, (Reduction){.axes = 1 + pick(&script, 7)}));
    }
    Array *x = script.variable[0],
          *operands[] = {any_term(&script, &x, 1),
                         unaligned(&script, x->dtype, SHAPE(pick(&script, 2) ? rows : 1, 1))};
    for (size_t i = 0; i < COUNT_OF(operands); i++)
        observe(&script, tensor_sum(finite_part(tensor_mul(x, operands[i])),
                                    (Reduction){.axes = 1 + pick(&script, 3)}));
    temporaries_cut(mark);
    return script.digest;
}

/* The last instruction set is the best, and so is left in use. */
static void check_script(uint64_t (*run)(uint64_t, Dim, Dim), Dim rows, Dim columns) {
    static const size_t thread_counts[] = {1, 2, 7};
    uint64_t seed = random_bits();
    runtime()->compiling.mode = COMPILE_NEVER;
    fusion_set_threshold(SIZE_MAX);
    pool_set_threads(1);
    uint64_t expected = run(seed, rows, columns);

    fusion_set_threshold(MIN_LAZY);
    for (size_t i = 0; kernel_isa_available(i); i++) {
        kernel_pick_isa(kernel_isa_available(i));
        for (int compiles = 0; compiles < (i ? 2 : 1); compiles++) {
            runtime()->compiling.mode = compiles ? COMPILE_ALWAYS : COMPILE_NEVER;
            pool_set_threads(thread_counts[random_below(COUNT_OF(thread_counts))]);
            CHECK(run(seed, rows, columns) == expected, "%d by %d on %zu threads of %s, %s",
                  (int)rows, (int)columns, pool_threads(), kernel_isa(),
                  compiles ? "compiled" : "executed");
        }
    }
    runtime()->compiling.mode = COMPILE_WHEN_HOT;
}

static void small_programs_keep_their_bits(void) {
    for (int i = 0; i < 60; i++)
        check_script(run_script, 4 + (Dim)random_below(20), 33 + (Dim)random_below(40));
}

/* These cross the edges of tiles, strips and blocks along each axis. */
static void large_programs_keep_their_bits(void) {
    static const Dim shapes[][2] = {{4200, 3}, {2, 8300}, {37, 300}, {9, 2100},
                                    {9000, 1}, {70, 128}, {128, 96}, {3, 384}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        check_script(run_script, shapes[i][0], shapes[i][1]);
}

static void cheap_steps_keep_their_bits(void) {
    static const Dim shapes[][2] = {{3, 4200}, {70, 64}, {40, 100}, {1500, 3}, {5, 1101}, {9, 528}};
    for (int i = 0; i < 300; i++)
        check_script(run_cheap_steps, 1 + (Dim)random_below(4), 65 + (Dim)random_below(40));
    for (int i = 0; i < 60; i++)
        check_script(run_cheap_steps, 65 + (Dim)random_below(20), 1 + (Dim)random_below(20));
    for (size_t i = 0; i < 5 * COUNT_OF(shapes); i++)
        check_script(run_cheap_steps, shapes[i / 5][0], shapes[i / 5][1]);
}

static void every_narrow_cube_keeps_its_bits(void) {
    for (int is_f16 = 0; is_f16 < 2; is_f16++) {
        Array *x = array_new(is_f16 ? F16 : BF16, SHAPE(UINT16_MAX + 1));
        for (size_t i = 0; i < x->count; i++)
            ((uint16_t *)array_write(x))[i] = (uint16_t)i;
        fusion_set_threshold(SIZE_MAX);
        Array *power = tensor_binary(MAP_POW, x, array_number(3));
        fusion_set_threshold(MIN_LAZY);
        Array *product = tensor_binary(MAP_POW, x, array_number(3));
        for (size_t i = 0; i < x->count; i++)
            CHECK(same_bits(array_get(product, i), array_get(power, i)), "%a", array_get(x, i));
    }
}

/* How many loops are compiled for that many sums of so many elements. */
static size_t loops_compiled(MapKind kind, Dim elements, int sums) {
    char *text = NULL;
    size_t length = 0, loops = 0;
    runtime()->compiling.dump = open_memstream(&text, &length);
    for (int i = 0; i < sums; i++) {
        Mark mark = temporaries_mark();
        Array *x = tensor_unary(MAP_CEIL, array_filled(F64, SHAPE(elements + i), i));
        tensor_sum(tensor_binary(kind, x, array_number(i + 0.1)), (Reduction){.axes = 1});
        temporaries_cut(mark);
    }
    fclose(runtime()->compiling.dump);
    runtime()->compiling.dump = NULL;
    for (const char *at = text; (at = strstr(at, "kernel in f64")); at++)
        loops++;
    free(text);
    return loops;
}

static void only_large_or_repeated_work_is_compiled_and_only_once(void) {
    size_t once = kernel_isa_available(1) ? 1 : 0;
    CompileMode mode = compile_mode();
    runtime()->compiling.mode = COMPILE_WHEN_HOT;
    fusion_set_threshold(MIN_LAZY);
    CHECK(loops_compiled(MAP_SUB, 20000, 3) == 0, "a little work was compiled");
    CHECK(loops_compiled(MAP_SUB, 20000, 50) == once, "repeated work");
    CHECK(loops_compiled(MAP_SUB, 1 << 20, 1) == 0, "a new size was compiled anew");
    CHECK(loops_compiled(MAP_ADD, 1 << 20, 1) == once, "large work");
    runtime()->compiling.mode = COMPILE_NEVER;
    CHECK(loops_compiled(MAP_MUL, 1 << 20, 1) == 0, "compiling was not off");
    runtime()->compiling.mode = mode;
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
    RUN(only_large_or_repeated_work_is_compiled_and_only_once);
    RUN(cheap_steps_keep_their_bits);
    RUN(every_narrow_cube_keeps_its_bits);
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

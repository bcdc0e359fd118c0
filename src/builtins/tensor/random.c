/* random.c: the builtins that draw random numbers, and that make, copy and restore generators. */
#include "random/random.h"

#include <inttypes.h>

#include "base/frozen.h"
#include "base/runtime.h"
#include "base/text/number_text.h"
#include "builtins/tensor/args.h"
#include "transforms/record.h"
#include "value/generator.h"
#include "vm/machine.h"
#include "vm/operator.h"
#include "vm/signature.h"

/* Finding the generator */

/* The place of a stream of rng_open, or NULL if it is not open. A closed one is unit. */
ALWAYS_INLINE Value *find_stream(const Machine *machine, Value handle) {
    const List *streams = machine->streams;
    uint64_t place = machine_handle_number(machine, handle) - 1;
    bool is_open =
        streams && place < streams->count && streams->items[place].kind == KIND_GENERATOR;
    return is_open ? &streams->items[place] : NULL;
}

/* The argument is a generator, a handle, or an Rng of std/random, which has one of those as h. */
ALWAYS_INLINE Generator *generator_argument(const Args *args, size_t index) {
    Value value = args->values[index];
    if (value.kind == KIND_RECORD)
        value = table_get_c(value.table, "h");
    if (value.kind == KIND_GENERATOR)
        return value.generator;
    if (!value_is_single(value))
        fail_argument(args, index, "a generator from rng(seed), or an Rng of std/random");
    const Value *stream = find_stream(args->machine, value);
    if (!stream)
        fail("no stream is open under the handle %s", number_string(value_element(value)));
    return stream->generator;
}

ALWAYS_INLINE Random *generator_to_advance(const Args *args, size_t index) {
    Generator *generator = generator_argument(args, index);
    refuse_frozen(generator, "draw from a generator");
    return &generator->random;
}

/* The generator that is given as `rng`, the first parameter that is only named, or else the
 * program's. */
ALWAYS_INLINE Random *chosen_generator(const Args *args) {
    size_t index = args->signature->positional;
    if (is_absent(args->values[index]))
        return &runtime()->random;
    return generator_to_advance(args, index);
}

/* Truncating would give the seeds 0.1 and 0.2 the same draws. */
static int64_t whole_argument(const Args *args, size_t index) {
    int64_t whole = arg_count(args, index);
    if ((double)whole != arg_number(args, index))
        fail_argument(args, index, "a whole number");
    return whole;
}

static RandomState seeded_state(const Args *args) {
    return (RandomState){.seed = (uint64_t)whole_argument(args, 0),
                         .stream = arg_given(args, 1) ? (uint64_t)whole_argument(args, 1) : 0};
}

/* Generators */

static Value seed_body(const Args *args) {
    random_set_state(&runtime()->random, seeded_state(args));
    return UNIT;
}

static Value rng_body(const Args *args) {
    if (value_is_single(args->values[0]))
        return generator_value(seeded_state(args));
    if (arg_number(args, 1) != 0)
        fail("a stream goes with a seed, and not with a generator");
    return object_value(KIND_GENERATOR, generator_argument(args, 0));
}

static Value rng_state_body(const Args *args) {
    const Random *random =
        arg_given(args, 0) ? &generator_argument(args, 0)->random : &runtime()->random;
    if (level_that_splits(random))
        fail("under vmap each member has a stream of its own, so there is no one state");
    return generator_value(random->state);
}

static Value set_rng_state_body(const Args *args) {
    random_set_state(chosen_generator(args), args->values[0].generator->random.state);
    return UNIT;
}

/* Draws. Where a body serves two distributions, the variant is the DrawKind. */

ALWAYS_INLINE Value draw_number(Random *random, DrawKind kind) {
    if (level_that_splits(random) || recorder())
        return array_value(random_array(random, kind, F64, SCALAR_SHAPE));
    return number_value(random_number(random, kind));
}

static Value number_body(const Args *args) {
    return draw_number(chosen_generator(args), args->builtin->variant);
}

static NO_INLINE Value draw_tensor(const Args *args) {
    DrawKind kind = args->builtin->variant;
    if (args->dtype == BOOL || (kind == DRAW_UNIFORM && dtype_class(args->dtype) != CLASS_FLOAT))
        fail("every draw would be the same as %s; use randint, or compare draws with a number",
             dtype_name(args->dtype));
    Shape shape = shape_argument(args, 0);
    if (args->shapes_only)
        return array_value(array_hollow(args->dtype, shape));
    return array_value(random_array(chosen_generator(args), kind, args->dtype, shape));
}

static Value tensor_body(const Args *args) {
    bool is_number = is_absent(args->values[0]) && args->dtype == F64 && !args->shapes_only;
    return is_number ? number_body(args) : draw_tensor(args);
}

static IntegerRange range_argument(const Args *args) {
    IntegerRange range = {.high = whole_argument(args, 0)};
    if (arg_given(args, 1))
        range = (IntegerRange){.low = range.high, .high = whole_argument(args, 1)};
    if (range.low >= range.high)
        fail("no whole number lies in [%" PRId64 ", %" PRId64 ")", range.low, range.high);
    if (!dtype_holds_range(args->dtype, range))
        fail("%s cannot hold every whole number in [%" PRId64 ", %" PRId64 "), as i64 can",
             dtype_name(args->dtype), range.low, range.high);
    return range;
}

static Value randint_body(const Args *args) {
    IntegerRange range = range_argument(args);
    Shape shape = shape_argument(args, 2);
    if (args->shapes_only)
        return array_value(array_hollow(args->dtype, shape));
    return array_value(random_integers(chosen_generator(args), range, args->dtype, shape));
}

static Value permutation_body(const Args *args) {
    size_t count = arg_size(args, 0);
    if (count > INT32_MAX)
        fail_argument(args, 0, "below 2^31");
    Array *order = random_permutation(chosen_generator(args), (Dim)count);
    return list_value(sequence_list(array_value(order)));
}

/* Streams. The one with the handle h is item h - 1 of the machine's list. */

static Value rng_open_body(const Args *args) {
    Machine *machine = args->machine;
    if (!machine->streams)
        machine->streams = retain(list_new(0));
    list_push(machine->streams, generator_value(seeded_state(args)));
    return machine_handle(machine, machine->streams->count);
}

static Value rng_close_body(const Args *args) {
    Value handle = args->values[0];
    Value *stream = value_is_single(handle) ? find_stream(args->machine, handle) : NULL;
    if (stream) {
        refuse_frozen(stream->generator, "close a stream");
        value_replace(stream, UNIT);
    }
    return UNIT;
}

static Value stream_number_body(const Args *args) {
    return draw_number(generator_to_advance(args, 0), args->builtin->variant);
}

static Value rng_u53_body(const Args *args) {
    Value uniform = draw_number(generator_to_advance(args, 0), DRAW_UNIFORM);
    return operate((OperatorUse){.op = OPERATOR_MULTIPLY}, uniform, number_value(0x1p53));
}

#define BY_NAME_RNG "; [rng: Generator|Record]"
#define ANY_GENERATOR "h: Generator|Number|Record"

enum { DRAWS_TENSOR = SHAPED | RULED_FIRST | DROPS_UNITS | MAKES_TENSOR | NEVER_BARE };

const Builtin random_builtins[] = {
    {.name = "seed",
     .params = "s: Count",
     .result = "Unit",
     .doc = "Restarts the program's generator, which begins as if by seed(1).",
     .body = seed_body,
     .derivative = NO_DERIVATIVE},
    {.name = "rng_seed",
     .params = "s: Count",
     .result = "Unit",
     .doc = "Another name for seed.",
     .body = seed_body,
     .derivative = NO_DERIVATIVE},
    {.name = "rng",
     .params = "seed: Count|Generator|Record, stream: Count = 0",
     .result = "Generator",
     .doc = "A new generator, for a draw to take as `rng`. Given a generator, gives it back.",
     .body = rng_body,
     .derivative = NO_DERIVATIVE},
    {.name = "rng_state",
     .params = BY_NAME_RNG,
     .result = "Generator",
     .doc = "A copy of the program's generator, or of rng, as it is now.",
     .body = rng_state_body,
     .derivative = NO_DERIVATIVE},
    {.name = "set_rng_state",
     .params = "s: Generator" BY_NAME_RNG,
     .result = "Unit",
     .doc = "Makes the program's generator, or rng, go on from where s is. s does not change.",
     .body = set_rng_state_body,
     .derivative = NO_DERIVATIVE},
    {.name = "rand",
     .params = "[shape], more..." BY_NAME_RNG,
     .result = "Tensor",
     .doc = "A tensor of uniform draws from [0, 1). A float dtype may follow the shape.",
     .body = tensor_body,
     .variant = DRAW_UNIFORM,
     .traits = DRAWS_TENSOR,
     .rule = RULE_DRAW,
     .takes_dtype = true,
     .derivative = NO_DERIVATIVE},
    {.name = "randn",
     .params = "[shape], more..." BY_NAME_RNG,
     .result = "Tensor",
     .doc = "A tensor of standard normal draws. A dtype may follow the shape.",
     .body = tensor_body,
     .variant = DRAW_NORMAL,
     .traits = DRAWS_TENSOR,
     .rule = RULE_DRAW,
     .takes_dtype = true,
     .derivative = NO_DERIVATIVE},
    {.name = "randint",
     .params = "low: Count, [high: Count], [shape], more..." BY_NAME_RNG,
     .result = "Tensor",
     .doc = "Whole numbers from [low, high), or from [0, low). A dtype may follow the shape.",
     .body = randint_body,
     .traits = DRAWS_TENSOR,
     .rule = RULE_DRAW,
     .takes_dtype = true,
     .derivative = NO_DERIVATIVE},
    {.name = "rng_uniform",
     .params = BY_NAME_RNG,
     .result = "Number",
     .doc = "One uniform draw from [0, 1), as rand() gives.",
     .body = number_body,
     .variant = DRAW_UNIFORM,
     .derivative = NO_DERIVATIVE},
    {.name = "rng_normal",
     .params = BY_NAME_RNG,
     .result = "Number",
     .doc = "One standard normal draw, as randn() gives.",
     .body = number_body,
     .variant = DRAW_NORMAL,
     .derivative = NO_DERIVATIVE},
    {.name = "permutation",
     .params = "n: Count" BY_NAME_RNG,
     .result = "List[Number]",
     .doc = "The numbers from 0 to n - 1 in a random order, as a list.",
     .body = permutation_body,
     .rule = RULE_PERMUTATION,
     .derivative = NO_DERIVATIVE},
    {.name = "rng_perm",
     .params = "n: Count" BY_NAME_RNG,
     .result = "List[Number]",
     .doc = "Another name for permutation.",
     .body = permutation_body,
     .rule = RULE_PERMUTATION,
     .derivative = NO_DERIVATIVE},
    {.name = "rng_open",
     .params = "s: Count",
     .result = "Number",
     .doc = "Opens a stream, which draws as rng(s) does, and gives its handle.",
     .body = rng_open_body,
     .derivative = NO_DERIVATIVE},
    {.name = "rng_close",
     .params = "h: Generator|Number",
     .result = "Unit",
     .doc = "Closes a stream, if it is open. A generator needs no closing, and is left alone.",
     .body = rng_close_body,
     .derivative = NO_DERIVATIVE},
    {.name = "rng_u53",
     .params = ANY_GENERATOR,
     .result = "Number",
     .doc = "A whole number in [0, 2^53) from a generator or a stream.",
     .body = rng_u53_body,
     .derivative = NO_DERIVATIVE},
    {.name = "rng_f64",
     .params = ANY_GENERATOR,
     .result = "Number",
     .doc = "A uniform draw from [0, 1) from a generator or a stream.",
     .body = stream_number_body,
     .variant = DRAW_UNIFORM,
     .derivative = NO_DERIVATIVE},
    {.name = "rng_norm",
     .params = ANY_GENERATOR,
     .result = "Number",
     .doc = "A standard normal draw from a generator or a stream.",
     .body = stream_number_body,
     .variant = DRAW_NORMAL,
     .derivative = NO_DERIVATIVE},
    {0},
};

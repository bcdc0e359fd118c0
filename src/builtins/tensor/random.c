/* Random numbers, from the program's one generator or from a stream opened for the purpose. */
#include "random/random.h"

#include "base/memory.h"
#include "base/text/number_text.h"
#include "builtins/tensor/args.h"
#include "vm/machine.h"

typedef struct {
    Object object;
    Random global;
    Random **streams; /* the one with handle h is at h - 1, and NULL once closed */
    size_t stream_count, stream_capacity;
} Generators;

static void destroy_generators(Object *object) {
    Generators *all = (Generators *)object;
    for (size_t i = 0; i < all->stream_count; i++)
        memory_free(all->streams[i], sizeof(Random));
    memory_free(all->streams, all->stream_capacity * sizeof(Random *));
    memory_free(all, sizeof *all);
}

static const Class generators_class = {.destroy = destroy_generators};

static Generators *generators(const Args *args) {
    if (!args->machine->random) {
        Generators *all = object_new(&generators_class, sizeof *all);
        *all = (Generators){.object = all->object};
        random_seed(&all->global, 1);
        args->machine->random = &all->object;
    }
    return (Generators *)args->machine->random;
}

/* Even an I64 is read as a float first. */
static int64_t seed_argument(const Args *args) {
    return value_bits(number_value(arg_number(args, 0)));
}

static Value seed_body(const Args *args) {
    random_seed(&generators(args)->global, seed_argument(args));
    return UNIT;
}

/* In each body that draws, the variant is the Distribution. */
static Value draw_body(const Args *args) {
    return number_value(random_draw(&generators(args)->global, args->builtin->variant));
}

static Value draw_tensor_body(const Args *args) {
    if (args->shapes_only)
        return array_value(array_hollow(args->dtype, shape_argument(args, 0)));
    if (args->count == 0 && args->dtype == F64)
        return draw_body(args);
    Random *random = &generators(args)->global;
    Shape shape = shape_argument(args, 0);
    return array_value(random_array(random, args->builtin->variant, args->dtype, shape));
}

static Value permutation_body(const Args *args) {
    size_t count = arg_size(args, 0);
    if (count > INT32_MAX)
        fail_argument(args, 0, "below 2^31");
    List *list = list_new(count);
    uint32_t *order = scratch(count, sizeof *order);
    random_permutation(&generators(args)->global, order, count);
    for (size_t i = 0; i < count; i++)
        list_push(list, number_value(order[i]));
    return list_value(list);
}

static Value rng_open_body(const Args *args) {
    Generators *all = generators(args);
    all->streams = memory_reserve(all->streams, &all->stream_capacity, all->stream_count + 1,
                                  sizeof(Random *));
    Random *stream = memory_alloc(sizeof *stream);
    all->streams[all->stream_count++] = stream;
    random_seed(stream, seed_argument(args));
    return number_value((double)all->stream_count);
}

/* NULL if the handle is not open. */
static Random **find_stream(const Args *args) {
    Generators *all = generators(args);
    int64_t handle = value_bits(args->values[0]);
    if (handle < 1 || (size_t)handle > all->stream_count || !all->streams[handle - 1])
        return NULL;
    return &all->streams[handle - 1];
}

static Random *open_stream(const Args *args) {
    Random **stream = find_stream(args);
    if (!stream)
        fail("no stream is open under the handle %s", number_string(arg_number(args, 0)));
    return *stream;
}

static Value rng_close_body(const Args *args) {
    Random **stream = find_stream(args);
    if (stream) {
        memory_free(*stream, sizeof(Random));
        *stream = NULL;
    }
    return UNIT;
}

static Value rng_u53_body(const Args *args) {
    return number_value((double)(random_word(open_stream(args)) >> 10));
}

static Value stream_draw_body(const Args *args) {
    return number_value(random_draw(open_stream(args), args->builtin->variant));
}

const Builtin random_builtins[] = {
    {.name = "seed",
     .params = "s: Number",
     .result = "Unit",
     .doc = "Restarts the program's generator, which begins as if by seed(1).",
     .body = seed_body,
     .derivative = NO_DERIVATIVE},
    {.name = "rng_seed",
     .params = "s: Number",
     .result = "Unit",
     .doc = "Another name for seed.",
     .body = seed_body,
     .derivative = NO_DERIVATIVE},
    {.name = "rand",
     .params = "shape...",
     .result = "Tensor",
     .doc = "A tensor of uniform draws from [0, 1). A dtype may follow the shape.",
     .body = draw_tensor_body,
     .variant = UNIFORM,
     .traits = SHAPED | DROPS_UNITS | MAKES_TENSOR | NEVER_BARE,
     .rule = RULE_SIZED,
     .takes_dtype = true,
     .derivative = NO_DERIVATIVE},
    {.name = "randn",
     .params = "shape...",
     .result = "Tensor",
     .doc = "A tensor of standard normal draws. A dtype may follow the shape.",
     .body = draw_tensor_body,
     .variant = NORMAL,
     .traits = SHAPED | DROPS_UNITS | MAKES_TENSOR | NEVER_BARE,
     .rule = RULE_SIZED,
     .takes_dtype = true,
     .derivative = NO_DERIVATIVE},
    {.name = "rng_uniform",
     .params = "",
     .result = "Number",
     .doc = "One uniform draw from [0, 1), as rand() gives.",
     .body = draw_body,
     .variant = UNIFORM,
     .derivative = NO_DERIVATIVE},
    {.name = "rng_normal",
     .params = "",
     .result = "Number",
     .doc = "One standard normal draw, as randn() gives.",
     .body = draw_body,
     .variant = NORMAL,
     .derivative = NO_DERIVATIVE},
    {.name = "permutation",
     .params = "n: Count",
     .result = "List[Number]",
     .doc = "The numbers from 0 to n - 1 in a random order, as a list.",
     .body = permutation_body,
     .rule = RULE_PERMUTATION,
     .derivative = NO_DERIVATIVE},
    {.name = "rng_perm",
     .params = "n: Count",
     .result = "List[Number]",
     .doc = "Another name for permutation.",
     .body = permutation_body,
     .rule = RULE_PERMUTATION,
     .derivative = NO_DERIVATIVE},
    {.name = "rng_open",
     .params = "s: Number",
     .result = "Number",
     .doc = "Opens a stream, a separate generator with the seed s, and gives its handle.",
     .body = rng_open_body,
     .derivative = NO_DERIVATIVE},
    {.name = "rng_close",
     .params = "h: Number",
     .result = "Unit",
     .doc = "Closes a stream, if it is open.",
     .body = rng_close_body,
     .derivative = NO_DERIVATIVE},
    {.name = "rng_u53",
     .params = "h: Number",
     .result = "Number",
     .doc = "A whole number in [0, 2^53) from a stream.",
     .body = rng_u53_body,
     .derivative = NO_DERIVATIVE},
    {.name = "rng_f64",
     .params = "h: Number",
     .result = "Number",
     .doc = "A uniform draw from [0, 1) from a stream.",
     .body = stream_draw_body,
     .variant = UNIFORM,
     .derivative = NO_DERIVATIVE},
    {.name = "rng_norm",
     .params = "h: Number",
     .result = "Number",
     .doc = "A standard normal draw from a stream.",
     .body = stream_draw_body,
     .variant = NORMAL,
     .derivative = NO_DERIVATIVE},
    {0},
};

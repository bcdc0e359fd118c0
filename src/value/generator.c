#include "value/generator.h"

#include <inttypes.h>

#include "base/memory.h"
#include "random/random.h"

static void destroy_generator(Object *object) {
    memory_free(object, sizeof(Generator));
}

Value generator_value(RandomState state) {
    static const Class generator_class = {.destroy = destroy_generator};
    Generator *generator = object_new(&generator_class, sizeof *generator);
    random_set_state(&generator->random, state);
    return object_value(KIND_GENERATOR, temporary(generator));
}

bool generators_equal(const Generator *a, const Generator *b) {
    RandomState x = a->random.state, y = b->random.state;
    return x.seed == y.seed && x.stream == y.stream && x.position == y.position;
}

void generator_describe(Text *text, const Generator *generator) {
    RandomState state = generator->random.state;
    text_printf(text, "seed=%" PRId64 " stream=%" PRId64 " position=%" PRIu64, (int64_t)state.seed,
                (int64_t)state.stream, state.position);
}

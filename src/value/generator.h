/* generator.h: a generator of random numbers as a value, which rng(seed) gives.
 *
 * It is mutable and opaque: a draw advances it for every holder, and a walk over a tree hands it on
 * as it is. */
#ifndef TWILL_VALUE_GENERATOR_H
#define TWILL_VALUE_GENERATOR_H

#include "base/random_state.h"
#include "value/table.h"

struct Generator {
    Object object;
    Random random;
};

/* A new generator, as a temporary. */
Value generator_value(RandomState state);

/* Whether the two will give the same draws. */
bool generators_equal(const Generator *a, const Generator *b);

/* Appends "seed=7 stream=0 position=12". */
void generator_describe(Text *text, const Generator *generator);

/* Whether the value is an Rng of std/random: { h, spare, has_spare }, with a generator as h. The
 * spare normal value is part of that generator's state, so the record is as opaque as h is. */
static inline bool is_generator_record(Value value) {
    return value.kind == KIND_RECORD && value.table->count == 3 &&
           value.table->entries[0].value.kind == KIND_GENERATOR &&
           !is_absent(table_get_c(value.table, "has_spare"));
}

#endif

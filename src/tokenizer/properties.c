#include "tokenizer/properties.h"

/* A packed value has the number of the category in its low bits, and the flags above them. */
enum { CATEGORY_BITS = 5 };

#include "tokenizer/properties.inc"

#define AS_NAME(name) #name,
static const char *const names[] = {CATEGORIES(AS_NAME) FLAGS(AS_NAME)};

const CodeRun *code_run(const CodeRun *table, size_t count, uint32_t code) {
    while (count > 1) {
        size_t half = count / 2;
        table += table[half].first <= code ? half : 0;
        count -= half;
    }
    return table;
}

Properties properties_of(uint32_t code) {
    Properties packed = code < COUNT_OF(ascii_properties)
                            ? ascii_properties[code]
                            : code_run(property_runs, COUNT_OF(property_runs), code)->value;
    Properties category = (Properties)1 << packed % (1 << CATEGORY_BITS);
    return category | packed >> CATEGORY_BITS << CATEGORY_COUNT;
}

Properties properties_named(Chars name) {
    Properties found = 0;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (name.length == 0 || name.bytes[0] != names[i][0])
            continue;
        if (name.length == 1 ? i < CATEGORY_COUNT : chars_are(name, names[i]))
            found |= (Properties)1 << i;
    }
    return found;
}

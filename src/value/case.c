#include "value/case.h"

#include "base/memory.h"

static void destroy_case(Object *object) {
    Case *variant = (Case *)object;
    release(variant->name);
    value_release(variant->payload);
    memory_free(variant, sizeof *variant);
}

static void traverse_case(Container *container, Visitor *visitor) {
    visit_values(visitor, &((Case *)container)->payload, 1);
}

static const ContainerClass case_class = {{destroy_case}, traverse_case, NULL};

Value case_value(Str *name, Value payload) {
    Case *variant = container_new(&case_class, sizeof *variant);
    variant->name = retain(name);
    variant->payload = value_retain(payload);
    return object_value(KIND_CASE, temporary(variant));
}

#define LASTING_STR(text)                                                                          \
    { .object.references = 1, .bytes = (text), .length = sizeof(text) - 1 }

Str *standard_case_name(StandardCase which) {
    /* Constants but for their counts, which never reach zero. */
    static Str names[STANDARD_CASES] = {
        [CASE_NONE] = LASTING_STR("None"),
        [CASE_SOME] = LASTING_STR("Some"),
        [CASE_OK] = LASTING_STR("Ok"),
        [CASE_ERR] = LASTING_STR("Err"),
    };
    return &names[which];
}

Value err_value(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Text *message = text_new();
    text_vprintf(message, format, arguments);
    va_end(arguments);
    return case_value(standard_case_name(CASE_ERR), str_value(str_new(text_chars(message))));
}

#include "value/case.h"

#include "base/runtime.h"

static void destroy_case(Object *object) {
    Case *variant = (Case *)object;
    release(variant->name);
    value_release(variant->payload);
    memory_free(variant, sizeof *variant);
}

static void traverse_case(Container *container, Visitor *visitor) {
    visit_values(visitor, &((Case *)container)->payload, 1);
}

static const ContainerClass case_class = {.class.destroy = destroy_case, .traverse = traverse_case};

Value case_value(Str *name, Value payload) {
    Case *variant = container_new(&case_class, sizeof *variant);
    variant->name = retain(name);
    variant->payload = value_retain(payload);
    return object_value(KIND_CASE, temporary(variant));
}

/* The runtime's own reference to each is never released. */
static Str *make_case_names(void) {
    static const char *const texts[STANDARD_CASES] = {
        [CASE_NONE] = "None", [CASE_SOME] = "Some", [CASE_OK] = "Ok", [CASE_ERR] = "Err"};
    Str *names = memory_alloc_lasting(STANDARD_CASES * sizeof(Str));
    for (size_t i = 0; i < STANDARD_CASES; i++)
        names[i] = (Str){.object.references = 1, .bytes = texts[i], .length = strlen(texts[i])};
    return names;
}

Str *standard_case_name(StandardCase which) {
    if (UNLIKELY(!runtime()->case_names))
        runtime()->case_names = make_case_names();
    return &runtime()->case_names[which];
}

Value err_value(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Text *message = text_new();
    text_vprintf(message, format, arguments);
    va_end(arguments);
    return case_value(standard_case_name(CASE_ERR), str_value(str_new(text_chars(message))));
}

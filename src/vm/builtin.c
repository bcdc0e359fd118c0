#include "vm/builtin.h"

#include "base/memory.h"
#include "ops/elementwise.h"
#include "ops/layout.h"
#include "vm/signature.h"

static void destroy_native(Object *object) {
    value_release(((Native *)object)->captured);
    memory_free(object, sizeof(Native));
}

static void traverse_native(Container *container, Visitor *visitor) {
    visit_values(visitor, &((Native *)container)->captured, 1);
}

static const ContainerClass native_class = {.class = {.destroy = destroy_native},
                                            .traverse = traverse_native};

Value builtin_closure(const Builtin *builtin, Value captured) {
    Native *native = container_new(&native_class, sizeof *native);
    native->builtin = builtin;
    native->signature = NULL;
    native->captured = value_retain(captured);
    return object_value(KIND_BUILTIN, temporary(native));
}

const char *native_name(const Native *native) {
    return native->builtin->name ? native->builtin->name : str_c(native->captured.str);
}

const char *arg_name(const Args *args, size_t index) {
    return name_of_slot(args->signature, index);
}

void fail_argument(const Args *args, size_t index, const char *expected) {
    fail_expected(arg_name(args, index), expected, args->values[index]);
}

Array *arg_scalar(const Args *args, size_t index) {
    if (!value_is_single(args->values[index]))
        fail_argument(args, index, "a number");
    return tensor_cast(tensor_reshape(value_array(args->values[index]), SCALAR_SHAPE), F64);
}

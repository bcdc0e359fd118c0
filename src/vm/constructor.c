#include "vm/constructor.h"

static Value construct_case(const Args *args) {
    Value payload = value_retain(args->values[0]);
    payload = convert((Conversion)args->builtin->variant, payload, context.at);
    return case_value(args->captured.str, value_temporary(payload));
}

Value case_constructor(Str *name, Conversion conversion) {
    static const Builtin constructors[] = {
        [CONVERT_NOTHING] = {.params = "v",
                             .body = construct_case,
                             .traits = RECORDABLE,
                             .variant = CONVERT_NOTHING},
        [CONVERT_TO_I64] = {.params = "v",
                            .body = construct_case,
                            .traits = RECORDABLE,
                            .variant = CONVERT_TO_I64},
        [CONVERT_TO_F64] = {.params = "v",
                            .body = construct_case,
                            .traits = RECORDABLE,
                            .variant = CONVERT_TO_F64},
    };
    return builtin_closure(&constructors[conversion], str_value(name));
}

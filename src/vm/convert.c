#include "vm/convert.h"

#include "base/error.h"
#include "ops/elementwise.h"
#include "ops/integer.h"
#include "value/list.h"
#include "value/table.h"

Conversion conversion_for(const Node *annotation, AnnotationSite site) {
    if (!annotation || annotation->kind != NODE_NAMED_TYPE || annotation->type.qualifiers)
        return CONVERT_NOTHING;
    const Name *name = annotation->name;
    bool bare = !annotation->type.arguments;
    bool takes_containers = site == ON_FIELD || (site == ON_LET && !bare);
    if (bare && name_is(name, "I64"))
        return CONVERT_TO_I64;
    if (bare && name_is(name, "F64"))
        return CONVERT_TO_F64;
    if (takes_containers && (name_is(name, "Arr") || name_is(name, "List")))
        return CONVERT_TO_LIST;
    if (takes_containers && name_is(name, "Dict"))
        return CONVERT_TO_DICT;
    if (bare && (site == ON_LET || site == ON_RESULT) && name_is(name, "Tensor"))
        return CONVERT_TO_TENSOR;
    return CONVERT_NOTHING;
}

static Value to_i64(Value scalar) {
    if (value_unboxed(scalar).kind != KIND_I64 && !fits_i64(value_element(scalar)))
        fail("cannot convert %s to an I64", value_description(scalar));
    return i64_value(value_bits(scalar));
}

static Value to_tensor(List *list) {
    for (size_t i = 0; i < list->count; i++) {
        Value item = list->items[i];
        if (!value_is_scalar(item))
            return list_value(list);
        if (item.kind != KIND_NUMBER)
            check_elements_fit(value_array(item), F64);
    }
    return array_value(list_vector(list));
}

static Value converted(Conversion conversion, Value value) {
    switch (conversion) {
    case CONVERT_TO_I64:
        return value.kind != KIND_I64 && value_is_scalar(value) ? to_i64(value) : value;
    case CONVERT_TO_F64:
        return value.kind == KIND_I64 ? number_value((double)value.i64) : value;
    case CONVERT_TO_LIST:
        if (value.kind == KIND_TENSOR && value.tensor->array->shape.rank == 1)
            return list_value(sequence_list(value));
        return value;
    case CONVERT_TO_DICT:
        if (value.kind == KIND_RECORD && value.table->count == 0)
            return dict_value(table_new(0));
        return value;
    case CONVERT_TO_TENSOR:
        return value.kind == KIND_LIST ? to_tensor(value.list) : value;
    default:
        return value;
    }
}

Value convert_slowly(Conversion conversion, Value value, const Span *at) {
    context.at = at;
    Mark mark = temporaries_mark();
    return value_claim(mark, converted(conversion, value_temporary(value)));
}

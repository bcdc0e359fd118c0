/* The annotations that act at run time, as vm/convert.c has them. */
#include "check/domain/diagnostic.h"
#include "check/domain/join.h"
#include "check/domain/number.h"
#include "check/domain/sequence.h"
#include "check/domain/source.h"
#include "check/domain/units.h"
#include "check/walk/abstract_eval.h"
#include "check/walk/contract.h"

static Value run_conversion(const Value *operands, void *conversion) {
    return value_temporary(convert(*(Conversion *)conversion, value_retain(operands[0]), NULL));
}

static const AbstractValue *convert_scalar(Checker *c, const Node *at, Conversion conversion,
                                           const AbstractValue *scalar) {
    bool to_integer = conversion == CONVERT_TO_I64;
    if (scalar->tensor.is_integer == to_integer)
        return scalar;
    const AbstractValue *converted = to_integer ? &ANY_INTEGER : &ANY_NUMBER;
    if (!is_absent(scalar->known)) {
        EvalOutcome outcome = abstract_eval(c, &(AbstractEval){.run = run_conversion,
                                                               .data = &conversion,
                                                               .variant = conversion,
                                                               .operands = &scalar,
                                                               .count = 1});
        if (outcome.failure)
            return runtime_error(c, at, "%s", outcome.failure);
        converted = outcome.result;
    } else if (size_is_whole(c, formula_of(c, scalar))) {
        converted = number_with_formula(c, converted, formula_of(c, scalar));
    }
    converted = with_source(c, converted, scalar->source);
    return in_units(c, converted, scalar->tensor.units);
}

static const AbstractValue *to_tensor(Checker *c, const AbstractValue *list) {
    const Parts *parts = &contents_of(c, list)->parts;
    bool is_sure = parts->items || rank_of(parts->rest) == 0;
    for (Dim i = 0; parts->items && i < parts->length; i++)
        is_sure &= rank_of(parts->items[i]) == 0;
    if (!is_sure) {
        escape(c, list);
        return UNKNOWN;
    }
    AbstractValue *vector = with_dtype(abstract_tensor(c, SHAPE(length_of(c, list))), F64);
    vector->tensor.units = &ANY_UNITS;
    return vector;
}

static const AbstractValue *to_dict(Checker *c, const AbstractValue *record) {
    const Parts *parts = &contents_of(c, record)->parts;
    if (parts->length > 0)
        return record;
    return parts->rest ? join(c, record, UNKNOWN)
                       : container_of(c, abstract_items(c, ABSTRACT_DICT, NULL, 0));
}

const AbstractValue *convert_abstract(Checker *c, const Node *at, Conversion conversion,
                                      const AbstractValue *value) {
    switch (conversion) {
    case CONVERT_TO_I64:
    case CONVERT_TO_F64:
        if (rank_of(value) == 0)
            return convert_scalar(c, at, conversion, value);
        return is_unranked_tensor(value) ? abstract_any(ABSTRACT_TENSOR) : value;
    case CONVERT_TO_LIST:
        if (is_unranked_tensor(value))
            return UNKNOWN;
        return rank_of(value) == 1 ? container_of(c, items_of(c, value)) : value;
    case CONVERT_TO_DICT:
        return value->kind == ABSTRACT_RECORD ? to_dict(c, value) : value;
    case CONVERT_TO_TENSOR:
        return value->kind == ABSTRACT_LIST ? to_tensor(c, value) : value;
    case CONVERT_NOTHING:
        break;
    }
    return value;
}

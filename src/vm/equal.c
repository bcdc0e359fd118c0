/* equal.c: the operator ==, on values of any depth. */
#include "value/case.h"
#include "value/cycle_detector.h"
#include "value/generator.h"
#include "value/list.h"
#include "value/table.h"
#include "vm/operator.h"

static bool equal(Value a, Value b, CycleDetector detector);

static bool lists_equal(const List *a, const List *b, CycleDetector detector) {
    if (a->count != b->count)
        return false;
    for (size_t i = 0; i < a->count; i++)
        if (!equal(a->items[i], b->items[i], detector))
            return false;
    return true;
}

static bool tables_equal(const Table *a, const Table *b, CycleDetector detector) {
    if (a->count != b->count)
        return false;
    for (const Entry *entry = NULL; (entry = table_next(a, entry));)
        if (!equal(entry->value, table_get(b, entry->key), detector))
            return false;
    return true;
}

static bool equal(Value a, Value b, CycleDetector detector) {
    if (value_is_scalar(a) && value_is_scalar(b))
        return operate((OperatorUse){.op = OPERATOR_EQUAL}, a, b).i64;
    if (a.kind != b.kind)
        return false;
    switch (a.kind) {
    case KIND_ABSENT:
    case KIND_UNIT:
        return true;
    case KIND_BOOL:
        return a.i64 == b.i64;
    case KIND_TENSOR:
        return array_equal(a.tensor->array, b.tensor->array);
    case KIND_STR:
        return str_equal(a.str, b.str);
    case KIND_BYTES:
        return chars_equal(value_chars(a), value_chars(b));
    case KIND_GENERATOR:
        return generators_equal(a.generator, b.generator);
    case KIND_LIST:
        return lists_equal(a.list, b.list, cycle_detector_enter(detector, a.list, b.list));
    case KIND_RECORD:
    case KIND_DICT:
        return tables_equal(a.table, b.table, cycle_detector_enter(detector, a.table, b.table));
    case KIND_CASE:
        return str_equal(a.variant->name, b.variant->name) &&
               equal(a.variant->payload, b.variant->payload,
                     cycle_detector_enter(detector, a.variant, b.variant));
    default:
        return a.object == b.object;
    }
}

bool value_equal(Value a, Value b) {
    return equal(a, b, (CycleDetector){0});
}

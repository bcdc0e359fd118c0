/* equal.c: the operator ==, on values of any depth.
 *
 * A value may reach one part by exponentially many paths, so the pairs of parts that took long to
 * find equal are memoised. Being one object proves nothing, since a NaN inside equals nothing. */
#include "transforms/record.h"
#include "value/case.h"
#include "value/complex.h"
#include "value/cycle_detector.h"
#include "value/generator.h"
#include "value/list.h"
#include "value/table.h"
#include "vm/operator.h"

enum { STEPS_WORTH_SAVING = 64 };

typedef struct {
    const Object *first, *second;
} ObjectPair;

/* A hash set with linear probing, in scratch memory. It is at most half full. */
typedef struct {
    ObjectPair *slots;
    size_t count, capacity;
    size_t steps; /* taken so far, counting a memoised pair as one */
} Memo;

/* The slot that holds the pair, or the empty one where it belongs. */
static ObjectPair *slot_for(const Memo *memo, ObjectPair pair) {
    const uint64_t golden = 0x9E3779B97F4A7C15U;
    uint64_t hash = ((uintptr_t)pair.first * golden + (uintptr_t)pair.second) * golden;
    for (size_t probe = hash >> 32;; probe++) {
        ObjectPair *slot = &memo->slots[probe & (memo->capacity - 1)];
        if (!slot->first || (slot->first == pair.first && slot->second == pair.second))
            return slot;
    }
}

static void remember(Memo *memo, ObjectPair pair) {
    if (2 * ++memo->count > memo->capacity) {
        Memo old = *memo;
        memo->capacity = max_size(2 * old.capacity, 16);
        memo->slots = memset(scratch(memo->capacity, sizeof(ObjectPair)), 0,
                             memo->capacity * sizeof(ObjectPair));
        for (size_t i = 0; i < old.capacity; i++)
            if (old.slots[i].first)
                *slot_for(memo, old.slots[i]) = old.slots[i];
    }
    *slot_for(memo, pair) = pair;
}

static bool equal(Value a, Value b, Memo *memo, CycleDetector detector);

static bool lists_equal(const List *a, const List *b, Memo *memo, CycleDetector detector) {
    if (a->count != b->count)
        return false;
    for (size_t i = 0; i < a->count; i++)
        if (!equal(a->items[i], b->items[i], memo, detector))
            return false;
    return true;
}

static bool tables_equal(const Table *a, const Table *b, Memo *memo, CycleDetector detector) {
    if (a->count != b->count)
        return false;
    for (const Entry *entry = NULL; (entry = table_next(a, entry));)
        if (!equal(entry->value, table_get(b, entry->key), memo, detector))
            return false;
    return true;
}

/* For two values of one kind. */
static bool contents_equal(Value a, Value b, Memo *memo, CycleDetector detector) {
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
        record_effect("compares", "generators");
        return generators_equal(a.generator, b.generator);
    case KIND_LIST:
        return lists_equal(a.list, b.list, memo, cycle_detector_enter(detector, a.list, b.list));
    case KIND_RECORD:
    case KIND_DICT:
        return tables_equal(a.table, b.table, memo,
                            cycle_detector_enter(detector, a.table, b.table));
    case KIND_CASE:
        return str_equal(a.variant->name, b.variant->name) &&
               equal(a.variant->payload, b.variant->payload, memo,
                     cycle_detector_enter(detector, a.variant, b.variant));
    default:
        record_effect("compares", "functions or models");
        return a.object == b.object;
    }
}

/* A real tensor has an imaginary part of zeros. */
static bool complex_equal(Value a, Value b) {
    if (!is_complex_or_real(a) || !is_complex_or_real(b))
        return false;
    ComplexParts x = complex_completed(value_parts(a)), y = complex_completed(value_parts(b));
    return array_equal(x.re, y.re) && array_equal(x.im, y.im);
}

/* About how many steps it takes to compare what lies in the value itself. */
static size_t own_size(Value value) {
    if (value.kind == KIND_TENSOR)
        return value.tensor->array->count / 16;
    return value_is_text(value) ? value_chars(value).length / 128 : 0;
}

static bool equal(Value a, Value b, Memo *memo, CycleDetector detector) {
    memo->steps++;
    if (value_is_scalar(a) && value_is_scalar(b))
        return value_is_true(operate((OperatorUse){.op = OPERATOR_EQUAL}, a, b));
    if (a.kind == KIND_COMPLEX || b.kind == KIND_COMPLEX)
        return complex_equal(a, b);
    if (a.kind != b.kind)
        return false;
    ObjectPair pair = {.first = a.object, .second = b.object};
    if (is_object(a) && memo->count > 0 && slot_for(memo, pair)->first)
        return true;
    size_t start = memo->steps;
    if (!contents_equal(a, b, memo, detector))
        return false;
    memo->steps += own_size(a);
    if (memo->steps - start >= STEPS_WORTH_SAVING && detector.depth > 0) {
        remember(memo, pair);
        memo->steps = start;
    }
    return true;
}

bool value_equal(Value a, Value b) {
    Mark mark = temporaries_mark();
    bool are_equal = equal(a, b, &(Memo){0}, (CycleDetector){0});
    temporaries_cut(mark);
    return are_equal;
}

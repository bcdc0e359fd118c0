/* saved_write.c: writes a value depth first in the format of saved.h, and refuses one that holds a
 * cycle. */
#include "base/error.h"
#include "base/os/draft.h"
#include "formats/tensors/elements.h"
#include "formats/tensors/saved.h"
#include "value/case.h"
#include "value/complex.h"
#include "value/cycle_detector.h"
#include "value/generator.h"
#include "value/list.h"
#include "value/table.h"

/* `numbers` has each generator that has been written, under the bytes of its address. */
static void put_value(Draft *out, Value value, Table *numbers, CycleDetector detector);

static void put_count(Draft *out, size_t count) {
    if (count > INT32_MAX)
        fail("a length or dimension of %zu cannot be saved: the limit is %d", count, INT32_MAX);
    draft_write(out, &(int32_t){(int32_t)count}, sizeof(int32_t));
}

static void put_i64(Draft *out, int64_t n) {
    draft_write(out, &n, sizeof n);
}

static void put_f64(Draft *out, double x) {
    write_elements(out, F64, &x, 1);
}

static void put_string(Draft *out, Chars string) {
    put_count(out, string.length);
    draft_write(out, string.bytes, string.length);
}

static void put_tensor(Draft *out, const Array *x) {
    if (x->shape.rank > SAVED_MAX_RANK)
        fail("a tensor of rank %d cannot be saved: the limit is %d", x->shape.rank, SAVED_MAX_RANK);
    int code = dtype_saved_code(x->dtype);
    draft_write_byte(out, code == NO_SAVED_CODE ? TAG_TENSOR : TAG_NARROW);
    if (code != NO_SAVED_CODE)
        draft_write_byte(out, (char)code);
    put_count(out, (size_t)x->shape.rank);
    for (int axis = 0; axis < x->shape.rank; axis++)
        put_count(out, (size_t)x->shape.dim[axis]);
    put_i64(out, (int64_t)x->count);
    write_elements(out, x->dtype, array_read(x), x->count);
}

static void put_quantized(Draft *out, const Quantized *w) {
    draft_write_byte(out, w->is_striped ? TAG_STRIPED : TAG_QUANTIZED);
    draft_write_byte(out, (char)w->bits);
    put_count(out, w->rows);
    put_count(out, w->columns);
    if (w->is_striped) {
        draft_write(out, w->codes, quantized_bytes(w));
        return;
    }
    Mark mark = temporaries_mark();
    const char *bytes = quantized_to_rows(w);
    size_t scales = w->rows * w->row_scales;
    write_elements(out, F64, bytes, scales);
    draft_write(out, bytes + scales * sizeof(double), w->rows * w->row_bytes);
    temporaries_cut(mark);
}

static void put_tree(Draft *out, const GbmNode *nodes, size_t count) {
    put_count(out, count);
    for (size_t member = 0; member < COUNT_OF(saved_node_members); member++) {
        DType dtype = saved_node_members[member].size == sizeof(double) ? F64 : I32;
        for (size_t i = 0; i < count; i++)
            write_elements(out, dtype, (const char *)&nodes[i] + saved_node_members[member].offset,
                           1);
    }
}

static void put_model(Draft *out, const Gbm *model) {
    draft_write_byte(out, model->has_missing_left ? TAG_MODEL_WITH_SIDES : TAG_MODEL);
    put_count(out, 2 * sizeof(double) + (3 + model->tree_count) * sizeof(int32_t) +
                       model->node_count * SAVED_NODE_SIZE);
    put_f64(out, model->base);
    put_f64(out, model->learning_rate);
    put_count(out, model->feature_count);
    put_count(out, model->objective);
    put_count(out, model->tree_count);
    for (size_t tree = 0; tree < model->tree_count; tree++)
        put_tree(out, gbm_tree(model, tree), gbm_tree_size(model, tree));
    for (size_t i = 0; model->has_missing_left && i < model->node_count; i++)
        draft_write_byte(out, (char)model->nodes[i].missing_left);
}

/* A second name for a generator must load as one, or the two would repeat each other's draws. */
static void put_generator(Draft *out, const Generator *generator, Table *numbers) {
    Chars address = {.bytes = (const char *)&generator, .length = sizeof(uintptr_t)};
    const Entry *earlier = table_find_chars(numbers, address);
    draft_write_byte(out, earlier ? TAG_SAME_GENERATOR : TAG_GENERATOR);
    if (earlier) {
        put_count(out, (size_t)earlier->value.i64);
        return;
    }
    table_set(numbers, str_new(address), i64_value(numbers->count));
    draft_write(out, &generator->random.state, sizeof(RandomState));
}

static CycleDetector enter(CycleDetector detector, const void *container) {
    if (detector.depth == SAVED_MAX_DEPTH)
        fail("a value nested more than %d deep cannot be saved", SAVED_MAX_DEPTH);
    return cycle_detector_enter(detector, container, NULL);
}

static void put_list(Draft *out, const List *list, Table *numbers, CycleDetector detector) {
    draft_write_byte(out, TAG_LIST);
    put_count(out, list->count);
    for (size_t i = 0; i < list->count; i++)
        put_value(out, list->items[i], numbers, detector);
}

static void put_table(Draft *out, SavedTag tag, const Table *table, Table *numbers,
                      CycleDetector detector) {
    draft_write_byte(out, (char)tag);
    put_count(out, table->count);
    for (const Entry *entry = NULL; (entry = table_next(table, entry));) {
        put_string(out, str_chars(entry->key));
        put_value(out, entry->value, numbers, detector);
    }
}

static void put_case(Draft *out, const Case *variant, Table *numbers, CycleDetector detector) {
    draft_write_byte(out, TAG_CASE);
    put_string(out, str_chars(variant->name));
    draft_write_byte(out, !is_absent(variant->payload));
    if (!is_absent(variant->payload))
        put_value(out, variant->payload, numbers, detector);
}

static void put_value(Draft *out, Value value, Table *numbers, CycleDetector detector) {
    switch (value.kind) {
    case KIND_UNIT:
        draft_write_byte(out, TAG_UNIT);
        break;
    case KIND_BOOL:
        draft_write_byte(out, TAG_BOOL);
        draft_write_byte(out, (char)value.i64);
        break;
    case KIND_NUMBER:
        put_tensor(out, &(Array){.dtype = F64, .count = 1, .stored = &value.number});
        break;
    case KIND_I64:
        draft_write_byte(out, TAG_I64);
        put_i64(out, value.i64);
        break;
    case KIND_TENSOR:
        put_tensor(out, value.tensor->array);
        break;
    case KIND_STR:
    case KIND_BYTES:
        draft_write_byte(out, value.kind == KIND_STR ? TAG_STR : TAG_BYTES);
        put_string(out, value_chars(value));
        break;
    case KIND_QUANTIZED:
        put_quantized(out, value.quantized);
        break;
    case KIND_MODEL:
        put_model(out, value.model);
        break;
    case KIND_COMPLEX:
        draft_write_byte(out, TAG_COMPLEX);
        put_tensor(out, value_parts(value).re);
        put_tensor(out, value_parts(value).im);
        break;
    case KIND_GENERATOR:
        put_generator(out, value.generator, numbers);
        break;
    case KIND_LIST:
        put_list(out, value.list, numbers, enter(detector, value.list));
        break;
    case KIND_RECORD:
    case KIND_DICT:
        put_table(out, value.kind == KIND_DICT ? TAG_DICT : TAG_RECORD, value.table, numbers,
                  enter(detector, value.table));
        break;
    case KIND_CASE:
        put_case(out, value.variant, numbers, enter(detector, value.variant));
        break;
    default:
        assert(is_function(value));
        fail("the value is or holds a function, which cannot be saved");
    }
}

static bool needs_version_2(Value value, CycleDetector detector) {
    bool needs = false;
    switch (value.kind) {
    case KIND_TENSOR:
        return dtype_saved_code(value.tensor->array->dtype) > LAST_DTYPE_CODE_OF_VERSION_1;
    case KIND_QUANTIZED:
        return value.quantized->is_striped;
    case KIND_LIST:
        detector = enter(detector, value.list);
        for (size_t i = 0; i < value.list->count && !needs; i++)
            needs = needs_version_2(value.list->items[i], detector);
        return needs;
    case KIND_RECORD:
    case KIND_DICT:
        detector = enter(detector, value.table);
        for (const Entry *entry = NULL; !needs && (entry = table_next(value.table, entry));)
            needs = needs_version_2(entry->value, detector);
        return needs;
    case KIND_CASE:
        return needs_version_2(value.variant->payload, enter(detector, value.variant));
    case KIND_MODEL:
        return value.model->has_missing_left;
    default:
        return value.kind == KIND_GENERATOR || value.kind == KIND_COMPLEX;
    }
}

void write_saved(Value value, Chars path) {
    Draft *out = draft_open(path);
    draft_write(out, SAVED_MAGIC, strlen(SAVED_MAGIC));
    draft_write_byte(out, needs_version_2(value, (CycleDetector){0}) ? 2 : 1);
    put_value(out, value, table_new(0), (CycleDetector){0});
    draft_commit(out);
}

/* saved_read.c: a recursive-descent reader of the format of saved.h, with one function for each
 * tag. */
#include "base/error.h"
#include "base/text/unicode.h"
#include "formats/tensors/saved.h"
#include "value/case.h"
#include "value/complex.h"
#include "value/generator.h"
#include "value/list.h"
#include "value/table.h"

/* A container starts with room for at most this many items, and grows as they are read. Otherwise
 * each level of a corrupt nested value could allocate as much as the rest of the file. */
enum { TRUSTED_COUNT = 16 };

/* `generators` lists those that have been read. */
static Value get_value(Input *in, List *generators, size_t depth);

static uint8_t get_byte(Input *in) {
    uint8_t byte;
    input_read(in, &byte, sizeof byte);
    return byte;
}

static int64_t get_i64(Input *in) {
    int64_t n;
    input_read(in, &n, sizeof n);
    return n;
}

static double get_f64(Input *in) {
    double x;
    input_read(in, &x, sizeof x);
    return x;
}

static size_t get_count(Input *in) {
    int32_t count;
    input_read(in, &count, sizeof count);
    if (count < 0)
        input_fail(in, scratch_text("expected a count, found %d", count));
    return (size_t)count;
}

/* A count of items that each take at least that much of the file. */
static size_t get_length(Input *in, size_t item_size) {
    size_t length = get_count(in);
    input_require(in, length, item_size);
    return length;
}

static size_t at_most(const Input *in, const char *what, size_t found, size_t limit) {
    if (found > limit)
        input_fail(in, scratch_text("expected %s from 0 to %zu, found %zu", what, limit, found));
    return found;
}

static Str *get_str(Input *in) {
    size_t length = get_length(in, 1);
    char *bytes;
    Str *str = str_blank(length, &bytes);
    input_read(in, bytes, length);
    return str;
}

static Text *get_bytes(Input *in) {
    size_t length = get_length(in, 1);
    Text *bytes = text_new();
    input_read(in, text_reserve(bytes, length), length);
    text_advance(bytes, length);
    return bytes;
}

static DType get_dtype(Input *in) {
    int code = get_byte(in), greatest = 0;
    for (DType dtype = 0; dtype < DTYPE_COUNT; dtype++) {
        if (dtype_saved_code(dtype) == code)
            return dtype;
        if (dtype_saved_code(dtype) > greatest)
            greatest = dtype_saved_code(dtype);
    }
    input_fail(in, scratch_text("expected a dtype byte from 0 to %d, found %d", greatest, code));
}

/* Reads a shape and its count of elements, which must agree. */
static Shape get_shape(Input *in, size_t *elements) {
    size_t rank = at_most(in, "a rank", get_count(in), SAVED_MAX_RANK), product = 1;
    Dim *dims = shape_room(rank);
    for (size_t axis = 0; axis < rank; axis++) {
        dims[axis] = (Dim)get_count(in);
        if (__builtin_mul_overflow(product, dims[axis], &product))
            product = SIZE_MAX;
    }
    Shape shape = {.dim = dims, .rank = (int)rank};
    int64_t count = get_i64(in);
    if (count < 0 || (size_t)count != product)
        input_fail(in, scratch_text("a tensor of shape %s cannot have %lld elements",
                                    shape_text(shape), (long long)count));
    *elements = product;
    return shape;
}

static Value get_tensor(Input *in, DType dtype) {
    size_t count, bytes;
    Shape shape = get_shape(in, &count);
    if (!__builtin_mul_overflow(count, dtype_size(dtype), &bytes) && input_skip_elements(in, bytes))
        return array_value(array_hollow(dtype, shape));
    input_require(in, count, dtype_size(dtype));
    Array *x = array_new(dtype, shape);
    input_read(in, array_write(x), array_bytes(x));
    uint8_t *truths = array_write(x);
    for (size_t i = 0; dtype == BOOL && i < x->count; i++)
        truths[i] = truths[i] != 0;
    return array_value(x);
}

static Array *get_complex_part(Input *in) {
    uint8_t tag = get_byte(in);
    DType dtype = tag == TAG_NARROW ? get_dtype(in) : F64;
    if ((tag != TAG_TENSOR && tag != TAG_NARROW) || !dtype_is_real(dtype))
        input_fail(in, "expected an f32 or f64 tensor as a part of a complex one");
    return value_array(get_tensor(in, dtype));
}

static Value get_complex(Input *in) {
    Array *re = get_complex_part(in), *im = get_complex_part(in);
    if (re->dtype != im->dtype || !shape_equal(re->shape, im->shape))
        input_fail(in, "the parts of a complex tensor differ in their shape or dtype");
    return complex_value((ComplexParts){.re = re, .im = im});
}

static void destroy_outline(Object *object) {
    memory_free(object, sizeof(Quantized));
}

/* It has its sizes and nothing else, which is all that the checker reads. */
static Quantized *quantized_outline(int bits, size_t rows, size_t columns) {
    static const Class outline_class = {.destroy = destroy_outline};
    Quantized *w = object_new(&outline_class, sizeof *w);
    *w = (Quantized){.object = w->object, .bits = bits, .rows = rows, .columns = columns};
    return temporary(w);
}

static int get_code_width(Input *in) {
    int bits = get_byte(in);
    if (bits != 8 && bits != 4)
        input_fail(in, scratch_text("expected a code width of 8 or 4, found %d", bits));
    return bits;
}

static Quantized *get_striped(Input *in) {
    int bits = get_code_width(in);
    size_t rows = get_count(in), columns = get_count(in);
    size_t size = stripes_bytes((Stripes){.bits = bits, .rows = rows, .columns = columns});
    if (input_skip_elements(in, size))
        return quantized_outline(bits, rows, columns);
    input_require(in, size, 1);
    Quantized *w = quantized_new_striped(bits, rows, columns);
    input_read(in, w->codes, quantized_bytes(w));
    if (!stripes_are_valid(quantized_stripes(w)))
        input_fail(in, "expected codes from -127 to 127, found -128");
    return w;
}

static Quantized *get_quantized(Input *in) {
    int bits = get_code_width(in);
    size_t rows = get_count(in), columns = get_count(in);
    size_t size = quantized_bytes_for(bits, rows, columns);
    if (input_skip_elements(in, size))
        return quantized_outline(bits, rows, columns);
    input_require(in, size, 1);
    Mark mark = temporaries_mark();
    void *bytes = scratch(size, 1);
    input_read(in, bytes, size);
    return temporaries_keep(mark, quantized_from_rows(bytes, bits, rows, columns));
}

/* A child must come after its parent, which rules out cycles. */
static void check_child(const Input *in, const GbmNode *node, size_t number, int32_t child,
                        size_t count) {
    int64_t least = node->feature == GBM_LEAF ? -1 : (int64_t)number + 1;
    if (child < least || child >= (int64_t)count)
        input_fail(in, scratch_text("node %zu of a tree of %zu cannot have the child %d", number,
                                    count, child));
}

static void get_tree(Input *in, Gbm *model) {
    size_t count = get_length(in, SAVED_NODE_SIZE);
    if (count == 0)
        input_fail(in, "a tree has no nodes");
    GbmNode *nodes = gbm_add_tree(model, count);
    memset(nodes, 0, count * sizeof *nodes);
    for (size_t member = 0; member < COUNT_OF(saved_node_members); member++)
        for (size_t i = 0; i < count; i++)
            input_read(in, (char *)&nodes[i] + saved_node_members[member].offset,
                       saved_node_members[member].size);
    for (size_t i = 0; i < count; i++) {
        if (nodes[i].feature < GBM_LEAF || nodes[i].feature >= (int64_t)model->feature_count)
            input_fail(in, scratch_text("a model of %zu features cannot split on feature %d",
                                        model->feature_count, nodes[i].feature));
        check_child(in, &nodes[i], i, nodes[i].left, count);
        check_child(in, &nodes[i], i, nodes[i].right, count);
    }
}

static Gbm *get_model(Input *in) {
    size_t length = get_length(in, 1), start = in->position;
    double base = get_f64(in), learning_rate = get_f64(in);
    size_t features = get_count(in);
    size_t objective = at_most(in, "an objective", get_count(in), GBM_OBJECTIVE_COUNT - 1);
    Gbm *model = gbm_new((GbmObjective)objective, features, base, learning_rate);
    for (size_t trees = get_count(in); trees > 0; trees--)
        get_tree(in, model);
    if (in->position - start != length)
        input_fail(in, scratch_text("expected a model of %zu bytes, found one of %zu", length,
                                    in->position - start));
    return model;
}

static Gbm *get_model_with_sides(Input *in) {
    Gbm *model = get_model(in);
    for (size_t i = 0; i < model->node_count; i++) {
        model->nodes[i].missing_left = at_most(in, "a side for missing values", get_byte(in), 1);
        model->has_missing_left |= model->nodes[i].missing_left;
    }
    return model;
}

static Value get_generator(Input *in, List *generators) {
    RandomState state;
    input_read(in, &state, sizeof state);
    Value generator = generator_value(state);
    list_push(generators, generator);
    return generator;
}

static Value get_same_generator(Input *in, const List *generators) {
    size_t number = get_count(in);
    if (number >= generators->count)
        input_fail(in, scratch_text("generator %zu is named before it is given", number));
    return generators->items[number];
}

static size_t deeper(const Input *in, size_t depth) {
    check_stack();
    return at_most(in, "a depth of nesting", depth + 1, SAVED_MAX_DEPTH);
}

static List *get_list(Input *in, List *generators, size_t depth) {
    size_t count = get_length(in, 1);
    List *list = list_new(min_size(count, TRUSTED_COUNT));
    for (Mark mark = temporaries_mark(); count > 0; count--) {
        list_push(list, get_value(in, generators, depth));
        temporaries_cut(mark);
    }
    return list;
}

static Table *get_table(Input *in, List *generators, size_t depth) {
    size_t count = get_length(in, 1);
    Table *table = table_new(min_size(count, TRUSTED_COUNT));
    for (Mark mark = temporaries_mark(); count > 0; count--) {
        Str *key = get_str(in);
        table_set(table, key, get_value(in, generators, depth));
        temporaries_cut(mark);
    }
    return table;
}

static Value get_case(Input *in, List *generators, size_t depth) {
    Str *name = get_str(in);
    bool has_payload = at_most(in, "a payload byte", get_byte(in), 1);
    return case_value(name, has_payload ? get_value(in, generators, depth) : ABSENT);
}

static Value get_value(Input *in, List *generators, size_t depth) {
    uint8_t tag = get_byte(in);
    switch (tag) {
    case TAG_TENSOR:
        return get_tensor(in, F64);
    case TAG_NARROW:
        return get_tensor(in, get_dtype(in));
    case TAG_COMPLEX:
        return get_complex(in);
    case TAG_I64:
        return i64_value(get_i64(in));
    case TAG_BOOL:
        return bool_value(get_byte(in) != 0);
    case TAG_STR:
        return str_value(get_str(in));
    case TAG_UNIT:
        return UNIT;
    case TAG_LIST:
        return list_value(get_list(in, generators, deeper(in, depth)));
    case TAG_RECORD:
        return record_value(get_table(in, generators, deeper(in, depth)));
    case TAG_DICT:
        return dict_value(get_table(in, generators, deeper(in, depth)));
    case TAG_CASE:
        return get_case(in, generators, deeper(in, depth));
    case TAG_BYTES:
        return bytes_value(get_bytes(in));
    case TAG_QUANTIZED:
        return object_value(KIND_QUANTIZED, get_quantized(in));
    case TAG_STRIPED:
        return object_value(KIND_QUANTIZED, get_striped(in));
    case TAG_MODEL:
        return object_value(KIND_MODEL, get_model(in));
    case TAG_MODEL_WITH_SIDES:
        return object_value(KIND_MODEL, get_model_with_sides(in));
    case TAG_GENERATOR:
        return get_generator(in, generators);
    case TAG_SAME_GENERATOR:
        return get_same_generator(in, generators);
    default:
        input_fail(in, scratch_text("expected a value, found the unknown tag %s",
                                    quoted((Chars){.bytes = (const char *)&tag, .length = 1})));
    }
}

Value read_saved(Input *in) {
    char magic[sizeof SAVED_MAGIC - 1];
    input_read(in, magic, sizeof magic);
    int version = get_byte(in);
    if (version < 1 || version > SAVED_VERSION)
        input_fail(
            in, scratch_text("expected a version from 1 to %d, found %d", SAVED_VERSION, version));
    return get_value(in, list_new(0), 0);
}

#include "parallel/sum.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/text/unicode.h"
#include "ops/elementwise.h"
#include "value/complex.h"
#include "value/cycle_detector.h"
#include "value/list.h"
#include "value/table.h"

/* A form lists a tree's nodes in preorder. Each is followed by `extra` bytes: a leaf's sizes, or a
 * key, which stands before each member of a record or a dict as a node of KIND_STR. */
typedef struct {
    uint32_t kind, dtype;
    uint64_t count; /* of elements or members; or the bytes of a key */
    uint64_t extra;
} FormNode;

static const FormNode *next_node(const FormNode *node) {
    return (const FormNode *)((const char *)(node + 1) + node->extra);
}

static bool is_leaf(const FormNode *node) {
    return node->kind == KIND_TENSOR || node->kind == KIND_I64;
}

static size_t leaf_length(const FormNode *node) {
    return is_leaf(node) ? round_up(node->count * dtype_size(node->dtype), SLICE_ALIGNMENT) : 0;
}

#define FOR_EACH_NODE(node, form)                                                                  \
    for (const FormNode *node = (const FormNode *)(form).bytes;                                    \
         (const char *)(node) < chars_end(form); (node) = next_node(node))

size_t form_length(Chars form) {
    size_t length = 0;
    FOR_EACH_NODE(node, form)
    length += leaf_length(node);
    return length;
}

bool form_can_overflow(Chars form) {
    FOR_EACH_NODE(node, form)
    if (node->kind == KIND_TENSOR && node->dtype == I64)
        return true;
    return false;
}

/* Flattening */

typedef struct {
    Text *form;
    List *leaves; /* the arrays, as internal values */
} Flattening;

static void add_node(Text *form, FormNode node, const void *extra, size_t length) {
    node.extra = round_up(length, sizeof(uint64_t));
    char *out = memset(text_reserve(form, sizeof node + node.extra), 0, sizeof node + node.extra);
    memcpy(out, &node, sizeof node);
    if (length)
        memcpy(out + sizeof node, extra, length);
    text_advance(form, sizeof node + node.extra);
}

/* It is stored as the dtype that `+` would give. */
static void add_leaf(Flattening *f, Kind kind, Array *x) {
    DType dtype = dtype_arithmetic(x->dtype, x->dtype);
    x = x->dtype == dtype ? x : tensor_store_as(x, dtype);
    add_node(f->form, (FormNode){.kind = kind, .dtype = dtype, .count = x->count}, x->shape.dim,
             (size_t)x->shape.rank * sizeof(Dim));
    array_read(x); /* now, while a failure has nothing to free */
    list_push(f->leaves, object_value(KIND_INTERNAL, x));
}

static void flatten(Flattening *f, Value tree, CycleDetector detector) {
    if (is_container(tree))
        detector = cycle_detector_enter(detector, tree.object, NULL);
    if (tree.kind == KIND_I64) {
        add_leaf(f, KIND_I64, array_integer(tree.i64));
    } else if (value_is_numeric(tree)) {
        add_leaf(f, KIND_TENSOR, value_array(tree));
    } else if (tree.kind == KIND_COMPLEX) {
        add_node(f->form, (FormNode){.kind = KIND_COMPLEX}, NULL, 0);
        add_leaf(f, KIND_TENSOR, value_parts(tree).re);
        add_leaf(f, KIND_TENSOR, value_parts(tree).im);
    } else if (tree.kind == KIND_LIST) {
        add_node(f->form, (FormNode){.kind = KIND_LIST, .count = tree.list->count}, NULL, 0);
        for (size_t i = 0; i < tree.list->count; i++)
            flatten(f, tree.list->items[i], detector);
    } else if (tree.kind == KIND_RECORD || tree.kind == KIND_DICT) {
        add_node(f->form, (FormNode){.kind = tree.kind, .count = tree.table->count}, NULL, 0);
        for (const Entry *entry = NULL; (entry = table_next(tree.table, entry));) {
            Chars key = str_chars(entry->key);
            add_node(f->form, (FormNode){.kind = KIND_STR, .count = key.length}, key.bytes,
                     key.length);
            flatten(f, entry->value, detector);
        }
    } else {
        fail("only numbers and tensors can be added, in any lists, records and dicts, but a result "
             "has %s%s",
             value_description(tree),
             tree.kind == KIND_BOOL ? "; to count, give `if c { 1 } else { 0 }` for a Bool c" : "");
    }
}

Subtotal *subtotal_new(Chars form, size_t length) {
    Mark mark = temporaries_mark();
    Blob **held_form = blob_holder(), **held_elements = blob_holder();
    *held_form = blob_of(form);
    *held_elements = blob_new(length);
    Subtotal *subtotal = malloc(sizeof *subtotal);
    if (!subtotal)
        fail("out of memory");
    *subtotal = (Subtotal){.form = blob_take(held_form), .elements = blob_take(held_elements)};
    temporaries_cut(mark);
    return subtotal;
}

Subtotal *subtotal_of(Value result, size_t item) {
    Mark mark = temporaries_mark();
    Flattening f = {.form = text_new(), .leaves = list_new(0)};
    flatten(&f, result, (CycleDetector){0});
    Subtotal *subtotal = subtotal_new(text_chars(f.form), form_length(text_chars(f.form)));
    subtotal->first = item;
    char *out = subtotal->elements->bytes;
    for (size_t i = 0; i < f.leaves->count; i++) {
        const Array *x = (const Array *)f.leaves->items[i].object;
        size_t length = array_bytes(x), padded = round_up(length, SLICE_ALIGNMENT);
        if (length)
            memcpy(out, array_read(x), length);
        memset(out + length, 0, padded - length);
        out += padded;
    }
    temporaries_cut(mark);
    return subtotal;
}

static void free_one(Subtotal *subtotal) {
    blob_free(subtotal->form);
    blob_free(subtotal->elements);
    free(subtotal);
}

void subtotal_free(Subtotal *subtotal) {
    for (Subtotal *next; subtotal; subtotal = next) {
        next = subtotal->next;
        free_one(subtotal);
    }
}

/* Adding */

/* The inner loop has a fixed length, so that compilers use vectors for it unasked. */
#define DEFINE_ADD(name, Real)                                                                     \
    static void name(void *into, const void *from, size_t count) {                                 \
        enum { RUN = 16 };                                                                         \
        typedef Real Run[RUN];                                                                     \
        size_t done = 0;                                                                           \
        for (Run right; done + RUN <= count; done += RUN) {                                        \
            memcpy(right, (const Real *)from + done, sizeof right);                                \
            for (size_t i = 0; i < RUN; i++)                                                       \
                ((Real *)into)[done + i] += right[i];                                              \
        }                                                                                          \
        for (; done < count; done++)                                                               \
            ((Real *)into)[done] += ((const Real *)from)[done];                                    \
    }

DEFINE_ADD(add_f32, float)
DEFINE_ADD(add_f64, double)

/* Gives whether any sum overflowed. They wrap round. */
static bool add_i64(int64_t *into, const int64_t *from, size_t count) {
    bool has_overflowed = false;
    for (size_t i = 0; i < count; i++)
        has_overflowed |= __builtin_add_overflow(into[i], from[i], &into[i]);
    return has_overflowed;
}

static bool add_elements(DType dtype, void *into, const void *from, size_t length) {
    size_t count = length / dtype_size(dtype);
    if (dtype == I64)
        return add_i64(into, from, count);
    if (dtype == F32)
        add_f32(into, from, count);
    else if (dtype == F64)
        add_f64(into, from, count);
    else
        for (size_t i = 0; i < count; i++)
            element_set(into, dtype, i, element_get(into, dtype, i) + element_get(from, dtype, i));
    return false;
}

static void add_right_to_left(Subtotal *left, const Subtotal *right) {
    Chars form = blob_chars(left->form);
    if (!chars_equal(form, blob_chars(right->form)))
        return;
    left->has_overflowed |= right->has_overflowed;
    size_t start = 0, slice_end = left->offset + left->elements->length;
    FOR_EACH_NODE(node, form) {
        size_t begin = max_size(start, left->offset);
        start += leaf_length(node);
        size_t end = min_size(start, slice_end), at = begin - left->offset;
        if (begin < end && add_elements(node->dtype, left->elements->bytes + at,
                                        right->elements->bytes + at, end - begin))
            left->has_overflowed |= node->kind == KIND_TENSOR;
    }
}

/* The binary tree */

int highest_level(size_t first, size_t end, size_t item_count) {
    int level = 0;
    for (size_t size = 1; size < item_count && first % (2 * size) == 0; size *= 2, level++)
        if (min_size(first + 2 * size, item_count) > end)
            break;
    return level;
}

/* Takes the sibling from among those that wait, or else leaves the node there. */
static Subtotal *meet_sibling(Subtotals *subtotals, Subtotal *node, size_t sibling_first) {
    if (subtotals->lock)
        pthread_mutex_lock(subtotals->lock);
    Subtotal **link = &subtotals->waiting;
    while (*link && ((*link)->first != sibling_first || (*link)->level != node->level))
        link = &(*link)->next;
    Subtotal *sibling = *link;
    *link = sibling ? sibling->next : node;
    if (subtotals->lock)
        pthread_mutex_unlock(subtotals->lock);
    return sibling;
}

void subtotals_add(Subtotals *subtotals, Subtotal *node) {
    for (node->next = NULL;; node->level++) {
        size_t size = (size_t)1 << node->level, sibling_first = node->first ^ size;
        if (size < subtotals->item_count && sibling_first >= subtotals->item_count)
            continue;
        Subtotal *sibling = meet_sibling(subtotals, node, sibling_first);
        if (!sibling)
            return;
        sibling->next = NULL;
        Subtotal *right = sibling;
        if (sibling->first < node->first) {
            right = node;
            node = sibling;
        }
        add_right_to_left(node, right);
        free_one(right);
    }
}

/* Rebuilding. With no elements, the leaves are hollow. */

typedef struct {
    const FormNode *node;
    const char *elements;
} Rebuilding;

static Value rebuild_leaf(Rebuilding *r, const FormNode *node) {
    Shape shape = {.dim = (const Dim *)(node + 1), .rank = (int)(node->extra / sizeof(Dim))};
    if (!r->elements)
        return node->kind == KIND_I64 ? i64_value(0)
                                      : array_value(array_hollow(node->dtype, shape));
    Array *x = array_new(node->dtype, shape);
    memcpy(array_write(x), r->elements, array_bytes(x));
    r->elements += leaf_length(node);
    return node->kind == KIND_I64 ? element_value(x, 0) : array_value(x);
}

static Value rebuild(Rebuilding *r) {
    check_stack();
    const FormNode *node = r->node;
    r->node = next_node(node);
    if (is_leaf(node))
        return rebuild_leaf(r, node);
    if (node->kind == KIND_STR)
        return str_value(
            str_new((Chars){.bytes = (const char *)(node + 1), .length = node->count}));
    if (node->kind == KIND_COMPLEX) {
        Array *re = value_array(rebuild(r));
        return complex_value((ComplexParts){.re = re, .im = value_array(rebuild(r))});
    }
    Value tree = node->kind == KIND_LIST ? list_value(list_new(node->count))
                                         : object_value(node->kind, table_new(node->count));
    Mark mark = temporaries_mark();
    for (size_t i = 0; i < node->count; i++) {
        Str *key = tree.kind == KIND_LIST ? NULL : rebuild(r).str;
        Value member = value_retain(rebuild(r));
        if (key)
            table_fill(tree.table, key, member);
        else
            tree.list->items[tree.list->count++] = member;
        temporaries_cut(mark);
    }
    return tree;
}

Value tree_of(Chars form, const char *elements) {
    return rebuild(&(Rebuilding){.node = (const FormNode *)form.bytes, .elements = elements});
}

/* Forms that differ */

static const char *describe(Value tree) {
    if (tree.kind == KIND_I64)
        return "an I64";
    if (!is_tensor_handle(tree))
        return tree.kind == KIND_LIST
                   ? value_description(tree)
                   : scratch_text("a %s with %u keys", tree.kind == KIND_DICT ? "dict" : "record",
                                  tree.table->count);
    const Array *x = tree.tensor->array;
    if (value_is_number(tree))
        return "a number";
    return scratch_text("a %stensor of shape %s in %s", tree.kind == KIND_COMPLEX ? "complex " : "",
                        shape_text(x->shape), dtype_name(x->dtype));
}

/* Fails at the first place where the two differ. */
static void compare(Value first, Value other, const char *path, size_t item) {
    const char *expected = describe(first), *found = describe(other);
    if (strcmp(expected, found) != 0)
        fail("the results cannot be added: result%s is %s for item %zu, but %s for item 0", path,
             found, item, expected);
    for (size_t i = 0; first.kind == KIND_LIST && i < first.list->count; i++)
        compare(first.list->items[i], other.list->items[i], scratch_text("%s[%zu]", path, i), item);
    if (first.kind != KIND_RECORD && first.kind != KIND_DICT)
        return;
    for (size_t i = 0; i < first.table->count; i++) {
        const Entry *a = &first.table->entries[i], *b = &other.table->entries[i];
        if (!str_equal(a->key, b->key))
            fail("the results cannot be added: result%s has the key %s for item %zu, where it has "
                 "%s for item 0",
                 path, quoted(str_chars(b->key)), item, quoted(str_chars(a->key)));
        compare(a->value, b->value, scratch_text("%s.%s", path, str_c(a->key)), item);
    }
}

void require_same_form(Chars of_first, Chars form, size_t item) {
    if (!chars_equal(of_first, form))
        compare(tree_of(of_first, NULL), tree_of(form, NULL), "", item);
}

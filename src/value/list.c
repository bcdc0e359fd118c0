#include "value/list.h"

#include "base/frozen.h"
#include "base/memory.h"
#include "ops/elementwise.h"
#include "ops/index.h"
#include "ops/join.h"
#include "ops/layout.h"
#include "value/complex.h"
#include "value/lean.h"

/* A shorter list is cheaper to copy than to share. */
enum { SHORTEST_SHARED = 16 };

static void drop_items(List *list);

static void clear_list(Container *container) {
    drop_items((List *)container);
}

static void destroy_list(Object *object) {
    List *list = (List *)object;
    container_forget(&list->container);
    drop_items(list);
    memory_free(list, sizeof *list);
}

static void traverse_list(Container *container, Visitor *visitor) {
    List *list = (List *)container;
    if (list->owner)
        visit_container(visitor, list->owner);
    else
        visit_values(visitor, list->items, list->count);
}

static const ContainerClass list_class = {{destroy_list}, traverse_list, clear_list};

static Value *items_new(size_t capacity) {
    return capacity ? memory_alloc(memory_bytes(capacity, sizeof(Value))) : NULL;
}

static void items_copy(Value *to, const Value *from, size_t count) {
    for (size_t i = 0; i < count; i++)
        to[i] = value_retain(from[i]);
}

List *list_new(size_t capacity) {
    List *list = container_new(&list_class, sizeof *list);
    *list = (List){.container = list->container};
    temporary(list);
    list->items = items_new(capacity);
    list->capacity = capacity;
    return list;
}

static List *list_with_room(const Value *items, size_t count, size_t capacity) {
    List *list = list_new(capacity);
    items_copy(list->items, items, count);
    list->count = count;
    return list;
}

List *list_of(const Value *items, size_t count) {
    return list_with_room(items, count, count);
}

static void will_change(const List *list) {
    refuse_frozen(list, "change a list");
}

/* Call before the list is cut to `count` items. */
static NO_INLINE void save_for_passes(const List *list, size_t count) {
    for (Pass *pass = list->pass; pass; pass = pass->outer) {
        if (!pass->removed)
            pass->removed = retain(list_new(0));
        while (pass->intact > count)
            list_push(pass->removed, list->items[--pass->intact]);
    }
}

void list_clear(List *list) {
    will_change(list);
    drop_items(list);
}

static void drop_items(List *list) {
    if (UNLIKELY(list->pass))
        save_for_passes(list, 0);
    List old = *list;
    list->items = NULL;
    list->count = list->capacity = 0;
    list->owner = NULL;
    if (old.owner) {
        release(old.owner);
        return;
    }
    for (size_t i = 0; i < old.count; i++)
        value_release(old.items[i]);
    memory_free(old.items, old.capacity * sizeof(Value));
}

/* How many of its owner's items lie before a view's first. */
static size_t view_start(const List *view) {
    return (size_t)(view->items - view->owner->items);
}

static bool ends_with_owner(const List *view) {
    return view_start(view) + view->count == view->owner->count;
}

/* Whether no other list sees the owner. If so, this drops the items that only lists now dead could
 * see. Those before the view become ABSENT, so that each is visited once. */
static bool trim_if_only_view(List *view) {
    List *owner = view->owner;
    if (!is_unshared(owner))
        return false;
    while (!ends_with_owner(view))
        value_release(owner->items[--owner->count]);
    for (size_t i = view_start(view); i > 0 && !is_absent(owner->items[i - 1]); i--)
        value_replace(&owner->items[i - 1], ABSENT);
    return true;
}

/* Turns a view into a list that owns a copy of its items. */
static void copy_items(List *view, size_t capacity) {
    Value *items = items_new(capacity);
    items_copy(items, view->items, view->count);
    view->items = items;
    view->capacity = capacity;
    release(view->owner);
    view->owner = NULL;
}

/* Makes sure that no other list sees a view's items. An only view that starts past its owner's
 * first item stays a view, since moving its items at each step of a queue would be quadratic. */
static NO_INLINE void stop_sharing(List *view) {
    List *owner = view->owner;
    if (!trim_if_only_view(view)) {
        copy_items(view, view->count);
    } else if (view_start(view) == 0) {
        view->capacity = owner->capacity;
        view->owner = NULL;
        owner->items = NULL;
        owner->count = owner->capacity = 0;
        release(owner);
    }
}

/* The owner takes over any cycle that ran through the list's items. */
static void start_sharing(List *list) {
    List *owner = list_new(0);
    if (list->container.candidate)
        collector_add_candidate(&owner->container);
    owner->items = list->items;
    owner->count = list->count;
    owner->capacity = list->capacity;
    list->owner = retain(owner);
    list->capacity = 0;
}

static List *list_view(List *list, size_t start, size_t count) {
    List *view = list_new(0);
    view->items = list->items + start;
    view->count = count;
    view->owner = retain(list->owner);
    return view;
}

/* Whether the place after the list's last item exists, and no other list can see it. */
static bool can_extend(List *list) {
    if (!list->owner)
        return list->count < list->capacity;
    trim_if_only_view(list);
    return ends_with_owner(list) && list->owner->count < list->owner->capacity;
}

/* Afterwards items[count] is the list's own to fill. */
static NO_INLINE void make_room(List *list) {
    size_t least = max_size(list->count + 1, 4);
    if (!list->owner)
        list->items = memory_reserve(list->items, &list->capacity, least, sizeof(Value));
    else if (can_extend(list))
        list->owner->count++;
    else
        copy_items(list, least + list->count / 2);
}

/* A cycle through a view's item runs through the owner, which may outlive the view. */
static void will_hold(List *list, Value item) {
    will_change(list);
    container_will_hold(&list->container, item);
    if (UNLIKELY(list->owner))
        container_will_hold(&list->owner->container, item);
}

void list_push(List *list, Value item) {
    will_hold(list, item);
    if (UNLIKELY(list->count >= list->capacity))
        make_room(list);
    list->items[list->count++] = value_retain(item);
}

void list_set(List *list, size_t index, Value item) {
    will_hold(list, item);
    if (UNLIKELY(list->owner))
        stop_sharing(list);
    value_replace(&list->items[index], value_retain(item));
}

Value list_pop(List *list) {
    will_change(list);
    if (UNLIKELY(list->pass))
        save_for_passes(list, list->count - 1);
    if (LIKELY(!list->owner))
        return value_temporary(list->items[--list->count]);
    Value last = value_temporary(value_retain(list->items[--list->count]));
    trim_if_only_view(list);
    return last;
}

List *list_appended(List *list, Value item) {
    size_t count = list->count;
    if (count < SHORTEST_SHARED || !can_extend(list)) {
        size_t spare = count < SHORTEST_SHARED ? 0 : count / 2;
        List *copy = list_with_room(list->items, count, count + 1 + spare);
        copy->items[copy->count++] = value_retain(item);
        return copy;
    }
    if (!list->owner)
        start_sharing(list);
    list_push(list->owner, item);
    return list_view(list, 0, count + 1);
}

/* A small part is copied: as a view it would keep the rest alive, and make the next write to the
 * list copy all of it. */
List *list_slice(List *list, size_t start, size_t count) {
    if (count < SHORTEST_SHARED || count < list->count / 2)
        return list_of(count ? list->items + start : NULL, count);
    if (list->owner)
        trim_if_only_view(list);
    else
        start_sharing(list);
    return list_view(list, start, count);
}

Value sequence_item(Value sequence, size_t index) {
    if (sequence.kind == KIND_LIST)
        return value_temporary(value_retain(sequence.list->items[index]));
    Array *array = sequence.tensor->array;
    if (sequence.kind == KIND_COMPLEX) {
        Array *re = tensor_row(array, (Dim)index);
        return complex_value(
            (ComplexParts){.re = re, .im = tensor_row(value_parts(sequence).im, (Dim)index)});
    }
    if (array->shape.rank == 1 && !array_is_followed(array))
        return element_value(array, index);
    Value lean = array->shape.rank == 1 ? lean_element(array, index) : ABSENT;
    if (!is_absent(lean))
        return lean;
    Array *row = tensor_row(array, (Dim)index);
    if (array->shape.rank == 1 && array->dtype == I64 && !array_is_traced(array))
        return element_value(row, 0);
    bool stays_exact = array->dtype == I64 && !array_is_differentiated(array);
    return array_value(array->shape.rank == 1 && !stays_exact ? tensor_cast(row, F64) : row);
}

List *sequence_list(Value sequence) {
    if (sequence.kind == KIND_LIST)
        return sequence.list;
    size_t count = sequence_length(sequence);
    List *list = list_new(count);
    Mark mark = temporaries_mark();
    for (size_t i = 0; i < count; i++) {
        list_push(list, sequence_item(sequence, i));
        temporaries_cut(mark);
    }
    return list;
}

static Array *stacked(const List *singles) {
    Array **pieces = scratch(singles->count, sizeof(Array *));
    for (size_t i = 0; i < singles->count; i++)
        pieces[i] = tensor_reshape(tensor_cast(value_array(singles->items[i]), F64), SCALAR_SHAPE);
    return tensor_stack(pieces, singles->count, 0);
}

Array *list_vector(const List *list) {
    for (size_t i = 0; i < list->count; i++)
        if (value_is_followed(list->items[i]))
            return stacked(list);
    Array *vector = array_new(F64, SHAPE((Dim)list->count));
    for (size_t i = 0; i < list->count; i++)
        ((double *)array_write(vector))[i] = value_element(list->items[i]);
    return vector;
}

/* Unsigned arithmetic holds any distance between two I64s. */
size_t range_length(int64_t start, int64_t stop, int64_t step) {
    if (step > 0)
        return start < stop ? ((uint64_t)stop - (uint64_t)start - 1) / (uint64_t)step + 1 : 0;
    return start > stop ? ((uint64_t)start - (uint64_t)stop - 1) / -(uint64_t)step + 1 : 0;
}

static void destroy_pass(Object *object) {
    Pass *pass = (Pass *)object;
    if (pass->sequence.kind == KIND_LIST)
        pass->sequence.list->pass = pass->outer;
    value_release(pass->sequence);
    release_if_any(pass->removed);
    memory_free(pass, sizeof *pass);
}

static const Class pass_class = {destroy_pass};

Pass *pass_start(Value sequence) {
    if (sequence.kind == KIND_TENSOR)
        sequence = array_value(sequence.tensor->array);
    else if (sequence.kind == KIND_COMPLEX)
        sequence = complex_value(value_parts(sequence));
    Pass *pass = object_new(&pass_class, sizeof *pass);
    pass->sequence = value_retain(sequence);
    pass->count = pass->intact = sequence_length(sequence);
    pass->removed = NULL;
    if (sequence.kind == KIND_LIST) {
        pass->outer = sequence.list->pass;
        sequence.list->pass = pass;
    }
    return temporary(pass);
}

Value pass_item(const Pass *pass, size_t index) {
    if (index < pass->intact)
        return sequence_item(pass->sequence, index);
    return sequence_item(list_value(pass->removed), pass->count - 1 - index);
}

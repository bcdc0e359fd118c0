/* Brackets. A run of them, as in x[i][j, 1:], is one node, which place.h gives its meaning.
 * A single plain position in a list, a Str or a vector is taken without a Place. */
#include "runtime/compiler.h"
#include "runtime/place.h"

typedef struct {
    NodeKind kind; /* NODE_SLICE, NODE_ELLIPSIS, or that of an expression */
    bool from_end;
    Code *parts[3]; /* the expression; or a slice's start, stop and step, each perhaps NULL */
} Subscript;

typedef struct {
    Span span;
    size_t count;
    bool has_ellipsis;
    bool may_write; /* to the tensor that the earlier brackets have chosen from */
    Subscript *subscripts;
} Bracket;

typedef struct {
    Code code; /* placed at the last bracket */
    Code *subject;
    Bracket *first, *last;
    size_t room; /* for the indices of a Place */

    /* For an assignment */
    Code *value;
    Operator op;
    Span op_span;
} Path;

/* Finding the place. Each function gives a jump if a subscript does, and otherwise unit. */

static NO_INLINE Value add_slice(Place *place, const Subscript *slice, const Span *at,
                                 Frame *frame) {
    Value bounds[COUNT_OF(slice->parts)];
    for (size_t i = 0; i < COUNT_OF(bounds); i++) {
        bounds[i] = slice->parts[i] ? value_temporary(fetch(slice->parts[i], frame)) : ABSENT;
        if (is_jump(bounds[i]))
            return bounds[i];
    }
    context.at = at;
    place_add_slice(place, bounds[0], bounds[1], bounds[2]);
    return UNIT;
}

ALWAYS_INLINE Value add_index(Place *place, const Subscript *subscript, const Span *at,
                              Frame *frame) {
    Value index = fetch(subscript->parts[0], frame);
    if (is_jump(index))
        return index;
    size_t position;
    if (place->object.kind != KIND_DICT &&
        is_plain_position(index, (size_t)place_next_length(place), &position)) {
        Index *next = &place->index[place->count++];
        next->kind = INDEX_AT;
        next->start = (Dim)position;
        return UNIT;
    }
    context.at = at;
    place_add_index(place, index, subscript->from_end);
    return release_then(index, UNIT);
}

ALWAYS_INLINE Value add_bracket(Place *place, const Bracket *bracket, Frame *frame) {
    size_t count = bracket->count - bracket->has_ellipsis;
    context.at = &bracket->span;
    if (UNLIKELY(!place_can_take(place, count)))
        fail_subscripts(place, count);
    for (size_t i = 0; i < bracket->count; i++) {
        const Subscript *subscript = &bracket->subscripts[i];
        Value jump = UNIT;
        if (subscript->kind == NODE_SLICE)
            jump = add_slice(place, subscript, &bracket->span, frame);
        else if (subscript->kind == NODE_ELLIPSIS)
            place_add_ellipsis(place, bracket->count - i - 1);
        else
            jump = add_index(place, subscript, &bracket->span, frame);
        if (is_jump(jump))
            return jump;
    }
    context.at = &bracket->span;
    return UNIT;
}

/* The place is left with a reference to its object, jump or not. In a read, m[i] counts as a
 * copy, so a handle of its own keeps it from what the next bracket writes to m. */
ALWAYS_INLINE Value find_place(const Path *path, Place *place, Frame *frame) {
    place_start(place, fetch(path->subject, frame));
    if (is_jump(place->object))
        return place->object;
    for (const Bracket *bracket = path->first;; bracket++) {
        Value jump = add_bracket(place, bracket, frame);
        if (is_jump(jump) || bracket == path->last)
            return jump;
        Value object = place->object;
        if (object.kind != KIND_TENSOR || !place->is_plain)
            place_start(place, release_then(object, value_retain(place_read(place))));
        else if (UNLIKELY(bracket[1].may_write) && !path->value)
            place->object = release_then(object, value_retain(array_value(object.tensor->array)));
    }
}

/* The place that one evaluated index gives. */
static void place_at(Place *place, const Path *path, Value object, Value index) {
    context.at = &path->code.span;
    place_start(place, object);
    if (!place_can_take(place, 1))
        fail_subscripts(place, 1);
    place_add_index(place, index, path->first->subscripts->from_end);
}

/* Reading */

static Value run_path(Code *code, Frame *frame) {
    const Path *path = (Path *)code;
    Index room[path->room];
    Place place = {.index = room};
    Mark mark = temporaries_mark();
    Value jump = find_place(path, &place, frame);
    Value result = value_claim(mark, is_jump(jump) ? jump : place_read(&place));
    return release_then(place.object, result);
}

/* Takes over the references to both. */
static NO_INLINE Value read_slowly(const Path *path, Value object, Value index) {
    if (is_jump(index))
        return release_then(object, index);
    Index room;
    Place place = {.index = &room};
    Mark mark = temporaries_mark();
    place_at(&place, path, object, index);
    return release_then(object, release_then(index, value_claim(mark, place_read(&place))));
}

ALWAYS_INLINE bool is_plain_vector(Value value) {
    if (value.kind != KIND_TENSOR)
        return false;
    const Array *array = value.tensor->array;
    return array->shape.rank == 1 && array->dtype == F64 && !array->traced;
}

static Value run_single_index(Code *code, Frame *frame) {
    const Path *path = (Path *)code;
    Value object = fetch(path->subject, frame);
    if (is_jump(object))
        return object;
    Value index = fetch(path->first->subscripts->parts[0], frame);
    size_t at;
    if (object.kind == KIND_LIST && is_plain_position(index, object.list->count, &at))
        return release_then(object, value_retain(object.list->items[at]));
    if (object.kind == KIND_STR && is_plain_position(index, object.str->length, &at))
        return release_then(object, number_value((unsigned char)object.str->bytes[at]));
    if (is_plain_vector(object) && is_plain_position(index, object.tensor->array->count, &at))
        return release_then(object, number_value(array_get(object.tensor->array, at)));
    const Entry *entry = object.kind == KIND_DICT && index.kind == KIND_STR
                             ? table_find(object.table, index.str)
                             : NULL;
    if (entry)
        return release_then(object, release_then(index, value_retain(entry->value)));
    return read_slowly(path, object, index);
}

/* Writing */

static Value run_store(Code *code, Frame *frame) {
    const Path *path = (Path *)code;
    Value value = fetch(path->value, frame);
    if (is_jump(value))
        return value;
    Index room[path->room];
    Place place = {.index = room};
    Mark mark = temporaries_mark();
    Value jump = find_place(path, &place, frame);
    if (!is_jump(jump))
        place_write(&place, value);
    temporaries_cut(mark);
    return release_then(value, release_then(place.object, jump));
}

static Value run_index_update(Code *code, Frame *frame) {
    const Path *path = (Path *)code;
    Index room[path->room];
    Place place = {.index = room};
    Mark mark = temporaries_mark();
    Value value = find_place(path, &place, frame);
    if (!is_jump(value)) {
        Mark before_reading = temporaries_mark();
        Value old = value_claim(before_reading, place_read(&place));
        value = run_update(path->op, old, path->value, frame, &path->op_span);
    }
    if (!is_jump(value)) {
        context.at = &code->span;
        place_write(&place, value);
        value = release_then(value, UNIT);
    }
    temporaries_cut(mark);
    return release_then(place.object, value);
}

/* Takes over the references to all three. */
static NO_INLINE Value write_slowly(const Path *path, Value object, Value index, Value value) {
    if (!is_jump(index)) {
        Index room;
        Place place = {.index = &room};
        Mark mark = temporaries_mark();
        place_at(&place, path, object, index);
        place_write(&place, value);
        temporaries_cut(mark);
        index = release_then(index, UNIT);
    }
    return release_then(value, release_then(object, index));
}

static Value run_single_store(Code *code, Frame *frame) {
    const Path *path = (Path *)code;
    Value value = fetch(path->value, frame);
    if (is_jump(value))
        return value;
    Value object = fetch(path->subject, frame);
    if (is_jump(object))
        return release_then(value, object);
    Value index = fetch(path->first->subscripts->parts[0], frame);
    size_t at;
    if (object.kind == KIND_LIST && is_plain_position(index, object.list->count, &at)) {
        list_set(object.list, at, value);
        return release_then(value, release_then(object, UNIT));
    }
    if (value.kind == KIND_NUMBER && is_plain_vector(object) &&
        array_is_writable(object.tensor->array) &&
        is_plain_position(index, object.tensor->array->count, &at)) {
        ((double *)array_data(object.tensor->array))[at] = value.number;
        return release_then(object, UNIT);
    }
    return write_slowly(path, object, index, value);
}

/* Compiling */

static bool has_leading_minus(const Node *node) {
    while (node->kind == NODE_BINARY)
        node = node->binary.left;
    return node->kind == NODE_UNARY && node->op == TOKEN_MINUS;
}

static void compile_subscript(Compiler *compiler, const Node *node, Subscript *subscript) {
    subscript->kind = node->kind;
    if (node->kind == NODE_SLICE) {
        const Node *parts[] = {node->slice.start, node->slice.stop, node->slice.step};
        for (size_t i = 0; i < COUNT_OF(parts); i++)
            subscript->parts[i] = parts[i] ? compile(compiler, parts[i]) : NULL;
    } else if (node->kind != NODE_ELLIPSIS) {
        subscript->from_end = has_leading_minus(node);
        subscript->parts[0] = compile(compiler, node);
    }
}

static void compile_bracket(Compiler *compiler, const Node *node, Bracket *bracket) {
    size_t writers = compiler->writers;
    bracket->span = (Span){&compiler->module->source, node->at};
    bracket->subscripts =
        compiler_alloc(compiler, node_count(node->postfix.items), sizeof(Subscript));
    for (const Node *item = node->postfix.items; item; item = item->next) {
        bracket->has_ellipsis |= item->kind == NODE_ELLIPSIS;
        compile_subscript(compiler, item, &bracket->subscripts[bracket->count++]);
    }
    bracket->may_write = compiler->writers > writers;
}

/* `single` runs it if it is one bracket around one expression. */
static Path *compile_path(Compiler *compiler, const Node *node, RunFn *general, RunFn *single) {
    Path *path = code_new(compiler, node, general, sizeof *path);
    size_t count = 0;
    for (const Node *part = node; part->kind == NODE_INDEX; part = part->postfix.subject)
        count++;
    path->first = compiler_alloc(compiler, count, sizeof(Bracket));
    path->last = path->first + count - 1;
    for (size_t i = count; i-- > 0; node = node->postfix.subject) {
        Bracket *bracket = &path->first[i];
        compile_bracket(compiler, node, bracket);
        path->room =
            bracket->has_ellipsis ? MAX_RANK : min_size(path->room + bracket->count, MAX_RANK);
    }
    path->subject = compile(compiler, node);
    if (path->room == 1 && path->first->subscripts->kind != NODE_SLICE)
        path->code.run = single;
    return path;
}

Code *compile_index(Compiler *compiler, const Node *node) {
    return &compile_path(compiler, node, run_path, run_single_index)->code;
}

Code *compile_index_assignment(Compiler *compiler, const Node *node) {
    const Node *target = node->assign.target;
    Path *path = node->op == TOKEN_ASSIGN
                     ? compile_path(compiler, target, run_store, run_single_store)
                     : compile_path(compiler, target, run_index_update, run_index_update);
    path->value = compile(compiler, node->assign.value);
    path->op = operator_of(node->op);
    path->op_span = (Span){&compiler->module->source, node->at};
    return &path->code;
}

/* Indexing: finds the place that a chain of brackets selects, and reads it. */
#include "value/complex.h"
#include "vm/eval/path.h"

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
    if (!is_keyed(place->object) &&
        is_plain_position(index, (size_t)place_next_length(place), &position)) {
        Index *next = &place->index[place->count++];
        next->kind = INDEX_AT;
        next->start = (Dim)position;
        return UNIT;
    }
    context.at = at;
    place_add_index(place, value_temporary(index), subscript->from_end);
    return UNIT;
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

/* In a read, m[i] acts as a copy. If the next bracket may write to m, the place takes a new handle
 * on the array, so that the write copies the array first. */
Value find_place(const IndexPath *path, const Bracket *bracket, Place *place, Frame *frame) {
    bool is_copy = is_sole_reference(place->object);
    for (;; bracket++) {
        Value jump = add_bracket(place, bracket, frame);
        if (is_jump(jump))
            return jump;
        if (bracket == path->last)
            break;
        Value object = place->object;
        if (!is_tensor_handle(object) || !place->is_plain) {
            is_copy = !place->is_plain;
            place_start(place, value_temporary(value_retain(place_read(place))));
        } else if (UNLIKELY(bracket[1].may_write) && !path->value) {
            place->object = object.kind == KIND_COMPLEX ? complex_value(value_parts(object))
                                                        : array_value(object.tensor->array);
        }
    }
    if (UNLIKELY(path->value && is_copy && place->object.kind != KIND_STR))
        fail(LOST_WRITE);
    return UNIT;
}

void place_at(Place *place, const Bracket *bracket, Value object, Value index) {
    context.at = &bracket->span;
    place_start(place, object);
    if (!place_can_take(place, 1))
        fail_subscripts(place, 1);
    place_add_index(place, index, bracket->subscripts->from_end);
}

/* Reading */

/* Takes over the references to both. */
static NO_INLINE Value read_slowly(const Bracket *bracket, Value object, Value index) {
    if (is_jump(index))
        return release_then(object, index);
    Index room;
    Place place = {.index = &room};
    Mark mark = temporaries_mark();
    place_at(&place, bracket, value_temporary(object), value_temporary(index));
    return value_claim(mark, place_read(&place));
}

Value read_item(const Bracket *bracket, Value object, Frame *frame) {
    Value index = run_holding(object, bracket->index, frame), item = plain_item(object, index);
    if (UNLIKELY(is_absent(item)))
        return read_slowly(bracket, object, index);
    return release_then(object, release_then(index, value_retain(item)));
}

/* Takes over the reference to the object. */
static NO_INLINE Value read_place(const IndexPath *path, const Bracket *bracket, Value object,
                                  Frame *frame) {
    Index room[path->room];
    Place place = {.index = room};
    Mark mark = temporaries_mark();
    place_start(&place, value_temporary(object));
    Value jump = find_place(path, bracket, &place, frame);
    return value_claim(mark, is_jump(jump) ? jump : place_read(&place));
}

static NO_INLINE Value run_path(Code *code, Frame *frame) {
    const IndexPath *path = (IndexPath *)code;
    const Bracket *bracket;
    Value object = follow_items(path, &bracket, frame);
    if (is_jump(object))
        return object;
    return is_last_index(path, bracket) ? read_item(bracket, object, frame)
                                        : read_place(path, bracket, object, frame);
}

/* `subject[start:stop]`, which is how a Str is scanned. */
static Value run_slice(Code *code, Frame *frame) {
    const IndexPath *path = (IndexPath *)code;
    Value object = fetch(path->subject, frame);
    if (object.kind != KIND_STR)
        return is_jump(object) ? object : read_place(path, path->first, object, frame);
    Code *const *parts = path->first->subscripts->parts;
    Mark mark = temporaries_mark();
    temporary(object.str);
    Value start = value_temporary(fetch(parts[0], frame));
    Value stop = is_jump(start) ? start : value_temporary(fetch(parts[1], frame));
    if (is_jump(stop))
        return value_claim(mark, stop);
    context.at = &code->span;
    size_t begin, end;
    if (is_plain_position(stop, object.str->length + 1, &end) &&
        is_plain_position(start, end + 1, &begin))
        return value_claim(mark, str_value(str_slice(object.str, begin, end)));
    Index room;
    Place place = {.index = &room};
    place_start(&place, object);
    place_add_slice(&place, start, stop, ABSENT);
    return value_claim(mark, place_read(&place));
}

/* `name[index]`, where the index cannot change what the name holds. */
static Value run_item_of_name(Code *code, Frame *frame) {
    const IndexPath *path = (IndexPath *)code;
    Value object = peek_at(path->name, frame);
    if (UNLIKELY(is_absent(object)))
        return run_path(code, frame);
    Value index = fetch(path->last->index, frame), item = plain_item(object, index);
    if (UNLIKELY(is_absent(item)))
        return read_slowly(path->last, value_retain(object), index);
    return release_then(index, value_retain(item));
}

static Value run_element(Code *code, Frame *frame) {
    const double *element = find_element((IndexPath *)code, frame, false);
    return LIKELY(element) ? number_value(*element) : run_path(code, frame);
}

/* Compiling */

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
    bracket->span = (Span){.source = &compiler->module->source, .range = node->at};
    bracket->subscripts =
        compiler_alloc(compiler, node_count(node->postfix.items), sizeof(Subscript));
    for (const Node *item = node->postfix.items; item; item = item->next) {
        bracket->has_ellipsis |= item->kind == NODE_ELLIPSIS;
        compile_subscript(compiler, item, &bracket->subscripts[bracket->count++]);
    }
    bracket->may_write = compiler->writers > writers;
    if (bracket->count == 1 && bracket->subscripts->kind != NODE_SLICE)
        bracket->index = bracket->subscripts->parts[0];
}

/* Whether there are just two subscripts, both expressions without effects. Sets path->axes. */
static bool has_two_axes(IndexPath *path) {
    size_t count = 0;
    for (const Bracket *bracket = path->first; bracket <= path->last; bracket++) {
        for (size_t i = 0; i < bracket->count; i++) {
            NodeKind kind = bracket->subscripts[i].kind;
            if (bracket->may_write || kind == NODE_SLICE || kind == NODE_ELLIPSIS || count == 2)
                return false;
            path->axes[count++] = bracket->subscripts[i].parts[0];
        }
    }
    return count == 2;
}

IndexPath *compile_path(Compiler *compiler, const Node *node, RunFn *run_node) {
    IndexPath *path = code_new(compiler, node, run_node, sizeof *path);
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
    if (is_last_index(path, path->first) && !path->first->may_write)
        path->name = address_of(path->subject);
    else if (has_two_axes(path))
        path->matrix = address_of(path->subject);
    return path;
}

static bool is_plain_slice(const Bracket *bracket) {
    Code *const *parts = bracket->subscripts->parts;
    return bracket->count == 1 && parts[0] && parts[1] && !parts[2];
}

Code *compile_index(Compiler *compiler, const Node *node) {
    IndexPath *path = compile_path(compiler, node, run_path);
    if (path->name.kind != IN_CODE)
        path->code.run = run_item_of_name;
    else if (path->matrix.kind != IN_CODE)
        path->code.run = run_element;
    else if (path->first == path->last && is_plain_slice(path->first))
        path->code.run = run_slice;
    return &path->code;
}

/* Assigning through brackets. Each function gives a jump if something that it runs does, and
 * otherwise unit. */
#include "base/frozen.h"
#include "vm/eval/path.h"

/* Borrows its arguments, and returns false if the write needs a Place. */
ALWAYS_INLINE bool write_plainly(Value object, Value index, Value value) {
    size_t at;
    if (object.kind == KIND_LIST && !is_frozen(object.list) &&
        is_plain_position(index, object.list->count, &at)) {
        list_set(object.list, at, value);
    } else if (object.kind == KIND_DICT && !is_frozen(object.table) && index.kind == KIND_STR) {
        table_set(object.table, index.str, value);
    } else if (value.kind == KIND_NUMBER && is_plain_tensor(object, 1) &&
               array_is_writable(object.tensor->array) &&
               is_plain_position(index, object.tensor->array->count, &at)) {
        ((double *)array_write(object.tensor->array))[at] = value.number;
    } else {
        return false;
    }
    return true;
}

/* These borrow the object and the value, and leave temporaries. */

static NO_INLINE void write_slowly(const Bracket *bracket, Value object, Value index, Value value) {
    Index room;
    Place place = {.index = &room};
    place_at(&place, bracket, object, index);
    place_write(&place, value);
}

ALWAYS_INLINE Value write_item(const Bracket *bracket, Value object, Value value, Frame *frame) {
    Value index = value_temporary(fetch(bracket->index, frame));
    if (is_jump(index))
        return index;
    if (UNLIKELY(!write_plainly(object, index, value)))
        write_slowly(bracket, object, index, value);
    return UNIT;
}

static NO_INLINE Value write_place(const IndexPath *path, const Bracket *bracket, Value object,
                                   Value value, Frame *frame) {
    Index room[path->room];
    Place place = {.index = room};
    place_start(&place, object);
    Value jump = find_place(path, bracket, &place, frame);
    if (!is_jump(jump))
        place_write(&place, value);
    return jump;
}

static NO_INLINE Value write_path(const IndexPath *path, Value value, Frame *frame) {
    const Bracket *bracket;
    Value object = value_temporary(follow_items(path, &bracket, frame));
    if (is_jump(object))
        return object;
    if (is_last_index(path, bracket) && !is_sole_reference(object))
        return write_item(bracket, object, value, frame);
    return write_place(path, bracket, object, value, frame);
}

/* Takes over the reference to the value. */
static NO_INLINE Value store(IndexPath *path, Value value, Frame *frame) {
    Mark mark = temporaries_mark();
    value_temporary(value);
    bool may_be_element = path->matrix.kind != IN_CODE && value.kind == KIND_NUMBER;
    double *element = may_be_element ? find_element(path, frame, true) : NULL;
    if (element) {
        *element = value.number;
        return UNIT;
    }
    Value object = peek_at(path->name, frame);
    Value jump = is_absent(object) ? write_path(path, value, frame)
                                   : write_item(path->last, object, value, frame);
    temporaries_cut(mark);
    return jump;
}

static Value run_store(Code *code, Frame *frame) {
    IndexPath *path = (IndexPath *)code;
    Value value = fetch(path->value, frame);
    if (is_jump(value))
        return value;
    /* A write may allocate, and so fail, and an object must then be among the temporaries. */
    Value object = is_object(value) ? ABSENT : peek_at(path->name, frame);
    if (!is_absent(object) && write_plainly(object, peek_operand(path->last->index, frame), value))
        return UNIT;
    return store(path, value, frame);
}

static Value update_place(const IndexPath *path, const Place *place, Frame *frame) {
    Mark mark = temporaries_mark();
    Value old = value_claim(mark, place_read(place));
    Value value = value_temporary(run_update(path->use, old, path->value, frame, &path->op_span));
    if (is_jump(value))
        return value;
    context.at = &path->code.span;
    place_write(place, value);
    return UNIT;
}

static NO_INLINE Value run_path_update(Code *code, Frame *frame) {
    const IndexPath *path = (IndexPath *)code;
    const Bracket *bracket;
    Index room[path->room];
    Place place = {.index = room};
    Mark mark = temporaries_mark();
    place_start(&place, value_temporary(follow_items(path, &bracket, frame)));
    Value jump = is_jump(place.object) ? place.object : find_place(path, bracket, &place, frame);
    return value_claim(mark, is_jump(jump) ? jump : update_place(path, &place, frame));
}

/* `name[index] += value` and its like, where neither expression assigns to anything. */
static Value run_item_update(Code *code, Frame *frame) {
    const IndexPath *path = (IndexPath *)code;
    Value object = peek_at(path->name, frame);
    if (object.kind != KIND_LIST && object.kind != KIND_DICT && !is_plain_tensor(object, 1))
        return run_path_update(code, frame);
    Mark mark = temporaries_mark();
    Value index = value_temporary(fetch(path->last->index, frame)), old = plain_item(object, index);
    if (UNLIKELY(is_absent(old))) {
        Index room;
        Place place = {.index = &room};
        if (!is_jump(index))
            place_at(&place, path->last, object, index);
        return value_claim(mark, is_jump(index) ? index : update_place(path, &place, frame));
    }
    Value value = value_temporary(
        run_update(path->use, value_retain(old), path->value, frame, &path->op_span));
    if (!is_jump(value) && !write_plainly(object, index, value))
        write_slowly(path->last, object, index, value);
    return value_claim(mark, is_jump(value) ? value : UNIT);
}

Code *compile_index_assignment(Compiler *compiler, const Node *node) {
    RunFn *run_node = node->op == TOKEN_ASSIGN ? run_store : run_path_update;
    IndexPath *path = compile_path(compiler, node->assign.target, run_node);
    size_t writers = compiler->writers;
    path->value = compile(compiler, node->assign.value);
    if (run_node == run_path_update && path->name.kind != IN_CODE && compiler->writers == writers)
        path->code.run = run_item_update;
    path->use = operator_use(node, &compiler->module->tree);
    path->op_span = (Span){.source = &compiler->module->source, .range = node->at};
    return &path->code;
}

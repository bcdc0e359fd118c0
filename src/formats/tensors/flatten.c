#include "formats/tensors/flatten.h"

#include "base/error.h"
#include "base/os/path.h"
#include "base/text/unicode.h"
#include "formats/ending.h"
#include "value/cycle_detector.h"
#include "value/list.h"

/* A small tree that holds its parts many times can have more leaves than any file. */
enum { MOST_NAME_BYTES = 100000000 };

typedef struct {
    Chars path;
    Table *leaves; /* under their dotted names */
    Text *name;    /* of the value at hand */
    size_t name_bytes;
} Flattening;

void refuse_to_save(Chars path, const char *problem) {
    fail("cannot save %s: %s", quoted_path(path), problem);
}

static void add_leaf(Flattening *flat, Value leaf) {
    Chars name = text_chars(flat->name);
    bool is_complex = leaf.kind == KIND_COMPLEX && has_ending(flat->path, ".npz");
    if (leaf.kind != KIND_NUMBER && leaf.kind != KIND_TENSOR && !is_complex)
        refuse_to_save(flat->path,
                       scratch_text("the format holds only tensors and numbers, but %s is %s",
                                    quoted(name), value_description(leaf)));
    if (utf8_valid_length(name) < name.length)
        refuse_to_save(flat->path,
                       scratch_text("a name must be UTF-8, but one is %s", quoted(name)));
    if (table_find_chars(flat->leaves, name))
        refuse_to_save(flat->path, scratch_text("the name %s comes twice", quoted(name)));
    if ((flat->name_bytes += name.length) > MOST_NAME_BYTES)
        refuse_to_save(flat->path,
                       scratch_text("the names need more than %d bytes", MOST_NAME_BYTES));
    Mark mark = temporaries_mark();
    table_set(flat->leaves, str_new(name), leaf);
    temporaries_cut(mark);
}

static bool is_branch(Value value) {
    return value.kind == KIND_LIST || value.kind == KIND_RECORD;
}

static void add_branch(Flattening *flat, Value branch, CycleDetector detector) {
    detector = cycle_detector_enter(detector, branch.object, NULL);
    bool is_list = branch.kind == KIND_LIST;
    size_t stem = flat->name->length, count = is_list ? branch.list->count : branch.table->count;
    for (size_t i = 0; i < count; i++) {
        if (is_list)
            text_printf(flat->name, "%zu", i);
        else
            text_append_chars(flat->name, str_chars(branch.table->entries[i].key));
        Value child = is_list ? branch.list->items[i] : branch.table->entries[i].value;
        if (is_branch(child)) {
            text_append_byte(flat->name, '.');
            add_branch(flat, child, detector);
        } else {
            add_leaf(flat, child);
        }
        text_truncate(flat->name, stem);
    }
}

Table *flatten_tree(Value tree, Chars path) {
    if (!is_branch(tree))
        refuse_to_save(path,
                       scratch_text("the format holds a record or list of tensors, but this is %s",
                                    value_description(tree)));
    Flattening flat = {.path = path, .leaves = table_new(0), .name = text_new()};
    add_branch(&flat, tree, (CycleDetector){0});
    return flat.leaves;
}

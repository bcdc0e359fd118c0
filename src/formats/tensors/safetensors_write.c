/* safetensors_write.c: flattens a tree to dotted names, and writes its leaves.
 *
 * The header keeps the order of the tree. The elements go widest dtype first, after a header that
 * fills whole cache lines, so every tensor is aligned though the format allows no gaps. */
#include <inttypes.h>

#include "base/memory.h"
#include "base/os/draft.h"
#include "base/os/path.h"
#include "base/text/unicode.h"
#include "formats/json.h"
#include "formats/tensors/elements.h"
#include "formats/tensors/foreign.h"
#include "formats/tensors/safetensors.h"
#include "value/cycle_detector.h"
#include "value/list.h"
#include "value/table.h"

enum { WIDEST = sizeof(double) };

typedef struct {
    Chars path;
    Table *leaves; /* under their dotted names */
    Text *name;    /* of the value at hand */
    size_t name_bytes;
} Flattening;

static _Noreturn void refuse(Chars path, const char *problem) {
    fail("cannot save %s: %s", quoted_path(path), problem);
}

static void require_room(Chars path, size_t header_bytes) {
    if (header_bytes > SAFETENSORS_MAX_HEADER)
        refuse(path, scratch_text("the names and shapes need more than a header's %d bytes",
                                  SAFETENSORS_MAX_HEADER));
}

static void add_leaf(Flattening *flat, Value leaf) {
    Chars name = text_chars(flat->name);
    if (leaf.kind != KIND_NUMBER && leaf.kind != KIND_TENSOR)
        refuse(flat->path, scratch_text("the format holds only tensors and numbers, but %s is %s",
                                        quoted(name), value_description(leaf)));
    if (utf8_valid_length(name) < name.length || chars_are(name, SAFETENSORS_METADATA))
        refuse(flat->path, scratch_text("a name must be UTF-8 and not %s, but one is %s",
                                        SAFETENSORS_METADATA, quoted(name)));
    if (table_find_chars(flat->leaves, name))
        refuse(flat->path, scratch_text("the name %s comes twice", quoted(name)));
    require_room(flat->path, flat->name_bytes += name.length);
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

static void append_entry(Text *header, Chars name, const Array *x, size_t offset) {
    text_append_json(header, name);
    text_printf(header, ":{\"dtype\":\"%s\",\"shape\":[",
                foreign_of(x->dtype)->names[IN_SAFETENSORS]);
    for (int axis = 0; axis < x->shape.rank; axis++)
        text_printf(header, "%s%" PRId64, axis > 0 ? "," : "", x->shape.dim[axis]);
    text_printf(header, "],\"data_offsets\":[%zu,%zu]}", offset, offset + array_bytes(x));
}

static Text *header_for(const Table *leaves, Array *const *arrays) {
    size_t next_offset[WIDEST + 1] = {0}; /* by the size of an element */
    for (size_t i = 0; i < leaves->count; i++)
        for (size_t narrower = 1; narrower < dtype_size(arrays[i]->dtype); narrower *= 2)
            next_offset[narrower] += array_bytes(arrays[i]);

    Text *header = text_new();
    text_append_byte(header, '{');
    for (size_t i = 0; i < leaves->count; i++) {
        size_t *offset = &next_offset[dtype_size(arrays[i]->dtype)];
        text_append_string(header, i > 0 ? "," : "");
        append_entry(header, str_chars(leaves->entries[i].key), arrays[i], *offset);
        *offset += array_bytes(arrays[i]);
    }
    text_append_byte(header, '}');
    while ((sizeof(uint64_t) + header->length) % CACHE_LINE != 0)
        text_append_byte(header, ' ');
    return header;
}

void write_safetensors(Value tree, Chars path) {
    if (!is_branch(tree))
        refuse(path, scratch_text("the format holds a record or list of tensors, but this is %s",
                                  value_description(tree)));
    Flattening flat = {.path = path, .leaves = table_new(0), .name = text_new()};
    add_branch(&flat, tree, (CycleDetector){0});
    size_t count = flat.leaves->count;
    Array **arrays = scratch(count, sizeof(Array *));
    for (size_t i = 0; i < count; i++)
        arrays[i] = value_array(flat.leaves->entries[i].value);
    Text *header = header_for(flat.leaves, arrays);
    require_room(path, header->length);

    Draft *out = draft_open(path);
    draft_write(out, &(uint64_t){header->length}, sizeof(uint64_t));
    draft_write(out, header->bytes, header->length);
    for (size_t size = WIDEST; size > 0; size /= 2)
        for (size_t i = 0; i < count; i++)
            if (dtype_size(arrays[i]->dtype) == size)
                write_elements(out, arrays[i]->dtype, array_read(arrays[i]), arrays[i]->count);
    draft_commit(out);
}

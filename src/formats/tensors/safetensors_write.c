/* safetensors_write.c: writes the leaves of a tree.
 *
 * The header keeps the order of the tree. The elements go widest dtype first, after a header that
 * fills whole cache lines, so every tensor is aligned though the format allows no gaps. */
#include <inttypes.h>

#include "base/memory.h"
#include "base/os/draft.h"
#include "base/text/unicode.h"
#include "formats/json.h"
#include "formats/tensors/elements.h"
#include "formats/tensors/flatten.h"
#include "formats/tensors/foreign.h"
#include "formats/tensors/safetensors.h"

enum { WIDEST = sizeof(double) };

static void append_entry(Text *header, Chars name, const Array *x, size_t offset) {
    text_append_json(header, name);
    text_printf(header, ":{\"dtype\":\"%s\",\"shape\":[",
                foreign_of(x->dtype)->names[IN_SAFETENSORS]);
    for (int axis = 0; axis < x->shape.rank; axis++)
        text_printf(header, "%s%" PRId64, axis > 0 ? "," : "", x->shape.dim[axis]);
    text_printf(header, "],\"data_offsets\":[%zu,%zu]}", offset, offset + array_bytes(x));
}

static bool is_utf8(Chars text) {
    return utf8_valid_length(text) == text.length;
}

static void append_metadata(Text *header, const Table *metadata, Chars path) {
    text_append_string(header, "\"" SAFETENSORS_METADATA "\":{");
    for (size_t i = 0; i < metadata->count; i++) {
        Chars key = str_chars(metadata->entries[i].key);
        Value value = metadata->entries[i].value;
        if (value.kind != KIND_STR)
            refuse_to_save(
                path, scratch_text("metadata holds only Strs, but %s is %s; str(...) makes one",
                                   quoted(key), value_description(value)));
        if (!is_utf8(key) || !is_utf8(str_chars(value.str)))
            refuse_to_save(path,
                           scratch_text("metadata must be UTF-8, but %s is not", quoted(key)));
        text_append_string(header, i > 0 ? "," : "");
        text_append_json(header, key);
        text_append_byte(header, ':');
        text_append_json(header, str_chars(value.str));
    }
    text_append_byte(header, '}');
}

static Text *header_for(const Table *leaves, Array *const *arrays, const Table *metadata,
                        Chars path) {
    size_t next_offset[WIDEST + 1] = {0}; /* by the size of an element */
    for (size_t i = 0; i < leaves->count; i++)
        for (size_t narrower = 1; narrower < dtype_size(arrays[i]->dtype); narrower *= 2)
            next_offset[narrower] += array_bytes(arrays[i]);

    Text *header = text_new();
    text_append_byte(header, '{');
    if (metadata)
        append_metadata(header, metadata, path);
    for (size_t i = 0; i < leaves->count; i++) {
        size_t *offset = &next_offset[dtype_size(arrays[i]->dtype)];
        text_append_string(header, i > 0 || metadata ? "," : "");
        append_entry(header, str_chars(leaves->entries[i].key), arrays[i], *offset);
        *offset += array_bytes(arrays[i]);
    }
    text_append_byte(header, '}');
    while ((sizeof(uint64_t) + header->length) % CACHE_LINE != 0)
        text_append_byte(header, ' ');
    return header;
}

void write_safetensors(Value tree, Chars path, const Table *metadata) {
    const Table *leaves = flatten_tree(tree, path);
    if (table_find_chars(leaves, chars_of(SAFETENSORS_METADATA)))
        refuse_to_save(path, "no tensor may be named " SAFETENSORS_METADATA);
    size_t count = leaves->count;
    Array **arrays = scratch(count, sizeof(Array *));
    for (size_t i = 0; i < count; i++)
        arrays[i] = value_array(leaves->entries[i].value);
    Text *header = header_for(leaves, arrays, metadata, path);
    if (header->length > SAFETENSORS_MAX_HEADER)
        refuse_to_save(
            path, scratch_text("the names, shapes and metadata need more than a header's %d bytes",
                               SAFETENSORS_MAX_HEADER));

    Draft *out = draft_open(path);
    draft_write(out, &(uint64_t){header->length}, sizeof(uint64_t));
    draft_write(out, header->bytes, header->length);
    for (size_t size = WIDEST; size > 0; size /= 2)
        for (size_t i = 0; i < count; i++)
            if (dtype_size(arrays[i]->dtype) == size)
                write_elements(out, arrays[i]->dtype, array_read(arrays[i]), arrays[i]->count);
    draft_commit(out);
}

/* safetensors_read.c: reads the whole header and checks it against the file, and only then maps the
 * elements. */
#include <ctype.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/text/unicode.h"
#include "formats/json.h"
#include "formats/tensors/foreign.h"
#include "formats/tensors/safetensors.h"
#include "value/table.h"

typedef struct {
    Chars name;
    const ForeignType *type;
    Shape shape;
    size_t begin, end; /* among the bytes after the header */
} Stored;

typedef struct {
    Stored *items;
    size_t count;
} Contents;

bool starts_safetensors(Chars start) {
    if (start.length <= sizeof(uint64_t))
        return false;
    const char *header = start.bytes + sizeof(uint64_t);
    return header[-1] == '\0' && (*header == '{' || isspace((uint8_t)*header));
}

static const ForeignType *get_type(Header *header, Chars tensor) {
    Chars name = text_chars(json_take_string(header));
    const ForeignType *type = foreign_named(IN_SAFETENSORS, name);
    if (!type)
        header_fail(header,
                    scratch_text("the dtype of %s is %s, but twill reads only %s", quoted(tensor),
                                 quoted(name), foreign_names(IN_SAFETENSORS)));
    return type;
}

static Stored get_stored(Header *header, Chars name) {
    Stored stored = {.name = name};
    Shape offsets = SCALAR_SHAPE;
    for (Text *key = NULL; json_take_member(header, &key);) {
        if (chars_are(text_chars(key), "dtype"))
            stored.type = get_type(header, name);
        else if (chars_are(text_chars(key), "shape"))
            stored.shape = header_shape(header, "[", "]");
        else if (chars_are(text_chars(key), "data_offsets"))
            offsets = header_shape(header, "[", "]");
        else
            json_skip(header);
    }
    if (!stored.type || !stored.shape.dim || offsets.rank != 2)
        header_fail(header,
                    scratch_text("%s needs a dtype, a shape and two data_offsets", quoted(name)));
    stored.begin = (size_t)offsets.dim[0];
    stored.end = (size_t)offsets.dim[1];
    size_t bytes = foreign_bytes(header->input, stored.type, stored.shape);
    if (stored.begin + bytes != stored.end)
        header_fail(header, scratch_text("%s, of shape %s, takes %zu bytes, but its offsets are %s",
                                         quoted(name), shape_text(stored.shape), bytes,
                                         shape_text(offsets)));
    return stored;
}

static void get_metadata(Header *header, Table *metadata) {
    if (header_accept(header, "null"))
        return;
    for (Text *key = NULL; json_take_member(header, &key);) {
        if (table_find_chars(metadata, text_chars(key)))
            header_fail(header, scratch_text("the key %s comes twice", quoted(text_chars(key))));
        Str *value = str_new(text_chars(json_take_string(header)));
        table_set(metadata, str_new(text_chars(key)), str_value(value));
    }
}

/* Fills the table of metadata, unless that is NULL. */
static Contents get_contents(Input *input, Table *metadata) {
    uint64_t length;
    input_read(input, &length, sizeof length);
    if (length > SAFETENSORS_MAX_HEADER)
        input_fail(input, scratch_text("expected a header of at most %d bytes, found one of %llu",
                                       SAFETENSORS_MAX_HEADER, (unsigned long long)length));
    Header header = header_read(input, length);
    Text *list = text_new();
    for (Text *name = NULL; json_take_member(&header, &name);) {
        if (chars_are(text_chars(name), SAFETENSORS_METADATA)) {
            if (metadata)
                get_metadata(&header, metadata);
            else
                json_skip(&header);
        } else {
            Stored stored = get_stored(&header, text_chars(name));
            text_append(list, (const char *)&stored, sizeof stored);
        }
    }
    header_end(&header);
    return (Contents){.items = (Stored *)list->bytes, .count = list->length / sizeof(Stored)};
}

static int compare_ranges(const void *left, const void *right) {
    const Stored *a = left, *b = right;
    if (a->begin != b->begin)
        return a->begin < b->begin ? -1 : 1;
    return (a->end > b->end) - (a->end < b->end);
}

static void require_exact_cover(const Input *input, Contents contents) {
    Stored *sorted = scratch(contents.count, sizeof *sorted);
    memcpy(sorted, contents.items, contents.count * sizeof *sorted);
    qsort(sorted, contents.count, sizeof *sorted, compare_ranges);
    size_t covered = 0, there = input->size - input->position;
    for (size_t i = 0; i < contents.count; i++) {
        if (sorted[i].begin != covered)
            input_fail(input, scratch_text("%s %s: expected it at offset %zu, found %zu",
                                           quoted(sorted[i].name),
                                           sorted[i].begin < covered ? "overlaps another tensor"
                                                                     : "comes after a gap",
                                           covered, sorted[i].begin));
        covered = sorted[i].end;
    }
    if (covered != there)
        input_fail(input,
                   scratch_text("the file %s: its tensors take %zu bytes, and %zu follow",
                                covered > there ? "ends early" : "is too long", covered, there));
}

Value read_safetensors_metadata(Input *input) {
    Table *metadata = table_new(0);
    require_exact_cover(input, get_contents(input, metadata));
    return record_value(metadata);
}

static Value outline_of(Contents contents) {
    Table *record = table_new(contents.count);
    for (const Stored *stored = contents.items; stored < contents.items + contents.count; stored++)
        table_set(record, str_new(stored->name),
                  array_value(array_hollow(stored->type->dtype, stored->shape)));
    return record_value(record);
}

Value read_safetensors(Input *input) {
    Contents contents = get_contents(input, NULL);
    require_exact_cover(input, contents);
    if (input->is_outline)
        return outline_of(contents);
    Object *keeper;
    const char *elements = input_contents(input, chars_of(""), &keeper).bytes + input->position;
    input_require_unchanged(input);
    Table *record = table_new(contents.count);
    for (size_t i = 0; i < contents.count; i++) {
        Mark mark = temporaries_mark();
        const Stored *stored = &contents.items[i];
        if (table_find_chars(record, stored->name))
            input_fail(input, scratch_text("the name %s comes twice", quoted(stored->name)));
        Array *x = foreign_array(input, quoted(stored->name), stored->type, stored->shape,
                                 elements + stored->begin, keeper);
        table_set(record, str_new(stored->name), array_value(x));
        temporaries_cut(mark);
    }
    return record_value(record);
}

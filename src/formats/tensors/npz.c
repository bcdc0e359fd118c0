#include "formats/tensors/npz.h"

#include "base/error.h"
#include "base/os/path.h"
#include "base/text/unicode.h"
#include "formats/tensors/flatten.h"
#include "formats/tensors/npy.h"
#include "formats/zip/zip.h"

#define ENDING ".npy"

static Chars field_name(Chars member) {
    Chars stem = {.bytes = member.bytes, .length = member.length - strlen(ENDING)};
    bool has_ending = member.length >= strlen(ENDING) &&
                      chars_are(chars_between(chars_end(stem), chars_end(member)), ENDING);
    return has_ending ? stem : member;
}

/* Messages name the member as if the archive were a folder. */
static Value read_member(const ZipArchive *archive, const ZipMember *member, bool is_outline) {
    enum { OUTLINE_START = 2 * OUTLINE_TENSOR_BYTES };
    Chars contents = is_outline ? zip_extract_start(archive, member, OUTLINE_START)
                                : zip_extract(archive, member);
    if (!chars_start_with(contents, chars_of(NPY_MAGIC)))
        fail("cannot read %s: it is a zip archive, but its member %s is no npy file; if PyTorch "
             "wrote it, save its tensors as .safetensors",
             quoted_path(archive->path), quoted(member->name));
    Text *path = text_new();
    text_append_chars(path, archive->path);
    text_append_byte(path, '/');
    text_append_chars(path, member->name);
    Input input = input_of(text_chars(path), contents);
    input.is_outline = is_outline;
    input.size = member->size;
    return read_npy(&input);
}

Value read_npz(Input *input) {
    Object *keeper;
    ZipArchive archive = zip_open(input->path, input_contents(input, chars_of(""), &keeper));
    Table *record = table_new(archive.count);
    for (size_t i = 0; i < archive.count; i++) {
        Mark mark = temporaries_mark();
        Chars name = field_name(archive.members[i].name);
        if (table_find_chars(record, name))
            fail("cannot read %s: the name %s comes twice", quoted_path(input->path), quoted(name));
        Value tensor = read_member(&archive, &archive.members[i], input->is_outline);
        table_set(record, str_new(name), tensor);
        temporaries_cut(mark);
    }
    return record_value(record);
}

static void write_member(Draft *out, const void *leaf) {
    put_npy(out, *(const Value *)leaf);
}

/* NumPy would cut a name short at a NUL. */
static Chars member_name(Chars path, Chars field) {
    size_t longest = ZIP_LONGEST_NAME - strlen(ENDING);
    if (field.length > longest || memchr(field.bytes, '\0', field.length))
        refuse_to_save(path, scratch_text("a name must have at most %zu bytes and no NUL, but one "
                                          "is %s",
                                          longest, quoted(field)));
    return chars_of(scratch_text("%.*s" ENDING, (int)field.length, field.bytes));
}

void write_npz(Value tree, Chars path, bool compresses) {
    const Table *leaves = flatten_tree(tree, path);
    ZipWriter zip = zip_begin(path, compresses);
    for (size_t i = 0; i < leaves->count; i++) {
        Mark mark = temporaries_mark();
        const Entry *leaf = &leaves->entries[i];
        zip_add(&zip, member_name(path, str_chars(leaf->key)), write_member, &leaf->value);
        temporaries_cut(mark);
    }
    zip_commit(&zip);
}

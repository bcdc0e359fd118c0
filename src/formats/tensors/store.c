#include "formats/tensors/store.h"

#include "base/error.h"
#include "base/os/path.h"
#include "base/text/unicode.h"
#include "formats/ending.h"
#include "formats/tensors/flatten.h"
#include "formats/tensors/npy.h"
#include "formats/tensors/npz.h"
#include "formats/tensors/safetensors.h"
#include "formats/tensors/saved.h"
#include "formats/zip/zip.h"

enum { SHOWN_BYTES = 32 };

void store_save_with(Value value, Chars path, SaveOptions options) {
    require_honest_ending(
        path, ".npy .npz .safetensors",
        ".npy, .npz, .safetensors or twill's own, which any ending such as .bin gives");
    if (options.metadata && !has_ending(path, ".safetensors"))
        refuse_to_save(path, "only a .safetensors file holds metadata");
    if (options.compresses && !has_ending(path, ".npz"))
        refuse_to_save(path, "only an .npz file can be compressed");
    if (has_ending(path, ".npy"))
        write_npy(value, path);
    else if (has_ending(path, ".npz"))
        write_npz(value, path, options.compresses);
    else if (has_ending(path, ".safetensors"))
        write_safetensors(value, path, options.metadata);
    else
        write_saved(value, path);
}

static bool has_magic(Chars start, const char *magic) {
    return chars_are((Chars){.bytes = start.bytes, .length = min_size(start.length, strlen(magic))},
                     magic);
}

static Value read_any(Input *input) {
    Chars start = input_peek(input, SHOWN_BYTES);
    if (has_magic(start, SAVED_MAGIC))
        return read_saved(input);
    if (has_magic(start, NPY_MAGIC))
        return read_npy(input);
    if (starts_zip(start))
        return read_npz(input);
    if (starts_safetensors(start))
        return read_safetensors(input);
    fail("%s was not written by save, and is no npy, npz or safetensors file: %s%s",
         quoted_path(input->path), start.length ? "it starts with " : "it is empty",
         start.length ? quoted(start) : "");
}

static Value read_metadata(Input *input) {
    if (!starts_safetensors(input_peek(input, SHOWN_BYTES)))
        fail("%s is no safetensors file, and only those have metadata", quoted_path(input->path));
    return read_safetensors_metadata(input);
}

static Value load_by(Value (*reader)(Input *), Chars path, bool is_outline) {
    Mark mark = temporaries_mark();
    Input input = input_open(path);
    input.is_outline = is_outline;
    Value value = reader(&input);
    input_require_unchanged(&input);
    return value_keep(mark, value);
}

Value store_load(Chars path) {
    return load_by(read_any, path, false);
}

Value store_load_outline(Chars path) {
    return load_by(read_any, path, true);
}

Value store_load_metadata(Chars path) {
    return load_by(read_metadata, path, false);
}

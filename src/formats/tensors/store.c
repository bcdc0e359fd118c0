#include "formats/tensors/store.h"

#include "base/error.h"
#include "base/os/path.h"
#include "base/text/unicode.h"
#include "formats/ending.h"
#include "formats/tensors/npy.h"
#include "formats/tensors/safetensors.h"
#include "formats/tensors/saved.h"

enum { SHOWN_BYTES = 32 };

void store_save(Value value, Chars path) {
    require_honest_ending(path, ".npy .safetensors",
                          ".npy, .safetensors or twill's own, which any ending such as .bin gives");
    if (has_ending(path, ".npy"))
        write_npy(value, path);
    else if (has_ending(path, ".safetensors"))
        write_safetensors(value, path);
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
    if (has_magic(start, "PK\3\4"))
        fail("%s is a zip archive, as .npz and PyTorch files are: save its tensors as .npy or "
             ".safetensors",
             quoted_path(input->path));
    if (starts_safetensors(start))
        return read_safetensors(input);
    fail("%s was not written by save, and is no npy or safetensors file: %s%s",
         quoted_path(input->path), start.length ? "it starts with " : "it is empty",
         start.length ? quoted(start) : "");
}

Value store_load(Chars path) {
    Mark mark = temporaries_mark();
    Input input = input_open(path);
    Value value = read_any(&input);
    input_require_unchanged(&input);
    return value_keep(mark, value);
}

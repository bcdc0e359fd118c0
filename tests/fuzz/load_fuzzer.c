/* The readers behind `load`: the saved format, npy, npz and safetensors, and those of metadata and
 * JSON. All that loads can be used. */
#include "base/interrupt.h"
#include "formats/json_value.h"
#include "formats/tensors/store.h"
#include "harness.h"
#include "vm/operator.h"
#include "vm/print.h"

enum { STEPS = 3000 };

static void load_and_use(void *path) {
    Value value = store_load(*(Chars *)path);
    value_equal(value, store_load(*(Chars *)path));
    value_text(value);
}

static void load_metadata(void *path) {
    value_text(store_load_metadata(*(Chars *)path));
}

static void read_json(void *path) {
    value_text(json_read_file(*(Chars *)path));
}

void fuzz(Chars input) {
    Chars path = file_holding(input);
    interrupt_after(STEPS);
    protect(load_and_use, ignore_failure, &path);
    protect(load_metadata, ignore_failure, &path);
    protect(read_json, ignore_failure, &path);
    interrupt_reset();
}

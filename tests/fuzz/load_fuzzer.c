/* The readers behind `load`: the saved format, npy and safetensors. All that loads can be used. */
#include "base/interrupt.h"
#include "formats/tensors/store.h"
#include "harness.h"
#include "vm/print.h"

enum { STEPS = 3000 };

static void load_and_use(void *path) {
    Value value = store_load(*(Chars *)path);
    value_equal(value, store_load(*(Chars *)path));
    value_text(value);
}

void fuzz(Chars input) {
    Chars path = file_holding(input);
    interrupt_after(STEPS);
    protect(load_and_use, ignore_failure, &path);
    interrupt_reset();
}

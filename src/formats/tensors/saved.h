/* saved.h: twill's own binary format, which holds any value but a function.
 *
 * A file is SAVED_MAGIC, a version byte and one value: a tag and then its body,
 * little-endian and unpadded. Programs hash these bytes, so a value has exactly
 * one encoding, which docs/files.md sets out.
 *
 * The version byte is the lowest that can hold the value, so a value keeps its bytes when the
 * format grows. Version 2 adds generators, models that send missing values left, striped weights,
 * and the dtypes past LAST_DTYPE_CODE_OF_VERSION_1.
 *
 * Whatever can be written can be read. The reader trusts nothing: it makes room
 * for a count only once it knows that the file is long enough to fill it. */
#ifndef TWILL_FORMATS_TENSORS_SAVED_H
#define TWILL_FORMATS_TENSORS_SAVED_H

#include "formats/input.h"
#include "value/value.h"

/* Elements go between memory and the file as they are. */
static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "saved numbers are little-endian");
static_assert(GBM_SQUARED == 0 && GBM_LOGISTIC == 1, "a model is saved with its GbmObjective");

#define SAVED_MAGIC "RSTR"

enum { SAVED_VERSION = 2, LAST_DTYPE_CODE_OF_VERSION_1 = 5 };
enum { SAVED_MAX_RANK = 16, SAVED_MAX_DEPTH = 200000 };

typedef enum {
    TAG_TENSOR = 'T',
    TAG_NARROW = 'N',
    TAG_COMPLEX = 'Z',
    TAG_I64 = 'I',
    TAG_BOOL = 'B',
    TAG_STR = 'S',
    TAG_UNIT = 'U',
    TAG_LIST = 'L',
    TAG_RECORD = 'R',
    TAG_DICT = 'D',
    TAG_CASE = 'C',
    TAG_BYTES = 'Y',
    TAG_QUANTIZED = 'Q',
    TAG_STRIPED = 'W',
    TAG_MODEL = 'G',
    TAG_MODEL_WITH_SIDES = 'H',
    TAG_GENERATOR = 'P',
    TAG_SAME_GENERATOR = 'A',
} SavedTag;

/* A tree is saved as a struct of arrays: the features of all its nodes, then the thresholds, and so
 * on. */
static const struct {
    size_t offset, size;
} saved_node_members[] = {
    {.offset = offsetof(GbmNode, feature), .size = sizeof(int32_t)},
    {.offset = offsetof(GbmNode, threshold), .size = sizeof(double)},
    {.offset = offsetof(GbmNode, left), .size = sizeof(int32_t)},
    {.offset = offsetof(GbmNode, right), .size = sizeof(int32_t)},
    {.offset = offsetof(GbmNode, weight), .size = sizeof(double)},
};

enum { SAVED_NODE_SIZE = 3 * sizeof(int32_t) + 2 * sizeof(double) };

/* Replaces the file in one step, so a failure leaves the old one. */
void write_saved(Value value, Chars path);

/* The input starts with SAVED_MAGIC. */
Value read_saved(Input *in);

#endif

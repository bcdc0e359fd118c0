/* dlpack.h: the layout that DLPack gives the capsules named "dltensor". */
#ifndef TWILL_PYTHON_DLPACK_H
#define TWILL_PYTHON_DLPACK_H

#include <stdint.h>

enum { DL_CPU = 1, DL_BFLOAT = 4 };

typedef struct ManagedTensor {
    void *data;
    int32_t device_type, device_id;
    int32_t rank;
    uint8_t code, bits;
    uint16_t lanes;
    int64_t *shape;
    int64_t *strides; /* in elements; or NULL for packed and row-major */
    uint64_t byte_offset;
    void *manager;
    void (*deleter)(struct ManagedTensor *self);
} ManagedTensor;

#endif

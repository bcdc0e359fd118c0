/* parameters.h: the structs that kernels take by value. The host and the device both compile this
 * file, and agree on the layouts because every field has 8 bytes. */
#ifndef TWILL_GPU_TEXT_PARAMETERS_H
#define TWILL_GPU_TEXT_PARAMETERS_H

#include <stdint.h>

#define GROUP_SIZE 256

/* The elements that a group stages in its shared memory, of which every device has 32 KiB. */
#define STAGED 2048

/* An array as [outer, length, inner], with a run along the middle axis for each of the others. */
typedef struct {
    int64_t outer, length, inner;
} RunSizes;

/* A fold cuts each run into blocks, and gives [outer, blocks, inner]. A group takes `share` rows or
 * columns. */
typedef struct {
    RunSizes runs;
    int64_t block, blocks, share;
} FoldSizes;

/* A product gives a total for each block of k, and so [blocks, batch * m * n]. */
typedef struct {
    int64_t batch, m, n, k, block;
} ProductSizes;

typedef struct {
    int64_t batch, row, column;
} MatrixSteps;

typedef struct {
    MatrixSteps a, b;
} MatrixLayout;

/* As in cpu/quantize.h. */
typedef struct {
    int64_t rows, columns, row_scales, row_bytes;
} QuantizedLayout;

/* As in cpu/convolve.h. */
typedef struct {
    int64_t batch, groups, channels, height, width;
    int64_t filters, kernel_height, kernel_width;
    int64_t stride, dilation, pad_height, pad_width;
    int64_t out_height, out_width;
} ConvolutionLayout;

typedef struct {
    int64_t planes, height, width, side, stride, pad, rows, columns;
} PoolingSizes;

#define MOST_AXES 8

/* As WalkAxis in tensor/walk.h. */
typedef struct {
    int64_t size, stride[3];
} StridedAxis;

/* It is the number, if it has no dtype. */
typedef struct {
    int64_t dtype;
    double number;
} StepOperand;

/* The axes are innermost first, with a stride for each operand. */
typedef struct {
    int64_t count, formula, dtype, rank;
    StepOperand in[3];
    StridedAxis axis[MOST_AXES];
} StepParameters;

/* A view (tensor/view.h), with its axes innermost first. Those that threads share out come before
 * the serial ones, which each thread walks in order. */
typedef struct {
    int64_t origin, lookup, shared_count, serial_count, parts;
    StridedAxis axis[MOST_AXES]; /* with strides in the array, the ids and the packed elements */
} TransferLayout;

/* Reals are at most `greatest`. Integers are from `low`, and there are `span` of them. */
typedef struct {
    uint64_t seed, stream, position;
    int64_t count;
    double greatest;
    uint64_t low, span;
} DrawParameters;

#endif

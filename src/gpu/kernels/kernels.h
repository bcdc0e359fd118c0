/* kernels.h: operations on the chosen device. Each launches kernels of gpu/text/, and has the bits
 * of its namesake on the CPU.
 *
 * Operands are not traced or empty, and may be lazy or on the host. A result is on the device. A
 * function that gives NULL or false has changed nothing that a program can see, and leaves the work
 * to the CPU: usually because its arrays do not fit in the device's memory. */
#ifndef TWILL_GPU_KERNELS_KERNELS_H
#define TWILL_GPU_KERNELS_KERNELS_H

#include "cpu/convolve.h"
#include "cpu/draw.h"
#include "cpu/quantize.h"
#include "cpu/transfer.h"
#include "gpu/text/parameters.h"
#include "ir/expression.h"
#include "ir/softmax_rows.h"
#include "kernel/product.h"

/* expression.c */

bool gpu_compute(Pending *root);

/* fold.c. x is f32 or f64, and is fused in if it is pending. */

Array *gpu_fold(MapKind kind, Array *x, Runs runs, Shape result);
Array *gpu_softmax_rows(SoftmaxKind kind, Array *x, size_t length, Shape result);

/* The sum, in order, of the consecutive arrays of that shape which `totals` holds. */
Array *gpu_add_totals(Array *totals, Shape result);

/* product.c. A result has the form's shape and its dtype's real type. No operand is i64. */

typedef struct {
    Array *array;
    Matrix layout; /* its data is not used */
} DeviceMatrix;

Array *gpu_product(DeviceMatrix a, DeviceMatrix b, ProductSize size, Form form);

/* x @ w, or x @ transpose(w). `bytes` holds w's scales and codes, and w is read only for its sizes.
 */
Array *gpu_quantized_product(Array *x, Array *bytes, const Quantized *w, bool transposed,
                             Form form);

/* As in cpu/convolve.h. */
Array *gpu_convolve_output(const Convolution *size, Array *x, Array *w, Form form);
Array *gpu_convolve_input(const Convolution *size, Array *y, Array *w, Form form);
Array *gpu_convolve_weights(const Convolution *size, Array *y, Array *x, Form form);

/* int8.c. stripes_linear(), of an f32 x. Only the sizes of w are read. */

Array *gpu_int8_product(Array *x, Array *cells, Stripes w, Shape result);

/* transfer.c */

/* view_transfer(). The array that it writes is one that launch_write() takes. */
bool gpu_transfer(Transfer transfer, const View *view, Array *ids, Array *array, Array *packed);

Array *gpu_gather(Array *x, const View *view, Array *ids, Shape result);
Array *gpu_copy(Array *x);

/* x with its last two axes swapped. */
Array *gpu_transpose(Array *x, Shape result);

/* runs.c */

/* x and a are f32, or f64. */
Array *gpu_scan(ScanKind kind, Array *x, Array *a, Runs runs);

/* The i32 position of each run's first extreme or, if `running`, of each of its prefixes'. x is not
 * i64. */
Array *gpu_find_extremes(Array *x, Runs runs, bool greatest, bool running, Shape result);

/* The means, but for each run of x whose elements are all equal, that value. */
Array *gpu_exact_means(Array *means, Array *x, Runs runs);

Array *gpu_window_argmax(Array *x, PoolingSizes size, Shape result);

/* The ids as i32. It waits for the device, and gives NULL if any is no position along the axis. */
Array *gpu_positions(Array *ids, Dim length);

/* draw.c */

Array *gpu_draw(Distribution distribution, RandomState from, Form form);

#endif

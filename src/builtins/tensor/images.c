/* images.c: the builtins that slide a window over an image or a signal, or resample it. */
#include "builtins/tensor/args.h"
#include "ops/products/convolution.h"
#include "ops/products/pooling.h"
#include "ops/products/resize.h"

/* The stride and the padding follow the two tensors, and the dilation and the groups come last. */
static Sliding sliding_arguments(const Args *args) {
    Sliding sliding = {.stride = arg_count(args, 2)};
    sliding.pad = arg_count(args, 3);
    sliding.dilation = arg_count(args, args->count - 2);
    sliding.groups = arg_count(args, args->count - 1);
    return sliding;
}

static Value conv1d_body(const Args *args) {
    return array_value(
        tensor_conv1d(arg_array(args, 0), arg_array(args, 1), sliding_arguments(args)));
}

static Value conv2d_body(const Args *args) {
    return array_value(
        tensor_conv2d(arg_array(args, 0), arg_array(args, 1), sliding_arguments(args)));
}

static Value conv_transpose2d_body(const Args *args) {
    Sliding sliding = sliding_arguments(args);
    return array_value(tensor_conv_transpose2d(arg_array(args, 0), arg_array(args, 1), sliding,
                                               arg_count(args, 4)));
}

static Value maxpool2d_body(const Args *args) {
    return array_value(tensor_maxpool2d(arg_array(args, 0), arg_count(args, 1), arg_count(args, 2),
                                        arg_count(args, 3)));
}

static Value avgpool2d_body(const Args *args) {
    return array_value(tensor_avgpool2d(arg_array(args, 0), arg_count(args, 1), arg_count(args, 2),
                                        arg_count(args, 3)));
}

static Resampling resampling_argument(const Args *args, size_t index) {
    Chars mode = arg_text(args, index);
    if (!chars_are(mode, "bilinear") && !chars_are(mode, "nearest"))
        fail_argument(args, index, "\"bilinear\" or \"nearest\"");
    return chars_are(mode, "nearest") ? NEAREST : BILINEAR;
}

static Value resize_body(const Args *args) {
    enum { X, SIZE, WIDTH, MODE };
    Resampling resampling = resampling_argument(args, MODE);
    Counts size = counts_argument(args, SIZE, value_count);
    bool is_single = value_is_single(args->values[SIZE]);
    if (!is_single && arg_given(args, WIDTH))
        fail_argument(args, SIZE, "one number, since a width follows it");
    if (!is_single && size.length != 2)
        fail_argument(args, SIZE, "[height, width]");
    Dim width = arg_given(args, WIDTH) ? arg_count(args, WIDTH) : size.count[size.length - 1];
    return array_value(tensor_resize(arg_array(args, X), size.count[0], width, resampling));
}

const Builtin images_builtins[] = {
    {.name = "conv1d",
     .params = "x: Tensor, W: Tensor, stride: Count = 1, pad: Count = 0, dilation: Count = 1, "
               "groups: Count = 1",
     .result = "Tensor",
     .doc = "Convolves [C, L] or [N, C, L] with a kernel [O, C / groups, K].",
     .body = conv1d_body,
     .traits = SHAPED | RULED_FIRST | MULTIPLIES,
     .rule = RULE_CONV1D,
     .derivative = DIFFERENTIABLE,
     .samples =
         "conv1d(m, t); conv1d(t[:, :2], reshape(w, 4, 1, 2), 2, 3, dilation = 2, groups = 2)"},
    {.name = "conv2d",
     .params = "x: Tensor, W: Tensor, stride: Count = 1, pad: Count = 0, dilation: Count = 1, "
               "groups: Count = 1",
     .result = "Tensor",
     .doc = "Convolves [C, H, W] or [N, C, H, W] with a kernel [O, C / groups, KH, KW].",
     .body = conv2d_body,
     .traits = SHAPED | RULED_FIRST | MULTIPLIES,
     .rule = RULE_CONV2D,
     .derivative = DIFFERENTIABLE,
     .samples = "conv2d(image[0], kernel); conv2d(image, kernel, stride = 2, pad = 1); "
                "conv2d(image, reshape(kernel, 6, 1, 2, 3), pad = 1, dilation = 2, groups = 2)"},
    {.name = "conv_transpose2d",
     .params = "x: Tensor, W: Tensor, stride: Count = 1, pad: Count = 0, output_pad: Count = 0, "
               "dilation: Count = 1, groups: Count = 1",
     .result = "Tensor",
     .doc = "The transpose of conv2d, which enlarges. The kernel is [C, O / groups, KH, KW].",
     .body = conv_transpose2d_body,
     .traits = SHAPED | RULED_FIRST | MULTIPLIES,
     .rule = RULE_CONV_TRANSPOSE2D,
     .derivative = DIFFERENTIABLE,
     .samples = "conv_transpose2d(t, kernel[:2]); "
                "conv_transpose2d(image, kernel[:2], 2, 3, 1, dilation = 2, groups = 2)"},
    {.name = "maxpool2d",
     .params = "x: Tensor, k: Count, stride: Count = k, pad: Count = 0",
     .result = "Tensor",
     .doc = "The maximum of each k by k window of an image or a batch of them. It pads with -inf.",
     .body = maxpool2d_body,
     .traits = SHAPED | KEEPS_UNITS,
     .rule = RULE_POOLING,
     .derivative = DIFFERENTIABLE,
     .samples =
         "maxpool2d(t, 2); maxpool2d(image, 3, stride = 1); maxpool2d(image, 3, 2, pad = 1)"},
    {.name = "avgpool2d",
     .params = "x: Tensor, k: Count, stride: Count = k, pad: Count = 0",
     .result = "Tensor",
     .doc = "The mean of each k by k window of an image or a batch of them. Padding counts as 0.",
     .body = avgpool2d_body,
     .traits = SHAPED | KEEPS_UNITS,
     .rule = RULE_POOLING,
     .derivative = DIFFERENTIABLE,
     .samples =
         "avgpool2d(t, 2); avgpool2d(image, 3, stride = 1); avgpool2d(image, 3, 2, pad = 1)"},
    {.name = "resize",
     .params = "x: Tensor, size: Count|Seq, [width: Count]; mode: Str = \"bilinear\"",
     .result = "Tensor",
     .doc = "An image or a batch at the size [H, W], or H, W. The other mode is \"nearest\".",
     .body = resize_body,
     .traits = SHAPED | KEEPS_UNITS,
     .rule = RULE_RESIZE,
     .derivative = DIFFERENTIABLE,
     .samples =
         "resize(t, [5, 3]); resize(image, 3, 7); resize(image, [6, 2], mode = \"nearest\")"},
    {0},
};

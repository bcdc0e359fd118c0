/* builtin_traits.h: what a builtin's declaration tells the checker.
 *
 * The parameters and the result type are always checked. Traits say how to find out more, and what
 * the builtin does to units and to its arguments. A rule is code in the checker, for a builtin that
 * builds, changes or calls values, or whose shape can be told though an argument is unknown. */
#ifndef TWILL_VM_BUILTIN_TRAITS_H
#define TWILL_VM_BUILTIN_TRAITS_H

typedef enum {
    /* How the result is found. With neither, by its rule if it has one, or from its declaration. */
    SHAPED = 1 << 0, /* by abstract evaluation of the body on hollow tensors */
    PURE = 1 << 1,   /* by running the body, if every argument is known */

    /* For the abstract evaluation of a SHAPED builtin */
    RULED_FIRST = 1 << 2,   /* its rule decides whether to evaluate */
    MAKES_TENSOR = 1 << 3,  /* from sizes alone */
    TAKES_IDS = 1 << 4,     /* it takes a list of numbers as it does a vector */
    DIVIDES_SIZES = 1 << 5, /* see AbstractEval.fixes_no_size */
    BROADCASTS = 1 << 21,   /* all its arguments, and gives that shape */

    /* What a SHAPED builtin gives */
    JOINS_PIECES = 1 << 6, /* one tensor from a list of them, in the units that they share */
    GIVES_PIECES = 1 << 7, /* a list of tensors */
    SETS_DTYPE = 1 << 8,   /* a dtype that does not depend on its operand's */
    NEVER_BARE = 1 << 9,   /* a tensor, and no plain number, even at rank 0 */

    /* Units. With none of these, the result's are unknown unless the operands are all plain. */
    KEEPS_UNITS = 1 << 10,
    DROPS_UNITS = 1 << 11,
    NEEDS_PLAIN = 1 << 12,
    MULTIPLIES = 1 << 13,
    SQUARES = 1 << 14,
    TAKES_ROOT = 1 << 15,
    RAISES = 1 << 16,
    DIVIDES = 1 << 22,         /* its second tensor, or else 1, by its first */
    RAISES_TO_ORDER = 1 << 23, /* of its matrix, as a determinant does */
    GIVES_ZEROS = 1 << 24,     /* which fit any units */
    FIRST_HAS_UNITS = 1 << 25, /* of the pieces that it gives; the others are plain */
    SECOND_HAS_UNITS = 1 << 26,

    /* Effects */
    WRITES_FILES = 1 << 17,
    CHANGES_LIST = 1 << 18, /* its first argument, in place */
    CHANGES_DICT = 1 << 19,

    /* A recorded call can repeat it, as it can any that is SHAPED or PURE: it reaches nothing but
     * its arguments, and no more of a generator than its draws. Any other ends a recording. */
    RECORDABLE = 1 << 20,

    /* How it reaches outside the program, which parallel/host.h needs to know. Printing needs none.
     * A builtin that reads a file has the path as its first argument. */
    ACTS_ON_HOST = 1 << 27, /* in another way than WRITES_FILES says, as by taking input */
    ASKS_HOST = 1 << 28,    /* what two processes may be told differently, such as the time */
    READS_FILE = 1 << 29,
    TOUCHES_HOST = WRITES_FILES | ACTS_ON_HOST | ASKS_HOST | READS_FILE,
} BuiltinTrait;

/* X(NAME, name) stands for the function name_rule. The linker asks for one that is missing. */
// clang-format off
#define BUILTIN_RULES(X) \
    /* check/rules/making.c */ \
    X(SIZED, sized) \
    X(DRAW, draw) \
    X(FILL, fill) \
    X(RESHAPE, reshape) \
    X(EYE, eye) \
    X(LINSPACE, linspace) \
    X(ARANGE, arange) \
    X(TENSOR, tensor) \
    X(SCALAR, scalar) \
    X(ITEM, item) \
    /* check/rules/tensor.c */ \
    X(SAME_FORM, same_form) \
    X(SAME_SHAPE, same_shape) \
    X(ROLL, roll) \
    X(SORT, sort) \
    X(REDUCTION, reduction) \
    X(QUANTIFIER, quantifier) \
    X(PAD, pad) \
    X(VAR, var) \
    X(PRODUCT, product) \
    X(GATHER, gather) \
    X(NONZERO, nonzero) \
    X(UNIQUE, unique) \
    X(WHERE, where) \
    X(EINSUM, einsum) \
    X(CONCAT, concat) \
    X(STACK, stack) \
    X(SPLIT, split) \
    X(DTYPE, dtype) \
    X(QUANTIZE, quantize) \
    X(GBM_FIT, gbm_fit) \
    X(GBM_PREDICT, gbm_predict) \
    X(SHAPE, shape) \
    X(NUMEL, numel) \
    X(TRANSPOSE, transpose) \
    /* check/rules/files.c */ \
    X(LOAD, load) \
    X(SAVE, save) \
    X(MATRIX_FILE, matrix_file) \
    X(FRAME_FILE, frame_file) \
    X(TABLE_FILE, table_file) \
    X(TEXT_FILE, text_file) \
    X(MAKE_FOLDER, make_folder) \
    X(ARGS, args) \
    /* check/rules/builtin.c */ \
    X(FOLDED, folded) \
    /* check/rules/images.c */ \
    X(CONV1D, conv1d) \
    X(CONV2D, conv2d) \
    X(CONV_TRANSPOSE2D, conv_transpose2d) \
    X(POOLING, pooling) \
    X(RESIZE, resize) \
    /* check/rules/lists.c */ \
    X(LIST, list) \
    X(LEN, len) \
    X(RANGE, range) \
    X(PERMUTATION, permutation) \
    X(ARR_OF_TENSOR, arr_of_tensor) \
    X(APPEND, append) \
    X(PUSH, push) \
    X(ARR_PUSH, arr_push) \
    X(POP, pop) \
    X(ARR_CLEAR, arr_clear) \
    X(ZIP, zip) \
    X(ENUMERATE, enumerate) \
    X(IDENTITY, identity) \
    X(MAP, map) \
    X(FOLD, fold) \
    /* check/rules/parallel.c */ \
    X(PMAP_SUM, pmap_sum) \
    /* check/rules/keyed.c */ \
    X(KEYS, keys) \
    X(FIELD, field) \
    X(HAS_FIELD, has_field) \
    X(WITH_FIELD, with_field) \
    X(DICT_NEW, dict_new) \
    X(DICT_SET, dict_set) \
    X(DICT_DEL, dict_del) \
    X(DICT_HAS, dict_has) \
    X(DICT_MUST, dict_must) \
    X(DICT_OR, dict_or) \
    X(DICT_GET, dict_get) \
    /* check/rules/tree.c */ \
    X(MAP_LEAVES, map_leaves) \
    X(ZIP_LEAVES, zip_leaves) \
    X(LEAVES, leaves) \
    X(STOP_GRAD, stop_grad) \
    /* check/rules/transform.c */ \
    X(TRANSFORM, transform) \
    /* check/rules/output.c */ \
    X(FORMAT, format) \
    X(ASSERT, assert) \
    X(ABORT, abort)

#define AS_RULE(NAME, name) RULE_##NAME,
typedef enum { NO_RULE, BUILTIN_RULES(AS_RULE) } BuiltinRule;
#undef AS_RULE
// clang-format on

#endif

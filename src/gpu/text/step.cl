/* step.cl: one elementwise step on any dtypes and shapes, which are all arguments.
 *
 * EACH_DTYPE and EACH_FORMULA list what it can do, with the numbers by which the host asks. */
ALWAYS_INLINE Real operand(StepOperand x, GLOBAL const int8_t *bytes, Index at) {
    switch (x.dtype) {
#define LOAD_AS(number, dtype)                                                                     \
    case number:                                                                                   \
        return LOAD(dtype, ((GLOBAL const STORED(dtype) *)bytes)[at]);
        EACH_DTYPE(LOAD_AS)
    default:
        return x.number;
    }
}

KERNEL(StepParameters step, GLOBAL int8_t *out, GLOBAL const int8_t *first,
       GLOBAL const int8_t *second, GLOBAL const int8_t *third) {
    if (THREAD >= (Index)step.count)
        return;
    Index at[3] = {0}, rest = THREAD;
    UNROLL for (int i = 0; i < MOST_AXES; i++) {
        if (i < step.rank) {
            UNROLL for (int track = 0; track < 3; track++) {
                at[track] += rest % (Index)step.axis[i].size * (Index)step.axis[i].stride[track];
            }
            rest /= (Index)step.axis[i].size;
        }
    }
    Real a = operand(step.in[0], first, at[0]), b = operand(step.in[1], second, at[1]);
    Real c = operand(step.in[2], third, at[2]), y = a;

    switch (step.formula) {
#define APPLY(number, formula)                                                                     \
    case number:                                                                                   \
        y = formula;                                                                               \
        break;
        EACH_FORMULA(APPLY)
    }
    switch (step.dtype) {
#define STORE_AS(number, dtype)                                                                    \
    case number:                                                                                   \
        ((GLOBAL STORED(dtype) *)out)[THREAD] = STORE(dtype, ROUND(dtype, y));                     \
        break;
        EACH_DTYPE(STORE_AS)
    }
}

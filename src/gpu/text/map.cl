/* map.cl: runs a fused expression, an element to a thread.
 *
 * gpu/launch/expression.c prints element(i, OPERANDS), which gives element i of the result and
 * stores those values that the plan keeps. A kernel must call it once for each i. */
KERNEL(int64_t count, PARAMETERS(__restrict__)) {
    if (THREAD < (Index)count)
        element(THREAD, OPERANDS);
}

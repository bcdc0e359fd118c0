/* draw.cl: random draws of the dtype X, as docs/random.md defines them. KIND is the DrawKind. A
 * thread computes one Philox block, which gives two reals or one integer. */
ALWAYS_INLINE PhiloxBlock_f64 random_block(DrawParameters draw, uint64_t number) {
    PhiloxBlock_f64 block = philox_counters_f64(number, KIND, draw.stream);
    philox_f64(&block, draw.seed);
    return block;
}

#if INTEGERS

KERNEL(DrawParameters draw, GLOBAL STORED(X) * out) {
    if (THREAD >= (Index)draw.count)
        return;
    PhiloxBlock_f64 block = random_block(draw, draw.position + THREAD);
    uint64_t high = joined_word_f64(block.first_f64), low = joined_word_f64(block.second_f64);
    uint64_t carry = multiply_high(low, draw.span), below = high * draw.span + carry;
    int64_t integer = draw.low + multiply_high(high, draw.span) + (below < carry);
    out[THREAD] = IS_I64 ? (STORED(X))integer : STORE(X, ROUND(X, (double)integer));
}

#else

ALWAYS_INLINE void keep(DrawParameters draw, GLOBAL STORED(X) * out, Index i, double x) {
    double bounded = x < draw.greatest ? x : draw.greatest;
    if (i >= 0 && i < (Index)draw.count)
        out[i] = STORE(X, ROUND(X, bounded));
}

KERNEL(DrawParameters draw, GLOBAL STORED(X) * out) {
    PhiloxBlock_f64 block = random_block(draw, draw.position / 2 + THREAD);
    VecBatch_f64 first = batch_of_f64(uniform_from_f64(block.first_f64));
    VecBatch_f64 second = batch_of_f64(uniform_from_f64(block.second_f64));
    if (NORMAL)
        normals_from_f64(&block, &first, &second);
    Index i = 2 * THREAD - (Index)(draw.position % 2);
    keep(draw, out, i, first.v_f64[0]);
    keep(draw, out, i + 1, second.v_f64[0]);
}

#endif

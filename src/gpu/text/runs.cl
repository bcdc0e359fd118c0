/* runs.cl: kernels in which a thread walks one run of X elements from its start to its end. */

ALWAYS_INLINE bool has_run(RunSizes size) {
    return THREAD < (Index)(size.outer * size.inner);
}

/* Where element i of the thread's run lies. */
ALWAYS_INLINE Index in_run(RunSizes size, Index i) {
    Index inner = size.inner;
    return (THREAD / inner * (Index)size.length + i) * inner + THREAD % inner;
}

#if defined(SCAN)

/* SCAN is the ScanKind. Only a recurrence reads a. */
KERNEL(RunSizes size, GLOBAL Real *out, GLOBAL const Real *x, GLOBAL const Real *a) {
    if (!has_run(size))
        return;
    Real y = out[in_run(size, 0)] = x[in_run(size, 0)];
    for (Index i = 1; i < (Index)size.length; i++) {
        Index at = in_run(size, i);
        out[at] = y = MATH(scan_step)((MATH(ScanKind))SCAN, y, x[at], a[at]);
    }
}

#elif defined(EXTREME)

/* The position of the first extreme or NaN: of the run or, if RUNNING, of each prefix. */
KERNEL(RunSizes size, GLOBAL int32_t *out, GLOBAL const STORED(X) * x) {
    if (!has_run(size))
        return;
    VALUE(X) best = LOAD(X, x[in_run(size, 0)]);
    int32_t position = 0;
    for (Index i = 0; i < (Index)size.length; i++) {
        VALUE(X) value = LOAD(X, x[in_run(size, i)]);
        if (!isnan(best) && !(GREATEST ? value <= best : value >= best)) {
            best = value;
            position = i;
        }
        if (RUNNING)
            out[in_run(size, i)] = position;
    }
    if (!RUNNING)
        out[THREAD] = position;
}

#elif defined(EXACT_MEAN)

/* The value that all of a run's elements share, or else its mean. */
KERNEL(RunSizes size, GLOBAL Real *out, GLOBAL const Real *means, GLOBAL const STORED(X) * x) {
    if (!has_run(size))
        return;
    VALUE(X) first = LOAD(X, x[in_run(size, 0)]);
    bool is_missed = means[THREAD] != first;
    for (Index i = 1; i < (Index)size.length && is_missed; i++)
        is_missed = LOAD(X, x[in_run(size, i)]) == first;
    out[THREAD] = is_missed ? (Real)first : means[THREAD];
}

#endif

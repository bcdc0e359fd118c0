/* positions.cl: ids as i32 positions along an axis. Any id that is no such position sets a flag. */
KERNEL(int64_t count, int64_t length, GLOBAL int32_t *out, GLOBAL int32_t *has_stray,
       GLOBAL const STORED(X) * ids) {
    if (THREAD >= (Index)count)
        return;
    double id = LOAD(X, ids[THREAD]);
    if (id >= 0 && id < (double)length && id == floor(id))
        out[THREAD] = (int32_t)id;
    else
        *has_stray = 1;
}

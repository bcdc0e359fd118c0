/* transfer.cl: GATHER, SCATTER and ADD through a view, of elements of the type Element.
 *
 * Ids may name an element twice, and then the order matters. So a thread walks the serial axes,
 * along which only ids tell elements apart. Several threads share that walk, each acting on the
 * ids of one remainder, so no two reach the same element and no atomics are needed. */
typedef struct {
    Index in_array, in_ids, in_packed;
} Offsets;

/* Adds the offsets of position `rest` in row-major order over some of the axes. */
ALWAYS_INLINE Offsets advanced(Offsets at, TransferLayout view, int first, int end, Index rest) {
    UNROLL for (int i = first; i < end; i++) {
        Index size = view.axis[i].size, position = i + 1 < end ? rest % size : rest;
        rest /= size;
        at.in_array += position * (Index)view.axis[i].stride[0];
        at.in_ids += position * (Index)view.axis[i].stride[1];
        at.in_packed += position * (Index)view.axis[i].stride[2];
    }
    return at;
}

#if HAS_IDS
#define IDS , GLOBAL const int32_t *__restrict__ ids
#define ID(at) ids[at]
#else
#define IDS
#define ID(at) 0
#endif

KERNEL(TransferLayout view, GLOBAL Element *__restrict__ array,
       GLOBAL Element *__restrict__ packed IDS) {
    Index part = SERIAL_AXES ? THREAD / (Index)view.shared_count : 0;
    if (THREAD >= (Index)(view.shared_count * view.parts))
        return;
    Offsets origin = {.in_array = (Index)view.origin};
    Offsets own = advanced(origin, view, 0, SHARED_AXES, THREAD - part * (Index)view.shared_count);
    for (Index step = 0; step < (SERIAL_AXES ? (Index)view.serial_count : 1); step++) {
        Offsets at = advanced(own, view, SHARED_AXES, SHARED_AXES + SERIAL_AXES, step);
        Index id = ID(at.in_ids);
        if (SERIAL_AXES && (id & ((Index)view.parts - 1)) != part)
            continue;
        GLOBAL Element *in_array = array + at.in_array + id * (Index)view.lookup;
#if defined(GATHER)
        packed[at.in_packed] = *in_array;
#elif defined(SCATTER)
        *in_array = packed[at.in_packed];
#elif defined(ADD)
        *in_array += packed[at.in_packed];
#endif
    }
}

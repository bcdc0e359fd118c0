#include "tensor/map.h"

#include "base/pool.h"
#include "tensor/walk.h"

enum {
    TILE = 1024,       /* elements converted at a time, so that they stay in L1 */
    DIRECT_MOST = 2048 /* elements up to which no kernel is worth sharing out */
};

typedef struct {
    _Alignas(64) double real[TILE];
} Tile;

static void *element_at(const Array *x, size_t index) {
    return element_address(array_data(x), x->dtype, index);
}

typedef struct {
    const Array *x;
    Array *out;
} Conversion;

static void convert_range(void *job, size_t begin, size_t end) {
    const Conversion *conversion = job;
    const Array *x = conversion->x, *out = conversion->out;
    if (out->dtype >= F32) {
        kernels_for(out->dtype)
            ->load(element_at(out, begin), element_at(x, begin), x->dtype, end - begin);
    } else if (x->dtype >= F32) {
        kernels_for(x->dtype)->store(element_at(out, begin), out->dtype, element_at(x, begin),
                                     end - begin);
    } else {
        Tile tile;
        for (size_t at = begin; at < end; at += TILE) {
            size_t count = min_size(TILE, end - at);
            kernels_for(F64)->load(&tile, element_at(x, at), x->dtype, count);
            kernels_for(F64)->store(element_at(out, at), out->dtype, &tile, count);
        }
    }
}

Array *map_convert(const Array *x, DType dtype) {
    Conversion conversion = {x, array_new(dtype, x->shape)};
    pool_for(convert_range, &conversion, x->count, 1);
    return conversion.out;
}

/* An operand that is not in the real type has the result's shape, and is converted a tile at a
 * time. So is a result that is not. */
typedef struct {
    MapKind kind;
    DType real;
    const Array *in[TRACKS];
    size_t count;
    Array *out;
    bool converts;
    Walk walk;
} Mapping;

static void map_patch(const Mapping *mapping, size_t at, Patch patch) {
    const Kernels *kernels = kernels_for(mapping->real);
    const WalkAxis *columns = &mapping->walk.axis[0], *rows = &mapping->walk.axis[1];
    size_t count = patch.rows * patch.columns;
    Tile tile[TRACKS];
    Stream stream[TRACKS];
    for (size_t i = 0; i < mapping->count; i++) {
        const Array *x = mapping->in[i];
        stream[i] = (Stream){element_at(x, patch.offset[i]), rows->stride[i], !columns->stride[i]};
        if (x->dtype != mapping->real) {
            kernels->load(&tile[i], stream[i].data, x->dtype, count);
            stream[i].data = &tile[i];
        }
    }
    void *out = element_at(mapping->out, at);
    if (mapping->out->dtype == mapping->real) {
        kernels->map[mapping->kind](out, stream, patch.rows, patch.columns);
    } else {
        Tile result;
        kernels->map[mapping->kind](&result, stream, patch.rows, patch.columns);
        kernels->store(out, mapping->out->dtype, &result, count);
    }
}

static void map_range(void *job, size_t begin, size_t end) {
    const Mapping *mapping = job;
    while (begin < end) {
        size_t stop = mapping->converts ? min_size(begin + TILE, end) : end;
        Patch patch = walk_patch(&mapping->walk, begin, stop);
        map_patch(mapping, begin, patch);
        begin += patch.rows * patch.columns;
    }
}

/* Relative to an addition. It only decides how finely the work is shared out. */
static size_t cost_of(MapKind kind) {
    bool is_elementary =
        (kind >= MAP_EXP && kind <= MAP_LGAMMA) || (kind >= MAP_POW && kind <= MAP_POLYGAMMA);
    return is_elementary ? 8 : kind == MAP_DIV || kind == MAP_SQRT ? 2 : 1;
}

/* Most calls are on small arrays of one type, each whole or a single element. */
static bool map_directly(MapKind kind, Array *const *in, size_t count, Array *out) {
    Stream stream[TRACKS];
    for (size_t i = 0; i < count; i++) {
        if (in[i]->dtype != out->dtype || (in[i]->count != out->count && in[i]->count != 1))
            return false;
        stream[i] = (Stream){.data = array_data(in[i]), .repeats = in[i]->count != out->count};
    }
    kernels_for(out->dtype)->map[kind](array_data(out), stream, 1, out->count);
    return true;
}

Array *map_arrays(MapKind kind, DType real, Array *const *in, size_t count, Form form) {
    assert(count <= TRACKS);
    Array *out = array_new(form.dtype, form.shape);
    if (out->count == 0)
        return out;
    if (out->count <= DIRECT_MOST && out->dtype == real && map_directly(kind, in, count, out))
        return out;

    Mapping mapping;
    mapping.kind = kind;
    mapping.real = real;
    mapping.count = count;
    mapping.out = out;
    mapping.converts = out->dtype != real;

    WalkAxis axis[MAX_RANK];
    for (int i = 0; i < form.shape.rank; i++)
        axis[i] = (WalkAxis){.size = form.shape.dim[i]};
    for (size_t i = 0; i < count; i++) {
        bool is_broadcast = in[i]->count < out->count;
        mapping.in[i] = is_broadcast && in[i]->dtype != real ? map_convert(in[i], real) : in[i];
        mapping.converts |= mapping.in[i]->dtype != real;
        walk_broadcast(axis, form.shape.rank, (int)i, in[i]->shape);
    }
    walk_init(&mapping.walk, axis, form.shape.rank);
    pool_for(map_range, &mapping, out->count, cost_of(kind));
    return out;
}

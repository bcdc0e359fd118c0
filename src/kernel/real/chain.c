/* chain.c: runs several cheap formulas over each batch of vectors while it is in registers.
 *
 * A cheap elementwise kernel spends its time on loads and stores. Here a link costs one jump and
 * the loads of its other operands, and the formulas are those of the kernels. */
#include "kernel/real/arithmetic.h"
#include "kernel/real/batch.h"
#include "kernel/real/exports.h"
#include "kernel/real/narrow.h"

#define EACH_HELD(i)                                                                               \
    UNROLL for (int i = 0; i < CHAIN_VECTORS; i++) /* NOLINT(bugprone-macro-parentheses) */

typedef struct {
    size_t row, column;
} Spot;

ALWAYS_INLINE const Real *start_of(const Stream *in, Spot at) {
    return (const Real *)in->data + at.row * in->row_step + (in->repeats ? 0 : at.column);
}

ALWAYS_INLINE void take(Vec *held, const Stream *in, Spot at) {
    const Real *x = start_of(in, at);
    if (in->repeats) {
        EACH_HELD(i) held[i] = vec_broadcast(real_load(x));
    } else {
        EACH_HELD(i) held[i] = vec_load(x + i * WIDTH);
    }
}

ALWAYS_INLINE void link_unary(Vec *held, Unary *f) {
    EACH_HELD(i) held[i] = f(held[i]);
}

ALWAYS_INLINE void combine(Vec *held, const Stream *in, Spot at, Binary *f, bool is_first) {
    const Real *x = start_of(in, at);
    if (in->repeats) {
        Vec other = vec_broadcast(real_load(x));
        EACH_HELD(i) held[i] = is_first ? f(held[i], other) : f(other, held[i]);
        return;
    }
    EACH_HELD(i) {
        Vec other = vec_load(x + i * WIDTH);
        held[i] = is_first ? f(held[i], other) : f(other, held[i]);
    }
}

ALWAYS_INLINE void link_symmetric(Vec *held, const MapLink *link, Spot at, Binary *f) {
    combine(held, &link->other[0], at, f, true);
}

ALWAYS_INLINE void link_binary(Vec *held, const MapLink *link, Spot at, Binary *f) {
    if (link->position == 0)
        combine(held, &link->other[0], at, f, true);
    else
        combine(held, &link->other[0], at, f, false);
}

/* An operand that repeats becomes one vector, which is read again and again. */
ALWAYS_INLINE void link_ternary(Vec *held, const MapLink *link, Spot at, Ternary *f) {
    const Real *x = start_of(&link->other[0], at), *y = start_of(&link->other[1], at);
    Vec repeated[] = {vec_broadcast(real_load(x)), vec_broadcast(real_load(y))};
    size_t x_step = link->other[0].repeats ? 0 : WIDTH, y_step = link->other[1].repeats ? 0 : WIDTH;
    x = x_step ? x : (const Real *)&repeated[0];
    y = y_step ? y : (const Real *)&repeated[1];
    if (link->position == 0) {
        EACH_HELD(i) held[i] = f(held[i], vec_load(x + i * x_step), vec_load(y + i * y_step));
    } else if (link->position == 1) {
        EACH_HELD(i) held[i] = f(vec_load(x + i * x_step), held[i], vec_load(y + i * y_step));
    } else {
        EACH_HELD(i) held[i] = f(vec_load(x + i * x_step), vec_load(y + i * y_step), held[i]);
    }
}

ALWAYS_INLINE Vec vec_less(Vec a, Vec b) {
    return vec_greater(b, a);
}

ALWAYS_INLINE Vec vec_less_equal(Vec a, Vec b) {
    return vec_greater_equal(b, a);
}

// clang-format off
ALWAYS_INLINE void follow(Vec *held, const MapLink *link, Spot at) {
    switch (link->kind) {
    case MAP_NEG:           link_unary(held, vec_neg); break;
    case MAP_ABS:           link_unary(held, vec_abs); break;
    case MAP_SQUARE:        link_unary(held, vec_square); break;
    case MAP_SQRT:          link_unary(held, vec_sqrt); break;
    case MAP_RELU:          link_unary(held, vec_relu); break;
    case MAP_AS_BF16:       link_unary(held, vec_as_bf16); break;
    case MAP_ADD:           link_symmetric(held, link, at, vec_add); break;
    case MAP_MUL:           link_symmetric(held, link, at, vec_mul); break;
    case MAP_MAXIMUM:       link_symmetric(held, link, at, vec_maximum); break;
    case MAP_MINIMUM:       link_symmetric(held, link, at, vec_minimum); break;
    case MAP_EQUAL:         link_symmetric(held, link, at, vec_equal); break;
    case MAP_SUB:           link_binary(held, link, at, vec_sub); break;
    case MAP_DIV:           link_binary(held, link, at, vec_div); break;
    case MAP_GREATER:       link_binary(held, link, at, vec_greater); break;
    case MAP_GREATER_EQUAL: link_binary(held, link, at, vec_greater_equal); break;
    case MAP_LESS:          link_binary(held, link, at, vec_less); break;
    case MAP_LESS_EQUAL:    link_binary(held, link, at, vec_less_equal); break;
    case MAP_GATE:          link_binary(held, link, at, vec_gate); break;
    case MAP_SCALE:         link_binary(held, link, at, vec_scale); break;
    case MAP_WHERE:         link_ternary(held, link, at, vec_where); break;
    case MAP_CLIP:          link_ternary(held, link, at, vec_clip); break;
    default:                assert(!map_is_link(link->kind));
    }
}
// clang-format on

void KERNEL(chain)(const MapLink *links, size_t count, size_t rows, size_t columns) {
    Vec held[CHAIN_VECTORS] = {0};
    for (Spot at = {0}; at.row < rows; at.row++) {
        for (at.column = 0; at.column < columns; at.column += CHAIN_VECTORS * WIDTH) {
            for (const MapLink *link = links; link < links + count; link++) {
                if (link->fresh.data)
                    take(held, &link->fresh, at);
                follow(held, link, at);
                Real *out = link->out;
                if (out) {
                    EACH_HELD(i) vec_store(out + at.row * columns + at.column + i * WIDTH, held[i]);
                }
            }
        }
    }
}

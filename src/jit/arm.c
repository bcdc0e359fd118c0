#include "jit/arm.h"

void arm_move(CodeBuffer *code, unsigned to, unsigned from) {
    if (to != from)
        arm_put(code, 0xaa000000, to, ARM_ZERO, from); /* orr */
}

static unsigned quarter(int64_t value, unsigned place) {
    return (uint64_t)value >> 16 * place & 0xffff;
}

/* The first instruction fills the other quarters with the sign, and the rest replace one each. */
void arm_constant(CodeBuffer *code, unsigned to, int64_t value) {
    const uint32_t movn = 0x92800000, movz = 0xd2800000, movk = 0xf2800000;
    unsigned fill = value < 0 ? 0xffff : 0, first = 0;
    while (value != 0 && value != -1 && quarter(value, first) == fill)
        first++;
    arm_put(code, (fill ? movn : movz) | first << 21, to, quarter(value, first) ^ fill, 0);
    for (unsigned place = first + 1; place < 4; place++)
        if (quarter(value, place) != fill)
            arm_put(code, movk | place << 21, to, quarter(value, place), 0);
}

void arm_add_constant(CodeBuffer *code, unsigned to, unsigned from, int64_t value) {
    if (value >= 0 && value < 4096) {
        arm_put(code, 0x91000000 | (uint32_t)value << 10, to, from, 0);
    } else if (value < 0 && value > -4096) {
        arm_put(code, 0xd1000000 | (uint32_t)-value << 10, to, from, 0);
    } else {
        arm_constant(code, ARM_SECOND_SCRATCH, value);
        arm_put(code, 0x8b206000, to, from, ARM_SECOND_SCRATCH); /* the form that takes SP */
    }
}

void arm_access_indexed(CodeBuffer *code, uint32_t opcode, unsigned data, unsigned base,
                        unsigned index, bool is_scaled) {
    arm_put(code, opcode | 0x00206800 | is_scaled << 12, data, base, index);
}

void arm_access(CodeBuffer *code, uint32_t opcode, unsigned shift, unsigned data, unsigned base,
                int32_t offset) {
    uint32_t cells = (uint32_t)offset >> shift;
    if (cells < 4096 && cells << shift == (uint32_t)offset) {
        arm_put(code, opcode | 0x01000000 | cells << 10, data, base, 0);
    } else if (offset >= -256 && offset < 256) {
        arm_put(code, opcode | ((uint32_t)offset & 0x1ff) << 12, data, base, 0);
    } else {
        arm_constant(code, ARM_SECOND_SCRATCH, offset);
        arm_access_indexed(code, opcode, data, base, ARM_SECOND_SCRATCH, false);
    }
}

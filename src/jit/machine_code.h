/* machine_code.h: the bytes that an assembler writes, and the executable copy of them.
 *
 * No page is ever writable and executable at once. */
#ifndef TWILL_JIT_MACHINE_CODE_H
#define TWILL_JIT_MACHINE_CODE_H

#include "base/object.h"

/* Code that is being written. It is a temporary. */
typedef struct {
    Object object;
    uint8_t *bytes;
    size_t length, capacity;
} CodeBuffer;

CodeBuffer *code_buffer_new(void);

/* The slow path of code_put(). */
void code_buffer_grow(CodeBuffer *code);

/* Appends the low `count` bytes of a word, least first. Both processors are little-endian. */
static inline void code_put(CodeBuffer *code, uint64_t word, size_t count) {
    if (UNLIKELY(code->length + sizeof word > code->capacity))
        code_buffer_grow(code);
    __builtin_memcpy(code->bytes + code->length, &word, sizeof word);
    code->length += count;
}

typedef struct {
    Object object;
    void *entry; /* the first byte */
    size_t bytes;
} MachineCode;

/* A temporary, or NULL if the system refuses executable memory. */
MachineCode *machine_code_install(const CodeBuffer *code);

#endif

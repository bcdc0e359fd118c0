/* objdump reads each vector assembler's code as the listings beside this file say, whatever the
 * host. A listing is not checked where objdump lacks its architecture. That the code computes the
 * right bits is for ir/fusion_test.c to check. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../harness/check.h"
#include "jit/vector_code.h"

static bool goes_with(VectorOp op, DType real) {
    if (op == VECTOR_FROM_F32 || op == VECTOR_TO_F32)
        return real == F64;
    return real == F32 ||
           !(op == VECTOR_FROM_BF16 || op == VECTOR_TO_BF16 || op == VECTOR_FROM_F16 ||
             op == VECTOR_TO_F16 || op == VECTOR_OR_MASKED || op == VECTOR_ADD_BITS ||
             op == VECTOR_HIGH_HALF);
}

/* The two real types have high register numbers in different fields. */
static void emit_operations(const VectorAssembler *as) {
    int last = as->target->registers - 1;
    const int *registers =
        as->real == F32 ? (int[]){last, 1, 9, 3, last - 1} : (int[]){2, last, last - 1, 10, 5};
    for (VectorOp op = VECTOR_ADD; op <= VECTOR_TO_F32; op++)
        if (goes_with(op, as->real))
            as->target->compute(as, op, registers[0], registers + 1);
    as->target->constant(as, registers[0], as->real == F32 ? 0x80000000 : INT64_MAX);
    as->target->broadcast(as, registers[0], MOST_LOOP_OPERANDS - 1);
}

static void emit_accesses(const VectorAssembler *as) {
    for (size_t size = 1; size <= dtype_size(as->real); size *= 2) {
        if (size == 2 && as->real == F64)
            continue;
        VectorAddress whole = {.operand = 1, .size = size, .offset = as->lanes * size};
        VectorAddress tail = {.operand = 2, .size = size, .is_tail = true};
        as->target->load(as, 12, whole);
        as->target->store(as, 12, whole);
        as->target->load(as, 4, tail);
        as->target->store(as, 4, tail);
    }
    as->target->store(
        as, 0, (VectorAddress){.base = IN_SPILLS, .size = dtype_size(as->real), .offset = 1 << 16});
}

/* The sum of each row of x times that row's number. */
static void emit_loop(CodeBuffer *code, const VectorTarget *target) {
    static const LoopBody body = {
        .real = F32,
        .count = 4,
        .operands = 3,
        .step = {{.action = LOOP_LOAD, .dtype = F32},
                 {.action = LOOP_LOAD_ROW, .dtype = F32, .operand = 1},
                 {.action = LOOP_MAP, .kind = MAP_MUL, .in = {0, 1}},
                 {.action = LOOP_SUM, .dtype = F32, .operand = 2, .in = {2}}}};
    vector_code_emit(code, target, &body);
}

static const CodeBuffer *sample_code(const VectorTarget *target) {
    CodeBuffer *code = code_buffer_new();
    emit_loop(code, target);
    for (size_t size = 4; size <= 8; size *= 2) {
        VectorAssembler as = {.code = code,
                              .target = target,
                              .real = size == 4 ? F32 : F64,
                              .lanes = target->bytes / size};
        emit_operations(&as);
        emit_accesses(&as);
    }
    return code;
}

/* Keeps the instructions alone, without what differs between versions of objdump. */
#define INSTRUCTIONS                                                                               \
    "sed -n 's,[[:space:]]*//.*,,; s/{evex} //; s/^ *[0-9a-f]*:[[:space:]]*//p' | "                \
    "tr -s '\t ' ' ' | sed 's/ $//'"

/* NOLINTBEGIN(cert-env33-c): the commands are made of constants and a name from mkstemp */
static void check_listing(const VectorTarget *target, const char *objdump, const char *machine) {
    if (system(scratch_text("%s -i 2>/dev/null | grep -q %.4s", objdump, machine)) != 0) {
        printf("%s cannot read %s, so its listing is not checked\n", objdump, target->name);
        return;
    }
    const CodeBuffer *code = sample_code(target);
    char path[] = "/tmp/twill-code-XXXXXX";
    int file = mkstemp(path);
    CHECK(write(file, code->bytes, code->length) == (ssize_t)code->length, "cannot write %s", path);
    close(file);
    fflush(stdout);
    int status = system(scratch_text("%s -D -b binary -m %s --no-show-raw-insn %s | " INSTRUCTIONS
                                     " | diff tests/jit/%s.listing -",
                                     objdump, machine, path, target->name));
    CHECK(status == 0, "objdump reads other instructions for %s", target->name);
    unlink(path);
}
/* NOLINTEND(cert-env33-c) */

static void the_code_reads_as_listed(void) {
    check_listing(&avx2_vectors, "x86_64-linux-gnu-objdump", "i386:x86-64 -M intel");
    check_listing(&avx512_vectors, "x86_64-linux-gnu-objdump", "i386:x86-64 -M intel");
    check_listing(&neon_vectors, "aarch64-linux-gnu-objdump", "aarch64");
}

int main(void) {
    RUN(the_code_reads_as_listed);
    return check_summary();
}

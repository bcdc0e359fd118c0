#include "jit/scalar.h"

#include <string.h>

#include "kernel/kernel.h"

#define UNBOUND UINT32_MAX

const ScalarTarget *scalar_target(void) {
    const char *isa = kernel_isa();
    if (strcmp(isa, "avx2") == 0 || strcmp(isa, "avx512") == 0) {
#ifdef __x86_64__
        return &scalar_x86;
#endif
    }
    return strcmp(isa, "neon") == 0 ? &scalar_arm : NULL;
}

static void destroy_assembler(Object *object) {
    Assembler *as = (Assembler *)object;
    release(as->code);
    memory_free(as->labels, as->label_capacity * sizeof *as->labels);
    memory_free(as->uses, as->use_capacity * sizeof *as->uses);
    memory_free(as, sizeof *as);
}

Assembler *assembler_new(const ScalarTarget *target) {
    static const Class assembler_class = {.destroy = destroy_assembler};
    CodeBuffer *code = code_buffer_new();
    Assembler *as = object_new(&assembler_class, sizeof *as);
    *as = (Assembler){.object = as->object, .target = target, .code = retain(code)};
    return temporary(as);
}

Label asm_label(Assembler *as) {
    as->labels =
        memory_reserve(as->labels, &as->label_capacity, as->label_count + 1, sizeof *as->labels);
    as->labels[as->label_count] = UNBOUND;
    return (Label)as->label_count++;
}

void asm_bind(Assembler *as, Label label) {
    assert(as->labels[label] == UNBOUND);
    as->labels[label] = (uint32_t)as->code->length;
}

void asm_refer(Assembler *as, Label label) {
    as->uses = memory_reserve(as->uses, &as->use_capacity, as->use_count + 1, sizeof *as->uses);
    as->uses[as->use_count++] = (LabelUse){.place = (uint32_t)as->code->length - 4, .label = label};
}

bool assembler_link(Assembler *as) {
    for (; as->use_count > 0; as->use_count--) {
        LabelUse use = as->uses[as->use_count - 1];
        uint32_t goal = as->labels[use.label];
        assert(goal != UNBOUND);
        if (!as->target->patch(as->code->bytes + use.place, (ptrdiff_t)goal - use.place))
            return false;
    }
    return true;
}

MachineCode *assembler_finish(Assembler *as) {
    return assembler_link(as) ? machine_code_install(as->code) : NULL;
}

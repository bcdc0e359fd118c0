#include "jit/machine_code.h"

#include <string.h>
#include <sys/mman.h>

static void destroy_buffer(Object *object) {
    CodeBuffer *code = (CodeBuffer *)object;
    memory_free(code->bytes, code->capacity);
    memory_free(code, sizeof *code);
}

CodeBuffer *code_buffer_new(void) {
    static const Class buffer_class = {.destroy = destroy_buffer};
    CodeBuffer *code = object_new(&buffer_class, sizeof *code);
    *code = (CodeBuffer){.object = code->object};
    return temporary(code);
}

void code_buffer_grow(CodeBuffer *code) {
    enum { LEAST_ROOM = 1024 };
    code->bytes = memory_reserve(code->bytes, &code->capacity, code->length + LEAST_ROOM, 1);
}

static void destroy_code(Object *object) {
    MachineCode *code = (MachineCode *)object;
    if (code->entry)
        munmap(code->entry, code->bytes);
    memory_free(code, sizeof *code);
}

MachineCode *machine_code_install(const CodeBuffer *code) {
    static const Class code_class = {.destroy = destroy_code};
    MachineCode *installed = object_new(&code_class, sizeof *installed);
    *installed = (MachineCode){.object = installed->object, .bytes = code->length};
    temporary(installed);
    char *pages =
        mmap(NULL, code->length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return NULL;
    installed->entry = memcpy(pages, code->bytes, code->length);
    if (mprotect(pages, code->length, PROT_READ | PROT_EXEC) != 0)
        return NULL;
    __builtin___clear_cache(pages, pages + code->length);
    return installed;
}

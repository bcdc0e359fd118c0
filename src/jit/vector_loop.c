/* The runtime's cache of vector loops. It is set-associative and evicts the least recently used.
 * It outlives every program's values, so it takes its memory from malloc and not from the heap. */
#include "jit/vector_loop.h"

#include <alloca.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/compiling.h"
#include "base/error.h"
#include "jit/vector_code.h"
#include "tensor/dtype.h"

enum {
    SET_BITS = 7,
    WAYS = 4,
    HOT_WORK = 1 << 20, /* steps on elements. The executor takes longer for them than compiling. */
};

typedef void LoopFunction(LoopOperand *operands, size_t rows, size_t columns, void *spills);

struct VectorLoop {
    Object object;
    const VectorTarget *target;
    size_t work; /* asked of it since the last attempt to compile */
    void *entry; /* NULL until it is compiled */
    size_t code_bytes, spill_bytes;
    DType real;
    size_t count;
    LoopStep step[];
};

typedef struct LoopCache {
    VectorLoop *set[1 << SET_BITS][WAYS]; /* each has its most recently used first */
} LoopCache;

static const VectorTarget *target_in_use(void) {
    static const VectorTarget *const targets[] = {&avx512_vectors, &avx2_vectors, &neon_vectors};
    const char *isa = kernel_isa();
#ifdef AVX512_IS_EMULATED
    isa = strcmp(isa, "avx512") == 0 ? "avx2" : isa;
#endif
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        if (strcmp(isa, targets[i]->name) == 0)
            return targets[i];
    return NULL;
}

size_t vector_loop_bytes(void) {
    const VectorTarget *target = compile_mode() == COMPILE_NEVER ? NULL : target_in_use();
    return target ? target->bytes : 0;
}

static void *allocated(size_t bytes) {
    void *block = calloc(1, bytes);
    if (!block)
        fail("out of memory");
    return block;
}

static void destroy_loop(Object *object) {
    VectorLoop *loop = (VectorLoop *)object;
    if (loop->entry)
        munmap(loop->entry, loop->code_bytes);
    free(loop);
}

static VectorLoop *loop_new(const LoopBody *body, const VectorTarget *target) {
    static const Class loop_class = {.destroy = destroy_loop};
    VectorLoop *loop = allocated(sizeof *loop + body->count * sizeof(LoopStep));
    *loop = (VectorLoop){.object = {.class = &loop_class, .references = 1},
                         .target = target,
                         .real = body->real,
                         .count = body->count};
    memcpy(loop->step, body->step, body->count * sizeof(LoopStep));
    return loop;
}

static void free_cache(LoopCache *cache) {
    for (size_t set = 0; set < COUNT_OF(cache->set); set++)
        for (size_t way = 0; way < WAYS && cache->set[set][way]; way++)
            release(cache->set[set][way]);
    free(cache);
}

static VectorLoop **set_of(const LoopBody *body) {
    FusionState *fusion = &runtime()->fusion;
    if (!fusion->loops) {
        fusion->loops = allocated(sizeof(LoopCache));
        fusion->free_loops = free_cache;
    }
    uint64_t hash = body->real, word;
    static_assert(sizeof(LoopStep) == sizeof word, "a step is hashed as one word");
    for (size_t i = 0; i < body->count; i++) {
        memcpy(&word, &body->step[i], sizeof word);
        hash = (hash ^ hash >> 32 ^ word) * 0x9e3779b97f4a7c15;
    }
    return fusion->loops->set[hash >> (64 - SET_BITS)];
}

static bool is_loop_of(const VectorLoop *loop, const LoopBody *body, const VectorTarget *target) {
    return loop && loop->target == target && loop->real == body->real &&
           loop->count == body->count &&
           memcmp(loop->step, body->step, body->count * sizeof(LoopStep)) == 0;
}

static VectorLoop *cached_loop(const LoopBody *body, const VectorTarget *target) {
    VectorLoop **set = set_of(body);
    size_t way = 0;
    while (way < WAYS && !is_loop_of(set[way], body, target))
        way++;
    VectorLoop *loop = way < WAYS ? set[way] : loop_new(body, target);
    if (way == WAYS)
        release_if_any(set[--way]);
    memmove(set + 1, set, way * sizeof(VectorLoop *));
    return set[0] = loop;
}

static void compile(VectorLoop *loop, const LoopBody *body) {
    Mark mark = temporaries_mark();
    CodeBuffer *code = code_buffer_new();
    loop->work = 0;
    loop->spill_bytes = vector_code_emit(code, loop->target, body);
    MachineCode *installed = machine_code_install(code);
    if (installed) {
        loop->entry = installed->entry;
        loop->code_bytes = installed->bytes;
        installed->entry = NULL;
    }
    FILE *dump = runtime()->compiling.dump;
    if (installed && dump) {
        fprintf(dump, "kernel in %s for %s, %zu bytes\n", dtype_name(body->real),
                loop->target->name, loop->code_bytes);
        loop_body_print(dump, body);
    }
    temporaries_cut(mark);
}

const VectorLoop *vector_loop_for(const LoopBody *body, size_t elements) {
    const VectorTarget *target = target_in_use();
    if (!target)
        return NULL;
    VectorLoop *loop = cached_loop(body, target);
    if (!loop->entry) {
        loop->work += min_size(elements, HOT_WORK) * body->count;
        if (loop->work >= HOT_WORK || compile_mode() == COMPILE_ALWAYS)
            compile(loop, body);
    }
    return loop->entry ? temporary(retain(loop)) : NULL;
}

void vector_loop_run(const VectorLoop *loop, LoopOperand *operands, size_t rows, size_t columns) {
    char *spills = alloca(loop->spill_bytes + CACHE_LINE);
    LoopFunction *function;
    memcpy(&function, &loop->entry, sizeof function);
    function(operands, rows, columns, spills + -(uintptr_t)spills % CACHE_LINE);
}

static void print_map(FILE *out, const LoopStep *step) {
    static const char *const names[] = {
#define PRIMITIVE(NAME, name, ...) [MAP_##NAME] = #name,
#define FUNCTION PRIMITIVE
#include "kernel/elementwise.inc"
    };
    fputs(names[step->kind], out);
    for (int i = 0; i < map_arity(step->kind); i++)
        fprintf(out, " v%d", step->in[i]);
}

void loop_body_print(FILE *out, const LoopBody *body) {
    static const char *const subscripts[] = {
        [LOOP_LOAD] = "[row, column]", [LOOP_LOAD_ROW] = "[row]", [LOOP_LOAD_SCALAR] = ""};
    for (size_t i = 0; i < body->count; i++) {
        const LoopStep *step = &body->step[i];
        const char *dtype = dtype_name(step->dtype);
        if (step->action == LOOP_STORE) {
            fprintf(out, "  a%d[row, column]: %s = v%d", step->operand, dtype, step->in[0]);
        } else if (step->action == LOOP_SUM) {
            fprintf(out, "  a%d[row, lane] += v%d", step->operand, step->in[0]);
        } else if (step->action == LOOP_MAP) {
            fprintf(out, "  v%zu = ", i);
            print_map(out, step);
        } else {
            fprintf(out, "  v%zu = a%d%s: %s", i, step->operand, subscripts[step->action], dtype);
        }
        fputc('\n', out);
    }
}

#include "api/side_stack.h"

#include <sys/mman.h>
#ifdef TWILL_SANITIZE
#include <sanitizer/common_interface_defs.h>
#endif

#include "base/stack_size.h"

enum { GUARD = 64 << 10, KEPT_BY_TRIM = 1 << 20 };

/* Calls body(data) with the stack pointer at `top`, having stored the present one in *left_at.
 * The frame pointer leads back, so debuggers and profilers see one stack. */
void call_on_stack(void *data, ProtectedFn *body, char *top, char **left_at);

#define DEFINE_CALL_ON_STACK(INSTRUCTIONS)                                                         \
    __asm__(".pushsection .text\n"                                                                 \
            ".p2align 4\n"                                                                         \
            ".globl call_on_stack\n"                                                               \
            ".hidden call_on_stack\n"                                                              \
            ".type call_on_stack, %function\n"                                                     \
            "call_on_stack:\n"                                                                     \
            ".cfi_startproc\n" INSTRUCTIONS ".cfi_endproc\n"                                       \
            ".size call_on_stack, . - call_on_stack\n"                                             \
            ".popsection\n")

#if defined(__x86_64__)
DEFINE_CALL_ON_STACK("push %rbp\n"
                     ".cfi_def_cfa_offset 16\n"
                     ".cfi_offset %rbp, -16\n"
                     "mov %rsp, %rbp\n"
                     ".cfi_def_cfa_register %rbp\n"
                     "mov %rsp, (%rcx)\n"
                     "mov %rdx, %rsp\n"
                     "call *%rsi\n"
                     "leave\n"
                     ".cfi_def_cfa %rsp, 8\n"
                     "ret\n");
#elif defined(__aarch64__)
DEFINE_CALL_ON_STACK("stp x29, x30, [sp, -16]!\n"
                     ".cfi_def_cfa_offset 16\n"
                     ".cfi_offset x29, -16\n"
                     ".cfi_offset x30, -8\n"
                     "mov x29, sp\n"
                     ".cfi_def_cfa_register x29\n"
                     "str x29, [x3]\n"
                     "mov sp, x2\n"
                     "blr x1\n"
                     "mov sp, x29\n"
                     "ldp x29, x30, [sp], 16\n"
                     ".cfi_def_cfa sp, 0\n"
                     ".cfi_restore x29\n"
                     ".cfi_restore x30\n"
                     "ret\n");
#else
#error "twill runs on x86-64 and AArch64"
#endif

/* A limit on address space may refuse the full size. */
bool side_stack_map(SideStack *stack) {
    for (size_t size = large_stack_size(); size > STACK_MARGIN; size /= 4) {
        char *bottom = mmap(NULL, size, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
        if (bottom != MAP_FAILED) {
            mprotect(bottom, GUARD, PROT_NONE);
            madvise(bottom, size, MADV_NOHUGEPAGE); /* or each runtime would start at 2 MiB */
            *stack = (SideStack){.bottom = bottom, .size = size};
            return true;
        }
    }
    return false;
}

void side_stack_unmap(SideStack *stack) {
    munmap(stack->bottom, stack->size);
}

void side_stack_trim(SideStack *stack) {
    madvise(stack->bottom, stack->size - KEPT_BY_TRIM, MADV_DONTNEED);
}

typedef struct {
    ProtectedFn *body;
    void *data;
    StackBounds to, *from; /* the second is learnt on arrival */
    char *top, **left_at;
} Excursion;

#ifdef TWILL_SANITIZE

static void arrive(void *data) {
    const Excursion *trip = data;
    __sanitizer_finish_switch_fiber(NULL, &trip->from->bottom, &trip->from->size);
    trip->body(trip->data);
    __sanitizer_start_switch_fiber(NULL, trip->from->bottom, trip->from->size);
}

static void make_excursion(Excursion trip) {
    void *frames;
    __sanitizer_start_switch_fiber(&frames, trip.to.bottom, trip.to.size);
    call_on_stack(&trip, arrive, trip.top, trip.left_at);
    __sanitizer_finish_switch_fiber(frames, NULL, NULL);
}

#else

static void make_excursion(Excursion trip) {
    call_on_stack(trip.data, trip.body, trip.top, trip.left_at);
}

#endif

void side_stack_run(SideStack *stack, ProtectedFn *body, void *data) {
    uintptr_t outer_top = stack_top;
    stack_top = (uintptr_t)stack->bottom + stack->size;
    context.stack_limit = (uintptr_t)stack->bottom + STACK_MARGIN;
    make_excursion((Excursion){.body = body,
                               .data = data,
                               .to = {stack->bottom, stack->size},
                               .from = &stack->origin,
                               .top = stack->bottom + stack->size,
                               .left_at = &stack->left_at});
    stack_top = outer_top;
}

void side_stack_run_outside(SideStack *stack, ProtectedFn *body, void *data) {
    uintptr_t own_top = stack_top;
    StackBounds from;
    char *left_at;
    stack_top = 0;
    make_excursion((Excursion){.body = body,
                               .data = data,
                               .to = stack->origin,
                               .from = &from,
                               .top = stack->left_at,
                               .left_at = &left_at});
    stack_top = own_top;
}

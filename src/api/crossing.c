#include "api/crossing.h"

/* Reading the control registers is far quicker than fegetenv(), and they are nearly always right.
 * On x86-64 the C library takes its rounding from the x87's. */
static bool has_default_mode(void) {
#if defined(__x86_64__)
    enum { SSE_FLAGS = 0x3F, SSE_DEFAULT = 0x1F80, X87_DEFAULT = 0x37F };
    uint16_t x87 = 0;
    __asm__ volatile("fnstcw %0" : "=m"(x87));
    return (__builtin_ia32_stmxcsr() & ~SSE_FLAGS) == SSE_DEFAULT && x87 == X87_DEFAULT;
#else
    uint64_t control = 0;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    return control == 0;
#endif
}

static void put_host_aside(Crossing *crossing) {
    crossing->context = context;
    crossing->locale = uselocale(crossing->c_locale);
    crossing->has_own_mode = !has_default_mode();
    if (crossing->has_own_mode) {
        fegetenv(&crossing->mode);
        fesetenv(FE_DFL_ENV);
    }
}

static void bring_host_back(const Crossing *crossing) {
    if (crossing->has_own_mode)
        fesetenv(&crossing->mode);
    uselocale(crossing->locale);
    context = crossing->context;
}

bool crossing_open(Crossing *crossing, Runtime *runtime) {
    *crossing = (Crossing){.runtime = runtime, .c_locale = newlocale(LC_ALL_MASK, "C", NULL)};
    if (crossing->c_locale && side_stack_map(&crossing->stack))
        return true;
    if (crossing->c_locale)
        freelocale(crossing->c_locale);
    return false;
}

void crossing_close(Crossing *crossing) {
    side_stack_unmap(&crossing->stack);
    freelocale(crossing->c_locale);
}

void cross_in(Crossing *crossing, ProtectedFn *body, void *data) {
    crossing->is_entered = true;
    put_host_aside(crossing);
    context = (Context){0};
    runtime_enter(crossing->runtime);
    side_stack_run(&crossing->stack, body, data);
    runtime_leave();
    bring_host_back(crossing);
    crossing->is_entered = false;
}

void cross_out(Crossing *crossing, ProtectedFn *body, void *data) {
    Context inside = context;
    bring_host_back(crossing);
    side_stack_run_outside(&crossing->stack, body, data);
    put_host_aside(crossing);
    context = inside;
}

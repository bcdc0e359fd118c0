/* The switch of stack and of floating-point mode, which is written for each processor. It is here
 * since CI runs this folder on AArch64 too. */
#include "api/crossing.h"

#include "../harness/check.h"

static Crossing crossing;

static bool is_on_side_stack(void) {
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    return here - (uintptr_t)crossing.stack.bottom < crossing.stack.size;
}

static void look_outside(void *outer) {
    CHECK(!is_on_side_stack() && fegetround() == FE_UPWARD && runtime() == outer, "outside");
}

static void fail_deeper(void *depth) {
    volatile char filler[1000] = {0};
    if (++*(size_t *)depth == 20000)
        fail("far down");
    if (filler[0] == 0)
        fail_deeper(depth);
    (void)filler[0];
}

static void look_inside(void *outer) {
    for (int i = 0; i < 2; i++) {
        CHECK(is_on_side_stack() && fegetround() == FE_TONEAREST && runtime() != outer, "inside");
        cross_out(&crossing, look_outside, outer);
    }
    size_t depth = 0;
    CHECK(!protect(fail_deeper, ignore_failure, &depth) && depth == 20000, "20 MB down and back");
}

static void each_side_has_its_own(void) {
    Runtime *outer = runtime(), *inner = runtime_new(stdout, stderr);
    CHECK(crossing_open(&crossing, inner), "opening");
    fesetround(FE_UPWARD);
    cross_in(&crossing, look_inside, outer);
    look_outside(outer);
    fesetround(FE_TONEAREST);
    crossing_close(&crossing);
    runtime_free(inner);
}

int main(void) {
    RUN(each_side_has_its_own);
    return check_summary();
}

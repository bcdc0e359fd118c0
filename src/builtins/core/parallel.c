/* Running a function on many cores and many machines. */
#include "parallel/pmap.h"

const Builtin parallel_builtins[] = {
    {.name = "pmap",
     .params = "f: Fn, xs: Seq",
     .result = "List",
     .doc = "As map, on all cores and ranks. Each item has its own random stream.",
     .body = parallel_map,
     .rule = RULE_MAP,
     .samples = "tensor(pmap(sin, v)); tensor(pmap(fn(x) = x * s, m))",
     .derivative = REFUSES_DERIVATIVE},
    {.name = "pmap_sum",
     .params = "f: Fn, xs: Seq",
     .result = "Any",
     .doc = "The sum of the results of pmap, which are trees of tensors, in one fixed order.",
     .body = parallel_sum,
     .rule = RULE_PMAP_SUM,
     .samples = "pmap_sum(sin, v); pmap_sum(fn(x) = x * s, m)",
     .derivative = REFUSES_DERIVATIVE},
    {0},
};

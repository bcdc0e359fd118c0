#include "check/rules/rules.h"

#include "base/memory.h"
#include "vm/invoke.h"

#define REDUCTIONS "sum mean prod median max min "
#define SCANS "cumsum cumprod cummax cummin "
#define CONSTRUCTORS "zeros ones fill eye rand randn linspace arange "
#define COMPARISONS "greater less greater_equal less_equal equal "
#define PRODUCTS "matmul dot linear "
#define TRANSCENDENTAL "exp log sin cos tanh sigmoid "

static const struct {
    unsigned traits;
    const char *names;
} traits_by_name[] = {
    {SHAPED | IN_BASE | KEEPS_UNITS,
     REDUCTIONS SCANS "relu abs clip tensor softmax flip roll sort cast "},
    {SHAPED | IN_BASE | JOINS_PIECES, "concat stack "},
    {SHAPED | IN_BASE | NEEDS_PLAIN, TRANSCENDENTAL "log1p expm1 erf lgamma tan "},
    {SHAPED | IN_BASE | MULTIPLIES | NEEDS_NUMBERS, PRODUCTS},
    {SHAPED | IN_BASE | DROPS_UNITS | MAKES_TENSOR | NEVER_BARE, CONSTRUCTORS},
    {SHAPED | IN_BASE | DROPS_UNITS | GIVES_MASK, COMPARISONS},
    {SHAPED | IN_BASE | DROPS_UNITS, "scalar item argmax argmin argtopk sign isnan shape "},
    {SHAPED | IN_BASE | SQUARES, "square "},
    {SHAPED | IN_BASE | TAKES_ROOT, "sqrt "},
    {SHAPED | IN_BASE | RAISES, "pow "},
    {SHAPED | IN_BASE,
     "floor ceil round maximum minimum where atan2 logsumexp log_softmax var diff "
     "topk reshape broadcast_to transpose squeeze unsqueeze pad split gather take_along einsum "
     "conv2d maxpool2d avgpool2d zeros_like ones_like "},
    {SHAPED | DROPS_UNITS, "argsort numel "},
    {TAKES_IDS, "tensor gather "},
    {DIVIDES_SIZES, "reshape split "},
    {RULE_FIRST, "sort split arange conv2d "},
    {GIVES_PIECES, "split "},
    {SETS_DTYPE, "cast "},
    {NEVER_BARE, "scalar "},
    {TAKES_SIZES, "zeros ones fill rand randn reshape broadcast_to split "},
    {NEEDS_ONE_ELEMENT, "item "},
    {SPARES_EMPTY, "max min median argmax argmin "},
    {SPARES_ALL, "tensor scalar clip pow "},
    {NEEDS_NUMBERS, REDUCTIONS TRANSCENDENTAL
     "argmax argmin sqrt square abs relu softmax logsumexp transpose reshape shape broadcast_to "
     "cumsum cumprod flip roll diff "},
    {SPARES_SCALARS,
     SCANS "softmax flip roll sort argmax argmin logsumexp diff topk argtopk split gather concat "},

    {PURE | IN_BASE, "int i64 f64 f64_of_i64 i64_of_f64 str chr slice i64_of_str str_to_f64 "},
    {PURE, "f64_trunc f64_floor f64_ceil f64_round f64_sqrt f64_exp f64_log f64_pow f64_mod "
           "band bor xor bnot shl shr and or "},
    {IN_BASE,
     "len nbytes dtype quantize gbm_predict stop_grad list range map zip append enumerate columns "
     "permutation print save write_frame format mtime mono_ns mem_allocs mem_bytes mem_live_bytes "
     "mem_tensors str_quote f64_to_str f64_hex num_to_text bytes_to_str read_text_or resolve_path "
     "path_join path_base path_dir path_ext path_stem path_normalize dict_has is_same "
     "is_tty_stdout all_finite path_exists path_is_dir path_is_abs mem_counters_available arr "
     "arr_new arr_of_tensor dict_keys args dict_new bytes_new dict_get env read_file read_file_at "
     "temp_dir cwd write_file mkdir_all remove_file remove_dir remove_all rename "},
    {IN_BASE | GIVES_I64, "i64_of_f64 clock_now_ms file_size buf_len buf_get8 rng_open "},

    {WRITES_FILES,
     "write_file write_text_or append_file rename remove_file remove_dir remove_all "},
    {CHANGES_LIST, "push arr_push pop arr_clear "},
    {CHANGES_DICT, "dict_set dict_del "},
};

static const Rule *const rule_families[] = {making_rules, tensor_rules,    list_rules,  keyed_rules,
                                            tree_rules,   transform_rules, output_rules};

typedef struct {
    Object object;
    unsigned traits;
    const Rule *rule;
} Knowledge;

static void destroy_knowledge(Object *object) {
    memory_free(object, sizeof(Knowledge));
}

static bool lists_name(const char *names, const char *name) {
    size_t length = strlen(name);
    for (const char *at = names; (at = strstr(at, name)); at += length)
        if ((at == names || at[-1] == ' ') && (at[length] == ' ' || at[length] == '\0'))
            return true;
    return false;
}

/* The machine keeps it for its later checks. */
static const Knowledge *knowledge_of(Machine *machine, const char *name) {
    static const Class class = {destroy_knowledge};
    Value kept = table_get_c(machine->knowledge, name);
    if (!is_absent(kept))
        return (const Knowledge *)kept.object;
    Knowledge *known = temporary(object_new(&class, sizeof *known));
    *known = (Knowledge){.object = known->object};
    for (size_t i = 0; i < COUNT_OF(traits_by_name); i++)
        if (lists_name(traits_by_name[i].names, name))
            known->traits |= traits_by_name[i].traits;
    for (size_t i = 0; i < COUNT_OF(rule_families); i++)
        for (const Rule *rule = rule_families[i]; rule->names && !known->rule; rule++)
            known->rule = lists_name(rule->names, name) ? rule : NULL;
    table_set_c(machine->knowledge, name, object_value(KIND_INTERNAL, known));
    return known;
}

const AbstractValue *abstract_builtin(Checker *c, const Builtin *builtin) {
    const Knowledge *known = knowledge_of(c->machine, builtin->name);
    return abstract_function(c, (Callee){CALLEE_BUILTIN, .builtin = builtin,
                                         .signature = signature_of(c->machine, builtin),
                                         .rule = known->rule, .traits = known->traits});
}

AbstractKind kind_written_by(const Callee *builtin) {
    if (builtin->traits & CHANGES_LIST)
        return ABSTRACT_LIST;
    return builtin->traits & CHANGES_DICT ? ABSTRACT_DICT : ABSTRACT_UNKNOWN;
}

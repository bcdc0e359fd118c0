#include "check/rules/rules.h"

#include "base/memory.h"
#include "vm/invoke.h"

static const struct {
    unsigned traits;
    const char *names;
} traits_by_name[] = {
    {SHAPED | KEEPS_UNITS,
     "sum mean prod median max min cumsum cumprod cummax cummin relu abs clip "
     "tensor softmax flip roll sort cast"},
    {SHAPED | JOINS_PIECES, "concat stack"},
    {SHAPED | NEEDS_PLAIN, "exp log sin cos tanh sigmoid log1p expm1 erf lgamma tan"},
    {SHAPED | MULTIPLIES, "matmul dot linear"},
    {SHAPED | DROPS_UNITS | MAKES_TENSOR | NEVER_BARE,
     "zeros ones fill eye rand randn linspace arange"},
    {SHAPED | DROPS_UNITS | GIVES_MASK, "greater less greater_equal less_equal equal"},
    {SHAPED | DROPS_UNITS, "scalar item argmax argmin argsort argtopk sign isnan shape numel"},
    {SHAPED | SQUARES, "square"},
    {SHAPED | TAKES_ROOT, "sqrt"},
    {SHAPED | RAISES, "pow"},
    {SHAPED, "floor ceil round maximum minimum where atan2 logsumexp log_softmax var diff topk "
             "reshape broadcast_to transpose squeeze unsqueeze pad split gather take_along einsum "
             "conv2d maxpool2d avgpool2d zeros_like ones_like"},
    {TAKES_IDS, "tensor gather"},
    {DIVIDES_SIZES, "reshape split"},
    {RULE_FIRST, "sort split arange conv2d"},
    {GIVES_PIECES, "split"},
    {SETS_DTYPE, "cast"},
    {NEVER_BARE, "scalar"},

    {PURE | DROPS_UNITS, "int i64 f64 f64_of_i64 i64_of_f64"},
    {PURE, "f64_trunc f64_floor f64_ceil f64_round f64_sqrt f64_exp f64_log f64_sin f64_cos "
           "f64_tanh f64_pow f64_mod f64_fma f64_signbit f64_bits f64_bits_hi f64_bits_lo "
           "f64_from_bits f64_from_halves band bor xor bnot shl shr and or "
           "str chr slice i64_of_str str_to_f64 f64_to_str f64_hex num_to_text"},

    {WRITES_FILES, "write_file write_text_or append_file write_frame save save_value rename "
                   "mkdir_all remove_file remove_dir remove_all"},
    {CHANGES_LIST, "push arr_push pop arr_clear"},
    {CHANGES_DICT, "dict_set dict_del"},
};

static const BuiltinRule *const rule_families[] = {
    making_rules, tensor_rules, list_rules, keyed_rules, tree_rules, transform_rules, output_rules};

static void destroy_model(Object *object) {
    memory_free(object, sizeof(BuiltinModel));
}

static bool lists_name(const char *names, Chars name) {
    for (const char *at = names; (at = strstr(at, name.bytes)); at += name.length)
        if ((at == names || at[-1] == ' ') && (at[name.length] == ' ' || at[name.length] == '\0'))
            return true;
    return false;
}

/* The machine keeps the model for its later checks. */
static const BuiltinModel *find_model(Machine *machine, const Builtin *builtin) {
    static const Class class = {.destroy = destroy_model};
    Chars name = chars_of(builtin->name);
    Value kept = table_get_c(machine->knowledge, builtin->name);
    if (!is_absent(kept))
        return (const BuiltinModel *)kept.object;
    const Signature *signature = signature_of(machine, builtin);
    BuiltinModel *model = temporary(object_new(&class, sizeof *model));
    *model = (BuiltinModel){.object = model->object, .signature = signature};
    for (size_t i = 0; i < COUNT_OF(traits_by_name); i++)
        if (lists_name(traits_by_name[i].names, name))
            model->traits |= traits_by_name[i].traits;
    for (size_t i = 0; i < COUNT_OF(rule_families) && !model->rule; i++)
        for (const BuiltinRule *rule = rule_families[i]; rule->names && !model->rule; rule++)
            model->rule = lists_name(rule->names, name) ? rule : NULL;
    table_set_c(machine->knowledge, builtin->name, object_value(KIND_INTERNAL, model));
    return model;
}

const BuiltinModel *model_of(Checker *c, Callee *builtin) {
    if (!builtin->model)
        builtin->model = find_model(c->machine, builtin->builtin);
    return builtin->model;
}

AbstractKind kind_written_by(unsigned traits) {
    if (traits & CHANGES_LIST)
        return ABSTRACT_LIST;
    return traits & CHANGES_DICT ? ABSTRACT_DICT : ABSTRACT_UNKNOWN;
}

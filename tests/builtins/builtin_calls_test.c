/* Every builtin and operator, on awkward arguments. Each call gives a value or a placed error and
 * leaves no memory behind; the checker takes little memory over it, and refuses none that runs.
 *
 * `builtin_calls_test TIMES [NAME]` draws that many times more calls, perhaps of one builtin. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "../harness/check.h"
#include "../harness/folder.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "base/os/draft.h"
#include "base/stack.h"
#include "builtins/table.h"
#include "check/check.h"
#include "vm/eval/top_level.h"
#include "vm/machine.h"
#include "vm/signature.h"

enum {
    DRAWS_PER_PARAMETER = 24,
    STEPS = 2000,
    MEMORY_TO_RUN = 4 << 20,
    MEMORY_TO_CHECK = 1 << 30,
    MOST_USED_BY_CHECKER = 4 << 20,
};

/* The calls run in a folder of their own, and no text here is a path that leads out of it. */
static const char *const awkward[] = {
    /* Numbers */
    "0", "1", "2", "3", "-1", "-2", "-0.0", "0.5", "-2.5", "64", "65", "1e7", "2147483648",
    "4294967296", "1e18", "-1e18", "1e300", "(0 / 0)", "(1 / 0)", "(-1 / 0)", "i64(2)",
    "9223372036854775807", "(i64(1) shl 63)",
    /* Tensors */
    "zeros()", "ones().to(f16)", "zeros(0)", "zeros(0, 3)", "zeros(2, 0)", "zeros(0, 0, f32)",
    "zeros(1e15, 0)", "zeros(0, 1e15)", "zeros(0, 1e15, 2)", "zeros(1, 0, 2, 2)",
    "zeros(0, 1, 1e8, 1e8)", "ones(1)", "[0, 1]", "[2, -1, 0]", "[1e18, 1e18]", "[0 / 0, 1 / 0]",
    "[[1, 2, 3], [4, 5, 6]]", "eye(2)", "ones(3, 2, i8)", "ones(2, bool)", "ones(2, 2, i32)",
    "ones(2, 3, bf16)", "ones(1, 3, 3)", "ones(1, 1, 2, 2)", "ones(5000, f32)", "zeros(ones(64))",
    /* Those that only the checker can hold */
    "zeros(1e7)", "ones(1e4, 1e4)", "zeros(1e6, 1e6, 1e6)",
    /* Texts */
    "\"\"", "\"a\"", "\"a.npy\"", "\"a.safetensors\"", "\"f32\"", "\"ij,jk->ik\"", "\"...i->i...\"",
    "\"{} {:>9.2f}\"", "(chr(0) + chr(255))", "buf_new(3)",
    /* The rest */
    "list()", "list(1, 0)", "list(\"a\", 1)", "list(zeros(0), ones(2))", "list(eye(2), eye(2))",
    "list(zeros(1e15, 0), zeros(1e15, 0))", "list(list())", "({})", "({a: [1, 2], b: [3, 4]})",
    "({a: \"x\", b: {c: 0}})", "dict_new()", "true", "unit", "None", "Some(1)", "(fn() = 1)",
    "(fn(x) = x)", "(fn(a, b) = a)", "sum", "quantize(eye(2))", "rng(1)",
    "gbm_fit(eye(2), [0, 1], {rounds: 1})"};

/* Each $ is an argument. */
static const char *const operators[] = {"-$",
                                        "not $",
                                        "$ + $",
                                        "$ / $",
                                        "$ // $",
                                        "$ % $",
                                        "$ ^ $",
                                        "$ @ $",
                                        "$ < $",
                                        "$ == $",
                                        "$ shl $",
                                        "[$, $]",
                                        "($)[$]",
                                        "($)[$:$]",
                                        "($)[$, $]",
                                        "($)[..., $:]",
                                        "($)($)",
                                        "($).to(i8)",
                                        "let x = $; x[$] = $",
                                        "let x = $; x[:, $] += $",
                                        "for x in $ { x }",
                                        "let (a, b) = $"};

enum { MOST_ARGUMENTS = 7 };

/* Calls whose arguments must agree in ways that chance seldom finds. Each argument in turn gives
 * way to every awkward one. */
typedef struct {
    const char *name, *rest; /* `rest` follows the first argument */
    const char *arguments[MOST_ARGUMENTS];
} SoundCall;

static const SoundCall sound_calls[] = {
    {"argtopk", ", $, $, $)", {"eye(2)", "1", "0", "true"}},
    {"avgpool2d", ", $, $, $)", {"ones(1, 3, 3)", "2", "1", "1"}},
    {"bpe_encode",
     ", $, $, $, $, $, $)",
     {"list(\"ab\")", "({a: 0})", "buf_new(16)", "\"a\"", "true", "true", "true"}},
    {"bpe_merges", ", $)", {"({a: 0, aa: 1})", "list(\"a a\")"}},
    {"conv1d", ", $, $, $, $, $)", {"ones(2, 3)", "ones(2, 1, 2)", "1", "1", "2", "2"}},
    {"conv2d", ", $, $, $, $, $)", {"ones(1, 3, 3)", "ones(1, 1, 2, 2)", "1", "1", "1", "1"}},
    {"conv_transpose2d",
     ", $, $, $, $, $, $)",
     {"ones(2, 3, 3)", "ones(2, 1, 2, 2)", "2", "1", "1", "2", "2"}},
    {"dict_must", ", $)", {"if true { let d = dict_new(); d[1] = 2; d }", "1"}},
    {"dot", ", $)", {"[0, 1]", "[0, 1]"}},
    {"einsum", ", $, $)", {"\"...j,jk\"", "eye(2)", "eye(2)"}},
    {"field", ", $)", {"({a: 1})", "\"a\""}},
    {"gbm_fit", ", $, {rounds: 2, max_depth: $, min_leaf: $})", {"eye(2)", "[0, 1]", "2", "1"}},
    {"gbm_predict", ", $)", {"gbm_fit(eye(2), [0, 1], {rounds: 1})", "eye(2)"}},
    {"linear", ", $)", {"eye(2)", "quantize(eye(2), 4)"}},
    {"load_metadata", ")", {"if true { save({}, \"a.safetensors\"); \"a.safetensors\" }"}},
    {"matmul", ", $)", {"eye(2)", "ones(1, 1, 2, 2)"}},
    {"maxpool2d", ", $, $, $)", {"ones(1, 3, 3)", "2", "1", "1"}},
    {"normalize_text", ", $)", {"\"a\"", "\"NFC\""}},
    {"pad", ", $, $, $, $)", {"eye(2)", "0", "1", "1", "2"}},
    {"read_csv", ", header = $, missing = $)", {"\"table.csv\"", "false", "[-9]"}},
    {"read_file_at", ", $, $)", {"\"table.csv\"", "1", "2"}},
    {"read_frame", ", header = $, missing = $)", {"\"table.csv\"", "false", "[-9]"}},
    {"read_json", ")", {"if true { write_file(\"a.json\", \"[1]\"); \"a.json\" }"}},
    {"read_table",
     ", sep = $, decimal = $, skip = $, header = true)",
     {"\"table.csv\"", "\",\"", "\".\"", "0"}},
    {"reduce_slices", ", $, $, $)", {"eye(2)", "[0, 1]", "[2, 2]", "\"max\""}},
    {"reduce_slices", ", $, $, $)", {"ones(2, 2, i32)", "[0]", "[0]", "\"sum\""}},
    {"regex_replace", ", $, $)", {"\"ab\"", "\"a\"", "\"c\""}},
    {"regex_split", ", $, $, $)", {"\"ab\"", "\"a\"", "\"removed\"", "true"}},
    {"resize", ", $, $, mode = $)", {"ones(1, 3, 3)", "2", "5", "\"bilinear\""}},
    {"rng_f64", ")", {"rng_open(1)"}},
    {"rng_norm", ")", {"rng_open(1)"}},
    {"rng_u53", ")", {"rng_open(1)"}},
    {"split", ", $, $)", {"eye(2)", "2", "0"}},
    {"split", ", sizes = $, axis = $)", {"eye(2)", "[1, 1]", "1"}},
    {"take_along", ", $, $)", {"eye(2)", "zeros(1, 2)", "0"}},
    {"topk", ", $, $, $)", {"eye(2)", "1", "0", "true"}},
    {"wordpiece_encode",
     ", $, $, $, $, $)",
     {"list(\"aa\")", "({a: 0})", "\"a\"", "\"\"", "9", "9"}},
};

/* What the transforms are given. */
static const char *const functions[] = {"sum", "(fn(x) = x)", "(fn(x) = sum(x * x))",
                                        "(fn(a, b = 1) = list(a, b))"};

static size_t times = 1;
static const char *only_name;
static Machine *machine;
static size_t values_given;                     /* by the calls so far */
static Value awkward_values[COUNT_OF(awkward)]; /* ABSENT for those that are too large */

/* One call. */

typedef struct {
    Module *module;
    Value result;
    char refusal[200]; /* the checker's */
    bool is_placed;
} Trial;

static const char *volatile latest_source = "";

static void name_the_latest_call(int signal_number) {
    /* NOLINTNEXTLINE(bugprone-signal-handler): the test has crashed, and has nothing to lose */
    dprintf(STDOUT_FILENO, "FAIL: signal %d in %s\n", signal_number, latest_source);
    _exit(1);
}

static void check_it(void *data) {
    Trial *trial = data;
    const Report *report = check_module(trial->module, CHECK_FOR_DIAGNOSTICS);
    for (const Diagnostic *diagnostic = report->diagnostics; diagnostic;
         diagnostic = diagnostic->next)
        if (diagnostic->is_error)
            snprintf(trial->refusal, sizeof trial->refusal, "%s", diagnostic->message);
}

static void run_it(void *data) {
    Trial *trial = data;
    bool returned;
    trial->result = machine_run(machine, trial->module, &returned);
}

static void note_the_place(void *data, UNUSED const char *message) {
    ((Trial *)data)->is_placed = context.at != NULL;
    context.at = NULL;
}

static bool runs(Trial *trial) {
    memory_pretend_installed(memory_use().live + MEMORY_TO_RUN);
    interrupt_after(STEPS);
    bool has_run = machine_protect(machine, run_it, note_the_place, trial);
    interrupt_reset();
    memory_pretend_installed(MEMORY_TO_CHECK);
    return has_run;
}

static bool runs_unheard(Trial *trial) {
    fflush(stdout);
    int output = dup(STDOUT_FILENO), errors = dup(STDERR_FILENO),
        sink = open("/dev/null", O_WRONLY);
    dup2(sink, STDOUT_FILENO);
    dup2(sink, STDERR_FILENO);
    bool has_run = runs(trial);
    fflush(stdout);
    dup2(output, STDOUT_FILENO);
    dup2(errors, STDERR_FILENO);
    close(output);
    close(errors);
    close(sink);
    return has_run;
}

static bool prints(const char *source) {
    static const char *const printers[] = {"print(",     "emit_line(", "write_out(",
                                           "write_err(", "plot(",      "print_table("};
    for (size_t i = 0; i < COUNT_OF(printers); i++)
        if (strstr(source, printers[i]))
            return true;
    return false;
}

static Trial trial_of(const char *source) {
    latest_source = source;
    return (Trial){.module = module_from_text(machine, "call.tw", chars_of(source)),
                   .result = ABSENT};
}

static void try_source(const char *source) {
    Mark mark = temporaries_mark();
    Trial trial = trial_of(source);
    size_t before = memory_use().allocated;
    CHECK(protect(check_it, ignore_failure, &trial), "the checker fails on %s", source);
    CHECK(memory_use().allocated - before < MOST_USED_BY_CHECKER,
          "the checker takes %zu bytes for %s", memory_use().allocated - before, source);
    bool has_run = prints(source) ? runs_unheard(&trial) : runs(&trial);
    values_given += has_run;
    if (has_run)
        CHECK(!trial.refusal[0], "%s runs, but is refused: %s", source, trial.refusal);
    else
        CHECK(trial.is_placed, "%s fails at no place", source);
    /* Closures point into the module, so they go first. */
    retain(trial.module);
    temporaries_cut(mark);
    collect_cycles();
    machine->top_level.module = machine->top_level.root = NULL;
    release(trial.module);
}

/* Making up calls. */

static const char *any_argument(void) {
    return awkward[random_below(COUNT_OF(awkward))];
}

/* Mostly one that gets as far as the builtin's body, and often a small count. */
static const char *argument_for(const Param *param) {
    enum { SMALL_COUNTS = 6 };
    if (random_below(3) == 0 && param_accepts(param, number_value(0)))
        return awkward[random_below(SMALL_COUNTS)];
    for (;;) {
        size_t i = random_below(COUNT_OF(awkward));
        Value value = is_absent(awkward_values[i]) ? number_value(0) : awkward_values[i];
        if (param_accepts(param, value) || random_below(300) == 0)
            return awkward[i];
    }
}

/* What follows a first argument, with the closing bracket. */
static const char *further_arguments(const Builtin *builtin, const Signature *signature) {
    Text *text = text_new();
    size_t count = signature->count + (signature->has_rest ? random_below(4) : 0);
    bool by_name = false;
    for (size_t i = 1; i < count; i++) {
        const Param *param = param_at(signature, i);
        by_name |= i >= signature->positional && i < signature->count;
        if (i < signature->count && param->optional && random_below(3) == 0)
            by_name = true;
        else if (!by_name)
            text_printf(text, ", %s", argument_for(param));
        else if (i < signature->count)
            text_printf(text, ", %.*s = %s", (int)param->name.length, param->name.bytes,
                        argument_for(param));
    }
    if (builtin->takes_dtype && !by_name && random_below(3) == 0)
        text_printf(text, ", %s", dtype_name((DType)random_below(DTYPE_COUNT)));
    text_append_byte(text, ')');
    return text->bytes;
}

/* The form with the next argument for each $. */
static const char *filled(const char *form, const char *const *arguments) {
    Text *text = text_new();
    for (const char *at = form; *at; at++) {
        if (*at == '$')
            text_append_string(text, *arguments++);
        else
            text_append_byte(text, *at);
    }
    return text->bytes;
}

static void try_call(const Builtin *builtin, const char *first, const char *rest) {
    const char *name = builtin->name;
    try_source(scratch_text("%s(%s%s", name, first, rest));
    if (builtin->derivative != DIFFERENTIABLE)
        return;
    if (random_below(2))
        try_source(scratch_text("grad(fn(x) = sum(%s(x%s))(%s)", name, rest, first));
    else
        try_source(scratch_text("jvp(fn(x) = %s(x%s)(%s, %s)", name, rest, first, first));
}

static void try_around(const Builtin *builtin, const SoundCall *sound) {
    size_t before = values_given;
    try_call(builtin, sound->arguments[0], filled(sound->rest, sound->arguments + 1));
    CHECK(values_given > before, "the sound call of %s fails", builtin->name);
    Mark mark = temporaries_mark();
    for (size_t slot = 0; slot < MOST_ARGUMENTS && sound->arguments[slot]; slot++) {
        for (size_t i = 0; i < COUNT_OF(awkward); i++, temporaries_cut(mark)) {
            SoundCall call = *sound;
            call.arguments[slot] = awkward[i];
            try_call(builtin, call.arguments[0], filled(call.rest, call.arguments + 1));
        }
    }
}

static void try_counts(const char *callee, size_t most) {
    Text *call = text_new();
    text_printf(call, "%s(", callee);
    for (size_t count = 0; count <= most; count++) {
        try_source(scratch_text("%s)", call->bytes));
        text_printf(call, "%s%s", count ? ", " : "", any_argument());
    }
    try_source(scratch_text("%s(no_such_parameter = 1)", callee));
}

/* The function that a transform gives takes a point, and perhaps a direction or a cotangent. */
static void try_transformed(const char *callee) {
    try_counts(callee, 3);
    Mark mark = temporaries_mark();
    for (size_t i = 0; i < COUNT_OF(awkward); i++, temporaries_cut(mark)) {
        try_source(scratch_text("%s(%s)", callee, awkward[i]));
        try_source(scratch_text("%s(%s, %s)", callee, awkward[i], awkward[i]));
        for (size_t draw = 0; draw < times; draw++)
            try_source(scratch_text("%s(%s, %s)", callee, awkward[i], any_argument()));
    }
}

/* A right call would end the test, so these are the wrong ones. */
static void try_exit(const Builtin *builtin) {
    static const char *const wrong[] = {"", "1, 2", "no_such_parameter = 1", "0 / 0", "1 / 0"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        try_source(scratch_text("exit(%s)", wrong[i]));
    const Param *status = param_at(signature_parse(builtin->params), 0);
    for (size_t i = 0; i < COUNT_OF(awkward); i++)
        if (is_absent(awkward_values[i]) || !param_accepts(status, awkward_values[i]))
            try_source(scratch_text("exit(%s)", awkward[i]));
}

static void try_builtin(const Builtin *builtin) {
    if (strcmp(builtin->name, "exit") == 0) {
        try_exit(builtin);
        return;
    }
    const Signature *signature = signature_parse(builtin->params);
    try_counts(builtin->name, signature->count + 1);
    for (size_t i = 0; strcmp(builtin->result, "Fn") == 0 && i < COUNT_OF(functions); i++)
        try_transformed(scratch_text("%s(%s)", builtin->name, functions[i]));

    size_t parameters = signature->count + 2 * signature->has_rest;
    Mark mark = temporaries_mark();
    for (size_t i = 0; parameters > 0 && i < COUNT_OF(awkward); i++, temporaries_cut(mark))
        try_call(builtin, awkward[i], further_arguments(builtin, signature));
    size_t draws = parameters > 1 ? times * parameters * DRAWS_PER_PARAMETER : 0;
    for (size_t i = 0; i < draws; i++, temporaries_cut(mark)) {
        const char *first = argument_for(param_at(signature, 0));
        try_call(builtin, first, further_arguments(builtin, signature));
    }
    for (size_t i = 0; i < COUNT_OF(sound_calls); i++)
        if (strcmp(sound_calls[i].name, builtin->name) == 0)
            try_around(builtin, &sound_calls[i]);
}

static void try_operator(const char *form) {
    for (size_t i = 0; i < times * 2 * COUNT_OF(awkward); i++) {
        Mark mark = temporaries_mark();
        const char *arguments[MOST_ARGUMENTS];
        for (size_t slot = 0; slot < MOST_ARGUMENTS; slot++)
            arguments[slot] = any_argument();
        try_source(scratch_text("if true { %s }", filled(form, arguments)));
        temporaries_cut(mark);
    }
}

/* The tests. */

static void with_a_machine(void (*body)(void)) {
    size_t before = bytes_in_use();
    Mark mark = temporaries_mark();
    machine = machine_new(builtin_families);
    for (size_t i = 0; i < COUNT_OF(awkward); i++) {
        Trial trial = trial_of(awkward[i]);
        CHECK(runs(&trial) || strstr(awkward[i], "(1e"), "%s cannot be made", awkward[i]);
        awkward_values[i] = trial.result;
        table_set_c(machine->modules, awkward[i], object_value(KIND_INTERNAL, trial.module));
    }
    body();
    temporaries_cut(mark);
    machine_free(machine);
    CHECK(bytes_in_use() == before, "%zu bytes are left", bytes_in_use() - before);
}

/* If no call of a builtin gave a value, most of its body has not been tried. Each has its own
 * seed, so that a new builtin does not change the calls of the others. */
static void try_every_builtin(void) {
    for (const Builtin *const *family = builtin_families; *family; family++) {
        for (const Builtin *builtin = *family; builtin->name; builtin++) {
            if (builtin_is_constant(builtin) ||
                (only_name && strcmp(builtin->name, only_name) != 0))
                continue;
            values_given = 0;
            random_restart(hash_chars(chars_of(builtin->name)));
            try_builtin(builtin);
            CHECK(values_given > 0 || strcmp(builtin->result, "Never") == 0, "%s gave no value",
                  builtin->name);
        }
    }
}

static void try_every_operator(void) {
    for (size_t i = 0; i < COUNT_OF(operators); i++)
        if (!only_name || strcmp(operators[i], only_name) == 0)
            try_operator(operators[i]);
}

static void builtins_give_a_value_or_a_placed_error(void) {
    replace_file(chars_of("table.csv"), chars_of("1,2\n3,4\n"));
    with_a_machine(try_every_builtin);
}

static void operators_give_a_value_or_a_placed_error(void) {
    with_a_machine(try_every_operator);
}

static void run_tests(UNUSED void *data) {
    RUN(builtins_give_a_value_or_a_placed_error);
    RUN(operators_give_a_value_or_a_placed_error);
}

int main(int argc, char **argv) {
    times = argc > 1 ? strtoul(argv[1], NULL, 10) : 1;
    only_name = argc > 2 ? argv[2] : NULL;
    make_folder();
    if (chdir(folder) != 0 || setenv("TMPDIR", folder, true) != 0 ||
        !freopen("/dev/null", "r", stdin)) {
        perror(folder);
        return 1;
    }
    static const int fatal[] = {SIGABRT, SIGFPE, SIGSEGV, SIGTERM, SIGXCPU};
    for (size_t i = 0; i < COUNT_OF(fatal); i++)
        signal(fatal[i], name_the_latest_call);
    run_on_large_stack(run_tests, NULL);
    remove_folder();
    return check_summary();
}

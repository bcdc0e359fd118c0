/* Lists made from sequences: lists, or tensors taken along their first axis. */
#include "base/runtime.h"
#include "vm/builtin.h"
#include "vm/call.h"
#include "vm/machine.h"

static Value append_body(const Args *args) {
    return list_value(list_appended(sequence_list(args->values[0]), args->values[1]));
}

static Value map_body(const Args *args) {
    const Pass *pass = pass_start(args->values[1]);
    List *results = list_new(pass->count);
    Mark mark = temporaries_mark();
    for (size_t i = 0; i < pass->count; i++) {
        Value item = pass_item(pass, i);
        list_push(results, call_value(args->machine, args->values[0], &item, 1));
        temporaries_cut(mark);
    }
    return list_value(results);
}

static Value fold_body(const Args *args) {
    const Pass *pass = pass_start(args->values[2]);
    Value total = args->values[1];
    Mark mark = temporaries_mark();
    for (size_t i = 0; i < pass->count; i++) {
        Value pair[] = {total, pass_item(pass, i)};
        total = value_keep(mark, call_value(args->machine, args->values[0], pair, 2));
    }
    return total;
}

static Value zip_body(const Args *args) {
    size_t length = args->count > 0 ? SIZE_MAX : 0;
    for (size_t k = 0; k < args->count; k++)
        length = min_size(length, sequence_length(args->values[k]));
    List *rows = list_new(length);
    Value *row = scratch(args->count, sizeof *row);
    Mark mark = temporaries_mark();
    for (size_t i = 0; i < length; i++) {
        for (size_t k = 0; k < args->count; k++)
            row[k] = sequence_item(args->values[k], i);
        list_push(rows, list_value(list_of(row, args->count)));
        temporaries_cut(mark);
    }
    return list_value(rows);
}

static Value enumerate_body(const Args *args) {
    size_t length = sequence_length(args->values[0]);
    List *pairs = list_new(length);
    Mark mark = temporaries_mark();
    for (size_t i = 0; i < length; i++) {
        Value pair[] = {number_value((double)i), sequence_item(args->values[0], i)};
        list_push(pairs, list_value(list_of(pair, 2)));
        temporaries_cut(mark);
    }
    return list_value(pairs);
}

/* The bar is drawn by `for`, which knows this builtin and does not call it; or by a pmap,
 * which finds this note. */
static Value progress_body(const Args *args) {
    Machine *machine = args->machine;
    release_if_any(machine->last_progress.label);
    machine->last_progress.label = retain(args->values[1].str);
    machine->last_progress.sequence = is_object(args->values[0]) ? args->values[0].object : NULL;
    machine->last_progress.effect = runtime()->transforms.last_effect.count;
    return args->values[0];
}

const Builtin sequence_builtins[] = {
    {.name = "append",
     .params = "sequence: Seq, v",
     .result = "List",
     .doc = "A new list of the items and then v. The sequence is unchanged.",
     .body = append_body,
     .traits = RECORDABLE,
     .rule = RULE_APPEND,
     .samples = "tensor(append(v, s))",
     .derivative = DIFFERENTIABLE},
    {.name = "map",
     .params = "f: Fn, sequence: Seq",
     .result = "List",
     .doc = "The list of f(x) for each item x, in order.",
     .body = map_body,
     .traits = RECORDABLE,
     .rule = RULE_MAP,
     .samples = "tensor(map(sin, v)); tensor(map(sin, m))",
     .derivative = DIFFERENTIABLE},
    {.name = "fold",
     .params = "f: Fn, init, sequence: Seq",
     .result = "Any",
     .doc = "Starts from init, and replaces it by f(it, x) for each item x in order.",
     .body = fold_body,
     .traits = RECORDABLE,
     .rule = RULE_FOLD,
     .samples = "fold(fn(total, x) = total * x, s, v)",
     .derivative = DIFFERENTIABLE},
    {.name = "zip",
     .params = "sequences...: Seq",
     .result = "List[List]",
     .doc = "A list of the first items, one of the second items, and so on to the shortest's end.",
     .body = zip_body,
     .traits = RECORDABLE,
     .rule = RULE_ZIP,
     .samples = "tensor(zip(v, m[0]))",
     .derivative = DIFFERENTIABLE},
    {.name = "enumerate",
     .params = "sequence: Seq",
     .result = "List[List]",
     .doc = "The list of [index, item] pairs, counted from 0.",
     .body = enumerate_body,
     .traits = RECORDABLE,
     .rule = RULE_ENUMERATE,
     .samples = "tensor(enumerate(v))",
     .derivative = DIFFERENTIABLE},
    {.name = "progress",
     .params = "xs, label: Str = \"\"",
     .result = "Any",
     .doc =
         "Gives xs. A `for` or a pmap over it draws a bar on standard error, if it is a terminal.",
     .body = progress_body,
     .rule = RULE_IDENTITY,
     .samples = "progress(v)",
     .derivative = DIFFERENTIABLE},
    {0},
};

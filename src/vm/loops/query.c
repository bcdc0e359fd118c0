/* query.c: calls of builtins that only read their arguments, and the entries of dicts.
 *
 * The builtin's own body runs, on arguments in the exchange. If it fails or gives an object, the
 * code exits, and the tree-walker calls it again. */
#include "vm/invoke.h"
#include "vm/loops/translator.h"

static RoutineCell exchanged(const Translator *t, size_t offset) {
    return (RoutineCell){.base = t->routine->argument, .offset = (int32_t)offset};
}

static void run_query(void *data) {
    LoopExchange *exchange = data;
    Arguments given = {.values = exchange->query.args, .count = exchange->query.count};
    Value result = call_native(exchange->machine, exchange->query.native, given, NULL);
    exchange->query.result = is_object(result) ? ABSENT : result;
}

static void set_entry(void *data) {
    LoopExchange *exchange = data;
    const Value *args = exchange->query.args;
    Str *key = dict_key(args[1]);
    if (is_object(table_get(args[0].table, key)))
        return;
    table_set(args[0].table, key, args[2]);
    exchange->query.result = UNIT;
}

static int64_t attempt(LoopExchange *exchange, ProtectedFn *body) {
    Frame *innermost = exchange->machine->frame;
    const char *callee = innermost->callee;
    Mark mark = temporaries_mark();
    exchange->query.result = ABSENT;
    protect(body, ignore_failure, exchange);
    temporaries_cut(mark);
    innermost->callee = callee;
    return !is_absent(exchange->query.result);
}

/* Reading a tensor might compute it, which compiled code takes not to happen. */
static void call_out(Translator *t, const Node *node, ProtectedFn *body, const Term *args,
                     size_t count) {
    Routine *routine = t->routine;
    for (size_t i = 0; i < count && routine->is_reachable; i++) {
        if (count > MOST_QUERY_ARGUMENTS || is_of_kind(args[i], KIND_TENSOR) ||
            args[i].type.tag == TERM_FOLLOWED)
            hand_over(t, node, "a tensor or a surplus argument, in a call of a builtin");
        size_t offset = offsetof(LoopExchange, query.args) + i * sizeof(Value);
        routine_store(routine, CELL_I64, exchanged(t, offset), to_kind(t, args[i]));
        routine_store(routine, CELL_I64, exchanged(t, offset + offsetof(Value, i64)),
                      to_word(t, args[i]));
    }
    Virtual has_worked = routine_call(routine, (uintptr_t)attempt, false, routine->argument,
                                      constant(t, (int64_t)(uintptr_t)body), 0);
    require(t, node, IF_NOT_EQUAL, has_worked, constant(t, 0));
}

static Value sample_in_dict(Term dict) {
    const Entry *first = is_of_kind(dict, KIND_DICT) ? table_next(dict.sample.table, NULL) : NULL;
    return first ? first->value : ABSENT;
}

Term translate_query(Translator *t, const Node *node, const char *name, const Term *args,
                     size_t count) {
    Native *native = table_get_c(t->activation->module->machine->builtins, name).native;
    const char *result = native->builtin->result;
    Value sample = strcmp(result, "Bool") == 0     ? bool_value(true)
                   : strcmp(result, "Number") == 0 ? number_value(0)
                                                   : sample_in_dict(args[0]);
    if (is_object(sample))
        return hand_over(t, node, "an object in a dict");
    routine_store(t->routine, CELL_I64, exchanged(t, offsetof(LoopExchange, query.native)),
                  constant(t, (int64_t)(uintptr_t)native));
    routine_store(t->routine, CELL_I64, exchanged(t, offsetof(LoopExchange, query.count)),
                  constant(t, (int64_t)count));
    call_out(t, node, run_query, args, count);
    return load_like(t, node, exchanged(t, offsetof(LoopExchange, query.result)), sample);
}

Term translate_entry_store(Translator *t, const Node *node, Term dict, Term key, Term value) {
    if (!stands_alone(t, node) || !is_of_kind(dict, KIND_DICT) || value.type.tag == TERM_OBJECT)
        return hand_over(t, node, "a store into a dict, inside a call or of an object");
    call_out(t, node, set_entry, (Term[]){dict, key, value}, 3);
    return UNIT_TERM;
}

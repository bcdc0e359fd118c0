#include "parallel/errand.h"

#include "parallel/disk.h"
#include "parallel/ranks/ranks.h"
#include "parallel/shift.h"
#include "vm/invoke.h"

List *request_of(const Args *args) {
    List *request = list_new(1 + args->count);
    list_push(request, table_get_c(args->machine->builtins, args->builtin->name));
    for (size_t i = 0; i < args->count; i++)
        list_push(request, args->values[i]);
    return request;
}

Args args_of_request(Machine *machine, const List *request) {
    const Builtin *builtin = request->items[0].native->builtin;
    return (Args){.machine = machine,
                  .builtin = builtin,
                  .values = request->items + 1,
                  .count = request->count - 1,
                  .dtype = F64,
                  .signature = signature_of(machine, builtin)};
}

/* An answer is the result, or else unit and the message of a failure. */
static Value exchange(Machine *machine, const List *request) {
    const Span *at = context.at;
    Chars sealed =
        item_run_errand(parcel_seal(machine, item_captives(), request->items, request->count));
    const List *answer = parcel_unseal(machine, NULL, sealed);
    context.at = at;
    turn_has_come();
    if (answer->count > 1)
        fail("%s", str_c(answer->items[1].str));
    return answer->items[0];
}

/* An errand cannot be undone, so an item that has guessed wrongly must not send one. An exit
 * stops the later items as a failure does, since the caller may be busy with one. */
static Value send_request(Machine *machine, const List *request) {
    if (!turn_check_guesses())
        fail("called off");
    if (request->count > 0 && never_returns(request->items[0].native->builtin))
        job_call_off(item_shift()->job, item_shift()->item + 1);
    return exchange(machine, request);
}

Value errand_send(const Args *args) {
    return send_request(args->machine, request_of(args));
}

void errand_await_turn(Machine *machine) {
    exchange(machine, list_new(0));
}

typedef struct {
    Machine *machine;
    const List *request;
    Value result;
    char problem[1024];
} Errand;

static Value carry_out(Machine *machine, const List *request) {
    if (request->count == 0)
        return UNIT;
    Args args = args_of_request(machine, request);
    if (rank_count() > 1)
        disk_note_errand(&args);
    return args.builtin->body(&args);
}

/* The caller of a nested call is in an item itself, and hands the errand on. */
static void run_errand(void *data) {
    Errand *errand = data;
    Machine *machine = errand->machine;
    errand->result = (machine->is_in_item ? send_request : carry_out)(machine, errand->request);
}

static void note_problem(void *data, const char *message) {
    Errand *errand = data;
    snprintf(errand->problem, sizeof errand->problem, "%s", message);
}

Blob *errand_do(Machine *machine, const Captives *originals, Chars request) {
    Errand errand = {.machine = machine, .request = parcel_unseal(machine, originals, request)};
    bool is_among_ranks = rank_count() > 1 && !machine->is_in_item;
    if (is_among_ranks)
        ranks_set_in_call(true);
    bool succeeded = machine_protect(machine, run_errand, note_problem, &errand);
    if (is_among_ranks)
        ranks_set_in_call(false);
    if (succeeded)
        return parcel_seal(machine, NULL, &errand.result, 1);
    return parcel_seal(machine, NULL, (Value[]){UNIT, str_value(str_from_c(errand.problem))}, 2);
}

#include "parallel/guess.h"

#include "parallel/disk.h"
#include "parallel/errand.h"
#include "parallel/host.h"
#include "parallel/shift.h"

/* A guess is these values, sealed. It has either a stamp or a digest, and 0 for the other. */
enum { REQUEST, STAMP, DIGEST, GUESS_VALUES };

typedef struct {
    BuiltinFn *run;
    const Args *args;
    Value result;
} HostCall;

static void run_host_call(void *data) {
    HostCall *call = data;
    call->result = call->run(call->args);
}

/* ABSENT if it fails. */
static Value try_call(BuiltinFn *run, const Args *args) {
    HostCall call = {.run = run, .args = args};
    return machine_protect(args->machine, run_host_call, ignore_failure, &call) ? call.result
                                                                                : ABSENT;
}

/* A read that fails may only be early, so it is made again as an errand. */
Value guess_answer(const Args *args) {
    Machine *machine = args->machine;
    uint64_t stamp = disk_stamp(args);
    Value result = try_call(args->builtin->body, args);
    if (is_absent(result))
        return errand_send(args);
    Mark mark = temporaries_mark();
    bool has_stamp = stamp && stamp == disk_stamp(args);
    Value guess[] = {[REQUEST] = list_value(request_of(args)),
                     [STAMP] = i64_value(has_stamp ? (int64_t)stamp : 0),
                     [DIGEST] = i64_value(has_stamp ? 0 : (int64_t)parcel_digest(machine, result))};
    Blob **sealed = blob_holder();
    *sealed = parcel_seal(machine, NULL, guess, GUESS_VALUES);
    turn_pass_on(EVENT_GUESS, blob_chars(*sealed));
    temporaries_cut(mark);
    return result;
}

static bool still_holds(Machine *machine, const Value *guess) {
    Args args = args_of_request(machine, guess[REQUEST].list);
    if (guess[STAMP].i64)
        return (uint64_t)guess[STAMP].i64 == disk_stamp(&args);
    Value result = try_call(pass_host_gate, &args);
    return !is_absent(result) && (uint64_t)guess[DIGEST].i64 == parcel_digest(machine, result);
}

bool guess_is_right(Machine *machine, Chars guess) {
    Mark mark = temporaries_mark();
    const Span *at = context.at;
    Blob **aligned = blob_holder();
    *aligned = blob_of(guess);
    bool is_right = still_holds(machine, parcel_unseal(machine, NULL, blob_chars(*aligned))->items);
    context.at = at;
    temporaries_cut(mark);
    return is_right;
}

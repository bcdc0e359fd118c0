#include "parallel/host.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/os/file.h"
#include "base/os/path.h"
#include "base/text/unicode.h"
#include "parallel/ranks/ranks.h"
#include "parallel/shift.h"
#include "vm/invoke.h"

static Value call_plainly(const Args *args) {
    return args->builtin->body(args);
}

/* Such as read_file("data.csv"), for messages. */
static const char *call_text(const Args *args) {
    bool has_text = args->count > 0 && value_is_text(args->values[0]);
    return scratch_text("%s(%s)", args->builtin->name,
                        has_text ? quoted(value_chars(args->values[0])) : "");
}

static bool is_standard_input(const struct stat *file) {
    struct stat input;
    return fstat(STDIN_FILENO, &input) == 0 && input.st_dev == file->st_dev &&
           input.st_ino == file->st_ino;
}

typedef enum { FILE_MISSING, FILE_PLAIN, FILE_STREAM } FileKind;

/* The files of /proc are plain ones with no size. */
static FileKind kind_of_file(const Args *args) {
    Chars folder = chars_of(machine_script_folder(args->machine));
    const char *path = system_path(path_resolve(folder, arg_text(args, 0)));
    struct stat status;
    if (!path || stat(path, &status) != 0 || S_ISDIR(status.st_mode))
        return FILE_MISSING;
    return S_ISREG(status.st_mode) && status.st_size > 0 && !is_standard_input(&status)
               ? FILE_PLAIN
               : FILE_STREAM;
}

/* Errands. A request is the builtin and its arguments. An answer is the result, or else unit and
 * the message of a failure. */

static Value send_on_errand(const Args *args) {
    List *request = list_new(1 + args->count);
    list_push(request, table_get_c(args->machine->builtins, args->builtin->name));
    for (size_t i = 0; i < args->count; i++)
        list_push(request, args->values[i]);
    const Span *at = context.at;
    Chars sealed = item_run_errand(
        parcel_seal(args->machine, item_captives(), request->items, request->count));
    const List *answer = parcel_unseal(args->machine, NULL, sealed);
    context.at = at;
    if (answer->count > 1)
        fail("%s", str_c(answer->items[1].str));
    return answer->items[0];
}

typedef struct {
    Machine *machine;
    const List *request;
    Value result;
    char problem[1024];
} Errand;

static void run_errand(void *data) {
    Errand *errand = data;
    const Builtin *builtin = errand->request->items[0].native->builtin;
    Args args = {.machine = errand->machine,
                 .builtin = builtin,
                 .values = errand->request->items + 1,
                 .count = errand->request->count - 1,
                 .dtype = F64,
                 .signature = signature_of(errand->machine, builtin)};
    errand->result = errand->machine->is_in_item ? send_on_errand(&args) : call_plainly(&args);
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

/* In an item */

static void post_read(const Args *args, Value result) {
    ReadNote note = {.question =
                         digest_with(parcel_digest(args->machine,
                                                   list_value(list_of(args->values, args->count))),
                                     chars_of(args->builtin->name)),
                     .answer = parcel_digest(args->machine, result)};
    Text *contents = text_new();
    text_append_chars(contents, (Chars){.bytes = (const char *)&note, .length = sizeof note});
    text_append_string(contents, call_text(args));
    item_post(EVENT_READ, blob_of(text_chars(contents)));
}

/* The questions with no arguments are those of clocks and the like, which nobody expects twice. */
static Value pass_in_item(const Args *args) {
    unsigned traits = args->builtin->traits;
    if (traits & (WRITES_FILES | ACTS_ON_HOST) ||
        (traits & READS_FILE && kind_of_file(args) == FILE_STREAM))
        return send_on_errand(args);
    Value result = call_plainly(args);
    if (rank_count() > 1 && args->count > 0)
        post_read(args, result);
    return result;
}

/* Elsewhere, under MPI. Rank 0 hears from all before it acts, so that none is still reading what it
 * is about to change. */

static Value share_from_first_rank(const Args *args) {
    if (rank_index() > 0)
        return parcel_unseal(args->machine, NULL, rank_await())->items[0];
    Value result = call_plainly(args);
    Blob **sealed = blob_holder();
    *sealed = parcel_seal(args->machine, NULL, &result, 1);
    ranks_announce(blob_chars(*sealed));
    return result;
}

static Value read_on_every_rank(const Args *args, uint64_t subject) {
    Value result = kind_of_file(args) == FILE_PLAIN ? call_plainly(args) : ABSENT;
    uint64_t digest = parcel_digest(args->machine, result);
    Chars own = {.bytes = (const char *)&digest, .length = sizeof digest};
    if (rank_index() > 0) {
        rank_report(subject, own);
        Chars shared = rank_await();
        return shared.length > 0 ? parcel_unseal(args->machine, NULL, shared)->items[0] : result;
    }
    for (size_t rank = 1; rank < rank_count(); rank++)
        if (!chars_equal(rank_hear(rank, subject), own) && !is_absent(result))
            fail("the file %s is missing on rank %zu, or differs there from rank 0's",
                 quoted(arg_text(args, 0)), rank);
    if (is_absent(result))
        return share_from_first_rank(args);
    ranks_announce((Chars){0});
    return result;
}

static Value pass_among_ranks(const Args *args) {
    uint64_t subject =
        digest_with(context.at ? context.at->range.begin : 0, chars_of(args->builtin->name));
    if (strcmp(args->builtin->result, "Never") == 0)
        return call_plainly(args); /* every rank ends itself */
    if (args->builtin->traits & READS_FILE)
        return read_on_every_rank(args, subject);
    if (rank_index() > 0)
        rank_report(subject, (Chars){0});
    for (size_t rank = 1; rank_index() == 0 && rank < rank_count(); rank++)
        rank_hear(rank, subject);
    return share_from_first_rank(args);
}

Value pass_host_gate(const Args *args) {
    if (args->machine->is_in_item)
        return pass_in_item(args);
    return rank_count() > 1 ? pass_among_ranks(args) : call_plainly(args);
}

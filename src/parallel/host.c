#include "parallel/host.h"

#include <inttypes.h>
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

/* Gives false if there is no such file. */
static bool inspect_file(const Args *args, struct stat *status) {
    Chars folder = chars_of(machine_script_folder(args->machine));
    const char *path = system_path(path_resolve(folder, arg_text(args, 0)));
    return path && stat(path, status) == 0 && !S_ISDIR(status->st_mode);
}

/* One that gives the same bytes to each reader. The files of /proc have no size. */
static bool is_plain_file(const struct stat *file) {
    return S_ISREG(file->st_mode) && file->st_size > 0 && !is_standard_input(file);
}

static bool is_of_this_run(const struct stat *file) {
    struct timespec start = ranks_start_time();
    return file->st_ctim.tv_sec != start.tv_sec ? file->st_ctim.tv_sec > start.tv_sec
                                                : file->st_ctim.tv_nsec >= start.tv_nsec;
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

static Value read_in_item(const Args *args) {
    struct stat file;
    bool exists = inspect_file(args, &file);
    if (exists ? !is_plain_file(&file) : rank_index() > 0)
        return send_on_errand(args);
    Value result = call_plainly(args);
    if (exists && rank_count() > 1)
        post_read(args, result);
    return result;
}

/* The questions with no arguments are those of clocks and the like, which are of use only where the
 * item runs. */
static Value pass_in_item(const Args *args) {
    if (args->builtin->traits & READS_FILE)
        return read_in_item(args);
    bool is_question = args->builtin->traits & ASKS_HOST;
    bool is_asked_here = is_question && (rank_index() == 0 || args->count == 0);
    return is_asked_here ? call_plainly(args) : send_on_errand(args);
}

/* Elsewhere, under MPI. Rank 0 hears from all before it acts, so that none is still reading what it
 * is about to change. */

static Chars sealed_result(const Args *args, Value result) {
    Blob **sealed = blob_holder();
    *sealed = parcel_seal(args->machine, NULL, &result, 1);
    return blob_chars(*sealed);
}

static Value do_on_first_rank(const Args *args, uint64_t subject) {
    if (rank_index() > 0) {
        rank_report(subject, (Chars){0});
        return parcel_unseal(args->machine, NULL, rank_await())->items[0];
    }
    for (size_t rank = 1; rank < rank_count(); rank++)
        rank_hear(rank, subject);
    Value result = call_plainly(args);
    ranks_announce(sealed_result(args, result));
    return result;
}

static Chars digest_text(const Args *args, Value result) {
    return chars_of(scratch_text("%" PRIx64, parcel_digest(args->machine, result)));
}

/* It reports the digest of what it has read, or nothing if it has no such file. An empty answer
 * says that rank 0 has the same. */
static Value read_on_other_rank(const Args *args, uint64_t subject) {
    struct stat file;
    Value own = inspect_file(args, &file) && is_plain_file(&file) ? call_plainly(args) : ABSENT;
    rank_report(subject, is_absent(own) ? (Chars){0} : digest_text(args, own));
    Chars answer = rank_await();
    return answer.length > 0 ? parcel_unseal(args->machine, NULL, answer)->items[0] : own;
}

/* A rank that lacks the file is sent the result. So is one whose copy is older than a write of this
 * run, as on a disk that is not shared. */
static Value read_on_first_rank(const Args *args, uint64_t subject) {
    struct stat file;
    bool exists = inspect_file(args, &file), is_plain = exists && is_plain_file(&file);
    Value result = call_plainly(args);
    Chars digest = digest_text(args, result), sealed = {0};
    bool *lacks = scratch(rank_count(), sizeof *lacks);
    for (size_t rank = 1; rank < rank_count(); rank++) {
        Chars other = rank_hear(rank, subject);
        lacks[rank] = !chars_equal(other, digest);
        if (lacks[rank] && other.length > 0 && !(exists && (!is_plain || is_of_this_run(&file))))
            fail("the ranks' data differ: the file %s is not the same on rank %zu as on rank 0",
                 quoted(arg_text(args, 0)), rank);
    }
    for (size_t rank = 1; rank < rank_count(); rank++) {
        if (lacks[rank] && !sealed.bytes)
            sealed = sealed_result(args, result);
        rank_tell(rank, lacks[rank] ? sealed : (Chars){0});
    }
    return result;
}

static Value pass_among_ranks(const Args *args) {
    uint64_t subject =
        digest_with(context.at ? context.at->range.begin : 0, chars_of(args->builtin->name));
    if (strcmp(args->builtin->result, "Never") == 0)
        return call_plainly(args); /* every rank ends itself */
    if (args->builtin->traits & READS_FILE)
        return (rank_index() == 0 ? read_on_first_rank : read_on_other_rank)(args, subject);
    return do_on_first_rank(args, subject);
}

Value pass_host_gate(const Args *args) {
    if (args->machine->is_in_item)
        return pass_in_item(args);
    return rank_count() > 1 ? pass_among_ranks(args) : call_plainly(args);
}

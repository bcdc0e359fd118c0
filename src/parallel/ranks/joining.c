/* joining.c: the first meeting, at which ranks are compared and each host is divided. */
#include "parallel/ranks/world.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/os/file.h"
#include "base/pool.h"
#include "gpu/gpu.h"
#include "parallel/parcel/blob.h"
#include "vm/module.h"
#include "vm/std_modules.h"

/* The binary comes first, so that ranks of any two versions can tell that they differ. */
typedef struct {
    uint64_t binary, library, program, words, host;
    cpu_set_t cores;
} Introduction;

/* A rank's place among those on its host, and among those that have any of its cores. */
typedef struct {
    uint64_t on_host, on_cores, core_sharers;
} Seat;

static struct timespec start_time;

struct timespec ranks_start_time(void) {
    return start_time;
}

void ranks_join(const Machine *machine) {
    world_start(machine);
    if (rank_count() > 1)
        ending_prepare();
}

static uint64_t digest_of_file(const char *path) {
    Mark mark = temporaries_mark();
    Text *contents = text_new();
    File *file = file_open(chars_of(path), O_RDONLY);
    if (!file || !file_read(file, contents, SIZE_MAX) || !file_close(file))
        fail("cannot read %s, to compare it with the other ranks': %s", path, strerror(errno));
    uint64_t digest = digest_with(0, text_chars(contents));
    temporaries_cut(mark);
    return digest;
}

/* The modules that TWILL_STD puts in the place of the binary's own. */
static uint64_t digest_of_library(Machine *machine) {
    uint64_t digest = 0;
    for (const StdModule *module = std_modules; std_override() && module->name; module++) {
        const Str *text = module_source(machine, chars_of(module->name));
        digest = digest_with(digest, text ? str_chars(text) : chars_of(""));
    }
    return digest;
}

static Introduction introduce(const Module *entry) {
    Machine *machine = entry->machine;
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    Introduction own = {.binary = digest_of_file("/proc/self/exe"),
                        .library = digest_of_library(machine),
                        .program = digest_with(0, entry->source.text),
                        .host = digest_with(0, chars_of(host))};
    for (size_t i = 0; i < machine->word_count; i++)
        own.words = digest_with(own.words, chars_of(machine->words[i]));
    sched_getaffinity(0, sizeof own.cores, &own.cores);
    return own;
}

static Introduction hear_introduction(size_t rank, const Introduction *own) {
    Chars heard = rank_hear(rank, 0);
    Introduction other = {0};
    memcpy(&other, heard.bytes, min_size(heard.length, sizeof other));
    if (other.binary != own->binary || other.library != own->library)
        fail("rank %zu runs another version or build of twill than rank 0", rank);
    if (other.program != own->program)
        fail("rank %zu runs another program than rank 0", rank);
    if (other.words != own->words)
        fail("rank %zu was given other arguments than rank 0", rank);
    return other;
}

static Seat seat_of(size_t rank, const Introduction *all) {
    Seat seat = {0};
    for (size_t other = 0; other < rank_count(); other++) {
        if (all[other].host != all[rank].host)
            continue;
        cpu_set_t common;
        CPU_AND(&common, &all[other].cores, &all[rank].cores);
        bool shares_cores = other == rank || CPU_COUNT(&common) > 0;
        seat.on_host += other < rank;
        seat.on_cores += other < rank && shares_cores;
        seat.core_sharers += shares_cores;
    }
    return seat;
}

static Seat seat_all(const Introduction *own) {
    Introduction *all = scratch(rank_count(), sizeof *all);
    all[0] = *own;
    for (size_t rank = 1; rank < rank_count(); rank++)
        all[rank] = hear_introduction(rank, own);
    for (size_t rank = 1; rank < rank_count(); rank++) {
        Seat seat = seat_of(rank, all);
        rank_tell(rank, (Chars){.bytes = (const char *)&seat, .length = sizeof seat});
    }
    return seat_of(0, all);
}

static Seat ask_for_seat(const Introduction *own) {
    Seat seat;
    rank_report(0, (Chars){.bytes = (const char *)own, .length = sizeof *own});
    memcpy(&seat, rank_await().bytes, sizeof seat);
    return seat;
}

static void take_seat(Seat seat) {
    gpu_share((int)seat.on_host);
    const char *asked = getenv("TWILL_THREADS");
    size_t cores = pool_threads();
    assert(seat.core_sharers > 0);
    size_t own = cores / seat.core_sharers + (seat.on_cores < cores % seat.core_sharers);
    if (!asked || !*asked)
        pool_set_threads(max_size(own, 1));
}

void ranks_begin(const Module *entry, BuiltinFn *host_gate) {
    if (rank_count() == 1)
        return;
    Mark mark = temporaries_mark();
    entry->machine->host_gate = host_gate;
    clock_gettime(CLOCK_REALTIME_COARSE, &start_time);
    ending_forget_diagnostics();
    context.at = NULL;
    Introduction own = introduce(entry);
    take_seat(rank_index() == 0 ? seat_all(&own) : ask_for_seat(&own));
    temporaries_cut(mark);
}

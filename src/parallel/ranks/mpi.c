#include "parallel/ranks/mpi.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"

/* A handle is a pointer or an int. Either is passed in one register, or one word of the stack. */
typedef uintptr_t MpiHandle;

/* Larger than the MPI_Status of any of them. It is never read. */
typedef struct {
    uint64_t words[8];
} MpiStatus;

static struct {
    int (*Init_thread)(int *argc, char ***argv, int required, int *provided);
    int (*Finalize)(void);
    int (*Abort)(MpiHandle world, int status);
    int (*Comm_rank)(MpiHandle world, int *rank);
    int (*Comm_size)(MpiHandle world, int *size);
    int (*Isend)(const void *bytes, int count, MpiHandle type, int to, int tag, MpiHandle world,
                 MpiRequest *request);
    int (*Irecv)(void *bytes, int count, MpiHandle type, int from, int tag, MpiHandle world,
                 MpiRequest *request);
    int (*Test)(MpiRequest *request, int *is_complete, MpiStatus *status);
    int (*Iprobe)(int from, int tag, MpiHandle world, int *has_one, MpiStatus *status);

    MpiHandle world, byte;
    int serialized; /* the level of threading */
} mpi;

/* MPI_THREAD_SERIALIZED allows one thread at a time. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Loading */

static const char *setting(const char *name) {
    const char *text = getenv(name);
    return text && *text ? text : NULL;
}

/* How many ranks the launcher says that there are: 1 if there is none, and 0 if it does not say. */
static size_t launched_size(void) {
    const char *size = setting("OMPI_COMM_WORLD_SIZE");
    size = size ? size : setting("PMI_SIZE");
    if (!size && !setting("PMIX_RANK"))
        return 1;
    size = size ? size : setting("SLURM_STEP_NUM_TASKS");
    return size ? strtoul(size, NULL, 10) : 0;
}

/* A library works only under its own launcher. Open MPI's plug-ins need its symbols to be global.
 */
static void *open_library(void) {
    static const char *const under_pmi[] = {"libmpich.so.12",  "libmpi.so.12", "libmpi_abi.so.1",
                                            "libmpi_abi.so.0", "libmpi.so.40", NULL};
    static const char *const under_pmix[] = {"libmpi.so.40",   "libmpi_abi.so.1", "libmpi_abi.so.0",
                                             "libmpich.so.12", "libmpi.so.12",    NULL};
    const char *named[] = {setting("TWILL_MPI"), NULL};
    const char *const *files = named[0] ? named : setting("PMI_SIZE") ? under_pmi : under_pmix;
    void *library = NULL;
    for (const char *const *file = files; *file && !library; file++)
        library = dlopen(*file, RTLD_NOW | RTLD_GLOBAL);
    if (!library && named[0])
        fail("cannot load the library that TWILL_MPI names: %s", dlerror());
    if (!library)
        fail("this process is one of several ranks, but no library of MPI, such as %s, can be "
             "loaded; set TWILL_MPI to its path, or to 0 for a run of its own",
             files[0]);
    return library;
}

static void bind_function(void *library, const char *name, void *pointer) {
    void *address = dlsym(library, name);
    if (!address)
        fail("the library of MPI lacks %s", name);
    memcpy(pointer, &address, sizeof address);
}

#define BIND(library, name) bind_function(library, "MPI_" #name, &mpi.name)

/* A library with its own ABI may have the standard one's query too, and answers it with -1. */
static bool has_standard_abi(void *library) {
    int (*get_version)(int *major, int *minor), major = 0, minor = 0;
    if (!dlsym(library, "MPI_Abi_get_version"))
        return false;
    bind_function(library, "MPI_Abi_get_version", &get_version);
    return get_version(&major, &minor) == 0 && major > 0;
}

static void find_constants(void *library) {
    if (has_standard_abi(library)) {
        mpi.world = 0x101;
        mpi.byte = 0x247;
        mpi.serialized = 2048;
    } else if (dlsym(library, "ompi_mpi_comm_world")) {
        mpi.world = (MpiHandle)dlsym(library, "ompi_mpi_comm_world");
        mpi.byte = (MpiHandle)dlsym(library, "ompi_mpi_byte");
        mpi.serialized = 2;
    } else {
        mpi.world = 0x44000000;
        mpi.byte = 0x4c00010d;
        mpi.serialized = 2;
    }
}

static void load(void) {
    void *library = open_library();
    BIND(library, Init_thread);
    BIND(library, Finalize);
    BIND(library, Abort);
    BIND(library, Comm_rank);
    BIND(library, Comm_size);
    BIND(library, Isend);
    BIND(library, Irecv);
    BIND(library, Test);
    BIND(library, Iprobe);
    find_constants(library);
}

MpiWorld mpi_start(void) {
    size_t launched = launched_size();
    if (launched == 1 || (setting("TWILL_MPI") && strcmp(setting("TWILL_MPI"), "0") == 0))
        return (MpiWorld){.size = 1};
    load();
    int provided, rank, size;
    if (mpi.Init_thread(NULL, NULL, mpi.serialized, &provided) != 0 || provided < mpi.serialized)
        fail("MPI cannot start with MPI_THREAD_SERIALIZED");
    mpi.Comm_rank(mpi.world, &rank);
    mpi.Comm_size(mpi.world, &size);
    if (launched > 0 && (size_t)size != launched)
        fail("%zu ranks were started, but the library of MPI sees %d; set TWILL_MPI to the library "
             "that belongs to this launcher",
             launched, size);
    if (size == 1)
        mpi.Finalize();
    return (MpiWorld){.rank = (size_t)rank, .size = (size_t)size};
}

/* The calls. The last two keep the lock, since nothing may follow them. */

MpiRequest mpi_send(const void *bytes, size_t length, size_t to, int tag) {
    MpiRequest request = 0;
    pthread_mutex_lock(&lock);
    mpi.Isend(bytes, (int)length, mpi.byte, (int)to, tag, mpi.world, &request);
    pthread_mutex_unlock(&lock);
    return request;
}

MpiRequest mpi_receive(void *bytes, size_t length, size_t from, int tag) {
    MpiRequest request = 0;
    pthread_mutex_lock(&lock);
    mpi.Irecv(bytes, (int)length, mpi.byte, (int)from, tag, mpi.world, &request);
    pthread_mutex_unlock(&lock);
    return request;
}

bool mpi_is_complete(MpiRequest *request) {
    int is_complete;
    pthread_mutex_lock(&lock);
    mpi.Test(request, &is_complete, &(MpiStatus){0});
    pthread_mutex_unlock(&lock);
    return is_complete;
}

bool mpi_has_message(size_t from, int tag) {
    int has_one;
    pthread_mutex_lock(&lock);
    mpi.Iprobe((int)from, tag, mpi.world, &has_one, &(MpiStatus){0});
    pthread_mutex_unlock(&lock);
    return has_one;
}

void mpi_finish(void) {
    pthread_mutex_lock(&lock);
    mpi.Finalize();
}

void mpi_abort(int status) {
    pthread_mutex_lock(&lock);
    mpi.Abort(mpi.world, status);
    _exit(status);
}

#include "gpu/gpu.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/runtime.h"
#include "base/text/unicode.h"
#include "gpu/survey.h"

enum { USUAL_THRESHOLD = 1 << 16, ANY_NUMBER = -1 };

size_t gpu_threshold = SIZE_MAX;

static size_t rank_on_host;
static DeviceInfo chosen;
static size_t budget;

typedef struct {
    const char *name;
    const Driver *driver; /* NULL for any */
    long number;
} DeviceRequest;

/* False unless the text is all digits. */
static bool read_count(const char *text, long *count) {
    char *end;
    errno = 0;
    *count = strtol(text, &end, 10);
    return text[0] >= '0' && text[0] <= '9' && *end == '\0' && errno == 0;
}

static size_t count_in_variable(const char *variable, size_t otherwise) {
    const char *text = getenv(variable);
    long count;
    if (!text || !*text)
        return otherwise;
    if (!read_count(text, &count))
        fail("%s must be a whole number, not %s", variable, quoted(chars_of(text)));
    return (size_t)count;
}

static DeviceRequest parse_request(const char *name) {
    DeviceRequest request = {.name = name, .number = ANY_NUMBER};
    Chars kind = {.bytes = name, .length = strcspn(name, ":")};
    for (const Driver *const *driver = all_drivers; *driver; driver++)
        if (chars_are(kind, (*driver)->name))
            request.driver = *driver;
    if ((!request.driver && !chars_are(kind, "gpu")) ||
        (name[kind.length] && !read_count(name + kind.length + 1, &request.number)))
        fail("unknown device %s; expected cpu, gpu, cuda or opencl, the last three perhaps with a "
             "number, as in cuda:1",
             quoted(chars_of(name)));
    return request;
}

/* Processes that share a host take its best devices in turn. */
static const DeviceInfo *own_share(const Survey *survey) {
    const DeviceInfo *best = survey->devices;
    size_t equals = 1;
    while (equals < survey->count && !best[equals].lack && best[equals].is_gpu == best->is_gpu)
        equals++;
    return &best[rank_on_host % equals];
}

static const DeviceInfo *find_device(DeviceRequest request) {
    Text *problems = text_new();
    size_t passed = 0;
    for (const Driver *const *driver = all_drivers; *driver; driver++) {
        if (request.driver && request.driver != *driver)
            continue;
        const Survey *survey = survey_of(*driver);
        if (survey->count == 0)
            text_printf(problems, "\n  %s: %s", (*driver)->name, survey->problem);
        else if (request.number == ANY_NUMBER)
            return own_share(survey);
        else if ((size_t)request.number < passed + survey->count)
            return &survey->devices[(size_t)request.number - passed];
        passed += survey->count;
    }
    if (passed > 0)
        fail("there is no device %s: %zu %s found, and the first is number 0; `twill doctor` lists "
             "them",
             request.name, passed, passed == 1 ? "was" : "were");
    fail("there is no device %s%s", request.name, problems->bytes);
}

void gpu_share(int local_rank) {
    rank_on_host = (size_t)local_rank;
}

/* A forked process goes on with the CPU alone. */
static void forget_choice(void) {
    gpu_threshold = SIZE_MAX;
}

typedef struct {
    const char *name;
    char problem[2400];
} Decision;

static void decide(void *data) {
    const char *given = ((Decision *)data)->name, *name = given ? given : getenv("TWILL_DEVICE");
    if (!name || !*name || strcmp(name, "cpu") == 0)
        return;
    DeviceRequest request = parse_request(name);
    size_t threshold = count_in_variable("TWILL_DEVICE_MIN", USUAL_THRESHOLD);
    size_t mebibytes = count_in_variable("TWILL_DEVICE_MEMORY", SIZE_MAX);
    chosen = *find_device(request);

    /* The driver needs some of the memory for itself. */
    budget = min_size(mebibytes, (chosen.memory - chosen.memory / 16) >> 20) << 20;
    const char *objection = device_admit(&chosen, budget);
    if (objection)
        fail("cannot use the %s device %s: %s", chosen.driver->name, chosen.name, objection);
    gpu_threshold = max_size(threshold, 2); /* single numbers belong to the host */
    pthread_atfork(NULL, NULL, forget_choice);
}

static void note_problem(void *data, const char *message) {
    Decision *decision = data;
    snprintf(decision->problem, sizeof decision->problem, "%s", message);
}

void gpu_choose(const char *name) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static bool is_decided;
    Decision decision = {.name = name};
    pthread_mutex_lock(&lock);
    bool has_succeeded = is_decided = is_decided || protect(decide, note_problem, &decision);
    pthread_mutex_unlock(&lock);
    if (!has_succeeded)
        fail("%s", decision.problem);
}

Device *gpu_device(void) {
    assert(gpu_is_chosen());
    return runtime()->gpu.device ? runtime()->gpu.device : device_open(&chosen, budget);
}

static void finish(void *device) {
    device_finish(device);
}

void gpu_wait(void) {
    if (gpu_is_chosen() && runtime()->gpu.device)
        protect(finish, ignore_failure, runtime()->gpu.device);
}

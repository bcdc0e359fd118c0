#include "gpu/survey.h"

#include <stdio.h>

#include "base/error.h"
#include "gpu/self_test.h"

const Driver *const all_drivers[] = {&cuda_driver, &opencl_driver, NULL};

static void list_devices(void *data) {
    Survey *survey = data;
    survey->count = survey->driver->list(survey->devices);
}

static void note_problem(void *data, const char *message) {
    Survey *survey = data;
    snprintf(survey->problem, sizeof survey->problem, "%s", message);
}

static bool is_better(const DeviceInfo *a, const DeviceInfo *b) {
    if (!a->lack != !b->lack)
        return !a->lack;
    return a->is_gpu != b->is_gpu ? a->is_gpu : a->is_gpu && a->units > b->units;
}

/* Insertion sort, which leaves equal devices in their driver's order. */
static void rank_devices(Survey *survey) {
    for (size_t i = 1; i < survey->count; i++) {
        DeviceInfo moved = survey->devices[i];
        size_t place = i;
        for (; place > 0 && is_better(&moved, &survey->devices[place - 1]); place--)
            survey->devices[place] = survey->devices[place - 1];
        survey->devices[place] = moved;
    }
}

Survey *survey_of(const Driver *driver) {
    Survey *survey = scratch(1, sizeof *survey);
    *survey = (Survey){.driver = driver, .problem = "the driver finds no device"};
    protect(list_devices, note_problem, survey);
    rank_devices(survey);
    return survey;
}

typedef struct {
    const DeviceInfo *info;
    size_t budget;
    char objection[2048];
} Admission;

static void open_and_test(void *data) {
    const Admission *admission = data;
    if (admission->info->lack)
        fail("it lacks %s", admission->info->lack);
    device_self_test(device_open(admission->info, admission->budget));
}

static void note_objection(void *data, const char *message) {
    Admission *admission = data;
    snprintf(admission->objection, sizeof admission->objection, "%s", message);
}

const char *device_admit(const DeviceInfo *info, size_t budget) {
    Admission admission = {.info = info, .budget = budget};
    if (protect(open_and_test, note_objection, &admission))
        return NULL;
    device_close();
    return scratch_text("%s", admission.objection);
}

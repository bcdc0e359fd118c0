/* twill fmt PATH ... [--write | -w | --check] */
#include "base/os/draft.h"
#include "base/stack.h"
#include "base/text/diagnostic.h"
#include "base/text/unicode.h"
#include "formatter/format.h"
#include "tools/cli/discover.h"
#include "vm/module.h"
#include "vm/output.h"

typedef struct {
    Words words;
    bool writes, checks;
    int status;
} Request;

typedef struct {
    const Request *request;
    Source source;
    bool differs;
} Job;

static void format_file(void *data) {
    Job *job = data;
    const char *path = job->source.name;
    Chars before = module_read_entry(path);
    job->source.text = utf8_skip_mark(before);
    Chars after = text_chars(format_source(&job->source));
    job->differs = !chars_equal(before, after);

    if (job->request->writes && job->differs) {
        replace_file(chars_of(path), after);
    } else if (job->request->checks && job->differs) {
        output_write(chars_of(scratch_text("%s\n", path)));
    } else if (!job->request->writes && !job->request->checks) {
        output_write(after);
    }
}

static int take_file(const char *path, void *request) {
    Job job = {.request = request, .source.name = path};
    bool done = protect(format_file, diagnose_failure, &job);
    return !done || (job.request->checks && job.differs) ? STATUS_FAULT : STATUS_OK;
}

static void take_files(void *data) {
    Request *request = data;
    request->status = for_each_source("fmt", request->words, take_file, request);
}

int command_fmt(Words words) {
    Request request = {.words = words};
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        if (strcmp(word, "--write") == 0 || strcmp(word, "-w") == 0)
            request.writes = true;
        else if (strcmp(word, "--check") == 0)
            request.checks = true;
        else if (word[0] == '-')
            return usage_error("unknown flag %s", word);
    }
    if (request.writes && request.checks)
        return usage_error("fmt takes --write or --check, but not both");
    run_on_large_stack(take_files, &request);
    return request.status;
}

/* The saved format, and the replacing of files. Runs from the root of the repository. */
#include "formats/tensors/saved.h"

#include <dirent.h>
#include <math.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../harness/check.h"
#include "../harness/folder.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/os/draft.h"
#include "formats/tensors/store.h"
#include "value/list.h"
#include "value/table.h"
#include "vm/operator.h"
#include "vm/print.h"

/* Version 1 with every tag. Files like it must load for good, so it is never rewritten. */
static const char fixture[] = "tests/data/saved_v1.bin";

/* Likewise what version 2 adds: i64, a generator that appears twice, a split on NaN, and complex
 * numbers. */
static const char second_fixture[] = "tests/data/saved_v2.bin";

/* Empties the folder, and returns how many files it held. */
static int sweep_folder(void) {
    int count = 0;
    DIR *listing = opendir(folder);
    for (const struct dirent *entry; (entry = readdir(listing));)
        count += unlinkat(dirfd(listing), entry->d_name, 0) == 0;
    closedir(listing);
    return count;
}

static void the_fixture_loads_and_saves_alike(void) {
    Value value = store_load(chars_of(fixture));
    const char *text = str_c(value_text(value));
    CHECK(strcmp(text,
                 "{number: 2.5, matrix: tensor([[1, 0], [+Inf, NaN]], shape=[2, 2]), "
                 "empty: tensor([], shape=[0, 3]), narrow: [tensor([1, 0], shape=[2], dtype=bool), "
                 "-3, tensor([-2], shape=[1], dtype=i32), tensor([1.5], shape=[1], dtype=f16), "
                 "tensor([1.5], shape=[1], dtype=bf16), tensor([0.1], shape=[1], dtype=f32)], "
                 "i64: 9223372036854775807, bool: true, unit: (), str: né, bytes: hi, "
                 "dict: {z: [], a: false}, cases: [None, Ok(())], "
                 "quantized: [quantized(i8, shape=[1, 2]), quantized(i4, shape=[1, 3])], "
                 "model: <gbm squared, 1 trees, 1 features>}") == 0,
          "it loads as %s", text);
    write_saved(value, in_folder("copy"));
    Text *expected = read_whole_file(chars_of(fixture));
    char *payload = memmem(expected->bytes, expected->length, "\x23\1\0\0\0\0\xF8\x7F", 8);
    memset(payload, 0, 2); /* its NaN has a payload, which saving drops */
    CHECK(chars_equal(contents(in_folder("copy")), text_chars(expected)), "other bytes");
    CHECK(sweep_folder() == 1, "other files were left");
}

static void the_second_fixture_loads_and_saves_alike(void) {
    Value value = store_load(chars_of(second_fixture));
    const char *text = str_c(value_text(value));
    CHECK(
        strcmp(text,
               "{ids: tensor([-9223372036854775807, 9007199254740993], shape=[2], dtype=i64), "
               "generators: [<rng seed=7 stream=3 position=5>, <rng seed=7 stream=3 position=5>], "
               "model: <gbm squared, 1 trees, 1 features>, "
               "complex: [1-2i, tensor([0.5+3i], shape=[1], dtype=f32)]}") == 0,
        "it loads as %s", text);
    const List *generators = table_get_c(value.table, "generators").list;
    CHECK(generators->items[0].object == generators->items[1].object, "two generators");
    double predictions[3];
    gbm_predict(table_get_c(value.table, "model").model, (double[]){1, 3, NAN}, 3, predictions);
    CHECK(predictions[2] == predictions[0] && predictions[0] < predictions[1], "NaN goes right");
    write_saved(value, in_folder("copy"));
    CHECK(chars_equal(contents(in_folder("copy")), contents(chars_of(second_fixture))),
          "other bytes");
    sweep_folder();
}

static void load_and_predict(void *path) {
    Value value = store_load(*(Chars *)path);
    Value model = value.kind == KIND_RECORD ? table_get_c(value.table, "model") : ABSENT;
    double prediction;
    if (model.kind == KIND_MODEL && model.model->feature_count == 1)
        gbm_predict(model.model, (double[]){1}, 1, &prediction);
}

static bool loads(Chars bytes) {
    Mark mark = temporaries_mark();
    Chars path = in_folder("damaged");
    write_afresh(path, bytes);
    size_t before = memory_use().allocated;
    bool loaded = protect(load_and_predict, ignore_failure, &path);
    CHECK(memory_use().allocated - before < 1 << 20, "a small file took a megabyte");
    sweep_folder();
    temporaries_cut(mark);
    return loaded;
}

static void cut_anywhere(const char *path) {
    Chars whole = contents(chars_of(path));
    for (size_t length = 0; length <= whole.length; length++)
        CHECK(loads((Chars){whole.bytes, length}) == (length == whole.length), "at %zu", length);
}

static void a_file_cut_anywhere_fails(void) {
    cut_anywhere(fixture);
    cut_anywhere(second_fixture);
}

static void change_each_byte(const char *path) {
    static const char replacements[] = {0, 1, 0x7F, (char)0xFF};
    Text *damaged = text_new();
    text_append_chars(damaged, contents(chars_of(path)));
    for (size_t i = 0; i < damaged->length; i++) {
        char original = damaged->bytes[i];
        for (size_t k = 0; k < COUNT_OF(replacements); k++) {
            damaged->bytes[i] = replacements[k];
            loads(text_chars(damaged));
        }
        damaged->bytes[i] = original;
    }
}

static void a_changed_byte_never_crashes_or_hangs(void) {
    change_each_byte(fixture);
    change_each_byte(second_fixture);
}

static void values_of_any_size_cross_the_buffers(void) {
    List *parts = list_new(0);
    for (int i = 0; i < 40; i++) {
        Array *x = array_new(I8, SHAPE((Dim)random_below((size_t)1 << random_below(19))));
        for (size_t k = 0; k < x->count; k++)
            ((uint8_t *)array_write(x))[k] = (uint8_t)random_bits();
        list_push(parts, array_value(x));
    }
    write_saved(list_value(parts), in_folder("parts"));
    CHECK(value_equal(store_load(in_folder("parts")), list_value(parts)), "another value");
    sweep_folder();
}

static Draft *large_draft(const char *name) {
    enum { SIZE = 1 << 20 };
    Draft *draft = draft_open(in_folder(name));
    draft_write(draft, memset(scratch(SIZE, 1), 'x', SIZE), SIZE);
    return draft;
}

static void an_abandoned_draft_leaves_only_the_old_file(void) {
    replace_file(in_folder("file"), chars_of("old"));
    Mark mark = temporaries_mark();
    large_draft("file");
    temporaries_cut(mark);
    CHECK(chars_are(contents(in_folder("file")), "old"), "the old file changed");
    CHECK(sweep_folder() == 1, "other files were left");
}

static void a_kill_leaves_the_old_file(void) {
    replace_file(in_folder("file"), chars_of("old"));
    pid_t child = fork();
    if (child == 0) {
        large_draft("file");
        raise(SIGKILL);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && WIFSIGNALED(status), "the child was not killed");
    CHECK(chars_are(contents(in_folder("file")), "old"), "the old file changed");
    sweep_folder();
}

static void links_and_permissions_survive(void) {
    const char *link = in_folder("link").bytes, *file = in_folder("file").bytes;
    CHECK(symlink("file", link) == 0, "cannot make a link");
    write_saved(i64_value(1), chars_of(link));
    CHECK(chmod(file, 0600) == 0, "the dangling link was not followed");
    write_saved(i64_value(2), chars_of(link));

    struct stat status;
    CHECK(lstat(link, &status) == 0 && S_ISLNK(status.st_mode), "the link was replaced");
    CHECK(stat(file, &status) == 0 && (status.st_mode & 0777) == 0600, "the mode changed");
    CHECK(store_load(chars_of(file)).i64 == 2, "the file was not replaced");
    CHECK(sweep_folder() == 2, "other files were left");
}

static void a_pipe_is_written_and_read_directly(void) {
    int ends[2];
    CHECK(pipe(ends) == 0, "cannot make a pipe");
    write_saved(i64_value(7), chars_of(scratch_text("/dev/fd/%d", ends[1])));
    close(ends[1]);
    CHECK(store_load(chars_of(scratch_text("/dev/fd/%d", ends[0]))).i64 == 7, "another value");
    close(ends[0]);
}

int main(void) {
    make_folder();
    RUN(the_fixture_loads_and_saves_alike);
    RUN(the_second_fixture_loads_and_saves_alike);
    RUN(a_file_cut_anywhere_fails);
    RUN(a_changed_byte_never_crashes_or_hangs);
    RUN(values_of_any_size_cross_the_buffers);
    RUN(an_abandoned_draft_leaves_only_the_old_file);
    RUN(a_kill_leaves_the_old_file);
    RUN(links_and_permissions_survive);
    RUN(a_pipe_is_written_and_read_directly);
    remove_folder();
    return check_summary();
}

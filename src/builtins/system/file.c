/* Reading, writing and inspecting files. A relative path starts at the script's folder. */
#include "base/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

#include "builtins/system/args.h"
#include "vm/machine.h"
#include "vm/output.h"

static bool is_ok(Value result) {
    return str_equal(result.variant->name, standard_case_name(CASE_OK));
}

static bool inspect(const Args *args, struct stat *status) {
    const char *path = system_path(arg_path(args, 0));
    return path && stat(path, status) == 0;
}

static Value read_file_body(const Args *args) {
    return read_file_result(arg_path(args, 0));
}

static Value read_text_or_body(const Args *args) {
    Value result = read_file_body(args);
    return is_ok(result) ? result.variant->payload : str_value(str_new(arg_text(args, 1)));
}

/* No file reaches 2^61 bytes, and an offset and a length that far still add up. */
static int64_t arg_extent(const Args *args, size_t index) {
    double extent = arg_number(args, index);
    if (!isfinite(extent) || extent != trunc(extent))
        fail_argument(args, index, "a whole number");
    return (int64_t)fmin(fmax(extent, -0x1p61), 0x1p61);
}

static bool read_part(File *file, int64_t offset, size_t length, Text *into) {
    if (offset > 0 && lseek(file->descriptor, offset, SEEK_SET) < 0)
        return errno == EINVAL; /* beyond the largest file that the disk can hold */
    return file_read(file, into, length);
}

static Value read_file_at_body(const Args *args) {
    int64_t offset = arg_extent(args, 1), length = arg_extent(args, 2);
    if (offset < 0 || length < 0)
        return err_value("the offset and the length must be 0 or more, but are %lld and %lld",
                         (long long)offset, (long long)length);
    Chars path = arg_path(args, 0);
    output_flush(); /* the file may be a standard stream */
    Text *part = text_new();
    /* An offset counts from the start of a plain file, even if that is standard input. */
    struct stat status;
    bool is_plain = inspect(args, &status) && S_ISREG(status.st_mode);
    File *file = is_plain ? file_open(path, O_RDONLY) : file_open_to_read(path);
    if (!file || !read_part(file, offset, (size_t)length, part) || !file_close(file))
        return read_err(path);
    return ok_value(str_value(str_new(text_chars(part))));
}

static Value read_line_body(UNUSED const Args *args) {
    output_flush(); /* a prompt must show before the wait */
    Text *text = text_new();
    if (!read_standard_line(text))
        fail("cannot read a line of standard input: %s", read_problem());
    Chars rest = text_chars(text), line = chars_take_line(&rest);
    bool has_crlf = line.length > 0 && line.length < text->length && chars_end(line)[-1] == '\r';
    line.length -= has_crlf;
    return text->length > 0 ? some_value(str_value(str_new(line))) : none_value();
}

static Value write_file_body(const Args *args) {
    return write_file_result(arg_path(args, 0), arg_text(args, 1));
}

static Value write_text_or_body(const Args *args) {
    return bool_value(is_ok(write_file_body(args)));
}

static Value append_file_body(const Args *args) {
    Chars path = arg_path(args, 0), text = arg_text(args, 1);
    output_flush(); /* the file may be a standard stream */
    File *file = file_extend(path);
    bool written = file && file_write(file, text.bytes, text.length) && file_close(file);
    return written ? ok_value(UNIT) : system_err("append to", path);
}

static Value file_size_body(const Args *args) {
    struct stat status;
    bool is_file = inspect(args, &status) && !S_ISDIR(status.st_mode);
    return number_value(is_file ? (double)status.st_size : -1);
}

static Value mtime_body(const Args *args) {
    struct stat status;
    return i64_value(inspect(args, &status) ? status.st_mtime : -1);
}

static Value path_exists_body(const Args *args) {
    struct stat status;
    return bool_value(inspect(args, &status));
}

static Value path_is_dir_body(const Args *args) {
    struct stat status;
    return bool_value(inspect(args, &status) && S_ISDIR(status.st_mode));
}

static Value module_source_body(const Args *args) {
    Str *source = module_source(args->machine, arg_text(args, 0));
    return source ? some_value(str_value(source)) : none_value();
}

const Builtin file_builtins[] = {
    {.name = "read_file",
     .params = "path: Text",
     .result = "Res[Str]",
     .doc = "The whole file. \"/dev/stdin\" reads the rest of standard input.",
     .body = read_file_body,
     .traits = READS_FILE,
     .rule = RULE_TEXT_FILE,
     .derivative = NO_DERIVATIVE},
    {.name = "read_file_at",
     .params = "path: Text, offset: Number, n: Number",
     .result = "Res[Str]",
     .doc = "Up to n bytes of the file from offset on; fewer where it ends.",
     .body = read_file_at_body,
     .traits = READS_FILE,
     .derivative = NO_DERIVATIVE},
    {.name = "read_line",
     .params = "",
     .result = "Opt[Str]",
     .doc = "The next line of standard input without its LF or CRLF, or None at the end.",
     .body = read_line_body,
     .traits = ACTS_ON_HOST,
     .derivative = NO_DERIVATIVE},
    {.name = "read_text_or",
     .params = "path: Text, text: Text",
     .result = "Str",
     .doc = "The whole file, or else text if it cannot be read.",
     .body = read_text_or_body,
     .traits = READS_FILE,
     .rule = RULE_TEXT_FILE,
     .derivative = NO_DERIVATIVE},
    {.name = "write_file",
     .params = "path: Text, text: Text",
     .result = "Res[Unit]",
     .doc = "Creates or replaces the file. Its folder must exist.",
     .body = write_file_body,
     .traits = WRITES_FILES,
     .derivative = NO_DERIVATIVE},
    {.name = "write_text_or",
     .params = "path: Text, text: Text",
     .result = "Bool",
     .doc = "As write_file, but gives only whether it worked.",
     .body = write_text_or_body,
     .traits = WRITES_FILES,
     .derivative = NO_DERIVATIVE},
    {.name = "append_file",
     .params = "path: Text, text: Text",
     .result = "Res[Unit]",
     .doc = "Adds to the end of the file, which is created if it is missing.",
     .body = append_file_body,
     .traits = WRITES_FILES,
     .derivative = NO_DERIVATIVE},
    {.name = "file_size",
     .params = "path: Text",
     .result = "Number",
     .doc = "The file's size in bytes, or -1 if it is missing or a folder.",
     .body = file_size_body,
     .traits = ASKS_HOST,
     .derivative = NO_DERIVATIVE},
    {.name = "mtime",
     .params = "path: Text",
     .result = "I64",
     .doc = "When a file or folder last changed, in seconds since 1970, or -1 if it is missing.",
     .body = mtime_body,
     .traits = ASKS_HOST,
     .derivative = NO_DERIVATIVE},
    {.name = "path_exists",
     .params = "path: Text",
     .result = "Bool",
     .doc = "Whether a file or folder is there.",
     .body = path_exists_body,
     .traits = ASKS_HOST,
     .derivative = NO_DERIVATIVE},
    {.name = "path_is_dir",
     .params = "path: Text",
     .result = "Bool",
     .doc = "Whether a folder is there.",
     .body = path_is_dir_body,
     .traits = ASKS_HOST,
     .derivative = NO_DERIVATIVE},
    {.name = "module_source",
     .params = "path: Text",
     .result = "Opt[Str]",
     .doc = "The text that importing the path would run, or None if it would find none.",
     .body = module_source_body,
     .traits = ASKS_HOST,
     .derivative = NO_DERIVATIVE},
    {0},
};

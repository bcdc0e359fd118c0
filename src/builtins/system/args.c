#include "builtins/system/args.h"

#include <errno.h>

#include "base/os/draft.h"
#include "base/os/file.h"
#include "base/os/path.h"
#include "vm/machine.h"
#include "vm/output.h"

Chars script_folder(const Args *args) {
    return chars_of(machine_script_folder(args->machine));
}

Chars arg_path(const Args *args, size_t index) {
    return path_resolve(script_folder(args), arg_text(args, index));
}

Chars arg_data_path(const Args *args, size_t index) {
    output_flush();
    return arg_path(args, index);
}

Value system_err(const char *verb, Chars path) {
    const char *reason = strerror(errno);
    return err_value("cannot %s %s: %s", verb, quoted_path(path), reason);
}

Value read_err(Chars path) {
    const char *problem = read_problem();
    return err_value("cannot read %s: %s", quoted_path(path), problem);
}

/* Either file may be a standard stream, so what has been printed goes out first. */

Value read_file_result(Chars path) {
    output_flush();
    Text *contents = read_whole_file(path);
    return contents ? ok_value(str_value(str_new(text_chars(contents)))) : read_err(path);
}

Value write_file_result(Chars path, Chars contents) {
    output_flush();
    const char *problem = try_replace_file(path, contents);
    return problem ? err_value("%s", problem) : ok_value(UNIT);
}

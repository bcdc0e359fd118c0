#include "builtins/system/args.h"

#include <errno.h>

#include "base/os/draft.h"
#include "base/os/file.h"
#include "base/os/path.h"
#include "base/text/unicode.h"
#include "vm/machine.h"
#include "vm/output.h"

Chars arg_path(const Args *args, size_t index) {
    Chars folder = chars_of(machine_script_folder(args->machine));
    return text_chars(path_resolve(folder, arg_text(args, index)));
}

Value system_err(const char *verb, Chars path) {
    const char *reason = strerror(errno);
    return err_value("cannot %s %s: %s", verb, quoted(path), reason);
}

/* Either file may be a standard stream, so what has been printed goes out first. */

Value read_file_result(Chars path) {
    output_flush();
    Text *contents = read_whole_file(path);
    return contents ? ok_value(str_value(str_new(text_chars(contents)))) : system_err("read", path);
}

Value write_file_result(Chars path, Chars contents) {
    output_flush();
    return write_whole_file(path, contents) ? ok_value(UNIT) : system_err("write", path);
}

/* Printing. */
#include "vm/print.h"
#include "vm/builtin.h"
#include "vm/output.h"

static Value print_body(const Args *args) {
    Text *line = text_new();
    for (size_t i = 0; i < args->count; i++) {
        if (i > 0)
            text_append_byte(line, ' ');
        text_append_value(line, args->values[i]);
    }
    text_append_byte(line, '\n');
    output_write(text_chars(line));
    return UNIT;
}

static Value str_body(const Args *args) {
    return str_value(value_text(args->values[0]));
}

static Value write_out_body(const Args *args) {
    output_write(arg_text(args, 0));
    return UNIT;
}

static Value emit_line_body(const Args *args) {
    output_write(arg_text(args, 0));
    output_write(chars_of("\n"));
    return UNIT;
}

static Value write_err_body(const Args *args) {
    output_write_error(arg_text(args, 0));
    return UNIT;
}

const Builtin print_builtins[] = {
    {.name = "print",
     .params = "values...",
     .result = "Unit",
     .doc = "Writes the values to standard output on one line, with a space between them.",
     .body = print_body,
     .derivative = NO_DERIVATIVE},
    {.name = "str",
     .params = "v",
     .result = "Str",
     .doc = "The text that print shows for a value.",
     .body = str_body,
     .traits = PURE,
     .derivative = NO_DERIVATIVE},
    {.name = "emit_line",
     .params = "text: Text",
     .result = "Unit",
     .doc = "Writes the bytes and a newline to standard output.",
     .body = emit_line_body,
     .derivative = NO_DERIVATIVE},
    {.name = "write_out",
     .params = "text: Text",
     .result = "Unit",
     .doc = "Writes the bytes to standard output, with no newline.",
     .body = write_out_body,
     .derivative = NO_DERIVATIVE},
    {.name = "write_err",
     .params = "text: Text",
     .result = "Unit",
     .doc = "Writes the bytes to standard error, with no newline.",
     .body = write_err_body,
     .derivative = NO_DERIVATIVE},
    {0},
};

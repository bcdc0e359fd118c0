/* Saved values in files. */
#include "builtins/system/args.h"
#include "formats/json_value.h"
#include "formats/tensors/store.h"
#include "vm/print.h"

static Value save_body(const Args *args) {
    enum { VALUE, PATH, METADATA, COMPRESS };
    SaveOptions options = {.metadata =
                               arg_given(args, METADATA) ? args->values[METADATA].table : NULL,
                           .compresses = arg_flag(args, COMPRESS)};
    store_save_with(args->values[VALUE], arg_data_path(args, PATH), options);
    return UNIT;
}

static Value load_body(const Args *args) {
    Chars path = arg_data_path(args, 0);
    return args->shapes_only ? store_load_outline(path) : store_load(path);
}

static Value load_metadata_body(const Args *args) {
    return store_load_metadata(arg_data_path(args, 0));
}

static Value read_json_body(const Args *args) {
    return json_read_file(arg_data_path(args, 0));
}

static Value save_value_body(const Args *args) {
    return write_file_result(arg_path(args, 1), str_chars(value_text(args->values[0])));
}

static Value load_value_body(const Args *args) {
    return read_file_result(arg_path(args, 0));
}

const Builtin data_builtins[] = {
    {.name = "save",
     .params = "value, path: Str; [metadata: Record], compress: Flag = false",
     .result = "Unit",
     .doc = "Stores any value but a function, exactly; or tensors, as .npy, .npz or .safetensors.",
     .body = save_body,
     .traits = WRITES_FILES,
     .rule = RULE_SAVE,
     .derivative = NO_DERIVATIVE},
    {.name = "load",
     .params = "path: Str",
     .result = "Any",
     .doc = "What save stored in the file, or the tensors of an npy, npz or safetensors file.",
     .body = load_body,
     .traits = READS_FILE,
     .rule = RULE_LOAD,
     .derivative = NO_DERIVATIVE},
    {.name = "load_metadata",
     .params = "path: Str",
     .result = "Record",
     .doc = "The metadata of a safetensors file, as a record of Strs.",
     .body = load_metadata_body,
     .traits = READS_FILE,
     .derivative = NO_DERIVATIVE},
    {.name = "read_json",
     .params = "path: Str",
     .result = "Any",
     .doc = "A JSON file as records, lists, Strs, numbers and Bools, with unit for null.",
     .body = read_json_body,
     .traits = READS_FILE,
     .rule = RULE_TEXT_FILE,
     .derivative = NO_DERIVATIVE},
    {.name = "save_value",
     .params = "value, path: Text",
     .result = "Res[Unit]",
     .doc = "Writes str(value) to a file.",
     .body = save_value_body,
     .traits = WRITES_FILES,
     .derivative = NO_DERIVATIVE},
    {.name = "load_value",
     .params = "path: Text",
     .result = "Res[Str]",
     .doc = "A file's text, not parsed.",
     .body = load_value_body,
     .traits = READS_FILE,
     .rule = RULE_TEXT_FILE,
     .derivative = NO_DERIVATIVE},
    {0},
};

#include "vm/module.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/os/file.h"
#include "base/os/path.h"
#include "base/text/suggest.h"
#include "base/text/unicode.h"
#include "syntax/parse.h"
#include "vm/machine.h"
#include "vm/std_modules.h"

static const char STD_PREFIX[] = "std/";

static const unsigned char BUILTINS_TEXT[] =
    "# Every builtin: after `import \"std/builtins\" as core`, `core.sum` is the builtin even where\n"
    "# a name hides it. A plain import binds all the builtins again.\n";

const StdModule builtins_module = {
    .name = "std/builtins", .text = BUILTINS_TEXT, .length = sizeof BUILTINS_TEXT - 1};

static void destroy_origin(Object *object) {
    release(((Origin *)object)->conversions);
    memory_free(object, sizeof(Origin));
}

Origin *origin_new(Table *conversions) {
    static const Class origin_class = {.destroy = destroy_origin};
    Origin *origin = object_new(&origin_class, sizeof *origin);
    *origin = (Origin){.object = origin->object, .conversions = retain(conversions)};
    return temporary(origin);
}

/* Finding */

const char *std_override(void) {
    const char *folder = getenv("TWILL_STD");
    return folder && *folder ? folder : NULL;
}

static const char *library_folders(void) {
    const char *folders = getenv("TWILL_PATH");
    return folders && *folders ? folders : NULL;
}

static bool names_its_folder(const char *path) {
    return path[0] == '/' || strncmp(path, "./", 2) == 0 || strncmp(path, "../", 3) == 0;
}

bool is_std_path(Chars path) {
    return chars_start_with(path, chars_of(STD_PREFIX));
}

static bool is_std_name(const char *name) {
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    for (size_t length; (length = strspn(name, letters)) > 0; name += length + 1)
        if (name[length] != '/')
            return name[length] == '\0';
    return false;
}

static const char *find_std(const char *name, ModulePlace *place) {
    if (!is_std_name(name))
        return "the name of a std module has only letters, digits and `_`, and no extension";
    *place = (ModulePlace){.identity = str_from_c(name), .name = name, .is_std = true};
    if (strcmp(name, builtins_module.name) == 0) {
        place->is_builtins = true;
        place->built_in = std_module_text(&builtins_module);
        return NULL;
    }
    if (std_override()) {
        place->file = scratch_text("%s/%s.tw", std_override(), name + strlen(STD_PREFIX));
        return NULL;
    }
    for (const StdModule *module = std_modules; module->name; module++) {
        if (strcmp(module->name, name) == 0) {
            place->built_in = std_module_text(module);
            return NULL;
        }
    }
    Suggestion suggestion = suggestion_for(chars_of(name));
    for (const StdModule *module = std_modules; module->name; module++)
        suggestion_offer(&suggestion, chars_of(module->name));
    suggestion_offer(&suggestion, chars_of(builtins_module.name));
    return scratch_text("std has no such module%s", suggestion_text(&suggestion));
}

/* Returns NULL, or why a file of this name is not twill. */
static const char *check_extension(const char *path) {
    size_t length = strlen(path), stem = length - min_size(length, strlen(".ra"));
    if (strcasecmp(path + stem, ".ra") != 0)
        return NULL;
    return scratch_text("twill does not read .ra files; use %.*s.tw", (int)stem, path);
}

static const char *current_folder(void) {
    Text *folder = working_directory();
    if (!folder)
        fail("cannot find the working directory: %s", strerror(errno));
    return folder->bytes;
}

static Text *absolute_path(const char *folder, const char *path) {
    return path_normalize(chars_of(path[0] == '/' ? path : scratch_text("%s/%s", folder, path)));
}

/* Both are absolute and normalised. */
static const char *relative_path(const char *folder, const char *path) {
    folder = scratch_text("%s/", folder[1] ? folder : "");
    size_t shared = 0;
    for (size_t i = 0; folder[i] && folder[i] == path[i]; i++)
        if (folder[i] == '/')
            shared = i + 1;
    Text *text = text_new();
    for (const char *rest = folder + shared; (rest = strchr(rest, '/')); rest++)
        text_append_string(text, "../");
    text_append_string(text, path + shared);
    return text->bytes;
}

static const char *folder_of(const Module *module) {
    if (!module || module->source.is_std)
        return current_folder();
    Chars folder = path_folder(str_chars(module->identity));
    return scratch_text("%.*s", (int)folder.length, folder.bytes);
}

const char *machine_script_folder(const Machine *machine) {
    return folder_of(machine->top_level.module);
}

/* The file in the first folder of TWILL_PATH that has it, or NULL. */
static Text *find_in_libraries(const char *here, const char *path) {
    for (const char *rest = library_folders(); rest && *rest; rest += *rest == ':') {
        int length = (int)strcspn(rest, ":");
        Text *file = absolute_path(here, scratch_text("%.*s/%s", length, rest, path));
        if (length > 0 && access(file->bytes, F_OK) == 0)
            return file;
        rest += length;
    }
    return NULL;
}

static const char *find_file(const Module *importer, const char *path, ModulePlace *place) {
    const char *here = current_folder();
    Text *beside = absolute_path(folder_of(importer), path);
    Text *file = access(beside->bytes, F_OK) == 0 ? beside : absolute_path(here, path);
    if (access(file->bytes, F_OK) != 0) {
        const char *reason = strerror(errno);
        bool searches = library_folders() && !names_its_folder(path);
        file = searches ? find_in_libraries(here, path) : NULL;
        if (!file)
            return scratch_text("%s: %s%s", beside->bytes, reason,
                                searches ? "; nor is it in a folder of TWILL_PATH" : "");
    }
    *place = (ModulePlace){.identity = str_new(text_chars(file)),
                           .name = relative_path(here, file->bytes),
                           .file = file->bytes};
    return NULL;
}

const char *module_find(const Module *importer, Chars path, ModulePlace *place) {
    const char *name = system_path(path);
    if (!name)
        return "a path cannot hold a NUL";
    if (is_std_path(path))
        return find_std(name, place);
    if (importer && importer->source.is_std)
        return "a std module may import only std modules";
    const char *problem = check_extension(name);
    return problem ? problem : find_file(importer, name, place);
}

/* Loading */

static bool is_too_large(const File *file) {
    struct stat status;
    return fstat(file->descriptor, &status) == 0 && status.st_size >= MAX_SOURCE_BYTES;
}

/* Leaves the reason in errno if there is no text. */
static Chars read_text(const ModulePlace *place) {
    if (!place->file)
        return place->built_in;
    File *file = file_open(chars_of(place->file), O_RDONLY);
    if (file && is_too_large(file)) {
        errno = EFBIG;
        return (Chars){0};
    }
    Text *text = text_new();
    if (!file || !file_read(file, text, MAX_SOURCE_BYTES) || !file_close(file))
        return (Chars){0};
    errno = EFBIG;
    return text->length < MAX_SOURCE_BYTES ? text_chars(text) : (Chars){0};
}

Str *module_source(Machine *machine, Chars path) {
    ModulePlace place = {0};
    Chars text =
        module_find(machine->top_level.module, path, &place) ? (Chars){0} : read_text(&place);
    return text.bytes ? str_new(text) : NULL;
}

static void destroy_module(Object *object) {
    Module *module = (Module *)object;
    release(module->identity);
    release(module->constants);
    release(module->structs);
    release(module->imported_structs);
    release(module->enums);
    arena_free(&module->arena);
    memory_free(module, sizeof *module);
}

static const Class module_class = {.destroy = destroy_module};

Value module_keep(Module *module, Value value) {
    list_push(module->constants, value);
    return value;
}

static Module *module_new(Machine *machine, const ModulePlace *place, Chars text) {
    List *constants = list_new(0);
    Table *structs = table_new(0), *imported_structs = table_new(0), *enums = table_new(0);
    Module *module = object_new(&module_class, sizeof *module);
    *module = (Module){
        .object = module->object,
        .machine = machine,
        .identity = retain(place->identity),
        .is_builtins = place->is_builtins,
        .constants = retain(constants),
        .structs = retain(structs),
        .imported_structs = retain(imported_structs),
        .enums = retain(enums),
        .alias_origin = {.module = module},
    };
    temporary(module);
    module->source = (Source){
        .name = arena_copy(&module->arena, chars_of(place->name)).bytes,
        .text = place->file ? arena_copy(&module->arena, text) : text,
        .is_std = place->is_std,
        .milestones = milestones_for(text, &module->arena),
    };
    module->tree = parse(&module->source, &module->arena);
    return module;
}

static Chars require_text(const ModulePlace *place) {
    Chars text = read_text(place);
    if (!text.bytes)
        fail("cannot read %s: %s", place->is_std ? place->file : place->name, read_problem());
    return text;
}

Module *module_load(Machine *machine, const ModulePlace *place) {
    Value open = machine->open_texts ? table_get(machine->open_texts, place->identity) : ABSENT;
    Chars text = is_absent(open) ? require_text(place) : str_chars(open.str);
    return module_load_text(machine, place, utf8_skip_mark(text));
}

Module *module_load_text(Machine *machine, const ModulePlace *place, Chars text) {
    Value known = table_get(machine->modules, place->identity);
    if (!is_absent(known) && chars_equal(((Module *)known.object)->source.text, text))
        return (Module *)known.object;
    Module *module = module_new(machine, place, text);
    /* The file has changed, but closures may still run the old text. */
    if (!is_absent(known))
        module_keep(module, known);
    table_set(machine->modules, place->identity, object_value(KIND_INTERNAL, module));
    return module;
}

static ModulePlace entry_place(const char *path) {
    Text *absolute = absolute_path(path[0] == '/' ? "" : current_folder(), path);
    return (ModulePlace){.identity = str_new(text_chars(absolute)), .name = path, .file = path};
}

static void require_extension(const char *path) {
    const char *problem = check_extension(path);
    if (problem)
        fail("%s: %s", path, problem);
}

Chars module_read_entry(const char *path) {
    require_extension(path);
    return require_text(&(ModulePlace){.name = path, .file = path});
}

Module *module_load_entry(Machine *machine, const char *path) {
    require_extension(path);
    ModulePlace place = entry_place(path);
    return module_load(machine, &place);
}

Module *module_from_text(Machine *machine, const char *path, Chars text) {
    ModulePlace place = entry_place(path);
    if (text.length >= MAX_SOURCE_BYTES)
        fail("cannot read %s: %s", path, strerror(EFBIG));
    return module_new(machine, &place, utf8_skip_mark(text));
}

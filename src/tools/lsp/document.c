#include "tools/lsp/document.h"

#include "base/memory.h"
#include "base/text/unicode.h"
#include "builtins/table.h"
#include "formats/json.h"
#include "tools/lsp/recovery.h"
#include "tools/lsp/uri.h"
#include "vm/machine.h"

/* Parsing and checking */

static void parse_text(void *data) {
    Document *document = data;
    Chars text =
        document->syntax_error ? text_chars(recovered_text(document->typed.text)) : document->text;
    document->module = retain(module_from_text(document->machine, document->typed.name, text));
}

static void note_syntax_error(void *data, const char *message) {
    Document *document = data;
    document->syntax_error = arena_copy(&document->arena, chars_of(message)).bytes;
    document->syntax_error_at = context.at ? context.at->range : (ByteRange){0};
    context.at = NULL;
}

static void check(void *data) {
    Document *document = data;
    document->report = retain(check_module(document->module, CHECK_FOR_EDITOR));
}

Document *document_new(Chars uri, Chars text, const Table *open_texts) {
    if (text.length >= MAX_SOURCE_BYTES / 2)
        fail("the text is too long");
    Mark mark = temporaries_mark();
    Document *document = memory_alloc(sizeof *document);
    *document = (Document){.machine = machine_new(builtin_families)};
    document->machine->open_texts = open_texts;
    Arena *arena = &document->arena;
    document->uri = arena_copy(arena, uri);
    document->text = arena_copy(arena, text);
    document->typed = (Source){.name = arena_copy(arena, path_of_uri(document->uri)).bytes,
                               .text = utf8_skip_mark(document->text)};
    bool has_mark = document->typed.text.length < text.length;
    document->typed_lines = lines_of(document->typed.text, has_mark, arena);

    if (!protect(parse_text, note_syntax_error, document))
        parse_text(document);
    document->lines = lines_of(document->module->source.text, has_mark, arena);
    protect(check, ignore_failure, document);
    temporaries_cut(mark);
    return document;
}

void document_free(Document *document) {
    release_if_any(document->report);
    release(document->module);
    machine_free(document->machine);
    arena_free(&document->arena);
    memory_free(document, sizeof *document);
}

/* Imports */

typedef struct {
    Module *importer;
    const Node *node;
    Module *module;
} ImportLoad;

static void load(void *data) {
    ImportLoad *import = data;
    Machine *machine = import->importer->machine;
    ModulePlace place;
    if (module_find(import->importer, import->node->string, &place))
        return;
    Value known = table_get(machine->modules, place.identity);
    import->module = is_absent(known) ? module_load(machine, &place) : (Module *)known.object;
}

Module *imported_module(Module *importer, const Node *import) {
    ImportLoad attempt = {.importer = importer, .node = import};
    protect(load, ignore_failure, &attempt);
    return attempt.module;
}

const Module *document_import(const Document *document, Chars path) {
    const Entry *entry = table_find_chars(document->machine->modules, path);
    return entry ? (const Module *)entry->value.object : NULL;
}

static const char *uri_of_import(const Document *document, const Source *source) {
    const Table *modules = document->machine->modules;
    for (const Entry *entry = NULL; (entry = table_next(modules, entry));) {
        const Module *module = (const Module *)entry->value.object;
        if (&module->source == source)
            return uri_of_module(module);
    }
    return NULL;
}

typedef struct {
    Chars uri;
    Lines lines;
} MeasuredFile;

/* NULL if no file holds the source. Many diagnostics may point into one file, so its lines are
 * cached. */
static const MeasuredFile *imported_file(Document *document, const Source *source) {
    MeasuredFile *file = lookup_get(&document->imported_files, source);
    const char *uri = file ? NULL : uri_of_import(document, source);
    if (!uri)
        return file;
    Arena *arena = &document->arena;
    file = arena_alloc(arena, sizeof *file);
    *file = (MeasuredFile){.uri = arena_copy(arena, chars_of(uri)),
                           .lines = lines_of(source->text, false, arena)};
    lookup_set(&document->imported_files, arena, source, file);
    return file;
}

bool write_location(Text *out, const Document *document, Span span) {
    const MeasuredFile own = {.uri = document->uri, .lines = document->lines};
    const MeasuredFile *file = span.source == &document->module->source
                                   ? &own
                                   : imported_file((Document *)document, span.source);
    if (!file)
        return false;
    text_append_string(out, "{\"uri\":");
    text_append_json(out, file->uri);
    text_append_string(out, ",\"range\":");
    write_range(out, &file->lines, span.range);
    text_append_byte(out, '}');
    return true;
}

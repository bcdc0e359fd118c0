/* Diagnostics: the syntax error, or the checker's errors and warnings. */
#include "formats/json.h"
#include "tools/lsp/features.h"

enum { SEVERITY_ERROR = 1, SEVERITY_WARNING };

/* Leaves the object open. */
static void start_diagnostic(Text *out, const Lines *lines, ByteRange range, bool is_error,
                             Chars message) {
    json_next_item(out);
    text_append_string(out, "{\"range\":");
    write_range(out, lines, range);
    text_printf(out, ",\"severity\":%d,\"source\":\"twill\",\"message\":",
                is_error ? SEVERITY_ERROR : SEVERITY_WARNING);
    text_append_json(out, message);
}

static void write_related(Text *out, const Document *document, Span at, const char *message) {
    Text *location = text_new();
    if (!at.source || !write_location(location, document, at))
        return;
    json_next_item(out);
    text_printf(out, "{\"location\":%s,\"message\":", location->bytes);
    text_append_json(out, chars_of(message));
    text_append_byte(out, '}');
}

/* A note's words lead up to its place: "x is [5], from", "in net, called at". */
static const char *pointing_here(const char *words) {
    const char *last = strrchr(words, ' ');
    size_t length = last && strcmp(last, " at") == 0 ? (size_t)(last - words) : strlen(words);
    return scratch_text("%.*s here", (int)length, words);
}

/* A diagnostic in an imported file is shown at the call that leads to it. Not every editor shows
 * related places, so the message also names the place in the imported file. */
static Chars message_of(const Diagnostic *diagnostic, bool is_imported) {
    Text *message = text_new();
    text_append_string(message, diagnostic->message);
    if (is_imported) {
        Position position = span_position(&diagnostic->at);
        text_printf(message, "\nat %s:%zu:%zu", diagnostic->at.source->name, position.line,
                    position.column);
    }
    for (const Note *note = diagnostic->notes; note; note = note->next)
        if (!note->at.source)
            text_printf(message, "\n%s", note->text);
    return text_chars(message);
}

static void write_diagnostic(Text *out, const Document *document, const Diagnostic *diagnostic) {
    Mark mark = temporaries_mark();
    bool is_imported = diagnostic->at.source != &document->module->source;
    start_diagnostic(out, &document->lines, diagnostic->in_checked_file, diagnostic->is_error,
                     message_of(diagnostic, is_imported));
    text_append_string(out, ",\"relatedInformation\":[");
    if (is_imported)
        write_related(out, document, diagnostic->at, diagnostic->message);
    for (const Note *note = diagnostic->notes; note; note = note->next)
        write_related(out, document, note->at, pointing_here(note->text));
    text_append_string(out, "]}");
    temporaries_cut(mark);
}

void write_diagnostics(Text *out, const Document *document) {
    text_append_byte(out, '[');
    if (document->syntax_error) {
        start_diagnostic(out, &document->typed_lines, document->syntax_error_at, true,
                         chars_of(document->syntax_error));
        text_append_byte(out, '}');
    } else if (document->report) {
        for (const Diagnostic *diagnostic = document->report->diagnostics; diagnostic;
             diagnostic = diagnostic->next)
            write_diagnostic(out, document, diagnostic);
    }
    text_append_byte(out, ']');
}

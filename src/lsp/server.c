#include "lsp/server.h"

#include "base/error.h"
#include "base/unicode.h"
#include "formats/header.h"
#include "lsp/features.h"
#include "syntax/format.h"

static const char introduction[] =
    "{\"serverInfo\":{\"name\":\"twill\"},\"capabilities\":{\"textDocumentSync\":1,"
    "\"hoverProvider\":true,\"definitionProvider\":true,\"documentSymbolProvider\":true,"
    "\"documentFormattingProvider\":true,\"inlayHintProvider\":true,"
    "\"completionProvider\":{\"triggerCharacters\":[\".\"]}}}";

typedef struct {
    Server *server;
    Chars body;
    Text *out;
    Json id;      /* of a request */
    Text *result; /* of a request; it is null if this is left empty */
} Exchange;

/* members is what follows `jsonrpc`. */
static void send(Text *out, const Text *members) {
    static const char start[] = "{\"jsonrpc\":\"2.0\",";
    text_printf(out, "Content-Length: %zu\r\n\r\n%s", strlen(start) + members->length + 1, start);
    text_append_chars(out, text_chars(members));
    text_append_byte(out, '}');
}

/* Documents */

static Chars uri_in(Json params) {
    return text_chars(json_string(json_member(json_member(params, "textDocument"), "uri")));
}

/* The link that leads to the document, or the NULL at the end of the list. */
static Document **find_document(Server *server, Chars uri) {
    Document **link = &server->documents;
    while (*link && !chars_equal((*link)->uri, uri))
        link = &(*link)->next;
    return link;
}

/* A document that is NULL has none. */
static void publish(Text *out, Chars uri, const Document *document) {
    Mark mark = temporaries_mark();
    Text *members = text_new();
    text_append_string(members,
                       "\"method\":\"textDocument/publishDiagnostics\",\"params\":{\"uri\":");
    text_append_json(members, uri);
    text_append_string(members, ",\"diagnostics\":");
    if (document)
        write_diagnostics(members, document);
    else
        text_append_string(members, "[]");
    text_append_byte(members, '}');
    send(out, members);
    temporaries_cut(mark);
}

static void remove_document(Document **link) {
    Document *document = *link;
    *link = document->next;
    document_free(document);
}

static void replace_document(Text *out, Document **link, Chars uri, Chars text, bool is_garbled) {
    Document *document = document_new(uri, text);
    document->is_garbled = is_garbled;
    if (*link)
        remove_document(link);
    document->next = *link;
    *link = document;
    publish(out, document->uri, document);
}

static void check_again(Text *out, Document **link) {
    replace_document(out, link, (*link)->uri, (*link)->text, (*link)->is_garbled);
}

static void take_text(Exchange *exchange, Json params, Json holder) {
    Chars uri = uri_in(params);
    Json text = json_member(holder, "text");
    replace_document(exchange->out, find_document(exchange->server, uri), uri,
                     text_chars(json_string(text)), utf8_valid_length(text) < text.length);
}

/* Imports are read from the disk, so a save may change the findings of those that import it. */
static void take_save(Exchange *exchange, Json params) {
    Chars uri = uri_in(params);
    Document **saved = find_document(exchange->server, uri);
    if (json_member(params, "text").bytes)
        take_text(exchange, params, params);
    else if (*saved)
        check_again(exchange->out, saved);
    for (Document **link = &exchange->server->documents; *link; link = &(*link)->next)
        if (link != saved && document_imports(*link, uri))
            check_again(exchange->out, link);
}

static void take_close(Exchange *exchange, Json params) {
    Chars uri = uri_in(params);
    Document **link = find_document(exchange->server, uri);
    if (*link)
        remove_document(link);
    publish(exchange->out, uri, NULL);
}

static void take_notification(Exchange *exchange, Chars method, Json params) {
    if (chars_are(method, "textDocument/didOpen"))
        take_text(exchange, params, json_member(params, "textDocument"));
    else if (chars_are(method, "textDocument/didChange"))
        take_text(exchange, params, json_last_item(json_member(params, "contentChanges")));
    else if (chars_are(method, "textDocument/didSave"))
        take_save(exchange, params);
    else if (chars_are(method, "textDocument/didClose"))
        take_close(exchange, params);
}

/* Requests */

static void write_formatting(Text *out, const Document *document, UNUSED Json params) {
    if (document->syntax_error || document->is_garbled)
        return;
    Lines lines = document->typed_lines;
    text_append_string(out, "[{\"range\":{\"start\":{\"line\":0,\"character\":0},\"end\":");
    write_position(out, &lines, (uint32_t)lines.text.length);
    text_append_string(out, "},\"newText\":");
    text_append_json(out, text_chars(format_source(&document->typed)));
    text_append_string(out, "}]");
}

static const struct {
    const char *method;
    FeatureFn *write;
} features[] = {
    {"textDocument/hover", write_hover},
    {"textDocument/definition", write_definition},
    {"textDocument/completion", write_completions},
    {"textDocument/documentSymbol", write_symbols},
    {"textDocument/inlayHint", write_hints},
    {"textDocument/formatting", write_formatting},
};

static void take_request(Exchange *exchange, Chars method, Json params) {
    if (chars_are(method, "initialize"))
        text_append_string(exchange->result, introduction);
    exchange->server->is_shut_down |= chars_are(method, "shutdown");
    for (size_t i = 0; i < COUNT_OF(features); i++) {
        if (!chars_are(method, features[i].method))
            continue;
        const Document *document = *find_document(exchange->server, uri_in(params));
        if (document)
            features[i].write(exchange->result, document, params);
    }
}

static void take_message(void *data) {
    Exchange *exchange = data;
    Json message = json_of(exchange->body), params = json_member(message, "params");
    Chars method = text_chars(json_string(json_member(message, "method")));
    exchange->id = json_member(message, "id");
    exchange->server->has_exited |= chars_are(method, "exit");
    if (exchange->id.bytes)
        take_request(exchange, method, params);
    else
        take_notification(exchange, method, params);
}

void server_handle(Server *server, Chars body, Text *out) {
    Mark mark = temporaries_mark();
    Exchange exchange = {.server = server, .body = body, .out = out, .result = text_new()};
    bool has_result =
        protect(take_message, ignore_failure, &exchange) && exchange.result->length > 0;
    if (exchange.id.bytes) {
        Text *members = text_new();
        text_append_string(members, "\"id\":");
        text_append_chars(members, exchange.id);
        text_append_string(members, ",\"result\":");
        text_append_string(members, has_result ? exchange.result->bytes : "null");
        send(out, members);
    }
    temporaries_cut(mark);
}

void server_free(Server *server) {
    while (server->documents)
        remove_document(&server->documents);
}

#include "tools/lsp/server.h"

#include "base/error.h"
#include "base/os/path.h"
#include "base/text/unicode.h"
#include "formats/json.h"
#include "formatter/format.h"
#include "tools/lsp/features.h"
#include "tools/lsp/uri.h"

static const char introduction[] =
    "{\"serverInfo\":{\"name\":\"twill\"},\"capabilities\":{\"textDocumentSync\":1,"
    "\"hoverProvider\":true,\"definitionProvider\":true,\"documentSymbolProvider\":true,"
    "\"documentFormattingProvider\":true,\"inlayHintProvider\":true,"
    "\"completionProvider\":{\"triggerCharacters\":[\".\",\"\\\"\"]}}}";

typedef struct {
    int code;
    const char *message;
} Refusal;

static const Refusal NOT_JSON = {-32700, "the message is not JSON"},
                     NOT_A_REQUEST = {-32600, "the message is not a request"},
                     INITIALIZED_TWICE = {-32600, "the server is initialized already"},
                     AFTER_SHUTDOWN = {-32600, "the server has been shut down"},
                     UNKNOWN_METHOD = {-32601, "the server has no such method"},
                     BEFORE_INITIALIZE = {-32002, "the server is not initialized"};

typedef struct {
    Server *server;
    Chars body;
    Text *out;
    Json id;                /* of a request */
    Text *result;           /* of a request; it is null if this is left empty */
    const Refusal *refusal; /* the answer instead of that, or NULL */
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

/* Sends the document's diagnostics, or an empty list if it is NULL. */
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

static const Document *replace_document(Exchange *exchange, Document **link, Chars uri, Chars text,
                                        bool is_garbled) {
    Server *server = exchange->server;
    if (!server->open_texts)
        server->open_texts = retain(table_new(0));
    Document *document = document_new(uri, text, server->open_texts);
    document->is_garbled = is_garbled;
    if (*link)
        remove_document(link);
    document->next = *link;
    *link = document;
    publish(exchange->out, document->uri, document);
    return document;
}

static void check_again(Exchange *exchange, Document **link) {
    replace_document(exchange, link, (*link)->uri, (*link)->text, (*link)->is_garbled);
}

static Str *path_of(Chars uri) {
    return str_new(text_chars(path_normalize(path_of_uri(uri))));
}

/* Checks each document that imports the file again, unless it has already read exactly `text`. */
static void check_importers(Exchange *exchange, Chars uri, Chars text) {
    Chars path = str_chars(path_of(uri));
    for (Document **link = &exchange->server->documents; *link; link = &(*link)->next) {
        const Module *read = chars_equal((*link)->uri, uri) ? NULL : document_import(*link, path);
        if (read && !(text.bytes && chars_equal(read->source.text, text)))
            check_again(exchange, link);
    }
}

static const Document *take_text(Exchange *exchange, Chars uri, Json holder) {
    Json text = json_member(holder, "text");
    const Document *document =
        replace_document(exchange, find_document(exchange->server, uri), uri,
                         text_chars(json_string(text)), utf8_valid_length(text) < text.length);
    if (!document->syntax_error)
        table_set(exchange->server->open_texts, path_of(uri), str_value(str_new(document->text)));
    return document;
}

static void take_edit(Exchange *exchange, Chars uri, Json holder) {
    const Document *document = take_text(exchange, uri, holder);
    if (!document->syntax_error)
        check_importers(exchange, uri, document->typed.text);
}

static void take_save(Exchange *exchange, Chars uri, Json params) {
    Document **saved = find_document(exchange->server, uri);
    if (json_member(params, "text").bytes)
        take_text(exchange, uri, params);
    else if (*saved)
        check_again(exchange, saved);
    check_importers(exchange, uri, (Chars){0});
}

static void take_close(Exchange *exchange, Chars uri) {
    Document **link = find_document(exchange->server, uri);
    publish(exchange->out, uri, NULL);
    if (!*link)
        return;
    remove_document(link);
    table_delete(exchange->server->open_texts, path_of(uri));
    check_importers(exchange, uri, (Chars){0});
}

static void take_notification(Exchange *exchange, Chars method, Json params) {
    if (chars_are(method, "textDocument/didOpen"))
        take_edit(exchange, uri_in(params), json_member(params, "textDocument"));
    else if (chars_are(method, "textDocument/didChange"))
        take_edit(exchange, uri_in(params), json_last_item(json_member(params, "contentChanges")));
    else if (chars_are(method, "textDocument/didSave"))
        take_save(exchange, uri_in(params), params);
    else if (chars_are(method, "textDocument/didClose"))
        take_close(exchange, uri_in(params));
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
    {.method = "textDocument/hover", .write = write_hover},
    {.method = "textDocument/definition", .write = write_definition},
    {.method = "textDocument/completion", .write = write_completions},
    {.method = "textDocument/documentSymbol", .write = write_symbols},
    {.method = "textDocument/inlayHint", .write = write_hints},
    {.method = "textDocument/formatting", .write = write_formatting},
};

static void ask_feature(Exchange *exchange, Chars method, Json params) {
    for (size_t i = 0; i < COUNT_OF(features); i++) {
        if (!chars_are(method, features[i].method))
            continue;
        const Document *document = *find_document(exchange->server, uri_in(params));
        if (document)
            features[i].write(exchange->result, document, params);
        return;
    }
    exchange->refusal = &UNKNOWN_METHOD;
}

static void take_request(Exchange *exchange, Chars method, Json params) {
    Server *server = exchange->server;
    bool is_initialize = chars_are(method, "initialize");
    if (server->phase == SERVER_SHUT_DOWN) {
        exchange->refusal = &AFTER_SHUTDOWN;
    } else if (is_initialize != (server->phase == SERVER_NEW)) {
        exchange->refusal = is_initialize ? &INITIALIZED_TWICE : &BEFORE_INITIALIZE;
    } else if (is_initialize) {
        server->phase = SERVER_RUNNING;
        text_append_string(exchange->result, introduction);
    } else if (chars_are(method, "shutdown")) {
        server->phase = SERVER_SHUT_DOWN;
    } else {
        ask_feature(exchange, method, params);
    }
}

/* Each refusal is set before the step whose failure it reports. */
static void take_message(void *data) {
    Exchange *exchange = data;
    exchange->refusal = &NOT_JSON;
    Json message = json_of(exchange->body);
    exchange->refusal = &NOT_A_REQUEST;
    Json name = json_member(message, "method");
    if (!name.bytes && (json_has_member(message, "result") || json_has_member(message, "error"))) {
        exchange->refusal = NULL; /* a response, though the server asks nothing */
        return;
    }
    exchange->id = json_member(message, "id");
    Chars method = text_chars(json_string(name));
    Json params = json_member(message, "params");
    exchange->refusal = NULL;
    if (exchange->id.bytes)
        take_request(exchange, method, params);
    else if (chars_are(method, "exit"))
        exchange->server->has_exited = true;
    else if (exchange->server->phase == SERVER_RUNNING)
        take_notification(exchange, method, params);
}

static void respond(const Exchange *exchange) {
    Text *members = text_new();
    text_append_string(members, "\"id\":");
    text_append_chars(members, exchange->id.bytes ? exchange->id : chars_of("null"));
    if (exchange->refusal)
        text_printf(members, ",\"error\":{\"code\":%d,\"message\":\"%s\"}", exchange->refusal->code,
                    exchange->refusal->message);
    else
        text_printf(members, ",\"result\":%s",
                    exchange->result->length > 0 ? exchange->result->bytes : "null");
    send(exchange->out, members);
}

void server_handle(Server *server, Chars body, Text *out) {
    Mark mark = temporaries_mark();
    Exchange exchange = {.server = server, .body = body, .out = out, .result = text_new()};
    if (!protect(take_message, ignore_failure, &exchange))
        text_truncate(exchange.result, 0);
    if (exchange.id.bytes || exchange.refusal)
        respond(&exchange);
    temporaries_cut(mark);
}

void server_free(Server *server) {
    while (server->documents)
        remove_document(&server->documents);
    release_if_any(server->open_texts);
}

/* The language server answers whatever is being typed, and ends each session as it began. */
#include <stdlib.h>

#include "../harness/check.h"
#include "base/os/file.h"
#include "formats/json.h"
#include "tools/lsp/message.h"
#include "tools/lsp/server.h"

static const char *const programs[] = {"examples/classifier.tw", "examples/option_pricer.tw",
                                       "std/term/box.tw"};

/* The one message that answers, which must be well-formed. */
static Json exchange(Server *server, const char *body) {
    Text *out = text_new();
    server_handle(server, chars_of(body), out);
    const char *end_of_header = strstr(out->bytes, "\r\n\r\n");
    CHECK(end_of_header, "no answer to %s", body);
    return json_of(chars_of(end_of_header ? end_of_header : "{}"));
}

static const char *opening(Chars text) {
    Text *body = text_new();
    text_append_string(body, "{\"method\":\"textDocument/didOpen\",\"params\":{\"textDocument\":"
                             "{\"uri\":\"untitled:1\",\"text\":");
    text_append_json(body, text);
    text_append_string(body, "}}}");
    return body->bytes;
}

static const char *request(const char *method, Chars before_cursor) {
    size_t line = 0, character = 0;
    for (size_t i = 0; i < before_cursor.length; i++) {
        line += before_cursor.bytes[i] == '\n';
        character = before_cursor.bytes[i] == '\n' ? 0 : character + 1;
    }
    return scratch_text("{\"id\":7,\"method\":\"textDocument/%s\",\"params\":{\"textDocument\":"
                        "{\"uri\":\"untitled:1\"},\"position\":{\"line\":%zu,\"character\":%zu}}}",
                        method, line, character);
}

/* The text with a stretch cut out, and perhaps a stray character in its place. */
static Text *edited(Chars text, size_t cursor) {
    static const char strays[] = "(){}[]\".,=#\\\r\n$\xff";
    size_t longest = random_below(4) ? 40 : text.length;
    size_t resume = min_size(cursor + random_below(longest), text.length);
    Text *result = text_new();
    text_append(result, text.bytes, cursor);
    text_append(result, strays + random_below(strlen(strays)), random_below(2));
    text_append(result, text.bytes + resume, text.length - resume);
    return result;
}

static void edit_and_ask(Server *server, Chars program) {
    static const char *const methods[] = {"hover", "definition", "formatting"};
    static const char *const list_methods[] = {"completion", "documentSymbol", "inlayHint"};
    size_t cursor = random_below(program.length);
    Chars before = {program.bytes, cursor};
    Json published = exchange(server, opening(text_chars(edited(program, cursor))));
    CHECK(json_member(json_member(published, "params"), "diagnostics").bytes, "no diagnostics");
    for (size_t i = 0; i < COUNT_OF(methods); i++)
        CHECK(json_count(json_member(exchange(server, request(methods[i], before)), "id")) == 7,
              "the answer to %s has another id", methods[i]);
    for (size_t i = 0; i < COUNT_OF(list_methods); i++)
        CHECK(json_member(exchange(server, request(list_methods[i], before)), "result").bytes,
              "%s failed at offset %zu", list_methods[i], cursor);
}

static void run_session(size_t edits) {
    Server server = {.phase = SERVER_RUNNING};
    Mark mark = temporaries_mark();
    for (size_t i = 0; i < edits; i++, temporaries_cut(mark)) {
        const char *path = programs[i % COUNT_OF(programs)];
        edit_and_ask(&server, text_chars(read_whole_file(chars_of(path))));
    }
    server_free(&server);
}

static void half_typed_text_is_answered_and_leaves_nothing(void) {
    run_session(30);
    size_t before = bytes_in_use();
    run_session(300);
    CHECK(bytes_in_use() == before, "%zu bytes in use became %zu", before, bytes_in_use());
}

static void damaged_messages_leave_the_server_working(void) {
    Server server = {.phase = SERVER_RUNNING};
    Mark mark = temporaries_mark();
    for (size_t i = 0; i < 2000; i++, temporaries_cut(mark)) {
        Chars body =
            chars_of(i % 2 ? opening(chars_of("let é = [1]")) : request("hover", (Chars){0}));
        server_handle(&server, text_chars(edited(body, random_below(body.length))), text_new());
    }
    exchange(&server, opening(chars_of("let a = 1")));
    Json answer = exchange(&server, request("definition", chars_of("let ")));
    CHECK(json_member(json_member(answer, "result"), "range").bytes,
          "a definition is not found: %s", answer.bytes);
    server_free(&server);
}

int main(void) {
    setenv("XDG_CACHE_HOME", "/dev/null", true); /* so that no copy of std is written */
    RUN(half_typed_text_is_answered_and_leaves_nothing);
    RUN(damaged_messages_leave_the_server_working);
    return check_summary();
}

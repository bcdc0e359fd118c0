/* twill lsp: carries the language server's messages on the standard streams. */
#include <stdio.h>
#include <strings.h>

#include "base/stack.h"
#include "base/text/diagnostic.h"
#include "base/text/number_text.h"
#include "base/text/unicode.h"
#include "tools/cli/commands.h"
#include "tools/lsp/server.h"
#include "vm/output.h"

enum { CHUNK = 64 << 10, MAX_HEADER_KIB = 64, MAX_BODY_MIB = 64 };

/* Trimmed, or NULL if the input ends first. `room` is what the header has left. */
static Chars read_header_line(size_t *room) {
    Text *line = text_new();
    for (int byte; (byte = getchar()) != EOF; text_append_byte(line, (char)byte)) {
        if ((*room)-- == 0)
            fail("a message's header goes on past the limit of %d KiB", MAX_HEADER_KIB);
        if (byte == '\n')
            return unicode_trim(text_chars(line));
    }
    return (Chars){0};
}

/* Returns false if the input ends first. The length is negative unless a valid one is given. */
static bool read_header(int64_t *length) {
    static const char name[] = "Content-Length:";
    *length = -1;
    bool has_begun = false;
    size_t room = MAX_HEADER_KIB << 10;
    for (Chars line; (line = read_header_line(&room)).bytes;) {
        if (line.length == 0 && has_begun)
            return true;
        has_begun = line.length > 0;
        if (strncasecmp(line.bytes, name, strlen(name)) == 0 &&
            !parse_integer(unicode_trim(chars_between(line.bytes + strlen(name), chars_end(line))),
                           length))
            *length = -1;
    }
    return false;
}

/* NULL if the input ends first. Memory is taken as the bytes arrive, whatever was promised. */
static Text *read_body(size_t length) {
    Text *body = text_new();
    while (body->length < length) {
        if (body->length >= (size_t)MAX_BODY_MIB << 20)
            fail("a message goes on past the limit of %d MiB", MAX_BODY_MIB);
        size_t wanted = min_size(length - body->length, CHUNK);
        if (fread(text_reserve(body, wanted), 1, wanted, stdin) < wanted)
            return NULL;
        text_advance(body, wanted);
    }
    return body;
}

static void serve(void *data) {
    Server *server = data;
    Mark mark = temporaries_mark();
    for (int64_t length; !server->has_exited && read_header(&length); temporaries_cut(mark)) {
        if (length < 0)
            fail("expected a header with a valid Content-Length");
        Text *body = read_body((size_t)length), *answers = text_new();
        if (!body)
            break;
        server_handle(server, text_chars(body), answers);
        output_write(text_chars(answers));
        output_flush();
    }
}

static void report_failure(UNUSED void *data, const char *message) {
    diagnose_error(NULL, NULL, message);
}

static void run_server(void *status) {
    Server server = {0};
    bool is_sound = protect(serve, report_failure, &server);
    bool left_early = server.has_exited && server.phase != SERVER_SHUT_DOWN;
    *(int *)status = is_sound && !left_early ? STATUS_OK : STATUS_FAULT;
    server_free(&server);
}

/* Editors pass words of their own, such as --stdio. */
int command_lsp(UNUSED Words words) {
    int status;
    run_on_large_stack(run_server, &status);
    return status;
}

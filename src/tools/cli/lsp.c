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

enum { CHUNK = 64 << 10 };

/* Trimmed, or NULL if the input ends first. */
static Chars read_header_line(void) {
    Text *line = text_new();
    for (int byte; (byte = getchar()) != '\n';) {
        if (byte == EOF)
            return (Chars){0};
        text_append_byte(line, (char)byte);
    }
    return unicode_trim(text_chars(line));
}

/* Returns false if the input ends first. The length is negative unless a valid one is given. */
static bool read_header(int64_t *length) {
    static const char name[] = "Content-Length:";
    *length = -1;
    bool has_begun = false;
    for (Chars line; (line = read_header_line()).bytes;) {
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
        size_t wanted = min_size(length - body->length, CHUNK);
        if (fread(text_reserve(body, wanted), 1, wanted, stdin) < wanted)
            return NULL;
        text_advance(body, wanted);
    }
    return body;
}

static int serve(Server *server) {
    Mark mark = temporaries_mark();
    for (int64_t length; read_header(&length); temporaries_cut(mark)) {
        if (length < 0) {
            diagnose_error(NULL, NULL, "expected a header with a valid Content-Length");
            return STATUS_FAULT;
        }
        Text *body = read_body((size_t)length), *answers = text_new();
        if (!body)
            break;
        server_handle(server, text_chars(body), answers);
        output_write(text_chars(answers));
        output_flush();
        if (server->has_exited)
            return server->is_shut_down ? STATUS_OK : STATUS_FAULT;
    }
    return STATUS_OK;
}

static void run_server(void *status) {
    Server server = {0};
    *(int *)status = serve(&server);
    server_free(&server);
}

/* Editors pass words of their own, such as --stdio. */
int command_lsp(UNUSED Words words) {
    int status;
    run_on_large_stack(run_server, &status);
    return status;
}

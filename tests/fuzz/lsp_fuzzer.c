/* The language server. The input is a session: messages, with a NUL between each and the next. */
#include <stdlib.h>

#include "harness.h"
#include "tools/lsp/server.h"

static void serve(void *data) {
    const Chars *session = data;
    Server server = {.phase = SERVER_RUNNING};
    for (const char *at = session->bytes; at < chars_end(*session); at += strlen(at) + 1)
        server_handle(&server, chars_of(at), text_new());
    server_free(&server);
}

void fuzz(Chars input) {
    setenv("XDG_CACHE_HOME", "/dev/null", true); /* so that no copy of std is written */
    protect(serve, must_not_fail, &input);
}

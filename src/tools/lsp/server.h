/* server.h: the language server, one message at a time.
 *
 * It reads no input and writes no output itself. No message makes it fail. A request that is
 * malformed, unknown or out of turn gets the protocol's error, and one that has no answer gets
 * null. A notification that it cannot use is ignored. docs/editors.md says what it offers. */
#ifndef TWILL_TOOLS_LSP_SERVER_H
#define TWILL_TOOLS_LSP_SERVER_H

#include "value/table.h"

typedef enum { SERVER_NEW, SERVER_RUNNING, SERVER_SHUT_DOWN } ServerPhase;

/* All zeros is a new server. */
typedef struct {
    struct Document *documents;
    Table *open_texts; /* each document's last text that parsed, for its importers */
    ServerPhase phase;
    bool has_exited;
} Server;

/* The body must end in a NUL. Appends the messages that answer it, each with its header. */
void server_handle(Server *server, Chars body, Text *out);

void server_free(Server *server);

#endif

/* document.h: a text that the editor has open, parsed and checked.
 *
 * A document never changes: each edit makes a new one, with a machine of its
 * own, so nothing builds up over a session. If the text does not parse, its
 * module is the result of error recovery (recovery.h). */
#ifndef TWILL_TOOLS_LSP_DOCUMENT_H
#define TWILL_TOOLS_LSP_DOCUMENT_H

#include "check/check.h"
#include "check/domain/lookup.h"
#include "tools/lsp/lines.h"

typedef struct Document {
    struct Document *next; /* in the server's list */
    Arena arena;
    Chars uri, text;
    bool is_garbled; /* the editor's text was not UTF-8, so `text` differs from it */

    Source typed; /* the text, named by its path */
    Lines typed_lines;
    const char *syntax_error; /* or NULL */
    ByteRange syntax_error_at;

    Machine *machine; /* holds the imports */
    Module *module;
    Lines lines;    /* of the module */
    Report *report; /* NULL if the checker ran out of stack or memory */

    Lookup imported_files; /* a cache for write_location(), by source */
} Document;

/* open_texts is as in a Machine, and must outlast the document. */
Document *document_new(Chars uri, Chars text, const Table *open_texts);

/* No temporary may still point into the document. */
void document_free(Document *document);

/* What the import in that module leads to, or NULL if it cannot be found or parsed. */
Module *imported_module(Module *importer, const Node *import);

/* The file at that absolute path as checking the document read it, or NULL if it did not. */
const Module *document_import(const Document *document, Chars path);

/* Appends a Location: a range in the document's module or in one that it imports. Returns false,
 * and appends nothing, if no file holds that source. */
bool write_location(Text *out, const Document *document, Span span);

#endif

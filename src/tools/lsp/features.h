/* features.h: what the server can say about a document. Each appends one JSON value. */
#ifndef TWILL_TOOLS_LSP_FEATURES_H
#define TWILL_TOOLS_LSP_FEATURES_H

#include "tools/help/topic.h"
#include "tools/lsp/names.h"

/* If a feature appends nothing, or fails, the response is null. */
typedef void FeatureFn(Text *out, const Document *document, Json params);

FeatureFn write_hover, write_definition; /* hover.c */
FeatureFn write_completions;             /* completion.c */
FeatureFn write_symbols, write_hints;    /* outline.c */

void write_diagnostics(Text *out, const Document *document);

/* The declaration that makes a definition, with its comment; or NULL. */
Topic *definition_topic(const Definition *definition);

#endif

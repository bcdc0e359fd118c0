/* cursor.h: what the editor's cursor is on.
 *
 * The words come from the text as it was typed, and the scope from the tree.
 * So a name can be looked up even on a line that had to be dropped to get a tree. */
#ifndef TWILL_TOOLS_LSP_CURSOR_H
#define TWILL_TOOLS_LSP_CURSOR_H

#include "tools/lsp/names.h"

/* In `net.first.weight`, with the cursor in `first`: the word is `first`, the owner is `net`, and
 * the path is both. */
typedef struct {
    const Document *document;
    bool in_code; /* not in a string or a comment */
    ByteRange at; /* of the word, in the typed text */
    Chars word;   /* empty between words */
    Chars path;
    bool after_dot;
    Chars owner; /* empty unless names alone stand before the dot */

    uint32_t offset; /* of the word's start, in the module */
    Names names;
    const Node *node; /* the innermost node at the offset, or NULL */
} EditorCursor;

/* params holds a position. The parts are temporaries. */
EditorCursor cursor_at(const Document *document, Json params);

/* The definition of the word, or NULL. */
const Definition *cursor_definition(const EditorCursor *cursor);

/* The definition of what stands before the dot, or NULL. */
const Definition *cursor_owner(const EditorCursor *cursor);

/* The builtin that the word means if it has no definition, or NULL. */
const Builtin *cursor_builtin(const EditorCursor *cursor);

/* What the checker knows of the word, of a field of it, and of what stands before the dot. */
Description cursor_value(const EditorCursor *cursor);
Description cursor_field_value(const EditorCursor *cursor, const char *field);
Description cursor_owner_value(const EditorCursor *cursor);

/* For a cursor in a string that may name a field, as in `w["` or `field(table, "`: what is known of
 * that record. *typed is the string so far, in the typed text. */
Description cursor_keyed_value(const EditorCursor *cursor, ByteRange *typed);

/* The import whose path the cursor is in, or NULL. */
const Node *cursor_import(const EditorCursor *cursor);

#endif

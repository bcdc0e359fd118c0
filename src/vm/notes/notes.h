/* notes.h: what closure compilation made of the statements and the names of a module's tree.
 *
 * The loop compiler (vm/loops/) works from the tree, and looks here for where a name is stored and
 * for the code that can take over at a statement. Notes are indexed only once one is asked for. */
#ifndef TWILL_VM_NOTES_NOTES_H
#define TWILL_VM_NOTES_NOTES_H

#include "base/arena.h"
#include "syntax/tree.h"

typedef enum { NOTED_CODE, NOTED_SLOT, NOTED_UPVALUE, NOTED_LINK } NoteKind;

typedef struct TreeNote {
    const Node *node;
    NoteKind kind;
    uint32_t index;    /* of the slot or the upvalue */
    struct Code *code; /* of a statement, a branch of an `if`, or the test of an annotation */
    const struct TreeNote *older;
} TreeNote;

/* All zeros has no notes. */
typedef struct {
    const TreeNote *newest, *newest_indexed;
    size_t count;
    const TreeNote **index; /* an open hash table */
    size_t index_size;
} TreeNotes;

static inline void notes_add(TreeNotes *notes, Arena *arena, TreeNote note) {
    TreeNote *kept = arena_alloc(arena, sizeof *kept);
    *kept = note;
    kept->older = notes->newest;
    notes->newest = kept;
    notes->count++;
}

/* An expression that is a statement may have a note of its code, and another of its name. These
 * give NULL if there is none. */
struct Code *noted_code(TreeNotes *notes, Arena *arena, const Node *node);
const TreeNote *noted_name(TreeNotes *notes, Arena *arena, const Node *node);

#endif

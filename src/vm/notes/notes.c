#include "vm/notes/notes.h"

static const TreeNote **place_in_index(const TreeNotes *notes, const Node *node, bool is_code) {
    size_t at = (size_t)((uintptr_t)node * UINT64_C(0x9e3779b97f4a7c15) >> 32);
    for (;; at++) {
        const TreeNote **place = &notes->index[at & (notes->index_size - 1)];
        if (!*place || ((*place)->node == node && ((*place)->kind == NOTED_CODE) == is_code))
            return place;
    }
}

static void update_index(TreeNotes *notes, Arena *arena) {
    if (2 * notes->count >= notes->index_size) {
        size_t size = 64;
        while (size < 3 * notes->count)
            size *= 2;
        notes->index = arena_alloc(arena, memory_bytes(size, sizeof(TreeNote *)));
        notes->index_size = size;
        notes->newest_indexed = NULL;
    }
    for (const TreeNote *note = notes->newest; note != notes->newest_indexed; note = note->older)
        *place_in_index(notes, note->node, note->kind == NOTED_CODE) = note;
    notes->newest_indexed = notes->newest;
}

struct Code *noted_code(TreeNotes *notes, Arena *arena, const Node *node) {
    update_index(notes, arena);
    const TreeNote *note = *place_in_index(notes, node, true);
    return note ? note->code : NULL;
}

const TreeNote *noted_name(TreeNotes *notes, Arena *arena, const Node *node) {
    update_index(notes, arena);
    return *place_in_index(notes, node, false);
}

/* The builtins that reach outside the program: data files, and its arguments. */
#include "check/domain/cells.h"
#include "check/domain/diagnostic.h"
#include "check/domain/keyed.h"
#include "check/domain/outside.h"
#include "check/domain/sequence.h"
#include "check/domain/units.h"
#include "check/rules/reading.h"
#include "formats/ending.h"
#include "vm/machine.h"

/* NULL if the contents are. */
static const AbstractValue *value_read(Checker *c, const BuiltinUse *use,
                                       const AbstractValue *contents) {
    return contents && contents != UNKNOWN ? with_cells(c, as_read(c, use, contents)) : NULL;
}

/* Reading */

const AbstractValue *load_rule(Checker *c, const BuiltinUse *use) {
    const char *path = known_path(c, use->args[0]);
    const AbstractValue *saved = path ? written_contents(c, path) : NULL;
    return value_read(c, use, saved ? saved : tensors_in_file(c, use));
}

/* The type check memoises calls, so a variable that it made could stand for two tables. */
static Dim unread_size(Checker *c, const BuiltinUse *use, int axis, int64_t least) {
    return c->outside ? new_axis_size(c, use->at, axis, least) : OPEN;
}

/* A table of long whole numbers is an i64, so the dtype is not known either. */
const AbstractValue *matrix_file_rule(Checker *c, const BuiltinUse *use) {
    enum { PATH, HEADER };
    const AbstractValue *known = value_read(c, use, table_in_file(c, use, false));
    if (known)
        return known;
    Dim rows = unread_size(c, use, 0, use->args[HEADER] ? 0 : 1);
    AbstractValue *matrix = abstract_tensor(c, SHAPE(rows, unread_size(c, use, 1, 1)));
    matrix->tensor.origin = place_in_own_code(c, use->at);
    matrix->tensor.units = units_of_data(c);
    return matrix;
}

/* All the columns of a table have one length. */
static const AbstractValue *columns_in_file(Checker *c, const BuiltinUse *use, bool has_texts) {
    const AbstractValue *known = value_read(c, use, table_in_file(c, use, has_texts));
    if (known || !c->outside)
        return known;
    const AbstractValue *column = abstract_column(c, use->at, unread_size(c, use, 0, 0));
    return container_of(
        c, abstract_uniform(c, ABSTRACT_RECORD, 0, has_texts ? column : column->outline.tensor));
}

const AbstractValue *frame_file_rule(Checker *c, const BuiltinUse *use) {
    return columns_in_file(c, use, false);
}

const AbstractValue *table_file_rule(Checker *c, const BuiltinUse *use) {
    return columns_in_file(c, use, true);
}

const AbstractValue *text_file_rule(Checker *c, const BuiltinUse *use) {
    const AbstractValue *text = value_read(c, use, text_in_file(c, use));
    if (text)
        c->outside->has_text = true;
    return text;
}

/* Also the working directory, which another rank may answer for, and which a dump leaves. */
const AbstractValue *args_rule(Checker *c, const BuiltinUse *use) {
    const Machine *machine = c->machine;
    bool may_differ = has_trait(use, ASKS_HOST) && (machine->host_gate || machine->hides_words);
    bool is_known = c->outside && c->purpose == CHECK_FOR_RUN && !may_differ;
    const AbstractValue *words = is_known ? try_builtin(c, use, use->args) : NULL;
    return words ? with_cells(c, words) : NULL;
}

/* What `load` will make of a value that is saved */

enum { MAX_SAVED_DEPTH = 16 };

/* The value as it is now, with no cells. A struct comes back as a plain record. */
static const AbstractValue *snapshot_of(Checker *c, const AbstractValue *value, int depth) {
    spend(c, 1);
    if (!is_compound(value))
        return has_outline(value, OUTLINE_COLUMN) ? UNKNOWN
               : rank_of(value) > 0               ? abstract_vague(c, value)
                                                  : value;
    if (depth == MAX_SAVED_DEPTH || value->kind == ABSTRACT_FUNCTION)
        return UNKNOWN;
    AbstractValue *copy = abstract_copy(c, contents_of(c, value));
    Parts *parts = &copy->parts;
    Dim count = parts->items ? parts->length : 0;
    const AbstractValue **items = NEW_ARRAY(c, const AbstractValue *, (size_t)count);
    for (Dim i = 0; i < count; i++)
        items[i] = snapshot_of(c, parts->items[i], depth + 1);
    parts->items = count ? items : parts->items;
    parts->rest = parts->rest ? snapshot_of(c, parts->rest, depth + 1) : NULL;
    parts->first_item = parts->last_item = NULL;
    if (value->kind == ABSTRACT_RECORD)
        parts->type = NULL;
    return copy;
}

/* NumPy's formats have no bf16. */
static const AbstractValue *as_stored_leaf(Checker *c, const AbstractValue *leaf, bool is_numpy) {
    if (leaf->kind != ABSTRACT_TENSOR || is_i64(leaf))
        return UNKNOWN;
    bool is_widened = is_numpy && leaf->tensor.has_dtype && leaf->tensor.dtype == BF16;
    return is_widened ? with_dtype(abstract_copy(c, abstract_vague(c, leaf)), F32) : leaf;
}

/* As formats/tensors/flatten.h. Returns false if some names are not known. */
static bool add_leaves(Checker *c, const AbstractValue **flat, const AbstractValue *tree,
                       const char *name, bool is_numpy) {
    if (tree->kind == ABSTRACT_TENSOR && name) {
        *flat =
            with_key(c, *flat, symbol_for(c, chars_of(name)), as_stored_leaf(c, tree, is_numpy));
        return !(*flat)->parts.rest;
    }
    const Parts *parts = &tree->parts;
    if ((tree->kind != ABSTRACT_LIST && tree->kind != ABSTRACT_RECORD) || parts->rest)
        return false;
    for (Dim i = 0; i < parts->length; i++) {
        const char *own =
            tree->kind == ABSTRACT_LIST ? size_text(c, i) : parts->keys[i]->text.bytes;
        if (!add_leaves(c, flat, parts->items[i], name ? scratch_text("%s.%s", name, own) : own,
                        is_numpy))
            return false;
    }
    return true;
}

static const AbstractValue *saved_contents(Checker *c, const AbstractValue *value, Chars path) {
    const AbstractValue *snapshot = snapshot_of(c, value, 0);
    if (has_ending(path, ".npy"))
        return as_stored_leaf(c, snapshot, true);
    if (!has_ending(path, ".npz") && !has_ending(path, ".safetensors"))
        return snapshot;
    const AbstractValue *flat = abstract_items(c, ABSTRACT_RECORD, NULL, 0);
    return add_leaves(c, &flat, snapshot, NULL, has_ending(path, ".npz")) ? flat : UNKNOWN;
}

/* Writing */

const AbstractValue *save_rule(Checker *c, const BuiltinUse *use) {
    const char *path = known_path(c, use->args[1]);
    if (path)
        note_write(c, path, saved_contents(c, use->args[0], chars_of(path)));
    return NULL;
}

/* A new folder changes no file. */
const AbstractValue *make_folder_rule(UNUSED Checker *c, UNUSED const BuiltinUse *use) {
    return NULL;
}

static bool has_path_parameter(const Signature *signature) {
    for (size_t i = 0; i < signature->count; i++)
        if (chars_are(signature->params[i].name, "path"))
            return true;
    return false;
}

/* One that takes no `path`, as `rename` does not, may write anywhere. */
void note_files_written(Checker *c, const BuiltinUse *use) {
    const AbstractValue *path = argument_named(use, "path");
    bool is_omitted = !path && has_path_parameter(use->signature);
    if (c->outside && !is_omitted && use->callee->builtin->rule != RULE_MAKE_FOLDER)
        note_write(c, known_path(c, path), UNKNOWN);
}

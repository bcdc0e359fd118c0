/* translator.h: from the tree of a loop to a routine (jit/routine.h), by type specialisation.
 *
 * Types come from the values that the variables hold when the loop becomes hot. A variable has one
 * type throughout, so the whole loop is translated again until no type has widened.
 *
 * A statement of the loop's own function, in its body or in the blocks, branches and loops there,
 * *stands alone*: the tree-walker can start at it. Everything else is part of such a statement,
 * inlined calls included. Any exit starts that statement afresh, so what its parts have stored by
 * then is undone.
 *
 * What cannot be translated becomes an exit too, and gives a term of TERM_NEVER. Every function
 * here accepts such terms. */
#ifndef TWILL_VM_LOOPS_TRANSLATOR_H
#define TWILL_VM_LOOPS_TRANSLATOR_H

#include "jit/routine.h"
#include "vm/loops/program.h"
#include "vm/operator.h"

/* A value in registers. */
typedef struct {
    TermType type;
    Virtual value;
    Virtual kind; /* if its type has one */
    Value sample; /* of an object: one that is likely to resemble it */
    int input;    /* of an object: 1 + the input that it is throughout, or else 0 */
} Term;

#define NEVER ((Term){.type.tag = TERM_NEVER})
#define UNIT_TERM ((Term){.type.tag = TERM_UNIT})

/* What all the passes so far have found out about a variable, or a place where branches meet. */
typedef struct Usage {
    const void *key;
    const struct Usage *call; /* the inlined call that it is in, or NULL */
    TermType type;
    bool is_assigned;
    bool is_assigned_early; /* by a part of a statement, which may yet be started afresh */
} Usage;

typedef struct {
    Usage *usage;
    Term term;
    Term saved; /* if it is assigned early: its value when the statement began */
    const Usage *call;
    uint32_t slot;
} LoopVariable;

/* Where branches that each give a value meet. */
typedef struct {
    LoopVariable result; /* with no usage if the value is dropped */
    Label end;
} TermMerge;

/* The loop's own function, or an inlined call. */
typedef struct InlinedCall {
    const struct InlinedCall *caller;
    const Usage *call;
    const Function *function; /* NULL for the loop's own */
    Module *module;
    int closure; /* its input, or NO_INPUT */
    TermMerge *result;
    size_t first_level; /* of the loops that are inside it */
} InlinedCall;

typedef struct {
    Label next, end;
    Virtual cursor[4]; /* as in a LoopCursor */
    Virtual held;      /* the list or the array that a Pass would hold, or 0 */
    bool stands_alone, is_in_condition;
} LoopLevel;

/* The statement that an exit would start afresh. */
typedef struct {
    const Node *statement;
    size_t depth, variable_count, level_count;
    bool is_at_head;
    size_t undo_count;
    ExitPoint *exit_point; /* NULL until some exit needs it */
    RoutineSnapshot *snapshot;
} Restart;

enum { MOST_NESTING = 64, MOST_USAGES = 512 };

typedef struct {
    LoopEntry *entry;
    const Doubts *doubts;

    /* These last from one pass to the next. */
    Usage *usages;
    size_t usage_count;
    LoopInput *inputs; /* their places are in the entry */
    size_t input_count;
    bool resizes_lists, has_undo_log, has_tape;
} Translation;

/* The state of one pass. */
typedef struct {
    Translation *all;
    LoopProgram *program;
    Routine *routine;
    bool needs_another_pass;
    size_t snapshot_words, nesting;
    LoopExit refusal; /* the latest thing that could not be translated */

    const InlinedCall *activation;
    LoopVariable inputs[MOST_INPUTS], variables[MOST_VARIABLES];
    size_t variable_count;
    LoopLevel levels[MOST_LOOP_LEVELS];
    size_t level_count;
    Waypoint path[MOST_NESTING + 2];
    size_t depth;
    Restart restart;

    Label not_entered;
    Virtual fuel, undo_bytes;
    Virtual next_entry, next_mark;        /* on the tape */
    size_t stores, resizes, nodes, loops; /* translated so far */
    bool can_turn;                        /* the outermost loop can come round to its head */
} Translator;

static inline bool is_numeric(Term term) {
    return term.type.tag >= TERM_WHOLE && term.type.tag <= TERM_MIXED;
}

static inline bool is_of_kind(Term term, Kind kind) {
    return term.type.tag == TERM_OBJECT && term.type.kind == kind;
}

static inline Term term_of(TermTag tag, Virtual value) {
    return (Term){.type.tag = tag, .value = value};
}

static inline Term whole_term(Virtual value, int64_t low, int64_t high) {
    return (Term){.type = {.tag = TERM_WHOLE, .low = low, .high = high}, .value = value};
}

static inline Virtual constant(Translator *t, int64_t value) {
    return routine_constant(t->routine, value);
}

static inline Virtual real_constant(Translator *t, double value) {
    return routine_float_constant(t->routine, value);
}

static inline Term whole_constant(Translator *t, int64_t value) {
    return whole_term(constant(t, value), value, value);
}

static inline Virtual with_constant(Translator *t, IntegerOp op, Virtual a, int64_t b) {
    return routine_integer(t->routine, op, a, constant(t, b));
}

static inline CellType integer_cell(size_t bytes) {
    return bytes == 1 ? CELL_U8 : bytes == 4 ? CELL_U32 : CELL_I64;
}

#define CELL_AT(pointer, Type, member)                                                             \
    ((RoutineCell){.base = (pointer), .offset = (int32_t)offsetof(Type, member)})
#define LOAD_FIXED(t, pointer, Type, member)                                                       \
    routine_load_fixed((t)->routine, integer_cell(sizeof(((Type *)0)->member)),                    \
                       CELL_AT(pointer, Type, member))

/* Another site, or key of a usage, for the same node. */
static inline const void *site_in(const Node *node, size_t which) {
    assert(which < sizeof *node);
    return (const char *)node + which;
}

static inline bool is_doubted(const Translator *t, const void *site) {
    return doubt_level(t->all->doubts, site) > 0;
}

/* Sets a flag that lasts between passes, and that this one may have relied on. */
static inline void discover(Translator *t, bool *flag) {
    t->needs_another_pass |= !*flag;
    *flag = true;
}

/* translate.c: exits */

/* From here on, exits start afresh at the end of the path, or at the head of a turn of it. */
void restart_here(Translator *t, bool is_at_head);

static inline bool stands_alone(const Translator *t, const Node *node) {
    return node == t->restart.statement && !t->activation->caller;
}

/* An exit. If the site is given and is not yet doubted, taking the exit doubts it. */
Label exit_label(Translator *t, const Node *node, const void *site, const char *reason);

/* Exits unconditionally. The reason is a phrase, such as "a slice". */
Term hand_over(Translator *t, const Node *node, const char *reason);

/* The same, for what may well be possible once the tree-walker has been there. */
Term hand_over_for_now(Translator *t, const Node *node, const char *reason);

/* Exits unless the comparison holds: where the tree-walker would fail, or must do more. */
void require(Translator *t, const Node *node, Comparison comparison, Virtual a, Virtual b);

/* The same, for a guess whose site is the node. */
void speculate(Translator *t, const Node *node, Comparison comparison, Virtual a, Virtual b);

/* As require(), but on entry if the value is invariant. */
void require_early(Translator *t, const Node *node, Comparison comparison, Virtual a, int64_t b);

/* variable.c */

/* Of an unboxed value, or of an interned Str. */
Term constant_term(Translator *t, Value value);

/* Declares those that the earlier passes found, since every snapshot must have them. */
void declare_inputs(Translator *t);

Term read_name(Translator *t, const Node *name);
void assign_name(Translator *t, const Node *statement, const Node *name, Term value);
void declare_name(Translator *t, const Node *name, Term value);
void declare_slot(Translator *t, const Node *node, uint32_t slot, Term value);

Term read_state(Translator *t, const Node *node, uint32_t which);
void assign_state(Translator *t, const Node *node, uint32_t which, Term value);

/* For a field that holds an object, in a record that is an input. */
Term read_fixed_field(Translator *t, const Node *field, Term record, Link link);

/* The mark of an input that is a tensor, which reverse mode must then follow. */
Virtual read_source(Translator *t, Term tensor);

Term term_copy(Translator *t, Term term);

Usage *usage_of(Translator *t, const void *key);

TermMerge term_merge_begin(Translator *t, const void *key, bool is_wanted);
void term_merge_add(Translator *t, const Node *node, TermMerge *merge, Term value);
Term term_merge_end(Translator *t, TermMerge *merge);

/* statement.c */

Term translate(Translator *t, const Node *node);

/* If the value is not wanted, it is dropped as that of a statement is, and this gives unit. */
Term translate_for(Translator *t, const Node *node, bool is_wanted);
Term term_drop(Translator *t, const Node *node, Term value);

/* Branches if the truth of the node is `outcome`. */
void translate_condition(Translator *t, const Node *node, bool outcome, Label label);

/* Whether a run would test the shape or the fields that the annotation asks for. */
bool is_tested(Translator *t, const Node *annotation);

Term translate_part(Translator *t, const Node *node, bool is_resumable, bool is_wanted);
Term translate_statements(Translator *t, const Node *block, bool is_resumable, bool is_wanted);

/* Binds or assigns a name, or the names of a tuple. */
void bind_target(Translator *t, const Node *statement, const Node *target, Term value);

/* loop.c */

Term translate_loop(Translator *t, const Node *node);
Term translate_jump(Translator *t, const Node *node);

/* arithmetic.c. The conversions take numeric terms. */

Virtual to_real(Translator *t, Term term);
Virtual to_word(Translator *t,
                Term term); /* as a Value holds it; it takes any term that is not followed */
Virtual to_kind(Translator *t, Term term); /* likewise */

/* Each of these exits where it would lose more than its name says. */
Virtual to_real_exactly(Translator *t, const Node *node, Term term);
Virtual to_integer_exactly(Translator *t, Term term, Label otherwise);
Virtual to_position(Translator *t, Term term, Label otherwise); /* 2^63 may give 2^63 - 1 */
Virtual to_integer_truncating(Translator *t, const Node *node, Term term);
Term to_whole(Translator *t, Term term, int64_t bound, Label otherwise);

Term translate_conversion(Translator *t, const Node *node, Conversion conversion, Term term);
Term translate_operation(Translator *t, const Node *node, OperatorUse use, Term a, Term b);
Term translate_negation(Translator *t, const Node *node, Term term);
void branch_on_comparison(Translator *t, const Node *node, OperatorUse use, Term a, Term b,
                          bool outcome, Label label);

/* The Bool that is false if control comes to the label, and true if it comes here. */
Term bool_unless(Translator *t, Label is_false);

/* followed.c */

/* Whether all are numbers, and reverse mode may follow some. */
bool are_followed(const Term *terms, size_t count);

Virtual to_mark(Translator *t, Term term);
Term unfollowed(Term term);

/* A function of one number is given 0 as b. */
Term translate_followed_map(Translator *t, const Node *node, MapKind kind, Term a, Term b);

/* Of a tensor that reverse mode follows: its one number, or the element at a position. */
Term translate_followed_number(Translator *t, const Node *node, Term tensor);
Term translate_followed_element(Translator *t, const Node *node, Term tensor, Virtual position);

void begin_entries(Translator *t);

/* Before a loop comes round, since no operation looks for room. */
void branch_if_tape_is_full(Translator *t, Label label);

/* container.c */

Term translate_index(Translator *t, const Node *node);
Term translate_field(Translator *t, const Node *node);
Term field_of(Translator *t, const Node *field, Term owner);
Term translate_store(Translator *t, const Node *statement);

Term term_length(Translator *t, const Node *node, Term sequence);

/* Of a list or a vector, at a position that lies within it. `likely` is one such, or -1. */
Term item_at(Translator *t, const Node *node, Term sequence, Virtual position, int64_t likely);

/* The list itself, or the tensor's array. */
Virtual held_by_pass(Translator *t, Term sequence);

Term translate_push(Translator *t, const Node *call, Term list, Term item);
Term translate_pop(Translator *t, const Node *call, Term list);

/* The Value in a cell, guessed to be like the sample, which may be ABSENT. */
Term load_like(Translator *t, const Node *node, RoutineCell cell, Value sample);

/* Logs the old word unless the node stands alone. If it does, no exit may follow. */
/* Exits unless the object may be written (base/frozen.h). */
void require_thawed(Translator *t, const Node *node, Term object);

void store_word(Translator *t, const Node *node, RoutineCell cell, Virtual word);

/* For the name of a field that the program does not write out. */
Term field_named(Translator *t, const Node *node, Term record, Str *name);

/* The place of a byte of a Bytes. */
RoutineCell byte_cell(Translator *t, const Node *node, Term bytes, Term index);

/* match.c */

Term translate_match(Translator *t, const Node *node, bool is_wanted);
Term cases_are_equal(Translator *t, const Node *node, Term a, Term b);

/* query.c */

Term translate_query(Translator *t, const Node *node, const char *name, const Term *args,
                     size_t count);
Term translate_entry_store(Translator *t, const Node *node, Term dict, Term key, Term value);

/* call.c */

/* What a call names: an input that will be checked to hold the same function. The receiver is
 * NEVER unless the owner of a dotted call is its first argument. */
Term translate_callee(Translator *t, const Node *call, Term *receiver);
Term translate_call(Translator *t, const Node *node, bool is_wanted);

/* Leaves the inlined call with this value. */
void add_result(Translator *t, const Node *node, Term value);

/* elementary.c: as map_number(). */
Virtual elementary_function(Translator *t, MapKind kind, Virtual a, Virtual b);

/* intrinsic.c */

Virtual negated_real(Translator *t, Virtual x);
Term translate_builtin(Translator *t, const Node *call, const Native *native, const Term *args,
                       size_t count);
/* As in `rand(rng = generator)`. */
Term translate_draw_from(Translator *t, const Node *call, const Native *native, Term generator);
Term translate_map(Translator *t, MapKind kind, Virtual a, Virtual b);

#endif

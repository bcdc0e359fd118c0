/* compiler.h: closure compilation, which turns a syntax tree into code (vm/code.h).
 *
 * Each .c file here holds one group of constructs: the nodes, the functions that run them and the
 * functions that make them. Compiling reports no errors. An invalid construct becomes code that
 * fails if it is reached.
 *
 * A block runs from top to bottom, so within one function it is certain whether a local name is
 * bound yet. Only a closure can use a name that the enclosing function binds later, so only an
 * upvalue is tested at run time. */
#ifndef TWILL_VM_EVAL_COMPILER_H
#define TWILL_VM_EVAL_COMPILER_H

#include "vm/constructor.h"
#include "vm/eval/operand.h"
#include "vm/operator.h"

/* A name that has a slot. */
typedef struct Local {
    const Name *name;
    uint32_t slot;
    bool bound; /* by the statements compiled so far */
    Region *region;
    struct Compiler *owner;
    struct Local *shadowed; /* the next outer local with this name */
    struct Local *previous; /* the next outer local with any name */
} Local;

/* An `enum` or a `type` of this file that is in scope. */
typedef struct LocalType {
    const Node *node;
    Table *cases; /* of an enum: each case, or its constructor */
    const Region *region;
    const struct LocalType *previous;
} LocalType;

/* The n of an annotation such as [n, 3]. */
typedef struct ShapeVariable {
    const Name *name;
    uint32_t slot;
    const Region *region;
    const struct ShapeVariable *previous;
} ShapeVariable;

/* The state of one function, or one top level. */
typedef struct Compiler {
    Module *module;
    struct Compiler *outer;
    Function *function; /* NULL at a top level */
    Region *region;
    Local *locals; /* those of outer functions too */
    const LocalType *types;
    const ShapeVariable *shape_variables; /* of this function alone */
    uint32_t next_slot, slot_count;
    uint32_t capture_capacity;
    uint64_t mentioned; /* a set of slots: those used since the innermost probe_start() */
    size_t loop_depth;
    size_t unchecked_depth; /* the nodes above this one, up to one that checks the stack */
    const Node *condition;  /* the latest node that compile_condition() was given */

    /* Effect analysis: counts of the nodes compiled so far. If compiling an operand leaves a count
     * unchanged, the operand has no such effect, and a value that was read before the operand can
     * stay borrowed while it runs. */
    size_t writers;   /* may write to a tensor, a variable or the result */
    size_t rebinders; /* may change a slot of this function, or let a callee do so */
} Compiler;

Code *compile(Compiler *compiler, const Node *node);

/* A zeroed node of `size` bytes, whose errors point at the syntax node. */
void *code_new(Compiler *compiler, const Node *node, RunFn *run_node, size_t size);

/* Zeroed memory that lasts as long as the code. */
void *compiler_alloc(Compiler *compiler, size_t count, size_t size);

Str *compiler_intern(Compiler *compiler, const Name *name);

/* These leave notes for the loop compiler (vm/notes/notes.h). The first gives the code. */
static inline Code *note_code(Compiler *compiler, const Node *node, Code *code) {
    Module *module = compiler->module;
    notes_add(&module->notes, &module->arena, (TreeNote){.node = node, .code = code});
    return code;
}

static inline void note_name(Compiler *compiler, const Node *node, NoteKind kind, int32_t index) {
    Module *module = compiler->module;
    notes_add(&module->notes, &module->arena,
              (TreeNote){.node = node, .kind = kind, .index = (uint32_t)index});
}

/* compile.c */

Code *compile_constant(Compiler *compiler, const Node *node, Value value);
Code *compile_failure(Compiler *compiler, const Node *node, const char *message);
bool is_number_constant(const Code *code);

/* Deep in a tree, compile() may wrap a node in a stack check. This unwraps it. */
Code *behind_stack_check(Code *code);

/* The value of a number, a negated number, a string or a Bool; otherwise ABSENT. */
Value literal_value(Compiler *compiler, const Node *node);

/* resolve.c */

/* A region's names are all declared before anything inside it is compiled. */
Region *region_begin(Compiler *compiler, Region *region, bool has_import);
void region_end(Compiler *compiler, Region *outer);

/* Gives the name a slot in the current region, unless it has one there already. */
void declare(Compiler *compiler, const Name *name);
void declare_parameter(Compiler *compiler, const Name *name);
void declare_target(Compiler *compiler, const Node *target);
void declare_statements(Compiler *compiler, const Node *statements);

/* Does nothing unless the statement is an `enum` or a `type`. */
void declare_type(Compiler *compiler, const Node *statement);

/* The innermost of that name, or NULL. */
const LocalType *resolve_type(const Compiler *compiler, const Name *name);

/* Unlike a name, it may be declared at any point of its region. */
const ShapeVariable *declare_shape_variable(Compiler *compiler, const Name *name);

/* Where a declared name is stored. The name counts as bound from here on. */
Binding resolve_binding(Compiler *compiler, const Name *name);

/* The same for the name of a `let`, a tuple, a `for` or a pattern, of which it leaves a note. */
Binding resolve_target(Compiler *compiler, const Node *name);
void resolve_parameter(Compiler *compiler, const Name *name, uint32_t slot);

Link resolve_link(Compiler *compiler, const Name *name);

/* The index of the current function's upvalue on an outer function's local. */
uint32_t resolve_upvalue(Compiler *compiler, const Local *local);

static inline bool is_discard(const Node *name) {
    return name_is(name->name, "_");
}

/* name.c */

/* If `qualified` is given, the name stands before `.qualified`. If `qualified` names a case and the
 * name is unbound, the code gives ABSENT. */
Code *compile_name(Compiler *compiler, const Node *node, const Name *name, Str *qualified);

/* What such code would give now, borrowed; ABSENT if the name is unbound. */
Value peek_name(Code *name, Frame *frame);

/* Whether such code names an enum that has a builtin's name, as `shape` does in `shape.Circle`. Ask
 * only once the code has given a builtin. */
bool builtin_qualifies_case(Code *owner, Frame *frame);

/* The cases of the enum that such code names, or NULL if it is not known to name one. */
const Table *cases_of_name(Code *owner, const Frame *frame);

Address address_of(const Code *code);
Code *compile_slot(Compiler *compiler, const Node *node, uint32_t slot);
Code *compile_binding(Compiler *compiler, const Node *node, const Name *name, Code *value);
Code *compile_let(Compiler *compiler, const Node *node);
Code *compile_name_assignment(Compiler *compiler, const Node *node);

/* The names of `let (a, b)` or `for (a, b)`. */
typedef struct TuplePattern TuplePattern;
TuplePattern *compile_tuple(Compiler *compiler, const Node *names);

/* Takes over the caller's reference. */
void bind_tuple(Frame *frame, const TuplePattern *tuple, Value whole, const Span *at);

/* operator.c */

Code *compile_unary(Compiler *compiler, const Node *node);
Code *compile_binary(Compiler *compiler, const Node *node);

/* An expression of whose value only the truth is used. */
Code *compile_condition(Compiler *compiler, const Node *node);

Code *compile_operation(Compiler *compiler, const Node *node, Code *left, Code *right);

/* If the code adds to the slot's value, fuses it with a store of the sum into that slot. */
bool make_accumulation(Code *code, int32_t slot);

/* The new value for `+=` and its like. Takes over the caller's reference to the old one. */
Value run_update(OperatorUse use, Value old, Code *operand, Frame *frame, const Span *at);

/* control.c */

/* Releases the value of a statement, which nothing else will see, and fails if it is an Err. */
void drop_value(Value value, const Module *module, const Node *statement);

Code *compile_block(Compiler *compiler, const Node *node);

/* A block whose names are declared in the current region. */
Code *compile_statements(Compiler *compiler, const Node *block);
Code *compile_sequence(Compiler *compiler, const Node *node, Code **steps, size_t count);
Code *compile_if(Compiler *compiler, const Node *node);
Code *compile_while(Compiler *compiler, const Node *node);
Code *compile_for(Compiler *compiler, const Node *node);
Code *compile_jump(Compiler *compiler, const Node *node);

/* probe.c */

static inline uint64_t slot_bit(uint32_t slot) {
    return slot < 64 ? (uint64_t)1 << slot : 0;
}

typedef struct {
    uint32_t bound_end;
    uint64_t mentioned;
} ProbeStart;

/* In the region of a function or a loop: call the first once the names that are bound on entry have
 * been declared, and the second once *body has been compiled. That may replace it. */
ProbeStart probe_start(Compiler *compiler);
void add_probe(Compiler *compiler, const Node *node, ProbeStart start, Code **body);

/* match.c */

Code *compile_match(Compiler *compiler, const Node *node);
Code *compile_try(Compiler *compiler, const Node *node);

/* function.c */

Code *compile_closure(Compiler *compiler, const Node *node);

/* shape.c */

/* Code that gives the parameter's value if it has the declared shape; or NULL if it has none. */
Code *compile_parameter_test(Compiler *compiler, const Node *param, uint32_t slot);

/* The code, inside a test of its value if the `let` or the function declares a shape for that. */
Code *with_let_test(Compiler *compiler, const Node *let, Code *value);
Code *with_result_test(Compiler *compiler, const Node *function, Code *body);

/* call.c */

Code *compile_call(Compiler *compiler, const Node *node);

/* Whether the code calls a name. If so, that call, and a call that is its first argument, are kept
 * from specialising themselves, so that the two functions below can recognise them. */
bool keep_call_general(Code *code);

/* If the code is now a plain call of the builtin `range`, gives its one to three arguments. */
size_t range_arguments(Code *code, Frame *frame, Code *const **arguments);

/* If the code is now a call of the builtin `progress`, gives its first argument, and sets *label
 * to the second if there is one. Otherwise NULL. */
Code *progress_arguments(Code *code, Frame *frame, Code **label);

/* record.c */

/* An inline cache: a field's name, and its position in the record last seen. */
typedef struct {
    Link link;
    uint32_t position;
} FieldCache;

Entry *find_field_slowly(Table *record, FieldCache *field);

ALWAYS_INLINE bool is_cache_hit(const Table *record, const FieldCache *field) {
    return field->position < record->used &&
           record->entries[field->position].key == field->link.name;
}

ALWAYS_INLINE Entry *find_field(Table *record, FieldCache *field) {
    return LIKELY(is_cache_hit(record, field)) ? &record->entries[field->position]
                                               : find_field_slowly(record, field);
}

/* The code for what stands before `.member`. It gives ABSENT if that only qualifies a case. */
Code *compile_owner(Compiler *compiler, const Node *member);

/* The case that such a member names, borrowed. A failure is placed `at`. */
Value qualified_case(Code *owner, const Frame *frame, Link link, const Span *at);

Code *compile_field(Compiler *compiler, const Node *node);
Code *compile_field_assignment(Compiler *compiler, const Node *node);
Code *compile_record(Compiler *compiler, const Node *node);

/* literal.c */

Code *compile_list(Compiler *compiler, const Node *node);
Code *compile_tensor(Compiler *compiler, const Node *node);

/* index.c and store.c */

Code *compile_index(Compiler *compiler, const Node *node);
Code *compile_index_assignment(Compiler *compiler, const Node *node);

/* declaration.c */

Code *compile_function_declaration(Compiler *compiler, const Node *node);
Code *compile_struct(Compiler *compiler, const Node *node);
Code *compile_enum(Compiler *compiler, const Node *node);

/* Each case of the enum, or its constructor. The module keeps the table. */
Table *compile_cases(Compiler *compiler, const Node *node);

/* The cases of the enum of that name that the module or its plain imports declare, or else of the
 * latest anywhere; or NULL. */
const Table *find_enum(const Module *module, Str *name);

/* If the top-level statement is a declaration, makes its names visible before the file runs. */
void hoist(Code *statement, Frame *frame);

/* profiled.c */

/* As compile(), for code that a profile times on a line of its own. */
Code *compile_statement(Compiler *compiler, const Node *node);

/* The same for code that has been compiled already. */
Code *with_profiling(Compiler *compiler, const Node *node, Code *inner);

/* What compile() gave for such code. */
Code *behind_profiling(Code *code);

/* top_level.c */

void compile_top_level(Module *module);

/* Hoists and runs a top level in the scope. Gives its last value if that is kept, and otherwise
 * drops it. `site` is the import's. */
Value run_module(Module *module, Scope *scope, const Span *site, bool is_kept, bool *returned);

/* Makes the frame, which has no slots yet, the machine's innermost. */
void push_file_frame(Frame *frame, Machine *machine, const char *file, const Span *site);

/* import.c */

Code *compile_import(Compiler *compiler, const Node *node);

#endif

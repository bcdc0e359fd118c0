/* interpretation.h: the abstract interpretation, which follows the run.
 *
 * It knows values, takes only the branches that can be taken, enters imports, and trusts no
 * annotation, since the run does not. A failing operation is an error if every run gets to it,
 * which is so when no other path is waiting (flow.h). Otherwise it is a warning.
 *
 *     walk.c       the table and the dispatch on nodes
 *     top_level.c  files, hoisting and imports       names.c    variables
 *     control.c    branches, loops and jumps         match.c    patterns
 *     unroll.c     how many turns to take            call.c     calls and annotations
 *     record.c     records and structs               session.c  the REPL's variables
 *     induction.c  what grows by steps in a loop     memo.c     calls of std that repeat
 *     escape.c      aliasing                          join.c     joins of containers and cases */
#ifndef TWILL_CHECK_RUN_INTERPRETATION_H
#define TWILL_CHECK_RUN_INTERPRETATION_H

#include "check/domain/env.h"
#include "check/run/escape.h"
#include "check/walk/walk.h"

typedef struct {

    const struct RunningFile *file; /* the innermost whose top level is being walked */
    Env *prelude;                   /* the variants of Opt and Res */
    Lookup latest_variants;         /* by symbol: the value that `Enum.name` gives */
    Lookup structs_reached;         /* by declaration */

    bool may_have_written_files;

    Time began;
    Time lost_in_std; /* when the present call of std first wrote to an unknown record, or 0 */
    Escapes escapes;
    struct Raised *from_type_check; /* the diagnostics at its start */
    Lookup std_exports;             /* by script, for a module that every import can share */
    Lookup memos;                   /* by function: see memo.h */
} Interpretation;

typedef struct {
    Activation activation;
    size_t paths_waiting; /* at its start */
    Merge *returns;       /* NULL for a top level */
} RunFrame;

static inline Interpretation *interpretation(const Checker *c) {
    return c->state;
}

static inline RunFrame *run_frame(const Checker *c) {
    return (RunFrame *)c->activation;
}

/* Whether to settle for less detail, so that enough steps are left for the rest of the program. A
 * branch that only some runs take can give no error, and so gets few, unless the program has been
 * costly so far. So does a call of std that has lost track of its own data. */
static inline bool is_short_of_steps(const Checker *c) {
    enum { STEPS_IN_DOUBT = 6000, STEPS_ONCE_LOST = 4000 };
    Time lost = interpretation(c)->lost_in_std;
    if (lost && c->steps - lost > STEPS_ONCE_LOST && c->script->module->source.is_std)
        return true;
    Time spent = c->steps - c->flow.doubt_began,
         before = c->flow.doubt_began - interpretation(c)->began;
    Time allowed = max_size(STEPS_IN_DOUBT, c->flow.doubt_is_in_std
                                                ? min_size(before / 2, 2 * (Time)STEPS_IN_DOUBT)
                                                : before / 2);
    return c->steps > c->deadline || (c->flow.branches_waiting && spent > allowed);
}

static inline bool is_at_top_of_std(const Checker *c) {
    return !c->activation->function && c->script->module->source.is_std;
}

/* top_level.c */

/* The whole analysis. `checker` is a Checker whose program has been surveyed, and which has its
 * `outside`. */
ProtectedFn interpret_program;

WalkFn interpret_import, interpret_enum, interpret_struct;

/* walk.c */
extern const Analysis INTERPRETATION;

/* session.c: puts the data of a session's variables in place of what was inferred of them. */
void adopt_session(Checker *c);

/* names.c */

WalkFn interpret_name;
BindFn assign_variable;
const AbstractValue *value_of_name(Checker *c, const Symbol *name);

/* What the name means where nothing hides it. NULL unless it is a builtin's. */
const AbstractValue *value_of_builtin(Checker *c, const Symbol *name);

/* Binds in that environment, as `let` does. */
EnvSlot *bind_in(Checker *c, Env *env, Symbol *name, const AbstractValue *value);

/* control.c and match.c */

WalkFn interpret_if, interpret_logical, interpret_while, interpret_for, interpret_loop_jump,
    interpret_return, interpret_try, interpret_match;

/* unroll.c */

/* A loop may take this many steps turn by turn. */
enum { STEPS_OF_A_LOOP = 8000 };

/* Takes `count` turns, one by one as far as that is worth its cost. The count may be open. */
void unroll(Checker *c, const Node *cause, Dim count, TurnFn *turn, void *loop);

/* The same for a `while`, whose exit the caller has begun. */
void unroll_while(Checker *c, struct LoopWalk *walk);

/* call.c */

WalkFn interpret_function;
CallFn interpret_call;
const AbstractValue *admit_and_convert(Checker *c, const struct Contract *contract,
                                       const Node *annotation, const AbstractValue *value);

/* record.c */

WalkFn interpret_record;
void write_field(Checker *c, const Node *assignment, const AbstractValue *record,
                 const AbstractValue *value);

/* join.c */
const AbstractValue *join_compounds(Checker *c, const AbstractValue *a, const AbstractValue *b,
                                    int depth);

#endif

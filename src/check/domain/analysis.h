/* analysis.h: the operations in which the checker's two analyses differ.
 *
 * The walk and the builtins' rules are written once, against this table. types/walk.c fills it in
 * for the type check, and run/walk.c for the abstract interpretation. */
#ifndef TWILL_CHECK_DOMAIN_ANALYSIS_H
#define TWILL_CHECK_DOMAIN_ANALYSIS_H

#include "check/domain/callee.h"

struct Contract;

/* Gives the node's value. */
typedef const AbstractValue *WalkFn(Checker *c, const Node *node);

/* One turn of a loop. The index is open if the turn stands for any. */
typedef void TurnFn(Checker *c, void *loop, Dim index);

typedef const AbstractValue *CallFn(Checker *c, const AbstractValue *function,
                                    const CallRequest *request);

typedef enum { FAILING_OPERATION, BROKEN_SHAPE, BROKEN_CONTRACT } Problem;
typedef enum { SEVERITY_NONE, SEVERITY_WARNING, SEVERITY_ERROR } Severity;

/* How an analysis models what can change in place: lists, records, dicts and tensors' elements. */
typedef struct {
    /* A new list, record or dict with those contents. */
    const AbstractValue *(*container)(Checker *c, const AbstractValue *contents);

    /* What is sure to be true of a container now. */
    const AbstractValue *(*contents)(Checker *c, const AbstractValue *container);

    /* Gives the container as it is known after the write. */
    const AbstractValue *(*set_contents)(Checker *c, const AbstractValue *container,
                                         const AbstractValue *contents);

    /* A weak update: any tensor or container that `target` describes may have been written to. */
    void (*write_any)(Checker *c, const AbstractValue *target);
    bool (*may_be_overwritten)(const Checker *c, const AbstractTensor *tensor);

    /* Code that the analysis does not follow may hold the value from now on. */
    void (*escape)(Checker *c, const AbstractValue *value);

    /* Either container may stand for the other from now on. They may be the same one, which then
     * stands for many. */
    void (*alias)(Checker *c, const AbstractValue *a, const AbstractValue *b);

    /* Called before a cell that has escaped, or has aliases, takes a new value. */
    void (*write_escaped)(Checker *c, AbstractCell *cell, const AbstractValue *value);
} HeapModel;

typedef struct Analysis {
    WalkFn *walk;
    Severity (*severity)(const Checker *c, Problem problem);

    /* What a name holds here, or NULL if nothing binds it. */
    const AbstractValue *(*lookup)(Checker *c, const Symbol *name);

    /* Binds in the present scope, as `let` does. */
    void (*declare)(Checker *c, Symbol *name, const AbstractValue *value);

    /* What a record holds in a field, or NULL if it has no such field. */
    const AbstractValue *(*field)(Checker *c, const AbstractValue *record, const Symbol *name);

    /* The value of `Enum.name`, or NULL if no enum has such a variant. */
    const AbstractValue *(*variant)(Checker *c, const Symbol *name);

    /* An Opt or a Res from a builtin. `has_payload` says whether it is a Some or an Ok. */
    const AbstractValue *(*optional)(Checker *c, OptionalType type, Truth has_payload,
                                     const AbstractValue *payload);

    /* Holds a value to an annotation, and gives what is known of the value afterwards. */
    const AbstractValue *(*admit)(Checker *c, const struct Contract *contract,
                                  const Node *annotation, const AbstractValue *value);

    /* The join of two containers, cases or type parameters of one kind. See join_at(). */
    const AbstractValue *(*join)(Checker *c, const AbstractValue *a, const AbstractValue *b,
                                 int depth);

    CallFn *call;        /* of an ABSTRACT_FUNCTION */
    CallFn *call_unseen; /* of anything, without following it */

    /* A builtin's loop of `count` turns, which may be open. */
    void (*repeat)(Checker *c, const Node *cause, Dim count, TurnFn *turn, void *loop);

    /* No run gets past this point. */
    void (*end_path)(Checker *c);

    const HeapModel *heap;
} Analysis;

static inline const AbstractValue *container_of(Checker *c, const AbstractValue *contents) {
    return c->analysis->heap->container(c, contents);
}

/* Any value but a container is its own contents. */
static inline const AbstractValue *contents_of(Checker *c, const AbstractValue *value) {
    return is_mutable(value) ? c->analysis->heap->contents(c, value) : value;
}

static inline const AbstractValue *set_contents(Checker *c, const AbstractValue *container,
                                                const AbstractValue *contents) {
    return c->analysis->heap->set_contents(c, container, contents);
}

static inline void write_any(Checker *c, const AbstractValue *target) {
    c->analysis->heap->write_any(c, target);
}

static inline void escape(Checker *c, const AbstractValue *value) {
    if (is_compound(value))
        c->analysis->heap->escape(c, value);
}

static inline void alias(Checker *c, const AbstractValue *a, const AbstractValue *b) {
    c->analysis->heap->alias(c, a, b);
}

static inline const AbstractValue *find_field_of(Checker *c, const AbstractValue *record,
                                                 const Symbol *name) {
    return c->analysis->field(c, record, name);
}

static inline const AbstractValue *call_unseen(Checker *c, const AbstractValue *function,
                                               const CallRequest *request) {
    return c->analysis->call_unseen(c, function, request);
}

#endif

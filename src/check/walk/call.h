/* call.h: function values, and calls of them. */
#ifndef TWILL_CHECK_WALK_CALL_H
#define TWILL_CHECK_WALK_CALL_H

#include "check/domain/checker.h"
#include "vm/builtin.h"
#include "vm/signature.h"

typedef struct Callee {
    enum {
        CALLEE_CLOSURE,
        CALLEE_BUILTIN,
        CALLEE_TRANSFORMED, /* what grad and its relatives give */
        CALLEE_CONSTRUCTOR,
        CALLEE_SIGNATURE, /* all that a function type says */
    } form;
    Time born;
    bool is_loose; /* see share.h */
    struct Callee *next_loose;
    union {
        struct {
            const Node *node;
            Script *script;
            struct Env *env;
            struct Memory *calls; /* for the base pass: the latest few, and what they gave */
        };
        struct {
            const Builtin *builtin;
            const Signature *signature;
            const struct Rule *rule;
            unsigned traits;
        };
        struct {
            const struct Transform *transform;
            const AbstractValue *target;
        };
        struct {
            const Declaration *type;
            const Node *member;
        };
        struct {
            const AbstractValue *const *params;
            size_t param_count;
            const AbstractValue *result;
        };
    };
} Callee;

/* The arguments of one call: those by position, and then the named ones. */
typedef struct {
    const Node *at; /* the call or, if a builtin makes this one, the builtin's */
    const AbstractValue *const *values;
    const Node *const *written; /* their expressions; it may be NULL, and so may each */
    size_t count, named_count;
    const Symbol *const *names;
    const DType *dtype; /* a trailing one, or NULL */
} Request;

const AbstractValue *abstract_function(Checker *c, Callee callee);
bool is_same_callee(const Callee *a, const Callee *b);

const AbstractValue *call_abstract(Checker *c, const AbstractValue *function,
                                   const Request *request);

/* A call that is not followed. */
const AbstractValue *call_unseen(Checker *c, const AbstractValue *function, const Request *request);

/* Matches the arguments with the parameters, by the run time's rule. Gives one fact for each
 * parameter, NULL if it is omitted, and then one for each further argument. If they do not match it
 * raises a finding, and gives NULL. */
const AbstractValue **arrange(Checker *c, const Signature *signature, const Request *request,
                              Chars name);

/* The expression that gave this argument, or NULL. */
const Node *written_as(const Request *request, const AbstractValue *argument);

/* closure.c */

const AbstractValue *walk_function(Checker *c, const Node *node);
const AbstractValue *closure_here(Checker *c, const Node *node);
const AbstractValue *call_closure(Checker *c, const AbstractValue *function,
                                  const Request *request);

#endif

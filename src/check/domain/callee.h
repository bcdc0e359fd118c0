/* callee.h: abstract functions, and the arguments of a call. */
#ifndef TWILL_CHECK_DOMAIN_CALLEE_H
#define TWILL_CHECK_DOMAIN_CALLEE_H

#include "check/domain/checker.h"
#include "vm/builtin.h"

typedef struct Callee {
    enum {
        CALLEE_CLOSURE,
        CALLEE_BUILTIN,
        CALLEE_TRANSFORMED, /* what grad and its relatives give */
        CALLEE_CONSTRUCTOR,
        CALLEE_SIGNATURE, /* all that a function type says */
    } form;
    Time born;
    bool has_escaped; /* see run/escape.h */
    struct Callee *next_escaped;
    union {
        struct {
            const Node *node;
            Script *script;
            struct Env *env;
            struct CallMemo *calls; /* see types/call.c */
        };
        struct {
            const Builtin *builtin;
            const struct Signature *signature; /* NULL until its first use */
        };
        struct {
            const Builtin *transform;
            const AbstractValue *target;
            const AbstractValue *setting; /* the argument after the target, or NULL */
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
} CallRequest;

const AbstractValue *abstract_function(Checker *c, Callee callee);

bool is_same_callee(const Callee *a, const Callee *b);

/* Whether a function that a session holds is certainly this one, with nothing captured. */
bool is_callee_of(Value function, const Callee *callee);

#endif

/* topic.h: what is documented, read from the declarations themselves.
 *
 * A builtin is described by its entry in the table, and anything written in twill by its head
 * and the comment lines right above it. `twill help`, the REPL, the language server and the
 * reference pages all read these. A Topic and its texts are temporaries. */
#ifndef TWILL_TOOLS_HELP_TOPIC_H
#define TWILL_TOOLS_HELP_TOPIC_H

#include "syntax/tree.h"
#include "vm/builtin.h"

typedef enum { TOPIC_BUILTIN, TOPIC_MODULE, TOPIC_FUNCTION, TOPIC_VALUE, TOPIC_TYPE } TopicKind;

typedef struct Topic {
    TopicKind kind;
    const char *name;    /* "dense"; a module's is "std/nn" */
    const char *home;    /* the name of the source that declares it; NULL for a builtin or module */
    const char *head;    /* "dense(p, x)", "let EPS: F64 = 1e-09", "struct QR { q: Mat, r: Mat }" */
    const char *doc;     /* lines without their `#`, or "" */
    bool differentiable; /* a builtin that derivatives flow through */
    struct Topic *next;  /* a list of topics is a pointer to its first */
} Topic;

Topic *builtin_topic(const Builtin *builtin);

/* NULL unless the node is a function, a type, or a `let` of one name. */
Topic *declaration_topic(const Source *source, const Node *node);

/* The built-in modules of std that programs may import. */
Topic *std_module_topics(void);

/* What a module of std declares for programs to use, in order. With `inherited`, what its plain
 * imports declare follows. std/builtins declares nothing, and inherits every builtin. */
Topic *std_member_topics(const char *module, bool inherited);

/* All that a name may mean, a builtin first: `sum`, `dense`, `nn.dense`, `std/nn.dense`, `nn`,
 * `std/nn`. NULL if nothing. */
Topic *find_topics(const char *name);

/* For the end of a message: "; did you mean nn.dense?", or nothing. */
const char *topic_suggestion(const char *name);

#endif

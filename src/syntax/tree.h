/* tree.h: a parsed file.
 *
 * The tree says what was written, annotations and parentheses included, and
 * nothing about what it means. A list of nodes is its first, linked by `next`.
 * A part that was left out is NULL. Everything lives in the parser's arena. */
#ifndef TWILL_SYNTAX_TREE_H
#define TWILL_SYNTAX_TREE_H

#include "syntax/token.h"

/* Beside each kind: whether it has a name, and which member of the union it uses.
 * The formatter tests for ranges of these, so their order matters. */
typedef enum __attribute__((packed)) {
    /* Expressions */
    NODE_NUMBER,   /* number */
    NODE_STRING,   /* string */
    NODE_BOOL,     /* op is TOKEN_TRUE or TOKEN_FALSE */
    NODE_UNIT,     /* () */
    NODE_NAME,     /* name */
    NODE_LIST,     /* items */
    NODE_TENSOR,   /* items: numbers, negated numbers and tensors */
    NODE_RECORD,   /* record */
    NODE_UNARY,    /* op, operand */
    NODE_BINARY,   /* op, binary */
    NODE_FIELD,    /* name, operand */
    NODE_CALL,     /* postfix: an item is an expression or a pair */
    NODE_INDEX,    /* postfix: an item is an expression, a slice or an ellipsis */
    NODE_TRY,      /* operand */
    NODE_BLOCK,    /* items */
    NODE_IF,       /* branch */
    NODE_MATCH,    /* postfix: the items are arms */
    NODE_FUNCTION, /* function; with a name, it is a declaration and a statement */

    /* Statements */
    NODE_LET,       /* assign: the target is a name or a tuple */
    NODE_ASSIGN,    /* assign; op is TOKEN_ASSIGN, or the operator of `+=` and its like */
    NODE_WHILE,     /* branch, without `otherwise` */
    NODE_FOR,       /* loop */
    NODE_RETURN,    /* operand */
    NODE_BREAK,     /* nothing more */
    NODE_CONTINUE,  /* nothing more */
    NODE_IMPORT,    /* string; name, if it has an alias */
    NODE_STRUCT,    /* name, declaration */
    NODE_ENUM,      /* name, declaration: a member's type is its payload's */
    NODE_TYPE,      /* name, declaration */
    NODE_BASE_UNIT, /* name */

    /* Parts */
    NODE_PAIR,     /* name, pair: a field, a named argument, a parameter or a member */
    NODE_TUPLE,    /* items: two or more names */
    NODE_SLICE,    /* slice */
    NODE_ELLIPSIS, /* nothing more */
    NODE_ARM,      /* arm */
    NODE_CASE,     /* name, pattern. Other patterns are names, literals and negated numbers. */

    /* Annotations */
    NODE_NAMED_TYPE,    /* name, type. A lone name may turn out to be a unit. */
    NODE_FUNCTION_TYPE, /* function: the params are types */
    NODE_SHAPE,         /* items: numbers and names */
    NODE_UNITS,         /* items: factors */
    NODE_FACTOR, /* name, or none for a 1; op is TOKEN_SLASH if it divides; operand: a power */
} NodeKind;

typedef struct Node Node;

struct Node {
    NodeKind kind;
    TokenKind op;
    bool parenthesized;
    bool has_import;  /* for a block, function or arm: there is an import somewhere inside */
    ByteRange at;     /* where a fault in it is placed */
    ByteRange extent; /* from its first token to its last, without its own parentheses */
    Node *next;
    const Name *name;
    union {
        struct {
            double value;
            uint64_t digits; /* the exact value if it is digits alone and fits, or else 0 */
        } number;
        Chars string;
        Node *items;
        Node *operand;
        struct {
            Node *left, *right;
        } binary;
        struct {
            Node *subject, *items;
        } postfix;
        struct {
            Node *type; /* a name or a field, in a typed literal */
            Node *spread, *fields;
        } record;
        struct {
            Node *condition, *body, *otherwise;
        } branch;
        struct {
            Node *type_params, *params, *result, *body;
        } function;
        struct {
            Node *target, *type, *value;
        } assign;
        struct {
            Node *target, *sequence, *body;
        } loop;
        struct {
            Node *type_params, *members;
        } declaration;
        struct {
            Node *type, *value;
        } pair;
        struct {
            Node *start, *stop, *step;
        } slice;
        struct {
            Node *pattern, *guard, *body;
        } arm;
        struct {
            Node *qualifiers, *payload;
        } pattern;
        struct {
            Node *qualifiers, *arguments;
        } type;
    };
};

typedef struct {
    const Name *mode; /* or NULL */
    Node *statements;
    uint32_t name_count; /* every Name's index is below this */
} Tree;

/* The lists of nodes directly inside a node, in the order written. Any of them may be empty. */
typedef struct {
    const Node *lists[4];
} Children;

Children node_children(const Node *node);

static inline size_t node_count(const Node *list) {
    size_t count = 0;
    for (; list; list = list->next)
        count++;
    return count;
}

static inline bool name_is(const Name *name, const char *text) {
    return name && chars_are(name->text, text);
}

static inline bool is_negated_number(const Node *node) {
    return node->kind == NODE_UNARY && node->op == TOKEN_MINUS &&
           node->operand->kind == NODE_NUMBER;
}

/* Such an index counts from the end. */
static inline bool has_leading_minus(const Node *node) {
    while (node->kind == NODE_BINARY)
        node = node->binary.left;
    return node->kind == NODE_UNARY && node->op == TOKEN_MINUS;
}

static inline bool is_function_declaration(const Node *node) {
    return node->kind == NODE_FUNCTION && node->name;
}

#endif

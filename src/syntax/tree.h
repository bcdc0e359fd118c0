/* tree.h: a parsed file.
 *
 * The tree says what was written, annotations and parentheses included, and
 * nothing about what it means. A list of nodes is a pointer to its first, linked by `next`.
 * A part that was left out is NULL. Everything lives in the parser's arena. */
#ifndef TWILL_SYNTAX_TREE_H
#define TWILL_SYNTAX_TREE_H

#include "syntax/node_kinds.h"
#include "syntax/token.h"

typedef struct Node Node;

struct Node {
    NodeKind kind;
    TokenKind op;
    bool parenthesized;
    bool has_import;  /* for a block, function or arm: there is an import somewhere inside */
    ByteRange at;     /* what an error in the node points at */
    ByteRange extent; /* from its first token to its last, without its own parentheses */
    Node *next;
    const Name *name;
    union {
        struct {
            double value;
            uint64_t digits; /* the exact value if it is digits alone and fits, or else 0 */
            bool is_digits;  /* it has no point and no exponent */
        } number;
        Chars string;
        Node *items;
        Node *operand;
        struct {
            Node *sizes, *units; /* the sizes are its `items` */
        } shape;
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

/* The columns of node_kinds.h. A function or an import without a name declares nothing. */
NodeEffect node_effect(const Node *node);
NodeDeclares node_declares(const Node *node);
NodeBinds node_binds(const Node *node);

/* A function with a name is a statement. */
bool is_expression(const Node *node);

/* The innermost part of a statement that is sure to have given its value, if it has one. */
const Node *value_origin(const Node *statement);

/* Any other target of an assignment may be a temporary, to which a write is an error. */
bool starts_with_name(const Node *target);

static inline size_t node_count(const Node *list) {
    size_t count = 0;
    for (; list; list = list->next)
        count++;
    return count;
}

static inline bool name_is(const Name *name, const char *text) {
    return name && chars_are(name->text, text);
}

static inline bool is_systems_mode(const Tree *tree) {
    return name_is(tree->mode, "systems");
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

/* node_kinds.h: the one table of the kinds of syntax node, as X macros.
 *
 * A pass either reads a column of the table, or switches on the kind without a `default`. So the
 * compiler names every pass that a new kind is missing from. The order of the rows means nothing.
 */
#ifndef TWILL_SYNTAX_NODE_KINDS_H
#define TWILL_SYNTAX_NODE_KINDS_H

/* What running the node may do, apart from what its children do. */
typedef enum {
    EFFECT_NONE,
    EFFECT_WRITES,   /* to a tensor, a variable outside the frame's slots, or the call's result */
    EFFECT_CAPTURES, /* local variables, which a later call may then change */
    EFFECT_ASSIGNS,  /* to anything, local variables included */
} NodeEffect;

/* What the node declares in the scope that it stands in. */
typedef enum {
    DECLARES_NOTHING,
    DECLARES_TARGET, /* the names of assign.target */
    DECLARES_FUNCTION,
    DECLARES_ALIAS,
    DECLARES_STRUCT, /* a record type, whose members are fields */
    DECLARES_ENUM,   /* a type, and each of its cases as a value */
    DECLARES_UNIT,
} NodeDeclares;

/* What the node binds for its own body. */
typedef enum { BINDS_NOTHING, BINDS_PARAMS, BINDS_TARGET, BINDS_PATTERN } NodeBinds;

/* A row is X(kind, effect, declares, binds). Its comment names the members of Node that it uses. */

// clang-format off
#define EXPRESSION_NODES(X) \
    X(NUMBER,    NONE,     NOTHING,  NOTHING) /* number */ \
    X(STRING,    NONE,     NOTHING,  NOTHING) /* string */ \
    X(BOOL,      NONE,     NOTHING,  NOTHING) /* op is TOKEN_TRUE or TOKEN_FALSE */ \
    X(UNIT,      NONE,     NOTHING,  NOTHING) /* () */ \
    X(NAME,      NONE,     NOTHING,  NOTHING) /* name */ \
    X(LIST,      NONE,     NOTHING,  NOTHING) /* items */ \
    X(TENSOR,    NONE,     NOTHING,  NOTHING) /* items: numbers, negated numbers and tensors */ \
    X(RECORD,    NONE,     NOTHING,  NOTHING) /* record */ \
    X(UNARY,     NONE,     NOTHING,  NOTHING) /* op, operand */ \
    X(BINARY,    NONE,     NOTHING,  NOTHING) /* op, binary */ \
    X(FIELD,     NONE,     NOTHING,  NOTHING) /* name, operand */ \
    X(CALL,      WRITES,   NOTHING,  NOTHING) /* postfix: items are expressions or pairs */ \
    X(INDEX,     NONE,     NOTHING,  NOTHING) /* postfix: expressions, slices, an ellipsis */ \
    X(TRY,       WRITES,   NOTHING,  NOTHING) /* operand */ \
    X(BLOCK,     NONE,     NOTHING,  NOTHING) /* items */ \
    X(IF,        NONE,     NOTHING,  NOTHING) /* branch */ \
    X(MATCH,     NONE,     NOTHING,  NOTHING) /* postfix: the items are arms */ \
    X(FUNCTION,  CAPTURES, FUNCTION, PARAMS)  /* function; name, if it is a declaration */

/* An enum writes, since it binds its cases in the entry file's scope from wherever it stands. */
#define STATEMENT_NODES(X) \
    X(LET,       NONE,     TARGET,   NOTHING) /* assign: the target is a name or a tuple */ \
    X(ASSIGN,    ASSIGNS,  NOTHING,  NOTHING) /* assign; op is TOKEN_ASSIGN, or the + of += */ \
    X(WHILE,     NONE,     NOTHING,  NOTHING) /* branch, without `otherwise` */ \
    X(FOR,       NONE,     NOTHING,  TARGET)  /* loop */ \
    X(RETURN,    WRITES,   NOTHING,  NOTHING) /* operand */ \
    X(BREAK,     NONE,     NOTHING,  NOTHING) \
    X(CONTINUE,  NONE,     NOTHING,  NOTHING) \
    X(IMPORT,    WRITES,   ALIAS,    NOTHING) /* string; name, if it has an alias */ \
    X(STRUCT,    NONE,     STRUCT,   NOTHING) /* name, declaration */ \
    X(ENUM,      WRITES,   ENUM,     NOTHING) /* name, declaration: types are payloads */ \
    X(TYPE,      NONE,     STRUCT,   NOTHING) /* name, declaration */ \
    X(BASE_UNIT, NONE,     UNIT,     NOTHING) /* name */

/* A part stands only inside another node, and a pass handles it with that node. A pattern that is
 * not a CASE is a name, a literal or a negated number. A PAIR is a field, a named argument, a
 * parameter or a member. */
#define PART_NODES(X) \
    X(PAIR,      NONE,     NOTHING,  NOTHING) /* name, pair */ \
    X(TUPLE,     NONE,     NOTHING,  NOTHING) /* items: two or more names */ \
    X(SLICE,     NONE,     NOTHING,  NOTHING) /* slice */ \
    X(ELLIPSIS,  NONE,     NOTHING,  NOTHING) \
    X(ARM,       NONE,     NOTHING,  PATTERN) /* arm */ \
    X(CASE,      NONE,     NOTHING,  NOTHING) /* name, pattern */

/* A factor has no name if it is 1. Its op is TOKEN_SLASH if it divides, and its operand is
 * a power. */
#define ANNOTATION_NODES(X) \
    X(NAMED_TYPE,    NONE,     NOTHING,  NOTHING) /* name, type. A lone name may be a unit. */ \
    X(FUNCTION_TYPE, NONE,     NOTHING,  NOTHING) /* function: the params are types */ \
    X(SHAPE,         NONE,     NOTHING,  NOTHING) /* items: numbers and names */ \
    X(UNITS,         NONE,     NOTHING,  NOTHING) /* items: factors */ \
    X(FACTOR,        NONE,     NOTHING,  NOTHING) /* name, op, operand */

#define ALL_NODES(X) EXPRESSION_NODES(X) STATEMENT_NODES(X) PART_NODES(X) ANNOTATION_NODES(X)

/* In a switch, `PART_NODES(AS_CASE)` gives the labels of a whole group. */
#define AS_CASE(kind, ...) case NODE_##kind:

#define AS_NODE_KIND(kind, ...) NODE_##kind,
typedef enum __attribute__((packed)) { ALL_NODES(AS_NODE_KIND) } NodeKind;
#undef AS_NODE_KIND
// clang-format on

#endif

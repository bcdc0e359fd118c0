#include "syntax/tree.h"

Children node_children(const Node *node) {
    switch (node->kind) {
    case NODE_LIST:
    case NODE_TENSOR:
    case NODE_BLOCK:
    case NODE_TUPLE:
    case NODE_SHAPE:
    case NODE_UNITS:
        return (Children){{node->items}};
    case NODE_UNARY:
    case NODE_FIELD:
    case NODE_TRY:
    case NODE_RETURN:
    case NODE_FACTOR:
        return (Children){{node->operand}};
    case NODE_RECORD:
        return (Children){{node->record.type, node->record.spread, node->record.fields}};
    case NODE_BINARY:
        return (Children){{node->binary.left, node->binary.right}};
    case NODE_CALL:
    case NODE_INDEX:
    case NODE_MATCH:
        return (Children){{node->postfix.subject, node->postfix.items}};
    case NODE_IF:
    case NODE_WHILE:
        return (Children){{node->branch.condition, node->branch.body, node->branch.otherwise}};
    case NODE_FUNCTION:
    case NODE_FUNCTION_TYPE:
        return (Children){{node->function.type_params, node->function.params, node->function.result,
                           node->function.body}};
    case NODE_LET:
    case NODE_ASSIGN:
        return (Children){{node->assign.target, node->assign.type, node->assign.value}};
    case NODE_FOR:
        return (Children){{node->loop.target, node->loop.sequence, node->loop.body}};
    case NODE_STRUCT:
    case NODE_ENUM:
    case NODE_TYPE:
        return (Children){{node->declaration.type_params, node->declaration.members}};
    case NODE_PAIR:
        return (Children){{node->pair.type, node->pair.value}};
    case NODE_SLICE:
        return (Children){{node->slice.start, node->slice.stop, node->slice.step}};
    case NODE_ARM:
        return (Children){{node->arm.pattern, node->arm.guard, node->arm.body}};
    case NODE_CASE:
        return (Children){{node->pattern.qualifiers, node->pattern.payload}};
    case NODE_NAMED_TYPE:
        return (Children){{node->type.qualifiers, node->type.arguments}};
    default:
        return (Children){0};
    }
}

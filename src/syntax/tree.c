#include "syntax/tree.h"

#define AS_ROW(kind, its_effect, it_declares, it_binds)                                            \
    [NODE_##kind] = {.effect = EFFECT_##its_effect,                                                \
                     .declares = DECLARES_##it_declares,                                           \
                     .binds = BINDS_##it_binds},

static const struct {
    NodeEffect effect;
    NodeDeclares declares;
    NodeBinds binds;
} rows[] = {ALL_NODES(AS_ROW)};

NodeEffect node_effect(const Node *node) {
    return rows[node->kind].effect;
}

NodeDeclares node_declares(const Node *node) {
    NodeDeclares declares = rows[node->kind].declares;
    return declares == DECLARES_TARGET || node->name ? declares : DECLARES_NOTHING;
}

NodeBinds node_binds(const Node *node) {
    return rows[node->kind].binds;
}

bool is_expression(const Node *node) {
    switch (node->kind) {
        EXPRESSION_NODES(AS_CASE)
        return !is_function_declaration(node);
        STATEMENT_NODES(AS_CASE)
        PART_NODES(AS_CASE)
        ANNOTATION_NODES(AS_CASE)
        break;
    }
    return false;
}

Children node_children(const Node *node) {
    switch (node->kind) {
    case NODE_LIST:
    case NODE_TENSOR:
    case NODE_BLOCK:
    case NODE_TUPLE:

    case NODE_UNITS:
        return (Children){.lists = {node->items}};
    case NODE_UNARY:
    case NODE_FIELD:
    case NODE_TRY:
    case NODE_RETURN:
    case NODE_FACTOR:
        return (Children){.lists = {node->operand}};
    case NODE_SHAPE:
        return (Children){.lists = {node->shape.sizes, node->shape.units}};
    case NODE_RECORD:
        return (Children){.lists = {node->record.type, node->record.spread, node->record.fields}};
    case NODE_BINARY:
        return (Children){.lists = {node->binary.left, node->binary.right}};
    case NODE_CALL:
    case NODE_INDEX:
    case NODE_MATCH:
        return (Children){.lists = {node->postfix.subject, node->postfix.items}};
    case NODE_IF:
    case NODE_WHILE:
        return (Children){
            .lists = {node->branch.condition, node->branch.body, node->branch.otherwise}};
    case NODE_FUNCTION:
    case NODE_FUNCTION_TYPE:
        return (Children){.lists = {node->function.type_params, node->function.params,
                                    node->function.result, node->function.body}};
    case NODE_LET:
    case NODE_ASSIGN:
        return (Children){.lists = {node->assign.target, node->assign.type, node->assign.value}};
    case NODE_FOR:
        return (Children){.lists = {node->loop.target, node->loop.sequence, node->loop.body}};
    case NODE_STRUCT:
    case NODE_ENUM:
    case NODE_TYPE:
        return (Children){.lists = {node->declaration.type_params, node->declaration.members}};
    case NODE_PAIR:
        return (Children){.lists = {node->pair.type, node->pair.value}};
    case NODE_SLICE:
        return (Children){.lists = {node->slice.start, node->slice.stop, node->slice.step}};
    case NODE_ARM:
        return (Children){.lists = {node->arm.pattern, node->arm.guard, node->arm.body}};
    case NODE_CASE:
        return (Children){.lists = {node->pattern.qualifiers, node->pattern.payload}};
    case NODE_NAMED_TYPE:
        return (Children){.lists = {node->type.qualifiers, node->type.arguments}};
    case NODE_NUMBER:
    case NODE_STRING:
    case NODE_BOOL:
    case NODE_UNIT:
    case NODE_NAME:
    case NODE_BREAK:
    case NODE_CONTINUE:
    case NODE_IMPORT:
    case NODE_BASE_UNIT:
    case NODE_ELLIPSIS:
        break;
    }
    return (Children){0};
}

bool starts_with_name(const Node *target) {
    while (target->kind == NODE_INDEX || target->kind == NODE_FIELD)
        target = target->kind == NODE_INDEX ? target->postfix.subject : target->operand;
    return target->kind == NODE_NAME;
}

const Node *value_origin(const Node *statement) {
    for (const Node *node = statement;;) {
        if (node->kind == NODE_IF && !node->branch.otherwise) {
            node = node->branch.body;
        } else if (node->kind == NODE_BLOCK && node->items) {
            for (node = node->items; node->next;)
                node = node->next;
        } else {
            return node;
        }
    }
}

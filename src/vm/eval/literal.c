/* List and tensor literals. */
#include "vm/literal.h"
#include "vm/eval/compiler.h"

typedef struct {
    Code code;
    size_t count;
    Code *items[];
} ListLiteral;

static Value run_list(Code *code, Frame *frame) {
    ListLiteral *literal = (ListLiteral *)code;
    Mark mark = temporaries_mark();
    List *list = list_new(literal->count);
    for (size_t i = 0; i < literal->count; i++) {
        Value item = fetch(literal->items[i], frame);
        if (is_jump(item))
            return value_claim(mark, item);
        /* Nothing else holds the list yet, so no item can lead back to it. */
        list->items[list->count++] = item;
    }
    return value_claim(mark, list_value(list));
}

Code *compile_list(Compiler *compiler, const Node *node) {
    size_t size = sizeof(ListLiteral) + node_count(node->items) * sizeof(Code *);
    ListLiteral *literal = code_new(compiler, node, run_list, size);
    for (const Node *item = node->items; item; item = item->next)
        literal->items[literal->count++] = compile(compiler, item);
    return &literal->code;
}

typedef struct {
    Code code;
    Array *array; /* shared by every evaluation, so a write to any of them copies it */
} TensorCode;

static Value run_tensor(Code *code, Frame *frame) {
    (void)frame;
    Mark mark = temporaries_mark();
    return value_claim(mark, array_value(((TensorCode *)code)->array));
}

Code *compile_tensor(Compiler *compiler, const Node *node) {
    TensorLiteral literal = tensor_literal(node);
    if (!literal.array)
        return compile_failure(compiler, literal.fault, literal.problem);
    TensorCode *code = code_new(compiler, node, run_tensor, sizeof *code);
    code->array = literal.array;
    module_keep(compiler->module, object_value(KIND_INTERNAL, literal.array));
    return &code->code;
}

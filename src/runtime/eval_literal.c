/* List and tensor literals. */
#include "runtime/compiler.h"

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
} TensorLiteral;

static Value run_tensor(Code *code, Frame *frame) {
    (void)frame;
    Mark mark = temporaries_mark();
    return value_claim(mark, array_value(((TensorLiteral *)code)->array));
}

static const char *describe_part(const Node *node) {
    return node->kind == NODE_TENSOR ? scratch_text("a row of %zu", node_count(node->items))
                                     : "a number";
}

/* Compares each part with the first at its depth, and returns code that fails if one differs. */
static Code *find_ragged_part(Compiler *compiler, const Node *node, const Node *first, Dim *dim) {
    bool is_row = node->kind == NODE_TENSOR;
    if (is_row != (first->kind == NODE_TENSOR) || (is_row && (Dim)node_count(node->items) != *dim))
        return compile_failure(compiler, node,
                               scratch_text("this tensor is ragged: expected %s, but found %s",
                                            describe_part(first), describe_part(node)));
    Code *failure = NULL;
    for (const Node *item = is_row ? node->items : NULL; item && !failure; item = item->next)
        failure = find_ragged_part(compiler, item, first->items, dim + 1);
    return failure;
}

static double *fill_elements(double *next, const Node *node) {
    if (node->kind != NODE_TENSOR) {
        *next = node->kind == NODE_NUMBER ? node->number.value : -node->operand->number.value;
        return next + 1;
    }
    for (const Node *item = node->items; item; item = item->next)
        next = fill_elements(next, item);
    return next;
}

Code *compile_tensor(Compiler *compiler, const Node *node) {
    Dim dim[MAX_RANK];
    int rank = 0;
    for (const Node *first = node; first->kind == NODE_TENSOR; first = first->items) {
        if (rank == MAX_RANK)
            return compile_failure(compiler, node,
                                   scratch_text("a tensor can have at most %d axes", MAX_RANK));
        dim[rank++] = (Dim)node_count(first->items);
    }
    Code *failure = find_ragged_part(compiler, node, node, dim);
    if (failure)
        return failure;

    TensorLiteral *literal = code_new(compiler, node, run_tensor, sizeof *literal);
    literal->array = array_new(F64, (Shape){dim, rank});
    fill_elements(array_data(literal->array), node);
    module_keep(compiler->module, object_value(KIND_INTERNAL, literal->array));
    return &literal->code;
}
